"""The charts of a live `Seeker`: one for each knob, and one for the payoff."""

from collections.abc import Collection

import numpy as np

from equilearn.live.history import History
from equilearn.live.seeker import Seeker
from equilearn.live.words import Finding, findings
from equilearn.report.charts.model import COLOURS, Chart, Line, Marks, omission_note

#: Unless they are asked for by name, only this many knobs get a chart.
MOST_KNOBS = 60
_GREY, _RED, _PURPLE = "#7d8994", "#c62828", "#8e44ad"
#: Payoffs are clipped to this size, so that the length of their axis is finite.
_LARGEST_PAYOFF = 1e300
#: A longer name would not fit above its chart.
_LONGEST_TITLE = 40


def seeker_charts(seeker: Seeker, names: Collection[str] = ()) -> list[Chart]:
    """Return the charts of the first knobs, of any other knobs in `names`, and of the payoff."""
    history = seeker.history
    of_knobs = [
        _knob_chart(seeker, history, column, now)
        for column, now in enumerate(findings(seeker))
        if column < MOST_KNOBS or now.label in names
    ]
    return [*of_knobs, _payoff_chart(seeker, history)]


def _rounds(seeker: Seeker, history: History) -> np.ndarray:
    """The rounds that were kept, and the next one. An axis needs at least two."""
    return np.r_[history.round if len(history.round) else seeker.rounds, seeker.rounds + 1]


def _knob_chart(seeker: Seeker, history: History, column: int, now: Finding) -> Chart:
    x, states = _rounds(seeker, history), seeker.settings["states"]
    paths = np.array([history.estimate, history.low, history.high])[:, :, column]
    if states == 1 or not len(history.round):
        latest = np.array(now[1:], float)[:, None].repeat(len(x) - len(history.round), axis=1)
        path = np.hstack([paths, latest])
        lines = [Line("estimate and 95% interval", path[0], path[1:])]
    else:
        shown = range(min(states, len(COLOURS)))
        lines = [_line_of_state(paths, history.state, state) for state in shown]
    action, bad = history.action[:, column], np.isnan(history.payoff)
    marks = [Marks("action", history.round[~bad], action[~bad], _GREY)]
    marks.append(Marks("no good reading", history.round[bad], action[bad], _RED, crosses=True))
    title = now.label if len(now.label) <= _LONGEST_TITLE else f"{now.label[:_LONGEST_TITLE]}…"
    title += omission_note(len(COLOURS), states)
    log = seeker.knobs.log[column]
    return Chart(now.label, title, "round", x, lines, [], False, log, marks=_drawn(marks))


def _line_of_state(paths: np.ndarray, states: np.ndarray, state: int) -> Line:
    """The estimate in one state, which keeps its value through the rounds of the others."""
    seen = np.where(np.r_[states == state, False], np.arange(len(states) + 1), -1)
    latest = np.maximum.accumulate(seen)
    path = np.where(latest >= 0, paths[:, latest], np.nan)
    return Line(f"state {state}", path[0], path[1:])


def _payoff_chart(seeker: Seeker, history: History) -> Chart:
    good, x = np.isfinite(history.payoff), _rounds(seeker, history)
    payoff = np.clip(history.payoff[good], -_LARGEST_PAYOFF, _LARGEST_PAYOFF)
    marks = [Marks("reading", history.round[good], payoff, COLOURS[0])]
    for label, counts, total, colour in (
        ("failed", history.failed, seeker.failed, _RED),
        ("broke a constraint", history.infeasible, seeker.infeasible, _PURPLE),
    ):
        # The counts cover every round, so a failure shows even if its own round was not kept.
        rose = np.diff(np.r_[0, counts, total]) > 0
        marks.append(Marks(label, np.r_[history.round, seeker.rounds][rose], None, colour, True))
    name = "the payoff" if "payoff" in seeker.knobs.labels else "payoff"
    title = f"Payoff ({'lower' if seeker.settings['minimize'] else 'higher'} is better)"
    return Chart(name, title, "round", x, [], [], False, False, marks=_drawn(marks))


def _drawn(marks: list[Marks]) -> list[Marks]:
    return [kind for kind in marks if len(kind.x)]
