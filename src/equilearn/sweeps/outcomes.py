"""Reduces a cell's result to what a sweep keeps, and gathers all cells into one dataset."""

import json
import math
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from equilearn._util.files import replacing
from equilearn._util.machine import check_memory
from equilearn.engine.game import Variables
from equilearn.engine.result import Result
from equilearn.report.summary import summarize
from equilearn.roads.results.tables import link_tolls

FORMAT_VERSION = 2
#: A list in a summary, such as the estimates, gets columns in the table up to this length.
_MOST_COLUMNS = 32
#: The measures of `resilience` that get a column.
_RESILIENCE = "summed_excess", "peak_excess", "peak_excess_share", "peak_round", "rounds_to_recover"


@dataclass(frozen=True)
class Outcome:
    """What a sweep keeps of one cell. Each array comes with the names of its dimensions."""

    numbers: dict[str, Any]  # the cell's row of the table
    variables: Variables
    coords: Variables
    units: dict[str, str]  # the `time_unit` and `length_unit` that a network states

    def save(self, path: Path) -> None:
        """Write an npz file, since thousands of small netCDF files are slow to write and read."""
        groups = self.variables, self.coords
        dims = [{name: entry[0] for name, entry in group.items()} for group in groups]
        header = json.dumps(
            {"format": FORMAT_VERSION, "numbers": self.numbers, "dims": dims, "units": self.units}
        )
        arrays: Any = {name: entry[1] for group in groups for name, entry in group.items()}
        with replacing(path) as draft:
            np.savez(draft, header=header, **arrays)

    @classmethod
    def load(cls, path: Path) -> "Outcome | None":
        """Return None if the file is missing or damaged, so that the cell is played again."""
        try:
            with path.open("rb") as file, np.load(file) as arrays:
                header = json.loads(arrays["header"].item())
                if header["format"] != FORMAT_VERSION:
                    return None
                variables, coords = (
                    {n: (tuple(g[n]), arrays[n]) for n in g} for g in header["dims"]
                )
                return cls(header["numbers"], variables, coords, header["units"])
        except (OSError, EOFError, KeyError, TypeError, ValueError, zipfile.BadZipFile):
            return None


def outcome_of(result: Result) -> Outcome:
    """Keep the last round of each replicate, and the mean histories that are not by link."""
    data, variables = result.data, {}
    for name, array in data.data_vars.items():
        dims = tuple(map(str, array.dims))
        if dims[:2] == ("round", "replicate"):
            variables[str(name)] = dims[1:], array.values[-1].copy()
            if "link" not in dims:
                mean = np.ascontiguousarray(array.values).mean(axis=1)
                variables[f"{name}_by_round"] = ("round", *dims[2:]), mean
        elif dims[:1] == ("replicate",) and "day" not in dims and "class" not in dims:
            variables[str(name)] = dims, np.ascontiguousarray(array.values)
    used = {dim for dims, _ in variables.values() for dim in dims}
    coords: Variables = {dim: ((dim,), np.arange(data.sizes[dim])) for dim in sorted(used)}
    for name, coord in data.coords.items():
        if coord.ndim == 1 and coord.dims[0] in used:
            values = coord.values.astype(str) if coord.dtype.kind in "OT" else coord.values
            coords[str(name)] = (str(coord.dims[0]),), values
    game = result.meta["game"]
    units = {name: game[name] for name in ("time_unit", "length_unit") if name in game}
    return Outcome(_table_row(result), variables, coords, units)


