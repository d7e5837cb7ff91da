"""Comparing a scheme with its base, against one cold solve of the base."""

import os
import subprocess
import sys
import time
from functools import partial

import numpy as np

import equilearn as el
from benchmarks.harness import data_folder, print_table


def local_changes(roads, solution):
    """Changes at a busy road, which is the one at the 99th percentile of flow."""
    network, links = roads.network, solution.links()
    roads_only = links[network.through[network.tail] & network.through[network.head]]
    busy = roads_only.nlargest(len(links) // 100, "flow").iloc[-1]
    near = [busy["from"], busy["to"]]
    for _ in range(3):
        near = np.union1d(near, roads_only["to"][roads_only["from"].isin(near)])
    ends, free_time = (busy["from"], busy["to"]), busy["time"] / 2
    bypass = el.NewLink("bypass", *ends, free_time, busy["capacity"], length=busy["length"])
    return {
        "half the capacity": el.Change(busy["link"], capacity_factor=0.5),
        "a link removed": el.Change(busy["link"], remove=True),
        "a link added": el.Change(add=bypass),
        "access only": el.Change(el.Links(nodes=near), access_only=True),
    }


def processor_seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def rows(roads, gap, repeats):
    cold = partial(el.solve, roads, gap, threads=1)
    for label, change in local_changes(roads, cold()).items():
        compare = partial(el.compare, roads, change, gap, threads=1)
        found = compare()
        times = [[processor_seconds(work) for work in (cold, compare)] for _ in range(repeats)]
        one, both = np.min(times, axis=0)
        gain = found.meta["remaining_benefit"]
        error = abs(gain - el.compare(roads, change, 1e-13).meta["remaining_benefit"])
        yield label, one, both, both / one, gain, found.noise, error


def command_seconds(*arguments):
    """The processor time of a whole command, with its start and its reading."""
    began = os.times().children_user + os.times().children_system
    command = [sys.executable, "-m", "equilearn", *arguments, "--threads=1", "--json"]
    subprocess.run(command, check=True, capture_output=True)
    return os.times().children_user + os.times().children_system - began


def command_rows(folder, link, gap, repeats):
    shared = str(folder), f"--gap={gap}"
    for key in "capacity_factor=0.5", "remove=true":
        settings = f"--set=changes.links=[{link}]", f"--set=changes.{key}"
        commands = ("solve", *shared), ("compare", *shared, *settings)
        times = [[command_seconds(*command) for command in commands] for _ in range(repeats)]
        one, both = np.min(times, axis=0)
        yield key, one, both, both / one


def main(name="Berlin-Center", gap=1e-8, repeats=3):
    roads = el.read_roads(folder := data_folder() / "tntp" / name)
    header = ["Change", "Cold solve, s", "Compare, s", "Ratio (goal: 1.5 at most)"]
    header += ["Benefit", "Bound on noise", "Actual error"]
    print_table(f"A local change on {name}, to a gap of {gap:g}", header, rows(roads, gap, repeats))
    (link,) = local_changes(roads, el.solve(roads, gap))["a link removed"].links
    print_table("The same as whole commands", header[:4], command_rows(folder, link, gap, repeats))


if __name__ == "__main__":
    main()
