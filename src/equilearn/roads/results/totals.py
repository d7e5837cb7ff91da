"""Sums over a network: travel time, total cost, the Beckmann objective and the relative gap.

Flows are by (class, link, ...), and any further axes, such as rounds and replicates, are kept.
"""

import numpy as np

from equilearn._numba.kernels import inner
from equilearn._util.types import Floats
from equilearn.roads.model.delays.base import Delay
from equilearn.roads.results.audit import ROUNDING, faulty_answer_error


def total_cost(flow: Floats, cost: Floats, *, by_class: bool = False) -> Floats:
    """Sum flow x cost over the links, and over the classes unless `by_class`."""
    return (flow * cost).sum(axis=1 if by_class else (0, 1))


def travel_time(flow: Floats, time: Floats, *, by_class: bool = False) -> Floats:
    """Sum flow x time as `total_cost` does. It counts vehicles or car equivalents, like `flow`."""
    return total_cost(flow, time, by_class=by_class)


@inner
def time_and_cost(
    flow: Floats, time: Floats, cost: Floats, user_class: int, replicate: int
) -> tuple[float, float]:
    """Return `travel_time` and `total_cost` of one class and replicate, within a kernel."""
    spent = paid = 0.0
    for link in range(flow.shape[1]):
        spent += flow[user_class, link, replicate] * time[link, replicate]
        paid += flow[user_class, link, replicate] * cost[user_class, link, replicate]
    return spent, paid


def beckmann_objective(delay: Delay, flow: Floats, fixed_cost: Floats) -> Floats:
    """Sum over links the integral of the cost up to the flow, which is in car equivalents.

    The user equilibrium minimizes this (Beckmann, McGuire and Winsten, 1956).
    """
    return delay.integral(flow.sum(axis=0).T).sum(axis=-1).T + total_cost(flow, fixed_cost)


def relative_gap(
    paid: Floats | float, excess: Floats | float, rounding: float = ROUNDING
) -> Floats:
    """Divide the excess cost by the total cost `paid`. The gap is 0 where nothing is paid.

    The excess cost is what all trips would save on their shortest paths, at the present costs.
    Feasible flows cannot make it negative, so a gap below -`rounding` raises an error.
    """
    gap = excess / np.where(paid > 0, paid, 1.0)
    if not gap.min() >= -rounding:
        raise faulty_answer_error(f"its relative gap is {gap.min():.3g}, and cannot be below 0")
    return np.maximum(gap, 0.0)


def gap_of_flows(flow: Floats, cost: Floats, least: float) -> Floats:
    """Return the relative gap of flows, given the sum `least` of demand x shortest-path cost."""
    paid = total_cost(flow, cost)
    return relative_gap(paid, paid - least)
