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


def joined_notes(first: str | None, second: str | None) -> str | None:
    """Both, unless one holds the other.

    >>> joined_notes("Leaning", "Staked"), joined_notes("Leaning", "Leaning badly")
    ('Leaning; Staked', 'Leaning badly')
    """
    first, second = str(first or ""), str(second or "")
    both = first if second in first else second if first in second else f"{first}; {second}"
    return both or None
