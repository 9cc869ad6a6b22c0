"""What the review panel shows, and its buttons and keys."""

from __future__ import annotations

from pathlib import PureWindowsPath
from typing import NamedTuple

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QEvent, Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence
from qgis.PyQt.QtWidgets import (
    QFormLayout,
    QGridLayout,
    QProgressBar,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ...core.schema import ACCEPTED, ADDED, CONFIDENCE, MOVED, REJECTED, REVIEW, TIME_S, VIDEO
from ...processing_provider.plugin_info import tr
from .corrections import Review
from .widgets import LayerChoice, PhotoView, plain_label


class Command(NamedTuple):
    label: str
    key: Qt.Key
    icon: str
    tip: str


COMMANDS = {
    "accept": Command(tr("Accept"), Qt.Key.Key_A, "mIconSuccess", tr("It is a street tree.")),
    "reject": Command(
        tr("Reject"),
        Qt.Key.Key_R,
        "mTaskCancel",
        tr("It is not a street tree, or was counted twice."),
    ),
    "move": Command(
        tr("Move"),
        Qt.Key.Key_M,
        "mActionMoveFeaturePoint",
        tr("Click on the map where this tree stands."),
    ),
    "add": Command(
        tr("Add missed"),
        Qt.Key.Key_N,
        "mActionCapturePoint",
        tr("Click on the map where the missed tree stands, on a side that was filmed."),
    ),
    "previous": Command(
        tr("Previous"), Qt.Key.Key_Left, "mActionArrowLeft", tr("A less confident tree.")
    ),
    "next": Command(
        tr("Next"), Qt.Key.Key_Right, "mActionArrowRight", tr("Skip to a more confident tree.")
    ),
    "undo": Command(tr("Undo"), Qt.Key.Key_Z, "mActionUndo", tr("Take back the last correction.")),
    "select": Command(
        tr("Pick on map"), Qt.Key.Key_P, "mActionSelect", tr("Click any tree to see its picture.")
    ),
}
VERDICTS = {
    None: tr("not reviewed"),
    ACCEPTED: tr("accepted"),
    REJECTED: tr("rejected"),
    MOVED: tr("moved"),
    ADDED: tr("added"),
}


class ReviewForm(QWidget):
    commanded = pyqtSignal(str)
    escaped = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.trees, self.segments = LayerChoice(), LayerChoice()
        self.progress, self.photo = QProgressBar(), PhotoView()
        self.title, self.details, self.caution, self.message = (plain_label() for _ in range(4))
        self.title.setStyleSheet("font-weight: bold")
        self.message.setStyleSheet("background: #fff3cd; color: black; padding: 6px")
        self.message.hide()
        self.buttons = {name: self._button(name) for name in COMMANDS}

        layers, buttons, page = QFormLayout(), QGridLayout(), QVBoxLayout(self)
        layers.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        layers.addRow(tr("Trees"), self.trees)
        layers.addRow(tr("Segments"), self.segments)
        for place, button in enumerate(self.buttons.values()):
            buttons.addWidget(button, *divmod(place, 2))
        page.addLayout(layers)
        for widget in (self.caution, self.progress, self.photo, self.title, self.details):
            page.addWidget(widget)
        page.addWidget(self.message)
        page.addLayout(buttons)

    def say(self, message: str) -> None:
        self.message.setText(message)
        self.message.setVisible(bool(message))

    def await_click(self, name: str | None) -> None:
        self.say(f"{COMMANDS[name].tip} {tr('Esc cancels.')}" if name else "")

    def show_tree(self, review: Review | None, tree: int | None) -> None:
        verdicts = review.verdicts() if review else {}
        done = sum(map(bool, verdicts.values()))
        self.progress.setRange(0, len(verdicts) or 1)
        self.progress.setValue(done)
        self.progress.setFormat(tr("{0} of {1} reviewed").format(done, len(verdicts)))
        self.caution.setText(_caution(review) if review else "")
        self.caution.setVisible(bool(self.caution.text()))

        has_tree = tree in verdicts
        enabled = dict.fromkeys(("accept", "reject", "move"), has_tree)
        enabled["undo"] = bool(review and review.can_undo)
        for name, button in self.buttons.items():
            button.setEnabled(enabled.get(name, review is not None))

        self.title.clear()
        self.details.clear()
        if review is None:
            self.photo.show_words(
                tr("Load the trees and segments from “Count trees in drive videos”.")
            )
        elif tree is not None and has_tree:
            self.photo.show_photo(review.photo(tree))
            self.title.setText(_title(review, tree))
            self.details.setText(_details(review, tree))
        elif done == len(verdicts):
            self.photo.show_words(tr("Every tree has been reviewed."))
        else:
            self.photo.show_words(tr("Select one tree, or go to the next."))

    def event(self, event: QEvent) -> bool:
        """While the panel has the focus, its keys come before QGIS's own shortcuts."""
        if event.type() == QEvent.Type.ShortcutOverride and _command_of(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        elif (name := _command_of(event)) is None:
            super().keyPressEvent(event)
        elif name in ("previous", "next") or not event.isAutoRepeat():  # a held key judges once
            self.buttons[name].click()

    def _button(self, name: str) -> QPushButton:
        label, key, icon, tip = COMMANDS[name]
        key_name = {"previous": "←", "next": "→"}.get(name, QKeySequence(key).toString())
        button = QPushButton(QgsApplication.getThemeIcon(f"/{icon}.svg"), f"{label} ({key_name})")
        button.setToolTip(tip)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.clicked.connect(lambda: self.commanded.emit(name))
        return button


def _command_of(event: QKeyEvent) -> str | None:
    if event.modifiers() not in (
        Qt.KeyboardModifier.NoModifier,
        Qt.KeyboardModifier.KeypadModifier,
    ):
        return None
    return next((name for name, command in COMMANDS.items() if command.key == event.key()), None)


def _caution(review: Review) -> str:
    if review.segments is None:
        return tr("Without the segments, counts and categories do not follow your corrections.")
    if review.trees.isTemporary() or review.segments.isTemporary():
        return tr("Temporary layers are lost when QGIS closes. Save them to keep your review.")
    return ""


def _title(review: Review, tree: int) -> str:
    number, verdict = review.value(tree, "number"), review.value(tree, REVIEW) or None
    name = tr("Tree {0}").format(number) if number else tr("Tree")
    return f"{name}: {VERDICTS.get(verdict, verdict)}"


def _details(review: Review, tree: int) -> str:
    confidence, video, time_s, category = (
        review.value(tree, name) for name in (CONFIDENCE, VIDEO, TIME_S, "category")
    )
    facts = []
    if isinstance(confidence, float):
        facts.append(tr("Confidence {0:.0%}").format(confidence))
    if video and isinstance(time_s, float):
        clock = "{}:{:02}".format(*divmod(int(time_s), 60))
        facts.append(tr("{0} at {1}").format(PureWindowsPath(video).name, clock))
    if review.value(tree, REVIEW) != REJECTED:
        facts.append(
            tr("Density of its street: {0}").format(category)
            if category
            else tr("Not on a surveyed street")
        )
    return "\n".join(facts)
