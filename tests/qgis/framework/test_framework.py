"""Reading and writing, through a tool that only echoes what it is given."""

import os

import numpy as np
import processing
import pytest
from layers import (
    EAST,
    NORTH,
    CancelAt,
    disk_full_at,
    legend,
    make_layer,
    opened,
    reprojected,
    saved,
    values,
)
from qgis.core import (
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProject,
    QgsVectorLayerJoinInfo,
)

from street_trees.processing_provider import parameters as p
from street_trees.processing_provider.layers.provenance import Provenance
from street_trees.processing_provider.layers.write import Column
from street_trees.processing_provider.styles.legend import by_breaks
from street_trees.processing_provider.tool import Group, Tool

LEGEND = ["a", "b", "c", "d", "e", "none"]


class Echo(Tool):
    ID, TITLE, GROUP, TAGS, HELP = "echo", "Echo", Group.CHECK, "", "Echoes."

    def declare(self):
        return [
            p.layer("INPUT", "Trees", p.POINTS),
            p.field("FIELD", "Field", "INPUT", "v"),
            p.number("RADIUS", "Radius", None),
            p.layer_output("OUTPUT", "Echoed", p.POINTS),
            p.layer_output("SECOND", "Second", p.POINTS, on_request=True),
        ]

    def work(self, job):
        trees = job["INPUT"]
        columns = [
            Column("east_of_first", "East", trees.positions[:, 0] - trees.positions[:1, 0]),
            Column("number", "The number", trees.numbers(job["FIELD"])),
        ]

        def style(layer):
            by_breaks(layer, "east_of_first", [1, 2, 3, 4], LEGEND[:5], LEGEND[5])

        job.write("OUTPUT", columns, copy=trees, style=style)
        job.write("SECOND", columns, trees.shapes, style=style)
        return {"CRS": job.ground.crs.authid(), "RADIUS": job["RADIUS"]}


def echo(layer, feedback=None, load=False, **more):
    parameters = {k: str(v) if isinstance(v, os.PathLike) else v for k, v in more.items()}
    start = processing.runAndLoadResults if load else processing.run
    source = str(layer) if isinstance(layer, os.PathLike) else layer
    return start(
        Echo().create(), {"INPUT": source, "OUTPUT": "memory:", **parameters}, feedback=feedback
    )


def row(count=3, **columns):
    places = [(EAST + 100 * n, NORTH) for n in range(count)]
    return make_layer(places, **{"v": range(count), **columns})


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "fgb", "geojson"])
def test_every_format_reads_as_qgis_shows_it(tmp_path, suffix):
    layer = opened(saved(row(v=[1.5, None, 3.0], t=["1,5", None, "é"]), tmp_path / f"in.{suffix}"))
    assert values(echo(layer)["OUTPUT"], "number") == values(layer, "v")
    with pytest.raises(QgsProcessingException, match="“é”, which is not a plain number"):
        echo(layer, FIELD="T")


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:2249"])
def test_distances_are_ground_metres_in_any_crs(crs):
    result = echo(reprojected(row(), crs))
    assert result["CRS"] == "EPSG:32619"
    assert values(result["OUTPUT"], "east_of_first") == pytest.approx([0, 100, 200], abs=0.01)
    assert result["OUTPUT"].crs().authid() == crs


def test_a_crs_that_is_true_to_scale_is_kept():
    assert echo(reprojected(row(), "EPSG:26986"))["CRS"] == "EPSG:26986"


def test_the_antimeridian_is_no_edge():
    layer = make_layer([(179.9995, -16.8), (-179.9995, -16.8)], "EPSG:4326", v=[1, 2])
    assert values(echo(layer)["OUTPUT"], "east_of_first")[1] == pytest.approx(106.6, abs=0.2)


def test_a_continent_is_too_wide_for_one_zone():
    feedback = QgsProcessingFeedback()
    echo(make_layer([(-122, 38), (-74, 41)], "EPSG:4326", v=[1, 2]), feedback)
    assert "over 1% off" in feedback.textLog()


def test_a_point_at_zero_zero_has_no_position():
    layer = make_layer([(-122.4, 37.8), (0, 0)], "EPSG:4326", v=[1, 2])
    assert values(echo(layer)["OUTPUT"], "east_of_first") == [0, None]


def test_multipoints_z_and_empty_geometries(tmp_path):
    shapes = [f"MultiPointZ({EAST} {NORTH} 5)", None, f"MultiPointZ({EAST} 0 1, {EAST + 8} 0 1)"]
    layer = make_layer(shapes, v=[1, 2, 3])
    for source in (layer, saved(layer, tmp_path / "in.gpkg")):
        assert values(echo(source)["OUTPUT"], "east_of_first") == [0, None, 4]


