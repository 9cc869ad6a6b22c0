"""A camera's turns and stops from photo to photo, by which its clock is set against a track's."""

from __future__ import annotations

from collections.abc import Iterator

import cv2
import numpy as np

from ....cameras.model import CameraModel
from ....compute.array_cache import open_cache
from ....progress import SILENT, Progress
from ...capture import CameraStream
from ...mapping.odometry.features import Picture, match_keypoints
from ...mapping.odometry.orientation import relative_pose
from ...mapping.rays import wrapped
from ...sync.egomotion import Motion

VERSION = 1  # raise it whenever two photos would give other matches
MOST_PAIRS = 300
PIXELS = 200_000  # of a flat photo as it is compared; a panorama has three times as many
LONGEST_PAIR_S = 5.0  # over longer, a turn says little of when it was made
FEWEST_MATCHES = 12
USUAL_WAY_RAD = np.radians(12)
STILL_PX, INLIER_PX = 1.0, 2.0


def photo_motion(stream: CameraStream, progress: Progress = SILENT) -> Motion:
    """Optical flow cannot follow photos, so this matches keypoints. They give no speed."""
    source = stream.source
    area = PIXELS * (3 if stream.all_round else 1)
    zoom = min(1, np.sqrt(area / np.prod(source.size)))
    size = round(source.size[0] * zoom), round(source.size[1] * zoom)
    model = CameraModel.nominal(stream.camera, size)
    seconds = np.diff(source.times)
    pairs = np.flatnonzero(seconds <= LONGEST_PAIR_S)
    pairs = pairs[pairs // 2 % (1 + len(pairs) // MOST_PAIRS) == 0]  # two in a row
    measured = [_step(rows, model) for rows in _matches(stream, pairs.tolist(), model, progress)]
    moved, leaving, arriving = np.reshape(measured, (-1, 3)).T
    if stream.all_round:  # which may be locked to north, so only the bends of its path tell
        time = source.times[pairs]
        turned = np.where(np.diff(pairs, prepend=-2) == 1, leaving - np.roll(arriving, 1), np.nan)
    else:
        time, turned = source.times[pairs] + seconds[pairs] / 2, _turns(leaving, arriving)
    turning = wrapped(turned) / seconds[pairs]
    # Without a stop, an even speed would only be a guess.
    speed = moved if (moved == 0).any() else np.full(len(pairs), np.nan)
    return Motion(time, speed, turning, moved)


def _turns(leaving: np.ndarray, arriving: np.ndarray) -> np.ndarray:
    """Of the pairs that move the camera's usual way: a flat wall also fits a second, false pose."""
    turned = wrapped(leaving - arriving)
    way = arriving + turned / 2
    alike = np.abs(wrapped(way[:, None] - way)) < USUAL_WAY_RAD
    return np.where(max(alike, key=np.sum, default=False), turned, np.nan)


def _matches(
    stream: CameraStream, pairs: list[int], model: CameraModel, progress: Progress
) -> Iterator[np.ndarray]:
    """Rows of a point's x and y in each of these photos and in the next."""
    source = stream.source
    keys = {first: f"{source.key(first)} {source.key(first + 1)}" for first in pairs}
    with open_cache("photo-motion", source.fingerprint, *model.size, VERSION) as cache:
        new = {first for first, key in keys.items() if key not in cache}
        last: dict[int, Picture] = {}
        for frame, rgb in source.read(sorted(new | {first + 1 for first in new}), model.size):
            progress(frame / len(source.times))
            picture = Picture(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), model.panoramic)
            if frame - 1 in new and frame - 1 in last:
                cache.add({keys[frame - 1]: match_keypoints(last[frame - 1], picture)})
            last = {frame: picture}
        for key in keys.values():
            yield cache[key].reshape(-1, 4) if key in cache else np.zeros((0, 4))


def _step(matches: np.ndarray, model: CameraModel) -> tuple[float, ...]:
    """1 if the camera moved and 0 if not, and the move's azimuth in each photo; or NaN."""
    if len(matches) < FEWEST_MATCHES:
        return np.nan, np.nan, np.nan
    before, after = np.hsplit(matches.astype(float), 2)
    if np.quantile(np.hypot(*(after - before).T), 0.85) < STILL_PX:  # more than a bonnet's share
        return 0, np.nan, np.nan
    start, end = (model.rays(*xy.T) for xy in (before, after))
    start, end = (rays / np.linalg.norm(rays, axis=1, keepdims=True) for rays in (start, end))
    pose = relative_pose(start, end, INLIER_PX / model.focal_px)
    return (1, *pose[0]) if pose else (1, np.nan, np.nan)
