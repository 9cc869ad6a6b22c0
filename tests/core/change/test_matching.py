import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from streettrees.change.assignment import assign
from streettrees.change.matching import Points, match


def points(xy, dbh_cm=np.nan):
    xy = np.array(xy, float)
    return Points(xy, np.ones(len(xy)), np.zeros(len(xy)) + dbh_cm)


def partners(old, new):
    return sorted(zip(*(rows.tolist() for rows in match(old, new).partners)))


@settings(max_examples=100, derandomize=True)
@given(st.integers(0, 9999), st.integers(1, 25), st.integers(1, 25), st.floats(0.05, 1))
def test_the_assignment_costs_what_scipys_does(seed, rows, columns, density):
    rng = np.random.default_rng(seed)
    costs = rng.integers(0, 8, (rows, columns)) / 4
    costs[rng.random(costs.shape) > density] = np.inf
    edges = np.nonzero(np.isfinite(costs))
    a, b = assign(*edges, costs[edges], 2)
    assert len(set(a)) == len(set(b)) == len(a)
    padded = np.hstack([costs, np.full((rows, rows), 2)])
    best = padded[linear_sum_assignment(padded)].sum()
    assert costs[a, b].sum() + 2 * (rows - len(a)) == pytest.approx(best)


def test_the_closest_pair_gives_way_if_both_then_find_a_partner():
    assert partners(points([(0, 0), (3, 0)]), points([(1.8, 0), (4.8, 0)])) == [(0, 0), (1, 1)]


def test_size_tells_close_neighbours_apart():
    old, new = [(0, 0), (2, 0)], [(0.8, 1), (1.2, 1)]
    assert partners(points(old), points(new)) == [(0, 0), (1, 1)]
    assert partners(points(old, [15, 40]), points(new, [43, 18])) == [(0, 1), (1, 0)]


@pytest.mark.parametrize(("count", "moved_m"), [(50_000, 0), (1000, 0.3)])
def test_a_stack_of_points_on_one_spot(count, moved_m):
    sizes = np.linspace(10, 50, count)
    old, new = points([(5, 5)] * count, sizes), points([(5 + moved_m, 5)] * count, sizes + 1)
    assert len(partners(old, new)) == count
