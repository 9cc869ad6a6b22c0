"""A real row of staked saplings, 14 m apart at the left kerb."""

from xml.etree import ElementTree

import numpy as np
import pytest
from pyproj import Geod

from simulation.sample import GROUND, save_drive
from streettrees.media.video import open_video
from streettrees.survey.counting import count_trees

FPS, KERB_M = 10, 6


@pytest.mark.parametrize("held_s", [0, 10])
def test_each_sapling_is_counted_once_with_or_without_a_stop(data, tmp_path, held_s):
    video = open_video(data / "drives" / "kitti-saplings.mp4")
    pictures = [picture for _, picture in video.read(range(len(video.times)))]
    fixes = ElementTree.parse(data / "drives" / "kitti-saplings.gpx").findall(".//{*}trkpt")
    lon, lat = np.array([[fix.get("lon"), fix.get("lat")] for fix in fixes], float).T
    azimuth, _, metres = Geod(ellps="WGS84").inv(*np.broadcast_arrays(lon[0], lat[0], lon, lat))
    xy = metres[:, None] * np.c_[np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth))]

    frames = np.sort(np.r_[np.arange(len(pictures)), np.full(held_s * FPS, 22)])
    shown, time = (pictures[frame] for frame in frames), np.arange(len(frames)) / FPS
    survey = count_trees(*save_drive(tmp_path / "clip", shown, FPS, time, xy[frames]))
    at_kerb = (survey.fields["side"] == "left") & (survey.fields["offset_m"] < KERB_M)
    place = np.column_stack(GROUND(*survey.lonlat[at_kerb].T)) @ [1, 1j]
    assert len(place) in (4, 5)
    assert np.abs(np.diff(place)) == pytest.approx(14, abs=2)
