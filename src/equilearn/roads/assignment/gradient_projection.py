"""Gradient projection: equalize the costs of each OD pair's known routes.

Flow moves between a route and its pair's basic route by a Newton step, which is cut off where a
flow would go below 0 (Jayakrishnan, Tsai, Prashker and Rajadhyaksha, 1994). Here the step is taken
once for each pair of alternative segments (PAS, see segment_pairs.py), on the sum of all routes
that share it. One inner iteration has three parts:

1. `_measure_excess` finds how much flow can leave each segment.
2. `_shift_all` passes over the PASs with Newton steps, and changes only link flows.
3. `_update_route_flows` distributes each PAS's total shift among its routes.
"""

from typing import NamedTuple

import numpy as np

from equilearn._numba.kernels import inner, lean, unsigned, view
from equilearn._util.types import Floats
from equilearn.roads.assignment.conjugate_gradients import Jacobian, joint_move
from equilearn.roads.assignment.segment_pairs import NonbasicRoutes, SegmentPairs
from equilearn.roads.assignment.shifting import LinkTimes, Segments, compare, refresh_all, shift
from equilearn.roads.paths.hierarchy import Index

#: The most inner iterations between two searches, and the most passes over the PASs in each.
_INNER_ITERATIONS, _PASSES = 6, 50
#: An inner iteration ends when this share of the excess cost that it began with is left.
_EXCESS_LEFT = 0.03
#: A basic route's flow is shared among the PASs that may draw on it. A PAS's weight depends on
#: whether its nonbasic route is cheaper than the basic one, dearer but used, or dearer and unused.
_IF_CHEAPER, _IF_USED, _IF_UNUSED = 1.0, 0.25, 0.02
#: Later passes skip a PAS whose excess cost is this many times below the threshold for a step.
_RETIRE_RATIO = 8
#: If an OD pair has many routes, the excess cost measured on PASs is only a small part of the true
#: one. So the measured excess must fall by at least this factor, whatever the goal.
_MIN_REDUCTION = 10
#: After the first pass, steps are this many times Newton's. As in successive over-relaxation, that
#: speeds up slow drifts.
_OVER_RELAXATION = 1.4
#: With signals, a joint move follows an inner iteration that left over this share of the excess.
_UNDONE = 0.25


class _Work(NamedTuple):
    difference: Floats  # (segments,) how much dearer each is than the other of its PAS
    movable: Floats  # (segments,) the flow that can leave each
    moved: Floats  # (PASs,) from the left to the right, in this inner iteration
    active: Index  # the PASs that are still worth a visit
    part: Floats  # (entries,) each nonbasic route's claim on its basic route's flow


@view
def _segments(pas_set: SegmentPairs, pas: int) -> Segments:
    start, at = pas_set.start, np.uint64(2 * pas)
    begin, middle, end = start[at], start[at + np.uint64(1)], start[at + np.uint64(2)]
    return Segments(pas_set.links[begin:middle], pas_set.links[middle:end], pas_set.offset[pas])


@inner
def _share_basic_flow(nonbasic: NonbasicRoutes, flow: Floats, work: _Work) -> None:
    """Sum the flow that can leave each segment.

    A basic route lies on several PASs. Its flow is shared out among them, so that together they
    cannot take more than it has.
    """
    route, basic, side = nonbasic.route, nonbasic.basic, nonbasic.side
    part, movable = work.part, work.movable
    for i in range(len(movable)):
        movable[i] = 0.0
    first = 0
    while first < len(basic):  # one OD pair at a time, which has the entries first:last
        last = first + 1
        while last < len(basic) and basic[last] == basic[first]:
            last += 1
        part[first] = total = 1.0
        if last > first + 1:
            total = 0.0
            for entry in range(first, last):
                cheaper, used = work.difference[side[entry]] < 0, flow[route[entry]] > 0
                part[entry] = _IF_CHEAPER if cheaper else _IF_USED if used else _IF_UNUSED
                total += part[entry]
        for entry in range(first, last):
            part[entry] *= flow[basic[first]] / total
            movable[side[entry]] += flow[route[entry]]
            movable[unsigned(side[entry] ^ 1)] += part[entry]
        first = last


@lean
def _update_route_flows(nonbasic: NonbasicRoutes, flow: Floats, work: _Work) -> None:
    """Distribute each PAS's shift among its routes, in proportion to the flow each can give up."""
    # Each segment's movable flow is overwritten by the share of it that left.
    moved, given = work.moved, work.movable
    for pas in range(len(moved)):
        left, right = 2 * pas, 2 * pas + 1
        given[left] = moved[pas] / given[left] if moved[pas] > 0 else 0.0
        given[right] = -moved[pas] / given[right] if moved[pas] < 0 else 0.0
    for entry in range(len(work.part)):
        route, basic, side = nonbasic.route[entry], nonbasic.basic[entry], nonbasic.side[entry]
        gain = work.part[entry] * given[unsigned(side ^ 1)] - flow[route] * given[side]
        flow[route] += gain
        flow[basic] = max(flow[basic] - gain, 0.0)


