"""Making a network with other links, which keeps all else that is known of the old one."""

from typing import Any

import numpy as np

from equilearn._util.immutable import read_only
from equilearn.roads.model.delays.base import Delay
from equilearn.roads.model.ids import positions
from equilearn.roads.model.link_shapes import LinkShapes
from equilearn.roads.model.network import Network
from equilearn.roads.model.signals import remaining_signals


def rebuilt(network: Network, take: np.ndarray, delay: Delay, **columns: Any) -> Network:
    """Return a network of the links at the positions `take`, where -1 stands for a new link.

    `columns` are arguments of `Network` for all the links. New links need `tail`, `head`, `links`,
    `backward` and any labels. Every zone stays, even if no link leads to it any more.
    """
    known = take >= 0
    kept = {
        "tail": network.ends[0],
        "head": network.ends[1],
        **{n: getattr(network, n) for n in ("links", "link_type", "link_name", "backward")},
    }
    given = {name: values[take] for name, values in kept.items() if values is not None}
    for name in "length", "toll", "preload", "connector":
        given[name] = np.where(known, getattr(network, name)[take], 0)
    if network.shapes is not None:
        lines = network.shapes.take(take[known])
        counts = np.r_[lines.counts, np.zeros((~known).sum(), int)]
        given["shapes"] = LinkShapes.of_counts(lines.points, counts)
    position = np.full(len(network.links), -1)
    position[take[known]] = np.flatnonzero(known)
    signals = network.signals, network.signal_table
    facts = "name", "source", "crs", "length_unit", "time_unit", "u_turns"
    other = Network(
        delay=delay,
        turns=network.turns.renumbered(position),
        signals=remaining_signals(*signals, network.labels, position >= 0),
        **{name: getattr(network, name) for name in facts},
        **given | columns,
    )
    _copy_nodes(network, other)
    return other


def _copy_nodes(old: Network, new: Network) -> None:
    """Give the nodes their zones, closures and coordinates. A new node has none of those."""
    at = positions(old.nodes, new.nodes)
    new.zones, new.zones_declared = old.zones, old.zones_declared
    new.zone_of = read_only(np.append(old.zone_of, np.int32(-1))[at])
    new.through = read_only(np.append(old.through, True)[at])
    if old.xy is not None:
        new.xy = read_only(np.vstack([old.xy, [np.nan, np.nan]])[at])
