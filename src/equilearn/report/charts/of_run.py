"""The charts of a run or a solve: each recorded measure against the round or iteration."""

import numpy as np
import xarray as xr

from equilearn.engine.result import Result
from equilearn.report.charts.model import (
    BAND,
    COLOURS,
    LOG_AXIS_RATIO,
    MOST_POINTS,
    TITLES,
    Chart,
    EventSpan,
    Line,
    even_sample,
    falls_to_zero,
    omission_note,
)
from equilearn.report.summary import known_equilibrium
from equilearn.report.words import event_in_words

#: The dimension along which a solution holds the solver's iterations.
_ITERATION_DIM = "sweep"


def charts(result: Result) -> list[Chart]:
    """Return a chart for each recorded measure that is worth one, the most informative first."""
    along = "round" if result.has_rounds else _ITERATION_DIM
    names = _variables_to_plot(result, along)
    if not names or not result.data.sizes[along]:
        return []
    picked = even_sample(result.data.sizes[along], MOST_POINTS)
    x = result.data[along].values[picked].astype(float)
    equilibrium = known_equilibrium(result)
    levels = None if equilibrium is None else np.hstack(equilibrium).astype(float)
    events = event_spans(result, last_round=x[-1])
    log_x = result.has_rounds and has_log_rounds(x, events)
    x_label = "round" if result.has_rounds else "iteration"
    made = [_disturbance_chart(result, events)] if "undisturbed" in result.meta else []
    for name in names:
        history, is_play = result.data[name], name in ("action", "estimate")
        players = result.meta["game"].get("players")
        lines = lines_of(history, along, picked, levels if is_play else None, players)
        title = _title_of_play(result, name) if is_play else TITLES[name]
        title += omission_note(len(lines), _line_count(history, along))
        if name in ("relative_gap", "gap") and "average_gap" in result.data:
            average = lines_of(result.data["average_gap"], along, picked)[0]
            lines = [lines[0]._replace(label="last play"), average._replace(label="average play")]
        log_y = falls_to_zero(name, lines) or (not is_play and _has_wide_range(lines))
        made.append(Chart(name, title, x_label, x, lines, events, log_x, log_y))
    return made


def has_log_rounds(x: np.ndarray, events: list[EventSpan]) -> bool:
    """Whether rounds need a log axis. Without events, most of the change comes in the first."""
    return bool(x[-1] > LOG_AXIS_RATIO and not events)


def _variables_to_plot(result: Result, along: str) -> list[str]:
    """Return the recorded variables that have a title, less those that repeat another chart."""
    data = result.data
    names = [name for name in TITLES if name in data and along in data[name].dims]
    if "option" in data.dims and "estimate" in names and "action" in names:
        names.remove("action")
    if "total_travel_time" in names and "objective" in names:
        names.remove("objective")
    if "undisturbed" in result.meta and "total_travel_time" in names:
        names.remove("total_travel_time")
    if "signal_gap" in names and not np.any(data.get("signal_adapts", True)):
        names.remove("signal_gap")
    return names


def event_spans(result: Result, last_round: float) -> list[EventSpan]:
    """Return the events that have begun, cut off where the run ended."""
    return [
        EventSpan(event_in_words(e), e["first"], min(e["last"] or last_round, last_round))
        for e in result.meta["game"].get("events", ())
        if e["first"] <= last_round
    ]


def _title_of_play(result: Result, name: str) -> str:
    """Return the title for actions or estimates, with the game's own word for an action."""
    title = "Shares" if "option" in result.data[name].dims else TITLES[name]
    word = result.meta["game"].get("action", "action")
    return title if word == "action" else f"{title}: {word}"


def _disturbance_chart(result: Result, events: list[EventSpan]) -> Chart:
    """Chart the total travel time of every round, beside that of the undisturbed run."""
    variables = {"with events": "daily_travel_time", "undisturbed": "undisturbed_travel_time"}
    totals = {
        label: result.data[name].sum("group").transpose("day", "replicate")
        for label, name in variables.items()
    }
    # Where there are too many rounds to draw, each stretch shows the one that differs most.
    excess = abs((totals["with events"] - totals["undisturbed"]).values.mean(axis=1))
    ends = [0, len(excess) - 1]
    stretches = np.array_split(np.arange(len(excess)), min(len(excess), MOST_POINTS - len(ends)))
    picked = np.union1d([s[excess[s].argmax()] for s in stretches], ends)
    lines = [lines_of(total, "day", picked)[0]._replace(label=k) for k, total in totals.items()]
    name = "total_travel_time"
    title = TITLES[name]
    if result.data["daily_stranded"].any():
        title += ", without stranded trips"
    log_y = _has_wide_range(lines)
    return Chart(name, title, "round", picked + 1.0, lines, events, log_x=False, log_y=log_y)


def _has_wide_range(lines: list[Line]) -> bool:
    """Whether the lines are positive, and differ so much that they need a log axis."""
    means = np.array([line.mean for line in lines])
    known = means[np.isfinite(means)]
    return bool(known.size and 0 < known.min() < known.max() / LOG_AXIS_RATIO)


def _line_count(history: xr.DataArray, along: str) -> int:
    return history.size // (history.sizes[along] * history.sizes.get("replicate", 1))


def lines_of(
    history: xr.DataArray,
    along: str,
    picked: np.ndarray,
    levels: np.ndarray | None = None,
    player_names: object = None,
) -> list[Line]:
    """Return a line for each of the first players, groups or options, at the `picked` records."""
    shape = history.sizes[along], history.sizes.get("replicate", 1), -1
    values = history.values.reshape(shape)[picked, :, : len(COLOURS)]
    values = np.where(np.isfinite(values), values, np.nan)
    bands = np.percentile(values, BAND, axis=1) if values.shape[1] > 1 else None
    return [
        Line(
            _label(history, row, player_names),
            values[:, :, row].mean(axis=1),
            None if bands is None else bands[:, :, row],
            float(levels[row]) if levels is not None and row < len(levels) else None,
        )
        for row in range(values.shape[2])
    ]


def _label(history: xr.DataArray, row: int, player_names: object) -> str:
    """Name one entry of the last dimension, such as "player 0, option 2"."""
    across = history.dims[-1]
    if across in ("round", _ITERATION_DIM, "replicate"):
        return ""
    if across != "player" and "owner" not in history.coords:
        return str(history[across].values[row])
    owner = np.arange(row + 1) if across == "player" else history["owner"].values
    player = owner[row]
    own_rows = np.flatnonzero(owner == player)
    name = player_names[player] if isinstance(player_names, list) else f"player {player}"
    return f"{name}, {across} {row - own_rows[0]}" if len(own_rows) > 1 else str(name)
