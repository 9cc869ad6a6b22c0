"""Whole counts of one rendered street, from each kind of imagery."""

import struct

import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import Base

from simulation.photos import PANORAMIC, photo_drive
from streettrees.cameras.camera import Camera
from streettrees.cameras.lenses import Lens
from streettrees.cameras.model import CameraModel
from streettrees.media.equirectangular import levelled
from streettrees.media.photo_sequence import PhotoSequence
from streettrees.media.video import open_video
from streettrees.survey.counting import count_trees
from streettrees.survey.inputs.streams import CameraSettings, open_streams
from streettrees.survey.sync.tracks import read_tracks, with_fixes
from streettrees.telemetry.projection import ground_distance
from tests.core.films import encode, write_gpx
from tests.core.gopro_max import max_tracks, write_max

LENGTH_M = 80


@pytest.fixture(scope="module")
def drive():
    """Panoramas 5 m apart, by a camera whose centre looks to the left."""
    drive = photo_drive(PANORAMIC._replace(yaw=1.4), (1536, 768), LENGTH_M, 5, seed=1)
    return drive._replace(pictures=list(drive.pictures))


def camm_video(path, drive, later_s=0):
    """A time-lapse of the panoramas, one a second, without spherical tags."""
    fixes = [
        struct.pack("<HHdidd7f", 0, 6, time + later_s, 3, lat, lon, *[0] * 7)
        for time, (lon, lat) in zip(drive.time[0] + np.arange(len(drive.time)), drive.lonlat)
    ]
    encode(path, drive.pictures, 1, payloads=fixes)
    path.write_bytes(path.read_bytes().replace(b"gpmd", b"camm"))
    return path


def assert_finds_each_tree_once(survey, drive):
    metres = np.array([ground_distance(tree, drive.trees) for tree in survey.lonlat])
    assert sorted(metres.argmin(axis=1)) == list(range(len(drive.trees)))
    assert metres.min(axis=1).max() < 4


def test_panoramas_survey_both_sides_and_are_decoded_once(drive, tmp_path, monkeypatch):
    folder = drive.save(tmp_path / "in", pano={}, main={Base.Copyright: "Ana, CC BY 4.0"})
    (folder / "broken.jpg").write_text("Not found")
    outputs = {"photos": tmp_path / "out", "annotated": tmp_path / "a.mp4"}
    survey = count_trees(folder=folder, camera="right", **outputs)
    assert_finds_each_tree_once(survey, drive)
    assert survey.segments.fields["sides"].tolist() == [2]
    assert set(survey.fields["credit"]) == {"Ana, CC BY 4.0"}
    assert set(map(str, survey.fields["date"])) == {"2024-06-01"}
    assert list(survey.skipped) == [str(folder / "broken.jpg")]
    assert len(open_video(tmp_path / "a.mp4").times) == len(drive.time)
    for photo in survey.fields["photo"]:
        with Image.open(photo) as picture:
            assert 50 < picture.width < 1.5 * picture.height

    monkeypatch.delattr(PhotoSequence, "read")
    moved = count_trees(folder=folder.rename(tmp_path / "moved"))
    assert moved.lonlat == pytest.approx(survey.lonlat, abs=1e-7)


def test_360_video_and_photos_of_one_street_give_each_tree_once_on_a_cluster(drive, tmp_path):
    from distributed import LocalCluster

    video = camm_video(tmp_path / "a.mp4", drive, later_s=86400)
    alone = count_trees(video)
    assert_finds_each_tree_once(alone, drive)
    options = {"host": "127.0.0.1", "dashboard_address": None, "processes": False}
    with LocalCluster(n_workers=1, protocol="tcp", **options) as cluster:
        folder = drive.save(tmp_path / "in", pano={})
        both = count_trees(video, folder=folder, scheduler=cluster.scheduler_address)
    assert_finds_each_tree_once(both, drive)
    assert set(map(str, both.fields["date"])) == {"2024-06-02"}
    assert both.segments.fields["length_m"].sum() == pytest.approx(LENGTH_M, abs=10)


def test_a_gopro_max_drive_whose_crowns_match_falsely_gives_each_tree_once(tmp_path):
    def pixels(directions):
        right, ahead, up = np.moveaxis(directions, -1, 0)
        angles = np.dstack([np.arctan2(right, ahead), -np.arctan2(up, np.hypot(right, ahead))])
        return np.float32(angles * 768 / np.pi + [767.5, 383.5])

    drive, maps = photo_drive(PANORAMIC, (1536, 768), LENGTH_M, 5, seed=2), max_tracks(pixels)
    frames = [
        [cv2.remap(rgb, xy, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP) for xy in maps]
        for rgb in drive.pictures
    ]
    video = write_max(tmp_path / "GS010001.360", frames, 1)
    time = drive.time[0] + np.arange(len(frames))
    track = write_gpx(tmp_path / "a.gpx", np.c_[time, drive.lonlat].tolist())
    assert_finds_each_tree_once(count_trees(video, track), drive)


def test_a_turn_sets_the_clock_of_photos_without_positions(tmp_path):
    model = CameraModel.nominal(Camera("forward", Lens(80)))
    drive = photo_drive(model, (480, 270), 200, 5, corners=1)
    ends = [(drive.time[n] + s, *drive.lonlat[n]) for n, s in ((0, -60), (-1, 60))]
    track = write_gpx(tmp_path / "a.gpx", [*ends, *np.c_[drive.time, drive.lonlat].tolist()])
    local_and_fast = drive.time + 7200 + 9
    drive._replace(time=local_and_fast, lonlat=[None] * len(drive.time)).save(tmp_path / "in")
    streams, _ = open_streams([], tmp_path / "in", CameraSettings(), has_tracks=True)
    (placed,) = with_fixes(streams, read_tracks([track]))
    assert placed.start == pytest.approx(drive.time[0], abs=0.6)


@pytest.mark.parametrize(("pitch", "roll"), [(0, 0), (15, 0), (0, -20)])
def test_panoramas_from_a_crooked_mount_are_levelled(drive, tmp_path, pitch, roll):
    crooked = [levelled(rgb, -pitch, -roll) for rgb in drive.pictures[:6]]
    drive._replace(pictures=crooked).save(tmp_path, pano={})
    (stream,), _ = open_streams([], tmp_path, CameraSettings())
    ((_, rgb),) = stream.source.parts()[0].read([2])
    assert np.abs(rgb.astype(int) - drive.pictures[2]).mean() < 5
