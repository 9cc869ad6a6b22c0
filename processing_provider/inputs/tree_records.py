"""What is recorded of each tree, be it in an inventory, a count, a comparison or an export."""

from __future__ import annotations

import os
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt

from ...core import schema
from ...core.change import statuses
from ...core.inventory.sizes import UnknownUnit
from ...core.photos.paths import SUFFIXES
from ..job import Job
from .counted_trees import are_counted
from .frames import picture_files
from .inventory import Inventory

COUNT, COMPARISON, INVENTORY = "count", "comparison", "inventory"
SENT = "sent"  # the field that marks the layer of a field visit
_IN_UPDATED = {schema.NUMBER: "no", schema.DBH_ERROR_CM: "error_cm"}


class TreeRecords:
    """Arrays with a row for each row of `trees`. Unknown texts are None, and numbers NaN.

    Our fields are read only from our own layers: an inventory's `status` means something else.
    """

    def __init__(self, job: Job, trees: Inventory) -> None:
        self._job, self.trees, self.layer = job, trees, trees.layer
        self.is_updated = self.layer.are(statuses.UPDATED_INVENTORY)
        self.kind = INVENTORY
        if self.is_updated or self.layer.are(statuses.COMPARED_TREES):
            self.kind = COMPARISON
        elif are_counted(self.layer):
            self.kind = COUNT

    def field(self, name: str) -> str | None:
        """The layer's name for one of our fields."""
        if self.is_updated and not self.layer.find(SENT):
            return self.layer.find(statuses.AUDIT + _IN_UPDATED.get(name, name))
        is_ours = self.kind != INVENTORY or self.layer.find(SENT)
        in_any = name in (schema.PHOTO, schema.CREDIT, schema.REVIEW)
        return self.layer.find(name) if is_ours or in_any else None

    def texts(self, name: str) -> np.ndarray:
        return self._texts(self.field(name))

    def numbers(self, name: str, in_any: bool = False) -> np.ndarray:
        """With `in_any`, an inventory's field of that name serves too, if its type is a number."""
        field = self.field(name)
        namesake = self.layer.find(name) if in_any and not field else None
        if namesake and self.layer.fields.field(namesake).isNumeric():
            field = namesake
        if field is None:
            return np.full(len(self.trees), np.nan)
        return self.layer.numbers(field)[self.trees.feature]

    @cached_property
    def asset_id(self) -> np.ndarray:
        """The inventory's own id."""
        if self.field(statuses.ASSET_ID) or (self.kind != INVENTORY and not self.is_updated):
            return self.texts(statuses.ASSET_ID)
        field = self.trees.id_field
        return self._texts(field if field and not field.startswith(statuses.AUDIT) else None)

    @cached_property
    def species(self) -> np.ndarray:
        """As it was typed; that from an audit or a review before the inventory's."""
        listed = self.kind == INVENTORY or self.is_updated
        own = blanks_as_none(self.trees.names) if listed else np.full(len(self.trees), None)
        return first_known(self.texts(schema.SPECIES), own)

    def dbh_cm(self, required: bool = False) -> np.ndarray:
        """The latest diameter. Unless `required`, sizes in an unknown unit are done without."""
        measured = self.numbers(schema.DBH_CM)
        if self.kind != INVENTORY and not self.is_updated:
            return np.where(np.isnan(measured), self.numbers(statuses.LISTED_CM), measured)
        try:
            return np.where(np.isnan(measured), self.trees.dbh_cm, measured)
        except UnknownUnit as error:
            if required:
                raise
            self._job.progress.warn(str(error))
            return measured

    def _texts(self, field: str | None) -> np.ndarray:
        if field is None:
            return np.full(len(self.trees), None)
        values = self.layer.values(field)[self.trees.feature]
        if self.layer.fields.field(field).type() == QMetaType.Type.QString:
            return blanks_as_none(values.astype(object))
        return np.array(
            list(map(str if values.dtype.kind == "i" else _text, values.tolist())), object
        )

    @cached_property
    def pictures(self) -> np.ndarray:
        """Each tree's picture, if that is a file on this computer."""
        if not self.field(schema.PHOTO):
            return np.full(len(self.trees), None)
        links = [link or "" for link in self.texts(schema.PHOTO)]
        files = picture_files(links, self.layer.path, self._job.context.project())
        return np.array([file if _is_picture(file) else None for file in files], object)


def first_known(*choices: np.ndarray) -> np.ndarray:
    """In each row, the first text that is not None."""
    known = choices[0]
    for choice in choices[1:]:
        known = np.where(known.astype(bool), known, choice)
    return known


def blanks_as_none(texts: np.ndarray) -> np.ndarray:
    return np.where(texts == "", np.array(None), texts)


def plain(value: Any) -> Any:
    """A date as text: some formats take a text that looks like a date for one."""
    return value.toString(Qt.DateFormat.ISODate) if isinstance(value, (QDate, QDateTime)) else value


def _text(value: object) -> str | None:
    if isinstance(value, float):  # as whole numbers are read where some are NULL
        return None if np.isnan(value) else f"{value:.15g}"
    return None if value is None else str(plain(value)) or None


def _is_picture(file: str) -> bool:
    """A layer from elsewhere must not get other files copied into an export."""
    return Path(file).suffix.lower() in SUFFIXES and os.path.isfile(file)  # noqa: PTH113
