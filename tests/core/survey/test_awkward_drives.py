"""Drives as they really come: in odd files, and with the camera covered, turned or reversing."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulation.render import film
from simulation.sample import save_drive
from simulation.street import RIGHT, make_street
from simulation.trip import gps_fixes, make_trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.lenses import LENSES
from streettrees.cameras.model import CameraModel
from streettrees.errors import UserError
from streettrees.survey.counting import count_trees
from streettrees.survey.frame_choice import STEP_M, choose_frames
from streettrees.survey.inputs.streams import CameraSettings, open_streams
from streettrees.survey.inputs.videos import open_videos
from streettrees.survey.sync.captures import assemble_captures
from streettrees.survey.sync.tracks import read_tracks, with_fixes
from streettrees.survey.visibility import clear_halves, thumbnail
from streettrees.telemetry.projection import LocalProjections, ground_distance
from streettrees.telemetry.trajectory import Trajectory
from tests.core.films import NOON, device, encode, gps5, stamp, write_gpx
from tests.core.scene import FPS, make_scene

pytestmark = pytest.mark.usefixtures("scene_cache")
AT_NOON = {"creation_time": stamp(NOON)}
IPHONE = {"com.apple.quicktime.creationdate": "2024-06-01T14:00:00+0200"}
PIXEL = {"creation_time": stamp(NOON + 8), "com.android.capture.fps": "10.000000"}


def replayed(scene, folder, frames, spoil=lambda number, picture: picture):
    """The files of a drive that visits the scene's frames in this order."""
    pictures = [spoil(n, scene.pictures[frame]) for n, frame in enumerate(frames)]
    track = np.c_[NOON + np.arange(len(frames)) / FPS, scene.track[frames, 1:]]
    return encode(folder / "a.mp4", pictures, FPS, tags=AT_NOON), write_gpx(folder / "a.gpx", track)


def captures_of(videos, *tracks):
    streams, _ = open_streams(videos, None, CameraSettings())
    streams = with_fixes(streams, read_tracks(tracks))
    return assemble_captures(streams, LocalProjections.around([streams[0].fixes.middle]))


def long_even_track(scene, folder, late_s=0):
    """One on which the pictures cannot confirm the clock."""
    step = (scene.track[-1] - scene.track[0]) / (len(scene.track) - 1)
    rows = scene.track[0] + (late_s, 0, 0) + step * np.arange(-300, 400, FPS)[:, None]
    return write_gpx(folder / "day.gpx", rows)


def surveyed_m(survey):
    return survey.segments.fields["length_m"].sum()


@pytest.mark.parametrize(
    ("first_of_second", "stamped_s", "begins_s"),
    [(30, 3, 3), (26, 3, 2.6), (40, 4, 4), (40, 5, 4), (50, 5, 5), (40, 0, 4)],
    ids=["overlap", "overlap between stamps", "seamless", "stamped late", "skip", "split file"],
)
def test_a_dashcams_files_meet_where_their_pictures_do(
    scene, tmp_path, first_of_second, stamped_s, begins_s
):
    files = [
        scene.film(tmp_path / "0001.mp4", slice(40)),
        scene.film(tmp_path / "0002.mp4", slice(first_of_second, None), NOON + stamped_s),
    ]
    (stream,) = open_videos(files)
    assert stream.times[len(stream.source.parts()[0].times)] == pytest.approx(begins_s)
    assert stream.times[-1] == pytest.approx((len(scene.pictures) - 1) / FPS)
    assert (np.diff(stream.times) > 0).all()


def test_overlapping_files_give_the_uncut_drives_trees(scene, tmp_path):
    first = scene.film(tmp_path / "a.mp4", slice(50))
    second = scene.film(tmp_path / "b.mp4", slice(40, None), NOON + 4)
    survey, uncut = count_trees([second, first], scene.files[1]), count_trees(*scene.files)
    assert len(survey) == len(uncut)
    assert ground_distance(survey.lonlat, uncut.lonlat).max() < 0.5


def both_cameras(scene, folder, name, frames=slice(None), start=NOON):
    """The left camera sees the mirror image of the right roadside."""
    mirrored = [picture[:, ::-1] for picture in scene.pictures[frames]]
    left = encode(folder / f"{name}_L.mp4", mirrored, FPS, tags={"creation_time": stamp(start)})
    return [left, scene.film(folder / f"{name}_R.mp4", frames, start)]


