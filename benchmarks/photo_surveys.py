"""Diversity and naming on real surveys with one photo of each tree; parts of `diversity`.

Patches of about 20 trees come from k-means on the positions, with five seeds. The midpoint of the
pair model and the naming kernel are fitted on the other surveys, never on the one that is scored.
The first run embeds 869 photos, which takes a minute or two; later runs read the cache.
"""

from __future__ import annotations

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np
from scipy.optimize import minimize
from sklearn.cluster import KMeans

from streettrees.diversity.appearances import Appearances
from streettrees.diversity.calibrated.pairs import PAIR_MODEL, PairModel
from streettrees.diversity.cells import Cells
from streettrees.diversity.estimate import Estimate, appearances_of, estimate
from streettrees.diversity.indices import SAMPLE, Tally
from streettrees.diversity.metrics import spearman
from streettrees.diversity.naming.answers import Answers
from streettrees.diversity.naming.guesses import KERNEL, Kernel, distances
from streettrees.diversity.naming.questions import next_question
from streettrees.diversity.paper.clustering import cluster_cells
from streettrees.diversity.paper.tuning import tune
from streettrees.diversity.settings import Settings
from streettrees.diversity.vectors import canonical_places
from streettrees.embedding.downloads import download
from streettrees.embedding.embed import embed_photos
from streettrees.inventory.names.taxa import Taxa
from streettrees.pretrained.model_folders import DEFAULT_ENCODER

from .harness import DATA, print_table

READABLE = ("davis", "recco", "panaji")
SURVEYS = (*READABLE, "ohio")
INDICES = ("shannon", "shannon_std", "simpson")


@dataclass(frozen=True, eq=False)
class Survey:
    vectors: np.ndarray
    lonlat: np.ndarray
    genus: np.ndarray

    def only(self, trees: np.ndarray) -> Survey:
        return Survey(self.vectors[trees], self.lonlat[trees], self.genus[trees])

    @cached_property
    def xy(self) -> np.ndarray:
        return canonical_places(self.lonlat)

    @cached_property
    def appearances(self) -> Appearances:
        return appearances_of(self.vectors, self.lonlat, default_encoder=True)

    @cached_property
    def patches(self) -> Cells:
        count, trees = max(round(len(self.xy) / 20), 1), np.arange(len(self.xy))
        runs = (KMeans(count, n_init=1, random_state=seed) for seed in range(5))
        patch = [run.fit_predict(self.xy) + count * n for n, run in enumerate(runs)]
        cells = Cells(np.tile(trees, len(patch)), np.concatenate(patch), count * len(patch))
        return cells.scored(trees >= 0, SAMPLE)[0]

    @cached_property
    def truth(self) -> Tally:
        return self.patches.tally(Taxa.of(self.genus).code)

    def answers(self, named: Sequence[int] | np.ndarray = ()) -> Answers:
        given = np.where(np.isin(np.arange(len(self.genus)), named), self.genus, "")
        return replace(Answers.none(len(given)), answer=given)

    def mapped(
        self, models: tuple = (PAIR_MODEL, KERNEL), named: Sequence[int] | np.ndarray = ()
    ) -> Estimate:
        return estimate(self.appearances, self.xy, self.patches, self.answers(named), models=models)

    def at_random(self, count: int, share: float = 0.2) -> list[np.ndarray]:
        trees = len(self.xy)
        return [
            np.random.default_rng(n).permutation(trees)[: round(trees * share)]
            for n in range(count)
        ]

    def asked_fifth(self, models: tuple) -> list[int]:
        """The trees that the panel asks about, if only the first of each sheet is named."""
        named: list[int] = []
        nothing, none = Cells(np.empty(0, int), np.empty(0, int), 0), np.zeros(len(self.xy), bool)
        while len(named) < round(len(self.xy) / 5):
            given = self.appearances, self.xy, self.answers(named)
            found = estimate(*given[:2], nothing, given[2], models=models)
            named.append(next_question(*given, found.guesses, found.taxa.code, none).trees[0])
        return named


