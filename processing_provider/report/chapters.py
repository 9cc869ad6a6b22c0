"""Result layers as the chapters of a report."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np
from qgis.core import QgsMapLayer

from ...core import schema
from ...core.change.statuses import CHANGED_STREETS, COMPARED_TREES
from ...core.findings import plan, streets, variety, zones
from ...core.findings.finding import Finding, Result
from ...core.geometry.linear_referencing import Lines
from ...core.geometry.polygons import containing
from ...core.report.page import table, tag
from ..inputs.planting import names_of
from ..inputs.streets import bridges, class_limits
from ..inputs.zones import zone_names
from ..job import Job
from ..layers.provenance import Provenance
from ..layers.read import Features
from ..plugin_info import tr
from ..styles import diversity as diversity_styles
from ..styles import planting as plan_styles
from ..styles.clusters import subject_of
from ..styles.legend import colours
from . import copies
from .results import CELLS, CLUSTERS, Results, has, map_layer
from .summary import Summary

DENSITY, ZONES, DIVERSITY, PLAN, MAPS, CLUSTERED, CHANGE, CHANGE_BY_STREET, TABLES = range(9)
MOST_ROWS, MOST_COLUMNS = 200, 12  # of a table that is printed as it is
LANDMARK_M = 500.0  # a cell goes by a street that passes this near its middle


@dataclass(frozen=True)
class Chapter:
    place: int  # in the report
    finding: Finding
    sources: list[Features | QgsMapLayer]  # the results that it tells of
    layers: list[QgsMapLayer] = field(default_factory=list)  # of its map, the first on top
    xy: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))  # what that must show


class Reader:
    def __init__(self, job: Job, results: Results, summary: Summary | None) -> None:
        self._job, self._results, self._summary = job, results, summary

    def chapters(self) -> list[Chapter]:
        results = self._results
        gathered = (results.plan, results.sites, results.summary)
        chapters = [self._chapter(layer) for layer in results.all if layer not in gathered]
        return sorted([*chapters, *self._plan(), *self._zones()], key=lambda chapter: chapter.place)

    def _chapter(self, layer: Features | QgsMapLayer) -> Chapter:
        if isinstance(layer, Features) and layer.dimension is None:
            return Chapter(TABLES, _table(layer), [layer])
        copy, made = copies.styled_copy(self._job, layer), Provenance.of(map_layer(layer))
        plain = Finding(copy.metadata().title() or copy.name(), copy.metadata().abstract())
        if not isinstance(layer, Features):
            box = layer.extent()
            x, y = np.meshgrid([box.xMinimum(), box.xMaximum()], [box.yMinimum(), box.yMaximum()])
            corners = self._job.ground.project(np.column_stack([x.ravel(), y.ravel()]), layer.crs())
            return Chapter(MAPS, plain, [layer], [copy], corners)
        # A tool keeps its input's fields, so later steps come first.
        kinds: list[tuple[bool, int, Callable[[Result], Finding]]] = [
            (layer.are(CHANGED_STREETS), CHANGE_BY_STREET, streets.changed_streets),
            (layer.are(COMPARED_TREES), CHANGE, streets.changed_trees),
            (layer.are(schema.PLANNED_LINES), PLAN, partial(plan.planting, sites=None)),
            (layer.are(schema.PLANTING_SITES), PLAN, partial(plan.planting, None)),
            (has(layer, CLUSTERS), CLUSTERED, partial(variety.clusters, subject=subject_of(made))),
            (has(layer, CELLS), DIVERSITY, variety.diversity),
            (layer.are(schema.CLASSED_LINES), DENSITY, streets.density),
        ]
        place, tell = next((kind[1:] for kind in kinds if kind[0]), (MAPS, None))
        if not len(layer.shapes.xy):
            empty = tr("The layer “{0}” is empty.").format(layer.name)
            return Chapter(place, Finding(plain.title, empty), [layer])
        if layer is self._results.trees and self._results.inventory is not None:
            plain = Finding(plain.title, self._results.inventory.summary())
        finding = tell(self._result(layer)) if tell else plain
        return Chapter(place, finding, [layer], [copy], _seen(layer))

    def _plan(self) -> Iterator[Chapter]:
        lines, sites = self._results.plan, self._results.sites
        given = [layer for layer in (sites, lines) if layer]
        if lines and not len(lines.shapes.xy):
            yield from map(self._chapter, given)
        elif given:
            finding = plan.planting(*(self._result(one) if one else None for one in (lines, sites)))
            layers = [copies.styled_copy(self._job, layer) for layer in given]
            if sites:
                plan_styles.sites(layers[0], size_mm=1.9)
                layers[0].setLabelsEnabled(False)
                for streets_beneath in layers[1:]:
                    streets_beneath.setOpacity(0.45)
            yield Chapter(PLAN, finding, [*given], layers, _seen(given[-1]))

    def _zones(self) -> Iterator[Chapter]:
        if (summary := self._summary) is None:
            return
        finding = zones.zones(summary.zones.names, summary.fields, summary.notes)
        layer = self._results.summary
        cannot_tell = self._results.cells or np.isnan(summary.fields["shannon_std"]).all()
        is_shown = cannot_tell and self._results.streets  # whose map has the zones and the density
        if layer is None or layer is not summary.zones.layer or len(layer) < 2 or is_shown:
            yield Chapter(ZONES, finding, [layer] if layer else [])
            return
        copy = copies.styled_copy(self._job, layer)
        if not cannot_tell:
            diversity_styles.cells(copy)
        copy.setLabelsEnabled(False)
        yield Chapter(ZONES, finding, [layer], [copy], layer.shapes.xy)

    def _result(self, layer: Features) -> Result:
        def numbers(name: str) -> np.ndarray:
            return layer.numbers(name) if layer.find(name) else np.full(len(layer), np.nan)

        def texts(name: str) -> np.ndarray:
            return layer.texts(name) if layer.find(name) else np.full(len(layer), "", object)

        made, are_lines = Provenance.of(layer.layer), layer.dimension == schema.LINES
        return Result(
            numbers,
            texts,
            self._places(layer),
            colours(),
            made.settings if made else {},
            class_limits(layer),
            bridges(layer) if are_lines else np.False_,
        )

    def _places(self, layer: Features) -> np.ndarray:
        """Each feature's name, or else its zone and a street nearby, or where it or its pool is."""
        xy = layer.positions
        if layer.dimension == schema.POLYGONS:
            places = zone_names(layer)
            places = self._landmarks(xy) if places is None else places
        else:
            places = names_of(layer)
        if layer.are(schema.SEGMENTS):
            pool = np.nan_to_num(layer.numbers(schema.POOL))
            _, first, inverse = np.unique(pool, return_index=True, return_inverse=True)
            xy = xy[first[inverse]]
        unnamed = (places == "") & np.isfinite(xy[:, 0])
        near = tr("Near {1:.4f}, {0:.4f}")
        lonlat = self._job.ground.to_lonlat(xy[unnamed]).tolist()
        places = places.astype(object)
        places[unnamed] = [near.format(*place) for place in lonlat]
        return places

    def _landmarks(self, xy: np.ndarray) -> np.ndarray:
        zone, street = np.full(len(xy), "", object), np.full(len(xy), "", object)
        if self._summary and self._summary.zones.are_given:
            given = self._summary.zones
            zone = np.append(given.names, "")[containing(given.layer.shapes, xy)]
        if lines := self._results.streets:
            names = names_of(lines)[lines.shapes.owner]
            named = np.flatnonzero(names != "")
            at = Lines(lines.shapes).take(named).locate(xy, LANDMARK_M)
            street[at.point] = [tr("around {0}").format(name) for name in names[named[at.line]]]
        texts = (", ".join(filter(None, parts)) for parts in zip(zone, street))
        return np.array([text[:1].upper() + text[1:] for text in texts], object)


def _seen(layer: Features) -> np.ndarray:
    """A short drive would be lost on a map of all the streets that it did not see."""
    shapes, extent = layer.shapes, layer.find("compared_m", schema.SIDES)
    seen = (layer.numbers(extent) > 0)[shapes.vertex_owner()] if extent else np.False_
    return shapes.xy[seen] if seen.any() else shapes.xy


def _table(layer: Features) -> Finding:
    fields = list(islice(layer.fields, MOST_COLUMNS))
    read = (layer.numbers(f.name()) if f.isNumeric() else layer.texts(f.name()) for f in fields)
    rows = zip(*(column[:MOST_ROWS].tolist() for column in read))
    is_whole = len(layer) <= MOST_ROWS and len(fields) == len(layer.fields)
    note = tr("The first {0:,} of {1:,} rows, and {2} of {3} columns.")
    note = note.format(min(len(layer), MOST_ROWS), len(layer), len(fields), len(layer.fields))
    listing = tag("div", table([field.displayName() for field in fields], rows), class_="compact")
    return Finding(layer.name, "" if is_whole else note, [listing])
