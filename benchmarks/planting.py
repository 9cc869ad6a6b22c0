"""Planting sites, the zone table and the whole model, file to file, against native QGIS tools.

`scripts/benchmark planting [TREES ...]`: Cambridge, then made-up towns of these sizes.
"""

from __future__ import annotations

import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsVectorLayer

from scripts.qgis_session import run, start

from .harness import DATA, print_table, seconds

TREES_A_BLOCK = 20
MOST_FOR_PEERS = 100_000  # trees; the chains take minutes on more


@dataclass(frozen=True)
class Town:
    name: str
    trees: str
    streets: str
    zones: str
    obstacles: list[str]
    excluded: list[str]


def cambridge(folder: Path) -> Town:
    """In GeoPackages and in metres, as the native tools need it."""

    def stored(name: str, layer: object) -> str:
        path = folder / f"{name}.gpkg"
        return run("native:reprojectlayer", INPUT=layer, TARGET_CRS="EPSG:32619", OUTPUT=path)[
            "OUTPUT"
        ]

    def context(name: str) -> str:
        return stored(name, f"{data}/cambridge-context.gpkg|layername={name}")

    data = DATA / "inventories"
    trees = step(
        "createpointslayerfromtable", INPUT=data / "cambridge.csv", XFIELD="lon", YFIELD="lat"
    )
    return Town(
        "Cambridge",
        stored("trees", trees),
        stored("streets", data / "cambridge-streets.geojson"),
        context("neighbourhoods"),
        [context("hydrants"), context("street_lights")],
        [context("bridges"), context("water")],
    )


def made_up(folder: Path, trees: int) -> Town:
    from street_trees.processing_provider.layers.sample import town_layers

    layers = town_layers(round((trees / TREES_A_BLOCK) ** 0.5))
    paths = (
        run("native:savefeatures", INPUT=layer, OUTPUT=folder / f"{trees}-{number}.gpkg")["OUTPUT"]
        for number, layer in enumerate(layers)
    )
    return Town(f"Made up, {trees:,} trees", next(paths), next(paths), next(paths), [], [])


def step(tool: str, **parameters: Any) -> QgsVectorLayer:
    return run(tool if ":" in tool else f"native:{tool}", **{"OUTPUT": "memory:", **parameters})[
        "OUTPUT"
    ]


def indexed(layer: QgsVectorLayer) -> QgsVectorLayer:
    run("native:createspatialindex", INPUT=layer)
    return layer


def native_sites(town: Town, index: str, output: Path) -> None:
    """Points every 8 m at a fixed offset, less those near anything, joined to zones and cut off.

    It neither follows the rows, nor spreads the trees, shares the budget or chooses genera.
    """
    needy = step("extractbyexpression", INPUT=index, EXPRESSION='"trees_per_km" < 40')
    needy = step("retainfields", INPUT=needy, FIELDS=["trees_per_km"])
    rows = step(
        "mergevectorlayers", LAYERS=[step("offsetline", INPUT=needy, DISTANCE=m) for m in (6, -6)]
    )
    sites = step("pointsalonglines", INPUT=rows, DISTANCE=8)
    junctions = step("extractspecificvertices", INPUT=index, VERTICES="0,-1")
    for layer, metres in [(town.trees, 8), (junctions, 15), *((o, 6.1) for o in town.obstacles)]:
        around = indexed(step("buffer", INPUT=layer, DISTANCE=metres, SEGMENTS=3))
        sites = step("extractbylocation", INPUT=indexed(sites), INTERSECT=around, PREDICATE=[2])
    for layer in town.excluded:
        sites = step("extractbylocation", INPUT=indexed(sites), INTERSECT=layer, PREDICATE=[2])
    sites = step(
        "joinattributesbylocation",
        INPUT=indexed(sites),
        JOIN=town.zones,
        JOIN_FIELDS=["name"],
        METHOD=1,
    )
    sites = step(
        "addautoincrementalfield", INPUT=sites, FIELD_NAME="site", SORT_EXPRESSION='"trees_per_km"'
    )
    step("extractbyexpression", INPUT=sites, EXPRESSION='"site" < 1000', OUTPUT=output)


