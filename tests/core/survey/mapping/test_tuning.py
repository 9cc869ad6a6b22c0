from dataclasses import replace

import numpy as np

from scripts.tune_mapping import simulated_loss, tune
from streettrees.survey.mapping.parameters import FITTED, Filtering


def test_tuning_finds_a_better_number_and_leaves_one_that_does_not_matter():
    def loss(parameters):
        return np.full(5, abs(np.log(parameters.tracking.gate / 3)))

    tuned = tune(loss, ["tracking.gate", "noise.drift_m"])
    assert 2.7 < tuned.tracking.gate < 3.3
    assert tuned.noise == FITTED.noise


def test_counting_nothing_costs_a_street_all_its_trees():
    loss = simulated_loss(range(4, 5), 150, spacing=5)
    blind = replace(FITTED, photo_filtering=Filtering(leniency=9))
    assert loss(blind).tolist() == [18]
    assert loss(FITTED)[0] < 9
