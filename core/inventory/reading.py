"""An inventory's table, read as trees: one value for each of its rows."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from . import fields
from .status import NOT_TREE, REASONS, REMOVED, STUMP, reason_of, setting_of
from .taxa import Taxa, genus_of, with_epithet
from .words import plain

LIVING = -1  # else a row's state is the index of its reason
EVERY_ROW = "*"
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
    def __init__(self, table: fields.Table, rows: int, choices: Choices) -> None:
        self._table, self._rows, self._choices = table, rows, choices

    @cached_property
    def _name_columns(self) -> dict[str, Taxa]:
        """The fields of names, the best first."""
        chosen = [*filter(None, [self._choices.name_field])]
        columns = self._table.columns([*chosen, *fields.name_fields(self._table)])
        ranked = fields.best_names(columns) if len(columns) > 1 else columns
        return {field: columns[field] for field in [*chosen, *ranked]}

    @property
    def name_field(self) -> str | None:
        return next(iter(self._name_columns), None)

    @cached_property
    def names(self) -> Taxa:
        """Each row's name as typed, completed from the other fields unless the user chose one."""
        columns, choices = self._name_columns, self._choices
        if self.name_field is None:
            return Taxa(np.zeros(self._rows, int), np.array([""], object))
        names, epithets = columns[self.name_field], choices.species_field
        if not choices.name_field:
            epithets = epithets or fields.epithet_field(columns, self.name_field)
        if epithets:
            names = names.joined(self._column(epithets), with_epithet)
        for field, others in columns.items():
            if (
                not choices.name_field
                and field not in (self.name_field, epithets)
                and fields.is_headed_as_names(field)
            ):
                names = names.joined(others, _first_with_genus)
        return names

    @cached_property
    def _status_columns(self) -> dict[str, Taxa]:
        chosen = self._choices.status_field
        return self._table.columns([chosen] if chosen else fields.status_fields(self._table))

    @cached_property
    def _verdicts(self) -> dict[str, np.ndarray]:
        """The state that each field gives each row."""
        choices = self._choices
        if choices.keeps_all and not choices.leave_out:
            return {}
        table = self._table
        likely = (
            fields.name_fields,
            fields.status_fields,
            fields.flag_fields,
            fields.setting_fields,
        )
        table.load(field for found in likely for field in found(table))
        verdicts = {f: self._judged(t, True) for f, t in self._name_columns.items()}
        for field, texts in self._status_columns.items():
            verdicts.setdefault(field, self._judged(texts, fields.is_kind_of_plant(field)))
        if not choices.status_field and not choices.keeps_all:
            verdicts |= self._osm_kinds()
            verdicts |= self._flags(dates=not any(map(_any_left_out, verdicts.values())))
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
        for field, texts in self._table.columns(fields.setting_fields(self._table)).items():
            if len(texts.names) > fields.MOST_KINDS:
                continue
            settings = texts.renamed(lambda text: setting_of(text) or "")
            told = settings.counts().sum()
            if len(settings.names) == 2 and told > max(best[0], texts.where(str.strip).sum() / 2):
                best = (told, field, settings.where("park".__eq__))
        return best[1:]

    def _column(self, field: str) -> Taxa:
        return self._table.columns([field])[field]

    def _judged(self, texts: Taxa, are_plants: bool) -> np.ndarray:
        keep, leave_out = _typed(self._choices.keep), _typed(self._choices.leave_out)
        keep_all = self._choices.keeps_all

        def state(text: str) -> int:
            reason = reason_of(text, names_a_tree=not are_plants or bool(genus_of(text)))
            if plain(text) in leave_out:
                return REASONS.index(reason or NOT_TREE)
            return (
                LIVING if not reason or keep_all or plain(text) in keep else REASONS.index(reason)
            )

        return np.array([*map(state, texts.names), LIVING])[texts.code]

    def _osm_kinds(self) -> dict[str, np.ndarray]:
        """In a layer of all sorts of points, only those tagged as trees are trees."""
        present = [field for field in self._table.sample if field.lower() in _OSM_KINDS]
        for field, kinds in self._table.columns(present).items():
            if "tree" in kinds.names:
                tree, stump = kinds.where("tree".__eq__), kinds.where("tree_stump".__eq__)
                other = np.where(stump, REASONS.index(STUMP), REASONS.index(NOT_TREE))
                return {field: np.where(tree, LIVING, other)}
        return {}

    def _flags(self, dates: bool) -> dict[str, np.ndarray]:
        """Fields of yes and no, and of `dates` of removal, which a replanted site may keep."""
        reasons, verdicts = fields.flag_fields(self._table), {}
        for field, texts in self._table.columns(reasons).items():
            if set(map(plain, texts.names)) <= _YES | _NO:
                flagged = texts.where(lambda text: plain(text) in _YES)
            elif dates and reasons[field] == REMOVED:
                flagged = texts.where(_is_past)
            else:
                continue
            verdicts[field] = np.where(flagged, REASONS.index(reasons[field]), LIVING)
        return verdicts


def _any_left_out(state: np.ndarray) -> bool:
    return bool((state != LIVING).any())


def _typed(values: str | None) -> set[str]:
    """A list as the user typed it. Semicolons part values that hold commas."""
    return set(map(plain, (values or "").split(";" if ";" in (values or "") else ","))) - {""}


def _first_with_genus(name: str, other: str) -> str:
    return other if not genus_of(name) and (genus_of(other) or not name.strip()) else name


def _is_past(text: str) -> bool:
    year = _YEAR.search(text)
    return year is not None and int(year[0]) <= date.today().year
