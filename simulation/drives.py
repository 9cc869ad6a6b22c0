"""Seeded surveys of made-up streets, as the boxes that an imperfect detector would give."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from streettrees.cameras.camera import Camera
from streettrees.cameras.model import CameraModel
from streettrees.survey.capture import Capture
from streettrees.survey.detections import Detections
from streettrees.survey.frame_choice import choose_frames
from streettrees.survey.mapping.tree_filter import frame_mates
from streettrees.survey.scanning import WEAKEST
from streettrees.telemetry.trajectory import smooth_route

from .features import feature_tracks
from .scenarios import SIZE, Recording
from .street import FLAT, Street
from .trip import wander

THRESHOLD = 0.5


class Faults(NamedTuple):
    """A detector's errors. Scores are logits: a mean for each kind of thing, plus three noises."""

    trunk: float = 1.9
    lookalike: float = -3.3  # poles, shrubs and people
    lasting: float = 0.8  # stays with a thing, however it is seen
    slow: float = 0.9  # changes over a few metres of driving
    flicker: float = 0.8  # changes from frame to frame
    twins: float = 0.05  # the share of trunks with a second box, on a stake or a fork
    phantoms: float = 0.1  # boxes on nothing in each frame, most of them weak
    small: float = 15  # pixels across, below which things fade; set by `benchmarks.sight`


class Views(NamedTuple):
    """A row for each thing ahead of the lens in each frame."""

    frame: np.ndarray
    thing: np.ndarray
    edges: np.ndarray  # azimuths
    rises: np.ndarray  # of its visible foot and its top
    visible: np.ndarray  # the share that nothing hides


def detect(
    rng: np.random.Generator, street: Street, recording: Recording, faults: Faults
) -> Capture:
    """The drive with boxes in every frame. Its camera's lens is not given away."""
    return _detect(rng, street, recording, faults)[0]


