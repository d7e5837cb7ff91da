"""Tells through traffic on side streets from access, by following the routes of a result.

A trip's way to its first main road and from its last one is access. Any other driving on side
streets is through traffic. A route reaches a main road at any junction with one, even if it only
crosses it, and also where it takes a road that is not among the side streets. Connectors count as
neither. `model/side_streets.py` gives the links these roles.
"""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from equilearn._numba.kernels import kernel
from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import OnRoads
from equilearn.roads.model.coords import check_same_links, class_coords
from equilearn.roads.model.roads import Roads
from equilearn.roads.model.side_streets import CONNECTOR, MAIN_ROAD, OTHER_ROAD, SIDE_STREET
from equilearn.roads.results.audit import ROUNDING
from equilearn.roads.results.class_groups import ClassGroups, class_trips
from equilearn.roads.results.effects import Effect
from equilearn.roads.results.tables import by_link
from equilearn.roads.routes.route_trees import RouteTrees, tree_of
from equilearn.roads.routes.storing import StoredRoutes

#: What the summaries and pages tell a reader.
DEFINITION = (
    "A trip's way to its first main road and from its last one is access. Any other driving on "
    "side streets is through traffic."
)


@checked
def through_traffic_table(result: OnRoads, roads: Roads | None = None) -> pd.DataFrame:
    """Tabulate each group's through traffic and access on the side streets.

    A trip's way to its first main road and from its last one is access. Any other driving on side
    streets is through traffic. The split rests on the route flows, which at an equilibrium are in
    general not unique. The sum of the two over all groups does not.

    Args:
        result: A solution, or a run on roads. Of a run, the first replicate's last round is used.
        roads: Roads with the same links, whose `side_streets` take the place of the result's own.

    Returns:
        A row for each group, or each class of a solution without groups, with its `trips` and the
            `through_trips` among them that cut through at least once. `distance` and `time` are
            what its vehicles drive on the side streets, and each is split into a `through_` and an
            `access_` part. `through_share` is the through part of the distance, or of the time if
            the links have no lengths.
    """
    if roads is None:
        return _table(result, _roles(result))
    check_same_links(roads.network, result.data)
    return _table(result, _roles(result, xr.Dataset(coords=class_coords(roads, roads.bias))))


def through_flows(result: Result) -> Floats:
    """Return the vehicles by (class, link) that are through traffic on a side street."""
    return _follow_routes(result, _roles(result))[0]


def summarize_through_traffic(result: Result) -> dict[str, Any]:
    """Return which streets are meant, the totals of `through_traffic_table`, and its rows."""
    data, roles = result.data, _roles(result)
    table = _table(result, roles)
    totals = table.drop(columns=["group", "trips"]).sum()
    totals["through_share"] = _through_share(totals, result).item()
    facts: dict[str, Any] = {"links": int((roles == SIDE_STREET).sum())}
    for name, role in ("link_types", SIDE_STREET), ("main_types", MAIN_ROAD):
        kinds = data["link_type"].values[roles == role] if "link_type" in data else []
        facts[name] = sorted({str(kind) for kind in kinds})
    return facts | totals.to_dict() | {"groups": table.to_dict("records")}


def _roles(result: Result, other: xr.Dataset | None = None) -> np.ndarray:
    """Return the links' roles, which are the result's own unless `other` has them."""
    data = result.data
    coords = (data if other is None else other).coords
    if "street_role" not in coords:
        raise InputError(
            "Through traffic needs side streets. Give the roads side_streets, or let a group "
            "avoid a link type."
        )
    roles = np.array(coords["street_role"])
    if "effect" in data.dims:
        # A road that a change adds for other rounds is in the network, but makes no junction now.
        added = data["effect_link"].values[data["effect_kind"].values & Effect.NEW > 0]
        absent = added[data["final_closed"].values[:, added].all(axis=0)]
        roles[absent[roles[absent] == MAIN_ROAD]] = OTHER_ROAD
    return roles


