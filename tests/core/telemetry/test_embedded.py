import shutil
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.media.video import open_video
from streettrees.telemetry.embedded import exiftool, novatek, subtitles
from streettrees.telemetry.embedded.readers import read_lens, read_telemetry
from streettrees.telemetry.embedded.telemetry import Record, from_records
from tests.core.films import NOON, device, encode, entry, gps5, numbered
from tests.core.recorders import append, box, insert, minutes, rmc, utc

# The first second has no fix. Then 9 m a second, in the south-west.
DRIVE = [(NOON + second, -70.5 - second / 1e4, -33.25) for second in range(1, 5)]


def film(path, payloads=(), kind=b"gpmd", **options):
    """Five seconds, with a packet of data each."""
    encode(path, numbered(50), payloads=payloads, **options)
    if kind != b"gpmd":
        path.write_bytes(
            path.read_bytes().replace(b"gpmd", kind).replace(b"GoPro MET", b"Telemetry")
        )
    return path


def novatek_fix(time, lon, lat):
    at = utc(time)
    clock = at.hour, at.minute, at.second, at.year - 2000, at.month, at.day
    return struct.pack("<6I4s4f", *clock, b"ASW", minutes(lat), minutes(lon), 18, 270)


def blocks(margin=32, write=novatek_fix):
    fixes = [b"", *(write(*fix) for fix in DRIVE)]
    return [box(b"free", b"GPS ", bytes(4 + margin), fix.ljust(256, b"\0")) for fix in fixes]


def viofo(path):
    return append(film(path), b"".join(blocks()))


def viofo_mini(path):
    return append(film(path), b"".join(blocks(margin=0)))


def vantrue(path):
    return append(film(path), b"".join(blocks(write=rmc)))


def viofo_with_an_index_and_old_blocks(path):
    own, old = blocks(), blocks(write=lambda time, lon, lat: novatek_fix(time, 1, 1))
    first = film(path).stat().st_size + 16 + 8 * len(own)
    index = (struct.pack(">II", first + n * len(block), len(block)) for n, block in enumerate(own))
    insert(path, [], box(b"gps ", struct.pack(">II", 257, len(own)), *index))
    return append(path, b"".join(own + old))


def viofo_transport_stream(path):
    fixes = [b"", *(novatek_fix(*fix) for fix in DRIVE)]
    packets = ((b"G\x43\0\x10\0\0\x01\xbf\x03\xf0" + fix).ljust(376, b"\0") for fix in fixes)
    return append(film(path.with_suffix(".ts")), b"".join(packets))


def blackvue_log():
    lines = [rmc(NOON, 0, 0, status="V"), *(rmc(*fix) for fix in DRIVE)]
    return b"".join(b"[%d]%b\n" % (7e11 + 1000 * n, line) for n, line in enumerate(lines))


def blackvue(path):
    return append(film(path), box(b"free", box(b"cprt", b"{}"), box(b"gps ", blackvue_log())))


def blackvue_with_a_file_beside(path):
    path.with_name("20240601_120000_N.gps").write_bytes(blackvue_log())
    return film(path.with_name("20240601_120000_NF.mp4"))


def thinkware(path):
    return film(path, [b"gsensori,4", *(b"gsensori,4;" + rmc(*f)[1:] for f in DRIVE)], b"text")


def camm(path, epoch=315_964_782):
    fixes = [(NOON, 1, 1), *DRIVE]
    packets = [
        struct.pack("<HHdidd7f", 0, 6, t - epoch, 3 * (t > NOON), y, x, 0, 1, 1, -9, 0, 0, 1)
        for t, x, y in fixes
    ]
    return film(path, packets, b"camm")


def camm_counting_from_1970(path):
    return camm(path, 0)


CAMERAS = [
    viofo,
    viofo_mini,
    vantrue,
    viofo_with_an_index_and_old_blocks,
    viofo_transport_stream,
    blackvue,
    blackvue_with_a_file_beside,
    thinkware,
    camm,
    camm_counting_from_1970,
]


