"""The time of `comparesurveys` on large inventories, beside QGIS's join by nearest.

A join finds only each tree's nearest neighbour, and must run both ways to find lost and new trees.
`--against REVISION` also times that git revision of the plugin, turn by turn: 0.2.0 is 50b631d.
Times are processor seconds of `qgis_process`, with its start, and the least of `--repeats` runs.
"""

from __future__ import annotations

import argparse
import io
import os
import subprocess
import tarfile
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from osgeo import gdal

from scripts.imports import ROOT
from scripts.qgis_process import QgisProcess
from scripts.qgis_session import start

from .harness import print_table

TREES = 200_000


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


def checked_out(revision: str, folder: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder


def compare(qgis: QgisProcess, files: dict[str, str], output: Path) -> None:
    qgis.run("comparesurveys", **files, TREES=output, SEGMENTS=output.with_name("streets.gpkg"))


def joins(qgis: QgisProcess, files: dict[str, str], output: Path) -> None:
    for one, other in (files.values(), reversed(files.values())):
        qgis.run("native:joinbynearest", INPUT=one, INPUT_2=other, MAX_DISTANCE=3, OUTPUT=output)


def processor_seconds(work: Callable[[dict[str, str], Path], None], files: dict[str, str]) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        before = os.times()
        work(files, Path(scratch, "trees.gpkg"))
        after = os.times()
    return sum(after[2:4]) - sum(before[2:4])  # the children's, as user and in the system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", metavar="REVISION")
    parser.add_argument("--alone", action="store_true", help="without the joins")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    start()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        ours = QgisProcess(folder / "profile")
        timed = {"comparesurveys (s)": partial(compare, ours)}
        if options.against:
            plugin = checked_out(options.against, folder / "earlier")
            earlier = QgisProcess(folder / "earlier profile", plugin)
            timed[f"At {options.against} (s)"] = partial(compare, earlier)
        if not options.alone:
            timed["Two joins by nearest (s)"] = partial(joins, ours)

        def row(described: bool) -> list[object]:
            files = surveys(folder, TREES, described)
            runs = [
                [processor_seconds(work, files) for work in timed.values()]
                for _ in range(options.repeats)
            ]
            fields = "id, species, diameter" if described else "none"
            return [f"{TREES:,}", fields, *np.min(runs, axis=0)]

        print_table(["Trees", "Fields", *timed], map(row, (False, True)))


if __name__ == "__main__":
    main()
