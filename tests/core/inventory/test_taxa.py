import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.diversity.cells import Cells
from streettrees.diversity.santamour import check_rule
from streettrees.inventory.names.taxa import (
    RANKS,
    Identified,
    Taxa,
    at_rank,
    genus_of,
    species_of,
    with_epithet,
)


def spelt(*names):
    return Taxa.of(np.array(names, object))


@pytest.mark.parametrize(
    ("text", "genus", "species"),
    [
        ("Acer rubrum 'October Glory'", "Acer", "Acer rubrum"),
        (" ACER\u00a0 Rubrum\t", "Acer", "Acer rubrum"),
        ("\u200bacer_rubrum", "Acer", "Acer rubrum"),
        ("Malus \u2018Snowdrift’", "Malus", ""),
        ("Malus'Snowdrift'", "Malus", ""),
        ("Prunus spp.", "Prunus", ""),
        ("Platanus ×acerifolia", "Platanus", "Platanus acerifolia"),
        ("X Cupressocyparis leylandii", "Cupressocyparis", "Cupressocyparis leylandii"),
        ("Ficus :: Fig", "Ficus", ""),
        ("Tilia (lime)", "Tilia", ""),
        ("Tilia, Linde", "Tilia", ""),
        ("MAPLE, NORWAY - Acer platanoides", "Acer", "Acer platanoides"),
        ("Platanus xhispanica", "Platanus", "Platanus hispanica"),
        ("Qeurcus robur", "Quercus", "Quercus robur"),
        ("Liquidamber", "Liquidambar", ""),
        (":: Brisbane Box", "Lophostemon", "Brisbane box"),
        ("Oak", "Quercus", ""),
        ("Nandina", "Nandina", ""),
        *(
            (blank, "", "")
            for blank in (
                *("", "  ", "-", "?", "N/A", "NULL", "Unknown tree", "Stump", "Genus 12", "17"),
                *("Unsuitable site", "Jungbaum", "Chinese", "Acpl", "A. platanoides", "Sycamore"),
            )
        ),
        ("Tree(s) ::", "", ""),
    ],
)
def test_names_are_cleaned(text, genus, species):
    assert (genus_of(text), species_of(text)) == (genus, species)


@given(st.lists(st.text("aBx 1'(-"), max_size=8), st.sampled_from(RANKS))
def test_case_and_spaces_never_make_taxa(names, rank):
    messy = [f"  {name.swapcase().replace(' ', '  ')} " for name in names]
    clean, other = at_rank(spelt(*names), rank), at_rank(spelt(*messy), rank)
    assert clean.labels().tolist() == other.labels().tolist()


@pytest.mark.parametrize(
    ("genus", "names"),
    [
        (
            "Acer",
            "Red maple|Maple, Silver|BOXELDER|Spitz-Ahorn|Feldahorn|Érable plane|Acero campestre",
        ),
        ("Acer", "Noorse esdoorn|Skogslönn|Klon zwyczajny|Arce negundo|Eschen-Ahorn|Hedge maple"),
        ("Aesculus", "Horse-chestnut|Gemeine Roßkastanie|Marronnier d'Inde|Castaño de Indias"),
        ("Quercus", "Pin oak|Willow oak|OAK WILLOW|Stieleiche|Chêne rouge|Zomereik|Holly oak"),
        ("Sorbus", "Mountain ash|Ash, Mountain|Eberesche|Schwedische Mehlbeere"),
        ("Carpinus", "Gemeine Hainbuche|Haagbeuk|Charme commun|European hornbeam"),
        ("Gleditsia", "Honeylocust|Locust, Honey|Acacia de tres espinas|Thornless honey locust"),
        ("Platanus", "London planetree|Sycamore: London Plane|Plátano de sombra|Platane"),
        ("Pinus", "Pin parasol|Schwarzkiefer|Scots pine|Pino piñonero"),
        ("Magnolia", "Southern magnolia|Magnolie"),
    ],
)
def test_common_names_give_their_genus(genus, names):
    assert {name: genus_of(name) for name in names.split("|")} == dict.fromkeys(
        names.split("|"), genus
    )


