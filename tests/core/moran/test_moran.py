from itertools import combinations, permutations

import esda
import geopandas
import libpysal
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from streettrees.errors import UserError
from streettrees.geometry.shapes import Shapes
from streettrees.moran.statistics import false_discovery, global_moran, local_moran
from streettrees.moran.weights import spatial_weights
from tests.core.geometries import shapes_of, squares

EXAMPLES = [
    ("columbus.shp", "CRIME", "queen"),
    ("columbus.shp", "HOVAL", "knn"),
    ("stl_hom.shp", "HR8893", "rook"),
    ("sids2.shp", "SIDR79", "queen"),
    ("us48.shp", "AREA", "rook"),
    ("mexicojoin.shp", "PCGDP2000", "queen"),
    ("G_utm.shp", "PctBach", "distance"),
]


def by_esda(name, field, kind):
    frame = geopandas.read_file(libpysal.examples.get_path(name))
    centres = frame.centroid.get_coordinates().to_numpy()
    reach = libpysal.weights.min_threshold_distance(centres) * (1 + 1e-9)
    weights = {
        "queen": lambda: libpysal.weights.Queen.from_dataframe(frame, use_index=False),
        "rook": lambda: libpysal.weights.Rook.from_dataframe(frame, use_index=False),
        "knn": lambda: libpysal.weights.KNN(centres, k=8),
        "distance": lambda: libpysal.weights.DistanceBand(centres, reach),
    }[kind]()
    values = frame[field].to_numpy(float)
    local = esda.Moran_Local(values, weights, permutations=0)
    return frame, esda.Moran(values, weights, permutations=0), local


def exactly(expected):
    return pytest.approx(expected, rel=0, abs=1e-9)


@pytest.mark.parametrize(("name", "field", "kind"), EXAMPLES)
def test_matches_esda(name, field, kind):
    frame, overall, local = by_esda(name, field, kind)
    test = frame[field].to_numpy(float), spatial_weights(shapes_of(frame.geometry), kind)
    ours = global_moran(*test, permutations=0)
    assert (ours.i, ours.expected) == exactly((overall.I, overall.EI))
    assert (ours.z_score, ours.p_value) == exactly((overall.z_rand, overall.p_rand))
    ours = local_moran(*test, significance=1)
    assert ours.i == exactly(local.Is)
    quadrants = np.array(["", "High-High", "Low-High", "Low-Low", "High-Low"])[local.q]
    assert ours.cluster.tolist() == quadrants.tolist()


@pytest.mark.parametrize(("name", "field", "kind"), EXAMPLES[:3])
def test_matches_esda_through_qgis_process(qgis_process, tmp_path, name, field, kind):
    _, overall, local = by_esda(name, field, kind)
    source, output = libpysal.examples.get_path(name), tmp_path / "clusters.gpkg"
    ours = qgis_process("moransi", INPUT=source, FIELD=field, WEIGHTS=kind, OUTPUT=output)
    assert (ours["MORANS_I"], ours["Z_SCORE"]) == exactly((overall.I, overall.z_rand))
    assert geopandas.read_file(output)["local_i"].to_numpy() == exactly(local.Is)


def chain(count):
    points = Shapes.of_points(np.column_stack([np.arange(count), np.zeros(count)]))
    return spatial_weights(points, "distance")


def grid(side):
    return spatial_weights(shapes_of(squares(side)))


def test_the_global_p_value_is_that_of_all_permutations():
    values, weights = np.array([1.0, 1, 2, 7, 4, 4]), chain(6)
    ours = global_moran(values, weights, 9999)
    every = np.array([global_moran(np.array(v), weights, 0).i for v in permutations(values)])
    as_far = np.abs(every - ours.expected) >= abs(ours.i - ours.expected) - 1e-12
    assert ours.p_value == pytest.approx(as_far.mean(), abs=0.015)


def test_permutations_from_one_shuffle_are_as_good_as_independent_ones():
    values, weights = np.random.default_rng(0).exponential(size=900), grid(30)
    runs = [global_moran(values, weights, 400, seed) for seed in range(100)]
    spread = (runs[0].i - runs[0].expected) / runs[0].z_score
    simulated = np.array([run.simulated for run in runs])
    assert simulated.std() == pytest.approx(spread, rel=0.02)
    assert simulated.mean(axis=1).std() == pytest.approx(spread / 400**0.5, rel=0.25)


