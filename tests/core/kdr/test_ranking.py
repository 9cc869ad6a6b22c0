import re

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.brute_force import errors
from streettrees.errors import UserError
from streettrees.kdr import kernels
from streettrees.kdr.ranking import NO_DATA, DensityMap
from streettrees.progress import Progress
from tests.core.geometries import shapes_of


def draw(plan):
    """The rank, the density and the pixels' centres, as whole arrays."""
    raster = plan.raster
    bands = np.full((2, raster.rows, raster.columns), NO_DATA, np.float32)
    for tile in plan.tiles(plan.ranks()):
        rows, columns = tile.rank.shape
        assert tile.rank.dtype == tile.density.dtype == np.float32
        bands[:, tile.row :, tile.column :][:, :rows, :columns] = tile.rank, tile.density
    row, column = (np.indices(bands.shape[1:]) + 0.5) * raster.pixel
    return *bands, np.stack([raster.west + column, raster.north - row], axis=-1)


def clumps(seed, count=2000, side=1500):
    """Groves, stacked points and lone trees."""
    rng = np.random.default_rng(seed)
    groves = rng.uniform(0, side, (12, 2))[rng.integers(12, size=count)]
    trees = groves + rng.normal(size=(count, 2)) * rng.choice([0, 20, 60, 200], (count, 1))
    return trees + np.array([3e5, 4e6])


def assert_accurate(plan, peak_share=0.005):
    rank, density, centres = (band.reshape(-1, *band.shape[2:]) for band in draw(plan))
    sample = np.random.default_rng(0).choice(len(rank), min(len(rank), 6000), replace=False)
    sample[0] = density.argmax()
    kernel = next(name for name, kernel in kernels.KERNELS.items() if kernel is plan.kernel)
    found = errors(
        plan.trees,
        plan.weights,
        kernel,
        plan.bandwidth,
        centres[sample],
        rank[sample],
        density[sample],
    )
    assert found.density < peak_share
    assert found.ranks_right >= 0.99
    assert found.wrongly_empty < 0.001


@pytest.fixture
def by_fft(monkeypatch):
    monkeypatch.setattr(kernels, "AFFORDABLE", 0)
    monkeypatch.setattr(kernels, "FFT_COST", 0)


def test_one_tree_can_be_checked_on_paper():
    rank, density, centres = draw(DensityMap(np.array([[5.0, 5.0]]), 20, 10))
    away = np.hypot(*(centres - 5).T).T
    assert density[away == 0] == pytest.approx(10_000 * 3 / (np.pi * 400))
    assert density[away == 10] == pytest.approx(10_000 * 3 / (np.pi * 400) * 0.75**2)
    assert (rank == np.select([away == 0, away < 20], [1, 0], NO_DATA)).all()


@pytest.mark.parametrize("kernel", ["quartic", "gaussian"])
@pytest.mark.parametrize(("radius", "pixel"), [(8, 20), (50, 25), (40, 3)])
def test_small_jobs_are_exact(kernel, radius, pixel):
    bandwidth = radius / kernels.KERNELS[kernel].radius
    assert_accurate(
        DensityMap(clumps(0, 300), bandwidth, pixel, kernel),
        peak_share=1e-6 if kernel == "quartic" else 1e-3,
    )


@pytest.mark.parametrize("kernel", ["quartic", "gaussian"])
@pytest.mark.parametrize(("radius", "pixel"), [(37, 4), (49, 4), (180, 4), (250, 3), (900, 4)])
def test_the_fft_is_accurate_at_any_ratio(by_fft, kernel, radius, pixel):
    bandwidth, weights = radius / kernels.KERNELS[kernel].radius, np.arange(2000) % 5 + 0.5
    assert_accurate(DensityMap(clumps(1), bandwidth, pixel, kernel, weights))


@pytest.mark.parametrize(("kernel", "bandwidth"), [("quartic", 9.0), ("gaussian", 3.0)])
def test_the_fft_at_its_coarsest_on_a_lone_tree(by_fft, kernel, bandwidth):
    for offset in (0, 0.25, 0.5):
        plan = DensityMap(np.array([[offset, offset]]), bandwidth, 1, kernel)
        assert_accurate(plan, peak_share=0.004)
        _, density, centres = draw(plan)
        assert ((density > 0) == (plan.radius > np.hypot(*(centres - offset).T).T)).all()


