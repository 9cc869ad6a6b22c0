"""Photographed trees: embedded, or by their taxon. Each shows its photo as a map tip."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsEditorWidgetSetup,
    QgsExpression,
    QgsFeatureRequest,
    QgsMarkerSymbol,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QColor

from ...core import schema
from ...core.photos.paths import PHOTO_FIELDS
from ..layers.pictures import url_expression
from ..layers.table import find_field
from ..plugin_info import tr
from . import index
from .legend import GREY, Entry, by_rules, by_value, colours, column

MOST_TAXA = 20  # more colours could not be told apart
COUNTED = 50_000  # trees; enough to find the commonest taxa


def trees(layer: QgsVectorLayer) -> None:
    """Counted trees keep their street's category; others have nothing to be classed by yet."""
    if find_field(layer.fields(), schema.CATEGORY) and find_field(layer.fields(), schema.VIDEO):
        index.trees(layer)
    else:
        by_rules(layer, [Entry("ELSE", tr("Tree with an embedded photo"), colours()[-1])])
    _photo_tip(layer)


def taxa(layer: QgsVectorLayer) -> None:
    field = find_field(layer.fields(), schema.TAXON)
    request = QgsFeatureRequest().setSubsetOfAttributes([field], layer.fields()).setLimit(COUNTED)
    _by_taxon(layer, (tree[field] for tree in layer.getFeatures(request)))
    if appearance := find_field(layer.fields(), schema.APPEARANCE):
        hidden = QgsEditorWidgetSetup("Hidden", {})
        layer.setEditorWidgetSetup(layer.fields().indexOf(appearance), hidden)
    escaped = f"replace({column(layer, schema.TAXON)}, array('&', '<'), array('&amp;', '&lt;'))"
    _photo_tip(layer, f"<b>[% {escaped} %]</b><br>")


def follow_taxa(layer: QgsVectorLayer, taxa: Iterable[str | None]) -> None:
    """Renew the legend after naming, unless the user draws the layer by something else."""
    renderer = layer.renderer()
    by_taxon = isinstance(renderer, QgsCategorizedSymbolRenderer)
    if by_taxon and renderer.classAttribute().lower() == schema.TAXON:
        _by_taxon(layer, taxa)
        layer.rendererChanged.emit()


def _by_taxon(layer: QgsVectorLayer, taxa: Iterable[str | None]) -> None:
    """The commonest taxa take well-spread hues. A guess is a ring in its genus's colour."""
    names = Counter(filter(None, taxa))
    counts: Counter[str] = Counter()
    for name, count in names.items():
        counts[name.rstrip("?")] += count
    commonest = sorted(counts, key=lambda taxon: (-counts[taxon], taxon))[:MOST_TAXA]
    hues = (QColor.fromHsv((30 + 137 * n) % 360, 250 - 70 * (n % 3), 240) for n in range(MOST_TAXA))
    entries = [
        Entry(name, name, hue.name())
        for taxon, hue in zip(commonest, hues)
        for name in (taxon, f"{taxon}?")
        if name in names
    ]
    by_value(layer, schema.TAXON, [*entries, Entry(None, tr("Other taxa"), GREY)])
    for place, entry in enumerate(entries):
        if entry.label.endswith("?"):
            look = {"color": "white", "outline_color": entry.colour, "outline_width": "0.6"}
            ring = QgsMarkerSymbol.createSimple({"size": "1.8", **look})
            layer.renderer().updateCategorySymbol(place, ring)


def _photo_tip(layer: QgsVectorLayer, heading: str = "") -> None:
    if photo := next(filter(None, (find_field(layer.fields(), n) for n in PHOTO_FIELDS)), None):
        url = url_expression(QgsExpression.quotedColumnRef(photo))
        layer.setMapTipTemplate(f'{heading}<img src="[% {url} %]" height="260">')
