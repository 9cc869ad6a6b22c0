"""The panel in which an analyst checks counted trees against their pictures."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from qgis.core import QgsPointXY, QgsProject, QgsVectorLayer
from qgis.gui import QgsDockWidget
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer

from ...core.errors import UserError
from ...processing_provider.plugin_info import tr
from .canvas import ReviewMap
from .corrections import Review, are_counted_trees
from .form import ReviewForm
from .segments import are_segments, segments_of


class ReviewPanel(QgsDockWidget):
    """The current tree is the one that is selected in the tree layer."""

    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Review counted trees"))
        self.setObjectName("StreetTreesReview")
        self._iface = iface
        self.review: Review | None = None
        self.map = ReviewMap(iface.mapCanvas())
        self.form = ReviewForm()
        self.setWidget(self.form)

        commands: dict[str, Callable[[Review], object]] = {
            "accept": partial(self._judge, Review.accept),
            "reject": partial(self._judge, Review.reject),
            "move": lambda _: self._ask("move", self._move),
            "add": lambda _: self._ask("add", self._add),
            "previous": partial(self._step, -1),
            "next": partial(self._step, 1),
            "undo": lambda review: self._go_to(review.undo()),
            "select": self._select_on_map,
        }
        self.form.commanded.connect(lambda name: self._run(commands[name]))
        self.form.escaped.connect(self.map.stop_asking)
        self.form.trees.activated.connect(self._trees_chosen)
        self.form.segments.activated.connect(lambda: self._run(self._segments_chosen))
        self.map.deactivated.connect(self._stopped_asking)
        self.visibilityChanged.connect(self._shown)

        # A layer reaches the legend only after the project has announced it.
        self._soon = QTimer(self, singleShot=True, timeout=self._list_layers)
        self._outside = [
            (QgsProject.instance().layersAdded, self._layers_added),
            (QgsProject.instance().layersRemoved, self._list_layers),
            (iface.mapCanvas().destinationCrsChanged, self._refresh),
        ]
        for signal, slot in self._outside:
            signal.connect(slot)
        self._list_layers()

    def unload(self) -> None:
        self._soon.stop()
        self.visibilityChanged.disconnect(self._shown)
        for signal, slot in self._outside:
            signal.disconnect(slot)
        self._open(None)
        self.map.remove()

    @property
    def tree(self) -> int | None:
        selected = self.review.trees.selectedFeatureIds() if self.review else []
        return selected[0] if len(selected) == 1 else None

    def _run(self, command: Callable[[Review], object]) -> None:
        self.map.stop_asking()
        self._try(command)
        self.form.setFocus()

    def _try(self, command: Callable[[Review], object]) -> None:
        self.form.say("")
        try:
            if self.review:
                command(self.review)
        except UserError as error:
            self.form.say(str(error))
        self._refresh()

    def _judge(self, verdict: Callable[[Review, int], None], review: Review) -> None:
        if (tree := self.tree) is not None:
            verdict(review, tree)
            self._go_to(review.next_waiting(after=tree))

    def _step(self, step: int, review: Review) -> None:
        if order := list(review.verdicts()):
            place = order.index(self.tree) + step if self.tree in order else min(step, 0)
            self._go_to(order[place % len(order)])

    def _ask(self, name: str, act: Callable[[QgsPointXY, Review], None]) -> None:
        def answer(point: QgsPointXY) -> None:
            self._run(lambda review: act(self.map.toLayerCoordinates(review.trees, point), review))

        self.map.ask(answer)
        self.form.await_click(name)

    def _stopped_asking(self) -> None:
        self.form.await_click(None)

    def _move(self, point: QgsPointXY, review: Review) -> None:
        if self.tree is not None:
            review.move(self.tree, point)

    def _add(self, point: QgsPointXY, review: Review) -> None:
        review.trees.selectByIds([review.add(point)])

    def _select_on_map(self, review: Review) -> None:
        self._iface.setActiveLayer(review.trees)
        self._iface.actionSelect().trigger()

    def _go_to(self, tree: int | None) -> None:
        if self.review:
            self.review.trees.selectByIds([] if tree is None else [tree])
            self.map.mark(self.review.trees, tree, go_there=True)

    def _refresh(self) -> None:
        self.form.show_tree(self.review, self.tree)
        self.map.mark(self.review and self.review.trees, self.tree if self.isVisible() else None)
        if self._iface.mapCanvas().hasFocus():  # after selecting on the map, the keys work at once
            self.form.setFocus()

    def _shown(self, visible: bool) -> None:
        self.map.stop_asking()
        self._refresh()
        if visible:
            self._list_layers()
            self.form.setFocus()

    def _layers_added(self) -> None:
        self._soon.start()

    def _list_layers(self) -> None:
        """Keep the layers under review while they exist. A closed panel starts no review."""
        if self.review and sip.isdeleted(self.review.trees):
            self._open(None)
        if self.review and self.review.segments is not None and sip.isdeleted(self.review.segments):
            self.review.use_segments(None)
        if not self.isVisible():
            return
        layers = _project_layers()
        if self.review is None:
            self._open(next(filter(are_counted_trees, [self._iface.activeLayer(), *layers]), None))
        if self.review and self.review.segments is None:
            self._try(lambda review: review.use_segments(segments_of(review.trees, layers)))
        trees, segments = (self.review.trees, self.review.segments) if self.review else (None, None)
        self.form.trees.offer(list(filter(are_counted_trees, layers)), trees)
        self.form.segments.offer(list(filter(are_segments, layers)), segments)

    def _open(self, trees: QgsVectorLayer | None) -> None:
        self.map.stop_asking()
        if self.review and not sip.isdeleted(self.review.trees):
            self.review.trees.selectionChanged.disconnect(self._refresh)
        self.review = None if trees is None else Review(trees)
        if self.review:
            self.review.trees.selectionChanged.connect(self._refresh)
            self._go_to(self.review.next_waiting() if self.tree is None else self.tree)
        self._refresh()

    def _trees_chosen(self) -> None:
        self._open(self.form.trees.layer())
        self._list_layers()

    def _segments_chosen(self, review: Review) -> None:
        try:
            review.use_segments(self.form.segments.layer())
        finally:
            self.form.segments.choose(review.segments)
        review.recount()


def _project_layers() -> list[Any]:
    """In the legend's order."""
    nodes = QgsProject.instance().layerTreeRoot().findLayers()
    return [node.layer() for node in nodes if node.layer() is not None]
