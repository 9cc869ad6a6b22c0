"""How well a drive's pictures tell felled trees from standing ones: `scripts/benchmark audit`.

`rendered` fells single trees in made-up streets, films and counts them, and audits the old
inventory. `real` audits each real drive against its true trees many times, each time with one more
listed in a gap of a row, as if felled. `sample` saves the tutorial's drive and inventory. The
method was set up on seeds below 1000, and with the real drives in view.
"""

from __future__ import annotations

import argparse
import csv
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from simulation.render import film
from simulation.sample import GROUND, SIZE, lonlat, save_drive
from simulation.street import LEFT, RIGHT, Street, make_street
from simulation.trip import gps_fixes, make_trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.model import CameraModel
from streettrees.change import sight
from streettrees.change.comparison import Survey, compare
from streettrees.change.statuses import IN_PLAIN_VIEW, LOST
from streettrees.frames.stereo import Stereo
from streettrees.frames.store import open_frames
from streettrees.streets.coverage import Surveyed
from streettrees.survey.counting import count_trees

from .harness import print_table
from .real_drives import NAMES, RealDrive

FIRST_SEED = 1000
LENGTH_M, TREES_A_SIDE, FPS = 360, 24, 8
FELLED = 0.2
INVENTORY_ERROR_M = 0.7  # along each axis
GAPS_M, CLEAR_M = (5, -5, 10, -10), 4.5  # made-up trees: so far along from a true one, and from all
SPECIES = ("Tilia cordata", "Acer platanoides", "Platanus × acerifolia")
HEADERS = [
    "Felled",
    "called lost",
    "Standing",
    "not counted",
    "called lost",
    "Counted",
    "empty if unboxed",
]


def filmed(seed: int, street: Street, facing: str, stem: Path) -> tuple[Path, Path]:
    """A video and its track, made only if they are not there."""
    if not stem.with_suffix(".gpx").exists():
        rng = np.random.default_rng(seed)
        trip = make_trip(rng, street.centre, 36 / 3.6, stops={}, fps=FPS)
        fixes = gps_fixes(rng, trip, rate=1, drift_m=2, jitter_m=0.3)
        model = CameraModel.nominal(Camera(facing))
        model = model._replace(pitch=rng.uniform(0, 0.1), height_m=rng.uniform(1.3, 1.9))
        save_drive(stem, film(rng, street, trip, model, SIZE), FPS, *fixes)
    return stem.with_suffix(".mp4"), stem.with_suffix(".gpx")


def without(street: Street, felled: np.ndarray) -> Street:
    trees = [thing for thing in street.things if thing.kind == "tree"]
    gone = [tree for tree, is_felled in zip(trees, felled) if is_felled]
    return replace(street, things=[thing for thing in street.things if thing not in gone])


def counted(
    files: tuple[Path, Path], photos: Path, ground: Callable[..., tuple]
) -> tuple[Survey, Stereo]:
    """A drive counted with the defaults. Nothing is reviewed."""

    def metres(degrees: np.ndarray) -> np.ndarray:
        return np.column_stack(ground(*degrees.T))

    count = count_trees(*files, photos=photos)
    frames = open_frames([photos], count.fields["tree_id"]).transformed(metres)
    stereo = Stereo(frames, lambda path: np.asarray(Image.open(path).convert("RGB")))
    lines = replace(count.segments.lines, xy=metres(count.segments.lines.xy))
    drive = Survey(
        metres(count.lonlat),
        count.fields["error_m"],
        count.fields["confidence"],
        Surveyed(lines, count.segments.fields["seen"]),
        look=lambda places, _: np.array([sight.view_of(xy, stereo) for xy in places], object),
    )
    return drive, stereo


def audited(drive: Survey, true: np.ndarray, felled: np.ndarray, seed: int) -> Counter[str]:
    xy = true + np.random.default_rng(seed).normal(0, INVENTORY_ERROR_M, true.shape)
    unknown = np.full(len(xy), np.nan)
    found = compare(Survey(xy, unknown, unknown), drive)
    listed = found.before >= 0
    gone, lost = felled[found.before[listed]], found.status[listed] == LOST
    return Counter(
        felled=gone.sum(),
        found=(gone & lost).sum(),
        standing=(~gone).sum(),
        missed=(~gone & (found.after[listed] < 0)).sum(),
        false=(~gone & lost).sum(),
    )


