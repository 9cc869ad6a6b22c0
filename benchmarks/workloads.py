"""Made-up inputs of three sizes for every tool. Each is written when first needed."""

from __future__ import annotations

import json
import shutil
import subprocess
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

import numpy as np
from qgis.core import QgsVectorLayer

from scripts.imports import ROOT
from scripts.qgis_session import run, start
from street_trees.processing_provider.layers.sample import town_layers
from street_trees.processing_provider.runtime import client
from streettrees.ipc import processes
from tests.qgis import catalogues

from .forests import Forest, simulated
from .harness import DATA

start()


SIZES = {
    "trees": (1000, 20_000, 200_000),
    "photos": (3, 20, 200),
    "labelled pictures": (12, 30, 300),
    "m of drive": (30, 100, 1000),
    "pictures listed": (100, 2000, 20_000),
}
TREES_A_BLOCK = 20.5
_SERVERS = ExitStack()  # they end with the process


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
    def _town(self) -> tuple[QgsVectorLayer, ...]:
        return town_layers(round((self.size["trees"] / TREES_A_BLOCK) ** 0.5))

    @cached_property
    def trees(self) -> str:
        return self._made("trees", "native:savefeatures", INPUT=self._town[0])

    @cached_property
    def streets(self) -> str:
        return self._made("streets", "native:savefeatures", INPUT=self._town[1])

    @cached_property
    def zones(self) -> str:
        return self._made("zones", "native:savefeatures", INPUT=self._town[2])

    @cached_property
    def districts(self) -> str:
        """Four zones, however large the town: an atlas takes its time by the page."""
        extent = self._town[2].extent()
        halves = {"HSPACING": extent.width() / 2 + 1, "VSPACING": extent.height() / 2 + 1}
        grid = {"TYPE": 2, "EXTENT": extent, "CRS": self._town[2].crs(), **halves}
        return self._made("districts", "native:creategrid", **grid)

    @cached_property
    def planned(self) -> dict[str, object]:
        sites = self.folder / "sites.gpkg"
        given = {"TREES": self.trees, "ZONES": self.zones}
        self._made("plan", "plantingpriority", INPUT=self.index, **given, BUDGET=200, SITES=sites)
        return {**given, "LAYERS": [self.index, sites]}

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
        return {"INPUT": table}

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
        stem = self.rendered("video")
        return {"VIDEOS": stem.with_suffix(".mp4"), "GPS": stem.with_suffix(".gpx")}

    def rendered(self, kind: str) -> Path:
        path, length = self.folder / kind, str(self.size["m of drive"])
        command = [client.python(), "-m", "benchmarks.rendering", kind, length, path]
        subprocess.run(command, cwd=ROOT, env=processes.clean_environment(), check=True)
        return path

    @cached_property
    def catalogue(self) -> dict[str, object]:
        """A mock on loopback, with parallel streets of 100 pictures."""
        server = _SERVERS.enter_context(catalogues.serving())
        address = f"{server.address}/picture.jpg"
        server.records = [
            catalogues.stac_item(
                f"s{row}", n, catalogues.place(4 * n, 40 * row), "2024-06-01", address
            )
            for row in range(self.size["pictures listed"] // 100)
            for n in range(100)
        ]
        (west, south), (east, north) = catalogues.place(-50, -50), catalogues.place(500, 8100)
        return {"ADDRESS": server.address, "AREA": f"{west},{east},{south},{north} [EPSG:4326]"}

    @staticmethod
    def _pictures(count: int) -> list[Path]:
        every = sorted((DATA / "trunks" / "images").iterdir())
        return [every[n] for n in np.random.default_rng(9).permutation(len(every))[:count]]


def _case(unit: str, inputs, **outputs: str):
    return unit, lambda workload: {**inputs(workload), **workload.outputs(**outputs)}


LAYER, PAGE = ".gpkg", ".html"
TOOLS = {  # by a tool's id, and after a colon the kind of input
    "densityindex": _case(
        "trees", lambda w: {"INPUT": w.trees, "STREETS": w.streets}, OUTPUT=LAYER
    ),
    "kdr": _case("trees", lambda w: {"INPUT": w.trees}, OUTPUT=".tif"),
    "inventorydiversity": _case(
        "trees", lambda w: {"INPUT": w.trees, "TAXON_FIELD": "genus"}, OUTPUT=LAYER
    ),
    "moransi": _case("trees", lambda w: {"INPUT": w.cells, "FIELD": "shannon"}, OUTPUT=LAYER),
    "plantingpriority": _case("trees", lambda w: {"INPUT": w.index}, OUTPUT=LAYER),
    "plantingpriority:sites": _case(
        "trees",
        lambda w: {"INPUT": w.index, "TREES": w.trees, "ZONES": w.zones, "BUDGET": 1000},
        OUTPUT=LAYER,
        SITES=LAYER,
    ),
    "zonesummary": _case("trees", lambda w: w.planned, OUTPUT=LAYER, SPREADSHEET=".xlsx"),
    "atlas": _case(
        "trees", lambda w: {**w.planned, "ZONES": w.districts, "NAME_FIELD": "id"}, OUTPUT=".pdf"
    ),
    "inventorytoplan": _case(
        "trees",
        lambda w: {"TREES": w.trees, "STREETS": w.streets, "ZONES": w.zones, "MAKE_ATLAS": False},
        sites=LAYER,
        report=PAGE,
    ),
    "exporttrees:field": _case("trees", lambda w: {"INPUT": w.trees, "FORMAT": "field"}, OUTPUT=""),
    "exporttrees:itree": _case("trees", lambda w: {"INPUT": w.trees, "FORMAT": "itree"}, OUTPUT=""),
    "comparesurveys": _case(
        "trees",
        lambda w: {"BEFORE": w.trees, "AFTER": w.later_trees, "STREETS": w.streets},
        TREES=LAYER,
        SEGMENTS=LAYER,
        UPDATED=LAYER,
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
    "counttrees:photos": _case(
        "m of drive", lambda w: {"FOLDER": w.rendered("sequence")}, TREES=LAYER
    ),
    "counttrees:panoramas": _case(
        "m of drive", lambda w: {"FOLDER": w.rendered("panoramas")}, TREES=LAYER
    ),
    "fetchimagery": _case("pictures listed", lambda w: w.catalogue, COVERAGE=LAYER, FOLDER=""),
    "traindetector": _case("labelled pictures", lambda w: w.labelled, OUTPUT=".onnx"),
}
