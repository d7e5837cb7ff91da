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


def _lorries(**keys):
    """300 lorries of 2 cars each take a street of 3 km and 30 minutes, and not the slow road."""
    both = {"from": 1, "to": 2, "capacity": 1, "b": 0, "length": 3}
    links = [
        both | {"free_time": 30, "type": "street", "name": "Mill Lane"},
        both | {"free_time": 99, "type": "main"},
    ]
    game = {"kind": "roads", "links": links, "trips": [{"from": 1, "to": 2, "trips": 300}]}
    game |= {"classes": [{"name": "lorries", "share": 1, "car_equivalents": 2}]}
    game |= {"length_unit": "km", "time_unit": "min", "routes": "discover"}
    players = [{"name": "signs", "avoid": {"street": 0.5}}, {"name": "app"}]
    return Scenario({"rounds": 3, "seed": 1, "game": game, "players": players, **keys})


def test_totals_in_car_equivalents_are_not_called_vehicle_km():
    result = _lorries().run()
    by_type = next(table for table in run_map(result)["tables"] if table.headings[0] == "Type")
    assert by_type.headings[1:] == [
        "Time, in car-equivalent hours",
        "Distance, in car-equivalent km",
    ]
    assert by_type.frames[-1][-1].cells == ["all links", "300", "1,800"]
    through, by_group = report_html(result).split("Cut-through: each group")
    assert "<td>450</td>" in through and "Distances are in vehicle-km" in through
    assert "<td>900</td>" in by_group and "Distances are in car-equivalent km" in by_group


def test_a_page_states_what_is_avoided_and_which_links_are_side_streets():
    game, _, _ = (scenario := _lorries()).build()
    solution = el.solve(game.roads, groups=game.user_classes.groups)
    for page in map(report_html, (scenario.run(), solution)):
        assert "To the group signs, empty links seem to take longer: 1.5 times for street." in page
        assert "The side streets are 1 link of type street. Main roads are of type main." in page
    assert "2 origin-destination pairs, counted apart for each of 2 classes" in page
    assert el.link_table(solution)["name"].tolist() == ["Mill Lane", ""]


def test_a_sweep_says_first_that_some_cells_strand_trips(tmp_path):
    scenario = _lorries(events=[{"kind": "closure", "links": [1], "rounds": [2, 2]}])
    el.sweep(scenario, {"events.links": [[1], [1, 2]]}, tmp_path, workers=1)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert page.index("Events strand trips in 1 cell,") < page.index("<svg")
    assert "Total travel time, by round (vehicle-hours)" in page
