"""Seeded families of road problems: a kind of network x a pattern of demand x a load."""

from dataclasses import replace

import numpy as np

import equilearn as el

NETWORKS = "parallel", "grid", "city"
PATTERNS = "heavy pairs", "many to one", "full", "stadium"


def parallel(rng, size):
    """A chain of stages, each of many parallel links."""
    stages = rng.integers(1, 4)
    tail = np.repeat(np.arange(stages), rng.integers(2, 4 * size, stages))
    free_time, capacity = rng.uniform(1, 3, len(tail)), rng.uniform(50, 200, len(tail))
    return el.Network(tail, tail + 1, el.BPR(free_time, capacity))


def uniform_grid(size):
    """Two-way streets that are all alike, so that many routes tie."""
    node = np.arange(size * size).reshape(size, size)
    one = np.r_[node[:, :-1].ravel(), node[:-1].ravel()]
    other = np.r_[node[:, 1:].ravel(), node[1:].ravel()]
    return el.Network(np.r_[one, other], np.r_[other, one], el.BPR(1, 1000))


def grid(rng, size):
    """Half of these are uniform."""
    streets, spread = uniform_grid(size), rng.choice([0, 0.5])
    free_time, capacity = rng.lognormal(0, spread, (2, len(streets.links)))
    power = rng.choice([2, 4, 4, 5.5])
    return streets.changed(delay=el.BPR(free_time, 1000 * capacity, power=power))


def city(rng, size):
    return el.EXAMPLES["city"](max(size, 10), int(rng.integers(1000))).network


def demand(rng, zones, pattern):
    zones = np.sort(rng.permutation(zones)[:60])
    origin, destination = (ends.ravel() for ends in np.meshgrid(zones, zones))
    trips = rng.lognormal(0, 1, len(origin)) * (origin != destination)
    to_one = destination == zones[rng.integers(len(zones) // 2, len(zones))]
    if pattern == "heavy pairs":
        forward = rng.permutation(np.flatnonzero(origin < destination))
        trips *= np.isin(np.arange(len(trips)), forward[: rng.integers(1, 11)])
    elif pattern == "many to one":
        trips *= to_one
    elif pattern == "stadium":
        trips *= 1 + len(zones) * to_one
    return el.Demand(origin, destination, trips)


def generated(network, pattern, load, seed, size=12):
    """`load` is the mean flow / capacity that drivers meet once they have spread over the routes.

    The busiest links carry several times that. It is set from a rough solve with linear delays.
    """
    rng = np.random.default_rng(seed)
    links = {"parallel": parallel, "grid": grid, "city": city}[network](rng, size)
    trips = demand(rng, links.zones, pattern)
    linear = links.changed(delay=replace(links.delay, power=1.0, b=1e6))
    rough = el.solve(el.Roads(linear, trips, drop_unreachable=True), 0.1, max_sweeps=30)
    flow = rough.data["flow"].values
    mean_load = flow @ (flow / links.delay.capacity) / flow.sum()
    return el.Roads(links, trips.scaled(load / mean_load), drop_unreachable=True)
