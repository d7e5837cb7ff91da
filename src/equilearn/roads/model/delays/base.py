"""`Delay`, the base class of volume-delay functions, which needs only a shape from a subclass."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

import numpy as np

from equilearn._numba.pointers import Bound
from equilearn._util.arguments import checked
from equilearn._util.arrays import numbers
from equilearn._util.errors import InputError, at_key, check_number
from equilearn._util.types import Floats
from equilearn.roads.model.delays import shapes
from equilearn.roads.model.delays.kernels import (
    KIND_CUSTOM,
    DelayArrays,
    delay_table,
    update_times,
)
from equilearn.roads.model.ids import IdArray
from equilearn.roads.model.link_values import per_link, refuse

#: For `checked`: one number for all links, or one for each.
PerLink = Annotated[Any, numbers]
#: The lower bound of the parameters that most delays have, and whether they may equal it.
COMMON_LIMITS = {"free_time": (0, True), "capacity": (0, False)}


@checked
@dataclass(frozen=True, eq=False)
class Delay:
    """The base class of volume-delay functions: time = free_time x shape(load).

    The load is flow / capacity. Every parameter is one number for all links, or an array with one
    for each. A capacity of `math.inf` is unlimited: the link keeps its time whatever its flow.

    To add a delay function, write a frozen dataclass with the fields `free_time` and `capacity`,
    and a method `shape(load, link)` that does not fall as the load rises. It gets an array of loads
    and one of link positions. A method `slope(load, link)` may give its derivative. The solver, the
    system optimum and the routing game need nothing more:

        @dataclass(frozen=True, eq=False)
        class Exponential(el.Delay):
            free_time: ArrayLike
            capacity: ArrayLike
            rate: ArrayLike = 1.0
            limits = {"rate": (0, True)}

            def shape(self, load, link):
                return np.exp(self.rate[link] * load)

    Attributes:
        limits: The per-link parameters, each with its lower bound and whether it may equal that. A
            network checks them, and spreads a single number over its links. `free_time` and
            `capacity` need no entry.
    """

    _wanted: ClassVar = "a delay function such as BPR"
    limits: ClassVar[dict[str, tuple[float, bool]]] = {}

    def for_links(self, ids: IdArray) -> Self:
        """Return a copy with a checked value of each parameter for each link.

        Args:
            ids: The links' ids, by which an error names a faulty one.
        """
        own, values = {field.name for field in fields(self)}, {}
        limits = {name: limit for name, limit in COMMON_LIMITS.items() if name in own}
        for base in reversed(type(self).__mro__):
            limits |= vars(base).get("limits", {})
        if missing := sorted({"capacity", *limits} - own):
            raise self._incomplete(f"field {missing[0]}")
        for name, (bound, may_touch) in limits.items():
            values[name] = column = per_link(name, getattr(self, name), ids, name == "capacity")
            wrong = column < bound if may_touch else column <= bound
            refuse(wrong, name, column, ids, f"{'at least' if may_touch else 'above'} {bound:g}")
        return replace(self, **values)

    @cached_property
    def table(self) -> Floats:
        """The parameters as `kernel` reads them, with a row for each link."""
        return delay_table(KIND_CUSTOM, self._required("free_time"), self._required("capacity"))

    @cached_property
    def kernel(self) -> Callable[[DelayArrays, int], None]:
        """The compiled function that computes times and slopes from flows."""
        return self._shape.kernel()

    def bind(self, flow: Floats) -> Bound:
        """Tie the kernel to an array of flows, so that compiled code can update their times.

        Args:
            flow: The flows by (link, replicate). The kernel reads this very array at each call.

        Returns:
            A callable whose `state` holds `time` and `slope`. It is set to update all links.
        """
        if flow.ndim != 2:
            raise InputError("flow must have a row for each link, and a column for each replicate.")
        delay = self._fitted(flow)
        links, count = np.arange(len(flow), dtype=np.int32), np.array([len(flow)], np.int32)
        time, slope = np.empty((2, *flow.shape))
        return Bound(self.kernel, DelayArrays(delay.table, links, count, flow, time, slope))

    def marginal(self) -> "Delay":
        """Return the delay d(flow x time)/d(flow), whose equilibrium is the system optimum."""
        free_time, capacity = self._required("free_time"), self._required("capacity")
        return _Marginal(self._shape.marginal(), free_time, capacity, self.evaluate)

    def check_up_to(self, flow: Floats, ids: IdArray) -> None:
        """Refuse a shape that falls, or a slope that is not the shape's derivative.

        Args:
            flow: The flow on each link up to which to check.
            ids: The links' ids, for the error.
        """
        if self.kernel is not update_times:  # the built-in formulas are sound within their limits
            has_slope = getattr(self, "slope", None) is not None
            shapes.check_rising(self.evaluate, flow, ids, has_slope)

    def check_convex(self, most: float, ids: IdArray) -> None:
        """Refuse a shape under which a system optimum may be only a local one.

        Args:
            most: The largest flow that a link can carry, which is that of all trips.
            ids: The links' ids, for the error.
        """
        if self.kernel is not update_times:
            check_number("most", most, above=0)
            shapes.check_convex(self.evaluate, self._required("capacity"), most, ids)

    def evaluate(self, flow: Floats) -> tuple[Floats, Floats]:
        """Compute the links' times.

        Args:
            flow: The flows, with the links on the first axis.

        Returns:
            The times and their derivatives by the flow, both in the shape of `flow`.
        """
        delay = self._fitted(flow)
        update = delay.bind(np.array(flow, float, order="C").reshape(len(flow), -1))
        update(0)
        return update.state.time.reshape(flow.shape), update.state.slope.reshape(flow.shape)

    def integral(self, flow: Floats) -> Floats:
        """Integrate each link's time from no flow to `flow`, as the Beckmann objective does.

        Args:
            flow: The flows, with the links on the last axis.

        Returns:
            The integrals, in the shape of `flow`.
        """
        from scipy.integrate import quad_vec

        def time_at(part: float) -> Floats:
            return self.evaluate(part * flow.T)[0].T * flow

        return quad_vec(time_at, 0, 1, epsrel=1e-13, norm="max", limit=200)[0]

    @cached_property
    def _shape(self) -> shapes.Shape:
        return shapes.Shape(self._required("shape"), getattr(self, "slope", None))

    def _required(self, name: str) -> Any:
        if not hasattr(self, name):
            raise self._incomplete(name)
        return getattr(self, name)

    def _incomplete(self, lacking: str) -> InputError:
        return InputError(
            f"The delay {type(self).__name__} has no {lacking}. Make it a frozen dataclass with "
            "the fields free_time, capacity and those in its limits, and give it a method "
            "shape(load, link)."
        )

    def _fitted(self, flow: Floats) -> Self:
        """This delay with a value for each link on the first axis of `flow`, as kernels need."""
        if not flow.ndim or not len(flow):
            raise InputError("flow must have a value for each link.")
        values = [getattr(self, field.name) for field in fields(self)]
        if all(callable(v) or v is None or np.shape(v)[:1] == flow.shape[:1] for v in values):
            return self
        with at_key(f"flow has {len(flow):,} links"):
            return self.for_links(np.arange(1, len(flow) + 1))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(field.name for field in fields(self))})"


@dataclass(frozen=True, eq=False, repr=False)
class _Marginal(Delay):
    """The marginal delay of a delay function that is given by its shape."""

    shape: shapes.ShapeFunction
    free_time: PerLink
    capacity: PerLink
    original: shapes.Evaluate

    def integral(self, flow: Floats) -> Floats:
        return flow * self.original(flow.T)[0].T
