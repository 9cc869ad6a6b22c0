"""Everything that the paper reports about an estimate of diversity."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..errors import UserError
from ..geometry.shapes import Shapes
from ..moran.statistics import global_moran
from ..moran.weights import Weights, spatial_weights
from ..progress import SILENT, Progress
from .indices import Tally
from .metrics import RESAMPLES, Comparison, Figure

INDICES = {"richness": Tally.richness, "Shannon": Tally.shannon, "Simpson": Tally.simpson}


@dataclass(frozen=True)
class Evaluation:
    comparison: Comparison
    accuracy: dict[str, Figure]
    baselines: dict[str, dict[str, float]]
    diagnostics: dict[str, float]
    moran: dict[str, dict[str, tuple[float, float]]]  # I and p, by index and "estimate" or "truth"

    def figures(self) -> Iterator[tuple[str, Figure]]:
        """Every figure under a name of its own."""
        yield from self.accuracy.items()
        yield from ((name, Figure(value)) for name, value in self.diagnostics.items())
        for baseline, values in self.baselines.items():
            yield from ((f"{baseline}_{name}", Figure(value)) for name, value in values.items())
        for index, sides in self.moran.items():
            yield from (
                (f"moran_{index.lower()}_{side}", Figure(i)) for side, (i, _) in sides.items()
            )


def evaluate(
    comparison: Comparison,
    polygons: Shapes,
    features: np.ndarray,
    probed: np.ndarray | None = None,
    progress: Progress = SILENT,
) -> Evaluation:
    """Cell `i` is feature `features[i]` of `polygons`. `probed` holds a linear probe's taxa."""
    baselines = comparison.baselines()
    if probed is not None:
        probe = replace(comparison, estimated=probed).accuracy()
        baselines["probe"] = {name: figure.value for name, figure in probe.items()}
    weights = spatial_weights(polygons, "queen", progress=progress.part(0, 0.1))
    sides = {"estimate": comparison.estimate, "truth": comparison.truth}
    moran: dict[str, dict[str, tuple[float, float]]] = {}
    for name in progress.part(0.1, 0.4).each(INDICES):
        moran[name] = {}
        for side, tally in sides.items():
            values = np.full(polygons.count, np.nan)
            values[features] = INDICES[name](tally)
            moran[name][side] = _moran(values, weights, progress.part(0, 0))
    accuracy = comparison.accuracy(RESAMPLES, progress.part(0.4, 0.9))
    return Evaluation(
        comparison, accuracy, baselines, comparison.diagnostics(progress.part(0.9, 1)), moran
    )


def _moran(values: np.ndarray, weights: Weights, progress: Progress) -> tuple[float, float]:
    try:
        result = global_moran(values, weights, progress=progress)
    except UserError:  # too few cells, or all alike: the other measures still stand
        return np.nan, np.nan
    return result.i, result.p_value
