"""The nodes and arcs that are searched, and how they relate to the user's links.

Arc i is link i, for each link of the network. Any further arcs are virtual: they are not links,
never congest, and have a fixed cost. The first of them are the legal turns of the junctions that
`model.connectivity.junctions` splits into several nodes.

Link costs become arc costs in `Arcs.costs`, and arc flows become link flows in `Arcs.link_flows`.
Neither copies anything if all arcs are links.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from equilearn._util.types import Floats, Ints
from equilearn.roads.model.connectivity.junctions import split_junctions
from equilearn.roads.model.network import Network
from equilearn.roads.model.turns import TurnTable


@dataclass(frozen=True, eq=False)
class Arcs:
    """A directed graph whose first arcs are the links of a network, in their order."""

    tail: Ints  # (arcs,) the node that each leaves
    head: Ints  # (arcs,) the node that each enters
    through: np.ndarray  # (nodes,) whether routes may pass through
    zone_of: Ints  # (nodes,) a position in `Network.zones`, or -1
    turns: TurnTable  # the turn that each of the first virtual arcs stands for
    link_ends: tuple[Ints, Ints]  # the network's own tail and head, before any junction is split
    #: The cost of each virtual arc to all user classes. It is finite and at least 0.
    virtual_cost: Floats

    @classmethod
    def of(cls, network: Network) -> Self:
        """Build the graph of a network. Every search runs on what this returns."""
        split = split_junctions(network)
        return cls(*split, (network.tail, network.head), split.turns.penalty)

    def __len__(self) -> int:
        return len(self.tail)

    @property
    def node_count(self) -> int:
        return len(self.through)

    @property
    def link_count(self) -> int:
        return len(self.tail) - len(self.virtual_cost)

    @property
    def has_virtual(self) -> bool:
        return len(self.virtual_cost) > 0

    @property
    def is_mostly_split(self) -> bool:
        """Whether most links that lead to a through node end at a split junction."""
        head = self.head[: self.link_count]
        return 2 * np.count_nonzero(head != self.link_ends[1]) > self.through[head].sum()

    def with_nodes(self, count: int) -> Self:
        """Return a copy with further nodes, which lie in no zone and may be passed through."""
        zone_of = np.r_[self.zone_of, np.full(count, -1, np.int32)]
        return replace(self, through=np.r_[self.through, np.ones(count, bool)], zone_of=zone_of)

    def with_virtual_arcs(self, tail: np.ndarray, head: np.ndarray, cost: Floats) -> Self:
        """Return a copy with further virtual arcs, which come last."""
        return replace(
            self,
            tail=np.r_[self.tail, tail].astype(np.int32),
            head=np.r_[self.head, head].astype(np.int32),
            virtual_cost=np.r_[self.virtual_cost, cost],
        )

    def costs(self, link_cost: Floats) -> Floats:
        """Turn costs by (..., link) into costs by (..., arc)."""
        if not self.has_virtual:
            return link_cost
        virtual = np.tile(self.virtual_cost, (*link_cost.shape[:-1], 1))
        return np.concatenate([link_cost, virtual], axis=-1)

    def link_flows(self, arc_flow: Floats) -> Floats:
        """Turn flows by (..., arc) into flows by (..., link), as a view."""
        return arc_flow[..., : self.link_count]

    def turn_time(self, arc_flow: Floats) -> Floats:
        """Sum flow x penalty over the turns, for flows by (..., arc)."""
        return (arc_flow[..., self.link_count :] * self.virtual_cost).sum(axis=-1)
