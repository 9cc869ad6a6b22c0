import csv
from collections import Counter
from unittest.mock import Mock

import pytest
from layers import EAST, NORTH, legend, opened, reprojected, values
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsRectangle, edit
from roads import counted, row, streets, trees

from street_trees.processing_provider.layers import geopackage, outputs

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


def audit(run, tmp_path, suffix="gpkg", **outputs):
    """Five listed trees were felled in a row, two are unlisted, and the drive ends at 800 m."""
    listed = [place for n, place in enumerate(AVENUE) if n not in (30, 60)]
    inventory = trees(
        [*listed, (500, -20), (505, -20)],
        asset_id=[f"A{n}" for n in range(100)],
        species=["Acer rubrum"] * 98 + ["Vacant site", "Stump"],
        status=["active"] * 100,
        dbh_cm=[30.0] * 100,
    )
    found = [(x + 2, y + 1) for x, y in AVENUE[:10] + AVENUE[15:80]]
    verdicts = [None if x == 607 else "accepted" for x, _ in found]
    drive = counted(found, review=verdicts, dbh_cm=[34.0] * 75, date=["2026-06-01"] * 75)
    route = streets([(2, 1), (800, 1)], seen=["right"])
    files = {name: tmp_path / f"{name}.{suffix}" for name in ("TREES", "SEGMENTS", "UPDATED")}
    inputs = {"BEFORE": inventory, "AFTER": drive, "AFTER_ROUTE": route}
    return inventory, run("comparesurveys", **inputs, **{**files, **outputs})


def test_an_inventory_is_updated_and_loses_no_record_or_value(run, tmp_path):
    inventory, results = audit(run, tmp_path)
    counts = ("KEPT", "LOST", "NEW", "UNCERTAIN", "NOT_COMPARED", "BEFORE_VACANT_COUNT")
    assert [results[name] for name in counts] == [73, 5, 1, 1, 20, 1]
    updated = opened(results["UPDATED"])
    for field in inventory.fields().names():
        assert values(updated, field) == [*values(inventory, field), None]
    assert values(updated, "audit_status") == [
        *["kept"] * 10, *["lost"] * 5, *["kept"] * 63, *["not compared"] * 20,
        "no tree", "no tree", "new",
    ]  # fmt: skip
    assert values(updated, "audit_dbh_cm")[9:11] == [34, None]
    assert (values(updated, "audit_date")[0], values(updated, "audit_view")[90]) == (
        "2026-06-01",
        "not passed",
    )
    new = updated.getGeometry(101).asPoint()
    assert (new.x() - EAST, new.y() - NORTH) == pytest.approx(AVENUE[30], abs=0.01)
    lost = zip(*(values(results["TREES"], f) for f in ("status", "asset_id", "species")))
    assert next(lost) == ("lost", "A10", "Acer rubrum")


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "csv", "xlsx"])
def test_an_updated_inventory_is_an_inventory_of_what_stands(run, tmp_path, suffix):
    updated = audit(run, tmp_path, suffix)[1]["UPDATED"]
    again = run("comparesurveys", BEFORE=updated, AFTER=updated, UPDATED="memory:")
    assert (again["KEPT"], again["LOST"], again["UPDATED"].featureCount()) == (98 - 5 + 1, 0, 101)


@pytest.mark.parametrize("suffix", ["gpkg", "shp", "csv"])
def test_next_years_audit_of_other_streets_keeps_this_years_findings(run, tmp_path, suffix):
    updated = audit(run, tmp_path, suffix)[1]["UPDATED"]
    for year, first in (2027, 70), (2028, 90):
        places = AVENUE[first:]
        known = {"dbh_cm": year - 1990.0, "date": f"{year}-06-01"}
        drive = counted(places, **{name: [value] * len(places) for name, value in known.items()})
        route = streets([(10 * first, 0), (1000, 0)], seen=["right"])
        inputs = {"BEFORE": updated, "AFTER": drive, "AFTER_ROUTE": route}
        updated = run("comparesurveys", **inputs, UPDATED=tmp_path / f"{year}.gpkg")["UPDATED"]
    sheet = run("exporttrees", INPUT=updated, FORMAT="itree")["SHEET"]
    dates, diameters = values(sheet, "Date"), values(sheet, "DBH 1 (cm)")
    found = [(date[:4], float(cm)) for date, cm in zip(dates, diameters)]
    assert Counter(found) == {("2026", 34): 64, ("2027", 37): 20, ("2028", 38): 10}


