"""Whether a run has converged and, if not, what it is doing instead."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from equilearn.analysis.measures import nash_gap
from equilearn.engine.errors import InputError, check_number
from equilearn.engine.game import Game
from equilearn.engine.kernels import Floats
from equilearn.engine.result import Result

Status = Literal["converged", "still converging", "oscillating", "stalled", "diverged"]

#: Stretches of a run, as shares of its length.
_EARLY, _MIDDLE, _LATE, _END = (1 / 32, 1 / 4), (1 / 4, 1 / 2), (1 / 2, 1), (0.9, 1)
#: A difference this much smaller than the numbers themselves is rounding.
_ROUNDING = 1e-12
#: Swings at a relative gap above this are an oscillation, even if they slowly shrink.
_WILD = 0.1


def status(result: Result, game: Game | None = None, tolerance: float = 1e-4) -> Status:
    """Judge a run by its recorded rounds, averaged over the replicates.

    converged: the last gap is within `tolerance`. On roads that is the relative gap, and
        elsewhere the gap as a share of the run's largest.
    still converging: play moves steadily on, or its swings are dying down.
    oscillating: play keeps swinging, by overshoot or by noise, and comes no nearer.
    stalled: play has stopped, or is about to, short of the tolerance.
    diverged: play or its gap is growing without a sign of a limit.

    With `game`, the gap is that of the estimates, free of probes and sampling. A run in boxes
    records no gap: without `game` it goes by the squared distance to the equilibrium if the result
    names one, and else counts as converged once it has moved and come to rest.
    """
    check_number("tolerance", tolerance, above=0)
    if "round" not in result.data.dims:  # a solver's, which has judged itself by its own target
        verdicts: dict[str, Status] = {"converged": "converged", "stalled": "stalled"}
        return verdicts.get(result.status, "still converging")
    run = _read(result, game)
    if not (np.isfinite(run.play).all() and np.isfinite(run.error).all()):
        return "diverged"
    if _arrived(run, tolerance):
        return "converged"
    if len(run.rounds) < 4:
        return "stalled" if run.at_rest and run.last_step is not None else "still converging"
    if run.hidden_swing:
        return "oscillating"
    if run.at_rest and not run.swinging:
        return "stalled"
    if not run.on_roads and _exploding(run):
        return "diverged"
    if run.swinging:
        return "still converging" if _calming(run) else "oscillating"
    return "stalled" if _petering_out(run) else "still converging"


@dataclass(frozen=True)
class _Run:
    rounds: np.ndarray
    play: Floats  # (rounds, replicates, numbers) estimates, or what stands in for them
    error: Floats  # (rounds,), or empty if nothing judges the run
    last_step: float | None  # how far play moved in the last round alone
    average_gap: float  # that of the time average at the end, or infinity
    rounding: float  # an error that rounding alone can cause
    on_roads: bool

    def within(self, stretch: tuple[float, float]) -> slice:
        """The records that cover a stretch, from the last one before it: at least two."""
        start, stop = np.searchsorted(self.rounds, np.multiply(stretch, self.rounds[-1]), "right")
        return slice(max(min(start, stop - 1) - 1, 0), max(stop, 2))

    def extent(self, stretch: tuple[float, float]) -> float:
        return _length(np.ptp(self.play[self.within(stretch)], axis=0))

    def worst(self, stretch: tuple[float, float]) -> float:
        return float(self.error[self.within(stretch)].max())

    @property
    def negligible(self) -> float:
        return _ROUNDING * _length(self.play[-1])

    @property
    def at_rest(self) -> bool:
        return max(self.extent(_END), self.last_step or 0.0) <= self.negligible

    @property
    def swinging(self) -> bool:
        """Whether play has gone to and fro since the first quarter."""
        play = self.play[self.within((1 / 4, 1))]
        path = sum(map(_length, np.diff(play, axis=0)))
        return path > 3 * _length(play[-1] - play[0]) + len(play) * self.negligible

    @property
    def hidden_swing(self) -> bool:
        """Whether play cycles in time with the record, which then shows it standing still."""
        if self.last_step is not None:
            return self.last_step > 2 * self.extent(_LATE) + self.negligible
        late = self.within(_LATE)
        returned = _length(self.play[-1] - self.play[late][0]) <= self.negligible
        if returned and self.extent(_LATE) > 1000 * self.negligible:
            return True  # the few records that are out of time with the cycle caught it away
        in_time = np.gcd.reduce(np.diff(self.rounds[late])) > 1
        level = self.error.size > 0 and np.ptp(self.error[late]) < 0.01 * self.error[-1]
        return bool(in_time and level and self.average_gap < self.error[-1] / 2)


def _length(change: Floats) -> float:
    return float(np.abs(change).sum(axis=-1).mean())


def _read(result: Result, game: Game | None) -> _Run:
    data, facts = result.data, result.meta.get("game", {})
    on_roads = "relative_gap" in data
    if game is not None and not on_roads:
        error = nash_gap(result, game, "estimate").values
    elif on_roads or "gap" in data:
        error = nash_gap(result).values
    elif facts.get("equilibrium") is not None and "estimate" in data:
        point, estimates = np.hstack(facts["equilibrium"]), data["estimate"].values
        fits = point.shape == estimates.shape[-1:]
        error = ((estimates - point) ** 2).sum(axis=-1) if fits else np.zeros((0, 1))
    elif "coordinate" in data.dims and "estimate" in data:
        error = np.zeros((0, 1))
    else:
        raise InputError("A status needs a run that records its gap or, in boxes, its estimate.")
    rounds, last_step = data["round"].values, None
    shown = [name for name in ("estimate", "flow") if name in data and "round" in data[name].dims]
    play = data[shown[0]].values if shown else error.reshape(len(rounds), -1, 1)
    if "estimate" in data and "final_estimate" in data:
        last_step = _length(data["final_estimate"].values - play[-1])
    average = float(data["average_gap"][-1].mean()) if "average_gap" in data else np.inf
    sizes = [float(abs(data[name][-1]).mean()) for name in ("loss", "payoff") if name in data]
    rounding = _ROUNDING * max(sizes) if sizes and (game or "gap" in data) else 0.0
    mean = error.reshape(len(rounds), -1).mean(axis=1) if error.size else np.zeros(0)
    return _Run(rounds, play, mean, last_step, average, rounding, on_roads)


def _arrived(run: _Run, tolerance: float) -> bool:
    if run.on_roads:
        return run.error[-1] <= tolerance
    moving = max(run.extent(_END), run.last_step or 0.0)
    travelled = run.extent((0, 1))
    # A gap goes as the square of a distance.
    if not run.error.size:
        return max(moving, run.extent(_LATE)) < np.sqrt(tolerance) * travelled
    if run.error[-1] <= run.rounding:
        return True
    # One dreadful option can make the largest gap so large that any later one looks small.
    calm = not run.swinging or moving <= np.sqrt(tolerance) * travelled
    return run.error[-1] <= tolerance * run.error.max() and calm and not run.hidden_swing


def _exploding(run: _Run) -> bool:
    if run.error.size:
        return run.worst(_LATE) > 3 * run.worst((0, 1 / 2)) and run.worst(_END) > 10 * run.error[0]
    before = np.abs(run.play[run.within((0, 1 / 2))]).max()
    return bool(np.abs(run.play[-1]).max() > 10 * before > 0)


def _calming(run: _Run) -> bool:
    """Whether the swings, or the gaps at their worst, are smaller than early on."""
    widest = [np.ptp(run.play[run.within(s)], axis=0).max(axis=-1).mean() for s in (_LATE, (0, 1))]
    if widest[0] > 0.9 * widest[1]:
        return False  # something still swings from end to end
    if abs(run.extent(_LATE) - run.extent(_MIDDLE)) < 0.002 * run.extent(_LATE):
        return False  # a limit cycle, however large the swings that led to it
    if run.on_roads and (run.error[run.within(_LATE)].mean() > _WILD or _level(run)):
        return False
    lower = run.error.size > 0 and run.worst(_LATE) < 0.75 * run.worst(_EARLY)
    return lower or run.extent(_LATE) < 0.75 * run.extent(_EARLY)


def _level(run: _Run) -> bool:
    """Whether the mean gap has clearly stopped falling, though the first rounds were worse."""
    late, middle = run.error[run.within(_LATE)], run.error[run.within(_MIDDLE)]
    doubt = np.sqrt(late.var() / len(late) + middle.var() / len(middle))
    return bool(late.mean() - 2 * doubt > 0.88 * middle.mean())


def _petering_out(run: _Run) -> bool:
    """Whether moves that keep shrinking at their present rate will leave most of the gap."""
    if not run.error.size or run.extent(_LATE) >= run.extent(_MIDDLE):
        return False
    late = run.error[run.within(_LATE)]
    shrinking = run.extent(_LATE) / run.extent(_MIDDLE)
    return (late[0] - late[-1]) / (1 - shrinking) < 0.3 * late[0]
