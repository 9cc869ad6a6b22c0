"""From files to trees, with the built-in detector, on a short rendered drive."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from time import sleep

import numpy as np
import pytest
from PIL import Image

from streettrees.detection.detector import TrunkDetector
from streettrees.errors import Cancelled, UserError
from streettrees.geometry.shapes import Shapes
from streettrees.media.video import open_video, picture, read_frames
from streettrees.progress import Progress
from streettrees.streets.density_index import Streets
from streettrees.survey.counting import count_trees
from streettrees.survey.frame_choice import choose_frames
from streettrees.telemetry.projection import ground_distance
from streettrees.telemetry.trajectory import Trajectory
from tests.core.films import NOON, device, encode, gps5, stamp, write_gpx
from tests.core.scene import FPS

pytestmark = pytest.mark.usefixtures("scene_cache")


@pytest.fixture
def detected(monkeypatch):
    """The size of each batch that reaches the detector."""
    sizes, detect = [], TrunkDetector.detect

    def counted(self, pictures, floor):
        sizes.append(len(pictures))
        return detect(self, pictures, floor)

    monkeypatch.setattr(TrunkDetector, "detect", counted)
    return sizes


def assert_same(one, other):
    assert one.lonlat.tolist() == other.lonlat.tolist()
    assert one.fields["time_s"].tolist() == other.fields["time_s"].tolist()


def test_an_interrupted_count_resumes_and_other_settings_need_no_detector(
    scene, detected, tmp_path, monkeypatch
):
    monkeypatch.setenv("STREET_TREES_CACHE", str(tmp_path))  # the scene's may know every frame

    def cancel(_):
        if len(detected) == 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        count_trees(*scene.files, progress=Progress(cancel))
    messages = []
    scene.assert_found(count_trees(*scene.files, progress=Progress(info=messages.append)))
    assert f"in {sum(detected)} of {len(scene.pictures)} frames, 16 of them known" in str(messages)

    detected.clear()
    other = count_trees(*scene.files, segment_length=20, street_distance=25)
    assert (detected, other.segments.lines.count) == ([], 3)


def test_trees_have_their_fields_photos_and_boxes(scene, tmp_path):
    survey = count_trees(*scene.files, photos=tmp_path, annotated=tmp_path / "boxes.mp4")
    fields, segments = survey.fields, survey.segments.fields
    assert (survey.facings, set(fields["side"])) == (["right"], {"right"})
    assert set(fields["category"]) == {"Very Good"}
    assert (segments["trees"], segments["sides"], segments["seen"]) == (4, 1, "right")
    assert segments["length_m"] == pytest.approx([60], abs=2)

    for photo, time in zip(fields["photo"], fields["time_s"]):
        x0, y0, x1, y1 = map(int, Path(photo).stem.split("-")[2:])
        shown = scene.pictures[round(time * FPS)][y0:y1, x0:x1]
        assert y0 == 0
        assert np.abs(np.array(Image.open(photo), float) - shown).mean() < 8

    annotated = open_video(tmp_path / "boxes.mp4")
    assert len(annotated.times) == len(scene.pictures)
    for _, frame in read_frames(annotated, annotated.frames_at(fields["time_s"])):
        red, green, blue = picture(frame).astype(int).T
        assert ((green > 200) & (green - np.maximum(red, blue) > 100)).sum() > 100


def test_a_clock_in_local_time_and_a_given_offset(scene, tmp_path):
    video = scene.film(tmp_path / "local.mp4", start=NOON + 7200)
    assert_same(count_trees(video, scene.files[1]), count_trees(*scene.files))
    video = scene.film(tmp_path / "wrong.mp4", start=NOON - 86400)
    assert_same(count_trees(video, scene.files[1], time_offset_s=86400), count_trees(*scene.files))
    with pytest.raises(
        UserError, match=r"2024-05-31 12:00:00.*2024-06-01 12:00:00.*do not overlap"
    ):
        count_trees(video, scene.files[1])


def test_a_gopro_needs_no_track_and_falls_back_on_its_own(scene, tmp_path):
    seconds = np.split(scene.track, range(FPS, len(scene.track), FPS))[:-1]
    payloads = [device(gps5(rows[:, 1:], rows[0, 0], speed=8)) for rows in seconds]
    video = scene.film(tmp_path / "GX010001.MP4", start=NOON + 7218, payloads=payloads)
    scene.assert_found(count_trees(video))
    other_day, warnings = write_gpx(tmp_path / "a.gpx", np.add(scene.track, (3e5, 0, 0))), []
    scene.assert_found(count_trees(video, other_day, progress=Progress(warn=warnings.append)))
    assert "own GPS is used" in warnings[0]
    for worse in (scene.track[:20], np.add(scene.track, (0, 0.1, 0))):
        scene.assert_found(count_trees(video, write_gpx(tmp_path / "a.gpx", worse)))


def test_drives_on_two_continents_and_a_street_driven_twice(scene, tmp_path):
    videos = [scene.film(tmp_path / f"{day}.mp4", start=NOON + day * 86400) for day in (2, 1, 0)]
    moves = [(0, 0, 0), (86400, 0, 0), (2 * 86400, -120, 0)]
    gpx = write_gpx(tmp_path / "week.gpx", *(scene.track + move for move in moves))
    survey = count_trees(videos, gpx)
    scene.assert_found(survey, np.r_[scene.trees, np.add(scene.trees, (-120, 0))])
    assert survey.segments.fields["trees"].tolist() == [4, 4]


def test_tracks_of_two_vehicles_must_be_named_like_their_videos(scene, tmp_path):
    elsewhere = write_gpx(tmp_path / "van.gpx", np.add(scene.track, (0.05, 0.1, 0)))
    scene.assert_found(count_trees(scene.files[0], [elsewhere, scene.files[1]]))
    unnamed = write_gpx(tmp_path / "car.gpx", scene.track)
    with pytest.raises(UserError, match="different places at the same time"):
        count_trees(scene.files[0], [elsewhere, unnamed])


def test_a_second_receiver_and_a_leap_of_a_kilometre_change_nothing(scene, tmp_path):
    track = scene.track.copy()
    track[40, 2] += 0.01
    watch = np.add(scene.track[5:-5:3], (0.05, 0, 0.0001))
    scene.assert_found(count_trees(scene.files[0], write_gpx(tmp_path / "a.gpx", watch, track)))


def test_road_without_gps_is_unsurveyed(scene, tmp_path):
    half, warnings = scene.track[: len(scene.track) // 2], []
    gpx = write_gpx(tmp_path / "a.gpx", half)
    survey = count_trees(scene.files[0], gpx, progress=Progress(warn=warnings.append))
    metres = ground_distance(half[0, 1:], half[-1, 1:])
    assert survey.segments.fields["length_m"] == pytest.approx([metres], abs=2)
    assert "left unsurveyed" in warnings[0]


def test_streets_on_the_far_side_of_the_earth_are_ignored(scene):
    lines = Shapes.of_parts(
        1, [np.array([[93, 0], [93.1, 0]]), scene.track[::5, 1:], -scene.track[:2, 1:]]
    )
    fields = count_trees(*scene.files, streets=Streets(lines)).segments.fields
    assert fields["trees"][fields["sides"] > 0].tolist() == [4]
    for far in (lines.parts()[:1], []):
        with pytest.raises(UserError, match="none of the streets"):
            count_trees(*scene.files, streets=Streets(Shapes.of_parts(1, far)))


def test_a_drive_without_trees(scene, tmp_path):
    rng = np.random.default_rng(0)
    wall = np.kron(rng.integers(60, 200, (9, 60, 1), np.uint8), np.ones((10, 10, 3), np.uint8))
    pictures = [np.roll(wall, 4 * n, axis=1)[:, :160] for n in range(25)]
    video = encode(tmp_path / "a.mp4", pictures, tags={"creation_time": stamp(NOON)})
    survey = count_trees(
        video, scene.files[1], camera="right", photos=tmp_path, annotated=tmp_path / "b.mp4"
    )
    assert (len(survey), survey.segments.fields["category"].tolist()) == (0, ["Very Low"])


def test_what_cannot_be_counted_is_refused_before_the_detector_runs(scene, tmp_path, detected):
    video, gpx = scene.files
    with pytest.raises(UserError, match=r"2024-06-01 12:00:00 to .* holds no GPS"):
        count_trees(video)
    parked = encode(
        tmp_path / "a.mp4", scene.pictures[:1] * 30, tags={"creation_time": stamp(NOON)}
    )
    with pytest.raises(UserError, match="does not move"):
        count_trees(parked, write_gpx(tmp_path / "a.gpx", [(NOON + n, 8, 49) for n in range(4)]))
    with pytest.raises(UserError, match="time-lapse"):
        count_trees(encode(tmp_path / "lapse.mp4", scene.pictures[::8], 30), gpx)
    joined = scene.pictures[:25] + scene.pictures[65:]
    with pytest.raises(UserError, match=r"cut at 2\.5 s"):
        count_trees(encode(tmp_path / "joined.mp4", joined), gpx, time_offset_s=0)
    with pytest.raises(UserError, match="left, right"):
        count_trees(video, gpx, camera="up")
    assert not detected


def test_the_papers_method_sees_every_frame_and_two_runs_share_the_cache(scene, tmp_path):
    fields = count_trees(*scene.files, photos=tmp_path).fields
    x0, _, x1, _ = map(int, Path(fields["photo"][0]).stem.split("-")[2:])
    centred = np.roll(scene.pictures[round(fields["time_s"][0] * FPS)], 240 - (x0 + x1) // 2, 1)
    video, gpx, messages = encode(tmp_path / "a.mp4", [centred] * 16), scene.files[1], []
    settings = {"camera": "right", "time_offset_s": 0, "progress": Progress(info=messages.append)}
    with ThreadPoolExecutor(2) as threads:
        runs = [threads.submit(count_trees, video, gpx, method="paper", **settings) for _ in "ab"]
    one, other = (run.result() for run in runs)
    assert_same(one, other)
    assert "in 16 of 16 frames" in str(messages)
    assert len(one) == 3  # a trunk that stays in the band counts again every 7 frames
    assert all(ground_distance(scene.track[:, 1:], place).min() < 1 for place in one.lonlat)


def test_a_cluster_that_loses_a_worker_counts_chapters_as_this_machine_does(scene, tmp_path):
    from distributed import Client, LocalCluster

    seam = round(count_trees(*scene.files).fields["time_s"][1] * FPS)  # a tree is in plain view
    parts = {"GX020001.MP4": slice(seam, None), "GX010001.MP4": slice(seam)}
    videos = [scene.film(tmp_path / name, frames) for name, frames in parts.items()]
    (tmp_path / "streettrees").symlink_to(sys.modules["streettrees"].__path__[0])
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        address = cluster.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += ["--host=127.0.0.1", "--no-dashboard", "--nthreads=1"]
        cache = tmp_path / "workers-cache"
        environment = {**os.environ, "STREET_TREES_CACHE": str(cache)}
        workers = [subprocess.Popen(command, cwd=tmp_path, env=environment) for _ in range(2)]
        try:
            with Client(address) as client, ThreadPoolExecutor(1) as thread:
                client.wait_for_workers(2)
                run = thread.submit(
                    count_trees, videos, scene.files[1], photos=tmp_path, scheduler=address
                )
                while not run.done() and len(list(cache.glob("trunks/*.sqlite"))) < 2:
                    sleep(0.05)
                workers[0].kill()  # each is now scanning a chapter
                remote = run.result()
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    scene.assert_found(remote)
    assert all(Path(photo).exists() for photo in remote.fields["photo"])
    assert_same(remote, count_trees(videos, scene.files[1]))


def test_frames_are_chosen_by_distance_and_never_in_a_gap():
    time = np.arange(41.0)
    distance = np.interp(time, [0, 10, 20, 40], [0, 90, 90, 110])  # a drive, a stop, a walk
    route = Trajectory(time, np.c_[distance, 0 * time], 0 * time, distance)
    route = replace(route, xy=np.where(time[:, None] > 30, np.nan, route.xy))
    times = np.arange(1200) / 30
    chosen = times[choose_frames(times, route)]
    assert np.histogram(chosen, [0, 10, 20, 30, 40])[0] == pytest.approx([60, 0, 28, 0], abs=1)
