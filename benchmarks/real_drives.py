"""The real drives with true trees, and how a count of one is scored."""

from __future__ import annotations

import csv
import json
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from pyproj import Proj

from scripts.qgis_process import QgisProcess
from streettrees.media.encoding import write_video
from streettrees.media.video import open_video
from streettrees.storage import cache

from .harness import DATA, print_table

NAMES = ("kitti-0011", "kitti-0001", "kitti-0005", "kitti-odo00", "kitti-odo04")
SAME_TREE_M = 5.0
FOCAL_PX, PRINCIPAL_X = 720, 608  # of KITTI's pictures; within 2 px on all but `kitti-odo04`


class Score(NamedTuple):
    errors_m: list[float]  # of the trees that were rightly counted
    false: list[int]  # rows of the count
    missed: list[str]  # ids of true trees

    @property
    def f1(self) -> float:
        twice_right = 2 * len(self.errors_m)
        return twice_right / (twice_right + len(self.false) + len(self.missed) or np.nan)

    def row(self) -> list[object]:
        median = float(np.median(self.errors_m or np.nan))
        return [len(self.errors_m), len(self.false), len(self.missed), self.f1, median]


HEADERS = ["Right", "False", "Missed", "F1", "Median error (m)"]


def total(scores: list[Score]) -> Score:
    errors, false, missed = ([v for values in column for v in values] for column in zip(*scores))
    return Score(errors, false, missed)


@dataclass(frozen=True)
class RealDrive:
    folder: Path
    ground: Proj
    route: np.ndarray  # east + 1j * north, in metres
    route_s: np.ndarray  # the time of each of its fixes, from the first
    start: datetime  # of its video and its track
    trees: list[dict[str, str]]
    woods: list[dict]

    @classmethod
    def named(cls, name: str) -> RealDrive:
        folder = DATA / "drives" / name
        points = ElementTree.parse(folder / "track.gpx").findall(".//{*}trkpt")
        lon, lat = np.array([[point.get("lon"), point.get("lat")] for point in points], float).T
        time = np.array([datetime.fromisoformat(p.findtext("{*}time")).timestamp() for p in points])
        ground = Proj(proj="aeqd", lon_0=lon[0], lat_0=lat[0], ellps="WGS84")
        east, north = ground(lon, lat)
        with (folder / "trees.csv").open(encoding="utf-8") as file:
            trees = list(csv.DictReader(file))
        woods = json.loads((folder / "woods.json").read_text(encoding="utf-8"))
        start = datetime.fromisoformat(points[0].findtext("{*}time"))
        return cls(folder, ground, east + 1j * north, time - time[0], start, trees, woods)

    def cropped(self, degrees: float) -> Path:
        """The video that a narrower lens would have taken, at the same scale."""
        path = cache("benchmarks") / f"{self.folder.name}-{degrees:g}.mp4"
        if not path.exists():
            video = open_video(self.folder / "video.mp4")
            half = round(FOCAL_PX * np.tan(np.radians(degrees) / 2))
            frames = video.read(range(len(video.times)))
            pictures = (rgb[:, PRINCIPAL_X - half : PRINCIPAL_X + half].copy() for _, rgb in frames)
            fps = 1 / np.diff(video.times).mean()
            write_video(path, pictures, fps, self.start, {"crf": "16"})
        return path

    def places(self, lonlat: np.ndarray) -> np.ndarray:
        east, north = self.ground(*np.reshape(lonlat, (-1, 2)).astype(float).T)
        return east + 1j * north

    def true(self, kind: str) -> tuple[list[str], np.ndarray]:
        """The ids and places of the trees of kind `street` or `ignore`."""
        trees = [tree for tree in self.trees if tree["kind"] == kind]
        lonlat = np.array([[tree["lon"], tree["lat"]] for tree in trees])
        return [tree["id"] for tree in trees], self.places(lonlat)

    def score(self, lonlat: np.ndarray) -> Score:
        """A leftover that matches an ignored tree, or stands in the woods, counts neither way."""
        found, (ids, street) = self.places(lonlat), self.true("street")
        right = match(found, street)
        leftovers = [row for row in range(len(found)) if row not in right]
        ignored = match(found[leftovers], self.true("ignore")[1])
        return Score(
            errors_m=[abs(found[row] - street[tree]) for row, tree in right.items()],
            false=[
                row
                for number, row in enumerate(leftovers)
                if number not in ignored and not self._in_woods(found[row])
            ],
            missed=[name for tree, name in enumerate(ids) if tree not in right.values()],
        )

    def _in_woods(self, place: complex) -> bool:
        steps = np.diff(self.route)
        nearest = np.argmin(np.abs(self.route[:-1] - place))
        local = (place - self.route[nearest]) / np.exp(1j * np.angle(steps[nearest]))
        along_m = np.abs(steps[:nearest]).sum() + local.real
        return any(
            wood["side"] == ("left" if local.imag > 0 else "right")
            and wood["from_m"] <= along_m <= wood["to_m"]
            and abs(local.imag) >= wood["beyond_m"]
            for wood in self.woods
        )


def match(found: np.ndarray, true: np.ndarray) -> dict[int, int]:
    """The true tree of each found one, one to one and the closest pairs first."""
    apart = np.abs(found[:, None] - true)
    matches: dict[int, int] = {}
    close = np.argwhere(apart <= SAME_TREE_M)
    for row, tree in close[np.argsort(apart[tuple(close.T)])].tolist():
        if row not in matches and tree not in matches.values():
            matches[row] = tree
    return matches


def print_scores(count: Callable[[RealDrive], np.ndarray]) -> None:
    """`count` gives the longitudes and latitudes of a drive's trees."""

    def rows() -> Iterator[list[object]]:
        scores = []
        for name in NAMES:
            drive = RealDrive.named(name)
            scores.append(drive.score(count(drive)))
            yield [name, *scores[-1].row(), " ".join(scores[-1].missed)]
        yield ["all", *total(scores).row(), ""]

    print_table(["Drive", *HEADERS, "Missed ids"], rows())


def main() -> None:
    """Count trees with its defaults, through qgis_process."""
    with tempfile.TemporaryDirectory() as folder:
        qgis = QgisProcess(Path(folder, "profile"))

        def count(drive: RealDrive) -> np.ndarray:
            trees = Path(folder, f"{drive.folder.name}.geojson")
            video, track = drive.folder / "video.mp4", drive.folder / "track.gpx"
            segments = trees.with_suffix(".gpkg")
            qgis.run("counttrees", VIDEOS=[video], GPS=[track], TREES=trees, SEGMENTS=segments)
            features = json.loads(trees.read_text(encoding="utf-8"))["features"]
            return np.array([feature["geometry"]["coordinates"] for feature in features])

        print_scores(count)


if __name__ == "__main__":
    main()
