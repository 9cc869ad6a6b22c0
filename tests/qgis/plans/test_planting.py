"""Planting priority and its sites."""

from collections import Counter

import numpy as np
import pytest
from layers import EAST, NORTH, UTM, legend, make_layer, opened, reprojected, saved, values
from osgeo import gdal
from qgis.core import QgsProcessingException
from roads import row, streets, trees
from towns import Warnings, area, places

GENERA = ["Acer"] * 4 + ["Tilia", "Ulmus", "Ginkgo", "Celtis", "Betula", "Fraxinus"]
ROWS = row(5, 0, 500, 10) + row(105, 0, 500, 20) + row(205, 0, 500, 50)


@pytest.fixture
def inventory():
    return trees([*ROWS, (250, 95), (400, 95)], species=GENERA * 8 + ["Vacant site"] * 2)


@pytest.fixture
def index(run, inventory, tmp_path):
    """Streets of 500 m with 10, 20 and 50 trees, and one that was not surveyed."""
    lines = [[(0, y), (500, y)] for y in (0, 100, 200, 300)]
    return run(
        "densityindex",
        INPUT=inventory,
        STREETS=streets(
            *lines, name=["Elm St", "Oak St", "Ash St", "Far St"], heat=["30,5", "36", None, "33"]
        ),
        SURVEYED=streets(*lines[:3]),
        OUTPUT=tmp_path / "index.shp",
    )["OUTPUT"]


@pytest.fixture
def plan(run, index, inventory):
    return lambda **options: run("plantingpriority", INPUT=index, TREES=inventory, **options)


@pytest.fixture
def wards():
    return make_layer(
        [area(-9, -50, 509, 50), area(-9, 50, 509, 250)], ward=[1, 2], poverty=[0.1, 0.4]
    )


def test_without_the_trees_a_budget_goes_to_the_first_ranks(run, index):
    results = run("plantingpriority", INPUT=index, BUDGET=25)
    assert values(results["OUTPUT"], "trees_needed") == [30, 20, 0, None]
    assert values(results["OUTPUT"], "rank") == [1, 2, None, None]
    assert values(results["OUTPUT"], "plant") == [25, 0, 0, None]
    assert (results["TREES_NEEDED"], results["TREES_PLANTED"]) == (50, 25)
    assert legend(results["OUTPUT"])[:2] == ["Trees to plant", "Needs trees, beyond the budget"]


def test_each_kind_of_need_raises_a_street(run, index, wards, tmp_path):
    squares = [area(0, y - 50, 500, y + 49) for y in (0, 100)]
    cells = reprojected(make_layer(squares, shannon_std=[2.0, 0.4]), "EPSG:4326")
    grid = tmp_path / "heat.asc"
    grid.write_text(
        f"ncols 1\nnrows 2\nxllcorner {EAST - 20}\nyllcorner {NORTH - 550}\ncellsize 600\n39\n31\n"
    )
    gdal.Translate(str(tmp_path / "heat.tif"), str(grid), outputSRS=UTM)
    for options in (
        {"NEED_FIELD": "heat"},
        {"DIVERSITY": cells},
        {"NEED_RASTER": tmp_path / "heat.tif"},
        {"ZONES": wards, "ZONE_NEED_FIELD": "poverty"},
        {"ZONES": wards, "NEED_FIELD": "poverty"},
    ):
        result = run("plantingpriority", INPUT=index, TARGET="Very Good", **options)["OUTPUT"]
        assert values(result, "rank") == [2, 1, None, None], options


def test_unconfirmed_diversity_moves_nothing(run, index):
    squares = [area(0, y - 50, 500, y + 49) for y in (0, 100)]
    cells = make_layer(squares, shannon_std=[2.0, 0.4], evidence=["unconfirmed"] * 2)
    assert values(run("plantingpriority", INPUT=index, DIVERSITY=cells)["OUTPUT"], "priority")[
        :2
    ] == [30, 20]


def test_money_is_shared_among_zones_and_vacant_sites_come_first(plan, wards, tmp_path):
    log = Warnings()
    results = plan(ZONES=wards, FUNDS=4200, COST=400, SITES=tmp_path / "sites.shp", feedback=log)
    sites = results["SITES"]
    assert (results["TREES_PLANTED"], results["TOTAL_COST"], log.said) == (10, 4000, [])
    assert values(sites, "site") == list(range(1, 11))
    assert Counter(zip(values(sites, "zone"), values(sites, "street"), values(sites, "check"))) == {
        ("Ward 1", "Elm St", 1): 6,
        ("Ward 2", "Oak St", 1): 2,
        ("Ward 2", "Oak St", 0): 2,
    }
    assert values(results["OUTPUT"], "plant") == [6, 4, 0, None]
    assert set(values(sites, "genus")) <= {"Tilia", "Ulmus", "Ginkgo", "Celtis", "Betula"}
    assert any("check on the ground" in label for label in legend(sites))


def test_obstacles_and_excluded_areas_in_other_crss(plan, tmp_path):
    lamps = trees([(x, y) for x in range(0, 500, 30) for y in (5, -5)] + [(251, 95)])
    main = streets([(0, 107), (300, 107)], clearance=[2.5])
    pond = saved(
        reprojected(make_layer([area(400, -20, 500, 20)]), "EPSG:4326"), tmp_path / "pond.gpkg"
    )
    results = plan(
        OBSTACLES=[reprojected(lamps, "EPSG:3857"), main], EXCLUDE=[pond], LEFT_OUT="memory:"
    )
    xy = places(results["SITES"])
    x, y = xy.T
    assert len(xy) > 40
    assert np.hypot(*(xy[:, None] - places(lamps)).T).min() >= 6.1
    assert not (((x > 400) & (y < 20)) | ((x < 300) & (y > 100))).any()
    assert values(results["LEFT_OUT"], "reason") == ["near an obstacle"]
    assert results["NO_ROOM"] == 50 - len(xy)


