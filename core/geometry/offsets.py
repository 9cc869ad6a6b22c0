"""The slowly changing offset of a GPS along a route, from how well each offset fits something.

A hidden Markov model over a grid of offsets, solved by the forward-backward algorithm (Rabiner
1989). The offset is a first-order Gauss-Markov process from station to station. One more state,
"unrelated", is for the stretches where no offset fits, as they show something else.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class OffsetModel:
    reach_m: float  # the greatest offset along each axis
    cell_m: float
    sigma_m: float  # its usual size
    step_m: float  # its usual change from one station to the next
    reset: float  # the chance that all starts afresh at a station: a new drive, a tunnel, a turn
    unrelated: float = 0.0  # the share of fresh starts that lead to that state

    @cached_property
    def shifts(self) -> np.ndarray:
        """The offsets that are tried along each axis."""
        cells = round(self.reach_m / self.cell_m)
        return np.arange(-cells, cells + 1, dtype=np.float32) * np.float32(self.cell_m)

    @cached_property
    def grid(self) -> np.ndarray:
        """All of them, as complex numbers by x and y."""
        return (self.shifts[:, None] + 1j * self.shifts).astype(np.complex64)

    def posterior(self, likelihood: np.ndarray, stations: np.ndarray) -> np.ndarray:
        """The chance of each offset, as (station, x, y). What is short of 1 is "unrelated".

        `likelihood` has that shape too, and is 1 for "unrelated". `stations` are increasing.
        """
        # Most receivers do much better, and a few far worse: a start is Cauchy distributed.
        prior = (1 + (2 * np.abs(self.grid) / self.sigma_m) ** 2) ** -1.5
        prior *= (1 - self.unrelated) / prior.sum()
        steps = np.diff(stations, append=stations[-1:] + 1).tolist()
        moves = {step: self._move(step) for step in set(steps)}
        chances, others = np.empty_like(likelihood), np.empty(len(steps))

        belief, other = prior, self.unrelated
        for here, step in enumerate(steps):
            belief = belief * likelihood[here]
            total = float(belief.sum()) + other
            chances[here], others[here] = belief / total, other / total
            move, stay = moves[step]
            belief = move @ chances[here] @ move.T + (1 - stay) * prior
            other = stay * other / total + (1 - stay) * self.unrelated

        ahead, other = np.ones_like(prior), 1.0
        for here in reversed(range(len(steps))):
            chances[here] *= ahead
            others[here] *= other
            ahead = ahead * likelihood[here]
            afresh = float(np.vdot(prior, ahead)) + self.unrelated * other
            move, stay = moves[steps[here - 1]]
            ahead = move.T @ (ahead / afresh) @ move + (1 - stay)
            other = stay * other / afresh + (1 - stay)
        chances /= (chances.sum(axis=(1, 2)) + others)[:, None, None]
        return chances

    def likeliest(self, posterior: np.ndarray) -> np.ndarray:
        """Each station's offset, as a complex number."""
        return self.grid.ravel()[posterior.reshape(len(posterior), self.grid.size).argmax(axis=1)]

    def _move(self, steps: float) -> tuple[np.ndarray, float]:
        """The transition along one axis, without a fresh start; and the chance of none."""
        stay = (1 - self.reset) ** steps
        correlation = (1 - (self.step_m / self.sigma_m) ** 2) ** (steps / 2)
        spread = self.sigma_m * (1 - correlation**2) ** 0.5
        move = gaussian(self.shifts[:, None] - correlation * self.shifts, spread)
        return move * (stay**0.5 / move.sum(axis=0)), stay


def gaussian(x: np.ndarray, width: float | np.ndarray) -> np.ndarray:
    """1 at 0. It ends just above 0, as arithmetic on subnormal numbers is slow."""
    return np.exp(-0.5 * np.minimum((x / width) ** 2, 50))
