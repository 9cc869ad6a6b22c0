"""The widgets and keys of the naming panel. The cursor stays in its one text box."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtCore import QEvent, QObject, QStringListModel, Qt, pyqtSignal
from qgis.PyQt.QtGui import QKeyEvent
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QCompleter,
    QFormLayout,
    QGridLayout,
    QLineEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ...core.diversity.naming.questions import SHEET
from ...processing_provider.plugin_info import tr
from ..review.widgets import LayerChoice, plain_label
from .sheet import Sheet

COMMANDS = {  # a name, its button and its key with Ctrl
    "not a tree": (tr("Not a tree"), "N"),
    "mixed": (tr("Mixed"), "X"),
    "can't tell": (tr("Can't tell"), "T"),
    "merge": (tr("Merge"), "G"),
    "split": (tr("Split"), "D"),
    "move": (tr("Move"), "E"),
    "skip": (tr("Skip"), "K"),
    "more": (tr("More of these"), "L"),
    "undo": (tr("Undo"), "Z"),
}
TIPS = {
    "mixed": tr("These are not one genus: ask about them one by one."),
    "merge": tr("Make one group of this one and the one that you have typed."),
    "split": tr("The crossed-out trees and those like them become a new group."),
    "move": tr("Put the crossed-out trees, or the only one, into the group that you have typed."),
    "more": tr("Show other trees of this group."),
}


class NamingForm(QWidget):
    commanded = pyqtSignal(str)  # one of COMMANDS, or "enter"

    def __init__(self) -> None:
        super().__init__()
        self.trees, self.cells, self.sheet = LayerChoice(), LayerChoice(), Sheet()
        self.heading, self.advice, self.message = plain_label(), plain_label(), plain_label()
        self.heading.setStyleSheet("font-weight: bold")
        self.message.setStyleSheet("color: #c0392b")
        self.groups = QComboBox()
        self.groups.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.box = QLineEdit(placeholderText=tr("Genus, then Enter. 1 to 6 cross out odd ones."))
        self._words = QStringListModel(self)
        completer = QCompleter(self._words, self)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        completer.setCompletionMode(QCompleter.CompletionMode.InlineCompletion)
        self.box.setCompleter(completer)
        self.box.installEventFilter(self)
        self.setFocusProxy(self.box)

        choices, buttons = QFormLayout(), QGridLayout()
        choices.addRow(tr("Trees"), self.trees)
        choices.addRow(tr("Map"), self.cells)
        choices.addRow(tr("Show"), self.groups)
        for place, (name, (label, key)) in enumerate(COMMANDS.items()):
            button = QPushButton(f"{label} (Ctrl+{key})", toolTip=TIPS.get(name, ""))
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            button.clicked.connect(lambda _=False, name=name: self.commanded.emit(name))
            buttons.addWidget(button, *divmod(place, 3))
        layout = QVBoxLayout(self)
        layout.addLayout(choices)
        for widget in (self.heading, self.sheet, self.box, self.message):
            layout.addWidget(widget)
        layout.addLayout(buttons)
        layout.addWidget(self.advice)

    def say(self, message: str) -> None:
        self.message.setText(message)
        self.message.setVisible(bool(message))

    def offer(self, words: Sequence[str], groups: Sequence[tuple[str, int]]) -> None:
        """The completions, likeliest first, and each group with its size."""
        self._words.setStringList(list(words))
        self.groups.clear()
        self.groups.addItem(tr("The most useful question"), "")
        for name, size in groups:
            self.groups.addItem(f"{name} ({size:,})", name)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Our keys come before the text box's, and before QGIS's own shortcuts."""
        if event.type() not in (QEvent.Type.KeyPress, QEvent.Type.ShortcutOverride):
            return False
        command = self._command(event)
        if command is None:
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress:
            if command.isdigit():
                self.sheet.cross(int(command) - 1)
            else:
                self.commanded.emit(command)
        return True

    def _command(self, event: QKeyEvent) -> str | None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            return "enter"
        if event.modifiers() == Qt.KeyboardModifier.ControlModifier:
            return next((n for n, (_, key) in COMMANDS.items() if ord(key) == event.key()), None)
        is_picture = event.text() in map(str, range(1, SHEET + 1))
        return event.text() if is_picture and not self.box.text() else None
