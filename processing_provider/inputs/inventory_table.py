"""A layer's fields and the user's choices, as core reads an inventory from them."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np

from ...core.inventory import fields, osm, sizes
from ...core.inventory.names.taxa import Identified, Taxa, listed
from ...core.inventory.reading import LIVING, Choices, Reading
from ...core.inventory.table import sample_rows
from ...core.progress import SILENT
from ..job import Job
from ..layers.read import Features
from ..layers.tables import axes
from ..plugin_info import tr

OSM_TAGS = ("natural", "species", "genus", "taxon", "denotation", "circumference", "diameter")
AUDITED_DBH = "audit_dbh_cm"  # of the trees that a comparison added


class InventoryTable:
    """What is known of each feature of the layer. It is the `Table` that core reads."""

    def __init__(self, job: Job, layer: Features, prefix: str, quiet: bool) -> None:
        self._job, self._prefix, self.layer = job, prefix, layer
        self.progress = SILENT if quiet else job.progress
        self._columns: dict[str, Taxa] = {}
        self._packed = layer.find(*osm.FIELDS)
        self._tags = [tag for tag in OSM_TAGS if self._packed and not layer.find(tag)]
        if not layer.crs.isValid() and job.tool.parameterDefinition(f"{prefix}CRS"):
            layer.crs = job.tool.parameterAsCrs(job.parameters, f"{prefix}CRS", job.context)
            layer.coordinates = layer.coordinates and axes.ordered(
                layer.coordinates, layer.crs, layer
            )

    def setting(self, name: str) -> Any:
        declared = self._job.tool.parameterDefinition(self._prefix + name)
        return self._job[self._prefix + name] if declared else None

    @cached_property
    def points(self) -> tuple[np.ndarray, np.ndarray]:
        return self.layer.points()

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        feature, xy = self.points
        sample = self.layer.rows_as_text(np.unique(feature[sample_rows(xy)]))
        sample.pop(self._packed or "", None)
        for tag in self._tags:
            sample[tag] = self.columns([tag])[tag].names.tolist()
        return sample

    def load(self, names: Iterable[str]) -> None:
        self.layer.load(name for name in names if name not in self._tags)

    def columns(self, names: Iterable[str]) -> dict[str, Taxa]:
        names = list(names)
        self.load(names)
        for name in set(names) - set(self._columns):
            self._columns[name] = (
                self.layer.tag(name) if name in self._tags else self.layer.coded(name)
            )
        return {name: self._columns[name] for name in names}

    def distinct_share(self, name: str) -> float:
        """Far quicker than `columns` on a field of ids, as nothing is sorted."""
        values = self.layer.tag(name).code if name in self._tags else self.layer.values(name)
        return len(set(map(str, values.tolist()))) / max(len(values), 1)

    @cached_property
    def reading(self) -> Reading:
        def field(parameter: str) -> str | None:
            name = self.setting(parameter)
            return name and (self.layer.find(name) or name)

        choices = Choices(
            name_field=field("TAXON_FIELD"),
            species_field=field("SPECIES_FIELD"),
            status_field=field("STATUS_FIELD"),
            keep=self.setting("KEEP"),
            leave_out=self.setting("LEAVE_OUT"),
        )
        table = weakref.proxy(self)  # a cycle would keep the file open after the run
        return Reading(table, len(self.layer), choices)

    def warn_of_doubts(self) -> None:
        """Name the values whose meaning was guessed, or could not be."""
        if len((names := self.reading.never_measured).names):
            text = tr(
                "These names were not understood and never have a trunk size, so their rows are "
                "left out: {0}. Give those of trees under Count as living trees (KEEP)."
            )
            self.progress.warn(text.format(listed(names)))
        for field, codes in self.reading.unread_codes.items():
            text = tr(
                "These codes in “{0}” were not understood, and count as living trees: {1}. "
                "Give those of other rows under Leave out (LEAVE_OUT)."
            )
            self.progress.warn(text.format(field, listed(codes)))

    @cached_property
    def identified(self) -> Identified:
        identified = self.reading.names.identified
        if self.reading.names.field and not self.setting("TAXON_FIELD"):
            self.progress.info(tr("Names are read from “{0}”.").format(self.reading.names.field))
        identified.take(self.reading.state == LIVING).report(self.progress)
        return identified

    @cached_property
    def dbh_field(self) -> str | None:
        return self.setting("DBH_FIELD") or fields.size_field(self)

    @cached_property
    def dbh_unit(self) -> str | None:
        field, unit = self.dbh_field, self.setting("DBH_UNIT")
        if field is None:
            return None
        if unit not in sizes.UNITS:
            usual: tuple[str, ...] = ()
            if len(xy := self.layer.shapes.xy):
                usual = sizes.usual_units(*self._job.ground.to_lonlat(np.median(xy, 0)[None])[0])
            living = self.columns([field])[field].take(self.reading.state == LIVING)
            unit = sizes.unit_of(field, living, usual)
            self.progress.info(
                tr("Trunk sizes are read from “{0}” (unit: {1}).").format(field, unit)
            )
        self._job.record(f"{self._prefix}DBH_UNIT", unit)
        return unit

    @cached_property
    def dbh_cm(self) -> np.ndarray:
        diameters = np.full(len(self.layer), np.nan)
        if self.dbh_field and self.dbh_unit:
            texts = self.columns([self.dbh_field])[self.dbh_field]
            diameters = sizes.diameters_cm(texts, self.dbh_unit)
        if self.layer.find(AUDITED_DBH):
            diameters = np.where(np.isnan(diameters), self.layer.numbers(AUDITED_DBH), diameters)
        return diameters
