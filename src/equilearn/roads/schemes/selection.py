"""Choosing links by id, direction, type, street name or area."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, Literal

import numpy as np

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn.roads.model.connectors import evident_connectors
from equilearn.roads.model.directions import BACKWARD, FORWARD
from equilearn.roads.model.ids import Ids, positions, some_ids
from equilearn.roads.model.link_values import labelled
from equilearn.roads.model.network import Network
from equilearn.roads.schemes.areas import AreaLike, extent

#: A description lists at most this many ids or labels. Beyond that, it gives their number.
_MOST_NAMED = 3
_CROSSINGS = {"in": "into", "out": "out of"}


@checked
@dataclass(frozen=True, eq=False)
class Links:
    """A choice of links, for a `Change` or an event. A link must meet every condition given.

    A link lies in an area if both its ends do. An area alone leaves centroid connectors out.
    Types and names match in any letter case. One that no link has is refused, and so is a choice
    that holds no link.

        Links(type="residential", area=(0, 0, 500, 800))
        Links(area=centre, direction="in")  # a cordon

    Args:
        ids: One link id or several. "12:ab" and "12:ba" are the directions of link 12.
        type: One link type or several.
        name: One street name or several.
        area: A box (x0, y0, x1, y1) or a polygon's points, in the network's coordinates, or what
            `read_area` returns. Its edge belongs to it.
        nodes: An area given as the ids of the nodes in it, which needs no coordinates.
        direction: "ab" for links that run as they were drawn, and "ba" for the opposite. "in" takes
            the links that enter the area instead of those within it, and "out" those that leave it.
    """

    ids: Ids | None = None
    _: KW_ONLY
    type: Ids | None = None
    name: Ids | None = None
    area: AreaLike | None = None
    nodes: Ids | None = None
    direction: Literal["ab", "ba", "in", "out"] | None = None

    def __post_init__(self) -> None:
        if all(value is None for value in vars(self).values()):
            raise InputError("Choose the links by ids, type, name, area, nodes or direction.")
        for key in "ids", "type", "name", "nodes":
            if getattr(self, key) is not None and not getattr(self, key):
                raise InputError(f"The list of {key} is empty, and so chooses no links.")
        if self.area is not None and self.nodes is not None:
            raise InputError("Give either an area or its nodes, and not both.")
        if self.direction in _CROSSINGS and not self._has_area:
            raise InputError(f'direction = "{self.direction}" needs an area, or its nodes.')

    def mask(self, network: Network) -> np.ndarray:
        """Return for each link of a network whether it is chosen.

        Args:
            network: The network to choose from.
        """
        chosen = np.ones(len(network.links), bool)
        for meets in self._conditions(network):
            chosen &= meets
        if self._has_area:
            chosen &= self._in_area(network, chosen)
        if not chosen.any():
            hint = ""
            if self.area is not None:
                hint = (
                    f" The area has {extent(self.area.corners)}, and the network has "
                    f"{extent(node_points(network))}. A link lies in an area if both its ends do."
                )
            raise InputError(f"{network.name} has no {self}. Widen the choice.{hint}")
        return chosen

    def zones(self, network: Network) -> np.ndarray:
        """Return for each zone whether it lies in the area or on the chosen links.

        A zone lies where its nodes are, and where its centroid connectors meet the roads.

        Args:
            network: The network to choose from.
        """
        chosen = self.mask(network)
        local = self._inside(network) if self._has_area else np.zeros(len(network.nodes), bool)
        if self.direction not in _CROSSINGS:
            local[network.tail[chosen]] = local[network.head[chosen]] = True
        zones = np.zeros(len(network.zones) + 1, bool)  # the last is for the nodes of no zone
        zones[network.zone_of[local]] = True
        connector = evident_connectors(network)
        for own, other in (network.tail, network.head), (network.head, network.tail):
            attaches = connector & network.through[other]
            zones[network.zone_of[own[attaches & local[other]]]] = True
        return zones[:-1]

    def __str__(self) -> str:
        words = ["links"]
        if ids := list(self.ids or ()):
            listed = f"link{'s' * (len(ids) > 1)} {', '.join(map(str, ids))}"
            words = [listed if len(ids) <= _MOST_NAMED else f"{len(ids):,} links"]
        for lead, labels in ("of type", self.type), ("named", self.name):
            if labels:
                names = list(map(str, labels))
                more = ["others"] * (len(names) > _MOST_NAMED)
                words += [lead, " or ".join(names[:_MOST_NAMED] + more)]
        if self.direction in (FORWARD, BACKWARD):
            words.append(f"in direction {self.direction}")
        if self._has_area:
            words.append(f"{_CROSSINGS.get(self.direction or '', 'in')} the area")
        return " ".join(words)

    @property
    def _has_area(self) -> bool:
        return self.area is not None or self.nodes is not None

    def _conditions(self, network: Network) -> Iterator[np.ndarray]:
        """Yield a mask for each condition but the area."""
        if self.ids is not None:
            yield network.select(self.ids)
        if self.type is not None:
            yield labelled(network.name, "type", network.link_type, self.type)
        if self.name is not None:
            yield labelled(network.name, "name", network.link_name, self.name)
        if self.direction in (FORWARD, BACKWARD):
            yield network.backward == (self.direction == BACKWARD)
        by_area_alone = self._has_area and self.ids is None and self.type is None
        if by_area_alone and self.direction not in _CROSSINGS:
            yield ~evident_connectors(network)

    def _in_area(self, network: Network, candidates: np.ndarray) -> np.ndarray:
        """Mark the links in, into or out of the area. Refuse `candidates` in doubt."""
        inside = self._inside(network)
        unknown = np.zeros_like(inside)
        if self.area is not None:
            unknown = np.isnan(node_points(network)[:, 0])
        tail = inside[network.tail] != (self.direction == "in")
        head = inside[network.head] != (self.direction == "out")
        lost_tail, lost_head = unknown[network.tail], unknown[network.head]
        doubtful = candidates & (lost_tail | lost_head) & (tail | lost_tail) & (head | lost_head)
        if doubtful.any():
            link = np.argmax(doubtful)
            node = network.nodes[(network.tail if lost_tail[link] else network.head)[link]]
            raise InputError(
                f"Node {node} has no coordinates, so link {network.labels[link]} may or may not "
                "belong to the area. Give the node coordinates, or list the area's nodes."
            )
        return tail & head

    def _inside(self, network: Network) -> np.ndarray:
        """Mark the nodes of the area."""
        if self.area is not None:
            return self.area.contains(node_points(network))
        named = list(self.nodes or ())
        at = positions(network.nodes, named)
        if (at < 0).any():
            raise InputError(f"{network.name} has no node {named[np.argmin(at)]}.")
        return np.bincount(at, minlength=len(network.nodes)) > 0


def node_points(network: Network) -> Floats:
    """Return the nodes' coordinates. A node without any lies where its links' shapes end."""
    points = np.full((len(network.nodes), 2), np.nan)
    if (shapes := network.shapes) is not None:
        drawn = shapes.counts > 0
        points[network.tail[drawn]] = shapes.points[shapes.offsets[:-1][drawn]]
        points[network.head[drawn]] = shapes.points[shapes.offsets[1:][drawn] - 1]
    if network.xy is not None:
        points = np.where(np.isnan(network.xy), points, network.xy)
    if np.isnan(points).all():
        raise InputError(
            f"An area needs coordinates, and {network.name} has none. Give it a node file, or "
            "list the area's nodes."
        )
    return points


def _ids_or_links(name: str, value: Any) -> Any:
    return value if isinstance(value, Links) else some_ids(name, value)


#: For `checked`: one link id, several, or a `Links`.
LinkChoice = Annotated[Iterable[Hashable] | Links, _ids_or_links]


def as_links(choice: LinkChoice) -> Links:
    """Return a choice of links, which may be given as their ids, as a `Links`."""
    return choice if isinstance(choice, Links) else Links(choice)
