"""The default method on real photos."""

import numpy as np
import pytest

from benchmarks import photo_surveys
from benchmarks.photo_surveys import Survey, held, rms
from streettrees.diversity.appearances import Scale
from streettrees.diversity.calibrated.pairs import PAIR_MODEL
from streettrees.diversity.calibrated.scale import scale_of
from streettrees.diversity.cells import Cells
from streettrees.diversity.estimate import estimate
from streettrees.diversity.naming.guesses import KERNEL
from streettrees.embedding.embed import embed_photos

SHIPPED = PAIR_MODEL, KERNEL


@pytest.fixture
def davis(data) -> Survey:
    return photo_surveys.survey("davis")


def test_a_real_school_yard_is_mapped_within_its_intervals(davis):
    cells = davis.mapped().cells
    assert set(cells["evidence"]) == {"calibrated"}
    assert rms(cells["shannon"] - davis.truth.shannon()) <= 0.3
    assert min(held(davis, cells)) >= 0.9


@pytest.mark.parametrize("genus", ["Platanus", "Zelkova", "Pistacia", "Pinus", "Cedrus"])
def test_real_trees_of_one_genus_never_map_as_diverse(davis, genus):
    alone = davis.only(davis.genus == genus)
    trees = np.arange(len(alone.xy))
    everything = Cells(trees, 0 * trees, 1)
    cell = estimate(alone.appearances, alone.xy, everything, alone.answers()).cells
    assert not cell["shannon"] > 0.5


def test_broadleaves_alone_are_still_told_apart(davis):
    broadleaves = davis.only(~np.isin(davis.genus, ["Pinus", "Cedrus", "Sequoia"]))
    error = broadleaves.mapped().cells["shannon"] - broadleaves.truth.shannon()
    assert np.sqrt(np.mean(error**2)) <= 0.3


def test_the_panels_questions_name_real_trees_rightly(davis):
    named = davis.asked_fifth(SHIPPED)
    found = davis.mapped(SHIPPED, named)
    guessed = np.isfinite(found.trees["guess_p"])
    assert guessed.sum() >= 0.4 * (len(guessed) - len(named))
    assert np.mean((found.trees["guess"] == davis.genus)[guessed]) >= 0.9
    assert rms(found.cells["shannon"] - davis.truth.shannon()) <= 0.25


def test_real_leafless_woodland_and_bark_are_not_on_the_scale(davis, data):
    def scale(photos):
        return scale_of(embed_photos(list(map(str, photos)), "dinov2-tree")[0])

    assert scale(sorted((data / "photo-surveys/ohio").glob("*.jpg"))[::12]) is Scale.BARE
    assert scale(sorted((data / "tree-photos/images").glob("*-bark-*"))[::4]) is Scale.RELATIVE
    assert scale_of(davis.vectors, from_street=True) is Scale.UNTESTED
