"""The layers of an atlas: its own copies of the results, in styles for print."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from itertools import cycle

from qgis.core import (
    Qgis,
    QgsFillSymbol,
    QgsInvertedPolygonRenderer,
    QgsMapLayer,
    QgsMarkerSymbol,
    QgsProject,
    QgsRasterLayer,
    QgsRuleBasedLabeling,
    QgsSimpleLineCallout,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
    QgsVectorTileLayer,
)

from ...core import schema
from ..inputs.inventory import Inventory
from ..inputs.planting import name_field_of
from ..inputs.zones import Zones
from ..job import Job
from ..layers.destinations import Destination
from ..layers.provenance import Provenance
from ..layers.read import Features
from ..plugin_info import tr
from ..report import copies
from ..report.results import Results, map_layer
from ..styles import planting
from ..styles.legend import add_rule, by_rules, column, label, symbol

IN_ZONE = (
    "intersects($geometry, "
    "transform(@atlas_geometry, layer_property(@atlas_layerid, 'crs'), @layer_crs))"
)
TREE_COLOUR = "#7fb685"
BACKDROP_COLOURS = ("#a39a8c", "#a9c1d4", "#c9b8a0", "#b5b0c4")


@dataclass(frozen=True)
class Stack:
    """The layers of one map, the first on top, and those of them that its legend explains."""

    layers: list[QgsMapLayer]
    keyed: list[QgsMapLayer]


@dataclass(frozen=True)
class AtlasLayers:
    zones: QgsVectorLayer  # a page for each feature
    city: Stack
    zone: Stack

    def own(self) -> list[QgsMapLayer]:
        return list(dict.fromkeys([self.zones, *self.zone.layers, *self.city.layers]))


def atlas_layers(job: Job, results: Results, zones: Zones) -> AtlasLayers:
    borders = copies.borders(job, zones, 10)
    borders.setName(tr("Zone border"))
    shown = results.streets if results.sites else results.plan or results.streets
    apart = (results.sites, results.plan, results.streets, results.summary, results.trees)
    rest = [layer for layer in results.all if layer not in apart and map_layer(layer).isSpatial()]
    others = sorted(map(partial(_other, job), rest, cycle(BACKDROP_COLOURS)), key=_dimension)
    streets = [copies.styled_copy(job, shown)] if shown else []
    named = [_named_streets(job, shown)] if shown else []
    trees = [] if results.inventory is None else [_trees(job, results.inventory)]
    dots, numbered = (
        [_sites(job, results.sites, close)] if results.sites else [] for close in (False, True)
    )
    outline = [borders] if zones.are_given else []
    veil = [_veil(borders)] if zones.are_given else []
    return AtlasLayers(
        borders,
        Stack([*dots, *outline, *streets, *others], [*streets, *dots, *outline, *others]),
        Stack(
            [*numbered, *outline, *veil, *trees, *named, *others],
            [*named, *numbered, *trees, *outline, *others],
        ),
    )


def base_maps(project: QgsProject) -> list[QgsMapLayer]:
    """The tiles and pictures that are switched on in the project. Rasters of values are not."""

    def is_backdrop(layer: QgsMapLayer) -> bool:
        if not isinstance(layer, QgsRasterLayer):
            return isinstance(layer, QgsVectorTileLayer)
        pictures = ("singlebandcolordata", "multibandcolor", "paletted")
        return layer.isValid() and layer.renderer().type() in pictures

    root = project.layerTreeRoot()
    visible = root.checkedLayers()
    return [layer for layer in root.layerOrder() if layer in visible and is_backdrop(layer)]


def _dimension(layer: QgsMapLayer) -> int:
    kinds = (Qgis.GeometryType.Point, Qgis.GeometryType.Line, Qgis.GeometryType.Polygon)
    return kinds.index(layer.geometryType()) if isinstance(layer, QgsVectorLayer) else len(kinds)


def _other(job: Job, result: Features | QgsMapLayer, colour: str) -> QgsMapLayer:
    """Our own layers keep their style. Others, such as water, give bearings, in pale tones."""
    copy = copies.styled_copy(job, result)
    if isinstance(result, Features) and Provenance.of(result.layer) is None:
        look = symbol(copy, colour, 4)
        if result.dimension == schema.POLYGONS:
            look = QgsFillSymbol.createSimple({"color": colour, "outline_style": "no"})
            look.setOpacity(0.35)
        return copies.plain_copy(job, result, look, _title(result))
    return copy


def _title(layer: Features) -> str:
    """Processing names all the layers of a GeoPackage alike, after the file."""
    name, stored = layer.name, Destination.of_layer(map_layer(layer))
    if stored and stored.layer and name == stored.path.stem:
        name = stored.layer.replace("_", " ")
    return name[:1].upper() + name[1:]


def _named_streets(job: Job, streets: Features) -> QgsVectorLayer:
    copy = copies.styled_copy(job, streets)
    copy.setName(tr("Streets with their names"))
    if field := name_field_of(streets):
        names = label(column(copy, field), 7, "#303030")
        names.placement, names.priority, names.dist = Qgis.LabelPlacement.Line, 3, 0.7
        style = names.format()  # a PDF stores a halo letter by letter, which trebles its size
        style.buffer().setEnabled(False)
        style.background().setEnabled(True)
        style.background().setOpacity(0.6)
        names.setFormat(style)
        names.repeatDistance = 160
        names.lineSettings().setMergeLines(True)
        sides = Qgis.LabelLinePlacementFlag.AboveLine | Qgis.LabelLinePlacementFlag.BelowLine
        names.lineSettings().setPlacementFlags(sides)
        names.obstacleSettings().setIsObstacle(False)
        copy.setLabeling(QgsVectorLayerSimpleLabeling(names))
        copy.setLabelsEnabled(True)
    return copy


def _trees(job: Job, inventory: Inventory) -> QgsVectorLayer:
    """The living trees alone: an inventory's other rows would pass for trees."""
    trees = inventory.trees
    look = QgsMarkerSymbol.createSimple(
        {"name": "diamond", "color": TREE_COLOUR, "size": "1", "outline_style": "no"}
    )
    if len(trees) == len(inventory) and not trees.layer.from_table:
        return copies.plain_copy(job, trees.layer, look, tr("Existing tree"))
    return copies.points(job, trees.xy, look, tr("Existing tree"))