def _table_row(result: Result) -> dict[str, Any]:
    """Return the verdict and the numbers in a result's summary, and the cost of each group."""
    summary, data = summarize(result), result.data
    numbers = {"verdict": summary.get("verdict")}
    if "demand" in summary:
        numbers["dropped"] = summary["demand"]["dropped"]
    numbers |= _side_street_traffic(summary)
    if (found := summary.get("resilience")) and found["events_begin"]:
        numbers |= {name: found[name] for name in _RESILIENCE}
        numbers["summed_stranded"] = found["stranded"]
    numbers |= {key: value for key, value in summary.items() if type(value) in (int, float)}
    del numbers["format"]
    if "final_class_flow" in data:
        paid = data["final_class_flow"].values.mean(axis=0) * link_tolls(result)
        numbers["revenue"] = float(paid.sum())
    for key in "estimate", "equilibrium":
        if summary.get(key) is not None and len(rows := np.hstack(summary[key])) <= _MOST_COLUMNS:
            numbers |= {f"{key}.{row}": value for row, value in enumerate(rows.tolist())}
    if "group_cost" in data:
        costs = np.ascontiguousarray(data["group_cost"].values[-1]).mean(axis=0).tolist()
        numbers |= {f"group_cost.{g}": c for g, c in zip(data["group"].values, costs, strict=True)}
    return numbers | _traffic_by_type(summary)


def _side_street_traffic(summary: Mapping[str, Any]) -> dict[str, Any]:
    """Return how much of the driving on side streets is through traffic, if any are named."""
    found = summary.get("through_traffic")
    return {name: found[name] for name in ("through_distance", "through_share")} if found else {}


def _traffic_by_type(summary: Mapping[str, Any]) -> dict[str, Any]:
    """Return each group's share of driving on each link type: at the end, and at its peak."""
    rows = summary.get("cut_through", ())
    several = len({row["group"] for row in rows}) > 1
    return {
        f"{column}.{row['link_type']}" + f".{row['group']}" * several: row[name]
        for name, column in (("share", "cut_through"), ("peak_share", "peak_cut_through"))
        for row in rows
        if name in row
    }


def gather(outcomes: Sequence[Outcome | None], grid: Mapping[str, Sequence[Any]]) -> xr.Dataset:
    """Return one dataset over the grid, whose last key runs fastest.

    Cells of different shapes are aligned by their labels. What a cell lacks is NaN.
    """
    done = {cell: outcome for cell, outcome in enumerate(outcomes) if outcome}
    labels = _labels(list(done.values()))
    dims_of = {name: e[0] for outcome in done.values() for name, e in outcome.variables.items()}
    shapes = {name: [len(labels[dim]) for dim in dims] for name, dims in dims_of.items()}
    needed = float(np.dtype(float).itemsize) * len(outcomes) * sum(map(math.prod, shapes.values()))
    check_memory(needed, "The sweep's dataset", "Vary fewer values at once, or record less.")
    arrays = {name: np.full((len(outcomes), *shape), np.nan) for name, shape in shapes.items()}
    cell_coords: dict[str, list[tuple]] = {}
    for cell, outcome in done.items():
        indices = {
            d: labels[d].get_indexer(outcome.coords[d][1]) for d in labels if d in outcome.coords
        }
        for name, (dims, values) in outcome.variables.items():
            if dims == dims_of[name]:
                arrays[name][cell][np.ix_(*(indices[dim] for dim in dims))] = values
        for name, coord in outcome.coords.items():
            cell_coords.setdefault(name, []).append(coord)
    # A coordinate that is no dimension is kept only if all cells agree on it.
    coords: dict[str, Any] = {
        name: given[0]
        for name, given in cell_coords.items()
        if len({values.tobytes() for _, values in given}) == 1
        and len(given[0][1]) == len(labels[given[0][0][0]])
    }
    coords |= {dim: np.array(index.tolist()) for dim, index in labels.items()}
    sizes = [len(values) for values in grid.values()]
    variables = {
        name: ((*grid, *dims_of[name]), array.reshape(*sizes, *shapes[name]))
        for name, array in arrays.items()
    }
    return xr.Dataset(variables, coords | {key: list(values) for key, values in grid.items()})


def _labels(outcomes: Sequence[Outcome]) -> dict[str, pd.Index]:
    """Return each dimension's labels over all cells: numbers sorted, and names as they come."""
    seen: dict[str, list[np.ndarray]] = {}
    for outcome in outcomes:
        for name, (dims, values) in outcome.coords.items():
            if dims == (name,):
                seen.setdefault(name, []).append(values)
    unique = {dim: pd.unique(np.concatenate(parts)) for dim, parts in seen.items()}
    return {dim: pd.Index(np.sort(u) if u.dtype.kind in "iuf" else u) for dim, u in unique.items()}
