import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streettrees.diversity.cells import Cells
from streettrees.findings.atlas_pages import site_list
from streettrees.geometry.shapes import Shapes
from streettrees.inventory.names.taxa import Taxa
from streettrees.streets.roadsides import Roadsides
from streettrees.zones.streets import Overlay, whole_numbers
from streettrees.zones.trees import kind_figures, size_figures


def one_zone(trees):
    return Cells(np.arange(trees), np.zeros(trees, int), 1)


def taxa(*names):
    return Taxa.of(np.array(names, object)).renamed(str)


@given(st.integers(0, 999))
@settings(max_examples=15, deadline=None)
def test_zones_that_cover_a_town_share_out_all_of_every_figure(seed):
    rng = np.random.default_rng(seed)
    streets = Shapes.of_parts(1, rng.uniform(-400, 400, (9, 3, 2)))
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * 500.0
    quarters = Shapes.of_parts(2, [square * (x, y) for x in (-1, 1) for y in (-1, 1)])
    overlay = Overlay(streets, quarters, Roadsides.of(streets), rng.uniform(-400, 400, (900, 2)))
    trees, needed = rng.integers(0, 30, (2, 9)).astype(float)
    assert overlay.total(trees).sum() == pytest.approx(trees.sum())
    assert whole_numbers(overlay.total(trees, overlay.tree_share)).sum() == trees.sum()
    shared = overlay.total(needed, overlay.need_share(trees, needed))
    assert shared.sum() == pytest.approx(needed.sum())
    assert shared.min() >= 0


def test_a_share_just_over_its_limit_does_not_read_as_the_limit():
    genus = taxa(*["Acer"] * 201, *(f"G{n}" for n in range(799)))
    nothing = taxa(*[""] * 1000)
    fields = kind_figures(one_zone(1000), {"species": nothing, "genus": genus, "family": nothing})
    assert fields["over_share"].tolist() == ["genus Acer 20.1%"]
    np.testing.assert_equal([fields[f"rule_{n}"][0] for n in (10, 20, 30)], [np.nan, 0, np.nan])


@pytest.mark.parametrize(
    ("counts", "ageing"),
    [((8, 6, 4, 2), 0), ((7, 6, 4, 3), 1), ((2, 16, 1, 1), 0), ((1, 1, 1, 9), np.nan)],
)
def test_a_zone_is_ageing_only_beyond_richards_shares(counts, ageing):
    dbh = np.append(np.repeat([19.9, 20, 40, 60], counts), np.nan)
    np.testing.assert_equal(size_figures(one_zone(len(dbh)), dbh)["ageing"], [ageing])


def test_a_list_of_sites_that_does_not_fit_says_how_many_are_missing():
    sites = [(number, f"Street {number // 2}", "Tilia") for number in range(20)]
    assert site_list(sites, 4, 60).splitlines()[2:] == [
        "Street 2: 4–5 Tilia",
        "14 more are in the layer of sites.",
    ]
