"""Skim matrices: the cost, time, distance and toll of the cheapest routes between all zones."""

import numpy as np
import xarray as xr

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError
from equilearn._util.machine import check_memory
from equilearn._util.types import Floats
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import OnRoads
from equilearn.roads.model.coords import check_same_links
from equilearn.roads.model.roads import Roads
from equilearn.roads.paths.arcs import Arcs
from equilearn.roads.paths.hierarchy import Hierarchy, build_hierarchy, customize
from equilearn.roads.paths.path_sums import skim_with_sums
from equilearn.roads.paths.phast import skim
from equilearn.roads.results.tables import by_link

_MEASURES = "cost", "time", "distance", "toll"


@checked
def skim_matrix(roads: Roads, result: OnRoads) -> xr.DataArray:
    """Compute the shortest-path cost between all zones, at the link costs of a result.

    It covers all zones if the network declares any, and else those with trips. The costs of a run
    are those of the first replicate's last round, with the tolls and closures of that round. A
    class that avoids some link types has the true cost of the route that seems cheapest to it.

    Args:
        roads: The roads that were solved or played.
        result: The solution or the run.

    Returns:
        The costs by (class, origin, destination), which are inf where there is no route. If the
            costs differ between groups, each group's part of each class has its own matrix.
    """
    if "class_bias" in result.data:
        return skim_matrices(roads, result)["cost"]
    names, costs, *_ = _costs_by_class(roads, result)
    arcs, hierarchy, ids = _between_all_zones(roads, len(costs))
    count, each = len(ids), np.arange(len(ids), dtype=np.int32)
    first, destination = np.arange(count + 1, dtype=np.int32) * count, np.tile(each, count)
    matrix = np.empty((len(costs), count, count))
    for values, cost in zip(matrix, arcs.costs(costs), strict=True):
        values.flat[:] = skim(hierarchy, customize(hierarchy, cost), each, first, destination)
    return _labelled(matrix, names, ids).rename("cost")


@checked
def skim_matrices(roads: Roads, result: OnRoads) -> xr.Dataset:
    """Compute the cost between all zones, and the time, distance and toll of the cheapest routes.

    The zones, classes and costs are those of `skim_matrix`. Where several routes are cheapest, all
    the figures of a pair are those of one of them. `skim_table` has the means over the routes in
    use instead.

    Args:
        roads: The roads that were solved or played.
        result: The solution or the run.

    Returns:
        `cost`, `time`, `distance` and `toll` by (class, origin, destination). All are inf where
            there is no route.
    """
    names, costs, tolls, bias = _costs_by_class(roads, result)
    # With a bias the search goes by perceived costs, so a last layer sums the true ones.
    layers = len(_MEASURES) + bool(bias.any())
    arcs, hierarchy, ids = _between_all_zones(roads, len(costs) * layers)
    values = np.zeros((len(arcs), layers - 1))
    (time, length, toll), true_cost = values.T[:3], values.T[3:]
    time[:], length[: arcs.link_count] = arcs.costs(by_link(result, "time")), roads.network.length
    matrices = np.empty((len(costs), layers, len(ids), len(ids)))
    for of_class, cost, own_toll, own_bias in zip(matrices, costs, tolls, bias, strict=True):
        toll[: arcs.link_count] = own_toll
        true_cost[:] = arcs.costs(cost)
        perceived = customize(hierarchy, arcs.costs(cost + own_bias))
        skim_with_sums(hierarchy, perceived, values, of_class)
    if bias.any():
        matrices[:, 0] = matrices[:, -1]
    return xr.Dataset({m: _labelled(matrices[:, k], names, ids) for k, m in enumerate(_MEASURES)})


def _between_all_zones(roads: Roads, matrices: int) -> tuple[Arcs, Hierarchy, np.ndarray]:
    """Return the arcs, their hierarchy and the zones' ids, if so many matrices fit the memory."""
    network, pairs = roads.network, roads.pairs
    zones = np.arange(len(network.zones), dtype=np.int32)
    if not network.zones_declared:
        zones = np.union1d(pairs.origin, pairs.destination)
    needed = len(zones) ** 2 * (8.0 * matrices + 12)
    check_memory(needed, "The skim matrix", "Use the table of skims.")
    arcs = Arcs.of(network)
    return arcs, build_hierarchy(arcs, zones, network.name), network.zones[zones]


def _labelled(matrix: Floats, classes: list[str], zones: np.ndarray) -> xr.DataArray:
    """Label values by (class, origin, destination), and set those within a zone to 0."""
    for values in matrix:
        np.fill_diagonal(values, 0.0)
    coords = {"class": classes, "origin": zones, "destination": zones}
    return xr.DataArray(matrix, coords, list(coords))


def _costs_by_class(roads: Roads, result: Result) -> tuple[list[str], Floats, Floats, Floats]:
    """Return the classes' names, and by (class, link) the costs (inf if closed), tolls and bias."""
    data, names = result.data, [traffic.name for traffic in roads.classes]
    _check_same_roads(roads, result)
    costs = by_link(result, "class_cost").reshape(-1, *roads.barred.shape)  # by group first
    closed = roads.barred
    if "final_closed" in data:
        closed = data["final_closed"].values.reshape(costs.shape).astype(bool)
    elif any(
        _is_closure_in_force(event, result) for event in result.meta["game"].get("events", ())
    ):
        raise InputError("This result does not say which links were closed. Play the run again.")
    costs = np.where(closed, np.inf, costs)
    bias, tolls = np.zeros(costs.shape), np.broadcast_to(roads.toll, costs.shape)
    if (stored := data.get("final_bias", data.get("class_bias"))) is not None:
        bias = stored.values.reshape(costs.shape)
    if "final_toll" in data:
        tolls = data["final_toll"].values.reshape(costs.shape)
    if (costs == costs[0]).all() and (bias == bias[0]).all():
        return names, costs[0], tolls[0], bias[0]
    costs, tolls, bias = map(np.concatenate, (costs, tolls, bias))
    return data["class"].values.tolist(), costs, tolls, bias


def _is_closure_in_force(event: dict, result: Result) -> bool:
    end = result.meta["rounds"]
    return event["kind"] == "closure" and event["first"] <= end <= (event["last"] or end)


def _check_same_roads(roads: Roads, result: Result) -> None:
    """Refuse a result of other roads.

    A result file of format 1 has no fingerprint, so only its links and classes can be compared.
    """
    data, theirs = result.data, result.meta["game"].get("fingerprint", roads.fingerprint)
    check_same_links(roads.network, data)
    classes = len(roads.classes) * data.sizes.get("group", 1)
    if theirs != roads.fingerprint or data.sizes["class"] != classes:
        raise InputError(
            "The result is not one of these roads: they differ in costs, zones, closures or "
            "demand. Give the roads that were solved or played, which are roads.split(groups) "
            "after a solve with groups."
        )
