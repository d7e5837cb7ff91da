"""The charts of a sweep: each outcome against each key that was varied."""

import itertools
import warnings
from collections.abc import Iterator

import numpy as np
import xarray as xr

from equilearn.engine.result import Result
from equilearn.report.charts.model import (
    BAND,
    CELL_TITLES,
    COLOURS,
    LOG_AXIS_RATIO,
    MOST_POINTS,
    TITLES,
    Chart,
    Line,
    even_sample,
    falls_to_zero,
    omission_note,
)

_OUTCOMES = "relative_gap", "gap", "total_travel_time", "group_cost", "distance", "estimate"
#: More dots than this would run into each other.
_MOST_DOTS = 40
#: Each key adds a chart for every outcome, so only the first keys get any.
_MOST_KEYS = 3


def sweep_charts(result: Result) -> Iterator[Chart]:
    """Yield the outcomes against the varied keys, and then one of them against the round.

    Seeds count as more replicates, unless nothing else was varied.
    """
    data, vary = result.data, result.meta["vary"]
    varied = [key for key in vary if len(vary[key]) > 1] or list(vary)
    keys = [key for key in varied if key != "seed"] or varied
    pooled = ["replicate", *(key for key in vary if key not in keys)]
    outcomes = _cell_measures(result) | _outcomes(data)
    for key, name in itertools.product(keys[:_MOST_KEYS], outcomes):
        yield _chart(outcomes[name], name, key, pooled)
    # The course of the travel time shows what events do, which that of the gap does not.
    disturbed = any(cell.get("peak_round") for cell in result.meta.get("cells", ()))
    followed = ["total_travel_time"] * disturbed + list(outcomes)
    if name := next((name for name in followed if f"{name}_by_round" in data), ""):
        history = data[f"{name}_by_round"].expand_dims("replicate")
        chart = _chart(history, name, "round", pooled)
        title = chart.title.replace(TITLES[name], f"{TITLES[name]}, by round")
        yield chart._replace(title=title, log_x=chart.log_x and not disturbed)


def _cell_measures(result: Result) -> dict[str, xr.DataArray]:
    """Return the measures in the table of cells that are worth a chart, by the varied keys."""
    vary, measures = result.meta["vary"], {}
    for name in CELL_TITLES:
        values = np.array([cell.get(name) for cell in result.meta.get("cells", ())], float)
        if np.nan_to_num(values).any():
            grid = xr.DataArray(values.reshape([len(v) for v in vary.values()]), vary, list(vary))
            measures[name] = grid.expand_dims("replicate")
    return measures


def _outcomes(data: xr.Dataset) -> dict[str, xr.DataArray]:
    """Return the variables of the last round that are worth a chart."""
    outcomes = {name: data.get(f"final_{name}", data.get(name)) for name in _OUTCOMES}
    if "link" in data.dims:  # the shares of single routes say little
        del outcomes["estimate"]
    if data.sizes.get("group") == 1:  # its cost repeats the total travel time
        del outcomes["group_cost"]
    elif (cost := outcomes["group_cost"]) is not None:
        outcomes["group_cost"] = cost.where(cost != 0)  # a group that makes no trips has no cost
    return {name: array for name, array in outcomes.items() if array is not None}


def _chart(outcome: xr.DataArray, name: str, key: str, pooled: list[str]) -> Chart:
    """Chart an outcome against `key`, averaged over the `pooled` dimensions."""
    numeric = outcome[key].dtype.kind in "iuf"
    outcome = outcome.sortby(key) if numeric else outcome
    outcome = outcome.isel({key: even_sample(outcome.sizes[key], MOST_POINTS)})
    values = outcome[key].values
    x = values.astype(float) if numeric else np.arange(len(values), dtype=float)
    lines, count = _lines(outcome, key, pooled)
    return Chart(
        name,
        title=(TITLES | CELL_TITLES)[name] + omission_note(len(lines), count),
        x_label=key,
        x=x,
        lines=lines,
        events=[],
        log_x=bool(x[0] > 0 and x[-1] > LOG_AXIS_RATIO * x[0]),
        log_y=falls_to_zero(name, lines),
        whole_x=values.dtype.kind in "iu",
        categories=None if numeric else [str(value) for value in values],
        dots=key != "round" and len(x) <= _MOST_DOTS,
    )


def _lines(outcome: xr.DataArray, key: str, pooled: list[str]) -> tuple[list[Line], int]:
    """Return lines for the first combinations of the other dimensions, and how many there are."""
    others = [dim for dim in outcome.dims if dim != key and dim not in pooled]
    shape = [outcome.sizes[dim] for dim in others]
    # A key such as "players.0.step" is called "step", unless another would be called so too.
    short_names = [str(dim).rpartition(".")[2] for dim in others]
    names = short_names if len(set(short_names)) == len(short_names) else others
    values, lines = outcome.transpose(*others, key, *pooled).values, []
    for combination in itertools.islice(np.ndindex(*shape), len(COLOURS)):
        samples = values[combination].reshape(outcome.sizes[key], -1)
        samples = np.where(np.isfinite(samples), samples, np.nan)
        with warnings.catch_warnings(action="ignore"):  # a failed cell has no numbers
            mean, band = np.nanmean(samples, axis=1), np.nanpercentile(samples, BAND, axis=1)
        label = ", ".join(
            f"{name} {outcome[dim].values[index]}"
            for dim, name, index in zip(others, names, combination, strict=True)
            if outcome.sizes[dim] > 1
        )
        lines.append(Line(label, mean, band if samples.shape[1] > 1 else None))
    return lines, int(np.prod(shape))
