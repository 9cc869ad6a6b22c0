import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streettrees.geometry.shapes import Shapes
from streettrees.planting.budget import fair_order
from streettrees.planting.clearance import Distances, Ground, Obstacle, spaced
from streettrees.planting.network import Network
from streettrees.planting.plan import Aims, make_plan
from streettrees.planting.priority import TARGETS, least_density, trees_needed, weight
from streettrees.planting.sites import SOURCES
from streettrees.streets.categories import categorise, trees_per_km
from streettrees.streets.roadsides import Roadsides

NONE = np.empty((0, 2))
MAIN = [(0, 0), (500, 0)]


def network(*lines, trees=None, names=None, pool=None, seen="both", sides=2, bridge=(), path=()):
    parts, count = [np.array(line, float) for line in lines], len(lines)
    is_path = np.isin(np.arange(count), path)
    return Network(
        Shapes.of_parts(1, parts),
        np.array(names or [f"Street {n}" for n in range(count)], object),
        np.zeros(count) if trees is None else np.array(trees, float),
        np.array([np.hypot(*np.diff(part, axis=0).T).sum() for part in parts]),
        np.where(is_path, 0, sides),
        np.full(count, seen),
        np.arange(count) if pool is None else np.array(pool),
        ~is_path,
        is_path,
        np.isin(np.arange(count), bridge),
    )


def row(y, *xs):
    return np.array([(x, y) for x in xs], float)


def box(west, south, east, north):
    return np.array(
        [(west, south), (east, south), (east, north), (west, north), (west, south)], float
    )


def plan(streets, trees=NONE, per_km=40, budget=None, zones=None, **ground):
    aims = Aims(per_km, budget, zones and Shapes.of_parts(2, zones))
    return make_plan(streets, Roadsides.of(streets.shapes), aims, Ground(trees, trees, **ground))


def pairwise(values):
    return zip(values, values[1:])  # Python 3.9 has none


def closest(xy, others):
    apart = np.hypot(*(xy[:, None] - others).transpose(2, 0, 1))
    return apart[apart > 0].min(initial=np.inf)


@given(st.integers(0, 999), st.sampled_from(TARGETS))
def test_the_trees_needed_just_reach_the_target(seed, target):
    rng, least = np.random.default_rng(seed), least_density(target)
    roadside, pool = rng.uniform(20, 400, 60).round(2), np.arange(60) % 20
    trees = rng.poisson(roadside * 0.03).astype(float)
    needed = trees_needed(trees, roadside, pool, least)
    added, had, metres = (np.bincount(pool, values) for values in (needed, trees, roadside))
    assert (needed >= 0).all()
    assert (trees_per_km(had + added, metres, 1) >= least).all()
    assert target not in categorise(trees_per_km(had + added - 1, metres, 1))[added > 0]
    assert not needed[trees_per_km(trees, roadside, 1) >= least].any()


@pytest.mark.parametrize("need", [[35.0, 30, 31], [9000.0, 0, 12], [-1.0, -9, -4]])
def test_need_counts_the_same_in_any_units(need):
    assert weight(np.array(need), np.ones(3)).tolist() == [2, 0.5, 1]


@given(st.integers(0, 999))
def test_at_any_budget_each_zone_has_its_share_or_all_its_room(seed):
    rng = np.random.default_rng(seed)
    need, room = rng.uniform(1, 100, 5), rng.integers(0, 60, 5)
    zone, budget = np.repeat(np.arange(5), room), rng.integers(room.sum() + 1)
    got = np.bincount(zone[fair_order(zone, need)[:budget]], minlength=5)
    assert got.sum() == budget
    rates = (got + 0.5)[got < room] / need[got < room]  # at which each would earn one more
    assert ((got - 0.5) / need <= rates.min(initial=np.inf) + 1e-6).all()


def test_a_gap_is_filled_evenly_on_the_line_of_its_row():
    trees = row(7, *range(0, 201, 20), *range(300, 501, 20))
    sites = plan(network(MAIN, trees=[22], seen="left", sides=1), trees, per_km=52).sites
    assert sites.xy[:, 1] == pytest.approx([7] * 4)
    assert sites.xy[:, 0] == pytest.approx([220, 240, 260, 280], abs=2.5)
    assert {SOURCES[source] for source in sites.source} == {"gap in a row"}


def test_each_side_keeps_its_own_line_whatever_stands_in_gardens():
    trees = np.vstack([row(5, 50, 150, 250, 350, 450), row(-9, 60, 160, 360, 460), row(14, 200)])
    sites = plan(network(MAIN, trees=[10]), trees).sites
    assert (len(sites), set(sites.xy[:, 1].round(3))) == (30, {5, -9})


def test_a_bare_side_mirrors_the_other_unless_it_is_a_carriageways():
    trees = row(8, 20, 130, 250, 370, 480)
    sites = plan(network(MAIN, trees=[3]), trees).sites
    assert {(y, SOURCES[s]) for y, s in zip(sites.xy[:, 1].round(), sites.source)} == {
        (8, "gap in a row"),
        (-8, "new row"),
    }
    assert (plan(network(MAIN, trees=[3], sides=1), trees).sites.xy[:, 1] > 0).all()


def test_gaps_are_filled_before_a_barer_street_that_has_no_row():
    streets = network(MAIN, [(0, 300), (500, 300)], trees=[10, 0])
    trees = np.vstack([row(y, 20, 130, 250, 370, 480) for y in (6, -6)])
    made = plan(streets, trees, budget=35)
    assert (made.rank.tolist(), made.plant.tolist()) == ([2, 1], [30, 5])


