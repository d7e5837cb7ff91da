"""Preloads: fixed flows, such as buses, that add to the delay and are not assigned.

With a preload p, a link that carries the assigned flow x takes the time t(x + p). That is again a
delay function of x, so whatever solves or plays needs to know nothing of preloads. Its marginal
time t(x + p) + x t'(x + p) counts the delay to assigned traffic, and not that to the preload.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from equilearn._util.types import Floats
from equilearn.roads.model.delays.base import Delay
from equilearn.roads.model.delays.custom import CustomDelay
from equilearn.roads.model.delays.kernels import DelayArrays, update_preloaded_times, update_times
from equilearn.roads.model.delays.shapes import shifted


def with_preload(delay: Any, preload: Floats) -> Delay:
    """Return the time as a function of the assigned flow. `delay` has a value for each link."""
    if not preload.any():
        return delay
    if delay.kernel is update_times:
        return _Preloaded(delay, preload)
    load, slope = preload / delay.capacity, getattr(delay, "slope", None)
    shape = shifted(delay.shape, load)
    return CustomDelay(shape, delay.free_time, delay.capacity, slope and shifted(slope, load))


@dataclass(frozen=True, eq=False, repr=False)
class _Preloaded(Delay):
    """A built-in delay function under a preload or, with `is_marginal`, its marginal delay."""

    base: Delay
    preload: Floats
    is_marginal: bool = False

    @cached_property
    def table(self) -> Floats:
        delays = [self.base, self.base.marginal()] if self.is_marginal else [self.base]
        return np.concatenate([np.c_[delay.table, self.preload] for delay in delays])

    @property
    def kernel(self) -> Callable[[DelayArrays, int], None]:
        return update_preloaded_times

    def marginal(self) -> Delay:
        return replace(self, is_marginal=True)

    def check_up_to(self, flow: Floats, ids: np.ndarray) -> None:
        self.base.check_up_to(flow + self.preload, ids)

    def check_convex(self, most: float, ids: np.ndarray) -> None:
        self.base.check_convex(most + self.preload.max(), ids)

    def integral(self, flow: Floats) -> Floats:
        if self.is_marginal:
            return flow * self.base.evaluate((flow + self.preload).T)[0].T
        return self.base.integral(flow + self.preload) - self.base.integral(self.preload)

    def _fitted(self, flow: Floats) -> Self:
        self.base._fitted(flow)  # refuses flows on other links
        return self
