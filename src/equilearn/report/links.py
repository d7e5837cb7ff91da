"""Reads the links of a result: their coordinates, their traffic and how congested they are."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from equilearn.engine.result import Result
from equilearn.report.charts.model import even_sample
from equilearn.roads.results.tables import link_capacity, link_index

#: Congestion is a link's travel time over its free-flow time. These limits divide it into classes.
CLASS_LIMITS = 1.1, 1.3, 1.6, 2.0
CLASS_COLOURS = "#8fb4c9", "#f2c14e", "#f0883a", "#d6392f", "#7c1144"
CLASS_LABELS = (
    f"under {CLASS_LIMITS[0]:g}",
    *(f"{low:g}–{high:g}" for low, high in pairwise(CLASS_LIMITS)),
    f"over {CLASS_LIMITS[-1]:g}",
)
#: A delay below this share of the time spent on a link is rounding.
_ROUNDING = 1e-12


class Frames(NamedTuple):
    """Flow and time by (frame, link), averaged over replicates. The last frame is the end."""

    rounds: list[int]  # of each frame; empty for a solution, which has one frame
    flow: np.ndarray
    time: np.ndarray


def traffic(result: Result, frames: int = 1) -> Frames:
    """Return the traffic in up to `frames` of the recorded rounds. What was not recorded is NaN."""
    data = result.data
    if not result.has_rounds:
        return Frames([], data["flow"].values[None], data["time"].values[None])
    picked = even_sample(data.sizes["round"], frames if "flow" in data else 1)
    flow, time = np.full((2, len(picked), data.sizes["link"]), np.nan)
    for name, values in ("flow", flow), ("time", time):
        if name in data:
            values[:] = data[name].values[picked].mean(axis=1)
        values[-1] = data[f"final_{name}"].values.mean(axis=0)
    return Frames(data["round"].values[picked].tolist(), flow, time)


def congestion_class(time: np.ndarray, free_time: np.ndarray) -> np.ndarray:
    """Return each link's index into `CLASS_COLOURS` and `CLASS_LABELS`."""
    return (time[..., None] > free_time[:, None] * CLASS_LIMITS).sum(axis=-1)


def most_congested(result: Result, count: int = 10) -> list[dict]:
    """Return a row for each of the links that lose the most time: flow × (time − free time)."""
    data = result.data
    _, (flow,), (time,) = traffic(result)
    lost = flow * np.where(flow > 0, time - data["free_time"].values, 0.0)
    fixed = {name: data[name].values for name in ("from", "to", "free_time")}
    fixed |= {"label": link_index(result).labels, "capacity": link_capacity(result)}
    for name, stored in ("name", "link_name"), ("preload", "preload"):
        fixed[name] = data[stored].values if stored in data else np.full(len(flow), None)
    columns = fixed | {"flow": flow, "time": time, "lost": lost}
    worst = np.argsort(-lost, kind="stable")[:count]
    return [
        {name: cells[link] for name, cells in columns.items()}
        for link in worst
        if lost[link] > _ROUNDING * flow[link] * time[link]
    ]


def link_coordinates(result: Result) -> np.ndarray | None:
    """Return the network's own coordinates by (link, from or to, x or y), or None without any."""
    if "from_x" not in result.data.coords:
        return None
    columns = [result.data[f"{end}_{axis}"].values for end in ("from", "to") for axis in "xy"]
    ends = np.stack(columns, axis=1).reshape(-1, 2, 2)
    return ends if np.isfinite(ends).all(axis=(1, 2)).any() else None
