"""The independent check that an answer's routes are legal, carry the demand and give its flows.

It follows the routes link by link on the user's `Network`. It shares no code with what found or
loaded them, so that one fault cannot hide another, and an import contract keeps it so.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from equilearn._numba.kernels import kernel
from equilearn._util.errors import FellShortError
from equilearn._util.machine import Workers
from equilearn._util.types import Floats, Ints
from equilearn.engine.guards import ROUNDING as SHARE_ROUNDING
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Pairs
from equilearn.roads.results.audit_turns import LegalTurns, legal_turns

#: The relative error allowed in sums of flows, for a solve and for play. Play is allowed more,
#: since a rule's shares need not sum to 1 as exactly.
ROUNDING, PLAY_ROUNDING = 1e-9, 2 * SHARE_ROUNDING
#: Rounding on a nearly empty link is measured against this share of the largest flow.
_SMALL_FLOW = 1e-6
_SOUND, _BROKEN, _ILLEGAL, _ASTRAY, _NO_FLOW = range(5)
_FAULTS = {
    _BROKEN: "is not a chain of links from its origin",
    _ILLEGAL: "takes a link or passes a node that is closed to it",
    _ASTRAY: "ends outside its destination",
    _NO_FLOW: "has a flow that is negative or not finite",
}
#: With fewer tree nodes than this, a second thread takes longer to start than to help.
_TREE_NODES_A_THREAD = 100_000


class _Links(NamedTuple):
    tail: Ints
    head: Ints
    through: np.ndarray
    zone_of: Ints
    closed: np.ndarray  # (class, link)


class AuditedRoutes(NamedTuple):
    """Route trees. A route is the path from a tree's node 0 to its node `end`."""

    first_tree_node: np.ndarray  # (trees,) where each tree begins in `parent` and `link`
    tree_nodes: np.ndarray  # (trees,) how many it has
    first_route: np.ndarray  # (trees,) where its routes begin in `end`, `pair` and `flow`
    routes: np.ndarray  # (trees,) how many it has
    parent: np.ndarray
    link: np.ndarray
    end: np.ndarray
    pair: np.ndarray
    flow: Floats


def audited_routes(stored: Mapping[str, Any]) -> AuditedRoutes:
    """Pick the routes from among the variables of a result."""
    nodes, routes = stored["source_steps"][1], stored["source_routes"][1]
    names = "step_parent", "step_link", "route_end", "route_pair", "route_flow"
    columns = (stored[name][1] for name in names)
    return AuditedRoutes(nodes.cumsum() - nodes, nodes, routes.cumsum() - routes, routes, *columns)


def faulty_answer_error(fault: str) -> FellShortError:
    return FellShortError(
        f"The answer failed its check, and is withheld: {fault}. Check any rule, delay function or "
        "start of your own. If there is none, this is a fault in equilearn."
    )


