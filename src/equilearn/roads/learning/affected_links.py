"""Lists what a run's events do to which links and when, so that its result can show it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from equilearn.engine.game import NEVER
from equilearn.roads.learning.events import Conditions, Event
from equilearn.roads.learning.groups import UserClasses
from equilearn.roads.model.network import Network
from equilearn.roads.results.effects import Effect


def affected_link_coords(
    network: Network, user_classes: UserClasses, events: Sequence[Event], changes: Sequence[int]
) -> dict[str, Any]:
    """Return coordinates along `effect`, with a row for each period and link that is affected.

    A period begins with round 1 and with each of the rounds in `changes`.
    """
    if not events:
        return {}
    usual_time, rows = _free_time(network), []
    for first, end in zip([1, *changes], [*changes, NEVER], strict=True):
        now = Conditions(network, user_classes, events, first)
        free_time = _free_time(now.changed_network)
        kinds = _kinds(now, free_time != usual_time)
        links = np.flatnonzero(kinds)
        rows.append(
            {
                "first": np.full(len(links), first),
                "last": np.full(len(links), end - 1),
                "link": links,
                "kind": kinds[links],
                "capacity": now.changed_network.capacity[links],
                "free_time": free_time[links],
            }
        )
    columns = {name: np.concatenate([row[name] for row in rows]) for name in rows[0]}
    coords = {f"effect_{name}": ("effect", values) for name, values in columns.items()}
    return coords if len(columns["link"]) else {}


def _free_time(network: Network) -> np.ndarray:
    return network.delay.evaluate(np.zeros(len(network.links)))[0]


def _kinds(now: Conditions, retimed: np.ndarray) -> np.ndarray:
    """Return for each link the sum of the effects that it is under."""
    usual = now.user_classes
    rebarred = (now.barred != usual.barred).any(axis=0)
    closed = rebarred & now.barred.all(axis=0)
    changed = rebarred | retimed | (now.changed_network.capacity != now.network.capacity)
    changed |= (now.fixed_cost != usual.fixed_cost).any(axis=0)
    misreported = now.false_cost.any(axis=0) | now.phantom_flow.any(axis=0)
    kinds = np.where(closed, Effect.CLOSED, Effect.CHANGED * changed)
    return (kinds + Effect.MISREPORTED * misreported).astype(np.int8)
