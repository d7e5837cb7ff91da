"""Reads what a `Network` is told about its nodes: their zones, places, and which are closed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.arrays import is_several, listed, numbers
from equilearn._util.errors import InputError
from equilearn._util.types import Floats, Ints
from equilearn.roads.model.ids import Ids, id_array, positions


@dataclass(frozen=True)
class NodeLookup:
    """A network's nodes. Each method looks up those that an argument names, and refuses others."""

    ids: np.ndarray
    network: str  # its name, for messages

    def assign_zones(self, zones: Mapping[Any, Any] | None) -> tuple[np.ndarray, Ints, np.ndarray]:
        """Return the zones' ids, each node's zone, and the zones that are nodes without a link."""
        if zones is None:
            return self.ids, np.arange(len(self.ids), dtype=np.int32), self.ids[:0]
        ids = _distinct("zones", zones)
        members = [
            listed("zones", z, ordered=False) if is_several(z) else [z] for z in zones.values()
        ]
        zone = np.repeat(np.arange(len(ids)), [len(nodes) for nodes in members])
        named = id_array([node for nodes in members for node in nodes], "zones")
        node = positions(self.ids, named)
        unknown = named[node < 0]
        isolated = unknown[positions(ids, unknown) == zone[node < 0]]
        self._refuse_unknown("zones", unknown, isolated)
        zone, node = zone[node >= 0], node[node >= 0]
        zone_of = np.full(len(self.ids), -1, np.int32)
        zone_of[node] = zone
        if (shared := node[zone_of[node] != zone]).size:
            raise InputError(f"Node {self.ids[shared[0]]} is in two zones. Keep it in one.")
        return ids, zone_of, isolated

    def open_to_through_routes(self, no_through: Ids, isolated: np.ndarray) -> np.ndarray:
        """Mark the nodes that routes may pass. Only the `isolated` may be named and be no node."""
        through, closed = np.ones(len(self.ids), bool), positions(self.ids, no_through)
        self._refuse_unknown("no_through", id_array(no_through)[closed < 0], isolated)
        through[closed[closed >= 0]] = False
        return through

    def locate(self, coordinates: Mapping[Any, Any]) -> Floats:
        """Return a row of x and y for each node, which is NaN where they are not given."""
        named = _distinct("coordinates", coordinates)
        points = np.asarray(numbers("coordinates", list(coordinates.values())), float)
        if points.shape[1:] != (2,) or np.isinf(points).any():
            raise InputError("coordinates must give each node a finite (x, y).")
        at, xy = positions(self.ids, named), np.full((len(self.ids), 2), np.nan)
        xy[at[at >= 0]] = points[at >= 0]
        if (at >= 0).sum() < len(xy):
            self._refuse_unknown("coordinates", named[at < 0], named[:0])
        return xy

    def _refuse_unknown(self, name: str, unknown: np.ndarray, allowed: np.ndarray) -> None:
        if len(unknown) and len(refused := unknown[positions(pd.unique(allowed), unknown) < 0]):
            raise InputError(
                f"{name} names the node {refused[0]}, which no link of {self.network} touches. "
                "Correct it, or leave it out."
            )


def _distinct(name: str, mapping: Mapping[Any, Any]) -> np.ndarray:
    """A mapping's keys as ids. The keys 7 and "7" would be one id."""
    ids = id_array(list(mapping), name)
    if (twice := pd.Index(ids).duplicated()).any():
        raise InputError(f"{name} has the id {ids[twice][0]} twice. Keep one.")
    return ids
