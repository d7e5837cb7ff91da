"""The synthetic demand of a gravity model."""

import numpy as np
import pandas as pd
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


def test_zone_totals_are_met_with_the_cross_ratios_of_the_deterrence():
    network, rng = el.EXAMPLES["city"](12, 0).network, np.random.default_rng(0)
    zones = len(network.zones)
    sent, received = rng.uniform(10, 100, (2, zones))
    totals = pd.DataFrame({"zone": network.zones, "productions": sent, "attractions": 3 * received})
    pairs = el.read_roads(network, el.Gravity(decay_time=4, totals=totals[::-1])).pairs
    trips = np.zeros((zones, zones))
    trips[pairs.origin, pairs.destination] = pairs.trips
    assert_allclose(trips.sum(axis=1), sent)
    assert_allclose(trips.sum(axis=0), received * sent.sum() / received.sum(), rtol=1e-6)
    time = np.array([cheapest_costs(network, network.delay.free_time, z) for z in range(2)])
    cross = np.array([[1, -1], [-1, 1]])
    assert_allclose((np.log(trips[:2, 5:7]) * cross).sum(), -(time[:, 5:7] * cross).sum() / 4)


@pytest.mark.parametrize(
    ("zone", "sent", "received", "message"),
    [
        ([1, 9], [5, 0], [0, 5], "has no zone 9"),
        ([1, 2, 3], [5, 0, 5], [0, 10, 0], "zone 3 has trips, and no route leads from it"),
        ([1, 2, 3], [1, 9, 0], [0, 9, 1], "no trips between different zones have these totals"),
    ],
)
def test_totals_that_no_trips_can_have_are_refused(zone, sent, received, message):
    totals = pd.DataFrame({"zone": zone, "productions": sent, "attractions": received})
    with pytest.raises(el.InputError, match=message):
        el.Gravity(totals=totals).demand(el.Network([1, 2], [2, 3], el.BPR(1, 1)))
