"""Inventories and streets as portals publish them, through the tools."""

import gc

import numpy as np
import processing
import pytest
from layers import EAST, NORTH, make_layer, opened, saved, values
from qgis.core import (
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProject,
    QgsVectorLayer,
)
from roads import row, streets, trees

from street_trees.processing_provider.inputs.streets import class_limits
from street_trees.processing_provider.layers.read import Features

MAIN = [(0, 0), (600, 0)]
AVENUE = row(6, 0, 600, 30) + row(-6, 0, 600, 30)
NAMES = ["Acer platanoides", "Tilia cordata", "Chêne rouge"] * 4
PLACES = [(16.371 + n / 50_000, 48.2085) for n in range(12)]


def table(folder, header, line, extra="", encoding="utf-8"):
    rows = [line.format(name=name, x=x, y=y) for name, (x, y) in zip(NAMES, PLACES)]
    path = folder / "trees.csv"
    path.write_text("\n".join([header, *rows, extra]), encoding)
    return path


def index(run, points, lines, **options):
    return run("densityindex", INPUT=points, STREETS=lines, **{"OUTPUT": "memory:", **options})


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("X,Y,species", "{x},{y},{name}"),
        ("GENRE;geo_point_2d", "{name};{y}, {x}"),
        ("SHAPE,GATTUNG_ART", "POINT ({x} {y}),{name}"),
        ("nom;x_etrs89;y_etrs89;latitud;longitud", "{name};601856.5;5340383.2;{y};{x}"),
        ("Baumart;Längengrad;Breitengrad", "{name};{x};{y}"),
        ("name;geometry", "{name};{{'type': 'MultiPoint', 'coordinates': [[{x}, {y}]]}}"),
        ("name;Location 1", "{name};({y}, {x})"),
        ("x_longitude,y_latitude,spp_bot", "{x},{y},{name}"),
        ("name;lon_lat", "{name};{x} {y}"),
        ("樹種,経度,緯度", "{name},{x},{y}"),
        ("gatunek;Długość geograficzna;Szerokość geograficzna", "{name};{x};{y}"),
        ("Art;Länge;Breite;X;Y", "{name};2.5;1.5;{x};{y}"),
        ("X,Y,species,Longitude,Latitude", "{x},{y},{name},16.4,48.2"),
    ],
)
def test_tables_are_placed_and_named(run, tmp_path, header, line):
    found = run("inventorydiversity", INPUT=table(tmp_path, header, line))
    assert (values(found["OUTPUT"], "trees"), found["TAXON_COUNT"]) == ([12], 3)
    assert found["OUTPUT"].crs().authid() == "EPSG:32633"


@pytest.mark.parametrize(
    "bad", ["Acer,16.3712,482086", "Total,196.45,578.5", "Acer,48.2085,16.371", "Acer,east,north"]
)
def test_a_bad_row_is_left_out_and_named(run, tmp_path, bad):
    feedback, path = QgsProcessingFeedback(), table(tmp_path, "name,lon,lat", "{name},{x},{y}", bad)
    found = run("inventorydiversity", INPUT=path, feedback=feedback)
    assert (values(found["OUTPUT"], "trees"), found["UNPLACED_COUNT"]) == ([12], 1)
    assert f"13 (name: {bad.split(',')[0]})" in feedback.textLog()


@pytest.mark.parametrize("nowhere", [",", "0,0", "-9999,-9999"])
def test_a_sorted_file_reads_as_a_shuffled_one(run, tmp_path, nowhere):
    random = np.random.default_rng(0)
    kinds = [","] * 2000 + ["Acer,"] * 4500 + ["Tilia,"] * 4500 + ["Tilia,Dead"] * 300
    places = random.uniform((16.37, 48.2), (16.38, 48.21), (len(kinds), 2))
    rows = [f"{nowhere},Acer,"] * 1100 + [f"{x},{y},{kind}" for (x, y), kind in zip(places, kinds)]
    for order in rows, random.permutation(rows):
        (tmp_path / "trees.csv").write_text("\n".join(["X,Y,a,b", *order]))
        found = run("inventorydiversity", INPUT=tmp_path / "trees.csv")
        counts = [found[f"{name}_COUNT"] for name in ("UNPLACED", "DEAD", "UNNAMED", "TAXON")]
        assert counts == [1100, 300, 2000, 2]


