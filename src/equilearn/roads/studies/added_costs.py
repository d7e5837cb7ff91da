"""Adding costs to roads, beyond those that their classes and their network state."""

import copy

from equilearn._util.types import Floats
from equilearn.roads.model.roads import Roads


def with_costs(roads: Roads, paid: Floats, believed: Floats | float = 0.0) -> Roads:
    """Return the roads with further costs by (class, link), which are paid or only believed."""
    dearer = copy.copy(roads)
    vars(dearer).pop("fingerprint", None)
    dearer.fixed_cost, dearer.bias = roads.fixed_cost + paid + believed, roads.bias + believed
    return dearer
