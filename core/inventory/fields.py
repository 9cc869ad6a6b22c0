"""Which of an inventory's fields holds what, judged by their names and their values."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from . import headings
from .names.nomenclature import parse
from .names.taxa import Taxa
from .parks import setting_of
from .sizes import DIAMETER, GIRTH, may_be_no_trunks, sizes_of
from .status.reasons import DEAD, REMOVED, STUMP, VACANT, reason_of, remarked_reason
from .status.vocabulary import FELLED, GROWTH_FORMS, IN_PLACE, OTHER_PLANTS
from .table import Table, Values
from .words import heading, plain

MOST_CLASSES = 15  # of trunk sizes
MOST_STAGES = 8  # of a life cycle
LONGEST_STATUS = 3  # words, in a field whose name does not say that it holds statuses


class Fields:
    """The fields that may say what a row is, or where it stands."""

    def __init__(self, table: Table) -> None:
        self.table = table

    @cached_property
    def _contents(self) -> dict[str, Values]:
        judged = (f for f in self.table.sample if headings.is_about_the_tree(f) or _is_of_site(f))
        return {field: Values.of(self.table.sample[field]) for field in judged}

    def load(self) -> None:
        """Read in one pass all the fields that tell."""
        flags = [*self.flags, *self.presence_flags]
        places = [*self.settings, *self.park_names]
        sizes = _size_fields(self.table) if self.remarks else []  # by which those are judged
        self.table.load([*self.names, *self.statuses, *self.remarks, *flags, *places, *sizes])

    @cached_property
    def _of_the_tree(self) -> dict[str, Values]:
        return {f: values for f, values in self._contents.items() if headings.is_about_the_tree(f)}

    @cached_property
    def names(self) -> list[str]:
        """The fields that may hold trees' names."""
        return [
            field
            for field, values in self._of_the_tree.items()
            if (headings.is_of_names(field) and not values.seldom_repeat)  # unlike "x_sp"
            or values.often(_names_a_tree if headings.may_hold_a_status(field) else _tree_or_site)
        ]

    @cached_property
    def statuses(self) -> list[str]:
        """The fields that may say that a row is no living tree."""
        return [
            field
            for field, values in self._of_the_tree.items()
            if values.are_kinds
            and (values.are_words or not len(values.texts) or headings.is_status(field))
            and (
                headings.may_hold_a_status(field)
                or _lists_the_dead(field, values)
                or field in self.life_cycles
                or field in self.growth_forms
            )
        ]

    @cached_property
    def life_cycles(self) -> list[str]:
        """The fields of statuses that only their values betray: "Active", and some "Proposed"."""
        return [
            field
            for field, values in self._of_the_tree.items()
            if len(values.texts) <= MOST_STAGES
            and 2 * values.counts.sum() > len(self.table.sample[field])
            and not (headings.is_of_another_matter(field) or headings.is_of_names(field))
            and values.often(lambda text: IN_PLACE.fullmatch(plain(text)), 1 / 3)
            and any(reason_of(text, names_a_tree=True, of_the_row=True) for text in values.texts)
        ]

    @cached_property
    def growth_forms(self) -> list[str]:
        """The fields of kinds of plant that only their values betray: "Tree", and some "Shrub"."""
        return [
            field
            for field, values in self._of_the_tree.items()
            if len(values.texts) <= MOST_CLASSES
            and values.often(lambda text: GROWTH_FORMS.fullmatch(plain(text)), 1 / 3)
            and any(OTHER_PLANTS.search(plain(text)) for text in values.texts)
        ]

    @cached_property
    def remarks(self) -> list[str]:
        """The fields of notes, work and the past, if they ever speak of a row without a tree."""
        named = (field for field in self.table.sample if headings.REMARKS.search(heading(field)))
        texts = {field: Values.of(self.table.sample[field]).commonest() for field in named}
        return [field for field in texts if any(map(remarked_reason, texts[field]))]

    @cached_property
    def flags(self) -> dict[str, str]:
        """The fields that are named for a reason, such as "dead" or "date_removed", with it."""
        reasons = {field: _named_for(heading(field)) for field in self.table.sample}
        return {field: reason for field, reason in reasons.items() if reason}

    @property
    def presence_flags(self) -> list[str]:
        """The fields such as "active", in which a no means that the tree is gone."""
        return [f for f in self.table.sample if headings.IS_THERE.fullmatch(heading(f))]

    @property
    def planting_dates(self) -> list[str]:
        words = {field: heading(field) for field in self.table.sample}
        search, planned = headings.PLANTING_DATE.search, headings.PLANNED.search
        return [field for field in words if search(words[field]) and not planned(words[field])]

    @cached_property
    def settings(self) -> list[str]:
        """The fields that may tell park trees from street trees."""
        return [
            field
            for field, values in self._contents.items()
            if _is_of_site(field) and values.are_kinds and values.often(setting_of, 0.2)
        ]

    @property
    def park_names(self) -> list[str]:
        """The fields that are filled in only for park trees."""
        return [f for f in self.table.sample if headings.PARK_NAME.fullmatch(heading(f))]


