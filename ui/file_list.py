"""The dialog's widget for several files.

QGIS's own drops each file that is no map layer when its value is set, as from History.
"""

from __future__ import annotations

from pathlib import PureWindowsPath
from typing import Any

from qgis.gui import (
    QgsAbstractProcessingParameterWidgetWrapper,
    QgsGui,
    QgsPanelWidget,
    QgsProcessingGui,
    QgsProcessingMultipleInputPanelWidget,
)
from qgis.PyQt.QtWidgets import QHBoxLayout, QLineEdit, QToolButton, QWidget

from ..processing_provider.plugin_info import tr


class FileListWrapper(QgsAbstractProcessingParameterWidgetWrapper):
    """Processing makes it for each parameter that names it in its metadata."""

    def __new__(cls, parameter: Any, dialog: Any, *place: int) -> Any:
        if type(dialog).__name__ == "ModelerParametersDialog":  # QGIS's also offers model inputs
            return QgsGui.processingGuiRegistry().createModelerParameterWidget(
                dialog.model, dialog.childId, parameter, dialog.context
            )
        return super().__new__(cls)

    def __init__(self, parameter: Any, dialog: Any, *place: int) -> None:
        super().__init__(parameter, QgsProcessingGui.WidgetType.Standard)
        self._files: list[Any] = []

    def createWidget(self) -> QWidget:
        widget, self._summary, button = QWidget(), QLineEdit(), QToolButton()
        widget.setToolTip(self.parameterDefinition().toolTip())
        self._summary.setReadOnly(True)
        self._summary.setPlaceholderText(tr("No files chosen"))
        button.setText("…")
        button.clicked.connect(self._choose)
        layout = QHBoxLayout(widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self._summary)
        layout.addWidget(button)
        return widget

    def setWidgetValue(self, value: Any, context: Any = None) -> None:
        self._files = list(value) if isinstance(value, list) else [value] if value else []
        self._summary.setText(", ".join(PureWindowsPath(str(file)).name for file in self._files))
        self._summary.setCursorPosition(0)
        self.widgetValueHasChanged.emit(self)

    def widgetValue(self) -> list[Any] | None:
        return self._files or None

    def _choose(self) -> None:
        parameter, parent = self.parameterDefinition(), self._summary
        chooser = QgsProcessingMultipleInputPanelWidget(parameter, self._files, [], None, parent)
        chooser.setPanelTitle(parameter.description())
        chooser.selectionChanged.connect(lambda: self.setWidgetValue(chooser.selectedOptions()))
        chooser.acceptClicked.connect(chooser.acceptPanel)
        (QgsPanelWidget.findParentPanel(parent) or QgsPanelWidget(parent)).openPanel(chooser)
