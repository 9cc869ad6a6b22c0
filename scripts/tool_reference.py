"""Writes docs/tools.md from the tools themselves: `scripts/with-qgis -m scripts.tool_reference`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from qgis.core import Qgis

from .imports import ROOT
from .qgis_session import start

PAGE = ROOT / "docs" / "tools.md"
INTRODUCTION = """\
# Tool reference

Generated from the tools by `scripts/with-qgis -m scripts.tool_reference`. Call a tool as
`streettrees:ID`. Distances are metres on the ground, whatever a layer's CRS. Parameters marked †
are under Advanced in the dialog. [Layers and files](layers.md) says what holds for all tools.
"""


def reference() -> str:
    provider = start()[1].provider
    from street_trees.processing_provider.tool import Group, Tool

    tools = [tool for tool in provider.algorithms() if isinstance(tool, Tool)]
    tools.sort(key=lambda tool: (list(Group).index(tool.GROUP), tool.ID))
    lines = [INTRODUCTION, "| Tool | Group | Purpose |", "|---|---|---|"]
    lines += [f"| [`{t.ID}`](#{t.ID}) | {t.group()} | {t.shortDescription()} |" for t in tools]
    return "\n".join([*lines, *(line for tool in tools for line in _section(tool))]) + "\n"


def _section(tool: Any) -> Iterator[str]:
    needs = " Needs the vision runtime." if tool.NEEDS_RUNTIME else ""
    yield f"\n## {tool.ID}\n\n**{tool.TITLE}.**{needs}\n"
    yield "\n\n".join(tool.paragraphs())
    yield "\n| Parameter | Meaning | Default |\n|---|---|---|"
    for parameter in tool.parameterDefinitions():
        advanced = " †" if parameter.flags() & Qgis.ProcessingParameterFlag.Advanced else ""
        yield f"| `{parameter.name()}`{advanced} | {_meaning(parameter)} | {_default(parameter)} |"
    for output in tool.outputDefinitions():
        if tool.parameterDefinition(output.name()) is None:
            yield f"| `{output.name()}` | Result: {output.description()}. | |"


def _meaning(parameter: Any) -> str:
    text = f"{'Output: ' * parameter.isDestination()}{parameter.description()}"
    if parameter.type() == "enum":
        text += f": {', '.join(f'`{option}`' for option in parameter.options())}"
    return " ".join(f"{text}. {parameter.help()}".split()).replace("|", r"\|")


def _default(parameter: Any) -> str:
    value = parameter.defaultValue()
    if value is None or value == "":
        return "none" if parameter.flags() & Qgis.ProcessingParameterFlag.Optional else "required"
    if parameter.isDestination():
        return "temporary"
    return f"`{', '.join(value) if isinstance(value, list) else value}`"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
