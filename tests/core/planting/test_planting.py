import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.planting.priority import TARGETS, priorities, trees_needed
from streettrees.streets.categories import categorise, trees_per_km


@given(st.integers(0, 999), st.sampled_from(list(TARGETS)))
def test_the_trees_needed_just_reach_the_target(seed, target):
    rng = np.random.default_rng(seed)
    roadside, pool = rng.uniform(20, 400, 60).round(2), np.arange(60) % 20
    trees = rng.poisson(roadside * 0.03).astype(float)
    needed = trees_needed(trees, roadside, pool, target)
    added, had, metres = (np.bincount(pool, values) for values in (needed, trees, roadside))
    assert (needed >= 0).all()
    assert (trees_per_km(had + added, metres, 1) >= TARGETS[target]).all()
    assert target not in categorise(trees_per_km(had + added - 1, metres, 1))[added > 0]
    assert not needed[trees_per_km(trees, roadside, 1) >= TARGETS[target]].any()


def test_unsurveyed_lines_get_neither_trees_nor_rank():
    roadside = np.array([0, 1000, 1000, 1000.0])
    needed = trees_needed(np.array([0, np.nan, 40, 39]), roadside, np.arange(4), "Good")
    np.testing.assert_equal(needed, [np.nan, np.nan, 0, 1])
    np.testing.assert_equal(priorities(needed, roadside)["rank"], [np.nan, np.nan, np.nan, 1])


@pytest.mark.parametrize(
    ("budget", "plant"), [(None, [5, 20, 10]), (0, [0, 0, 0]), (24, [0, 20, 4]), (99, [5, 20, 10])]
)
def test_the_budget_is_spent_from_the_first_rank_down(budget, plant):
    plan = priorities(np.array([5.0, 20, 10]), np.full(3, 900), budget=budget)
    assert (plan["rank"].tolist(), plan["plant"].tolist()) == ([3, 1, 2], plant)


@pytest.mark.parametrize("need", [[35.0, 30, 31], [9000.0, 0, 12], [-1.0, -9, -4]])
def test_need_counts_the_same_in_any_units(need):
    plan = priorities(np.array([8.0, 20, 12]), np.full(3, 900), [np.array(need)])
    assert plan["priority"].tolist() == [16, 10, 12]


def test_of_two_that_need_as_many_the_barer_comes_first():
    assert priorities(np.array([8.0, 8]), np.array([900, 200]))["rank"].tolist() == [2, 1]