@cache
def survey(name: str) -> Survey:
    folder = DATA / "photo-surveys" / name
    with (folder / "trees.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    download(DEFAULT_ENCODER)
    vectors, _, skipped = embed_photos(
        [str(folder / row["photo"]) for row in rows], DEFAULT_ENCODER
    )
    rows = [row for row in rows if str(folder / row["photo"]) not in skipped]
    lonlat = np.array([(row["lon"], row["lat"]) for row in rows], float)
    return Survey(vectors, lonlat, np.array([row["genus"] for row in rows], object))


@cache
def fitted_without(left_out: str) -> tuple[PairModel, Kernel]:
    others = [survey(name) for name in READABLE if name != left_out]

    def index_error(model: PairModel) -> float:
        errors = (s.mapped((model, Kernel())).cells["shannon"] - s.truth.shannon() for s in others)
        return sum(rms(error) ** 2 for error in errors)

    def naming_loss(values: np.ndarray) -> float:
        return sum(
            np.mean([_log_loss(Kernel(*values), s, n) for n in s.at_random(6)]) for s in others
        )

    models = (replace(PAIR_MODEL, midpoint=round(at, 2)) for at in np.arange(0.38, 0.5, 0.01))
    kernel = minimize(naming_loss, [5, 0, 0], method="L-BFGS-B", options={"eps": 1e-3}).x
    return min(models, key=index_error), Kernel(*kernel.round(2).tolist())


def _log_loss(kernel: Kernel, trees: Survey, named: np.ndarray) -> float:
    rest, vectors = np.setdiff1d(np.arange(len(trees.xy)), named), trees.appearances.vectors
    metres = distances(trees.xy[rest], trees.xy[named])
    votes = kernel.votes((vectors(rest) @ vectors(named).T).astype(float), metres)
    code = Taxa.of(trees.genus).code
    right = (votes * (code[rest, None] == code[named])).sum(axis=1)
    return -np.log(np.where(right > 0, right, 1) / (1 + votes.sum(axis=1))).mean()


def rms(errors: np.ndarray) -> float:
    mapped = errors[np.isfinite(errors)]
    return float(np.sqrt(np.mean(mapped**2))) if len(mapped) else np.nan


def held(trees: Survey, cells: dict[str, np.ndarray]) -> Iterator[float]:
    """The share of the mapped patches whose interval holds the truth, for each of INDICES."""
    for index in INDICES:
        true, mapped = getattr(trees.truth, index)(), np.isfinite(cells[index])
        inside = (cells[f"{index}_low"] - 1e-6 <= true) & (true <= cells[f"{index}_high"] + 1e-6)
        yield float(inside[mapped].mean()) if mapped.any() else np.nan


def other_methods(name: str) -> dict[str, np.ndarray]:
    """Each patch's Shannon index by other methods, on the same vectors."""
    trees, teacher = survey(name), survey("davis" if name == "panaji" else "panaji")
    true = Taxa.of(teacher.genus).code
    sample = teacher.patches.sample(250, 0)
    tuned = tune(teacher.vectors, teacher.lonlat, sample, true, "metres").best
    relative = appearances_of(trees.vectors, trees.lonlat, default_encoder=False).groupings[0]
    shannon = {"Self-calibrating": trees.patches.tally(relative).shannon()}
    for label, settings in (("Paper, tuned", tuned), ("Paper", Settings(location="metres"))):
        labels = cluster_cells(trees.vectors, trees.lonlat, trees.patches, settings)
        shannon[label] = Tally.of(trees.patches.cell, labels, trees.patches.count).shannon()
    return shannon | {
        "Guessing the mean": np.full(trees.patches.count, trees.truth.shannon().mean())
    }


def photos() -> None:
    """With no names: the Shannon RMSE of each method, then our intervals and one-genus surveys."""
    ours = {name: survey(name).mapped(fitted_without(name)).cells for name in SURVEYS}
    methods = {name: {"Ours": ours[name]["shannon"]} | other_methods(name) for name in SURVEYS}
    true = {name: survey(name).truth.shannon() for name in SURVEYS}

    def row(method: str) -> list:
        pairs = np.hstack([(methods[name][method], true[name]) for name in READABLE])
        errors = (rms(methods[name][method] - true[name]) for name in SURVEYS)
        return [method, *errors, spearman(*pairs[:, np.isfinite(pairs[0])])]

    print_table(["Shannon RMSE", *SURVEYS, "Rank correlation"], map(row, methods["davis"]))
    print_table(
        ["Ours", "Patches", "Mapped", *(f"Interval holds {i}" for i in INDICES), "Its width"],
        (
            [
                name,
                len(true[name]),
                np.isfinite(cells["shannon"]).mean(),
                *held(survey(name), cells),
                np.median(cells["shannon_high"] - cells["shannon_low"]),
            ]
            for name, cells in ours.items()
        ),
    )
    print_table(
        ["One genus, 10 trees or more", "NULL", "At most 0.5", "More"], map(one_genus, SURVEYS)
    )


def one_genus(name: str) -> list:
    trees, values = survey(name), {}
    for genus, count in zip(*np.unique(trees.genus, return_counts=True)):
        if count >= SAMPLE:
            alone, cell = (
                trees.only(trees.genus == genus),
                Cells(np.arange(count), np.zeros(count, int), 1),
            )
            found = estimate(
                alone.appearances, alone.xy, cell, alone.answers(), models=fitted_without(name)
            )
            values[genus] = found.cells["shannon"][0]
    high = ", ".join(f"{genus} {value:.1f}" for genus, value in values.items() if value > 0.5)
    shannon = np.array(list(values.values()))
    return [name, np.isnan(shannon).sum(), np.sum(shannon <= 0.5), high or "none"]


def naming() -> None:
    """With some of the trees named: those that the panel asks for, or 100 draws at random."""

    def figures(name: str, named: Sequence[int] | np.ndarray) -> list[float]:
        trees = survey(name)
        found = trees.mapped(fitted_without(name), named)
        guessed = np.isfinite(found.trees["guess_p"])
        shares = np.array(
            [
                guessed.sum(),
                np.sum(found.trees["guess"] == trees.genus),
                np.nansum(found.trees["guess_p"]),
            ]
        )
        shannon = found.cells["shannon"]
        error = rms(shannon - trees.truth.shannon())
        return [
            *shares / (len(guessed) - len(named)),
            error,
            np.isfinite(shannon).mean(),
            *held(trees, found.cells),
        ]

    def rows() -> Iterator[list]:
        for name in SURVEYS:
            ways = {
                "a fifth, as asked": [survey(name).asked_fifth(fitted_without(name))],
                "a fifth at random": survey(name).at_random(100),
                "a tenth at random": survey(name).at_random(100, 0.1),
            }
            for order, draws in ways.items():
                guessed, right, sure, *rest = np.mean([figures(name, n) for n in draws], axis=0)
                yield [name, order, guessed, *np.divide([right, sure], guessed or np.nan), *rest]

    headers = ["Survey", "Named", "Guessed", "Right", "Mean confidence", "Shannon RMSE", "Mapped"]
    print_table([*headers, *(f"Interval holds {index}" for index in INDICES)], rows())


def fit() -> None:
    """The coefficients without each survey. Those without Ohio are the ones to ship."""
    print_table(["Left out", "Pair model", "Kernel"], ([n, *fitted_without(n)] for n in SURVEYS))
