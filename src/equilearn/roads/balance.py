"""Balancing the flow among the known routes, by Newton steps on one swap at a time."""

from typing import NamedTuple

import numpy as np

from equilearn.engine.kernels import Floats, Ints, inner, lean, unsigned, view
from equilearn.engine.pointers import call
from equilearn.roads.conjugate import joint_move
from equilearn.roads.hierarchy import Index
from equilearn.roads.swaps import Members, Swaps

#: A link's time follows its tangent until its flow has moved by this share.
_DRIFT = 0.02
#: A turn works on the swaps' sums, and then passes what they moved on to the routes.
_TURNS, _PASSES, _TURN_LEAVES = 6, 50, 0.03
#: Steps after a turn's first pass are this much longer than Newton's, which speeds slow drifts.
_BOOST = 1.4


class Links(NamedTuple):
    """Flat views of a bound delay's arrays, and the addresses by which to refresh them."""

    flow: Floats
    time: Floats
    slope: Floats
    anchor: Floats  # the flow at which time and slope were last exact
    stale: Ints
    due: Ints
    refresh: tuple[int, int]


class _Work(NamedTuple):
    surplus: Floats  # (sides,) how much dearer each is than the other
    room: Floats  # (sides,) the flow that can leave each
    moved: Floats  # (swaps,) from the left to the right, in this turn
    active: Index  # the swaps that are still worth a visit
    part: Floats  # (members,) each one's part of its base's flow


@lean
def refresh_all(links: Links) -> None:
    for link in range(len(links.flow)):
        links.stale[link], links.anchor[link] = link, links.flow[link]
    links.due[0] = len(links.flow)
    call(links.refresh, 0)


@view
def _sides(swaps: Swaps, swap: int) -> tuple[Index, Index]:
    edges, at = swaps.edges, np.uint64(2 * swap)
    begin, middle, end = edges[at], edges[at + np.uint64(1)], edges[at + np.uint64(2)]
    return swaps.links[begin:middle], swaps.links[middle:end]


@inner
def _compare(left: Index, right: Index, links: Links) -> tuple[float, float]:
    """How much slower the left is, and how fast that falls as flow moves to the right."""
    time, slope = links.time, links.slope
    on_left = on_right = rate = 0.0
    for link in left:
        on_left += time[link]
        rate += slope[link]
    for link in right:
        on_right += time[link]
        rate += slope[link]
    return on_left - on_right, rate


@inner
def _add_flow(side: Index, amount: float, links: Links, stale: int) -> int:
    flow, time, slope, anchor = links.flow, links.time, links.slope, links.anchor
    for link in side:
        now = flow[link] + amount
        flow[link] = now
        time[link] += slope[link] * amount
        if abs(now - anchor[link]) > _DRIFT * anchor[link]:
            anchor[link], links.stale[stale] = now, link
            stale += 1
    return stale


@inner
def _shift_flow(left: Index, right: Index, amount: float, links: Links) -> bool:
    """Move flow from the left to the right. Returns whether any time has left its tangent."""
    stale = _add_flow(right, amount, links, _add_flow(left, -amount, links, 0))
    if stale:
        links.due[0] = stale
        call(links.refresh, 0)
    return stale > 0


@inner
def _allot(members: Members, flow: Floats, work: _Work) -> None:
    """Share out each base's flow among its members, and sum up the flow on each side of a swap."""
    route, base, side, part, room = members.route, members.base, members.side, work.part, work.room
    for i in range(len(room)):
        room[i] = 0.0
    first = 0
    while first < len(base):
        last = first + 1
        while last < len(base) and base[last] == base[first]:
            last += 1
        part[first] = total = 1.0
        if last > first + 1:
            total = 0.0
            for member in range(first, last):
                cheaper, used = work.surplus[side[member]] < 0, flow[route[member]] > 0
                part[member] = 1.0 if cheaper else 0.25 if used else 0.02
                total += part[member]
        for member in range(first, last):
            part[member] *= flow[base[first]] / total
            room[side[member]] += flow[route[member]]
            room[unsigned(side[member] ^ 1)] += part[member]
        first = last


@lean
def _settle(members: Members, flow: Floats, work: _Work) -> None:
    """Pass what each swap has moved on to its members, in proportion to their flows."""
    moved, given = work.moved, work.room
    for swap in range(len(moved)):
        left, right = 2 * swap, 2 * swap + 1
        given[left] = moved[swap] / given[left] if moved[swap] > 0 else 0.0
        given[right] = -moved[swap] / given[right] if moved[swap] < 0 else 0.0
    for member in range(len(work.part)):
        route, base, side = members.route[member], members.base[member], members.side[member]
        gain = work.part[member] * given[unsigned(side ^ 1)] - flow[route] * given[side]
        flow[route] += gain
        flow[base] = max(flow[base] - gain, 0.0)


