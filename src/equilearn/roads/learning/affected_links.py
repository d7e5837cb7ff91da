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
    # A road that opens in a later round is barred to all until then.
    unopened = user_classes.barred.all(axis=0)
    for first, end in zip([1, *changes], [*changes, NEVER], strict=True):
        now = Conditions(network, user_classes, events, first)
        free_time = _free_time(now.changed_network)
        altered = (free_time != usual_time) | (now.changed_network.capacity != network.capacity)
        kinds = _kinds(now, altered, unopened)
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
    # A link that is barred to all and never opens, such as a footpath, is no event's doing.
    links = columns["link"]
    told = ~unopened[links] | np.isin(links, links[columns["kind"] & Effect.NEW > 0])
    coords = {f"effect_{name}": ("effect", values[told]) for name, values in columns.items()}
    return coords if told.any() else {}


def _free_time(network: Network) -> np.ndarray:
    return network.delay.evaluate(np.zeros(len(network.links)))[0]


def _kinds(now: Conditions, altered: np.ndarray, unopened: np.ndarray) -> np.ndarray:
    """Return for each link the sum of the effects that it is under."""
    usual = now.user_classes
    changed = altered | ((now.barred != usual.barred) | (now.fixed_cost != usual.fixed_cost)).any(
        axis=0
    )
    misreported = now.false_cost.any(axis=0) | now.phantom_flow.any(axis=0)
    table, miscounted = (
        now.network.signal_table,
        (now.detector_factor != 1) | (now.detector_flow != 0),
    )
    changed[table.link] |= now.held[table.approach_signal]
    misreported[table.link] |= miscounted[table.link]
    cases = {Effect.CLOSED: now.barred.all(axis=0), Effect.NEW: unopened, Effect.CHANGED: changed}
    kinds = np.select(list(cases.values()), list(cases))
    return (kinds + Effect.MISREPORTED * misreported).astype(np.int8)
