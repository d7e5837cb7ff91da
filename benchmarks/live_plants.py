"""How safe and how thrifty `Seeker` is on simulated plants, with its defaults.

python -m benchmarks.live_plants [hard] [limits] [peers] [thrift] [families] [memory] [--seeds N]

Errors are in % of the range. "Lost" is the mean payoff lost for each reading, which is what a live
system pays for being tuned.
"""

import itertools
import pickle
import tracemalloc
from functools import partial

import numpy as np
from scipy.stats import gmean

import equilearn as el
from benchmarks import plant_tuners as tuners
from benchmarks import plants
from benchmarks.harness import print_table, run_parts
from benchmarks.release import RELEASE, released

ROUNDS = 3000
#: An error counts as at least this in a geometric mean, where one exact answer would make it 0.
LEAST_ERROR = 0.01
#: A family has this many plants for each seed. 200 of them give a coverage to about 1.5 points.
PLANTS_PER_SEED = 40


def sluggish_hill(seed, **dynamics):
    return plants.Sluggish(plants.Hill(seed), **dynamics)


def error_alone(make_plant, seed, **settings):
    plant = make_plant(seed)
    seeker = el.Seeker(plant.bounds, seed=seed, **settings)
    tuners.tune(plant, seeker, ROUNDS)
    return plant.error(seeker.estimate)


def cliff_error(seed):
    """An answer beyond the edge is wrong, however near it is."""
    plant = plants.Cliff(seed, crash=np.nan)
    seeker = el.Seeker(plant.bounds, seed=seed)
    tuners.tune(plant, seeker, ROUNDS)
    return np.inf if np.isnan(plant.value(seeker.estimate)) else plant.error(seeker.estimate)


