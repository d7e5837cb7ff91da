"""The derivatives of an equilibrium by costs, capacities, free times and demand."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from equilearn._util.arguments import checked
from equilearn._util.errors import FellShortError, InputError
from equilearn._util.types import Floats
from equilearn.roads.assignment.derivatives.linearization import Linearization, travel_time_by_flow
from equilearn.roads.assignment.derivatives.route_shares import RouteShares
from equilearn.roads.assignment.greens import Greens
from equilearn.roads.assignment.solve import solve
from equilearn.roads.model.delays.built_in import Polynomial
from equilearn.roads.model.link_values import per_link
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.solution import Solution
from equilearn.roads.routes.storing import StoredRoutes
from equilearn.roads.schemes.delays import free_times, with_capacity_factor

#: Derivatives depend on which routes are used, and on cities those still change below a gap of
#: 1e-10. So a solution is refined towards the first gap unless it has reached the second. If the
#: solver stalls on the way, the third must do.
_AIM, _FINE_ENOUGH, _COARSEST = 1e-13, 1e-12, 1e-10


class Gradient(NamedTuple):
    """How fast an outcome rises with each input, once drivers and signals have responded.

    Attributes:
        cost: By link, for each unit of time that every class pays there, as with a toll.
        capacity: By link, for each unit of capacity.
        free_time: By link, for each unit of free time. The link's whole time grows in proportion.
        demand: By OD pair, in the order of `roads.pairs`, for each trip.
    """

    cost: Floats
    capacity: Floats
    free_time: Floats
    demand: Floats


class _Partials(NamedTuple):
    """By link, the derivatives by one of its parameters at constant flows and greens."""

    time: Floats
    cost: Floats  # that by which routes are chosen, which is marginal in a system optimum
    as_flow: Floats  # the rise in flow to which a signal would respond in the same way


@checked
class Sensitivity:
    """The exact derivatives of a user equilibrium or a system optimum.

    They come from the pairs of alternative segments that carry flow (Tobin and Friesz, 1988), and
    cover classes, turns and signals. They hold until a route comes into use or falls out of it. At
    such a kink they are those of one side.

    Args:
        roads: The network and its demand.
        solution: What `solve` found for these roads, with either objective. By default the user
            equilibrium is solved. A solution whose gap is above 1e-12 is refined first.
        threads: How many threads a solve may use, by default one for each core.

    Attributes:
        solution: The solution at which the derivatives are taken.
    """

    def __init__(
        self, roads: Roads, solution: Solution | None = None, *, threads: int | None = None
    ) -> None:
        self._roads, self.solution = roads, _refined(roads, solution, threads)
        data, network = self.solution.data, roads.network
        self._is_optimum = self.solution.meta["optimum"] == "system"
        self._flow, self._vehicles = data["flow"].values, data["class_flow"].values.sum(axis=0)
        self._stored = StoredRoutes(data)
        self._shares = RouteShares.of_result(roads, self._stored)
        self._time, self._time_jacobian, greens = self._times(network.preloaded_delay)
        self._by_green, self._factor = greens.response(), greens.capacity_factor
        self._cost, jacobian = self._time + roads.fixed_cost, self._time_jacobian
        if self._is_optimum:
            marginal, jacobian, _ = self._times(network.preloaded_delay.marginal())
            self._cost = marginal + roads.fixed_cost - roads.bias
        self._linear = Linearization(self._shares.segments(), jacobian)

    def gradient(self, by_flow: ArrayLike | None = None) -> Gradient:
        """Differentiate the total travel time, or any function of the links' flows.

        Args:
            by_flow: The function's derivative by the flow of each link, in car equivalents. With
                a row for each class, it is that by the class's vehicles. By default the outcome is
                the total travel time.
        """
        equivalents, time = self._roads.car_equivalents, self._time
        if by_flow is None:
            timed, own = self._vehicles, np.outer(1 / equivalents, time)
            direct = own + self._time_jacobian.T @ timed
            along = travel_time_by_flow(time - self._cost, self._time_jacobian, timed, equivalents)
        else:
            timed, direct = np.zeros_like(time), self._by_class(by_flow)
            along = direct
        cost = self._linear.gradient(along)
        demand = self._shares.mean_sums(direct + self._linear.jacobian.T @ cost)
        demand *= equivalents[self._roads.pairs.traffic]
        if by_flow is None and self._roads.network.has_turns:
            demand += self._stored.mean_by_pair(self._stored.penalties())

        def direct_effect(partials: _Partials) -> Floats:
            return timed * partials.time + cost * partials.cost

        by_signals = self._by_green.T @ (direct_effect(self._capacity) * self._per_factor)
        capacity, free_time = (
            direct_effect(partials) + by_signals * partials.as_flow
            for partials in (self._capacity, self._free_time)
        )
        for alone, per_free_time in self._avoiding:
            free_time += per_free_time * self._linear.gradient(along, alone)
        return Gradient(cost, capacity, free_time, demand)

    def response(
        self,
        *,
        cost: ArrayLike = 0.0,
        capacity: ArrayLike = 0.0,
        free_time: ArrayLike = 0.0,
        demand: ArrayLike = 0.0,
    ) -> Floats:
        """Return by how much each link's flow changes, to first order and in car equivalents.

        Each argument is one change for all links or pairs, or one for each.

        Args:
            cost: What is added to the links' costs for every class, in the unit of time.
            capacity: What is added to their capacities.
            free_time: What is added to their free times.
            demand: The trips that are added to the OD pairs, in the order of `roads.pairs`.
        """
        roads, links = self._roads, self._roads.network.links
        if np.shape(demand) not in ((), roads.pairs.trips.shape) or not np.isfinite(demand).all():
            raise InputError(f"demand must be one finite number, or {len(roads.pairs.trips):,}.")
        trips = np.asarray(demand, float) * roads.car_equivalents[roads.pairs.traffic]
        loaded = self._shares.load(trips).sum(axis=0)
        dearer = per_link("cost", cost, links) + self._linear.jacobian @ loaded
        for name, change in ("capacity", capacity), ("free_time", free_time):
            partials, added = getattr(self, f"_{name}"), per_link(name, change, links)
            greener = self._per_factor * (self._by_green @ (partials.as_flow * added))
            dearer += partials.cost * added + self._capacity.cost * greener
        for alone, per_free_time in self._avoiding:
            loaded += self._linear.response(per_free_time * np.asarray(free_time, float), alone)
        return loaded + self._linear.response(dearer)

    def _times(self, delay: Any) -> tuple[Floats, Any, Greens]:
        """Return a delay's times with the signals at their best, and its Jacobian."""
        bound = delay.bind(self._flow[:, None].copy())
        greens = Greens(self._roads.network, bound, {}, 0.0)
        greens.update_times(0)
        return bound.state.time[:, 0], greens.time_jacobian(), greens

    def _by_class(self, by_flow: ArrayLike) -> Floats:
        """Return derivatives by (class, link), for each car equivalent."""
        roads, given = self._roads, np.asarray(by_flow, float)
        if given.ndim < 2:
            return np.tile(per_link("by_flow", given, roads.network.links), (len(roads.classes), 1))
        if given.shape != roads.barred.shape or not np.isfinite(given).all():
            raise InputError("by_flow must have a finite number for each link, or class and link.")
        return given / roads.car_equivalents[:, None]

    @cached_property
    def _avoiding(self) -> list[tuple[Floats, Floats]]:
        """For each class that avoids some links, its mask, and its bias for a unit of free time."""
        bias, free = self._roads.bias, free_times(self._roads.network.delay)
        classes = np.flatnonzero(bias.any(axis=1) & (not self._is_optimum))
        return [
            (1.0 * (np.arange(len(bias)) == c), bias[c] / np.where(free > 0, free, 1.0))
            for c in classes
        ]

    @cached_property
    def _network(self) -> Any:
        """The network with the capacities that the greens give it."""
        return with_capacity_factor(self._roads.network, self._factor)

    @cached_property
    def _per_factor(self) -> Floats:
        """The capacity that is worth as much as a unit of a signal's capacity factor."""
        capacity = self._roads.network.capacity
        return np.where(capacity < np.inf, capacity, 0.0) / self._factor

    @cached_property
    def _per_marginal(self) -> Floats:
        """The total flow, over the elasticity by it of the delay that more green would save."""
        network, total = self._network, self._flow + self._network.preload
        if not self._by_green.nnz:
            return total
        slope, steeper = (d.evaluate(total)[1] for d in (network.delay, network.delay.marginal()))
        return np.divide(total * slope, steeper, out=total.copy(), where=steeper > 0)

    @cached_property
    def _capacity(self) -> _Partials:
        # A time depends on (flow + preload) / capacity alone.
        delay, preload = self._network.preloaded_delay, self._network.preload
        total, slope = self._flow + preload, delay.evaluate(self._flow)[1]
        cost = time = -slope * total
        if self._is_optimum:
            cost = preload * slope - delay.marginal().evaluate(self._flow)[1] * total
        partials = time, cost, self._per_marginal - total
        return _Partials(*(partial / self._roads.network.capacity for partial in partials))

    @cached_property
    def _free_time(self) -> _Partials:
        delay, free = self._network.delay, free_times(self._network.delay)
        scale = np.divide(1, free, out=np.zeros_like(free), where=free > 0)
        if isinstance(delay, Polynomial):  # without a constant term, it is only given one
            terms = delay.coefficients * scale[:, None]
            shape = Polynomial(np.c_[np.ones(len(free)), terms[:, 1:]], delay.capacity)
        else:
            shape = replace(delay, free_time=1.0)
        time, slope = shape.evaluate(self._flow + self._network.preload)
        cost = time + self._flow * slope if self._is_optimum else time
        return _Partials(time, cost, self._per_marginal * scale)


