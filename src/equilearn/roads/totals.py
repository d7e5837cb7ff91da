"""Sums over a network's links, as both solutions and learning runs report them."""

import numpy as np

from equilearn.engine.kernels import Floats
from equilearn.roads.delay import Delay


def beckmann(delay: Delay, flow: Floats, fixed_cost: Floats) -> Floats:
    """The potential. `flow` and `fixed_cost` are (class, link, ...), in car equivalents."""
    return delay.integral(flow.sum(axis=0).T).sum(axis=-1).T + (flow * fixed_cost).sum(axis=(0, 1))


def relative_gap(paid: Floats, least: Floats) -> Floats:
    """1 - least / paid, which only rounding can make negative. It is 0 where nothing is paid."""
    return np.maximum(paid - least, 0.0) / np.where(paid > 0, paid, 1.0)