@inner
def _level(swaps: Swaps, swap: int, links: Links, work: _Work, least: float, boost: float) -> float:
    """Level one swap if its excess cost is above `least`. Returns that excess cost."""
    left, right = _sides(swaps, swap)
    low, high, now = -work.room[2 * swap + 1], work.room[2 * swap], work.moved[swap]
    surplus, rate = _compare(left, right, links)
    surplus += swaps.offset[swap]
    excess = surplus * ((high if surplus > 0 else low) - now)
    if not excess > least:
        return excess
    target, before = min(max(now + boost * surplus / rate, low), high), surplus
    for _ in range(30):
        low, high = (now, high) if surplus > 0 else (low, now)
        bent = _shift_flow(left, right, target - now, links)
        now = target
        if not bent:
            break
        surplus, rate = _compare(left, right, links)
        surplus += swaps.offset[swap]
        if not surplus / before < -0.7:
            break
        # The step went far past the balance. Newton's next must stay within what is known.
        before, target = surplus, now + surplus / rate
        if not low < target < high:
            target = (now + (low if surplus < 0 else high)) / 2
    work.moved[swap] = now
    return excess


@lean
def _take_stock(
    members: Members, swaps: Swaps, flow: Floats, links: Links, work: _Work
) -> tuple[float, int]:
    """Start a turn from exact times. Returns the excess cost, and how many swaps are active."""
    refresh_all(links)
    surplus, room = work.surplus, work.room
    for swap in range(len(swaps.offset)):
        left, right = _sides(swaps, swap)
        surplus[2 * swap] = _compare(left, right, links)[0] + swaps.offset[swap]
        surplus[2 * swap + 1], work.moved[swap] = -surplus[2 * swap], 0.0
    _allot(members, flow, work)
    total, active = 0.0, 0
    for swap in range(len(swaps.offset)):
        a, b = 2 * swap, 2 * swap + 1
        excess = max(surplus[a] * room[a], surplus[b] * room[b])
        total += excess
        work.active[active] = swap
        active += (excess > 0) | ((room[a] > 0) & (room[b] > 0))
    return total, active


@lean
def _turn(
    swaps: Swaps, links: Links, work: _Work, active: int, goal: float, enough: float
) -> float:
    """Pass over the active swaps until their excess cost is below `enough`, and return it."""
    least, total = 0.5 * goal / active, 0.0
    for number in range(_PASSES):
        total, kept = 0.0, 0
        for swap in work.active[:active]:
            excess = _level(swaps, swap, links, work, least, _BOOST if number else 1.0)
            total += excess
            work.active[kept] = swap
            kept += excess > least / 8
        active = kept
        if total <= enough:
            break
    return total


def _move_jointly(swaps: Swaps, links: Links, work: _Work, enough: float) -> None:
    def evaluate(flow: Floats) -> tuple[Floats, Floats]:
        links.flow[:] = flow
        refresh_all(links)
        return links.time.copy(), links.slope.copy()

    low, high = -work.room[1::2] - work.moved, work.room[::2] - work.moved
    free = np.flatnonzero((low < 0) & (high > 0))
    bounds = low[free], high[free]
    move, links.flow[:] = joint_move(swaps, free, *bounds, links.flow.copy(), evaluate, enough)
    work.moved[free] = np.clip(
        work.moved[free] + move, -work.room[1::2][free], work.room[::2][free]
    )


def balance(members: Members, swaps: Swaps, flow: Floats, links: Links, goal: float) -> float:
    """Move the route flows `flow` until their excess cost is below `goal`, or the effort is spent.

    Returns the excess cost as last measured.
    """
    count = len(swaps.offset)
    surplus, room = np.empty((2, 2 * count))
    work = _Work(
        surplus, room, np.empty(count), np.empty(count, np.uint32), np.empty(len(members.base))
    )
    for _ in range(_TURNS):
        excess, active = _take_stock(members, swaps, flow, links, work)
        if excess <= goal:
            break
        enough = max(goal / 2, _TURN_LEAVES * excess)
        if _turn(swaps, links, work, active, goal, enough) > max(excess / 2, goal):
            _move_jointly(swaps, links, work, enough)
        _settle(members, flow, work)
    return excess
