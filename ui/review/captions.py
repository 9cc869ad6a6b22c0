"""The words under the pictures of a review."""

from __future__ import annotations

import math
from pathlib import PureWindowsPath

from qgis.core import QgsFeature

from ...core import schema
from ...core.change import statuses
from ...core.frames.store import Frames
from ...processing_provider.plugin_info import tr
from ..layer_edits import value_of
from .corrections import CountReview
from .review import Review

VERDICTS = {
    None: tr("not reviewed"),
    schema.ACCEPTED: tr("accepted"),
    schema.REJECTED: tr("rejected"),
    schema.MOVED: tr("moved"),
    schema.ADDED: tr("added"),
}
STATUSES = {
    statuses.KEPT: tr("kept"),
    statuses.LOST: tr("lost"),
    statuses.NEW: tr("new"),
    statuses.UNCERTAIN: tr("uncertain"),
    statuses.NO_TREE: tr("no tree"),
}
SEEN_IN = {
    statuses.EARLIER_ONLY: tr("Only the earlier survey has it."),
    statuses.LATER_ONLY: tr("Only the later survey has it."),
    statuses.IN_BOTH: tr("Both surveys have it."),
}
VIEWS = {
    statuses.IN_PLAIN_VIEW: tr("Its place was in plain view, and empty."),
    statuses.HIDDEN: tr("Its place could not be seen clearly."),
    statuses.OCCUPIED: tr("Something stands at its place."),
    statuses.NOT_PASSED: tr("No frame shows its place."),
}


def caution(review: Review) -> str:
    if review.segments is None and isinstance(review, CountReview):
        return tr("Without the segments, counts and categories do not follow your corrections.")
    if review.kept_in:
        return tr("The temporary layers are now saved in {0}").format(review.kept_in)
    return ""


def title(review: Review, tree: int) -> str:
    label = review.value(tree, statuses.ASSET_ID) or review.value(tree, schema.NUMBER)
    verdict = review.value(tree, schema.REVIEW) or None
    name = tr("Tree {0}").format(label) if label else tr("Tree")
    if isinstance(review, CountReview):
        return f"{name}: {VERDICTS.get(verdict, verdict)}"
    status = review.value(tree, schema.STATUS)
    return (
        f"{name}: {STATUSES.get(status, status)}, {tr('reviewed') if verdict else VERDICTS[None]}"
    )


def details(review: Review, tree: int) -> str:
    feature = review.trees.getFeature(tree)
    if not isinstance(review, CountReview):
        seen_in, view = (value_of(feature, name) for name in (statuses.SEEN_IN, statuses.VIEW))
        return f"{SEEN_IN.get(seen_in, '')}\n{VIEWS.get(view, '')}".strip()
    facts = _measured(feature)
    if value_of(feature, schema.REVIEW) != schema.REJECTED:
        category = value_of(feature, schema.CATEGORY)
        on_street = tr("Density of its street: {0}").format(category)
        facts.append(on_street if category else tr("Not on a surveyed street"))
    return "\n".join(facts)


def double(review: Review, tree: int, other: int) -> str:
    metres = math.dist(review.place(tree), review.place(other))
    number = review.value(other, schema.NUMBER) or ""
    return tr("Shown beside it: its likely double, tree {0}, {1:.1f} m away").format(number, metres)


def left_out(candidate: QgsFeature) -> tuple[str, str]:
    """Its title and details."""
    facts = _measured(candidate)
    if isinstance(offset_m := value_of(candidate, schema.OFFSET_M), float):
        facts.append(tr("{0:.0f} m from the route").format(offset_m))
    return tr("Left out: {0}").format(value_of(candidate, schema.REASON)), "\n".join(facts)


def frame(frames: Frames, number: int) -> str:
    shots = frames.shots
    parts = [_moment(shots.source[number], shots.time_s[number]), shots.credit[number]]
    return " · ".join(filter(None, parts))


def _measured(feature: QgsFeature) -> list[str]:
    confidence, video, time_s = (
        value_of(feature, name) for name in (schema.CONFIDENCE, schema.VIDEO, schema.TIME_S)
    )
    facts = []
    if isinstance(confidence, float):
        facts.append(tr("Confidence {0:.0%}").format(confidence))
    if video and isinstance(time_s, float):
        facts.append(_moment(video, time_s))
    return facts


def _moment(file: str, time_s: float) -> str:
    clock = "{}:{:02}".format(*divmod(int(time_s), 60))
    return tr("{0} at {1}").format(PureWindowsPath(file).name, clock)
