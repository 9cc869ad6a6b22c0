"""How often a trunk in one real picture gets NULL: if plain, and if a tape could not measure it.

`scripts/benchmark unmeasurable`. The trunks are model-labelled. Those of the set `held out` had no
part in training, nor in choosing a method or a threshold.
"""

from __future__ import annotations

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from streettrees.cameras.model import CameraModel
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


def note(trunk: Trunk) -> str | None:
    """Why it has no diameter. The pictures give no range, so each box is as high as most."""
    picture, box = np.asarray(Image.open(trunk.picture).convert("RGB")), trunk.box
    model = CameraModel(picture.shape[1::-1], FAR_FOCAL)
    range_m = USUAL_TRUNK_M * model.focal_px / (box[3:] - box[1])
    below_m = (box[3] - len(picture) / 2) / model.focal_px * range_m
    edges = Edges.of(trace_edges(picture, box[None]))
    return combine_views(measure_views(edges, model, range_m, 0 * range_m, below_m))[2]


def main() -> None:
    nulls: dict[str, dict[str, list[bool]]] = defaultdict(lambda: {kind: [] for kind in KINDS})
    for trunk in labelled_trunks():
        nulls[trunk.set][trunk.kind].append(note(trunk) is not None)
    print_table(
        ["NULL in the set", *KINDS],
        (
            [name, *(f"{sum(own)} of {len(own)}" for own in kinds.values())]
            for name, kinds in nulls.items()
        ),
    )


if __name__ == "__main__":
    main()
