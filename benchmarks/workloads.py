"""Made-up inputs of three sizes for every tool. Each is written when first needed."""

from __future__ import annotations

import json
import shutil
import subprocess
from functools import cached_property
from pathlib import Path

import numpy as np
from qgis.core import QgsVectorLayer

from scripts.imports import ROOT
from scripts.qgis_session import run, start
from street_trees.processing_provider.layers.sample import town_layers
from street_trees.processing_provider.runtime import client
from streettrees.ipc import processes

from .forests import Forest, simulated
from .harness import DATA

start()


SIZES = {
    "trees": (1000, 20_000, 200_000),
    "photos": (3, 20, 200),
    "labelled pictures": (12, 30, 300),
    "m of drive": (30, 100, 1000),
}
TREES_A_BLOCK = 20.5
FILM = """
import sys
from pathlib import Path
import numpy as np
from simulation import render, sample, street, trip
from streettrees.cameras.model import CameraModel
from streettrees.cameras.camera import Camera
rng, length = np.random.default_rng(9), int(sys.argv[2])
scene = street.make_street(rng, length, {street.RIGHT: length // 15, street.LEFT: 1})
drive = trip.make_trip(rng, scene.centre, 25 / 3.6, stops={}, fps=15)
pictures = render.film(rng, scene, drive, CameraModel.nominal(Camera("right")), (640, 360))
sample.save_drive(Path(sys.argv[1]), pictures, 15, *trip.gps_fixes(rng, drive, 1, 1, 0.2))
"""


class Workload:
    def __init__(self, folder: Path, size: int) -> None:
        self.folder, self.out = folder, folder / "out"
        self.size = {unit: sizes[size] for unit, sizes in SIZES.items()}
        self.out.mkdir(parents=True)

    def remove_outputs(self) -> None:
        shutil.rmtree(self.out)
        self.out.mkdir()

    def outputs(self, **suffixes: str) -> dict[str, Path]:
        return {name: self.out / f"{name}{suffix}" for name, suffix in suffixes.items()}

    def _made(self, name: str, tool: str, **inputs: object) -> str:
        return run(tool, **inputs, OUTPUT=self.folder / f"{name}.gpkg")["OUTPUT"]

    @cached_property
    def _town(self) -> tuple[QgsVectorLayer, QgsVectorLayer]:
        return town_layers(round((self.size["trees"] / TREES_A_BLOCK) ** 0.5))

    @cached_property
    def trees(self) -> str:
        return self._made("trees", "native:savefeatures", INPUT=self._town[0])

    @cached_property
    def streets(self) -> str:
        return self._made("streets", "native:savefeatures", INPUT=self._town[1])

    @cached_property
    def later_trees(self) -> str:
        fewer = run("native:randomextract", INPUT=self.trees, METHOD=1, NUMBER=95, OUTPUT="memory:")
        return self._made("later", "native:translategeometry", INPUT=fewer["OUTPUT"], DELTA_X=1.5)

    @cached_property
    def index(self) -> str:
        return self._made("index", "densityindex", INPUT=self.trees, STREETS=self.streets)

    @cached_property
    def cells(self) -> str:
        grid = {"TAXON_FIELD": "genus", "CELL_SIZE": 200}
        return self._made("cells", "inventorydiversity", INPUT=self.trees, **grid)

    @cached_property
    def embedded(self) -> dict[str, object]:
        trees = [(*f.geometry().asPoint(), f["genus"]) for f in self._town[0].getFeatures()]
        x, y, names = zip(*trees)
        forest = Forest(np.column_stack([x, y]), np.unique(names, return_inverse=True)[1])
        vectors = simulated(forest, np.random.default_rng(9), 0.4, 512)
        np.savez(self.folder / "embeddings.npz", img_embs=vectors.astype(np.float32))
        return {"INPUT": self.trees, "EMBEDDINGS": self.folder / "embeddings.npz"}

    @cached_property
    def photos(self) -> Path:
        """Real pictures, each different."""
        folder = self.folder / "photos"
        folder.mkdir()
        for path in self._pictures(self.size["photos"]):
            shutil.copyfile(path, folder / path.name)
        return folder

    @cached_property
    def photographed(self) -> dict[str, object]:
        table = self.folder / "photographed.csv"
        rows = (f"{3 + n / 1e4},1,{path}" for n, path in enumerate(sorted(self.photos.iterdir())))
        table.write_text("\n".join(["lon,lat,photo", *rows]))
        return {"INPUT": table, "ENCODER": "dinov2"}

    @cached_property
    def labelled(self) -> dict[str, object]:
        every = json.loads((DATA / "trunks" / "labels.json").read_text())
        chosen = {
            path.name: every[path.name] for path in self._pictures(self.size["labelled pictures"])
        }
        (self.folder / "labels.json").write_text(json.dumps(chosen))
        folder = self.folder / "labelled"
        folder.mkdir()
        for name in chosen:
            shutil.copyfile(DATA / "trunks" / "images" / name, folder / name)
        return {"FOLDER": folder, "LABELS": self.folder / "labels.json"}

    @cached_property
    def drive(self) -> dict[str, object]:
        stem = self.folder / "drive"
        command = [client.python(), "-c", FILM, stem, str(self.size["m of drive"])]
        subprocess.run(command, cwd=ROOT, env=processes.clean_environment(), check=True)
        return {"VIDEOS": stem.with_suffix(".mp4"), "GPS": stem.with_suffix(".gpx")}

    @staticmethod
    def _pictures(count: int) -> list[Path]:
        every = sorted((DATA / "trunks" / "images").iterdir())
        return [every[n] for n in np.random.default_rng(9).permutation(len(every))[:count]]


