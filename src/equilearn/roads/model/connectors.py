"""Telling centroid connectors from roads, also in files that do not mark them, such as TNTP's."""

import numpy as np

from equilearn.roads.model.network import Network


def evident_connectors(network: Network, streets: np.ndarray | None = None) -> np.ndarray:
    """Mark the connectors: the links that are marked so, take no time, or end at a closed zone.

    A link among the `streets` is a road even if it ends at a zone which routes may not pass.
    """
    centroid = ~network.through & (network.zone_of >= 0)
    at_centroid = centroid[network.tail] | centroid[network.head]
    if streets is not None:
        at_centroid &= ~streets
    free_time = network.delay.evaluate(np.zeros(len(network.links)))[0]
    return network.connector | (free_time == 0) | at_centroid