def _refined(roads: Roads, solution: Solution | None, threads: int | None) -> Solution:
    """Return a solution of these roads that is exact enough to differentiate."""
    if solution is not None and solution.meta["game"].get("fingerprint") != roads.fingerprint:
        raise InputError(
            "solution is that of other roads. Solve these, or leave it out. If it was solved with "
            "groups, give roads.split(groups)."
        )
    if solution is None or _gap(solution) > _FINE_ENOUGH:
        objective: Any = "user" if solution is None else solution.meta["optimum"]
        solution = solve(roads, _AIM, objective=objective, start=solution, threads=threads)
        if solution.status == "interrupted":
            raise KeyboardInterrupt
    if _gap(solution) > _COARSEST:
        raise FellShortError(
            f"Derivatives need a gap of {_COARSEST:g}, and on {roads.network.name} the solver "
            f"{solution.status} at {_gap(solution):.1e}."
        )
    return solution


def _gap(solution: Solution) -> float:
    return max(solution.relative_gap, solution.signal_gap)


@checked
def link_worth(roads: Roads, solution: Solution | None = None) -> pd.DataFrame:
    """Tabulate the total travel time that a small change of each link would save.

    Args:
        roads: The network and its demand.
        solution: What `solve` found for these roads, as for `Sensitivity`.

    Returns:
        A row for each link in the network's order, with `link`, `from`, `to` and `flow`. Then come
            the savings from one more unit of `toll`, from one more unit of `capacity`, and from
            one unit less of `free_time`. A negative saving is a loss. The toll is in the unit of
            time, and every class and group counts it once, whatever its `toll_factor`.
    """
    sensitivity, network = Sensitivity(roads, solution), roads.network
    gradient, (tail, head) = sensitivity.gradient(), network.ends
    flow = sensitivity.solution.data["flow"].values
    facts = {"link": network.labels, "from": tail, "to": head, "flow": flow}
    savings = {"toll": -gradient.cost, "capacity": -gradient.capacity}
    return pd.DataFrame(
        facts | {name: saved + 0.0 for name, saved in savings.items()}  # no negative zeros
    ).assign(free_time=gradient.free_time)
