"""Side streets: what they seem to cost drivers who follow signs, and which links they are.

Signs lead along main roads, so a driver who follows them acts as if side streets were longer than
they are. That extra cost is the driver's bias. It decides routes, and nobody pays it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError, at_key, check_number, wrong_kind
from equilearn._util.types import Floats
from equilearn.roads.model.connectors import evident_connectors
from equilearn.roads.model.link_values import labelled, plain_label
from equilearn.roads.model.network import Network

#: For each link type, how many times its free time such a link seems longer than it is.
Avoided = Mapping[str | int, float]
#: The roles of links in telling through traffic from access. An other road has the type of a side
#: street, one that is avoided or `NEW_TYPE`, and is not among the chosen streets.
OTHER_ROAD, SIDE_STREET, MAIN_ROAD, CONNECTOR = range(4)
#: The type of an added link that is given none. Were it a main road, its mere presence would turn
#: access into through traffic.
NEW_TYPE = "new"
#: Beyond this, the true costs would be lost in the rounding of the perceived ones.
_MOST_AVOIDANCE = 1e6


@runtime_checkable
class LinkSelection(Protocol):
    """A choice of links, such as `Links`, which can be made anew on a changed network."""

    def mask(self, network: Network) -> np.ndarray:
        """Return for each link whether it is chosen."""


def checked_selection(name: str, value: Any) -> LinkSelection:
    if not isinstance(value, LinkSelection) or isinstance(value, pd.Series | pd.DataFrame):
        raise wrong_kind(name, 'a choice of links, such as Links(type="residential")', value)
    return value


def check_avoided(owner: str, avoid: Avoided | None) -> None:
    """Refuse a multiple that is out of range, and a link type that is named twice."""
    for kind, multiple in (avoid or {}).items():
        check_number(f"avoid.{kind} of {owner}", multiple, least=0, most=_MOST_AVOIDANCE)
    if avoid and len({plain_label(kind) for kind in avoid}) < len(avoid):
        raise InputError(f"avoid of {owner} names a link type twice. Keep one.")


def bias_of(network: Network, avoid: Avoided | None, owner: str) -> Floats:
    """Return for each link how much dearer than it is it seems to those who `avoid` these types."""
    bias = np.zeros(len(network.links))
    if avoid:
        for kind, multiple in avoid.items():
            with at_key(f"avoid of {owner}"):
                bias[_of_type(network, kind)] = multiple
        bias *= _free_time(network)
    return bias


def describe_avoided(
    classes: Sequence[str], groups: Sequence[str], avoided: Sequence[Avoided | None]
) -> dict[str, Any]:
    """Return who avoids what, for a result's metadata: by group, or by class where those differ."""
    found = {}
    for name, group, avoid in zip(classes, groups, avoided, strict=True):
        if multiples := {str(kind): float(by) for kind, by in (avoid or {}).items() if by}:
            alike = all(a == avoid for g, a in zip(groups, avoided, strict=True) if g == group)
            found[group if alike else name] = multiples
    return {"avoid": found} if found else {}


def street_coords(
    network: Network, chosen: np.ndarray | None, avoided: Sequence[Avoided | None], bias: Floats
) -> dict[str, Any]:
    """Return the links' roles and the classes' `bias`, as a result's coordinates, if there are any.

    The side streets are those `chosen`, or else the link types that any class has `avoided`.
    """
    coords: dict[str, Any] = {"class_bias": (("class", "link"), bias)} if bias.any() else {}
    minor = np.zeros(len(network.links), bool)
    for kind in {kind for avoid in avoided for kind in avoid or ()}:
        minor |= _of_type(network, kind)
    if chosen is not None or minor.any():
        coords["street_role"] = "link", _roles(network, minor if chosen is None else chosen, minor)
    return coords


def _roles(network: Network, streets: np.ndarray, avoided: np.ndarray) -> np.ndarray:
    """Give each link its role, from the masks of the side streets and of the avoided types."""
    connector = evident_connectors(network, streets)
    streets = streets & ~connector
    roles = np.full(len(streets), OTHER_ROAD, np.int8)
    if network.link_type is not None:
        kinds = network.link_type.astype(str)
        roles[~np.isin(kinds, [*np.unique(kinds[streets]), NEW_TYPE]) & ~avoided] = MAIN_ROAD
    roles[streets], roles[connector] = SIDE_STREET, CONNECTOR
    return roles


def _free_time(network: Network) -> Floats:
    return network.delay.evaluate(np.zeros(len(network.links)))[0]


def _of_type(network: Network, kind: object) -> np.ndarray:
    return labelled(network.name, "type", network.link_type, [kind])
