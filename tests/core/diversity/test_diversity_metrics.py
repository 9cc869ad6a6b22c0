import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import v_measure_score

from streettrees.diversity.metrics import Comparison, spearman, wasserstein
from streettrees.diversity.paper.linear_probe import linear_probe

PAIRS = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=30)


@given(PAIRS)
def test_measures_match_scipy_and_scikit_learn(pairs):
    a, b = np.array(pairs).T
    assert Comparison(0 * a, a, b).v_scores()[0] == pytest.approx(v_measure_score(b, a), abs=1e-9)
    assert wasserstein(a, b) == pytest.approx(stats.wasserstein_distance(a, b))
    if np.ptp(a) and np.ptp(b):
        assert spearman(a, b) == pytest.approx(stats.spearmanr(a, b)[0])


def test_a_case_to_check_on_paper():
    # The first cell splits a taxon of four into 3 and 1, and the second is exact.
    cell = np.array([0] * 6 + [1] * 2)
    true, estimated = np.array([0, 0, 0, 0, 1, 1, 0, 1]), np.array([5, 5, 5, 6, 7, 7, 5, 6])
    comparison = Comparison(cell, estimated, true)
    gap = stats.entropy([3, 2, 1]) - stats.entropy([4, 2])
    accuracy = comparison.accuracy(resamples=200)
    assert accuracy["richness_rmse"] == pytest.approx((0.5**0.5, 0, 1))
    assert accuracy["w1_shannon"].value == pytest.approx(gap / 2 / np.log(2))
    evenness = stats.entropy([3, 2, 1]) / np.log(3) - stats.entropy([4, 2]) / np.log(2)
    assert comparison.diagnostics() == pytest.approx(
        {
            "oversplitting": 1.25,
            "purity": 1,
            "singleton_ratio": 3 / 5,
            "evenness_shift": evenness / 2,
            "rank_abundance": 1,
            "shannon_gap": gap / 2,
            "simpson_gap": (20 - 14) / 36 / 2,
            "imbalance_ratio": 1.5,
            "imbalance_sd": 0.5,
        }
    )


def test_the_tree_count_predicts_richness_that_only_follows_it():
    cell = np.repeat(np.arange(30), np.arange(10, 40))
    comparison = Comparison(cell, np.arange(len(cell)), np.arange(len(cell)))
    baselines = comparison.baselines()
    assert baselines["mean"]["richness_rmse"] == pytest.approx(np.std(np.arange(30)))
    assert baselines["count"]["richness_rmse"] < 0.3
    assert baselines["count"]["rank_correlation"] == pytest.approx(1)


def test_the_probe_learns_a_signal_but_never_sees_its_answers():
    rng = np.random.default_rng(0)
    true, noise = rng.integers(3, size=150), rng.standard_normal((150, 200), np.float32)
    xy = np.zeros((150, 2))
    assert np.mean(linear_probe(noise, xy, true) == true) < 0.5
    signal = noise + rng.standard_normal((3, 200), np.float32)[true]
    assert (linear_probe(signal, xy, true) == true).all()
