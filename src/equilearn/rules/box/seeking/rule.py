"""`Seeking`, the default rule for games over boxes: its settings, and what it does in a round.

A round only plays a probe and stores a reading. The learning is done in `epoch.py`.
"""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from equilearn._numba.kernels import inner, kernel, uncompiled, view
from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, check_count, check_number
from equilearn.engine.registry import register
from equilearn.engine.rule import Players, Rule, Stage
from equilearn.rules.box.seeking import epoch, failures, probes, timing
from equilearn.rules.box.seeking.memory import BROKEN, KNOB, LEARNER, LONGEST_DELAY
from equilearn.rules.box.seeking.scales import place_of, setting_at, within
from equilearn.rules.frequencies import check_frequencies, default_frequencies

Numbers = float | Sequence[float]
Flags = bool | Sequence[bool]
#: The id of a lone player that has no index, and so draws its frequencies anew in each epoch.
NO_INDEX = -1
#: The payoff that says that a constraint was broken. Any other that is not finite is a failure.
INFEASIBLE = BROKEN
#: The rounds that `track=True` remembers.
WINDOW = 200
#: The limits of `track`. A shorter memory has too few readings to fit, and no run is longer.
_SHORTEST_WINDOW, _LONGEST_WINDOW = 30, 10**12
#: A probe that is a smaller share of the range is lost in rounding.
_SMALLEST_CAP = 1e-12
#: Readings are clipped to this size, so that their differences are finite.
_LARGEST_READING = 1e307
_FLOAT = np.dtype(float).itemsize


