from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import resurveys
from streettrees.change.by_street import change_by_street, compared_length
from streettrees.change.comparison import Survey, compare
from streettrees.geometry.shapes import Shapes
from streettrees.inventory.stature import GROWN, SLIGHT, UNKNOWN
from streettrees.streets.coverage import Surveyed

AVENUE = np.column_stack([np.arange(5, 2000, 10.0), np.full(200, -6.0)])


def road(*marks):
    return Shapes.of_parts(1, [np.array([(a, 0.0), (b, 0)]) for a, b in zip(marks, marks[1:])])


def inventory(xy):
    return Survey(xy, np.full(len(xy), np.nan), np.full(len(xy), np.nan))


def drive(xy, marks=(0, 2000), seen="right"):
    return replace(inventory(xy), route=Surveyed(road(*marks), np.full(len(marks) - 1, seen)))


def but(*rows):
    return np.delete(AVENUE, list(rows), axis=0)


def tally(*surveys, **options):
    return Counter(compare(*surveys, **options).status.tolist())


@pytest.mark.parametrize("misses", [0.03, 0.1])
def test_drives_with_misses_and_drift_cry_no_wolf_yet_find_a_felled_row(misses):
    survey = partial(resurveys.drawn, misses=misses)
    counts = sum((resurveys.trial(seed, survey) for seed in range(4)), Counter())
    assert counts["lost"] + counts["new"] < 0.02 * counts["kept"]
    assert counts["rows found"] > 0.7 * counts["rows"]


def test_an_offset_of_more_than_half_the_spacing_is_told_by_the_gaps():
    trees = but(*range(0, 200, 7), *range(0, 200, 11))
    drift = np.column_stack([7 + 3 * np.sin(trees[:, 0] / 300), np.full(len(trees), 3)])
    found = compare(drive(trees), drive(trees + drift))
    assert found.before.tolist() == found.after.tolist() == list(range(len(trees)))
    assert found.shift_m == pytest.approx(np.hypot(*drift.T), abs=1.5)


@pytest.mark.parametrize("seed", range(5))
def test_a_drive_that_a_wrong_clock_misplaced_changes_nothing(seed):
    trees = AVENUE[np.random.default_rng(seed).random(200) < 0.3]

    def audited(metres):
        reviewed = replace(
            drive(np.add(trees[1:], (metres, 0))), confirmed=np.ones(len(trees) - 1, bool)
        )
        loose = replace(reviewed, error_m=np.full(len(trees) - 1, 100.0))
        return tally(inventory(trees), loose, miss_rate=0)

    assert audited(0)["kept"] == len(trees) - 1
    assert set(audited(70)) == {"uncertain"}


def test_a_row_is_lost_but_a_tree_that_either_drive_lacks_is_uncertain():
    before, after = but(10, 70, 150), but(30, 90, 180, *range(50, 55))
    assert tally(drive(before), drive(after)) == {"kept": 189, "lost": 5, "uncertain": 6}
    assert tally(drive(after), drive(before)) == {"kept": 189, "new": 5, "uncertain": 6}


@pytest.mark.parametrize("missed", [1, 2, 4, 8, 12, 25])
def test_the_misses_of_the_poorer_of_two_drives_are_no_change(missed):
    perfect, poorer = drive(AVENUE), drive(but(*np.linspace(4, 195, missed).astype(int)))
    expected = {"kept": 200 - missed, "uncertain": missed}
    assert tally(perfect, poorer) == tally(poorer, perfect) == expected
    assert tally(perfect, poorer, miss_rate=0)["lost"] == missed


def test_what_a_drive_lacks_of_an_inventory_is_uncertain_unless_it_is_known_to_miss_none():
    surveys = inventory(AVENUE), drive(but(*range(9, 200, 25)))
    assert tally(*surveys)["uncertain"] == tally(*surveys, miss_rate=0)["lost"] == 8


def test_between_inventories_every_difference_is_a_change():
    assert tally(inventory(but(3)), inventory(but(99))) == {"kept": 198, "lost": 1, "new": 1}


def test_a_tree_placed_badly_or_counted_twice_is_no_change():
    after = np.vstack([but(3), AVENUE[[3, 50]] + [(0, -4), (1, 0)]])
    assert tally(inventory(AVENUE), inventory(after)) == {"kept": 199, "uncertain": 3}


