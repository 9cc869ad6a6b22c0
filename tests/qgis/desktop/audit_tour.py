"""Run inside the QGIS desktop by test_desktop_audit.py: the audit's tutorial, by mouse and keys.

With TOUR_PICTURES set to a folder, it saves the tutorial's screenshots there.
"""

import csv
import faulthandler
import json
import os
import sys
import time
import traceback
from pathlib import Path

import processing
import pyplugin_installer
from qgis import utils
from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsProject,
    edit,
)
from qgis.gui import QgsAttributeDialog, QgsDoubleSpinBox
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QDialogButtonBox,
    QDockWidget,
    QFileDialog,
    QLabel,
    QLineEdit,
    QTextEdit,
    QToolBar,
)

FOLDER, PICTURES = Path(os.environ["TOUR_FOLDER"]), os.environ.get("TOUR_PICTURES")
VIDEO, TRACK, INVENTORY = json.loads(os.environ["TOUR_INPUTS"])
LEFT, Key = Qt.MouseButton.LeftButton, Qt.Key
project, window = QgsProject.instance(), utils.iface.mainWindow()
seen = {"errors": []}


def wait_until(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        QTest.qWait(20)


def shoot(name, widget=window):
    if PICTURES:
        QTest.qWait(400)
        utils.iface.mapCanvas().waitWhileRendering()
        utils.iface.messageBar().clearWidgets()
        panel().form.caution.hide()  # it names a folder of this computer
        QTest.qWait(400)
        widget.grab().save(f"{PICTURES}/{name}.jpg", quality=50)


def choose_from_the_menu(text):
    (menu,) = (a.menu() for a in utils.iface.pluginMenu().actions() if a.text() == "Street Trees")
    next(action for action in menu.actions() if action.text() == text).trigger()


def run_dialog(tool, **parameters):
    """Open a tool filled in, click Run, and wait for its layers."""
    QTest.qWait(200)  # see `pause` in desktop_tour.py
    dialog = processing.createAlgorithmDialog(f"streettrees:{tool}", parameters)
    dialog.show()
    QTest.qWait(200)
    QTest.mouseClick(dialog.runButton(), LEFT)
    log = dialog.findChild(QTextEdit, "txtLog")
    wait_until(lambda: dialog.results() or "failed" in log.toPlainText())
    results = dialog.results()
    assert results, log.toPlainText()
    QTest.qWait(200)
    dialog.close()
    return results


def layer(name):
    return project.mapLayersByName(name)[0]


def panel():
    return window.findChild(QDockWidget, "StreetTreesReview")


def press(*keys):
    """Wherever the focus is, as a keyboard does."""
    for key in keys:
        window.activateWindow()
        target = window.focusWidget()
        QTest.keyClicks(target, key) if isinstance(key, str) else QTest.keyClick(target, key)


def choose(box, text):
    QTest.mouseClick(box, LEFT)
    wait_until(box.view().isVisible, 5)
    for key in (Key.Key_Home, *[Key.Key_Down] * box.findText(text), Key.Key_Return):
        QTest.keyClick(box.view(), key)
    assert box.currentText() == text


def click_trunk(corners):
    x0, y0, x1, y1 = map(float, corners)
    view = panel().form.frame
    QTest.mouseClick(view, LEFT, pos=view.position((x0 + x1) / 2, (y0 + 4 * y1) / 5).toPoint())


def install():
    pyplugin_installer.instance().installFromZipFile(str(FOLDER / "street_trees.zip"))
    window.statusBar().hide()
    window.setGeometry(0, 0, 1240, 760)
    for bar in window.findChildren(QToolBar):
        bar.hide()
    for dock in window.findChildren(QDockWidget):
        dock.setVisible(dock.objectName() == "Layers")


def count():
    """Into temporary layers, as by default. Then one tree is lost and one doubled, for practice."""
    run_dialog("counttrees", VIDEOS=[VIDEO], GPS=[TRACK], STREET_DISTANCE=12)
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    choose_from_the_menu("Review trees")
    window.findChild(QDockWidget, "Layers").setMinimumWidth(240)
    wait_until(lambda: panel().review)
    trees, review = layer("Counted trees"), panel().review
    doubled, missed = sorted(review.verdicts())[1], sorted(review.verdicts())[4]
    trees.selectByIds([missed])
    (box,) = (
        mark.corners
        for mark in panel().form.frame.marks
        if mark.feature == missed and not mark.is_candidate
    )
    unboxed = panel().session.drive.frame, box, review.place(missed)
    copy = QgsFeature(trees.getFeature(doubled))
    copy.setGeometry(QgsGeometry.fromPointXY(review.point(review.place(doubled) + 1.2)))
    copy["tree_id"], copy["number"] = "copy", trees.featureCount() + 1
    copy["photo"], copy["confidence"] = (
        (copy["views"] or copy["photo"]).split("|")[-1],
        copy["confidence"] - 0.1,
    )
    seen["counted"] = trees.featureCount()
    with edit(trees):
        trees.deleteFeature(missed)
        trees.addFeature(copy)
    return unboxed


def review(frame, box, place):
    form, session = panel().form, panel().session
    choose(form.queue, "Likely doubles")
    seen["double"] = [form.double.isVisible(), "likely double" in form.details.text()]
    shoot("review-double", panel())
    press("d")

    choose(form.queue, "Left out")
    seen["left_out"] = form.title.text()
    shoot("review-left-out", panel())
    press("t")
    seen["taken_in"] = layer("Counted trees").featureCount() - seen["counted"]
    press("z")

    choose(form.queue, "All trees")
    while session.drive.frame != frame:
        press(Key.Key_Up if session.drive.frame < frame else Key.Key_Down)
    click_trunk(box)
    seen["added_off_m"] = float(abs((session.review.place(session.tree) - place) @ [1, 1j]))
    press("e", "Tilia cordata", Key.Key_Tab, "42", Key.Key_Tab, "f", Key.Key_Tab)
    press("Missed by the count", Key.Key_Return)
    seen["entered"] = [
        session.review.value(session.tree, n) for n in ("species", "dbh_cm", "condition")
    ]
    shoot("review")

    press("b")
    while session.tree is not None:
        press("a")
    seen["reviewed"] = form.progress.value() == form.progress.maximum()
    seen["saved"] = [layer(name).providerType() for name in ("Counted trees", "Surveyed segments")]


def audit():
    drive = {"AFTER": layer("Counted trees").id(), "AFTER_ROUTE": layer("Surveyed segments").id()}
    for node in project.layerTreeRoot().findLayers():
        node.setItemVisibilityChecked(False)
        node.setExpanded(False)
    results = run_dialog("comparesurveys", BEFORE=INVENTORY, **drive)
    seen["audit"] = {name: results[name] for name in ("KEPT", "LOST", "NEW", "UNCERTAIN")}
    for name in ("Updated inventory", "Change by street"):
        project.layerTreeRoot().findLayer(layer(name)).setExpanded(False)
    project.layerTreeRoot().findLayer(layer("Updated inventory")).setItemVisibilityChecked(False)
    form, updated = panel().form, layer("Updated inventory")
    choose(form.trees, "Trees kept, lost and new")
    while "lost" not in form.title.text():
        press(Key.Key_Right)
    seen["lost"] = [form.details.text(), not form.photo.image.isNull()]
    shoot("audit")
    press("a")
    seen["lost_after_a_correction"] = len(list(updated.getFeatures("audit_status = 'lost'")))
    press("z", "r")


def hand_over():
    updated, crew = layer("Updated inventory"), FOLDER / "crew"
    seen["stops"] = run_dialog("exporttrees", INPUT=updated.id(), OUTPUT=str(crew))["STOP_COUNT"]

    tablet = QgsProject()
    assert tablet.read(str(crew / "street-trees.qgz"))
    (trees,) = tablet.mapLayersByName("Trees")
    stop = next(trees.getFeatures("status = 'new'"))
    fill_in_the_form(trees, stop)
    tablet.clear()

    def name_the_folder():
        dialog = QgsApplication.activeModalWidget()
        if isinstance(dialog, QFileDialog):
            timer.stop()
            dialog.findChild(QLineEdit, "fileNameEdit").setText(str(crew))  # as if pasted
            QTest.keyClick(dialog.findChild(QLineEdit, "fileNameEdit"), Key.Key_Return)

    timer = QTimer(timeout=name_the_folder)
    timer.start(100)
    QTest.mouseClick(panel().form.buttons["field"], LEFT)
    seen["read_back"] = panel().form.message.text()

    eco = {"FORMAT": "itree", "OUTPUT": str(FOLDER / "eco")}
    run_dialog("exporttrees", INPUT=updated.id(), **eco)
    with (FOLDER / "eco" / "itree-eco.csv").open(encoding="utf-8-sig") as file:
        seen["eco"] = [[row["Species"], float(row["DBH 1 (cm)"])] for row in csv.DictReader(file)]


def fill_in_the_form(trees, stop):
    project.setFileName(
        str(FOLDER / "crew" / "street-trees.qgz")
    )  # where the form looks for its pictures
    trees.startEditing()
    dialog = QgsAttributeDialog(trees, stop, False)
    dialog.resize(520, 720)
    dialog.show()
    found = dialog.findChild(QComboBox, "review")
    choose(found, "The tree stands")
    for name, kind, text in (
        ("species", QLineEdit, "Quercus robur"),
        ("dbh_cm", QgsDoubleSpinBox, "37"),
    ):
        editor = dialog.findChild(kind, name)
        editor.selectAll()
        QTest.keyClicks(editor, f"{text}\t")
    pictures = (label.pixmap() for label in dialog.findChildren(QLabel) if label.isVisible())
    seen["form_has_picture"] = any(picture and picture.height() > 100 for picture in pictures)
    shoot("field-form", dialog)
    buttons = dialog.findChild(QDialogButtonBox)
    QTest.mouseClick(buttons.button(QDialogButtonBox.StandardButton.Ok), LEFT)
    assert trees.commitChanges()
    project.setFileName("")


def note(*error):
    seen["errors"].append("".join(traceback.format_exception(*error)))


def tour():
    faulthandler.enable(sys.__stderr__)
    faulthandler.dump_traceback_later(400, exit=True, file=sys.__stderr__)
    sys.excepthook = note
    utils.showException = lambda *error, **_: note(*error[:3])
    try:
        install()
        review(*count())
        audit()
        hand_over()
    except Exception:
        note(*sys.exc_info())
        shoot("failed")
    (FOLDER / "seen.json").write_text(json.dumps(seen))
    os._exit(0)


QTimer.singleShot(0, tour)
