"""How well the time offset is found, on rendered town drives of about two minutes.

The track holds all the drives, one after another, so that each has look-alikes on it.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from simulation.render import film
from simulation.sample import START, save_drive
from simulation.street import LEFT, RIGHT, make_street
from simulation.trip import gps_fixes, make_trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.model import CameraModel
from streettrees.errors import UserError
from streettrees.media.video import write_video
from streettrees.storage import cache
from streettrees.survey.capture import CameraStream
from streettrees.survey.sync.tracks import with_fixes
from streettrees.survey.video_streams import open_videos
from streettrees.telemetry.fixes import Fixes
from streettrees.telemetry.tracks.readers import read_track

from .harness import print_table

SEEDS, FPS, APART_S = range(9), 15, 240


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
    return open_videos([stem.with_suffix(".mp4")])[0], read_track(stem.with_suffix(".gpx"))[0]


def edited(stream: CameraStream, name: str, frames: np.ndarray, fps: int) -> CameraStream:
    original = stream.source.origin(0).path
    path = original.with_stem(f"{original.stem}-{name}")
    if not path.exists():
        write_video(path, (rgb for _, rgb in stream.source.read(frames)), fps, START)
    return open_videos([path])[0]


def error_s(stream: CameraStream, clock: float, track: list[Fixes], own: Fixes) -> float:
    """How far from its true place the video is put; NaN if it is refused."""
    try:
        placed = with_fixes([replace(stream, start=own.time[0] + clock)], {cache(""): track})
    except UserError:
        return np.nan
    fixes = placed[0][1]
    return abs(fixes.time[np.abs(fixes.lonlat - own.lonlat[0]).sum(axis=1).argmin()])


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
        placed = [value for value in values if np.isfinite(value)]
        figures = [np.median(placed), max(placed)] if placed and len(rows) < 3 else ["", ""]
        rows.append([name, f"{len(values) - len(placed)} of {len(values)}", *figures])
    print_table(["Case", "Refused", "Median error (s)", "Greatest error (s)"], rows)


if __name__ == "__main__":
    main()
