"""The speed of `Seeking` in an ensemble and of a live `Seeker`, beside cernml-extremum-seeking.

python -m benchmarks.seeking_speed
"""

import numpy as np

import equilearn as el
from benchmarks.harness import best_of, print_table
from benchmarks.seeking_games import sparse_wireless, wireless


def cernml_steps(payoffs):
    """Its generator alone, with no game and no wrapper."""
    from cernml.extremum_seeking import ExtremumSeeker

    steps = ExtremumSeeker().make_generator(np.array([0.7]), bounds=(np.zeros(1), np.ones(1)))
    next(steps)
    for payoff in payoffs:
        steps.send(payoff)


def live_steps(seeker, payoffs):
    for payoff in payoffs:
        seeker.ask()
        seeker.tell(payoff)


def seconds(case, rounds, replicates, threads):
    """The best of three runs, with the game's own work and without compiling."""
    options = {"replicates": replicates, "seed": 1, "threads": threads}
    record = el.Record(points=1, keep=[])
    return min(
        el.play(case.game, el.Seeking(), rounds, record=record, **options).seconds for _ in range(3)
    )


def main(rounds=20_000):
    payoffs = np.random.default_rng(1).standard_normal(rounds).tolist()
    seeker, case = el.Seeker((0, 20), seed=1), wireless(2, 0.01)
    each = {
        "cernml-extremum-seeking, a step": best_of(3, lambda: cernml_steps(payoffs))[0],
        "Seeker, ask and tell": best_of(3, lambda: live_steps(seeker, payoffs))[0],
        "Ensemble on W2, one thread": seconds(case, rounds, 256, 1) / 512,
        "Ensemble on W2, all threads": seconds(case, rounds, 256, None) / 512,
    }
    peer = next(iter(each.values()))
    rows = ([name, 1e6 * time / rounds, peer / time] for name, time in each.items())
    print_table("Seeking", ["", "µs a node-step", "Times as fast as cernml"], rows)

    few = rounds // 10
    rows = (
        [links, 19 * links, 1e9 * seconds(sparse_wireless(links), few, 1, 1) / (few * 19 * links)]
        for links in (20, 200, 1000)
    )
    print_table("Sparse wireless games", ["Links", "Interfering pairs", "ns a pair-round"], rows)


if __name__ == "__main__":
    main()
