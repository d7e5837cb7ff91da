"""The links of a result on roads: where they lie, and how busy they are."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from equilearn.engine.result import Result
from equilearn.report.charts import spread

#: A network without coordinates gets a schematic map, up to this many nodes.
MOST_SCHEMATIC_NODES = 300
#: Congestion is a link's time over its time when empty, in the classes between these limits.
LIMITS = 1.1, 1.3, 1.6, 2.0
CLASS_COLOURS = "#8fb4c9", "#f2c14e", "#f0883a", "#d6392f", "#7c1144"
CLASS_LABELS = (
    f"under {LIMITS[0]:g}",
    *(f"{low:g}–{high:g}" for low, high in pairwise(LIMITS)),
    f"over {LIMITS[-1]:g}",
)


class Frames(NamedTuple):
    """Flow and time along (frame, link), averaged over replicates. The last frame is the end."""

    rounds: list[int]
    flow: np.ndarray
    time: np.ndarray


def traffic(result: Result, frames: int = 1) -> Frames:
    """The links at up to `frames` of the recorded rounds. What was not recorded is NaN."""
    data = result.data
    if "round" not in data.dims:
        return Frames([], data["flow"].values[None], data["time"].values[None])
    picked = spread(data.sizes["round"], frames if "flow" in data else 1)
    flow, time = np.full((2, len(picked), data.sizes["link"]), np.nan)
    for name, values in ("flow", flow), ("time", time):
        if name in data:
            values[:] = data[name].values[picked].mean(axis=1)
        values[-1] = data[f"final_{name}"].values.mean(axis=0)
    return Frames(data["round"].values[picked].tolist(), flow, time)


def congestion_class(time: np.ndarray, free_time: np.ndarray) -> np.ndarray:
    return (time[..., None] > free_time[:, None] * LIMITS).sum(axis=-1)


def most_congested(result: Result, count: int = 10) -> list[dict]:
    """The links on which travellers lose the most time in all."""
    data, (_, (flow,), (time,)) = result.data, traffic(result)
    lost = flow * np.where(flow > 0, time - data["free_time"].values, 0.0)
    fixed = {name: data[name].values for name in ("link_id", "from", "to", "capacity", "free_time")}
    columns = fixed | {"flow": flow, "time": time, "lost": lost}
    worst = np.argsort(-lost, kind="stable")[:count]
    return [
        {name: cells[i] for name, cells in columns.items()}
        for i in worst
        if lost[i] > 1e-12 * flow[i] * time[i]
    ]


def true_ends(result: Result) -> np.ndarray | None:
    """Each link's (end, x and y) in the network's own coordinates, if it has any."""
    if "from_x" not in result.data.coords:
        return None
    columns = [result.data[f"{end}_{axis}"].values for end in ("from", "to") for axis in "xy"]
    ends = np.stack(columns, axis=1).reshape(-1, 2, 2)
    return ends if np.isfinite(ends).all(axis=(1, 2)).any() else None


def map_ends(result: Result) -> np.ndarray | None:
    """Each link's ends on a map whose longer side runs from 0 to 1, or None if there is no map."""
    ends = true_ends(result)
    if ends is None:
        names = np.column_stack([result.data["from"].values, result.data["to"].values])
        nodes = pd.factorize(names.ravel())[0].reshape(-1, 2)
        if nodes.max() >= MOST_SCHEMATIC_NODES:
            return None
        ends = _schematic(nodes)[nodes]
    else:
        ends = np.where(np.isfinite(ends).all(axis=(1, 2), keepdims=True), ends, np.nan)
        ends = _level(ends)
    ends = ends - np.nanmin(ends, axis=(0, 1))
    return ends / (np.nanmax(ends) or 1.0)


def _level(ends: np.ndarray) -> np.ndarray:
    """Shrink what can only be a city in degrees of longitude, so that it keeps its shape."""
    low, high = np.nanmin(ends, axis=(0, 1)), np.nanmax(ends, axis=(0, 1))
    in_degrees = (np.abs([low, high]) <= (180, 85)).all() and (high - low).max() < 5
    return ends * (np.cos(np.radians((low + high)[1] / 2)), 1) if in_degrees else ends


def _schematic(links: np.ndarray) -> np.ndarray:
    """Places for the nodes whose distances match the hops between them, by stress majorisation."""
    count = links.max() + 1
    hops = np.full((count, count), np.inf)
    hops[links[:, 0], links[:, 1]] = hops[links[:, 1], links[:, 0]] = 1
    np.fill_diagonal(hops, 0)
    for via in range(count):
        np.minimum(hops, hops[:, [via]] + hops[via], out=hops)
    hops[np.isinf(hops)] = hops[np.isfinite(hops)].max() + 1
    centre = np.eye(count) - 1 / count
    sizes, axes = np.linalg.eigh(-centre @ hops**2 @ centre / 2)
    places = np.sqrt(np.abs(sizes[[-1, -2]])) * axes[:, [-1, -2]] @ (1, 1j)
    # Nodes with the same neighbours would otherwise stay on top of each other.
    places = places + 0.01 * np.exp(1j * np.arange(count))
    for _ in range(60):
        apart = places[:, None] - places
        places = (hops * apart / np.maximum(np.abs(apart), 1e-9)).mean(axis=1)
    return np.column_stack([places.real, places.imag])


def lanes(result: Result) -> np.ndarray:
    """How many earlier links join the same nodes the same way, so that each is drawn apart."""
    pairs = pd.DataFrame({end: result.data[end].values for end in ("from", "to")})
    return pairs.groupby(["from", "to"], sort=False).cumcount().to_numpy()