@inner
def _newton_step(
    pas_set: SegmentPairs, pas: int, links: LinkTimes, work: _Work, least: float, relaxation: float
) -> float:
    """Equalize one PAS if its excess cost is above `least`. Returns that excess cost."""
    segments = _segments(pas_set, pas)
    low, high, now = -work.movable[2 * pas + 1], work.movable[2 * pas], work.moved[pas]
    difference, derivative = compare(segments, links)
    excess = difference * ((high if difference > 0 else low) - now)
    if excess > least:
        target = min(max(now + relaxation * difference / derivative, low), high)
        work.moved[pas] = shift(segments, links, difference, now, target)
    return excess


@lean
def _measure_excess(
    nonbasic: NonbasicRoutes, pas_set: SegmentPairs, flow: Floats, links: LinkTimes, work: _Work
) -> tuple[float, int]:
    """Make the link times exact, and return the excess cost and the number of active PASs."""
    refresh_all(links)
    difference, movable = work.difference, work.movable
    for pas in range(len(pas_set.offset)):
        difference[2 * pas] = compare(_segments(pas_set, pas), links)[0]
        difference[2 * pas + 1], work.moved[pas] = -difference[2 * pas], 0.0
    _share_basic_flow(nonbasic, flow, work)
    total, active = 0.0, 0
    for pas in range(len(pas_set.offset)):
        a, b = 2 * pas, 2 * pas + 1
        excess = max(difference[a] * movable[a], difference[b] * movable[b])
        total += excess
        work.active[active] = pas
        active += (excess > 0) | ((movable[a] > 0) & (movable[b] > 0))
    return total, active


@lean
def _shift_all(
    pas_set: SegmentPairs, links: LinkTimes, work: _Work, active: int, goal: float, enough: float
) -> float:
    """Pass over the active PASs until their excess cost is below `enough`, and return it."""
    # A PAS with an excess below `least` takes no step. Together, those hold at most half the goal.
    least, total = 0.5 * goal / active, 0.0
    for number in range(_PASSES):
        total, kept, relaxation = 0.0, 0, _OVER_RELAXATION if number else 1.0
        for pas in work.active[:active]:
            excess = _newton_step(pas_set, pas, links, work, least, relaxation)
            total += excess
            work.active[kept] = pas
            kept += excess > least / _RETIRE_RATIO
        active = kept
        if total <= enough:
            break
    return total


def _move_jointly(
    pas_set: SegmentPairs, links: LinkTimes, work: _Work, enough: float, jacobian: Jacobian | None
) -> None:
    """Shift by conjugate gradients on all PASs that can move both ways."""

    def evaluate(flow: Floats) -> tuple[Floats, Floats]:
        links.flow[:] = flow
        refresh_all(links)
        return links.time.copy(), links.slope.copy()

    low, high = -work.movable[1::2] - work.moved, work.movable[::2] - work.moved
    free = np.flatnonzero((low < 0) & (high > 0))
    bounds = low[free], high[free]
    move, links.flow[:] = joint_move(
        pas_set, free, *bounds, links.flow.copy(), evaluate, enough, jacobian
    )
    work.moved[free] = np.clip(
        work.moved[free] + move, -work.movable[1::2][free], work.movable[::2][free]
    )


def equilibrate(
    nonbasic: NonbasicRoutes,
    pas_set: SegmentPairs,
    flow: Floats,
    links: LinkTimes,
    goal: float,
    jacobian: Jacobian | None = None,
) -> float:
    """Move the route flows `flow` until their excess cost is below `goal`, or iterations run out.

    Returns the excess cost as last measured.
    """
    count = len(pas_set.offset)
    difference, movable = np.empty((2, 2 * count))
    work = _Work(
        difference,
        movable,
        np.empty(count),
        np.empty(count, np.uint32),
        np.empty(len(nonbasic.basic)),
    )
    excess = np.inf
    for inner_iteration in range(_INNER_ITERATIONS):
        before = excess
        excess, active = _measure_excess(nonbasic, pas_set, flow, links, work)
        if inner_iteration == 0:
            goal = min(goal, excess / _MIN_REDUCTION)
        if excess <= goal:
            break
        enough = max(goal / 2, _EXCESS_LEFT * excess)
        left = _shift_all(pas_set, links, work, active, goal, enough)
        # Single steps hold the greens fixed, and the signals' response brings some excess back.
        undone = jacobian is not None and excess > _UNDONE * before
        if undone or left > max(excess / 2, goal):  # or single steps did not halve the excess
            _move_jointly(pas_set, links, work, enough, jacobian)
        _update_route_flows(nonbasic, flow, work)
    return excess