def test_two_cameras_are_one_capture_and_survey_both_sides(scene, tmp_path):
    videos = both_cameras(scene, tmp_path, "1200")
    (capture,) = captures_of(videos, scene.files[1])
    assert [stream.camera.facing for stream in capture.streams] == ["left", "right"]
    survey = count_trees(videos, long_even_track(scene, tmp_path))
    assert sorted(survey.fields["side"]) == ["left"] * 4 + ["right"] * 4
    assert survey.segments.fields["seen"].tolist() == ["both"]
    assert len(set(survey.fields["tree_id"])) == 8


def test_each_cameras_files_join_their_own(scene, tmp_path):
    videos = both_cameras(scene, tmp_path, "1200", slice(40))
    videos += both_cameras(scene, tmp_path, "1204", slice(40, None), NOON + 4)
    names = [[part.name for part in stream.source.parts()] for stream in open_videos(videos)]
    assert names == [["1200_L.mp4", "1204_L.mp4"], ["1200_R.mp4", "1204_R.mp4"]]


def test_a_camera_without_gps_takes_that_of_the_one_beside_it(scene, tmp_path):
    seconds = np.split(scene.track, range(FPS, len(scene.track), FPS))[:-1]
    payloads = [device(gps5(rows[:, 1:], rows[0, 0], speed=8)) for rows in seconds]
    left, _ = both_cameras(scene, tmp_path, "1400", start=NOON + 7200)
    (capture,) = captures_of([left, scene.film(tmp_path / "front.mp4", payloads=payloads)])
    assert [stream.offset_s for stream in capture.streams] == pytest.approx([0, 0], abs=0.3)


def test_a_rear_camera_surveys_both_sides_but_not_the_last_metres(tmp_path):
    rear = make_scene(tmp_path, "rear")
    survey = count_trees(*rear.files)
    assert (survey.facings, survey.segments.fields["seen"].tolist()) == (["rear"], ["both"])
    assert surveyed_m(survey) == pytest.approx(54, abs=2)
    assert set(survey.fields["side"]) == {"right"}
    assert len(survey) >= 3
    assert all(ground_distance(rear.trees, place).min() < 2.5 for place in survey.lonlat)


def test_an_upside_down_camera_is_turned_back(scene, tmp_path):
    frames = np.arange(len(scene.pictures))
    survey = count_trees(*replayed(scene, tmp_path, frames, lambda _, rgb: rgb[::-1, ::-1]))
    scene.assert_found(survey)
    assert survey.facings == ["right"]


@pytest.mark.parametrize("across", [1, -1], ids=["as it is", "mirrored"])
def test_a_rear_camera_is_turned_back_if_it_is_mirrored(tmp_path, across):
    rng = np.random.default_rng(2)
    street = make_street(rng, 150, {RIGHT: 10}, corners=1)
    trip = make_trip(rng, street.centre, 10, stops={}, fps=FPS)
    pictures = list(film(rng, street, trip, CameraModel.nominal(Camera("rear")), (320, 180)))
    files = save_drive(
        tmp_path / "a",
        [rgb[:, ::across] for rgb in pictures],
        FPS,
        *gps_fixes(rng, trip, 1, 1, 0.2),
    )
    ((stream,),) = (capture.streams for capture in captures_of([files[0]], files[1]))
    ((_, first),) = stream.source.read([0])
    assert np.abs(first.astype(int) - pictures[0]).mean() < 8
    assert (stream.camera.facing, stream.clock_sigma_s < 1) == ("rear", True)


def test_reversing_surveys_the_road_once(scene, tmp_path):
    frames = np.r_[:50, [50] * 5, 50:25:-1, [25] * 5, 25 : len(scene.pictures)]
    survey = count_trees(*replayed(scene, tmp_path, frames))
    scene.assert_found(survey)
    assert surveyed_m(survey) == pytest.approx(60, abs=3)


