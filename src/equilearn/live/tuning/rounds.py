"""Plays the rounds of `tune`, prints each as a line of JSON, and says how the run has ended."""

import json
import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from equilearn._util.words import counted
from equilearn.live.seeker import Seeker
from equilearn.live.status import PATIENCE, is_stuck
from equilearn.live.tuning.command import Command
from equilearn.live.tuning.readings import Reading, replies
from equilearn.live.tuning.round_log import RoundLog
from equilearn.live.tuning.signals import Stopped, StopSignals

#: A run is given up after `PATIENCE` failures in a row, if random dropouts would cause so many with
#: less than this chance. The chance is tiny, since a long run has many occasions.
_CHANCE_TO_GIVE_UP = 1e-7
#: However often readings have dropped out before, no more than this many may fail in a row.
_MOST_FAILURES = 10 * PATIENCE
#: A run that ends by itself has fallen short if at least this many last readings failed, and
#: dropouts would cause that with less than this chance.
_FEWEST_FAILURES, _CHANCE_AT_THE_END = 3, 1e-3


class Ending(NamedTuple):
    """How a run has ended."""

    status: str  # done, resting, interrupted, no readings or unresponsive
    message: str
    signal: int = 0  # the one that interrupted it

    @property
    def fell_short(self) -> bool:
        return self.status in ("no readings", "unresponsive")


class Run:
    """The rounds of one invocation. Without a `command`, readings come from standard input."""

    def __init__(
        self, seeker: Seeker, state: Path, command: Command | None, log: RoundLog | None
    ) -> None:
        self._seeker, self._state, self._command, self._log = seeker, state, command, log
        self._signals, self._fault = StopSignals(), ""
        self._replies = replies(sys.stdin.buffer if command is None and sys.stdin else ())

    def play(self, rounds: int | None, until_resting: bool) -> Ending:
        """Play that many rounds, or until the input ends, a signal comes or readings stop."""
        seeker, first = self._seeker, self._seeker.rounds
        try:
            with self._signals.caught():
                while (played := seeker.rounds - first) != rounds:
                    if until_resting and seeker.resting:
                        break
                    if _is_hopeless(seeker, played) or not self._play_round():
                        break
        except Stopped as stop:
            return Ending("interrupted", f"Interrupted. {seeker.status}", stop.number)
        return ending(seeker, self._fault)

    def _play_round(self) -> bool:
        """Play a round, and return False if the input has ended."""
        seeker = self._seeker
        line = {"round": seeker.rounds + 1, "action": (action := seeker.ask())}
        if self._command is None:
            _print_line(seeker, line)
            reading = next(self._replies, None)
        else:
            reading = self._command.read(action, self._signals)
        if reading is None:
            return False
        with self._signals.deferred():
            self._learn(action, reading)
        if self._command is not None:
            if reading.fault and reading.feasible:
                print(f"Round {seeker.rounds} failed, as {reading.fault}.", file=sys.stderr)
            broken = {} if reading.feasible else {"feasible": False}
            _print_line(seeker, line | {"payoff": reading.payoff} | broken)
        return True

    def _learn(self, action: Any, reading: Reading) -> None:
        self._seeker.tell(reading.payoff, reading.feasible)
        self._fault = reading.fault
        if self._log is not None:
            self._log.append(action, reading)
        # One save a round is enough: after a kill, `ask` gives the same action again.
        self._seeker.save(self._state)


def _chance_of_failures(seeker: Seeker) -> float:
    """The chance that the last failures in a row are dropouts, at the rate of those before.

    The rate is estimated by Laplace's rule of succession.
    """
    streak = seeker.failed_in_a_row
    earlier = seeker.failed + seeker.infeasible - streak
    return ((earlier + 1) / (seeker.rounds - streak + 2)) ** streak


def _is_hopeless(seeker: Seeker, played: int) -> bool:
    """Whether to give up. Each invocation tries afresh, since the fault may have been mended."""
    streak = min(seeker.failed_in_a_row, played)
    if streak < PATIENCE:
        return False
    return streak >= _MOST_FAILURES or _chance_of_failures(seeker) < _CHANCE_TO_GIVE_UP


def ending(seeker: Seeker, fault: str = "") -> Ending:
    """Judge a run that was not interrupted. `fault` is why its last reading failed, if known."""
    streak = seeker.failed_in_a_row
    is_unlikely = streak >= _FEWEST_FAILURES and _chance_of_failures(seeker) < _CHANCE_AT_THE_END
    if is_unlikely or is_stuck(streak, seeker.rounds):
        said = f"Cannot get readings: the last {counted(streak, 'round')} gave none of use."
        return Ending("no readings", f"{said} In the last one, {fault}." if fault else said)
    if seeker.unresponsive:
        return Ending("unresponsive", seeker.status)
    return Ending("resting" if seeker.resting else "done", seeker.status)


def outcome(seeker: Seeker, end: Ending) -> dict[str, Any]:
    """The last line of a run, as JSON values."""
    values = {"status": end.status, "rounds": seeker.rounds, "failed": seeker.failed}
    values |= {"estimate": seeker.estimate, "interval": seeker.interval}
    values |= {"infeasible": seeker.infeasible, "delay": seeker.delay, "message": end.message}
    return json.loads(json.dumps(values, default=np.ndarray.tolist))


def _print_line(seeker: Seeker, values: dict[str, Any]) -> None:
    print(json.dumps(values | {"estimate": seeker.estimate}), flush=True)
