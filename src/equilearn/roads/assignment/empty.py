"""The solution of roads on which no trip has a route, as after a scheme that strands them all."""

import numpy as np
import xarray as xr

from equilearn.engine.play import installed_version
from equilearn.roads.model.coords import class_coords, link_coords
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.solution import Solution
from equilearn.roads.routes.storing import no_routes

_TOTALS = "relative_gap", "objective", "total_travel_time", "total_cost", "revenue"


def empty_solution(roads: Roads, gap: float) -> Solution:
    """Return what `solve` would for this `gap`, with no flow and the times of the empty links."""
    zeros = np.zeros(roads.barred.shape)
    times = roads.network.preloaded_delay.evaluate(zeros[0])[0]
    cost = times + (roads.fixed_cost - roads.bias)
    variables = {
        "flow": ("link", zeros[0]),
        "time": ("link", times),
        "cost": ("link", cost[0]),
        "marginal_toll": ("link", zeros[0]),
        "class_flow": (("class", "link"), zeros),
        "class_cost": (("class", "link"), cost),
        "pair_cheapest": ("pair", np.zeros(0)),
        "relative_gap": ("sweep", [0.0]),
        **no_routes(roads.network),
    }
    meta = {
        "status": "converged",
        "optimum": "user",
        "target_gap": float(gap),
        **dict.fromkeys(_TOTALS, 0.0),
        "sweeps": 1,
        "seconds": 0.0,
        "version": installed_version(),
        "game": roads.describe(),
    }
    if roads.network.signals:
        variables["green"] = "phase", roads.network.signal_table.start
        variables["capacity_factor"], meta["signal_gap"] = ("link", zeros[0] + 1), 0.0
    coords = {"sweep": [1], **class_coords(roads, roads.bias), **link_coords(roads)}
    return Solution(xr.Dataset(variables, coords), meta)
