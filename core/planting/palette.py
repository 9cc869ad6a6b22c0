"""What to plant, so that each zone moves towards Santamour's 10-20-30 rule."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..diversity.indices import Tally
from ..diversity.santamour import LIMITS
from ..inventory.names.genera import GENERA
from ..inventory.names.taxa import Taxa, genus_of
from ..zones.trees import are_telling, known_trees

# Common along streets, but no longer planted there: dying of pests, or invasive. A list overrules.
UNSUITED = frozenset({"Ailanthus", "Elaeagnus", "Fraxinus", "Pyrus", "Rhamnus", "Robinia"})
PROVEN_TREES = 5  # fewer living street trees do not show that a genus grows well
GROWN_CM = 20.0  # where sizes are known, some of them must have come past Richards' first class
DEAD_SHARE = 0.2  # of its records; a genus that has lost more does not grow well
PALETTE = 15  # genera: enough for the rule, and few enough to order from a nursery
GROUP = 4  # so many neighbours along a street are of one kind


class Kind(NamedTuple):
    genus: str
    species: str = ""  # with the genus; "" leaves the choice to the nursery

    def names(self) -> dict[str, str]:
        family = GENERA[self.genus].family if self.genus in GENERA else ""
        return {"species": self.species, "genus": self.genus, "family": family}


@dataclass(frozen=True)
class Stock:
    """The living trees of a zone or a town, by rank and name."""

    counts: Mapping[str, Counter[str]]

    @cached_property
    def over(self) -> set[str]:
        """The names that are over their share of the trees known at their rank."""
        return {
            name
            for rank, trees in self.counts.items()
            for name, count in trees.items()
            if name and 100 * count > LIMITS[rank] * trees[""]
        }

    def allows(self, kind: Kind) -> bool:
        """A species that is over bars its whole genus, except what is known to be another species.

        Only botanical names show that: a nursery would send the usual one for a bare genus.
        """
        kin = [
            name for name in self.over & set(self.counts["species"]) if genus_of(name) == kind.genus
        ]
        are_botanical = all(name.startswith(f"{kind.genus} ") for name in (kind.species, *kin))
        return self.over.isdisjoint(kind.names().values()) and (not kin or are_botanical)


def stocks(taxa: Mapping[str, Taxa], zone: np.ndarray, zones: int) -> list[Stock]:
    """Each zone's trees. `taxa` has each rank of the rule; the name "" holds a rank's total."""
    found = [Stock({rank: Counter() for rank in LIMITS}) for _ in range(zones)]
    for rank, ranked in taxa.items():
        tally = Tally.of(zone[zone >= 0], ranked.code[zone >= 0], zones)
        for cell, name, count in zip(tally.cell, ranked.names[tally.taxon], tally.count.tolist()):
            found[cell].counts[rank].update({name: count, "": count})
    for stock, trees in zip(found, np.bincount(zone[zone >= 0], minlength=zones)):
        species, named = stock.counts["species"], stock.counts["genus"][""]
        species[""] = int(known_trees(species[""], named))
        if not are_telling(named, trees):
            for counts in stock.counts.values():
                counts.clear()
    return found


def proven(genus: Taxa, dbh_cm: np.ndarray, dead: Mapping[str, int]) -> list[Kind]:
    """The genera that grow well, from the living street trees and the `dead`.

    The commonest come first, but those that have a tenth of the trees already come last.
    """

    def count(chosen: np.ndarray) -> np.ndarray:
        return np.bincount(genus.code[chosen & (genus.code >= 0)], minlength=len(genus.names))

    living, measured, grown = map(count, (genus.code >= 0, dbh_cm > 0, dbh_cm >= GROWN_CM))
    lost = np.array([dead.get(name, 0) for name in genus.names])
    thrives = (living >= PROVEN_TREES) & (lost <= DEAD_SHARE * (living + lost))
    if grown.any():
        thrives &= (grown > 0) | (measured < PROVEN_TREES)
    plentiful = 100.0 * living > LIMITS["species"] * living.sum()
    commonest = np.lexsort([-living, plentiful])
    names = genus.names[commonest[thrives[commonest]]]
    shady = (name for name in names if not (name in GENERA and GENERA[name].palm))
    return [Kind(name) for name in shady if name not in UNSUITED]


def palette(kinds: Sequence[Kind], town: Stock, barred: Collection[Kind]) -> list[Kind]:
    """The kinds that are neither `barred` nor over their share in the whole town."""
    return [
        kind
        for kind in dict.fromkeys(kinds)
        if kind not in barred and Kind(kind.genus) not in barred and town.allows(kind)
    ]


def assign(kinds: Sequence[Kind], zone: Stock, street: np.ndarray) -> tuple[list[Kind | None], int]:
    """A kind for each of a zone's sites, given the `street` of each, in walking order.

    Each group of neighbours gets the kind that the zone has least of, but the new trees keep the
    rule among themselves too, so that no pest takes a generation. Also counts the trees that take
    a kind over its share for want of another. Without any kind to choose, all get None.
    """
    allowed = {kind: kind.names() for kind in kinds if zone.allows(kind)}
    if not allowed:
        return [None] * len(street), 0
    size = min(GROUP, max(len(street) // len(allowed), 1))
    planned: Counter[str] = Counter()
    chosen: list[Kind | None] = []

    def excess(kind: Kind, more: int) -> tuple[bool, bool, int, int]:
        """What speaks against more of a kind, the gravest first."""
        over = crowded = False
        for rank, name in allowed[kind].items():
            if name:
                trees, new = zone.counts[rank], planned[name] + more
                over |= 100 * (trees[name] + new) > LIMITS[rank] * (trees[""] + len(street))
                crowded |= 100 * new > LIMITS["species" if rank == "genus" else rank] * len(street)
        had = zone.counts["genus"][kind.genus]
        return over, crowded, planned[kind.genus] + had * (not crowded), planned[kind.species]

    too_many = 0
    for run in np.split(street, np.flatnonzero(np.diff(street)) + 1):
        for start in range(0, len(run), size):
            more = min(size, len(run) - start)
            (over, *_), _, kind = min((excess(k, more), n, k) for n, k in enumerate(allowed))
            planned.update(dict.fromkeys(filter(None, allowed[kind].values()), more))
            chosen += [kind] * more
            too_many += more * over
    return chosen, too_many
