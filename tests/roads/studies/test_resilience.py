import itertools
import json
import re

import numpy as np
import pytest
from command_line import equilearn, summary_of
from numpy.testing import assert_allclose
from pytest import approx

import equilearn as el
from equilearn.engine.play import Part
from equilearn.report import svg
from equilearn.report.charts import charts
from equilearn.report.page import report_html
from equilearn.roads.results.group_tables import cut_through_table, group_table
from equilearn.roads.studies.resilience import play_disturbed, resilience

CORRIDOR, BRAESS = el.EXAMPLES["corridor"](), el.EXAMPLES["braess"]()
SETTLED, USUAL = el.solve(CORRIDOR, 1e-14), 212257.134
DETOUR = 7000 * 30 * (1 + 0.15 * (7 / 3) ** 4)


def disturbed(*events, rounds=120, replicates=1, **game):
    game = el.RoutingGame(CORRIDOR, events=events, start=SETTLED, **game)
    return play_disturbed(game, el.Hedge(), rounds, seed=1, replicates=replicates)


def test_the_measures_of_a_closure_follow_their_definitions(tmp_path):
    result = disturbed(el.Closure([1], rounds=(10, 20)))
    found, excess = resilience(result), result.data.daily_travel_time.values[0, :, 0] - USUAL
    assert (found["peak_excess"], found["peak_round"]) == (approx(DETOUR - USUAL), 10)
    assert found["summed_excess"] == approx(11 * (DETOUR - USUAL) + excess[20:].sum())
    back = 20 + found["rounds_to_recover"]
    assert excess[back - 1] > USUAL / 1000 > excess[back:].max()
    result.save(tmp_path / "result.nc")
    assert resilience(el.Result.load(tmp_path / "result.nc")) == found


@pytest.mark.parametrize(
    ("last", "words"), [(None, "no recovery is seen"), (118, "no lasting recovery is seen")]
)
def test_a_recovery_that_is_not_seen_is_not_claimed(last, words):
    result = disturbed(el.Closure([1], rounds=(10, last)))
    assert resilience(result)["rounds_to_recover"] is None
    assert words in report_html(result)


def test_an_event_after_the_last_round_costs_nothing():
    result = disturbed(el.Closure([1], rounds=(500, 600)))
    assert (resilience(result)["summed_excess"], resilience(result)["peak_round"]) == (0, None)
    assert "ended before the first event" in report_html(result)


def test_noisy_traffic_recovers_too():
    game = el.RoutingGame(CORRIDOR, events=[el.Closure([1], rounds=(20, 30))], noise=2.0)
    result = play_disturbed(game, el.Population(el.Hedge(), 200), 300, seed=1, replicates=3)
    assert 0 < resilience(result)["rounds_to_recover"] < 100


def test_being_faster_than_the_undisturbed_run_is_no_harm():
    game = el.RoutingGame(BRAESS, events=[el.Closure([4], rounds=(10, 60))], start=el.solve(BRAESS))
    result = play_disturbed(game, el.Hedge(0.02), 300)
    assert result.data.daily_travel_time[0, 60:70].max() < 550
    assert resilience(result)["rounds_to_recover"] == 0


def test_swings_of_the_undisturbed_run_hide_no_harm():
    recoveries = []
    harms = {"discover": el.Closure([1], rounds=(50, 60)), "all": el.Toll([1], 5, rounds=(50, 60))}
    for lag, routes in itertools.product([2, 3, 5], harms):
        groups = [el.Group(lag=lag)]
        game = el.RoutingGame(CORRIDOR, events=[harms[routes]], groups=groups, routes=routes)
        result = play_disturbed(game, el.Hedge(0.2), 300)
        usual = result.data.undisturbed_travel_time.values[0, :, 0]
        excess = result.data.daily_travel_time.values[0, :, 0] - usual
        assert usual[150:].max() > 1.05 * usual[150:].min()
        recoveries.append(rounds := resilience(result)["rounds_to_recover"])
        if rounds is None:
            assert "no recovery can be told" in report_html(result)
        else:
            assert excess[60 + rounds :].max() < usual.max() / 1000
    assert None in recoveries