@settings(max_examples=6)
@given(st.integers(0, 10_000))
def test_ranks_rise_with_density_whatever_the_row_order(seed):
    trees = clumps(seed, 300, 500)
    rank, density, _ = draw(DensityMap(trees))
    assert (np.diff(rank.ravel()[np.argsort(density, axis=None)]) >= 0).all()
    assert np.allclose(draw(DensityMap(trees[::-1]))[0], rank, atol=1e-6)


def test_a_weight_is_a_number_of_trees():
    trees, weights = clumps(2, 200, 300), np.arange(200) % 4 * 1.0
    repeated = DensityMap(np.repeat(trees, weights.astype(int), axis=0), 30, 5)
    weights[0] = np.nan
    for band, expected in zip(draw(DensityMap(trees, 30, 5, weights=weights)), draw(repeated)):
        assert np.allclose(band, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("weights", "message"), [([1, -1], "negative"), ([0, np.nan], "above 0"), ([1, 3e38], "1e")]
)
def test_unusable_weights_are_explained(weights, message):
    with pytest.raises(UserError, match=message):
        DensityMap(np.eye(2), weights=np.array(weights))


def test_surveyed_polygons_are_drawn_where_treeless_and_nothing_else_is():
    washer = shapely.Point(600, 600).buffer(700).difference(shapely.Point(400, 500).buffer(150))
    areas = [washer, shapely.box(1000, 100, 2501, 333)]
    trees = np.array([[400.0, 500], [800, 800], [-900, 0]])
    rank, density, centres = draw(DensityMap(trees, 50, 3, surveyed=shapes_of(areas)))
    inside = shapely.contains_xy(shapely.union_all(areas), centres[..., 0], centres[..., 1])
    assert ((rank != NO_DATA) != inside).sum() < 600  # centres on the box's edge
    near = np.hypot(*(centres - 800).T).T < 50
    assert (density[near] > 0).all()
    assert set(np.unique(density[~near])) == {NO_DATA, 0}


def test_a_drive_without_trees_ranks_0_along_its_corridor():
    route = shapely.LineString([(0, 0), (900, 700), (900, 1500)])
    rank, _, centres = draw(DensityMap(np.empty((0, 2)), pixel=4, surveyed=shapes_of([route])))
    away = shapely.distance(route, shapely.points(centres))
    assert (rank[away < 29.5] == 0).all()
    assert (rank[away > 30] == NO_DATA).all()


@pytest.mark.parametrize("pixel", [1e-9, 0.02])
def test_an_absurd_raster_is_refused_with_a_size_that_works(pixel):
    with pytest.raises(UserError, match="too large") as refusal:
        DensityMap(clumps(3), 50, pixel)
    advice = float(re.search(r"pixel size of (\S+) m", str(refusal.value))[1])
    assert DensityMap(clumps(3), 50, advice).raster.pixel == advice < 0.2


def test_defaults_follow_the_spacing_and_are_logged():
    row, log = np.column_stack([np.arange(1000) * 10.0, np.zeros(1000)]), []
    DensityMap(np.repeat(row, 40, axis=0), progress=Progress(info=log.append))
    assert log[0].startswith("Bandwidth: 150 m (quartic). Pixel size: 15 m.")
    assert DensityMap(row, kernel="gaussian").bandwidth == 75
    assert DensityMap(row, pixel=100).bandwidth == 200
    assert DensityMap(row[:1]).bandwidth == 10


def test_a_plantation_whose_trees_all_tie_is_ranked_right():
    assert_accurate(DensityMap(np.mgrid[:40, :40].reshape(2, -1).T * 10 + 2.5, 50, 5))


@pytest.mark.parametrize("settings", [(50, 2), (100, 5), (20, 2, "gaussian")])
def test_the_inside_of_a_large_plantation_has_the_top_rank_throughout(settings):
    plan = DensityMap(np.mgrid[:150, :150].reshape(2, -1).T * 6 + 0.3, *settings)
    corner = next(tile for tile in plan.tiles(plan.ranks()) if tile.column == tile.row == 0)
    assert corner.rank[100:170, 100:170].min() == 1
