"""User-written delay shapes: the kernel that calls a shape, and the checks on it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from equilearn._numba.kernels import is_compiled, objmode, uncached
from equilearn._util.errors import InputError
from equilearn._util.types import Floats
from equilearn.roads.model.delays.kernels import FREE_TIME, PER_CAPACITY, DelayArrays

#: A function of (load, link): of arrays if it is NumPy's, and of single values if it is compiled.
ShapeFunction = Callable[[Any, Any], Any]
#: `Delay.evaluate`, from flows to times and slopes.
Evaluate = Callable[[Floats], tuple[Floats, Floats]]

#: Each link's function is tried at this many flows, or at four times as many for convexity.
_SAMPLES = 64
#: Values that come from finite differences are good to about this share.
_ROUNDING = 1e-6
#: A given slope may put the marginal time off by this share, which is far above that rounding.
_SLOPE_ERROR = 1e-4
#: A finite difference has the step _DIFFERENCE x (load + _LOAD_OFFSET), which is above 0 even on an
#: empty link.
_DIFFERENCE, _LOAD_OFFSET = 1e-5, 1e-3


class Shape:
    """A shape and its derivative. Functions built from them are compiled if they both are."""

    def __init__(self, value: ShapeFunction, slope: ShapeFunction | None) -> None:
        self._compiled = is_compiled(value) and (slope is None or is_compiled(slope))
        if not self._compiled:
            value, slope = _on_copies(value), slope and _on_copies(slope)

        def difference(load: Any, link: Any) -> Any:
            # A one-sided difference of second order, since a shape need not exist below 0.
            h = _DIFFERENCE * (load + _LOAD_OFFSET)
            near, far = value(load + h, link), value(load + 2 * h, link)
            return (4 * near - 3 * value(load, link) - far) / (2 * h)

        self._value, self._slope = value, slope or self._compile(difference)

    def marginal(self) -> ShapeFunction:
        """Return the shape d(load x shape)/d(load)."""
        value, slope = self._value, self._slope
        return self._compile(lambda load, link: value(load, link) + load * slope(load, link))

    def kernel(self) -> Callable[[DelayArrays, int], None]:
        """Build the counterpart of `kernels.update_times` for this shape."""
        shape, derivative = self._value, self._slope

        def fill(table: Floats, links: Any, flow: Floats, time: Floats, slope: Floats) -> None:
            free, per = table[links, FREE_TIME], table[links, PER_CAPACITY]
            for r in range(flow.shape[1]):
                load = np.maximum(flow[links, r], 0.0) * per
                time[links, r] = free * shape(load, links)
                slope[links, r] = free * per * np.maximum(derivative(load, links), 0.0)

        fill_one = self._compile(fill)

        def link_by_link(state: DelayArrays, t: int) -> None:
            for link in state.links[: state.how_many[0]]:
                fill_one(state.table, link, state.flow, state.time, state.slope)

        def in_python(state: DelayArrays, t: int) -> None:
            table, links = state.table, state.links[: state.how_many[0]]
            flow, time, slope = state.flow, state.time, state.slope
            with objmode():
                fill(table, links, flow, time, slope)

        return uncached(link_by_link) if self._compiled else uncached(in_python, nogil=False)

    def _compile(self, function: Any) -> Any:
        return uncached(function) if self._compiled else function


def shifted(function: ShapeFunction, load: Floats) -> ShapeFunction:
    """Return a shape or its slope, as it is when each link already has this load."""

    def on_top(added: Any, link: Any) -> Any:
        return function(added + load[link], link)

    return uncached(on_top) if is_compiled(function) else on_top


def _on_copies(function: ShapeFunction) -> ShapeFunction:
    """Wrap a user's function so that it gets copies, in case it changes its arguments in place."""
    return lambda load, link: function(load.copy(), link.copy())


def check_rising(evaluate: Evaluate, flow: Floats, ids: np.ndarray, check_slope: bool) -> None:
    """Refuse a time that falls between no flow and `flow`, or a slope that does not match it."""
    flows = np.outer(flow, np.linspace(0, 1, _SAMPLES))
    with np.errstate(all="ignore"):
        time, slope = evaluate(flows)
        falls = _falls(time)
    _refuse(falls, flows, ids, "shape falls or is infinite", "Give one that only rises.")
    if check_slope:
        rise = evaluate(flows * (1 + _ROUNDING))[0] - time
        off = np.abs(slope * flows - rise / _ROUNDING) > _SLOPE_ERROR * (time + slope * flows)
        # At a kink the two may differ, but not at two flows in a row.
        wrong = off[:, 1:] & off[:, :-1]
        _refuse(wrong, flows, ids, "slope is not its shape's", "Correct it, or leave it out.")


def check_convex(evaluate: Evaluate, capacity: Floats, most: float, ids: np.ndarray) -> None:
    """Refuse a marginal time that falls between no flow and a flow of `most`."""
    capacity = np.where(np.isinf(capacity), most, capacity)
    # Loads lie closest together below a few times the capacity, where shapes bend.
    loads = np.expm1(np.outer(np.log1p(most / capacity), np.linspace(0, 1, 4 * _SAMPLES)))
    flows = loads * np.reshape(capacity, (-1, 1))
    with np.errstate(all="ignore"):
        time, slope = evaluate(flows)
        # Ignore flows past a fall in the time, as at a pole. `check_rising` refuses answers there.
        wrong = _falls(time + flows * slope) & ~np.logical_or.accumulate(_falls(time), axis=1)
    cure = "A system optimum needs load x shape to be convex, which it is not under a cap."
    _refuse(wrong, flows, ids, "marginal time falls", cure)


def _falls(values: Floats) -> np.ndarray:
    """For values by (link, flow), whether the next one is lower or not finite."""
    return ~(np.diff(values) >= -_ROUNDING * np.abs(values[:, :-1])) | np.isinf(values[:, 1:])


def _refuse(wrong: np.ndarray, flows: Floats, ids: np.ndarray, fault: str, cure: str) -> None:
    if wrong.any():
        link, sample = np.argwhere(wrong)[0]
        raise InputError(
            f"On link {ids[link]} the delay's {fault}, near a flow of {flows[link, sample]:.3g}. "
            f"{cure}"
        )
