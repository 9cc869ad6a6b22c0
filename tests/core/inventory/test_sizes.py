"""Trunk sizes among fields and values that look like them. All are made up."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.inventory_reading import Columns
from streettrees.inventory import fields, sizes
from streettrees.inventory.names.taxa import Taxa

TOWN = np.random.default_rng(0).lognormal(np.log(25), 0.6, 2000)  # cm
VETERANS = np.random.default_rng(0).normal(130, 25, 300)
CROWNS = (TOWN / 5).round()
PLACES = (["cm"], ["in"], ["cm", "in"])


def texts(values):
    return np.array(np.round(values, 2).astype(str), object)


def unit(field, values, usual):
    try:
        return sizes.unit_of(field, Taxa.of(texts(values)), usual)
    except sizes.UnknownUnit:
        return None


@pytest.mark.parametrize(
    ("field", "values", "usual", "expected"),
    [
        ("dbh", VETERANS / 2.54, ["in"], None),
        ("dbh", TOWN[:30] / 20, ["in"], None),  # saplings in inches
        ("circonferenza", VETERANS * np.pi, ["cm"], None),
        ("dbh", TOWN * 4.5, ["cm"], None),  # a young suburb in millimetres
        ("perimetro", np.append(TOWN / 100, TOWN[:60]) * np.pi, ["cm"], "girth m"),
        ("DBH", np.ceil(TOWN / 15), ["cm"], None),  # the numbers of classes
        ("diameter", CROWNS, ["cm"], None),
        ("diameter_m", CROWNS, ["cm"], None),
    ],
)
def test_a_unit_is_asked_for_rather_than_mistaken(field, values, usual, expected):
    assert unit(field, values, usual) == expected


@given(st.floats(18, 45), st.floats(0.45, 0.75), st.sampled_from(["cm", "mm", "m"]))
def test_no_towns_metric_trunks_get_another_unit(median, spread, true):
    trunks = median * (TOWN / 25) ** (spread / 0.6)
    for usual in PLACES:
        assert unit("dbh", trunks / sizes.CM_IN[true], usual) in (true, None)


@pytest.mark.parametrize("other", ["diam_chiom", "DIAM_COUR", "diametro", "Baumscheibe_Durchm"])
def test_a_crown_is_no_trunk_although_more_rows_have_one(other):
    trunks = texts(TOWN)
    trunks[::2] = ""
    table = Columns({other: texts(CROWNS), "diam_tronc": trunks}, slice(None))
    assert fields.size_field(table) == "diam_tronc"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["30-40", "12-9-8", "40-30", "21", "33"], [50, 17, 50, 21, 33]),
        (["30-40", "10-20", "20-30", "12-07", "21"], [35, 15, 25, 9.5, 21]),
        (["30, 40", "3 x 20", "12 @ 3 ft", "999"], [50, *[np.nan] * 3]),
    ],
)
def test_stems_are_told_from_classes(values, expected):
    found = sizes.sizes_of(Taxa.of(np.array(values, object)))
    assert found == pytest.approx(expected, nan_ok=True)
