"""`densityindex` against the native QGIS tools that an analyst would chain instead, file to file.

`scripts/benchmark streets [TREES ...]`.
"""

from __future__ import annotations

import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal

from scripts.qgis_session import run, start
from streettrees.streets.categories import categorise

from .harness import DATA, print_table, seconds

BLOCK_M = 100
TREES_A_BLOCK = 14  # 560,000 trees fill 20 x 20 km, with 80,000 street pieces
ORIGIN = np.array([400_000, 4_600_000])
DENSITY = '1000 * coalesce("count", 0) / (2 * length($geometry))'


def make_city(folder: Path, count: int) -> tuple[Path, Path]:
    """A crooked grid of named streets, with nine trees in ten beside them and the rest anywhere."""
    rng = np.random.default_rng(0)
    side = round((count / TREES_A_BLOCK) ** 0.5)
    grid = np.stack(np.mgrid[: side + 1, : side + 1], axis=-1)
    corners = ORIGIN + BLOCK_M * grid + rng.normal(0, 5, grid.shape)
    rows = np.concatenate([corners[:side], corners.swapaxes(0, 1)[:side]])
    first, last = rows[:, :-1].reshape(-1, 2), rows[:, 1:].reshape(-1, 2)
    lines = np.hstack([first, (first + last) / 2 + rng.normal(0, 1, first.shape), last])
    street = rng.integers(len(lines), size=count)
    ahead = (last - first)[street]
    aside = rng.choice([-1, 1], count) * rng.uniform(4, 9, count) / BLOCK_M
    trees = (
        first[street] + ahead * rng.random((count, 1)) + ahead[:, ::-1] * [-1, 1] * aside[:, None]
    )
    trees[::10] = ORIGIN + rng.uniform(0, side * BLOCK_M, trees[::10].shape)
    named = np.column_stack([np.arange(len(lines)) // side, lines])
    return (
        _save(folder / "trees.csv", trees, "WKT", "POINT(%.2f %.2f)"),
        _save(
            folder / "streets.csv",
            named,
            "name,WKT",
            'Street %d,"LINESTRING(%.2f %.2f,%.2f %.2f,%.2f %.2f)"',
        ),
    )


def _save(text: Path, rows: np.ndarray, header: str, row: str) -> Path:
    np.savetxt(text, rows, f"0,{row}", header=f"ward,{header}", comments="")
    path, kind = text.with_suffix(".gpkg"), "POINT" if "POINT" in row else "LINESTRING"
    source = gdal.OpenEx(str(text), open_options=["KEEP_GEOM_COLUMNS=NO"])
    gdal.VectorTranslate(str(path), source, dstSRS="EPSG:32619", reproject=False, geometryType=kind)
    return path


def by_nearest(trees: Path, streets: Path, output: Path) -> None:
    """Each tree joined to its nearest street: the chain that counts a corner tree once."""
    joined = _step(
        "native:joinbynearest",
        trees,
        INPUT_2=streets,
        FIELDS_TO_COPY=["fid"],
        PREFIX="street_",
        MAX_DISTANCE=15,
        DISCARD_NONMATCHING=True,
    )
    counts = _step("qgis:statisticsbycategories", joined, CATEGORIES_FIELD_NAME=["street_fid"])
    _finish(streets, counts, "street_fid", output)


def by_buffer(trees: Path, streets: Path, output: Path) -> None:
    """Trees counted in a buffer round each street: quicker, but a corner tree counts twice."""
    buffers = _step("native:buffer", streets, DISTANCE=15, END_CAP_STYLE=1)
    counts = run(
        "native:countpointsinpolygon",
        POLYGONS=buffers,
        POINTS=trees,
        FIELD="count",
        OUTPUT="memory:",
    )["OUTPUT"]
    _finish(streets, counts, "fid", output)


def _finish(streets: Path, counts: object, key: str, output: Path) -> None:
    joined = _step(
        "native:joinattributestable",
        streets,
        FIELD="fid",
        INPUT_2=counts,
        FIELD_2=key,
        FIELDS_TO_COPY=["count"],
    )
    run("native:fieldcalculator", INPUT=joined, FIELD_NAME="per_km", FORMULA=DENSITY, OUTPUT=output)


def _step(tool: str, layer: object, **parameters: object) -> Any:
    return run(tool, INPUT=layer, OUTPUT="memory:", **parameters)["OUTPUT"]


def ours(trees: Path, streets: Path, output: Path) -> None:
    run("densityindex", INPUT=trees, STREETS=streets, OUTPUT=output)


def measure(count: int) -> list[object]:
    with tempfile.TemporaryDirectory() as name:
        city = make_city(Path(name), count)
        own, *peers = (
            seconds(partial(way, *city, Path(name) / f"{way.__name__}.gpkg"))
            for way in (ours, by_nearest, by_buffer)
        )
    return [f"{count:,}", own, *(figure for peer in peers for figure in (peer, peer / own))]


def steadiness(pool_length: float) -> list[object]:
    """The share of Cambridge's street pieces that one more tree would move up a category."""
    city = DATA / "inventories"
    index = _step(
        "densityindex",
        city / "cambridge.csv",
        STREETS=city / "cambridge-streets.geojson",
        POOL_LENGTH=pool_length,
    )
    fields = ("pool", "length_m", "sides", "trees_per_km")
    pool, length, sides, density = np.array(
        [[f[name] for name in fields] for f in index.getFeatures() if f["sides"]]
    ).T
    roadside = np.bincount(pool.astype(int), length * sides)[pool.astype(int)]
    return [
        pool_length,
        f"{np.mean(categorise(density + 1000 / roadside) != categorise(density)):.0%}",
    ]


if __name__ == "__main__":
    start()
    gdal.UseExceptions()
    print_table(["Pooled to (m)", "Reclassed by one tree"], map(steadiness, (0, 300)))
    measure(1000)  # the first run of each tool loads its libraries
    headers = ["Trees", "densityindex (s)", "Nearest (s)", "Ratio", "Buffer (s)", "Ratio"]
    print_table(headers, map(measure, map(int, sys.argv[1:] or [56_000, 560_000, 5_600_000])))
