"""The page, the figures and the notebook view of a run on the Braess network."""

import html

import pytest
import xarray as xr
from pytest import approx
from town import town

import equilearn as el
from equilearn._util.errors import InputError
from equilearn.engine.result import Result
from equilearn.report.figures import plot, plot_map
from equilearn.report.maps.page_data import run_map
from equilearn.report.notebook import notebook_html
from equilearn.report.page import report_html
from equilearn.report.summary import summarize
from equilearn.report.words import what_happened
from equilearn.roads.model.generated_city import city
from equilearn.scenarios.scenario import Scenario


@pytest.fixture(scope="module")
def braess():
    return Scenario.load("braess").run()


def test_braess_is_told_by_its_traffic_first_and_by_its_gap_last(braess):
    page = report_html(braess)
    parts = "6 trips take 552 time units", "<canvas", "Learning has converged.", "Relative gap"
    assert sorted(parts, key=page.index) == list(parts)
    assert "does not state its unit of time" in page and 'role="alert"' not in page


def test_a_run_that_has_not_converged_says_so_before_any_figure():
    short = Scenario.load("braess").changed({"rounds": 1, "game.routes": "discover"}).run()
    assert "not at equilibrium" in what_happened(summarize(short))[1]
    page = report_html(short)
    assert page.index("Do not read these figures") < page.index("trips take")


def test_a_solve_that_stopped_short_says_so_before_any_figure():
    page = report_html(el.solve(city(), gap=1e-12, max_sweeps=1))
    assert page.index("The solver stopped short") < page.index("trips take")


@pytest.mark.parametrize(
    ("time", "length", "units", "distance"),
    [
        (1800, 3000, ("s", "m"), "900 vehicle-km"),
        (30, 3, ("min", "km"), "900 vehicle-km"),
        (0.5, 10560, ("h", "ft"), "600 vehicle-miles"),
    ],
)
def test_the_lead_counts_vehicles_in_hours_and_kilometres_or_miles(time, length, units, distance):
    stated = dict(zip(("time_unit", "length_unit"), units, strict=True))
    network = el.Network([1], [2], el.BPR(time, 100, b=0), length=length, **stated)
    lorries = el.Traffic(el.Demand([1], [2], [300]), car_equivalents=2)
    page = report_html(el.solve(el.Roads(network, lorries)))
    assert f"300 trips take 150 vehicle-hours and cover {distance}." in page
    assert "<b>30</b> minutes for the average trip" in page and "does not state" not in page


def test_the_most_congested_links_lose_the_most_time(braess):
    congested, _ = run_map(braess)["tables"]
    assert [row.cells[-1] for row in congested.frames[-1]] == ["160", "160", "4", "4", "4"]


def test_figures_show_the_results_own_numbers(braess):
    titles = [axes.get_title() for axes in plot(braess).axes]
    assert titles[:3] == ["Relative gap", "Total travel time", "Cost of a trip, by group"]
    assert plot(braess, "group_cost").axes[0].lines[0].get_ydata()[-1] == approx(92)
    (drawn,) = plot_map(braess).axes[0].collections
    assert len(drawn.get_segments()) == 5
    with pytest.raises(InputError, match="relative_gap"):
        plot(braess, "speed")


def test_a_saved_result_gives_the_same_page(braess, tmp_path):
    braess.save(tmp_path / "result.nc")
    assert report_html(Result.load(tmp_path / "result.nc")) == report_html(braess)


def test_a_notebook_gets_a_results_page_and_a_games_facts(braess):
    assert report_html(braess) in html.unescape(notebook_html(braess))
    facts = notebook_html(Scenario.load("braess").build().game)
    assert "RoutingGame" in facts and "assigned 6" in facts


def test_a_notebook_falls_back_on_text_for_a_sweep():
    assert notebook_html(Result(xr.Dataset(), {"game": {}, "vary": {"seed": [1]}})) is None


def test_each_groups_cost_follows_the_slider():
    groups = [el.Group("misled", 0.5), el.Group("sound", 0.5)]
    lie = el.FalseReport(["in"], 7, groups=["misled"], rounds=(2, 2))
    game = el.RoutingGame(town(), groups=groups, events=[lie], start=el.solve(town()))
    costs = run_map(el.play(game, el.Hedge(), 3))["tables"][-1]
    misled = [frame[0].cells for frame in costs.frames]
    assert misled == [["misled", "5.35", believed] for believed in ("5.35", "12.3", "5.35")]


def test_a_road_that_only_helps_has_no_worst_round_and_is_shown_at_the_end():
    roads = el.Roads(el.Network([1], [2], el.BPR(10, 1000)), el.Demand([1], [2], [2000]))
    bypass = el.NewLink("bypass", 1, 2, free_time=1, capacity=1e6)
    roads, events = el.schedule_changes(roads, el.Change(add=bypass, rounds=[5]))
    result = el.play_disturbed(el.RoutingGame(roads, events=events), el.Hedge(), 30)
    shown = run_map(result)
    assert (shown["peak"], shown["rounds"][shown["first"]], shown["view"]) == (None, 30, "change")
    assert "worst round" not in report_html(result)
