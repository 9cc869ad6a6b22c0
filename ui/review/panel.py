"""The panel in which an analyst checks counted or compared trees against the drive's pictures."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from qgis.core import QgsPointXY, QgsProject, QgsVectorLayer
from qgis.gui import QgsDockWidget
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QFileDialog

from ...core.errors import UserError
from ...processing_provider.plugin_info import tr
from ..layer_edits import is_kind, project_layers
from . import display, keeping
from .canvas import ReviewMap
from .form import ReviewForm
from .layers import are_reviewable, made_with, start_review
from .review import Review
from .session import Session

Action = Callable[[Session], object]  # a text that it returns is shown to the user


class ReviewPanel(QgsDockWidget):
    def __init__(self, iface: Any) -> None:
        super().__init__(tr("Review trees"))
        self.setObjectName("StreetTreesReview")
        self._iface = iface
        self.session: Session | None = None
        self.map = ReviewMap(iface.mapCanvas())
        self.form = form = ReviewForm()
        self.setWidget(form)
        self._awaited: str | None = None  # the command that waits for a click
        self._watched: list[QgsVectorLayer] = []
        self._busy = False

        form.commanded.connect(self._command)
        form.escaped.connect(self.map.stop_asking)
        form.trees.activated.connect(self._trees_chosen)
        form.segments.activated.connect(lambda: self._run(self._segments_chosen))
        form.queue.activated.connect(lambda: self._run(self._queue_chosen))
        form.entries.entered.connect(self._entered)
        form.frame.clicked.connect(self._frame_clicked)
        form.frame.scrolled.connect(lambda step: self._command("onward" if step > 0 else "back"))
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
        self.form.entries.hand_on()
        self._soon.stop()
        self.visibilityChanged.disconnect(self._shown)
        for signal, slot in self._outside:
            signal.disconnect(slot)
        self._open(None)
        self.map.remove()

    @property
    def review(self) -> Review | None:
        return self.session.review if self.session else None

    def _command(self, name: str) -> None:
        actions: dict[str, Action] = {
            "accept": lambda session: session.judge(stands=True),
            "reject": lambda session: session.judge(stands=False),
            "merge": Session.merge,
            "take": Session.take_in,
            "accept_all": lambda session: session.accept_from(self.form.confidence.value() / 100),
            "move": lambda _: self._ask(name, Session.move),
            "add": lambda _: self._ask(name, Session.add),
            "previous": lambda session: session.step(-1),
            "next": lambda session: session.step(1),
            "undo": lambda session: session.go_to(session.review.undo()),
            "select": self._select_on_map,
            "field": self._read_field_visit,
        }
        if name in actions:
            self._run(actions[name])
        elif name == "enter":
            self.form.entries.species.setFocus()
            self.form.entries.species.selectAll()
        elif name == "reopen":
            QgsProject.instance().addMapLayers(keeping.last_kept())
        elif self.session and self.session.drive:  # a click may be awaited in another frame
            self.session.drive.step(1 if name == "onward" else -1)
            self._refresh()

    def _run(self, action: Action) -> None:
        self.form.setFocus()  # which hands on what was being typed
        self.map.stop_asking()
        self._try(action)

    def _try(self, action: Action) -> None:
        self.form.say("")
        self._busy = True
        try:
            if self.session and isinstance(message := action(self.session), str):
                self.form.say(message)
        except UserError as error:
            self.form.say(str(error))
        finally:
            self._busy = False
        self._refresh()

    def _ask(self, name: str, act: Callable[[Session, QgsPointXY], None]) -> None:
        def answer(point: QgsPointXY, session: Session) -> None:
            act(session, self.map.toLayerCoordinates(session.review.trees, point))

        self.map.ask(lambda point: self._run(partial(answer, point)))
        self._awaited = name
        self.form.await_click(name)

    def _stopped_asking(self) -> None:
        self._awaited = None
        self.form.await_click(None)

    def _frame_clicked(self, x: float, y: float) -> None:
        awaited, mark = self._awaited, self.form.frame.mark_at(x, y)

        def click(session: Session) -> None:
            if session.drive is None:
                return
            if awaited == "move" and session.tree is not None:
                session.drive.move(session.tree, x, y)
            elif mark and not awaited:
                session.go_to(mark.feature, mark.is_candidate, stay=True)
            else:
                session.go_to(session.drive.add(x, y), stay=True)

        self._run(click)

    def _entered(self, tree: int, entries: dict[str, Any]) -> None:
        if self.review and not sip.isdeleted(self.review.trees):
            self._try(lambda session: session.review.describe(tree, entries))

    def _select_on_map(self, session: Session) -> None:
        self._iface.setActiveLayer(session.subject[0])
        self._iface.actionSelect().trigger()

    def _read_field_visit(self, session: Session) -> str:
        folder = QFileDialog.getExistingDirectory(self, tr("The folder that the crew used"))
        return session.read_field_visit(Path(folder)) if folder else ""

    def _centre(self) -> None:
        if self.session:
            self.map.mark(*self.session.subject, go_there=True)

    def _refresh(self) -> None:
        if self._busy:
            return
        self.form.entries.hand_on()
        if self.session is None:
            display.show_nothing(self.form)
        else:
            try:
                self.session.follow_selection()
                display.show(self.form, self.session)
            except UserError as error:  # such as a layer without a CRS
                self.form.say(str(error))
        self.map.mark(
            *(self.session.subject if self.session and self.isVisible() else (None, None))
        )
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
        self._forget_removed_layers()
        if not self.isVisible():
            return
        layers = project_layers()
        if self.review is None:
            self._open(next(filter(are_reviewable, [self._iface.activeLayer(), *layers]), None))
        if self.review and (self.review.segments is None or self.review.companion is None):
            said = self.form.message.text()
            self._try(partial(self._find_siblings, layers))
            self.form.say(self.form.message.text() or said)
        review = self.review
        lines = [layer for layer in layers if review and is_kind(layer, review.LINES)]
        self.form.trees.offer(list(filter(are_reviewable, layers)), review and review.trees)
        self.form.segments.offer(lines, review and review.segments)

    def _forget_removed_layers(self) -> None:
        if review := self.review:
            if review.segments is not None and sip.isdeleted(review.segments):
                review.segments = None
            if review.companion is not None and sip.isdeleted(review.companion):
                review.companion = None
            if sip.isdeleted(review.trees):
                self._open(None)

    def _find_siblings(self, layers: list[Any], session: Session) -> None:
        review = session.review
        followers = review.followers()
        if review.companion is None:
            review.use_companion(made_with(review.trees, review.POINTS, layers))
            self._watch(review.companion)
        if review.segments is None:
            review.use_segments(made_with(review.trees, review.LINES, layers))
        if review.followers() != followers:
            review.catch_up()

    def _open(self, trees: QgsVectorLayer | None) -> None:
        self.map.stop_asking()
        self.form.entries.hand_on()
        while self._watched:
            if not sip.isdeleted(layer := self._watched.pop()):
                layer.selectionChanged.disconnect(self._refresh)
        self.session = None if trees is None else Session(start_review(trees), self._centre)
        self._watch(trees)
        self._try(Session.start)

    def _watch(self, layer: QgsVectorLayer | None) -> None:
        if layer is not None:
            layer.selectionChanged.connect(self._refresh)
            self._watched.append(layer)

    def _trees_chosen(self) -> None:
        self._open(self.form.trees.layer())
        self._list_layers()

    def _queue_chosen(self, session: Session) -> None:
        session.use_queue(self.form.queue.currentData())

    def _segments_chosen(self, session: Session) -> None:
        try:
            session.review.use_segments(self.form.segments.layer())
        finally:
            self.form.segments.choose(session.review.segments)
        session.review.follow()
