import csv
import zipfile

import pytest
from layers import legend, make_layer, opened, reprojected, values
from qgis.core import QgsProcessingException
from roads import row, streets, trees
from towns import Warnings, area

WEST = ["Fraxinus excelsior"] * 10 + [
    f"{genus} sp." for genus in ("Tilia", "Ulmus", "Ginkgo", "Betula")
] * 5
EAST = [f"{genus} sp." for genus in ("Tilia", "Ulmus", "Ginkgo", "Betula", "Quercus")] * 2


@pytest.fixture
def inventory():
    """30 old trees in the west of a street, and 10 young ones and a vacant site in the east."""
    return trees(
        [*row(6, 0, 400, 30), *row(6, 400, 800, 10), (600, -6)],
        species=[*WEST, *EAST, "Vacant site"],
        dbh_cm=[10.0] * 3 + [30.0] * 6 + [50.0] * 15 + [70.0] * 6 + [10.0] * 10 + [None],
    )


@pytest.fixture
def zones():
    squares = area(-50, -50, 400, 50), area(400, -50, 850, 50), area(0, 5000, 99, 5099)
    return make_layer(squares, id=[7, 8, 9], NBHD_NAME=["West", "=East", "Far"])


@pytest.fixture
def results(run, inventory, zones):
    index = run("densityindex", INPUT=inventory, STREETS=streets([(0, 0), (800, 0)]))["OUTPUT"]
    plan = run("plantingpriority", INPUT=index, TREES=inventory, ZONES=zones, BUDGET=10, COST=500)
    return [plan["SITES"], index, plan["OUTPUT"]]


def columns(layer, *fields):
    return [values(layer, field) for field in fields]


def test_each_zones_figures_and_null_for_what_is_not_known(
    run, inventory, zones, results, tmp_path
):
    log, zones = Warnings(), reprojected(zones, "EPSG:4326")
    table = run(
        "zonesummary",
        ZONES=zones,
        TREES=inventory,
        LAYERS=results,
        OUTPUT=tmp_path / "z.shp",
        feedback=log,
    )["OUTPUT"]
    assert log.said == []
    assert columns(table, "zone", "trees", "street_tre", "trees_per_", "category", "km_low") == [
        ["West", "=East", "Far"],
        [30, 10, None],
        [30, 10, None],
        [37.5, 12.5, None],
        ["Moderate", "Very Low", None],
        [0.4, 0.4, 0],
    ]
    assert columns(table, "genus_1", "share_1", "rule_20", "over_share") == [
        ["Fraxinus", "Betula", None],
        [0.3333, 0.2, None],
        [0, 1, None],
        ["genus Fraxinus 33%; species Fraxinus excelsior 33%; family Oleaceae 33%", None, None],
    ]
    assert columns(table, "dbh_0_20", "dbh_40_60", "ageing", "vacant") == [
        [0.1, None, None],
        [0.5, None, None],
        [1, None, None],
        [0, 1, None],
    ]
    needed, planned, cost = columns(table, "trees_need", "planned", "cost")
    assert (needed, sum(planned), sum(cost)) == ([2, 22, None], 10, 5000)
    assert planned[1] > planned[0]
    assert legend(table)[0].startswith("Very Low")


def test_the_spreadsheet_has_plain_headers_and_names_stay_text(run, zones, results, tmp_path):
    run("zonesummary", ZONES=zones, LAYERS=results, SPREADSHEET=tmp_path / "zones.csv")
    rows = list(csv.DictReader((tmp_path / "zones.csv").open(encoding="utf-8-sig")))
    assert [(r["Zone"], r["Trees"]) for r in rows] == [("West", ""), ("'=East", ""), ("Far", "")]
    book = run("zonesummary", ZONES=zones, LAYERS=results)["SPREADSHEET"]
    assert values(book, "Zone") == ["West", "=East", "Far"]
    assert b"<f>" not in zipfile.ZipFile(book).read("xl/worksheets/sheet1.xml")


def test_polygons_of_one_name_are_one_zone_and_the_field_can_be_chosen(run, inventory):
    squares = area(0, 0, 200, 9), area(400, 0, 800, 9), area(200, 0, 400, 9)
    zones = make_layer(squares, name=["A", "B", "a "], code=["x", None, "y"])
    merged = run("zonesummary", ZONES=zones, LAYERS=[inventory])["OUTPUT"]
    assert columns(merged, "zone", "trees") == [["A", "B"], [30, 10]]
    assert next(opened(merged).getFeatures()).geometry().area() == pytest.approx(3600)
    by_code = run("zonesummary", ZONES=zones, TREES=inventory, NAME_FIELD="code")["OUTPUT"]
    assert values(by_code, "zone") == ["x", "Unnamed zone 2", "y"]


def test_a_street_on_a_border_gives_each_zone_its_side(run, inventory, results):
    zones = make_layer([area(0, 0, 800, 50), area(0, -50, 800, 0)], name=["North", "South"])
    table = run("zonesummary", ZONES=zones, TREES=inventory, LAYERS=results)["OUTPUT"]
    assert columns(table, "street_km", "trees_per_km") == [[0.4, 0.4], [50, 0]]


def test_without_zones_the_whole_area_is_one(run, inventory):
    assert columns(run("zonesummary", TREES=inventory)["OUTPUT"], "zone", "trees") == [
        ["Whole area"],
        [40],
    ]


def test_refusals(run, inventory, zones, tmp_path):
    with pytest.raises(QgsProcessingException, match="Give the trees"):
        run("zonesummary", ZONES=zones)
    with pytest.raises(QgsProcessingException, match="No tree lies in a zone"):
        run("zonesummary", ZONES=make_layer([area(0, 900, 9, 909)]), TREES=inventory)
    with pytest.raises(QgsProcessingException, match=r"\.xlsx"):
        run(
            "zonesummary",
            TREES=inventory,
            SPREADSHEET=tmp_path / "a.doc",
            OUTPUT=tmp_path / "a.gpkg",
        )
    assert list(tmp_path.iterdir()) == []


def test_two_named_trees_do_not_speak_for_forty(run):
    stand = trees(row(6, 0, 800, 40), genus=["Betula"] * 2 + [None] * 38)
    table = run("zonesummary", TREES=stand)["OUTPUT"]
    assert columns(table, "named", "genus_1", "shannon", "rule_20") == [[2], [None], [None], [None]]


def test_overlapping_zones_pay_for_a_tree_once(run, results):
    zones = make_layer([area(-50, -50, 850, 50)] * 2, name=["A", "B"])
    assert values(run("zonesummary", ZONES=zones, LAYERS=results)["OUTPUT"], "cost") == [5000, 0]
