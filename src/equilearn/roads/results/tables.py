"""Tables of the links, routes and OD pairs of a result on roads.

They describe a solution, or the last round of a run's first replicate.
"""

from typing import Any

import numpy as np
import pandas as pd

from equilearn._numba.kernels import kernel
from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import OnRoads
from equilearn.roads.model.directions import LinkIndex, runs_backward
from equilearn.roads.model.ids import Ids
from equilearn.roads.paths.hierarchy import Index
from equilearn.roads.routes.route_trees import RouteTrees, tree_of
from equilearn.roads.routes.storing import StoredRoutes


def by_link(result: Result, name: str) -> np.ndarray:
    """Return a variable of a solution, or its value at the end of a run's first replicate."""
    data = result.data
    return (data[f"final_{name}"][0] if "replicate" in data.dims else data[name]).values


def link_index(result: Result) -> LinkIndex:
    """Return the ids and directions of a result's links."""
    data, ids = result.data, result.data["link_id"].values
    if "backward" in data:
        backward = data["backward"].values.astype(bool)
    elif pd.Index(ids).is_unique:
        backward = np.zeros(len(ids), bool)
    else:  # a result of format 1 does not store the directions
        ends = pd.factorize(np.concatenate([data["from"].values, data["to"].values]))[0]
        backward = runs_backward(ids, *ends.reshape(2, -1))
    return LinkIndex(ids, backward, "The network")


def link_capacity(result: Result) -> np.ndarray:
    """Return the links' capacities under their greens, which in a run are of its last round."""
    data = result.data
    capacity = data["final_capacity" if "final_capacity" in data else "capacity"].values
    return capacity * by_link(result, "capacity_factor") if "signal" in data.coords else capacity


def link_tolls(result: Result) -> np.ndarray:
    """Return the tolls by link or by (class, link), which in a run are those of its last round."""
    data = result.data
    return data[next(name for name in ("final_toll", "class_toll", "toll") if name in data)].values


def link_loads(result: Result) -> np.ndarray:
    """Return each link's volume over capacity. The volume includes the preload."""
    preload = result.data["preload"].values if "preload" in result.data else 0.0
    return (by_link(result, "flow") + preload) / link_capacity(result)


@checked
def link_table(result: OnRoads) -> pd.DataFrame:
    """Tabulate the flow, time and cost of each link.

    Args:
        result: A solution, or a run on roads. Of a run, the first replicate's last round is used.

    Returns:
        A row for each link in the network's order, with `link`, `from`, `to`, `flow` in car
            equivalents, `time`, and the first class's `cost`. With several classes, `flow_<name>`
            has the vehicles of each. Then come `capacity`, `volume_over_capacity`, `length` and
            `type`, and where the network has them `name`, `direction`, `connector` and `preload`.
            The flow leaves the preload out, and the volume over capacity includes it.
    """
    data = result.data
    columns = {"link": data["link_id"].values, "from": data["from"].values, "to": data["to"].values}
    columns |= {name: by_link(result, name) for name in ("flow", "time", "cost")}
    if data.sizes["class"] > 1:
        for name, flow in zip(data["class"].values, by_link(result, "class_flow"), strict=True):
            columns[f"flow_{name}"] = flow
    return pd.DataFrame(columns | _link_facts(result))


def _link_facts(result: Result) -> dict[str, Any]:
    data, index = result.data, link_index(result)
    facts = {
        "capacity": link_capacity(result),
        "volume_over_capacity": link_loads(result),
        "length": data["length"].values,
        "type": data["link_type"].values if "link_type" in data else "",
    }
    if "link_name" in data:
        facts["name"] = data["link_name"].values
    if index.backward.any():
        facts["direction"] = index.directions
    return facts | {name: data[name].values for name in ("connector", "preload") if name in data}


def _pairs(result: Result, rows: np.ndarray | slice) -> dict[str, np.ndarray]:
    data = result.data
    ends = {end: data[f"pair_{end}"].values[rows] for end in ("origin", "destination")}
    return {"class": data["class"].values[data["pair_class"].values[rows]], **ends}


def _route_costs(result: Result, routes: StoredRoutes) -> np.ndarray:
    return _sums_by_class(routes, by_link(result, "class_cost")) + routes.penalties()


def _route_tolls(result: Result, routes: StoredRoutes) -> np.ndarray:
    tolls = link_tolls(result)
    return _sums_by_class(routes, tolls) if tolls.ndim > 1 else routes.sums(tolls)


