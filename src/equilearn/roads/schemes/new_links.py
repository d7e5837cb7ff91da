"""Adding links to a network, with any nodes that they bring."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError
from equilearn.roads.model.ids import id_array, positions
from equilearn.roads.model.link_shapes import LinkShapes
from equilearn.roads.model.link_values import plain_label
from equilearn.roads.model.network import Network
from equilearn.roads.model.side_streets import NEW_TYPE
from equilearn.roads.schemes.changes import NewLink
from equilearn.roads.schemes.delays import extended
from equilearn.roads.schemes.rebuilding import rebuilt
from equilearn.roads.schemes.selection import node_points


def with_new_links(network: Network, added: Sequence[NewLink]) -> Network:
    """Return the network with these links at its end. A two-way link's directions are adjacent."""
    if not added:
        return network
    _check_ids(network, added)
    _check_nodes(network, added)
    _check_lengths(network, added)
    added = [_with_known_spelling(network, link) for link in added]
    links = [one for link in added for one in [link, _reversed(link)][: 1 + link.two_way]]
    count = len(network.links)

    def column(old: np.ndarray, name: str, default: Any = None) -> np.ndarray:
        given = (getattr(link, name) for link in links)
        new = [default if value is None else value for value in given]
        return np.r_[old, new] if old.dtype == float else _joined(old, id_array(new))

    columns: dict[str, Any] = {
        "tail": column(network.ends[0], "tail"),
        "head": column(network.ends[1], "head"),
        "links": column(network.links, "id"),
        "length": column(network.length, "length", 0.0),
        "toll": column(network.toll, "toll"),
        "backward": np.r_[network.backward, [k for a in added for k in range(1 + a.two_way)]],
    }
    for name, default in ("type", NEW_TYPE), ("name", ""):
        old = getattr(network, f"link_{name}")
        if old is not None or any(getattr(link, name) for link in links):
            old = np.full(count, "", object) if old is None else old
            columns[f"link_{name}"] = column(old, name, default)
    if any(link.points is not None for link in links):
        columns["shapes"] = _shapes(network, links)
    take = np.r_[np.arange(count), np.full(len(links), -1)]
    other = rebuilt(network, take, delay=extended(network.delay, links), **columns)
    if other.xy is not None and "shapes" in columns:
        other.xy = node_points(other)  # a new node lies where its links' lines end
    return other


def _joined(old: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Put two arrays of ids in a row. If either holds text, all become text."""
    if old.dtype == new.dtype:
        return np.concatenate([old, new])
    return np.array([*map(str, old.tolist()), *map(str, new.tolist())], object)


def _reversed(link: NewLink) -> NewLink:
    points = None if link.points is None else np.asarray(link.points)[::-1]
    return replace(link, tail=link.head, head=link.tail, points=points)


def _shapes(network: Network, links: Sequence[NewLink]) -> LinkShapes:
    none = np.zeros((0, 2))
    old = network.shapes or LinkShapes.of_counts(none, np.zeros(len(network.links), int))
    lines = [none if link.points is None else np.asarray(link.points) for link in links]
    counts = np.r_[old.counts, list(map(len, lines))]
    return LinkShapes.of_counts(np.vstack([old.points, *lines]), counts)


def _check_ids(network: Network, added: Sequence[NewLink]) -> None:
    taken = set(map(str, network.links.tolist()))
    for link in added:
        if str(link.id) in taken:
            raise InputError(
                f"There is a link {link.id} already. Give the new link another id, even if a "
                "change removes the old one."
            )
        taken.add(str(link.id))


def _check_lengths(network: Network, added: Sequence[NewLink]) -> None:
    """Refuse a link without a length among links that have one, since it would seem a saving."""
    for link in added:
        if link.length is None and network.length.any():
            unit = network.length_unit or "their unit"
            raise InputError(
                f"The new link {link.id} needs a length, since the other links have one and "
                f"distances are summed over all. Give its length in {unit}."
            )


def _with_known_spelling(network: Network, link: NewLink) -> NewLink:
    """Spell the link's type as the network does, so that sums by type have one row for it."""
    if link.type is None or network.link_type is None:
        return link
    known = {plain_label(kind): kind for kind in pd.unique(network.link_type).tolist()}
    spelled = link.type if link.type in known.values() else known.get(plain_label(link.type))
    return replace(link, type=spelled or link.type)


def _check_nodes(network: Network, added: Sequence[NewLink]) -> None:
    """Refuse a new node that no route could pass, since it is most likely a mistyped id."""
    before, after = defaultdict(set), defaultdict(set)
    for link in added:
        for one in [link, _reversed(link)][: 1 + link.two_way]:
            after[str(one.tail)].add(str(one.head))
            before[str(one.head)].add(str(one.tail))
    ends = [(link, str(node)) for link in added for node in (link.tail, link.head)]
    nodes = [node for _, node in ends]
    known = positions(network.nodes, nodes) >= 0
    for (link, node), exists in zip(ends, known, strict=True):
        if not (exists or (before[node] and after[node] and len(before[node] | after[node]) > 1)):
            raise InputError(
                f"The new link {link.id} touches node {node}, which {network.name} does not have. "
                "Correct the id, or add links that lead through the new node."
            )
