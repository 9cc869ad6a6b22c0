"""How well the time offset is found, and another drive's track refused.

Rendered town drives last about two minutes, and the track holds them all, so that each has
look-alikes. Straight clips have no stop or corner, cameras of many heights and lenses, and a GPS
with reflections. The real clips last 5 to 21 s, and each is given every other's track.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from simulation.render import film
from simulation.sample import START, save_drive
from simulation.street import LEFT, RIGHT, make_street
from simulation.trip import Trip, gps_fixes, make_trip, multipath
from streettrees.cameras.camera import Camera
from streettrees.cameras.model import CameraModel
from streettrees.errors import UserError
from streettrees.media.encoding import write_video
from streettrees.storage import cache
from streettrees.survey.capture import CameraStream
from streettrees.survey.inputs.streams import CameraSettings, open_streams
from streettrees.survey.sync.tracks import trajectory_of, with_fixes
from streettrees.telemetry.fixes import Fixes
from streettrees.telemetry.tracks.readers import read_track

from .harness import DATA, print_table
from .real_drives import NAMES

SEEDS, FPS, APART_S = range(9), 15, 240
CLIP_SEEDS, CLIP_S, BEFORE_S = range(1000, 1018), 30, 70
GPS_ERROR_M = 2.5

Outcome = tuple[float, float]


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


def make_clip(seed: int) -> tuple[CameraStream, Fixes]:
    """From the middle of its track."""
    stem = cache("benchmarks") / f"clock-{seed}"
    if not stem.with_suffix(".gpx").exists():
        rng = np.random.default_rng(seed)
        speed = rng.uniform(7, 13)
        street = make_street(rng, speed * (CLIP_S + 2 * BEFORE_S), {RIGHT: 60, LEFT: 60})
        trip = make_trip(rng, street.centre, speed, {}, FPS)
        clip = Trip(*(v[BEFORE_S * FPS : (BEFORE_S + CLIP_S) * FPS] for v in vars(trip).values()))
        near = np.abs(street.centre - clip.place.mean()) < speed * CLIP_S / 2 + 60
        model = CameraModel.nominal(Camera(("right", "forward", "left")[seed % 3]))._replace(
            focal=rng.uniform(0.8, 1.6), pitch=rng.normal(0, 0.06), height_m=rng.uniform(1, 2.6)
        )
        pictures = film(rng, replace(street, centre=street.centre[near]), clip, model, (320, 180))
        time, xy = gps_fixes(rng, trip, 1, 2, 0.5)
        save_drive(stem, pictures, FPS, time - BEFORE_S, xy + multipath(rng, time))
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


def error_s(stream: CameraStream | None, clock: float, track: list[Fixes], start: float) -> Outcome:
    """How far from its true time the video is put, and the standard error. NaN if it is refused."""
    if stream is not None:
        with suppress(UserError):
            (placed,) = with_fixes([replace(stream, start=start + clock)], {Path(): track})
            return abs((placed.start or 0) - start), placed.clock_sigma_s
    return np.nan, np.nan


def as_a_phones(stream: CameraStream) -> CameraStream:
    files = [replace(video, tags={"com.android.version": "14"}) for video in stream.untimed_files]
    return replace(stream, untimed_files=tuple(files))


def town_cases() -> Iterator[tuple[str, Outcome]]:
    streams, tracks = zip(*map(make_drive, SEEDS))
    day = [Fixes(t.time + n * APART_S, t.lonlat + n / 100) for n, t in enumerate(tracks)]
    rng = np.random.default_rng(0)
    for number, (stream, own) in enumerate(zip(streams, day)):
        frames = np.arange(len(stream.times))
        cut = np.abs(frames / len(frames) - rng.uniform(0.3, 0.7)) < 0.1
        other = replace(tracks[number - 1], time=tracks[number - 1].time + number * APART_S)
        slow, fast = frames[::2], frames[:: FPS // 2]
        cases = {
            "Right clock": (stream, 0, day),
            "Clock up to 10 s wrong": (stream, rng.uniform(-10, 10), day),
            "Local time, and up to 2 minutes wrong": (stream, 7200 + rng.uniform(-120, 120), day),
            "Another drive's track": (stream, 0, [other]),
            "A fifth cut out": (edited(stream, "cut", frames[~cut], FPS), 0, day),
            "Time-lapse, two frames a second": (edited(stream, "lapse", fast, 30), 0, day),
            "Time-lapse, four times as fast": (edited(stream, "lapse4", slow, 30), 0, day),
        }
        yield from ((name, error_s(*case, own.time[0])) for name, case in cases.items())


def straight_cases() -> Iterator[tuple[str, Outcome]]:
    streams, tracks = zip(*map(make_clip, CLIP_SEEDS))
    rng, start = np.random.default_rng(0), START.timestamp()
    for number, (stream, own) in enumerate(zip(streams, tracks)):
        other = tracks[number - 1]
        walk = replace(other, time=start + (other.time - start) * 7)
        cases = {
            "Right clock": (stream, 0, [own]),
            "A phone's clock, stamped to the second": (
                as_a_phones(stream),
                rng.uniform(-1, 0),
                [own],
            ),
            "Clock up to 10 s wrong": (stream, rng.uniform(-10, 10), [own]),
            "Clock up to a minute wrong": (stream, rng.uniform(-60, 60), [own]),
            "Another straight drive's track": (stream, 0, [other]),
            "The same, with a phone that has no geotag": (as_a_phones(stream), 0, [other]),
            "A straight walk's track": (stream, 0, [walk]),
        }
        yield from ((name, error_s(*case, start)) for name, case in cases.items())


def misfit_m(one: Fixes, other: Fixes) -> float:
    """The RMS distance between two drives that set off together, once one is turned and scaled."""
    seconds = np.arange(0, min(np.ptp(one.time), np.ptp(other.time)), 0.2)
    a, b = (trajectory_of(track).xy_at(track.time[0] + seconds) @ [1, 1j] for track in (one, other))
    return float(np.sqrt(np.linalg.lstsq(np.c_[a, np.ones(len(a))], b)[1][0] / len(a)))


def real_cases() -> Iterator[tuple[str, Outcome]]:
    streams = [stream_of(DATA / "drives" / name / "video.mp4") for name in NAMES]
    tracks = [read_track(DATA / "drives" / name / "track.gpx")[0] for name in NAMES]
    for (filmed, stream), (tracked, track) in product(enumerate(streams), enumerate(tracks)):
        alike = misfit_m(tracks[filmed], track) < GPS_ERROR_M
        other = f"Another clip's track, of {'the same' if alike else 'another'} shape"
        name = "Its own track" if filmed == tracked else other
        for suffix, video in ("", stream), (", as a phone's", as_a_phones(stream)):
            yield name + suffix, error_s(video, 0, [track], track.time[0])


def print_outcomes(title: str, cases: list[tuple[str, Outcome]]) -> None:
    rows = []
    for name in dict(cases):
        outcomes = np.array([outcome for case, outcome in cases if case == name])
        error, sigma = outcomes[np.isfinite(outcomes[:, 0])].T
        figures = [""] * 5
        if len(error):
            held = f"{np.sum(error <= 2 * sigma)} of {len(error)}"
            figures = [np.median(error), error.max(), np.median(sigma), np.sum(sigma <= 1), held]
        rows.append([name, f"{len(outcomes) - len(error)} of {len(outcomes)}", *figures])
    errors = ["Median error (s)", "Greatest error (s)", "Median sigma (s)"]
    print_table([title, "Refused", *errors, "Sigma within 1 s", "Within 2 sigma"], rows)


def main() -> None:
    if DATA.exists():
        print_outcomes("Real clips", list(real_cases()))
    print_outcomes("Town drives", list(town_cases()))
    print_outcomes("Straight clips", list(straight_cases()))


if __name__ == "__main__":
    main()