def test_a_stop_changes_nothing(scene, tmp_path):
    moving = count_trees(*scene.files)
    beside_a_tree = round(moving.fields["time_s"][1] * FPS)
    frames = np.sort(np.r_[: len(scene.pictures), [beside_a_tree] * 10 * FPS])
    stopped = count_trees(*replayed(scene, tmp_path, frames))
    assert len(stopped) == len(moving)
    assert ground_distance(stopped.lonlat, moving.lonlat).max() < 1
    assert surveyed_m(stopped) == pytest.approx(surveyed_m(moving), abs=1.5)


def blocked(kind, picture):
    rng = np.random.default_rng(0)
    glow = np.linspace(60, 120, picture.shape[1])[None, :, None] * [1, 0.3, 0.2]
    spoilt = {
        "covered": 0 * picture,
        "finger": glow + 0 * picture,
        "misted": cv2.GaussianBlur(picture, (0, 0), picture.shape[1] / 100),
        "dazzled": 250 + picture / 60,
        "dark": picture / 16 + rng.uniform(0, 12, picture.shape),
    }[kind].astype(np.uint8)
    spoilt[-20:-8, 20:200] = 255 * rng.integers(0, 2, (12, 180, 1))  # a dashcam's timestamp
    return spoilt


@pytest.mark.parametrize("kind", ["covered", "finger", "misted", "dazzled", "dark"])
def test_a_blocked_picture_is_known(scene, kind):
    assert not any(clear_halves(thumbnail(blocked(kind, rgb))) for rgb in scene.pictures[::8])
    assert all(clear_halves(thumbnail(rgb)) for rgb in scene.pictures)


def test_real_streets_are_clear_until_they_are_blurred(data):
    pictures = [cv2.imread(str(path)) for path in sorted((data / "trunks/images").iterdir())[::10]]
    small = [cv2.resize(rgb, (640, 360), interpolation=cv2.INTER_AREA) for rgb in pictures]
    assert all(clear_halves(thumbnail(cv2.blur(rgb, (8, 1)))) for rgb in small)  # by speed
    assert not any(clear_halves(thumbnail(cv2.GaussianBlur(rgb, (0, 0), 10))) for rgb in small)


def test_road_that_the_camera_could_not_see_is_unsurveyed(scene, tmp_path):
    frames = np.arange(len(scene.pictures))
    files = replayed(
        scene, tmp_path, frames, lambda n, rgb: blocked("dark", rgb) if n > 40 else rgb
    )
    seen_m = ground_distance(scene.track[0, 1:], scene.track[40, 1:])
    assert surveyed_m(count_trees(*files)) == pytest.approx(seen_m, abs=2)
    files = replayed(scene, tmp_path, frames, lambda _, rgb: blocked("covered", rgb))
    with pytest.raises(UserError, match="show no street"):
        count_trees(*files, camera="right")


def test_a_camera_that_swings_round_is_blind_from_then_on(scene, tmp_path):
    frames = np.arange(len(scene.pictures))
    video, gpx = replayed(scene, tmp_path, frames, lambda n, rgb: rgb[:, ::-1] if n > 52 else rgb)
    ((stream,),) = (capture.streams for capture in captures_of([video], gpx))
    assert stream.blind.tolist() == [[pytest.approx(5, abs=0.4), np.inf]]


def test_dropped_frames_are_no_cut(scene, tmp_path):
    kept = np.delete(np.arange(len(scene.pictures)), [19, 20, 33, 34, 35, 48, 49, 61])
    pictures = [scene.pictures[n] for n in kept]
    video = encode(tmp_path / "a.mp4", pictures, FPS, times=kept / FPS, tags=AT_NOON)
    scene.assert_found(count_trees(video, scene.files[1]))


@pytest.mark.parametrize(("at", "scene_cut"), [(29, 40), (25, 0)], ids=["nearly on beat", "no key"])
def test_a_cut_is_found_wherever_the_key_frames_are(scene, tmp_path, at, scene_cut):
    pictures = scene.pictures[:at] + scene.pictures[at + 30 :]
    options = {"x264-params": f"scenecut={scene_cut}", "bf": "0"}
    with pytest.raises(UserError, match=f"cut at {at / FPS} s"):
        captures_of([encode(tmp_path / "a.mp4", pictures, options=options)], scene.files[1])


