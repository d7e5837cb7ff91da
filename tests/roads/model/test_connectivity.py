"""Islands and pairs without a route are explained by the zone or the links at fault."""

import networkx as nx
import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

import equilearn as el
from equilearn.roads.model.connectivity.reachability import connected
from equilearn.roads.model.through_zones import passable_zone_nodes, through_zones_matter

DELAY = el.BPR(1, 1000)


def star_with_a_dead_end(zones=6, **more):
    """Every zone is joined to a hub both ways, except that no link leaves zone 3."""
    ids = np.arange(1, zones + 1)
    leaving = ids[ids != 3]
    tail, head = np.r_[leaving, 0 * ids], np.r_[0 * leaving, ids]
    demand = el.Demand(ids.repeat(zones), np.tile(ids, zones), np.ones(zones**2))
    network = el.Network(tail, head, DELAY, source="link.csv")
    return el.Roads(network, el.Traffic(demand, source="demand.csv"), **more)


def test_the_error_names_the_zone_of_all_unreachable_pairs():
    with pytest.raises(el.InputError, match="All 132 start in zone 3, which no link leaves"):
        star_with_a_dead_end(133)


def test_dropped_trips_leave_a_warning_with_the_files_and_the_zone():
    (warning,) = el.solve(star_with_a_dead_end(drop_unreachable=True)).warnings
    assert all(part in warning for part in ("link.csv", "demand.csv", "All 5 start in zone 3"))


def test_routes_that_only_pass_zones_name_the_flag_that_opens_them():
    network = el.Network([1, 2], [2, 3], DELAY, no_through=[1, 2, 3])
    with pytest.raises(el.InputError, match="--through-zones allow") as raised:
        el.Roads(network, el.Demand([1], [3], [100]))
    assert "missing links" not in str(raised.value)
    assert el.Roads(network.changed(no_through=[]), el.Demand([1], [3], [100])).warnings == []


def test_barred_links_are_named_as_the_cause():
    trucks = el.Traffic(el.Demand([1], [4], [5]), barred=[2])
    with pytest.raises(el.InputError, match="only routes take links that are barred"):
        el.Roads(el.Network([1, 2, 3], [2, 3, 4], DELAY), trucks)


def test_an_island_is_named_with_its_type_and_zones():
    network = el.Network([1, 2, 8], [2, 3, 9], DELAY, link_type=["road", "road", "ferry"])
    (warning,) = el.Roads(network, el.Demand([1, 8], [3, 9], [1, 1])).warnings
    assert all(part in warning for part in ("1 island", "link 3", "type ferry", "zones 8, 9"))


@pytest.mark.parametrize("seed", range(10))
def test_islands_are_counted_as_scipy_counts_them(seed):
    tail, step = np.random.default_rng(seed).integers(1, 200, (2, 150))
    network = el.Network(tail, (tail + step) % 200, DELAY)
    roads = el.Roads(network, el.Demand(tail[:1], (tail + step)[:1] % 200, [1]))
    graph = coo_array((np.ones(150), (network.tail, network.head)), (len(network.nodes),) * 2)
    assert f" {connected_components(graph)[0] - 1} islands" in roads.warnings[0]


def test_closing_zones_is_said_not_to_matter_only_if_the_flows_stay():
    verdicts = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        ring, zones = np.arange(10, 16), np.r_[1, 2, 3, rng.integers(1, 4, seed % 3)]
        near, far = np.r_[ring, zones], np.r_[np.roll(ring, 1), rng.choice(ring, len(zones))]
        delay = el.BPR(np.tile(np.where(near < 10, 0.1, 1) * rng.uniform(1, 2, len(near)), 2), 9)
        network = el.Network(np.r_[near, far], np.r_[far, near], delay, zones={1: 1, 2: 2, 3: 3})
        roads = el.Roads(network, el.Demand([1], [2], [10]))
        verdicts.append(through_zones_matter(roads))
        assert verdicts[-1] == (3 in passable_zone_nodes(network))
        if not verdicts[-1]:
            closed = roads.changed(network=network.changed(no_through=[1, 2, 3]))
            assert el.solve(closed).objective == pytest.approx(el.solve(roads).objective)
    assert 0 < sum(verdicts) < len(verdicts)


@pytest.mark.parametrize("seed", range(4))
def test_many_origins_find_the_pairs_that_a_plain_search_joins(seed):
    rng, count = np.random.default_rng(seed), 200
    tail, head = (
        np.r_[np.arange(count), rng.integers(count, size=200)],
        rng.integers(count, size=400),
    )
    closed = set(rng.choice(count, 20).tolist())
    network = el.Network(tail, head, el.BPR(1, 1), no_through=closed)
    origin, destination = np.mgrid[:count, :count].reshape(2, -1).astype(np.int32)
    joined = connected(network, np.ones(400, bool), origin, destination).reshape(count, count)
    for start in range(count):
        open_links = [
            (a, b) for a, b in zip(tail, head, strict=True) if a == start or a not in closed
        ]
        assert set(np.flatnonzero(joined[start])) - {start} == nx.descendants(
            nx.DiGraph(open_links), start
        )
