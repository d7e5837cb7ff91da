"""What the readers of networks and of demand hand to `read_roads`."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from equilearn.formats.table import Table
from equilearn.roads.demand import Demand
from equilearn.roads.network import Network

MAX_ZONES = 1_000_000
Coordinates = dict[Any, tuple[float, float]]


class Supply(NamedTuple):
    """A network, what was assumed in reading it, and the cost factors that its file states."""

    network: Network
    notes: list[str]
    factors: Mapping[str, float] = MappingProxyType({})


class Trips(NamedTuple):
    """The same for the demand of one class."""

    demand: Demand
    notes: list[str]
    factors: Mapping[str, float] = MappingProxyType({})


def coordinates_of(table: Table, node: str) -> Coordinates:
    """The columns x and y by the column `node`, with NaN for blanks."""
    x, y = (table.numbers(axis, float("nan")).tolist() for axis in "xy")
    return dict(zip(table.ids(node).tolist(), zip(x, y, strict=True), strict=True))
