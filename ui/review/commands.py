"""The panel's commands, each with its button and key."""

from __future__ import annotations

from typing import NamedTuple

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence

from ...processing_provider.plugin_info import tr

Key = Qt.Key
ARROWS = {Key.Key_Left: "←", Key.Key_Right: "→", Key.Key_Up: "↑", Key.Key_Down: "↓"}


class Command(NamedTuple):
    label: str
    key: Qt.Key
    icon: str
    tip: str

    def text(self, label: str | None = None) -> str:
        return f"{label or self.label} ({ARROWS.get(self.key, QKeySequence(self.key).toString())})"


COMMANDS = {
    "accept": Command(tr("Accept"), Key.Key_A, "mIconSuccess", tr("A street tree stands here.")),
    "reject": Command(tr("Reject"), Key.Key_R, "mTaskCancel", tr("No street tree stands here.")),
    "merge": Command(
        tr("Merge double"), Key.Key_D, "mActionMergeFeatures", tr("Both pictures show one tree.")
    ),
    "take": Command(
        tr("Take in"), Key.Key_T, "mActionAdd", tr("Count this left-out trunk as a street tree.")
    ),
    "move": Command(
        tr("Move"),
        Key.Key_M,
        "mActionMoveFeaturePoint",
        tr("Click where this tree stands on the map, or its trunk in a frame."),
    ),
    "add": Command(
        tr("Add missed"),
        Key.Key_N,
        "mActionCapturePoint",
        tr("Click where the missed tree stands on the map, or its trunk in a frame."),
    ),
    "previous": Command(tr("Previous"), Key.Key_Left, "mActionArrowLeft", tr("The tree before.")),
    "next": Command(tr("Next"), Key.Key_Right, "mActionArrowRight", tr("Skip to the next tree.")),
    "undo": Command(tr("Undo"), Key.Key_Z, "mActionUndo", tr("Take back the last correction.")),
    "select": Command(
        tr("Pick on map"), Key.Key_P, "mActionSelect", tr("Click any tree to see its pictures.")
    ),
    "enter": Command(
        tr("Describe"), Key.Key_E, "mActionToggleEditing", tr("Type the species and the rest.")
    ),
    "field": Command(
        tr("Read field visit…"),
        Key.Key_F,
        "mActionFileOpen",
        tr("Take in what a crew entered in a folder from “Export trees”."),
    ),
    "back": Command(tr("Back"), Key.Key_Down, "mActionArrowDown", tr("The frame before.")),
    "onward": Command(tr("Onward"), Key.Key_Up, "mActionArrowUp", tr("The drive's next frame.")),
    "accept_all": Command(
        tr("Accept all from"),
        Key.Key_B,
        "mActionSelectAll",
        tr("Accept every waiting tree of this confidence or more, except likely doubles."),
    ),
    "reopen": Command(
        tr("Reopen the last review"),
        Key.Key_O,
        "mActionFileOpen",
        tr("Load the temporary layers that were last reviewed."),
    ),
}
IN_A_COMPARISON = {"accept": tr("Tree stands"), "reject": tr("No tree")}


def command_of(event: QKeyEvent) -> str | None:
    plain = (Qt.KeyboardModifier.NoModifier, Qt.KeyboardModifier.KeypadModifier)
    if event.modifiers() not in plain:
        return None
    return next((name for name, command in COMMANDS.items() if command.key == event.key()), None)
