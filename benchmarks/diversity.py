"""The accuracy of diversity maps.

scripts/benchmark diversity [photos] [naming] [fit]      on real photo surveys
scripts/benchmark diversity [real] [shuffled] [simulated] [small] [dominated] [known]
                                                         on real inventories with simulated pictures
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from streettrees.diversity.cells import grid
from streettrees.diversity.estimate import appearances_of, estimate
from streettrees.diversity.indices import SAMPLE, Tally
from streettrees.diversity.mapping import intervals
from streettrees.diversity.metrics import Comparison, spearman
from streettrees.diversity.naming.answers import Answers
from streettrees.diversity.paper.clustering import cluster_cells
from streettrees.diversity.paper.tuning import tune
from streettrees.diversity.settings import Settings
from streettrees.diversity.vectors import unit
from streettrees.moran.statistics import global_moran
from streettrees.moran.weights import spatial_weights

from . import photo_surveys
from .forests import BARKS, CELL_SIZE, CITIES, Forest, bark, drawn, inventory, planted, simulated
from .harness import print_table

SEED = 2027  # the method was developed on other seeds, and on the "tune" photos
MEASURES = {
    "shannon_rmse": "Shannon RMSE",
    "w1_shannon": "W1 Shannon",
    "w1_simpson": "W1 Simpson",
    "rank_correlation": "Rank correlation",
    "richness_rmse": "Richness RMSE",
    "v_score": "V-score",
}
DIFFICULTIES = {
    "easy": {"signal": 0.3},
    "middling": {"signal": 0.1},
    "hard": {"signal": 0.05},
    "hard, round noise": {"signal": 0.05, "decay": 0},
    "very hard, round noise": {"signal": 0.03, "decay": 0},
    "shared scenery": {"signal": 0.15, "scene": 0.15},
}
Rows = Iterator[list]


def compare(forest: Forest, taxon: np.ndarray, size: float = CELL_SIZE) -> Comparison:
    cells = grid(forest.xy, size)[0].scored(taxon >= 0, SAMPLE)[0]
    return Comparison(cells.cell, taxon[cells.tree], forest.genus[cells.tree])


def measures(comparison: Comparison) -> list[float]:
    accuracy = comparison.accuracy()
    return [accuracy[name].value for name in MEASURES]


def groupings(forest: Forest, vectors: np.ndarray) -> np.ndarray:
    return appearances_of(unit(vectors), forest.lonlat(), default_encoder=False).groupings


def adaptive(forest: Forest, vectors: np.ndarray) -> np.ndarray:
    return groupings(forest, vectors)[0]


def tuned_on(city: str, name: str, rng: np.random.Generator) -> Settings:
    forest = inventory(city).commonest(50)
    cells = grid(forest.xy, CELL_SIZE)[0].scored(forest.genus >= 0, SAMPLE)[0].sample(8000, SEED)
    vectors = unit(drawn(forest, bark(name, "tune"), rng))
    return tune(vectors, forest.lonlat(), cells, forest.genus, "metres").best


def real(rng: np.random.Generator) -> None:
    """Both methods and the baselines. The paper's is tuned on the previous city."""
    cities, cases, details = list(CITIES), [], []
    for city, name in product(cities, BARKS):
        forest = inventory(city).commonest(50)
        vectors, cells = unit(drawn(forest, bark(name, "test"), rng)), grid(forest.xy, CELL_SIZE)[0]
        taxon, *alternatives = groupings(forest, vectors)
        ours = compare(forest, taxon)
        methods = {"adaptive": measures(ours)}
        tuned = tuned_on(cities[cities.index(city) - 1], name, rng)
        for label, settings in (("tuned", tuned), ("as published", Settings(location="metres"))):
            labels = cluster_cells(vectors, forest.lonlat(), cells, settings)
            methods[f"paper, {label}"] = measures(compare(forest, labels))
        for label, errors in ours.baselines().items():
            methods[f"{label} alone"] = [errors.get(measure, np.nan) for measure in MEASURES]
        cases.append(methods)
        others = [compare(forest, other).estimate for other in alternatives]
        bounds, true = intervals(ours.estimate, others), ours.truth
        covered = [
            np.mean((bounds[f"{index}_low"] <= value) & (value <= bounds[f"{index}_high"]))
            for index, value in (("shannon", true.shannon()), ("simpson", true.simpson()))
        ]
        width = np.median(bounds["shannon_high"] - bounds["shannon_low"])
        details.append(
            [city, name, *methods["adaptive"], methods["paper, tuned"][0], *covered, width]
        )
    extra = ["Paper's Shannon RMSE", "Shannon covered", "Simpson covered", "Interval's width"]
    print_table(["City", "Embeddings", *MEASURES.values(), *extra], details)
    means = ([method, *np.mean([case[method] for case in cases], axis=0)] for method in cases[0])
    print_table(["Mean of six", *MEASURES.values()], means)


