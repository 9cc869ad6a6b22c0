from pathlib import Path

import numpy as np
import pytest
from layers import EAST, NORTH, UTM, CancelAt, disk_full_at, make_layer, opened, render, reprojected
from osgeo import gdal
from qgis.core import QgsProcessingException
from qgis.PyQt.QtGui import QColor

from benchmarks.brute_force import errors
from streettrees.streets.categories import PALETTES

TREES = np.random.default_rng(0).normal(0, 80, (400, 2)) + np.array([EAST, NORTH])


def read(path):
    """A raster's values, and the centres of its pixels."""
    raster = gdal.Open(str(path))
    west, pixel, _, north, *_ = raster.GetGeoTransform()
    row, column = (np.indices((raster.RasterYSize, raster.RasterXSize)) + 0.5) * pixel
    return raster.ReadAsArray(), np.stack([west + column, north - row], axis=-1)


def value_at(path, x, y):
    values, centres = read(path)
    return values.flat[np.hypot(centres[..., 0] - x, centres[..., 1] - y).argmin()]


@pytest.mark.parametrize(
    ("kernel", "bandwidth"), [("quartic", 50), ("quartic", 250), ("gaussian", 11)]
)
def test_cambridge_matches_brute_force(run, qgis_process, data, tmp_path, kernel, bandwidth):
    table, files = data / "inventories/cambridge.csv", [tmp_path / f"{n}.tif" for n in "rd"]
    settings = {"KERNEL": kernel, "BANDWIDTH": bandwidth, "PIXEL_SIZE": 5, "KEEP": "*"}
    qgis_process("kdr", INPUT=table, OUTPUT=files[0], DENSITY=files[1], **settings)
    degrees = run(
        "native:createpointslayerfromtable",
        INPUT=table,
        XFIELD="lon",
        YFIELD="lat",
        OUTPUT="memory:",
    )["OUTPUT"]
    points = (f.geometry().asPoint() for f in reprojected(degrees, UTM).getFeatures())
    trees = np.array([(point.x(), point.y()) for point in points])
    (rank, centres), (density, _) = map(read, files)
    sample = np.random.default_rng(0).integers(rank.size, size=8000)
    pixels = centres.reshape(-1, 2)[sample], rank.flat[sample], density.flat[sample]
    found = errors(trees, np.ones(len(trees)), kernel, bandwidth, *pixels)
    assert found.density < 0.001
    assert found.ranks_right > 0.999
    assert found.wrongly_empty < 0.001


def test_the_file_is_tiled_compressed_and_sparse(run, tmp_path):
    trees = make_layer([(EAST, NORTH), (EAST + 70_000, NORTH + 70_000)])
    path = run("kdr", INPUT=trees, BANDWIDTH=50, PIXEL_SIZE=2, OUTPUT=tmp_path / "r.tif")["OUTPUT"]
    raster = gdal.Open(path)
    assert raster.GetMetadata("IMAGE_STRUCTURE")["COMPRESSION"] == "DEFLATE"
    assert raster.GetRasterBand(1).GetBlockSize() == [256, 256]
    assert raster.GetRasterBand(1).GetNoDataValue() == -1
    assert raster.RasterXSize > 35_000
    assert (tmp_path / "r.tif").stat().st_size < 500_000


def test_the_style_shows_percentiles_and_nothing_where_no_tree_reaches(run, tmp_path):
    files = {"OUTPUT": tmp_path / "r.tif", "DENSITY": tmp_path / "d.tif"}
    run("kdr", INPUT=make_layer(TREES), BANDWIDTH=40, **files)
    for path, unit in zip(files.values(), ("percentile", "trees per hectare")):
        layer = opened(path)
        assert layer.opacity() == 0.7
        layer.setOpacity(1)
        image = render(layer, size=120)
        labels = [label for label, _ in layer.renderer().legendSymbologyItems()]
        assert [unit in label for label in labels] == [True] * 5
        drawn = {QColor(image.pixel(x, y)).name() for x in range(120) for y in range(120)}
        keyed = [colour.name() for _, colour in layer.renderer().legendSymbologyItems()]
        assert drawn == {"#ffffff", *keyed}
        assert keyed[-1] == PALETTES["paper"][-1]


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:2249"])
def test_any_crs_gives_the_same_raster(run, crs):
    layer = make_layer(TREES)
    plain, other = (read(run("kdr", INPUT=x)["OUTPUT"]) for x in (layer, reprojected(layer, crs)))
    assert np.array_equal(plain[1], other[1])
    assert np.allclose(plain[0], other[0], atol=0.003)


