"""What a reviewer or a crew can enter about a tree."""

from __future__ import annotations

from ...core import schema
from ..plugin_info import tr

ENTRIES = {
    schema.SPECIES: tr("Species"),
    schema.DBH_CM: tr("Diameter (cm)"),
    schema.CONDITION: tr("Condition"),
    schema.NOTE: tr("Note"),
}
CONDITIONS = {"good": tr("good"), "fair": tr("fair"), "poor": tr("poor"), "dead": tr("dead")}
MAX_DBH_CM = 1000
