"""What is left of the side streets and of the avoided link types once links have been removed.

A name that matches no link is refused as a mistake, unless it is a scheme that took those links.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from equilearn.roads.model.link_values import plain_label
from equilearn.roads.model.network import Network
from equilearn.roads.model.side_streets import Avoided, LinkSelection
from equilearn.roads.schemes.matching import same_links


@dataclass(frozen=True, eq=False)
class _ChosenEarlier:
    """The links that were `chosen` on an `earlier` network, as far as they still exist."""

    earlier: Network
    chosen: np.ndarray

    def mask(self, network: Network) -> np.ndarray:
        position = same_links(network, self.earlier.links, *self.earlier.ends)
        return np.isin(np.arange(len(network.links)), position[self.chosen])


def remaining_streets(
    streets: LinkSelection | None, network: Network, kept: np.ndarray
) -> LinkSelection | None:
    """Return the choice of `streets` for the `kept` links of a network."""
    if streets is None or kept[chosen := streets.mask(network)].all():
        return streets
    return _ChosenEarlier(network, chosen)


def link_types(network: Network) -> set[str]:
    """Return the types that the links have, in the form in which names are matched."""
    types = () if network.link_type is None else pd.unique(network.link_type)
    return set(map(plain_label, types))


def without_types(avoid: Avoided | None, types: Collection[str]) -> Avoided | None:
    """Return the multiples of `avoid`, except those for these `link_types`."""
    return avoid and {kind: f for kind, f in avoid.items() if plain_label(kind) not in types}
