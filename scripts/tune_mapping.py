"""Refit the numbers of `survey.mapping.parameters` on simulated streets.

    python -m scripts.tune_mapping [GROUP or GROUP.NAME ...] [--seeds 40] [--spacing 5]

A coordinate search: each number is tried larger and smaller, and a change is kept if it lowers the
loss by more than chance would. It prints the changes, to be copied into the parameter classes.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import fields, replace

import numpy as np

from benchmarks.counting import FIRST_SEED, Conditions, captures_of, position_errors
from simulation.scenarios import make_scenario
from streettrees.survey.mapping.locating import locate_trees
from streettrees.survey.mapping.parameters import FITTED, Parameters

FACTORS = 1.25, 0.8
TREES_PER_M = 0.2  # a tree placed 5 m off costs as much as one that is missed

Loss = Callable[[Parameters], np.ndarray]


def simulated_loss(seeds: range, length: float, spacing: float | None) -> Loss:
    """For each street: its false and missed trees, and the position errors of the others."""
    scenarios = [make_scenario(seed, length) for seed in seeds]
    captures = [
        captures_of(s, seed, Conditions(spacing=spacing)) for seed, s in zip(seeds, scenarios)
    ]

    def loss(parameters: Parameters) -> np.ndarray:
        losses = []
        for scenario, own in zip(scenarios, captures):
            trees = locate_trees(own, parameters=parameters)
            errors = position_errors(scenario, trees.xy).without_gps
            wrong = len(scenario.street.trees(scenario.sides)) + len(trees) - 2 * len(errors)
            losses.append(wrong + TREES_PER_M * errors.sum())
        return np.array(losses)

    return loss


def tune(loss: Loss, names: list[str], start: Parameters = FITTED) -> Parameters:
    """`names` are like “tracking.gate”."""
    best, least = start, loss(start)
    for name in names:
        for factor in FACTORS:
            while _is_gain(least - (losses := loss(trial := _scaled(best, name, factor)))):
                best, least = trial, losses
                print(f"{name} = {_value(best, name):.3g}: loss {least.mean():.3f}", flush=True)
    return best


def _is_gain(gains: np.ndarray) -> bool:
    return bool(gains.mean() > 2 * gains.std() / np.sqrt(len(gains)))


def _value(parameters: Parameters, name: str) -> float:
    group, number = name.split(".")
    return getattr(getattr(parameters, group), number)


def _scaled(parameters: Parameters, name: str, factor: float) -> Parameters:
    group, number = name.split(".")
    changed = replace(getattr(parameters, group), **{number: factor * _value(parameters, name)})
    return replace(parameters, **{group: changed})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, all")
    parser.add_argument("--seeds", type=int, default=40, choices=range(1, FIRST_SEED), metavar="N")
    parser.add_argument("--length", type=float, default=1000, help="of a street, in metres")
    parser.add_argument("--spacing", type=float, help="metres between photos; by default, video")
    chosen = parser.parse_args()
    names = [
        f"{group.name}.{number.name}"
        for group in fields(FITTED)
        for number in fields(getattr(FITTED, group.name))
        if isinstance(number.default, float)
        if not chosen.names or {group.name, f"{group.name}.{number.name}"} & set(chosen.names)
    ]
    tune(simulated_loss(range(chosen.seeds), chosen.length, chosen.spacing), names)


if __name__ == "__main__":
    main()
