"""A generated city for examples and tests: a street grid with arterials, a ring and a river."""

import numpy as np

from equilearn._util.errors import check_count
from equilearn.roads.model.delays.built_in import BPR
from equilearn.roads.model.demand import Demand
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads

_BLOCK_KM = 0.5
#: The speed in km/h and the capacity in vehicles an hour of each type of link.
_TYPES = {
    "street": (30, 500),
    "arterial": (50, 1800),
    "ring": (90, 4000),
    "connector": (20, 50_000),
}
#: Every so many streets, one is an arterial.
_ARTERIAL_SPACING = 5
#: The share of streets that are left out, so that the grid is irregular.
_MISSING_STREETS = 0.08
#: The trips that a typical zone sends.
_TRIPS_PER_ZONE = 1300
#: The scales on which jobs thin out away from the centre, and trips fall off with their length.
_DOWNTOWN_KM, _TRIP_KM = 3, 6


def city(size: int = 31, seed: int = 1) -> Roads:
    """Generate the morning peak of a city of `size` x `size` junctions, in minutes and km."""
    check_count("size", size, least=10, most=300)
    rng = np.random.default_rng(seed)
    junction = np.arange(size * size).reshape(size, size)
    row, column = np.divmod(junction.ravel(), size)
    xy = _BLOCK_KM * (np.c_[column, row] + rng.uniform(-0.25, 0.25, (size * size, 2)))
    tail = np.r_[junction[:, :-1].ravel(), junction[:-1].ravel()]
    head = np.r_[junction[:, 1:].ravel(), junction[1:].ravel()]
    line = np.where(row[tail] == row[head], row[tail], column[tail])
    kind = np.where(line % _ARTERIAL_SPACING == 0, "arterial", "street").astype(object)
    from_centre = np.maximum(abs(row - size // 2), abs(column - size // 2))
    kind[(from_centre[tail] == size // 3) & (from_centre[head] == size // 3)] = "ring"
    # A winding river divides north from south, and only the main roads bridge it.
    south = row < size * (0.4 + 0.08 * np.sin(6 * column / size))
    built = (kind != "street") | (
        (south[tail] == south[head]) & (rng.random(len(tail)) > _MISSING_STREETS)
    )
    tail, head, kind = tail[built], head[built], kind[built]

    # A zone lies in every third block in both directions, joined to that block's four corners.
    corner = junction[1:-1:3, 1:-1:3].ravel()
    corners = corner[:, None] + [0, 1, size, size + 1]
    centres, zone = xy[corners].mean(axis=1), size * size + np.arange(len(corner))
    xy = np.r_[xy, centres]
    tail, head = np.r_[tail, zone.repeat(4)], np.r_[head, corners.ravel()]
    kind = np.r_[kind, ["connector"] * corners.size].repeat(2)
    tail, head = np.c_[tail, head].ravel(), np.c_[head, tail].ravel()
    length = np.linalg.norm(xy[tail] - xy[head], axis=1)
    speed, capacity = np.array([_TYPES[name] for name in kind], float).T
    ids = np.r_[len(zone) + 1 + junction.ravel(), 1 + np.arange(len(zone))]
    network = Network(
        ids[tail],
        ids[head],
        BPR(60 * length / speed, capacity),
        length=length,
        zones={z: z for z in ids[zone].tolist()},
        no_through=ids[zone].tolist(),
        coordinates=dict(zip(ids.tolist(), map(tuple, xy), strict=True)),
        link_type=kind,
        name="city",
        connector=kind == "connector",
        length_unit="km",
        time_unit="min",
    )
    trips = _gravity(centres, rng)
    origin, destination = np.nonzero(trips)
    demand = Demand(origin + 1, destination + 1, trips[origin, destination])
    return Roads(network, demand, drop_unreachable=True)


def _gravity(centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Distribute trips from homes to jobs by a gravity model with exponential deterrence."""
    downtown = np.linalg.norm(centres - centres.mean(axis=0), axis=1)
    homes = _TRIPS_PER_ZONE * rng.lognormal(0, 0.3, len(centres))
    jobs = (0.3 + np.exp(-((downtown / _DOWNTOWN_KM) ** 2))) * rng.lognormal(0, 0.4, len(centres))
    pull = jobs * np.exp(-np.linalg.norm(centres[:, None] - centres, axis=2) / _TRIP_KM)
    np.fill_diagonal(pull, 0)
    return np.round(homes[:, None] * pull / pull.sum(axis=1, keepdims=True), 1)