@register("seeking")
@checked
@dataclass(frozen=True)
class Seeking(Rule):
    """Extremum seeking with nothing to tune: the default for players who see only a payoff.

    Each player probes around a centre c with a sinusoid, playing a = c + b sin(θ). After an epoch
    of such probes it regresses its payoff on them to find the slope and the curvature, pools these
    with earlier epochs, and moves c by a Newton step. The amplitude b shrinks as the player becomes
    sure. The rule also finds the plant's dead time, avoids actions whose readings fail, and notices
    a change. The bounds must be finite.

    The idea is that of extremum seeking (Krstić and Wang, 2000), which Frihauf, Krstić and Başar
    (2012) applied to games. This variant has no proof of convergence.

    Args:
        max_probe: The farthest that an action may be from the estimate. It is one number, or one
            for each coordinate of a player.
        max_change: The most that an action may change from one round to the next, given likewise.
        track: Whether to expect the equilibrium to drift all the time. A number is the length of
            the memory in probes, and True stands for 200.
        frequencies: The frequency in radians a probe, one for each coordinate of each player that
            follows the rule. By default they come from the players' indices.
        log: Whether to search on a logarithmic scale, as one flag or one for each coordinate.
        integer: Whether actions are whole numbers, given likewise.
        minimize: Whether a lower payoff is better.
        max_delay: The longest dead time to look for, in rounds. With 0, readings are taken to
            depend on the last action alone.
        tolerance: Stop probing while the 95% interval of the optimum is no wider than this. It is
            one number, or one for each coordinate.
    """

    max_probe: Numbers | None = None
    max_change: Numbers | None = None
    track: bool | int = False
    frequencies: Numbers | None = None
    _: KW_ONLY
    log: Flags = False
    integer: Flags = False
    minimize: bool = False
    max_delay: int = probes.USUAL_DELAY
    tolerance: Numbers | None = None

    feedback = "payoff"

    def __post_init__(self) -> None:
        for name in ("max_probe", "max_change", "frequencies", "tolerance"):
            if (given := getattr(self, name)) is not None:
                several = isinstance(given, tuple)
                values = list(given) if several else [given]
                check_count(f"The length of {name}", len(values))
                for value in values:
                    check_number(name, value, above=0)
                numbers = tuple(map(float, values))
                if name == "frequencies":
                    check_frequencies(numbers)
                object.__setattr__(self, name, numbers if several else numbers[0])
        check_count("max_delay", self.max_delay, least=0, most=LONGEST_DELAY)
        if not isinstance(self.track, bool):
            check_count("track", self.track, least=_SHORTEST_WINDOW, most=_LONGEST_WINDOW)
            object.__setattr__(self, "track", int(self.track))

    def slots(self, states: int) -> tuple[int, int]:
        # A player's last slot is the state that it acted in, which the game changes before `tell`.
        return KNOB.itemsize // _FLOAT * states, LEARNER.itemsize // _FLOAT * states + 1

    def ask(self) -> Sequence[Stage]:
        return [Stage(_play_probes)]

    def tell(self) -> Sequence[Stage]:
        return [Stage(_take_readings)]

    def adopt(self, me: Players) -> None:
        me.row_memory[:] = me.player_memory[:] = 0
        learners, knobs = records(me)
        if self.max_change is not None and learners.shape[1] > 1:
            raise InputError(
                "max_change cannot hold when each state has its own action. Cap with max_probe."
            )
        for name, values in self._knob_settings(me).items():
            knobs["settings"][name] = values
        settings = learners["settings"]
        settings["sign"], settings["max_delay"] = -1 if self.minimize else 1, self.max_delay
        settings["max_age"] = WINDOW if self.track is True else self.track or math.inf
        settings["steady"] = self.frequencies is not None
        settings["indexed"] = (me.ids != NO_INDEX) | (self.frequencies is not None)
        learners["generator"] = me.rng.integers(1, probes.MODULUS, learners.shape)
        learners["hold"], learners["failure_delay"] = 1, -1
        knobs["phase"] = me.rng.uniform(0, 2 * np.pi, knobs.shape)
        _begin(me.first, me.estimate, me.action, learners, knobs)

    def _knob_settings(self, me: Players) -> dict[str, Any]:
        """The settings of each row, checked against its bounds."""
        sizes, (low, high) = np.diff(me.first), me.bounds.T
        with np.errstate(over="ignore", invalid="ignore"):
            span = high - low
        if not np.isfinite(span).all():
            raise InputError("Seeking scales its probes to the bounds. Give finite ones.")
        log, integer = (self._by_row(name, sizes, False) for name in ("log", "integer"))
        if (log & (low <= 0)).any():
            raise InputError(f"log needs bounds above 0, and one is {low[log].min():g}.")
        low, high = np.where(integer, np.ceil(low), low), np.where(integer, np.floor(high), high)
        if (low > high).any():
            raise InputError("integer needs bounds that have a whole number between them.")
        found = {"low": low, "high": high, "log": log, "integer": integer}
        for name in ("max_probe", "max_change"):
            cap = self._by_row(name, sizes, math.inf)
            if (integer & (cap < 1)).any():
                raise InputError(
                    f"{name} is {cap[integer].min():g}, so a whole number could never change. "
                    "Make it at least 1."
                )
            if (cap < _SMALLEST_CAP * span).any():
                raise InputError(
                    f"{name} must be at least {_SMALLEST_CAP:g} of the range. Narrow the bounds."
                )
            found[name] = np.where(integer, np.floor(cap), cap)
        found["tolerance"] = self._by_row("tolerance", sizes, -1.0)
        return found | {"frequency": self._frequencies(me, sizes)}

    def _by_row(self, name: str, sizes: np.ndarray, default: float) -> np.ndarray:
        given: Any = default if getattr(self, name) is None else getattr(self, name)
        if not np.ndim(given):
            return np.full(sizes.sum(), given)
        if (sizes != len(given)).any():
            raise InputError(f"{name} must be one value, or one for each coordinate.")
        return np.tile(given, len(sizes))

    def _frequencies(self, me: Players, sizes: np.ndarray) -> np.ndarray:
        if self.frequencies is None:
            coordinate = np.arange(sizes.sum()) - np.repeat(me.first[:-1], sizes)
            return default_frequencies(np.repeat(me.ids, sizes), coordinate, probes.BAND)
        if np.size(self.frequencies) != sizes.sum():
            raise InputError(
                f"frequencies has {np.size(self.frequencies)} entries, and the rule's players "
                f"set {sizes.sum()} numbers. Give one for each."
            )
        return np.ravel(self.frequencies)


@view
def _view(me: Players) -> tuple[np.ndarray, np.ndarray]:
    rows, replicates = me.action.shape
    knobs = me.row_memory.reshape(me.row_memory.size).view(KNOB)
    states, memory = len(knobs) // (rows * replicates), me.player_memory[:-1]
    learners = memory.reshape(memory.size).view(LEARNER)
    return learners.reshape((replicates, states, -1)), knobs.reshape((replicates, states, rows))


#: The memory as `LEARNER` and `KNOB` records, by replicate, state, and player or row.
records = uncompiled(_view)


