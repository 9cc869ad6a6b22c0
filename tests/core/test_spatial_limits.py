"""Input past a limit is refused, and input near one fits, with little memory to spare."""

import sys
from pathlib import Path

import numpy as np
import pytest
import shapely

from streettrees.errors import UserError
from streettrees.geometry.shapes import Shapes
from streettrees.kdr.ranking import DensityMap
from streettrees.moran.weights import spatial_weights
from tests.core.geometries import shapes_of

STACK = Shapes.of_points(np.zeros((100_000, 2)))


@pytest.fixture(autouse=True)
def memory_cap():
    if sys.platform != "linux":
        pytest.skip("caps memory as Linux does")
    import resource

    np.ones((512, 512)) @ np.ones((512, 512))  # BLAS reserves its buffers on first use
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    limits = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + 400 * 2**20, limits[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, limits)


@pytest.mark.parametrize(
    ("shapes", "settings", "message"),
    [
        (STACK, ("knn", 1001), "1,000 or fewer"),
        (STACK, ("knn", 400), "20,000,000 neighbours"),
        (STACK, ("distance", 8, 1), "shorter distance"),
        (shapes_of([shapely.box(0, 0, 1, 1)] * 20_000), ("queen",), "on top of each other"),
    ],
)
def test_too_many_neighbours(shapes, settings, message):
    with pytest.raises(UserError, match=message):
        spatial_weights(shapes, *settings)


@pytest.mark.parametrize(("bandwidth", "pixel"), [(50, 1e-6), (1e6, 10), (5000, 0.2)])
def test_too_many_pixels(bandwidth, pixel):
    with pytest.raises(UserError, match="or more would work"):
        DensityMap(np.eye(2) * 20_000, bandwidth, pixel)


def test_a_100_km_drive_at_2_m():
    along = np.linspace(0, 70_711, 4000)
    plan = DensityMap(np.column_stack([along, along]), 50, 2)
    assert plan.raster.rows * plan.raster.columns > 10**9
    tiles = [tile.density.clip(0).sum() for tile in plan.tiles(plan.ranks())]
    assert len(tiles) < 220
    assert sum(tiles) * 4 / 10_000 == pytest.approx(4000, rel=1e-4)
