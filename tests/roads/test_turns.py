"""Turn bans and penalties hold in the solver, among learners, and in all that builds on them."""

from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose
from road_families import city, grid, uniform_grid
from turn_checks import Turned, passes_a_node_twice

import equilearn as el
from equilearn._util.errors import FellShortError
from equilearn.roads.assignment import solver
from equilearn.roads.model.connectivity import junctions
from equilearn.roads.paths.arcs import Arcs


def two_classes():
    cars = el.Traffic(el.Demand([0, 4, 2, 20], [24, 20, 22, 9], [3000, 2000, 1500, 2500]), "car")
    lorries = el.Traffic(el.Demand([0], [23], [400]), "lorry", car_equivalents=2, barred=[1, 7])
    return el.Roads(uniform_grid(5), [cars, lorries])


def seeded(seed):
    """A grid whose nodes are zones, a city with centroids, or two classes; with random turns."""
    rng, plain = np.random.default_rng(seed), two_classes()
    if seed % 3:
        network = (grid, city)[seed % 3 - 1](rng, 6)
        ends = rng.choice(network.zones, (2, 40))
        plain = el.Roads(network, el.Demand(*ends, rng.uniform(50, 400, 40)))
    return Turned(plain, seed, (0.5, 0.1)[seed % 4 == 3], ("allow", "forbid")[seed % 2])


def junction(penalty):
    """Links 1 and 2 lead over a junction, at x + 1 and the penalty. Link 3 is direct, at 6 + x."""
    delay, turns = el.Polynomial([[0, 1], [1], [6, 1]]), el.Turns([1], [2], penalty)
    network = el.Network([0, 1, 0], [1, 2, 2], delay, turns=turns)
    return el.Roads(network, el.Demand([0], [2], [10]))


def block(**options):
    """The left turn from link 1 to 2 is banned. Link 7 is a way back, and 3 to 6 a block."""
    tail, head = list("SJJABCA"), list("JWABCJJ")
    turns = el.Turns([1], [2], "banned")
    network = el.Network(tail, head, el.BPR(1, 10), turns=turns, **options)
    return el.Roads(network, el.Demand(["S"], ["W"], [10]))


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("method", ["gradient projection", "Algorithm B"])
def test_each_method_finds_the_equilibrium_of_the_expanded_graph(seed, method, monkeypatch):
    case = seeded(seed)
    if method == "Algorithm B":
        monkeypatch.setattr(solver, "equilibrate", lambda *given: 0.0)
    else:
        monkeypatch.setattr(solver, "_MIN_BUSH_GAP", np.inf)
    solution = el.solve(case.roads, 1e-10)
    gap, time, cost = case.totals(solution)
    assert solution.status == "converged" and abs(gap) < 2e-10
    assert_allclose([solution.total_travel_time, solution.meta["total_cost"]], [time, cost])
    assert len(solution.links()) == len(case.roads.network.links)


def test_some_seeded_equilibrium_passes_a_node_twice():
    cases = map(seeded, range(8))
    assert any(passes_a_node_twice(c.roads.network, el.solve(c.roads, 1e-6)) for c in cases)