def _case(unit: str, inputs, **outputs: str):
    return unit, lambda workload: {**inputs(workload), **workload.outputs(**outputs)}


LAYER, PAGE = ".gpkg", ".html"
TOOLS = {
    "densityindex": _case(
        "trees", lambda w: {"INPUT": w.trees, "STREETS": w.streets}, OUTPUT=LAYER
    ),
    "kdr": _case("trees", lambda w: {"INPUT": w.trees}, OUTPUT=".tif"),
    "inventorydiversity": _case(
        "trees", lambda w: {"INPUT": w.trees, "TAXON_FIELD": "genus"}, OUTPUT=LAYER
    ),
    "moransi": _case("trees", lambda w: {"INPUT": w.cells, "FIELD": "shannon"}, OUTPUT=LAYER),
    "plantingpriority": _case("trees", lambda w: {"INPUT": w.index}, OUTPUT=LAYER),
    "comparesurveys": _case(
        "trees",
        lambda w: {"BEFORE": w.trees, "AFTER": w.later_trees, "STREETS": w.streets},
        TREES=LAYER,
        SEGMENTS=LAYER,
    ),
    "evaluatecounts": _case(
        "trees", lambda w: {"INPUT": w.index, "TRUTH_FIELD": "trees_left"}, REPORT=PAGE
    ),
    "report": _case("trees", lambda w: {"LAYERS": [w.index, w.cells]}, OUTPUT=PAGE),
    "diversity": _case("trees", lambda w: w.embedded, OUTPUT=LAYER),
    "evaluatediversity": _case(
        "trees",
        lambda w: {**w.embedded, "TAXON_FIELD": "genus", "TRUTH_FIELD": "genus"},
        REPORT=PAGE,
    ),
    "tunediversity": _case(
        "trees",
        lambda w: {**w.embedded, "TRUTH_FIELD": "genus", "LOCATION": "metres", "SAMPLES": 10},
        SETTINGS=".json",
    ),
    "embedphotos": _case("photos", lambda w: w.photographed, OUTPUT=LAYER, EMBEDDINGS=".npz"),
    "explainembedding": _case("photos", lambda w: w.photographed, OUTPUT=""),
    "detecttrunks": _case("photos", lambda w: {"FOLDER": w.photos}, OUTPUT=LAYER),
    "counttrees": _case("m of drive", lambda w: w.drive, TREES=LAYER, SEGMENTS=LAYER),
    "traindetector": _case("labelled pictures", lambda w: w.labelled, OUTPUT=".onnx"),
}
