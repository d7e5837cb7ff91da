"""Says in words where a network falls apart: its islands, and why some trips have no route."""

import re
from bisect import bisect_left
from typing import NamedTuple

import numpy as np
import pandas as pd

from equilearn._numba.kernels import kernel
from equilearn._util.types import Floats, Ints
from equilearn._util.words import counted
from equilearn.roads.model.connectivity.reachability import connected
from equilearn.roads.model.network import Network
from equilearn.roads.model.turns import TurnTable

#: A zone or a kind of link is said to explain a fault if it has more than this share of it.
MOST = 0.5
#: A sentence names at most this many zones.
_MOST_NAMED = 5


class Unreachable(NamedTuple):
    """The OD pairs of one class that have no route."""

    origin: Ints  # position in `Network.zones`
    destination: Ints
    trips: Floats
    usable: np.ndarray  # for each link, whether the class may use it


def largest_part(labels: np.ndarray, weight: np.ndarray) -> tuple[object, float]:
    """Return the label that has the most weight, and its share of all the weight."""
    codes, names = pd.factorize(labels)
    sums = np.bincount(codes, weight)
    return names[sums.argmax()], float(sums.max() / sums.sum())


def describe_islands(network: Network, ends: tuple[Ints, Ints]) -> list[str]:
    """Warn if some links are not joined to the rest. `ends` are the zones of the OD pairs."""
    part = _components(network.tail, network.head, len(network.nodes))
    sizes = np.bincount(part[network.tail])
    apart = part != sizes.argmax()
    if not (links := np.flatnonzero(apart[network.tail])).size:
        return []
    subject = re.sub("^the ", "The ", network.source or network.name)
    said = (
        f"{subject} has {counted(np.count_nonzero(sizes) - 1, 'island')} "
        f"that no link joins to the rest, with {len(links):,} of its {len(network.links):,} links, "
        f"such as link {network.links[links[0]]}."
    )
    if network.link_type is not None:
        kind, share = largest_part(network.link_type[links], np.ones(len(links)))
        said += f" Of these, {share:.0%} are of the type {kind}." * (share > MOST and kind != "")
    zones = network.zones[np.intersect1d(network.zone_of[apart], np.concatenate(ends))]
    if len(zones):
        named = ", ".join(map(str, zones[:_MOST_NAMED])) + ", ..." * (len(zones) > _MOST_NAMED)
        said += f" Trips start or end there, in zone{'s' * (len(zones) > 1)} {named}."
    return [f"{said} Check that links which should meet share a node."]


def why_unreachable(network: Network, lost: Unreachable) -> tuple[list[str], bool]:
    """Return sentences on why pairs have no route, and whether open zones would give all one."""
    said, ends = _zone_at_fault(network, lost), (lost.origin, lost.destination)
    passing = connected(network.changed(no_through=()), lost.usable, *ends)
    if passing.any():
        said.append(
            f"For {_some(passing)} the only routes pass through zones or centroids, which are "
            "closed to through traffic. If traffic may pass them, give --through-zones allow "
            "(through_zones in Python and scenarios)."
        )
    if (barred := connected(network, np.ones_like(lost.usable), *ends)).any():
        said.append(f"For {_some(barred)} the only routes take links that are barred to the class.")
    if network.has_turns:
        said += _turns_at_fault(network, lost, ~barred)
    if network.shapes is not None and not (passing | barred).all() and _all_one_way(network):
        said.append(
            "No road has a link in each direction. If each line is a two-way street, give "
            "--directions two-way (directions in Python and scenarios)."
        )
    return said, bool(passing.all())


def _all_one_way(network: Network) -> bool:
    tail, head = (end[~network.connector].astype(np.int64) for end in (network.tail, network.head))
    return not np.isin(tail * len(network.nodes) + head, head * len(network.nodes) + tail).any()


def _turns_at_fault(network: Network, lost: Unreachable, unexplained: np.ndarray) -> list[str]:
    """Say for which pairs the bans are to blame, and name one whose lifting gives a route."""
    bans = network.turns.where(np.isinf(network.turns.penalty))
    ends = lost.origin, lost.destination
    free = connected(network.changed(turns=TurnTable.of(), u_turns="allow"), lost.usable, *ends)
    free &= unexplained
    if not free.any():
        return []
    said = f"For {_some(free)} the only routes take a turn that is banned"
    sample = [end[free][:1] for end in ends]

    def strands(count: int) -> bool:
        some = bans.where(np.arange(len(bans.penalty)) < count)
        return not connected(network.changed(turns=some, u_turns="allow"), lost.usable, *sample)[0]

    # The first ban that, with those before it, leaves a pair no route.
    last = bisect_left(range(1, len(bans.penalty) + 1), True, key=strands)
    if last == len(bans.penalty):
        return [f"{said}, or a U-turn, which --u-turns (u_turns in Python and scenarios) forbids."]
    before, after = network.labels[[bans.before[last], bans.after[last]]]
    return [f"{said}, such as that from link {before} to link {after}."]


def _some(pairs: np.ndarray) -> str:
    if len(pairs) == 1:
        return "this pair"
    return f"{'all' if pairs.all() else format(pairs.sum(), ',')} of these pairs"


def _zone_at_fault(network: Network, lost: Unreachable) -> list[str]:
    """Name the zone that occurs in the most pairs, and say if it lacks a way out or in."""
    count, pairs = len(network.zones), len(lost.trips)
    starts, ends = (np.bincount(end, minlength=count) for end in (lost.origin, lost.destination))
    leaves, enters = (
        np.isin(np.arange(count), network.zone_of[end[lost.usable]])
        for end in (network.tail, network.head)
    )
    cut_off = ((starts > 0) & ~leaves) | ((ends > 0) & ~enters)
    zone = int(np.argmax(2 * (starts + ends) + cut_off))  # a tie goes to a zone without links
    own = int(starts[zone] + ends[zone])
    if own == 1 and not cut_off[zone]:
        return []
    verbs = ["start"] * bool(starts[zone]) + ["end"] * bool(ends[zone])
    lacks = ["leaves"] * (not leaves[zone]) + ["enters"] * (not enters[zone])
    why = f"no {'open ' * (not lost.usable.all())}link {' or '.join(lacks)}"
    if own == 1:
        return [f"Zone {network.zones[zone]} is cut off: {why} it."]
    some = f"All {pairs:,}" if own == pairs else f"Of these, {own:,}"
    which = f", which {why}" * bool(cut_off[zone])
    return [f"{some} {' or '.join(verbs)} in zone {network.zones[zone]}{which}."]


@kernel
def _components(tail: Ints, head: Ints, nodes: int) -> Ints:
    """Label each node with the lowest node of its weakly connected component, by union-find."""
    parent = np.empty(nodes, np.int32)
    for node in range(nodes):
        parent[node] = node
    for link in range(len(tail)):
        low, high = tail[link], head[link]
        while parent[low] != parent[high]:  # Rem's algorithm, which shortens paths as it climbs
            if parent[low] > parent[high]:
                low, high = high, low
            above, parent[high] = parent[high], parent[low]
            high = above
    for node in range(nodes):
        parent[node] = parent[parent[node]]
    return parent
