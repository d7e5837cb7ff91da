"""What to plot of a result, apart from how it is drawn."""

from typing import NamedTuple

import numpy as np
import xarray as xr

from equilearn.engine.result import Result
from equilearn.report.summary import summarize
from equilearn.report.words import event_in_words

COLOURS = "#0b6bb5", "#d9600b", "#0e9271", "#b8489a", "#8a6d00", "#4aa8dd", "#6a4fc2", "#777777"
MOST_POINTS = 400
#: The band over replicates, in percent.
BAND = 10, 90

_TITLES = {
    "relative_gap": "Relative gap",
    "gap": "Gap",
    "total_travel_time": "Total travel time",
    "group_cost": "Cost of a trip, by group",
    "believed_cost": "Reported cost of a trip, by group",
    "distance": "Distance to the reference",
    "estimate": "Estimates",
    "action": "Actions",
    "payoff": "Payoffs",
    "regret": "Regret",
    "objective": "Potential",
}
_LOGARITHMIC = "relative_gap", "gap", "distance"
_OF_AVERAGE = {"relative_gap": "average_gap", "gap": "average_gap"}


class Line(NamedTuple):
    label: str
    mean: np.ndarray
    band: np.ndarray | None  # (2, points)
    level: float | None = None  # its value at equilibrium


class Event(NamedTuple):
    label: str
    first: float
    last: float


class Chart(NamedTuple):
    name: str
    title: str
    along: str
    x: np.ndarray
    lines: list[Line]
    events: list[Event]
    log_x: bool
    log_y: bool


def spread(count: int, most: int) -> np.ndarray:
    """At most `most` positions among `count`, the first and the last among them."""
    return np.rint(np.linspace(count - 1, 0, min(count, most))).astype(int)[::-1]


def charts(result: Result) -> list[Chart]:
    """A chart for each recorded measure that is worth one, the most telling first."""
    data, game = result.data, result.meta["game"]
    along = "round" if "round" in data.dims else "sweep"
    names = [name for name in _TITLES if name in data and along in data[name].dims]
    if "option" in data.dims and "estimate" in names and "action" in names:
        names.remove("action")
    if "total_travel_time" in names and "objective" in names:
        names.remove("objective")
    if "undisturbed" in result.meta and "total_travel_time" in names:
        names.remove("total_travel_time")
    if not names or not data.sizes[along]:
        return []
    picked = spread(data.sizes[along], MOST_POINTS)
    x = data[along].values[picked].astype(float)
    equilibrium = summarize(result).get("equilibrium")
    levels = None if equilibrium is None else np.hstack(equilibrium).astype(float)
    events = [
        Event(event_in_words(event), event["first"], min(event["last"] or x[-1], x[-1]))
        for event in game.get("events", ())
        if event["first"] <= x[-1]
    ]
    made = [_disturbance(result, events)] if "undisturbed" in result.meta else []
    for name in names:
        title, history, is_play = _TITLES[name], data[name], name in ("action", "estimate")
        if is_play and "option" in history.dims:
            title = "Shares"
        if is_play and game.get("action", "action") != "action":
            title += f": {game['action']}"
        lines = _lines(history, along, picked, levels if is_play else None, game.get("players"))
        if (count := _line_count(history, along)) > len(lines):
            title += f" (the first {len(lines)} of {count:,})"
        if _OF_AVERAGE.get(name) in data:
            average = _lines(data[_OF_AVERAGE[name]], along, picked)[0]
            lines = [lines[0]._replace(label="last play"), average._replace(label="average play")]
        log_y = name in _LOGARITHMIC and any((line.mean > 0).any() for line in lines)
        # Without events, most happens in the first rounds.
        log_x = along == "round" and x[-1] > 30 and not events
        log_y = log_y or (not is_play and _spans_decades(lines))
        made.append(Chart(name, title, along, x, lines, events, bool(log_x), log_y))
    return made


def _disturbance(result: Result, events: list[Event]) -> Chart:
    """The total travel time of every round, beside the undisturbed run's."""
    sources = {"with events": "daily_travel_time", "undisturbed": "undisturbed_travel_time"}
    totals = {
        label: result.data[name].sum("group").transpose("day", "replicate")
        for label, name in sources.items()
    }
    # Where there are too many rounds to draw, each stretch shows the one that differs most.
    excess = abs((totals["with events"] - totals["undisturbed"]).values.mean(axis=1))
    stretches = np.array_split(np.arange(len(excess)), min(len(excess), MOST_POINTS - 2))
    picked = np.union1d([s[excess[s].argmax()] for s in stretches], [0, len(excess) - 1])
    lines = [_lines(total, "day", picked)[0]._replace(label=k) for k, total in totals.items()]
    name = "total_travel_time"
    title = _TITLES[name] + ", without stranded trips" * bool(result.data["daily_stranded"].any())
    return Chart(name, title, "round", picked + 1.0, lines, events, False, _spans_decades(lines))


def _spans_decades(lines: list[Line]) -> bool:
    means = np.array([line.mean for line in lines])
    known = means[np.isfinite(means)]
    return bool(known.size and 0 < known.min() < known.max() / 30)


def _line_count(history: xr.DataArray, along: str) -> int:
    return history.size // (history.sizes[along] * history.sizes.get("replicate", 1))


def _lines(
    history: xr.DataArray,
    along: str,
    picked: np.ndarray,
    levels: np.ndarray | None = None,
    players: object = None,
) -> list[Line]:
    shape = history.sizes[along], history.sizes.get("replicate", 1), -1
    values = history.values.reshape(shape)[picked, :, : len(COLOURS)]
    values = np.where(np.isfinite(values), values, np.nan)
    bands = np.percentile(values, BAND, axis=1) if values.shape[1] > 1 else None
    return [
        Line(
            _label(history, row, players),
            values[:, :, row].mean(axis=1),
            None if bands is None else bands[:, :, row],
            float(levels[row]) if levels is not None and row < len(levels) else None,
        )
        for row in range(values.shape[2])
    ]


def _label(history: xr.DataArray, row: int, players: object) -> str:
    across = history.dims[-1]
    if across in ("round", "sweep", "replicate"):
        return ""
    if across != "player" and "owner" not in history.coords:
        return str(history[across].values[row])
    owner = np.arange(row + 1) if across == "player" else history["owner"].values
    own = np.flatnonzero(owner == owner[row])
    name = players[owner[row]] if isinstance(players, list) else f"player {owner[row]}"
    return f"{name}, {across} {row - own[0]}" if len(own) > 1 else str(name)
