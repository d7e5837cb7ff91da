"""What the readers of networks and of demand return to `read_roads`, and their shared helpers."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import compress
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from equilearn.io.tables.sheet import Sheet
from equilearn.roads.model.demand import Demand
from equilearn.roads.model.ids import positions
from equilearn.roads.model.network import Network

#: The x and y of each node, by id.
Coordinates = dict[Any, tuple[float, float]]


class Frames(NamedTuple):
    """The tables that are taken out of a graph or a database.

    Attributes:
        links: The link table.
        nodes: The node table.
        source: The name of what holds them, for messages.
        crs: The coordinate reference system, if it is known.
        notes: What was assumed in taking them out.
        restrictions: The turn restrictions of a project, if it has any.
    """

    links: pd.DataFrame
    nodes: pd.DataFrame
    source: str
    crs: str | None = None
    notes: tuple[str, ...] = ()
    restrictions: Sheet | None = None


class Supply(NamedTuple):
    """A network as it was read.

    Attributes:
        network: The network.
        notes: What was assumed in reading it.
        factors: The toll and distance factors that its file states.
        with_zones: Builds the same network with other `zones=`. It is None for a format whose
            demand can only name zones, and never nodes.
        allowed: By (class, link), whether the class may use the link. None means that all may.
        tolls: By (class, link), the toll. None means that all classes pay the network's.
        asks_through_zones: Whether its files leave open if routes may pass through zones.
    """

    network: Network
    notes: list[str]
    factors: Mapping[str, float] = MappingProxyType({})
    with_zones: Callable[..., Network] | None = None
    allowed: np.ndarray | None = None
    tolls: np.ndarray | None = None
    asks_through_zones: bool = False


class Trips(NamedTuple):
    """The demand of one class as it was read.

    Attributes:
        demand: The trips between zones.
        notes: What was assumed in reading it.
        factors: The toll and distance factors that its file states.
        unlabelled_size: The size of a matrix that names no zones, whose zones `demand` then
            numbers from 1. Otherwise it is 0.
        as_list: For a square table, why it could not be read as a list of pairs.
    """

    demand: Demand
    notes: list[str]
    factors: Mapping[str, float] = MappingProxyType({})
    unlabelled_size: int = 0
    as_list: str = ""


def coordinates_of(sheet: Sheet, node: str) -> Coordinates:
    """Return the columns x and y by the id in the column `node`, with NaN for blanks."""
    x, y = (sheet.numbers(axis, np.nan).tolist() for axis in "xy")
    return dict(zip(sheet.ids(node).tolist(), zip(x, y, strict=True), strict=True))


def linked(named: Iterable[Any], tail: np.ndarray, head: np.ndarray) -> set[Any]:
    """Return those of the `named` nodes that a link touches. A file may well list others."""
    nodes, given = pd.unique(np.concatenate([tail, head])), list(named)
    return set(compress(given, positions(nodes, given) >= 0))


def on_links(coordinates: Coordinates, tail: np.ndarray, head: np.ndarray) -> Coordinates:
    """Keep the coordinates that are known, and that belong to a node that a link touches."""
    known = linked(coordinates, tail, head)
    return {n: xy for n, xy in coordinates.items() if n in known and math.isfinite(sum(xy))}
