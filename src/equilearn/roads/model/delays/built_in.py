"""The built-in volume-delay functions, whose formulas are compiled in kernels.py."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np

from equilearn._util.arguments import checked
from equilearn._util.arrays import numbers, rows
from equilearn._util.errors import InputError
from equilearn._util.immutable import read_only
from equilearn._util.types import Floats
from equilearn.roads.model.delays.base import COMMON_LIMITS, Delay, PerLink
from equilearn.roads.model.delays.kernels import (
    KIND_BPR,
    KIND_CONICAL,
    KIND_CONICAL_MARGINAL,
    KIND_POLYNOMIAL,
    QUARTIC_TERMS,
    DelayArrays,
    delay_table,
    update_times,
)
from equilearn.roads.model.ids import IdArray
from equilearn.roads.model.link_values import refuse


class _BuiltIn(Delay):
    """A delay whose formula is in kernels.py, and whose `table` says which."""

    def __init_subclass__(cls) -> None:
        if ignored := {"shape", "slope"} & set(dir(cls)):
            raise InputError(
                f"{cls.__name__} defines {min(ignored)}, which the compiled formula of its base "
                "class would ignore. Subclass Delay instead."
            )

    @property
    def kernel(self) -> Callable[[DelayArrays, int], None]:
        return update_times


@checked
@dataclass(frozen=True, eq=False, repr=False)
class BPR(_BuiltIn):
    """The function of the Bureau of Public Roads (1964): time = free_time (1 + b load^power).

    The load is flow / capacity. Each argument is one number for all links, or one for each.

    Args:
        free_time: The time on an empty link.
        capacity: The flow at which the load is 1.
        b: The share by which the time has risen at capacity.
        power: How steeply the time rises with the load.
    """

    free_time: PerLink
    capacity: PerLink
    b: PerLink = 0.15
    power: PerLink = 4.0
    limits: ClassVar = COMMON_LIMITS | {"b": (0, True), "power": (0, True)}

    @cached_property
    def table(self) -> Floats:
        return delay_table(KIND_BPR, self.free_time, self.capacity, self.b, self.power)

    def marginal(self) -> Delay:
        return replace(self, b=self.b * (self.power + 1))

    def integral(self, flow: Floats) -> Floats:
        congestion = self.evaluate(flow.T)[0].T - self.free_time
        return flow * (self.free_time + congestion / (self.power + 1))


def _padded(name: str, value: Any) -> Floats:
    """Rows of coefficients, made equally long by zeros."""
    if isinstance(value, np.ndarray) and value.ndim == 2 and value.shape[1] >= QUARTIC_TERMS:
        return np.asarray(numbers(name, value), float)
    given = rows(name, value)
    padded = np.zeros((len(given), max([QUARTIC_TERMS, *map(len, given)])))
    for link, row in enumerate(given):
        padded[link, : len(row)] = row
    return padded


@checked
@dataclass(frozen=True, eq=False, repr=False)
class Polynomial(_BuiltIn):
    """A polynomial in the load, flow / capacity: time = c₀ + c₁ load + c₂ load² + ...

    Args:
        coefficients: A list for each link, with the constant first. All must be at least 0.
        capacity: The flow at which the load is 1, for all links or for each.
    """

    coefficients: Annotated[Any, _padded]
    capacity: PerLink = 1.0
    limits: ClassVar = {"capacity": (0, False)}

    def for_links(self, ids: IdArray) -> Self:
        padded = self.coefficients.copy()
        if len(padded) != len(ids):
            raise InputError(f"Give a list of coefficients for each of the {len(ids)} link ids.")
        least = np.where(np.isfinite(padded), padded, np.nan).min(axis=1)
        refuse(~(least >= 0), "coefficient", least, ids, "finite and at least 0")
        return replace(super().for_links(ids), coefficients=read_only(padded))

    @cached_property
    def table(self) -> Floats:
        return delay_table(KIND_POLYNOMIAL, 1.0, self.capacity, *self.coefficients.T)

    def marginal(self) -> Delay:
        return replace(self, coefficients=self.coefficients * self._next_powers)

    def integral(self, flow: Floats) -> Floats:
        mean = replace(self, coefficients=self.coefficients / self._next_powers)
        return flow * mean.evaluate(flow.T)[0].T

    @property
    def _next_powers(self) -> np.ndarray:
        return np.arange(1, self.coefficients.shape[1] + 1)


@checked
@dataclass(frozen=True, eq=False, repr=False)
class Conical(_BuiltIn):
    """The conical function of Spiess (1990), which is nearly linear above capacity.

    time = free_time (2 + √(α²(1 − load)² + β²) − α(1 − load) − β)

    The load is flow / capacity, and β = (2α − 1) / (2α − 2). Each argument is one number for all
    links, or one for each.

    Args:
        free_time: The time on an empty link.
        capacity: The flow at which the time has doubled.
        alpha: α, the slope of time / free_time at capacity. It must be above 1.
    """

    free_time: PerLink
    capacity: PerLink
    alpha: PerLink = 4.0
    limits: ClassVar = COMMON_LIMITS | {"alpha": (1, False)}
    _kind: ClassVar = KIND_CONICAL

    @cached_property
    def table(self) -> Floats:
        return delay_table(self._kind, self.free_time, self.capacity, self.alpha)

    def marginal(self) -> Delay:
        return _MarginalConical(self.free_time, self.capacity, self.alpha)


class _MarginalConical(Conical):
    """d(flow x time)/d(flow) of the conical function."""

    _kind: ClassVar = KIND_CONICAL_MARGINAL
