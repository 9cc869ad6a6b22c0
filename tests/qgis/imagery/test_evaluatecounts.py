import pytest
from layers import EAST, NORTH, make_layer, reprojected
from qgis.core import QgsProcessingException

# The counting paper's Table 4: only the third route changes its category.
LENGTHS, TRUE, COUNTED = [630, 600, 890, 750, 700], [125, 11, 32, 29, 36], [118, 9, 21, 27, 35]


def routes(lengths=LENGTHS, **columns):
    lines = [
        f"LineString({EAST} {NORTH + 50 * row}, {EAST + length} {NORTH + 50 * row})"
        for row, length in enumerate(lengths)
    ]
    return make_layer(lines, **columns)


@pytest.mark.parametrize("crs", ["EPSG:4326", "EPSG:3857"])
def test_the_papers_routes_in_any_crs(run, crs):
    layer = reprojected(routes(trees=COUNTED, truth=TRUE), crs)
    result = run("evaluatecounts", INPUT=layer, TRUTH_FIELD="truth")
    assert (result["MAE"], result["TCDCA"]) == pytest.approx((4.6, 0.8))


def test_two_sides_halve_the_density(run):
    layer = routes([1000, 1000], trees=[29, 29], truth=[31, 31], sides=[1, 2])
    assert run("evaluatecounts", INPUT=layer, TRUTH_FIELD="truth")["TCDCA"] == 0.5


def test_unchecked_and_unsurveyed_segments_are_left_out(run):
    layer = routes([500] * 3, trees=[10, 10, 0], truth=["13", None, "9"], sides=[1, 1, 0])
    assert run("evaluatecounts", INPUT=layer, TRUTH_FIELD="truth")["MAE"] == 3


def test_a_table_with_lengths_and_its_report(run, tmp_path):
    table = tmp_path / "routes.csv"
    table.write_text("name,length_m,found,truth\n<b>Elm</b>,890,21,32\nOak,750,27,29\n")
    report = tmp_path / "report.html"
    result = run(
        "evaluatecounts", INPUT=table, COUNT_FIELD="found", TRUTH_FIELD="truth", REPORT=report
    )
    assert (result["MAE"], result["TCDCA"]) == (6.5, 0.5)
    page = report.read_text(encoding="utf-8")
    assert "&lt;b&gt;Elm" in page
    assert "50.0%" in page


@pytest.mark.parametrize(("truth", "message"), [(None, "fill in the true"), (-1, "negative")])
def test_no_usable_truth_is_explained(run, truth, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("evaluatecounts", INPUT=routes([500], trees=[3], truth=[truth]), TRUTH_FIELD="truth")
