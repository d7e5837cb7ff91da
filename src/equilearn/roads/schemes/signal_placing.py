"""Placing signals at junctions, with phases made from the directions of their approaches."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations

import numpy as np

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn.roads.model.connectors import evident_connectors
from equilearn.roads.model.ids import Ids, positions
from equilearn.roads.model.network import Network
from equilearn.roads.model.signals import LEAST_GREEN, Signal, SignalRule
from equilearn.roads.schemes.selection import node_points

#: Two approaches are opposite if they are nearer to a straight line than to a right angle.
_OPPOSITE = np.cos(np.radians(135))
#: With fewer approaches, a node may be a mere point on a two-way road.
_JUNCTION = 3


@checked
def signals_at(
    network: Network,
    nodes: Ids | None = None,
    *,
    least_green: float = LEAST_GREEN,
    rule: SignalRule = None,
    relative_noise: float = 0.0,
) -> list[Signal]:
    """Make a signal for each of some nodes, for use in `network.changed(signals=...)`.

    A node's approaches are the links that enter it, except connectors and links of unlimited
    capacity. Where there are coordinates, two opposite approaches share a phase, unless they are
    the only two. Every other approach has a phase of its own.

    Args:
        network: The network.
        nodes: The ids of the nodes. By default, all that have at least three approaches.
        least_green: The least share of the green time for each phase.
        rule: How the signals learn, as for `Signal`.
        relative_noise: The error in their readings, as for `Signal`.

    Returns:
        The signals, each named after its node. They start from an even split.
    """
    roads = np.flatnonzero(~evident_connectors(network) & np.isfinite(network.capacity))
    entering = network.head[roads]
    counts = np.bincount(entering, minlength=len(network.nodes))
    chosen = (
        np.flatnonzero(counts >= _JUNCTION) if nodes is None else _named(network, nodes, counts)
    )
    if not len(chosen):
        raise InputError(f"No junction of {network.name} is chosen for a signal. List its nodes.")
    heading = _headings(network)
    return [
        Signal(
            str(network.nodes[node]),
            [network.labels[phase].tolist() for phase in _phases(roads[entering == node], heading)],
            least_green=least_green,
            rule=rule,
            relative_noise=relative_noise,
        )
        for node in chosen
    ]


def _named(network: Network, nodes: Ids, approaches: np.ndarray) -> np.ndarray:
    """Return the positions of the distinct nodes, each of which must have two `approaches`."""
    names = list(dict.fromkeys(nodes))
    found = positions(network.nodes, names)
    for name, node in zip(names, found, strict=True):
        if node < 0:
            raise InputError(
                f"nodes: {network.name} has no node {name}. Correct it, or leave it out."
            )
        if approaches[node] < 2:
            raise InputError(
                f"nodes: fewer than two roads of limited capacity enter node {name}, so a signal "
                "there has no green to split. Leave it out, or list the phases' links yourself."
            )
    return found


def _headings(network: Network) -> Floats:
    """Return the direction in which each link ends, as a unit vector, or NaN if it is unknown."""
    step = np.full((len(network.links), 2), np.nan)
    with suppress(InputError):  # raised if there are no coordinates at all
        points = node_points(network)
        step = points[network.head] - points[network.tail]
    if (shapes := network.shapes) is not None:
        drawn = shapes.counts > 1
        last = shapes.offsets[1:][drawn] - 1
        step[drawn] = shapes.points[last] - shapes.points[last - 1]
    with np.errstate(invalid="ignore"):
        return step / np.hypot(*step.T)[:, None]


def _phases(links: np.ndarray, heading: Floats) -> Sequence[list[int]]:
    """Pair off opposite approaches, the straightest first, and leave the others single."""
    single, phases = set(links.tolist()), []
    cosines = ((heading[a] @ heading[b], a, b) for a, b in combinations(links.tolist(), 2))
    for _, a, b in sorted(pair for pair in cosines if pair[0] < _OPPOSITE and len(links) > 2):
        if {a, b} <= single:
            single -= {a, b}
            phases.append([a, b])
    return sorted([*phases, *([link] for link in single)])
