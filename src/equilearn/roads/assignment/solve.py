"""`solve`, which checks its arguments, runs the `Solver`, and gathers a `Solution`."""

import math
import time
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import xarray as xr

from equilearn._numba.kernels import stopwatch
from equilearn._util.arguments import checked
from equilearn._util.errors import FellShortError, InputError, check_count, check_number
from equilearn._util.machine import Workers, deferred_interrupt
from equilearn._util.progress import progress_bar
from equilearn._util.types import Floats
from equilearn.engine.play import installed_version
from equilearn.engine.result_kinds import OnRoads
from equilearn.roads.assignment.solver import Solver
from equilearn.roads.model.coords import class_coords, link_coords
from equilearn.roads.model.demand import Group
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.paths.search_graph import SearchGraph
from equilearn.roads.results.solution import Solution
from equilearn.roads.results.totals import beckmann_objective, total_cost, travel_time
from equilearn.roads.routes.storing import store_routes
from equilearn.roads.schemes.delays import with_capacity_factor

#: The progress bar counts the digits of the gap, and a double has no more than this.
_SMALLEST_GAP = 1e-16


@checked
def solve(
    roads: Roads,
    gap: float = 1e-8,
    *,
    objective: Literal["user", "system"] = "user",
    groups: Sequence[Group] | None = None,
    start: OnRoads | None = None,
    threads: int | None = None,
    max_sweeps: int = 1000,
    max_seconds: float | None = None,
    progress: bool | None = None,
) -> Solution:
    """Solve the static traffic assignment problem.

    At the user equilibrium (Wardrop, 1952), no trip has a cheaper route than the one it takes. At
    the system optimum, the total cost of all trips is least. The method is gradient projection with
    column generation, and Algorithm B where that is slow. The routes and flows are checked to carry
    the demand before they are returned. A preload adds to the delay, but its own time counts in no
    total, so the system optimum is that of the assigned trips.

    Each signal that is not fixed takes the split that makes its own delay least, whatever its
    rule. The answer is then the joint equilibrium, or the optimum over both flows and greens.

    Args:
        roads: The network and its demand.
        gap: The relative gap to reach: the share of the total cost that would be saved if, at the
            present costs, every trip took its cheapest route. The mean of the trips' own gaps must
            also be within the square root of this. The signals' gap must reach it too.
        objective: "user" for the user equilibrium, or "system" for the system optimum. The optimum
            goes by true costs, whatever link types the drivers avoid.
        groups: Groups of drivers that split the demand. This solves `roads.split(groups)`. The gap
            is in the costs that each group perceives, and the solution holds the true costs.
        start: An earlier result, whose routes are the starting point. Its demand, delays and tolls
            may differ, and some links may have been added or removed since.
        threads: How many threads to use, by default one for each core. The flows do not depend on
            it.
        max_sweeps: The most iterations. The first is the all-or-nothing loading, or the start.
        max_seconds: A time limit. It is checked only now and then, so a solve can overrun it.
        progress: Whether to show a progress bar. By default it is shown on a terminal.

    Returns:
        The solution. Its `status` is "converged" only if the gap was reached. Its
        `meta["objective"]` is the Beckmann objective, also for a system optimum, whose least total
        cost is `meta["total_cost"]`.
    """
    check_number("gap", gap, least=0, most=1)
    check_count("max_sweeps", max_sweeps)
    if max_seconds is not None:
        check_number("max_seconds", max_seconds, least=0)
    roads.check_trips()
    roads = roads.split(groups) if groups else roads
    delay, fixed_cost, bias = roads.network.preloaded_delay, roads.fixed_cost, roads.bias
    if objective == "system":
        _check_signals_for_optimum(roads.network)
        trips = (roads.pairs.trips * roads.car_equivalents[roads.pairs.traffic]).sum()
        delay.check_convex(trips, roads.network.links)
        delay = delay.marginal()  # the optimum is the equilibrium under marginal costs
        fixed_cost, bias = fixed_cost - bias, np.zeros_like(bias)
    deadline = time.perf_counter() + (math.inf if max_seconds is None else max_seconds)
    digits = -math.log10(max(gap, _SMALLEST_GAP))
    with (
        Workers(threads) as workers,
        stopwatch() as watch,
        deferred_interrupt() as pressed,
        progress_bar("Solving", digits, progress) as report,
    ):
        graph = SearchGraph(roads.network, roads.pairs, roads.car_equivalents)
        solver = Solver(graph, delay, fixed_cost, roads.barred, gap, workers)
        solver.begin(start, [traffic.name for traffic in roads.classes])
        gaps = solver.gaps

        def stop() -> str:
            report(-math.log10(max(gaps[-1], _SMALLEST_GAP)))
            if pressed.is_set():
                return "interrupted"
            return "capped" if time.perf_counter() >= deadline else ""

        status = solver.converge(max_sweeps, stop)
        variables, totals = _summarise(roads, solver, gaps, objective)
    meta = {
        "status": status,
        "optimum": objective,
        "target_gap": float(gap),
        "relative_gap": gaps[-1],
        **totals,
        "sweeps": len(gaps),
        "seconds": watch.seconds,
        "version": installed_version(),
        "game": roads.describe(),
    }
    coords = {
        "sweep": np.arange(1, len(gaps) + 1),
        **class_coords(roads, bias),
        **link_coords(roads),
    }
    return Solution(xr.Dataset(variables, coords), meta)