def best_names(columns: Mapping[str, Taxa]) -> list[str]:
    """The fields in order of how much they say: botanical before common, species before genus."""

    def score(field: str) -> tuple[float, float]:
        names = map(parse, columns[field].names)
        worth = [bool(n.genus) * (1 + 2 * n.botanical + bool(n.species) / 2) for n in names]
        is_word = [any(map(str.isalpha, text)) for text in columns[field].names]
        return np.dot(worth, columns[field].counts()), np.dot(is_word, columns[field].counts())

    return sorted(columns, key=score, reverse=True)


def epithet_field(columns: Mapping[str, Taxa], name_field: str) -> str | None:
    """The field that completes a field of bare genera, as "platanoides" does."""
    genera = columns[name_field]
    if genera.where(lambda text: parse(text).species).sum() > len(genera.code) / 10:
        return None
    for field, texts in columns.items():
        if field != name_field and headings.SPECIES.search(heading(field)):
            are_names = texts.where(lambda text: parse(text).genus or any(map(str.isdigit, text)))
            if 0 < texts.where(str.strip).sum() >= 2 * are_names.sum():
                return field
    return None


def size_field(table: Table) -> str | None:
    """The field of trunk diameters or girths with the most values, exact before classed."""
    worth = {}
    for field, texts in table.columns(_size_fields(table)).items():
        sizes = sizes_of(texts)
        sizes = sizes[np.isfinite(sizes)]
        if len(sizes) and not _are_codes(field, texts):
            exact = 1.25 if len(texts.names) > MOST_CLASSES else 1
            worth[field] = len(sizes) * exact * (0.25 if may_be_no_trunks(sizes) else 1)
    return max(worth, key=worth.__getitem__, default=None)


def _size_fields(table: Table) -> list[str]:
    return [
        field
        for field in table.sample
        if (DIAMETER.search(heading(field)) or GIRTH.search(heading(field)))
        and not headings.OTHER_SIZE.search(heading(field))
    ]


def id_field(table: Table) -> str | None:
    """The likeliest field of trees' ids, among those whose values seldom repeat."""
    for pattern in headings.IDS:
        for field in table.sample:
            if pattern.search(heading(field)) and table.distinct_share(field) > 0.8:
                return field
    return None


def _is_of_site(field: str) -> bool:
    words = heading(field)
    return not headings.NOT_THIS_TREE.search(words) and not headings.DISTRICT.search(words)


def _names_a_tree(text: str) -> bool:
    return bool(parse(text).genus) and setting_of(text) is None


def _tree_or_site(text: str) -> bool:
    return _names_a_tree(text) or reason_of(text, of_the_tree=False) in (VACANT, STUMP)


def _lists_the_dead(field: str, values: Values) -> bool:
    """Whether a field that holds no names has "Dead", "Stump", "Felled" or "Vacant" in it."""
    if headings.is_of_names(field) or values.often(_names_a_tree):
        return False
    short = (text for text in values.texts if len(text.split()) <= LONGEST_STATUS)
    return any(
        reason_of(text, of_the_tree=False) in (DEAD, STUMP, VACANT) or FELLED.fullmatch(plain(text))
        for text in short
    )


def _named_for(words: str) -> str | None:
    if headings.PLANNED.search(words):
        return None
    if headings.REMOVAL_DATE.search(words) or headings.IS_GONE.fullmatch(words):
        return REMOVED
    return reason_of(words, names_a_tree=True, of_the_tree=False)


def _are_codes(field: str, column: Taxa) -> bool:
    """Whether seeming sizes are the numbers of classes, or postcodes (CAP is both, in Italy)."""
    texts = set(column.names) - {""}
    if not texts or not all(map(str.isdecimal, texts)):
        return False
    are_ranks = headings.CLASS.search(heading(field)) and max(map(int, texts)) <= MOST_CLASSES
    return are_ranks or min(map(len, texts)) >= 5
