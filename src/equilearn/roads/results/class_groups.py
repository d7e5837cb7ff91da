"""Which group of drivers each user class of a result belongs to."""

import numpy as np
import pandas as pd
import xarray as xr

from equilearn._util.types import Floats


class ClassGroups:
    """Sums by group. In a solution without groups, each class is a group of its own."""

    def __init__(self, data: xr.Dataset) -> None:
        if "group" in data.dims:
            labels = data["group"].values.repeat(data.sizes["class"] // data.sizes["group"])
        else:
            labels = data["class_group" if "class_group" in data else "class"].values
        self.group, self.names = pd.factorize(labels)

    def total(self, values: Floats) -> Floats:
        """Sum a first axis of user classes into one of groups."""
        return np.array([values[self.group == g].sum(axis=0) for g in range(len(self.names))])


def class_trips(data: xr.Dataset, weight: Floats | float = 1.0) -> np.ndarray:
    """Sum the trips on the routes of each user class, each times its route's `weight`."""
    user_class = data["pair_class"].values[data["route_pair"].values]
    return np.bincount(user_class, data["route_flow"].values * weight, data.sizes["class"])