def unboxed(drive: Survey, stereo: Stereo) -> Counter[str]:
    """What stereo alone makes of the counted trees, as if the detector had seen none of them."""
    no_boxes = stereo.frames.boxes._make(column[:0] for column in stereo.frames.boxes)
    blind = Stereo(replace(stereo.frames, boxes=no_boxes), stereo.read)
    places = drive.xy + np.random.default_rng(0).normal(0, INVENTORY_ERROR_M, drive.xy.shape)
    views = [sight.view_of(place, blind) for place in places]
    return Counter(counted=len(views), blind=views.count(IN_PLAIN_VIEW))


def rendered(folder: Path, first: int, streets: int) -> Iterator[tuple[str, Counter[str]]]:
    for seed in range(first, first + streets):
        rng, facing = np.random.default_rng(seed), "forward" if seed % 2 else "right"
        street = make_street(rng, LENGTH_M, {RIGHT: TREES_A_SIDE, LEFT: TREES_A_SIDE}, corners=1)
        felled = rng.random(len(street.trees())) < FELLED
        files = filmed(seed, without(street, felled), facing, folder / f"street-{seed}")
        drive, stereo = counted(files, folder / str(seed), GROUND)
        counts = audited(drive, street.trees(), felled, seed) + unboxed(drive, stereo)
        yield f"{seed}, {facing}", counts


def real(folder: Path) -> Iterator[tuple[str, Counter[str]]]:
    for drive in map(RealDrive.named, NAMES):
        standing, made_up = drive.true("street")[1], []
        for tree in standing:
            abreast = np.abs(drive.route[:-2] - tree).argmin()
            way = np.exp(1j * np.angle(drive.route[abreast + 2] - drive.route[abreast]))
            for place in tree + way * np.array(GAPS_M):
                if (
                    np.abs(np.r_[standing, drive.true("ignore")[1], made_up] - place).min()
                    > CLEAR_M
                ):
                    made_up.append(place)
        if not made_up:
            continue
        files, name = (drive.folder / "video.mp4", drive.folder / "track.gpx"), drive.folder.name
        survey, stereo = counted(files, folder / name, drive.ground)
        counts, felled = unboxed(survey, stereo), np.arange(len(standing) + 1) == len(standing)
        for seed, place in enumerate(made_up):
            listed = np.append(standing, place)
            counts += audited(survey, np.c_[listed.real, listed.imag], felled, seed)
        yield name, counts


def sample(folder: Path) -> None:
    """`drive.mp4`, `drive.gpx`, and an `inventory.csv` that has two felled trees and lacks one."""
    rng = np.random.default_rng(11)
    street = make_street(rng, 110, {RIGHT: 7, LEFT: 6})
    trees = [thing for thing in street.things if thing.kind == "tree"]
    along = np.argsort([abs(tree.place - street.centre[0]) for tree in trees])
    filmed(
        11, without(street, np.isin(range(len(trees)), along[[3, 8]])), "forward", folder / "drive"
    )
    places = lonlat(street.trees() + rng.normal(0, 0.4, (len(trees), 2))).round(7)
    with (folder / "inventory.csv").open("w", encoding="utf-8", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["asset_id", "species", "dbh_cm", "longitude", "latitude"])
        for number, tree in enumerate(np.delete(along, 5), 101):
            dbh_cm = round(90 * trees[tree].width)
            sheet.writerow([f"T-{number}", SPECIES[number % 3], dbh_cm, *places[tree]])


def table(audits: Iterator[tuple[str, Counter[str]]]) -> Iterator[list[object]]:
    names, total = ("felled", "found", "standing", "missed", "false", "counted", "blind"), Counter()
    for name, counts in audits:
        total.update(counts)
        yield [name, *(counts[key] for key in names)]
    yield ["all", *(total[key] for key in names)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", choices=["rendered", "real", "sample"], default="real")
    parser.add_argument("--folder", type=Path, help="keeps the videos and pictures")
    parser.add_argument("--streets", type=int, default=2)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        if options.run == "sample":
            sample(folder)
        elif options.run == "real":
            print_table(["Drive", *HEADERS], table(real(folder)))
        else:
            audits = rendered(folder, options.first_seed, options.streets)
            print_table(["Street", *HEADERS], table(audits))


if __name__ == "__main__":
    main()
