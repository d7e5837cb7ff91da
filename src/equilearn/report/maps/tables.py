"""The tables beside a map, with their rows as text for each of its frames."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.types import Floats
from equilearn.engine.result import Result
from equilearn.report.maps.scene import Scene
from equilearn.report.units import Units
from equilearn.report.words import number

#: A table of links lists this many, and a table of types or groups this many.
_MOST_LINKS, _MOST_TYPES = 10, 20
#: Those links are chosen from so many, since some are of the same street.
_CANDIDATES = 300
#: A delay below this share of the time spent on a link is rounding.
_ROUNDING = 1e-12
#: Times have this many significant digits, and so have flows below 100.
DIGITS = 3
#: Volume over capacity has this many decimals.
LOAD_DECIMALS = 2


class Row(NamedTuple):
    """A row's cells, and the position of the link that it is about, if any."""

    link: int | None
    cells: list[str]


class Table(NamedTuple):
    """A table whose rows follow the slider."""

    title: str
    headings: list[str]
    frames: list[list[Row]]
    note: str


def flow_decimals(scene: Scene) -> int:
    """Return the most decimals worth showing of a flow: none if the largest is in the thousands."""
    largest = np.nanmax(scene.frames.flow[-1], initial=0.0) or 1.0
    return max(DIGITS - int(np.floor(np.log10(largest))), 0)


def tables_of(scene: Scene, grades: np.ndarray | None, in_vehicles: bool) -> list[Table]:
    """Return those of the tables that have any row.

    `grades` is true by (frame, link) where the flow differs from the reference's, and
    `in_vehicles` says that every vehicle counts as one car.
    """
    units = Units.of(scene.game) if in_vehicles else Units.of(scene.game).in_car_equivalents()
    tables = [] if grades is None else [_largest_changes(scene, grades)]
    tables.append(_most_congested(scene, units))
    if scene.links["name"].any():
        tables = [
            t._replace(note=f"{t.note} A street is listed once, by one link.") for t in tables
        ]
    if scene.frames.rounds or grades is None:  # a comparison has its own table by type
        tables.append(_by_type(scene, units))
    if not in_vehicles:
        tables = [t._replace(note=f"{t.note} Vehicles count in car equivalents.") for t in tables]
    return [table for table in tables if any(table.frames)]


def _figure(value: float, decimals: int | None = None, signed: bool = False) -> str:
    """Round a number once: to `DIGITS` digits, or to `decimals` decimals if that is coarser."""
    if not np.isfinite(value):
        return "–" if np.isnan(value) else "unlimited"
    if decimals is not None and abs(value) < 10.0 ** (DIGITS - 1 - decimals):
        value = round(float(value), decimals)
    sign = "−" if value < 0 else "+" * bool(signed and value)
    return sign + number(abs(value), DIGITS)


def _link_rows(
    scene: Scene, weight: Floats, cells: Callable[[int, int], list[str]]
) -> Iterator[list[Row]]:
    """Yield for each frame the roads of the largest positive weight, with their `cells`.

    A named street has only its weightiest link listed, or one street's pieces would fill the table.
    """
    label, name, tail, head = (scene.links[n].to_numpy() for n in ("label", "name", "from", "to"))
    is_named = name.any()
    for frame, weights in enumerate(np.where(scene.is_road, weight, 0.0)):
        some = np.flatnonzero(weights > 0)
        if len(some) > _CANDIDATES:
            some = some[weights[some] >= np.partition(weights[some], -_CANDIDATES)[-_CANDIDATES]]
        streets: dict[str | int, int] = {}
        for link in some[np.argsort(-weights[some], kind="stable")[:_CANDIDATES]].tolist():
            streets.setdefault(name[link] or link, link)
        worst = list(streets.values())[:_MOST_LINKS]
        names = [
            (name[i] or "no name", label[i]) if is_named else (label[i], f"{tail[i]} → {head[i]}")
            for i in worst
        ]
        yield [Row(i, [*two, *cells(frame, i)]) for i, two in zip(worst, names, strict=True)]


def _link_headings(scene: Scene) -> list[str]:
    return ["Street", "Link"] if scene.links["name"].any() else ["Link", "Nodes"]


