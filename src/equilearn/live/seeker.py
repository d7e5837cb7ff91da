"""`Seeker`: one player of the rule `Seeking`, for a device that runs at its own pace."""

import secrets
from dataclasses import asdict
from math import isfinite, nan
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from equilearn._util.arguments import Seed, checked
from equilearn._util.errors import InputError, check_count, shown
from equilearn._util.files import PathLike
from equilearn._util.types import Floats
from equilearn.engine.rule import bind, standalone_players
from equilearn.engine.space import LARGEST_ID, Space, boxes
from equilearn.live import stored_memory
from equilearn.live.state import damaged, read_state, write_state
from equilearn.live.status import describe
from equilearn.rules.box.seeking.memory import Activity
from equilearn.rules.box.seeking.probes import USUAL_DELAY
from equilearn.rules.box.seeking.rule import NO_INDEX, Flags, Numbers, Seeking, records, settings_at

#: There is a learner for each coordinate in each state. This many fit the file of a saved seeker.
MOST_LEARNERS = 20_000


class Seeker:
    """Tunes a setting of a live system from noisy readings of its payoff alone.

    Call `ask` for an action, apply it, and `tell` the payoff. The seeker runs the rule `Seeking`, a
    form of extremum seeking: it adds a sinusoidal probe to its estimate, and moves the estimate
    toward a higher payoff. It finds out by itself whether readings come late, where they fail, and
    when the system has changed. The rule has no convergence proof.

    A single knob is first swept across its range, and after that the probe narrows. If the system
    cannot take the sweep, set `max_probe` or `max_change`.

    Args:
        bounds: A pair (low, high), or a list of pairs for a vector action. No action leaves them.
            Equal bounds fix a coordinate.
        index: The device's number, from 0, which sets the frequency of its probe. It is not needed,
            but devices that affect each other learn faster with different ones.
        start: The first estimate. By default it is the middle of the bounds, on the knob's scale.
        seed: Fixes the random phases of the probe. By default one is drawn, and kept in `settings`.
        states: How many discrete states can be passed to `ask`. Each has its own estimate.
        max_probe: The farthest that an action may be from the estimate, as one number or as one for
            each coordinate.
        max_change: The most that the action may change from one round to the next, as one number or
            as one for each coordinate. It cannot be combined with several `states`.
        track: Expect the optimum to drift all the time, and remember only this many probes. True
            means 200. A seeker notices a change without it.
        frequencies: The frequency of the probe for each coordinate, in radians a probe. By default
            they follow from `index`.
        log: Search on a logarithmic scale. It is one flag, or one for each coordinate.
        integer: Try whole numbers only. It is one flag, or one for each coordinate.
        minimize: Look for the lowest reading.
        max_delay: The longest dead time to look for, in rounds.
        tolerance: Stop probing while `interval` is no wider than this, as one number or as one for
            each coordinate. Probing starts again if the readings leave their level.

    Attributes:
        rounds: How many readings have been told.
        failed: How many of those were failed readings.
        infeasible: How many of them said that a constraint was broken.
        settings: The arguments, as JSON values.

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
        bounds: ArrayLike,
        index: int | None = None,
        start: ArrayLike | None = None,
        seed: Seed | None = None,
        *,
        states: int = 1,
        max_probe: Numbers | None = None,
        max_change: Numbers | None = None,
        track: bool | int = False,
        frequencies: Numbers | None = None,
        log: Flags = False,
        integer: Flags = False,
        minimize: bool = False,
        max_delay: int = USUAL_DELAY,
        tolerance: Numbers | None = None,
    ) -> None:
        seed = secrets.randbits(32) if seed is None else seed
        if index is not None:
            check_count("index", index, least=0, most=LARGEST_ID)
        check_count("states", states)
        rule = Seeking(
            max_probe,
            max_change,
            track,
            frequencies,
            log=log,
            integer=integer,
            minimize=minimize,
            max_delay=max_delay,
            tolerance=tolerance,
        )
        space = _box(bounds, start, rule.log)
        check_count("Coordinates x states", space.rows * int(states), most=MOST_LEARNERS)
        self._scalar, self._states = np.ndim(bounds) == 1, int(states)
        self.settings: dict[str, Any] = {
            "bounds": (space.bounds[0] if self._scalar else space.bounds).tolist(),
            "index": None if index is None else int(index),
            "start": (space.start[0] if self._scalar else space.start).tolist(),
            "seed": int(seed),
            "states": self._states,
        } | {name: np.array(value).tolist() for name, value in asdict(rule).items()}
        self.rounds = self.failed = self.infeasible = self._failed_in_a_row = 0
        self._pending, self._state = False, 0
        rng = np.random.default_rng([int(seed), int(index or 0)])
        self._me = me = standalone_players(space, rule.feedback, rule.slots(self._states), rng)
        me.ids[0] = NO_INDEX if index is None else index
        rule.start(me)
        self._learners, self._knobs = (array[0] for array in records(me))
        self._ask, self._tell = bind([*rule.ask(), *rule.tell()], me)
        # A memoryview reads and writes one float several times faster than an array does.
        self._action: Any = me.action.ravel().data
        self._payoff: Any = me.feedback.ravel().data

    # `ask` and `tell` check their own arguments, since `checked` takes longer than they do.
    def ask(self, state: int = 0) -> Any:
        """Give the action to try next. Asking again before `tell` gives the same action.

        Args:
            state: The discrete state that the device is in, from 0 to `states` - 1.

        Returns:
            A number, or an array if `bounds` is a list of pairs.
        """
        if state is not self._state:  # unlike ==, this sends 0.0 and False on to be checked
            self._switch_state(state)
        if not self._pending:
            self._ask(0)
            self._pending = True
        return self._action[0] if self._scalar else np.array(self._action)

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
        if feasible is not True and not isinstance(feasible, bool | np.bool_):
            raise InputError(f"feasible must be True or False, not {shown(feasible)}.")
        if good and feasible:
            self._payoff[0], self._failed_in_a_row = payoff, 0
        else:
            self._payoff[0] = nan
            self._failed_in_a_row += 1
            self.failed += bool(feasible)
            self.infeasible += not feasible
        self._tell(0)
        self.rounds += 1
        self._pending = False

    @property
    def estimate(self) -> Any:
        """The estimate of the best action, in the state of the last `ask`."""
        return self._as_action(self._me.estimate[:, 0])

    @property
    def estimates(self) -> Floats:
        """The estimate of the best action in each state, with the states on the first axis."""
        values = np.array([settings_at(knobs, knobs["estimate"]) for knobs in self._knobs])
        return values[:, 0] if self._scalar else values

    @property
    def interval(self) -> tuple[Any, Any]:
        """The (low, high) between which the optimum lies with 95% confidence.

        For a vector action both are arrays. An end that is not known yet is the bound. The optimum
        is the nearest peak, given what other devices do.
        """
        knobs = self._knobs[self._state]
        low, high = (settings_at(knobs, knobs[end]) for end in ("lowest", "highest"))
        estimate = self._me.estimate[:, 0]
        return self._as_action(np.fmin(low, estimate)), self._as_action(np.fmax(high, estimate))

    @property
    def delay(self) -> int:
        """The dead time that has been found: the rounds before an action shows in the readings."""
        return int(self._learners[self._state, 0]["delay"])

    @property
    def resting(self) -> bool:
        """Whether probing has stopped, because the interval is within the `tolerance`."""
        return bool(self._learners[self._state, 0]["activity"] == Activity.RESTING)

    @property
    def status(self) -> str:
        """What the seeker is doing, in a sentence or two."""
        return describe(self._learners[self._state, 0], self._failed_in_a_row, self.rounds)

    def _as_action(self, values: Floats) -> Any:
        return float(values[0]) if self._scalar else values.copy()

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
            "failed_in_a_row": self._failed_in_a_row,
            "pending": self._pending,
            "state": self._state,
            "action": self._action.tolist(),
            "estimate": self._me.estimate[:, 0].tolist(),
            "memory": stored_memory.dump(self._learners[:, 0], self._knobs),
        }

    def __setstate__(self, saved: dict[str, Any]) -> None:
        Seeker.__init__(self, **saved["settings"])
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
            stored_memory.restore(saved["memory"], self._learners[:, 0], self._knobs)
            self.infeasible, self._failed_in_a_row = saved["infeasible"], saved["failed_in_a_row"]
        else:
            stored_memory.migrate(saved, self._learners[:, 0], self._knobs)

    def __repr__(self) -> str:
        return f"<Seeker at {self.estimate} after {self.rounds} rounds, {self.failed} failed>"


def _box(bounds: Any, start: Any, log: Flags) -> Space:
    """Check the bounds, and make the space of one player from them."""
    limits = np.array(bounds, float)
    if limits.shape[-1:] != (2,) or not limits.size or not np.isfinite(limits).all():
        raise InputError(f"bounds must be a finite (low, high) or a list of them, not {bounds}.")
    if (limits[..., 0] > limits[..., 1]).any():
        raise InputError(f"bounds must have the low before the high, not {bounds}.")
    low, high = limits.reshape(-1, 2).T
    if start is None and np.size(log) in (1, len(low)):
        geometric = np.clip(np.sqrt(np.abs(low)) * np.sqrt(np.abs(high)), low, high)
        start = np.where(np.logical_and(log, low > 0), geometric, low / 2 + high / 2)
    return boxes([len(low)], limits, start)
