"""Editing a delay function of any kind: its free times and capacities, and which links it has."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn.roads.model.delays.base import Delay
from equilearn.roads.model.delays.built_in import BPR, Polynomial
from equilearn.roads.model.link_values import refuse
from equilearn.roads.model.network import Network
from equilearn.roads.model.signals import held_at
from equilearn.roads.schemes.changes import NewLink

#: All links are evaluated to the highest degree of any polynomial, so a new link's is limited.
_HIGHEST_POWER = 32


def free_times(delay: Any) -> Floats:
    """Return the links' free times. That of a polynomial is its constant term."""
    return delay.coefficients[:, 0] if isinstance(delay, Polynomial) else delay.free_time


def altered(delay: Any, free_time: Floats, capacity: Floats, ids: np.ndarray) -> Delay:
    """Return the delay with these values. A link's whole time is in proportion to its free time."""
    if not isinstance(delay, Polynomial):
        return replace(delay, free_time=free_time, capacity=capacity)
    before = free_times(delay)
    differs = free_time != before
    refuse(differs & (before == 0), "free time", before, ids, "above 0 to scale its polynomial")
    scale = np.divide(free_time, before, out=np.ones(len(ids)), where=differs)
    return Polynomial(delay.coefficients * scale[:, None], capacity)


def with_capacity_factor(network: Network, factor: Floats) -> Network:
    """Return the network with each link's capacity multiplied, or itself if that changes none."""
    if (factor == 1).all():
        return network
    delay: Any = network.delay
    return network.changed(delay=replace(delay, capacity=delay.capacity * factor))


def with_held_signals(network: Network, splits: Mapping[int, ArrayLike]) -> Network:
    """Return the network with the signals at these positions fixed at these splits."""
    if not splits:
        return network
    table, signals = network.signal_table, list(network.signals)
    green = table.start.copy()
    for s, split in splits.items():
        green[table.phases(s)] = split
        signals[s] = held_at(signals[s], green[table.phases(s)])
    factor = table.capacity_factor(green, len(network.links))
    return with_capacity_factor(network, factor).changed(signals=signals)


def on_links(delay: Any, kept: np.ndarray) -> Delay:
    """Return the delay of the links at the positions `kept`."""
    return replace(delay, **{name: values[kept] for name, values in _by_link(delay).items()})


def extended(delay: Any, links: Sequence[NewLink]) -> Delay:
    """Return the delay with further links at its end."""
    capacity = np.r_[delay.capacity, [link.capacity for link in links]]
    if isinstance(delay, Polynomial):
        return Polynomial([*delay.coefficients, *map(_as_polynomial, links)], capacity)
    columns = _by_link(delay)
    for link in links:
        if foreign := [
            n for n in ("b", "power") if getattr(link, n) is not None and n not in columns
        ]:
            raise InputError(f"The network's delay function has no {foreign[0]}. Leave it out.")
    new = {name: [_parameter(link, name, columns[name]) for link in links] for name in columns}
    return replace(delay, **{name: np.concatenate([columns[name], new[name]]) for name in new})


def _by_link(delay: Any) -> dict[str, np.ndarray]:
    """Return the parameters that have a value for each link."""
    values = {field.name: getattr(delay, field.name) for field in fields(delay)}
    if any(map(callable, values.values())):
        raise InputError(
            f"Links cannot be added or removed under a {type(delay).__name__}, whose function "
            "knows them by their positions. Subclass Delay instead, or make a new Network."
        )
    return {n: np.asarray(v) for n, v in values.items() if np.shape(v)[:1] == delay.capacity.shape}


def _parameter(link: NewLink, name: str, others: np.ndarray) -> Any:
    """Return a new link's own value of a parameter, or BPR's default, or the one of all others."""
    if name in ("free_time", "capacity", "b", "power"):
        return getattr(BPR, name) if (own := getattr(link, name)) is None else own
    if (others != others[0]).any():
        raise InputError(
            f"The links differ in {name}, so that of the new link {link.id} is unknown. Add the "
            "link to the network itself."
        )
    return others[0]


def _as_polynomial(link: NewLink) -> list[float]:
    b, power = (_parameter(link, name, np.zeros(0)) for name in ("b", "power"))
    if power not in range(_HIGHEST_POWER + 1):
        raise InputError(
            f"Beside polynomials, the power of link {link.id} must be a whole number from 0 to "
            f"{_HIGHEST_POWER}, not {power:g}."
        )
    terms = [0.0] * int(power) + [link.free_time * b]
    terms[0] += link.free_time
    return terms