@pytest.mark.parametrize(
    ("header", "line", "crs", "zone"),
    [
        ("X,Y,species", "-34.6{n},-58.4{n},Acer", None, "EPSG:32721"),
        ("longitud,latitud,especie", "4.6{n},-74.1{n},Acer", None, "EPSG:32618"),
        ("coordinates;essence", "2.35{n}, 48.85{n};Acer", None, "EPSG:32631"),
        ("geom,Art", "POINT (52.5{n} 13.4{n}),Acer", None, "EPSG:32633"),
        ("geom,species", "POINT (-37.8{n} 144.9{n}),Acer", None, "EPSG:32755"),
        ("X,Y,gatunek", "578800{n},750000{n},Acer", "EPSG:2178", "EPSG:2178"),
        ("X,Y,species", "73.50{n},4.17{n},Acer", None, "EPSG:32643"),  # an atoll stays put
    ],
)
def test_swapped_axes_are_put_right(run, tmp_path, header, line, crs, zone):
    path = tmp_path / "trees.csv"
    path.write_text("\n".join([header, *(line.format(n=n) for n in range(5))]))
    cells = run("inventorydiversity", INPUT=path, CRS=crs)["OUTPUT"]
    assert (cells.crs().authid(), sum(values(cells, "trees"))) == (zone, 5)
    assert not crs or cells.extent().xMinimum() > 7e6


def test_a_national_grid_needs_its_crs(run, tmp_path):
    path = table(tmp_path, "Art;Rechtswert;Hochwert", "{name};601856,59;5340383,22")
    with pytest.raises(QgsProcessingException, match="CRS=EPSG"):
        run("inventorydiversity", INPUT=path)
    cells = run("inventorydiversity", INPUT=path, CRS="EPSG:25833")["OUTPUT"]
    assert (values(cells, "trees"), cells.extent().xMinimum()) == ([12], 601_500)


def test_undecoded_text_is_an_error_whose_remedy_works(run, tmp_path):
    path = table(tmp_path, "species,lon,lat", "{name},{x},{y}", encoding="cp1252")
    with pytest.raises(QgsProcessingException, match="set its encoding"):
        run("inventorydiversity", INPUT=path)
    layer = QgsProject.instance().addMapLayer(QgsVectorLayer(str(path)))
    layer.setProviderEncoding("windows-1252")
    assert run("inventorydiversity", INPUT=layer)["TAXON_COUNT"] == 3


def test_every_tool_counts_the_same_living_trees(run):
    points = trees(AVENUE, botanical=["Quercus", "Stump", *["Vacant site"] * 3, "Unknown"] * 10)
    density = index(run, points, streets(MAIN), TREES="memory:")
    for found in density, run("kdr", INPUT=points), run("inventorydiversity", INPUT=points):
        assert (found["VACANT_COUNT"], found["STUMP_COUNT"], found["DEAD_COUNT"]) == (30, 10, 0)
    assert (density["TREE_COUNT"], density["LEFT_OUT"]) == (20, 40)
    assert values(density["TREES"], "left_out")[:3] == [None, "stump", "vacant site"]
    assert index(run, points, streets(MAIN), KEEP="stump")["TREE_COUNT"] == 30


def test_park_trees_are_left_out_where_the_inventory_tells_them_apart(run):
    points = trees(AVENUE, site=["Street Tree"] * 30 + ["Park Tree"] * 30)
    found = index(run, points, streets(MAIN))
    assert (found["TREE_COUNT"], found["PARK_COUNT"]) == (30, 30)
    assert index(run, points, streets(MAIN), PARK_TREES=True)["TREE_COUNT"] == 60


@pytest.mark.parametrize(
    ("fields", "options"),
    [
        ({"highway": ["residential", "footway"]}, {}),
        ({"highway": ["residential", None], "waterway": [None, "canal"]}, {}),
        ({"highway": ["primary"] * 2, "other_tags": [None, '"tunnel"=>"yes"']}, {}),
        ({"fclass": ["tertiary", "motorway_link"]}, {}),
        ({"fclass": ["tertiary"] * 2, "tunnel": ["F", "T"]}, {}),
        ({"fclass": ["service"] * 2, "name": ["Mews Lane", None]}, {}),
        ({"class": ["Local", "Alley"]}, {}),
        ({"roadFunction": ["Local Road", "Motorway"]}, {}),
        ({"MTFCC": ["S1400", "S1710"]}, {}),
        ({"n": [2, 0]}, {"SIDES": "n"}),
    ],
)
def test_other_lines_do_not_take_a_streets_trees(run, fields, options):
    town = streets(MAIN, [(0, 7), (600, 7)], **fields)
    result = index(run, trees(AVENUE), town, **options)["OUTPUT"]
    assert values(result, "category") == ["Very Good", None]
    assert values(result, "reason") == [None, "not a street"]


def test_a_street_whose_name_ends_in_trail_is_a_street(run):
    lines = [MAIN, [(0, 40), (600, 40)], [(0, -40), (600, -40)]]
    result = index(run, trees(AVENUE), streets(*lines, street_type=["TRAIL", "AVE", "CT"]))
    assert values(result["OUTPUT"], "category") == ["Very Good", "Very Low", "Very Low"]