def _sums_by_class(routes: StoredRoutes, values: np.ndarray) -> np.ndarray:
    """Sum along each route the values of its own class, from those by (class, link)."""
    user_class, sums = routes.data["pair_class"].values[routes.pair], np.zeros(len(routes.pair))
    for index, links in enumerate(values):
        sums[user_class == index] = routes.sums(links)[user_class == index]
    return sums


@kernel
def _links_of_routes(trees: RouteTrees, start: np.ndarray, end: Index, stop: np.ndarray) -> Index:
    """List the links of all routes in a row, those of route r ending before `stop[r]`."""
    links = np.empty(stop[-1], np.uint32)
    for tree in range(len(trees.size)):
        parent, link = tree_of(trees, tree)
        for route in range(start[tree], start[tree + 1]):
            tree_node = end[route]
            for i in range(stop[route] - 1, (stop[route - 1] if route else 0) - 1, -1):
                links[i], tree_node = link[tree_node], parent[tree_node]
    return links


@checked
def route_table(result: OnRoads) -> pd.DataFrame:
    """Tabulate the routes that carry flow.

    At an equilibrium the route flows are in general not unique, so these are one set of many.

    Args:
        result: A solution, or a run on roads. Of a run, the first replicate's last round is used.

    Returns:
        A row for each route, with `class`, `origin`, `destination`, `flow` in vehicles, `cost`, and
            the ids of its `links` as a list. A two-way link has its direction, as in "12:ba".
    """
    routes, ids = StoredRoutes(result.data), link_index(result).labels
    stop = np.cumsum(routes.sums(np.ones(len(ids), np.int64)))
    rows = np.flatnonzero(routes.flow > 0)
    rows = rows[np.argsort(routes.pair[rows], kind="stable")]
    links = ids[
        _links_of_routes(routes.trees, routes.start, routes.end, np.r_[stop, stop[-1:].sum()])
    ]
    begin = np.r_[0, stop]
    return pd.DataFrame(
        {
            **_pairs(result, routes.pair[rows]),
            "flow": routes.flow[rows],
            "cost": _route_costs(result, routes)[rows],
            "links": [links[begin[row] : stop[row]].tolist() for row in rows],
        }
    )


@checked
def skim_table(result: OnRoads) -> pd.DataFrame:
    """Tabulate the trips of each origin-destination pair, and what they cost.

    Args:
        result: A solution, or a run on roads. Of a run, the first replicate's last round is used.

    Returns:
        A row for each class and pair with demand, with its `trips` and their mean `cost`, `time`,
            `length` and `toll`. A solution adds `cheapest`, the least cost over all routes.
    """
    data, routes = result.data, StoredRoutes(result.data)
    columns = {
        **_pairs(result, slice(None)),
        "trips": np.bincount(routes.pair, routes.flow, data.sizes["pair"]),
        "cost": routes.mean_by_pair(_route_costs(result, routes)),
        "time": routes.mean_by_pair(routes.sums(by_link(result, "time")) + routes.penalties()),
        "length": routes.mean_by_pair(routes.sums(data["length"].values)),
        "toll": routes.mean_by_pair(_route_tolls(result, routes)),
    }
    if "pair_cheapest" in data:
        columns["cheapest"] = data["pair_cheapest"].values
    return pd.DataFrame(columns)


@checked
def select_link_table(result: OnRoads, links: Ids) -> pd.DataFrame:
    """Run a select link analysis: tabulate which origin-destination pairs use these links.

    It rests on the route flows, which at an equilibrium are in general not unique.

    Args:
        result: A solution, or a run on roads. Of a run, the first replicate's last round is used.
        links: One link id or several. "12:ab" and "12:ba" are the directions of link 12.

    Returns:
        A row for each link and each pair that uses it, with `link`, `class`, `origin`,
            `destination` and the `flow` in vehicles.
    """
    if not links:
        raise InputError("links must name at least one link to select.")
    routes, tables = StoredRoutes(result.data), []
    for name, places in link_index(result).cases(links):
        uses = routes.sums(np.bincount(places, minlength=result.data.sizes["link"]).astype(float))
        flow = np.bincount(routes.pair, routes.flow * uses, result.data.sizes["pair"])
        rows = np.flatnonzero(flow)
        tables.append(pd.DataFrame({"link": name, **_pairs(result, rows), "flow": flow[rows]}))
    return pd.concat(tables, ignore_index=True)
