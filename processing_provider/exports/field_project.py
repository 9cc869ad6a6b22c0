"""The QGIS project of a field visit: a map of the stops, and a form with each tree's picture."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    Qgis,
    QgsAttributeEditorField,
    QgsCoordinateReferenceSystem,
    QgsDefaultValue,
    QgsEditorWidgetSetup,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProject,
    QgsReferencedRectangle,
    QgsSingleSymbolRenderer,
    QgsTextFormat,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtXml import QDomDocument

from ...core import schema
from ...core.change import statuses
from ..change.compared_trees import ALIASES
from ..inputs.tree_records import SENT
from ..layers.destinations import cannot_write
from ..plugin_info import tr
from ..styles.counted import picture_tip, text_expression
from ..styles.legend import DARK_GREY, GREY, Entry, by_rules, colours
from .crew_sheet import STOP
from .entries import CONDITIONS, ENTRIES, MAX_DBH_CM

NULL = "{2839923C-8B7D-419E-B84B-CA2FE9B80EC7}"  # how a value map spells it
ENTERED = (schema.REVIEW, *ENTRIES)
FORM = (STOP, statuses.ASSET_ID, schema.STATUS, schema.PHOTO, *ENTERED, schema.DATE, schema.CREDIT)
LABELS = {**ALIASES, STOP: tr("Stop"), schema.REVIEW: tr("Found")}


def write_project(path: Path, layers: Path, crs: QgsCoordinateReferenceSystem) -> None:
    """All its paths are relative, and it has no base map, so it fetches nothing."""
    project = QgsProject()
    project.setFileName(str(path))
    project.setFilePathStorage(Qgis.FilePathType.Relative)
    project.setCrs(crs)
    project.setTitle(tr("Street trees to check"))
    project.writeProject.connect(lambda document: _without_user_name(project, document))

    trees = QgsVectorLayer(f"{layers}|layername=trees", tr("Trees"), "ogr")
    walk = QgsVectorLayer(f"{layers}|layername=walk", tr("Order of the stops"), "ogr")
    _style(trees)
    _form(trees)
    dashes = QgsLineSymbol.createSimple({"color": DARK_GREY, "line_style": "dash", "width": "0.3"})
    walk.setRenderer(QgsSingleSymbolRenderer(dashes))
    walk.setReadOnly(True)
    project.addMapLayers([trees, walk])
    extent = trees.extent()
    extent.grow(
        max(extent.width(), extent.height()) / 10 or (0.001 if trees.crs().isGeographic() else 50)
    )
    project.viewSettings().setDefaultViewExtent(QgsReferencedRectangle(extent, trees.crs()))
    try:
        if not project.write():
            raise cannot_write(path, project.error())
    finally:
        project.clear()  # which closes the GeoPackage


def _without_user_name(project: QgsProject, document: QDomDocument) -> None:
    """QGIS fills it in as it begins to write, and writes the metadata last."""
    metadata = project.metadata()
    metadata.setAuthor("")
    project.setMetadata(metadata)
    for name in ("saveUser", "saveUserFull"):
        document.documentElement().removeAttribute(name)


def _style(trees: QgsVectorLayer) -> None:
    _, bad, _, good, _ = colours()
    entered = f'("{schema.REVIEW}" IS NOT NULL OR "{SENT}" IS NULL)'
    entries = [
        Entry(f'"{STOP}" IS NOT NULL AND NOT {entered}', tr("To check"), bad),
        Entry(entered, tr("Checked or added"), good),
        Entry("ELSE", tr("Other trees"), GREY),
    ]
    by_rules(trees, entries)
    rules = trees.renderer().rootRule().children()
    for rule, entry, shape, size in zip(rules, entries, ("circle", "square", "circle"), "542"):
        look = {"name": shape, "color": entry.colour, "size": size, "outline_color": "white"}
        rule.setSymbol(QgsMarkerSymbol.createSimple(look))
    labels, text = QgsPalLayerSettings(), QgsTextFormat()
    text.setSize(11)
    text.buffer().setEnabled(True)
    labels.fieldName, labels.dist = STOP, 2.5
    labels.setFormat(text)
    trees.setLabeling(QgsVectorLayerSimpleLabeling(labels))
    trees.setLabelsEnabled(True)
    trees.setDisplayExpression(f'concat("{STOP}" || \': \', "{schema.SPECIES}")')
    picture_tip(trees, text_expression(trees, schema.SPECIES))


def _form(trees: QgsVectorLayer) -> None:
    found = {"": NULL, tr("The tree stands"): schema.ACCEPTED, tr("No tree here"): schema.REJECTED}
    conditions = {"": NULL, **{label: value for value, label in CONDITIONS.items()}}
    picture = {"DocumentViewer": 1, "DocumentViewerHeight": 320, "RelativeStorage": 1}
    widgets = {
        schema.PHOTO: ("ExternalResource", {**picture, "FileWidget": False}),
        schema.REVIEW: ("ValueMap", {"map": [{label: value} for label, value in found.items()]}),
        schema.CONDITION: ("ValueMap", {"map": [{k: value} for k, value in conditions.items()]}),
        schema.DBH_CM: (
            "Range",
            {"AllowNull": True, "Min": 0.0, "Max": float(MAX_DBH_CM), "Precision": 1},
        ),
        SENT: ("Hidden", {}),
    }
    fields, form = trees.fields(), trees.editFormConfig()
    for name, (kind, settings) in widgets.items():
        trees.setEditorWidgetSetup(fields.indexOf(name), QgsEditorWidgetSetup(kind, settings))
    new_id = QgsDefaultValue("'f' || left(uuid('Id128'), 11)")  # known again, though it be moved
    trees.setDefaultValueDefinition(fields.indexOf(schema.TREE_ID), new_id)
    form.setLayout(Qgis.AttributeFormLayout.DragAndDrop)
    page = form.invisibleRootContainer()
    page.clear()
    for name in FORM:
        page.addChildElement(QgsAttributeEditorField(name, fields.indexOf(name), page))
    for place, name in enumerate(fields.names()):
        form.setReadOnly(place, name not in ENTERED)
    trees.setEditFormConfig(form)
    for name in FORM:
        trees.setFieldAlias(fields.indexOf(name), LABELS[name])
