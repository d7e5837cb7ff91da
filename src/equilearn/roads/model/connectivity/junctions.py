"""Splitting the junctions that have a ban or a penalty, so that each legal turn becomes an arc.

At a split junction, each link ends or starts at a node of its own, and an arc joins those of each
legal turn (Caldwell, 1961). A shortest path can then pass a junction twice, as when three right
turns replace a banned left. All other junctions stay single nodes.
"""

from typing import NamedTuple

import numpy as np

from equilearn._util.machine import check_memory
from equilearn._util.types import Ints
from equilearn.roads.model.network import Network
from equilearn.roads.model.turns import TurnTable

#: Roughly what a turn takes in the search graph and its hierarchy.
_BYTES_PER_TURN = 400.0


class SplitNetwork(NamedTuple):
    """A graph with an arc for each link, and after those one for each of `turns`."""

    tail: Ints  # (arcs,)
    head: Ints
    through: np.ndarray  # (nodes,) the network's nodes come first
    zone_of: Ints
    turns: TurnTable  # the legal turns of the split junctions


def turns_at(network: Network, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the two links of every turn at the nodes of a mask, be it legal or not."""
    leaving, arriving = np.argsort(network.tail, kind="stable"), np.flatnonzero(nodes[network.head])
    exits = np.bincount(network.tail, minlength=len(nodes))
    counts, first = (
        exits[network.head[arriving]],
        (np.cumsum(exits) - exits)[network.head[arriving]],
    )
    check_memory(_BYTES_PER_TURN * counts.sum(), "Listing the turns", "Check the links' end nodes.")
    along = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
    return arriving.repeat(counts), leaving[along]


def is_u_turn(network: Network, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Tell for each turn whether it leads back to the node that it came from."""
    return network.tail[before] == network.head[after]


def turn_rules(network: Network) -> TurnTable:
    """Return the listed turns, with a ban on each other U-turn if those are forbidden."""
    if network.u_turns == "allow":
        return network.turns
    before, after = turns_at(network, network.through)
    back = is_u_turn(network, before, after)
    bans = TurnTable.of(before[back], after[back], np.full(back.sum(), np.inf))
    return bans.overlaid(network.turns)


def nodes_to_split(network: Network, rules: TurnTable) -> np.ndarray:
    """Return a mask of the nodes at which these rules can change a cheapest route."""
    binding = rules.where((rules.penalty > 0) & network.through[network.head[rules.before]])
    split = np.zeros(len(network.nodes), bool)
    # A route turns back only to avoid another ban or a penalty. Without any, none needs to.
    if not (np.isinf(binding.penalty) & is_u_turn(network, binding.before, binding.after)).all():
        split[network.head[binding.before]] = True
    return split


def split_junctions(network: Network) -> SplitNetwork:
    """Return the graph whose paths are the legal routes. Without turns, it is the network's."""
    rules = turn_rules(network)
    if not (network.has_turns and (split := nodes_to_split(network, rules)).any()):
        return SplitNetwork(
            network.tail, network.head, network.through, network.zone_of, TurnTable.of()
        )
    before, after = turns_at(network, split)
    turns = TurnTable.of(before, after, np.zeros(len(before))).overlaid(rules)
    turns = turns.where(split[network.head[turns.before]] & np.isfinite(turns.penalty))
    ends = np.c_[network.tail, network.head]
    junction = ends[moved := split[ends]]
    ends[moved] = len(split) + np.arange(len(junction))
    return SplitNetwork(
        tail=np.r_[ends[:, 0], ends[turns.before, 1]],
        head=np.r_[ends[:, 1], ends[turns.after, 0]],
        through=np.r_[network.through, np.ones(len(junction), bool)],
        zone_of=np.r_[network.zone_of, network.zone_of[junction]],
        turns=turns,
    )