def test_coded_statuses_are_named(run):
    feedback = QgsProcessingFeedback()
    run("kdr", INPUT=trees(AVENUE, status=["A", "A", "Q"] * 20), feedback=feedback)
    assert "count as living trees: A (40), Q (20)" in feedback.textLog()


def test_paths_are_classed_if_they_are_all_there_is_or_on_request(run):
    paths = streets(MAIN, highway=["cycleway"])
    assert values(index(run, trees(AVENUE), paths)["OUTPUT"], "trees") == [60]
    both = streets(MAIN, [(0, 7), (600, 7)], highway=["residential", "footway"])
    assert values(index(run, trees(AVENUE), both, ALL_LINES=True)["OUTPUT"], "trees") == [30, 30]


@pytest.mark.parametrize("spike", [[(0, 99), (-EAST, -NORTH)], [(0, 99), (50, 3e6), (99, 99)]])
def test_a_line_with_a_stray_vertex_is_one_unsurveyed_row(run, spike):
    result = index(run, trees(AVENUE), streets(MAIN, spike))["OUTPUT"]
    assert values(result, "category") == ["Very Good", None]
    assert values(result, "reason") == [None, "stray vertex"]


def test_a_boundary_overrules_the_area(run):
    town = streets(MAIN, [(0, 900), (600, 900)])
    corners = [(0, -99), (600, -99), (600, 999), (0, 999), (0, -99)]
    area = make_layer([f"Polygon(({', '.join(f'{EAST + x} {NORTH + y}' for x, y in corners)}))"])
    for boundary, bare in (None, None), (area, "Very Low"):
        result = index(run, trees(AVENUE), town, AREA=boundary)["OUTPUT"]
        assert values(result, "category") == ["Very Good", bare]


def test_a_citys_own_limits_travel_with_the_layer(run, tmp_path):
    result = index(run, trees(AVENUE), streets(MAIN), LIMITS="25, 45, 62.5, 80")["OUTPUT"]
    assert values(result, "category") == ["Moderate"]
    copy = opened(saved(result, tmp_path / "copy.shp"))
    assert class_limits(copy) == (25, 45, 62.5, 80)
    again = index(run, trees(AVENUE), copy)["OUTPUT"]
    assert values(again, "category") == ["Moderate"]


def test_helsinki(run, data):
    extract = data / "inventories" / "helsinki.osm.pbf"
    found = index(run, f"{extract}|layername=points", f"{extract}|layername=lines")
    assert found["TREE_COUNT"] + found["OFF_STREET_COUNT"] == 649
    classed = zip(values(found["OUTPUT"], "highway"), values(found["OUTPUT"], "trees"))
    roads = [n for kind, n in classed if n and kind not in ("service", "pedestrian")]
    assert sum(roads) == pytest.approx(278, abs=10)


def test_san_fernando(run, data):
    found = run("inventorydiversity", INPUT=f"/vsigzip/{data}/inventories/san-fernando.geojson.gz")
    counts = [found[f"{name}_COUNT"] for name in ("VACANT", "UNSUITABLE", "STUMP", "DEAD")]
    assert (counts, found["NOT_UNDERSTOOD"]) == ([2947, 198, 216, 19], "")


def test_an_updated_inventory_reads_as_its_findings(run, tmp_path):
    before = trees(AVENUE[:50], species=["Acer rubrum"] * 49 + ["Stump"])
    after = trees(AVENUE[10:49] + AVENUE[50:], species=["Tilia cordata"] * 49)
    updated = run("comparesurveys", BEFORE=before, AFTER=after, UPDATED=tmp_path / "u.shp")
    found = run("inventorydiversity", INPUT=updated["UPDATED"])
    assert (found["REMOVED_COUNT"], found["STUMP_COUNT"], found["VACANT_COUNT"]) == (10, 1, 0)
    assert (found["TAXON_COUNT"], found["UNNAMED_COUNT"]) == (2, 0)


def holders_of_files():
    kinds = [type(thing) for thing in gc.get_objects()]
    return kinds.count(Features), kinds.count(QgsProcessingContext)


@pytest.mark.parametrize("tool", ["densityindex", "inventorydiversity", "kdr"])
@pytest.mark.parametrize("first", ["Tilia cordata", "Stump"])
def test_a_run_lets_go_of_its_inputs_as_it_ends(run, tmp_path, tool, first):
    """Windows cannot move or replace a file that is open."""
    names = [first] + ["Acer rubrum"] * (len(AVENUE) - 1)
    points = saved(trees(AVENUE, species=names), tmp_path / "trees.gpkg")
    gc.collect()
    gc.disable()
    try:
        before = holders_of_files()
        given = {"INPUT": str(points), "STREETS": streets(MAIN), "OUTPUT": "TEMPORARY_OUTPUT"}
        processing.runAndLoadResults(f"streettrees:{tool}", given)
        assert holders_of_files() == before
    finally:
        gc.enable()
