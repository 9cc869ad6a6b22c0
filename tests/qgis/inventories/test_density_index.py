from collections import Counter

import pytest
from layers import EAST, NORTH, CancelAt, legend, make_layer, opened, reprojected, values
from qgis.core import QgsLayerTree, QgsLayerTreeModel, QgsProcessingException, QgsProperty
from qgis.PyQt.QtCore import Qt
from roads import counted, row, streets, trees

from street_trees.processing_provider.layers.appearance import Appearance
from street_trees.processing_provider.layers.provenance import Provenance
from street_trees.processing_provider.styles import index as styles

MAIN_STREET = [(0, 0), (1000, 0)]
TWO_ROWS = row(6, 0, 1000, 45) + row(-6, 0, 1000, 25)


def index(run, points, lines, **options):
    options.setdefault("OUTPUT", "memory:")
    return run("densityindex", INPUT=points, STREETS=lines, **options)["OUTPUT"]


def table(output, *fields):
    return list(zip(*(values(output, field) for field in fields)))


@pytest.mark.parametrize("tree_crs", ["EPSG:4326", "EPSG:2249"])
@pytest.mark.parametrize("street_crs", ["EPSG:4326", "EPSG:3857", "EPSG:2249", "EPSG:26986"])
def test_any_crs_gives_ground_distances(run, tree_crs, street_crs):
    points = reprojected(trees([*TWO_ROWS, (9, 14.9), (9, -15.1)]), tree_crs)
    result = index(run, points, reprojected(streets(MAIN_STREET), street_crs))
    assert table(result, "trees_left", "trees_right", "category") == [(46, 25, "Moderate")]
    assert values(result, "length_m") == pytest.approx([1000], abs=0.1)
    assert result.crs().authid() == street_crs


def test_a_street_across_the_antimeridian(run):
    line = make_layer(["LineString(179.998 -16.8, -179.998 -16.8)"], "EPSG:4326")
    points = make_layer([(179.999, -16.80005), (-179.999, -16.79995)], "EPSG:4326")
    result = index(run, points, line)
    assert table(result, "trees_left", "trees_right") == [(1, 1)]
    assert values(result, "length_m") == pytest.approx([426.4], rel=0.002)


def test_multipoints_heights_and_empty_geometries(run):
    x, y = EAST, NORTH
    points = make_layer([f"MultiPointZ(({x + 9} {y + 5} 3), ({x + 20} {y - 5} 3))", None])
    lines = make_layer([f"LineStringZ({x} {y} 0, {x + 400} {y} 90)", None])
    results = run("densityindex", INPUT=points, STREETS=lines, OUTPUT="memory:", TREES="memory:")
    assert table(results["OUTPUT"], "trees", "length_m") == [(2, 400)]
    assert next(results["OUTPUT"].getFeatures()).geometry().constGet().is3D()
    assert values(results["TREES"], "category") == ["Very Low", None]


@pytest.mark.parametrize("sides", [1, "1", "kerbs", '"kerbs"', QgsProperty.fromField("kerbs")])
def test_sides_are_a_number_or_a_field(run, sides):
    result = index(run, trees(TWO_ROWS), streets(MAIN_STREET, kerbs=[1]), SIDES=sides)
    assert table(result, "sides", "trees_per_km") == [(1, 70)]


def test_a_name_field_is_found_and_followed_round_a_corner(run):
    corner = streets([(0, 0), (200, 0)], [(200, 0), (200, 200)], NAME=["Elm St"] * 2)
    result = index(run, trees(row(-5, 0, 200, 16)), corner)
    assert table(result, "NAME", "trees", "category") == [("Elm St", n, "Low") for n in (16, 0)]


def test_a_street_that_the_drive_did_not_see_has_no_count(run, tmp_path):
    route = streets([(0, -2), (400, -2)], seen=["right"])
    points, path = counted(row(-6, 0, 400, 18)), tmp_path / "index.shp"
    result = index(run, points, streets(MAIN_STREET), SURVEYED=route, OUTPUT=path)
    assert table(result, "length_m", "sides", "trees", "category") == [
        (400, 1, 18, "Good"),
        (600, 0, None, None),
    ]
    assert legend(result)[1] == "Low: 20 to 30 trees per km of roadside"
    assert legend(result)[-1] == "Not surveyed"


def test_its_own_result_as_streets_and_survey_is_reproduced(run):
    points = counted(row(-6, 0, 2400, 70) + row(5, 2000, 2400, 9))
    route = streets([(0, 0), (2000, 0)], [(2000, 0), (2400, 0)], seen=["right", "both"])
    first = index(run, points, streets([(0, 0), (3000, 0)]), SURVEYED=route, SEGMENT_LENGTH=2000)
    again = index(run, points, first, SURVEYED=first)
    fields = ("trees", "trees_left", "length_m", "sides", "seen", "trees_per_km", "category")
    assert table(again, *fields) == table(first, *fields)
    assert values(first, "sides") == [1, 2, 0]


