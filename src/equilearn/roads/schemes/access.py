"""Access-only streets, which are open only to the trips that start or end there.

Whether a trip may use them depends on its origin and its destination. So each user class is split
by OD pair, into parts that have access to the same streets, and each part has its own barred links.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from equilearn._util.errors import InputError
from equilearn.roads.model.demand import Demand, Traffic
from equilearn.roads.model.ids import positions
from equilearn.roads.model.roads import Roads

#: Each part has its own costs and flows on all links. 30 neighbourhoods give at most 466 parts.
MOST_PARTS = 500
_SUFFIX = re.compile(r" \(access [\d+]+\)")


class Part(NamedTuple):
    """The trips of one user class that have access to the same streets."""

    traffic: Traffic
    whole: int  # the position of its class in `Roads.classes`
    access: frozenset[int]  # the positions of the changes whose streets it may use


def split_by_access(roads: Roads, local_zones: Mapping[int, np.ndarray]) -> list[Part]:
    """Split the classes. `local_zones` has, by the position of each change, a mask of its zones."""
    if not local_zones:
        return [Part(traffic, c, frozenset()) for c, traffic in enumerate(roads.classes)]
    places = np.array(list(local_zones))
    parts: list[Part] = []
    # Zones that lie alike are one kind. The last row is for unknown zones, which have no trips.
    by_zone = np.pad(np.transpose(list(local_zones.values())), ((0, 1), (0, 0)))
    kinds, kind_of = _distinct_rows(by_zone)
    for whole, traffic in enumerate(roads.classes):
        demand = traffic.demand
        origin, destination = (
            kind_of[positions(roads.network.zones, ids)]
            for ids in (demand.origin, demand.destination)
        )
        pairs, pair_of = np.unique(origin * len(kinds) + destination, return_inverse=True)
        either = kinds[pairs // len(kinds)] | kinds[pairs % len(kinds)]
        rights, right_of = _distinct_rows(either)
        if len(parts) + len(rights) > MOST_PARTS:
            raise InputError(
                f"The access-only streets split the trips into over {MOST_PARTS} classes. Join "
                "some neighbourhoods in one change."
            )
        for k, right in enumerate(rights):
            own = right_of[pair_of] == k
            trips = Demand(demand.origin[own], demand.destination[own], demand.trips[own])
            areas = "+".join(map(str, np.flatnonzero(right) + 1))
            name = f"{traffic.name} (access {areas})" if areas else traffic.name
            access = frozenset(places[right].tolist())
            parts.append(Part(replace(traffic, demand=trips, name=name), whole, access))
    return parts


def _distinct_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows, and which of them each row is."""
    rows, which = np.unique(table, axis=0, return_inverse=True)
    return rows, which.ravel()  # NumPy 2.0.0 returns a column


def whole_classes(names: Sequence[str]) -> list[str]:
    """Return for each user class the name that it would have without access-only streets."""
    whole = [_SUFFIX.sub("", name) for name in names]
    # Groups are named "group/class" only if there are several classes, which a split makes.
    endings = {name.rpartition("/")[2] for name in whole}
    if whole != list(names) and len(endings) == 1 < len(set(whole)):
        return [name.rpartition("/")[0] for name in whole]
    return whole
