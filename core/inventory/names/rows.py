"""Each row's name, from whichever of an inventory's fields hold names."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from .. import fields, headings
from .taxa import Identified, Taxa, genus_of, with_epithet


class Names:
    """The fields that the user did not choose are found."""

    def __init__(
        self, found: fields.Fields, rows: int, chosen: str | None, epithets: str | None
    ) -> None:
        self._fields, self._table, self._rows = found, found.table, rows
        self._chosen, self._epithets = chosen, epithets

    @cached_property
    def columns(self) -> dict[str, Taxa]:
        """The fields of names, the best first."""
        chosen = [self._chosen] if self._chosen else []
        columns = self._table.columns([*chosen, *self._fields.names])
        ranked = fields.best_names(columns) if len(columns) > 1 else columns
        return {field: columns[field] for field in [*chosen, *ranked]}

    @property
    def field(self) -> str | None:
        return next(iter(self.columns), None)

    @cached_property
    def spellings(self) -> Taxa:
        """Each row's name as typed, completed from the other fields unless the user chose one."""
        if self.field is None:
            return Taxa(np.zeros(self._rows, int), np.array([""], object))
        names, epithets = self.columns[self.field], self._epithets
        if not self._chosen:
            epithets = epithets or fields.epithet_field(self.columns, self.field)
        if epithets:
            names = names.joined(self._table.columns([epithets])[epithets], with_epithet)
        if self._chosen:
            return names
        for field, others in self.columns.items():
            if field not in (self.field, epithets) and headings.is_of_names(field):
                names = names.joined(others, _first_with_genus)
        return names

    @cached_property
    def identified(self) -> Identified:
        return Identified.of(self.spellings)


def _first_with_genus(name: str, other: str) -> str:
    return other if not genus_of(name) and (genus_of(other) or not name.strip()) else name
