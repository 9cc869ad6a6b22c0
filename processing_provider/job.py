"""One run of a tool: its inputs as plain values and arrays, its progress, and its outputs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeedback,
)

from ..core.errors import Cancelled, UserError
from ..core.geometry.shapes import Shapes
from ..core.progress import Progress
from . import parameters as declared
from . import plugin_info
from .layers.appearance import Appearance, Style
from .layers.crs import Ground
from .layers.destinations import Destination
from .layers.outputs import Outputs
from .layers.provenance import Provenance
from .layers.read import Features
from .layers.sources import Sources
from .layers.write import Column, Records, copied_records, new_records
from .plugin_info import tr
from .values import ParameterReader, describe

_WORK = 0.9  # of the progress bar; the rest is for writing


class Job:
    """Nothing that it holds refers back to it: a cycle would keep its inputs' files open."""

    def __init__(
        self,
        tool: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        sources: Sources,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        self.tool, self.parameters, self.context = tool, parameters, context
        self.cleanup = ExitStack()
        self._whole = Progress(partial(_report, feedback), feedback.pushInfo, feedback.pushWarning)
        self.progress = self._whole.part(0, _WORK)
        self.ground = Ground(context.transformContext(), self._whole)
        self._outputs = Outputs(tool, parameters, context, self.cleanup)
        cancel_point = self._whole.part(0, 0)
        reader = ParameterReader(tool, parameters, sources, context, self.ground, cancel_point)
        self._inputs = {
            definition.name(): reader.read(definition)
            for definition in tool.parameterDefinitions()
            if not definition.isDestination()
        }
        self._chosen: dict[str, Any] = {}
        self._looks: dict[str, tuple[Style | None, dict[str, str]]] = {}

    def __enter__(self) -> Job:
        try:
            self._outputs.prepare(self._input_files())
        except BaseException:
            self.cleanup.close()
            raise
        return self

    def __exit__(self, *failure: Any) -> None:
        self.cleanup.__exit__(*failure)

    def __getitem__(self, name: str) -> Any:
        """An input as `Features`, a raster layer, a `Path`, a list or a value. None if unset."""
        return self._inputs[name]

    def record(self, name: str, value: Any) -> None:
        """Put a setting that the tool chose by itself into the outputs' metadata."""
        self._chosen[name] = value

    def wants(self, name: str) -> bool:
        return name in self._outputs.wanted

    def destination(self, name: str) -> Path | None:
        """Where an output will be. None if it is skipped, in memory or in a database."""
        file = self._outputs.files.get(name)
        return file.path if file else None

    def output_file(self, name: str) -> Destination | None:
        """The `destination` with its layer's name, for reading what an output will replace."""
        return self._outputs.files.get(name)

    def draft(self, name: str, style: Style | None = None) -> Path | None:
        """Where to write a file or raster output. None if it is skipped."""
        self._looks[name] = (style, {})
        return self._outputs.draft(name)

    def required_destination(self, name: str) -> Path:
        """The `destination` of a file or folder output that cannot be skipped."""
        return self._outputs.files[name].path

    def required_draft(self, name: str) -> Path:
        """The `draft` of a file output that cannot be skipped."""
        if path := self.draft(name):
            return path
        raise UserError(tr("Choose a file for {name}.").format(name=name))

    def write(
        self,
        name: str,
        columns: Sequence[Column],
        shapes: Shapes | None = None,
        *,
        crs: QgsCoordinateReferenceSystem | None = None,
        copy: Features | None = None,
        rows: np.ndarray | None = None,
        style: Style | None = None,
    ) -> None:
        """Write a vector output, unless it is skipped.

        `shapes` are in `crs`, by default the ground's. With `copy`, the output has that input's
        CRS and fields too, and unless `shapes` are given its geometries: of the features `rows`,
        by default all.
        """
        if not self.wants(name):
            return
        crs = self.ground.crs if crs is None else crs
        if copy is None:
            records = new_records(columns, shapes, crs)
        else:
            if shapes is not None:
                shapes = replace(shapes, xy=self.ground.transform(shapes.xy, crs, copy.crs))
            records = copied_records(columns, copy, rows, shapes)
        self.write_records(name, records, columns, style)

    def write_records(
        self, name: str, records: Records, columns: Sequence[Column], style: Style | None = None
    ) -> None:
        """Write an output that `write` cannot put together. `columns` give the aliases."""
        aliases = {field.name(): field.alias() for field in records.fields if field.alias()}
        self._looks[name] = (style, aliases | {column.name: column.alias for column in columns})
        self._outputs.write(name, records, self._whole.part(_WORK, 1))

    def publish(self) -> dict[str, str]:
        self._whole(1)
        return self._outputs.publish(self._appearance)

    def _input_files(self) -> Iterator[Destination]:
        for value in self._inputs.values():
            for item in value if isinstance(value, list) else [value]:
                item = item.layer if isinstance(item, Features) else item
                if isinstance(item, Path):
                    yield Destination(item)
                elif isinstance(item, QgsMapLayer) and (file := Destination.of_layer(item)):
                    yield file

    def _appearance(self, name: str) -> Appearance:
        shown = {k: v for k, v in self._inputs.items() if not declared.is_private(self.tool, k)}
        values = {**shown, **self._chosen}
        settings = {key: text for key, value in values.items() if (text := describe(value))}
        made = Provenance(self.tool.name(), name, plugin_info.version(), settings)
        title = self.tool.parameterDefinition(name).description()
        return Appearance(title, self.tool.shortDescription(), made, *self._looks[name])


def _report(feedback: QgsProcessingFeedback, fraction: float) -> None:
    if 100 * fraction > feedback.progress():
        feedback.setProgress(100 * fraction)
    if feedback.isCanceled():
        raise Cancelled
