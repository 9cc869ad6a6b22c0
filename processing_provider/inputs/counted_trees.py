"""Telling a drive's trees, which stand only where a camera looked, from an inventory's."""

from __future__ import annotations

import re

from ...core import schema
from ...core.change.statuses import COMPARED_TREES
from ..layers.provenance import Provenance
from ..layers.read import Features

# Inventories have fields of these names too, but not with such values.
COUNTED_VALUES = {
    schema.TREE_ID: r"t(?!\d+$)[0-9a-f]{9}",
    schema.COUNTER: r"[a-z]+-\d+/[0-9a-f]{12}",
}
MEASURED_TREES = schema.LayerKind(schema.POINTS, (schema.OFFSET_M, schema.ERROR_M))


def are_counted(trees: Features) -> bool:
    """Whether these are a drive's trees, by any trace of the count that the layer has kept."""
    if trees.are(schema.COUNTED_TREES) or trees.are(MEASURED_TREES):
        return True
    if trees.are(COMPARED_TREES):  # which keep the count's ids
        return False
    for name, pattern in COUNTED_VALUES.items():
        texts = trees.sample[field] if (field := trees.find(name)) else []
        if 2 * sum(bool(re.fullmatch(pattern, text)) for text in texts) > len(texts):
            return True
    made = Provenance.of(trees.layer)
    return made is not None and made.tool == "counttrees"
