"""The paper's measures of counting accuracy, and their report. Needs numpy only."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..report import charts
from ..report.page import figure, headlines, section, side_by_side, table, write_page
from ..streets.categories import CATEGORIES, categorise, trees_per_km

LISTED = 20


@dataclass(frozen=True)
class Counts:
    """Counted and true numbers of trees on some routes, and the metres of roadside in each."""

    counted: np.ndarray
    true: np.ndarray
    roadside_m: np.ndarray

    def __post_init__(self) -> None:
        if not len(self.true):
            raise UserError(
                "No segment has a counted number, a true number and a surveyed length. Check the "
                "fields, and fill in the true number for the segments that you checked."
            )
        if min(self.counted.min(), self.true.min()) < 0:
            raise UserError("A number of trees is negative. Leave unknown numbers empty instead.")

    @property
    def errors(self) -> np.ndarray:
        return self.counted - self.true

    @property
    def mae(self) -> float:
        """The mean absolute error, in trees a route."""
        return float(np.abs(self.errors).mean())

    @property
    def tcdca(self) -> float:
        """The share of routes in the right category of the density index."""
        return float(np.equal(*self.categories()).mean())

    def categories(self) -> tuple[np.ndarray, np.ndarray]:
        """Each route's counted and true category."""
        counted, true = (trees_per_km(n, self.roadside_m, 1) for n in (self.counted, self.true))
        return categorise(counted), categorise(true)


def write_accuracy(path: Path, counts: Counts, names: np.ndarray) -> None:
    """A page with the measures, the categories against the truth, and the worst routes."""
    counted, true = counts.categories()
    confusion = [
        [row, *(int(np.sum((true == row) & (counted == column))) for column in CATEGORIES)]
        for row in CATEGORIES
    ]
    worst = np.argsort(-np.abs(counts.errors), kind="stable")[:LISTED]
    columns = names, counts.roadside_m, counts.counted, counts.true, counted, true
    dots = charts.scatter(counts.true, counts.counted, "True", "Counted", line=(1, 0))
    spread = charts.histogram(counts.errors, "Counted minus true", mark=0)
    write_page(
        path,
        "Accuracy of the tree counts",
        headlines(
            {
                "segments": len(true),
                "mean absolute error (MAE)": counts.mae,
                "in the right category (TCDCA)": f"{counts.tcdca:.1%}",
                "mean error": counts.errors.mean(),
            }
        ),
        f"{counts.counted.sum():,.0f} trees were counted where there are {counts.true.sum():,.0f}. "
        f"The segments have {counts.roadside_m.mean():,.0f} m of roadside on average: errors grow "
        "with length, and on short segments one tree changes the category.",
        side_by_side(
            figure(dots, "Trees on each segment. Dots on the line are exact."),
            figure(spread, "The errors. Those below zero are undercounts."),
        ),
        section("Categories", table(["True ↓, counted →", *CATEGORIES], confusion)),
        section(
            "Largest errors",
            table(
                ["Segment", "Roadside (m)", "Counted", "True", "Category", "True category"],
                zip(*(column[worst] for column in columns)),
            ),
        ),
    )
