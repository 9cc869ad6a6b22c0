"""Scene points followed through the frames of a stream. Needs numpy only."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

LONGEST = 8  # steps, after which a point counts as a new one, because tracking drifts
TRACKABLE_M = 2.5  # between frames: further apart, neither a corner nor a trunk can be followed
STILL_PX = 0.4
STILL_SHARE = 0.85  # of its points standing still, a frame only repeats the one before
SIGHTING = np.dtype(
    [
        ("point", np.int32),
        ("first_frame", np.int32),  # where the point was first seen
        ("first_xy", np.float32, 2),
        ("frame", np.int32),
        ("xy", np.float32, 2),
    ]
)


def far_apart(distance: np.ndarray) -> bool:
    """Whether frames at these distances are too far apart to track, for most of the way."""
    steps = np.diff(distance).clip(max=4 * TRACKABLE_M)  # a blind stretch counts for little
    return bool(steps[steps > TRACKABLE_M].sum() > steps.sum() / 2)


@dataclass(frozen=True)
class FeatureTracks:
    """Frames are numbered as in their source, and places are in its pixels."""

    # One for each time that a point was seen again, in order of frame.
    sightings: np.ndarray = field(default_factory=lambda: np.zeros(0, SIGHTING))
    repeats: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # frames at a standstill
    pixel: float = 1.0  # the size of a pixel of the pictures that were compared

    @classmethod
    def linked(
        cls,
        frames: Sequence[int],
        matches: Sequence[np.ndarray],
        pixel: float = 1.0,
        far: bool = False,
    ) -> FeatureTracks:
        """`matches` has, for each frame but the first, rows of x and y before it and in it.

        A row that starts where one of the frame before ended is the same point. Frames that are
        `far` apart are never repeats, although a row of like windows may make them seem so.

        >>> rows = np.array([[1, 1, 2, 2], [7, 7, 8, 8], [2, 2, 3, 3]])
        >>> seen = FeatureTracks.linked([0, 5, 9], [rows[:1], rows[1:]]).sightings
        >>> seen[["point", "first_frame", "frame"]].tolist()
        [(0, 0, 5), (1, 5, 9), (0, 0, 9)]
        """
        sightings, repeats, points = [np.zeros(0, SIGHTING)], [], 0
        open_tracks: dict[tuple[float, ...], tuple[tuple, int]] = {}  # by where each now is
        before = frames[0] if len(frames) else 0
        for frame, rows in zip(frames[1:], matches):
            moved = np.hypot(*(rows[:, 2:] - rows[:, :2]).T) > STILL_PX
            if not far and len(rows) and moved.mean() < 1 - STILL_SHARE:
                repeats.append(frame)
                stayed = [(tuple(row[:2]), tuple(row[2:])) for row in rows[~moved].tolist()]
                open_tracks = {end: open_tracks[xy] for xy, end in stayed if xy in open_tracks}
                continue
            own = []
            carried: dict[tuple[float, ...], tuple[tuple, int]] = {}
            # What stands still in a moving picture is the bonnet, or a time stamp.
            for x0, y0, x1, y1 in rows[moved].tolist():
                first, steps = open_tracks.get((x0, y0), ((points, before, (x0, y0)), 0))
                points = max(points, first[0] + 1)
                own.append((*first, frame, (x1, y1)))
                if steps + 1 < LONGEST:
                    carried[x1, y1] = first, steps + 1
            sightings.append(np.array(own, SIGHTING))
            open_tracks, before = carried, frame
        joined = np.concatenate(sightings)
        for name in "first_xy", "xy":
            joined[name] = (joined[name] + 0.5) * pixel  # from the centres of pixels
        return cls(joined, np.array(repeats, int), pixel)

    @classmethod
    def joined(cls, parts: Sequence[FeatureTracks], first_frames: Sequence[int]) -> FeatureTracks:
        """The tracks of a source's parts, as those of the whole."""
        sightings, points = [part.sightings.copy() for part in parts], 0
        for own, first in zip(sightings, first_frames):
            own["point"] += points
            own["first_frame"] += first
            own["frame"] += first
            points = own["point"].max(initial=points - 1) + 1
        repeats = [part.repeats + first for part, first in zip(parts, first_frames)]
        return cls(np.concatenate(sightings), np.concatenate(repeats), parts[0].pixel)

    def cut_at(self, false: np.ndarray) -> FeatureTracks:
        """Without the `false` sightings. What was followed on from one of them is a new point.

        >>> rows = np.array([[1, 1, 2, 2], [2, 2, 3, 3], [3, 3, 4, 4]])
        >>> tracks = FeatureTracks.linked(range(4), rows[:, None])
        >>> cut = tracks.cut_at(np.array([False, True, False]))
        >>> cut.sightings[["first_frame", "frame"]].tolist()
        [(0, 1), (2, 3)]
        """
        order = np.lexsort([self.sightings["frame"], self.sightings["point"]])
        rows, false = self.sightings[order], false[order]
        starts = false | (np.diff(rows["point"], prepend=-1) != 0)
        point = np.cumsum(starts) - 1
        start, restarted = rows[starts][point], false[starts][point]
        rows["first_frame"][restarted] = start["frame"][restarted]
        rows["first_xy"][restarted] = start["xy"][restarted]
        rows["point"] = point
        return replace(self, sightings=rows[~false][np.argsort(order[~false])])

    def of_frames(self, frames: np.ndarray) -> FeatureTracks:
        """The sightings within these increasing frames, with frames and points numbered anew."""
        start, stop = np.searchsorted(self.sightings["frame"], [frames[0], frames[-1] + 1])
        rows = self.sightings[start:stop]
        rows = rows[np.isin(rows["frame"], frames) & np.isin(rows["first_frame"], frames)]
        rows["point"] = np.unique(rows["point"], return_inverse=True)[1]
        for name in "first_frame", "frame":
            rows[name] = np.searchsorted(frames, rows[name])
        return replace(self, sightings=rows, repeats=np.zeros(0, int))