def test_new_trees_of_a_table_get_its_coordinates(run, tmp_path):
    rows = [f"{n},Tilia,{-71.1 + n / 5000},42.3\n" for n in range(6)]
    for name, listed in (("old", rows[:5]), ("new", rows)):
        (tmp_path / f"{name}.csv").write_text("id,species,lon,lat\n" + "".join(listed))
    old, new, updated = (tmp_path / f"{name}.csv" for name in ("old", "new", "updated"))
    run("comparesurveys", BEFORE=old, AFTER=new, UPDATED=updated)
    with updated.open(encoding="utf-8-sig") as file:
        last = list(csv.DictReader(file))[-1]
    assert (last["audit_status"], last["audit_species"]) == ("new", "Tilia")
    assert (float(last["lon"]), float(last["lat"])) == (-71.099, 42.3)


def test_vacant_sites_are_lost_trees_and_another_district_is_not(run):
    before = trees(AVENUE, species=["Tilia"] * 100)
    after = trees(AVENUE[:40], species=["Tilia"] * 30 + ["Vacant site", "Stump"] * 5)
    results = run("comparesurveys", BEFORE=before, AFTER=after)
    assert (results["KEPT"], results["LOST"], results["NOT_COMPARED"]) == (30, 10, 60)


def test_drives_counted_by_different_detectors_show_no_planting(run):
    route = streets([(0, 0), (1000, 0)], seen=["right"])

    def new_trees(earlier_counter):
        before = counted(AVENUE[:40] + AVENUE[50:], **earlier_counter)
        after = counted(AVENUE, counter=["3/keen"] * 100)
        drives = {"BEFORE": before, "BEFORE_ROUTE": route, "AFTER": after, "AFTER_ROUTE": route}
        return run("comparesurveys", **drives)["NEW"]

    assert new_trees({"counter": ["3/keen"] * 90}) == 10
    assert new_trees({"counter": ["3/other"] * 90}) == new_trees({}) == 0


@pytest.mark.parametrize("output", ["TREES", "UPDATED"])
def test_a_city_written_in_bulk_is_the_same_layer(run, tmp_path, monkeypatch, output):
    plain = audit(run, tmp_path / "plain")[1][output]
    monkeypatch.setattr(outputs, "BULK", 0)
    monkeypatch.setattr(geopackage, "fill", fill := Mock(wraps=geopackage.fill))
    bulk = audit(run, tmp_path / "bulk", **{output: tmp_path / "it's.gpkg"})[1][output]
    plain, bulk = opened(plain), opened(bulk)
    assert fill.call_count == 2

    def contents(layer):
        window = QgsRectangle(EAST, NORTH - 50, EAST + 1000, NORTH + 50)
        rows = [(tree.attributes(), tree.geometry().asWkt()) for tree in layer.getFeatures(window)]
        described = layer.fields().names(), layer.attributeAliases(), legend(layer), layer.crs()
        return sorted(rows), described, layer.featureCount(), layer.hasSpatialIndex()

    assert contents(bulk) == contents(plain)
    with edit(bulk):
        bulk.deleteFeature(1)
    assert bulk.featureCount() == plain.featureCount() - 1


@pytest.mark.parametrize("suffix", ["csv", "gpkg", "shp", "geojson"])
def test_awkward_records_are_copied_in_bulk_as_they_are_singly(run, tmp_path, monkeypatch, suffix):
    rows = [
        f"{20 - 3 * n},Tilia,{['', 'Öl; it', '007'][n % 3]},{n or ''},POINT ({-71 + n / 5000} 42)"
        for n in range(6)
    ]
    for name, listed in (("old", rows[:5]), ("new", rows)):
        header = "fid,species,a note,height,geom"
        (tmp_path / f"{name}.csv").write_text("\n".join([header, *listed]), "utf-8")
    old = tmp_path / f"old.{suffix}"
    if suffix != "csv":
        options = ["GEOM_POSSIBLE_NAMES=geom", "KEEP_GEOM_COLUMNS=NO", "AUTODETECT_TYPE=YES"]
        table = gdal.OpenEx(str(tmp_path / "old.csv"), open_options=options)
        gdal.VectorTranslate(str(old), table, options="-a_srs EPSG:4326 -nlt POINT")

    def updated(bulk):
        monkeypatch.setattr(outputs, "BULK", bulk)
        files = {"BEFORE": old, "AFTER": tmp_path / "new.csv", "UPDATED": tmp_path / f"{bulk}.gpkg"}
        layer = opened(run("comparesurveys", **files)["UPDATED"])
        trees = [(tree.attributes(), tree.geometry().asWkt()) for tree in layer.getFeatures()]
        return layer.fields().names(), trees

    singly = updated(100)
    assert len(singly[1]) == 6
    assert updated(0) == singly
