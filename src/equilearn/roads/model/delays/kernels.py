"""The compiled formulas of the built-in delay functions.

One kernel, `update_times`, serves them all, so that it compiles once. It reads a table with a row
for each link, whose first column says which formula applies.

A new delay function needs nothing here: subclass `Delay` with a `shape`. To give it a compiled
formula instead, follow `Conical`:

1. Here, write the shape and its derivative, and the same for the marginal shape
   d(load x shape)/d(load), which the system optimum needs. Give each a kind and a branch of
   `_shape`.
2. In built_in.py, subclass `_BuiltIn` with a `table` of that kind, and a `marginal` that returns
   the delay of the marginal kind.

The tests check the slope, marginal and integral of every public delay.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from equilearn._numba.kernels import inner, lean, view
from equilearn._util.types import Floats, Ints


class DelayArrays(NamedTuple):
    """The arrays of a delay's kernel, which updates `time` and `slope` on some of the links."""

    table: Floats  # `Delay.table`
    links: Ints  # the positions of the links to update ...
    how_many: Ints  # (1,) ... of which only this many count
    flow: Floats  # (links, replicates), as are the next two
    time: Floats
    slope: Floats  # d(time)/d(flow)


# The columns of a delay's table. The shape's own parameters follow from SHAPE on.
KIND, FREE_TIME, PER_CAPACITY, SHAPE = range(4)
KIND_BPR, KIND_POLYNOMIAL, KIND_CONICAL, KIND_CONICAL_MARGINAL = range(4)
#: The kind of a delay that brings its own kernel.
KIND_CUSTOM = -1
#: Polynomials are padded to at least this many coefficients, for which the loop is unrolled.
QUARTIC_TERMS = 5
#: The kernel reads at least this many of a shape's parameters, whatever its kind.
_FEWEST_PARAMETERS = 2
#: This floor on the load keeps BPR's slope finite on an empty link, for powers below 1.
_MIN_LOAD = 1e-30


@inner
def _bpr(load: float, b: float, power: float) -> tuple[float, float]:
    """Return the shape 1 + b load^power, and its derivative."""
    lower = load * load * load if power == 4 else max(load, _MIN_LOAD) ** (power - 1)
    return 1 + b * lower * load, b * power * lower


@inner
def _horner(load: float, table: Floats, link: int, terms: int) -> tuple[float, float]:
    """Return a link's polynomial and its derivative, by Horner's scheme."""
    value = slope = 0.0
    for k in range(terms - 1, -1, -1):
        slope = slope * load + value
        value = value * load + table[link, SHAPE + k]
    return value, slope


@inner
def _conical(load: float, alpha: float, marginal: bool) -> tuple[float, float]:
    """Return the conical shape, or with `marginal` d(load x shape)/d(load), and its derivative."""
    beta, spare = (2 * alpha - 1) / (2 * alpha - 2), alpha * (1 - load)
    root = np.sqrt(spare * spare + beta * beta)
    value, slope = 2 + root - spare - beta, alpha * (1 - spare / root)
    if marginal:
        return value + load * slope, 2 * slope + load * (alpha * beta) ** 2 / root**3
    return value, slope


@view  # pasted into its callers, which makes `update_times` a seventh faster than `inner` does
def _shape(
    kind: float, load: float, first: float, second: float, table: Floats, row: int, terms: int
) -> tuple[float, float]:
    """Return the shape of this kind and its derivative. `first` and `second` are in its row."""
    if kind == KIND_BPR:
        is_constant = first == 0 or second == 0
        value, rise = (1 + first, 0.0) if is_constant else _bpr(load, first, second)
    elif kind == KIND_POLYNOMIAL:
        value, rise = _horner(load, table, row, terms)
    elif kind == KIND_CONICAL:
        value, rise = _conical(load, first, False)
    elif kind == KIND_CONICAL_MARGINAL:
        value, rise = _conical(load, first, True)
    else:
        value = rise = np.nan
    return value, rise


@inner
def _evaluate_link(table: Floats, link: int, flow: Floats, time: Floats, slope: Floats) -> None:
    kind, free, per = table[link, KIND], table[link, FREE_TIME], table[link, PER_CAPACITY]
    first, second, terms = table[link, SHAPE], table[link, SHAPE + 1], table.shape[1] - SHAPE
    # A known number of terms lets this loop vectorise.
    if kind == KIND_POLYNOMIAL and terms == QUARTIC_TERMS:
        for r in range(flow.shape[1]):
            value, rise = _horner(max(flow[link, r], 0.0) * per, table, link, QUARTIC_TERMS)
            time[link, r], slope[link, r] = free * value, free * per * rise
        return
    for r in range(flow.shape[1]):
        load = max(flow[link, r], 0.0) * per
        value, rise = _shape(kind, load, first, second, table, link, terms)
        time[link, r], slope[link, r] = free * value, free * per * rise


@lean
def update_times(state: DelayArrays, t: int) -> None:
    """Compute the time and its slope on the listed links, from their flows."""
    table, links, flow, time, slope = state.table, state.links, state.flow, state.time, state.slope
    for i in range(state.how_many[0]):
        _evaluate_link(table, links[i], flow, time, slope)


@inner
def _time_at(table: Floats, row: int, total: float) -> tuple[float, float]:
    """Return the time and its slope at a total flow, from a table with a column of preloads."""
    kind, free, per = table[row, KIND], table[row, FREE_TIME], table[row, PER_CAPACITY]
    first, second, terms = table[row, SHAPE], table[row, SHAPE + 1], table.shape[1] - SHAPE - 1
    value, rise = _shape(kind, total * per, first, second, table, row, terms)
    return free * value, free * per * rise


@lean
def update_preloaded_times(state: DelayArrays, t: int) -> None:
    """Do as `update_times` does, with each link's preload in a last column of the table.

    For marginal times, the table goes on with a row of the marginal delay for each link.
    """
    table, flow, count = state.table, state.flow, len(state.flow)
    for i in range(state.how_many[0]):
        link = state.links[i]
        for r in range(flow.shape[1]):
            own = max(flow[link, r], 0.0)
            total = own + table[link, table.shape[1] - 1]
            time, slope = _time_at(table, link, total)
            if len(table) > count:
                # The slope is 2t' + own t''. That of the marginal delay is 2t' + total t''.
                share, whole = own / total if own else 0.0, _time_at(table, count + link, total)[1]
                time, slope = time + own * slope, 2 * slope * (1 - share) + share * whole
            state.time[link, r], state.slope[link, r] = time, slope


def delay_table(kind: int, free_time: ArrayLike, capacity: ArrayLike, *shape: ArrayLike) -> Floats:
    """Lay out a delay's parameters as its kernel reads them, with a row for each link."""
    padded = *shape, *[0.0] * (_FEWEST_PARAMETERS - len(shape))
    columns = np.broadcast_arrays(kind, free_time, 1 / np.asarray(capacity, float), *padded)
    return np.stack(columns, axis=1).astype(float)
