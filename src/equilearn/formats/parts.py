"""What the readers of networks and of demand hand to `read_roads`."""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from equilearn.formats.table import Table
from equilearn.roads.demand import Demand
from equilearn.roads.network import Network

MAX_ZONES = 1_000_000
Coordinates = dict[Any, tuple[float, float]]


class Supply(NamedTuple):
    """A network, what was assumed in reading it, and the cost factors that its file states.

    rezoned: builds the same network with other `zones=`, where the demand may name nodes instead.
    """

    network: Network
    notes: list[str]
    factors: Mapping[str, float] = MappingProxyType({})
    rezoned: Callable[..., Network] | None = None


class Trips(NamedTuple):
    """The same for the demand of one class.

    unlabelled: the size of a matrix that names no zones, which `demand` then numbers from 1.
    """

    demand: Demand
    notes: list[str]
    factors: Mapping[str, float] = MappingProxyType({})
    unlabelled: int = 0


def coordinates_of(table: Table, node: str) -> Coordinates:
    """The columns x and y by the column `node`, with NaN for blanks."""
    x, y = (table.numbers(axis, np.nan).tolist() for axis in "xy")
    return dict(zip(table.ids(node).tolist(), zip(x, y, strict=True), strict=True))


def counted(count: Any, thing: str) -> str:
    return f"{count:,} {thing}{'s' * int(count != 1)}"
