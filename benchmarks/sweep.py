"""A sweep of one-second cells on one worker and on two, start-up and output included."""

import subprocess
import sys
import tempfile

import equilearn as el
from benchmarks.harness import best_of, print_table

SCENARIO = "wireless"


def rounds_for(seconds):
    """The rounds that one core plays in that time. This also fills the compile cache."""
    trial = el.Scenario.load(SCENARIO).changed({"rounds": 20_000})
    return round(20_000 * seconds / min(trial.run(threads=1).seconds for _ in range(3)))


def command(cells, rounds, workers):
    seeds = ",".join(map(str, range(cells)))
    flags = f"sweep {SCENARIO} --vary seed={seeds} --rounds {rounds} --workers {workers} --json"
    with tempfile.TemporaryDirectory() as out:
        program = sys.executable, "-m", "equilearn", *flags.split(), "--out", out
        subprocess.run(program, check=True, stdout=subprocess.DEVNULL)


def main(cells=40, seconds=1.0):
    rounds = rounds_for(seconds)
    times = {n: best_of(1, lambda n=n: command(cells, rounds, n))[0] for n in (1, 2)}
    print_table(
        f"`equilearn sweep`: {cells} cells of {seconds:g} s each",
        ["workers", "seconds", "speed-up"],
        ([workers, taken, times[1] / taken] for workers, taken in times.items()),
    )


if __name__ == "__main__":
    main()