@pytest.mark.parametrize("names", [("ACPL", "ACRU", "acru"), ("A. robur", "Q. robur", "q. ROBUR")])
def test_codes_are_whole_names_without_genera(names):
    found = Identified.of(spelt(*names))
    assert (found.are_codes, len(found.genus.names)) == (True, 0)
    assert found.at_rank("genus").code.tolist() == [0, 1, 1]


def test_a_rare_genus_is_kept_among_botanical_names_and_other_words_are_listed():
    rare = ("Nothaphoebe umbelliflora", "Bretschneidera sp.", "Dipentodia")
    words = ("Jungbaum", "Chinese thing", "Various", "Palmera alta", "Zona verde")
    found = Identified.of(spelt(*["Acer rubrum"] * 9, *rare, *words))
    assert found.genus.names.tolist() == ["Acer", "Bretschneidera", "Dipentodia", "Nothaphoebe"]
    assert found.not_understood.names.tolist() == ["Chinese thing", "Palmera alta", "Zona verde"]


def test_a_species_field_may_hold_the_epithet_or_the_binomial():
    epithets = spelt("rubrum", "ACER rubrum", "", "rubra", "rubra")
    names = spelt("Acer", "acer", "Acer", "Quercus", "").joined(epithets, with_epithet)
    expected = ["Acer rubrum", "Acer rubrum", "Acer", "Quercus rubra", None]
    assert at_rank(names, "species").labels().tolist() == expected


def test_the_rule_is_met_at_its_limits_and_needs_enough_trees():
    ranks = {
        "species": spelt(*"abcdefghija"),
        "genus": spelt(*"AABBCCDDEEA"),
        "family": spelt(*"PPPPQQQRRRP"),
    }
    fields = check_rule(ranks, Cells(np.arange(11), np.array([0] * 10 + [1]), 2))
    assert {name: values.tolist() for name, values in fields.items()} == {
        "species_share": [0.1, 1],
        "rule_10": [1, None],
        "genus_share": [0.2, 1],
        "rule_20": [1, None],
        "family_share": [0.4, 1],
        "rule_30": [0, None],
    }


