"""Run inside the QGIS desktop application by test_desktop.py: a new user's first steps."""

import faulthandler
import gc
import json
import os
import sys
import time
import traceback
from pathlib import Path

import processing
import pyplugin_installer
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.modeler.ModelerDialog import ModelerDialog
from qgis import utils
from qgis.core import QgsApplication, QgsProject, QgsSettings
from qgis.PyQt.QtCore import QEvent, QTimer
from qgis.PyQt.QtWidgets import QDockWidget, QLabel, QPushButton, QTextEdit

FOLDER = Path(os.environ["TOUR_FOLDER"])
project, registry = QgsProject.instance(), QgsApplication.processingRegistry()
seen = {"errors": []}


def wait_until(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        QgsApplication.processEvents()
        time.sleep(0.01)


def pause():
    """As a user does. PyQt hears of an object's death on another thread by a queued event, and if
    that comes late, it takes a new object at the same address for dead."""
    gc.collect()
    utils.iface.mapCanvas().waitWhileRendering()
    QgsApplication.processEvents()


def menus():
    return [a.menu() for a in utils.iface.pluginMenu().actions() if a.text() == "Street Trees"]


def click(text):
    next(action for action in menus()[0].actions() if action.text() == text).trigger()


def tool_ids():
    return sorted(tool.id() for tool in registry.algorithms() if "streettrees" in tool.id())


def renderers(since):
    new = (layer for key, layer in project.mapLayers().items() if key not in since)
    return {layer.name(): layer.renderer().type() for layer in new}


def install():
    pyplugin_installer.instance().installFromZipFile(str(FOLDER / "street_trees.zip"))
    seen["tools"] = tool_ids()
    submenus = (action.menu() for action in menus()[0].actions() if action.menu())
    seen["menu_entries"] = sum(len(menu.actions()) for menu in list(submenus)[:-1])
    click("Load the sample survey")
    seen["sample"] = renderers(())


def open_every_dialog():
    for tool in tool_ids():
        dialog = processing.createAlgorithmDialog(tool)
        dialog.show()
        dialog.close()


def run_in_the_background():
    before = set(project.mapLayers())
    cells = project.mapLayersByName("Inventory diversity")[0]
    dialog = processing.createAlgorithmDialog(
        "streettrees:moransi", {"INPUT": cells.id(), "FIELD": "shannon_std"}
    )
    dialog.show()
    pause()
    dialog.runAlgorithm()
    wait_until(
        lambda: dialog.results() or "failed" in dialog.findChild(QTextEdit, "txtLog").toPlainText()
    )
    seen["dialog"] = [dialog.results().get("Z_SCORE"), renderers(before)]


def run_batch_rows():
    before = set(project.mapLayers())
    dialog = BatchAlgorithmDialog(registry.createAlgorithmById("streettrees:inventorydiversity"))
    panel = dialog.mainWidget()
    panel.addRow()
    context = processing.createContext()
    trees = project.mapLayersByName("Sample trees")[0].id()
    for row, size in enumerate((500, 1000)):
        for name, value in {"INPUT": trees, "TAXON_FIELD": "genus", "CELL_SIZE": size}.items():
            wrapper = panel.wrappers[row][panel.parameter_to_column[name]]
            wrapper.setParameterValue(value, context)
        output = panel.tblParameters.cellWidget(row + 1, panel.parameter_to_column["OUTPUT"])
        output.setValue(str(FOLDER / f"cells{size}.gpkg"))
    panel.checkLoadLayersOnCompletion.setChecked(True)
    dialog.runAlgorithm()
    wait_until(lambda: len(project.mapLayers()) == len(before) + 2)
    loaded = (layer for key, layer in project.mapLayers().items() if key not in before)
    seen["batch"] = {layer.name(): layer.renderer().type() for layer in loaded}


def edit_a_copy_of_a_model():
    copies = next(a.menu() for a in menus()[0].actions() if a.text() == "Edit a copy of a model")
    copies.actions()[0].trigger()
    (designer,) = (w for w in QgsApplication.topLevelWidgets() if isinstance(w, ModelerDialog))
    model = designer.model()
    seen["copy"] = [model.name(), model.sourceFilePath(), len(model.childAlgorithms())]
    designer.setDirty(False)
    designer.close()


def clear_the_cache_from_the_options():
    stale = sys.modules["street_trees.core.storage"].cache("trunks") / "stale"
    stale.write_text("x")

    def use_the_page():
        dialog = QgsApplication.activeModalWidget()
        try:
            page = dialog.findChild(sys.modules["street_trees.ui.options"].OptionsPage)
            removers = [b for b in page.findChildren(QPushButton) if b.text() == "Remove"]
            removers[-1].click()
            wait_until(lambda: "Done." in [label.text() for label in page.findChildren(QLabel)])
            page.colour_blind.setChecked(True)
            page.apply()
        finally:
            dialog.reject()

    def when_open():
        if QgsApplication.activeModalWidget():
            timer.stop()
            use_the_page()

    timer = QTimer()
    timer.timeout.connect(when_open)
    timer.start(100)
    click("Options…")
    seen["options"] = [stale.exists(), QgsSettings().value("street_trees/palette")]


def reload():
    click("Review trees")
    click("Name the trees")
    utils.unloadPlugin("street_trees")
    QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    docks = utils.iface.mainWindow().findChildren(QDockWidget)
    seen["left_behind"] = [
        *tool_ids(),
        *(menu.title() for menu in menus()),
        *(dock.windowTitle() for dock in docks if "street_trees" in type(dock).__module__),
        *(n for n, m in sys.modules.items() if "street_trees" in n and not hasattr(m, "__path__")),
    ]
    utils.loadPlugin("street_trees")
    utils.startPlugin("street_trees")
    seen["reloaded"] = [tool_ids(), len(menus())]


def note(*error):
    seen["errors"].append("".join(traceback.format_exception(*error)))


def tour():
    faulthandler.enable(sys.__stderr__)
    faulthandler.dump_traceback_later(200, exit=True, file=sys.__stderr__)
    sys.excepthook = note
    utils.showException = lambda *error, **_: note(*error[:3])
    try:
        for step in (
            install,
            open_every_dialog,
            run_in_the_background,
            run_batch_rows,
            edit_a_copy_of_a_model,
            clear_the_cache_from_the_options,
            reload,
        ):
            step()
            pause()
    except Exception:
        note(*sys.exc_info())
    (FOLDER / "seen.json").write_text(json.dumps(seen))
    os._exit(0)


QTimer.singleShot(0, tour)
