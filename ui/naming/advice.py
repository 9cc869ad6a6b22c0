"""What the naming panel says about how far the work has come."""

from __future__ import annotations

import numpy as np

from ...core import schema
from ...core.diversity.naming.questions import MOST_COUNTED, Question
from ...processing_provider.plugin_info import tr
from .session import Naming


def advice(naming: Naming, question: Question) -> str:
    known = np.sum(naming.answers.known.code >= 0)
    guessed = np.isfinite(naming.found.trees[schema.GUESS_P]).sum()
    counts = tr("Of {0:,} trees, {1:,} are named and {2:,} guessed.")
    parts = [counts.format(naming.answers.is_tree.sum(), known, guessed)]
    return " ".join([*parts, *_about_cells(naming.found.cells), _outlook(question)])


def _about_cells(cells: dict[str, np.ndarray]) -> list[str]:
    margins = (cells["shannon_std_high"] - cells["shannon_std_low"]) / 2
    waiting = sum(each in (schema.UNCONFIRMED, schema.INSUFFICIENT) for each in cells["evidence"])
    parts = []
    if np.isfinite(margins).any():
        parts.append(tr("A typical cell is good to ±{0:.2f}.").format(np.nanmedian(margins)))
    if waiting:
        parts.append(tr("Cells that are unconfirmed or empty: {0:,}.").format(waiting))
    return parts


def _outlook(question: Question) -> str:
    if not len(question.trees):
        return tr("Nothing is left to ask.")
    if not question.worthwhile:
        return tr("Further answers settle few trees each: you can stop here.")
    many = tr("At least") if question.worthwhile >= MOST_COUNTED else tr("About")
    text = tr("{0} {1} more answers are worth giving; the next should settle about {2:,.0f} trees.")
    return text.format(many, question.worthwhile, question.settles)
