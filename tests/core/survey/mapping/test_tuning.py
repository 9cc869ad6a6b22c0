import numpy as np

from scripts.tune_mapping import simulated_loss, tune
from streettrees.survey.mapping.parameters import FITTED


def test_tuning_finds_a_better_number_and_leaves_one_that_does_not_matter():
    def loss(parameters):
        return np.full(5, abs(np.log(parameters.tracking.gate / 3)))

    tuned = tune(loss, ["tracking.gate", "noise.drift_m"])
    assert 2.7 < tuned.tracking.gate < 3.3
    assert tuned.noise == FITTED.noise


def test_a_simulated_street_has_a_loss_far_below_its_number_of_trees():
    assert simulated_loss(range(4, 5), 150, spacing=5)(FITTED)[0] < 6  # of 19 trees
