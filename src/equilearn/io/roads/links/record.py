"""What a network's tables mean, in terms that no longer depend on their dialect."""

from dataclasses import dataclass

import numpy as np

from equilearn._util.types import Floats
from equilearn.io.roads.nodes import Nodes
from equilearn.roads.model.link_shapes import LinkShapes


@dataclass(frozen=True, kw_only=True)
class NetworkRecord:
    """The directed links that some class may use, and their nodes.

    Each array has an entry for each directed link, so a two-way road has two.

    Attributes:
        ids: The id of the link's row.
        tail: The id of the node that it leaves.
        head: The id of the node that it enters.
        backward: Whether it runs against its row, from the row's second node to its first.
        free_time: Its time when it is empty.
        capacity: The capacity of all its lanes, in the period of the demand. It may be infinite.
        b: The factor of its BPR delay function.
        power: The exponent of that function.
        preload: The flow that is on it besides the demand, in car equivalents.
        length: Its length, in the table's own unit.
        toll: By (class, link), the toll.
        allowed: By (class, link), whether the class may use it.
        connector: Whether it joins a zone to the roads, and is no real road.
        link_type: Its class of road, if the table states any.
        link_name: Its name, if the table states any.
        time_unit: "min" if the times are known to be minutes, and else None.
        length_unit: The unit of the lengths, if it is known.
        source: The name of the link table, for messages.
        nodes: The coordinates, zones and centroids.
        crs: The reference system of the coordinates and lines, if it is known.
        shapes: Its line, if the table has geometry.
        notes: What was assumed in reading.
    """

    ids: np.ndarray
    tail: np.ndarray
    head: np.ndarray
    backward: np.ndarray
    free_time: Floats
    capacity: Floats
    b: Floats
    power: Floats
    preload: Floats
    length: Floats
    toll: Floats
    allowed: np.ndarray
    connector: np.ndarray
    link_type: np.ndarray | None
    link_name: np.ndarray | None
    time_unit: str | None
    length_unit: str | None
    source: str
    nodes: Nodes
    crs: str | None
    notes: list[str]
    shapes: LinkShapes | None = None
