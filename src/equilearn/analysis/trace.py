"""What a verdict reads of a run: where play was, and how far that was from equilibrium."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import xarray as xr

from equilearn.analysis.ends import ended_apart
from equilearn.analysis.measures import history, true_loss
from equilearn.engine.errors import InputError
from equilearn.engine.game import Game
from equilearn.engine.kernels import Floats
from equilearn.engine.result import Result
from equilearn.games.simplex import total_gap

#: A difference this much smaller than the numbers themselves is rounding.
ROUNDING = 1e-14
#: A step that is small loses digits, so a gap can come to rest at this share of the stakes.
_RESTING_GAP = 1e-11
#: A search finds the peak of a payoff to about the root of rounding.
_SEARCH_ERROR = 1e-7
#: Evenly spaced records of steady traffic give its mean to this share of the largest flow.
_MEANS_AGREE = 0.05


@dataclass(frozen=True)
class Trace:
    """The recorded rounds since conditions last changed. What the record cannot say is NaN."""

    kind: Literal["roads", "simplex", "box"]
    rounds: np.ndarray  # counted from that change
    #: (round, replicate, row) the estimates or the flows; the gap if neither was recorded.
    play: Floats
    rows: Literal["shares", "numbers", "gap"]
    #: (round, replicate) on roads the relative gap, and in boxes the relative distance.
    gap: Floats
    average_gap: Floats  # (round, replicate) that of the average play so far
    drawn: np.ndarray  # (round, replicate) whether the gap is of a draw that differed from `play`
    stakes: Floats  # (replicate,) what the gap is measured against
    floor: Floats  # (replicate,) a gap that rounding alone can cause
    last_move: Floats  # (replicate,) the last update, which no spacing of the record can hide
    #: (replicate,) whether the mean flow of all rounds is at odds with that of the recorded ones.
    unlike_record: np.ndarray
    #: Like `play`, its mean over all rounds so far; None where actions are not the estimates.
    average: Floats | None = None

    def stretch(self, since: float, until: float = 1.0, least: int = 2) -> slice:
        """The records that cover these shares of the run, and at `least` so many."""
        edges = np.multiply([since, until], self.rounds[-1])
        start, stop = np.searchsorted(self.rounds, edges, "right")
        return slice(max(min(start - 1, stop - least), 0), max(stop, least))

    def of(self, replicates: np.ndarray) -> Self:
        """The same for some of the replicates."""
        by_round = "play", "gap", "average_gap", "drawn"
        once = "stakes", "floor", "last_move", "unlike_record"
        chosen = {name: getattr(self, name)[:, replicates] for name in by_round}
        chosen["average"] = None if self.average is None else self.average[:, replicates]
        return replace(self, **chosen, **{name: getattr(self, name)[replicates] for name in once})


def read_trace(result: Result, game: Game | None, tolerance: float) -> Trace:
    before = _last_change(result) - 1
    first = np.searchsorted(result.data["round"].values, before, "right")
    recent = Result(result.data.isel(round=slice(first, None)), result.meta)
    data = recent.data
    judged: dict[str, Any]
    if "relative_gap" in data:
        judged = {"kind": "roads", "gap": data["relative_gap"].values}
    elif "coordinate" in data.dims and "estimate" in data:
        judged = {"kind": "box", **_distances(recent, game)}
    else:
        judged = {"kind": "simplex", **_gaps(recent, game, tolerance)}
    gap = judged["gap"]
    unknown = np.full_like(gap, np.nan)
    play, rows, last_move = gap[..., None], "gap", unknown[0]
    unlike_record = np.zeros(gap.shape[1], bool)
    if "estimate" in data:
        play, rows = data["estimate"].values, "shares" if "option" in data.dims else "numbers"
        last_move = np.abs(data["final_estimate"].values - play[-1]).max(axis=-1)
    elif "flow" in data:
        play, rows = data["flow"].values, "numbers"
        off = np.abs(play.mean(axis=0) - data["average_flow"].values).max(axis=-1)
        unlike_record = (off > _MEANS_AGREE * play[-1].max(axis=-1)) & (not before)
    fields: dict[str, Any] = {
        "rounds": data["round"].values - before,
        "play": play,
        "rows": rows,
        # The average runs on across a change, and then says little of what followed it.
        "average_gap": data["average_gap"].values
        if "average_gap" in data and not before
        else unknown,
        "drawn": np.zeros(gap.shape, bool),
        "stakes": np.ones(gap.shape[1]),
        "floor": np.full(gap.shape[1], ROUNDING),
        "last_move": last_move,
        "unlike_record": unlike_record,
    }
    return Trace(**fields | judged)


def _last_change(result: Result) -> int:
    """Over the whole run, the way into an event and out of it would pass for an oscillation."""
    events, end = result.meta["game"].get("events", ()), result.data["round"].values[-1]
    turns = (t for event in events for t in (event["first"], (event["last"] or 0) + 1))
    return max((t for t in turns if t <= end), default=1)


def _gaps(result: Result, game: Game | None, tolerance: float) -> dict[str, np.ndarray]:
    """The gap on simplices, with its stakes and its floor."""
    data: xr.Dataset = result.data
    found, loss, drawn = {}, None, None
    if "action" in data and "estimate" in data:
        drawn = np.abs(data["action"].values - data["estimate"].values).max(axis=-1) > tolerance
        if "average" in data and not drawn.any():
            found["average"] = data["average"].values
    if game is not None and game.fixed_options:
        shares = history(result, "estimate", game).values
        loss = np.apply_along_axis(true_loss(game), -1, shares)
        gap = total_gap(shares, loss, game.space.first, axis=-1)
    elif "gap" in data:
        gap, loss = data["gap"].values, data["loss"].values if "loss" in data else None
        if drawn is not None:
            found["drawn"] = drawn
    else:
        raise InputError("A status needs a result that records its gap or, in boxes, its estimate.")
    if loss is None:
        stakes, floor = np.full(gap.shape[1], np.nan), ROUNDING * gap.max(axis=0)
    else:
        stakes = _stakes(loss, data["owner"].values)
        paid = np.abs(loss[-1] * data["final_action"].values).sum(axis=-1)
        floor = ROUNDING * paid + _RESTING_GAP * stakes
    return found | {"gap": gap, "stakes": stakes, "floor": floor}


def _stakes(loss: Floats, owner: np.ndarray) -> Floats:
    """The most that a player's two best options, as they end, ever differed: the least of these.

    A forbidden option is not among a player's two best, unless it is the only other one.
    """
    stakes = np.full(loss.shape[1], np.inf)
    for own in np.split(loss, np.flatnonzero(np.diff(owner)) + 1, axis=-1):
        best = np.take_along_axis(own, np.argsort(own[-1:], axis=-1)[..., :2], axis=-1)
        differed = np.ptp(best, axis=-1).max(axis=0)
        # Two copies of one option tie for ever, so the next best has to stand in.
        rounding = ROUNDING * np.abs(best).max(axis=(0, 2))
        behind = own[-1] - own[-1].min(axis=-1, keepdims=True)
        next_best = behind.min(axis=-1, where=behind > rounding[:, None], initial=np.inf)
        stakes = np.minimum(stakes, np.where(differed > rounding, differed, next_best))
    return np.where(np.isfinite(stakes), stakes, 0.0)


def _distances(result: Result, game: Game | None) -> dict[str, np.ndarray]:
    """The distance to equilibrium in a box, as a share of the furthest that play has been from it.

    If the equilibrium itself is smaller than that, and not 0, its size counts instead. So neither
    wide bounds nor a far origin can make a distance look small.
    """
    play, points = history(result, "estimate", game).values, _equilibria(result, game)
    distance, size = np.abs(play - points).max(axis=-1), np.abs(points).max(axis=-1)
    furthest = distance.max(axis=0)
    scale = np.where(size > _SEARCH_ERROR * furthest, np.minimum(size, furthest), furthest)
    scale = np.maximum(scale, np.finfo(float).tiny)
    return {"gap": distance / scale, "stakes": scale, "floor": _SEARCH_ERROR * size / scale}


def _equilibria(result: Result, game: Game | None) -> Floats:
    """(replicate, coordinate) the equilibrium that each is measured against, or NaN."""
    ends, meta = result.data["estimate"].values[-1], result.meta
    points = np.full_like(ends, np.nan)
    if game is None:
        named = (meta["game"] | meta.get("summary", {})).get("equilibrium")
        fits = named is not None and np.hstack(named).size == ends.shape[1]
        # Replicates that ended apart may each be at an equilibrium of their own.
        if fits and not ended_apart(result):
            points[:] = np.hstack(named)
    elif game.space.states == 1:
        from equilearn.analysis.box_judge import BoxJudge, NoEquilibriumError

        judge = BoxJudge(game)
        for point, end in zip(points, np.clip(ends, *game.space.bounds.T), strict=True):
            if np.isfinite(end).all():
                with suppress(NoEquilibriumError):
                    point[:] = judge.equilibrium(end).action
    return points
