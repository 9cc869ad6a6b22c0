import numpy as np
import pytest
from layers import EAST, NORTH, CancelAt, legend, make_layer, reprojected, values
from qgis.core import QgsProcessingException

SLOPE = (np.arange(144) // 12 + np.random.default_rng(0).integers(3, size=144)).astype(float)


def box(x, y, width=100, height=100):
    corners = [(x, y), (x + width, y), (x + width, y + height), (x, y + height), (x, y)]
    return "Polygon(({}))".format(", ".join(f"{east} {north}" for east, north in corners))


def wall(**columns):
    """Twelve rows of twelve bricks, which meet the next row only at T-junctions."""
    rows = [(EAST + 100 * x + 50 * (y % 2), NORTH + 100 * y) for y in range(12) for x in range(12)]
    return make_layer([box(*corner) for corner in rows], **columns)


def test_a_chequerboard_is_perfectly_dispersed(run, tmp_path):
    cells = [(x, y) for x in range(6) for y in range(6)]
    layer = make_layer([box(100 * x, 100 * y) for x, y in cells], v=[sum(c) % 2 for c in cells])
    result = run("moransi", INPUT=layer, FIELD="v", WEIGHTS="rook", REPORT=tmp_path / "r.html")
    assert (result["MORANS_I"], result["EXPECTED_I"]) == pytest.approx((-1, -1 / 35))
    assert result["P_VALUE"] == 0.001
    assert values(result["OUTPUT"], "local_i") == pytest.approx([-35 / 36] * 36)
    assert "are dispersed" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("suffix", ["gpkg", "shp"])
def test_a_slope_has_clusters_at_both_ends_and_a_style(run, tmp_path, suffix):
    path = tmp_path / f"clusters.{suffix}"
    run("moransi", INPUT=wall(v=SLOPE), FIELD="v", OUTPUT=path)
    cluster = np.reshape(values(path, "cluster"), (12, 12))
    assert cluster[[0, 5, 11], 5].tolist() == ["Low-Low", "Not significant", "High-High"]
    assert (np.array(values(path, "p_value")) >= values(path, "p_raw")).all()
    assert len(legend(path)) == 7


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857", "EPSG:2249"])
@pytest.mark.parametrize("kind", ["rook", "knn", "distance"])
def test_any_crs_gives_the_same_result(run, crs, kind):
    layer, settings = wall(v=SLOPE), {"FIELD": "v", "WEIGHTS": kind, "DISTANCE": 150}
    plain, other = (run("moransi", INPUT=x, **settings) for x in (layer, reprojected(layer, crs)))
    assert other["Z_SCORE"] == pytest.approx(plain["Z_SCORE"], abs=1e-9)
    assert values(other["OUTPUT"], "p_value") == values(plain["OUTPUT"], "p_value")


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_cells_touch_across_the_antimeridian(run, crs):
    cells = [box(x, -17, 0.5, 0.5) for x in (179, 179.5, -180, -179.5)]
    layer = reprojected(make_layer(cells, "EPSG:4326", v=[1, 2, 3, 4]), crs)
    assert run("moransi", INPUT=layer, FIELD="v")["MORANS_I"] == pytest.approx(0.4)


def test_text_nulls_isolates_and_empty_geometries(run):
    cells = [*(box(100 * x, 0) for x in range(6)), None]
    result = run(
        "moransi", INPUT=make_layer(cells, v=["1", " 2", "3,0", "4", None, "9", "5"]), FIELD="v"
    )
    assert (result["MORANS_I"], result["FEATURE_COUNT"]) == (pytest.approx(0.4), 4)
    assert values(result["OUTPUT"], "cluster")[4:] == ["Undefined", "Isolated", "Undefined"]
    assert values(result["OUTPUT"], "local_i")[4:] == [None] * 3


def test_side_streets_that_end_on_a_line_are_its_neighbours(run):
    lines = ["LineString(0 0, 100 0)", "LineString(50 0, 50 80)", "LineString(0 80, 90 80)"]
    layer = make_layer([*lines, "LineString(70 70, 70 99)"], v=[1, 2, 3, 4])
    assert run("moransi", INPUT=layer, FIELD="v")["MORANS_I"] == pytest.approx(0.4)


@pytest.mark.parametrize("crs", ["EPSG:32619", ""])
def test_points_take_their_nearest_neighbours_that_have_a_value(run, crs):
    points = [(EAST + x, NORTH) for x in (0, 10, 11, 20, 30)]
    layer = make_layer(points, crs, v=[1.0, 2.0, float("nan"), 3.0, 4.0])
    assert run("moransi", INPUT=layer, FIELD="v", NEIGHBOURS=1)["MORANS_I"] == pytest.approx(0.4)


def test_the_report_has_both_charts_and_keeps_names_as_text(run, tmp_path):
    run("moransi", INPUT=wall(**{"<b>v": SLOPE}), FIELD="<b>v", REPORT=tmp_path / "r.html")
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "“&lt;b&gt;v” are clustered" in page
    assert "<b>v" not in page
    assert (page.count("<svg"), page.count("<circle")) == (2, 144)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"INPUT": wall(v=[7] * 144)}, "constant"),
        ({"INPUT": wall(v=["elm"] * 144)}, "not a plain number"),
        ({"INPUT": make_layer([], kind="Polygon", v=[])}, "at least 4"),
        ({"INPUT": make_layer([], v=[])}, "at least 4"),
        ({"WEIGHTS": "distance", "DISTANCE": 1}, "longer distance"),
        ({"PERMUTATIONS": 100_000}, "PERMUTATIONS"),
        ({"NEIGHBOURS": 1001}, "NEIGHBOURS"),
    ],
)
def test_refusals_name_the_cause(run, inputs, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("moransi", **{"INPUT": wall(v=SLOPE), "FIELD": "v", **inputs})


def test_cancelling_writes_nothing(run, tmp_path):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("moransi", CancelAt(40), INPUT=wall(v=SLOPE), FIELD="v", OUTPUT=tmp_path / "c.gpkg")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("sites", "tested"), [(12, 12), (3, 0)])
def test_separate_sites_are_adapted_to_or_skipped_only_if_asked(run, tmp_path, sites, tested):
    def square(x):
        corners = [(x, 0), (x + 9, 0), (x + 9, 9), (x, 9), (x, 0)]
        return f"Polygon(({', '.join(f'{EAST + x} {NORTH + y}' for x, y in corners)}))"

    layer = make_layer([square(100 * n) for n in range(sites)], value=range(sites))
    with pytest.raises(QgsProcessingException, match="at least 4 features"):
        run("moransi", INPUT=layer, FIELD="value")
    result = run("moransi", INPUT=layer, FIELD="value", ADAPT=True, REPORT=tmp_path / "m.html")
    assert result["FEATURE_COUNT"] == tested
    assert result["MORANS_I"] > 0.5 if tested else result["MORANS_I"] is None
    assert ("Undefined" in values(result["OUTPUT"], "cluster")) == (not tested)
    assert ("No test was made" in (tmp_path / "m.html").read_text("utf-8")) == (not tested)