def test_noise_hides_no_lasting_harm():
    game = el.RoutingGame(CORRIDOR, events=[el.Closure([1], rounds=(20, 30))])
    result = play_disturbed(game, el.Population(el.Hedge(0.05), 2000), 600, seed=1)
    assert resilience(result)["rounds_to_recover"] < 100
    result.data["daily_travel_time"][:, 30:] += USUAL / 100
    assert resilience(result)["rounds_to_recover"] is None


def test_a_group_without_trips_has_no_cost():
    groups = [el.Group("barred", 0.5, barred=[2]), el.Group("free", 0.5)]
    result = disturbed(el.Closure([1], rounds=(10, None)), groups=groups)
    barred, free = el.summarize(result)["groups"]
    assert barred["cost"] is barred["time"] is barred["regret"] is None
    assert free["cost"] == approx(30 * (1 + 0.15 * (3.5 / 3) ** 4))
    assert np.isnan(result.data.group_cost[-1, 0, 0])
    page = report_html(result)
    assert "barred makes no trips" in page and "the traffic that has a route" in page
    assert not re.search(r"\bnan\b|not finite|\bNone\b", page.split("<script")[0])


@pytest.mark.parametrize(("rounds", "pieces"), [((10, 20), 2), ((1, None), 0)])
@pytest.mark.filterwarnings("error")
def test_a_chart_leaves_out_the_rounds_without_trips(rounds, pieces):
    result = disturbed(el.Closure([1, 2], rounds=rounds), replicates=2)
    (cost,) = (chart for chart in charts(result) if chart.name == "group_cost")
    assert len(svg.draw(cost)["lines"][0]["pieces"]) == pieces
    assert not re.search(r"\bnan\b", report_html(result).split("<script")[0])


def test_a_part_of_the_replicates_is_compared_with_its_own_twins():
    game = el.RoutingGame(CORRIDOR, events=[el.Closure([1], rounds=(5, 9))], noise=2.0)
    whole, part = (
        play_disturbed(g, el.Hedge(), 20, seed=1, replicates=3).data.undisturbed_travel_time
        for g in (game, Part(game, slice(1, 3)))
    )
    assert whole[1:].equals(part)


def test_stranded_trips_are_counted_and_named_beside_the_time_that_they_lack():
    result = disturbed(el.Closure([1, 2], rounds=(10, 20)))
    found = resilience(result)
    assert found["stranded"] == 11 * 7000
    assert (
        found["summed_excess"] is found["peak_excess"] is found["groups"][0]["excess_cost"] is None
    )
    page = report_html(result)
    assert page.index("7,000 trips a round were stranded") < page.index("stranded trips missing")


def test_the_misled_bear_the_cost_and_take_to_the_arterial():
    groups = [el.Group("<misled>", 0.3), el.Group("sound", 0.7)]
    result = disturbed(el.FalseReport([1], 20, groups=["<misled>"]), groups=groups, rounds=300)
    freeway, arterial = 20 * (1 + 0.15 * (49 / 40) ** 4), 30 * (1 + 0.15 * 0.7**4)
    found, table = resilience(result), group_table(result)
    misled, sound = (group["excess_travel_time"] for group in found["groups"])
    assert misled > 0 > sound and misled + sound == approx(found["summed_excess"])
    assert_allclose(table[["trips", "cost"]], [[2100, arterial], [4900, freeway]], rtol=1e-6)
    assert table["regret"][0] > 3 > table["regret"][1]
    through = cut_through_table(result).set_index(["link_type", "group"]).loc["arterial"]
    assert_allclose(through["time"], [2100 * arterial, 0], atol=0.1)
    assert_allclose(through["undisturbed_share"], 1 - 5447.853 / 7000, rtol=1e-5)
    page = report_html(result)
    assert "Who bears the cost" in page and "Cut-through" in page and "<misled>" not in page


