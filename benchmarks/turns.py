"""What turn bans and penalties cost the solver and the learners, on one thread."""

import sys

import numpy as np

import equilearn as el
from benchmarks.cities import load
from benchmarks.harness import best_of, print_table
from equilearn.roads.model.connectivity.junctions import is_u_turn, turns_at
from equilearn.roads.model.turns import TurnTable

#: The share of all turns that is banned, and the longest penalty as a share of the mean free time.
BANNED, LONGEST = 0.05, 0.2


def with_random_turns(roads, share):
    """Forbid U-turns, and ban or delay every other turn at this share of the nodes."""
    network, rng = roads.network, np.random.default_rng(0)
    before, after = turns_at(network, rng.random(len(network.nodes)) < share)
    penalty = rng.uniform(0, LONGEST * network.delay.free_time.mean(), len(before))
    # A ban next to a zone could cut it off.
    inner = (network.zone_of[network.tail[before]] < 0) & (network.zone_of[network.head[after]] < 0)
    penalty[inner & (rng.random(len(before)) < BANNED)] = np.inf
    onward = ~is_u_turn(network, before, after)
    turns = TurnTable.of(before[onward], after[onward], penalty[onward])
    turned = network.changed(turns=turns, u_turns="forbid")
    return roads.changed(network=turned, drop_unreachable=True)


def compare(title, names, run, repeats):
    def rows():
        for name in names:
            plain = load(name)[0]
            cases = plain, with_random_turns(plain, 0), with_random_turns(plain, 1)
            base, *others = (best_of(repeats, lambda roads=roads: run(roads))[0] for roads in cases)
            yield name, base, *(f"{seconds:.3g} ({seconds / base:.2g}x)" for seconds in others)

    print_table(title, ["Network", "No turns", "U-turns banned", "Turns at every node"], rows())


def solve():
    names = "Anaheim", "Barcelona", "Chicago Sketch"
    compare("Seconds to 1e-8", names, lambda roads: el.solve(roads, 1e-8, threads=1), 5)


def large():
    names = "Berlin-Center", "Philadelphia"
    compare("Seconds to 1e-4", names, lambda roads: el.solve(roads, 1e-4, threads=1), 1)


def learn():
    def play(roads):
        return el.play(el.RoutingGame(roads), el.Hedge(), 200, seed=0, threads=1)

    compare("Seconds for 200 rounds of Hedge", ["Anaheim", "Chicago Sketch"], play, 2)


def main(parts=("solve", "large", "learn")):
    for part in parts:
        {"solve": solve, "large": large, "learn": learn}[part]()


if __name__ == "__main__":
    main(*[sys.argv[1:]] if sys.argv[1:] else [])
