"""What an inventory's words say of a row: whether a tree lives there."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

from ..words import Vocabulary, heading, plain, without_cultivar
from . import vocabulary as known
from .vocabulary import DEAD, NOT_TREE, REMOVED, STUMP, UNSUITABLE, VACANT

__all__ = ["DEAD", "NOT_TREE", "REMOVED", "STUMP", "UNSUITABLE", "VACANT"]

UNPLACED = "no position"
REASONS = (UNSUITABLE, STUMP, REMOVED, DEAD, NOT_TREE, VACANT, UNPLACED)  # in order of precedence
EMPTY_SITES = (VACANT, UNSUITABLE)
LONGEST_NOTE = 5  # words that may say one thing only

_ECHO = re.compile(r"^(.{1,40}) \1$")  # "Site (site)", as common and botanical name
_REMARK = re.compile(r"\s-|-\s|[,;:(\u2013]")
_RUN_TOGETHER = re.compile("[a-z][A-Z][a-z]")
_GONE = {reason: known.UNMISTAKABLE[reason] for reason in (STUMP, REMOVED, DEAD)}

# Statuses as initials: the codes of living trees, and those of the others
_LIVING_CODES = {"a", "act", "al", "c", "cur", "e", "ex", "exi", "l", "t", "ok"}
_CODES = {"r": REMOVED, "rm": REMOVED, "ret": REMOVED, "del": REMOVED, "i": REMOVED, "x": REMOVED}
_CODES |= {"d": DEAD, "s": STUMP, "st": STUMP, "stu": STUMP, "v": VACANT}
_GRADES = {"g", "f", "p"}  # good, fair and poor
_AFTER_GRADES = {"d": DEAD, "s": STUMP, "v": VACANT}


def reason_of(
    text: str, names_a_tree: bool = False, of_the_tree: bool = True, of_the_row: bool = False
) -> str | None:
    """Why a row with this name or status holds no living tree, or None.

    A text that is not `of_the_tree` may speak of anything, so only unmistakable words count.
    One `of_the_row` is the status of the record itself.

    >>> [reason_of(t) for t in ("Vacant site (large)", "gefällt", "Dead wood", "To be removed")]
    ['vacant site', 'removed', None, None]
    >>> reason_of("Hedge"), reason_of("Hedge maple", names_a_tree=True)
    ('not a tree', None)
    """
    words = _words(text)
    for reason, vocabulary in known.UNMISTAKABLE.items():
        if vocabulary.search(words):
            return reason
    alone = _by_gist(known.ALONE, text) if of_the_tree else None
    if alone and not (alone == NOT_TREE and names_a_tree):  # a tree may stand in a "planter"
        return alone
    if of_the_row and (record := _by_gist(known.OF_A_RECORD, text)):
        return record
    may_be_a_tree = names_a_tree or known.TREE.search(words)  # "tree or shrub", "hedgerow tree"
    return NOT_TREE if known.OTHER_PLANTS.search(words) and not may_be_a_tree else None


def doubtful_reason(text: str) -> str | None:
    """What a status means if its rows show no sign of a tree.

    >>> doubtful_reason("Open"), doubtful_reason("Open space"), doubtful_reason("Felling")
    ('vacant site', None, 'removed')
    """
    return _by_gist(known.DOUBTFUL, text)


def remarked_reason(text: str) -> str | None:
    """What a note or a recommendation means on a row that shows no sign of a tree.

    >>> [remarked_reason(t) for t in ("Grind the stump", "Plant", "Remove", "Behind the hedge")]
    ['stump', 'vacant site', None, None]
    """
    return VACANT if known.TO_PLANT.fullmatch(plain(text)) else reason_of(text, names_a_tree=True)


def reason_in_a_note(text: str) -> str | None:
    """What a note means that says nothing else. "Vacant" may be the house.

    >>> [reason_in_a_note(t) for t in ("Stump", "Tree removed", "Stump beside it", "Vacant")]
    ['stump', 'removed', None, None]
    """
    if len(text.split()) > LONGEST_NOTE:
        return None
    words = plain(text)
    if known.NOT_THERE.fullmatch(words):
        return REMOVED
    return _whole(_GONE, " ".join(known.BESIDE_THE_GIST.without(words)))


def reason_of_site(text: str) -> str | None:
    """What words that speak of a place mean, if their rows have neither a name nor a trunk.

    >>> [reason_of_site(t) for t in ("!Existing planting pit", "Rejected location", "Odd sort")]
    ['vacant site', 'unsuitable site', None]
    """
    if not known.OF_A_SITE.search(words := heading(text)):
        return None
    return UNSUITABLE if known.REFUSED.search(words) else VACANT


def says_living(text: str) -> bool:
    """Whether a status that gives no reason says in words that there is a tree."""
    return known.LIVING.search(plain(text)) or is_in_use(text)


def says_trees(text: str) -> bool:
    """Whether a name that gives no genus still speaks of trees, as "Mixed species group" does."""
    return known.SOME_TREES.search(plain(text))


def is_in_use(text: str) -> bool:
    """Whether a status, such as "Active", says less than that a tree stands there today."""
    return known.IN_USE.fullmatch(plain(text))


def meanings_of_codes(counts: Mapping[str, int], is_status: bool) -> dict[str, str | None]:
    """The codes that are known by the company they keep, as plain words: a reason, or None.

    >>> meanings_of_codes({"a": 90, "r": 9, "q": 1}, is_status=True)
    {'a': None, 'r': 'removed'}
    >>> meanings_of_codes({"r": 90, "s": 9}, is_status=True)
    {}
    """
    if "g" in counts and len(_GRADES & set(counts)) > 1:
        return {code: _AFTER_GRADES.get(code) for code in counts}
    living = [code for code in counts if code in _LIVING_CODES]
    # Two codes of living trees, or many unknown ones, are the letters of some other scheme.
    strange = [code for code in counts if code not in _LIVING_CODES and code not in _CODES]
    others = {code: _CODES[code] for code in counts if code in _CODES}
    if not is_status or len(living) != 1 or len(strange) > len(others) or "b" in counts:
        return {}
    is_usual = 3 * counts[living[0]] >= sum(counts.values())
    return {living[0]: None, **others} if is_usual else {}


@lru_cache(maxsize=1 << 12)
def _words(text: str) -> str:
    """The words that speak of the row as it is today."""
    as_words = heading if _RUN_TOGETHER.search(text) else plain
    words = as_words(without_cultivar(text)) or plain(text)
    return " ".join(known.QUALIFIED.without(_ECHO.sub(r"\1", words)))


def _by_gist(vocabularies: dict[str, Vocabulary], text: str) -> str | None:
    """The reason that a text gives as a whole, or without its remark and words such as "tree".

    >>> [_by_gist(known.ALONE, t) for t in ("Empty cage", "Retired - storm", "Planned: pruning")]
    ['vacant site', 'removed', None]
    """
    words = _words(text)
    first = words if known.CARE.search(words) else _words(_REMARK.split(text)[0])
    gists = (" ".join(known.BESIDE_THE_GIST.without(some)) for some in (words, first))
    return _whole(vocabularies, words) or next(
        filter(None, (_whole(vocabularies, gist) for gist in gists)), None
    )


def _whole(vocabularies: dict[str, Vocabulary], words: str) -> str | None:
    return next((reason for reason, some in vocabularies.items() if some.fullmatch(words)), None)