def _most_congested(scene: Scene, units: Units) -> Table:
    frames, load, decimals = scene.frames, scene.load, flow_decimals(scene)
    preload, minutes = scene.links["preload"].to_numpy(), units.trip_time.factor
    delayed = frames.time - frames.free_time > _ROUNDING * frames.time
    lost = frames.flow * np.where(delayed & (frames.flow > 0), frames.time - frames.free_time, 0.0)

    def cells(frame: int, link: int) -> list[str]:
        at, fixed = (frame, link), preload[link]
        return [
            _figure(frames.flow[at], decimals) + f" + {_figure(fixed, decimals)}" * bool(fixed),
            _figure(frames.capacity[at]),
            "–" if np.isnan(load[at]) else f"{load[at]:,.{LOAD_DECIMALS}f}",
            _figure(frames.time[at] * minutes),
            _figure(frames.free_time[at] * minutes),
            _figure(lost[at] * units.total_time.factor),
        ]

    headings = [
        *_link_headings(scene),
        "Flow",
        "Capacity",
        "Volume ÷ capacity",
        "Time",
        "When empty",
    ]
    note = (
        f"Times are in {units.trip_time.name}. Time lost is flow × (time − time when empty), in "
        f"{units.total_time.name}."
        + " A figure after a plus sign is the preload."
        * bool(preload.any())
    )
    rows = list(_link_rows(scene, lost, cells))
    return Table("The most congested links", [*headings, "Time lost"], rows, note)


def _largest_changes(scene: Scene, differs: np.ndarray) -> Table:
    flow, reference, decimals = scene.frames.flow, scene.frames.reference, flow_decimals(scene)
    assert reference is not None

    def cells(frame: int, link: int) -> list[str]:
        before, after = reference[frame, link], flow[frame, link]
        flows = [_figure(before, decimals), _figure(after, decimals)]
        return [*flows, _figure(after - before, decimals, signed=True)]

    rows = list(_link_rows(scene, np.abs(flow - reference) * differs, cells))
    headings = [*_link_headings(scene), f"Flow in {scene.reference_name}", "Flow", "Change"]
    return Table("The largest changes in flow", headings, rows, "Each direction is a link.")


def _by_type(scene: Scene, units: Units) -> Table:
    """Sum time and distance over each type of link, and over all."""
    links, frames = scene.links, scene.frames
    kind, names = pd.factorize(links["type"].where(scene.is_road, "connectors"), sort=True)
    names = [name or "roads without a type" for name in names]
    distance = links["length"].to_numpy() * units.distance.factor
    time = frames.flow * np.where(frames.flow > 0, frames.time, 0.0) * units.total_time.factor
    columns = {f"Time, in {units.total_time.name}": (time, False)}
    if distance.any():
        columns[f"Distance, in {units.distance.name}"] = frames.flow * distance, False
        if (change := scene.change) is not None:
            columns["Change in distance"] = change * distance, True
    shown = range(len(names)) if 1 < len(names) <= _MOST_TYPES else range(0)
    rows = []
    for frame in range(len(time)):
        cells = [[*(names[k] for k in shown), "all links"]]
        for values, signed in columns.values():
            sums = np.bincount(kind, values[frame])
            decimals = flow_decimals(scene) + 1
            cells.append([_figure(total, decimals, signed) for total in (*sums[shown], sums.sum())])
        rows.append([Row(None, list(row)) for row in zip(*cells, strict=True)])
    note = "The time is that on the links."
    if "Change in distance" in columns:
        note += f" The change is from {scene.reference_name}."
    worthwhile = len(shown) > 0 or len(rows) > 1
    return Table("Traffic by type of road", ["Type", *columns], rows if worthwhile else [], note)


def group_costs(result: Result, rounds: list[int]) -> list[Table]:
    """Return a table of each group's cost in these rounds, if several groups have them recorded."""
    data, unit = result.data, Units.of(result.meta["game"]).trip_time
    if "group_cost" not in data or data.sizes["group"] < 2 or len(rounds) < 2:
        return []
    columns = {"group_cost": "True cost", "believed_cost": "Believed cost"}
    names = [name for name in columns if name in data]
    means = [data[name].mean("replicate").reindex(round=rounds).values for name in names]
    groups = data["group"].values[:_MOST_TYPES].tolist()
    rows = [
        [
            Row(None, [group, *map(_figure, costs)])
            for group, costs in zip(groups, frame, strict=False)
        ]
        for frame in unit.factor * np.stack(means, axis=-1)
    ]
    note = f"Costs are in {unit.name}. A dash means no trips, or a round that was not recorded."
    return [Table("The cost of a trip", ["Group", *(columns[n] for n in names)], rows, note)]
