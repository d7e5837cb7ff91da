"""What to plot of a sweep: each outcome against each key that was varied."""

import itertools
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import xarray as xr

from equilearn.engine.result import Result
from equilearn.report import svg
from equilearn.report.charts import (
    _LOGARITHMIC,
    _TITLES,
    BAND,
    COLOURS,
    MOST_POINTS,
    Chart,
    Line,
    spread,
)

_OUTCOMES = "relative_gap", "gap", "total_travel_time", "group_cost", "distance", "estimate"
_MOST_DOTS, _MOST_NAMES, _MOST_KEYS = 40, 8, 3


def cell_in_words(values: Mapping[Any, Any], keys: Any) -> str:
    return ", ".join(f"{key} = {values[key]}" for key in keys)


def drawn_charts(result: Result) -> Iterator[dict[str, Any]]:
    """Seeds count as more replicates, unless nothing else was varied."""
    data, vary = result.data, result.meta["vary"]
    varied = [key for key in vary if len(vary[key]) > 1] or list(vary)
    keys = [key for key in varied if key != "seed"] or varied
    pooled = ["replicate", *(key for key in vary if key not in keys)]
    outcomes = {name: data.get(f"final_{name}", data.get(name)) for name in _OUTCOMES}
    if "link" in data.dims:
        del outcomes["estimate"]
    if data.sizes.get("group") == 1:
        del outcomes["group_cost"]
    elif (cost := outcomes["group_cost"]) is not None:
        outcomes["group_cost"] = cost.where(cost != 0)  # as for a group that makes no trips
    known = {name: array for name, array in outcomes.items() if array is not None}
    for key, name in itertools.product(keys[:_MOST_KEYS], known):
        yield _against(known[name], name, key, pooled)
    if name := next((name for name in known if f"{name}_by_round" in data), ""):
        history = data[f"{name}_by_round"].expand_dims("replicate")
        yield _against(history, name, "round", pooled)


def _against(array: xr.DataArray, name: str, key: str, pooled: list[str]) -> dict[str, Any]:
    numeric = array[key].dtype.kind in "iuf"
    array = array.sortby(key) if numeric else array
    array = array.isel({key: spread(array.sizes[key], MOST_POINTS)})
    x = array[key].values.astype(float) if numeric else np.arange(array.sizes[key], dtype=float)
    lines, count = _lines(array, key, pooled)
    title = _TITLES[name] + f" (the first {len(lines)} of {count:,})" * (count > len(lines))
    log_y = name in _LOGARITHMIC and any((line.mean > 0).any() for line in lines)
    log_x = bool(x[0] > 0 and x[-1] > 30 * x[0])
    drawn = svg.draw(Chart(name, title, key, x, lines, [], log_x, log_y))
    across = svg.Axis(x, log_x, svg.LEFT, svg.RIGHT, 0.0)
    drawn["x_ticks"] = across.ticks(whole=array[key].dtype.kind in "iu")
    if not numeric:
        named, room = spread(len(x), _MOST_NAMES), 56 // min(max(len(x), 4), _MOST_NAMES)
        texts = [t if len(t) <= room else f"{t[: room - 1]}…" for t in array[key].values[named]]
        drawn["x_ticks"] = list(zip(across.place(x[named]).tolist(), texts, strict=True))
    if key != "round" and len(x) <= _MOST_DOTS:
        drawn["lines"] += [
            {"colour": line["colour"], "pieces": [{"points": point, "dot": True}]}
            for line in drawn["lines"]
            for point in line["points"].split()
        ]
    return drawn


def _lines(array: xr.DataArray, key: str, pooled: list[str]) -> tuple[list[Line], int]:
    """A line for each combination of the other dimensions, and how many of those there are."""
    others = [dim for dim in array.dims if dim != key and dim not in pooled]
    shape = [array.sizes[dim] for dim in others]
    ends = [str(dim).rpartition(".")[2] for dim in others]
    names = ends if len(set(ends)) == len(ends) else others
    values, lines = array.transpose(*others, key, *pooled).values, []
    for place in itertools.islice(np.ndindex(*shape), len(COLOURS)):
        samples = values[place].reshape(array.sizes[key], -1)
        samples = np.where(np.isfinite(samples), samples, np.nan)
        with warnings.catch_warnings(action="ignore"):  # a failed cell has no numbers
            mean, band = np.nanmean(samples, axis=1), np.nanpercentile(samples, BAND, axis=1)
        label = ", ".join(
            f"{name} {array[dim].values[at]}"
            for dim, name, at in zip(others, names, place, strict=True)
            if array.sizes[dim] > 1
        )
        lines.append(Line(label, mean, band if samples.shape[1] > 1 else None))
    return lines, int(np.prod(shape))
