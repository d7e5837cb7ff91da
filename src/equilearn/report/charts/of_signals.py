"""The charts of a run's signals: their greens against the round."""

import numpy as np

from equilearn.engine.result import Result
from equilearn.report.charts.model import MOST_POINTS, Chart, Line, even_sample, omission_note
from equilearn.report.charts.of_run import event_spans, has_log_rounds, lines_of
from equilearn.report.signals import featured, has_signals, links_in_words, phase_table

#: With the chart of all signals, this many of single ones fill two rows of a page.
_MOST_SIGNALS = 5


def signal_charts(result: Result) -> list[Chart]:
    """Chart each of the first `featured` signals, after all together if there are more."""
    data = result.data
    if not (has_signals(result) and result.has_rounds and "green" in data and data.sizes["round"]):
        return []
    picked = even_sample(data.sizes["round"], MOST_POINTS)
    x, owner = data["round"].values[picked].astype(float), data["phase_signal"].values
    percent, events = 100 * data["green"], event_spans(result, x[-1])
    empty = Chart("green", "", "round", x, [], events, has_log_rounds(x, events), log_y=False)
    signals, phases, made = featured(result), phase_table(result), []
    if len(signals) > _MOST_SIGNALS:
        change = abs(percent.values[picked] - 100 * data["start_green"].values).mean(axis=1)
        first = np.searchsorted(owner, np.arange(data.sizes["signal"]))
        moved = np.add.reduceat(change, first, axis=1)[:, signals.index] / 2
        lines = [
            Line(f"the mean of {len(signals):,} signals", moved.mean(axis=1), None),
            Line("the most", moved.max(axis=1), None),
        ]
        made.append(empty._replace(title="Green moved from the starting split (%)", lines=lines))
    for position, name, _, was_attacked in signals.head(_MOST_SIGNALS).itertuples():
        own = phases[owner == position]
        drawn = lines_of(percent.isel(phase=own.index), "round", picked)
        lines = [
            line._replace(label=f"link{'s' * (len(links) > 1)} {links_in_words(links)}")
            for line, links in zip(drawn, own["links"], strict=False)
        ]
        title = f"Green at signal {name}{', attacked' * was_attacked} (%)"
        title += omission_note(len(lines), len(own))
        made.append(empty._replace(name=f"green at {name}", title=title, lines=lines))
    return made
