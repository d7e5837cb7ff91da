"""Routes as the variables of a result, and back into a pool for a warm start."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import xarray as xr

from equilearn.engine.errors import InputError
from equilearn.engine.game import Variables
from equilearn.engine.kernels import Floats
from equilearn.roads.atlas import Atlas
from equilearn.roads.network import Network, positions
from equilearn.roads.pool import RoutePool, with_room
from equilearn.roads.tree import Steps, route_sums


def store_routes(pool: RoutePool) -> Variables:
    """The pairs and their routes. Route flows are in vehicles, and `pair_class` is a position."""
    atlas, pairs = pool.atlas, pool.atlas.pairs
    steps, zones = with_room(pool.steps, pool.steps.size), atlas.network.zones
    used = stretch_positions(pool.routes.start, pool.routes.size)
    pair, flow = pool.routes.pair[used], pool.routes.flow[used]
    if (atlas.car_equivalents != 1).any():
        flow /= atlas.car_equivalents[pairs.traffic[pair]]
    return {
        "pair_class": (("pair",), pairs.traffic),
        "pair_origin": (("pair",), zones[pairs.origin]),
        "pair_destination": (("pair",), zones[pairs.destination]),
        "source_steps": (("source",), steps.size),
        "source_routes": (("source",), pool.routes.size),
        "step_parent": (("step",), steps.parent),
        "step_link": (("step",), steps.link),
        "route_end": (("route",), pool.routes.end[used]),
        "route_pair": (("route",), pair),
        "route_flow": (("route",), flow),
    }


def stretch_positions(start: np.ndarray, size: np.ndarray) -> np.ndarray:
    """start[0], ..., start[0] + size[0] - 1, start[1], ..."""
    before = np.cumsum(size) - size
    return np.repeat(start[: len(size)] - before, size) + np.arange(size.sum())


class StoredRoutes:
    """The routes of a result. They may come from a file, so they are checked before any kernel."""

    def __init__(self, data: xr.Dataset) -> None:
        if "route_flow" not in data:
            raise InputError("This result holds no routes: it is not one of a road network.")
        self.data, self.flow = data, data["route_flow"].values
        self.end, self.pair, parent, link = (
            data[name].values.astype(np.uint32, copy=False)
            for name in ("route_end", "route_pair", "step_parent", "step_link")
        )
        size, self.size = (data[f"source_{n}"].values.astype(np.int64) for n in ("steps", "routes"))
        self.steps = Steps(np.r_[0, np.cumsum(size)], size, parent, link)
        self.start = np.r_[0, np.cumsum(self.size)]
        sound = (
            size.min() > 0 <= self.size.min()
            and (self.steps.start[-1], self.start[-1]) == (len(parent), len(self.end))
            and link.max() < data.sizes["link"]
            and (self.pair < data.sizes["pair"]).all()
            and (np.maximum.reduceat(parent, self.steps.start[:-1]) < size).all()
            and (self.end < np.repeat(size, self.size)).all()
        )
        if not sound:
            raise InputError("The routes in this result are damaged.")

    def sums(self, value: np.ndarray) -> np.ndarray:
        """The sum of a value per link over each route."""
        return route_sums(self.steps, self.start, self.end, np.array(value))

    def mean_by_pair(self, value: Floats) -> Floats:
        """The mean over each pair's trips of a value per route."""
        pairs = self.data.sizes["pair"]
        with np.errstate(invalid="ignore"):
            total = np.bincount(self.pair, self.flow * value, pairs)
            return total / np.bincount(self.pair, self.flow, pairs)


def restore_routes(pool: RoutePool, data: xr.Dataset, names: Sequence[str]) -> None:
    """Fill a new pool with a result's routes, for the pairs that both have.

    `names` is the stored class to follow for each of the pool's. Flows still need rescaling.
    """
    stored, atlas = StoredRoutes(data), pool.atlas
    check_links(atlas.network, data)
    stored_pair = _match_pairs(atlas, data, names)
    # All pairs of a source match pairs of one stored source, if any.
    source_of_pair = np.full(data.sizes["pair"] + 1, -1)
    source_of_pair[stored.pair] = np.repeat(np.arange(len(stored.size)), stored.size)
    first_pair = atlas.layout.first_pair
    source = np.maximum.reduceat(source_of_pair[stored_pair], first_pair[:-1])
    size = np.where(source >= 0, stored.steps.size[source], 1)
    steps = stored.steps._replace(start=stored.steps.start[source.clip(0)], size=size)
    pool.steps = with_room(steps._replace(start=np.r_[steps.start, 0]), size * 3 // 2 + 200)

    used = np.flatnonzero(stored.flow > 0)
    used = used[np.argsort(stored.pair[used], kind="stable")]
    counts = np.bincount(stored.pair[used], minlength=data.sizes["pair"] + 1)
    taken = used[stretch_positions((np.cumsum(counts) - counts)[stored_pair], counts[stored_pair])]
    pair = np.repeat(np.arange(len(stored_pair), dtype=np.uint32), counts[stored_pair])
    size = np.add.reduceat(counts[stored_pair], first_pair[:-1])
    routes = pool.routes._replace(
        start=np.r_[0, np.cumsum(size)],
        size=size,
        end=stored.end[taken],
        pair=pair,
        flow=stored.flow[taken],
        cost=np.zeros(len(taken)),
        key=stored.sums(atlas.layout.key)[taken],
        row=np.full(len(taken), -1, np.int32),
    )
    pool.routes = with_room(routes, size + 2 * np.diff(first_pair) + 8)
    pool.rescale()


def check_links(network: Network, data: xr.Dataset) -> None:
    """Refuse a result that is not one on this network's links."""
    for name, nodes in ("from", network.tail), ("to", network.head):
        if name not in data or not np.array_equal(
            positions(network.nodes, data[name].values), nodes
        ):
            raise InputError(
                f"The earlier result has other links than {network.name}. It can differ in demand, "
                "delays and tolls, but must have the same links in the same order."
            )


def _match_pairs(atlas: Atlas, data: xr.Dataset, names: Sequence[str]) -> np.ndarray:
    """The stored pair for each of the atlas's, or -1."""
    zones, pairs, count = atlas.network.zones, atlas.pairs, len(atlas.network.zones) + 1
    stored_names = list(data["class"].values)
    follows = np.array([stored_names.index(n) if n in stored_names else 0 for n in names])
    origin, destination = (
        positions(zones, data[f"pair_{e}"].values) for e in ("origin", "destination")
    )
    known = np.flatnonzero((origin >= 0) & (destination >= 0))
    theirs = (data["pair_class"].values.astype(np.int64) * count + origin) * count + destination
    ours = (follows[pairs.traffic] * count + pairs.origin) * count + pairs.destination
    return np.r_[known, -1][pd.Index(theirs[known]).get_indexer(ours)]
