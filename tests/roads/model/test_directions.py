"""Each direction of a two-way link can be named, and its id alone names both."""

import json

import numpy as np
import pandas as pd
import pytest
from command_line import equilearn

import equilearn as el


def triangle(links=(7, 7, 8, 8, 9, 9), **more):
    """Link 7 joins A and B in a minute, and links 8 and 9 do so by way of C in two."""
    return el.Network(list("ABACCB"), list("BACABC"), el.BPR(1, np.inf), links=links, **more)


def both_ways(**more):
    return el.Roads(triangle(), el.Traffic(el.Demand(["A", "B"], ["B", "A"], [10, 1]), **more))


@pytest.mark.parametrize(
    ("name", "places"), [(7, [0, 1]), ("7", [0, 1]), ("7:ab", [0]), ("7:ba", [1]), ("9:BA", [5])]
)
def test_a_name_selects_one_direction_or_both(name, places):
    assert np.flatnonzero(triangle().select(name)).tolist() == places


def test_backward_says_which_direction_was_drawn():
    network = triangle(backward=[1, 0, 0, 1, 0, 1])
    assert network.labels[:2].tolist() == ["7:ba", "7:ab"]


@pytest.mark.parametrize(
    ("links", "name", "said"),
    [
        ([7, 7, 8, 8, 9, 9], "7:up", "Write 7 for the whole link, 7:ab"),
        ([7, 7, 8, 8, 9, 9], "6:ab", "no link with the id 6:ab"),
        ([1, 2, 3, 4, 5, 6], "2:ba", "no link 2:ba, since link 2 runs one way only"),
        ([7, 7, "7:ab", 4, 5, 6], "7:ab", "both a link's id and one direction of link 7"),
    ],
)
def test_a_wrong_or_ambiguous_name_is_refused(links, name, said):
    with pytest.raises(el.InputError, match=said):
        triangle(links).select(name)


def test_ids_that_look_like_directions_are_still_ids():
    network = triangle(["7:ab", "7:ba", "a:b", "a:b", "c", "d"])
    assert np.flatnonzero(network.select(["7:ba", "a:b:ba"])).tolist() == [1, 3]


def test_a_class_can_be_barred_from_one_direction_and_routes_say_theirs():
    routes = el.solve(both_ways(barred=["7:ba"])).routes()
    assert routes["links"].tolist() == [["7:ab"], ["9:ba", "8:ba"]]


def test_an_event_can_close_one_direction():
    game = el.RoutingGame(both_ways(), events=[el.Closure(["7:ab"])])
    links = el.link_table(el.play(game, el.Hedge(), 200, seed=0))
    assert links["flow"][:2].tolist() == pytest.approx([0, 1], abs=1e-3)
    assert links["direction"][:2].tolist() == ["ab", "ba"]


def test_select_link_and_ranking_take_directions(tmp_path):
    el.solve(both_ways()).save(tmp_path / "solution.nc")
    table = el.Solution.load(tmp_path / "solution.nc").select_link(["7:ba", 7])
    assert table[["link", "flow"]].to_numpy().tolist() == [["7:ba", 1], [7, 10], [7, 1]]
    ranking = el.rank_links(both_ways(), links=["7:ab", "7:ba", 7]).table
    assert ranking["link"].tolist() == [7, "7:ab", "7:ba"]
    assert ranking["excess_travel_time"].tolist() == pytest.approx([11, 10, 1])


def test_a_scenario_and_the_command_line_name_directions(tmp_path):
    link = '{{id = {}, from = "{}", to = "{}", polynomial = [1]}}'
    links = ", ".join(map(link.format, [7, 7, 8, 8, 9, 9], "ABACCB", "BACABC"))
    trips = '{from = "A", to = "B", trips = 10}, {from = "B", to = "A", trips = 1}'
    (scenario := tmp_path / "town.toml").write_text(
        f'[game]\nkind = "roads"\nlinks = [{links}]\ntrips = [{trips}]\n'
        '[[events]]\nkind = "closure"\nlinks = ["7:ab"]\n'
    )
    out = tmp_path / "out"
    done = equilearn("solve", scenario, "--routes", "--select-link", "7:ba", "--out", out)
    assert done.status == 0
    routes = pd.read_csv(out / "routes.csv")["links"].map(json.loads)
    assert routes.tolist() == [["8:ab", "9:ab"], ["7:ba"]]
    assert pd.read_csv(out / "select_link.csv")["flow"].tolist() == [1]
