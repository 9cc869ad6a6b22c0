import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.geometry.offsets import OffsetModel, gaussian

MODEL = OffsetModel(reach_m=12, cell_m=1, sigma_m=5, step_m=1, reset=1e-3, unrelated=0.3)


def fitting(*offsets):
    return 0.1 + 20 * sum(gaussian(abs(MODEL.grid - offset), 1) for offset in offsets)


@given(st.integers(0, 9))
def test_one_telling_station_settles_the_others(telling):
    likelihood = np.array([fitting(7j) if n == telling else fitting(7j, -3j) for n in range(10)])
    likelihood[telling] **= 3
    assert MODEL.likeliest(MODEL.posterior(likelihood, np.arange(10))).tolist() == [7j] * 10


def test_stations_that_no_steady_offset_fits_are_unrelated():
    likelihood = np.array([*[fitting(3)] * 8, *map(fitting, [9, -9j, -9, 9j] * 3)])
    related = MODEL.posterior(likelihood, np.arange(20)).sum(axis=(1, 2))
    assert related[:6].min() > 0.99
    assert related[-8:].max() < 0.01


def test_without_evidence_it_is_the_prior():
    posterior = MODEL.posterior(np.ones((3, 25, 25)), np.array([0, 1, 900]))
    assert posterior.sum(axis=(1, 2)) == pytest.approx(0.7)
    assert not MODEL.likeliest(posterior).any()
