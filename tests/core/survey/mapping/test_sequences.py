"""Several cameras on one vehicle, and several days on one street."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np
import pytest

from simulation.drives import with_stream
from simulation.render import film
from simulation.street import RIGHT, Street, Thing
from simulation.trip import Trip
from streettrees.cameras.camera import Camera
from streettrees.cameras.lenses import Lens
from streettrees.cameras.model import CameraModel
from streettrees.media.source import NoPictures
from streettrees.survey.mapping.locating import locate_trees
from tests.core.passes import drive_past, motion

ROW = np.cumsum([20, 7, 10, 6, 13, 8, 16, 6]) - 5j
EASTWARD = motion((0, 0), (12, 120))


def rig(*drives):
    return replace(drives[0], streams=tuple(drive.streams[0] for drive in drives))


def on(day, trunks, way=EASTWARD, facing="right", gps=0):
    return replace(drive_past(trunks, *way, facing, gps=gps), date=date(*day))


def test_cameras_on_one_vehicle_give_each_tree_once_and_no_better_gps():
    drives = [drive_past(ROW, *EASTWARD, facing) for facing in ("forward", "right", "rear")]
    trees = locate_trees([rig(*drives)])
    assert trees.xy @ [1, 1j] == pytest.approx(ROW, abs=0.3)
    assert all(set(boxes) == set(range(8)) for boxes in trees.tree_of_box)
    assert trees.error_m.min() > 2.5 > locate_trees(drives).error_m.max()


def test_neighbours_that_each_camera_sees_alone_stay_two():
    one, other = drive_past([50 - 5j], *EASTWARD), drive_past([56 - 5j], *EASTWARD, "forward")
    assert len(locate_trees([rig(one, other)])) == 2


def test_an_unsure_clock_does_not_join_the_two_sides_of_a_vehicle():
    sides = drive_past(ROW, *EASTWARD), drive_past(ROW.conj(), *EASTWARD, "left")
    assert len(locate_trees([rig(*(with_stream(s, clock_sigma_s=3.0) for s in sides))])) == 16


def test_weeks_apart_a_tree_that_one_pass_missed_still_counts():
    assert len(locate_trees([on((2024, 6, 1), ROW), on((2024, 8, 1), ROW[1:], gps=2)])) == 8


@dataclass(frozen=True)
class Filmed(NoPictures):
    street: Street | None = None

    def read(self, frames, size=None):
        x = np.interp(self.times[frames], *EASTWARD).real
        model = CameraModel.nominal(Camera("right", Lens(88)))
        trip = Trip(x, x + 0j, 0 * x)
        return zip(frames, film(np.random.default_rng(0), self.street, trip, model, size))


def filmed(day, trunks, gps=0, others=()):
    """With pictures, in which `others` stand too, unboxed."""
    things = [
        *(Thing("tree", place, 1, RIGHT, 0.4, 2.5) for place in trunks),
        *(Thing("house", x - 16j, 1, RIGHT, 12, 8) for x in range(0, 120, 13)),
        *others,
    ]
    drive = replace(drive_past(trunks, *EASTWARD, gps=gps, lens=Lens(88)), date=date(*day))
    seen = drive.streams[0].detections
    street = Street(np.arange(0, 120, 0.5) + 0j, 4, things)
    numbered = replace(seen, number=np.arange(len(seen.time)))
    return with_stream(
        drive, source=Filmed(seen.size, seen.time, street=street), detections=numbered
    )


@pytest.mark.parametrize(("order", "gps"), [(1, 1), (-1, 3 + 1j)])
def test_years_apart_a_tree_is_gone_from_an_empty_place(order, gps):
    left = np.delete(ROW, 4)
    trees = locate_trees([on((2019, 6, 1), ROW[:-1]), filmed((2024, 6, 1), left, gps)][::order])
    assert np.sort(trees.xy[:, 0]) == pytest.approx(left.real + gps.real / 2, abs=1.6)
    assert trees.left_out.reason.tolist() == ["gone in newer imagery"]
    assert trees.left_out.xy @ [1, 1j] == pytest.approx(ROW[4:5], abs=0.3)


@pytest.mark.parametrize("gps", [0, 4])
@pytest.mark.parametrize(
    "thing",
    [Thing("van", ROW[4] + 1.8j, 1, RIGHT, 6, 2.4), Thing("tree", ROW[4], 1, RIGHT, 0.4, 2.5)],
    ids=["behind a van", "missed by the detector"],
)
def test_years_apart_a_tree_that_may_stand_still_counts(thing, gps):
    newer = filmed((2024, 6, 1), np.delete(ROW, 4), gps, [thing])
    assert len(locate_trees([on((2019, 6, 1), ROW), newer])) == 8


def test_a_street_that_lost_every_tree():
    old = on((2019, 6, 1), ROW[3:5])
    assert not len(locate_trees([old, filmed((2024, 6, 1), [])]))
    assert len(locate_trees([old, on((2024, 6, 1), [])])) == 2  # no picture shows it


def test_old_imagery_stands_where_the_new_did_not_look():
    old = on((2019, 6, 1), ROW)
    assert len(locate_trees([old, on((2024, 6, 1), [], facing="left")])) == 8
    assert len(locate_trees([old, on((2024, 6, 1), [], motion((0, 40j), (12, 120 + 40j)))])) == 8
