"""`Seeker`: one player of the rule `Seeking`, for a device that runs at its own pace."""

import secrets
from collections.abc import Collection, Mapping
from math import isfinite, nan
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from equilearn._util.arguments import Seed, checked, converter
from equilearn._util.errors import InputError, check_count, shown
from equilearn._util.files import PathLike
from equilearn._util.notebook import ShownInNotebook
from equilearn._util.words import counted
from equilearn.engine.rule import bind, standalone_players
from equilearn.engine.space import LARGEST_ID
from equilearn.live import stored_memory
from equilearn.live.history import History, Sampler
from equilearn.live.knobs import Knobs
from equilearn.live.state import check_counts, damaged, read_state, write_state
from equilearn.live.status import describe
from equilearn.rules.box.seeking.memory import Activity
from equilearn.rules.box.seeking.probes import USUAL_DELAY
from equilearn.rules.box.seeking.rule import (
    INFEASIBLE,
    NO_INDEX,
    Numbers,
    Seeking,
    records,
    settings_at,
)

#: There is a learner for each coordinate in each state. This many fit the file of a saved seeker.
MOST_LEARNERS = 20_000

#: The forms of a number for each knob, and of a choice of knobs.
ByKnob = Mapping[str, float] | Numbers
Chosen = Mapping[str, bool] | bool | str | Collection[bool | str]
_as_flag = converter(bool)