def audit(
    network: Network,
    pairs: Pairs,
    closed: np.ndarray,
    routes: AuditedRoutes,
    flow: Floats,
    workers: Workers,
    tolerance: float = ROUNDING,
) -> None:
    """Refuse routes that are not legal, that lose trips, or that do not add up to `flow`.

    `closed` and `flow` are by (class, link). Only a pair that the open links leave no route may be
    without its trips.
    """
    links = _Links(network.tail, network.head, network.through, network.zone_of, closed)
    carried = np.zeros(len(pairs.trips))
    parts = min(workers.threads, int(routes.tree_nodes.sum()) // _TREE_NODES_A_THREAD + 1)
    edges = np.arange(parts + 1) * len(routes.tree_nodes) // parts
    walks = workers.map(
        lambda i: _walk(links, pairs, routes, edges[i], edges[i + 1], carried), range(parts)
    )
    for fault, pair, _ in walks:
        if fault:
            raise faulty_answer_error(f"a route {_between(network, pairs, pair)} {_FAULTS[fault]}")
    if network.has_turns:
        _check_turns(network, pairs, routes)
    if len(short := _mismatches(carried, pairs.trips, tolerance, 0.0)):
        _check_stranded(network, pairs, closed, carried, short)
    loaded, given = np.sum([walk[2] for walk in walks], axis=0).ravel(), flow.ravel()
    if len(wrong := _mismatches(loaded, given, tolerance, tolerance * _SMALL_FLOW * loaded.max())):
        raise faulty_answer_error(
            f"link {network.links[wrong[0] % len(network.links)]} has a flow of "
            f"{given[wrong[0]]:.10g}, and its routes carry {loaded[wrong[0]]:.10g}"
        )


def _check_turns(network: Network, pairs: Pairs, routes: AuditedRoutes) -> None:
    """Refuse a route with flow that takes a banned turn."""
    legal = legal_turns(network, np.zeros(len(network.links), bool))
    pair, before, after = _find_banned_turn(routes, legal)
    if pair >= 0:
        raise faulty_answer_error(
            f"a route {_between(network, pairs, pair)} takes the banned turn from link "
            f"{network.labels[before]} to link {network.labels[after]}"
        )


@kernel
def _find_banned_turn(routes: AuditedRoutes, legal: LegalTurns) -> tuple[int, Any, Any]:
    """Return a pair that takes a turn which is not legal, and that turn's links; or else -1."""
    for tree in range(len(routes.tree_nodes)):
        first, count = routes.first_tree_node[tree], routes.tree_nodes[tree]
        parent, link = routes.parent[first:], routes.link[first:]
        for tree_node in range(1, count):
            before, found = link[parent[tree_node]], parent[tree_node] == 0
            for turn in range(legal.first[before], legal.first[before + 1]):
                found |= legal.after[turn] == link[tree_node]
            pair = -1 if found else _user_of(routes, tree, tree_node)
            if pair >= 0:
                return pair, np.int64(before), np.int64(link[tree_node])
    return -1, -1, -1


def _check_stranded(
    network: Network, pairs: Pairs, closed: np.ndarray, carried: Floats, short: np.ndarray
) -> None:
    """Refuse the pairs in `short`, whose flow is not their demand, unless they are stranded."""
    for user_class in np.unique(pairs.traffic[short]):
        own = short[pairs.traffic[short] == user_class]
        joined = _has_route(network, closed[user_class], pairs.origin[own], pairs.destination[own])
        if len(wrong := own[joined | (carried[own] != 0)]):
            raise faulty_answer_error(
                f"the routes {_between(network, pairs, wrong[0])} carry {carried[wrong[0]]:.10g} "
                f"of {pairs.trips[wrong[0]]:.10g} trips"
            )


def _has_route(network: Network, closed: np.ndarray, origin: Ints, destination: Ints) -> np.ndarray:
    """Tell for each pair of zones whether the links that are not `closed` hold a route."""
    tail, head, found = network.tail[~closed], network.head[~closed], np.zeros(len(origin), bool)
    through, leaves, enters = network.through, network.zone_of, network.zone_of
    if network.has_turns:  # search from link to link instead, along the legal turns
        (_, tail, head), through = legal_turns(network, closed), ~closed
        leaves, enters = (np.where(closed, -1, leaves[end]) for end in (network.tail, network.head))
    # A zone that is cut off occurs in many pairs. One search from that zone settles them all.
    forwards = np.bincount(origin)[origin] >= np.bincount(destination)[destination]
    for chosen, near, far, start, goal, at_start, at_goal in (
        (forwards, tail, head, origin, destination, leaves, enters),
        (~forwards, head, tail, destination, origin, enters, leaves),
    ):
        for zone in np.unique(start[chosen]):
            own = chosen & (start == zone)
            reached = _reached(near, far, through, at_start == zone)
            found[own] = np.isin(goal[own], at_goal[reached])
    return found


@kernel
def _reached(near: Ints, far: Ints, through: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Mark the nodes that links lead to from the `starts`, by depth-first search."""
    first_link, next_link = np.full(len(starts), -1), np.full(len(near), -1)
    for link in range(len(near)):
        next_link[link], first_link[near[link]] = first_link[near[link]], link
    reached, stack, depth = starts.copy(), np.full(len(starts), -1), 0
    for node in range(len(starts)):
        if starts[node]:
            stack[depth] = node
            depth += 1
    while depth:
        depth -= 1
        link = first_link[stack[depth]]
        while link >= 0:
            if through[far[link]] and not reached[far[link]]:
                stack[depth] = far[link]
                depth += 1
            reached[far[link]], link = True, next_link[link]
    return reached


def _between(network: Network, pairs: Pairs, pair: int) -> str:
    zones = network.zones
    return f"from zone {zones[pairs.origin[pair]]} to zone {zones[pairs.destination[pair]]}"


@kernel
def _mismatches(found: Floats, right: Floats, share: float, amount: float) -> np.ndarray:
    """List where `found` is off by more than a `share` of `right` plus an `amount`."""
    wrong, count = np.empty(len(found), np.int64), 0
    for i in range(len(found)):
        if not abs(found[i] - right[i]) <= share * abs(right[i]) + amount:
            wrong[count] = i
            count += 1
    return wrong[:count]


@kernel
def _walk(
    links: _Links, pairs: Pairs, routes: AuditedRoutes, first: int, last: int, carried: Floats
) -> tuple[int, int, Floats]:
    """Follow the routes of the trees `first` to `last - 1`, and add their flows to `carried`.

    Returns a fault or _SOUND, the pair that has the fault, and the flow by (class, link).
    """
    tail, head, through, zone_of = links.tail, links.head, links.through, links.zone_of
    loaded, most = np.zeros(links.closed.shape), 0
    for tree in range(first, last):
        most = max(most, routes.tree_nodes[tree])
    onward = np.zeros(most)  # the flow of the routes that pass each tree node
    for tree in range(first, last):
        begin, end = routes.first_route[tree], routes.first_route[tree] + routes.routes[tree]
        if begin == end:
            continue
        nodes = slice(
            routes.first_tree_node[tree], routes.first_tree_node[tree] + routes.tree_nodes[tree]
        )
        parent, link, sample = routes.parent[nodes], routes.link[nodes], routes.pair[begin]
        origin, user_class = pairs.origin[sample], pairs.traffic[sample]
        for route in range(np.uint64(begin), np.uint64(end)):
            pair, tree_node, flow = routes.pair[route], routes.end[route], routes.flow[route]
            if not -PLAY_ROUNDING * pairs.trips[pair] <= flow < np.inf:
                return _NO_FLOW, int(pair), loaded
            foreign = (pairs.origin[pair] != origin) | (pairs.traffic[pair] != user_class)
            if foreign or not 0 < tree_node < len(link):
                return _BROKEN, int(pair), loaded
            if zone_of[np.uint32(head[link[tree_node]])] != pairs.destination[pair]:
                return _ASTRAY, int(pair), loaded
            onward[tree_node] += flow
            carried[pair] += flow
        closed, own, fault = links.closed[user_class], loaded[user_class], _SOUND
        for back in range(len(link) - 1, 0, -1):
            tree_node = np.uint64(back)
            flow = onward[tree_node]
            before = parent[tree_node]
            node = np.uint32(tail[link[tree_node]])
            if before == 0:
                joins, passes = zone_of[node] == origin, True
            else:
                joins, passes = before < tree_node and head[link[before]] == node, through[node]
            if not (joins & passes & ~closed[link[tree_node]]) and flow > 0:
                fault = _ILLEGAL if joins else _BROKEN
                return fault, _user_of(routes, tree, back), loaded
            onward[tree_node] = 0.0
            onward[min(before, tree_node)] += flow
            own[link[tree_node]] += flow
    return _SOUND, 0, loaded


@kernel
def _user_of(routes: AuditedRoutes, tree: int, tree_node: int) -> int:
    """Find a pair that has flow through a tree node, or return -1."""
    parent = routes.parent[routes.first_tree_node[tree] :]
    begin = routes.first_route[tree]
    for route in range(begin, begin + routes.routes[tree]):
        at = np.int64(routes.end[route])
        while at > tree_node:
            at = np.int64(parent[at])
        if at == tree_node and routes.flow[route] > 0:
            return int(routes.pair[route])
    return -1
