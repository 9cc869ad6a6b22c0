from datetime import date

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.inventory.names.taxa import Taxa
from streettrees.inventory.stature import GROWN, SLIGHT, UNKNOWN, by_record

METRIC, AMERICAN, EITHER = ("cm",), ("in",), ("cm", "in")
LETTERS = {SLIGHT: "s", UNKNOWN: "?", GROWN: "G"}


def statures(table, usual=METRIC):
    columns = {field: Taxa.of(np.array(texts, object)) for field, texts in table.items()}
    rows = len(next(iter(table.values())))
    found = by_record(columns, columns.__getitem__, rows, date(2024, 6, 1), usual)
    return "".join(LETTERS[stature] for stature in found)


@pytest.mark.parametrize(
    ("field", "texts", "usual", "right"),
    [
        (
            "DATE_PLANTED",
            ["2023-11-02", "2012-04-01", "3/5/1988", "", "1970-01-01"],
            METRIC,
            "s?G??",
        ),
        ("Pflanzjahr", ["2022", "1975", "0"], METRIC, "sG?"),
        ("planned_planting_date", ["2022", "1975"], METRIC, "??"),
        ("Baumhöhe", ["2,5", "5", "18", "0"], METRIC, "s?G?"),
        ("HAUTEUR (m)", ["2", "12"], AMERICAN, "sG"),
        ("boomhoogteklasse", ["tot 6 m.", "9 tot 12 m.", "0 - 18 m.", "<18 m"], METRIC, "?G??"),
        ("height", ["01-15", "15-30", "30-45"], AMERICAN, "s?G"),
        ("height", ["2", "9", "40"], EITHER, "s?G"),
        ("height_ft", ["9", "30"], METRIC, "sG"),
        ("height_cm", ["180", "1200"], METRIC, "sG"),
        ("height", ["180", "250", "40"], METRIC, "???"),
        ("height_class", ["1", "9"], METRIC, "??"),
        ("mature_height", ["20"], METRIC, "?"),
        ("wire height", ["9"], METRIC, "?"),
        ("Diameter Breast Height", ["9"], METRIC, "?"),
        ("KRONENDURCHMESSER", ["1", "3", "9"], METRIC, "s?G"),
        ("AgeClass", ["Newly planted", "Y", "Semi-mature", "Over mature"], METRIC, "ss?G"),
        ("STADE DE DEVELOPPEMENT", ["Jeune (arbre)", "Adulte", ""], METRIC, "sG?"),
        ("Altersklasse", ["Jungbaum", "Altbaum", "30"], METRIC, "sG?"),
        ("Standalter", ["2", "11", "64", "2023"], METRIC, "s?G?"),
        ("street", ["Young Street", "Old Road"], METRIC, "??"),
    ],
)
def test_a_record_tells_a_whip_from_a_grown_tree(field, texts, usual, right):
    assert statures({field: texts}, usual) == right


def test_a_replanted_site_that_keeps_its_old_height_may_hold_a_whip():
    assert statures({"height": ["20", "20"], "year_planted": ["2023", "2010"]}) == "sG"


@given(st.lists(st.text(max_size=12), min_size=1, max_size=5))
def test_no_text_makes_a_recent_planting_grown(texts):
    table = dict.fromkeys(["height", "age", "crown spread", "planted"], texts)
    assert set(statures({**table, "plantjaar": ["2024"] * len(texts)})) == {"s"}