@pytest.mark.parametrize("method", ["tracking", "paper"])
def test_a_cut_on_a_regular_key_frame_is_found(scene, tmp_path, method):
    pictures = scene.pictures[:20] + scene.pictures[40:]
    options = {"x264-params": "scenecut=0"}
    video = encode(tmp_path / "a.mp4", pictures, options=options, tags=AT_NOON)
    with pytest.raises(UserError, match=r"cut at 2\.0 s"):
        count_trees(video, scene.files[1], time_offset_s=0, method=method)


def test_a_file_stamped_at_its_end_is_counted_with_an_error_that_holds_the_truth(scene, tmp_path):
    video = scene.film(tmp_path / "a.mp4", start=NOON + 8)
    survey, known = count_trees(video, long_even_track(scene, tmp_path)), count_trees(*scene.files)
    assert (ground_distance(survey.lonlat, known.lonlat) < 2 * survey.fields["error_m"]).all()


def on_an_even_track(scene, folder, tags, offset_s=None):
    muxer = {"movflags": "use_metadata_tags"}
    video = encode(folder / "a.mp4", scene.pictures, FPS, tags=tags, muxer=muxer)
    streams, _ = open_streams([video], None, CameraSettings())
    return with_fixes(streams, read_tracks([long_even_track(scene, folder)]), offset_s)[0]


def geotag(scene, north_m):
    _, lon, lat = scene.track[0]
    return f"{lat + north_m / 111_000:+08.4f}{lon:+09.4f}+012.000/"


@pytest.mark.parametrize(("tags", "trusted"), [(IPHONE, True), (PIXEL, True), (AT_NOON, False)])
def test_only_a_phones_clock_is_trusted_on_an_even_drive(scene, tmp_path, tags, trusted):
    placed = on_an_even_track(scene, tmp_path, tags)
    assert (placed.start, placed.clock_sigma_s < 1) == (pytest.approx(NOON, abs=0.5), trusted)


@pytest.mark.parametrize(
    ("tags", "key"), [(IPHONE, "com.apple.quicktime.location.ISO6709"), (PIXEL, "location")]
)
def test_a_track_that_was_not_where_the_phone_filmed_is_refused(scene, tmp_path, tags, key):
    elsewhere = {**tags, key: geotag(scene, 2000)}
    with pytest.raises(UserError, match=r"filmed (1\.[6-9]|2\.0) km from where the GPS track"):
        on_an_even_track(scene, tmp_path, elsewhere)
    placed = on_an_even_track(scene, tmp_path, elsewhere, offset_s=0)
    assert placed.start == pytest.approx(NOON, abs=0.5)


@pytest.mark.parametrize(("north_m", "accuracy"), [(80, "5.0"), (2000, "1414.0"), (0, "nan")])
def test_a_rough_geotag_is_no_reason_to_refuse(scene, tmp_path, north_m, accuracy):
    place = {"ISO6709": geotag(scene, north_m), "accuracy.horizontal": accuracy}
    tags = {f"com.apple.quicktime.location.{key}": value for key, value in place.items()}
    assert on_an_even_track(scene, tmp_path, {**IPHONE, **tags}).start == NOON


@pytest.mark.parametrize(
    ("name", "shared"),
    [("cam1/clip2.mp4", True), ("cam1/other.mp4", False), ("cam2/clip2.mp4", False)],
)
def test_a_stop_in_one_video_sets_the_clock_for_the_cameras_others(scene, tmp_path, name, shared):
    """The clock is 20 s slow. A minute after the stop, the same road is filmed at an even speed."""
    frames = np.sort(np.r_[: len(scene.pictures), [40] * 5 * FPS])
    step = (scene.track[-1, 1:] - scene.track[0, 1:]) / (len(scene.track) - 1)
    steps = np.r_[-300:0, frames, frames[-1] + 1 : 1500]
    track = np.c_[
        NOON - 30 + np.arange(len(steps)) / FPS, scene.track[0, 1:] + steps[:, None] * step
    ]
    pictures, tags = [scene.pictures[n] for n in frames], {"creation_time": stamp(NOON - 20)}
    for folder in "cam1", "cam2":
        (tmp_path / folder).mkdir()
    videos = [
        encode(tmp_path / "cam1/clip1.mp4", pictures, FPS, tags=tags),
        scene.film(tmp_path / name, start=NOON + 40),
    ]
    streams, _ = open_streams(videos, None, CameraSettings())
    first, second = with_fixes(streams, read_tracks([write_gpx(tmp_path / "day.gpx", track)]))
    assert first.start == pytest.approx(NOON, abs=0.6)
    assert second.start == pytest.approx(NOON + 40 + 20 * shared, abs=0.6)
    assert (second.clock_sigma_s < 1) == shared