@pytest.mark.parametrize("seed", range(6))
def test_learners_report_the_gap_and_totals_of_the_expanded_graph(seed):
    case = seeded(seed)
    run = el.play(el.RoutingGame(case.roads, daily=True), el.Hedge(), 300, seed=0)
    gap, time, _ = case.totals(run)
    last = run.data.isel(round=-1, replicate=0)
    assert gap < 1e-3
    assert_allclose(last["relative_gap"], gap, atol=1e-9)
    assert_allclose([last["total_travel_time"], last["daily_travel_time"][-1].sum()], time)
    assert_allclose(last["objective"], el.solve(case.roads).objective, rtol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_listed_routes_hold_the_equilibrium(seed):
    case = Turned(el.Roads(uniform_grid(3), el.Demand([0, 2], [8, 3], [3000, 2000])), seed, 0.3)
    game = el.RoutingGame(case.roads, routes="all")
    run = el.play(game, el.Hedge(), 2000, replicates=2, seed=0)
    gap = case.totals(run)[0]
    assert gap < 1e-3
    assert_allclose(run.data["relative_gap"].isel(round=-1), gap, atol=1e-9)


def test_a_penalty_counts_in_costs_and_times_and_belongs_to_no_link():
    roads = junction(3)
    solution = el.solve(roads, 1e-12)
    assert_allclose(solution.links()[["flow", "time"]].T, [[6, 6, 4], [6, 1, 10]])
    assert sorted(solution.routes()["links"]) == [[1, 2], [3]]
    assert_allclose(solution.routes()["cost"], 10)
    assert_allclose(solution.skims()[["cost", "time", "cheapest"]], 10)
    skims = el.skim_matrices(roads, solution).sel(origin=0, destination=2)
    assert_allclose([skims["cost"], skims["time"]], 10)
    assert_allclose([solution.total_travel_time, solution.meta["turn_time"]], [100, 18])
    assert_allclose(solution.objective, 18 + 6 + 32 + 18)
    assert solution.turns().to_numpy().tolist() == [[1, 2, pytest.approx(6)]]


def test_the_measures_of_learners_count_penalties_in_every_round():
    game = el.RoutingGame(junction(3))
    assert_allclose(game.loss([0.5, 0.5]), [9, 11])
    assert_allclose(game.potential([0.6, 0.4]), 74)
    still = el.RoutingGame(junction(3), groups=[el.Group(reconsider=0)], start=[0.5, 0.5])
    last = el.play(still, el.Hedge(), 7).data.isel(round=-1, replicate=0, group=0)
    names = "regret", "group_cost", "relative_gap", "average_gap", "average_objective"
    assert_allclose([last[name] for name in names], [1, 10, 0.1, 0.1, 75])


@pytest.mark.parametrize(
    ("u_turns", "route"), [("allow", [1, 3, 7, 2]), ("forbid", [1, 3, 4, 5, 6, 2])]
)
def test_a_banned_left_is_replaced_by_turning_back_or_rounding_the_block(u_turns, route):
    roads = block(u_turns=u_turns)
    runs = [el.RoutingGame(roads, routes=routes) for routes in ("all", "discover")]
    for result in el.solve(roads), *(el.play(game, el.Hedge(), 300) for game in runs):
        routes = el.route_table(result)
        assert routes["links"][routes["flow"].idxmax()] == route
        turns = el.turn_table(result).query("flow > 5")
        assert set(zip(turns["from_link"], turns["to_link"], strict=True)) == set(pairwise(route))


def test_a_listed_u_turn_is_exempt_from_the_switch():
    roads = block(u_turns="forbid")
    network = roads.network.changed(turns=el.Turns([1, 3], [2, 7], ["banned", 0.5]))
    assert el.solve(roads.changed(network=network)).routes()["links"][0] == [1, 3, 7, 2]


@pytest.mark.parametrize("seed", range(6))
def test_a_start_carries_over_to_other_turns_and_to_none(seed, tmp_path):
    case = seeded(seed)
    el.solve(case.roads, 1e-10).save(tmp_path / "base.nc")
    base = el.Result.load(tmp_path / "base.nc")
    assert el.solve(case.roads, 1e-9, start=base).meta["sweeps"] == 1
    assert_allclose(el.skim_table(base)["cost"], el.skim_table(base)["cheapest"], rtol=1e-4)
    for share, u_turns in (0.3, "allow"), (0, "allow"), (0, "forbid"):
        other = Turned(case.roads, 100 + seed, share, u_turns)
        assert abs(other.totals(el.solve(other.roads, 1e-10, start=base))[0]) < 2e-10
        run = el.play(el.RoutingGame(other.roads, start=base), el.Hedge(), 5)
        assert_allclose(run.data["relative_gap"][-1], other.totals(run)[0], atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_skims_and_turning_flows_are_those_of_the_expanded_graph(seed):
    case = seeded(seed)
    roads, solution = case.roads, el.solve(case.roads)
    matrix = el.skim_matrix(roads, solution)[0]
    places = np.searchsorted(roads.network.zones, matrix["origin"])
    expected = case.cheapest(solution.links()["cost"].to_numpy())[np.ix_(places, places)]
    np.fill_diagonal(expected, 0)
    assert_allclose(matrix, expected)
    weight, flows = {c.name: c.car_equivalents for c in roads.classes}, {}
    for name, _, _, flow, _, links in solution.routes().itertuples(index=False):
        for turn in pairwise(links):
            flows[turn] = flows.get(turn, 0) + weight[name] * flow
    table = solution.turns().set_index(["from_link", "to_link"])
    assert table["flow"].to_dict() == pytest.approx(flows)


def test_a_closure_among_learners_and_in_a_ranking_keeps_to_the_turns():
    case = Turned(el.Roads(uniform_grid(4), el.Demand([0, 3, 9], [15, 12, 2], [2000] * 3)), 1, 0.9)
    ranking = el.rank_links(case.roads, gap=1e-10).table
    assert ranking["stranded"].any()
    for row in ranking[:12].itertuples():
        barred = [el.Traffic(case.roads.classes[0].demand, barred=[row.link])]
        closed = case.roads.changed(demand=barred, drop_unreachable=True)
        time = case.totals(el.solve(closed, 1e-10), [row.link])[1]
        assert_allclose(row.total_travel_time, time, rtol=1e-6)
    worst = [int(ranking["link"][0])]
    game = el.RoutingGame(case.roads, events=[el.Closure(worst, rounds=(20,))])
    run = el.play(game, el.Hedge(), 60)
    assert_allclose(run.data["relative_gap"][-1], case.totals(run, worst)[0], atol=1e-9)
    assert_allclose(run.data["stranded"][-1], ranking["stranded"][0])


def test_the_optimum_marginal_tolls_and_the_controller_count_penalties():
    case = seeded(0)
    optimum = el.solve(case.roads, 1e-10, objective="system")
    assert abs(case.totals(optimum, marginal=True)[0]) < 2e-10
    # The marginal costs 2x + 4 and 6 + 2 (10 - x) are equal at x = 5.5.
    roads, least = junction(3), 5.5 * 9.5 + 4.5 * 10.5
    tolled = el.play(el.RoutingGame(roads, events=[el.MarginalTolls()]), el.Hedge(), 500)
    assert_allclose(tolled.data["total_travel_time"][-1], least, rtol=1e-6)
    controller = el.Controller(roads, 0.5, 20)
    assert_allclose(controller.costs["greedy"], least, rtol=1e-5)
    assert_allclose(
        controller.play().data["total_travel_time"][-1], controller.costs["adjoint"][-1]
    )


def test_the_check_refuses_a_route_over_a_banned_turn(monkeypatch):
    roads = block()
    monkeypatch.setattr(junctions, "nodes_to_split", lambda *given: np.zeros(1, bool))
    with pytest.raises(FellShortError, match="banned turn from link 1 to link 2"):
        el.solve(roads)


def test_only_junctions_where_a_route_could_change_are_split():
    network = uniform_grid(3)
    for same in network, network.changed(u_turns="forbid"):
        arcs, values = Arcs.of(same), np.ones((2, len(network.links)))
        assert arcs.costs(values) is values and arcs.tail is network.tail
    assert len(Arcs.of(block().network).turns.penalty) == 3 * 2 - 1


def test_trips_that_bans_leave_no_route_are_refused_with_the_turn():
    roads = block()
    bans = el.Turns([6, 1, 7, 4], [3, 2, 2, 5])
    with pytest.raises(el.InputError, match="banned, such as that from link 7 to link 2"):
        roads.changed(network=roads.network.changed(turns=bans))
    dead_end = roads.network.changed(turns=el.Turns([1, 4], [2, 5]), u_turns="forbid")
    with pytest.raises(el.InputError, match="--u-turns"):
        roads.changed(network=dead_end)


@pytest.mark.parametrize(
    ("turns", "message"),
    [
        (([9], [2], 1), "no link with the id 9"),
        (([2], [3], 1), "from link 2 to link 3 joins links that do not meet"),
        ((["1:ba"], [2], 1), "from link 1:ba to link 2 joins links that do not meet"),
        (([1], [1], 1), "could be 1:ab to 1:ba or 1:ba to 1:ab"),
        (([1, "1:ab"], [2, 2], [1, 2]), "again with another penalty"),
        (([1], [2], -1), "at least 0"),
        (([1], [2], "no"), "holds 'no'"),
        (([1], [2, 3], 1), "same length"),
    ],
)
def test_a_faulty_turn_is_named(turns, message):
    network = el.Network([1, 2, 2, 2], [2, 1, 3, 4], el.BPR(1, 1), links=[1, 1, 2, 3])
    with pytest.raises(el.InputError, match=message):
        network.changed(turns=el.Turns(*turns))
