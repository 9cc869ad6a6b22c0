"""A job's outputs: checked before the work, written as drafts, and published together."""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsVectorFileWriter,
)

from ...core.errors import UserError
from ...core.progress import Progress
from ...core.storage import drafts_beside
from ..plugin_info import tr
from . import geopackage
from .appearance import Appearance, ApplyOnLoad
from .destinations import Destination, cannot_write, gdal_failures, writing
from .publishing import publish
from .sidecars import style_file
from .write import BATCH, Records, file_options

BULK = 10_000  # points, from which a GeoPackage is filled by SQL
_LAYERS = ("sink", "rasterDestination")
_SPREADSHEETS = (".csv", ".tsv", ".psv", ".ods")  # in .xlsx, text is never a formula


class Outputs:
    def __init__(
        self,
        tool: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        cleanup: ExitStack,
    ) -> None:
        self._tool, self._parameters, self._context = tool, parameters, context
        self._cleanup = cleanup
        self._kinds = {d.name(): d.type() for d in tool.destinationParameterDefinitions()}
        self.wanted = {name for name in self._kinds if self._text(name)}
        self.files: dict[str, Destination] = {}
        self._drafts: dict[str, Path] = {}
        self._results: dict[str, str] = {}

    def prepare(self, inputs: Iterable[Destination]) -> None:
        """Refuse now, and not after the work, what cannot or must not be written."""
        inputs = list(inputs)
        for name in filter(self.wanted.__contains__, self._kinds):
            destination = self._locate(name)
            if destination is None:
                continue
            if destination.layer and any(map(destination.overlaps, self.files.values())):
                destination.layer = name.lower()  # several outputs may share a GeoPackage
            if any(map(destination.overlaps, [*inputs, *self.files.values()])):
                raise UserError(
                    tr(
                        "The output {name} would overwrite {path}, which this run also uses. "
                        "Choose another file."
                    ).format(name=name, path=destination.path)
                )
            self.files[name] = destination
            try:
                self._reserve(name, destination)
            except OSError as error:
                raise cannot_write(destination.path, error.strerror) from None

    def draft(self, name: str) -> Path | None:
        return self._drafts.get(name)

    def write(self, name: str, records: Records, progress: Progress) -> None:
        draft = self._drafts.get(name)
        if draft is None:
            self._fill(name, self._open_sink(name, records), records, progress)
            return
        if draft.suffix.lower() in (*_SPREADSHEETS, ".xlsx"):
            records = records.with_coordinates(self._context.transformContext())
        if draft.suffix.lower() in _SPREADSHEETS:
            records = records.without_formulas()
        file = self.files[name]
        with writing(file.path):
            if not (file.layer and records.points and records.count >= BULK):
                self._fill(name, self._open_file(name, draft, records), records, progress)
                return
            progress(0)
            self._open_file(name, draft, records, "SPATIAL_INDEX=NO")  # and closes it
            try:
                geopackage.fill(draft, file.layer, records.fields.names(), records.points())
            except sqlite3.Error as error:
                raise cannot_write(file.path, error) from error

    def publish(self, appearance_of: Callable[[str], Appearance]) -> dict[str, str]:
        finished = [name for name, draft in self._drafts.items() if draft.exists()]
        for name in finished:
            self._check(name)  # again, as a file may have been opened or reviewed meanwhile
        sidecars = {name: self._sidecar(name, finished) for name in finished}
        publish([(self._drafts[name], self.files[name]) for name in finished])
        self._results.update({name: self.files[name].uri() for name in finished})
        for name, result in self._results.items():
            if self._kinds[name] in _LAYERS:
                self._present(name, result, appearance_of(name), sidecars.get(name))
        return self._results

    def _check(self, name: str) -> None:
        self.files[name].check_writable()
        carries_review = self._tool.parameterDefinition(name).metadata().get("carries_review")
        if self._kinds[name] == "sink" and not carries_review:
            self.files[name].check_unreviewed()

    def _sidecar(self, name: str, finished: list[str]) -> Path:
        layers = [other for other in finished if self._kinds[other] in _LAYERS]
        return style_file(self.files[name].path, [self.files[other].path for other in layers])

    def _value(self, name: str) -> Any:
        value = self._parameters.get(name)
        return self._tool.parameterDefinition(name).defaultValue() if value is None else value

    def _text(self, name: str) -> str:
        value = self._value(name)
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = value.sink
        if isinstance(value, QgsProperty):
            value = value.valueAsString(self._context.expressionContext())[0]
        return str(value or "")

    def _locate(self, name: str) -> Destination | None:
        """The output's file; None where QGIS's own sink serves: memory, databases, appending."""
        text, value = self._text(name), self._value(name)
        if self._kinds[name] != "sink":
            path = self._tool.parameterAsFileOutput({name: text}, name, self._context)
            return Destination(Path(path).absolute())
        appends = isinstance(value, QgsProcessingOutputLayerDefinition) and value.useRemapping()
        is_temporary = text == QgsProcessing.TEMPORARY_OUTPUT
        return None if appends or is_temporary else Destination.of_sink(text)

    def _reserve(self, name: str, destination: Destination) -> None:
        if self._kinds[name] == "folderDestination":
            destination.path.mkdir(parents=True, exist_ok=True)
            self._results[name] = str(destination.path)
            return
        folder = self._cleanup.enter_context(drafts_beside(destination.path))
        self._check(name)
        self._drafts[name] = folder / destination.path.name

    def _open_sink(self, name: str, records: Records) -> QgsFeatureSink:
        fields = QgsFields()
        for field in map(QgsField, records.fields):
            field.setAlias("")  # a scratch layer warns of each; the appearance puts them back
            fields.append(field)
        sink, self._results[name] = self._tool.parameterAsSink(
            self._parameters, name, self._context, fields, records.wkb_type, records.crs
        )
        return sink

    def _open_file(
        self, name: str, draft: Path, records: Records, *layer_options: str
    ) -> QgsFeatureSink:
        options = file_options(draft, self.files[name].layer or "", records.fields, *layer_options)
        transforms = self._context.transformContext()
        writer = QgsVectorFileWriter.create(
            str(draft), records.fields, records.wkb_type, records.crs, transforms, options
        )
        if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
            raise cannot_write(self.files[name].path, writer.errorMessage())
        return writer

    def _fill(self, name: str, sink: QgsFeatureSink, records: Records, progress: Progress) -> None:
        try:
            for done, batch in enumerate(records.batches()):
                progress(done * BATCH / records.count)
                if not sink.addFeatures(batch, QgsFeatureSink.Flag.FastInsert):
                    raise cannot_write(self._text(name), sink.lastError())
            if not sink.flushBuffer():
                raise cannot_write(self._text(name), sink.lastError())
        finally:
            del sink  # closes the file, which a traceback would keep open

    def _name_given(self, name: str) -> str | None:
        """What the user called an output, which tells the rows of a batch apart."""
        file = self.files[name]
        is_temporary = Path(QgsProcessingUtils.tempFolder()) in file.path.parents
        return None if is_temporary else file.layer or file.path.stem

    def _present(
        self, name: str, result: str, appearance: Appearance, sidecar: Path | None
    ) -> None:
        is_raster = self._kinds[name] == "rasterDestination"
        value = self._value(name)
        if sidecar:
            with gdal_failures():  # QGIS prints a harmless one as it closes a GeoPackage
                appearance.save(self.files[name].open(is_raster), sidecar)
            if isinstance(value, QgsProcessingOutputLayerDefinition) and value.destinationProject:
                hints = QgsProcessingUtils.LayerHint
                details = QgsProcessingContext.LayerDetails(
                    value.destinationName or self._name_given(name) or appearance.title,
                    value.destinationProject,
                    name,
                    hints.Raster if is_raster else hints.Vector,
                )
                self._context.addLayerToLoadOnCompletion(result, details)
        elif (layer := self._context.temporaryLayerStore().mapLayer(result)) is not None:
            appearance.apply(layer)
        if self._context.willLoadLayerOnCompletion(result):
            details = self._context.layerToLoadOnCompletionDetails(result)
            details.setPostProcessor(ApplyOnLoad(appearance))