def test_trees_either_side_of_the_antimeridian_are_neighbours(run, tmp_path):
    trees = make_layer([(179.9999, -16.8), (-179.9999, -16.8)], "EPSG:4326")
    run("kdr", INPUT=trees, BANDWIDTH=100, PIXEL_SIZE=2, DENSITY=tmp_path / "d.tif")
    expected = 2 * 3 / np.pi * (1 - 0.1066**2) ** 2
    assert read(tmp_path / "d.tif")[0].max() == pytest.approx(expected, rel=0.002)


def test_multipoints_z_empty_geometries_and_weights_as_text(run, tmp_path):
    pair = f"MultiPointZ(({EAST + 1} {NORTH + 1} 5), ({EAST + 501} {NORTH + 1} 5))"
    trees = make_layer([pair, None, pair, pair], stems=["2", "9", None, "0,5"])
    settings = {"BANDWIDTH": 100, "PIXEL_SIZE": 2, "WEIGHT_FIELD": "stems"}
    run("kdr", INPUT=trees, DENSITY=tmp_path / "d.tif", **settings)
    for east in (EAST + 1, EAST + 501):
        assert value_at(tmp_path / "d.tif", east, NORTH + 1) == pytest.approx(2.5 * 3 / np.pi)


def test_a_surveyed_route_is_drawn_where_it_has_no_trees(run):
    route = make_layer([f"LineString({EAST} {NORTH}, {EAST + 2000} {NORTH})"])
    surveyed = reprojected(route, "EPSG:4326")
    path = run("kdr", INPUT=make_layer(TREES), BANDWIDTH=50, SURVEYED=surveyed)["OUTPUT"]
    assert value_at(path, EAST + 10, NORTH) > 0.5
    assert value_at(path, EAST + 1500, NORTH + 20) == 0
    assert value_at(path, EAST, NORTH + 60) == -1
    assert read(run("kdr", INPUT=make_layer([]), SURVEYED=surveyed)["OUTPUT"])[0].max() == 0


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"PIXEL_SIZE": 0.001}, r"pixel size of 0\.0\d+ m or more would work"),
        ({"OUTPUT": "rank.png"}, "End its name with .tif"),
        ({"INPUT": make_layer([])}, "no points"),
        ({"SURVEYED": make_layer([], kind="Polygon")}, "surveyed layer is empty"),
    ],
)
def test_refusals_say_what_to_do(run, tmp_path, monkeypatch, inputs, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(QgsProcessingException, match=message):
        run("kdr", **{"INPUT": make_layer(TREES), **inputs})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("percent", [10, 50])
def test_cancelling_keeps_the_earlier_raster(run, tmp_path, percent):
    path = tmp_path / "r.tif"
    path.write_bytes(b"earlier")
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("kdr", CancelAt(percent), INPUT=make_layer(TREES), PIXEL_SIZE=0.5, OUTPUT=path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"earlier"]


@pytest.mark.parametrize("share", [0.0001, 0.01, 0.3, 0.6, 0.9, 0.9999])
def test_a_full_disk_leaves_no_raster(run, tmp_path, share):
    inputs = {"INPUT": make_layer(TREES), "PIXEL_SIZE": 0.5}
    room = int(share * Path(run("kdr", **inputs)["OUTPUT"]).stat().st_size)
    with disk_full_at(room), pytest.raises(QgsProcessingException, match="disk has room"):
        run("kdr", **inputs, OUTPUT=tmp_path / "r.tif")
    assert not list(tmp_path.iterdir())
