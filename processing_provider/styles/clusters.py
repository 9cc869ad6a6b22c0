"""The style of the Moran cluster map."""

from __future__ import annotations

from qgis.core import QgsVectorLayer

from ...core.moran.statistics import CLUSTERS
from ..layers.provenance import Provenance
from ..plugin_info import tr
from .legend import DARK_GREY, GREY, LIGHT_GREY, Entry, by_rules, colours, column, mark_unconfirmed

WEIGHTS = (2, 0, 3, 1, 4, None, None)  # of the `CLUSTERS`: low values weigh most, as in the index
SUBJECTS = {
    **dict.fromkeys(("shannon_std", "shannon_st", "shannon", "simpson"), tr("diversity")),
    **dict.fromkeys(("trees_per_km", "trees_per_"), tr("tree density")),
}


def cluster_colours() -> dict[str, str]:
    """High is green and low is red, as in the density index."""
    very_low, low, moderate, _, very_good = colours()
    return dict(zip(CLUSTERS, (very_good, low, moderate, very_low, LIGHT_GREY, DARK_GREY, GREY)))


def subject_of(made: Provenance | None) -> str:
    """What was tested for clusters, in a reader's words."""
    field = made.settings.get("FIELD", "") if made else ""
    return SUBJECTS.get(field.lower(), field or tr("value"))


def clusters(layer: QgsVectorLayer) -> None:
    subject = subject_of(Provenance.of(layer))
    labels = (
        tr("Cluster of high {0}").format(subject),
        tr("Cluster of low {0}").format(subject),
        tr("High {0} among low").format(subject),
        tr("Low {0} among high").format(subject),
        tr("No clear pattern"),
        tr("No neighbour to compare with"),
        tr("Not known"),
    )
    tests = (f"{column(layer, 'cluster')} = '{name}'" for name in CLUSTERS)
    by_rules(layer, list(map(Entry, tests, labels, cluster_colours().values(), WEIGHTS)))
    mark_unconfirmed(layer)