def scanned(
    rng: np.random.Generator,
    street: Street,
    recording: Recording,
    faults: Faults,
    spacing: float | None = None,
) -> Capture:
    """The frames that a count would scan, or photos `spacing` metres apart; with feature tracks."""
    capture, shake = _detect(rng, street, recording, faults)
    trip, route, camera = recording.trip, capture.trajectory, Camera(recording.facing)
    if spacing:
        driven = np.cumsum(np.abs(np.gradient(trip.place)))
        frames = np.unique(driven // spacing, return_index=True)[1]
        time, xy = recording.fixes
        fixes = np.clip(np.searchsorted(time, trip.time[frames]), 0, len(time) - 1)
        place = trip.place[frames] + (xy @ [1, 1j] - np.interp(time, trip.time, trip.place))[fixes]
        route, camera = (
            smooth_route(trip.time[frames], np.c_[place.real, place.imag]),
            Camera("auto"),
        )
    else:
        frames = choose_frames(trip.time, route)
    seen = replace(capture.streams[0].detections.of_frames(frames), number=frames)
    features = feature_tracks(rng, street, recording, shake, frames)
    return with_stream(
        replace(capture, trajectory=route), detections=seen, features=features, camera=camera
    )


def _detect(
    rng: np.random.Generator, street: Street, recording: Recording, faults: Faults
) -> tuple[Capture, np.ndarray]:
    """Also the camera's shake in each frame: of the azimuths, and of the rises."""
    trip, views = recording.trip, views_of(street, recording)
    shake = np.radians(rng.uniform(0.2, 1.2)) * wander(rng, (len(trip.time), 2), 5)
    kind = np.array([thing.kind for thing in street.things])
    views = Views(*(v[~np.isin(kind, FLAT)[views.thing] & (views.visible > 0.15)] for v in views))
    frame, thing, trunk = views.frame, views.thing, np.char.endswith(kind, "tree")[views.thing]
    box, size = _boxes(rng, views, recording, shake)
    inside = _extent(box.clip(0, SIZE * 2)).prod(axis=1) / _extent(box).prod(axis=1).clip(1e-9)
    visible = views.visible * inside

    metre = np.cumsum(np.abs(np.gradient(trip.place))).astype(int)
    logit = rng.normal(np.where(trunk, faults.trunk, faults.lookalike), faults.flicker)
    logit += rng.normal(0, faults.lasting, len(kind))[thing]
    logit += faults.slow * wander(rng, (metre[-1] + 1, len(kind)), 1.5)[metre[frame], thing]
    logit -= fading(size, faults)
    logit -= np.where(visible > 0.15, 4 * np.maximum(0.6 - visible, 0), np.inf)

    twins = trunk & (rng.random(len(box)) < faults.twins)
    beside = np.outer(rng.normal(0, 1.2 * _extent(box[twins])[:, 0]), [1, 0, 1, 0])
    phantoms = rng.poisson(faults.phantoms * len(trip.time))
    corner = rng.uniform(0, [SIZE[0] - 30, SIZE[1] / 2], (phantoms, 2))
    anywhere = np.c_[corner, corner + rng.uniform([4, 18], [30, 120], (phantoms, 2))]
    box = np.r_[box, box[twins] + beside, anywhere].clip(0, SIZE * 2)
    frame = np.r_[frame, frame[twins], rng.integers(len(trip.time), size=phantoms)]
    score = expit(np.r_[logit, logit[twins] - 1.5, rng.normal(-0.6, 0.7, phantoms)])

    rows = np.flatnonzero((score >= WEAKEST * THRESHOLD) & _extent(box).all(axis=1))
    rows = rows[np.argsort(frame[rows], kind="stable")]
    seen = Detections(SIZE, trip.time, frame[rows], box[rows], score[rows], THRESHOLD)
    return Capture.of_detections(
        smooth_route(*recording.fixes), seen, Camera(recording.facing)
    ), shake


def fading(size: np.ndarray, faults: Faults) -> np.ndarray:
    """What a thing's logit loses for its size: the geometric mean of its width and height."""
    return 3 * np.log2(np.maximum(faults.small / size.clip(1e-3), 1))


def _extent(box: np.ndarray) -> np.ndarray:
    return box[:, 2:] - box[:, :2]


def _boxes(
    rng: np.random.Generator, views: Views, recording: Recording, shake: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Loose boxes from a shaking camera, and the geometric mean of each true width and height."""
    edges, rises = views.edges + shake[views.frame, :1], views.rises + shake[views.frame, 1:]
    x, y, sides = outlines(recording.model, edges, rises)
    girth, lean, length = (np.ptp(ends, axis=1) for ends in (sides, x, y))
    width = (girth + lean + 1.5) * rng.lognormal(0.1, 0.18, len(x))
    centre = rng.normal(x.mean(axis=1), 0.1 * width + 0.7)
    foot, top = rng.normal(y, np.outer(length, [0.04, 0.12])).T
    return np.c_[centre - width / 2, top, centre + width / 2, foot], np.sqrt(girth * length)


def views_of(street: Street, recording: Recording) -> Views:
    trip, model = recording.trip, recording.model
    kind, place, along, _, width, height = map(np.array, zip(*street.things))
    look = np.exp(1j * (trip.heading + model.yaw))
    # Things near every tenth frame stand for those near the frames around it.
    coarse = (place - trip.place[::10, None]) / look[::10, None]
    near = (np.abs(coarse) < 50) & (coarse.real > -4)
    frame, thing = np.nonzero(np.repeat(near, 10, axis=0)[: len(look)])

    velocity = (kind == "person") * 1.3 * (-1) ** np.arange(len(kind)) * along
    met = trip.time[::10][np.argmin(np.abs(coarse), axis=0)]
    walked = velocity[thing] * np.clip(trip.time[frame] - met[thing], -9, 9)
    local = (place[thing] + walked - trip.place[frame]) / look[frame]
    flat = np.isin(kind, FLAT)[thing]
    across = width[thing] * np.where(flat, along[thing] / look[frame], 1j * local / np.abs(local))
    edges = np.sort(np.angle(local[:, None] + np.outer(across, [-0.5, 0.5])), axis=1)
    keep = (edges[:, 0] < 1.2) & (edges[:, 1] > -1.2) & (np.ptp(edges, axis=1) < np.pi)
    frame, thing, edges, reach = frame[keep], thing[keep], edges[keep], np.abs(local[keep])
    # The vehicle follows the slope along the road, and is level across it.
    camera, ahead = trip.place[frame], np.exp(1j * trip.heading[frame])
    slope = street.elevation(camera + ahead) - street.elevation(camera)
    foot = street.elevation(place[thing]) - street.elevation(camera) - model.height_m
    foot -= slope * ((place[thing] - camera) / ahead).real
    rises = (np.outer(height[thing], [0, 1]) + foot[:, None]) / reach[:, None]

    behind, front = frame_mates(frame)
    middle = edges.mean(axis=1)[behind]
    hides = (reach[front] < reach[behind]) & (edges[front, 0] < middle) & (middle < edges[front, 1])
    whole = np.ptp(rises, axis=1)
    np.maximum.at(rises[:, 0], behind[hides], rises[front[hides], 1])
    visible = (rises[:, 1] - rises[:, 0]) / whole * (np.abs(edges).max(axis=1) < 1.25)
    return Views(frame, thing, edges + model.yaw, rises, visible)


def outlines(model: CameraModel, edges: np.ndarray, rises: np.ndarray) -> tuple[np.ndarray, ...]:
    """The x and the y of each thing's foot and top, and the x of its two sides."""
    x, y = _project(model, edges.mean(axis=1, keepdims=True), rises)
    return x, y, _project(model, edges, rises.mean(axis=1, keepdims=True))[0]


def _project(
    model: CameraModel, azimuth: np.ndarray, rise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """What the lens cannot show is put far outside the picture, to no side in particular."""
    x, y = model._replace(size=SIZE).pixels(azimuth, rise)
    return np.nan_to_num(x, nan=-1e4), np.nan_to_num(y, nan=1e4)


def with_stream(capture: Capture, **changes: object) -> Capture:
    """A capture of one stream, with some of that stream's fields changed."""
    return replace(capture, streams=(replace(capture.streams[0], **changes),))