def test_the_table_agrees_with_a_public_list(data):
    with (data / "inventories" / "species-names.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["genus"].isalpha()]
    assert np.mean([bool(genus_of(row["genus"])) for row in rows]) > 0.97
    given = [(genus_of(row["common_name"]), genus_of(row["genus"])) for row in rows]
    assert np.mean([common == true for common, true in given if common]) > 0.9


def test_a_misspelt_epithet_makes_no_species_but_a_similar_real_one_does():
    real = ["Acer saccharum", "Acer saccharinum", "Ficus macrocarpa", "Ficus microcarpa"]
    names = spelt(*["Acer pseudoplatanus"] * 2, "Acer psuedoplatanus", *real, *real[::2])
    assert set(Identified.of(names).species.names) == {"Acer pseudoplatanus", *real}


def test_a_field_of_bare_genera_keeps_unlisted_ones():
    others = ("Trigonobalanus", "Dipentodon", "Palmera", "Deciduous", "Medium", "Chinese")
    found = Identified.of(spelt(*["Acer"] * 30, *others))
    assert found.genus.names.tolist() == ["Acer", "Dipentodon", "Trigonobalanus"]


def test_a_likeness_is_not_the_genus_and_a_slip_is():
    names = ("False olive", "Willow-leaved hakea", "Holly-leaved thing", "CRABAPPL")
    assert [genus_of(name) for name in names] == ["", "Hakea", "", "Malus"]


def test_an_epithet_may_follow_the_initial_of_its_genus():
    assert with_epithet("Ulmus", "U. procera") == "Ulmus procera"


@pytest.mark.parametrize(
    ("name", "genus"),
    [
        *(
            ("Norfolk pine", "Araucaria"),
            ("Wollemi Pine", "Wollemia"),
            ("Pine, Huon", "Lagarostrobos"),
        ),
        *(("Russian olive", "Elaeagnus"), ("Japanese pagoda tree", "Styphnolobium")),
        *(
            ("River she-oak", "Casuarina"),
            ("Alpine ash", "Eucalyptus"),
            ("Zimmertanne", "Araucaria"),
        ),
        *(("CEDAR BLUE ATLAS", "Cedrus"), ("Cedar elm", "Ulmus"), ("Queensland fig", "Ficus")),
        *(
            (name, "")
            for name in ("Cedar", "Mimosa", "Queensland walnut", "Cape beech", "Mock olive")
        ),
    ],
)
def test_a_borrowed_name_gives_its_own_genus_or_none(name, genus):
    assert genus_of(name) == genus


def test_a_word_near_a_rare_genus_is_its_own_unless_that_is_present_or_sounds_alike():
    def genera(*names):
        return set(Identified.of(spelt(*["Acer rubrum"] * 20, *names)).genus.names) - {"Acer"}

    assert genera("Mutisia clematis", "Clintonia sp.") == {"Mutisia", "Clintonia"}
    assert genera("Mutisia cordata", "Matisia cordata") == {"Matisia"}
    assert genera("Acocanthera venenata", "Gleditzia inermis") == {"Acokanthera", "Gleditsia"}


def test_a_bare_rare_genus_is_kept_among_binomials():
    words = ("Dipentodon", "Pakaraimaea", "Plantada", "Jardinera", "Frutifera", "Medium", "Section")
    found = Identified.of(spelt(*["Acer rubrum"] * 40, *words))
    assert found.genus.names.tolist() == ["Acer", "Dipentodon", "Pakaraimaea"]


def test_a_name_with_two_meanings_has_no_genus_among_its_other_kin():
    def genera(*others):
        return (
            Identified.of(spelt("Ash, Mountain", "Lime", *others * 3)).genus.labels()[:2].tolist()
        )

    assert genera("Oak", "Rowan", "Lemon", "Small-leaved lime") == ["Sorbus", "Tilia"]
    assert genera("River red gum", "Lemon") == [None, None]


def test_an_unlisted_name_with_a_borrowed_noun_has_a_genus_only_in_a_northern_town():
    names = ("Tulip oak", "Regal Torch oak", "OAK, NORTHERN RED", "Oak spp.", "Roble morado")
    north = ("Red maple", "Linden", "Paper birch", "Honeylocust", "Spruce")
    south = ("Brush box", "Jacaranda", "Weeping fig", "Tuckeroo", "Red maple")
    assert Identified.of(spelt(*names, *north)).genus.labels()[1] == "Quercus"
    for others in south, south[:2]:
        found = Identified.of(spelt(*names, *others * 2))
        assert found.genus.labels()[:5].tolist() == [None, None, "Quercus", "Quercus", None]
        assert found.at_rank("species").labels()[[0, 4]].tolist() == ["Tulip oak", "Roble morado"]


def test_a_slip_does_not_hide_a_borrowed_name():
    assert genus_of("Indian hawthorne") == "Rhaphiolepis"


def species_among(*names):
    return Identified.of(Taxa.of(np.array(names, object))).at_rank("species").labels().tolist()


def test_a_cultivar_without_quotation_marks_is_no_epithet():
    usual = ["Acer campestre", "Tilia cordata", "Pinus mugo", "Olea europaea", "Ilex aquifolium"]
    odd = species_among(*usual, "Ulmus New Horizon", "Malus Tschonoskii", "Pinus Mugo")[5:]
    assert odd == ["Ulmus", "Malus tschonoskii", "Pinus mugo"]
    assert species_among("Acer Negundo", "Pinus Mugo") == ["Acer negundo", "Pinus mugo"]


def test_an_epithet_in_two_parts_stays_whole():
    found = species_among("Crataegus crus-galli", "CRATAEGUS CRUS GALLI", "Robinia pseudo-acacia")
    assert found == ["Crataegus crus-galli"] * 2 + ["Robinia pseudoacacia"]
