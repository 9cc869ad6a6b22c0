"""`inventorydiversity` against the native QGIS tools that an analyst would chain, file to file.

`scripts/benchmark inventory [TREES ...]`.
"""

from __future__ import annotations

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsVectorLayer

from scripts.qgis_session import run, start
from streettrees.inventory.names.genera import GENERA

from .forests import planted
from .harness import print_table, seconds


def make_inventory(folder: Path, trees: int) -> Path:
    forest = planted(trees, 68, np.random.default_rng(0))
    names = np.array(list(GENERA), object)[forest.genus]
    rows = np.column_stack([names, forest.xy + np.array([400_000, 4_600_000])])
    text, path = folder / "trees.csv", folder / "trees.gpkg"
    np.savetxt(text, rows, "%s,POINT(%.2f %.2f)", header="genus,WKT", comments="")
    source = gdal.OpenEx(str(text), open_options=["KEEP_GEOM_COLUMNS=NO"])
    gdal.VectorTranslate(
        str(path), source, dstSRS="EPSG:32619", reproject=False, geometryType="POINT"
    )
    return path


def native(trees: Path, output: Path) -> None:
    """A grid, a spatial join, counts by cell and genus, an aggregate and a join."""

    def step(tool: str, **parameters: object) -> QgsVectorLayer:
        return run(tool, OUTPUT="memory:", **parameters)["OUTPUT"]

    grid = step(
        "native:creategrid", TYPE=2, EXTENT=trees, HSPACING=500, VSPACING=500, CRS="EPSG:32619"
    )
    run("native:createspatialindex", INPUT=grid)
    joined = step(
        "native:joinattributesbylocation", INPUT=trees, JOIN=grid, JOIN_FIELDS=["id"], METHOD=1
    )
    counts = step(
        "qgis:statisticsbycategories", INPUT=joined, CATEGORIES_FIELD_NAME=["id", "genus"]
    )
    # An aggregate tool takes one function for each field, so the indices follow from these sums.
    sums = {
        "id": ("first_value", '"id"'),
        "trees": ("sum", '"count"'),
        "richness": ("count", '"count"'),
        "logs": ("sum", '"count" * ln("count")'),
        "squares": ("sum", '"count" ^ 2'),
    }
    fields = [
        {"name": name, "aggregate": how, "input": what, "type": 6}
        for name, (how, what) in sums.items()
    ]
    cells = step("native:aggregate", INPUT=counts, GROUP_BY='"id"', AGGREGATES=fields)
    for name, formula in (
        ("shannon", "ln(trees) - logs / trees"),
        ("simpson", "1 - squares / trees ^ 2"),
    ):
        cells = step("native:fieldcalculator", INPUT=cells, FIELD_NAME=name, FORMULA=formula)
    run(
        "native:joinattributestable",
        INPUT=grid,
        FIELD="id",
        INPUT_2=cells,
        FIELD_2="id",
        OUTPUT=output,
    )


def ours(trees: Path, output: Path) -> None:
    run("inventorydiversity", INPUT=trees, TAXON_FIELD="genus", OUTPUT=output)


def measure(count: int) -> list[object]:
    with tempfile.TemporaryDirectory() as name:
        trees = make_inventory(Path(name), count)
        own, peer = (
            seconds(partial(way, trees, Path(name) / f"{way.__name__}.gpkg"))
            for way in (ours, native)
        )
    return [f"{count:,}", own, peer, peer / own]


if __name__ == "__main__":
    start()
    gdal.UseExceptions()
    measure(1000)  # the first run of each tool loads its libraries
    sizes = map(int, sys.argv[1:] or [56_000, 560_000, 5_600_000])
    print_table(
        ["Trees", "inventorydiversity (s)", "Native chain (s)", "Ratio"], map(measure, sizes)
    )
