import numpy as np

from streettrees.streets.categories import categorise, trees_per_km


def test_each_category_begins_at_its_break():
    densities = np.array([0, 19.99, 20, 30, 40, 49.99, 50, 500])
    assert categorise(densities).tolist() == [
        "Very Low", "Very Low", "Low", "Moderate", "Good", "Good", "Very Good", "Very Good",
    ]  # fmt: skip


def test_density_is_per_roadside_and_unseen_road_has_none():
    density = trees_per_km(np.array([36, 36, 0]), np.array([700, 700, 700]), np.array([1, 2, 0]))
    assert categorise(density).tolist() == ["Very Good", "Low", None]
