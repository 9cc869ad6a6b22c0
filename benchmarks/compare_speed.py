"""The time of `comparesurveys` on large inventories, beside QGIS's join by nearest.

A join finds only each tree's nearest neighbour, and must run both ways to find lost and new trees.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import numpy as np
from osgeo import gdal

from scripts.qgis_session import run, start

from .harness import print_table, seconds


def inventory(path: Path, xy: np.ndarray, dbh_cm: np.ndarray | None) -> str:
    rows = [f"{x:.2f},{y:.2f}" for x, y in xy.tolist()]
    if dbh_cm is not None:
        rows = [f"{row},T{n},Tilia,{cm:.0f}" for n, (row, cm) in enumerate(zip(rows, dbh_cm))]
    header = "x,y" if dbh_cm is None else "x,y,asset_id,species,dbh_cm"
    path.with_suffix(".csv").write_text("\n".join([header, *rows]))
    options = ["X_POSSIBLE_NAMES=x", "Y_POSSIBLE_NAMES=y", "KEEP_GEOM_COLUMNS=NO"]
    table = gdal.OpenEx(
        str(path.with_suffix(".csv")), open_options=[*options, "AUTODETECT_TYPE=YES"]
    )
    gdal.VectorTranslate(str(path), table, options="-a_srs EPSG:32619")
    return str(path)


def surveys(folder: Path, trees: int, described: bool) -> dict[str, str]:
    """Rows 8 m apart, surveyed twice to 0.7 m. Each survey lacks 3% of the trees."""
    rng, tree = np.random.default_rng(0), np.arange(trees)
    xy = np.column_stack([325_000 + tree % 1000 * 8.0, 4_693_000 + tree // 1000 * 30.0])
    xy, dbh_cm = xy + rng.normal(0, 1.5, xy.shape), rng.uniform(10, 80, trees)
    files = {}
    for name in ("BEFORE", "AFTER"):
        kept = rng.random(trees) > 0.03
        places = (xy + rng.normal(0, 0.7, xy.shape))[kept]
        files[name] = inventory(
            folder / f"{name}.gpkg", places, dbh_cm[kept] if described else None
        )
    return files


def measure(trees: int, described: bool, peer: bool) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        files, output = surveys(Path(scratch), trees, described), Path(scratch, "out.gpkg")

        def joins() -> None:
            for one, other in (files.values(), reversed(files.values())):
                run("native:joinbynearest", INPUT=one, INPUT_2=other, MAX_DISTANCE=3, OUTPUT=output)

        ours = seconds(lambda: run("comparesurveys", **files, TREES=Path(scratch, "trees.gpkg")))
        fields = "id, species, diameter" if described else "none"
        return [f"{trees:,}", fields, ours, seconds(joins) if peer else ""]


if __name__ == "__main__":
    start()
    cases = [(200_000, False), (200_000, True)]
    rows = (measure(*case, peer="--alone" not in sys.argv) for case in cases)
    print_table(["Trees", "Fields", "comparesurveys (s)", "Two joins by nearest (s)"], rows)
