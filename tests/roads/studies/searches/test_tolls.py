"""The search for tolls, against closed forms and exhaustive search."""

import itertools

import numpy as np
import pytest
from search_cases import few_routes, press_after, total_under, two_links

import equilearn as el


def test_one_toll_on_two_links_reaches_the_optimum():
    # Times 1 + x and 2 + 2y with 10 trips. The optimum has x = 41/6, at a toll of x - 2y = 1/2.
    plan = el.best_tolls(two_links(), 2, solves=20)
    assert plan.links[["link", "add"]].to_numpy().tolist() == [[1, pytest.approx(0.5, rel=1e-4)]]
    assert plan.meta["saving"] == pytest.approx(1 / 12, rel=1e-6)
    assert plan.meta["share"] == pytest.approx(1, rel=1e-6)
    assert plan.meta["revenue"] == pytest.approx(41 / 12, rel=1e-4)


def test_a_cap_candidates_and_weights_bind():
    capped = el.best_tolls(two_links(), 1, cap=0.25, solves=20)
    assert capped.links["add"].tolist() == [0.25]
    assert capped.meta["share"] == pytest.approx(0.75, rel=1e-6)
    assert el.best_tolls(two_links(), 1, candidates=[2], solves=20).links.empty
    doubled = el.best_tolls(two_links(), 1, weights=2, solves=20)
    assert doubled.links["add"].tolist() == [pytest.approx(0.25, rel=1e-4)]


def test_a_toll_is_found_where_the_gradient_is_zero():
    # Nobody takes the second link until the first has a toll of 1. The optimum has x = 2.5.
    network = el.Network([0, 0], [1, 1], el.Polynomial([[0, 1], [5]]))
    plan = el.best_tolls(el.Roads(network, el.Demand([0], [1], [4])), 1, solves=40)
    assert plan.links["add"].tolist() == [pytest.approx(2.5, rel=1e-3)]


def test_roads_without_congestion_get_no_toll():
    network = el.Network([0, 0], [1, 1], el.BPR([1, 2], np.inf))
    plan = el.best_tolls(el.Roads(network, el.Demand([0], [1], [4])), 1)
    assert plan.links.empty
    assert (plan.meta["saving"], plan.meta["share"]) == (0, None)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_two_tolls_are_as_good_as_the_best_on_a_grid(seed):
    roads = few_routes(seed)
    plan, total = el.best_tolls(roads, 2, solves=250), total_under(roads)
    amounts = list(itertools.product([0.15, 0.4, 1, 2.5], repeat=2))
    pairs = itertools.combinations(range(len(roads.network.links)), 2)
    least = min(total(dict(zip(p, a, strict=True))) for p in pairs for a in amounts)
    assert plan.meta["saving"] >= 0.99 * (total({}) - least) > 0
    found = dict(zip(plan.links["link"] - 1, plan.links["add"], strict=True))
    assert plan.meta["total_travel_time"] == pytest.approx(total(found), rel=1e-8)


def test_the_answer_does_not_depend_on_the_threads():
    one, two = (el.best_tolls(few_routes(0), 2, solves=30, threads=n) for n in (1, 2))
    assert one.links.equals(two.links)


def test_ctrl_c_keeps_the_best_so_far(monkeypatch):
    press_after(monkeypatch, 12)
    plan = el.best_tolls(few_routes(0), 3, threads=1)
    assert plan.meta["status"] == "interrupted"
    assert plan.meta["solves"] < 20
    assert plan.meta["saving"] > 0


def test_links_at_a_centroid_are_no_candidates():
    delay = el.BPR([1, 1, 2, 3, 1], 10)
    network = el.Network([0, 1, 1, 1, 2], [1, 2, 2, 2, 3], delay, no_through=[0, 3])
    plan = el.best_tolls(el.Roads(network, el.Demand([0], [3], [30])), 1, solves=1)
    assert plan.meta["candidates"] == 3


def test_more_links_than_candidates_are_refused():
    with pytest.raises(el.InputError, match="links is 2, which is more than the 1 candidate"):
        el.best_tolls(two_links(), 2, candidates=[1])