def test_an_unconfirmed_clock_widens_the_error_until_it_holds_the_truth(scene, tmp_path):
    gpx = long_even_track(scene, tmp_path, late_s=4)
    survey = count_trees(scene.files[0], gpx)
    known = count_trees(scene.files[0], gpx, time_offset_s=4)
    assert (ground_distance(survey.lonlat, known.lonlat) < 2 * survey.fields["error_m"]).all()
    scene.assert_found(known)
    assert known.fields["error_m"].max() < 4


def test_a_field_of_view_overrides_the_lens(scene):
    def lens(**settings):
        (stream,), _ = open_streams([scene.files[0]], None, CameraSettings(**settings))
        return stream.camera.lens

    assert (lens(), lens(lens="dashcam")) == (None, LENSES["dashcam"])
    typed = [lens(field_of_view=100), lens(field_of_view=100, lens="dashcam")]
    assert [(each.field_of_view, each.fisheye) for each in typed] == [(100, False), (100, True)]
    with pytest.raises(UserError, match="from 10 to 200"):
        lens(field_of_view=360)


def test_photos_and_a_video_of_one_street_give_each_tree_once(scene, tmp_path):
    folder = scene.photograph(tmp_path / "photos", days_later=3)
    (folder / "broken.jpg").write_bytes(b"no picture")
    survey = count_trees(*scene.files, folder=folder)
    scene.assert_found(survey)
    assert set(survey.fields["date"]) == {"2024-06-04"}
    assert list(survey.skipped) == [str(folder / "broken.jpg")]
    assert surveyed_m(survey) == pytest.approx(60, abs=3)


def test_a_recount_keeps_the_ids_and_what_it_leaves_out_has_a_reason(scene, tmp_path):
    survey = count_trees(*scene.files)
    narrow = count_trees(*scene.files, street_distance=2, photos=tmp_path)
    fields = narrow.left_out.fields
    assert len(narrow) == 0
    assert set(survey.fields["tree_id"]) <= set(fields["tree_id"][fields["reason"] == "too far"])
    assert all(tmp_path.joinpath(photo).exists() for photo in fields["photo"])


@given(st.floats(2, 25), st.sampled_from([10, 30, 60]), st.integers(1, 90))
def test_chosen_frames_are_a_step_apart_whatever_the_key_frames(speed, fps, keys_every):
    times = np.arange(20 * fps) / fps
    route = Trajectory(times, np.c_[speed * times, 0 * times], 0 * times, speed * times)
    frames = choose_frames(times, route, key_frames=np.arange(0, len(times), keys_every))
    assert frames[[0, -1]].tolist() == [0, len(times) - 1]
    assert np.diff(speed * times[frames]).max() <= 1.7 * STEP_M + speed / fps
    assert len(frames) <= 2 * max(20 * speed / STEP_M, 60) + 2


def test_one_covered_camera_does_not_stop_the_other(scene, tmp_path):
    covered = [blocked("covered", picture) for picture in scene.pictures]
    videos = [scene.files[0], encode(tmp_path / "left.mp4", covered, FPS, tags=AT_NOON)]
    survey = count_trees(videos, scene.files[1], photos=tmp_path)
    scene.assert_found(survey)
    assert survey.segments.fields["seen"].tolist() == ["right"]


def test_a_time_lapse_with_its_own_gps_is_counted(scene, tmp_path):
    """Two frames a second, 4 m apart: too few to show a side camera's lens."""
    rows = scene.track[::5]
    payloads = [device(gps5(rows[n : n + 2, 1:], rows[n, 0], 8)) for n in range(0, len(rows), 2)]
    lapse = encode(tmp_path / "GX010001.MP4", scene.pictures[::5], 2, payloads=payloads)
    scene.assert_found(count_trees(lapse, field_of_view=88))
