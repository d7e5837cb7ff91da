"""How one mirror step grows with the number of options."""

import math
from functools import partial

import numba
import numpy as np

import equilearn as el
from benchmarks.harness import best_of, print_table

EPSILON = 1e-6
GEOMETRIES = {
    "Quickselect": el.SmoothedEntropy(EPSILON),
    "Sorting": el.SmoothedEntropy(EPSILON, "sort"),
    "Bisection": el.MirrorMap(
        numba.njit(lambda u: math.exp(u) - EPSILON), numba.njit(lambda x: math.log(x + EPSILON))
    ),
    "Euclidean": el.Euclidean(),
    "Tsallis": el.Tsallis(),
}


def rows(sizes):
    rng = np.random.default_rng(0)
    for geometry in GEOMETRIES.values():
        geometry.project([1], [0])
    for size in sizes:
        step = rng.dirichlet(np.ones(size)), rng.normal(size=size)
        times = [best_of(3, partial(g.project, *step))[0] for g in GEOMETRIES.values()]
        yield f"{size:,}", *(round(1e9 * seconds / size) for seconds in times)


def main(sizes=(10**4, 10**5, 10**6)):
    title = "One projection, in ns per option (a level column is linear growth)"
    print_table(title, ["Options", *GEOMETRIES], rows(sizes))


if __name__ == "__main__":
    main()
