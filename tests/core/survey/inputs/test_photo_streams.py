import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL.ExifTags import GPS, Base

from simulation.photos import write_photo
from streettrees.errors import UserError
from streettrees.media import photo_sequence
from streettrees.media.photo_tags import PhotoTags
from streettrees.progress import Progress
from streettrees.survey.inputs.photos.sequences import sort_into_sequences
from streettrees.survey.inputs.photos.streams import open_folder
from tests.core.films import NOON, number_of, numbered


def place(metres):
    return 8.0, 49 + metres / 111_200


def walk(folder, metres, times=None, prefix="", **tags):
    times = NOON + np.arange(len(metres)) if times is None else times
    for n, (at, time, picture) in enumerate(zip(metres, times, numbered(len(metres)))):
        lonlat = None if at is None else place(at)
        write_photo(folder / f"{prefix}{n}.jpg", picture, lonlat, time, **tags)


def lengths(folder, **options):
    return sorted(len(stream.times) for stream in open_folder(folder, **options)[0])


def test_a_sequence_has_its_times_positions_lens_and_credit(tmp_path):
    main = {Base.Artist: "Zoë".encode(), Base.Copyright: "CC BY-SA 4.0"}
    exif = {Base.FocalLengthIn35mmFilm: 18, Base.OffsetTimeOriginal: "+02:00"}
    walk(tmp_path, [0, 5, 10], NOON + np.array([0.25, 1, 2.5]), main=main, exif=exif)
    (stream,), skipped = open_folder(tmp_path)
    assert (stream.start, stream.local_time, skipped) == (NOON - 7200 + 0.25, False, {})
    assert stream.times.tolist() == stream.fixes.time.tolist() == [0, 0.75, 2.25]
    assert stream.fixes.lonlat[2] == pytest.approx(place(10), abs=1e-7)
    assert (stream.camera.facing, stream.camera.lens.field_of_view) == ("auto", pytest.approx(90))
    assert stream.source.origin(1) == (tmp_path / "1.jpg", 0, "Zoë, CC BY-SA 4.0")


