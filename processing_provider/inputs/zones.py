"""Named zones, such as wards or neighbourhoods."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import (
    Qgis,
    QgsFeature,
    QgsGeometry,
    QgsMemoryProviderUtils,
    QgsProcessingFeatureSource,
    QgsVectorLayer,
)

from ...core import schema
from ...core.errors import UserError
from ...core.geometry.shapes import Shapes
from ...core.streets.network import name_numbers
from .. import parameters as p
from ..job import Job
from ..layers.read import Features
from ..layers.write import Column, new_records
from ..plugin_info import tr

NAME_WORDS = ("name", "nom", "nombre", "nome", "naam", "nimi", "namn", "navn", "nazwa", "label")
KINDS_OF_ZONE = (
    *("neighbourhood", "neighborhood", "nhood", "nbhd", "ward", "district", "borough", "suburb"),
    *("quarter", "quartier", "barrio", "bairro", "stadtteil", "ortsteil", "bezirk", "wijk"),
    *("buurt", "community", "precinct", "tract", "sector", "zone"),
)
MARGIN_M = 50.0  # around the results, where no zones are given


@dataclass(frozen=True)
class Zones:
    """One feature for each name."""

    layer: Features
    names: np.ndarray
    are_given: bool = True


def zone_parameters(help: str, name_field: str = "NAME_FIELD") -> list[Any]:
    return [
        p.layer("ZONES", tr("Zones"), p.POLYGONS, help=help, optional=True),
        p.field(
            name_field,
            tr("Zone name"),
            "ZONES",
            help=tr("By default a field such as “name”, “ward” or “district”."),
            optional=True,
        ),
    ]


def zone_names(zones: Features, field: str | None = None) -> np.ndarray | None:
    """The names in `field`, or else in a field that is usual for them. Blanks are ""."""
    field = field or _name_field(zones)
    if field is None:
        return None
    texts = (" ".join(text.split()).removesuffix(".0") for text in zones.texts(field))
    word = field.capitalize() if field.lower() in KINDS_OF_ZONE else tr("Zone")
    return np.array([f"{word} {text}" if text.isdecimal() else text for text in texts], object)


def read_zones(job: Job, zones: Features, field: str | None = None) -> Zones:
    """Features that share a name become one zone, and those without a name are numbered."""
    if not len(zones.shapes.xy):
        raise UserError(
            tr("“{0}” has no zones. Check its filter and selection.").format(zones.name)
        )
    names = zone_names(zones, field)
    names = np.full(len(zones), "", object) if names is None else names
    for row in np.flatnonzero(names == ""):
        names[row] = tr("Unnamed zone {0}").format(row + 1)
    _, first, zone = np.unique(name_numbers(names), return_index=True, return_inverse=True)
    if len(first) == len(names):
        return Zones(zones, names)
    job.progress.info(
        tr("Polygons that share a name are one zone: {0:,} zones.").format(len(first))
    )
    return Zones(as_features(job, _dissolved(zones, zone)), names[first])


def whole_area(job: Job, xy: np.ndarray) -> Zones:
    """One zone around these places."""
    low, high = np.nanmin(xy, axis=0) - MARGIN_M, np.nanmax(xy, axis=0) + MARGIN_M
    ring = np.where([[0, 0], [1, 0], [1, 1], [0, 1], [0, 0]], high, low)
    names = np.array([tr("Whole area")], object)
    records = new_records([Column("name", "", names)], Shapes.of_parts(2, [ring]), job.ground.crs)
    return Zones(as_features(job, records.in_memory(names[0])), names, are_given=False)


def as_features(job: Job, layer: QgsVectorLayer) -> Features:
    source = QgsProcessingFeatureSource(layer, job.context)
    return Features(source, layer, job.ground, job.progress.part(0, 0))


def _name_field(zones: Features) -> str | None:
    """Of the fields that may hold names, the first that tells most zones apart."""
    fields = zones.fields.names()
    likely = [
        *filter(None, map(zones.find, ("zone_name", *NAME_WORDS))),
        *(
            f
            for f in fields
            if f.lower().startswith(NAME_WORDS) or f.lower().endswith(("name", "nm"))
        ),
        *(f for f in fields if any(kind in f.lower() for kind in KINDS_OF_ZONE)),
    ]
    if zones.are(schema.ZONE_SUMMARY):
        return zones.find(schema.ZONE)
    counts = {field: len(set(zones.texts(field)) - {""}) for field in likely}
    telling = (field for field in likely if 2 * counts[field] > max(counts.values()))
    return next(telling, None)


def _dissolved(zones: Features, zone: np.ndarray) -> QgsVectorLayer:
    """Each zone's polygons joined, with the fields of the first."""
    of_id, members = dict(zip(zones.ids.tolist(), zone.tolist())), {}  # type: ignore[var-annotated]
    for feature in zones.iterate():
        members.setdefault(of_id[feature.id()], []).append(feature)
    kind = Qgis.WkbType.MultiPolygon
    layer = QgsMemoryProviderUtils.createMemoryLayer(zones.name, zones.fields, kind, zones.crs)
    for _, features in sorted(members.items()):
        joined = QgsFeature(features[0])
        geometry = QgsGeometry.unaryUnion([feature.geometry().makeValid() for feature in features])
        geometry.convertGeometryCollectionToSubclass(Qgis.GeometryType.Polygon)
        geometry.convertToMultiType()
        joined.setGeometry(geometry)
        layer.dataProvider().addFeatures([joined])
    layer.updateExtents()
    return layer
