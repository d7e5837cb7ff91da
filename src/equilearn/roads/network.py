"""A road network, under the user's own ids."""

import copy
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from equilearn.engine.errors import InputError
from equilearn.engine.kernels import Floats, Ints
from equilearn.roads.delay import Delay, per_link


def id_array(values: Any) -> np.ndarray:
    """Ids as an array of int64 if all are such, and else as one of text."""
    array = values if isinstance(values, np.ndarray) else pd.Index(values, tupleize_cols=False)
    if array.dtype.kind == "i" or not len(array):
        return np.asarray(array, np.int64)
    return np.array([str(value) for value in array], object)


def positions(ids: np.ndarray, wanted: Any) -> Ints:
    """Where each of `wanted` stands in `ids`, or -1. The id 7 and the id "7" are the same."""
    keys = id_array(wanted)
    if keys.dtype != ids.dtype:
        ids, keys = ids.astype(str), keys.astype(str)
    return pd.Index(ids).get_indexer(keys).astype(np.int32)


class Network:
    """Directed links between nodes. Ids are whole numbers or text.

    tail, head: the node that each link leaves, and the one that it enters.
    delay: the links' travel times.
    links: the links' ids; by default 1, 2, ... The two directions of a road may share one.
    zones: where trips start and end: a zone's id -> its node, or a list of its nodes.
        By default each node is a zone of the same id.
    no_through: the nodes that a route may start or end at, but not pass through.
    coordinates: a node's id -> (x, y), for maps.
    link_type: a label per link.

    As attributes, `tail` and `head` are positions in `nodes`, `zone_of` gives each node's position
    in `zones` or -1, and `xy` has a row per node, NaN where it is unknown.
    """

    def __init__(
        self,
        tail: ArrayLike,
        head: ArrayLike,
        delay: Delay,
        *,
        links: ArrayLike | None = None,
        length: ArrayLike = 0.0,
        toll: ArrayLike = 0.0,
        zones: Mapping[Any, Any] | None = None,
        no_through: Iterable[Hashable] = (),
        coordinates: Mapping[Any, tuple[float, float]] | None = None,
        link_type: ArrayLike | None = None,
        name: str = "network",
    ) -> None:
        tails, heads = id_array(tail), id_array(head)
        count = len(tails)
        self.name = name
        self.links = np.arange(1, count + 1) if links is None else id_array(links)
        self.link_type = None if link_type is None else id_array(link_type)
        for label, column in ("head", heads), ("links", self.links), ("link_type", self.link_type):
            if column is not None and len(column) != count:
                raise InputError(f"{label} has {len(column)} entries, and tail has {count}.")
        if not count:
            raise InputError("The network has no links.")
        if tails.dtype != heads.dtype:
            tails, heads = id_array(tails.astype(str)), id_array(heads.astype(str))
        ends, self.nodes = pd.factorize(np.concatenate([tails, heads]), sort=True)
        self.tail: Ints = ends[:count].astype(np.int32)
        self.head: Ints = ends[count:].astype(np.int32)
        self._set_costs(delay, length, toll)
        self.through = np.ones(len(self.nodes), bool)
        closed = positions(self.nodes, list(no_through))
        self.through[closed[closed >= 0]] = False
        self.zones_declared = zones is not None
        self.zones, self.zone_of = self._place(zones)
        self.xy: Floats | None = None
        if coordinates:
            self.xy = np.full((len(self.nodes), 2), np.nan)
            at = positions(self.nodes, list(coordinates))
            self.xy[at[at >= 0]] = np.array(list(coordinates.values()), float)[at >= 0]

    def changed(
        self,
        *,
        delay: Delay | None = None,
        length: ArrayLike | None = None,
        toll: ArrayLike | None = None,
    ) -> Self:
        """A copy with other costs, for example `delay=dataclasses.replace(delay, capacity=...)`."""
        other = copy.copy(self)
        other._set_costs(
            self.delay if delay is None else delay,
            self.length if length is None else length,
            self.toll if toll is None else toll,
        )
        return other

    def select(self, links: Iterable[Hashable]) -> np.ndarray:
        """A mask of the links with these ids."""
        wanted = id_array([links] if isinstance(links, str | int) else list(links))
        if not len(wanted):
            return np.zeros(len(self.links), bool)
        unknown = wanted[positions(pd.unique(self.links), wanted) < 0]
        if len(unknown):
            raise InputError(f"{self.name} has no link with the id {unknown[0]}.")
        return positions(pd.unique(wanted), self.links) >= 0

    def coords(self) -> dict[str, Any]:
        """The links' facts, as a result's coordinates."""
        facts = {
            "link_id": self.links,
            "from": self.nodes[self.tail],
            "to": self.nodes[self.head],
            "capacity": self.delay.capacity,  # type: ignore[attr-defined]
            "free_time": self.delay.evaluate(np.zeros(len(self.links)))[0],
            "length": self.length,
            "toll": self.toll,
        }
        if self.link_type is not None:
            facts["link_type"] = self.link_type
        if self.xy is not None:
            for end, nodes in ("from", self.tail), ("to", self.head):
                facts[f"{end}_x"], facts[f"{end}_y"] = self.xy[nodes].T
        return {name: ("link", values) for name, values in facts.items()}

    def _set_costs(self, delay: Delay, length: ArrayLike, toll: ArrayLike) -> None:
        if not isinstance(delay, Delay):
            raise InputError("delay must be a BPR, Polynomial, Conical or CustomDelay.")
        self.delay = delay.for_links(self.links)
        self.length = per_link("length", length, self.links)
        self.toll = per_link("toll", toll, self.links)

    def _place(self, zones: Mapping[Any, Any] | None) -> tuple[np.ndarray, Ints]:
        if zones is None:
            return self.nodes, np.arange(len(self.nodes), dtype=np.int32)
        several = list | tuple | set | np.ndarray
        members = [
            list(nodes) if isinstance(nodes, several) else [nodes] for nodes in zones.values()
        ]
        zone = np.repeat(np.arange(len(members)), [len(nodes) for nodes in members])
        node = positions(self.nodes, [node for nodes in members for node in nodes])
        # A zone's node that no link touches is legitimate: that zone is merely unreachable.
        zone, node = zone[node >= 0], node[node >= 0]
        zone_of = np.full(len(self.nodes), -1, np.int32)
        zone_of[node] = zone
        if (shared := node[zone_of[node] != zone]).size:
            raise InputError(f"Node {self.nodes[shared[0]]} is in two zones. Keep it in one.")
        return id_array(list(zones)), zone_of

    def __repr__(self) -> str:
        return (
            f"<Network {self.name}: {len(self.links):,} links, {len(self.nodes):,} nodes, "
            f"{len(self.zones):,} zones>"
        )
