"""The search for the offset, with made-up motion. `test_counting` uses real pictures."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulation.trip import multipath, wander
from streettrees.cameras.camera import Camera
from streettrees.errors import UserError
from streettrees.media.source import NoPictures
from streettrees.progress import Progress
from streettrees.survey.capture import CameraStream
from streettrees.survey.sync.edits import check_rate
from streettrees.survey.sync.egomotion import Motion
from streettrees.survey.sync.time_offset import find_start
from streettrees.telemetry.trajectory import Trajectory, smooth_route
from tests.core.films import NOON

HOUR = 3600
VIDEO = np.arange(0, 200, 1.0)


def speeds(seconds, seed=0):
    """Town traffic: a new speed every 12 s, and a stop in one of four."""
    rng = np.random.default_rng(seed)
    knots = np.arange(0, seconds + 12, 12)
    return np.interp(np.arange(seconds), knots, rng.uniform(-4, 12, len(knots))).clip(0)


def route(speed, start):
    distance = np.r_[0, np.cumsum((speed[1:] + speed[:-1]) / 2)]
    return Trajectory(
        start + np.arange(len(speed)), np.c_[distance, 0 * speed], 0 * speed, distance
    )


def motion(speed):
    seen = 0.06 * speed * np.random.default_rng(1).lognormal(0, 0.3, len(speed))
    return Motion(VIDEO, seen, np.zeros(len(speed)), np.ones(len(speed)))


def start_of(stamp, seen, track, local_time=False, warnings=None):
    stream = CameraStream(NoPictures((16, 9), VIDEO), Camera("auto"), stamp, local_time)
    progress = Progress(warn=([] if warnings is None else warnings).append)
    return find_start([replace(stream, motion=motion(seen))], track, 8.0, progress).time - NOON


TOWN = speeds(3 * HOUR)
TOWN_TRACK, TOWN_SEEN = route(TOWN, NOON - HOUR), TOWN[HOUR : HOUR + 200]
EVEN = np.full(5 * HOUR, 9.0)


@pytest.mark.parametrize("wrong", [0, 3, -47, 300, HOUR, 8 * HOUR + 18, -5.5 * HOUR - 90])
def test_zone_and_drift_are_found_from_the_motion(wrong):
    assert start_of(NOON + wrong, TOWN_SEEN, TOWN_TRACK) == pytest.approx(0, abs=0.5 * bool(wrong))


def test_a_video_without_a_time_is_found_anywhere_on_the_track():
    assert start_of(None, TOWN_SEEN, TOWN_TRACK) == pytest.approx(0, abs=0.5)


def test_even_motion_leaves_a_right_clock_alone():
    assert start_of(NOON, EVEN[:200], route(EVEN, NOON - 2 * HOUR)) == 0


def test_a_track_that_starts_late_does_not_move_the_video():
    assert start_of(NOON, EVEN[:200], route(EVEN[:900], NOON + 80)) == 0


@pytest.mark.parametrize("zone", [2 * HOUR, -2 * HOUR])
def test_the_only_zone_that_fits_is_taken_with_a_warning(zone):
    warnings = []
    assert start_of(NOON + zone, EVEN[:200], route(EVEN[:400], NOON - 60), warnings=warnings) == 0
    assert f"offset of {-zone:.1f} s" in warnings[0]


def test_a_gopro_is_not_trusted_where_several_zones_fit():
    with pytest.raises(UserError, match="fits other times as well"):
        start_of(NOON, EVEN[:200], route(EVEN, NOON - 2 * HOUR), local_time=True)


def test_a_video_without_a_time_or_clues_needs_the_offset():
    with pytest.raises(UserError, match=r"does not say when.*TIME_OFFSET"):
        start_of(None, EVEN[:200], route(EVEN[:900], NOON))


def test_a_track_of_another_day_is_refused_with_both_times():
    times = "2024-06-02 12:00:00 to 12:03:20.*2024-06-01 11:00:00 to 13:59:59.*do not overlap"
    with pytest.raises(UserError, match=times):
        start_of(NOON + 24 * HOUR, TOWN_SEEN, TOWN_TRACK)


@pytest.mark.parametrize("seed", range(2, 8))
def test_the_track_of_another_drive_is_refused(seed):
    with pytest.raises(UserError):
        start_of(NOON, speeds(200, seed), TOWN_TRACK)


@pytest.mark.parametrize("cut", [40, 100, 150])
def test_clips_joined_in_an_editor_are_refused(cut):
    seen = np.r_[TOWN_SEEN[:cut], TOWN[HOUR + 130 + cut : HOUR + 330]]
    with pytest.raises(UserError, match="edit"):
        start_of(NOON, seen, TOWN_TRACK)


def test_a_file_that_is_stamped_at_its_end_is_put_back():
    assert start_of(NOON + 200, TOWN_SEEN, TOWN_TRACK) == pytest.approx(0, abs=0.5)


@pytest.mark.parametrize(
    ("seen", "track", "least", "most"),
    [
        (TOWN_SEEN, TOWN_TRACK, 0.2, 0.5),
        (EVEN[:200], route(EVEN[:900], NOON - 300), 20, 31),
        (EVEN[:200], route(EVEN[:200], NOON), 0, 0.5),  # the track is the video's own
    ],
)
def test_what_the_motion_cannot_tell_is_in_the_standard_error(seen, track, least, most):
    stream = CameraStream(NoPictures((16, 9), VIDEO), Camera("auto"), NOON, motion=motion(seen))
    assert least <= find_start([stream], track, 8.0).sigma_s <= most


@pytest.mark.parametrize("turns_in", ["picture", "track"])
def test_corners_that_only_one_of_the_two_has_are_refused(turns_in):
    turning, track = np.where(VIDEO % 60 > 55, 0.3, 0), route(EVEN[:200], NOON)
    seen = motion(EVEN[:200])
    if turns_in == "picture":
        seen = replace(seen, turning=turning)
    else:
        heading = np.cumsum(turning)
        xy = np.cumsum(9 * np.c_[np.cos(heading), np.sin(heading)], axis=0)
        track = replace(track, xy=xy, heading=heading)
    stream = CameraStream(NoPictures((16, 9), VIDEO), Camera("auto"), NOON, motion=seen)
    with pytest.raises(UserError, match="does not fit the track"):
        find_start([stream], track, 8.0)


def test_a_road_that_winds_throughout_contradicts_a_straight_track():
    seen = replace(motion(EVEN[:200]), turning=0.25 * np.sin(VIDEO / 8), yaw=0.0)
    with pytest.raises(UserError, match="does not fit the track"):
        placed_sigma(seen, route(EVEN[:200], NOON))


def test_passing_vehicles_are_not_corners_that_the_track_lacks():
    seen = motion(EVEN[:200])
    seen.turning[10::15] = 0.8
    stream = CameraStream(NoPictures((16, 9), VIDEO), Camera("auto"), NOON, False)
    track = route(EVEN[:200], NOON)
    assert find_start([replace(stream, motion=seen)], track, 8.0).time == NOON


def placed_sigma(seen, track, **known):
    stream = CameraStream(NoPictures((16, 9), VIDEO), Camera("auto"), NOON, motion=seen)
    start = find_start([stream], track, 8.0, **known)
    return start.time - NOON, start.sigma_s


def gentle(seconds, seed):
    """A driver who means to keep to 9 m/s."""
    return 9 * (1 + 0.05 * wander(np.random.default_rng(seed), seconds, 4))


def over_the_ground(speed, height_m=1.5):
    """As the flow of the ground gives it."""
    seen = speed / height_m * np.random.default_rng(1).lognormal(0, 0.03, len(speed))
    return replace(motion(speed), speed=seen, unit_m=1.5, unit_sigma=0.4)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(-60, 60), st.floats(0.7, 3.5))
def test_small_changes_of_speed_set_the_clock(seed, late_s, height_m):
    speed = gentle(600, seed)
    seen = over_the_ground(speed[200 + late_s : 400 + late_s], height_m)
    offset, sigma = placed_sigma(seen, route(speed, NOON - 200))
    assert abs(offset - late_s) <= 2 * sigma <= 2


@pytest.mark.parametrize("track_speed", [1.4, 50])
def test_an_even_track_at_another_speed_is_refused(track_speed):
    with pytest.raises(UserError, match="times as fast as the GPS track"):
        placed_sigma(over_the_ground(EVEN[:200]), route(np.full(900, track_speed), NOON - 300))


@pytest.mark.parametrize("seed", range(5))
def test_reflected_gps_signals_are_no_reason_to_refuse(seed):
    time = np.arange(-100.0, 300)
    xy = np.c_[9 * time, 0 * time] + multipath(np.random.default_rng(seed), time)
    assert placed_sigma(over_the_ground(EVEN[:200]), smooth_route(NOON + time, xy))[0] == 0


def test_the_offset_of_the_cameras_other_videos_places_an_even_one():
    offset, sigma = placed_sigma(motion(EVEN[:200]), route(EVEN[:900], NOON - 300), known_s=47)
    assert (offset, sigma < 1) == (47, True)


def test_a_known_clock_does_not_vouch_for_a_track_that_fits_badly():
    seen, taken = over_the_ground(gentle(600, seed=1)[200:400]), []
    for seed in range(1, 10):
        with suppress(UserError):
            if placed_sigma(seen, route(gentle(600, seed), NOON - 200), known_s=0)[1] < 1:
                taken.append(seed)
    assert 1 in taken
    assert len(taken) <= 4


def test_a_videos_own_motion_overrules_the_other_videos():
    assert placed_sigma(motion(TOWN_SEEN), TOWN_TRACK, known_s=47)[0] == 0


@pytest.mark.parametrize("rate", [1 / 4, 2, 5])
def test_a_time_lapse_or_slow_motion_is_known_by_fitting_at_another_rate(rate):
    fast = motion(TOWN_SEEN).slowed(1 / rate)
    stream = CameraStream(NoPictures((16, 9), np.arange(0, 40, 1 / 30)), Camera("auto"), NOON)
    with pytest.raises(UserError, match="time-lapse"):
        check_rate(replace(stream, motion=fast), TOWN_TRACK, NOON)
    check_rate(replace(stream, motion=fast.slowed(rate)), TOWN_TRACK, NOON)
