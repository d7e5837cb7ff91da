"""A delay function that breaks its promises gives no answer."""

import numpy as np
import pytest

import equilearn as el


def two_roads(shape, trips, slope=None):
    network = el.Network([1, 1], [2, 2], el.CustomDelay(shape, [10, 12], 1000, slope))
    return el.Roads(network, el.Demand([1], [2], [trips]))


def davidson(load, link):
    return 1 + 0.25 * load / (1 - load)


@pytest.mark.slow
def test_an_answer_past_a_pole_is_refused_and_one_before_it_is_given():
    with pytest.raises(el.InputError, match="On link 1 the delay's shape falls"):
        el.solve(two_roads(davidson, 1800))
    with pytest.raises(el.InputError, match="shape falls"):
        el.play(el.RoutingGame(two_roads(davidson, 1800), routes="discover"), el.Hedge(), 5)
    times = el.solve(two_roads(davidson, 900), 1e-12).data.time.values
    assert times[0] == pytest.approx(times[1])


def test_an_optimum_that_may_be_only_local_is_refused():
    roads = two_roads(lambda load, link: np.minimum(1 + 0.15 * load**4, 3), 3500)
    assert el.solve(roads).status == "converged"
    with pytest.raises(el.InputError, match="marginal time falls"):
        el.solve(roads, objective="system")


def test_a_wrong_slope_is_refused_and_a_right_one_may_have_a_kink():
    def kinked(load, link):
        return 1 + 2 * np.maximum(load - 0.5, 0)

    right = el.solve(two_roads(kinked, 2000, lambda load, link: 2.0 * (load > 0.5)), 1e-12)
    assert right.data.flow.values == pytest.approx(np.array([12, 10]) * 2000 / 22)
    with pytest.raises(el.InputError, match="slope is not its shape's"):
        el.solve(two_roads(kinked, 2000, lambda load, link: 1.9 * (load > 0.5)), objective="system")