def test_a_street_along_the_zones_edge_gets_the_trees_of_one_side():
    assert plan(network(MAIN), zones=[box(0, 0, 500, 99)]).plant.tolist() == [20]


def test_the_side_that_was_seen_is_the_pieces_own_whichever_way_it_runs():
    streets = network(
        [(0, 0), (200, 0)], [(400, 0), (200, 0)], names=["Elm"] * 2, seen="right", sides=1
    )
    x, y = plan(streets).sites.xy.T
    assert len(x) == 16
    assert ((y < 0) == (x < 200)).all()


@pytest.mark.parametrize("noded", [False, True])
def test_junctions_are_kept_clear_with_or_without_a_node(noded):
    main = [[(0, 0), (250, 0)], [(250, 0), (500, 0)]] if noded else [MAIN]
    streets = network(*main, [(250, -200), (250, 200)], names=["Main"] * len(main) + ["Cross"])
    sites = plan(streets, per_km=200).sites
    assert 15 <= np.abs(sites.xy - (250, 0)).max(axis=1).min() < 18


def test_bridges_driveways_and_what_an_excluded_deck_carries_are_left_free():
    lines = [(0, 0), (200, 0)], [(200, 0), (300, 0)], [(300, 0), (900, 0)], [(400, 0), (400, 30)]
    streets = network(*lines, names=["Elm"] * 3 + [""], bridge=[1], path=[3])
    deck = Shapes.of_parts(2, [box(600, -4, 700, 4)])  # narrower than the rows are apart
    x, y = plan(streets, per_km=200, excluded=[deck]).sites.xy.T
    assert len(x) > 140
    assert not (((x > 195) & (x < 305)) | ((x > 600) & (x < 700))).any()
    assert np.abs(x[y > 0] - 400).min() >= 3.1


def test_vacant_sites_come_first_and_the_unused_say_why():
    streets = network(MAIN, [(0, 300), (100, 300)], trees=[1, 0])
    vacant = np.array([(50, 306), (52, 306), (102, 6), (200, 6), (300, 150), (20, 294)], float)
    hydrant = Obstacle(Shapes.of_points(row(6, 203)))
    made = plan(streets, row(6, 100), budget=3, vacant=vacant, obstacles=[hydrant])
    assert sorted(made.sites.vacant) == [-1, 0, 5]
    assert made.rank.tolist() == [1, 2]
    assert made.passed_over.tolist() == [
        *(None, "near another site", "near a tree", "near an obstacle"),
        *("not by a surveyed street", None),
    ]


def test_zones_share_by_need_and_what_one_has_no_room_for_goes_to_the_others():
    lines = [[(0, y), (500, y)] for y in (0, 100, 200, 300)]
    zones = [box(-9, y - 50, 509, y + 50) for y in (0, 100, 200)]
    streets = network(*lines, trees=[0, 20, 0, 0])
    assert plan(streets, budget=50, zones=zones).plant.tolist() == [20, 10, 20, 0]
    flooded = [Shapes.of_parts(2, zones[2:])]
    assert plan(streets, budget=45, zones=zones, excluded=flooded).plant.tolist() == [30, 15, 0, 0]


@given(st.integers(0, 999))
@settings(max_examples=20, deadline=None)
def test_ranks_do_not_depend_on_how_streets_are_cut(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.uniform(200, 900, 6)
    trees = [np.sort(rng.uniform(0, length, rng.integers(12))) for length in lengths]

    def ranks(most_cuts):
        pieces = [
            (street, a, b)
            for street, length in enumerate(lengths)
            for a, b in pairwise(
                [0, *np.sort(rng.uniform(5, length - 5, rng.integers(most_cuts + 1))), length]
            )
        ]
        pieces = [pieces[n] for n in rng.permutation(len(pieces))]
        streets = network(
            *([(a, 99 * s), (b, 99 * s)][:: rng.choice([-1, 1])] for s, a, b in pieces),
            trees=[np.sum((trees[s] >= a) & (trees[s] < b)) for s, a, b in pieces],
            names=[f"Street {s}" for s, _, _ in pieces],
        )
        made = make_plan(streets, Roadsides.of(streets.shapes), Aims(40))
        return sorted({(s, rank) for (s, _, _), rank in zip(pieces, made.rank)})

    assert ranks(0) == ranks(6)


def test_namesakes_far_apart_are_two_streets():
    lines = MAIN, [(560, 0), (700, 0)], [(5000, 0), (5100, 0)]
    assert plan(network(*lines, names=["Elm"] * 3)).rank.tolist() == [1, 1, 2]


@given(st.integers(0, 9999))
@settings(max_examples=25, deadline=None)
def test_no_site_breaks_a_distance_on_crooked_streets(seed):
    rng = np.random.default_rng(seed)
    lines = rng.uniform(0, 300, (4, 1, 2)) + np.cumsum(rng.normal(15, 30, (4, 8, 2)), axis=1)
    trees, lamps, vacant = rng.uniform(0, 450, (3, 150, 2))
    metres = Distances(spacing=rng.uniform(4, 12), point=rng.uniform(1, 8))
    obstacles = [Obstacle(Shapes.of_points(lamps))]
    made = plan(network(*lines), trees, 70, vacant=vacant, obstacles=obstacles, distances=metres)
    xy = made.sites.xy
    assert len(xy) == made.plant.sum() > 10
    assert (made.plant <= made.needed).all()
    assert min(closest(xy, xy), closest(xy, trees)) >= metres.spacing
    assert closest(xy, lamps) >= metres.point


def test_of_a_stack_or_a_chain_of_points_the_first_win():
    assert spaced(row(0, 0, 0, 5, 10, 0), 8).tolist() == [True, False, False, True, False]
