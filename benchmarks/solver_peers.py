"""pytraf and AequilibraE on two threads. Each function prepares a solve that returns link flows."""

import os

import numpy as np
import pandas as pd

os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("AEQ_SHOW_PROGRESS", "FALSE")


def _power(instance):
    """Both refuse power 0, which only links without congestion have."""
    return np.where(instance.b == 0, 1.0, instance.power)


def pytraf(instance, gap):
    import pytraf

    network = pytraf.Network(
        instance.nodes,
        instance.tail,
        instance.head,
        *map(np.ascontiguousarray, (instance.free_time, instance.capacity, instance.b)),
        _power(instance),
        is_centroid=np.arange(instance.nodes) < instance.blocked,
    )
    origin, destination = map(np.ascontiguousarray, np.nonzero(instance.demand))
    trips = pytraf.Demand(instance.nodes, origin, destination, instance.demand[origin, destination])
    cars = pytraf.TrafficClass(trips, extra_link_cost=instance.fixed_cost)
    return lambda: network.assign(cars, gap=gap, max_iter=10_000, threads=2).links.flow


def aequilibrae(instance, gap):
    from aequilibrae.matrix import from_dict
    from aequilibrae.routing import Network
    from aequilibrae.traffic import TrafficAssignment, TrafficClass
    from aequilibrae.traffic.vdf import bpr

    ids, zones = np.arange(1, len(instance.tail) + 1), np.arange(1, len(instance.demand) + 1)
    links = {
        "link_id": ids,
        "a_node": instance.tail + 1,
        "b_node": instance.head + 1,
        "direction": 1,
        "modes": "c",
        "time": np.maximum(instance.free_time, 1e-12),  # it refuses 0
        "capacity": instance.capacity,
        "b": instance.b,
        "power": _power(instance),
        "fixed": instance.fixed_cost,
    }
    cars = TrafficClass(
        mode="c",
        cost="time",
        demand=from_dict({"trips": instance.demand}, zones),
        fixed_cost_field="fixed",
        graph_options={"block_centroid_flows": instance.blocked > 0},
    )
    assignment = TrafficAssignment(
        network=Network(pd.DataFrame(links), centroids=zones),
        classes=[cars],
        time_field="time",
        capacity_field="capacity",
        vdf=bpr,
        name_mapping={"alpha": "b", "beta": "power"},
        algorithm="bfw",
    )
    options = {"max_iterations": 10_000, "rgap": gap, "cores": 2, "log_specification": False}
    return lambda: assignment.execute(**options)["PCE_AB"].loc[ids].to_numpy()
