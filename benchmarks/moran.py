"""`moransi` against esda from file to file, and its weights and statistics against pygeoda's.

`scripts/benchmark moran [CELLS ...]`.
Our time includes starting qgis_process. The peers' times leave out starting Python and imports.
"""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path

import esda
import geopandas
import libpysal
import numpy as np
import pygeoda
import shapely

from scripts.qgis_process import QgisProcess
from streettrees.geometry.shapes import Shapes
from streettrees.moran.statistics import global_moran, local_moran
from streettrees.moran.weights import spatial_weights

from .harness import print_table, seconds

USUAL = 100_000
LARGEST_FOR_ESDA = 300_000  # beyond it esda takes many minutes


def cells(count: int) -> geopandas.GeoDataFrame:
    """A grid of squares with waves in noise."""
    x, y = np.divmod(np.arange(count), round(count**0.5))
    value = np.sin(x / 20) * np.cos(y / 30) + np.random.default_rng(0).normal(size=count)
    west, south = 400_000 + 50 * x, 4_600_000 + 50 * y
    squares = shapely.box(west, south, west + 50, south + 50)
    return geopandas.GeoDataFrame({"value": value}, geometry=squares, crs="EPSG:32619")


def by_esda(source: Path, output: Path) -> None:
    frame = geopandas.read_file(source)
    weights = libpysal.weights.Queen.from_dataframe(frame, use_index=False)
    esda.Moran(frame["value"], weights, permutations=999)
    local = esda.Moran_Local(frame["value"], weights, permutations=999, keep_simulations=False)
    frame.assign(local_i=local.Is, p_value=local.p_sim, cluster=local.q).to_file(output)


def by_core(shapes: Shapes, values: np.ndarray) -> None:
    weights = spatial_weights(shapes)
    global_moran(values, weights, 999)
    local_moran(values, weights, 999)


def by_pygeoda(layer: object, values: list[float]) -> None:
    """It has no global test, so it does less."""
    weights = pygeoda.queen_weights(layer)
    pygeoda.local_moran(weights, values, permutations=999, permutation_method="lookup-table")


def compare(qgis: QgisProcess, folder: Path, count: int) -> list[object]:
    frame, source = cells(count), folder / f"{count}.gpkg"
    frame.to_file(source)
    repeats, values = 3 if count <= USUAL else 1, frame["value"].to_numpy()
    outputs = (folder / f"{count}-{run}.gpkg" for run in range(repeats + 1))
    tool = seconds(
        lambda: qgis.run("moransi", INPUT=source, FIELD="value", OUTPUT=next(outputs)), repeats
    )
    against_esda: list[object] = ["not run", ""]
    if count <= LARGEST_FOR_ESDA:
        peer = seconds(lambda: by_esda(source, next(outputs)))
        against_esda = [peer, peer / tool]

    shapes = Shapes.of_parts(2, shapely.get_coordinates(frame.geometry).reshape(-1, 5, 2))
    layer, listed = pygeoda.open(frame), values.tolist()
    core = seconds(lambda: by_core(shapes, values), repeats)
    peer = seconds(lambda: by_pygeoda(layer, listed), repeats)
    return [f"{count:,}", tool, *against_esda, core, peer, peer / core]


def main(arguments: list[str]) -> None:
    headers = ["Polygons", "moransi (s)", "esda (s)", "Times as fast"]
    headers += ["Our statistics (s)", "pygeoda (s)", "Times as fast"]
    with tempfile.TemporaryDirectory() as name:
        qgis = QgisProcess(Path(name) / "profile")
        counts = map(int, arguments or (USUAL // 10, USUAL, USUAL * 10))
        print_table(headers, (compare(qgis, Path(name), count) for count in counts))


if __name__ == "__main__":
    main(sys.argv[1:])
