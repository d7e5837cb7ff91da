"""Small roads for the searches, and their total travel time under any added costs."""

import itertools
import signal

import numpy as np

import equilearn as el
from equilearn._util.machine import Workers
from equilearn.roads.assignment.solver import Solver
from equilearn.roads.paths.search_graph import SearchGraph


def two_links():
    network = el.Network([0, 0], [1, 1], el.Polynomial([[1, 1], [2, 2]]))
    return el.Roads(network, el.Demand([0], [1], [10]))


def few_routes(seed):
    """Ten links, one from each of five nodes to every later one."""
    rng, (tail, head) = np.random.default_rng(seed), np.triu_indices(5, 1)
    delay = el.BPR((head - tail) * rng.uniform(0.8, 1.5, 10), rng.uniform(50, 150, 10))
    demand = el.Demand([0, 0, 1], [4, 3, 4], rng.uniform(80, 200, 3))
    return el.Roads(el.Network(tail, head, delay), demand)


def total_under(roads):
    """A function from costs by link position to the total time, by a cold solve."""
    graph, alone = SearchGraph(roads.network, roads.pairs, roads.car_equivalents), Workers(1)

    def total(costs):
        cost = roads.fixed_cost.copy()
        cost[:, list(costs)] += list(costs.values())
        solver = Solver(graph, roads.network.delay, cost, roads.barred, 1e-12, alone)
        solver.begin()
        assert solver.converge(1000) == "converged"
        return solver.flow.sum(axis=0) @ solver.time

    return total


def press_after(monkeypatch, solves):
    """Press Ctrl-C as a warm solve of this number begins."""
    resume, made = Solver.resume, itertools.count(1)

    def counted(solver, other):
        if next(made) == solves:
            signal.raise_signal(signal.SIGINT)
        resume(solver, other)

    monkeypatch.setattr(Solver, "resume", counted)