def assert_is_the_drive(telemetry, dated=True):
    time, lon, lat = np.transpose(DRIVE)
    assert telemetry.fixes.time == pytest.approx(time - NOON, abs=0.01)
    assert telemetry.fixes.lonlat == pytest.approx(np.c_[lon, lat], abs=1e-5)
    assert telemetry.frame_times == pytest.approx(np.arange(50) / 10)
    assert telemetry.utc == (pytest.approx(NOON, abs=0.01) if dated else None)


@pytest.mark.parametrize("camera", CAMERAS)
def test_every_camera_gives_the_same_drive(tmp_path, camera):
    assert_is_the_drive(read_telemetry(open_video(camera(tmp_path / "a.mp4"))))


def test_a_track_that_an_edit_list_delays_is_delayed(tmp_path):
    whole = camm(tmp_path / "a.mp4").read_bytes()
    at = whole.rindex(b"elst") + 12
    (tmp_path / "a.mp4").write_bytes(whole[:at] + struct.pack(">Ii", 500, -1) + whole[at + 8 :])
    telemetry = read_telemetry(open_video(tmp_path / "a.mp4"))
    assert telemetry.fixes.time == pytest.approx([1.5, 2.5, 3.5, 4.5])


def test_a_real_transport_stream(data):
    telemetry = read_telemetry(open_video(data / "formats" / "dashcam" / "viofo-a119v3.ts"))
    assert len(telemetry.fixes) == 10


def test_positions_without_dates_are_used(tmp_path):
    camm = [struct.pack("<HHddd", 0, 5, lat, lon, 0) for _, lon, lat in DRIVE]
    garmin = [
        b"PNDM" + struct.pack(">4xH2xii", 20, round(lat / 180 * 2**31), round(lon / 180 * 2**31))
        for _, lon, lat in DRIVE
    ]
    zeroed = b"%b" % utc(NOON).strftime("%y%m%d%H%M%S").encode(), b"0" * 12
    gopro = [device(gps5([place], NOON)).replace(*zeroed) for _, *place in DRIVE]
    for kind, packets in ((b"camm", camm), (b"text", garmin), (b"gpmd", gopro)):
        video = open_video(film(tmp_path / "a.mp4", [bytes(4), *packets], kind))
        assert_is_the_drive(read_telemetry(video), dated=False)


@pytest.mark.parametrize(("seconds", "used"), [(5, True), (60, False)])
def test_a_log_beside_the_video_is_its_own_only_if_as_long(tmp_path, seconds, used):
    log = b"".join(rmc(NOON + n, 8 + n / 1e4, 49) for n in range(seconds))
    (tmp_path / "a.NMEA").write_bytes(log)
    assert (read_telemetry(open_video(film(tmp_path / "a.mp4"))) is not None) == used


@pytest.mark.skipif(not shutil.which("exiftool"), reason="ExifTool is not installed")
def test_exiftool_reads_what_our_readers_do(tmp_path):
    video = open_video(camm(tmp_path / "-é a.mp4"))
    assert exiftool.read_telemetry(video).fixes.lonlat[-1] == pytest.approx(DRIVE[-1][1:], abs=1e-5)


def test_real_dashcam_records(data):
    folder = data / "formats" / "dashcam"
    for name in (
        "novatek-2e-drive.mp4",
        "vantrue-n2x.mp4",
        "viofo-a119-mini2.mp4",
        "70mai-embedded.mp4",
        "viofo-a119v3.ts",
    ):
        fixes = [
            fix for block in novatek.read_blocks(folder / name) if (fix := novatek.read_fix(block))
        ]
        assert len(fixes) > 2
        assert np.array(fixes)[:, 1:3] == pytest.approx(
            np.tile((30, 50), (len(fixes), 1)), abs=0.01
        )
    first, *_ = subtitles.read_records(0, 1, (folder / "thinkware.mp4").read_bytes())
    assert (utc(first.utc).isoformat(), first.lon, first.lat) == (
        "2026-06-02T04:16:46+00:00",
        30,
        50,
    )


