"""An earlier count's review, carried over to a recount of the same imagery."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from pathlib import PureWindowsPath
from typing import Any, NamedTuple

import numpy as np

from .. import schema
from ..change.matching import Points, match

SAME_MOMENT_S = 0.5  # in one video and on one side, pictures this close in time show one tree
MEASURED = (schema.SIDE, schema.OFFSET_M, schema.ERROR_M)  # so untrue of a tree that was moved
DBH_NOTE, CLEARED = "dbh_note", "cleared in review"
DIAMETER = (schema.DBH_CM, schema.DBH_ERROR_CM, DBH_NOTE)

Row = dict[str, Any]  # a tree's values; None is NULL


class Count(NamedTuple):
    xy: np.ndarray  # ground metres
    rows: list[Row]


def holds_review(row: Row) -> bool:
    entries = (schema.REVIEW, schema.SPECIES, schema.CONDITION, schema.NOTE)
    return any(map(row.get, entries)) or _diameter_was_entered(row)


def carry_over(earlier: Count, recount: Count) -> tuple[Count, dict[str, str]]:
    """The recount with the earlier verdicts, entries and ids, and the ids that those replace.

    Reviewed trees that the recount lacks are appended, so nothing that a reviewer did is lost.
    """
    partners = _partners(earlier, recount)
    xy, rows, renamed = recount.xy.copy(), [dict(row) for row in recount.rows], {}
    for was, now in partners.items():
        old, new = earlier.rows[was], rows[now]
        new.update({name: value for name, value in old.items() if name not in new})
        new[schema.REVIEW] = verdict = old.get(schema.REVIEW)
        if _diameter_was_entered(old):
            new.update({name: old.get(name) for name in DIAMETER})
        if verdict == schema.MOVED or (verdict == schema.ADDED and not old.get(schema.OFFSET_M)):
            xy[now] = earlier.xy[was]
            new.update(dict.fromkeys(MEASURED))
        if old.get(schema.TREE_ID) not in (None, new.get(schema.TREE_ID)):
            renamed[new[schema.TREE_ID]] = old[schema.TREE_ID]
            new[schema.TREE_ID] = old[schema.TREE_ID]

    lacking = [n for n, row in enumerate(earlier.rows) if n not in partners and holds_review(row)]
    for number, was in enumerate(lacking, len(rows) + 1):
        rows.append({**earlier.rows[was], schema.NUMBER: number})
    return Count(np.vstack([xy, earlier.xy[lacking]]), rows), renamed


def same_imagery(earlier: Count, recount: Count) -> bool:
    """Whether two counts share a tree's id, or else a file's name and day."""

    def values(count: Count, name: str) -> set[str]:
        return {PureWindowsPath(str(row[name])).name for row in count.rows if row.get(name)}

    def shared(name: str) -> bool:
        return not values(earlier, name).isdisjoint(values(recount, name))

    undated = not values(earlier, schema.DATE) or not values(recount, schema.DATE)
    return shared(schema.TREE_ID) or (shared(schema.VIDEO) and (undated or shared(schema.DATE)))


def _diameter_was_entered(row: Row) -> bool:
    is_typed = row.get(schema.DBH_CM) is not None and row.get(schema.DBH_ERROR_CM) is None
    return is_typed or row.get(DBH_NOTE) == CLEARED


def _partners(earlier: Count, recount: Count) -> dict[int, int]:
    """By id, then by the moment in the video, which no change of clock alters, then by place."""
    ids = ([row.get(schema.TREE_ID) for row in count.rows] for count in (earlier, recount))
    partners = _unique_pairs(*ids)
    sided: set[int] = set()
    # On two grids, so that no pair is parted by the edge of a cell.
    for phase, by_side in ((0, True), (0.5, True), (0, False), (0.5, False)):
        if not by_side:  # only for trees that were moved, and so have no side
            sided = {n for n, row in enumerate(earlier.rows) if not _was_moved(row)}
        moments = (
            [
                None if n in taken else _moment(row, phase, by_side)
                for n, row in enumerate(count.rows)
            ]
            for count, taken in ((earlier, {*partners, *sided}), (recount, set(partners.values())))
        )
        partners.update(_unique_pairs(*moments))

    old = np.setdiff1d(np.flatnonzero(np.isfinite(earlier.xy[:, 0])), list(partners)).astype(int)
    new = np.setdiff1d(np.arange(len(recount.xy)), list(partners.values())).astype(int)
    was, now = match(_points(earlier.xy[old]), _points(recount.xy[new])).partners
    return {**partners, **dict(zip(old[was].tolist(), new[now].tolist()))}


def _was_moved(row: Row) -> bool:
    """An added tree has no side either, but its moment is a click's, and may be any tree's."""
    return not row.get(schema.SIDE) and row.get(schema.REVIEW) != schema.ADDED


def _moment(row: Row, phase: float, by_side: bool) -> Hashable:
    video, side, time_s = map(row.get, (schema.VIDEO, schema.SIDE, schema.TIME_S))
    if not (
        video and time_s and (side or not by_side)
    ):  # a photo has no time, and shows several trees
        return None
    return PureWindowsPath(video).name, by_side and side, int(time_s / SAME_MOMENT_S + phase)


def _unique_pairs(old_keys: Sequence[Hashable], new_keys: Sequence[Hashable]) -> dict[int, int]:
    """The rows that are alone in their count with a key which both counts have."""
    holders: dict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
    for count, keys in enumerate((old_keys, new_keys)):
        for row, key in enumerate(keys):
            if key is not None:
                holders[key][count].append(row)
    return {old[0]: new[0] for old, new in holders.values() if len(old) == len(new) == 1}


def _points(xy: np.ndarray) -> Points:
    return Points(xy, np.zeros(len(xy)), np.full(len(xy), np.nan))
