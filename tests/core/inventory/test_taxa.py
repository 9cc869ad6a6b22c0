import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streettrees.diversity.cells import Cells
from streettrees.diversity.santamour import check_rule, ranks_of, with_epithets
from streettrees.inventory.taxa import RANKS, Taxa, at_rank, genus_of, species_of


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
        ("Genus 12", "Genus 12", "Genus 12"),
        ("17", "17", ""),
        ("Nandina", "Nandina", ""),
        ("榉树", "榉树", ""),
        *(
            (blank, "", "")
            for blank in ("", "  ", "-", "?", "N/A", "NULL", "Unknown tree", "Stump")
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


def test_common_names_do_not_give_a_genus_red():
    taxa = at_rank(spelt("Red maple", "red oak", "RED OAK", "Ginkgo"), "genus")
    assert taxa.labels().tolist() == ["Red maple", "Red oak", "Red oak", "Ginkgo"]


def test_a_species_field_may_hold_the_epithet_or_the_binomial():
    epithets = np.array(["rubrum", "ACER rubrum", "", "rubra", "rubra"], object)
    names = with_epithets(spelt("Acer", "acer", "Acer", "Quercus", ""), epithets)
    expected = ["Acer rubrum", "Acer rubrum", "Acer", "Quercus rubra", None]
    assert at_rank(names, "species").labels().tolist() == expected


def test_the_rule_is_met_at_its_limits_and_needs_enough_trees():
    names = [f"{genus} {epithet}" for genus in "ABCDE" for epithet in ("alba", "nigra")]
    families = np.array(list("PPPPQQQRRRP"), object)
    cells = Cells(np.arange(11), np.array([0] * 10 + [1]), 2)
    fields = check_rule(ranks_of(spelt(*names, "A alba"), families), cells)
    assert {name: values.tolist() for name, values in fields.items()} == {
        "species_share": [0.1, 1],
        "rule_10": [1, None],
        "genus_share": [0.2, 1],
        "rule_20": [1, None],
        "family_share": [0.4, 1],
        "rule_30": [0, None],
    }


def test_genera_alone_allow_only_the_check_on_genera():
    assert list(ranks_of(spelt("Acer", "Tilia sp."), None)) == ["genus"]