def native_table(town: Town, plan: dict[str, Any], output: Path) -> None:
    """Trees by zone and genus, streets cut by zone and summed by category, and sites counted.

    It leaves out species, families and the rule's verdicts, and writes no spreadsheet.
    """

    def aggregate(layer: QgsVectorLayer, **sums: tuple[str, str]) -> QgsVectorLayer:
        fields = [
            {"name": n, "aggregate": how, "input": of, "type": 10} for n, (how, of) in sums.items()
        ]
        key = {"name": "zone", "aggregate": "first_value", "input": '"z_name"', "type": 10}
        return step(
            "aggregate",
            INPUT=step("dropgeometries", INPUT=layer),
            GROUP_BY='"z_name"',
            AGGREGATES=[key, *fields],
        )

    trees = step(
        "joinattributesbylocation",
        INPUT=town.trees,
        JOIN=town.zones,
        JOIN_FIELDS=["name"],
        PREFIX="z_",
        METHOD=1,
    )
    genera = step(
        "qgis:statisticsbycategories", INPUT=trees, CATEGORIES_FIELD_NAME=["z_name", "genus"]
    )
    kinds = aggregate(
        genera,
        trees=("sum", '"count"'),
        logs=("sum", '"count" * ln("count")'),
        most=("maximum", '"count"'),
    )
    cut = step(
        "intersection",
        INPUT=plan["OUTPUT"],
        OVERLAY=town.zones,
        OVERLAY_FIELDS=["name"],
        OVERLAY_FIELDS_PREFIX="z_",
    )
    cut = step("fieldcalculator", INPUT=cut, FIELD_NAME="m", FORMULA="length($geometry)")
    categories = ("Very Low", "Low", "Moderate", "Good", "Very Good")
    lengths = aggregate(
        cut,
        **{
            f"sum_{field}": ("sum", f'"{field}" * "m" / "length_m"')
            for field in ("trees", "trees_needed")
        },
        **{
            f"km_{n}": ("sum", f'if("category" = \'{name}\', "m", 0)')
            for n, name in enumerate(categories)
        },
    )
    zones = step("countpointsinpolygon", POLYGONS=town.zones, POINTS=plan["SITES"])
    zones = step("joinattributestable", INPUT=zones, FIELD="name", INPUT_2=kinds, FIELD_2="zone")
    step(
        "joinattributestable",
        INPUT=zones,
        FIELD="name",
        INPUT_2=lengths,
        FIELD_2="zone",
        OUTPUT=output,
    )


def measure(town: Town, folder: Path) -> list[object]:
    given = {"TREES": town.trees, "ZONES": town.zones}
    ground = {"OBSTACLES": town.obstacles, "EXCLUDE": town.excluded, "BUDGET": 1000, "COST": 900}
    index = run(
        "densityindex", INPUT=town.trees, STREETS=town.streets, OUTPUT=folder / "index.gpkg"
    )["OUTPUT"]
    plan = {"OUTPUT": str(folder / "plan.gpkg"), "SITES": str(folder / "sites.gpkg")}
    files = {
        name: folder / f"model-{name}.gpkg"
        for name in ("density", "priorities", "sites", "summary", "diversity")
    }
    trees = QgsVectorLayer(town.trees).featureCount()
    repeats = 2 if trees <= MOST_FOR_PEERS else 1
    sites = seconds(
        partial(run, "plantingpriority", INPUT=index, **given, **ground, **plan), repeats
    )
    table = seconds(
        partial(
            run, "zonesummary", LAYERS=list(plan.values()), **given, OUTPUT=folder / "table.gpkg"
        ),
        repeats,
    )
    model = seconds(
        partial(
            run,
            "inventorytoplan",
            STREETS=town.streets,
            MAKE_ATLAS=False,
            **given,
            **ground,
            **files,
        )
    )
    if trees > MOST_FOR_PEERS:
        return [town.name, model, sites, "", "", table, "", ""]
    peer_sites = seconds(partial(native_sites, town, index, folder / "native-sites.gpkg"))
    peer_table = seconds(partial(native_table, town, plan, folder / "native-table.gpkg"), repeats)
    return [
        town.name,
        model,
        sites,
        peer_sites,
        peer_sites / sites,
        table,
        peer_table,
        peer_table / table,
    ]


if __name__ == "__main__":
    start()
    with tempfile.TemporaryDirectory() as name:
        towns = [cambridge] * DATA.is_dir() + [partial(made_up, trees=int(n)) for n in sys.argv[1:]]
        print_table(
            [
                "Town",
                "Model (s)",
                "Sites (s)",
                "Native chain (s)",
                "Ratio",
                "Zone table (s)",
                "Native chain (s)",
                "Ratio",
            ],
            (
                measure(town(Path(name)), Path(name))
                for town in towns or [partial(made_up, trees=28_000)]
            ),
        )