def shuffled(rng: np.random.Generator) -> None:
    """Without planting rows, and without any true pattern."""

    def row(city: str, name: str) -> list:
        forest = inventory(city).commonest(50).shuffled(rng)
        taxon = adaptive(forest, drawn(forest, bark(name, "test"), rng))
        cells, squares = grid(forest.xy, CELL_SIZE)
        tally, weights = cells.tally(taxon), spatial_weights(squares)
        plain, standard = (global_moran(v, weights) for v in (tally.shannon(), tally.shannon_std()))
        enough = tally.trees() >= SAMPLE
        with_count = spearman(tally.trees()[enough], tally.shannon_std()[enough])
        error = measures(compare(forest, taxon))[0]
        return [city, name, error, plain.i, standard.i, standard.p_value, with_count]

    headers = ["Shannon RMSE", "I of shannon", "I of shannon_std", "p", "Correlation with count"]
    print_table(
        ["Shuffled", "Embeddings", *headers], (row(*case) for case in product(CITIES, BARKS))
    )


def all_genera(rng: np.random.Generator) -> None:
    """No two trees share a vector. Means over the three cities."""

    def rows() -> Rows:
        for label, looks in DIFFICULTIES.items():
            forests = map(inventory, CITIES)
            results = [compare(f, adaptive(f, simulated(f, rng, **looks))) for f in forests]
            yield [label, *np.mean(list(map(measures, results)), axis=0)]
        for name in BARKS:
            forests = (inventory(city).commonest(50) for city in CITIES)
            results = [
                compare(f, adaptive(f, drawn(f, bark(name, "test"), rng, blur=1))) for f in forests
            ]
            yield [f"{name}, blurred", *np.mean(list(map(measures, results)), axis=0)]

    print_table(["Simulated", *MEASURES.values()], rows())


def small(rng: np.random.Generator) -> None:
    """Districts in 150 m cells, where few photos repeat. Means over 18 districts."""

    def row(trees: int) -> list:
        results = []
        for city, name, _ in product(CITIES, BARKS, range(3)):
            forest = inventory(city).commonest(50).district(trees, rng)
            taxon = adaptive(forest, drawn(forest, bark(name, "all"), rng))
            results.append(measures(compare(forest, taxon, 150)))
        return [trees, *np.nanmean(results, axis=0)]

    print_table(["Trees", *MEASURES.values()], map(row, (100, 300, 1000, 3000)))


def dominated(rng: np.random.Generator) -> None:
    """Made-up streets, mostly of one genus. The mean error of their Shannon index in 12 draws."""

    def cell(trees: int, share: float) -> str:
        errors, covered = [], []
        for name in BARKS * 6:
            forest = planted(trees, 10, rng).dominated(share, rng)
            found = groupings(forest, drawn(forest, bark(name, "all"), rng, 0.3))
            true, ours, *others = (
                Tally.of(np.zeros(trees, int), taxon, 1) for taxon in (forest.genus, *found)
            )
            bounds = intervals(ours, others)
            errors.append(abs(ours.shannon() - true.shannon()))
            covered.append(bounds["shannon_low"] <= true.shannon() <= bounds["shannon_high"])
        return f"{np.mean(errors):.2f}; {np.sum(covered)}"

    shares = (0.4, 0.7, 0.9, 1)
    print_table(
        ["Trees", *(f"{share:.0%} replanted: error; intervals that hold" for share in shares)],
        ([trees, *(cell(trees, share) for share in shares)] for trees in (100, 400, 2000)),
    )


def known(rng: np.random.Generator) -> None:
    """With the genus of a share of the trees given. Means over the six cases."""

    def case(city: str, name: str) -> Rows:
        forest = inventory(city).commonest(50)
        vectors, luck = unit(drawn(forest, bark(name, "test"), rng)), rng.random(len(forest.xy))
        appearances = appearances_of(vectors, forest.lonlat(), default_encoder=False)
        cells = grid(forest.xy, CELL_SIZE)[0].scored(forest.genus >= 0, SAMPLE)[0]
        genus, true = forest.genus.astype(str).astype(object), cells.tally(forest.genus).shannon()
        for share in (0, 0.01, 0.1):
            answers = replace(Answers.none(len(genus)), recorded=np.where(luck < share, genus, ""))
            found = estimate(appearances, forest.xy, cells, answers)
            guessed = np.isfinite(found.trees["guess_p"])
            right = np.sum(found.trees["guess"] == genus) / max(guessed.sum(), 1)
            error = photo_surveys.rms(found.cells["shannon"] - true)
            yield [share, error, guessed[luck >= share].mean(), right]

    means = np.mean([list(case(city, name)) for city, name in product(CITIES, BARKS)], axis=0)
    print_table(["Share known", "Shannon RMSE", "Guessed", "Right"], means.tolist())


if __name__ == "__main__":
    parts = {
        "real": real,
        "shuffled": shuffled,
        "simulated": all_genera,
        "small": small,
        "dominated": dominated,
        "known": known,
    }
    runs = {name: partial(part, np.random.default_rng(SEED)) for name, part in parts.items()}
    runs |= {name: getattr(photo_surveys, name) for name in ("photos", "naming", "fit")}
    for name in sys.argv[1:] or ("photos", "naming"):
        runs[name]()
        print()
