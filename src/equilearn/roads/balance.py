"""Balancing the flow among the known routes, by Newton steps on one swap at a time."""

from typing import NamedTuple

import numpy as np

from equilearn.engine.kernels import Floats, Ints, inline, lean, view
from equilearn.engine.pointers import call
from equilearn.roads.hierarchy import Index
from equilearn.roads.swaps import Swaps

#: A link's time follows its tangent until its flow has moved by this share.
_DRIFT = 0.02


class Links(NamedTuple):
    """Flat views of a bound delay's arrays, and the addresses by which to refresh them."""

    flow: Floats
    time: Floats
    slope: Floats
    anchor: Floats  # the flow at which time and slope were last exact
    stale: Ints
    due: Ints
    refresh: tuple[int, int]


@inline
def _refresh_all(links: Links) -> None:
    for link in range(len(links.flow)):
        links.stale[link], links.anchor[link] = link, links.flow[link]
    links.due[0] = len(links.flow)
    call(links.refresh, 0)


@view
def _sides(swaps: Swaps, swap: int) -> tuple[Index, Index]:
    edges, at = swaps.edges, np.uint64(2 * swap)
    begin, middle, end = edges[at], edges[at + np.uint64(1)], edges[at + np.uint64(2)]
    return swaps.links[begin:middle], swaps.links[middle:end]


@inline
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


@inline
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


@inline
def _shift_flow(left: Index, right: Index, amount: float, links: Links) -> bool:
    """Move flow from the left to the right. Returns whether any time has left its tangent."""
    stale = _add_flow(right, amount, links, _add_flow(left, -amount, links, 0))
    if stale:
        links.due[0] = stale
        call(links.refresh, 0)
    return stale > 0


@inline
def _allot(swaps: Swaps, flow: Floats, surplus: Floats, part: Floats, room: Floats) -> None:
    """Share out each base's flow among its members, and sum up the flow on each side of a swap."""
    base, side = swaps.base, swaps.side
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
                part[member] = (
                    1.0
                    if surplus[side[member]] < 0
                    else 0.25
                    if flow[swaps.route[member]] > 0
                    else 0.02
                )
                total += part[member]
        for member in range(first, last):
            part[member] *= flow[base[first]] / total
            room[side[member]] += flow[swaps.route[member]]
            room[side[member] ^ 1] += part[member]
        first = last


@inline
def _settle(swaps: Swaps, flow: Floats, part: Floats, room: Floats, moved: Floats) -> None:
    """Pass what each swap has moved on to its members, in proportion to their flows."""
    for swap in range(len(moved)):
        left, right = 2 * swap, 2 * swap + 1
        room[left] = moved[swap] / room[left] if moved[swap] > 0 else 0.0
        room[right] = -moved[swap] / room[right] if moved[swap] < 0 else 0.0
    for member in range(len(part)):
        route, base, side = swaps.route[member], swaps.base[member], swaps.side[member]
        gain = part[member] * room[side ^ 1] - flow[route] * room[side]
        flow[route] += gain
        flow[base] = max(flow[base] - gain, 0.0)


@inline
def _balance_swap(
    swaps: Swaps, swap: int, links: Links, room: Floats, moved: Floats, least: float, boost: float
) -> float:
    """Level one swap if its excess cost is above `least`. Returns that excess cost."""
    left, right = _sides(swaps, swap)
    surplus, rate = _compare(left, right, links)
    surplus += swaps.offset[swap]
    low, high, now = -room[2 * swap + 1], room[2 * swap], moved[swap]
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
    moved[swap] = now
    return excess


def balance(
    swaps: Swaps, flow: Floats, links: Links, goal: float, knobs: Floats, stats: Floats
) -> float:
    count = len(swaps.offset)
    return _balance(
        swaps,
        flow,
        links,
        goal,
        knobs,
        stats,
        np.empty(2 * count),
        np.empty(2 * count),
        np.empty(count),
        np.empty(len(swaps.base)),
        np.empty(count, np.uint32),
    )


@lean
def _balance(
    swaps: Swaps,
    flow: Floats,
    links: Links,
    goal: float,
    knobs: Floats,
    stats: Floats,
    surplus: Floats,
    room: Floats,
    moved: Floats,
    part: Floats,
    active: Index,
) -> float:
    count = len(swaps.offset)
    excess = np.inf
    for _ in range(int(knobs[0])):
        _refresh_all(links)
        for swap in range(count):
            left, right = _sides(swaps, swap)
            surplus[2 * swap] = _compare(left, right, links)[0] + swaps.offset[swap]
            surplus[2 * swap + 1], moved[swap] = -surplus[2 * swap], 0.0
        _allot(swaps, flow, surplus, part, room)
        stats[0] += 1
        excess, live = 0.0, 0
        for swap in range(count):
            a, b = 2 * swap, 2 * swap + 1
            mine = max(surplus[a] * room[a], surplus[b] * room[b])
            excess += mine
            active[live] = swap
            live += mine > 0 or (room[a] > 0 and room[b] > 0)
        if excess <= goal:
            break
        least = knobs[1] * goal / live
        for sweep in range(int(knobs[2])):
            total, kept = 0.0, 0
            stats[1] += live
            for swap in active[:live]:
                mine = _balance_swap(
                    swaps, swap, links, room, moved, least, knobs[3] if sweep else 1.0
                )
                total += mine
                active[kept] = swap
                kept += mine > least * knobs[5]
            live = kept
            if total <= max(goal / 2, knobs[4] * excess):
                break
        _settle(swaps, flow, part, room, moved)
    return excess