@pytest.mark.parametrize("k", [2, 6])
def test_local_p_values_are_those_of_all_conditional_permutations(k):
    values = np.array([0.0, 0, 1, 1, 2, 3, 5, 8, 40])
    weights = spatial_weights(Shapes.of_points(np.random.default_rng(1).random((9, 2))), "knn", k)
    expected = []
    for row, actual in enumerate(weights.sums(values)):
        sums = np.sum(list(combinations(np.delete(values, row), k)), axis=1)
        expected.append(min(2 * np.mean(sums >= actual), 2 * np.mean(sums <= actual), 1))
    assert local_moran(values, weights).p_raw == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("draw", ["normal", "lognormal", "poisson"])
def test_shuffled_values_give_clusters_as_rarely_as_they_should(draw):
    rng, weights = np.random.default_rng(0), grid(40)
    runs = [local_moran(getattr(rng, draw)(size=1600) * 1.0, weights, seed=s) for s in range(20)]
    assert 0.03 < np.mean([run.p_raw <= 0.05 for run in runs]) < 0.053
    assert sum((run.cluster != "Not significant").any() for run in runs) <= 3


def test_a_small_cluster_shows_among_100_000_features():
    values = np.random.default_rng(0).normal(size=(317, 317))
    values[100:104, 200:204] += 4
    cluster = local_moran(values.ravel(), grid(317)).cluster.reshape(317, 317)
    assert (cluster[101:103, 201:203] == "High-High").all()
    cluster[99:105, 199:205] = "Not significant"
    assert (cluster != "Not significant").sum() <= 2


@settings(max_examples=8)
@given(st.integers(0, 10_000), st.sampled_from(["queen", "knn"]), st.sampled_from([3, 1000]))
def test_row_order_changes_nothing(seed, kind, levels):
    rng = np.random.default_rng(seed)
    cells, values = squares(9), rng.integers(levels, size=81) * 0.1
    order = rng.permutation(81)
    tests = [(values[r], spatial_weights(shapes_of(cells[r]), kind)) for r in (np.s_[:], order)]
    assert global_moran(*tests[0]).p_value == global_moran(*tests[1]).p_value
    assert (local_moran(*tests[0]).p_value[order] == local_moran(*tests[1]).p_value).all()


def test_the_seed_decides_the_draws():
    test = np.random.default_rng(0).normal(size=49), grid(7), 99
    first, again, other = (global_moran(*test, seed).simulated.tolist() for seed in (1, 1, 2))
    assert first == again != other
    first, again, other = (local_moran(*test, seed).p_raw.tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_missing_values_and_isolates_are_left_out():
    values = np.array([1, 2, 4, 3, 7, np.nan, 100])
    overall, local = global_moran(values, chain(7)), local_moran(values, chain(7))
    assert (overall.count, overall.i) == (5, global_moran(values[:5], chain(5)).i)
    assert local.cluster[5:].tolist() == ["Undefined", "Isolated"]
    assert np.isnan([local.i[5:], local.p_value[5:]]).all()


@pytest.mark.parametrize(("scale", "shift"), [(1e200, 0), (1e-200, 0), (-1, 1e12)])
def test_the_unit_of_the_values_does_not_matter(scale, shift):
    values = np.arange(16.0) ** 2
    expected = global_moran(values, grid(4)).z_score
    assert global_moran(values * scale + shift, grid(4)).z_score == exactly(expected)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ([0.3, 0.1 + 0.2, 0.3, 0.3], "constant"),
        ([0, 0, 0, 0], "constant"),
        ([1, 2, 3, np.inf], "4 features with a number"),
        ([1, np.nan, 2, np.nan, 3, np.nan, 4], "4 features with a neighbour"),
    ],
)
def test_what_cannot_be_measured_is_explained(values, message):
    with pytest.raises(UserError, match=message):
        global_moran(np.array(values, float), chain(len(values)))


def test_everyone_as_everyones_neighbour_is_explained():
    with pytest.raises(UserError, match="fewer neighbours"):
        global_moran(np.arange(9.0), spatial_weights(shapes_of(squares(3)), "knn", 20))


@given(st.lists(st.floats(0, 1), min_size=1))
def test_false_discovery_matches_scipy(p_values):
    assert false_discovery(np.array(p_values)) == exactly(stats.false_discovery_control(p_values))