def _check_signals_for_optimum(network: Network) -> None:
    """Refuse signals that count a preload's delay, which the system optimum leaves out."""
    table = network.signal_table
    links = table.link[table.adapts[table.approach_signal]]
    if (preloaded := links[network.preload[links] > 0]).size:
        raise InputError(
            f"The signal on link {network.labels[preloaded[0]]} counts the delay to its preload, "
            "and a system optimum does not. Give the preload as trips, or fix the signal."
        )


def _summarise(
    roads: Roads, solver: Solver, gaps: list[float], objective: str
) -> tuple[dict[str, Any], dict[str, float]]:
    """Return a solution's variables and its totals, at the true costs."""
    network = with_capacity_factor(roads.network, solver.capacity_factor)
    graph, class_flow = solver.graph, solver.flow
    flow, vehicles = class_flow.sum(axis=0), class_flow / roads.car_equivalents[:, None]
    times, slope = network.preloaded_delay.evaluate(flow)
    cost, cheapest = times + (roads.fixed_cost - roads.bias), solver.pool.found.cheapest
    if objective == "system" or roads.bias.any():  # the search went by marginal or perceived costs
        cheapest = graph.cheapest_of_all(np.where(roads.barred, np.inf, cost), solver.pool.workers)
    variables = {
        "flow": ("link", flow),
        "time": ("link", times),
        "cost": ("link", cost[0]),
        "marginal_toll": ("link", flow * slope),
        "class_flow": (("class", "link"), vehicles),
        "class_cost": (("class", "link"), cost),
        "pair_cheapest": ("pair", cheapest),
        "relative_gap": ("sweep", gaps),
        **store_routes(solver.pool),
    }
    totals: dict[str, Floats] = {
        "objective": beckmann_objective(network.preloaded_delay, class_flow, solver.fixed_cost),
        "total_travel_time": travel_time(vehicles, times),
        "total_cost": total_cost(class_flow, cost),
        "revenue": total_cost(vehicles, roads.toll),
    }
    if network.signals:
        variables["green"] = "phase", solver.green
        variables["capacity_factor"] = "link", solver.capacity_factor
        totals["signal_gap"] = np.array(solver.signal_gap)
    if network.has_turns:
        totals["turn_time"] = (solver.turn_time / roads.car_equivalents).sum()
        totals["total_travel_time"] += totals["turn_time"]
        for name in "objective", "total_cost":
            totals[name] += solver.turn_time.sum()
    return variables, {name: float(value) for name, value in totals.items()}


def solve_fully(roads: Roads, gap: float, **options: Any) -> Solution:
    """Run `solve`, and raise if it falls short, for work that builds on the answer."""
    solution = solve(roads, gap, **options)
    if solution.status == "interrupted":
        raise KeyboardInterrupt
    if solution.status != "converged":
        goal = "system optimum" if solution.meta["optimum"] == "system" else "equilibrium"
        raise FellShortError(
            f"This needs the {goal} of {roads.network.name} to a gap of {gap:g}, and the solver "
            f"{solution.status} at {max(solution.relative_gap, solution.signal_gap):.1e}."
        )
    return solution


@checked
def price_of_anarchy(roads: Roads, gap: float = 1e-10, *, threads: int | None = None) -> float:
    """Divide the total cost at the user equilibrium by that at the system optimum.

    This is the price of anarchy (Koutsoupias and Papadimitriou, 1999; for traffic, Roughgarden and
    Tardos, 2002). If either solve falls short of the gap, it raises an error.

    Args:
        roads: The network and its demand.
        gap: The relative gap to which both are solved.
        threads: How many threads to use, by default one for each core.

    Returns:
        The ratio, which is 1 if selfish routing costs nothing extra.
    """
    selfish = solve_fully(roads, gap, threads=threads)
    planned = solve_fully(roads, gap, objective="system", start=selfish, threads=threads)
    least = planned.meta["total_cost"]
    return selfish.meta["total_cost"] / least if least > 0 else 1.0
