"""How often a trunk in one real picture gets NULL: if plain, and if a tape could not measure it.

`scripts/benchmark unmeasurable`. The trunks are model-labelled. Those of the set `held out` had no
part in training, nor in choosing a method.
"""

from __future__ import annotations

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from streettrees.cameras.model import CameraModel
from streettrees.media.video import open_video
from streettrees.survey.diameters.dbh import combine_views
from streettrees.survey.diameters.edges import Edges, trace_edges
from streettrees.survey.diameters.views import measure_views

from .harness import DATA, print_table

USUAL_TRUNK_M, FAR_FOCAL = 2.3, 100.0  # with so long a lens, every part of a picture has one scale
KINDS = "covered", "guarded", "staked", "many-stemmed", "plain"


class Trunk(NamedTuple):
    set: str
    kind: str
    picture: Path
    box: np.ndarray


def labelled_trunks() -> list[Trunk]:
    with Path(__file__).with_name("unmeasurable_trunks.csv").open(encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    return [Trunk(own, kind, DATA / name, np.array(box, float)) for own, kind, name, *box in rows]


def read_picture(path: Path) -> np.ndarray:
    """A photo, or the frame of a video whose number follows a #."""
    name, _, frame = path.name.partition("#")
    if frame:
        ((_, picture),) = open_video(path.with_name(name)).read([int(frame)])
        return picture
    return np.asarray(Image.open(path).convert("RGB"))


def note(trunk: Trunk) -> str | None:
    """Why it has no diameter. The pictures give no range, so each box is as high as most."""
    picture, box = read_picture(trunk.picture), trunk.box
    model = CameraModel(picture.shape[1::-1], FAR_FOCAL)
    range_m = USUAL_TRUNK_M * model.focal_px / (box[3:] - box[1])
    below_m = (box[3] - len(picture) / 2) / model.focal_px * range_m
    edges = Edges.of(trace_edges(picture, box[None]))
    return combine_views(measure_views(edges, model, range_m, 0 * range_m, below_m))[2]


def main() -> None:
    notes: dict[str, dict[str, list]] = defaultdict(lambda: {kind: [] for kind in KINDS})
    for trunk in labelled_trunks():
        notes[trunk.set][trunk.kind].append(note(trunk))
    print_table(
        ["NULL in the set", *KINDS],
        (
            [name, *(f"{sum(map(bool, own))} of {len(own)}" for own in kinds.values())]
            for name, kinds in notes.items()
        ),
    )
    pooled = {kind: [n for kinds in notes.values() for n in kinds[kind]] for kind in KINDS}
    given = sorted({n for own in pooled.values() for n in own if n})
    print_table(
        ["Note, in all sets", *KINDS],
        ([n, *(own.count(n) for own in pooled.values())] for n in given),
    )


if __name__ == "__main__":
    main()
