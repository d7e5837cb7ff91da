"""Skims give the time, distance and toll of the cheapest routes, class by class."""

import h5py
import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

import equilearn as el
from equilearn.io.export.omx import write_omx

NODES = 30


def random_roads(seed):
    """A sparse network with closed nodes and unreachable pairs, and trucks with their own tolls."""
    rng = np.random.default_rng(seed)
    ends = np.r_[np.c_[0 : NODES - 1, 1:NODES], rng.integers(0, NODES, (50, 2))]
    tail, head = np.unique(ends[ends[:, 0] != ends[:, 1]], axis=0).T
    time, length, toll, extra = rng.uniform(0.1, 3, (4, len(tail)))
    zones = {node: node for node in range(NODES)}
    network = el.Network(
        tail, head, el.BPR(time, 5), length=length, toll=toll, zones=zones, no_through=[0, 7, 20]
    )
    demand = el.Demand(*rng.integers(0, NODES, (2, 40)), np.ones(40))
    trucks = el.Traffic(demand, "truck", 2.0, 0.5, barred=[3, 9], extra_toll=extra)
    return el.Roads(network, [el.Traffic(demand, "car"), trucks], drop_unreachable=True), extra


def sums_by_dijkstra(network, cost, values, origin):
    """The sums of values by (value, link) to each node, along SciPy's shortest paths."""
    usable = np.isfinite(cost) & (network.through[network.tail] | (network.tail == origin))
    tail, head = network.tail[usable], network.head[usable]
    graph = csr_array((cost[usable], (tail, head)), (NODES, NODES))
    distance, before = dijkstra(graph, indices=origin, return_predecessors=True)
    link = dict(zip(zip(tail, head, strict=True), np.flatnonzero(usable), strict=True))
    sums = np.full((NODES, len(values)), np.inf)
    sums[origin] = 0
    for node in np.argsort(distance)[1 : np.isfinite(distance).sum()]:
        sums[node] = sums[before[node]] + values[:, link[before[node], node]]
    return sums


@pytest.mark.parametrize("seed", range(4))
def test_skims_are_the_sums_along_the_paths_that_scipy_finds(seed):
    roads, extra = random_roads(seed)
    # Far from equilibrium no two routes tie, so the cheapest is unique.
    network, solution = roads.network, el.solve(roads, max_sweeps=1)
    skims, time = el.skim_matrices(roads, solution), solution.data["time"].values
    assert skims["cost"].equals(el.skim_matrix(roads, solution))
    truck = time + 2 * (network.toll + extra) + 0.5 * network.length
    truck[[2, 8]] = np.inf
    for name, cost, toll in ("car", time, network.toll), ("truck", truck, network.toll + extra):
        values = np.array([cost, time, network.length, toll])
        expected = [sums_by_dijkstra(network, cost, values, origin) for origin in range(NODES)]
        found = skims.sel({"class": name}).to_dataarray().values
        assert found == pytest.approx(np.moveaxis(expected, -1, 0))


def tolled_road():
    network = el.Network([1], [2], el.BPR(3, np.inf), length=7, toll=2)
    demand = el.Demand([1], [2], [10])
    return el.Roads(
        network, [el.Traffic(demand, "car"), el.Traffic(demand, "hgv", 1, extra_toll=3)]
    )


def test_each_class_pays_its_own_toll():
    solution = el.solve(tolled_road())
    assert solution.meta["revenue"] == 10 * 2 + 10 * 5
    assert solution.skims()[["cost", "toll"]].to_numpy().tolist() == [[3, 2], [8, 5]]
    groups = [el.Group("rich", 0.5, toll_factor=0), el.Group("poor", 0.5, toll_factor=2)]
    run = el.play(el.RoutingGame(tolled_road(), groups=groups), el.Hedge(), 2, seed=0)
    assert el.skim_table(run)["toll"].tolist() == [2, 5, 2, 5]
    assert el.skim_matrices(tolled_road(), run)["cost"][:, 0, 1].values.tolist() == [3, 3, 7, 13]


def test_an_omx_file_has_each_measure_of_each_class(tmp_path):
    write_omx(el.skim_matrices(tolled_road(), el.solve(tolled_road())), tmp_path / "skims.omx")
    with h5py.File(tmp_path / "skims.omx") as file:
        found = {name: matrix[0, 1] for name, matrix in file["data"].items()}
    cars = {"cost_car": 3, "time_car": 3, "distance_car": 7, "toll_car": 2}
    assert found == cars | {"cost_hgv": 8, "time_hgv": 3, "distance_hgv": 7, "toll_hgv": 5}
