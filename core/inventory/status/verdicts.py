"""What each field of an inventory says of each row: `LIVING`, or the index of a reason."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np

from .. import headings
from ..fields import MOST_CLASSES, Fields, size_field
from ..names.nomenclature import parse
from ..names.rows import Names
from ..names.taxa import Taxa, genus_of, whole_name
from ..sizes import sizes_of
from ..words import NO, YES, heading, plain
from . import dates, evidence, reasons
from .reasons import EMPTY_SITES, NOT_TREE, REASONS, REMOVED, STUMP, VACANT, reason_of

LIVING = -1
LONGEST_CODE = 3  # letters
AGREEING = 0.9  # of a code's rows, if it is to mean what their names say
_EMPTY_SITES = [*map(REASONS.index, EMPTY_SITES)]
_OSM_KINDS = ("natural", "fclass")  # as OpenStreetMap and Geofabrik say what a point is


class Verdicts:
    """Words decide first. Where they do not, the rows that carry them do."""

    def __init__(self, found: Fields, names: Names, rows: int, status_field: str | None) -> None:
        self._fields, self._table, self._names, self._rows = found, found.table, names, rows
        self._chosen = status_field

    @cached_property
    def statuses(self) -> dict[str, Taxa]:
        return self._table.columns([self._chosen] if self._chosen else self._fields.statuses)

    def said_by(self, field: str) -> np.ndarray:
        """The verdicts of a field of names or statuses."""
        texts, state = self._column(field), self._in_words(field)
        inferred: Iterable[np.ndarray]
        if field in self._names.columns or self._is_status(field):
            inferred = self._inferred(field, texts)
        elif headings.is_condition(field):
            felled = self._by_doubtful_words(texts, REMOVED)
            inferred = self._by_initials(field), self._by_words_for_sites(texts), felled
        else:
            if (empty := np.isin(state, _EMPTY_SITES)).any():
                state[empty & self._shows_a_tree] = LIVING  # a tree may stand in a "planting site"
            inferred = self._in_another_field(texts, sorts_rows=any_left_out(state))
        for other in inferred:
            state = np.where(state == LIVING, other, state)
        return state

    def remarked_by(self, field: str, rows: np.ndarray) -> np.ndarray:
        """Of these rows. A remark counts if it says no more, or if its row shows no tree."""
        texts, state = self._column(field), np.full(self._rows, LIVING)
        if headings.NOTES.search(heading(field)):
            state[rows] = _states(texts.take(rows), reasons.reason_in_a_note)
        if (rows & ~self._identified).any() and 2 * self._shown.sum() > self._rows:
            bare = rows & ~self._shown
            state[bare] = _states(texts.take(bare), reasons.remarked_reason)
        return state

    def code_meanings(self, field: str) -> dict[str, str | None]:
        """What the codes of a field mean, if it holds nothing else and they are initials."""
        texts = self._column(field).renamed(plain)
        if any(whole_name(text) and not as_code(text) for text in texts.names):
            return {}
        codes = texts.renamed(lambda text: text if as_code(text) else "")
        is_status = field == self._chosen or headings.is_of_statuses_alone(field)
        return reasons.meanings_of_codes(dict(zip(codes.names, codes.counts())), is_status)

    def flags(self) -> dict[str, np.ndarray]:
        """The verdicts of fields of yes and no, such as "dead" and "active", and of OSM's kinds."""
        flags, verdicts = self._fields.flags, self._osm_kinds()
        for field, texts in self._table.columns([*flags, *self._fields.presence_flags]).items():
            if set(map(plain, texts.names)) <= YES | NO:
                yes = texts.where(lambda text: plain(text) in YES)
                no = texts.where(plain) & ~yes
                if field in flags:
                    verdicts[field] = state_of(yes, flags[field])
                elif 2 * yes.sum() > no.sum():  # else nobody keeps the field up
                    verdicts[field] = state_of(no, REMOVED)
        return verdicts

    @cached_property
    def removed(self) -> dict[str, np.ndarray]:
        """For each field of dates of removal, the rows with a past one and no planting since."""
        named = (field for field, reason in self._fields.flags.items() if reason == REMOVED)
        days = {f: dates.latest([t], self._rows) for f, t in self._table.columns(named).items()}
        if not any(day.any() for day in days.values()):
            return {}
        planted = dates.latest(
            self._table.columns(self._fields.planting_dates).values(), self._rows
        )
        return {f: (day > 0) & ~dates.replanted(day, planted) for f, day in days.items()}

    def _column(self, field: str) -> Taxa:
        return self._table.columns([field])[field]

    def _is_status(self, field: str) -> bool:
        return (
            field == self._chosen or headings.is_status(field) or field in self._fields.life_cycles
        )

    @cached_property
    def _measured(self) -> np.ndarray:
        field = size_field(self._table)
        return np.isfinite(sizes_of(self._column(field))) if field else np.zeros(self._rows, bool)

    @cached_property
    def _identified(self) -> np.ndarray:
        identified = self._names.identified
        taxa = identified.species if identified.are_codes else identified.genus
        return (taxa.code >= 0) | self._names.spellings.where(lambda text: parse(text).doubtful)

    @cached_property
    def _shown(self) -> np.ndarray:
        """The rows with either sign of a tree."""
        return self._measured | self._identified

    @property
    def _shows_a_tree(self) -> np.ndarray:
        """The rows with a trunk size or, where most trees have none, with that or a genus."""
        usual = 2 * np.sum(self._measured & self._identified) >= self._identified.sum()
        return self._measured if usual else self._shown

    def _in_words(self, field: str) -> np.ndarray:
        are_plants = field in self._names.columns or headings.is_kind_of_plant(field)
        are_plants = are_plants or field in self._fields.growth_forms
        of_the_row = self._is_status(field)
        of_the_tree = are_plants or of_the_row or headings.is_condition(field)

        def reason(text: str) -> str | None:
            return reason_of(text, not are_plants or bool(genus_of(text)), of_the_tree, of_the_row)

        return _states(self._column(field), reason)

    def _by_initials(self, field: str) -> np.ndarray:
        texts, meanings = self._column(field), self.code_meanings(field)
        state = _states(texts, lambda text: meanings.get(plain(text)))
        if (vacant := state == REASONS.index(VACANT)).any():  # "V" may also be "verified"
            state[vacant & ~evidence.mostly(texts, ~self._shows_a_tree)] = LIVING
        return state

    def _by_words_for_sites(self, texts: Taxa) -> np.ndarray:
        return self._where_bare(texts, lambda text: reasons.reason_of_site(whole_name(text)))

    def _where_bare(self, texts: Taxa, reason: Callable[[str], str | None]) -> np.ndarray:
        """Weak words give their reason if their rows lack what most others show."""
        state = _states(texts, reason)
        others = state == LIVING
        if others.all() or 2 * np.sum(self._shown & others) <= others.sum():
            return np.full(self._rows, LIVING)
        bare = evidence.mostly(texts, ~self._shown, AGREEING) & ~self._shown
        return np.where(bare, state, LIVING)

    def _in_another_field(self, texts: Taxa, sorts_rows: bool) -> Iterator[np.ndarray]:
        """Under any heading, values beside "Stump" or "Vacant" may be statuses too."""
        yield self._where_bare(texts, lambda text: reason_of(text, names_a_tree=True))
        if sorts_rows and len(texts.names) <= MOST_CLASSES:
            yield from self._of_strange_statuses(texts)

    def _by_doubtful_words(self, texts: Taxa, *only: str) -> np.ndarray:
        doubtful = _states(texts, reasons.doubtful_reason)
        if only:
            doubtful[~np.isin(doubtful, [*map(REASONS.index, only)])] = LIVING
        if not any_left_out(doubtful) or not self._shows_a_tree.any():
            return np.full(self._rows, LIVING)
        return np.where(evidence.mostly(texts, ~self._shows_a_tree), doubtful, LIVING)

    def _inferred(self, field: str, texts: Taxa) -> Iterator[np.ndarray]:
        """The states of doubtful words, codes and strange names, from the rest of their rows."""
        yield self._by_doubtful_words(texts)
        yield self._by_words_for_sites(texts)
        if field == self._names.field:
            strange = self._names.identified.not_understood
            strange = strange.renamed(lambda text: "" if reasons.says_trees(text) else text)
            if (strange.counts() >= evidence.LEAST_ROWS).any():
                trees = self._measured[self._identified]
                yield state_of(evidence.never_shown(strange, self._shown, trees), NOT_TREE)
        elif field in self.statuses:
            yield self._by_initials(field)
            yield from self._of_strange_statuses(texts)

    def _of_strange_statuses(self, texts: Taxa) -> Iterator[np.ndarray]:
        strange = texts.renamed(lambda text: "" if reasons.says_living(text) else _as_status(text))
        if not len(strange.names) or len(texts.names) < 2:
            return
        for past in self.removed.values():
            yield state_of(evidence.mostly(strange, past), REMOVED)
        if self._names.field:
            named = self._in_words(self._names.field)
            for state in set(named[named != LIVING].tolist()):
                yield np.where(evidence.mostly(strange, named == state, AGREEING), state, LIVING)
        trees = self._shown[evidence.mostly(texts, self._shown)]
        yield state_of(evidence.never_shown(strange, self._shown, trees), NOT_TREE)

    def _osm_kinds(self) -> dict[str, np.ndarray]:
        """In a layer of all sorts of points, only those tagged as trees are trees."""
        present = [field for field in self._table.sample if field.lower() in _OSM_KINDS]
        for field, kinds in self._table.columns(present).items():
            if "tree" in kinds.names:
                tree, stump = kinds.where("tree".__eq__), kinds.where("tree_stump".__eq__)
                other = np.where(stump, REASONS.index(STUMP), REASONS.index(NOT_TREE))
                return {field: np.where(tree, LIVING, other)}
        return {}


def state_of(rows: np.ndarray, reason: str) -> np.ndarray:
    return np.where(rows, REASONS.index(reason), LIVING)


def any_left_out(state: np.ndarray) -> bool:
    return bool((state != LIVING).any())


def as_code(text: str) -> str:
    """A status such as "R" or "2", or "" for a longer one and for "n/a" and the like."""
    return _as_status(text) if len(text.strip()) <= LONGEST_CODE else ""


def _as_status(text: str) -> str:
    """A status that gives no reason, or "" for "unknown" and the like."""
    return text.strip() if plain(text) in ("0", "x", "other") else whole_name(text)


def _states(texts: Taxa, reason: Callable[[str], str | None]) -> np.ndarray:
    states = [REASONS.index(why) if why else LIVING for why in map(reason, texts.names)]
    return np.array([*states, LIVING])[texts.code]