def test_selections_filters_edits_and_joins_are_honoured(tmp_path, run):
    layer = QgsProject.instance().addMapLayer(opened(saved(row(4), tmp_path / "in.gpkg")))
    layer.selectByExpression("v >= 2")
    selected = QgsProcessingFeatureSourceDefinition(layer.id(), True)
    assert sorted(values(echo(selected)["OUTPUT"], "number")) == [2, 3]
    filtered = QgsProcessingFeatureSourceDefinition(layer.id(), filterExpression="v = 1")
    assert values(echo(filtered)["OUTPUT"], "number") == [1]

    join, other = QgsVectorLayerJoinInfo(), row(4, w=[9, 8, 7, 6])
    join.setJoinLayer(other)
    join.setJoinFieldName("v")
    join.setTargetFieldName("v")
    layer.addJoin(join)
    assert values(echo(layer, FIELD="test_w")["OUTPUT"], "number") == [9, 8, 7, 6]
    layer.removeJoin(other.id())

    layer.setSubsetString("v < 2")
    layer.startEditing()
    layer.changeAttributeValue(1, layer.fields().indexOf("v"), 50)
    added = QgsFeature(layer.fields())
    added.setGeometry(QgsGeometry.fromWkt(f"Point({EAST} {NORTH})"))
    added["v"] = 60
    layer.addFeature(added)
    assert sorted(values(echo(layer, OUTPUT=tmp_path / "o.gpkg")["OUTPUT"], "number")) == [
        1,
        50,
        60,
    ]
    layer.rollBack()


def test_a_layer_may_be_removed_from_the_project_during_the_run(tmp_path, run):
    for layer in (row(), opened(saved(row(), tmp_path / "in.gpkg"))):
        project, context = QgsProject.instance(), QgsProcessingContext()
        context.setProject(project)
        given = {"INPUT": project.addMapLayer(layer).id(), "OUTPUT": str(tmp_path / "out.gpkg")}
        tool, feedback = Echo().create(), QgsProcessingFeedback()
        assert tool.prepare(given, context, feedback)
        project.removeAllMapLayers()
        assert values(tool.runPrepared(given, context, feedback)["OUTPUT"], "number") == [0, 1, 2]


def test_rejected_trees_are_left_out():
    result = echo(row(review=["accepted", "rejected", None]))
    assert values(result["OUTPUT"], "number") == [0, 2]


def test_a_table_with_coordinates_counts_as_points(tmp_path):
    table = tmp_path / "trees.csv"
    table.write_text("Lon;LAT;v\n-71,1;42,37;1\n-71,099;42,3701;2\n")
    output = echo(table)["OUTPUT"]
    assert values(output, "east_of_first")[1] == pytest.approx(82.6, abs=0.3)
    assert next(output.getFeatures()).geometry().asWkt(2) == "Point (-71.1 42.37)"


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (lambda: make_layer([(1, 2)], crs="", v=[1]), "has no CRS"),
        (lambda: make_layer([(EAST, NORTH)], "EPSG:4326", v=[1]), "impossible in EPSG:4326"),
        (lambda: make_layer(["LineString(0 0, 1 1)"], v=[1]), "takes points, but .* has lines"),
        (lambda: make_layer([(EAST, NORTH)], w=[1]), "no field “v”. Its fields are: w"),
    ],
)
def test_unusable_layers_are_explained(layer, message):
    with pytest.raises(QgsProcessingException, match=message):
        echo(layer())


def test_unset_numbers_are_none_and_zero_is_zero():
    assert [echo(row(), RADIUS=given)["RADIUS"] for given in (None, 0, 2.5)] == [None, 0, 2.5]


def test_namesakes_and_duplicate_ids_survive(tmp_path):
    layer = row(Number=["x", "y", "z"], fid=[7, 7, 8])
    output = echo(layer, OUTPUT=tmp_path / "out.gpkg")["OUTPUT"]
    assert values(output, "number") == [0, 1, 2]
    assert values(output, "in_Number") == ["x", "y", "z"]
    assert values(output, "in_fid") == [7, 7, 8]


@pytest.mark.parametrize("name", ["out.gpkg", "out.shp", "o'é t.geojson", None])
def test_outputs_keep_style_aliases_and_settings(tmp_path, name):
    output = opened(echo(row(), RADIUS=5, OUTPUT=tmp_path / name if name else "memory:")["OUTPUT"])
    assert legend(output) == LEGEND
    field = output.fields()[output.fields().count() - 2]
    assert field.alias() == "East"
    assert f'"{field.name()}"' in output.renderer().rootRule().children()[0].filterExpression()
    made = Provenance.of(output)
    assert (made.tool, made.output, made.settings["RADIUS"]) == ("echo", "OUTPUT", "5")
    assert not list(tmp_path.glob(".*"))


def test_loaded_results_arrive_styled(tmp_path, run):
    echo(row(), load=True, OUTPUT=tmp_path / "out.gpkg", SECOND="memory:")
    assert [legend(layer) for layer in QgsProject.instance().mapLayers().values()] == [LEGEND] * 2


