"""How well a drive's pictures tell felled trees from standing ones: `scripts/benchmark audit`.

`rendered` fells single trees in made-up streets, films and counts them, and audits the old
inventory. `real` audits each real drive against its true trees many times, each time with one more
listed in a gap of a row, as if felled. Each inventory is tried without diameters and with.

`saplings` puts young trees in the place of half of a made-up street's. `thin` lists a tree at each
post, bollard and shrub of `thin_things.csv`, which are model-labelled places in the real drives.
These are listed without diameters, and none should be lost.

`sample` saves the tutorial's drive and inventory. The method was set up on seeds below 2000, and
with the real drives in view.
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
from simulation.saplings import SIZES, planted
from simulation.sprites import diameter_m
from simulation.street import LEFT, RIGHT, Street, make_street
from simulation.trip import gps_fixes, make_trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.model import CameraModel
from streettrees.change import sight
from streettrees.change.comparison import Comparison, Survey, compare
from streettrees.change.statuses import IN_PLAIN_VIEW, LOST
from streettrees.frames.stereo import Stereo
from streettrees.frames.store import Boxes, open_frames
from streettrees.inventory.stature import GROWN
from streettrees.streets.coverage import Surveyed
from streettrees.survey.counting import count_trees

from .harness import print_table
from .real_drives import NAMES, RealDrive

FIRST_SEED = 2000
LENGTH_M, TREES_A_SIDE, FPS = 360, 24, 8
FELLED, YOUNG = 0.2, 0.5
INVENTORY_ERROR_M = 0.7  # along each axis
GAPS_M, CLEAR_M = (5, -5, 10, -10), 4.5  # made-up trees: so far along from a true one, and from all
SPECIES = ("Tilia cordata", "Acer platanoides", "Platanus × acerifolia")
MADE_UP_CM = 30.0
BUSHY, BUSHY_M = "bushy sapling", 1.1
LISTINGS = 3  # of each thin thing, each with another error
COLUMNS = {
    "felled": "Felled",
    "found": "called lost",
    "found, sized": "with diameters",
    "standing": "Standing",
    "missed": "not counted",
    "false": "called lost",
    "false, sized": "with diameters",
    "counted": "Counted",
    "blind": "empty if unboxed",
}
SLIGHT_COLUMNS = {
    "listed": "Listed and not counted",
    "empty": "taken for empty",
    "lost": "called lost",
}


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


def with_saplings(rng: np.random.Generator, street: Street) -> tuple[Street, np.ndarray]:
    """Also gives what has become of each of the street's `trees()`."""
    things, kinds = list(street.things), []
    for row, tree in enumerate(things):
        if tree.kind == "tree":
            kinds.append(rng.choice([*SIZES, BUSHY]) if rng.random() < YOUNG else "tree")
            if kinds[-1] == BUSHY:
                things[row] = tree._replace(kind="shrub", width=0.2, height=BUSHY_M)
            elif kinds[-1] in SIZES:
                things[row] = planted(rng, tree, kinds[-1])
    return replace(street, things=things), np.array(kinds)


def counted(
    files: tuple[Path, Path], photos: Path, ground: Callable[..., tuple]
) -> tuple[Survey, Stereo]:
    """A drive counted with the defaults. Nothing is reviewed."""

    def metres(degrees: np.ndarray) -> np.ndarray:
        return np.column_stack(ground(*degrees.T))

    def look(places: np.ndarray, statures: np.ndarray, _: object) -> np.ndarray:
        views = [sight.view_of(xy, stereo, stature) for xy, stature in zip(places, statures)]
        return np.array(views, object)

    count = count_trees(*files, photos=photos)
    frames = open_frames([photos], count.fields["tree_id"]).transformed(metres)
    stereo = Stereo(frames, lambda path: np.asarray(Image.open(path).convert("RGB")))
    lines = replace(count.segments.lines, xy=metres(count.segments.lines.xy))
    drive = Survey(
        metres(count.lonlat),
        count.fields["error_m"],
        count.fields["confidence"],
        Surveyed(lines, count.segments.fields["seen"]),
        look=look,
    )
    return drive, stereo


def compared(drive: Survey, true: np.ndarray, seed: int, dbh_cm: np.ndarray | None) -> Comparison:
    xy = true + np.random.default_rng(seed).normal(0, INVENTORY_ERROR_M, true.shape)
    unknown = np.full(len(xy), np.nan)
    return compare(Survey(xy, unknown, unknown, dbh_cm=dbh_cm), drive)


def slight(found: Comparison, which: np.ndarray) -> Counter[str]:
    """What became of some listed trees, where the drive has none."""
    rows = np.isin(found.before, which) & (found.after < 0)
    empty, lost = found.view[rows] == IN_PLAIN_VIEW, found.status[rows] == LOST
    return Counter(listed=rows.sum(), empty=empty.sum(), lost=lost.sum())


def audited(
    drive: Survey, true: np.ndarray, dbh_cm: np.ndarray, felled: np.ndarray, seed: int
) -> Counter[str]:
    counts = {}
    for suffix, sizes in ((", sized", dbh_cm), ("", None)):
        found = compared(drive, true, seed, sizes)
        listed = found.before >= 0
        gone, lost = felled[found.before[listed]], found.status[listed] == LOST
        counts |= {f"found{suffix}": (gone & lost).sum(), f"false{suffix}": (~gone & lost).sum()}
    missed = (~gone & (found.after[listed] < 0)).sum()
    return Counter(counts, felled=gone.sum(), standing=(~gone).sum(), missed=missed)