def test_an_inventory_on_a_one_sided_drives_segments_has_two_sides(run):
    segments = streets(MAIN_STREET, seen=["right"], sides=[1])
    assert table(index(run, trees(TWO_ROWS), segments), "sides", "trees_per_km") == [(2, 35)]


def test_the_legend_of_a_loaded_layer_shows_the_dashes_that_the_map_draws(run):
    layer = index(run, trees(TWO_ROWS), streets(MAIN_STREET))
    root = QgsLayerTree()
    model, node = QgsLayerTreeModel(root), root.addLayer(layer)
    Appearance("", "", Provenance.of(layer), styles.segments, {}).apply(layer)
    assert model.layerLegendNodes(node)[-1].symbol()[0].penStyle() == Qt.PenStyle.DashLine


def test_rejected_trees_do_not_count(run):
    points = counted([(5, -5), (9, -5)], review=["rejected", None])
    route = streets(MAIN_STREET, seen=["right"])
    assert values(index(run, points, route, SURVEYED=route), "trees") == [1]


@pytest.mark.parametrize(
    ("points", "options", "message"),
    [
        (counted, {}, "counted on a drive"),
        (trees, {"SIDES": 4}, "1 or 2 roadsides"),
        (trees, {"SIDES": "lanes"}, "no field “lanes”"),
        (trees, {"SURVEYED": streets([(0, 900), (99, 900)])}, "No street was surveyed"),
        (trees, {"feedback": CancelAt(30)}, "Cancelled"),
    ],
)
def test_refusals(run, points, options, message):
    with pytest.raises(QgsProcessingException, match=message):
        index(run, points(TWO_ROWS), streets(MAIN_STREET), **options)


@pytest.mark.parametrize(
    ("fields", "is_a_drive"),
    [
        ({"tree_id": "t04f9c11b2"}, True),
        ({"COUNTER": "tracking-3/0123456789ab"}, True),
        ({"offset_m": 6.0, "error_m": 2.6}, True),
        ({"tree_id": "t000012345", "counter": "J. Smith", "offset_m": 6.0}, False),
    ],
)
def test_a_drives_trees_are_known_without_their_video(run, fields, is_a_drive):
    points = trees(TWO_ROWS, **{name: [value] * 70 for name, value in fields.items()})
    if is_a_drive:
        with pytest.raises(QgsProcessingException, match="counted on a drive"):
            index(run, points, streets(MAIN_STREET))
    else:
        assert values(index(run, points, streets(MAIN_STREET)), "trees") == [70]


def test_a_drives_trees_are_known_by_their_metadata_alone(run):
    points = trees(TWO_ROWS)
    Provenance("counttrees", "TREES", "0.3.0", {}).stamp(points, "", "")
    with pytest.raises(QgsProcessingException, match="counted on a drive"):
        index(run, points, streets(MAIN_STREET))


def test_a_drive_that_saw_only_a_median_classes_nothing(run):
    road = streets(MAIN_STREET, [(1000, 16), (0, 16)])
    route = streets([(0, -1), (1000, -1)], seen=["left"])
    result = index(run, counted(row(7, 0, 1000, 60)), road, SURVEYED=route)
    assert table(result, "category", "reason")[0] == (None, "only the median seen")


@pytest.mark.parametrize(("options", "count"), [({}, 2), ({"MAX_DISTANCE": 8}, 1)])
def test_a_drives_trees_are_as_far_as_its_camera_measured(run, options, count):
    points, route = counted([(5, -18), (9, -22)], offset_m=[7.0, 11.0]), streets(MAIN_STREET)
    assert values(index(run, points, route, SURVEYED=route, **options), "trees") == [count]


def test_cambridge(run, data, tmp_path):
    results = run(
        "densityindex",
        INPUT=data / "inventories" / "cambridge.csv",
        STREETS=data / "inventories" / "cambridge-streets.geojson",
        OUTPUT=tmp_path / "index.gpkg",
    )
    result = opened(results["OUTPUT"])
    assert 2642 <= result.featureCount() < 2660  # a few are cut at the city's edge
    assert sum(filter(None, values(result, "trees"))) == results["TREE_COUNT"] > 14_000
    assert results["TREE_COUNT"] + results["LEFT_OUT"] == 28_646
    assert min(Counter(filter(None, values(result, "category"))).values()) > 200
    divided = Counter(name for name, sides in table(result, "Street", "sides") if sides == 1)
    assert divided.most_common(1)[0][0] == "Memorial Dr"
