"""A start that no longer fits is repaired, so a warm solve equals a cold one."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from road_checks import check_routes, true_gap
from road_families import uniform_grid

import equilearn as el

GRID = uniform_grid(6)


def random_problem(rng):
    """The same links every time, with other zones, closed nodes, costs, classes and trips."""
    nodes = rng.permutation(GRID.nodes)
    network = el.Network(
        GRID.nodes[GRID.tail],
        GRID.nodes[GRID.head],
        replace(GRID.delay, capacity=rng.uniform(500, 1500, len(GRID.links)), power=2),
        toll=rng.uniform(0, 1, len(GRID.links)),
        zones={zone: nodes[2 * zone : 2 * zone + rng.integers(1, 3)] for zone in range(6)},
        no_through=rng.choice(nodes, rng.integers(5), replace=False),
    )
    demand = el.Demand(*rng.integers(6, size=(2, 20)), rng.uniform(0, 1500, 20))
    barred = rng.choice(GRID.links, rng.integers(8), replace=False)
    return network, el.Traffic(demand, str(rng.integers(2)), rng.uniform(0, 2), barred=barred)


def changed_in_part(seed):
    """Two problems that differ in some of their parts."""
    rng = np.random.default_rng(seed)
    (network, traffic), (other, other_traffic) = random_problem(rng), random_problem(rng)
    for names in ("through",), ("zones", "zone_of"), ("delay", "preloaded_delay", "toll"):
        if rng.random() < 0.5:
            vars(other).update({name: getattr(network, name) for name in names})
    later = other, traffic if rng.random() < 0.5 else other_traffic
    return (el.Roads(*parts, drop_unreachable=True) for parts in ((network, traffic), later))


@settings(max_examples=100)
@given(st.integers(0, 10**6))
def test_a_warm_solve_equals_a_cold_one_after_any_change(seed):
    before, after = changed_in_part(seed)
    warm, cold = el.solve(after, 1e-12, start=el.solve(before)), el.solve(after, 1e-12)
    assert warm.status == "converged"
    assert abs(true_gap(after, warm.data.flow.values)) < 1.1e-12
    assert_allclose(warm.data.flow, cold.data.flow, atol=0.05)
    check_routes(after, warm)


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_learners_start_on_legal_routes_after_any_change(seed):
    before, after = changed_in_part(seed)
    check_routes(after, el.play(el.RoutingGame(after, start=el.solve(before)), el.Hedge(), 3))


@pytest.mark.parametrize("routes", ["all", "discover"])
def test_a_node_that_can_no_longer_be_passed_is_left(routes):
    def triangle(**options):
        network = el.Network([1, 2, 1], [2, 3, 3], el.BPR([1, 1, 10], 1, 0), **options)
        return el.Roads(network, el.Demand([1], [3], [10]))

    start, closed = el.solve(triangle()), triangle(no_through=[2])
    assert list(el.solve(closed, start=start).data.flow) == [0, 0, 10]
    run = el.play(el.RoutingGame(closed, start=start, routes=routes), el.Hedge(), 5)
    assert list(run.data.final_flow[0]) == [0, 0, 10]
