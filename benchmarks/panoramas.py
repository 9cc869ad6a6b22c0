"""Counting from panoramas of 5760 × 2880, against YOLOv5l on four faces and against decoding.

The first run renders a simulated street, and keeps it in the cache folder. Give a folder as the
argument to time your own panoramas.
"""

from __future__ import annotations

import multiprocessing
import os
import resource
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np

from simulation.photos import PANORAMIC, photo_drive
from streettrees.media.equirectangular import view
from streettrees.photos.paths import list_pictures
from streettrees.storage import cache
from streettrees.survey.counting import count_trees

from .harness import print_table, seconds

SIZE, SPACING_M, STREET_M = (5760, 2880), 5.0, 400
YOLO_PANORAMAS = 2


def make_panoramas(folder: Path) -> Path:
    """With grain, so that each is about 3 MB, as a GoPro MAX's is."""
    if not folder.exists():
        grain = np.random.default_rng(0).integers(0, 12, (SIZE[1], SIZE[0], 3), np.uint8)
        drive = photo_drive(PANORAMIC, (2880, 1440), STREET_M, SPACING_M)
        large = (cv2.add(cv2.resize(rgb, SIZE), grain) for rgb in drive.pictures)
        drive._replace(pictures=large).save(folder.with_suffix(".draft"), pano={}).rename(folder)
        print(len(drive.trees), "true trees")
    return folder


def decoding(folder: Path) -> float:
    """Seconds a panorama, at full size and on every core."""
    paths = list_pictures(folder)[:24]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return seconds(lambda: list(pool.map(lambda p: cv2.imread(p).size, paths))) / len(paths)


def yolo_on_faces(folder: Path) -> float:
    """The network alone, on every core. Untrained weights take as long as trained ones."""
    with tempfile.TemporaryDirectory() as settings:
        os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_CONFIG_DIR=settings)
        os.environ["YOLO_VERBOSE"] = "false"
        import torch
        from ultralytics import YOLO

        whole = cv2.imread(list_pictures(folder)[0])
        side = len(whole) // 2
        boxes = [(n * side, side // 2, (n + 1) * side, 3 * side // 2) for n in range(4)]
        faces = [cv2.resize(view(whole, box), (640, 640)) for box in boxes]
        model = YOLO("yolov5l.yaml")
        model.predict(faces[0], imgsz=640)  # here ultralytics picks its threads
        torch.set_num_threads(os.cpu_count() or 1)
        return seconds(lambda: model.predict(faces, imgsz=640), YOLO_PANORAMAS)


def counting(folder: Path) -> float:
    """The whole count with its defaults and an empty cache, the trees' pictures included."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["STREET_TREES_CACHE"] = scratch
        taken = seconds(lambda: print(len(count_trees(folder=folder, photos=scratch)), "trees"))
    print("Peak MB:", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
    return taken / len(list_pictures(folder))


def alone(work: Callable[[Path], float], folder: Path) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(work, folder).result()


def main() -> None:
    folder = (
        Path(sys.argv[1]) if sys.argv[1:] else make_panoramas(cache("benchmarks") / "panoramas")
    )
    results = {
        "YOLOv5l on four faces, without decoding": alone(yolo_on_faces, folder),
        "Decoding alone": alone(decoding, folder),
        "Street Trees": alone(counting, folder),
    }
    per_100_km = 100_000 / SPACING_M / 3600
    print_table(
        ["", "Seconds a panorama", "Hours for 100 km at 5 m", "Street Trees' speed over this"],
        ([name, s, s * per_100_km, s / results["Street Trees"]] for name, s in results.items()),
    )


if __name__ == "__main__":
    main()
