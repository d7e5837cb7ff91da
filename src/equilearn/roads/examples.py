"""Example networks that need no file. `EXAMPLES[name]()` builds one as `Roads`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from equilearn.roads.model.delays.built_in import BPR, Polynomial
from equilearn.roads.model.demand import Demand
from equilearn.roads.model.generated_city import city
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads


def _small(
    name: str,
    links: str,
    costs: list[Any],
    pairs: str,
    trips: float,
    xy: list[Any],
    scale: float = 1,
) -> Roads:
    """Build a small network with polynomial `costs`, and the same `trips` for each pair.

    `links` and `pairs` give each node as one digit: "13 14" is from 1 to 3, and from 1 to 4.
    """
    (tail, head), (origin, destination) = (
        np.array([list(map(int, word)) for word in words.split()]).T for words in (links, pairs)
    )
    delay = Polynomial([scale * np.array(cost) for cost in costs])
    places = dict(zip(np.union1d(tail, head).tolist(), xy, strict=True))
    network = Network(tail, head, delay, coordinates=places, name=name)
    return Roads(network, Demand(origin, destination, np.full(len(origin), trips)))


def _corridor() -> Roads:
    """A freeway of 20 minutes beside an arterial of 30."""
    network = Network(
        [1, 1],
        [2, 2],
        BPR([20, 30], [4000, 3000]),
        link_type=["freeway", "arterial"],
        coordinates={1: (0, 0), 2: (1, 0)},
        name="corridor",
        time_unit="min",
    )
    return Roads(network, Demand([1], [2], [7000]))


#: The node coordinates of "strongly-convex" and "affine".
_TWO_PAIRS_COORDINATES = [(0, 2), (3, 2), (0, 0), (3, 0), (1, 1), (2, 1.3), (2, 0.7)]

#: For each name, a function that builds the roads.
EXAMPLES: dict[str, Callable[[], Roads]] = {
    "city": city,
    "corridor": _corridor,
    # The paradox of Braess (1968): the link from 3 to 4 makes every trip slower.
    "braess": partial(
        _small,
        "braess",
        "13 14 32 34 42",
        [[0, 10], [50, 1], [50, 1], [10, 1], [0, 10]],
        "12",
        6,
        [(0, 1), (3, 1), (1.5, 2), (1.5, 0)],
    ),
    # Two OD pairs that share links. Its potential is strongly convex in the route shares.
    "strongly-convex": partial(
        _small,
        "strongly-convex",
        "01 04 23 24 45 46 51 53 61 63",
        [
            [2.5, 0, 1],
            [0, 1 / 2],
            [1, 1],
            [0.5],
            [0, 0, 3],
            [0, 0, 0, 1],
            [0, 1 / 3],
            [0, 1 / 4],
            [0, 0, 1 / 2],
            [0, 1],
        ],
        "01 23",
        1,
        _TWO_PAIRS_COORDINATES,
        scale=0.7,
    ),
    # Its potential is convex but not strongly so, and learning converges more slowly.
    "weakly-convex": partial(
        _small,
        "weakly-convex",
        "02 12 13 23 24 34",
        [[0.1], [0, 1 / 2], [0, 1], [0, 1 / 2], [0, 0, 1], [0, 1 / 2]],
        "04 14",
        1,
        [(0, 1), (0, 0), (1, 1), (1, 0), (2, 0.5)],
    ),
    # Two OD pairs whose link costs are linear in the flow.
    "affine": partial(
        _small,
        "affine",
        "01 04 05 23 24 45 43 51 53",
        [[2, 1], [0, 1 / 2], [0, 1], [1, 1], [0.5], [0, 3], [0, 1], [0, 1 / 3], [0, 1 / 4]],
        "01 23",
        1,
        _TWO_PAIRS_COORDINATES[:6],
    ),
    # Three pairs of parallel links in a row.
    "parallel": partial(
        _small,
        "parallel",
        "01 01 12 12 23 23",
        [[0.2], [0, 1], [0.6], [0, 1], [0.1], [0, 1]],
        "03",
        1,
        [(0, 0), (1, 0), (2, 0), (3, 0)],
    ),
}
