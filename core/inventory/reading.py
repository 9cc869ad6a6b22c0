"""An inventory's table, read as trees: one value for each of its rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from . import evidence, fields
from .names import Names
from .parks import PARK, STREET, setting_of
from .sizes import sizes_of
from .status import EMPTY_SITES, NOT_TREE, REASONS, REMOVED, STUMP, doubtful_reason, reason_of
from .taxa import Taxa, genus_of, whole_name
from .words import heading, plain

LIVING = -1  # else a row's state is the index of its reason
EVERY_ROW = "*"
LONGEST_CODE = 3  # letters
_EMPTY_SITES = [*map(REASONS.index, EMPTY_SITES)]
_YES = {"1", "y", "yes", "true", "t", "x", "j", "ja", "oui", "si", "sim"}
_NO = {"", "0", "n", "no", "false", "f", "nein", "nee", "non", "nao"}
_YEAR = re.compile(r"(?<![\d.])(19[5-9]\d|20\d\d)(?!\d)|(?<=\.)(19[5-9]\d|20\d\d)$")
_OSM_KINDS = ("natural", "fclass")  # as OpenStreetMap and Geofabrik say what a point is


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

    def __init__(self, table: fields.Table, rows: int, choices: Choices) -> None:
        self._table, self._rows, self._choices = table, rows, choices
        self.names = Names(table, rows, choices.name_field, choices.species_field)

    @cached_property
    def _status_columns(self) -> dict[str, Taxa]:
        chosen = self._choices.status_field
        return self._table.columns([chosen] if chosen else fields.status_fields(self._table))

    @cached_property
    def _verdicts(self) -> dict[str, np.ndarray]:
        """The state that each field gives each row."""
        choices, table = self._choices, self._table
        if choices.keeps_all and not choices.leave_out:
            return {}
        table.load(fields.telling_fields(table))
        columns = self.names.columns | self._status_columns
        verdicts = {
            field: self._overruled(self._said_by(field), columns[field]) for field in columns
        }
        if not choices.status_field and not choices.keeps_all:
            verdicts |= self._osm_kinds() | self._flags()
            # A replanted site may keep its date of removal, so statuses come first.
            if not any(_any_left_out(verdicts[field]) for field in self._status_columns):
                verdicts |= {f: _state(past, REMOVED) for f, past in self._removal_dates.items()}
        return {field: state for field, state in verdicts.items() if _any_left_out(state)}

    @property
    def deciding_fields(self) -> list[str]:
        """The fields by which rows are left out."""
        return list(self._verdicts)

    @property
    def status_field(self) -> str | None:
        """The field of statuses that was chosen, or that leaves rows out."""
        deciding = (field for field in self._status_columns if field in self._verdicts)
        return self._choices.status_field or next(deciding, None)

    @property
    def unread_codes(self) -> dict[str, Taxa]:
        """The living rows' statuses, where they are codes such as A and R that differ."""
        if self._choices.leave_out or self._choices.keeps_all:
            return {}
        codes = {
            field: texts.take(self.state == LIVING).renamed(str.strip)
            for field, texts in self._status_columns.items()
            if heading(field).endswith("status")
        }
        return {f: c for f, c in codes.items() if len(c.names) > 1 and all(map(_as_code, c.names))}

    @property
    def never_measured(self) -> Taxa:
        """The names whose rows were left out, although no word of them says why."""
        verdict = self._verdicts.get(self.names.field or "", np.full(self._rows, LIVING))
        names = self.names.spellings.take(verdict == REASONS.index(NOT_TREE))
        typed = _typed(self._choices.leave_out)
        return names.renamed(lambda text: "" if reason_of(text) or plain(text) in typed else text)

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
        for field, texts in self._table.columns(fields.park_name_fields(self._table)).items():
            in_park = texts.where(_names_a_park)
            if in_park.any() and not in_park.all():
                best = (0, field, in_park)
        for field, texts in self._table.columns(fields.setting_fields(self._table)).items():
            if len(texts.names) > fields.MOST_KINDS:
                continue
            settings = texts.renamed(lambda text: setting_of(text) or "")
            told = settings.counts().sum()
            if len(settings.names) == 2 and told > max(best[0], texts.where(str.strip).sum() / 2):
                best = (told, field, settings.where(PARK.__eq__))
        return best[1:]

    def _column(self, field: str) -> Taxa:
        return self._table.columns([field])[field]

    @cached_property
    def _measured(self) -> np.ndarray:
        field = fields.size_field(self._table)
        return np.isfinite(sizes_of(self._column(field))) if field else np.zeros(self._rows, bool)

    @cached_property
    def _shows_a_tree(self) -> np.ndarray:
        """The rows with a trunk size or, in an inventory without sizes, with a genus."""
        return self._measured if self._measured.any() else self.names.spellings.where(genus_of)

    def _overruled(self, state: np.ndarray, texts: Taxa) -> np.ndarray:
        keep, leave_out = _typed(self._choices.keep), _typed(self._choices.leave_out)
        if not keep and not leave_out:
            return state
        left_out = texts.where(lambda text: plain(text) in leave_out)
        kept = self._choices.keeps_all or texts.where(lambda text: plain(text) in keep)
        state = np.where(kept & ~left_out, LIVING, state)
        return np.where(left_out & (state == LIVING), REASONS.index(NOT_TREE), state)

    def _said_by(self, field: str) -> np.ndarray:
        """The state that a field gives each row: by its words, or else by their rows."""
        texts = self._column(field)
        are_plants = field in self.names.columns or fields.is_kind_of_plant(field)
        of_the_row = are_plants or fields.is_status(field) or field == self._choices.status_field
        of_the_tree = of_the_row or fields.is_condition(field)
        state = _states(
            texts, lambda text: reason_of(text, not are_plants or bool(genus_of(text)), of_the_tree)
        )
        if of_the_row:
            for inferred in self._inferred(field, texts):
                state = np.where(state == LIVING, inferred, state)
        elif not of_the_tree and (empty := np.isin(state, _EMPTY_SITES)).any():
            state[empty & self._shows_a_tree] = LIVING  # a tree may stand in a "planting site"
        return state

    def _inferred(self, field: str, texts: Taxa) -> Iterator[np.ndarray]:
        """The states of doubtful words, codes and strange names, from the rest of their rows."""
        doubtful = _states(texts, doubtful_reason)
        if _any_left_out(doubtful) and self._shows_a_tree.any():
            yield np.where(evidence.mostly(texts, ~self._shows_a_tree), doubtful, LIVING)
        if field == self.names.field:
            strange = self.names.identified.not_understood
        elif field in self._status_columns:
            strange = texts.renamed(_as_code)
            unclear = texts.renamed(
                lambda text: text if "removal" in plain(text) else _as_code(text)
            )
            for past in self._removal_dates.values():
                yield _state(evidence.mostly(unclear, past), REMOVED)
        else:
            return
        if (strange.counts() >= evidence.LEAST_ROWS).any():
            identified = self.names.identified.genus.code >= 0
            yield _state(evidence.never_measured(strange, self._measured, identified), NOT_TREE)

    def _osm_kinds(self) -> dict[str, np.ndarray]:
        """In a layer of all sorts of points, only those tagged as trees are trees."""
        present = [field for field in self._table.sample if field.lower() in _OSM_KINDS]
        for field, kinds in self._table.columns(present).items():
            if "tree" in kinds.names:
                tree, stump = kinds.where("tree".__eq__), kinds.where("tree_stump".__eq__)
                other = np.where(stump, REASONS.index(STUMP), REASONS.index(NOT_TREE))
                return {field: np.where(tree, LIVING, other)}
        return {}

    def _flags(self) -> dict[str, np.ndarray]:
        """Fields of yes and no, such as "dead"."""
        reasons = fields.flag_fields(self._table)
        return {
            field: _state(texts.where(lambda text: plain(text) in _YES), reasons[field])
            for field, texts in self._table.columns(reasons).items()
            if set(map(plain, texts.names)) <= _YES | _NO
        }

    @cached_property
    def _removal_dates(self) -> dict[str, np.ndarray]:
        """The rows with a past date, for each field of dates of removal."""
        named = (f for f, reason in fields.flag_fields(self._table).items() if reason == REMOVED)
        past = {field: texts.where(_is_past) for field, texts in self._table.columns(named).items()}
        return {field: rows for field, rows in past.items() if rows.any()}


def _state(rows: np.ndarray, reason: str) -> np.ndarray:
    return np.where(rows, REASONS.index(reason), LIVING)


def _states(texts: Taxa, reason: Callable[[str], str | None]) -> np.ndarray:
    states = [REASONS.index(why) if why else LIVING for why in map(reason, texts.names)]
    return np.array([*states, LIVING])[texts.code]


def _as_code(text: str) -> str:
    """A status such as "R", or "" for a longer one and for "n/a" and the like."""
    return whole_name(text) if len(text.strip()) <= LONGEST_CODE else ""


def _any_left_out(state: np.ndarray) -> bool:
    return bool((state != LIVING).any())


def _typed(values: str | None) -> set[str]:
    """A list as the user typed it. Semicolons part values that hold commas."""
    return set(map(plain, (values or "").split(";" if ";" in (values or "") else ","))) - {""}


def _names_a_park(text: str) -> bool:
    return bool(whole_name(text)) and plain(text) not in _NO and setting_of(text) != STREET


def _is_past(text: str) -> bool:
    year = _YEAR.search(text)
    return year is not None and int(year[0]) <= date.today().year
