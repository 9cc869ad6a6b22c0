"""The panel in which an analyst gives genera to the trees of a diversity map."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from qgis.core import QgsProject, QgsVectorLayer
from qgis.gui import QgsDockWidget
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer

from ...core import schema
from ...core.diversity.naming.answers import NOT_A_TREE, REMARKS, tidy_answer
from ...core.diversity.naming.questions import SHEET
from ...core.errors import UserError
from ...core.inventory.names.genera import GENERA
from ...processing_provider.plugin_info import tr
from ..layer_edits import is_kind
from .advice import advice
from .form import NamingForm
from .session import Naming

NO_TREES = np.empty(0, int)


class NamingPanel(QgsDockWidget):
    """The trees on the sheet are the ones that are selected in their layer."""

    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Name the trees"))
        self.setObjectName("StreetTreesNaming")
        self._iface = iface
        self.naming: Naming | None = None
        self.shown = NO_TREES
        self._doubted = ""  # a genus that is not in the table, and needs Enter twice
        self.form = NamingForm()
        self.setWidget(self.form)
        self.form.commanded.connect(lambda name: self._try(lambda: self._command(name)))
        self.form.trees.activated.connect(lambda: self._open(self.form.trees.layer()))
        self.form.cells.activated.connect(lambda: self._try(self._cells_chosen))
        self.form.groups.activated.connect(lambda: self._show_group(self.form.groups.currentData()))
        self.visibilityChanged.connect(self._list_layers)
        # A layer reaches the legend only after the project has announced it.
        self._soon = QTimer(self, singleShot=True, timeout=self._list_layers)
        QgsProject.instance().layersAdded.connect(self._layers_added)
        QgsProject.instance().layersRemoved.connect(self._list_layers)
        self._open(None)

    def unload(self) -> None:
        self._soon.stop()
        self.visibilityChanged.disconnect(self._list_layers)
        QgsProject.instance().layersAdded.disconnect(self._layers_added)
        QgsProject.instance().layersRemoved.disconnect(self._list_layers)
        self._close()

    def _try(self, action: Callable[[], object]) -> None:
        self.form.say("")
        try:
            action()
        except UserError as error:
            self.form.say(str(error))
        self.form.setFocus()

    def _command(self, name: str) -> None:
        if (naming := self.naming) is None:
            return
        typed = self.form.box.text().strip()
        crossed = np.array([picture.crossed for picture in self.form.sheet.pictures], bool)
        kept, odd = self.shown[~crossed], self.shown[crossed]
        if name == "undo":
            self._ask(naming.undo()[:SHEET])
        elif name == "enter" and self._is_group(typed):
            self._show_group(typed)
        elif name == "move":
            naming.move(_some(odd if len(self.shown) > 1 else self.shown, _CROSS_OUT), typed)
            self._ask(kept if len(odd) and len(kept) else None)
        elif name == "split":
            naming.split(_some(kept, _KEEP), _some(odd, _CROSS_OUT))
            self._ask(kept)
        elif name == "merge":
            naming.merge(_some(kept, _KEEP), typed)
            self._show_group(naming.taxon_of(kept[0]))
        elif name == "more":
            self._show_group(naming.taxon_of(_some(kept, _KEEP)[0]), after=self.shown[-1])
        elif name == "skip":
            naming.skipped[self.shown] = True
            self._ask()
        else:
            naming.answer(_some(kept, _KEEP), name if name in REMARKS else self._checked(typed))
            self._ask()

    def _is_group(self, typed: str) -> bool:
        return bool(self.naming and typed[-1:].isdigit() and len(self.naming.members(typed)))

    def _checked(self, typed: str) -> str:
        """A slip of the finger would otherwise become a genus of its own."""
        answer = tidy_answer(typed)
        if not answer:
            raise UserError(tr("Type a genus, or choose one of the buttons."))
        if answer not in {*self._genera(), *REMARKS, self._doubted}:
            self._doubted = answer
            text = tr("“{0}” is not in the list of genera. Press Enter again to use it.")
            raise UserError(text.format(answer))
        return answer

    def _genera(self) -> list[str]:
        """Those that are already named come first."""
        return [*(self.naming.answers.known.names if self.naming else ()), *GENERA]

    def _ask(self, trees: np.ndarray | None = None) -> None:
        """Bring everything up to date, and show `trees` or else the next question."""
        if (naming := self.naming) is None:
            self.form.offer([], [])
            self.form.advice.setText(tr("Run “Diversity from photos” with its output of trees."))
            self._show(NO_TREES)
            return
        question, taxa = naming.question(), naming.found.taxa
        sizes = np.bincount(taxa.code[taxa.code >= 0], minlength=len(taxa.names))
        groups = [(taxa.names[n], sizes[n]) for n in np.argsort(-sizes, kind="stable") if sizes[n]]
        self.form.offer([*self._genera(), *REMARKS], groups)
        self.form.advice.setText(advice(naming, question))
        self._show(question.trees if trees is None else trees)

    def _show_group(self, taxon: str, after: int | None = None) -> None:
        if not (self.naming and taxon):
            self._ask()
            return
        trees = self.naming.members(taxon)
        start = next((place + 1 for place in np.flatnonzero(trees == after)), 0)
        self._ask(np.roll(trees, -start)[:SHEET])
        self.form.groups.setCurrentIndex(self.form.groups.findData(self.naming.taxon_of(trees[0])))

    def _show(self, trees: np.ndarray, select: bool = True) -> None:
        self.shown, naming, form = trees, self.naming, self.form
        form.box.clear()
        form.sheet.show_photos(
            *((naming.photos(trees), _captions(naming, trees)) if naming else ([], []))
        )
        many = tr("Which genus are these {0} trees?").format(len(trees))
        form.heading.setText({0: "", 1: tr("Which genus is this tree?")}.get(len(trees), many))
        if naming and select:
            naming.trees.selectByIds(naming.ids[trees].tolist())

    def _selected(self) -> None:
        if self.naming and self.isVisible():
            chosen = np.flatnonzero(
                np.isin(self.naming.ids, self.naming.trees.selectedFeatureIds())
            )
            if len(chosen) and set(chosen) != set(self.shown):
                self._show(chosen[:SHEET], select=False)

    def _layers_added(self) -> None:
        self._soon.start()

    def _list_layers(self) -> None:
        """Keep the layers that are being named while they exist. A closed panel starts nothing."""
        naming = self.naming
        if naming and sip.isdeleted(naming.trees):
            self._open(None)
        elif naming and naming.cells is not None and sip.isdeleted(naming.cells):
            naming.use_cells(None)
        if self.naming is None and self.isVisible():
            layers = [self._iface.activeLayer(), *_layers(schema.NAMEABLE_TREES)]
            self._open(next((one for one in layers if is_kind(one, schema.NAMEABLE_TREES)), None))
        else:
            self._offer_layers()

    def _offer_layers(self) -> None:
        naming = self.naming
        self.form.trees.offer(_layers(schema.NAMEABLE_TREES), naming and naming.trees)
        self.form.cells.offer(_layers(schema.DIVERSITY_CELLS), naming and naming.cells)

    def _open(self, trees: QgsVectorLayer | None) -> None:
        self._close()
        if trees is not None:
            self._try(lambda: self._start(trees))
        self._offer_layers()
        self._ask()

    def _start(self, trees: QgsVectorLayer) -> None:
        self.naming = naming = Naming(trees)
        trees.selectionChanged.connect(self._selected)
        trees.editingStopped.connect(self._edited)
        for cells in _layers(schema.DIVERSITY_CELLS):
            with suppress(UserError):  # a map of other trees
                naming.use_cells(cells)
                break

    def _close(self) -> None:
        if self.naming and not sip.isdeleted(self.naming.trees):
            self.naming.trees.selectionChanged.disconnect(self._selected)
            self.naming.trees.editingStopped.disconnect(self._edited)
        self.naming = None

    def _edited(self) -> None:
        """Answers may have been typed into the attribute table."""
        if earlier := self.naming:
            self._open(earlier.trees)
            if self.naming:
                self._try(partial(self.naming.follow, earlier))
                self._ask()

    def _cells_chosen(self) -> None:
        try:
            if self.naming:
                self.naming.use_cells(self.form.cells.layer())
        finally:
            self._offer_layers()
        self._ask(self.shown)


_CROSS_OUT = tr("First cross out the trees that do not belong, with their numbers or a click.")
_KEEP = tr("No picture is left on the sheet.")


def _some(trees: np.ndarray, otherwise: str) -> np.ndarray:
    if not len(trees):
        raise UserError(otherwise)
    return trees


def _captions(naming: Naming, trees: np.ndarray) -> list[str]:
    taxa, chances = (naming.found.trees[name][trees] for name in (schema.TAXON, schema.GUESS_P))
    return [
        f"{taxon} {chance:.0%}" if np.isfinite(chance) else taxon or NOT_A_TREE
        for taxon, chance in zip(taxa, chances)
    ]


def _layers(kind: schema.LayerKind) -> list[QgsVectorLayer]:
    """In the legend's order."""
    nodes = QgsProject.instance().layerTreeRoot().findLayers()
    return [node.layer() for node in nodes if is_kind(node.layer(), kind)]
