"""The Street Trees menu, its toolbar button and the panels that it opens."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from functools import partial
from typing import Any

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QMenu, QToolButton

from ..processing_provider import manual
from ..processing_provider.models import Model, models
from ..processing_provider.plugin_info import icon, tr
from ..processing_provider.tool import Group
from . import sample
from .naming.panel import NamingPanel
from .options import PAGE_NAME
from .review.panel import ReviewPanel


class Menu(QMenu):
    def __init__(self, iface: Any, provider: QgsProcessingProvider) -> None:
        super().__init__("Street Trees", iface.mainWindow())
        self._iface = iface
        self._panels: dict[type, Any] = {}
        self.setIcon(icon())

        self._add(self, tr("Load the sample survey"), partial(sample.load, iface))
        self.addSeparator()
        tools = sorted(provider.algorithms(), key=lambda tool: tool.displayName())
        groups = dict.fromkeys([*(group.value for group in Group), *(t.group() for t in tools)])
        del groups[Group.SETUP.value]
        for group in groups:
            submenu = self.addMenu(group)
            for tool in tools:
                if tool.group() == group:
                    self._add(submenu, f"{tool.displayName()}…", partial(_open, tool.id()))
        copies = self.addMenu(tr("Edit a copy of a model"))
        for model in models():
            self._add(copies, f"{model.displayName()}…", partial(edit_copy, model))
        self.addSeparator()
        self._add(self, tr("Review trees"), partial(self._show, ReviewPanel))
        self._add(self, tr("Name the trees"), partial(self._show, NamingPanel))
        self.addSeparator()
        self._add(self, tr("Set up…"), partial(_open, "streettrees:setup"))
        self._add(self, tr("Options…"), partial(iface.showOptionsDialog, currentPage=PAGE_NAME))
        self._add(self, tr("Help"), _open_manual)
        iface.pluginMenu().addMenu(self)

        button = QToolButton()
        button.setIcon(icon())
        button.setToolTip(self.title())
        button.setMenu(self)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._button = iface.addToolBarWidget(button)

    def unload(self) -> None:
        for panel in self._panels.values():
            panel.unload()
            self._iface.removeDockWidget(panel)
            panel.deleteLater()
        self._iface.removeToolBarIcon(self._button)
        self._iface.pluginMenu().removeAction(self.menuAction())
        self._button.deleteLater()
        self.deleteLater()

    @staticmethod
    def _add(menu: QMenu, text: str, act: Callable[[], object]) -> None:
        menu.addAction(text).triggered.connect(lambda: act())

    def _show(self, kind: type) -> None:
        if kind not in self._panels:
            self._panels[kind] = kind(self._iface)
            self._iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self._panels[kind])
        self._panels[kind].setUserVisible(True)


def _open(tool: str) -> None:
    importlib.import_module("processing").createAlgorithmDialog(tool).show()


def _open_manual() -> None:
    QDesktopServices.openUrl(QUrl(manual.page_url("README")))


def edit_copy(shipped: Model) -> Any:
    """Open it in the model designer, tied to no file, so that saving cannot change the original."""
    model = QgsProcessingModelAlgorithm()
    model.fromFile(str(shipped.path))
    model.setName(tr("{model} (copy)").format(model=shipped.displayName()))
    designer = importlib.import_module("processing.modeler.ModelerDialog").ModelerDialog.create(
        model
    )
    designer.update_model.connect(
        QgsApplication.processingRegistry().providerById("model").refreshAlgorithms
    )
    designer.show()
    return designer
