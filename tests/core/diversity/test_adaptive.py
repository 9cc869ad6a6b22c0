from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import v_measure_score

from benchmarks import forests
from streettrees.diversity.cells import Cells
from streettrees.diversity.estimate import appearances_of, estimate
from streettrees.diversity.indices import Tally
from streettrees.diversity.metrics import Comparison
from streettrees.diversity.naming.answers import Answers
from streettrees.diversity.vectors import unit


def town(trees=2000, genera=12, signal=0.3, shuffled=False, **looks):
    rng = np.random.default_rng(7)
    forest = forests.planted(trees, genera, rng)
    forest = forest.shuffled(rng) if shuffled else forest
    return forest, unit(forests.simulated(forest, rng, signal, size=96, **looks))


def mapped(vectors, lonlat):
    """With all the trees in one cell."""
    trees = np.arange(len(vectors))
    appearances = appearances_of(vectors, lonlat, default_encoder=False)
    return estimate(appearances, lonlat * 1e5, Cells(trees, 0 * trees, 1), Answers.none(len(trees)))


def taxa_of(forest, vectors):
    return mapped(vectors, forest.lonlat()).taxa


@pytest.mark.parametrize(
    "case",
    [
        {},
        {"signal": 0.15},
        {"shuffled": True, "signal": 0.4},
        {"scene": 0.15, "trees": 4000},
        {"genera": 2, "signal": 0.5},
        {"trees": 80, "genera": 4, "signal": 0.6, "decay": 0},
    ],
    ids=str,
)
def test_genera_are_found_without_labels(case):
    forest, vectors = town(**case)
    assert v_measure_score(forest.genus, taxa_of(forest, vectors).code) > 0.9


def test_a_dominant_genus_stays_whole():
    rng = np.random.default_rng(1)
    forest = forests.planted(3000, 20, rng)
    forest = replace(forest, genus=np.maximum(forest.genus - 9, 0))
    taxa = taxa_of(forest, unit(forests.simulated(forest, rng, 0.3)))
    assert np.mean(taxa.labels() == "Taxon 1") == pytest.approx(
        np.mean(forest.genus == 0), abs=0.02
    )


def test_a_few_rows_of_other_genera_show_that_the_rest_are_one():
    """In all but one town in twelve. Which one turns on rounding, and so on the processor."""
    whole = []
    for rng in map(np.random.default_rng, range(10)):
        forest = forests.planted(2000, 10, rng).dominated(0.85, rng)
        taxa = taxa_of(forest, unit(forests.simulated(forest, rng, 0.3)))
        whole.append(np.mean(taxa.labels()[forest.genus == 0] == "Taxon 1") > 0.97)
    assert sum(whole) >= 7


@pytest.mark.parametrize("noise", [0, 0.02])
def test_neighbours_that_share_a_picture_do_not_split_their_genus(noise):
    forest, vectors = town(signal=0.2)
    twice = forest.where(np.repeat(np.arange(len(vectors)), 2))
    copies = np.repeat(vectors, 2, axis=0)
    copies += noise * np.random.default_rng(0).standard_normal(copies.shape, np.float32)
    assert v_measure_score(twice.genus, taxa_of(twice, unit(copies)).code) > 0.9


@pytest.mark.parametrize("noise", [0, 0.02])
def test_copies_of_one_picture_are_one_taxon(noise):
    forest, vectors = town(300)
    same = vectors[0] + noise * np.random.default_rng(0).standard_normal(vectors.shape, np.float32)
    assert taxa_of(forest, unit(same)).names.tolist() == ["Taxon 1"]


@pytest.mark.parametrize("genera", [1, 12])
def test_the_interval_holds_the_truth_of_a_varied_monoculture_too(genera):
    forest, vectors = town(genera=genera)
    cell = mapped(vectors, forest.lonlat()).cells
    true = Tally.of(np.zeros(len(vectors), int), forest.genus, 1)
    for index in ("shannon", "simpson", "shannon_std"):
        assert cell[f"{index}_low"] <= getattr(true, index)() <= cell[f"{index}_high"]
    assert genera == 1 or cell["shannon_low"] > true.shannon() / 2
    assert cell["evidence"] == "unconfirmed"


def test_three_trees_of_two_kinds():
    vectors = unit(np.array([[1, 0.1, 0], [0, 0.1, 1], [1, 0.12, 0]], np.float32))
    labels = mapped(vectors, np.zeros((3, 2))).taxa.labels()
    assert labels.tolist() == ["Taxon 1", "Taxon 2", "Taxon 1"]


def test_single_trees_of_many_genera_stay_apart():
    rng, genus = np.random.default_rng(0), np.array([0, 0, 0, *range(9)])
    vectors = rng.standard_normal((9, 384))[genus] + 0.2 * rng.standard_normal((12, 384)) + 1
    taxa = mapped(unit(vectors.astype(np.float32)), np.zeros((12, 2))).taxa
    assert v_measure_score(genus, taxa.code) == pytest.approx(1)


def test_distinct_genera_that_only_grow_together_stay_apart():
    rng, park = np.random.default_rng(0), np.arange(400) // 100
    genus = 2 * park + rng.integers(2, size=400)
    vectors = rng.standard_normal((8, 128))[genus] + 0.6 * rng.standard_normal((400, 128))
    lonlat = 0.01 * park[:, None] + rng.uniform(0, 0.002, (400, 2))
    taxa = mapped(unit(vectors.astype(np.float32)), lonlat).taxa
    assert v_measure_score(genus, taxa.code) == pytest.approx(1)


@given(st.integers(1, 40), st.integers(1, 8), st.integers(1, 5))
def test_any_tiny_input_gets_the_same_answer_in_any_row_order(trees, size, places):
    rng = np.random.default_rng(trees)
    photos = unit(rng.standard_normal((trees, size), np.float32))
    vectors, lonlat = photos[rng.integers(trees, size=trees)], rng.integers(places, size=(trees, 2))

    def found(rows):
        labels = mapped(vectors[rows], lonlat[rows] * 1e-4).taxa.labels()
        return sorted(zip(vectors[rows].tolist(), lonlat[rows].tolist(), labels))

    assert found(np.arange(trees)) == found(rng.permutation(trees))
    assert all(label for *_, label in found(np.arange(trees)))


def test_a_town_gets_the_same_taxa_in_any_row_order_and_after_reprojection():
    forest, vectors = town(signal=0.1)
    rows = np.random.default_rng(0).permutation(len(vectors))
    moved = mapped(vectors[rows], forest.lonlat()[rows] + 1e-15).taxa
    assert (moved.code == taxa_of(forest, vectors).code[rows]).all()


@pytest.mark.parametrize("bark", forests.BARKS)
def test_cambridge_with_bark_embeddings(data, bark):
    forest = forests.inventory("cambridge").commonest(50)
    vectors = unit(forests.drawn(forest, forests.bark(bark, "test"), np.random.default_rng(3)))
    cell, code = forest.cells(), taxa_of(forest, vectors).code
    large = Tally.of(cell, code, cell.max() + 1).trees()[cell] >= 10
    cell = np.unique(cell[large], return_inverse=True)[1]
    accuracy = Comparison(cell, code[large], forest.genus[large]).accuracy()
    assert accuracy["shannon_rmse"].value < 0.2
    assert accuracy["rank_correlation"].value > 0.9