def _table(result: Result, roles: np.ndarray) -> pd.DataFrame:
    data = result.data
    through, through_trips = _follow_routes(result, roles)
    driven = by_link(result, "class_flow") * (roles == SIDE_STREET)
    access = np.where(driven - through > ROUNDING * driven, driven - through, 0.0)
    columns = {"trips": class_trips(data), "through_trips": through_trips}
    for name, weight in ("distance", data["length"].values), ("time", by_link(result, "time")):
        columns[name], columns[f"through_{name}"] = driven @ weight, through @ weight
        columns[f"access_{name}"] = access @ weight
    groups = ClassGroups(data)
    sums = {name: groups.total(values) for name, values in columns.items()}
    sums["through_share"] = _through_share(sums, result)
    return pd.DataFrame({"group": groups.names, **sums})


def _through_share(totals: Any, result: Result) -> Any:
    measure = "distance" if result.data["length"].values.any() else "time"
    return totals[f"through_{measure}"] / np.where(totals[measure] > 0, totals[measure], np.nan)


def _follow_routes(result: Result, roles: np.ndarray) -> tuple[Floats, Floats]:
    """Return the through traffic by (class, link), and each class's trips that have any."""
    data, routes = result.data, StoredRoutes(result.data)
    ends = pd.factorize(np.concatenate([data["from"].values, data["to"].values]))[0].reshape(2, -1)
    on_main_road = np.zeros(ends.max() + 1, bool)
    on_main_road[ends[:, roles == MAIN_ROAD]] = True
    # A road that is no side street ends a trip's access as a junction with a main road does.
    leaves, enters = on_main_road[ends] | ~np.isin(roles, [SIDE_STREET, CONNECTOR])
    user_class = data["pair_class"].values[routes.pair].astype(np.int64)
    flow, cuts = np.zeros((data.sizes["class"], len(roles))), np.zeros(len(user_class), bool)
    on_links = roles == SIDE_STREET, leaves, enters
    _load(routes.trees, routes.start, routes.end, user_class, routes.flow, on_links, flow, cuts)
    return flow, class_trips(data, cuts)


@kernel
def _load(
    trees: RouteTrees,
    start: np.ndarray,
    end: np.ndarray,
    user_class: np.ndarray,
    vehicles: Floats,
    on_links: tuple[np.ndarray, np.ndarray, np.ndarray],
    flow: Floats,
    cuts: np.ndarray,
) -> None:
    """Add the through traffic to `flow`, and mark in `cuts` the routes that have any.

    `on_links` says of each link whether it is a side street, and whether it leaves and whether it
    enters a main road. A side street is driven through if a main road lies before it and after it.
    """
    street, leaves, enters = on_links
    for tree in range(len(trees.size)):
        if start[tree] == start[tree + 1]:
            continue
        parent, link = tree_of(trees, tree)
        # On the way to each tree node: has it met a main road, a side street after that, and then
        # a main road again?
        met, turned_off, cut = np.zeros((3, len(parent)), np.bool_)
        for node in range(1, len(parent)):
            before, over = parent[node], link[node]
            met[node] = met[before] | leaves[over]
            turned_off[node] = turned_off[before] | (met[node] & street[over])
            cut[node] = cut[before] | (turned_off[node] & enters[over])
        # The vehicles that pass each tree node, and those of them with a main road still ahead.
        passing, ahead = np.zeros((2, len(parent)))
        for route in range(start[tree], start[tree + 1]):
            passing[end[route]] += vehicles[route]
            cuts[route] = cut[end[route]]
        own = flow[user_class[start[tree]]]
        for node in range(len(parent) - 1, 0, -1):
            before, over = parent[node], link[node]
            returning = passing[node] if enters[over] else ahead[node]
            if street[over] & met[node]:
                own[over] += returning
            passing[before] += passing[node]
            ahead[before] += returning
