"""The first page of a report: what was found, and what to do."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import TypeVar

from ..report.page import Html, headlines, tag
from .finding import Finding

HEADLINES = 4  # one row on paper
T = TypeVar("T")


def first_page(findings: Sequence[Finding], basis: str) -> Html:
    """`basis` says which trees were counted. On each subject, the first chapter has its say."""
    figures = _gathered(finding.headlines for finding in findings)
    points = _gathered(finding.points for finding in findings)
    actions = _gathered(finding.actions for finding in findings)
    found = [tag("li", tag("b", f"{subject}. "), text) for subject, text in points.items() if text]
    first = sorted(actions, key=lambda action: action not in ("plant", "look"))
    parts = [
        headlines(
            dict(
                islice(sorted(figures.items(), key=lambda pair: "diversity" in pair[0]), HEADLINES)
            )
        )
    ]
    if found:
        parts += [tag("h2", "Findings"), tag("ul", *found)]
    if actions:
        parts += [tag("h2", "What to do"), tag("ol", *(tag("li", actions[key]) for key in first))]
    if basis:
        parts.append(tag("p", tag("b", "Which trees were counted. "), basis, class_="basis"))
    return tag("section", *parts, class_="front" if found else "")


def _gathered(chapters: Iterable[Mapping[str, T]]) -> dict[str, T]:
    gathered: dict[str, T] = {}
    for chapter in chapters:
        for subject, value in chapter.items():
            gathered.setdefault(subject, value)
    return gathered