class Seeker(ShownInNotebook):
    """Tunes a setting of a live system from noisy readings of its payoff alone.

    Call `ask` for an action, apply it, and `tell` the payoff. The seeker runs the rule `Seeking`, a
    form of extremum seeking: it adds a sinusoidal probe to its estimate, and moves the estimate
    toward a higher payoff. It finds out by itself whether readings come late, where they fail, and
    when the system has changed. The rule has no convergence proof.

    A single knob is first swept across its range, and after that the probe narrows. If the system
    cannot take the sweep, set `max_probe` or `max_change`.

    An option for the knobs is one value for all, or a list with one for each. If the knobs have
    names it may be a mapping, and the knobs that it leaves out keep the default.

    Args:
        bounds: A pair (low, high) for one knob, a mapping of names to pairs, or a list of pairs.
            An action is then a number, a dict or an array. No action leaves the bounds, and equal
            bounds fix a knob.
        index: The device's number, from 0, which sets the frequency of its probe. It is not needed,
            but devices that affect each other learn faster with different ones.
        start: The first estimate. By default it is the middle of the bounds, on the knob's scale.
        seed: Fixes the random phases of the probe. By default one is drawn, and kept in `settings`.
        states: How many discrete states can be passed to `ask`. Each has its own estimate.
        max_probe: The farthest that an action may be from the estimate.
        max_change: The most that the action may change from one round to the next. It cannot be
            combined with several `states`.
        track: Expect the optimum to drift all the time, and remember only this many probes. True
            means 200. A seeker notices a change without it.
        frequencies: The frequency of the probe for each knob, in radians a probe. By default they
            follow from `index`.
        log: Search on a logarithmic scale. It may also list the names of the knobs.
        integer: Try whole numbers only, given likewise. They are ints, except in an array.
        minimize: Look for the lowest reading.
        max_delay: The longest dead time to look for, in rounds.
        tolerance: Stop probing while `interval` is no wider than this. Probing starts again if the
            readings leave their level.

    Attributes:
        rounds: How many readings have been told.
        failed: How many of those were failed readings.
        infeasible: How many of them said that a constraint was broken.
        failed_in_a_row: How many of the last readings did one or the other.
        settings: The arguments, as JSON values.
        knobs: The `names`, `bounds`, `log` and `integer` of the knobs, in their order.

    Examples:
        ```python
        import equilearn as el

        seeker = el.Seeker((0, 10), seed=1)
        for _ in range(500):
            power = seeker.ask()
            seeker.tell(-((power - 3) ** 2))
        print(seeker.estimate)  # close to 3
        ```
    """

    @checked
    def __init__(
        self,
        bounds: Mapping[str, ArrayLike] | ArrayLike,
        index: int | None = None,
        start: Mapping[str, float] | ArrayLike | None = None,
        seed: Seed | None = None,
        *,
        states: int = 1,
        max_probe: ByKnob | None = None,
        max_change: ByKnob | None = None,
        track: bool | int = False,
        frequencies: ByKnob | None = None,
        log: Chosen = False,
        integer: Chosen = False,
        minimize: bool = False,
        max_delay: int = USUAL_DELAY,
        tolerance: ByKnob | None = None,
    ) -> None:
        seed = secrets.randbits(32) if seed is None else seed
        if index is not None:
            check_count("index", index, least=0, most=LARGEST_ID)
        check_count("states", states)
        self.knobs = knobs = Knobs(bounds, log, integer)
        self._states = int(states)
        check_count("Coordinates x states", len(knobs.labels) * self._states, most=MOST_LEARNERS)
        space = knobs.space(start)
        rule = Seeking(
            knobs.limits("max_probe", max_probe),
            knobs.limits("max_change", max_change),
            track,
            knobs.frequencies(frequencies),
            log=knobs.log,
            integer=knobs.integer,
            minimize=minimize,
            max_delay=max_delay,
            tolerance=knobs.limits("tolerance", tolerance),
        )
        self.rounds = self.failed = self.infeasible = self.failed_in_a_row = 0
        self._pending, self._state = False, 0
        self._sampler = Sampler(space.rows)
        rng = np.random.default_rng([int(seed), int(index or 0)])
        self._me = me = standalone_players(space, rule.feedback, rule.slots(self._states), rng)
        me.ids[0] = NO_INDEX if index is None else index
        rule.start(me)
        self.settings: dict[str, Any] = {"index": index, "seed": seed, "states": self._states}
        self.settings |= knobs.settings(space.start, rule)
        self._learners, self._records = (array[0] for array in records(me))
        self._ends = self._records["lowest"], self._records["highest"]
        self._ask, self._tell = bind([*rule.ask(), *rule.tell()], me)
        # A memoryview reads and writes one float several times faster than an array does.
        self._action: Any = me.action.ravel().data
        self._estimate: Any = me.estimate.ravel().data
        self._payoff: Any = me.feedback.ravel().data
        self._is_float = knobs.is_scalar and not knobs.integer[0]

    # `ask` and `tell` check their own arguments, since `checked` takes longer than they do.
    def ask(self, state: int = 0) -> Any:
        """Give the action to try next. Asking again before `tell` gives the same action.

        Args:
            state: The discrete state that the device is in, from 0 to `states` - 1.

        Returns:
            A number, a dict by name, or an array, as `bounds` was a pair, a mapping or a list.
        """
        if state is not self._state:  # unlike ==, this sends 0.0 and False on to be checked
            self._switch_state(state)
        if not self._pending:
            self._ask(0)
            self._pending = True
        return self._action[0] if self._is_float else self.knobs.action(self._action)

    def _switch_state(self, state: int) -> None:
        check_count("state", state, least=0, most=self._states - 1)
        if state != self._state:
            # An action that was asked for in another state is given up.
            self._me.signal[:] = int(state)
            self._pending = False
        self._state = int(state)

    def tell(self, payoff: float | None, feasible: bool = True) -> None:
        """Report what the last action earned. Call this once after each `ask`.

        Args:
            payoff: The reading. NaN, ±inf or None stands for a failed reading. The seeker ignores
                failures that come at random, and backs away from actions that cause them.
            feasible: False if the action broke a constraint. The seeker backs away likewise,
                however good the payoff was.
        """
        if not self._pending:
            raise InputError("No action awaits a payoff. Call ask once before each tell.")
        try:
            good = payoff is not None and isfinite(payoff)
        except (TypeError, OverflowError):
            raise InputError(f"The payoff must be one number, not {shown(payoff)}.") from None
        if feasible is not True:
            feasible = _as_flag("feasible", feasible)
        if good and feasible:
            self._payoff[0], self.failed_in_a_row = payoff, 0
        else:
            self._payoff[0] = nan if feasible else INFEASIBLE
            self.failed_in_a_row += 1
            self.failed += feasible
            self.infeasible += not feasible
        self.rounds += 1
        if self.rounds >= self._sampler.due:
            self._sample()
        self._tell(0)
        self._pending = False

    def _sample(self) -> None:
        state, (lowest, highest) = self._state, self._ends
        row = [
            self.rounds,
            state,
            self._payoff[0] if isfinite(self._payoff[0]) else nan,
            self.failed,
            self.infeasible,
        ]
        row += self._action.tolist() + self._estimate.tolist()
        # The ends stay places on the knob's scale, since converting them takes many rounds' time.
        self._sampler.add(row + lowest[state].tolist() + highest[state].tolist())

    @property
    def estimate(self) -> Any:
        """The estimate of the best action, in the state of the last `ask`."""
        return self.knobs.action(self._estimate)

    @property
    def estimates(self) -> Any:
        """The estimate in each state, as an array with the states on its first axis.

        Named knobs have such an array each.
        """
        values = np.array([settings_at(knobs, knobs["estimate"]) for knobs in self._records])
        return self.knobs.in_form(values.T) if self.knobs.is_labelled else values

    @property
    def interval(self) -> Any:
        """The (low, high) between which the optimum lies with 95% confidence.

        Named knobs have such a pair each, and for a list of knobs both ends are arrays. An end that
        is not known yet is the bound. The optimum is the nearest peak, given what other devices do.
        """
        low, high = self._interval(self._estimate, *(ends[self._state] for ends in self._ends))
        if not self.knobs.is_labelled:
            return low, high
        return self.knobs.in_form(list(zip(*map(self.knobs.plain, (low, high)), strict=True)))

    def _interval(self, estimate: Any, *places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = (settings_at(self._records[0], np.array(ends)) for ends in places)
        return np.fmin(low, estimate), np.fmax(high, estimate)

    @property
    def history(self) -> History:
        """At most 256 rounds, spread over the whole run, which `plot` shows.

        It has the arrays `round`, `state` and `payoff`, the counts `failed` and `infeasible` so
        far, and `action`, `estimate`, `low` and `high` with a column for each knob.
        """
        kept = self._sampler.history()
        for estimate, low, high in zip(kept.estimate, kept.low, kept.high, strict=True):
            low[:], high[:] = self._interval(estimate, low, high)
        return kept

    @property
    def delay(self) -> int:
        """The dead time that has been found: the rounds before an action shows in the readings."""
        return int(self._learners[self._state, 0]["delay"])

    @property
    def resting(self) -> bool:
        """Whether probing has stopped, because the interval is within the `tolerance`."""
        return bool(self._learners[self._state, 0]["activity"] == Activity.RESTING)

    @property
    def unresponsive(self) -> bool:
        """Whether even the widest probe that is allowed has had no effect on the readings."""
        return bool(self._learners[self._state, 0]["activity"] == Activity.UNRESPONSIVE)

    @property
    def status(self) -> str:
        """What the seeker is doing, in a sentence or two."""
        return describe(self._learners[self._state, 0], self.failed_in_a_row, self.rounds)

    @checked
    def save(self, path: PathLike) -> None:
        """Save the seeker as JSON, so that `load` can go on exactly, even before a `tell`.

        Args:
            path: The file. It is replaced atomically, so a loss of power cannot leave half of it.
        """
        write_state(path, self.__getstate__())

    @classmethod
    @checked
    def load(cls, path: PathLike) -> Self:
        """Read a seeker that `save` wrote. A damaged file raises an `InputError`.

        Args:
            path: The file.

        Returns:
            The seeker, as it was when it was saved.
        """
        saved, seeker = read_state(path), cls.__new__(cls)
        try:
            seeker.__setstate__(saved)
        except InputError as error:
            raise damaged(path, str(error)) from error
        return seeker

    # Copies and pickles go through these too.
    def __getstate__(self) -> dict[str, Any]:
        return {
            "settings": self.settings,
            "rounds": self.rounds,
            "failed": self.failed,
            "infeasible": self.infeasible,
            "failed_in_a_row": self.failed_in_a_row,
            "pending": self._pending,
            "state": self._state,
            "action": self._action.tolist(),
            "estimate": self._estimate.tolist(),
            "memory": stored_memory.dump(self._learners[:, 0], self._records),
            "names": self.knobs.names and list(self.knobs.names),
            "history": self._sampler.dump(),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        Seeker.__init__(self, **saved["settings"])
        if tuple(saved.get("names") or ()) != (self.knobs.names or ()):
            raise InputError("its bounds do not name its knobs in their order")
        check_counts(saved)
        me = self._me
        for name in ("action", "estimate"):
            values, (low, high) = saved[name], me.bounds.T
            if len(values) != len(low) or (values < low).any() or (values > high).any():
                raise InputError(f"its {name} does not fit its bounds")
            getattr(me, name)[:, 0] = values
        check_count("state", saved["state"], least=0, most=self._states - 1)
        # The rule's last slot of `player_memory` is the state that it last acted in.
        me.signal[:] = me.player_memory[-1] = self._state = saved["state"]
        self.rounds, self.failed, self._pending = saved["rounds"], saved["failed"], saved["pending"]
        if "memory" in saved:
            stored_memory.restore(saved["memory"], self._learners[:, 0], self._records)
            self.infeasible, self.failed_in_a_row = saved["infeasible"], saved["failed_in_a_row"]
        else:
            stored_memory.migrate(saved, self._learners[:, 0], self._records)
        self._sampler = Sampler(len(me.bounds), origin=self.rounds)
        if saved.get("history"):
            self._sampler.restore(saved["history"])

    def __repr__(self) -> str:
        at = self.knobs.in_words([f"{value:.6g}" for value in self._estimate])
        rounds = f"{counted(self.rounds, 'round')}, {self.failed:,} failed"
        return f"<Seeker at {at} after {rounds}. {self.status}>"
