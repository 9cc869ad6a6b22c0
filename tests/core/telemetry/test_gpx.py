import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.errors import UserError
from streettrees.telemetry.tracks.readers import read_track
from tests.core.films import NOON, write_gpx

ROWS = [(NOON + n, 8 + n / 1e4, 49.0) for n in range(6)]


def rows_of(path):
    return np.concatenate([np.c_[track.time, track.lonlat] for track in read_track(path)])


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("around-visnjan-with-car", [104]),
        ("cerknicko-jezero", [173, 52, 2, 44, 2, 2, 21]),
        ("cerknicko-without-times", [5]),
        ("garmin-activity", [988]),
        ("track-with-empty-segment", [9]),
    ],
)
def test_real_tracks(data, name, points):
    tracks = read_track(data / "gpx" / f"{name}.gpx")
    assert list(map(len, tracks)) == points
    assert all((np.diff(track.time) > 0).all() for track in tracks)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Mojstrovka", "no usable times"),
        ("strava_route_example", "no usable times"),
        ("route", "no track points"),
        ("unicode_with_bom", "no track points"),
    ],
)
def test_real_files_that_cannot_place_a_video(data, name, message):
    with pytest.raises(UserError, match=message):
        read_track(data / "gpx" / f"{name}.gpx")


@pytest.mark.parametrize(
    "noon",
    [
        "2024-06-01T12:00:00Z",
        "2024-06-01T12:00:00.0000000Z",
        "2024-06-01T17:30:00+05:30",
        "2024-06-01T04:00:00-0800",
        "2024-06-01T12:00:00",
        "\n 2024-06-01 12:00:00 UTC ",
    ],
)
def test_ways_to_write_a_time(tmp_path, noon):
    path = write_gpx(tmp_path / "a.gpx", [(noon, 8, 49), *ROWS[1:]])
    assert rows_of(path).tolist() == list(map(list, ROWS))


@given(rows=st.permutations(ROWS + ROWS[:2]))
def test_order_and_repeats_do_not_matter(tmp_path_factory, rows):
    path = write_gpx(tmp_path_factory.mktemp("gpx") / "a.gpx", rows)
    assert rows_of(path).tolist() == list(map(list, ROWS))


@pytest.mark.parametrize("step", [1, -1])
def test_points_on_one_timestamp_are_spread_over_its_second(tmp_path, step):
    rows = [(NOON + n // 5, 8 + n / 1e5, 49) for n in range(15)]
    time, lon, _ = rows_of(write_gpx(tmp_path / "a.gpx", rows[::step])).T
    assert time - NOON == pytest.approx(np.arange(15) / 5, abs=1e-5)
    assert (np.diff(lon) > 0).all()


def test_points_without_a_time_or_a_fix_are_dropped(tmp_path):
    odd = [(None, 8, 49), ("1970-01-01T00:00:00Z", 8, 49), (NOON + 9, 0, 0), (NOON + 8, "nan", 49)]
    assert len(rows_of(write_gpx(tmp_path / "a.gpx", odd + ROWS))) == len(ROWS)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([(NOON, lon, lat) for _, lon, lat in ROWS], "no usable times"),
        ([*ROWS, ("01/06/2024 12:00", 8, 49)], 'Point 7 of a.gpx.*"01/06/2024 12:00"'),
        ([(NOON, "8,5", 49)], 'lon="8,5"'),
    ],
)
def test_unusable_points_are_named(tmp_path, rows, message):
    with pytest.raises(UserError, match=message):
        read_track(write_gpx(tmp_path / "a.gpx", rows))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE gpx [<!ENTITY a "aaaa">]><gpx>&a;</gpx>', "entities"),
        ("<gpx><trk><trkseg><trkpt lat=", "not a complete GPX"),
        ("lat,lon\n49,8", "not a complete GPX"),
        ('<?xml version="1.0" encoding="none"?><gpx/>', "not a complete GPX"),
    ],
)
def test_what_is_not_gpx_is_refused(tmp_path, text, message):
    (tmp_path / "a.gpx").write_text(text)
    with pytest.raises(UserError, match=message):
        read_track(tmp_path / "a.gpx")
