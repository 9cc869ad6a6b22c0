"""The paper's search for settings, its ablation and its control. Runs in the vision runtime."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from itertools import product

import numpy as np
from scipy.stats import qmc

from ...progress import SILENT, Progress
from ..cells import Cells
from ..metrics import Comparison
from ..settings import Settings, Tuning
from ..vectors import renumber
from .clustering import OUTLIER, Stand, coherence, eliminate, pseudo_clusters, refine, stands

STEPS = ("eliminate", "merge", "reassign")
WEIGHTS = {"v_score": 0.3, "richness_rmse": -0.3, "w1_shannon": -0.3, "coverage": 0.1}


def tune(
    vectors: np.ndarray,
    lonlat: np.ndarray,
    cells: Cells,
    true: np.ndarray,
    location: str,
    trials: int = 100,
    similarities: tuple[float, float] = (0.5, 0.9),
    seed: int = 0,
    progress: Progress = SILENT,
) -> Tuning:
    """Search Table 4's ranges on trees whose taxon is `true`."""
    sample = list(stands(vectors, lonlat, cells, location, progress.part(0, 0.05)))
    trial = _Trial(sample, [true[cells.tree[stand.members]] for stand in sample])
    candidates = latin_hypercube(trials, similarities, location, seed)
    searched = trial.table(candidates, progress.part(0.05, 0.88))
    best = candidates[int(searched["score"].argmax())]
    # Without an iteration there would be no step to switch off.
    iterating = replace(best, n_iter=max(best.n_iter, 1))
    variants = [
        replace(iterating, eliminate=eliminates, merge=merges, reassign=reassigns)
        for eliminates, merges, reassigns in product((True, False), repeat=3)
    ]
    ablation = trial.table(variants, progress.part(0.88, 0.98))
    return Tuning(
        best,
        _best_first(searched, without=(*STEPS, "group", "location")),
        _best_first(ablation, without=tuple(set(asdict(best)) - set(STEPS))),
        trial.measure(Settings(location=location)),
        trial.control(iterating, seed),
    )


def latin_hypercube(
    trials: int, similarities: tuple[float, float], location: str, seed: int
) -> list[Settings]:
    # A whole number's range ends one past its largest value, and is rounded down.
    ranges = [(0.1, 0.3), (2, 11), (1, 11), *[similarities] * 3, (0, 7)]
    points = qmc.scale(qmc.LatinHypercube(len(ranges), rng=seed).random(trials), *zip(*ranges))
    return [
        Settings(
            fraction,
            int(size),
            int(samples),
            merge,
            group,
            reassign,
            int(rounds),
            location=location,
        )
        for fraction, size, samples, merge, group, reassign, rounds in (
            np.floor(points * 1000) / 1000
        ).tolist()
    ]


def score(table: dict[str, np.ndarray]) -> np.ndarray:
    """The paper's Eq. 1: each term runs from 0 for the worst row to 1 for the best."""
    total = np.zeros(len(table["v_score"]))
    for name, weight in WEIGHTS.items():
        merit = np.sign(weight) * table[name]
        total += abs(weight) * (1 - (merit.max() - merit) / (np.ptp(merit) or 1))
    return total


@dataclass(frozen=True)
class _Trial:
    stands: list[Stand]
    true: list[np.ndarray]

    def table(self, candidates: list[Settings], progress: Progress) -> dict[str, np.ndarray]:
        rows = [asdict(each) | self.measure(each) for each in progress.each(candidates)]
        table = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        return table | {"score": score(table)}

    def measure(self, settings: Settings) -> dict[str, float]:
        """Coverage is the share of cells in which HDBSCAN finds a cluster."""
        first = [pseudo_clusters(stand, settings) for stand in self.stands]
        labels = [refine(found, s.vectors, settings) for found, s in zip(first, self.stands)]
        accuracy = self._compare(labels).accuracy()
        coverage = float(np.mean([found.max() > OUTLIER for found in first]))
        return {name: figure.value for name, figure in accuracy.items()} | {"coverage": coverage}

    def control(self, settings: Settings, seed: int) -> dict[str, float]:
        """The V-score of the trees that survive elimination by similarity, and at random."""
        rng = np.random.default_rng(seed)
        first = [pseudo_clusters(stand, settings) for stand in self.stands]
        merits = {"similarity": coherence, "random": lambda labels, _: rng.random(len(labels))}
        scores = {}
        for name, merit in merits.items():
            labels = first
            for _ in range(settings.n_iter):
                labels = [
                    eliminate(found, merit(found, stand.vectors), settings.outlier_frac)
                    for found, stand in zip(labels, self.stands)
                ]
            survivors = any(found.max() > OUTLIER for found in labels)
            scores[name] = float(self._compare(labels).v_scores().mean()) if survivors else np.nan
        return scores

    def _compare(self, labels: list[np.ndarray]) -> Comparison:
        cell = np.repeat(np.arange(len(labels)), [len(found) for found in labels])
        estimated, true = np.concatenate(labels), np.concatenate(self.true)
        kept = estimated != OUTLIER
        return Comparison(renumber(cell[kept]), estimated[kept], true[kept])


def _best_first(table: dict[str, np.ndarray], without: tuple[str, ...]) -> dict[str, np.ndarray]:
    order = np.argsort(-table["score"], kind="stable")
    return {name: values[order] for name, values in table.items() if name not in without}
