"""Tables without geometry, as portals publish them and people save them."""

import csv
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from osgeo import gdal, ogr
from qgis.core import QgsCoordinateTransformContext, QgsProcessingException, QgsVectorLayer

from street_trees.processing_provider.layers.crs import Ground
from street_trees.processing_provider.layers.tables import placing
from street_trees.ui.layer_edits import features_of
from streettrees.errors import UserError
from streettrees.progress import SILENT

PLACES = np.array([(16.371 + n / 5000, 48.2085 + n / 8000) for n in range(6)]).round(6)


def hexadecimal(x, y):
    return ogr.CreateGeometryFromWkt(f"POINT ({x} {y})").ExportToWkb(ogr.wkbNDR).hex().upper()


def sexagesimal(degrees, hemisphere):
    minutes, seconds = divmod(degrees % 1 * 3600, 60)
    return f"{int(degrees)}°{minutes:.0f}'{seconds:.5f}\"{hemisphere}"


FORMS = {
    "numbers": (["lon", "lat"], lambda x, y: [x, y]),
    "decimal commas": (["Länge", "Breite"], lambda *xy: [str(v).replace(".", ",") for v in xy]),
    "commas in names": (["Lon, WGS 84", "Lat, WGS 84"], lambda x, y: [x, y]),
    "minutes": (["lon", "lat"], lambda x, y: [sexagesimal(x, "E"), sexagesimal(y, "N")]),
    "pair": (["geo_point_2d"], lambda x, y: [f"{y}, {x}"]),
    "wkt": (["SHAPE"], lambda x, y: [f"POINT ({x} {y})"]),
    "ewkt": (["geom"], lambda x, y: [f"SRID=4326;POINT({x} {y})"]),
    "wkb": (["the_geom"], lambda x, y: [hexadecimal(x, y)]),
    "geojson": (["geo_shape"], lambda *xy: [json.dumps({"coordinates": xy, "type": "Point"})]),
}
TITLES = [[], [["Trees of Vienna"], []], [["Trees", "exported in May"]], [["# a"], ["# b"], []]]


def rows_of(form):
    header, cells = FORMS[form]
    rows = [[*cells(x, y), f"T{n}", "Tilia cordata"] for n, (x, y) in enumerate(PLACES.tolist())]
    return [[*header, "id", "species"], *rows]


def written(path, rows, separator=","):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(rows)
    return path


def workbook(path, **sheets):
    book = gdal.GetDriverByName("XLSX").Create(str(path), 0, 0, 0, gdal.GDT_Unknown)
    for name, rows in sheets.items():
        sheet = book.CreateLayer(name)
        for n in range(max(map(len, rows))):
            sheet.CreateField(ogr.FieldDefn(f"Field{n + 1}"))
        for cells in rows:
            row = ogr.Feature(sheet.GetLayerDefn())
            for n, cell in enumerate(cells):
                row.SetField(n, str(cell))
            sheet.CreateFeature(row)
    book.Close()
    return path


def read(layer):
    layer = layer if isinstance(layer, QgsVectorLayer) else QgsVectorLayer(str(layer))
    return features_of(layer, Ground(QgsCoordinateTransformContext(), SILENT))


def assert_clean(layer):
    trees = read(layer)
    assert trees.crs.authid() == "EPSG:4326"
    assert trees.own_shapes.xy == pytest.approx(PLACES, abs=1e-7)
    assert trees.texts("id").tolist() == [f"T{n}" for n in range(len(PLACES))]


@pytest.mark.parametrize("form", FORMS)
@settings(max_examples=6)
@given(title=st.sampled_from(TITLES), separator=st.sampled_from(",;\t"), padded=st.booleans())
def test_every_spelling_gives_the_same_trees(tmp_path_factory, form, title, separator, padded):
    rows = rows_of(form)
    title = [line + [""] * padded * (len(rows[0]) - len(line)) for line in title]
    assert_clean(written(tmp_path_factory.mktemp("table") / "trees.csv", title + rows, separator))


