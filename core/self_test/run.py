"""Set up's last step: import and run what it installed."""

from __future__ import annotations

import importlib
import tempfile
from pathlib import Path

import numpy as np

from ..compute.device import describe
from ..detection.detector import load_detector
from ..media.encoding import write_video
from ..media.video import open_video
from ..progress import SILENT, Progress
from ..storage import scratch_folder

ENTRY_POINTS = ("survey.counting", "embedding.embed", "diversity.paper.clustering")


def self_test(progress: Progress = SILENT) -> str:
    """Raises if a library does not load or run. Returns the device that models will use."""
    for module in ENTRY_POINTS:
        importlib.import_module(f"..{module}", __package__)
    with scratch_folder(Path(tempfile.gettempdir()), "street-trees-") as folder:
        write_video(folder / "test.mp4", np.full((3, 90, 160, 3), 128, np.uint8), 10)
        ((_, picture),) = open_video(folder / "test.mp4").read(np.array([1]))
    load_detector().detect([picture])
    return describe(progress)