def test_only_what_both_saw_is_compared():
    before = drive(np.vstack([AVENUE, AVENUE[::3] * [1, -1]]), seen="both")
    after = drive(but(*range(20, 25))[:95], marks=(0, 1000))
    found = compare(before, after)
    assert Counter(found.status.tolist()) == {"kept": 95, "lost": 5}
    streets = road(0, 500, 1200, 2000)
    metres = compared_length(streets, [before.route, after.route])
    change = change_by_street(found.xy, found.status, streets, metres > 0, 15)
    np.testing.assert_equal(change["change"], [-5, 0, np.nan])
    np.testing.assert_equal(change["kept"], [45, 50, np.nan])
    assert metres == pytest.approx([500, 500, 0], abs=2)


def test_the_two_rows_of_an_avenue_are_not_taken_for_each_other():
    assert tally(drive(AVENUE), drive(AVENUE * [1, -1], seen="left")) == {}


@pytest.mark.parametrize("survey", [drive, inventory])
def test_surveys_without_trees(survey):
    bare = survey(np.empty((0, 2)))
    assert (tally(bare, bare), tally(bare, survey(AVENUE))) == ({}, {"new": 200})


def test_a_confirmed_tree_that_the_inventory_lacks_is_new():
    unlisted = list(range(3, 200, 7))
    listed, counted = inventory(but(*unlisted)), drive(AVENUE)
    assert tally(listed, counted)["new"] == 0
    reviewed = replace(counted, confirmed=np.ones(200, bool))
    assert tally(listed, reviewed) == {"kept": 171, "new": 29}
    assert tally(drive(listed.xy), reviewed)["new"] == 0  # the earlier drive may have missed them


def test_pictures_decide_on_single_trees_and_on_rows():
    def look(places, statures, progress):
        return np.where(places[:, 0] < 1000, "in plain view", "hidden")

    offset = np.array([2.4, 1.3])
    later = replace(drive(but(10, 50, *range(120, 130)) + offset), look=look)
    found = compare(inventory(AVENUE), later)
    assert Counter(found.status.tolist()) == {"kept": 188, "lost": 2, "uncertain": 10}
    assert found.other_xy[found.status == "lost"] == pytest.approx(AVENUE[[10, 50]] + offset)


def test_the_pictures_are_searched_for_a_tree_of_its_earlier_size():
    def look(places, statures, progress):
        sought.extend(statures)
        return np.full(len(places), "hidden")

    sought, sizes = [], np.linspace(3, 60, 199)
    before, after = (replace(drive(but(n)), dbh_cm=sizes, look=look) for n in (90, 10))
    compare(before, after)
    assert sought == [SLIGHT, UNKNOWN]
    sought.clear()
    sizes, recorded = np.where(np.arange(200) == 10, 30, np.nan), np.full(200, SLIGHT)
    recorded[90] = GROWN
    listed = replace(inventory(AVENUE), dbh_cm=sizes, stature=recorded)
    compare(listed, replace(drive(but(10, 50, 90)), look=look))
    assert sought == [GROWN, SLIGHT, GROWN]


def test_what_another_detector_finds_is_no_planting():
    before, after = drive(but(*range(50, 60))), replace(drive(AVENUE), counter="newer")
    assert tally(before, after) == tally(after, before) == {"kept": 190, "uncertain": 10}


def test_trees_beyond_the_other_inventory_are_neither_lost_nor_new():
    half = replace(inventory(AVENUE[1:100]), sites=AVENUE[1:100])
    assert tally(inventory(AVENUE), half) == {"kept": 99, "lost": 1}
    assert tally(half, inventory(AVENUE)) == {"kept": 99, "new": 1}


def test_a_sapling_where_a_large_tree_stood_is_a_replacement():
    before, after = (replace(inventory(AVENUE), dbh_cm=np.full(200, 60.0)) for _ in range(2))
    after.dbh_cm[7] = 6
    assert tally(before, after) == {"kept": 199, "lost": 1, "new": 1}


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_the_order_of_trees_and_of_segments_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    marks = range(0, 2001, 100)
    seen = (AVENUE[rng.random(200) > 0.15] for _ in range(2))
    surveys = [drive(xy + rng.normal(0, 0.7, xy.shape) + rng.normal(0, 2, 2), marks) for xy in seen]
    route = Surveyed(
        Shapes.of_parts(1, rng.permutation(road(*marks).parts())), np.full(20, "right")
    )
    shuffled = [replace(s, xy=rng.permutation(s.xy), route=route) for s in surveys]
    plain, other = compare(*surveys), compare(*shuffled)
    assert (plain.xy.tolist(), plain.status.tolist()) == (other.xy.tolist(), other.status.tolist())
    for rows in plain.before, plain.after:
        assert len(set(rows[rows >= 0])) == np.count_nonzero(rows >= 0)
