"""The signals' part in a solve: their best response to the flows.

Whenever the solver makes all link times exact, each signal first takes the split that makes its
delay least. Both of the solver's methods therefore work on times that are a function of the flows
alone, and the joint equilibrium is the user equilibrium under that function.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from equilearn._numba.kernels import inner, lean
from equilearn._numba.pointers import Bound, call
from equilearn._util.errors import InputError
from equilearn._util.types import Floats, Ints
from equilearn.roads.model.delays.kernels import PER_CAPACITY, DelayArrays, update_times
from equilearn.roads.model.network import Network
from equilearn.roads.model.signals import SignalTable

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: By a signal's position, the shares at which it is held.
Forced = Mapping[int, ArrayLike]

#: A delay's curvature is measured between two flows that differ by this share.
_DIFFERENCE = 1e-6
#: Newton steps can cycle on a delay with a sharp bend. So the longest step allowed shrinks by this
#: factor each time, and after this many it is lost in rounding.
_SHRINK, _MOST_STEPS = 0.9, 330
#: Marginal delays are equalized to this share of the gap, but within these two tolerances.
_OF_GAP, _FINEST, _COARSEST = 0.01, 2e-15, 1e-10
#: This share of a signal's curvature is added to its diagonal, since splits can tie.
_RIDGE = 1e-12


class _Splits(NamedTuple):
    signals: SignalTable
    free: Ints  # the signals that respond
    green: Floats  # (phases,)
    tolerance: float
    preload: Floats  # (links,)
    per_capacity: Floats  # (links,) at the starting splits
    times: DelayArrays  # the solver's, with a table of its own
    update_times: tuple[int, int]
    probe: DelayArrays  # the network's delay, at two nearby flows on each link
    update_probe: tuple[int, int]
    active: Ints  # work space, as are the next two
    approach_green: Floats
    saving: Floats  # (approaches, 2) how fast the delay falls with green, and how fast that falls


@inner
def _probe(state: _Splits, count: int) -> None:
    """Work out the savings on the approaches of the first `count` active signals."""
    signals, probe, listed = state.signals, state.probe, 0
    for s in state.active[:count]:
        first = signals.first_phase[s]
        for a in range(signals.first_approach[s], signals.first_approach[s + 1]):
            link, green = signals.link[a], 0.0
            for k in range(signals.first_phase[s + 1] - first):
                green += signals.serves[a, k] * state.green[first + k]
            flow = max(state.times.flow[link, 0], 0.0) + state.preload[link]
            probe.flow[link, 0] = flow * signals.start_green[a] / green
            probe.flow[link, 1] = probe.flow[link, 0] * (1 + _DIFFERENCE)
            probe.links[listed], state.approach_green[a] = link, green
            listed += 1
    probe.how_many[0] = listed
    call(state.update_probe, 0)
    for s in state.active[:count]:
        for a in range(signals.first_approach[s], signals.first_approach[s + 1]):
            link, start = signals.link[a], signals.start_green[a]
            near = probe.flow[link, 0] ** 2 * probe.slope[link, 0] / start
            far = probe.flow[link, 1] ** 2 * probe.slope[link, 1] / start
            state.saving[a, 0] = near
            state.saving[a, 1] = max(far - near, 0.0) / (_DIFFERENCE * state.approach_green[a])


@inner
def _reset_if_idle(state: _Splits, s: int) -> bool:
    """Put a signal without traffic at its starting split, since any would do. Tell if it moved."""
    signals, moved = state.signals, False
    for a in range(signals.first_approach[s], signals.first_approach[s + 1]):
        if state.probe.flow[signals.link[a], 0] > 0:
            return False
    for phase in range(signals.first_phase[s], signals.first_phase[s + 1]):
        moved |= state.green[phase] != signals.start[phase]
        state.green[phase] = signals.start[phase]
    return moved


@inner
def _improve(state: _Splits, s: int, reach: float) -> bool:
    """Move green from the phase that needs it least to the one that needs it most, if worthwhile.

    The step is Newton's on the logarithm of the ratio of their marginal delays.
    """
    signals, green, saving = state.signals, state.green, state.saving
    first, approaches = signals.first_phase[s], signals.first_approach[s : s + 2]
    to, source, highest, lowest = 0, 0, 0.0, np.inf
    for k in range(signals.first_phase[s + 1] - first):
        marginal = 0.0
        for a in range(approaches[0], approaches[1]):
            marginal += signals.serves[a, k] * saving[a, 0]
        if marginal > highest:
            to, highest = k, marginal
        if marginal < lowest and green[first + k] > signals.least[first + k]:
            source, lowest = k, marginal
    if highest == 0:
        return _reset_if_idle(state, s)
    if not highest - lowest > state.tolerance * highest:
        return False
    gain = gain_slope = loss = loss_slope = 0.0
    for a in range(approaches[0], approaches[1]):
        if signals.serves[a, to] > signals.serves[a, source]:
            gain, gain_slope = gain + saving[a, 0], gain_slope + saving[a, 1]
        elif signals.serves[a, to] < signals.serves[a, source]:
            loss, loss_slope = loss + saving[a, 0], loss_slope + saving[a, 1]
    if loss > 0 and gain_slope + loss_slope > 0:
        reach = min(reach, np.log(gain / loss) / (gain_slope / gain + loss_slope / loss))
    left = max(green[first + source] - reach, signals.least[first + source])
    green[first + to] += green[first + source] - left
    green[first + source] = left
    return True


@lean
def _respond(state: _Splits, t: int) -> None:
    """Update the listed links' times. If all are listed, first give each signal its best split."""
    signals, table, links = state.signals, state.times.table, len(state.times.flow)
    if state.times.how_many[0] == links:
        count = len(state.free)
        for i in range(count):
            state.active[i] = state.free[i]
        for step in range(_MOST_STEPS + 1):
            _probe(state, count)
            kept = 0
            for s in state.active[: count * (step < _MOST_STEPS)]:
                state.active[kept] = s
                kept += _improve(state, s, _SHRINK**step)
            if (count := kept) == 0:
                break
        for a, link in enumerate(signals.link):
            per = state.per_capacity[link] * (signals.start_green[a] / state.approach_green[a])
            for row in range(link, len(table), links):  # a marginal delay can have two rows
                table[row, PER_CAPACITY] = per
    call(state.update_times, t)


