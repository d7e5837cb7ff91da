"""Adding costs to roads, beyond those that their classes and their network state."""

import copy

import numpy as np

from equilearn._util.types import Floats
from equilearn.roads.model.roads import Roads


def with_costs(roads: Roads, paid: Floats | float, believed: Floats | float = 0.0) -> Roads:
    """Return the roads with further costs by (class, link), which are paid or only believed."""
    dearer = copy.copy(roads)
    vars(dearer).pop("fingerprint", None)
    dearer.fixed_cost, dearer.bias = roads.fixed_cost + paid + believed, roads.bias + believed
    return dearer


def with_costs_of(roads: Roads, changed: Roads) -> Roads:
    """Return roads that were `changed` or split, with any costs that had been added before."""
    groups = len(changed.classes) // len(roads.classes)
    return with_costs(changed, np.tile(roads.fixed_cost, (groups, 1)) - changed.fixed_cost)
