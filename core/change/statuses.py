"""The words and fields of a comparison, which its tools, the review and the exports share."""

from __future__ import annotations

from ..schema import LINES, POINTS, LayerKind

KEPT, LOST, NEW, UNCERTAIN = STATUSES = ("kept", "lost", "new", "uncertain")
DIFFERENCES = (UNCERTAIN, LOST, NEW)  # in the order in which they need a look
NOT_COMPARED = "not compared"  # a listed tree where the later survey did not look
NO_TREE = "no tree"  # a vacant site or a stump, or a counted tree that a reviewer rejected

# What the pictures of the drive that lacks a tree show at its place.
IN_PLAIN_VIEW = "in plain view"
HIDDEN = "hidden"
OCCUPIED = "occupied"  # by something that may be the tree
NOT_PASSED = "not passed"

VIEW, SEEN_IN, ASSET_ID, LISTED_CM = "view", "seen_in", "asset_id", "listed_cm"
FILMED_AT = ("filmed_lon", "filmed_lat")  # a lacking tree's place, by the later drive's GPS
EARLIER_ONLY, LATER_ONLY, IN_BOTH = "before", "after", "both"  # in the field SEEN_IN
AUDIT = "audit_"  # starts the fields that an updated inventory gains, so that its own keep theirs

COMPARED_TREES = LayerKind(POINTS, ("status", SEEN_IN))
CHANGED_STREETS = LayerKind(LINES, (*STATUSES, "change", "compared_m"))
UPDATED_INVENTORY = LayerKind(POINTS, (f"{AUDIT}no", f"{AUDIT}date", f"{AUDIT}view"))


def status_after_a_look(seen_in: str, stands: bool) -> str:
    """A tree's status once someone has seen whether it stands there now.

    >>> [status_after_a_look("before", stands) for stands in (True, False)]
    ['kept', 'lost']
    >>> [status_after_a_look("after", stands) for stands in (True, False)]
    ['new', 'no tree']
    """
    if seen_in == LATER_ONLY:
        return NEW if stands else NO_TREE
    return KEPT if stands else LOST
