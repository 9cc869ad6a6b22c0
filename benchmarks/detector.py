"""The built-in detector's recipe, scored on sources of pictures that it was not trained on.

Each source is left out in turn. Its threshold is chosen on the other sources' held-out boxes.
"""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from scripts import train_detector
from streettrees.detection.detector import load_detector
from streettrees.detection.training.examples import Example, read_examples
from streettrees.detection.training.scoring import accuracy, best_threshold, detect_all

from .harness import DATA, print_table

LARGE_SOURCES = ("commons", "dekut", "panoramax", "streetscapes")  # the others are left out as one
SETTINGS = {"photos": True, "video": False}  # whether the detector is thorough


def source_of(path: Path) -> str:
    return next((name for name in LARGE_SOURCES if path.name.startswith(name)), "others")


def held_out_boxes(examples: Sequence[Example], sources: np.ndarray) -> dict[str, np.ndarray]:
    views = train_detector.views_of(examples)
    found = {setting: np.empty(len(examples), object) for setting in SETTINGS}
    for source in np.unique(sources):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "detector.onnx"
            train_detector.train(views, sources != source, path)
            for setting, thorough in SETTINGS.items():
                detector = load_detector(path, thorough)
                for index in np.flatnonzero(sources == source):
                    (found[setting][index],) = detect_all(detector, [examples[index]])
    return found


def rows(found: np.ndarray, examples: np.ndarray, sources: np.ndarray) -> Iterator[list[object]]:
    thresholds = np.zeros(len(sources))
    groups = {source: sources == source for source in np.unique(sources)}
    for own in groups.values():
        thresholds[own] = best_threshold(found[~own], examples[~own])
    cases = [(name, own, thresholds[own]) for name, own in {**groups, "all": slice(None)}.items()]
    cases.append(("all, shipped threshold", slice(None), train_detector.THRESHOLD))
    for name, own, threshold in cases:
        scores = accuracy(found[own], examples[own], threshold)
        trunks = sum(len(example.trunks) for example in examples[own])
        alarms = f"{scores.false_alarms} of {scores.treeless}"
        yield [name, trunks, scores.precision, scores.recall, scores.f1, scores.ap50, alarms]


def main() -> None:
    labelled = read_examples(DATA / "trunks")
    examples = np.array(list(labelled.values()))
    sources = np.array([source_of(path) for path in labelled])
    for setting, found in held_out_boxes(examples, sources).items():
        print(
            f"\n{setting}: over all sources, the threshold is {best_threshold(found, examples):.2f}"
        )
        headers = ["Left out", "Trunks", "Precision", "Recall", "F1", "AP50", "False alarms"]
        print_table(headers, rows(found, examples, sources))


if __name__ == "__main__":
    main()
