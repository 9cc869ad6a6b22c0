"""Counting 1080p video at 30 frames a second and 25 km/h, against the paper's loop and decoding.

The first run renders a minute of a simulated street, and keeps it in the cache folder.
"""

from __future__ import annotations

import multiprocessing
import os
import resource
import tempfile
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

import av
import numpy as np

from simulation.render import film
from simulation.sample import START, save_drive
from simulation.street import LEFT, RIGHT, make_street
from simulation.trip import gps_fixes, make_trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.model import CameraModel
from streettrees.media.encoding import write_video
from streettrees.media.video import open_video, picture, read_frames
from streettrees.storage import cache
from streettrees.survey import tables
from streettrees.survey.counting import count_trees
from streettrees.survey.diameters import edges

from .harness import print_table, seconds

TREES, PAPER_FRAMES, DECODED_FRAMES = 20, 24, 600
# As an action camera writes it: 30 Mb/s, and every frame needed for the next.
CAMERA = {"b": "30M", "bf": "0", "g": "30"}


def make_video(folder: Path) -> tuple[Path, Path]:
    video, gpx = folder / "drive-1080p.mp4", folder / "drive.gpx"
    if not video.exists():
        rng = np.random.default_rng(5)
        street = make_street(rng, 400, {RIGHT: TREES, LEFT: 10})
        trip = make_trip(rng, street.centre, 25 / 3.6, stops={})
        pictures = film(rng, street, trip, CameraModel.nominal(Camera("right")), (960, 540))
        small, _ = save_drive(folder / "drive", pictures, 30, *gps_fixes(rng, trip, 1, 1, 0.2))
        grain = rng.integers(0, 9, (1180, 1920, 3), np.uint8)
        large = (
            np.minimum(picture(frame, (1920, 1080)), 246) + grain[rng.integers(100) :][:1080]
            for _, frame in read_frames(open_video(small))
        )
        write_video(video, large, 30, START, CAMERA)
    return video, gpx


def timed(frames: int, work: Callable[[], object]) -> tuple[float, float, int]:
    """Frames a second, the cores that were kept busy, and the process's peak megabytes."""
    before = time.process_time()
    taken = seconds(work)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    return round(frames / taken, 2), (time.process_time() - before) / taken, peak


def stopwatch(work: Callable, spent: list[float]) -> Callable:
    """The same work, which notes its seconds of the processor."""

    def watched(*arguments: object) -> object:
        start = time.thread_time()
        result = work(*arguments)
        spent.append(time.thread_time() - start)
        return result

    return watched


def decoding(video: Path) -> tuple[float, float, int]:
    with av.open(video) as container:
        stream = container.streams.video[0]
        stream.thread_type = "AUTO"
        frames = islice(container.decode(stream), DECODED_FRAMES)
        return timed(DECODED_FRAMES, lambda: deque(frames, 0))


def papers_loop(video: Path, threads: int | None) -> tuple[float, float, int]:
    """YOLOv5l at 640 pixels on every frame. Untrained weights take as long as trained ones."""
    with tempfile.TemporaryDirectory() as settings:
        os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=settings)
        os.environ["YOLO_VERBOSE"] = "false"
        import torch
        from ultralytics import YOLO

        results = YOLO("yolov5l.yaml").predict(video, stream=True, imgsz=640)
        next(results)  # here ultralytics picks its threads: one fewer than there are cores
        torch.set_num_threads(threads or torch.get_num_threads())
        next(results)
        return timed(PAPER_FRAMES, lambda: deque(islice(results, PAPER_FRAMES), 0))


def counting(video: Path, gpx: Path, folder: str, length: float) -> tuple[float, float, int]:
    """The whole count with its defaults: clock, detection, mapping, diameters and photos."""
    os.environ["STREET_TREES_CACHE"] = folder

    spent: list[float] = []
    edges.trace_edges = stopwatch(edges.trace_edges, spent)
    tables.measure_diameters = stopwatch(tables.measure_diameters, spent)

    def count() -> None:
        start = time.process_time()
        survey = count_trees(video, gpx, photos=folder, segment_length=length)
        added = sum(spent) / (time.process_time() - start - sum(spent))
        print(f"Counted {len(survey)} trees of {TREES}. Diameters added {added:.1%} to the work.")

    return timed(len(open_video(video).times), count)


def alone(work: Callable[..., tuple], *arguments: object) -> tuple:
    """Run it in a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, *arguments).result()


def main() -> None:
    video, gpx = make_video(cache("benchmarks"))
    with tempfile.TemporaryDirectory() as folder:
        results = {
            "The paper's loop, as ultralytics runs it": alone(papers_loop, video, None),
            "The paper's loop, made to use every core": alone(papers_loop, video, os.cpu_count()),
            "Decoding alone": alone(decoding, video),
            "Street Trees": alone(counting, video, gpx, folder, 500),
            "Street Trees again, with other segments": alone(counting, video, gpx, folder, 200),
        }
    ours = results["Street Trees"][0]
    print_table(
        ["", "Frames a second", "Cores busy", "Peak MB", "Street Trees' speed over this"],
        ([name, *figures, ours / figures[0]] for name, figures in results.items()),
    )


if __name__ == "__main__":
    main()
