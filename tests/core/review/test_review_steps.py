import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from streettrees.frames.store import Boxes, Frames, open_frames
from streettrees.review.carry_over import Count, carry_over
from streettrees.review.doubles import likely_doubles
from streettrees.review.walk import walking_order
from streettrees.survey.counting import count_trees

ROW = np.column_stack([np.arange(0, 200, 10.0), np.zeros(20)])


def length(xy):
    return np.hypot(*np.diff(xy, axis=0).T).sum()


@given(st.integers(0, 999), st.integers(1, 60))
def test_a_walk_visits_every_stop_once(seed, stops):
    xy = np.random.default_rng(seed).integers(0, 20, (stops, 2)).astype(float)
    assert sorted(walking_order(xy)) == list(range(stops))


def test_a_walk_through_a_town_is_near_the_shortest():
    xy = np.random.default_rng(0).uniform(0, 1000, (2500, 2))
    shortest = 0.7124 * np.sqrt(2500) * 1000  # the limit for random points
    assert length(xy[walking_order(xy)]) < 1.2 * shortest


def test_doubles_are_close_on_one_pass_or_further_apart_on_two():
    xy = np.vstack([ROW, [(2, 0), (52, 0), (100, 6), (150, 6)]])
    frames_of = {
        0: [0, 1],
        20: [2],
        5: [9, 10],
        21: [9, 10],
        10: [20],
        22: [90],
        15: [30],
        23: [32],
    }
    ids, frame = zip(*((str(tree), n) for tree, frames in frames_of.items() for n in frames))
    frames = Frames([], None, Boxes(np.array(frame), None, np.array(ids)))
    names = np.arange(24).astype(str)
    assert likely_doubles(xy, names, frames) == {0: 20, 20: 0, 10: 22, 22: 10}


def counted(xy, prefix):
    rows = [
        {
            "tree_id": f"{prefix}{n}",
            "video": "a.mp4",
            "side": "left",
            "time_s": n + 1.1,
            "review": None,
        }
        for n in range(len(xy))
    ]
    return Count(xy, rows)


def test_verdicts_follow_their_trees_when_a_corrected_clock_moves_the_whole_row():
    earlier = counted(ROW, "old")
    earlier.rows[3].update(review="rejected", note="A pole")
    carried, renamed = carry_over(earlier, counted(ROW + np.array([10, 0]), "new"))
    assert [row["review"] for row in carried.rows] == [*[None] * 3, "rejected", *[None] * 16]
    assert (carried.rows[3]["note"], renamed["new3"], carried.xy[3, 0]) == ("A pole", "old3", 40)


def test_an_added_tree_swallows_no_other_tree_of_the_moment_of_its_click():
    earlier, recount = counted(ROW[:3].copy(), "old"), counted(ROW[:3], "new")
    earlier.xy[2] = 20, -12
    earlier.rows[2].update(review="added", side=None)
    assert carry_over(earlier, recount)[0].xy[2:].tolist() == [[20, 0], [20, -12]]


@given(st.integers(0, 999))
def test_no_verdict_or_note_is_lost_or_doubled_in_a_recount(seed):
    rng = np.random.default_rng(seed)
    earlier, recount = counted(ROW, "old"), counted(ROW + rng.normal(0, 1, ROW.shape), "new")
    for number, row in enumerate(earlier.rows):
        verdict = [None, "accepted", "rejected", "moved", "added"][rng.integers(5)]
        row.update(review=verdict, note=verdict and str(number))
    found = np.flatnonzero(rng.random(20) < 0.7)
    carried, _ = carry_over(earlier, Count(recount.xy[found], [recount.rows[n] for n in found]))

    def reviews(count):
        return sorted((r["tree_id"], r["review"], r["note"]) for r in count.rows if r["review"])

    assert reviews(carried) == reviews(earlier)
    assert len(carried.xy) == len({row["tree_id"] for row in carried.rows}) == len(carried.rows)


def test_a_count_of_photos_keeps_a_boxed_frame_of_every_tree(rendered, tmp_path):
    survey = count_trees([], folder=rendered.photos, photos=tmp_path)
    frames = open_frames([tmp_path], survey.fields["tree_id"])
    assert len(survey)
    for tree_id in survey.fields["tree_id"]:
        assert frames.path(frames.boxes.frame[frames.best_box(tree_id)]).is_file()
    assert np.abs(frames.shots.xy - survey.lonlat[0]).max() < 0.002
