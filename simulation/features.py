"""The feature tracks that a camera would give, without rendering its pictures."""

from __future__ import annotations

import numpy as np

from streettrees.survey.mapping.odometry.feature_tracks import FeatureTracks
from streettrees.survey.mapping.odometry.features import NO_MATCHES

from .scenarios import SIZE, Recording
from .street import Street

POINTS = 70  # a frame, about as many as real streets give
NEAREST_M, FARTHEST_M = 5, 70
NOISE_PX = 0.3  # for each step, and so more along a track
FALSE, LOST = 0.1, 0.2  # shares of the points, in each step
BLANK = 0.03  # the share of frames in which nothing matches
GREATEST_ZOOM = 2.0  # at which a point is still recognised


def feature_tracks(
    rng: np.random.Generator,
    street: Street,
    recording: Recording,
    shake: np.ndarray,
    frames: np.ndarray,
) -> FeatureTracks:
    trip, mount = recording.trip, recording.model._replace(size=SIZE)
    place, heading = trip.place[frames], trip.heading[frames]
    height = street.elevation(place)
    slope = street.elevation(place + np.exp(1j * heading)) - height
    models = [
        mount._replace(
            yaw=mount.yaw + heading[n] - shake[frame, 0],
            pitch=mount.pitch - shake[frame, 1] + slope[n] * np.cos(mount.yaw),
            roll=mount.roll - slope[n] * np.sin(mount.yaw),
        )
        for n, frame in enumerate(frames)
    ]
    xy, matches = np.zeros((0, 2)), []
    range_m = np.zeros(0)
    for n in range(1, len(frames)):
        new = POINTS - len(xy)
        xy = np.r_[xy, rng.uniform(0, SIZE, (new, 2))]
        range_m = np.r_[range_m, np.exp(rng.uniform(np.log(NEAREST_M), np.log(FARTHEST_M), new))]
        azimuth, rise = models[n - 1].directions(*(xy + 0.5).T)
        sight = range_m * np.exp(1j * azimuth) + place[n - 1] - place[n]
        above = range_m * rise + height[n - 1] - height[n]
        end = np.column_stack(models[n].pixels(np.angle(sight), above / np.abs(sight))) - 0.5
        false = rng.random(POINTS) < FALSE
        end += rng.normal(0, np.where(false, 15, NOISE_PX)[:, None], end.shape)
        kept = ((end > 0) & (end < SIZE)).all(axis=1) & (range_m < GREATEST_ZOOM * np.abs(sight))
        kept &= (rng.random(POINTS) > LOST) & (rng.random() > BLANK)
        matches.append(np.r_[NO_MATCHES, np.c_[xy, end][kept]])
        xy, range_m = end[kept & ~false], np.abs(sight)[kept & ~false]
    return FeatureTracks.linked(frames.tolist(), matches)
