"""The public networks, each as equilearn reads it and as the independent check does."""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace

import numpy as np

import equilearn as el
from benchmarks import check
from benchmarks.harness import data_folder

# The start of the files' names, and the toll and distance factors.
CITIES = {
    "Sioux Falls": ("tntp/SiouxFalls/SiouxFalls", 0, 0),
    "Anaheim": ("tntp/Anaheim/Anaheim", 0, 0),
    "Barcelona": ("tntp/Barcelona/Barcelona", 0, 0),
    "Winnipeg": ("tntp/Winnipeg/Winnipeg", 0, 0),
    "Chicago Sketch": ("tntp/Chicago-Sketch/ChicagoSketch", 0.02, 0.04),
    "Berlin-Center": ("tntp/Berlin-Center/berlin-center", 0, 0),
    "Austin": ("tap-b/Austin_sdb", 0, 0),
    "Austin, morning": ("tntp/Austin/Austin", 0, 0),
    "Philadelphia": ("tntp/Philadelphia/Philadelphia", 0, 0),
}


def files(name):
    return [next(data_folder().glob(f"{CITIES[name][0]}_{part}[._]*")) for part in ("net", "trips")]


def load(name):
    _, toll, distance = CITIES[name]
    roads = el.read_roads(*files(name), toll_factor=toll, distance_factor=distance)
    return roads, check.read(*files(name), toll, distance)


def shuffled(roads):
    """The same problem, with the nodes and zones numbered at random and the links reordered."""
    rng, old = np.random.default_rng(0), roads.network
    node, order = rng.permutation(len(old.nodes)), rng.permutation(len(old.links))
    zone = rng.permutation(len(old.zones))
    delay = {name: getattr(old.delay, name)[order] for name in old.delay.limits}
    members = np.flatnonzero(old.zone_of >= 0)
    network = el.Network(
        node[old.tail[order]],
        node[old.head[order]],
        replace(old.delay, **delay),
        toll=roads.fixed_cost[0, order],
        zones=dict(sorted(zip(zone[old.zone_of[members]], node[members], strict=True))),
        no_through=node[~old.through],
    )
    pairs = roads.pairs
    demand = el.Demand(zone[pairs.origin], zone[pairs.destination], pairs.trips)
    return el.Roads(network, demand, toll_factor=1)


def command(*words):
    """Run equilearn in a process of its own. Returns what it prints, and its peak memory in GB."""
    with tempfile.TemporaryFile() as printed:
        process = subprocess.Popen([sys.executable, "-m", "equilearn", *words], stdout=printed)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"equilearn {words[0]} exited with {process.returncode}.")
        printed.seek(0)
        return printed.read(), usage.ru_maxrss * 1024 / 1e9
