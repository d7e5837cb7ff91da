"""The links among which a search chooses."""

import numpy as np
import pandas as pd

from equilearn._util.errors import InputError, at_key, check_count
from equilearn._util.types import Floats
from equilearn._util.words import counted
from equilearn.roads.model.network import Network
from equilearn.roads.results.solution import Solution
from equilearn.roads.schemes.selection import LinkChoice, as_links
from equilearn.roads.studies.searches.trials import Choice


class Candidates:
    """Each candidate is one direction of a link. Links that share both id and direction are one.

    Attributes:
        labels: What names each candidate.
        first: The position of each candidate's first link.
        matrix: By (link, candidate), 1 for each link of a candidate.
    """

    def __init__(self, network: Network, among: LinkChoice | None, wanted: int) -> None:
        from scipy.sparse import csc_array

        check_count("links", wanted)
        with at_key("candidates"):
            allowed = ~_connectors(network) if among is None else as_links(among).mask(network)
        named = pd.factorize(network.labels)[0]
        links = np.flatnonzero(np.isin(named, named[allowed]))
        number, self.labels = pd.factorize(network.labels[links])
        if wanted > len(self.labels):
            raise InputError(
                f"links is {wanted:,}, which is more than the {counted(len(self), 'candidate')}. "
                "Ask for fewer links, or give more candidates."
            )
        self.first = links[np.unique(number, return_index=True)[1]]
        shape = len(network.links), len(self.labels)
        self.matrix: csc_array = csc_array((np.ones(len(links)), (links, number)), shape)
        self._network = network

    def __len__(self) -> int:
        return len(self.labels)

    def by_link(self, choice: Choice) -> Floats:
        """Return the amount that a choice puts on each link."""
        amounts = np.zeros(len(self))
        amounts[list(choice)] = list(choice.values())
        return self.matrix @ amounts

    def sums(self, by_link: Floats) -> Floats:
        """Sum a value over the links of each candidate."""
        return by_link @ self.matrix

    def table(self, choice: Choice, base: Solution, changed: Solution) -> pd.DataFrame:
        """Tabulate a choice, with its links' flows without and with it."""
        chosen, (tail, head) = list(choice), self._network.ends
        first = self.first[chosen]
        facts = {"link": self.labels[chosen], "from": tail[first], "to": head[first]}
        sides = {"base_flow": base, "flow": changed}
        flows = {name: self.sums(side.data["flow"].values)[chosen] for name, side in sides.items()}
        return pd.DataFrame(facts | {"add": np.array(list(choice.values()), float)} | flows)


def _connectors(network: Network) -> np.ndarray:
    """Mark the connectors, and the links that end at a zone which is closed to through traffic.

    Where most links end at such zones, as in a small example, those links are the roads.
    """
    centroid = ~network.through & (network.zone_of >= 0)
    at_centroid = centroid[network.tail] | centroid[network.head]
    return network.connector | (at_centroid & (at_centroid.mean() <= 0.5))
