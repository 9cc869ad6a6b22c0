import numpy as np
import pytest

from streettrees.errors import UserError
from streettrees.telemetry.trajectory import smooth_route

TIME = np.arange(121.0)
EASTWARD = np.c_[10 * TIME, 0 * TIME]


def noise(metres, count=121):
    return np.random.default_rng(0).normal(0, metres, (count, 2))


@pytest.mark.parametrize("rate", [1, 10])
def test_scattered_fixes_give_a_straight_route_of_the_right_length(rate):
    time = np.arange(0, 120.01, 1 / rate)
    route = smooth_route(time, np.c_[10 * time, 0 * time] + noise(2, len(time)))
    assert route.distance[-1] == pytest.approx(1200, abs=6)
    assert np.degrees(route.heading).std() < 1.5
    assert route.jitter_m == pytest.approx(2, abs=0.4)


@pytest.mark.parametrize("metres", [0, 0.5, 3])
def test_a_parked_vehicle_goes_nowhere(metres):
    drift = np.c_[0.05 * TIME, 2 * np.sin(TIME / 20)]
    assert smooth_route(TIME, drift + noise(metres)).distance[-1] == 0


@pytest.mark.parametrize("metres", [0, 1.5])
def test_a_stroll_is_not_a_stop(metres):
    route = smooth_route(TIME, EASTWARD * 0.08 + noise(metres))
    assert route.distance[-1] == pytest.approx(96, rel=0.1)


def test_the_heading_holds_through_a_stop():
    east = np.interp(TIME, [0, 38, 42, 78, 82, 120], [0, 380, 400, 400, 420, 800])
    route = smooth_route(TIME, np.c_[east, 0 * TIME] + noise(0.7))
    assert np.ptp(route.distance_at(np.array([46, 74]))) == 0
    assert np.degrees(np.abs(route.heading)).max() < 10


def test_the_receivers_own_speed_exposes_a_fast_drift():
    assert smooth_route(TIME, EASTWARD / 20, speed=np.full(121, 0.05)).distance[-1] == 0


def test_order_and_repeats_do_not_matter():
    rows = np.random.default_rng(0).permutation(np.r_[0:121, 30:40])
    assert smooth_route(TIME[rows], EASTWARD[rows]).xy_at(TIME) == pytest.approx(EASTWARD, abs=0.01)


@pytest.mark.parametrize(
    ("rows", "metres"), [([0], 1000), ([60], 1000), ([60, 61], 1000), ([60], 40)]
)
def test_stray_fixes_are_ignored(rows, metres):
    xy = EASTWARD.copy()
    xy[rows, 1] += metres
    assert smooth_route(TIME, xy).xy_at(TIME[1:]) == pytest.approx(EASTWARD[1:], abs=0.5)


@pytest.mark.parametrize("north", [np.nan, 1000])
def test_a_tunnel_or_a_lasting_leap_is_a_gap(north):
    xy = EASTWARD.copy()
    xy[41:70, 1] = north
    route = smooth_route(TIME, xy)
    assert np.flatnonzero(np.isnan(route.xy_at(TIME)[:, 0])).tolist() == list(range(41, 70))
    assert route.distance[-1] == pytest.approx(900, abs=0.1)


def test_a_watch_that_pauses_at_a_stop_leaves_no_gap():
    time = np.r_[TIME[:60], TIME[60:] + 40]
    route = smooth_route(time, EASTWARD)
    assert np.isfinite(route.xy).all()
    assert route.distance[-1] == pytest.approx(1200, abs=12)
    assert np.degrees(np.abs(route.heading)).max() < 1


def test_two_fixes_make_a_route_but_one_does_not():
    assert smooth_route(TIME[:2], EASTWARD[:2]).distance[-1] == pytest.approx(10)
    with pytest.raises(UserError, match="too few fixes"):
        smooth_route(TIME[:1], EASTWARD[:1])


def test_a_sudden_halt_is_not_smeared_along_the_road():
    time = np.arange(0, 20, 0.1)
    east = 10 * (np.minimum(time, 5) + np.maximum(time - 15, 0))
    route = smooth_route(time, np.c_[east, 0 * east])
    assert route.xy_at(time)[:, 0] == pytest.approx(east, abs=0.6)
