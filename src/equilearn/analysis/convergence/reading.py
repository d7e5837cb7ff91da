"""Reads a `Trace` from a result, using whichever variables the run recorded."""

from typing import Any

import numpy as np
import xarray as xr

from equilearn._util.errors import InputError
from equilearn.analysis.convergence.box_distance import estimates_to_the_end, relative_distance
from equilearn.analysis.convergence.ends import covered_range
from equilearn.analysis.convergence.simplex_gap import gap_fields
from equilearn.analysis.convergence.trace import ROUNDING, Measure, Play, Trace
from equilearn.engine.game import Game
from equilearn.engine.result import Result

#: The mean of the recorded flows may differ from that of all rounds by this share of the largest.
_MEANS_AGREE = 0.05


def read_trace(result: Result, game: Game | None, tolerance: float) -> Trace:
    """Return the trace since conditions last changed. `game` is used as in `status`."""
    skipped = _last_change(result) - 1
    first = np.searchsorted(result.data["round"].values[:-1], skipped, "right")
    recent = Result(result.data.isel(round=slice(first, None)), result.meta)
    data = recent.data
    measured = _measured_fields(recent, game, tolerance)
    gap = measured["gap"]
    replicates = gap.shape[1]
    fields: dict[str, Any] = {
        "rounds": data["round"].values - skipped,
        "play": gap[..., None],
        "play_holds": Play.GAP,
        "average_gap": np.full_like(gap, np.nan),
        "sampled": np.zeros(gap.shape, bool),
        "payoff_scale": np.ones(replicates),
        "rounding_gap": np.full(replicates, ROUNDING),
        "last_move": np.full(replicates, np.nan),
        "unrepresentative": np.zeros(replicates, bool),
    }
    # Averages run on across a change of conditions, and then say little of what followed it.
    averages_apply = not skipped
    if "average_gap" in data and averages_apply:
        fields["average_gap"] = data["average_gap"].values
    if "estimate" in data:
        fields |= _estimate_fields(data, measured["measure"])
    elif "flow" in data:
        fields |= {"play": data["flow"].values, "play_holds": Play.QUANTITIES}
        if averages_apply:
            fields["unrepresentative"] = _flows_miss_their_average(data)
    if "green" in data and np.ptp(data["green"].values, axis=0).any():
        # Signals are players too. Their shares are put on the scale of the drivers' play.
        greens = data["green"].values * np.abs(fields["play"]).max()
        fields["play"] = np.concatenate([fields["play"], greens], axis=-1)
    return Trace(**fields | measured)


def _last_change(result: Result) -> int:
    """Return the round in which the last drivers hear that an event began or ended, or else 1.

    Over the whole run, the way into an event and out of it would pass for an oscillation.
    """
    game, end = result.meta["game"], result.data["round"].values[-1]
    events = game.get("events", ())
    changes = [event["first"] for event in events] + [e["last"] + 1 for e in events if e["last"]]
    return max((t + game.get("longest_lag", 0) for t in changes if t <= end), default=1)


def _measured_fields(result: Result, game: Game | None, tolerance: float) -> dict[str, Any]:
    """Return the best measure of distance from equilibrium that the record allows."""
    data = result.data
    if _signals_adapt(data) and not {"relative_gap", "signal_gap"} <= set(data):
        raise InputError("With signals that learn, record both relative_gap and signal_gap.")
    if "relative_gap" in data:
        gap = np.max([data[n].values for n in ("relative_gap", "signal_gap") if n in data], axis=0)
        return {"measure": Measure.RELATIVE_GAP, "gap": gap}
    if "coordinate" in data.dims and "estimate" in data:
        return {"measure": Measure.DISTANCE, "gap": relative_distance(result, game)}
    return {"measure": Measure.NASH_GAP, **gap_fields(result, game, tolerance)}


def _signals_adapt(data: xr.Dataset) -> bool:
    return "signal_adapts" in data and bool(data["signal_adapts"].values.any())


def _estimate_fields(data: xr.Dataset, measure: Measure) -> dict[str, Any]:
    estimate = data["estimate"].values
    unit = covered_range(estimates_to_the_end(data)) if measure is Measure.DISTANCE else 1.0
    return {
        "play": estimate / unit,
        "play_holds": Play.SHARES if "option" in data.dims else Play.QUANTITIES,
        "last_move": np.abs((data["final_estimate"].values - estimate[-1]) / unit).max(axis=-1),
    }


def _flows_miss_their_average(data: xr.Dataset) -> np.ndarray:
    """(replicate,) Whether the mean of the recorded flows differs from that of all rounds."""
    flow = data["flow"].values
    difference = np.abs(flow.mean(axis=0) - data["average_flow"].values).max(axis=-1)
    return difference > _MEANS_AGREE * flow[-1].max(axis=-1)