@pytest.mark.parametrize("form", ["numbers", "decimal commas", "wkt", "wkb", "geojson"])
def test_gdal_places_a_csv_file_by_itself(tmp_path, monkeypatch, form):
    trees = read(written(tmp_path / "trees.csv", rows_of(form), ";"))
    monkeypatch.delattr(placing, "_parsed")
    assert trees.own_shapes.xy == pytest.approx(PLACES)


@pytest.mark.parametrize("title", TITLES)
def test_a_workbook_is_read_from_the_sheet_that_has_positions(tmp_path, title):
    notes = [["about", "version"], ["Exported", 1]]
    assert_clean(workbook(tmp_path / "book.xlsx", notes=notes, trees=title + rows_of("numbers")))


def test_two_sheets_with_positions_are_listed(run, tmp_path):
    trees = rows_of("numbers")
    book = workbook(tmp_path / "book.xlsx", notes=[["Exported"]], old=trees[:3], new=trees)
    with pytest.raises(QgsProcessingException, match=r"“old”, “new”.*layername=new"):
        run("kdr", INPUT=book)
    assert_clean(f"{book}|layername=new")


@pytest.mark.parametrize("form", FORMS)
def test_a_bad_first_row_is_the_only_one_without_a_position(tmp_path, form):
    header, *rows = rows_of(form)
    trees = read(written(tmp_path / "trees.csv", [header, ["unknown"] * len(header), *rows]))
    assert trees.own_shapes.owner.tolist() == list(range(1, len(PLACES) + 1))


def test_an_unsaved_edit_of_a_coordinate_counts(tmp_path):
    rows = rows_of("numbers")
    rows[1][0] = 17
    layer = QgsVectorLayer(str(written(tmp_path / "trees.csv", rows)))
    layer.startEditing()
    layer.changeAttributeValue(1, 0, str(PLACES[0, 0]))
    assert_clean(layer)


def test_a_titled_table_keeps_its_fields_in_outputs(run, tmp_path):
    path = written(tmp_path / "trees.csv", [["Trees of Vienna"], [], *rows_of("numbers")], ";")
    updated = run("comparesurveys", BEFORE=path, AFTER=path, UPDATED="memory:")["UPDATED"]
    assert [tree["id"] for tree in updated.getFeatures()] == [f"T{n}" for n in range(len(PLACES))]


def test_a_heading_may_be_a_year_but_a_row_of_data_is_no_header(tmp_path):
    header, *rows = rows_of("wkt")
    assert_clean(written(tmp_path / "years.csv", [[*header, 2019], *([*row, 1] for row in rows)]))
    bare = read(written(tmp_path / "bare.csv", [[*row, 1] for row in rows]))
    assert bare.own_shapes.xy == pytest.approx(PLACES)


@pytest.mark.parametrize("geometry", ["SHAPE", "WKT"])
@pytest.mark.parametrize(
    ("spoilt", "cause"), [("T3\0,", "NUL"), ('T3,"', "quotation mark"), ('"T3\n"4",', "quotation")]
)
def test_a_line_that_would_hide_data_is_named(tmp_path, geometry, spoilt, cause):
    path = written(tmp_path / "trees.csv", rows_of("wkt"))
    path.write_text(path.read_text().replace("T3,", spoilt).replace("SHAPE", geometry))
    with pytest.raises(UserError, match=f"Line 5 .*{cause}"):
        read(path)


def test_harmless_nuls_and_quotes_are_passed_over(tmp_path):
    header, *rows = rows_of("numbers")
    rows[1][-1], rows[2][-1] = 'Tilia\n"Greenspire"; young', "SIZE"
    path = written(tmp_path / "trees.csv", [header, *rows], ";")
    path.write_text(path.read_text().replace("SIZE", '12" lime') + "\n\0\0\0")
    assert_clean(path)
