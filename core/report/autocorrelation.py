"""The report on Moran's I."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..moran.statistics import CLUSTERS, QUADRANTS, GlobalMoran, LocalMoran
from .charts import histogram, scatter
from .page import figure, headlines, section, show, side_by_side, table, write_page

PLAIN_DOT = "#9a9a9a"  # the map's light grey would vanish at this size
MEANINGS = (
    "High among high values",
    "Low among low values",
    "High among low values",
    "Low among high values",
    "Its neighbours could be chance",
    "No neighbour; left out",
    "No value or no geometry; left out",
)


def verdict(result: GlobalMoran, field: str, significance: float, unconfirmed: int = 0) -> str:
    """What the global result means, and whether it rests on `unconfirmed` diversity cells."""
    if result.p_value > significance:
        finding = "show no clear pattern: neighbours are about as alike as chance would make them"
    elif result.i > result.expected:
        finding = "are clustered: neighbours are more alike than chance would make them"
    else:
        finding = "are dispersed: neighbours differ more than chance would make them"
    text = f"The values of “{field}” {finding} (I = {show(result.i)}, p = {show(result.p_value)})."
    if unconfirmed:
        return f"Unconfirmed, as the diversity of {unconfirmed:,} cells is: name some trees. {text}"
    return text


def write_skipped(path: Path, field: str, reason: str) -> None:
    write_page(path, f"Moran's I of {field}", f"No test was made. {reason}")


def write_report(
    path: Path,
    field: str,
    overall: GlobalMoran,
    local: LocalMoran,
    significance: float,
    colours: Mapping[str, str],
    settings: Mapping[str, object],
    unconfirmed: int = 0,
) -> None:
    dots = [colours[cluster] if cluster in QUADRANTS else PLAIN_DOT for cluster in local.cluster]
    axes = f"{field} (standard deviations)", "Mean of the neighbours"
    trend = overall.i, float(np.nanmean(local.lag))
    charts = [
        figure(
            scatter(local.z, local.lag, *axes, trend, dots),
            "Each feature against its neighbours. The slope of the line is Moran's I.",
        )
    ]
    if len(overall.simulated):
        caption = f"I for {len(overall.simulated):,} permutations. The red line is the actual I."
        charts.append(figure(histogram(overall.simulated, "Moran's I", overall.i), caption))
    figures = {
        "Moran's I": overall.i,
        "Expected by chance": overall.expected,
        "z-score": overall.z_score,
        "p-value": overall.p_value,
        "Features": overall.count,
    }
    counts = Counter(local.cluster)
    classes = [(name, meaning, counts[name]) for name, meaning in zip(CLUSTERS, MEANINGS)]
    write_page(
        path,
        f"Moran's I of {field}",
        verdict(overall, field, significance, unconfirmed),
        headlines(figures),
        side_by_side(*charts),
        section("Local clusters", table(("Class", "Meaning", "Features"), classes)),
        section(
            "Method",
            "Weights are row-standardised, the z-score is that under randomisation, and all "
            "p-values are two-sided.",
            table(("Setting", "Value"), [(name, show(value)) for name, value in settings.items()]),
        ),
    )
