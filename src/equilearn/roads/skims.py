"""The cheapest costs between all zones."""

import numpy as np
import xarray as xr

from equilearn.engine.machine import check_memory
from equilearn.engine.result import Result
from equilearn.roads.hierarchy import build_hierarchy, customize
from equilearn.roads.roads import Roads
from equilearn.roads.search import skim
from equilearn.roads.tables import by_link


def skim_matrix(roads: Roads, result: Result) -> xr.DataArray:
    """The cheapest cost by (class, origin, destination) at a result's link times; inf for no route.

    It covers all zones if the network names any, and else those with trips.
    """
    network, pairs = roads.network, roads.pairs
    zones = np.arange(len(network.zones), dtype=np.int32)
    if not network.zones_declared:
        zones = np.union1d(pairs.origin, pairs.destination)
    count, costs = len(zones), by_link(result, "time") + roads.fixed_cost
    check_memory(count**2 * (8.0 * len(costs) + 12), "The skim matrix", "Use the table of skims.")
    hierarchy, each = build_hierarchy(network, zones), np.arange(count, dtype=np.int32)
    first, destination = np.arange(count + 1, dtype=np.int32) * count, np.tile(each, count)
    matrix = np.empty((len(costs), count, count))
    for values, cost in zip(matrix, np.where(roads.barred, np.inf, costs), strict=True):
        values.flat[:] = skim(hierarchy, customize(hierarchy, cost), each, first, destination)
        np.fill_diagonal(values, 0.0)
    ids = network.zones[zones]
    coords = {"class": [c.name for c in roads.classes], "origin": ids, "destination": ids}
    return xr.DataArray(matrix, coords, list(coords), name="cost")
