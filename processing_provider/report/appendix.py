"""A report's sources, and how each of its layers was made."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.core import QgsMapLayer, QgsProcessingProvider

from ...core.report.page import Html, table, tag
from ..inputs.inventory import AUTOMATIC
from ..layers.provenance import Provenance
from ..plugin_info import tr

WORDS = {"True": tr("yes"), "False": tr("no")}


def appendix(
    provider: QgsProcessingProvider, layers: Sequence[QgsMapLayer], sources: list[str]
) -> Html:
    """Layers from one run of a tool are described together."""
    runs: dict[object, tuple[Provenance | None, list[str]]] = {}
    for layer in layers:
        made = Provenance.of(layer)
        run = made and (made.tool, tuple(made.settings.items()))
        name = layer.metadata().title() if made else ""
        runs.setdefault(run, (made, []))[1].append(name or layer.name())
    parts = [_method(provider, made, names) for made, names in runs.values()]
    if sources:
        parts[:0] = [tag("h3", tr("Sources")), tag("p", "; ".join(sources), class_="method")]
    return tag("section", tag("h2", tr("Appendix: method and settings")), *parts, class_="appendix")


def _method(provider: QgsProcessingProvider, made: Provenance | None, names: list[str]) -> Html:
    tool = made and provider.algorithm(made.tool)
    if not made or not tool:
        unknown = tr("The layer “{0}” does not record how it was made.")
        return tag("p", " ".join(map(unknown.format, names)), class_="method")
    known = [*tool.outputDefinitions(), *tool.parameterDefinitions()]
    written = {definition.name() for definition in tool.destinationParameterDefinitions()}
    labels = {d.name(): d.description() for d in known if d.name() not in written}
    settings = [
        (labels[name], WORDS.get(value, value))
        for name, value in made.settings.items()
        if name in labels and not (name.endswith("DBH_UNIT") and value == AUTOMATIC)  # not read
    ]
    return tag(
        "div",
        tag("h3", f"{tool.displayName()} (Street Trees {made.version})"),
        tag("p", " ".join(tool.paragraphs()[:2])),
        table([tr("Setting"), tr("Value")], settings),
        class_="together method",
    )
