"""Reduces a result to the numbers that say how it went, which are written to summary.json."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from equilearn._util.arguments import checked
from equilearn.analysis.convergence.ends import distinct_ends, ended_apart
from equilearn.analysis.convergence.verdict import verdict
from equilearn.engine.result import Result
from equilearn.engine.result_kinds import RunOrSolution
from equilearn.roads.model.counts import Counts
from equilearn.roads.results.count_fit import CountFit, count_fit
from equilearn.roads.results.group_tables import summarize_groups
from equilearn.roads.results.signals import signal_greens
from equilearn.roads.results.warnings import data_warnings
from equilearn.roads.studies.resilience import resilience

FORMAT_VERSION = 1
#: The entries of `meta` that a summary repeats: those of any run, and those of a solve.
_RUN_FACTS = "status", "seconds", "rounds", "replicates", "seed", "version"
_SOLVER_FACTS = "optimum", "target_gap", "sweeps", "total_cost", "revenue"
#: Replicates may all end at different points, so only some of those are listed.
_MOST_ENDS = 8
#: What a solve gives in `meta`, and a run records by round.
_MEASURES = (
    "relative_gap",
    "signal_gap",
    "objective",
    "total_travel_time",
    "average_gap",
    "distance",
    "gap",
)


def as_json_values(value: Any) -> Any:
    """Convert NumPy values to JSON values. JSON has no NaN or infinity, so those become None."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_json_values(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [as_json_values(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def by_player(result: Result, rows: np.ndarray) -> list[Any]:
    """Split values by coordinate or option into an entry for each player: a number or a list."""
    parts = np.split(rows, np.flatnonzero(np.diff(result.data["owner"].values)) + 1)
    return [part.item() if len(part) == 1 else part.tolist() for part in parts]


def known_equilibrium(result: Result) -> list[Any] | None:
    """Return the summary's `equilibrium` by player, without the work of a whole summary."""
    return as_json_values((result.meta["game"] | result.meta.get("summary", {})).get("equilibrium"))


@checked
def summarize(result: RunOrSolution, *, counts: Counts | None = None) -> dict[str, Any]:
    """Return the outcome of a run or a solve as JSON values, as summary.json holds it.

    The measures of a run are those of its last round, averaged over the replicates. A number
    that is not finite becomes None.

    Args:
        result: A result of `play` or `solve`.
        counts: Traffic counts to compare the flows with, as `count_fit` does. This adds `counts`.

    Returns:
        A dictionary with `format`, `status`, `seconds`, `game` and `notes`, and those of the
        following that apply. A run has `rounds`, `replicates`, `seed` and the `verdict` of
        `equilearn.status`. On roads there are `relative_gap`, `objective`, `total_travel_time`,
        `demand`, `warnings` and, for a run, `groups` and `resilience`. Signals add `signals` and
        `signal_gap`. Other games have the players' `estimate`, or a list of `ends` if the
        replicates ended at different points.
    """
    meta, data = result.meta, result.data
    game = dict(meta["game"])
    summary = {key: meta[key] for key in (*_RUN_FACTS, *_SOLVER_FACTS) if key in meta}
    for name in _MEASURES:
        if name in meta:
            summary[name] = meta[name]
        elif name in data and data[name].dims == ("round", "replicate"):
            summary[name] = data[name].values[-1].mean()
    if "final_estimate" in data and not result.has_links:
        summary |= _estimates(result)
    summary |= _stranded_trips(result)
    if result.has_rounds:
        summary |= verdict(result)
    summary |= summarize_groups(result)
    if result.has_links and "pair" in data.dims:
        summary["warnings"] = data_warnings(result)
        game.pop("warnings", None)
    if signals := signal_greens(result):
        summary |= {"signals": signals, "adaptive_signals": data["signal_adapts"].values.sum()}
    if "undisturbed" in meta:
        summary["resilience"] = resilience(result)
    summary |= {key: game.pop(key) for key in ("demand", "equilibrium") if key in game}
    from_scenario = dict(meta.get("summary", {}))
    summary["notes"] = [*game.pop("notes", []), *from_scenario.pop("notes", [])]
    if counts is not None:
        fit = count_fit(result, counts)
        summary["counts"] = summarize_fit(fit)
        summary["notes"] += fit.notes
    return as_json_values({"format": FORMAT_VERSION, **summary, **from_scenario, "game": game})


def summarize_fit(fit: CountFit) -> dict[str, Any]:
    """Return the statistics of a fit to counts, with its `worst` count and its `screenlines`."""
    (worst,) = fit.table().nlargest(1, "geh").to_dict("records")
    more = {"worst": worst, "screenlines": fit.screenlines().to_dict("records")}
    return as_json_values(fit.summary() | more)


def _stranded_trips(result: Result) -> dict[str, Any]:
    """Return the trips without a route in the last round and in the worst, given events."""
    data = result.data
    if "daily_stranded" in data:  # this covers every round, and not only the recorded ones
        stranded = data["daily_stranded"].sum("group").mean("replicate").values
        return {"stranded": stranded[-1], "most_stranded": stranded.max()}
    if "stranded" in data and result.meta["game"].get("events"):
        stranded = data["stranded"].values
        return {"stranded": stranded[-1].mean(), "most_stranded": stranded.max()}
    return {}


def _estimates(result: Result) -> dict[str, Any]:
    """Return the mean final estimate or, if the replicates ended apart, where each ended."""
    if "state" in result.data or not ended_apart(result):
        return {"estimate": by_player(result, result.data["final_estimate"].values.mean(axis=0))}
    ends = distinct_ends(result, _MOST_ENDS)
    listed = [{"estimate": by_player(result, point), "replicates": count} for point, count in ends]
    return {"estimate": None, "ends": listed}
