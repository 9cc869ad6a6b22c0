"""What tools, panels and reports must agree on: fields, verdicts, defaults and kinds of layer."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

SEGMENT_LENGTH_M = 500.0  # the index was set on 1 km routes; on short ones, one tree reclasses
STREET_DISTANCE_M = 15.0  # a street tree stands at most this far from the centre line

# Fields of counted trees
TREE_ID = "tree_id"
NUMBER = "number"
SIDE = "side"
OFFSET_M = "offset_m"
ERROR_M = "error_m"
CONFIDENCE = "confidence"
VIDEO = "video"
TIME_S = "time_s"
DATE = "date"
PHOTO = "photo"
VIEWS = "views"  # further pictures, separated by "|"
CREDIT = "credit"
COUNTER = "counter"  # the counting method with its version, and the detector
DBH_CM = "dbh_cm"
DBH_ERROR_CM = "dbh_error_cm"
REASON = "reason"  # for which a candidate was left out

# Fields that a review fills in
REVIEW = "review"
SPECIES = "species"
CONDITION = "condition"
NOTE = "note"

# Fields of compared trees
STATUS = "status"

# Fields of photographed trees
TAXON = "taxon"
ANSWER = "answer"
KNOWN = "known"
GUESS = "guess"
GUESS_P = "guess_p"
GROUPED = "grouped"
APPEARANCE = "appearance"

# What the indices of a diversity cell rest on, in the field EVIDENCE
EVIDENCE = "evidence"
CALIBRATED = "calibrated"
UNCONFIRMED = "unconfirmed"
INSUFFICIENT = "insufficient"

# Fields of classed lines
TREES = "trees"
LENGTH_M = "length_m"
SIDES = "sides"
SEEN = "seen"
POOL = "pool"
POOL_M = "pool_m"
CATEGORY = "category"  # of their trees too

# Fields of a planting plan's lines, sites and zones
TREES_NEEDED = "trees_needed"
ROOM = "room"
RANK = "rank"
PLANT = "plant"
SITE = "site"
SOURCE = "source"
STREET = "street"
GENUS = "genus"
COST = "cost"
ZONE = "zone"

# Verdicts, in the field REVIEW
ACCEPTED = "accepted"
REJECTED = "rejected"
MOVED = "moved"
ADDED = "added"
VERDICTS = (ACCEPTED, REJECTED, MOVED, ADDED)

POINTS, LINES, POLYGONS = 0, 1, 2  # dimensions


@dataclass(frozen=True)
class LayerKind:
    """Known by its geometry and fields, which every file format keeps; metadata often gets lost."""

    dimension: int
    fields: tuple[str, ...]

    def describes(self, dimension: int | None, fields: Iterable[str]) -> bool:
        """Whether a layer is of this kind. Letter case is ignored, as some formats change it.

        >>> COUNTED_TREES.describes(POINTS, ["VIDEO", "TIME_S", "note"])
        True
        >>> COUNTED_TREES.describes(POINTS, ["species"])
        False
        """
        present = {name.strip().lower() for name in fields}
        return dimension == self.dimension and present.issuperset(self.fields)


COUNTED_TREES = LayerKind(POINTS, (VIDEO, TIME_S))  # so they stand only where a camera looked
REVIEWABLE_TREES = LayerKind(POINTS, (REVIEW, CONFIDENCE))
LEFT_OUT_TREES = LayerKind(POINTS, (REASON, TREE_ID))
SEGMENTS = LayerKind(LINES, (SIDES, SEEN, POOL, POOL_M))  # lines classed by the density index
NAMEABLE_TREES = LayerKind(POINTS, (ANSWER, APPEARANCE))
DIVERSITY_CELLS = LayerKind(POLYGONS, ("shannon", EVIDENCE))
CLASSED_LINES = LayerKind(LINES, (CATEGORY, TREES, LENGTH_M, SIDES))  # with or without pools
PLANNED_LINES = LayerKind(LINES, (RANK, PLANT))
PLANTING_SITES = LayerKind(POINTS, (SITE, SOURCE, GENUS, RANK))
ZONE_SUMMARY = LayerKind(POLYGONS, (ZONE, "street_km", "over_share", "planned"))
