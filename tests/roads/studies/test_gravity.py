"""The synthetic demand of a gravity model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from road_checks import cheapest_costs

import equilearn as el


@pytest.mark.parametrize("seed", range(2))
def test_each_zone_spreads_the_same_trips_by_their_free_flow_times(seed):
    network = el.EXAMPLES["city"](12, seed).network
    zones = len(network.zones)
    time = np.array([cheapest_costs(network, network.delay.free_time, z) for z in range(zones)])
    pull = np.exp(-time / 4) * ~np.eye(zones, dtype=bool)
    roads = el.read_roads(network, el.Gravity(trips=5000, decay_time=4))
    expected = 5000 / zones * pull / pull.sum(axis=1, keepdims=True)
    assert_allclose(roads.pairs.trips, expected[pull > 0])
    assert any("synthetic" in note for note in roads.notes)


def test_zones_send_only_where_a_route_leads_however_far():
    demand = el.Gravity(10, 1e-3).demand(el.Network([1, 2], [2, 3], el.BPR(1, 1)))
    assert [list(demand.origin), list(demand.destination)] == [[1, 2], [2, 3]]
    assert_allclose(demand.trips, 5)
