"""An independent check of link flows on a well-formed TNTP instance, on NumPy and SciPy alone."""

import gzip
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra


@dataclass(frozen=True)
class Instance:
    tail: np.ndarray  # nodes count from 0
    head: np.ndarray
    capacity: np.ndarray
    free_time: np.ndarray
    b: np.ndarray
    power: np.ndarray
    fixed_cost: np.ndarray
    demand: np.ndarray  # zones x zones, diagonal cleared
    blocked: int  # nodes below this number carry no through traffic

    @property
    def nodes(self) -> int:
        return int(max(self.tail.max(), self.head.max())) + 1

    @property
    def sources(self) -> np.ndarray:
        """The node each zone's trips leave from: a copy of the zone where it is blocked."""
        zones = np.arange(len(self.demand))
        return np.where(zones < self.blocked, zones + self.nodes, zones)

    @property
    def open_tail(self) -> np.ndarray:
        return np.where(self.tail < self.blocked, self.tail + self.nodes, self.tail)

    def congestion(self, flow: np.ndarray) -> np.ndarray:
        return self.b * (np.maximum(flow, 0) / self.capacity) ** self.power

    def cost(self, flow: np.ndarray) -> np.ndarray:
        return self.free_time * (1 + self.congestion(flow)) + self.fixed_cost

    def graph(self, cost: np.ndarray) -> csr_matrix:
        """The cheapest of each set of parallel links, with zero costs kept as entries."""
        size, tail = self.nodes + self.blocked, self.open_tail
        order = np.lexsort((cost, self.head, tail))
        order = order[np.r_[True, np.diff(tail[order] * size + self.head[order]) != 0]]
        starts = np.searchsorted(tail[order], np.arange(size + 1))
        return csr_matrix((cost[order], self.head[order], starts), shape=(size, size))


def read(net: Path, trips: Path, toll_factor: float = 0, distance_factor: float = 0) -> Instance:
    header, body = net.read_text().split("<END OF METADATA>")
    meta = {key: int(value) for key, value in re.findall(r"<([A-Z ]+)>[ \t]*(\d+)", header)}
    lines = [line.replace(";", " ").split() for line in body.splitlines()]
    rows = np.array([line[:9] for line in lines if line and line[0].isdigit()], float)
    tail, head, capacity, length, free_time, b, power, _, toll = rows.T

    text = (
        gzip.decompress(trips.read_bytes()).decode() if trips.suffix == ".gz" else trips.read_text()
    )
    demand = np.zeros((meta["NUMBER OF ZONES"],) * 2)
    for block in text.split("Origin")[1:]:
        values = np.array(block.replace(":", " ").replace(";", " ").split(), float)
        demand[int(values[0]) - 1, values[1::2].astype(int) - 1] = values[2::2]
    np.fill_diagonal(demand, 0)
    fixed_cost = toll_factor * toll + distance_factor * length
    return Instance(
        tail.astype(int) - 1,
        head.astype(int) - 1,
        capacity,
        free_time,
        b,
        power,
        fixed_cost,
        demand,
        meta["FIRST THRU NODE"] - 1,
    )


def check(instance: Instance, flow: np.ndarray) -> dict[str, float]:
    """The relative gap over all routes, the Beckmann objective and the worst node imbalance."""
    demand, cost = instance.demand, instance.cost(flow)
    cheapest = dijkstra(instance.graph(cost), indices=instance.sources)[:, : len(demand)]
    balance = np.bincount(instance.tail, flow, instance.nodes)
    balance -= np.bincount(instance.head, flow, instance.nodes)
    balance[: len(demand)] -= demand.sum(axis=1) - demand.sum(axis=0)
    mean_time = instance.free_time * (1 + instance.congestion(flow) / (instance.power + 1))
    return {
        "relative_gap": float(1 - demand[demand > 0] @ cheapest[demand > 0] / (cost @ flow)),
        "objective": float((mean_time + instance.fixed_cost) @ flow),
        "imbalance": float(np.abs(balance).max()),
    }