def unboxed(drive: Survey, stereo: Stereo) -> Counter[str]:
    """What stereo alone makes of the counted trees, as if the detector had seen none of them."""
    blind = Stereo(replace(stereo.frames, boxes=Boxes.none()), stereo.read)
    places = drive.xy + np.random.default_rng(0).normal(0, INVENTORY_ERROR_M, drive.xy.shape)
    views = [sight.view_of(place, blind, GROWN) for place in places]
    return Counter(counted=len(views), blind=views.count(IN_PLAIN_VIEW))


def streets(seeds: range) -> Iterator[tuple[int, np.random.Generator, Street, str]]:
    for seed in seeds:
        rng, facing = np.random.default_rng(seed), "forward" if seed % 2 else "right"
        street = make_street(rng, LENGTH_M, {RIGHT: TREES_A_SIDE, LEFT: TREES_A_SIDE}, corners=1)
        yield seed, rng, street, facing


def rendered(folder: Path, seeds: range) -> Iterator[tuple[str, Counter[str]]]:
    for seed, rng, street, facing in streets(seeds):
        trees, stem = street.trees(), folder / f"street-{seed}"
        dbh_cm = np.array([100 * diameter_m(t) for t in street.things if t.kind == "tree"])
        felled = rng.random(len(trees)) < FELLED
        files = filmed(seed, street.felled(trees[felled]), facing, stem)
        drive, stereo = counted(files, stem, GROUND)
        counts = audited(drive, trees, dbh_cm, felled, seed) + unboxed(drive, stereo)
        yield f"{seed}, {facing}", counts


def saplings(folder: Path, seeds: range) -> Iterator[tuple[str, Counter[str]]]:
    counts = {kind: Counter() for kind in [*SIZES, BUSHY]}
    for seed, rng, street, facing in streets(seeds):
        (young, kinds), stem = with_saplings(rng, street), folder / f"saplings-{seed}"
        drive, _ = counted(filmed(seed, young, facing, stem), stem, GROUND)
        found = compared(drive, street.trees(), seed, None)
        for kind, count in counts.items():
            count.update(slight(found, np.flatnonzero(kinds == kind)))
    yield from counts.items()


def real_count(drive: RealDrive, folder: Path) -> tuple[Survey, Stereo]:
    files = drive.folder / "video.mp4", drive.folder / "track.gpx"
    return counted(files, folder / drive.folder.name, drive.ground)


def thin(folder: Path) -> Iterator[tuple[str, Counter[str]]]:
    with Path(__file__).with_name("thin_things.csv").open(encoding="utf-8") as file:
        things = list(csv.DictReader(file))
    for name, drive in zip(NAMES, map(RealDrive.named, NAMES)):
        (survey, _), counts = real_count(drive, folder), Counter()
        places = drive.places(
            np.array([[t["lon"], t["lat"]] for t in things if t["drive"] == name])
        )
        for seed, place in enumerate(np.repeat(places, LISTINGS)):
            listed = np.append(place, drive.true("street")[1])
            counts.update(
                slight(compared(survey, np.c_[listed.real, listed.imag], seed, None), [0])
            )
        yield name, counts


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
        survey, stereo = real_count(drive, folder)
        counts, felled = unboxed(survey, stereo), np.arange(len(standing) + 1) == len(standing)
        sizes = [float(tree["dbh_cm"] or "nan") for tree in drive.trees if tree["kind"] == "street"]
        dbh_cm = np.append(sizes, MADE_UP_CM)
        for seed, place in enumerate(made_up):
            listed = np.append(standing, place)
            counts += audited(survey, np.c_[listed.real, listed.imag], dbh_cm, felled, seed)
        yield drive.folder.name, counts


def sample(folder: Path) -> None:
    """`drive.mp4`, `drive.gpx`, and an `inventory.csv` that has two felled trees and lacks one."""
    rng = np.random.default_rng(11)
    street = make_street(rng, 110, {RIGHT: 7, LEFT: 6})
    trees = [thing for thing in street.things if thing.kind == "tree"]
    along = np.argsort([abs(tree.place - street.centre[0]) for tree in trees])
    filmed(11, street.felled(street.trees()[along[[3, 8]]]), "forward", folder / "drive")
    places = lonlat(street.trees() + rng.normal(0, 0.4, (len(trees), 2))).round(7)
    with (folder / "inventory.csv").open("w", encoding="utf-8", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["asset_id", "species", "dbh_cm", "longitude", "latitude"])
        for number, tree in enumerate(np.delete(along, 5), 101):
            dbh_cm = round(90 * trees[tree].width)
            sheet.writerow([f"T-{number}", SPECIES[number % 3], dbh_cm, *places[tree]])


def print_audits(
    subject: str, audits: Iterator[tuple[str, Counter[str]]], columns: dict[str, str]
) -> None:
    def rows() -> Iterator[list[object]]:
        total = Counter()
        for name, counts in audits:
            total.update(counts)
            yield [name, *(counts[key] for key in columns)]
        yield ["all", *(total[key] for key in columns)]

    print_table([subject, *columns.values()], rows())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    runs = ["rendered", "saplings", "real", "thin", "sample"]
    parser.add_argument("run", nargs="?", choices=runs, default="real")
    parser.add_argument("--folder", type=Path, help="keeps the videos and pictures")
    parser.add_argument("--streets", type=int, default=2)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        seeds = range(options.first_seed, options.first_seed + options.streets)
        if options.run == "sample":
            sample(folder)
        elif options.run == "real":
            print_audits("Drive", real(folder), COLUMNS)
        elif options.run == "thin":
            print_audits("Drive", thin(folder), SLIGHT_COLUMNS)
        elif options.run == "saplings":
            print_audits("Kind", saplings(folder, seeds), SLIGHT_COLUMNS)
        else:
            print_audits("Street", rendered(folder, seeds), COLUMNS)


if __name__ == "__main__":
    main()
