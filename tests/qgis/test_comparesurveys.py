import pytest
from layers import legend, reprojected, values
from qgis.core import QgsProcessingException
from roads import counted, row, streets, trees

AVENUE = row(-6, 0, 1000, 100)


def test_two_drives_in_different_crss(run, tmp_path):
    later = [(x + 3, y - 2) for x, y in AVENUE[:10] + AVENUE[15:49]]
    results = run(
        "comparesurveys",
        BEFORE=counted(AVENUE[:30] + AVENUE[31:]),
        BEFORE_ROUTE=streets([(0, 0), (1000, 0)], seen=["right"]),
        AFTER=reprojected(counted(later), "EPSG:4326"),
        AFTER_ROUTE=reprojected(streets([(3, -2), (490, -2)], seen=["right"]), "EPSG:3857"),
        STREETS=streets([(0, 0), (500, 0)], [(500, 0), (1000, 0)]),
        TREES=tmp_path / "trees.gpkg",
    )
    assert [results[name] for name in ("KEPT", "LOST", "NEW", "UNCERTAIN")] == [43, 5, 0, 1]
    found = zip(*(values(results["TREES"], field) for field in ("status", "seen_in", "before_id")))
    assert [row for row in found if row[0] != "kept"] == [
        *(("lost", "before", feature) for feature in range(11, 16)),
        ("uncertain", "after", None),
    ]
    assert values(results["SEGMENTS"], "change") == [-5, None]
    assert legend(results["TREES"])[:2] == ["Lost", "New"]


def test_two_inventories_need_no_lines(run):
    results = run("comparesurveys", BEFORE=trees(AVENUE[1:]), AFTER=trees(AVENUE[:-2]))
    assert (results["LOST"], results["NEW"]) == (2, 1)


@pytest.mark.parametrize(
    ("later_route", "message"),
    [(None, "counted on a drive"), (streets([(1000, 0), (0, 0)], seen=["right"]), "no roadside")],
)
def test_drives_that_cannot_be_compared(run, later_route, message):
    with pytest.raises(QgsProcessingException, match=message):
        run(
            "comparesurveys",
            BEFORE=counted(AVENUE),
            BEFORE_ROUTE=streets([(0, 0), (1000, 0)], seen=["right"]),
            AFTER=counted(row(9, 0, 1000, 7)),
            AFTER_ROUTE=later_route,
        )