def test_a_bridge_gets_no_trees_even_without_sites(run, inventory):
    lines = streets(
        [(0, 0), (300, 0)], [(300, 0), (500, 0)], name=["Elm St"] * 2, bridge=["no", "yes"]
    )
    index = run("densityindex", INPUT=inventory, STREETS=lines)["OUTPUT"]
    for options in {}, {"TREES": inventory}:
        on_land, on_bridge = values(
            run("plantingpriority", INPUT=index, **options)["OUTPUT"], "plant"
        )
        assert on_land > 0
        assert not on_bridge


def test_a_species_list_typed_or_in_a_table_and_barred_genera(plan, tmp_path):
    table = tmp_path / "list.csv"
    table.write_text(
        "Approved trees;spring\ncommon;botanical\nRed maple;Acer rubrum\nWhite oak;Quercus alba\n"
        "Eastern redbud;Cercis\nAmerican elm;Ulmus\n"
    )
    commented = tmp_path / "commented.csv"
    commented.write_text("# Approved\n#\n" + table.read_text().replace("Eastern redbud", ""))
    lines = tmp_path / "approved.txt"
    lines.write_text("Quercus alba\nAcer rubrum\nCercis\nUlmus\n")
    for given in "Acer rubrum, quercus alba; Cercis\nelm", table, commented, lines:
        sites = plan(SPECIES=given, AVOID="Ulmus")["SITES"]
        kinds = set(zip(values(sites, "genus"), values(sites, "species")))
        assert kinds == {("Quercus", "Quercus alba"), ("Cercis", None)}


def test_a_citys_own_limits_set_the_target(run, inventory):
    lines = streets([(0, 0), (500, 0)])
    index = run("densityindex", INPUT=inventory, STREETS=lines, LIMITS="5,10,15,25")["OUTPUT"]
    assert run("plantingpriority", INPUT=index)["TREES_NEEDED"] == 5
    assert legend(index)[3] == "Good: 15 to 25 trees per km of roadside"


def test_a_pool_that_is_good_needs_no_trees_on_its_bare_piece(run):
    pieces = streets([(0, 0), (200, 0)], [(200, 0), (300, 0)])
    index = run("densityindex", INPUT=trees(row(5, 0, 200, 24)), STREETS=pieces)["OUTPUT"]
    assert run("plantingpriority", INPUT=index)["TREES_NEEDED"] == 0


def test_an_index_filtered_down_to_nothing(run, index, inventory, tmp_path):
    layer = opened(index)
    layer.setSubsetString("trees > 99")
    plan = run("plantingpriority", INPUT=layer, TREES=inventory, NEED_FIELD="heat", BUDGET=5)
    assert (plan["SITES"].featureCount(), plan["TREES_PLANTED"]) == (0, 0)
    run("report", LAYERS=[layer, plan["OUTPUT"]], OUTPUT=tmp_path / "report.html")
    assert (tmp_path / "report.html").read_text("utf-8").count("is empty") == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"INPUT": streets([(0, 0), (9, 0)])}, "Tree density by street"),
        ({"FUNDS": 5000}, "cost of one tree"),
        ({"TREES": None, "OBSTACLES": [trees([(0, 0)])]}, "Give the trees"),
        ({"SPECIES": "lists/oak.csv"}, "could not be opened"),
        ({"AVOID": "Acer, Xyzzy"}, "Not understood.*Xyzzy"),
    ],
)
def test_refusals(run, index, inventory, options, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("plantingpriority", **{"INPUT": index, "TREES": inventory, **options})


def test_cambridge_gets_its_thousand_trees_clear_of_everything(run, data):
    folder = data / "inventories"
    context = {
        name: reprojected(f"{folder}/cambridge-context.gpkg|layername={name}", UTM)
        for name in ("neighbourhoods", "bridges", "water", "hydrants", "street_lights")
    }
    stand, log = folder / "cambridge.csv", Warnings()
    index = run(
        "densityindex", INPUT=stand, STREETS=folder / "cambridge-streets.geojson", TREES="memory:"
    )
    plan = run(
        "plantingpriority",
        INPUT=index["OUTPUT"],
        TREES=stand,
        ZONES=context["neighbourhoods"],
        EXCLUDE=[context["bridges"], context["water"]],
        OBSTACLES=[context["hydrants"], context["street_lights"]],
        BUDGET=1000,
        feedback=log,
    )
    sites = reprojected(plan["SITES"], UTM)
    assert (sites.featureCount(), len(set(values(sites, "zone"))), log.said) == (1000, 13, [])
    assert not {"Fraxinus", "Gleditsia", None} & set(values(sites, "genus"))
    standing = reprojected(index["TREES"], UTM)
    standing.setSubsetString("site NOT LIKE '%Retired%'")
    for layer, metres in zip([*list(context.values())[1:], standing], (0.4, 0.4, 6, 6, 7.9)):
        near = run(
            "native:extractwithindistance",
            INPUT=sites,
            REFERENCE=layer,
            DISTANCE=metres,
            OUTPUT="memory:",
        )
        assert near["OUTPUT"].featureCount() == 0
    on_lines = zip(values(plan["OUTPUT"], "trees"), values(plan["OUTPUT"], "plant"))
    assert sum(plant for recorded, plant in on_lines if recorded == 0) < 100
