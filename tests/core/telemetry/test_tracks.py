import struct
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.errors import UserError
from streettrees.telemetry.tracks.readers import read_track
from tests.core.films import NOON, stamp, write_gpx
from tests.core.recorders import minutes, nmea, rmc, utc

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
        ([*ROWS, ("01/06/2024 12:00", 8, 49)], 'a.gpx.*point 7 .*"01/06/2024 12:00"'),
        ([(NOON, "8,5", 49)], 'lon="8,5"'),
    ],
)
def test_unusable_points_are_named(tmp_path, rows, message):
    with pytest.raises(UserError, match=message):
        read_track(write_gpx(tmp_path / "a.gpx", rows))


def gpx():
    points = (f'<trkpt lat="{y}" lon="{x}"><time>{stamp(t)}</time></trkpt>' for t, x, y in ROWS)
    return f'<?xml version="1.0"?><gpx><trk><trkseg>{"".join(points)}</trkseg></trk></gpx>'.encode()


def tcx():
    points = "".join(
        f"<Trackpoint><Time>{stamp(t)}</Time><Position><LatitudeDegrees>{y}</LatitudeDegrees>"
        f"<LongitudeDegrees>{x}</LongitudeDegrees></Position></Trackpoint>"
        for t, x, y in ROWS
    )
    indoors = f"<Trackpoint><Time>{stamp(NOON - 1)}</Time></Trackpoint>"
    activity = f"<Activity><Track>{indoors}{points}</Track></Activity>"
    return f"<TrainingCenterDatabase>{activity}</TrainingCenterDatabase>".encode()


def kml():
    times = "".join(f"<when>{stamp(t)}</when>" for t, _, _ in ROWS)
    places = "".join(f"<gx:coord>{x} {y} 0</gx:coord>" for _, x, y in ROWS)
    own = "<TimeStamp><when>2020-01-01</when></TimeStamp>"
    return f"<kml><Placemark>{own}<gx:Track>{times}{places}</gx:Track></Placemark></kml>".encode()


def placemarks():
    marks = "".join(
        f"<Placemark><TimeStamp><when>{stamp(t)}</when></TimeStamp>"
        f"<Point><coordinates> {x},{y},0 </coordinates></Point></Placemark>"
        for t, x, y in ROWS
    )
    return f'<kml xmlns="http://www.opengis.net/kml/2.2">{marks}</kml>'.encode()


def fit():
    definition = struct.pack("<3BHB9B", 0x40, 0, 0, 20, 3, 253, 4, 0x86, 0, 4, 0x85, 1, 4, 0x85)
    records = b"".join(
        struct.pack(
            "<BIii", 0, int(t) - 631_065_600, round(y / 180 * 2**31), round(x / 180 * 2**31)
        )
        for t, x, y in ROWS
    )
    body = definition + records
    return struct.pack("<BBHI4s", 12, 16, 100, len(body), b".FIT") + body + bytes(2)


def log():
    return b"".join(rmc(*row) for row in ROWS)


def gga_log():
    fixes = (f"GNGGA,{utc(t):%H%M%S},4900.0,N,{minutes(x):.4f},E,4," for t, x, _ in ROWS)
    return nmea("GNZDA,115959,01,06,2024,00,00") + b"".join(map(nmea, fixes))


FORMATS = [
    ("gpx", gpx),
    ("TCX", tcx),
    ("kml", kml),
    ("kml", placemarks),
    ("fit", fit),
    ("nmea", log),
    ("txt", gga_log),
]


def same_rows(path, rows=ROWS):
    return rows_of(path) == pytest.approx(np.array(rows), abs=1e-6, rel=0)


@pytest.mark.parametrize(("suffix", "content"), FORMATS)
def test_every_format_gives_the_same_track(tmp_path, suffix, content):
    (path := tmp_path / f"a.{suffix}").write_bytes(content())
    assert same_rows(path)


def test_zipped_kml(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.kmz", "w") as archive:
        archive.writestr("doc.kml", kml())
    assert same_rows(tmp_path / "a.kmz")


@pytest.mark.parametrize(
    "loosen",
    [
        lambda text: b"\xef\xbb\xbf \r\n  " + text,
        lambda text: text.replace(b"<trkseg>", b"<gpxx:Colour>Red</gpxx:Colour><trkseg>"),
        lambda text: text.replace(b"<trkseg>", b"<name>Caf\xe9 & back</name><trkseg>"),
        lambda text: text.decode().encode("utf-16"),
        lambda text: text + bytes(100),
        lambda text: text.partition(b"</trkseg>")[0] + b'<trkpt lat="49" lon="8"><time>2024-0',
    ],
)
def test_loose_gpx_is_read(tmp_path, loosen):
    (tmp_path / "a.gpx").write_bytes(loosen(gpx()))
    assert same_rows(tmp_path / "a.gpx")


def test_sentences_without_a_fix_or_with_a_wrong_checksum_are_dropped(tmp_path):
    odd = rmc(NOON + 7, 8, 49, status="V") + rmc(NOON + 8, 8, 49).replace(b"4900", b"4800")
    (tmp_path / "a.nmea").write_bytes(log() + odd + rmc(NOON + 9, 8, 49)[:28])
    assert same_rows(tmp_path / "a.nmea")


def test_entities_read_no_other_file(tmp_path):
    (tmp_path / "time.txt").write_text(stamp(NOON + 9))
    head = f'<!DOCTYPE gpx [<!ENTITY t SYSTEM "{(tmp_path / "time.txt").as_uri()}">]><gpx>'
    point = b'<trkpt lat="49" lon="9"><time>&t;</time></trkpt></trkseg>'
    text = gpx().replace(b"<gpx>", head.encode()).replace(b"</trkseg>", point)
    (tmp_path / "a.gpx").write_bytes(text)
    assert same_rows(tmp_path / "a.gpx")


@pytest.mark.parametrize("suffix", ["gpx", "fit", "kmz", "nmea", "csv"])
@pytest.mark.parametrize("text", ["", "lat,lon\n49,8"])
def test_what_is_no_track_is_refused_by_name(tmp_path, suffix, text):
    (tmp_path / f"a.{suffix}").write_text(text)
    with pytest.raises(UserError, match=f"a.{suffix} (holds no track|cannot be read)"):
        read_track(tmp_path / f"a.{suffix}")


@pytest.mark.parametrize(("suffix", "content"), FORMATS)
@given(place=st.floats(0, 1), damage=st.binary(max_size=4), cut=st.booleans())
def test_damage_gives_real_fixes_or_a_message(
    tmp_path_factory, suffix, content, place, damage, cut
):
    whole, path = content(), tmp_path_factory.getbasetemp() / f"damaged.{suffix}"
    at = int(place * len(whole))
    path.write_bytes(whole[:at] + damage + (b"" if cut else whole[at + len(damage) :]))
    try:
        tracks = read_track(path)
    except UserError as error:
        assert path.name in str(error)  # noqa: PT017
    else:
        assert all((np.diff(t.time) > 0).all() and (abs(t.lonlat) <= 180).all() for t in tracks)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("tracks/edge-820.fit", 15),
        ("tracks/fenix-5.fit", 19),
        ("tracks/course.tcx", 18),
        ("tracks/kona.tcx", 5),
        ("tracks/gx-track.kml", 451),
        ("tracks/receiver.nmea", 154),
        ("dashcam/mivue.nmea", 7),
        ("dashcam/blackvue.gps", 8),
    ],
)
def test_real_tracks_of_other_formats(data, name, count):
    assert len(rows_of(data / "formats" / name)) == count
