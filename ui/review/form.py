"""The review panel's layout, and its buttons and keys."""

from __future__ import annotations

from collections.abc import Collection

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QEvent, QSize, Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QProgressBar,
    QPushButton,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from ...processing_provider.plugin_info import tr
from .commands import ARROWS, COMMANDS, IN_A_COMPARISON, command_of
from .entries import Entries
from .frame_view import FrameView
from .widgets import LayerChoice, PhotoView, plain_label

TREES, DOUBLES, LEFT_OUT = "trees", "doubles", "left out"
QUEUES = {TREES: tr("All trees"), DOUBLES: tr("Likely doubles"), LEFT_OUT: tr("Left out")}
GRID = (
    ("previous", "next", "undo", "select"),
    ("accept", "reject", "merge", "take"),
    ("move", "add", "enter", "field"),
)


class ReviewForm(QWidget):
    commanded = pyqtSignal(str)
    escaped = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.trees, self.segments, self.queue = LayerChoice(), LayerChoice(), QComboBox()
        self.queue.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for name, label in QUEUES.items():
            self.queue.addItem(label, name)
        self.progress, self.entries = QProgressBar(), Entries()
        self.frame, self.photo, self.double = FrameView(), PhotoView(), PhotoView()
        self.title, self.details, self.caution, self.message = (plain_label() for _ in range(4))
        self.moment = plain_label()
        self.title.setStyleSheet("font-weight: bold")
        self.message.setStyleSheet("background: #fff3cd; color: black; padding: 6px")
        self.message.hide()
        self.confidence = QSpinBox(minimum=0, maximum=100, value=80, suffix="%", singleStep=5)
        self.buttons = {name: self._button(name) for name in COMMANDS}
        self._lay_out()

    def sizeHint(self) -> QSize:
        return QSize(620, 700)

    def say(self, message: str) -> None:
        self.message.setText(message)
        self.message.setVisible(bool(message))

    def await_click(self, name: str | None) -> None:
        self.say(f"{COMMANDS[name].tip} {tr('Esc cancels.')}" if name else "")

    def show_progress(self, done: int, total: int, caution: str) -> None:
        self.progress.setRange(0, total or 1)
        self.progress.setValue(done)
        self.progress.setFormat(tr("{0} of {1} reviewed").format(done, total))
        self.caution.setText(caution)
        self.caution.setVisible(bool(caution))

    def offer(self, commands: Collection[str], comparing: bool, has_frames: bool) -> None:
        """Enable these commands, and hide what does not apply to the kind of review."""
        for name, button in self.buttons.items():
            button.setEnabled(name in commands)
            button.setText(COMMANDS[name].text(IN_A_COMPARISON.get(name) if comparing else None))
        for_counts = (self.buttons[name] for name in ("merge", "take", "accept_all"))
        for widget in (self.queue, self.confidence, *for_counts):
            widget.setVisible(not comparing)
        for widget in (self.frame, self.moment, self.buttons["back"], self.buttons["onward"]):
            widget.setVisible(has_frames)
        self.buttons["reopen"].setVisible("reopen" in commands)

    def event(self, event: QEvent) -> bool:
        """While the panel has the focus, its keys come before QGIS's own shortcuts."""
        if event.type() == QEvent.Type.ShortcutOverride and command_of(event):
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.focusWidget() not in (None, self):  # a key that the field being typed in left over
            if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Escape):
                self.setFocus()
        elif event.key() == Qt.Key.Key_Escape:
            self.escaped.emit()
        elif (name := command_of(event)) is None:
            super().keyPressEvent(event)
        elif COMMANDS[name].key in ARROWS or not event.isAutoRepeat():  # a held key judges once
            self.buttons[name].click()

    def _lay_out(self) -> None:
        def row(*widgets: QWidget, stretch: Collection[QWidget] = ()) -> QHBoxLayout:
            layout = QHBoxLayout()
            for widget in widgets:
                layout.addWidget(widget, 1 if widget in stretch else 0)
            return layout

        words, buttons, page = QVBoxLayout(), QGridLayout(), QVBoxLayout(self)
        for widget in (self.title, self.details):
            words.addWidget(widget)
        words.addStretch()
        pictures = row(self.photo, self.double, stretch=(self.photo, self.double))
        pictures.addLayout(words, 1)
        for line, names in enumerate(GRID):
            for column, name in enumerate(names):
                buttons.addWidget(self.buttons[name], line, column)

        layers = (QLabel(tr("Trees")), self.trees, QLabel(tr("Segments")), self.segments)
        page.addLayout(row(*layers, stretch=(self.trees, self.segments)))
        bulk = (self.buttons["accept_all"], self.confidence)
        page.addLayout(row(self.queue, self.progress, *bulk, stretch=[self.progress]))
        page.addWidget(self.caution)
        page.addWidget(self.frame, 5)
        steps = (self.buttons["back"], self.moment, self.buttons["onward"])
        page.addLayout(row(*steps, stretch=[self.moment]))
        page.addLayout(pictures, 3)
        for widget in (self.buttons["reopen"], self.entries, self.message):
            page.addWidget(widget)
        page.addLayout(buttons)

    def _button(self, name: str) -> QPushButton:
        command = COMMANDS[name]
        button = QPushButton(QgsApplication.getThemeIcon(f"/{command.icon}.svg"), command.text())
        button.setToolTip(command.tip)
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        button.clicked.connect(lambda: self.commanded.emit(name))
        return button
