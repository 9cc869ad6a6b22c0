from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from benchmarks import forests
from benchmarks.diversity_peer import plain_loop
from streettrees.diversity.cells import Cells, grid
from streettrees.diversity.paper import clustering
from streettrees.diversity.paper.tuning import latin_hypercube, score, tune
from streettrees.diversity.settings import Settings, read_settings, write_settings
from streettrees.diversity.vectors import unit
from streettrees.embedding.geoclip import BRANCHES, LocationEncoder
from streettrees.errors import UserError

METRES = Settings(location="metres")


def at(*degrees):
    """Unit vectors at these angles."""
    return np.column_stack([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]).astype("f4")


def town(trees=700):
    rng = np.random.default_rng(0)
    forest = forests.planted(trees, 8, rng)
    return forest, unit(forests.simulated(forest, rng, 0.5, size=32)), grid(forest.xy, 500)[0]


def test_elimination_drops_the_least_similar_share_of_each_cluster():
    labels, vectors = np.array([0, 0, 0, 0, 1, 1, 1, -1]), at(0, 80, 5, 10, 0, 5, 90, 0)
    kept = clustering.eliminate(labels, clustering.coherence(labels, vectors), 0.25)
    assert kept.tolist() == [0, -1, 0, 0, 1, 1, 1, -1]


def test_merging_does_not_chain():
    merged = clustering.merge(np.array([0, 1, 2, -1]), at(0, 30, 70, 0), np.cos(np.radians(45)))
    assert merged[0] == merged[1] != merged[2]
    assert merged[3] == -1


def test_outliers_group_only_if_all_are_similar():
    grouped = clustering.group(np.array([0, -1, -1, -1]), at(0, 0, 20, 50), np.cos(np.radians(45)))
    assert grouped.tolist() == [0, 1, 1, -1]


def test_outliers_join_the_closest_cluster_if_it_is_close():
    assigned = clustering.reassign(np.array([0, 1, -1, -1]), at(0, 60, 40, 170), 0.5)
    assert assigned.tolist() == [0, 1, 1, -1]


def test_without_steps_outliers_are_singletons():
    off = Settings(eliminate=False, merge=False, group=False, reassign=False)
    assert clustering.refine(np.array([0, -1, 1, -1]), at(0, 0, 0, 0), off).tolist() == [0, 2, 1, 3]


def test_it_agrees_with_a_plain_loop_on_hdbscan_and_scikit_learn():
    forest, vectors, cells = town()
    settings = replace(METRES, sim_thresh_merge=0.85, sim_thresh_outliers=0.7, outlier_frac=0.2)
    for stand in clustering.stands(vectors, forest.lonlat(), cells, "metres", clustering.SILENT):
        ours = clustering.refine(
            clustering.pseudo_clusters(stand, settings), stand.vectors, settings
        )
        assert adjusted_rand_score(ours, plain_loop(stand.vectors, stand.xy, settings)) == 1


@given(st.integers(1, 50), st.integers(1, 4), st.integers(2, 10), st.integers(1, 10))
def test_tiny_cells_and_stacked_trees_get_one_answer_in_any_order(trees, places, size, samples):
    rng = np.random.default_rng(trees)
    vectors, lonlat = at(*rng.uniform(0, 180, trees)), rng.integers(places, size=(trees, 2)) * 1e-4
    cells, rows = Cells(np.arange(trees), np.zeros(trees, int), 1), rng.permutation(trees)
    settings = replace(METRES, min_cluster_size=size, min_samples=samples)
    labels = clustering.cluster_cells(vectors, lonlat, cells, settings)
    assert labels.min() == 0
    assert (
        clustering.cluster_cells(vectors[rows], lonlat[rows], cells, settings) == labels[rows]
    ).all()


