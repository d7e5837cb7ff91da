"""The facts about links and classes that a result stores as its coordinates."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn.roads.model.ids import positions
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.model.side_streets import (
    street_coords,
)


def link_coords(roads: Roads, groups: int = 1) -> dict[str, Any]:
    """Return the facts about the links, as the coordinates of a result with so many groups."""
    coords = roads.network.coords()
    if (roads.toll != roads.network.toll).any():
        coords["class_toll"] = ("class", "link"), np.tile(roads.toll, (groups, 1))
    if (closed := ~roads.network.through).any():
        at_centroid = closed[roads.network.tail] | closed[roads.network.head]
        coords["at_centroid"] = "link", at_centroid.astype(np.int8)
    return coords


def class_coords(roads: Roads, bias: Floats) -> dict[str, Any]:
    """Return a solution's classes, with their groups, their `bias` and their side streets."""
    classes = roads.classes
    coords: dict[str, Any] = {"class": [traffic.name for traffic in classes]}
    if any(traffic.group for traffic in classes):
        coords["class_group"] = "class", [traffic.group or traffic.name for traffic in classes]
    avoided = [traffic.avoid for traffic in classes]
    return coords | street_coords(roads.network, roads.side_street_mask, avoided, bias)


def check_same_links(network: Network, data: Mapping[Any, Any]) -> None:
    """Refuse the variables of a result, unless they are on this network's links."""
    for name, nodes in ("from", network.tail), ("to", network.head):
        if name not in data or not np.array_equal(
            positions(network.nodes, data[name].values), nodes
        ):
            raise InputError(
                f"The earlier result has other links than the roads of {network.name}. It can "
                "differ in demand, delays and tolls, but must have the same links in order."
            )
