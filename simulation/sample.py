"""Save made-up drives as a camera and a phone would, and the sample drive among them."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pyproj import Proj

from streettrees.cameras.camera import Camera
from streettrees.cameras.model import CameraModel
from streettrees.media.encoding import write_video
from streettrees.progress import SILENT, Progress
from streettrees.storage import replacing

from .render import film
from .street import LEFT, RIGHT, make_street
from .trip import gps_fixes, make_trip

START = datetime(2024, 6, 1, 9, tzinfo=timezone.utc)
GROUND = Proj(proj="aeqd", lon_0=5.5, lat_0=52.45, ellps="WGS84")  # an arbitrary place
SIZE, FPS = (960, 540), 25


class SampleDrive(NamedTuple):
    video: Path
    gpx: Path
    trees: np.ndarray  # longitude and latitude of the street trees on the filmed side


def sample_drive(folder: Path, progress: Progress = SILENT) -> SampleDrive:
    """Half a minute of a camera facing right, round a corner and through a stop."""
    rng = np.random.default_rng(1)
    street = make_street(rng, 220, {RIGHT: 16, LEFT: 10}, corners=1)
    trip = make_trip(rng, street.centre, 40 / 3.6, stops={45: 2}, fps=FPS)
    fixes = gps_fixes(rng, trip, rate=1, drift_m=1, jitter_m=0.2)
    model = CameraModel.nominal(Camera("right"))._replace(pitch=0.06, height_m=1.7)
    pictures = film(rng, street, trip, model, SIZE, progress)
    video, gpx = save_drive(Path(folder) / "synthetic-drive", pictures, FPS, *fixes)
    return SampleDrive(video, gpx, lonlat(street.trees((RIGHT,))))


def lonlat(xy: np.ndarray) -> np.ndarray:
    return np.column_stack(GROUND(xy[:, 0], xy[:, 1], inverse=True))


def save_drive(
    stem: Path, pictures: Iterable[np.ndarray], fps: float, time: np.ndarray, xy: np.ndarray
) -> tuple[Path, Path]:
    """Write an mp4 and a GPX whose clocks agree."""
    video, gpx = stem.with_suffix(".mp4"), stem.with_suffix(".gpx")
    write_video(video, pictures, fps, created=START)
    points = [
        f'<trkpt lat="{lat:.8f}" lon="{lon:.8f}">'
        f"<time>{(START + timedelta(seconds=second)).isoformat()}</time></trkpt>"
        for second, (lon, lat) in zip(time, lonlat(xy))
    ]
    head = '<gpx version="1.1" creator="Street Trees" xmlns="http://www.topografix.com/GPX/1/1">'
    lines = [head, "<trk><name>Synthetic drive</name><trkseg>", *points, "</trkseg></trk></gpx>"]
    with replacing(gpx) as draft:
        draft.write_text("\n".join(lines), encoding="utf-8")
    return video, gpx


if __name__ == "__main__":  # for QGIS's Python, which cannot render: `-m simulation.sample FOLDER`
    drive = sample_drive(Path(sys.argv[1]))
    print(json.dumps([str(drive.video), str(drive.gpx), drive.trees.tolist()]))
