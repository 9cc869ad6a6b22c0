from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

from streettrees.diversity.cells import Cells, grid, zones
from streettrees.diversity.indices import SAMPLE, Tally, describe
from streettrees.diversity.mapping import intervals, within_cells
from streettrees.errors import UserError
from streettrees.geometry.shapes import Shapes


def one_cell(taxa):
    return Tally.of(np.zeros(len(taxa), int), np.array(taxa), 1)


def test_the_fields_of_a_full_a_small_and_an_empty_cell():
    cell = np.array([0] * 11 + [2] * 2)
    taxon = np.array([0] * 5 + [1] * 5 + [-1] + [1] * 2)
    fields = describe(Tally.of(cell, taxon, 3), np.array(["Acer", "Tilia"]))
    assert fields.pop("dominant").tolist() == ["Acer", None, "Tilia"]
    expected = {
        "trees": [10, 0, 2],
        "richness": [2, 0, 1],
        "shannon": [np.log(2), np.nan, 0],
        "simpson": [0.5, np.nan, 0],
        "shannon_std": [np.log(2), np.nan, np.nan],
        "dominant_share": [0.5, np.nan, 1],
    }
    for name, values in expected.items():
        np.testing.assert_allclose(fields[name], values, err_msg=name)


@given(st.lists(st.integers(0, 5), min_size=SAMPLE, max_size=SAMPLE + 3))
def test_shannon_std_is_the_mean_over_all_samples(taxa):
    brute = np.mean([entropy(np.bincount(sample)) for sample in combinations(taxa, SAMPLE)])
    assert one_cell(taxa).shannon_std()[0] == pytest.approx(brute)


def test_shannon_std_does_not_follow_the_number_of_trees_as_shannon_does():
    rng = np.random.default_rng(0)
    cell = np.repeat(np.arange(600), rng.integers(10, 300, 600))
    tally = Tally.of(cell, rng.zipf(1.5, len(cell)) % 60, 600)
    assert np.corrcoef(tally.trees(), tally.shannon())[0, 1] > 0.6
    assert abs(np.corrcoef(tally.trees(), tally.shannon_std())[0, 1]) < 0.1


@given(st.lists(st.integers(0, 8), min_size=1, max_size=60))
def test_intervals_hold_the_estimate_and_widen_with_doubt(taxa):
    tally = one_cell(taxa)
    sure, unsure = intervals(tally), intervals(tally, [one_cell([0] * len(taxa))])
    for name, value in (("shannon", tally.shannon()), ("simpson", tally.simpson())):
        low, high = f"{name}_low", f"{name}_high"
        assert 0 <= unsure[low] <= sure[low] <= value <= sure[high] <= unsure[high]


def test_intervals_cover_the_population():
    shares = np.array([0.5, 0.2, 0.15, 0.1, 0.05])
    taxon = np.random.default_rng(0).choice(5, 400 * 200, p=shares)
    found = intervals(Tally.of(np.repeat(np.arange(400), 200), taxon, 400))
    for name, true in (("shannon", entropy(shares)), ("simpson", 1 - shares @ shares)):
        assert 0.92 < np.mean((found[f"{name}_low"] < true) & (true < found[f"{name}_high"])) < 0.99


@given(st.lists(st.tuples(*[st.integers(-2000, 2000)] * 2), min_size=1, max_size=30))
def test_each_tree_lies_in_its_square_whose_edges_are_multiples(points):
    xy = np.array([*points, (np.nan, np.nan)])
    cells, squares = grid(xy, 250)
    corners = np.array([ring[0] for ring in squares.parts()])
    assert cells.tree.tolist() == list(range(len(points)))
    assert (corners[cells.cell] == xy[:-1] // 250 * 250).all()
    assert len(np.unique(corners, axis=0)) == cells.count


def test_a_tree_counts_in_each_overlapping_zone_and_is_named_by_the_first():
    square = np.array([[0, 0], [10, 0], [10, 10], [0, 10], [0, 0]], float)
    polygons = Shapes.of_parts(2, [square, square + 5, square + 99])
    cells = zones(np.array([[1, 1], [7, 7], [50, 50.0]]), polygons)
    tally, taxa = within_cells(np.zeros(len(cells.tree), int), cells, 3)
    assert tally.trees().tolist() == [2, 1, 0]
    assert taxa.labels().tolist() == ["Cell 1 taxon 1", "Cell 1 taxon 1", None]


def test_only_cells_with_enough_usable_trees_are_scored():
    cells = Cells(np.arange(6), np.array([0, 0, 1, 1, 2, 2]), 3)
    scored, numbers = cells.scored(np.arange(6) != 2, 2)
    assert (scored.tree.tolist(), scored.cell.tolist()) == ([0, 1, 4, 5], [0, 0, 1, 1])
    assert numbers.tolist() == [0, 2]
    assert cells.sample(3, seed=0).count == 2
    with pytest.raises(UserError, match="larger cells"):
        cells.scored(np.ones(6, bool), 3)