def test_a_crowded_cell_needs_no_distance_matrix_and_an_absurd_one_is_refused(monkeypatch):
    forest, vectors, cells = town()
    usual = clustering.cluster_cells(vectors, forest.lonlat(), cells, METRES)
    monkeypatch.setattr(clustering, "CROWDED", 50)
    crowded = clustering.cluster_cells(vectors, forest.lonlat(), cells, METRES)
    assert adjusted_rand_score(usual[cells.cell == 0], crowded[cells.cell == 0]) > 0.7
    monkeypatch.setattr(clustering, "MOST_TREES", 100)
    with pytest.raises(UserError, match="smaller cells"):
        clustering.cluster_cells(vectors, forest.lonlat(), cells, METRES)


def test_location_embeddings_find_the_rows(monkeypatch):
    rng, weights = np.random.default_rng(0), {}
    for branch in BRANCHES:
        weights[f"{branch}.capsule.0.b"] = 256 * rng.standard_normal((16, 2))
        for layer in ("capsule.1", "capsule.3", "capsule.5", "head.0"):
            weights[f"{branch}.{layer}.weight"] = rng.standard_normal((32, 32))
            weights[f"{branch}.{layer}.bias"] = np.zeros(32)
    monkeypatch.setattr(clustering, "load_location_encoder", lambda: LocationEncoder(weights))
    row = np.arange(24) // 8
    lonlat = np.column_stack([np.arange(24) % 8 * 3e-5, row * 1e-3]) + np.array([-71, 42])
    cells = Cells(np.arange(24), np.zeros(24, int), 1)
    labels = clustering.cluster_cells(
        at(*row), lonlat, cells, Settings(min_cluster_size=5, n_iter=0)
    )
    assert adjusted_rand_score(row, labels) == 1


def test_the_hypercube_has_one_trial_in_each_slice_of_each_range():
    trials = latin_hypercube(10, (0.5, 0.9), "metres", seed=0)
    assert sorted(trial.min_samples for trial in trials) == list(range(1, 11))
    assert sorted(round(1000 * t.sim_thresh_merge - 500) // 40 for t in trials) == list(range(10))


def test_the_score_rewards_high_agreement_and_low_errors():
    table = {
        "v_score": [1, 0],
        "richness_rmse": [2, 9],
        "w1_shannon": [0.5, 0.1],
        "coverage": [1, 1],
    }
    assert score({k: np.array(v) for k, v in table.items()}) == pytest.approx([0.7, 0.4])


def test_tuning_beats_the_published_settings_on_another_encoder():
    forest, vectors, cells = town()
    tuning = tune(vectors, forest.lonlat(), cells, forest.genus, "metres", trials=20)
    assert tuning.trials["v_score"][0] > tuning.published["v_score"]
    assert tuning.trials["sim_thresh_merge"][0] == tuning.best.sim_thresh_merge
    assert len(set(zip(*(tuning.ablation[s] for s in ("eliminate", "merge", "reassign"))))) == 8
    assert tuning.control["similarity"] > tuning.control["random"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_are_read_back(tmp_path, encoding):
    path, settings = tmp_path / "s.json", Settings(n_iter=2, merge=False, location="metres")
    write_settings(path, settings)
    path.write_text(path.read_text().replace("n_iter", "N_iter").replace("met", " Met"), encoding)
    assert Settings(**read_settings(path)) == settings


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1"),
        ("[1]", "no settings"),
        ('{"n_itr": 1}', "'n_itr' is none of"),
        ('{"n_iter": 1, "N_ITER": 2}', "twice"),
        ('{"n_iter": 1.5}', "whole number from 0 to 100"),
        ('{"n_iter": true}', "whole number"),
        ('{"outlier_frac": NaN}', "from 0 to 0.9"),
        ('{"merge": "false"}', "true or false"),
        ('{"location": []}', "taxabind or metres"),
        pytest.param("[" * 50_000, "cannot be used", id="deep"),
        pytest.param(" " * 200_000, "too large", id="large"),
    ],
)
def test_bad_settings_are_explained(tmp_path, text, message):
    (tmp_path / "s.json").write_text(text)
    with pytest.raises(UserError, match=message):
        read_settings(tmp_path / "s.json")