class Greens:
    """The signals' splits in one solve, to the relative gap `target`.

    Attributes:
        green: The share of each phase.
        free: For each signal, whether it responds to the flows.
        update_times: What to run in place of the bound delay `times`, on the same arrays.
    """

    def __init__(self, network: Network, times: Bound, forced: Forced, target: float) -> None:
        self._network, self._table = network, (table := network.signal_table)
        self.green, self.free = table.start.copy(), table.adapts.copy()
        for signal, shares in forced.items():
            self.green[table.phases(signal)], self.free[signal] = shares, False
        self.update_times = self._times = times
        if not (self.free.any() or forced):
            return
        if network.delay.kernel is not update_times and network.preload[table.link].any():
            raise InputError(
                "A delay function of your own cannot be solved with a preload on a signal's link. "
                "Give the preload as trips, or fix the signal."
            )
        self._times = Bound(times.function, times.state._replace(table=times.state.table.copy()))
        self._probe = network.delay.bind(np.zeros((len(network.links), 2)))
        self._state = _Splits(
            signals=table,
            free=np.flatnonzero(self.free).astype(np.int32),
            green=self.green,
            tolerance=min(max(_OF_GAP * target, _FINEST), _COARSEST),
            preload=network.preload,
            per_capacity=times.state.table[:, PER_CAPACITY].copy(),
            times=self._times.state,
            update_times=self._times.addresses,
            probe=self._probe.state,
            update_probe=self._probe.addresses,
            active=np.zeros(len(self.free), np.int32),
            approach_green=self.capacity_factor[table.link] * table.start_green,
            saving=np.zeros((len(table.link), 2)),
        )
        self.update_times = Bound(_respond, self._state)

    @property
    def capacity_factor(self) -> Floats:
        """What the greens multiply each link's capacity by."""
        return self._table.capacity_factor(self.green, len(self._network.links))

    def take_over(self, other: "Greens") -> None:
        """Set out from the splits that another solve has found."""
        np.copyto(self.green, other.green, where=(self.free & other.free)[self._table.phase_signal])

    def response(self) -> "csr_array":
        """Return d(capacity factor)/d(flow) by (link, link), with each signal at its best split.

        Phases above their least shares keep equal marginal delays, and the others stay put.
        """
        from scipy.sparse import csr_array

        table, links = self._table, len(self._network.links)
        if not self.free.any():
            return csr_array((links, links))
        # Each signal is a small dense problem. They are padded to one size and solved together.
        approach = _padded(table.first_approach)
        phase, real = _padded(table.first_phase), approach >= 0
        moves = (self.green > table.least)[phase] & (phase >= 0) & self.free[:, None]
        centred = table.serves[approach] * moves[:, None] * real[..., None] * 1.0
        mean = centred.sum(axis=2) / np.maximum(moves.sum(axis=1), 1)[:, None]
        centred -= moves[:, None] * mean[..., None]  # so that each signal's shares keep their sum
        curvature = self._state.saving[approach, 1] * real
        weighted = centred.swapaxes(1, 2) * curvature[:, None]
        ridge = _RIDGE * curvature.sum(axis=1) + np.finfo(float).tiny
        hessian = weighted @ centred + ridge[:, None, None] * np.eye(phase.shape[1])
        # A marginal delay depends on flow / green, so a rise in flow acts as that fall in green.
        flow = self._flow[table.link]
        per_flow = np.divide(self._state.approach_green, flow, np.zeros_like(flow), where=flow > 0)
        block = centred @ np.linalg.solve(hessian, weighted) * per_flow[approach][:, None]
        s, i, j = np.nonzero(block)
        rows, columns = approach[s, i], approach[s, j]
        entries = block[s, i, j] / table.start_green[rows]
        return csr_array((entries, (table.link[rows], table.link[columns])), (links, links))

    def time_jacobian(self) -> "csr_array":
        """Return d(time)/d(flow) by (link, link), with the greens following the flows."""
        from scipy.sparse import diags_array

        slope = self._times.state.slope[:, 0]
        by_factor = -slope * self._flow / self.capacity_factor
        return (diags_array(slope) + diags_array(by_factor) @ self.response()).tocsr()

    @property
    def _flow(self) -> Floats:
        return np.maximum(self._times.state.flow[:, 0], 0.0) + self._network.preload


def _padded(first: Ints) -> np.ndarray:
    """Return the indices `first[s]:first[s + 1]` as the rows of an array, filled up with -1."""
    index = first[:-1, None] + np.arange(np.diff(first).max())
    return np.where(index < first[1:, None], index, -1)
