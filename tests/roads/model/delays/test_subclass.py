"""A subclass of `Delay` needs only its fields and a shape."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pytest
from numpy.testing import assert_allclose

import equilearn as el


@dataclass(frozen=True, eq=False)
class Linear(el.Delay):
    free_time: Any
    capacity: Any
    rise: Any = 1.0
    limits: ClassVar = {"rise": (0, True)}

    def shape(self, load, link):
        return 1 + self.rise[link] * load


def two_roads(delay):
    return el.Roads(el.Network([1, 1], [2, 2], delay), el.Demand([1], [2], [10]))


def test_it_is_solved_and_played():
    roads = two_roads(Linear([1, 4], 1, [1, 0.5]))  # the times are 1 + x and 4 + 2x
    solution = el.solve(roads, 1e-12)
    assert_allclose(solution.data.flow, [23 / 3, 7 / 3])
    assert solution.objective == pytest.approx(23 / 3 + (23 / 3) ** 2 / 2 + 28 / 3 + (7 / 3) ** 2)
    assert_allclose(el.solve(roads, objective="system").data.flow, [43 / 6, 17 / 6], rtol=1e-5)
    cut = el.RoutingGame(roads, events=[el.CapacityCut([1], 0.5)])  # the first takes 1 + 2x
    assert_allclose(el.play(cut, el.Hedge(), 300).data.final_flow[0], [5.75, 4.25], rtol=1e-5)


def test_its_parameters_and_its_shape_are_checked():
    class Falling(Linear):
        def shape(self, load, link):
            return 1 + np.exp(-load)

    with pytest.raises(el.InputError, match="Link 2 has a rise of -1"):
        two_roads(Linear(1, 1, [1, -1]))
    with pytest.raises(el.InputError, match="Link 1 has a capacity of 0"):
        two_roads(Linear(1, 0))
    with pytest.raises(el.InputError, match="shape falls"):
        el.solve(two_roads(Falling([1, 9], 1)))


def test_an_incomplete_one_is_told_what_it_lacks():
    @dataclass(frozen=True)
    class Shapeless(el.Delay):
        free_time: Any
        capacity: Any

    with pytest.raises(el.InputError, match="Shapeless has no shape"):
        two_roads(Shapeless(1, 1))
    with pytest.raises(el.InputError, match="Delay has no field capacity"):
        two_roads(el.Delay())


def test_a_shape_may_change_its_argument_and_a_subclass_keeps_its_parents_limits():
    @dataclass(frozen=True, eq=False)
    class InPlace(Linear):
        base: Any = 1.0
        limits: ClassVar = {"base": (0, False)}

        def shape(self, load, link):
            load *= self.rise[link]
            return self.base[link] + load

    optimum = el.solve(two_roads(InPlace([1, 4], [1, 2], rise=2)), objective="system")
    # The marginal times 1 + 4x and 4 + 8 (10 - x) are equal.
    assert_allclose(optimum.data.flow, [83 / 12, 37 / 12], rtol=1e-6)


def test_the_marginal_delay_integrates_to_the_total_time():
    delay, flow = Linear([1, 4], [1, 2]).for_links(np.arange(2)), np.array([3.0, 5.0])
    assert_allclose(delay.marginal().integral(flow), [3 * 4, 5 * 14], rtol=1e-15)
