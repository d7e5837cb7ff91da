"""Turning flows: how much traffic passes from each link to each next one."""

import numpy as np
import pandas as pd

from equilearn._util.arguments import checked
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import OnRoads
from equilearn.roads.model.turns import TurnTable
from equilearn.roads.results.tables import link_index
from equilearn.roads.routes.route_trees import Routes, load
from equilearn.roads.routes.storing import StoredRoutes
from equilearn.roads.routes.turns_taken import turns_taken


def has_turns(result: Result) -> bool:
    """Whether the network of a result lists turns, or forbids U-turns."""
    return "turns" in result.meta.get("game", {})


@checked
def turn_table(result: OnRoads) -> pd.DataFrame:
    """Tabulate the flow of each turn that is in use. The network need not have bans or penalties.

    It rests on the route flows, which at an equilibrium are in general not unique.

    Args:
        result: A solution, or a run on roads. Of a run, the first replicate's last round is used.

    Returns:
        A row for each turn with traffic, with `from_link`, `to_link` and the `flow` in car
            equivalents. A two-way link has its direction, as in "12:ba". With several classes,
            `flow_<name>` has the vehicles of each.
    """
    data, routes = result.data, StoredRoutes(result.data)
    turns, names = _turns_between_links(result), data["class"].values
    by_turn = routes.trees._replace(arc=turns_taken(routes.trees, turns, data.sizes["link"]))
    user_class = data["pair_class"].values[routes.pair]

    def flows(vehicles: np.ndarray) -> np.ndarray:
        loaded = Routes.of_flows(routes.start, routes.end, vehicles)
        return load(by_turn, loaded, 0, len(routes.size), len(turns.before) + 1)[1:]

    vehicles = np.array([flows(routes.flow * (user_class == c)) for c in range(len(names))])
    # The classes of a run are those of the roads, once for each group.
    weight = np.resize(result.meta["game"].get("car_equivalents", 1.0), len(names))
    labels, flow = link_index(result).labels, weight @ vehicles
    columns = {"from_link": labels[turns.before], "to_link": labels[turns.after], "flow": flow}
    if len(names) > 1:
        columns |= {f"flow_{name}": own for name, own in zip(names, vehicles, strict=True)}
    return pd.DataFrame(columns)[flow > 0].reset_index(drop=True).infer_objects()


def _turns_between_links(result: Result) -> TurnTable:
    """List every pair of a result's links that meet."""
    link = np.arange(result.data.sizes["link"])
    arriving = pd.DataFrame({"before": link, "node": result.data["to"].values})
    met = arriving.merge(pd.DataFrame({"after": link, "node": result.data["from"].values}))
    return TurnTable.of(met["before"], met["after"], np.zeros(len(met)))
