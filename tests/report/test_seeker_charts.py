"""The plots and the page of a live seeker."""

import matplotlib.pyplot as plt
import numpy as np
import pytest

import equilearn as el
from equilearn.report.charts.of_seeker import seeker_charts


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


def test_each_knob_is_drawn_on_its_own_scale_with_its_actions():
    seeker, actions = el.Seeker({"$n^$": (1, 9), "<b>": (1e-4, 1)}, log=["<b>"], seed=1), []
    for _ in range(40):
        actions.append(seeker.ask()["<b>"])
        seeker.tell(-actions[-1])
    figure = el.plot(seeker)
    figure.canvas.draw()
    assert [axes.get_yscale() for axes in figure.axes] == ["linear", "log", "linear"]
    estimate, dots = figure.axes[1].lines
    assert dots.get_ydata().tolist() == actions
    assert estimate.get_ydata()[-1] == seeker.estimate["<b>"]
    assert [axes.get_title() for axes in el.plot(seeker, "<b>").axes] == ["<b>"]
    assert "&amp;lt;b&amp;gt;" in seeker._repr_html_()
    assert "$n^$ = " in repr(seeker) and seeker.status in repr(seeker)


def test_a_lone_failure_is_marked_though_its_round_was_not_kept():
    seeker = el.Seeker((0, 1), seed=1)
    for number in range(1, 5001):
        action = seeker.ask()
        seeker.tell(None if number == 1234 else action, feasible=number != 4321)
    marks = {kind.label: kind.x for kind in seeker_charts(seeker)[-1].marks}
    assert marks["failed"] == pytest.approx([1234], abs=64)
    assert marks["broke a constraint"] == pytest.approx([4321], abs=64)


@pytest.mark.parametrize("rounds", [0, 1, 30])
@pytest.mark.parametrize(("knobs", "states", "payoff"), [(1, 1, None), (2, 3, 1e308), (50, 1, 1)])
def test_any_seeker_has_a_chart_for_each_knob(rounds, knobs, states, payoff):
    seeker = el.Seeker(np.tile([0, 1], (knobs, 1)), states=states, seed=1)
    for number in range(rounds):
        seeker.ask(number % states)
        seeker.tell(payoff and payoff * (-1) ** number)
    page = seeker._repr_html_()
    assert page.count("&lt;svg") == len(el.plot(seeker).axes) == knobs + 1
    assert "nan" not in page