def _sites(job: Job, sites: Features, numbered: bool) -> QgsVectorLayer:
    copy = copies.styled_copy(job, sites)
    copy.setName(tr("Numbered sites") if numbered else tr("Sites"))
    planting.sites(copy, 2.1 if numbered else 1.7)
    copy.setLabelsEnabled(numbered)
    if numbered:
        numbers = label(f"to_int({column(copy, schema.SITE)})", 6.5, "black", bold=True)
        numbers.priority, numbers.dist = 10, 1.1
        numbers.pointSettings().setMaximumDistance(14)
        callout = QgsSimpleLineCallout()
        callout.setEnabled(True)
        callout.setMinimumLength(2)
        callout.lineSymbol().setWidth(0.1)
        numbers.setCallout(callout)
        root = QgsRuleBasedLabeling.Rule(None)
        root.appendChild(QgsRuleBasedLabeling.Rule(numbers, 0, 0, IN_ZONE))
        copy.setLabeling(QgsRuleBasedLabeling(root))
        for rule in copy.renderer().rootRule().children():
            rule.setFilterExpression(f"{rule.filterExpression()} AND coalesce({IN_ZONE}, true)")
    return copy


def _veil(zones: QgsVectorLayer) -> QgsVectorLayer:
    """It fades all that lies outside the page's zone."""
    veil = zones.clone()
    veil.setName(tr("Veil around the zone"))
    veil.setLabelsEnabled(False)
    look = {
        "color": "255,255,255,170",
        "outline_color": "91,58,140,70",
        "outline_width": "2.2",
    }
    by_rules(veil, [])
    add_rule(veil, "$id = @atlas_featureid", "", QgsFillSymbol.createSimple(look))
    veil.setRenderer(QgsInvertedPolygonRenderer(veil.renderer().clone()))
    return veil
