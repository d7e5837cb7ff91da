"""Tables of how each group fared on roads. Those of a run are means over the replicates."""

from typing import Any

import numpy as np
import pandas as pd

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import OnRoads
from equilearn.roads.results.class_groups import ClassGroups, class_trips
from equilearn.roads.results.link_types import LinkTypes
from equilearn.roads.results.through_traffic import summarize_through_traffic
from equilearn.roads.results.totals import total_cost, travel_time
from equilearn.roads.routes.storing import StoredRoutes

#: A column with more labels than this is not a classification of roads, and gets no table.
_MOST_LINK_TYPES = 50


def summarize_groups(result: Result) -> dict[str, Any]:
    """Return the tables for a result's summary, each as a list of rows.

    A solution has them only if it has groups or side streets, and other games have none.
    """
    data = result.data
    if not any(name in data for name in ("final_group_cost", "class_group", "street_role")):
        return {}
    summary: dict[str, Any] = {"groups": group_table(result).to_dict("records")}
    if 1 < _count_link_types(result) <= _MOST_LINK_TYPES:
        summary["cut_through"] = cut_through_table(result).to_dict("records")
    if "street_role" in data:
        summary["through_traffic"] = summarize_through_traffic(result)
    return summary


def _is_solution(result: Result) -> bool:
    if "class_flow" not in result.data and "final_group_cost" not in result.data:
        raise InputError("This table needs a result of solve, or of play on a RoutingGame.")
    return "class_flow" in result.data


def _groups_of_solution(result: Result) -> pd.DataFrame:
    data, groups = result.data, ClassGroups(result.data)
    flow, cost = data["class_flow"].values, data["class_cost"].values
    bias = data["class_bias"].values if "class_bias" in data else 0.0
    totals = {
        "time": travel_time(flow, data["time"].values, by_class=True),
        "cost": total_cost(flow, cost, by_class=True),
        "believed_cost": total_cost(flow, cost + bias, by_class=True),
    }
    in_turns = class_trips(data, StoredRoutes(data).penalties())
    trips = groups.total(class_trips(data))
    made = np.where(trips > 0, trips, np.nan)
    means = {name: groups.total(total + in_turns) / made for name, total in totals.items()}
    return pd.DataFrame({"group": groups.names, "trips": trips, **means})


@checked
def group_table(result: OnRoads) -> pd.DataFrame:
    """Tabulate how each group of drivers fared.

    Args:
        result: A solution, whose classes are its groups if it has none. Or a run on roads, whose
            last round is averaged over the replicates.

    Returns:
        A row for each group, with its `trips` and the mean `time`, true `cost` and `believed_cost`
            of one trip. `regret` is there if the run recorded it. A group without trips has NaN.
            The believed cost includes what a group perceives on the link types that it avoids.
    """
    if _is_solution(result):
        return _groups_of_solution(result)
    data = result.data
    columns = {"group": data["group"].values, "trips": data["group_trips"].values}
    for name in "time", "cost", "believed_cost":
        columns[name] = data[f"final_group_{name}"].values.mean(axis=0)
    if "regret" in data:
        columns["regret"] = data["regret"].values[-1].mean(axis=0)
    table = pd.DataFrame(columns)
    table.loc[~data["final_group_flow"].values.any(axis=(0, 2)), "time":] = np.nan
    return table


def _count_link_types(result: Result) -> int:
    """Count the types of link in a result's network."""
    return len(pd.unique(result.data["link_type"].values)) if "link_type" in result.data else 0


@checked
def cut_through_table(result: OnRoads) -> pd.DataFrame:
    """Tabulate how much each group drove on each type of link, such as residential streets.

    The figures of a run are means over the replicates, and count car equivalents. Those of a
    solution count vehicles. `through_traffic_table` leaves out the trips that start or end there.

    Args:
        result: A solution, or a run of a `RoutingGame`, on a network that has a `link_type`.

    Returns:
        A row for each link type and group, with the `distance` and `time` driven there in the last
            round. `share` is the part of the group's distance, or of its time if the links have no
            lengths. A run with events adds `peak_share`, the largest at a recorded round since the
            first event. A result of `play_disturbed` adds `undisturbed_share`.
    """
    data, solved, groups = result.data, _is_solution(result), ClassGroups(result.data)
    if not _count_link_types(result):
        raise InputError("The network's links have no types. Give it a link_type for each.")
    types = LinkTypes(data["link_type"].values, data["length"].values)
    if solved:
        flow, time = groups.total(data["class_flow"].values)[None], data["time"].values[None]
    else:
        flow, time = data["final_group_flow"].values, data["final_time"].values
    columns = {
        "distance": types.total(flow, types.length),
        "time": types.total(flow, time),
        "share": types.share(flow, time),
    }
    if "undisturbed_group_flow" in data:
        undisturbed = data["undisturbed_group_flow"].values, data["undisturbed_time"].values
        columns["undisturbed_share"] = types.share(*undisturbed)
    history = "flow" if flow.shape[1] == 1 else "group_flow"
    if "peak_type_share" in data:
        columns["peak_share"] = np.fmax(columns["share"], data["peak_type_share"].values)
    elif (events := result.meta["game"].get("events")) and history in data and "time" in data:
        # A stored run may lack `peak_type_share`, so compute it from the recorded rounds.
        since = data["round"].values >= min(event["first"] for event in events)
        rounds = zip(data[history].values[since], data["time"].values[since], strict=True)
        shares = [types.share(flows.reshape(flow.shape), times) for flows, times in rounds]
        columns["peak_share"] = np.fmax.reduce([columns["share"], *shares])
    kinds, names = types.names, groups.names
    labels = {"link_type": kinds.repeat(len(names)), "group": np.tile(names, len(kinds))}
    return pd.DataFrame(labels | {name: by.mean(axis=0).T.ravel() for name, by in columns.items()})