def test_cut_through_is_a_share_of_distance_and_keeps_its_peak():
    roads = CORRIDOR.changed(network=CORRIDOR.network.changed(length=[30, 10]))
    game = el.RoutingGame(roads, events=[el.Closure([1], rounds=(10, 20))])
    arterial = cut_through_table(el.play(game, el.Hedge(), 100)).iloc[0]
    distance = 10 * (7000 - 5447.853)
    assert arterial["distance"] == approx(distance)
    assert arterial["share"] == approx(distance / (distance + 30 * 5447.853))
    assert arterial["peak_share"] == 1


def test_the_peak_share_needs_no_history_by_link():
    groups = [el.Group("a", 0.5), el.Group("b", 0.5, reconsider=0.1)]
    game = el.RoutingGame(CORRIDOR, events=[el.Toll([1], 3, rounds=(30, 40))], groups=groups)
    whole, lean = (
        el.play(game, el.Hedge(0.02), 100, record=el.Record(every=1, keep=keep))
        for keep in (None, ["relative_gap"])
    )
    spent = (whole.data.group_flow * whole.data.time).values[29:, 0]
    peaks = (spent / spent.sum(axis=-1, keepdims=True)).max(axis=0).T[::-1].ravel()
    histories_only = el.Result(whole.data.drop_vars("peak_type_share"), whole.meta)
    for result in lean, histories_only:
        assert_allclose(cut_through_table(result)["peak_share"], peaks)


def test_the_chart_of_a_long_run_shows_an_event_of_one_round():
    chart = charts(disturbed(el.Closure([1], rounds=(777, 777)), rounds=2000))[0]
    assert len(chart.x) <= 400 and np.max(chart.lines[0].mean) == approx(DETOUR)


def test_a_scenario_with_events_states_its_resilience(tmp_path):
    ran = equilearn("run", "braess-closure", "--out", tmp_path)
    found = json.loads((tmp_path / "summary.json").read_text())["resilience"]
    assert found["summed_excess"] < 100 * (498 - 552) + 1
    words = f"Traffic recovered {found['rounds_to_recover']} rounds after the events ended."
    assert words in ran.out and words in (tmp_path / "report.html").read_text()
    loose = summary_of("run", "braess-closure", "--set", "recovery_tolerance=0.05")["resilience"]
    assert loose["rounds_to_recover"] < found["rounds_to_recover"]
    assert "resilience" not in summary_of("run", "braess-closure", "--set", "resilience=false")


@pytest.mark.large
@pytest.mark.parametrize("name", ["apps", "closure"])
def test_the_citys_examples_suffer_and_recover(name):
    found = summary_of("run", name)["resilience"]
    assert found["peak_excess_share"] > 0.01 and found["rounds_to_recover"] is not None


@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        ("learn corridor", "converged"),
        ("learn corridor --set players.step=1000", "oscillating"),
        ("learn corridor --set players.step=1e-5", "still converging"),
        ("run false-report", "stalled"),
        ("run braess-closure --rounds 160", "still converging"),
        ("run wireless --rounds 5000 --set game.fading=none --replicates 1", "converged"),
    ],
)
def test_the_verdict_is_in_the_summary_the_terminal_and_the_report(arguments, verdict, tmp_path):
    ran = equilearn(*arguments.split(), "--out", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["status"], summary["verdict"]) == ("done", verdict)
    page = (tmp_path / "report.html").read_text("utf-8")
    said = re.search(r">(Learning .*?)</p>", page.replace("</strong> ", ">"))[1]
    assert verdict in said and said in ran.out
    assert (said in page.partition('class="lead"')[0]) == (verdict != "converged")
