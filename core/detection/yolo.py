"""Ultralytics YOLO models: run offline, loaded weights-only, and trained as the paper did."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from ..compute.device import best_device
from ..digests import file_digest
from ..errors import UserError
from ..progress import Progress
from ..storage import cache, replacing
from .training.examples import Example, trunk_classes

SIDE = 640


class YoloDetector:
    """Runs a checkpoint, or its ONNX export."""

    threshold = 0.25  # ultralytics' own

    def __init__(self, path: Path) -> None:
        self.fingerprint = file_digest(path)
        self._model, names = _load(path)
        trunks = trunk_classes(names.values())
        self._classes = [number for number, name in names.items() if name in trunks]
        self._side = int(np.max(self._model.overrides.get("imgsz", SIDE)))

    def input_size(self, width: int, height: int) -> tuple[int, int]:
        zoom = self._side / max(width, height)
        return max(round(width * zoom), 1), max(round(height * zoom), 1)

    def detect(
        self, pictures: Sequence[np.ndarray], min_confidence: float | None = None
    ) -> list[np.ndarray]:
        options = {
            "conf": self.threshold if min_confidence is None else min_confidence,
            "classes": self._classes,
            "agnostic_nms": True,
            "device": best_device().type,
            "verbose": False,
        }
        results = (self._model.predict(rgb[..., ::-1], **options)[0] for rgb in pictures)
        return [result.boxes.data[:, :5].cpu().numpy().astype(float) for result in results]


def train_yolo(
    examples: Sequence[Example], start: Path | None, epochs: int, output: Path, progress: Progress
) -> None:
    """Train from a checkpoint, or a YOLO11n from nothing. `output` ends in .pt or .onnx."""
    model = _load(start)[0] if start else _ultralytics().YOLO("yolo11n.yaml")
    model.add_callback("on_train_batch_end", lambda trainer: progress(trainer.epoch / epochs))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.train(
            data=str(_write_dataset(examples, folder)),
            project=name,
            epochs=epochs,
            imgsz=SIDE,
            batch=8,
            device=best_device().type,
            amp=False,  # its check downloads a model
            val=False,
            plots=False,
            workers=0,
        )
        as_onnx = output.suffix.lower() == ".onnx"
        trained = (
            model.export(format="onnx", dynamic=True, simplify=False)
            if as_onnx
            else model.trainer.last
        )
        shutil.copyfile(trained, output)


def _write_dataset(examples: Sequence[Example], folder: Path) -> Path:
    for part in ("images", "labels"):
        (folder / part).mkdir()
    for number, example in enumerate(examples):
        example.picture.save(folder / "images" / f"{number}.jpg", quality=95)
        low, high = np.hsplit(example.trunks / np.tile(example.picture.size, 2), 2)
        rows = np.column_stack([np.zeros(len(low)), (low + high) / 2, high - low])
        np.savetxt(folder / "labels" / f"{number}.txt", rows, "%g")
    description = {"path": str(folder), "train": "images", "val": "images", "names": ["trunk"]}
    (folder / "data.yaml").write_text(yaml.safe_dump(description), encoding="utf-8")
    return folder / "data.yaml"


def _load(path: Path) -> tuple[Any, dict[int, str]]:
    """The model and its class names."""
    # Ultralytics drops apostrophes from paths, and gives some file names a meaning of their own.
    plain = f"{file_digest(path)}{path.suffix.lower()}"
    with replacing(cache("yolo") / plain) as draft:
        shutil.copyfile(path, draft)
    try:
        with contextlib.chdir(cache("yolo")):
            model = _ultralytics().YOLO(plain)
            # An ONNX file is opened only for the first prediction.
            blank = np.zeros((32, 32, 3), np.uint8)
            names = model.predict(blank, device=best_device().type)[0].names
    except Exception as error:  # it raises many kinds
        raise UserError(
            f"{path.name} is not an ultralytics YOLO model that loads without running code from "
            "the file. Checkpoints of the old YOLOv5 repository must be trained again. "
            f"({error})"
        ) from error
    if model.task not in ("detect", "segment", "pose"):
        raise UserError(f"{path.name} is a “{model.task}” model. Choose one that finds boxes.")
    return model, names


def _ultralytics() -> Any:
    """The package, which reads its settings as it is imported."""
    settings = cache("yolo")
    os.environ.update(
        ULTRALYTICS_SAFE_LOAD="true",
        YOLO_OFFLINE="true",
        YOLO_AUTOINSTALL="false",
        YOLO_VERBOSE="false",
        YOLO_CONFIG_DIR=str(settings),
    )
    os.environ.setdefault("OMP_NUM_THREADS", str(os.cpu_count()))  # or it becomes 1
    import ultralytics

    # It would download this font, for plots that we do not draw.
    (ultralytics.utils.USER_CONFIG_DIR / "Arial.ttf").touch()
    # Loggers that happen to be installed would send the training to their services.
    loggers = {"sync", "clearml", "comet", "dvc", "hub", "mlflow", "neptune", "raytune", "wandb"}
    ultralytics.settings.update(dict.fromkeys(loggers & set(ultralytics.settings), False))
    return ultralytics