@kernel
def settings_at(knobs: Any, places: np.ndarray) -> np.ndarray:
    """The setting of each knob at its place."""
    settings = np.empty(len(knobs))
    for j, knob in enumerate(knobs):
        settings[j] = setting_at(knob.settings, places[j])
    return settings


@kernel
def _begin(
    first: np.ndarray, estimate: np.ndarray, action: np.ndarray, learners: Any, knobs: Any
) -> None:
    """Start every learner from the game's start, which is in `estimate`."""
    for r, state in np.ndindex(learners.shape[:2]):
        for row, knob in enumerate(knobs[r, state]):
            scale = knob.settings
            knob.estimate = place_of(scale, min(max(estimate[row, r], scale.low), scale.high))
            if scale.integer:
                action[row, r] = estimate[row, r] = setting_at(scale, knob.estimate)
        for p, own in enumerate(learners[r, state]):
            epoch.start(own, knobs[r, state, first[p] : first[p + 1]], True)


@kernel
def _play_probes(me: Players, t: int) -> None:
    (learners, knobs), first, acted_in = _view(me), me.first, me.player_memory[-1]
    action, estimate, signal = me.action, me.estimate, me.signal
    for r in range(action.shape[1]):
        for p in range(len(first) - 1):
            acted_in[p, r] = signal[p, r]
            state = int(signal[p, r])
            own = learners[r, state, p]
            for row in range(first[p], first[p + 1]):
                knob = knobs[r, state, row]
                if learners.shape[1] > 1:
                    estimate[row, r] = setting_at(knob.settings, knob.estimate)
                action[row, r] = _action(own, knob, estimate[row, r], action[row, r])


@inner
def _action(own: Any, knob: Any, estimate: float, last: float) -> float:
    """This round's setting. If rounding or a cap alters the probe, the plan is corrected."""
    scale, probe = knob.settings, own.tick // own.hold if own.hold > 1 else own.tick
    # After the last probe the learner waits at the centre for the readings that are still due.
    waiting = probe >= own.length
    planned = setting_at(scale, knob.centre if waiting else knob.places[probe])
    setting = within(scale, planned, estimate, scale.max_probe)
    setting = within(scale, setting, last, scale.max_change)
    if not waiting and (scale.integer or setting != planned):
        knob.places[probe] = place_of(scale, setting)
    return setting


@kernel
def _take_readings(me: Players, t: int) -> None:
    (learners, knobs), first, acted_in = _view(me), me.first, me.player_memory[-1]
    estimate, payoff = me.estimate, me.feedback
    for r in range(estimate.shape[1]):
        for p in range(len(first) - 1):
            state = int(acted_in[p, r])
            own = learners[r, state, p]
            if _store(own, payoff[p, r]):
                epoch.finish_epoch(own, knobs[r, state, first[p] : first[p + 1]])
                for row in range(first[p], first[p + 1]):
                    knob = knobs[r, state, row]
                    estimate[row, r] = setting_at(knob.settings, knob.estimate)


@inner
def _store(own: Any, payoff: float) -> bool:
    """Store a reading with the probe that caused it, and return whether the epoch is over."""
    since = own.tick - own.delay
    if since >= 0:
        probe, held = divmod(since, own.hold) if own.hold > 1 else (since, 0)
        reading = math.nan
        if math.isfinite(payoff):
            reading = min(max(own.settings.sign * payoff, -_LARGEST_READING), _LARGEST_READING)
        if not held:
            own.readings[probe], own.onset, own.taken = math.nan, reading, 0
        # The first half of a hold is for settling, and the readings of the second are averaged.
        if 2 * held + 1 >= own.hold and math.isfinite(payoff):
            own.taken += 1
            mean = own.readings[probe]
            own.readings[probe] = mean + (reading - mean) / own.taken if own.taken > 1 else reading
        elif 2 * held + 1 >= own.hold and payoff == INFEASIBLE and not own.taken:
            own.readings[probe] = BROKEN
        if held and held + 1 == own.hold:
            timing.watch_settling(own, probe)
        own.silence = 0 if math.isfinite(payoff) else own.silence + 1
        if own.silence and failures.is_silent(own) and held + 1 == own.hold:
            own.length = probe + 1  # nothing is gained by going on
    own.tick += 1
    return since + 1 == own.length * own.hold