@pytest.mark.parametrize(
    ("stated", "metres", "real", "start"),
    [
        ([0, 3, 4, 5, 6, 7], [0, 9, 18, 27, 36, 45], [0, 1, 2, 3, 4, 5], 2),  # a leap second
        ([0, 15, 30, 45, 60, 75], [0, 20, 40, 60, 80, 100], [0, 15, 30, 45, 60, 75], 0),  # lapse
        (
            [0, 1, 2, 100, 101, 102],
            [0, 9, 18, 500, 509, 518],
            [0, 1, 2, 100, 101, 102],
            0,
        ),  # joined
        ([0, 1, 2, 100, 101, 102], [0, 2, 3, 3, 4, 6], [0, 1, 2, 100, 101, 102], 0),  # paused
        ([-3e8, 1 - 3e8, 2 - 3e8, 3, 4, 5], [0, 9, 18, 27, 36, 45], [0, 1, 2, 3, 4, 5], 0),
        ([3e8, 1 + 3e8, 2 + 3e8, 3, 4, 5], [0, 0, 0, 0, 0, 0], [0, 1, 2, 3, 4, 5], 0),
        ([0, 1, 2, 3603, 3604, 3605], [0, 9, 18, 27, 36, 45], [0, 1, 2, 3, 4, 5], 3600),
        ([9, 10, 11, 0, 1, 2], [0, 9, 18, 500, 509, 518], [0, 1, 2, 3603, 3604, 3605], -3603),
    ],
)
def test_a_jump_of_the_clock_is_a_cut_only_if_the_drive_is_cut(stated, metres, real, start):
    records = [Record(n, NOON + stated[n], 8, 49 + metres[n] / 111_200) for n in range(6)]
    telemetry = from_records(records, np.arange(6.0))
    assert telemetry.frame_times == pytest.approx(real)
    assert telemetry.utc == NOON + start


def test_fixes_are_spaced_by_the_receiver_and_taken_once():
    played = np.arange(40) / 10 + 0.04 * np.sin(np.arange(40))
    records = [Record(played[n], NOON + n // 10, 8, 49 + n // 10 / 1e4) for n in range(40)]
    assert np.diff(from_records(records, played).fixes.time) == pytest.approx([1, 1, 1])


@given(place=st.integers(0, 90), damage=st.binary(max_size=8), length=st.integers(0, 120))
def test_damaged_blocks_give_only_real_places(place, damage, length):
    for whole in (blocks()[1], blocks(0, rmc)[1]):
        damaged = [whole[:place] + damage + whole[place + len(damage) :], whole[:length], whole]
        fixes = filter(None, map(novatek.read_fix, damaged))
        found = from_records((Record(n, *fix) for n, fix in enumerate(fixes)), np.arange(3.0))
        assert found is None or (np.abs(found.fixes.lonlat) <= (180, 90)).all()


@pytest.mark.parametrize(
    ("view", "diagonal", "angle", "fisheye"),
    [
        (b"W", 120, 99.8, True),
        (b"L", 90, 79.5, False),
        (b"S", 150, 120, True),
        (b"W", 0, 112, True),
    ],
)
def test_a_gopro_states_its_true_angle(tmp_path, view, diagonal, angle, fisheye):
    settings = entry(b"VFOV", b"c", view) + entry(b"ZFOV", b"f", struct.pack(">f", diagonal))
    path = insert(
        film(tmp_path / "a.mp4"), [b"udta"], box(b"GPMF", entry(b"DEVC", b"\0", settings))
    )
    lens = read_lens(open_video(path))
    assert (lens.field_of_view, lens.fisheye) == (pytest.approx(angle, abs=0.1), fisheye)


@pytest.mark.parametrize(("kind", "value"), [(1, b"14"), (21, b"\0\x0e")])
def test_an_iphone_states_its_focal_length(tmp_path, kind, value):
    key = box(b"mdta", b"com.apple.quicktime.camera.focal_length.35mm_equivalent")
    item = box(struct.pack(">I", 2), box(b"data", struct.pack(">II", kind, 0), value))
    keys = box(b"keys", struct.pack(">II", 0, 2), box(b"mdta", b"other"), key)
    path = insert(film(tmp_path / "a.mov"), [b"trak"], box(b"meta", keys, box(b"ilst", item)))
    assert read_lens(open_video(path)).field_of_view == pytest.approx(104.3, abs=0.1)


def test_a_phone_that_names_no_lens_is_not_taken_to_have_the_usual_one(tmp_path):
    tags = {"tags": {"com.android.version": "14"}, "muxer": {"movflags": "use_metadata_tags"}}
    assert read_lens(open_video(film(tmp_path / "a.mp4", **tags))) is None
