from collections import Counter

import numpy as np

from streettrees.inventory.names.genera import GENERA
from streettrees.inventory.names.taxa import Taxa, genus_of, species_of
from streettrees.planting.palette import Kind, assign, palette, proven, stocks

OTHERS = ("Tilia", "Ulmus", "Ginkgo", "Celtis", "Betula", "Platanus", "Nyssa", "Catalpa")


def taxa_of(**counts):
    names = Taxa.of(np.repeat([name.replace("_", " ") for name in counts], list(counts.values())))
    genus = names.renamed(genus_of)
    family = genus.renamed(lambda name: GENERA[name].family)
    return {"species": names.renamed(species_of), "genus": genus, "family": family}


def stock(**counts):
    return stocks(taxa_of(**counts), np.zeros(sum(counts.values()), int), 1)[0]


def test_nothing_over_its_share_at_any_rank_is_offered():
    town = stock(Acer=21, Prunus=16, Malus=16, Tilia=7, Ulmus=20, Ginkgo=20)
    kinds = map(Kind, ("Acer", "Sorbus", "Tilia", "Ulmus", "Ginkgo"))
    assert palette(list(kinds), town, [Kind("Ginkgo")]) == [Kind("Tilia"), Kind("Ulmus")]


def test_a_species_over_its_share_bars_its_genus_but_not_its_sisters():
    town = stock(Quercus_rubra=15, **{f"{genus}_minor": 10 for genus in OTHERS})
    kinds = [
        Kind("Quercus"),
        Kind("Quercus", "Red oak"),
        Kind("Quercus", "Quercus rubra"),
        Kind("Quercus", "Quercus alba"),
    ]
    assert palette(kinds, town, []) == kinds[3:]


def test_a_zone_gets_what_it_lacks_and_the_new_trees_are_varied_too():
    zone = stock(Acer=400, Tilia=150, Ulmus=20)
    chosen, too_many = assign([Kind(g) for g in ("Acer", *OTHERS)], zone, np.arange(200) // 10)
    counts = Counter(kind.genus for kind in chosen)
    assert (set(counts), too_many) == (set(OTHERS) - {"Tilia"}, 0)
    assert max(counts.values()) <= 0.2 * 200
    assert len(set(chosen[:4])) == 1  # neighbours are alike


def test_a_list_that_is_too_short_is_used_and_the_excess_counted():
    chosen, too_many = assign([Kind("Tilia")], stock(Acer=80), np.zeros(40, int))
    assert (set(chosen), too_many) == ({Kind("Tilia")}, 16)
    assert assign([Kind("Acer")], stock(Acer=80), np.zeros(2, int)) == ([None, None], 0)


def test_what_grows_well_is_common_grown_alive_and_no_ash_or_palm():
    taxa = taxa_of(
        Tilia=9, Ulmus=30, Celtis=12, Nyssa=2, Ginkgo=9, Betula=9, Fraxinus=50, Phoenix=50
    )
    genus = taxa["genus"]
    dbh = np.where(genus.labels() == "Ginkgo", 8.0, 35.0)
    assert proven(genus, dbh, {"Betula": 6}) == [Kind("Celtis"), Kind("Tilia"), Kind("Ulmus")]