@pytest.mark.parametrize("times", [[None] * 12, [NOON] * 12, NOON + np.arange(12) // 2])
def test_photos_that_times_do_not_order_follow_their_numbers(tmp_path, times):
    walk(tmp_path, 5 * np.arange(12), times)
    (stream,), _ = open_folder(tmp_path)
    assert [number_of(rgb) for _, rgb in stream.source.read(range(12))] == list(range(12))
    assert (np.diff(stream.times) > 0.3).all()


def test_whole_seconds_do_not_make_an_even_drive_lurch(tmp_path):
    true = np.cumsum(np.tile([0.7, 0.7, 1.4], 10))  # every fourth photo is missing
    walk(tmp_path, 10 * true, NOON + np.floor(true + 0.25))
    (stream,), _ = open_folder(tmp_path)
    assert np.diff(stream.times) == pytest.approx(np.diff(true), abs=0.1)


@pytest.mark.parametrize(
    ("metres", "kept"), [([0, 0, 9, 9, 18, 18], [0, 2, 4]), ([0, 5, 5, 5, 6, 9], range(6))]
)
def test_a_repeated_position_is_a_stale_fix_or_a_stop(tmp_path, metres, kept):
    walk(tmp_path, metres)
    assert open_folder(tmp_path)[0][0].fixes.time.tolist() == list(kept)


def test_the_gps_sets_a_wrong_clock_right(tmp_path):
    for n in range(3):
        gps = {GPS.GPSDateStamp: "2024:06:01", GPS.GPSTimeStamp: (12, 0, n)}
        write_photo(tmp_path / f"{n}.jpg", None, place(n), NOON - 4e7 + n, gps=gps)
    (stream,), _ = open_folder(tmp_path)
    assert (stream.start, stream.local_time) == (NOON, False)


@pytest.mark.parametrize(
    ("metres", "seconds", "options", "expected"),
    [
        (20, 4, {}, [8]),
        (20, 100, {}, [8]),  # a red light
        (20, 1000, {}, [4, 4]),
        (500, 4, {}, [4, 4]),
        (500, 0, {}, [4, 4]),  # a colleague, with the same model of camera
        (0, 0, {"main": {Base.Model: "Two"}}, [4, 4]),
        (0, 0, {"gps": {GPS.GPSImgDirection: 180}}, [4, 4]),  # a second camera looks back
        (20, 4, {"gps": {GPS.GPSImgDirection: 180}}, [8]),  # the compass is wrong
        (20, 4, {"exif": {Base.FocalLengthIn35mmFilm: 13}}, [4, 4]),
    ],
)
def test_sequences_part_by_camera_time_and_place(tmp_path, metres, seconds, options, expected):
    steps = np.arange(4)
    walk(tmp_path, 5 * steps, gps={GPS.GPSImgDirection: 0})
    walk(tmp_path, metres + 5 * steps, NOON + seconds + steps, "b", **options)
    assert lengths(tmp_path) == expected


@pytest.mark.parametrize(("later", "expected"), [(4, [8]), (0.5, [4, 4]), (60, [4, 4])])
def test_only_a_folder_that_runs_straight_on_continues_a_sequence(tmp_path, later, expected):
    steps = np.arange(4)
    walk(tmp_path / "100GOPRO", 5 * steps)
    walk(tmp_path / "101GOPRO", 20 + 5 * steps, NOON + later + steps)
    assert lengths(tmp_path) == expected


def test_photos_left_out_are_counted_and_named(tmp_path):
    walk(tmp_path, [0, 5, 9000, 15, None, 25])
    walk(tmp_path / "sparse", [100, 130, 160], NOON + 5000 + np.arange(3))
    shutil.copy(tmp_path / "1.jpg", tmp_path / "1 - Copy.jpg")
    (tmp_path / "empty.jpg").touch()
    warnings = []
    (stream,), skipped = open_folder(tmp_path, progress=Progress(warn=warnings.append))
    assert [photo.path.stem for photo in stream.source.photos] == ["0", "1", "3", "5"]
    assert len(skipped) == 7
    for words in (
        "7 photos are left out",
        "no position (4.jpg)",
        "in a row (2.jpg)",
        "copy of another (1 - Copy.jpg)",
        "20 m from the next (sparse/0.jpg",
        "(empty.jpg)",
    ):
        assert words in warnings[0]


def test_photos_without_positions_need_a_track(tmp_path):
    walk(tmp_path, [None] * 4)
    with pytest.raises(UserError, match=r"4 photos .* no position.*track \(GPS\)"):
        open_folder(tmp_path)
    (stream,), _ = open_folder(tmp_path, has_tracks=True)
    assert (stream.start, stream.local_time, stream.fixes) == (NOON, True, None)


def test_a_photo_that_breaks_costs_only_itself_and_keys_outlast_renaming(tmp_path, monkeypatch):
    monkeypatch.setattr(photo_sequence, "PHOTOS_A_TASK", 2)
    walk(tmp_path / "a", [0, 5, 10, 15, 20])
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    a, b = (open_folder(tmp_path / name)[0][0].source for name in "ab")
    keys = [part.key(n) for part in b.parts() for n in range(len(part.times))]
    assert (a.fingerprint, [a.key(n) for n in range(5)]) == (b.fingerprint, keys)
    assert len(set(keys)) == 5
    (tmp_path / "a" / "2.jpg").write_bytes((tmp_path / "b" / "2.jpg").read_bytes()[:-200])
    assert [(n, rgb.shape) for n, rgb in a.read([1, 2, 3], (48, 32))] == [
        (1, (32, 48, 3)),
        (3, (32, 48, 3)),
    ]


def tags_at(seconds, metres, heading):
    nan = float("nan")
    return PhotoTags((4, 3), *place(metres), seconds, nan, nan, heading, "", nan, "", None)


@given(st.lists(st.tuples(st.floats(0, 900), st.floats(0, 200), st.floats(0, 360)), max_size=30))
def test_every_photo_is_in_one_sequence_in_order_of_time(tmp_path_factory, rows):
    folder = tmp_path_factory.getbasetemp()
    photos = {folder / str(n % 2) / f"{n}.jpg": tags_at(*row) for n, row in enumerate(rows)}
    sequences = sort_into_sequences(photos)
    assert sorted(shot.path for shots in sequences for shot in shots) == sorted(photos)
    assert not any((np.diff([shot.time for shot in shots]) < 0).any() for shots in sequences)


def test_a_real_walk_without_times(data):
    (stream,), skipped = open_folder(data / "drives" / "lund")
    assert (len(stream.times), len(stream.fixes), stream.start, skipped) == (29, 27, None, {})
