"""Fitting the demand to counts, on generated cities whose true demand is known."""

from dataclasses import replace

import numpy as np
import pytest
from search_cases import press_after

import equilearn as el


def counted_city(seed, factor=1.0, counts=120):
    """A prior, counts of a truth that differs from it by zone, and the true flows."""
    prior, rng = el.EXAMPLES["city"](12, seed), np.random.default_rng(seed)
    trips = prior.classes[0].demand
    ends = (np.unique(end, return_inverse=True)[1] for end in (trips.origin, trips.destination))
    error = sum(rng.normal(0, 0.25, end.max() + 1)[end] for end in ends)
    flow = el.solve(prior.changed(demand=trips.scaled(np.exp(error)))).data["flow"].values
    links = rng.choice(np.flatnonzero(flow > 50), counts, replace=False)
    observed = el.Counts(flow[links] * rng.normal(1, 0.03, counts), link=links + 1)
    return prior.changed(demand=trips.scaled(factor)), observed, flow


def error_of(solution, flow, counts):
    others = np.setdiff1d(np.flatnonzero(flow > 50), counts.link - 1)
    return el.CountFit(solution.data["flow"].values[others], flow[others]).summary()["percent_rmse"]


def corridor(**options):
    """Three links in a row between two zones, and a side road from a third into the second node."""
    zones = {1: 1, 4: 4, 5: 5}
    network = el.Network([1, 2, 3, 5], [2, 3, 4, 2], el.BPR(1, 1000), zones=zones)
    return el.Roads(network, el.Demand([1, 5, 1], [4, 4, 1], [500, 500, 70]), **options)


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "factor"), [(0, 1), (1, 0.1)])
def test_it_generalises_to_links_that_were_not_counted_and_says_how_well(seed, factor):
    prior, counts, flow = counted_city(seed, factor)
    found = el.calibrate(prior, counts, folds=3)
    error = error_of(found.solution, flow, counts)
    assert error < error_of(found.prior, flow, counts) / 3
    # Counts that are held out also have their own noise of 3%.
    assert found.held_out.summary()["percent_rmse"] == pytest.approx(np.hypot(error, 3), rel=0.5)
    assert found.meta["spreads"]["origin"] > 2 * found.meta["spreads"]["pair"]
    assert found.contradictions.empty


@pytest.mark.slow
def test_mistyped_counts_hardly_bend_the_demand():
    prior, counts, flow = counted_city(0)
    typed = counts.count.copy()
    typed[np.argsort(-typed)[:4]] *= [0, 0.1, 10, 0.1]
    clean, spoilt = (
        error_of(el.calibrate(prior, given, folds=0).solution, flow, counts)
        for given in (counts, el.Counts(typed, link=counts.link))
    )
    assert spoilt < 1.5 * clean


@pytest.mark.parametrize("typed", [0, 0.1, 10])
def test_one_mistyped_count_among_few_is_set_aside(typed):
    prior, counts, _ = counted_city(0, counts=10)
    truth = prior.changed(demand=prior.classes[0].demand.scaled(1.2))
    count = el.count_fit(el.solve(truth), counts).flow
    count[np.argmax(count)] *= typed
    found = el.calibrate(prior, el.Counts(count, link=counts.link), folds=0)
    assert found.factors["factor"].to_numpy() == pytest.approx(1.2, rel=0.01)


def test_counts_that_fix_the_demand_give_it_and_trips_within_a_zone_stay():
    found = el.calibrate(corridor(), el.Counts([900, 1200, 300], link=[1, 3, 4]), count_error=0)
    assert found.roads.classes[0].demand.trips == pytest.approx([900, 300, 70], rel=0.03)
    assert found.meta["moved"]["share"] == pytest.approx(0.6, rel=0.05)


def test_counts_are_vehicles_of_all_classes():
    roads = corridor()
    cars = roads.classes[0]
    mixed = roads.changed(demand=[cars, replace(cars, name="trucks", car_equivalents=3)])
    found = el.calibrate(mixed, el.Counts([3000, 3000], link=[1, 4]), folds=0)
    assert found.factors["factor"].tolist() == pytest.approx([3, 3], rel=0.01)


def test_a_count_that_is_held_out_has_no_part_in_its_own_prediction():
    near, far = (
        el.calibrate(corridor(), el.Counts([600, other], link=[1, 4])).held_out.flow[1]
        for other in (500, 5000)
    )
    assert near == far


@pytest.mark.parametrize(
    ("links", "counts", "contradicting"),
    [
        ([2, 3], [1000, 1500], ["2", "3"]),  # in a row
        ([1, 4, 3], [500, 500, 1500], ["1", "4", "3"]),  # around a junction
        ([1, 3, 4], [1500, 1000, 0], ["1", "3"]),  # more enters than leaves
        ([1, 1, 4], [500, 900, 500], ["1", "1"]),
        ([1, 3], [500, 1500], []),  # the side road can bring the rest
        ([2, 3], [1000, 1100], []),  # within their errors
    ],
)
def test_counts_that_no_demand_can_fit_are_named(links, counts, contradicting):
    found = el.calibrate(corridor(), el.Counts(counts, link=links), folds=0)
    assert found.contradictions["link"].tolist() == contradicting


def test_ctrl_c_keeps_the_best_so_far(monkeypatch):
    press_after(monkeypatch, 2)
    found = el.calibrate(corridor(), el.Counts([900, 900], link=[1, 4]), threads=1)
    assert (found.meta["status"], found.held_out) == ("interrupted", None)
    assert found.fit.flow == pytest.approx([900, 900], rel=0.2)
