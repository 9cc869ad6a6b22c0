"""Exact drives past trunks at chosen places, simple enough to check on paper."""

import numpy as np

from streettrees.cameras.camera import FACINGS, Camera
from streettrees.cameras.lenses import Lens
from streettrees.survey.capture import Capture
from streettrees.survey.detections import Detections
from streettrees.telemetry.trajectory import smooth_route

WIDTH, HEIGHT = 1000, 560
ROUGH = Lens(88, sigma=0.22)  # without features, a straight road shows nothing of the lens


def motion(*waypoints, fps=10):
    """Times and places between waypoints of (seconds, east + 1j * north)."""
    seconds, places = zip(*waypoints)
    time = np.arange(0, seconds[-1] + 1e-9, 1 / fps)
    return time, np.interp(time, seconds, np.array(places, complex))


def route_along(time, place):
    return smooth_route(time, np.c_[place.real, place.imag])


def drive_past(trunks, time, place, facing="right", *, askew=0, fov=88, lens=ROUGH, **options):
    """A level pinhole camera 1.5 m up. `heights` are the trunks', `gps` is added to fixes,
    and `horizon` is its row in the picture, as of a camera that looks up."""
    trunks, route = np.asarray(trunks, complex), route_along(time, place)
    look = np.exp(1j * (route.heading_at(time) + np.radians(FACINGS[facing] + askew)))
    local = (trunks - place[:, None]) / look[:, None]
    half_view = np.radians(fov) / 2
    frame, trunk = np.nonzero((np.abs(np.angle(local)) < half_view) & (np.abs(local) < 35))
    scale = WIDTH / 2 / np.tan(half_view) / local[frame, trunk].real
    x = WIDTH / 2 - scale * local[frame, trunk].imag
    top = np.broadcast_to(options.get("heights", 2.5), len(trunks))[trunk] - 1.5
    horizon = options.get("horizon", HEIGHT / 2)
    box = np.c_[x - 0.2 * scale, horizon - top * scale, x + 0.2 * scale, horizon + 1.5 * scale]
    box = box.clip(0, [WIDTH, HEIGHT] * 2)
    seen = Detections((WIDTH, HEIGHT), time, frame, box, np.full(len(box), 0.9))
    camera = Camera(facing, lens)
    return Capture.of_detections(route_along(time, place + options.get("gps", 0)), seen, camera)
