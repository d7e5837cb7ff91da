"""Every command and public function on a small and a large input, and growth with size."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import equilearn as el
from benchmarks.harness import best_of, print_table
from equilearn.roads.model.generated_city import city


def whole_command(*words, **environment):
    command, env = [sys.executable, "-m", "equilearn", *words], os.environ | environment
    return partial(subprocess.run, command, env=env, capture_output=True, check=True)


def commands(out):
    log, state = Path(out, "log.csv"), Path(out, "state.json")
    el.choice_log(logged(100)).to_csv(log, index=False)
    lines = [
        "--help",
        "examples",
        "run braess",
        f"run city --out {out}/a",
        f"run wireless --out {out}/b",
        f"run closure --out {out}/c",
        f"run steering --out {out}/d",
        f"solve city --out {out}/e",
        f"learn corridor --out {out}/f",
        "rank braess",
        f"fit {log}",
        f"tune --bounds 0 1 --state {state} --rounds 100 -- echo",
        f"reproduce --out {out}/g",
    ]
    with tempfile.TemporaryDirectory() as cache:
        first = whole_command("run", "city", NUMBA_CACHE_DIR=cache)
        yield "run city, with nothing compiled", best_of(1, first)[0]
    for line in lines:
        shown = line.replace(f"{out}/", "").split(" --out ")
        yield shown[0] + " --out" * (len(shown) > 1), best_of(2, whole_command(*line.split()))[0]


def logged(rounds):
    game = el.RoutingGame(el.EXAMPLES["strongly-convex"](), noise=0.1)
    return el.play(game, el.Hedge(el.Schedule(1, 0.5)), rounds, seed=1, record=el.Record(every=1))


def on_roads(size, out):
    roads = city(size, seed=7)
    solution, game = el.solve(roads), el.RoutingGame(roads)
    links = solution.links().assign(capacity=roads.network.delay.capacity)
    links = links[["from", "to", "capacity"]].assign(free_flow_time=roads.network.delay.free_time)
    trips = solution.skims()[["origin", "destination", "trips"]]
    links.to_csv(Path(out, "links.csv"), index=False)
    trips.to_csv(Path(out, "trips.csv"), index=False)
    solution.save(Path(out, "solution.nc"))
    return {
        "read_roads, tables": partial(
            el.read_roads, Path(out, "links.csv"), Path(out, "trips.csv")
        ),
        "solve": partial(el.solve, roads),
        "solve, warm": partial(el.solve, roads, start=solution),
        "price_of_anarchy": partial(el.price_of_anarchy, roads, 1e-8),
        "play, 100 rounds": partial(el.play, game, el.Hedge(), 100),
        "route_table": solution.routes,
        "skim_table": solution.skims,
        "select_link_table": partial(solution.select_link, [1]),
        "skim_matrix": partial(el.skim_matrix, roads, solution),
        "skim_matrices": partial(el.skim_matrices, roads, solution),
        "data_warnings": partial(el.data_warnings, solution),
        "plot_map": partial(el.plot_map, solution),
        "write_outputs": partial(el.write_outputs, solution, Path(out, f"run{size}")),
        "Result.load": partial(el.Result.load, Path(out, "solution.nc")),
    }


def on_games(size, out):
    rng = np.random.default_rng(size)
    matrix = el.MatrixGame(rng.normal(size=(2, size, size)))
    played = el.play(matrix, el.Hedge(0.1), 1000, replicates=size, seed=1)
    wireless = el.WirelessGame.paper(size, 0.1 / size)
    log = el.choice_log(logged(10 * size))
    return {
        "play, a matrix game": partial(el.play, matrix, el.Hedge(), 1000, replicates=size),
        "play, a wireless game": partial(el.play, wireless, el.Seeking(), 1000, replicates=size),
        "status": partial(el.status, played),
        "nash_gap": partial(el.nash_gap, played),
        "regret": partial(el.regret, played),
        "replicator_path": partial(el.replicator_path, matrix, np.linspace(0, 10, 100)),
        "BoxJudge.equilibrium": lambda: el.BoxJudge(wireless).equilibrium(),
        "fit": partial(el.fit, log),
        "plot": partial(el.plot, played),
        "write_report": partial(el.write_report, played, Path(out, "report.html")),
    }


def functions(cases, sizes, out):
    times = []
    for size in sizes:
        times.append({name: best_of(2, call)[0] for name, call in cases(size, out).items()})
    return ([name, *(each[name] for each in times)] for name in times[0])


def growth():
    small = el.RoutingGame(el.EXAMPLES["affine"](), noise=0.1)

    def seek(links):
        pairs = el.scattered_links(links, side=100 * links**0.5, seed=1)
        channel = el.channel_from_positions(*pairs, el.LogDistance(), reach=250)
        return partial(el.play, el.WirelessGame(channel, (0, 1), noise=1e-9), el.Seeking(), 2000)

    cases = {
        "Rounds, 10⁵": [partial(el.play, small, el.Hedge(), n) for n in (10**5, 10**6)],
        "Replicates, 1,000": [
            partial(el.play, small, el.Hedge(), replicates=n) for n in (1000, 10**4)
        ],
        "Wireless players, 200": [seek(200), seek(2000)],
        "Pairs to solve, 9,900": [partial(el.solve, city(n, seed=7)) for n in (31, 55)],
    }
    for name, calls in cases.items():
        (short, long), peaks = (best_of(2, call)[0] for call in calls), []
        for call in calls:
            tracemalloc.start()
            call()
            peaks.append(tracemalloc.get_traced_memory()[1] / 1e6)
            tracemalloc.stop()
        yield name, short, long, *peaks


def main():
    with tempfile.TemporaryDirectory() as out:
        print_table("Whole commands", ["equilearn ...", "Seconds"], commands(out))
        header = ["Seconds", "1,100 links, 600 pairs", "18,000 links, 160,000 pairs"]
        print_table("Functions on generated cities", header, functions(on_roads, (16, 61), out))
        header = ["Seconds", "Size 5", "Size 100"]
        title = "Functions on games: size counts options or links, and replicates"
        print_table(title, header, functions(on_games, (5, 100), out))
    header = ["Usual size", "Seconds", "At ten times", "MB", "At ten times"]
    print_table("Growth", header, growth())


if __name__ == "__main__":
    main()