def test_formulas_stay_text_in_csv(tmp_path):
    echo(row(name=["=1+1", "-5", "@x"]), OUTPUT=tmp_path / "out.csv")
    assert values(tmp_path / "out.csv", "name") == ["'=1+1", "-5", "'@x"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "ods"])
def test_points_keep_their_places_in_a_table(tmp_path, suffix):
    points, table = row(), tmp_path / f"out.{suffix}"
    echo(points, OUTPUT=table)
    written = np.array([values(table, "longitude"), values(table, "latitude")], float).T
    for place, tree in zip(written, reprojected(points, "EPSG:4326").getFeatures()):
        assert place == pytest.approx([*tree.geometry().asPoint()], abs=1e-7)
    again = echo(table, OUTPUT=tmp_path / "again.csv")["OUTPUT"]
    assert opened(again).fields().names().count("in_longitude") == 0


def test_other_layers_of_a_geopackage_are_kept(tmp_path):
    package = tmp_path / "city.gpkg"
    first = echo(row(2), OUTPUT=f"ogr:dbname='{package}' table=\"first\" (geom)")["OUTPUT"]
    echo(first, OUTPUT=package)
    result = echo(row(4), OUTPUT=package, SECOND=package)
    assert result["OUTPUT"] == f"{package}|layername=city"
    for name, count in {"first": 2, "city": 4, "second": 4}.items():
        assert opened(f"{package}|layername={name}").featureCount() == count
        assert legend(f"{package}|layername={name}") == LEGEND


def test_an_output_that_is_open_in_the_project_is_replaced(tmp_path, run):
    earlier = opened(echo(row(2), OUTPUT=tmp_path / "out.gpkg")["OUTPUT"])
    assert values(QgsProject.instance().addMapLayer(earlier), "number") == [0, 1]
    later = echo(row(3), OUTPUT=tmp_path / "out.gpkg")["OUTPUT"]
    assert (values(later, "number"), legend(later)) == ([0, 1, 2], LEGEND)


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_an_output_that_names_its_input_is_refused(tmp_path, suffix):
    path = saved(row(), tmp_path / f"in.{suffix}")
    for source in (path, QgsProcessingFeatureSourceDefinition(path, featureLimit=2)):
        with pytest.raises(QgsProcessingException, match="which this run also uses"):
            echo(source, OUTPUT=tmp_path / "sub" / ".." / f"in.{suffix}")
    assert values(path, "v") == [0, 1, 2]


def test_corrections_and_read_only_files_are_not_overwritten(tmp_path):
    reviewed = saved(row(review=[None, "moved", None]), tmp_path / "reviewed.gpkg")
    with pytest.raises(QgsProcessingException, match="holds corrections"):
        echo(row(), OUTPUT=reviewed)
    echo(row(), OUTPUT=tmp_path / "locked.gpkg")
    (tmp_path / "locked.gpkg").chmod(0o444)
    with pytest.raises(QgsProcessingException, match="read-only"):
        echo(row(), OUTPUT=tmp_path / "locked.gpkg")


@pytest.mark.parametrize("percent", [90, 95, 100])
def test_cancelling_leaves_the_earlier_result(tmp_path, percent):
    path = echo(row(2), OUTPUT=tmp_path / "out.gpkg")["OUTPUT"]
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        echo(row(7000), CancelAt(percent - 0.5), OUTPUT=path, SECOND=tmp_path / "second.gpkg")
    assert values(path, "number") == [0, 1]
    assert [file.name for file in tmp_path.iterdir()] == ["out.gpkg"]


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "geojson", "csv"])
@pytest.mark.parametrize("share", [0.05, 0.4, 0.8])
def test_a_full_disk_leaves_the_earlier_result(tmp_path, suffix, share):
    large = row(5000)
    echo(large, OUTPUT=tmp_path / "whole" / f"out.{suffix}")
    size = max(file.stat().st_size for file in (tmp_path / "whole").iterdir())
    path = echo(row(2), OUTPUT=tmp_path / f"out.{suffix}")["OUTPUT"]
    with disk_full_at(int(share * size)), pytest.raises(QgsProcessingException, match="has room"):
        echo(large, OUTPUT=path)
    assert np.array(values(path, "number"), float).tolist() == [0, 1]


def test_a_disk_that_fills_inside_a_geopackage_rolls_back(tmp_path):
    package = tmp_path / "out.gpkg"
    echo(row(2), OUTPUT=package)
    echo(row(9000), OUTPUT=f"{package}|layername=other")
    with disk_full_at(package.stat().st_size + 50_000), pytest.raises(QgsProcessingException):
        echo(row(6000), OUTPUT=package)
    assert values(f"{package}|layername=out", "number") == [0, 1]
    assert opened(f"{package}|layername=other").featureCount() == 9000
