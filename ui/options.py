"""The Street Trees page of QGIS's options: what is installed, and the few settings."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from qgis.core import QgsFileUtils
from qgis.gui import QgsFileWidget, QgsOptionsPageWidget, QgsOptionsWidgetFactory
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QFormLayout,
    QGridLayout,
    QGroupBox,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ..core import storage
from ..core.pretrained import hub
from ..processing_provider import settings
from ..processing_provider.plugin_info import icon, tr
from ..processing_provider.runtime import client
from ..processing_provider.runtime.installer import workshop
from .set_up_task import SetUpRunner

PAGE_NAME = "streetTreesOptions"
PURPOSES = {
    "dinov2-tree": tr("the default photo encoder"),
    "bioclip": tr("the diversity paper's photo encoder"),
    "bioclip2": tr("a larger, slower photo encoder"),
    "dinov2": tr("a small, quick photo encoder"),
    "taxabind": tr("the diversity paper's location encoder"),
}


class OptionsFactory(QgsOptionsWidgetFactory):
    def __init__(self) -> None:
        super().__init__("Street Trees", icon())
        self.runner = SetUpRunner()  # outlives the page, so that an install can too

    def createWidget(self, parent: QWidget | None = None) -> OptionsPage:
        return OptionsPage(self.runner, parent)


class OptionsPage(QgsOptionsPageWidget):
    def __init__(self, runner: SetUpRunner, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setObjectName(PAGE_NAME)
        self._runner = runner
        self._refreshers: list[Callable[[], None]] = []
        layout = QVBoxLayout(self)
        layout.addWidget(self._components())
        layout.addLayout(self._activity())
        layout.addWidget(self._settings())
        layout.addStretch()
        runner.changed.connect(self._refresh)
        self._refresh()

    def apply(self) -> None:
        settings.PYTHON.set(self.python.filePath())
        settings.PALETTE.set("colour-blind" if self.colour_blind.isChecked() else "paper")

    def _components(self) -> QGroupBox:
        box = QGroupBox(tr("Needed by the imagery and photo tools"))
        self._grid = QGridLayout(box)
        self._grid.setColumnStretch(1, 1)
        self._grid.setHorizontalSpacing(16)
        self._row(
            tr("Vision runtime"), _runtime_state, {"MODELS": []}, {"ACTION": "remove-runtime"}
        )
        self._row(tr("Device"), _device_state)
        for name, model in hub.MODELS.items():
            remove = {"ACTION": "remove-models", "MODELS": [name]}
            title = f"{model.title}, {PURPOSES[name]}"
            self._row(title, partial(_model_state, name), {"MODELS": [name]}, remove)
        self._row(tr("Cached results"), _cache_state, remove={"ACTION": "clear-cache"})
        folder = QLabel(tr("All are kept in {folder}").format(folder=storage.home()))
        folder.setTextFormat(Qt.TextFormat.PlainText)
        self._grid.addWidget(folder, self._grid.rowCount(), 0, 1, -1)
        return box

    def _row(
        self,
        title: str,
        state: Callable[[], tuple[str, bool, bool]],
        install: dict[str, Any] | None = None,
        remove: dict[str, Any] | None = None,
    ) -> None:
        """`state` gives a description, and whether it can be installed and removed."""
        row, status = self._grid.rowCount(), QLabel()
        self._grid.addWidget(QLabel(title), row, 0)
        self._grid.addWidget(status, row, 1)
        buttons = [QPushButton(tr("Install or update")), QPushButton(tr("Remove"))]
        for column, (button, parameters) in enumerate(zip(buttons, (install, remove)), 2):
            if parameters is not None:
                self._grid.addWidget(button, row, column)
                button.clicked.connect(partial(self._start, parameters))

        def refresh() -> None:
            text, *possible = state()
            status.setText(text)
            for button, is_possible in zip(buttons, possible):
                button.setEnabled(is_possible and not self._runner.is_busy())

        self._refreshers.append(refresh)

    def _activity(self) -> QHBoxLayout:
        self._message, self._bar = QLabel(), QProgressBar()
        self._message.setTextFormat(Qt.TextFormat.PlainText)
        self._message.setWordWrap(True)
        self._cancel = QPushButton(tr("Cancel"))
        self._cancel.clicked.connect(self._runner.cancel)
        self._runner.progressed.connect(self._bar.setValue)
        layout = QHBoxLayout()
        layout.addWidget(self._message, 1)
        layout.addWidget(self._bar, 1)
        layout.addWidget(self._cancel)
        return layout

    def _settings(self) -> QGroupBox:
        self.python = QgsFileWidget()
        self.python.setFilePath(settings.PYTHON.get())
        self.python.lineEdit().setPlaceholderText(tr("Optional: replaces the vision runtime"))
        self.colour_blind = QCheckBox(tr("Use colour-blind-safe colours in new maps"))
        self.colour_blind.setChecked(settings.PALETTE.get() == "colour-blind")
        box = QGroupBox(tr("Settings"))
        form = QFormLayout(box)
        form.addRow(self.colour_blind)
        form.addRow(tr("Existing Python"), self.python)
        return box

    def _start(self, parameters: dict[str, Any], _: bool = False) -> None:
        self._runner.start(parameters)

    def _refresh(self) -> None:
        for refresh in self._refreshers:
            refresh()
        self._message.setText(self._runner.message)
        self._bar.setVisible(self._runner.is_busy())
        self._cancel.setVisible(self._runner.is_busy())


def _runtime_state() -> tuple[str, bool, bool]:
    exists = workshop().exists()
    if client.chosen_python():
        return tr("Replaced by an existing Python"), False, exists
    if client.own().is_ready():
        return (
            tr("Installed, {size}").format(size=_size(storage.size_of(client.own().folder))),
            False,
            True,
        )
    return (
        tr("Unfinished or out of date") if exists else tr("Not installed, 2 to 6 GB"),
        True,
        exists,
    )


def _device_state() -> tuple[str, bool, bool]:
    known = client.python() and client.device_note().exists()
    text = client.device_note().read_text("utf-8") if known else tr("Known once installed")
    return text, False, False


def _model_state(name: str) -> tuple[str, bool, bool]:
    stored = hub.size_on_disk(name)
    if hub.is_present(name):
        return tr("Installed, {size}").format(size=_size(stored)), False, True
    return tr("Not installed, {size} MB").format(size=hub.MODELS[name].megabytes), True, stored > 0


def _cache_state() -> tuple[str, bool, bool]:
    stored = storage.size_of(storage.cache_root())
    return _size(stored), False, stored > 0


def _size(size: int) -> str:
    return QgsFileUtils.representFileSize(size)
