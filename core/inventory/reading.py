"""An inventory's table, read as trees: one value for each of its rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .fields import Fields
from .headings import is_status
from .names.rows import Names
from .names.taxa import Taxa, whole_name
from .parks import PARK, STREET, setting_of
from .status.reasons import NOT_TREE, REASONS, REMOVED, is_in_use, reason_of, says_living
from .status.verdicts import LIVING, Verdicts, any_left_out, as_code, state_of
from .table import Table
from .words import NO, heading, plain

__all__ = ["LIVING", "Choices", "Reading"]

EVERY_ROW = "*"


@dataclass(frozen=True)
class Choices:
    """What the user settles. Whatever is None is found."""

    name_field: str | None = None
    species_field: str | None = None
    status_field: str | None = None
    keep: str | None = None  # names and statuses that are living trees, or `EVERY_ROW`
    leave_out: str | None = None

    @property
    def keeps_all(self) -> bool:
        return (self.keep or "").strip() == EVERY_ROW


class Reading:
    """Which rows are living trees, and which of those stand in parks."""

    def __init__(self, table: Table, rows: int, choices: Choices) -> None:
        self._table, self._rows, self._choices = table, rows, choices
        self._fields = Fields(table)
        self.names = Names(self._fields, rows, choices.name_field, choices.species_field)
        self._judge = Verdicts(self._fields, self.names, rows, choices.status_field)

    @cached_property
    def _verdicts(self) -> dict[str, np.ndarray]:
        """The state that each field gives each row."""
        choices, judge = self._choices, self._judge
        if choices.keeps_all and not choices.leave_out:
            return {}
        self._fields.load()
        columns = self.names.columns | judge.statuses
        said = {field: judge.said_by(field) for field in columns}
        verdicts = {f: self._overruled(said[f], texts) for f, texts in columns.items()}
        if not choices.status_field and not choices.keeps_all:
            verdicts |= self._by_remarks(said) | judge.flags()
            verdicts |= self._by_dates_of_removal(verdicts)
        return {field: state for field, state in verdicts.items() if any_left_out(state)}

    @property
    def deciding_fields(self) -> list[str]:
        """The fields by which rows are left out."""
        return list(self._verdicts)

    @property
    def status_field(self) -> str | None:
        """The field of statuses that was chosen, or that leaves rows out."""
        deciding = (field for field in self._judge.statuses if field in self._verdicts)
        return self._choices.status_field or next(deciding, None)

    @property
    def unread_codes(self) -> dict[str, Taxa]:
        """The living rows' statuses, where they are codes that differ and are not all known."""
        if self._choices.leave_out or self._choices.keeps_all:
            return {}
        unread = {}
        for field, texts in self._judge.statuses.items():
            if heading(field).endswith("status"):
                codes = texts.take(self.state == LIVING).renamed(str.strip)
                known = self._judge.code_meanings(field)
                if len(codes.names) > 1 and all(map(as_code, codes.names)):
                    unread[field] = codes.take(~codes.renamed(plain).where(known.__contains__))
        return {field: codes for field, codes in unread.items() if len(codes.names)}

    @property
    def never_measured(self) -> Taxa:
        """The names and statuses whose rows were left out, although no word of them says why."""
        found, typed = np.full(self._rows, "", object), _typed(self._choices.leave_out)
        for field, texts in (self._judge.statuses | self.names.columns).items():
            if field in self._verdicts:
                strange = texts.where(
                    lambda text: not reason_of(text, of_the_row=True) and plain(text) not in typed
                )
                strange &= self._verdicts[field] == REASONS.index(NOT_TREE)
                found[strange] = texts.names[texts.code[strange]]
        return Taxa.of(found[found != ""])

    @cached_property
    def state(self) -> np.ndarray:
        """`LIVING` or an index into `REASONS`. Where fields disagree, the first reason holds."""
        state = np.full(self._rows, len(REASONS))
        for verdict in self._verdicts.values():
            state = np.where(verdict == LIVING, state, np.minimum(state, verdict))
        return np.where(state == len(REASONS), LIVING, state)

    @cached_property
    def park(self) -> tuple[str | None, np.ndarray]:
        """The field that tells park trees from street trees, if any, and the rows in parks."""
        best: tuple[int, str | None, np.ndarray] = (0, None, np.zeros(self._rows, bool))
        for field, texts in self._table.columns(self._fields.park_names).items():
            in_park = texts.where(_names_a_park)
            if in_park.any() and not in_park.all():
                best = (0, field, in_park)
        for field, texts in self._table.columns(self._fields.settings).items():
            settings = texts.renamed(lambda text: setting_of(text) or "")
            told = settings.counts().sum()
            if len(settings.names) == 2 and told > max(best[0], texts.where(str.strip).sum() / 2):
                best = (told, field, settings.where(PARK.__eq__))
        return best[1:]

    def _overruled(self, state: np.ndarray, texts: Taxa) -> np.ndarray:
        keep, leave_out = _typed(self._choices.keep), _typed(self._choices.leave_out)
        if not keep and not leave_out:
            return state
        left_out = texts.where(lambda text: plain(text) in leave_out)
        kept = self._choices.keeps_all or texts.where(lambda text: plain(text) in keep)
        state = np.where(kept & ~left_out, LIVING, state)
        return np.where(left_out & (state == LIVING), REASONS.index(NOT_TREE), state)

    def _by_remarks(self, said: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """Remarks count for the rows of which no name or status has spoken."""
        rows = np.ones(self._rows, bool)
        for state in said.values():
            rows &= state == LIVING
        return {
            field: self._overruled(self._judge.remarked_by(field, rows), texts)
            for field, texts in self._table.columns(self._fields.remarks).items()
        }

    def _by_dates_of_removal(self, verdicts: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """A replanted site may keep its date, so a status that is kept up may vouch for a tree."""
        if not self._judge.removed:
            return {}
        settled, keep = np.zeros(self._rows, bool), _typed(self._choices.keep)
        for field, state in verdicts.items():
            settled |= state != LIVING
            if (texts := self._judge.statuses.get(field)) is not None:
                settled |= texts.where(lambda text: plain(text) in keep)
                if any_left_out(state) and is_status(field):
                    settled |= texts.where(lambda text: says_living(text) and not is_in_use(text))
        removed = {field: rows & ~settled for field, rows in self._judge.removed.items()}
        return {field: state_of(rows, REMOVED) for field, rows in removed.items() if rows.any()}


def _typed(values: str | None) -> set[str]:
    """A list as the user typed it. Semicolons part values that hold commas."""
    return set(map(plain, (values or "").split(";" if ";" in (values or "") else ","))) - {""}


def _names_a_park(text: str) -> bool:
    return bool(whole_name(text)) and plain(text) not in NO and setting_of(text) != STREET
