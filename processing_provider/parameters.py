"""Short ways to declare a tool's parameters and outputs.

Each takes a name and a label, and the keywords `help`, `optional` and `advanced`. The value of a
`private` one stays out of the outputs' metadata.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis.core import (
    Qgis,
    QgsProcessing,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterAuthConfig,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDateTime,
    QgsProcessingParameterEnum,
    QgsProcessingParameterExtent,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

from .plugin_info import tr

Kind = Qgis.ProcessingSourceType
POINTS, LINES, POLYGONS = Kind.VectorPoint, Kind.VectorLine, Kind.VectorPolygon
ANY_GEOMETRY, TABLE = Kind.VectorAnyGeometry, Kind.Vector
_FILE_LIST = f"{__name__.partition('.')[0]}.ui.file_list.FileListWrapper"  # only dialogs load it


def _finish(
    parameter: Parameter,
    help: str = "",
    optional: bool = False,
    advanced: bool = False,
    private: bool = False,
) -> Parameter:
    parameter.setHelp(help)
    parameter.setMetadata({**parameter.metadata(), "private": private})
    if optional:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Optional)
    if advanced:
        parameter.setFlags(parameter.flags() | Qgis.ProcessingParameterFlag.Advanced)
    return parameter


def is_private(tool: Any, name: str) -> bool:
    return bool(tool.parameterDefinition(name).metadata().get("private"))


def layer(name: str, label: str, *kinds: Any, **options: Any) -> Parameter:
    return _finish(QgsProcessingParameterFeatureSource(name, label, list(kinds)), **options)


def layers(name: str, label: str, kind: Any = Kind.MapLayer, **options: Any) -> Parameter:
    """Several layers. The job gives a list, with `Features` for each vector layer."""
    return _finish(QgsProcessingParameterMultipleLayers(name, label, kind), **options)


def raster(name: str, label: str, **options: Any) -> Parameter:
    return _finish(QgsProcessingParameterRasterLayer(name, label), **options)


def field(name: str, label: str, of: str, default: str | None = None, **options: Any) -> Parameter:
    """A field of the layer parameter `of`. Any type will do, as numbers may be stored as text."""
    return _finish(QgsProcessingParameterField(name, label, default, of), **options)


def number(
    name: str,
    label: str,
    default: float | None,
    minimum: float | None = None,
    maximum: float | None = None,
    **options: Any,
) -> Parameter:
    """A real number. Without a default it is optional."""
    kind = Qgis.ProcessingNumberParameterType.Double
    parameter = QgsProcessingParameterNumber(name, label, kind, default, default is None)
    if minimum is not None:
        parameter.setMinimum(minimum)
    if maximum is not None:
        parameter.setMaximum(maximum)
    parameter.setMetadata({"widget_wrapper": {"decimals": 2}})
    return _finish(parameter, **options)


def integer(name: str, label: str, default: int | None, *limits: int, **options: Any) -> Parameter:
    """As `number`, but whole."""
    parameter = number(name, label, default, *limits, **options)
    parameter.setDataType(Qgis.ProcessingNumberParameterType.Integer)
    parameter.setMetadata({})
    return parameter


def choice(name: str, label: str, choices: Iterable[str], **options: Any) -> Parameter:
    """One of some fixed strings. The first is the default."""
    names = list(choices)
    parameter = QgsProcessingParameterEnum(
        name, label, names, defaultValue=names[0], usesStaticStrings=True
    )
    return _finish(parameter, **options)


def choices(
    name: str, label: str, choices: Iterable[str], default: list[str], **options: Any
) -> Parameter:
    """Any number of some fixed strings."""
    parameter = QgsProcessingParameterEnum(
        name, label, list(choices), True, default, optional=True, usesStaticStrings=True
    )
    return _finish(parameter, **options)


def day(name: str, label: str, **options: Any) -> Parameter:
    kind = Qgis.ProcessingDateTimeParameterDataType.Date
    return _finish(QgsProcessingParameterDateTime(name, label, kind), **options)


def extent(name: str, label: str, **options: Any) -> Parameter:
    """The job gives an `Area`."""
    return _finish(QgsProcessingParameterExtent(name, label), **options)


def authentication(name: str, label: str, **options: Any) -> Parameter:
    """The id of a configuration in QGIS's authentication store."""
    parameter = QgsProcessingParameterAuthConfig(name, label)
    return _finish(parameter, optional=True, private=True, **options)


def switch(name: str, label: str, default: bool, **options: Any) -> Parameter:
    return _finish(QgsProcessingParameterBoolean(name, label, default), **options)


def text(name: str, label: str, default: str | None = None, **options: Any) -> Parameter:
    return _finish(QgsProcessingParameterString(name, label, default), **options)


def file(name: str, label: str, file_filter: str = "", **options: Any) -> Parameter:
    return _finish(QgsProcessingParameterFile(name, label, fileFilter=file_filter), **options)


def files(name: str, label: str, **options: Any) -> Parameter:
    parameter = QgsProcessingParameterMultipleLayers(name, label, Kind.File)
    parameter.setMetadata({"widget_wrapper": {"class": _FILE_LIST}})
    return _finish(parameter, **options)


def folder(name: str, label: str, **options: Any) -> Parameter:
    behaviour = Qgis.ProcessingFileParameterBehavior.Folder
    return _finish(QgsProcessingParameterFile(name, label, behaviour), **options)


def detector() -> Parameter:
    text = tr("One that you trained, or an ultralytics YOLO. By default the built-in.")
    return file("DETECTOR", tr("Detector"), help=text, optional=True, advanced=True)


def scheduler() -> Parameter:
    return text(
        "SCHEDULER",
        tr("Dask scheduler address"),
        help=tr(
            "Spreads the files over your own cluster, such as tcp://host:8786. Its workers need "
            "the streettrees package and the models, and must see the files under the same paths."
        ),
        optional=True,
        advanced=True,
        private=True,
    )


def _destination(parameter: Parameter, on_request: bool = False, **options: Any) -> Parameter:
    """Unless it is optional, it defaults to a temporary output. `on_request` starts as skipped."""
    parameter.setCreateByDefault(not on_request)
    optional = options.pop("optional", on_request)
    if not optional:
        parameter.setDefaultValue(QgsProcessing.TEMPORARY_OUTPUT)
    return _finish(parameter, optional=optional, **options)


def layer_output(
    name: str, label: str, kind: Any, carries_review: bool = False, **options: Any
) -> Parameter:
    """Only one that `carries_review` over, by the tool's own care, may replace reviewed trees."""
    parameter = QgsProcessingParameterFeatureSink(name, label, kind)
    parameter.setMetadata({"carries_review": carries_review})
    return _destination(parameter, **options)


def raster_output(name: str, label: str, **options: Any) -> Parameter:
    return _destination(QgsProcessingParameterRasterDestination(name, label), **options)


def file_output(name: str, label: str, file_filter: str, **options: Any) -> Parameter:
    return _destination(QgsProcessingParameterFileDestination(name, label, file_filter), **options)


def report_output(name: str = "REPORT", **options: Any) -> Parameter:
    return file_output(name, tr("Report"), "HTML files (*.html)", **options)


def folder_output(name: str, label: str, **options: Any) -> Parameter:
    return _destination(QgsProcessingParameterFolderDestination(name, label), **options)


def number_output(name: str, label: str) -> QgsProcessingOutputNumber:
    return QgsProcessingOutputNumber(name, label)


def text_output(name: str, label: str) -> QgsProcessingOutputString:
    return QgsProcessingOutputString(name, label)
