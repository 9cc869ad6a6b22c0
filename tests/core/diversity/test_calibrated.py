"""The default method on the default encoder's scale."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.diversity.appearances import Appearances, Scale
from streettrees.diversity.calibrated.scale import calibrated_appearances
from streettrees.diversity.cells import Cells
from streettrees.diversity.estimate import estimate
from streettrees.diversity.indices import Tally
from streettrees.diversity.naming.answers import Answers
from streettrees.diversity.vectors import unit
from streettrees.errors import UserError

INDICES = ("richness", "shannon", "simpson", "shannon_std")


def made_up(trees, genera, noise=0.5, scale=Scale.CALIBRATED, seed=0):
    rng = np.random.default_rng(seed)
    genus, xy = rng.integers(genera, size=trees), rng.uniform(0, 300, (trees, 2))
    vectors = rng.standard_normal((genera, 768))[genus] + noise * rng.standard_normal((trees, 768))
    return calibrated_appearances(unit(vectors.astype(np.float32)), xy, scale), xy, genus


def in_one_cell(count):
    return Cells(np.arange(count), np.zeros(count, int), 1)


def naming(genus, known):
    texts = np.where(known, np.char.add("Genus", genus.astype(str)), "").astype(object)
    return replace(Answers.none(len(genus)), recorded=texts)


@pytest.mark.parametrize("trees", [40, 900])
def test_distinct_genera_give_their_indices_without_names(trees):
    appearances, xy, genus = made_up(trees, 7)
    found = estimate(appearances, xy, in_one_cell(trees), Answers.none(trees))
    true = in_one_cell(trees).tally(genus)
    for index in INDICES:
        assert found.cells[index].tolist() == pytest.approx(getattr(true, index)(), abs=0.03)
    assert (len(found.taxa.names), *found.cells["evidence"]) == (7, "calibrated")


@given(st.sampled_from([1, 2, 9, 10, 37, 450]), st.integers(1, 12), st.sampled_from(Scale))
def test_with_every_tree_named_the_map_is_the_inventorys(trees, genera, scale):
    appearances, xy, genus = made_up(trees, genera, noise=9, scale=scale)
    cells = Cells(np.arange(trees), 2 * (np.arange(trees) % 11 == 10), 3)
    found = estimate(appearances, xy, cells, naming(genus, True)).cells
    for index in INDICES:
        np.testing.assert_allclose(found[index], getattr(cells.tally(genus), index)(), atol=1e-5)
    assert found["evidence"][:2].tolist() == ["calibrated", None]


def test_bare_trees_have_no_indices_until_some_are_named():
    appearances, xy, genus = made_up(60, 5, noise=2, scale=Scale.BARE)
    before, after = (
        estimate(appearances, xy, in_one_cell(60), naming(genus, np.arange(60) < named)).cells
        for named in (0, 12)
    )
    assert (before["trees"], before["evidence"], before["dominant"][0]) == (
        60,
        "insufficient",
        None,
    )
    assert before["richness"].tolist() == [None]
    assert np.isnan([before[name] for name in before if "shannon" in name]).all()
    true = Tally.of(np.zeros(60, int), genus, 1).shannon()
    assert after["shannon_low"] < true < after["shannon_high"]
    assert after["evidence"] == "unconfirmed"


@given(st.integers(1, 30), st.integers(1, 5))
def test_appearances_survive_their_text(trees, groupings):
    rng = np.random.default_rng(trees)
    groups, bare = rng.integers(600, size=(groupings, trees)), rng.random(trees) < 0.5
    written = replace(made_up(trees, 3)[0], groupings=groups, bare=bare)
    texts = written.to_texts()
    read = Appearances.from_texts(texts[::-1])
    assert max(map(len, texts)) < 255  # a shapefile's limit
    assert (read.to_texts()[::-1] == texts).all()
    assert (read.scores[::-1] == written.scores).all()
    assert (read.groupings[:, ::-1] == groups).all()
    assert (read.bare[::-1] == bare).all()


@pytest.mark.parametrize("damage", [lambda t: t[:-8], lambda t: "2" + t[1:], lambda _: "oak"])
def test_a_damaged_or_later_appearance_is_refused(damage):
    with pytest.raises(UserError, match="keeps the answers"):
        Appearances.from_texts(np.array(list(map(damage, made_up(3, 2)[0].to_texts()))))
