"""Whole fields of a layer, saved by writing only the values that have changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
from qgis.core import QgsVectorLayer

from ...core.errors import UserError
from ...processing_provider.layers.read import Features
from ...processing_provider.layers.write import Column
from ...processing_provider.plugin_info import tr
from ..layer_edits import field_index, unfiltered


class SavedFields:
    """It goes straight to the provider, as an edit buffer is too slow for thousands of values."""

    def __init__(self, features: Features, rows: np.ndarray, witness: str) -> None:
        """`witness` is a field whose values show whether the file has been replaced."""
        self._layer: QgsVectorLayer = features.layer
        self._features, self._rows, self._witness = features, rows, witness
        self._ids = features.ids[rows].tolist()
        self._values: dict[str, list[Any]] = {}
        self._stored(witness)

    def check_unchanged(self, rows: np.ndarray) -> None:
        index, stored = field_index(self._layer, self._witness), self._stored(self._witness)
        with unfiltered(self._layer):
            for row in rows:
                feature = self._layer.getFeature(self._ids[row])
                if not feature.isValid() or feature[index] != stored[row]:
                    text = tr("“{layer}” has changed meanwhile. Choose it again in the list.")
                    raise UserError(text.format(layer=self._layer.name()))

    def save(self, fields: Mapping[str, np.ndarray]) -> None:
        """Those of the fields that the layer has."""
        changes: dict[int, dict[int, Any]] = defaultdict(dict)
        new = {name: _plain(fields[name]) for name in self._present(fields)}
        with unfiltered(self._layer):
            for name, values in new.items():
                index = field_index(self._layer, name)
                for feature_id, value, old in zip(self._ids, values, self._stored(name)):
                    if value != old:
                        changes[feature_id][index] = value
            provider = self._layer.dataProvider()
            if changes and not provider.changeAttributeValues(dict(changes)):
                text = tr("“{layer}” could not be saved. Check its disk and permissions. {details}")
                raise UserError(text.format(layer=self._layer.name(), details=provider.lastError()))
        self._values |= new
        self._layer.dataChanged.emit()
        self._layer.triggerRepaint()

    def _present(self, names: Mapping[str, object]) -> list[str]:
        """In a shapefile several of our names are cut to one, which belongs to the first."""
        first = {field_index(self._layer, name): name for name in reversed(list(names))}
        return [name for index, name in first.items() if index >= 0]

    def _stored(self, name: str) -> list[Any]:
        if name not in self._values:
            self._values[name] = _plain(self._features.values(name)[self._rows])
        return self._values[name]


def _plain(values: np.ndarray) -> list[Any]:
    return Column("", "", values).attributes()
