"""How soon the panel follows an answer: saved trees and cells, a new legend and the next sheet.

`scripts/benchmark naming [TREES ...]`, on made-up vectors in GeoPackages, without drawing the map.
"""

from __future__ import annotations

import sys
import tempfile
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from scripts import qgis_session
from streettrees.photos.embeddings_file import write_embeddings
from streettrees.pretrained.model_folders import DEFAULT_ENCODER, DEFAULT_RECIPE

from .forests import planted, simulated
from .harness import print_table, seconds


def measure(trees: int, known: float) -> list[object]:
    from qgis.core import QgsProject, QgsVectorLayer

    from street_trees.ui.naming.panel import NamingPanel
    from streettrees.inventory.names.genera import GENERA

    rng = np.random.default_rng(0)
    forest = planted(trees, 40, rng)
    genus = np.array(list(GENERA))[forest.genus]
    given = np.where(rng.random(trees) < known, genus, "")
    with tempfile.TemporaryDirectory() as name:
        folder, vectors = Path(name), simulated(forest, rng, 0.75, size=768)
        vectors -= 0.6 * vectors.mean(axis=0)  # to the spread of a real survey
        write_embeddings(folder / "e.npz", range(trees), vectors, DEFAULT_ENCODER, DEFAULT_RECIPE)
        rows = (f"{n},{x + 9},{y},{given[n]}" for n, (x, y) in enumerate(forest.lonlat()))
        (folder / "t.csv").write_text("\n".join(["id,lon,lat,genus", *rows]), encoding="utf-8")
        inputs = {"INPUT": folder / "t.csv", "EMBEDDINGS": folder / "e.npz", "ID_FIELD": "id"}
        outputs = {"OUTPUT": folder / "cells.gpkg", "TREES": folder / "trees.gpkg"}
        tool = seconds(
            partial(qgis_session.run, "diversity", **inputs, **outputs, GENUS_FIELD="genus")
        )
        QgsProject.instance().addMapLayers([QgsVectorLayer(str(path)) for path in outputs.values()])
        panel = NamingPanel(SimpleNamespace(activeLayer=lambda: None))
        opening = seconds(panel.show)

        def answer() -> None:
            panel.form.box.setText(genus[panel.shown[0]])
            panel.form.commanded.emit("enter")

        times = [seconds(answer) for _ in range(10)]
        scale = panel.naming.appearances.scale.value
        panel.unload()
        QgsProject.instance().clear()
    return [f"{trees:,}", known, scale, tool, opening, np.median(times), max(times)]


if __name__ == "__main__":
    qgis_session.start()
    headers = ["Trees", "Known", "Scale", "Tool (s)", "Opening (s)", "An answer (s)", "Slowest (s)"]
    sizes = map(int, sys.argv[1:] or [10_000])
    print_table(headers, (measure(trees, known) for trees in sizes for known in (0, 0.2)))
