from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from streettrees.detection.box_voting import vote_boxes
from streettrees.detection.boxes import ious
from streettrees.detection.dense import decode
from streettrees.detection.training import crops
from streettrees.detection.training.crops import random_view
from streettrees.detection.training.examples import Example
from streettrees.detection.training.saplings import as_sapling
from streettrees.detection.training.scoring import accuracy, best_threshold
from streettrees.detection.training.targets import targets

SIZE = (448, 252)


def example(trunks, ignore=()):
    boxes = (np.reshape(rows, (-1, 4)).astype(float) for rows in (trunks, ignore))
    return Example(Image.new("RGB", SIZE), *boxes)


def perfect_grid(trunks):
    grid = targets(example(trunks))[:5]
    grid[0] = 20 * grid[0] - 10
    return grid


@given(st.integers(0, 150), st.integers(0, 100), st.integers(6, 100), st.integers(30, 150))
def test_perfect_predictions_give_the_labelled_boxes(x, y, width, height):
    trunks = np.array([[x, y, x + width, y + height], [300, 50, 312, 200]])
    found = vote_boxes(decode(perfect_grid(trunks), SIZE))
    assert len(found) == 2
    assert (ious(trunks, found).max(axis=1) > 0.85).all()


def test_votes_on_a_mirror_image_return_to_the_picture():
    found = vote_boxes(decode(perfect_grid([[48, 56, 68, 196]]), (896, 504), mirrored=True))
    np.testing.assert_allclose(found[:, :4], [[760, 112, 800, 392]], atol=0.1)


def test_a_trunk_that_one_of_two_views_denies_has_half_the_confidence():
    seen, denied = (decode(perfect_grid(trunks), SIZE) for trunks in ([[100, 0, 130, 140]], []))
    assert vote_boxes(seen, denied)[:, 4] == pytest.approx([0.5], abs=0.01)


def test_pieces_of_one_trunk_become_one_box():
    found = vote_boxes(decode(perfect_grid([[100, 0, 130, 140], [103, 112, 133, 252]]), SIZE))
    assert len(found) == 1
    assert ious(found, np.array([[100, 0, 133, 252]])) > 0.8


def test_a_trunk_that_fills_the_picture_is_one_box_although_no_cell_sees_its_edges():
    grid = np.zeros((5, 18, 128))  # each cell votes for a box of one patch's width around itself
    grid[0] = -10
    grid[0, :, 24:104] = 10
    assert ious(vote_boxes(decode(grid, SIZE)), np.array([[84, 0, 364, 252]])) == pytest.approx(
        1, abs=0.1
    )


def test_a_small_trunk_needs_fewer_votes_than_a_large_one():
    small, large = perfect_grid([[100, 100, 105, 125]]), perfect_grid([[100, 0, 140, 252]])
    large[0, 1:] = -10
    assert vote_boxes(decode(small, SIZE))[0, 4] > 0.9
    assert vote_boxes(decode(large, SIZE))[0, 4] < 0.5


@given(st.integers(0, 10_000))
def test_a_sapling_is_thinner_and_its_neighbours_keep_their_boxes(seed):
    scene = example([[100, 60, 130, 200], [300, 60, 330, 200]])
    for box in scene.trunks.astype(int).tolist():
        scene.picture.paste("white", box)
    young = as_sapling(scene, np.random.default_rng(seed))
    thin, whole = sorted(young.trunks.round().astype(int).tolist(), key=lambda box: box[2] - box[0])
    assert (thin[2] - thin[0] <= 14, whole[2] - whole[0]) == (True, 30)
    assert np.asarray(young.picture.crop(whole)).min() == 255


@given(st.integers(0, 10_000))
def test_boxes_follow_the_trunk_through_a_random_view(seed):
    scene = example([[180, 60, 210, 200]])
    scene.picture.paste("white", (180, 60, 210, 200))
    with patch.object(crops, "as_sapling", lambda grown, _: grown):  # no stakes
        view = random_view(scene, (224, 252), np.random.default_rng(seed))
    grey = np.asarray(view.picture.convert("L"))
    for box in view.trunks:
        x, y = box.reshape(2, 2).mean(axis=0).astype(int)
        if box[0] > 0 and box[2] < 224:
            assert grey[y, x] > 0.9 * grey.max() > 60


@given(st.integers(1, 300), st.integers(1, 300), st.integers(0, 10_000))
@pytest.mark.filterwarnings("error")
def test_any_labelled_picture_gives_views_that_can_be_learnt(width, height, seed):
    rng = np.random.default_rng(seed)
    corner = rng.uniform(0, 0.9, 2)
    trunk = np.r_[corner, corner + rng.uniform(0.001, 0.1, 2)] * np.tile([width, height], 2)
    scene = Example(Image.new("RGB", (width, height)), trunk[None], np.zeros((0, 4)))
    for view in (random_view(scene, (56, 42), rng) for _ in range(4)):
        assert view.picture.size == (56, 42)
        assert np.isfinite(targets(view)).all()


def test_accuracy_on_a_case_worked_by_hand():
    examples = [example([[0, 0, 10, 100], [50, 0, 60, 100]], [[200, 0, 300, 100]]), example([])]
    right, again = [0, 0, 10, 100, 0.9], [0, 0, 10, 90, 0.7]
    ignored, loose = [210, 0, 220, 100, 0.8], [50, 0, 60, 40, 0.6]
    found = [np.array([right, again, ignored, loose]), np.array([[0, 0, 9, 9, 0.5]])]
    scores = accuracy(found, examples, 0.5)
    assert (scores.precision, scores.recall, scores.ap50) == (0.5, 1, 0.5)
    assert (scores.f1, scores.false_alarms, scores.treeless) == (pytest.approx(2 / 3), 1, 1)
    assert best_threshold(found, examples) == 0.6
    assert accuracy(found, examples, 1.0).f1 == 0
