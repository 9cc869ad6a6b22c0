"""The fields in which a reviewer describes a tree."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsFeature
from qgis.PyQt.QtCore import QRegularExpression, Qt, pyqtSignal
from qgis.PyQt.QtGui import QRegularExpressionValidator
from qgis.PyQt.QtWidgets import QComboBox, QCompleter, QGridLayout, QLabel, QLineEdit, QWidget

from ...core import schema
from ...core.inventory.names.genera import GENERA
from ...processing_provider.exports.entries import CONDITIONS, ENTRIES
from ...processing_provider.plugin_info import tr
from ..layer_edits import value_of
from .review import Review


class Entries(QWidget):
    """What is typed is handed on when its field is left, for the tree that it was typed for."""

    entered = pyqtSignal(object, dict)

    def __init__(self) -> None:
        super().__init__()
        self._tree: int | None = None
        self._shown: dict[str, Any] = {}
        self.species, self.note = QLineEdit(), QLineEdit()
        completer = QCompleter(list(GENERA), self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
        self.species.setCompleter(completer)
        self.diameter = QLineEdit(placeholderText=tr("unknown"))
        centimetres = QRegularExpression(r"(\d{1,3}([.,]\d?)?)?")
        self.diameter.setValidator(QRegularExpressionValidator(centimetres, self))
        self.condition = QComboBox()
        self.condition.addItem("", None)
        for value, label in CONDITIONS.items():
            self.condition.addItem(label, value)

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        editors = (self.species, self.diameter, self.condition, self.note)
        for place, (label, editor) in enumerate(zip(ENTRIES.values(), editors)):
            row, column = divmod(place, 2)
            grid.addWidget(QLabel(label), row, 2 * column)
            grid.addWidget(editor, row, 2 * column + 1)
        for editor in (self.species, self.diameter, self.note):
            editor.editingFinished.connect(self.hand_on)
        self.condition.activated.connect(self.hand_on)

    def show_tree(self, review: Review | None, tree: int | None) -> None:
        known = review is not None and tree is not None
        feature = review.trees.getFeature(tree) if review and known else QgsFeature()
        values = {name: value_of(feature, name) for name in ENTRIES}
        self.species.setText(str(values.get(schema.SPECIES) or ""))
        dbh_cm = values.get(schema.DBH_CM)
        self.diameter.setText(f"{round(float(dbh_cm), 1):g}" if dbh_cm else "")
        self.condition.setCurrentIndex(
            max(self.condition.findData(values.get(schema.CONDITION)), 0)
        )
        self.note.setText(str(values.get(schema.NOTE) or ""))
        self._tree, self._shown = tree if known else None, self._typed()
        self.setEnabled(known)

    def hand_on(self) -> None:
        typed = self._typed()
        changed = {name: value for name, value in typed.items() if value != self._shown.get(name)}
        self._shown = typed
        if changed and self._tree is not None:
            self.entered.emit(self._tree, changed)

    def _typed(self) -> dict[str, Any]:
        return {
            schema.SPECIES: self.species.text().strip() or None,
            schema.DBH_CM: float(self.diameter.text().replace(",", ".") or 0) or None,
            schema.CONDITION: self.condition.currentData(),
            schema.NOTE: self.note.text().strip() or None,
        }
