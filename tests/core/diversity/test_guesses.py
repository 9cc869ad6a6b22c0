"""Guessed genera, the next question, and answers from earlier runs."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import forests
from streettrees.diversity.cells import grid
from streettrees.diversity.estimate import appearances_of, estimate
from streettrees.diversity.naming import regrouping
from streettrees.diversity.naming.answers import Answers, matched_answers
from streettrees.diversity.naming.questions import next_question
from streettrees.diversity.vectors import unit


class Town:
    def __init__(self, trees, signal, genera=12):
        rng = np.random.default_rng(7)
        forest = forests.planted(trees, genera, rng)
        vectors = unit(forests.simulated(forest, rng, signal, size=96))
        self.xy, self.genus = forest.xy, np.array([f"Genus{n}" for n in forest.genus], object)
        self.appearances = appearances_of(vectors, forest.lonlat(), default_encoder=False)
        self.none = Answers.none(trees)

    def knowing(self, known):
        return replace(self.none, recorded=np.where(known, self.genus, ""))

    def mapped(self, answers):
        return estimate(self.appearances, self.xy, grid(self.xy, 500)[0], answers)

    def asked(self, answers):
        found, skipped = self.mapped(answers), np.zeros(len(self.xy), bool)
        return next_question(
            self.appearances, self.xy, answers, found.guesses, found.taxa.code, skipped
        )


@pytest.mark.parametrize("every", [2, 12])
def test_guesses_are_as_right_as_they_say_and_never_pass_for_known(every):
    town = Town(2000, signal=0.07)
    known = np.arange(2000) % every == 0
    trees = town.mapped(town.knowing(known)).trees
    guessed = np.isfinite(trees["guess_p"])
    right = np.mean((trees["guess"] == town.genus)[guessed])
    assert guessed.sum() > 0.4 * np.sum(~known)
    assert right > max(0.9, trees["guess_p"][guessed].mean() - 0.03)
    assert ((trees["known"] == town.genus) == known).all()
    assert ((trees["taxon"] == town.genus) == known).all()
    assert (trees["taxon"][guessed] == trees["guess"][guessed] + "?").all()


def test_knowing_only_the_maples_does_not_make_every_tree_a_maple():
    town = Town(2000, signal=0.15)
    maple = town.genus == "Genus0"
    guess = town.mapped(town.knowing(maple & (np.arange(2000) % 2 == 0))).trees["guess"]
    assert np.mean(guess[~maple] == "Genus0") < 0.01
    assert np.mean(guess[maple] == "Genus0") > 0.4


@pytest.mark.parametrize("signal", [0.15, 0.5])
def test_one_named_sheet_does_not_swallow_the_other_genera(signal):
    town = Town(2000, signal)
    answers = regrouping.answered(town.none, town.asked(town.none).trees, "Acer")
    before, after = (town.mapped(each).cells["shannon"] for each in (town.none, answers))
    assert after == pytest.approx(before, abs=0.06)


def test_questions_reach_every_genus_and_then_say_that_enough_are_named():
    town = Town(600, signal=0.5, genera=6)
    answers, worthwhile = town.none, []
    for _ in range(25):
        question = town.asked(answers)
        worthwhile.append(question.worthwhile)
        (genus,) = set(town.genus[question.trees])
        answers = regrouping.answered(answers, question.trees, genus)
        assert len(worthwhile) < 8 or len(answers.known.names) == 6
    assert worthwhile[0] >= 6
    assert worthwhile[-1] == 0
    assert set(town.mapped(answers).cells["evidence"]) == {"calibrated"}


def test_remarks_leave_trees_out_or_change_what_is_asked():
    town = Town(100, signal=0.5, genera=3)
    sheet = town.asked(town.none).trees
    assert len(sheet) == 6
    assert town.asked(regrouping.answered(town.none, sheet, "mixed")).trees.tolist() == [sheet[0]]
    for remark, trees in (("can't tell", 100), ("not a tree", 94)):
        answers = regrouping.answered(town.none, sheet, remark)
        assert not set(sheet) & set(town.asked(answers).trees)
        assert town.mapped(answers).cells["trees"].sum() == trees


def test_earlier_answers_follow_their_trees_and_no_others():
    def texts(*values):
        return np.array(values, object)

    xy, photos = np.array([[0, 0], [0, 0], [30, 0], [60, 0.0]]), texts("a", "b", "c", "d")
    earlier = replace(Answers.none(4), answer=texts("Acer", "Tilia", "Ulmus", "Pinus"))
    places = np.array([[0, 0], [33, 0], [60, 0], [900, 0.0]])  # stacked, moved, retaken, elsewhere
    found, lost = matched_answers(
        Answers.none(4), xy, photos, earlier, places, texts("b", "c", "new", "a")
    )
    assert (found.answer.tolist(), lost) == (["", "Acer", "Tilia", "Ulmus"], 1)
