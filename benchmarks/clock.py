"""How well the time offset is found, on rendered town drives of about two minutes.

The track holds all the drives, one after another, so that each has look-alikes on it.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from simulation.render import film
from simulation.sample import START, save_drive
from simulation.street import LEFT, RIGHT, make_street
from simulation.trip import gps_fixes, make_trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.model import CameraModel
from streettrees.errors import UserError
from streettrees.media.encoding import write_video
from streettrees.storage import cache
from streettrees.survey.capture import CameraStream
from streettrees.survey.inputs.streams import CameraSettings, open_streams
from streettrees.survey.sync.tracks import with_fixes
from streettrees.telemetry.fixes import Fixes
from streettrees.telemetry.tracks.readers import read_track

from .harness import print_table

SEEDS, FPS, APART_S = range(9), 15, 240


def stream_of(path: Path) -> CameraStream:
    return open_streams([path], None, CameraSettings())[0][0]


def make_drive(seed: int) -> tuple[CameraStream, Fixes]:
    stem = cache("benchmarks") / f"clock-{seed}"
    if not stem.with_suffix(".gpx").exists():
        rng = np.random.default_rng(seed)
        street = make_street(rng, 700, {RIGHT: 30, LEFT: 30}, corners=seed % 4)
        stops = {rng.uniform(50, 650): rng.uniform(3, 20) for _ in range(rng.integers(3))}
        trip = make_trip(rng, street.centre, rng.uniform(7, 13), stops, FPS)
        model = CameraModel.nominal(Camera(("right", "forward", "left")[seed % 3]))
        pictures = film(rng, street, trip, model, (320, 180))
        save_drive(stem, pictures, FPS, *gps_fixes(rng, trip, 1, 2, 0.5))
    return stream_of(stem.with_suffix(".mp4")), read_track(stem.with_suffix(".gpx"))[0]


def edited(stream: CameraStream, name: str, frames: np.ndarray, fps: int) -> CameraStream | None:
    """None if it is refused."""
    original = stream.source.origin(0).path
    path = original.with_stem(f"{original.stem}-{name}")
    if not path.exists():
        write_video(path, (rgb for _, rgb in stream.source.read(frames)), fps, START)
    try:
        return stream_of(path)
    except UserError:
        return None


def error_s(
    stream: CameraStream | None, clock: float, track: list[Fixes], own: Fixes
) -> tuple[float, float]:
    """How far from its true time the video is put, and the standard error. NaN if it is refused."""
    if stream is not None:
        with suppress(UserError):
            (placed,) = with_fixes([replace(stream, start=own.time[0] + clock)], {Path(): track})
            return abs((placed.start or 0) - own.time[0]), placed.clock_sigma_s
    return np.nan, np.nan


def main() -> None:
    streams, tracks = zip(*map(make_drive, SEEDS))
    day = [Fixes(t.time + n * APART_S, t.lonlat + n / 100) for n, t in enumerate(tracks)]
    rng, errors = np.random.default_rng(0), {}
    for number, (stream, own) in enumerate(zip(streams, day)):
        frames = np.arange(len(stream.times))
        cut = np.abs(frames / len(frames) - rng.uniform(0.3, 0.7)) < 0.1
        other = replace(
            own, lonlat=tracks[number - 1].lonlat, time=tracks[number - 1].time + number * APART_S
        )
        cases = {
            "Right clock": (stream, 0, day),
            "Clock up to 10 s wrong": (stream, rng.uniform(-10, 10), day),
            "Local time, and up to 2 minutes wrong": (
                stream,
                7200 + rng.uniform(-120, 120),
                day,
            ),
            "Another drive's track": (stream, 0, [other]),
            "A fifth cut out": (edited(stream, "cut", frames[~cut], FPS), 0, day),
            "Time-lapse, two frames a second": (
                edited(stream, "lapse", frames[:: FPS // 2], 30),
                0,
                day,
            ),
        }
        for name, case in cases.items():
            errors.setdefault(name, []).append(error_s(*case, own))
    rows = []
    for name, values in errors.items():
        error, sigma = np.reshape([pair for pair in values if np.isfinite(pair[0])], (-1, 2)).T
        figures = ["", "", "", ""]
        if len(error):
            held = f"{np.sum(error <= 2 * sigma)} of {len(error)}"
            figures = [np.median(error), error.max(), np.median(sigma), held]
        rows.append([name, f"{len(values) - len(error)} of {len(values)}", *figures])
    columns = ["Median error (s)", "Greatest error (s)", "Median sigma (s)", "Within 2 sigma"]
    print_table(["Case", "Refused", *columns], rows)


if __name__ == "__main__":
    main()
