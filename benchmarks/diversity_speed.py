"""`diversity` from embeddings to map, against a plain loop over cells on hdbscan and scikit-learn.

`scripts/benchmark diversity_speed [TREES ...]`. Our time includes starting qgis_process and
the runtime. The peer's leaves out imports and writing, and is scaled up from a sample of cells.
"""

from __future__ import annotations

import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import geopandas
import numpy as np
import psutil

from scripts.qgis_process import QgisProcess
from streettrees.diversity.settings import Settings

from .diversity_peer import plain_loop
from .forests import CELL_SIZE, planted, simulated
from .harness import print_table, seconds

PEER_CELLS = 400


def make_city(folder: Path, trees: int) -> tuple[Path, Path]:
    """68 genera at 125 trees a cell, with 5,000 more in one cell and 60 at one coordinate."""
    rng = np.random.default_rng(0)
    forest = planted(trees, 68, rng)
    xy = forest.xy * [2, 1] + [400_000, 4_600_000]
    xy[-5000:] = xy[0] + rng.uniform(0, 450, (5000, 2))
    xy[-60:] = xy[-1]
    points = geopandas.points_from_xy(*xy.T, crs="EPSG:32619")
    geopandas.GeoDataFrame({"id": np.arange(trees)}, geometry=points).to_file(folder / "trees.gpkg")
    vectors = simulated(forest, rng, 0.5, size=512)
    np.savez(folder / "vectors.npz", ids=np.arange(trees), embeddings=vectors)
    return folder / "trees.gpkg", folder / "vectors.npz"


def peer_seconds(layer: Path, embeddings: Path) -> float:
    start = time.perf_counter()
    xy = geopandas.read_file(layer).get_coordinates()
    vectors = np.load(embeddings)["embeddings"]
    cells = list(xy.groupby([xy.x // CELL_SIZE, xy.y // CELL_SIZE]).indices.values())
    reading, points = time.perf_counter() - start, xy.to_numpy()

    def loop(sample: list[np.ndarray]) -> None:
        for rows in sample:
            plain_loop(vectors[rows], points[rows], Settings())

    *usual, crowded = sorted(cells, key=len)
    sample = usual[:: len(usual) // PEER_CELLS + 1]
    scaled = seconds(partial(loop, sample)) * len(usual) / len(sample)
    return reading + scaled + seconds(partial(loop, [crowded]))


def watched(work: partial) -> tuple[float, float]:
    """The seconds that work takes, and the peak gigabytes of all its processes together."""
    peak = 0
    with ThreadPoolExecutor() as pool:
        running = pool.submit(seconds, work)
        while not running.done():
            with suppress(psutil.NoSuchProcess):
                children = psutil.Process().children(recursive=True)
                peak = max(peak, sum(child.memory_info().rss for child in children))
            time.sleep(0.1)
    return running.result(), peak / 1e9


def measure(trees: int) -> list[object]:
    with tempfile.TemporaryDirectory() as name:
        layer, embeddings = make_city(folder := Path(name), trees)
        given = {"INPUT": layer, "EMBEDDINGS": embeddings, "ID_FIELD": "id", "LOCATION": "metres"}
        run = partial(QgisProcess(folder).run, "diversity", **given, OUTPUT=folder / "cells.gpkg")
        peer = peer_seconds(layer, embeddings)
        ours = [watched(partial(run, METHOD=method)) for method in ("adaptive", "paper")]
    return [f"{trees:,}", peer, *(x for own, peak in ours for x in (own, peer / own, peak))]


if __name__ == "__main__":
    headers = ["Trees", "Peer (s)", "adaptive (s)", "Ratio", "GB", "paper (s)", "Ratio", "GB"]
    print_table(headers, map(measure, map(int, sys.argv[1:] or [560_000])))
