"""The built-in detector beside 0.2.0's, on the real drives, which neither was trained on.

`python -m benchmarks.detector held-out` instead trains the built-in recipe without a quarter of the
Panoramax sequences, and scores it on those. That takes a quarter of an hour.
"""

from __future__ import annotations

import csv
import subprocess
import sys
import tempfile
import time
import zlib
from pathlib import Path

from scripts.imports import ROOT
from streettrees.detection.detector import BUILT_IN, load_detector
from streettrees.detection.training.examples import read_examples
from streettrees.detection.training.scoring import accuracy, detect_all
from streettrees.media.video import open_video, picture, read_frames
from streettrees.survey.counting import count_trees

from .harness import DATA, print_table
from .real_drives import HEADERS, NAMES, RealDrive, total

TIMED_FRAMES = range(0, 50, 10)  # of each drive


def first_detector(folder: Path) -> Path:
    """Version 0.2.0's, from the repository's history."""
    show = ["git", "show", "50b631d:core/vision/trunks/built_in.onnx"]
    (folder / "0.2.0.onnx").write_bytes(subprocess.check_output(show, cwd=ROOT))
    return folder / "0.2.0.onnx"


def on_drives(path: Path) -> list[object]:
    """The score of the counts, and the processor's milliseconds for a frame."""
    scores, frames = [], []
    for drive in map(RealDrive.named, NAMES):
        video, track = drive.folder / "video.mp4", drive.folder / "track.gpx"
        scores.append(drive.score(count_trees(video, track, detector=path).lonlat))
        frames += [picture(frame) for _, frame in read_frames(open_video(video), TIMED_FRAMES)]
    detector, start = load_detector(path), time.process_time()
    detector.detect(frames)
    return [*total(scores).row(), 1000 * (time.process_time() - start) / len(frames)]


def held_out(folder: Path) -> None:
    from scripts.train_detector import train_trunks

    with (DATA / "trunks" / "credits.csv").open(encoding="utf-8") as file:
        held = {
            row["file"]
            for row in csv.DictReader(file)
            if row["file"].startswith("panoramax") and zlib.crc32(row["group"].encode()) % 4 == 0
        }
    train_trunks(folder / "detector.onnx", lambda path: path.name not in held)
    labelled = read_examples(DATA / "trunks")
    examples = [example for path, example in labelled.items() if path.name in held]
    rows = []
    for setting, thorough in {"video": False, "photos": True}.items():
        detector = load_detector(folder / "detector.onnx", thorough)
        scores = accuracy(detect_all(detector, examples), examples, detector.threshold)
        alarms = f"{scores.false_alarms} of {scores.treeless}"
        rows.append([setting, scores.precision, scores.recall, scores.f1, scores.ap50, alarms])
    print_table(["Setting", "Precision", "Recall", "F1", "AP50", "False alarms"], rows)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:] == ["held-out"]:
            held_out(Path(folder))
            return
        detectors = {"Built-in": BUILT_IN, "0.2.0's": first_detector(Path(folder))}
        print_table(
            ["Detector", *HEADERS, "ms a frame"],
            ([name, *on_drives(path)] for name, path in detectors.items()),
        )


if __name__ == "__main__":
    main()
