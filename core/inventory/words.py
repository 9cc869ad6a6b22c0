"""Text as words that compare equal however they were typed."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from functools import cached_property

LONGEST_WORD = 60  # letters that are checked for slips
YES = {"1", "y", "yes", "true", "t", "x", "j", "ja", "oui", "si", "sim"}
NO = {"", "0", "n", "no", "false", "f", "nein", "nee", "non", "nao"}

_LETTERS = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "×": " x ", "·": ""})
_APOSTROPHE_S = re.compile(r"['’]s\b")
_QUOTE = "['\"`\u00b4\u2018\u2019“”„]"
_QUOTED = re.compile(rf"{_QUOTE}.*{_QUOTE}|\s{_QUOTE}.*")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W_]+")
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=\d)")


def words_of(text: str) -> list[str]:
    """Lower-case words without accents.

    >>> words_of(" Gemeine_Roß-Kastanie, Érable")
    ['gemeine', 'ross', 'kastanie', 'erable']
    """
    return _WORD.findall(_APOSTROPHE_S.sub("s", _without_accents(text.casefold())))


def _without_accents(text: str) -> str:
    if text.isascii():
        return text
    return _ACCENT.sub("", unicodedata.normalize("NFKD", text.translate(_LETTERS)))


def plain(text: str) -> str:
    """The words, with a space between each two."""
    return " ".join(words_of(text))


def heading(field: str) -> str:
    """A field's name as plain words.

    >>> heading("TPStructure"), heading("CIRCONFÉRENCE (cm)"), heading("qSpecies2")
    ('tp structure', 'circonference cm', 'q species 2')
    """
    return plain(_CAMEL_CASE.sub(" ", field))


class Vocabulary:
    """A search for whole words of plain text. Commas part its entries, and * is any letters.

    >>> [bool(Vocabulary("stump, *stubben").search(text)) for text in ("baumstubben", "stumpy")]
    [True, False]
    """

    def __init__(self, *lines: str) -> None:
        self.entries = ",".join(lines)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        listed = _without_accents(self.entries).split(",")
        entries = (entry.strip().replace("*", r"\w*") for entry in listed)
        return re.compile(rf"\b(?:{'|'.join(entries)})\b")

    def search(self, words: str) -> bool:
        return bool(self._pattern.search(words))

    def fullmatch(self, words: str) -> bool:
        return bool(self._pattern.fullmatch(words))

    def without(self, words: str) -> list[str]:
        """The other words."""
        return self._pattern.sub("", words).split()


class Speller:
    """Finds words despite a slip of the keys, by a symmetric-delete index.

    >>> Speller(["quercus", "acer"]).near("qeurcus")
    {'quercus'}
    """

    def __init__(self, words: Iterable[str]) -> None:
        self._index: dict[str, list[str]] = {}
        for word in words:
            for key in _deletions(word):
                self._index.setdefault(key, []).append(word)

    def near(self, word: str) -> set[str]:
        """The other words with the same initial that are one slip away."""
        if len(word) > LONGEST_WORD:
            return set()
        found = {other for key in _deletions(word) for other in self._index.get(key, ())}
        return {other for other in found - {word} if _one_slip(word, other)}


def _deletions(word: str) -> set[str]:
    return {word[:at] + word[at + 1 :] for at in range(min(len(word), LONGEST_WORD) + 1)}


def _one_slip(word: str, other: str) -> bool:
    """Of words that share a deletion: same initial, and one letter or a swap differs."""
    differ = [at for at, (a, b) in enumerate(zip(word, other)) if a != b]
    if word[0] != other[0] or len(word) != len(other) or len(differ) == 1:
        return word[0] == other[0]
    return differ[-1] - differ[0] == 1 and sorted(word) == sorted(other)


def without_cultivar(text: str) -> str:
    """The text with a comma in place of what stands in quotation marks.

    >>> without_cultivar("Malus'Dead Red' :: Crab"), without_cultivar("Castanyer d'Índia")
    ('Malus, :: Crab', "Castanyer d'Índia")
    """
    return _QUOTED.sub(",", text)
