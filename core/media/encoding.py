"""Writing pictures as a video."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from datetime import datetime
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from ..storage import replacing


def write_video(
    path: Path,
    pictures: Iterable[np.ndarray],
    fps: float,
    created: datetime | None = None,
    x264: dict[str, str] | None = None,
) -> None:
    """Write RGB pictures of one size as H.264. The file appears only once it is complete."""
    pictures = iter(pictures)
    first = next(pictures)
    with replacing(path) as draft, av.open(str(draft), "w", format="mp4") as container:
        if created:
            container.metadata["creation_time"] = created.isoformat()
        rate = Fraction(fps).limit_denominator(1001)
        options = {"preset": "veryfast", **(x264 or {"crf": "21"})}
        stream = container.add_stream("libx264", rate, options)
        stream.height, stream.width = (side // 2 * 2 for side in first.shape[:2])
        stream.gop_size = max(1, round(fps))
        stream.thread_type = "AUTO"
        for rgb in itertools.chain([first], pictures):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb)))
        container.mux(stream.encode(None))
