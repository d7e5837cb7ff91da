"""The error of `calibrate` on links that were not counted, beside that of Spiess's method.

The true demand is that of a public network. A prior is 0.9 times that, with lognormal errors of
some kind. Counts have 3% noise, on a random fifth of the links that have a free time and over 100
vehicles. The error is the %RMSE on the other four fifths.
"""

import numpy as np
from scipy.cluster.vq import kmeans2

import equilearn as el
from benchmarks.cities import load
from benchmarks.harness import print_table, run_parts
from equilearn.roads.assignment.derivatives.route_shares import RouteShares
from equilearn.roads.results.count_fit import percent_rmse
from equilearn.roads.routes.storing import StoredRoutes

NETWORKS = "Anaheim", "Winnipeg", "Chicago Sketch"
DISTRICTS, SPIESS_STEPS, GAP = 8, 30, 1e-7
#: The constants of `calibrate` were chosen on lower seeds.
FIRST_SEED = 100


def by_zone(rng, roads, truth):
    pairs, zones = roads.pairs, len(roads.network.zones)
    origin, destination = rng.normal(0, 0.25, (2, zones))
    own = rng.normal(0, 0.2, len(pairs.trips))
    return origin[pairs.origin] + destination[pairs.destination] + own


def by_district(rng, roads, truth):
    """Each pair of districts errs alike. A district is a cluster of zones with similar skims."""
    skims = np.nan_to_num(el.skim_matrix(roads, truth).values[0], posinf=0.0)
    district = kmeans2(skims, DISTRICTS, minit="++", rng=rng)[1]
    error = rng.normal(0, 0.35, (DISTRICTS, DISTRICTS))
    return error[district[roads.pairs.origin], district[roads.pairs.destination]]


def by_distance(rng, roads, truth):
    """The prior has the wrong deterrence, and a little noise."""
    cost, trips = np.log(truth.data["pair_cheapest"].values + 1), roads.pairs.trips
    tilt = rng.choice([-0.5, 0.5]) * (cost - np.average(cost, weights=trips))
    return tilt + rng.normal(0, 0.1, len(trips))


def by_pair(rng, roads, truth):
    return rng.normal(0, 0.5, len(roads.pairs.trips))


def with_trips(roads, trips):
    pairs, zones = roads.pairs, roads.network.zones
    return roads.changed(demand=el.Demand(zones[pairs.origin], zones[pairs.destination], trips))


def spiess(roads, links, count):
    """The multiplicative gradient method of Spiess (1990), with his best step length."""
    solution = el.solve(roads, GAP)
    for _ in range(SPIESS_STEPS):
        trips, error = roads.pairs.trips, np.zeros(len(roads.network.links))
        shares = RouteShares.of_result(roads, StoredRoutes(solution.data))
        error[links] = solution.data["flow"].values[links] - count
        gradient = shares.mean_sums(error[None])
        change = shares.load(-trips * gradient)[0, links]
        step = min(-(change @ error[links]) / (change @ change), 0.99 / max(gradient.max(), 1e-30))
        roads = with_trips(roads, trips * (1 - step * gradient))
        solution = el.solve(roads, GAP, start=solution)
    return solution


def counts_test(roads, truth, error_of, seed):
    """Return a prior, the counts, and the positions of the counted links and of the others."""
    rng, flow = np.random.default_rng(seed), truth.data["flow"].values
    prior = with_trips(roads, 0.9 * roads.pairs.trips * np.exp(error_of(rng, roads, truth)))
    busy = rng.permutation(np.flatnonzero((roads.network.delay.free_time > 0) & (flow > 100)))
    counted, others = np.split(busy, [len(busy) // 5])
    count = flow[counted] * rng.normal(1, 0.03, len(counted))
    return prior, el.Counts(count, link=roads.network.links[counted]), counted, others


def errors(roads, truth, error_of, seed):
    """The %RMSE of the prior, of Spiess's method and of calibrate, on the uncounted links."""
    prior, counts, counted, others = counts_test(roads, truth, error_of, seed)
    found, flow = el.calibrate(prior, counts, folds=0), truth.data["flow"].values
    solutions = found.prior, spiess(prior, counted, counts.count), found.solution
    return [percent_rmse(s.data["flow"].values[others], flow[others]) for s in solutions]


def table(error_of):
    def rows(seeds):
        for name in NETWORKS:
            roads = load(name)[0]
            truth = el.solve(roads)
            found = np.array(
                [
                    errors(roads, truth, error_of, seed)
                    for seed in range(FIRST_SEED, FIRST_SEED + seeds)
                ]
            )
            ratio = found[:, 2] / found[:, 1]
            spans = (f"{column.min():.3g} to {column.max():.3g}" for column in found.T)
            mean = np.exp(np.log(ratio).mean())
            yield name, *spans, f"{mean:.2f} ({ratio.min():.2f} to {ratio.max():.2f})"

    header = ["Network", "Prior", "Spiess", "equilearn", "equilearn over Spiess"]
    title = (
        f"%RMSE on uncounted links, with a prior that errs {error_of.__name__.replace('_', ' ')}"
    )
    return lambda seeds: print_table(title, header, rows(seeds))


def main():
    kinds = by_zone, by_district, by_distance, by_pair
    run_parts({kind.__name__: table(kind) for kind in kinds}, __doc__, seeds=5)


if __name__ == "__main__":
    main()