def failed_share(seed):
    """The readings that fail in the second half of a run on the cliff, in %."""
    plant = plants.Cliff(seed, crash=np.nan)
    values = tuners.tune(plant, el.Seeker(plant.bounds, seed=seed), ROUNDS)
    return 100 * np.isnan(values[ROUNDS // 2 :]).mean()


def seekers_for(game, players, seed):
    """Seekers that are given no index."""
    return [el.Seeker(game.bounds, seed=100 * seed + player) for player in range(players)]


def play(game, seekers, rounds=ROUNDS):
    for _ in range(rounds):
        payoffs = game.payoffs(np.array([seeker.ask() for seeker in seekers]))
        for seeker, payoff in zip(seekers, payoffs, strict=True):
            seeker.tell(payoff)
    return np.array([seeker.estimate for seeker in seekers])


def error_in(game, estimates, right):
    return 100 * np.sqrt(np.mean((estimates - right) ** 2)) / np.ptp(game.bounds)


def uplink_error(seed):
    """The error of the worst user in dB. Each seed has its own layout with feasible targets."""
    layouts = map(plants.Uplink, itertools.count())
    feasible = (layout for layout in layouts if layout.least_powers() is not None)
    uplink = next(itertools.islice(feasible, seed, None))
    powers = play(uplink, seekers_for(uplink, uplink.users, seed))
    return np.abs(powers - uplink.least_powers()).max()


def duopoly_error(seed):
    market = plants.Cournot(seed)
    return error_in(market, play(market, seekers_for(market, 2, seed)), 4)


def entry_error(seed):
    market = plants.Cournot(seed)
    firms = seekers_for(market, 3, seed)
    play(market, firms[:2], 5000)
    return error_in(market, play(market, firms), 3)


def turbines_error(seed):
    farm = plants.Farm()
    return error_in(farm, play(farm, seekers_for(farm, farm.turbines, seed)), farm.optimum())


def farm_error(seed):
    farm = plants.Farm()
    seeker = el.Seeker([farm.bounds] * farm.turbines, seed=seed)
    for _ in range(ROUNDS):
        seeker.tell(farm.payoffs(seeker.ask())[0])
    return error_in(farm, seeker.estimate, farm.optimum())


def nearest_peak_error(seed):
    module = plants.ShadedPV(seed)
    seeker = el.Seeker(module.bounds, seed=seed)
    tuners.tune(module, seeker, ROUNDS)
    watts = module.volts * module.amps
    peaks = module.volts[1:-1][(watts[1:-1] > watts[:-2]) & (watts[1:-1] > watts[2:])]
    return 100 * np.abs(peaks - seeker.estimate).min() / np.ptp(module.bounds)


def alone(make_plant, **settings):
    return partial(error_alone, make_plant, **settings)


QUIET_THREADS = partial(plants.Threads, noise=0.0)
#: What is measured for a seed, and the most that it should be.
HARD_CASES = {
    "Hill, 1 round of dead time": (alone(partial(sluggish_hill, dead=1)), 2),
    "Hill, 3 rounds of dead time": (alone(partial(sluggish_hill, dead=3)), 2),
    "Hill, 4 rounds of dead time": (alone(partial(sluggish_hill, dead=4)), 2),
    "Hill, 8 rounds of dead time": (alone(partial(sluggish_hill, dead=8)), 2),
    "Cliff with failed readings": (cliff_error, 2),
    "The same, % of later readings failed": (failed_share, 10),
    "Uplink, dB of the worst user": (uplink_error, 1),
    "Ridge, started at the optimum": (alone(plants.Ridge, start=plants.Ridge.optimum), 2),
    "Two Cournot firms": (duopoly_error, 2),
    "A third joins at round 5,000": (entry_error, 2),
    "Shaded PV, to the nearest peak": (nearest_peak_error, 2),
    "Farm, one seeker": (farm_error, 2),
    "Farm, five seekers": (turbines_error, 2),
    "Threads without noise": (alone(QUIET_THREADS, integer=True), 2),
    "The same, max_probe=0.4": (alone(QUIET_THREADS, integer=True, max_probe=0.4), 2),
    "Learning rate over four decades": (alone(plants.LearningRate, log=True), 2),
}


def hard(seeds):
    def row(name):
        measure, most = HARD_CASES[name]
        try:
            found = [float(measure(seed)) for seed in range(seeds)]
        except el.InputError as error:
            return [name, "", "", most, f"Refused: {error}"]
        return [name, np.median(found), max(found), most, f"{sum(f <= most for f in found)}"]

    header = ["Plant", "Median", "Worst", "Aim", f"Seeds of {seeds} within it"]
    print_table(f"Errors after {ROUNDS:,} rounds", header, map(row, HARD_CASES))


LIMITS = {
    "One knob": {},
    "Payoff and limit 3 rounds late": {"dead": 3, "limit_dead": 3},
    "Only the payoff late": {"dead": 3},
    "Only the limit late": {"limit_dead": 3},
    "30% dropouts": {"dropouts": 0.3},
    "20% lost in outages of 15 rounds": {"dropouts": 0.2, "outage": 15},
    "Two knobs": {"knobs": 2},
    "Four knobs": {"knobs": 4},
}
SIGNS = {"none": "No reading", "flag": "feasible=False", "zero": "A reading of 0"}


def error_at_limit(plant):
    seeker = el.Seeker(plant.bounds, seed=plant.seed)
    for _ in range(ROUNDS):
        reading, feasible = plant.report(np.atleast_1d(seeker.ask()))
        seeker.tell(reading, feasible=feasible)
    return plant.error(seeker.estimate)


def limits(seeds):
    count = PLANTS_PER_SEED * seeds

    def figures(**features):
        errors = np.array([error_at_limit(plants.Limited(s, **features)) for s in range(count)])
        return f"{100 * np.mean(errors <= 2):.3g} / {np.quantile(errors, 0.95):.2g}"

    rows = ([name, *(figures(sign=s, **kind) for s in SIGNS)] for name, kind in LIMITS.items())
    title = (
        f"% of {count} optima on a limit that are found within 2% / 95th percentile of the error"
    )
    print_table(title, ["Plant", *SIGNS.values()], rows)


#: The plants on which the peers are run, each with its number of readings.
SHORT_RUNS = {
    "Hill": (plants.Hill, 100),
    "Hill, lag of 5 rounds": (partial(sluggish_hill, lag=5), 300),
    "Hill, 1 round of dead time": (partial(sluggish_hill, dead=1), 300),
    "Threads": (plants.Threads, 30),
    "Log of a learning rate": (plants.LogRate, 30),
    "Bowl, 5 knobs": (plants.Bowl, 100),
    "Bowl, 20 knobs": (partial(plants.Bowl, knobs=20), 300),
    "Bowl, 50 knobs": (partial(plants.Bowl, knobs=50), 300),
    "Ridge": (plants.Ridge, 300),
    "Cliff": (plants.Cliff, 100),
    "Shaded PV": (plants.ShadedPV, 100),
}
PEERS = {"TPE": tuners.TPE, "NGOpt": tuners.NGOpt, "cernml": tuners.CernmlKnobs}


def medians(make_tuner, make_plant, readings, seeds):
    """The median error and the median lost payoff."""
    runs = [tuners.error_and_loss(make_plant(s), make_tuner, s, readings) for s in range(seeds)]
    return np.median(runs, axis=0)


def cell(error_and_loss):
    return "{:.3g} / {:.3g}".format(*error_and_loss)


def peers(seeds):
    table = []

    def row(name):
        run = *SHORT_RUNS[name], seeds
        found = [medians(tuners.seeker, *run), call(medians, tuners.released_seeker, *run)]
        table.append(found + [medians(peer, *run) for peer in PEERS.values()])
        return [name, run[1], *map(cell, table[-1])]

    with released() as call:
        header = ["Plant", "Readings", "Seeker", RELEASE, *PEERS]
        print_table("Error / lost", header, map(row, SHORT_RUNS))
    errors, losses = np.transpose(table)
    ours, _, tpe, ngopt, _ = np.maximum(errors, LEAST_ERROR)
    print("\nGeometric means over the rows:")
    print(f"Our error ÷ the lesser of TPE's and NGOpt's: {gmean(ours / np.fmin(tpe, ngopt)):.2f}")
    for name, theirs in zip([RELEASE, *PEERS], losses[1:], strict=True):
        print(f"Our lost payoff ÷ that of {name}: {gmean(losses[0] / theirs):.2f}")


def thrift(seeds):
    run = plants.Hill, ROUNDS, seeds
    with released() as call:
        ours, theirs = medians(tuners.seeker, *run), call(medians, tuners.released_seeker, *run)
    row = [cell(ours), cell(theirs), ours[1] / theirs[1]]
    header = ["Seeker", RELEASE, "Ratio of lost payoff"]
    print_table(f"Error / lost on Hill, {ROUNDS:,} rounds", header, [row])


#: The largest value that each family draws for the features in which it differs from a parabola.
FAMILIES = {
    "Parabolas": {},
    "Skewed": {"skew": 4},
    "Dead time": {"dead": 8},
    "Lag and averaging": {"lag": 5, "average": 4},
    "Up to 6 knobs": {"knobs": 6},
    "All at once": {"skew": 4, "dead": 8, "lag": 5, "average": 4, "knobs": 6},
}


def random_plant(seed, *, skew=0, dead=0, lag=0, average=1, knobs=1):
    rng = np.random.default_rng([seed, 7])
    noise = 10 ** rng.uniform(-3, -1)
    peak = plants.RandomPeak(seed, noise, int(rng.integers(knobs)) + 1, skew)
    dynamics = int(rng.integers(dead + 1)), rng.uniform(0, lag), int(rng.integers(average)) + 1
    return plants.Sluggish(peak, *dynamics)


def family_figures(features, count, horizons=(300, ROUNDS)):
    """At each horizon: the share of knobs whose interval holds the optimum, and the errors."""
    covered, errors = ({rounds: [] for rounds in horizons} for _ in range(2))
    for seed in range(count):
        plant = random_plant(seed, **features)
        seeker = el.Seeker(plant.bounds, seed=seed)
        for rounds in horizons:
            tuners.tune(plant, seeker, rounds - seeker.rounds)
            low, high = seeker.interval
            covered[rounds].extend((low <= plant.optimum) & (plant.optimum <= high))
            errors[rounds].append(plant.error(seeker.estimate))
    for rounds in horizons:
        yield rounds, 100 * np.mean(covered[rounds]), *np.quantile(errors[rounds], [0.5, 0.95, 1])


def families(seeds):
    count = PLANTS_PER_SEED * seeds
    rows = (
        [name, *figures]
        for name, features in FAMILIES.items()
        for figures in family_figures(features, count)
    )
    header = ["Family", "Rounds", "% covered", "Median error", "95th percentile", "Worst"]
    print_table(f"The 95% interval, on {count} random plants of each family", header, rows)


def memory(seeds):
    plant = plants.Hill()
    tuners.tune(plant, el.Seeker(plant.bounds), 1000)  # so that compiling is not counted
    # The table is filled in place, so that it does not count as growth itself.
    rows = np.array([[10**power, 0, 0] for power in (3, 4, 5, 6)])
    tracemalloc.start()
    seeker = el.Seeker(plant.bounds, seed=0)
    for row in rows:
        tuners.tune(plant, seeker, row[0] - seeker.rounds)
        row[1:] = tracemalloc.get_traced_memory()[0], len(pickle.dumps(seeker))
    tracemalloc.stop()
    print_table("Memory of one seeker", ["Rounds", "Bytes held", "Bytes of its state"], rows)


PARTS = {part.__name__: part for part in (hard, limits, peers, thrift, families, memory)}


def main():
    run_parts(PARTS, __doc__, seeds=5)


if __name__ == "__main__":
    main()
