"""The style of the Moran cluster map."""

from __future__ import annotations

from qgis.core import QgsVectorLayer

from ...core.moran.statistics import CLUSTERS
from ..plugin_info import tr
from .legend import DARK_GREY, GREY, LIGHT_GREY, Entry, by_value, colours


def cluster_colours() -> dict[str, str]:
    """High is green and low is red, as in the density index."""
    very_low, low, moderate, _, very_good = colours()
    return dict(zip(CLUSTERS, (very_good, low, moderate, very_low, LIGHT_GREY, DARK_GREY, GREY)))


def clusters(layer: QgsVectorLayer) -> None:
    labels = (
        tr("High-High: a cluster of high values"),
        tr("Low-Low: a cluster of low values"),
        tr("High-Low: high among low"),
        tr("Low-High: low among high"),
        tr("Not significant"),
        tr("Isolated: no neighbour"),
        tr("Undefined: no value"),
    )
    by_value(layer, "cluster", list(map(Entry, CLUSTERS, labels, cluster_colours().values())))
