"""What QGIS loads: the Processing provider and, on the desktop, the menu and the options page."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QLocale, QTranslator


class StreetTreesPlugin:
    """Its imports wait for the translator, because modules translate their texts as they load."""

    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Any = None
        self._undo: list[Callable[[], object]] = []
        translator, folder = QTranslator(), str(Path(__file__).with_name("i18n"))
        if translator.load(QLocale(QgsApplication.locale()), "street_trees", "_", folder):
            QgsApplication.installTranslator(translator)
            self._undo.append(partial(QgsApplication.removeTranslator, translator))

    def initProcessing(self) -> None:
        from .algorithms import tools
        from .processing_provider.provider import Provider

        if self.provider is None:
            self.provider = Provider(tools)
            registry = QgsApplication.processingRegistry()
            registry.addProvider(self.provider)
            self.provider.add_models()
            self.provider.algorithmsLoaded.emit()
            self._undo.append(partial(registry.removeProvider, self.provider.id()))

    def initGui(self) -> None:
        from .ui import legends
        from .ui.menu import Menu
        from .ui.options import OptionsFactory

        self.initProcessing()
        options = OptionsFactory()
        self.iface.registerOptionsWidgetFactory(options)
        legends.watch()
        self._undo += [
            legends.unwatch,
            partial(self.iface.unregisterOptionsWidgetFactory, options),
            options.runner.stop,
            Menu(self.iface, self.provider).unload,
        ]

    def unload(self) -> None:
        while self._undo:
            self._undo.pop()()
        self.provider = None
