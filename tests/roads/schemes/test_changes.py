"""Changes give the flows of the edited network, at once or from a day on."""

import networkx as nx
import numpy as np
import pytest
from pytest import approx
from road_families import uniform_grid

import equilearn as el

GAP = 1e-12


def flows(roads, **options):
    solution = el.solve(roads, GAP, threads=1, **options)
    return dict(zip(map(str, roads.network.labels), solution.data["flow"].values, strict=True))


def pair(trips=10, free_time=(1, 2), **options):
    """Two parallel links that take free_time (1 + flow / 10)."""
    network = el.Network([1, 1], [2, 2], el.BPR(free_time, 10, 1, 1), **options)
    return el.Roads(network, el.Demand([1], [2], [trips]))


def grid_roads(rng, size=5):
    grid = uniform_grid(size)
    delay = el.BPR(*rng.uniform([[1], [20]], [[3], [60]], (2, len(grid.links))), 0.5, 2)
    ends = rng.integers(size * size, size=(2, 40))
    return el.Roads(grid.changed(delay=delay), el.Demand(*ends, rng.uniform(5, 30, 40)))


@pytest.mark.parametrize("seed", range(8))
def test_a_start_from_the_base_carries_over(seed):
    rng = np.random.default_rng(seed)
    roads = grid_roads(rng)
    if seed % 2:
        roads = el.apply_changes(roads, el.Change(u_turns="forbid"))
    changes = [
        el.Change(rng.choice(roads.network.links, 6), remove=True),
        el.Change(add=el.NewLink("new", 0, 18, 2, 30, two_way=True)),
        el.Change(el.Links(nodes=[6, 7, 11, 12]), access_only=True),
    ]
    changed = el.apply_changes(roads, changes, drop_unreachable=True)
    base = el.solve(roads, GAP)
    assert flows(changed, start=base) == approx(flows(changed), abs=1e-3)
    assert flows(roads, start=el.solve(changed, GAP)) == approx(flows(roads), abs=1e-3)


def test_the_routes_of_a_start_survive_the_renumbering_of_links():
    roads = grid_roads(np.random.default_rng(0))
    spare = el.Change(add=el.NewLink("slow", 0, 24, 1e3, 1))
    wider = el.apply_changes(roads, [spare, el.Change(add=el.NewLink("fast", 3, 21, 1, 50))])
    again = el.solve(el.apply_changes(wider, el.Change("slow", remove=True)), start=el.solve(wider))
    assert again.meta["sweeps"] == 1


@pytest.mark.parametrize("seed", range(6))
def test_access_only_streets_carry_only_the_trips_that_start_or_end_there(seed):
    rng = np.random.default_rng(seed)
    roads, areas = grid_roads(rng), [{6, 7, 11, 12}, {13, 17, 18, 23}]
    changes = [el.Change(el.Links(nodes=area), access_only=True) for area in areas]
    solution = el.solve(el.apply_changes(roads, changes), GAP)
    links, skims = solution.links(), solution.skims()
    assert skims["trips"].sum() == approx(roads.balance["assigned"])
    for row in skims.itertuples():
        graph = nx.DiGraph()
        for tail, head, time in links[["from", "to", "time"]].itertuples(index=False):
            if all({row.origin, row.destination} & a for a in areas if {tail, head} <= a):
                graph.add_edge(tail, head, weight=time)
        assert row.cost == approx(nx.dijkstra_path_length(graph, row.origin, row.destination))


@pytest.mark.parametrize(
    ("units", "length", "limit", "expected"),
    [
        (("km", "min"), 1, (40, "km/h"), [1.5, 2]),
        (("m", "s"), 15, (36, "km/h"), [1.5, 2]),
        (("ft", "min"), 5280, (20, "mph"), [3, 3]),
        (("mi", "h"), 60, (100, "mph"), [1, 2]),
    ],
)
def test_a_speed_limit_never_makes_a_link_faster(units, length, limit, expected):
    roads = pair(length=length, length_unit=units[0], time_unit=units[1])
    limited = el.apply_changes(roads, el.Change([1, 2], speed_limit=limit[0], speed_unit=limit[1]))
    assert limited.network.delay.free_time == approx(expected)


def test_each_class_weighs_a_cordon_toll_by_its_own_value_of_time():
    # The way through node 2 saves 1, and the cordon costs the rich 0.5 and the poor 2.
    network = el.Network([1, 2, 1], [2, 3, 3], el.BPR([1, 1, 3], np.inf))
    trips = el.Demand([1], [3], [10])
    roads = el.Roads(network, [el.Traffic(trips, "rich", 0.1), el.Traffic(trips, "poor", 0.4)])
    cordon = el.Change(el.Links(nodes=[2], direction="in"), add_toll=5)
    solution = el.solve(el.apply_changes(roads, cordon))
    assert solution.data["class_flow"].values == approx(np.array([[10, 10, 0], [0, 0, 10]]))
    assert solution.meta["revenue"] == approx(50)
    only = [el.Change(1, toll=50, classes=["rich"]), el.Change(3, remove=True, classes=["poor"])]
    solution = el.solve(el.apply_changes(roads, only))
    assert solution.data["class_flow"].values == approx(np.array([[0, 0, 10], [10, 10, 0]]))


def test_a_toll_counts_if_only_a_group_weighs_it():
    groups = [el.Group("thrifty", toll_factor=1)]
    tolled = el.apply_changes(pair(), el.Change(1, toll=3), groups=groups)
    assert tolled.network.toll.tolist() == [3, 0]


@pytest.mark.parametrize(
    "delay", [el.Polynomial([[1, 1], [2, 2]], 10), el.Conical([1, 2], 10, alpha=3)]
)
def test_other_delay_functions_keep_their_shape(delay):
    roads = el.Roads(el.Network([1, 1], [2, 2], delay), el.Demand([1], [2], [10]))
    changes = [el.Change(1, free_time=4), el.Change(2, remove=True)]
    changes += [el.Change(add=el.NewLink(3, 1, 2, 5, 20))]
    times = el.apply_changes(roads, changes).network.delay.evaluate(np.array([10.0, 20.0]))[0]
    assert times == approx([8, 10 if isinstance(delay, el.Conical) else 5.75])


def test_turns_can_be_banned_and_freed_and_outlive_other_links():
    braess = el.EXAMPLES["braess"]()
    tail, head = braess.network.ends
    middle = np.flatnonzero(np.isin(tail, head) & np.isin(head, tail))[0]
    into, onto = braess.network.links[[np.argmax(head == tail[middle]), middle]]
    ban = el.Change(turns=el.Turns([into], [onto]))
    spare = el.Change(add=el.NewLink("far", tail[0], head[0], 1e3, 1))
    banned = el.apply_changes(braess, [ban, spare])
    assert el.solve(
        el.apply_changes(banned, el.Change("far", remove=True))
    ).total_travel_time == approx(498)
    freed = el.apply_changes(banned, el.Change(turns=el.Turns([into], [onto], 0)))
    assert el.solve(freed).total_travel_time == approx(552)


def test_links_may_lead_through_a_new_node():
    roads = pair(coordinates={1: (0, 0), 2: (2, 0)})
    legs = [("a", 1, "mid", [(0, 0), (1, 1)]), ("b", "mid", 2, None)]
    added = [el.Change(add=el.NewLink(*leg[:3], 0.1, 1e6, points=leg[3])) for leg in legs]
    changed = el.apply_changes(roads, added)
    assert flows(changed) == approx({"1": 0, "2": 0, "a": 10, "b": 10})
    assert changed.network.xy[changed.network.nodes == "mid"].tolist() == [[1, 1]]


def test_learners_find_a_road_that_opens_on_day_50():
    road = el.Change(add=el.NewLink("new", 1, 2, 1, 10, b=1, power=1), rounds=[50])
    works = el.Change(1, free_time=50, rounds=[200, 399])
    roads, events = el.schedule_changes(pair(), [road, works])
    game = el.RoutingGame(roads, events=events, start=el.solve(pair()))
    result = el.play(game, el.Hedge(), 900, seed=1, record=el.Record(at=[49, 199, 399, 900]))
    times = result.data["total_travel_time"].sel(round=[49, 199, 399, 900]).values.ravel()
    assert times == approx([20, 15, 20, 15], rel=0.02)
    assert el.skim_matrix(roads, result)[0, 0, 1] == approx(1.5, rel=0.01)
    assert [(e["first"], e["last"]) for e in game.describe()["events"]] == [
        (50, 199),
        (200, 399),
        (400, None),
    ]


def test_events_and_bars_hold_on_a_road_that_opens_later():
    roads, events = el.schedule_changes(
        pair(), el.Change(add=el.NewLink(3, 1, 2, 0.1, 1e6), rounds=[3])
    )
    groups = [el.Group("free", 0.5), el.Group("kept off", 0.5, barred=[3])]
    for first, expected in ([], 5), ([el.Closure(3)], 0):
        game = el.RoutingGame(roads, groups=groups, events=[*first, *events])
        assert el.link_table(el.play(game, el.Hedge(), 300))["flow"][2] == approx(
            expected, abs=0.01
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"links": 7, "remove": True}, "changes.0: .* no link with the id 7"),
        ({"links": [1, 2], "remove": True}, "No route leads from zone 1 to zone 2"),
        ({"links": 1, "toll": 2}, "toll_factor of 0"),
        ({"links": 1, "speed_limit": 30, "speed_unit": "mph"}, "Set length_unit .* and time_unit"),
        ({"links": 1, "speed_limit": 30}, "needs a speed_unit"),
        ({"links": 1}, "Say what happens"),
        ({"links": 1, "remove": True, "toll": 1}, "either remove or toll"),
        ({"links": 1, "capacity": 0}, "capacity must be"),
        ({"links": 1, "capacity": 5, "classes": ["all"]}, "classes must"),
        ({"links": 1, "remove": True, "classes": ["bus"]}, "no class 'bus'"),
        ({"add": el.NewLink(1, 1, 2, 1, 1)}, "link 1 already"),
        ({"add": el.NewLink(3, 1, 22, 1, 1, two_way=True)}, "touches node 22"),
        ({"add": el.NewLink(3, 1, 2, 1, 1), "toll": 1}, "toll needs links"),
        ({"turns": el.Turns([1], [2])}, "from link 1 to link 2 joins links that do not meet"),
        ({"u_turns": "forbid", "rounds": [5]}, "Turns cannot change during a run"),
    ],
)
def test_a_faulty_change_is_named(change, message):
    with pytest.raises(el.InputError, match=message):
        el.apply_changes(pair(), el.Change(**change))


def test_trips_that_lose_their_route_are_refused_unless_they_are_dropped():
    roads = el.Roads(el.Network([1, 2], [2, 3], el.BPR(1, 9)), el.Demand([1, 1], [2, 3], [4, 6]))
    with pytest.raises(el.InputError, match="No route leads from zone 1 to zone 3"):
        el.apply_changes(roads, el.Change(2, remove=True))
    cut = el.apply_changes(roads, el.Change(2, remove=True), drop_unreachable=True)
    assert (cut.balance["assigned"], cut.balance["dropped"]) == (4, 6)


def test_skims_of_a_run_have_the_tolls_and_the_free_times_of_its_last_round():
    network = el.Network([1, 1], [2, 2], el.BPR([1, 5], np.inf), link_type=["street", "main"])
    roads = el.Roads(network, el.Demand([1], [2], [10]), toll_factor=0.5)
    # The street comes to seem 3 x 2 long, and the main road costs 5.5 with its toll.
    changes = [el.Change(1, free_time=2, rounds=[5]), el.Change(2, toll=1, rounds=[5])]
    roads, events = el.schedule_changes(roads, changes)
    game = el.RoutingGame(roads, groups=[el.Group(avoid={"street": 2})], events=events)
    result = el.play(game, el.Hedge(), 500)
    table, matrices = el.skim_table(result), el.skim_matrices(roads, result)
    for name, expected in ("cost", 5.5), ("time", 5), ("toll", 1):
        assert table[name].item() == approx(expected, abs=0.01)
        assert matrices[name].sel(origin=1, destination=2).item() == approx(expected)


@pytest.mark.parametrize(("connecting", "closed"), [(0, []), (0.5, ["a", "b"])])
def test_connectors_that_are_not_marked_are_no_streets(connecting, closed):
    network = el.Network(
        ["a", 1, 2],
        [1, 2, "b"],
        el.BPR([connecting, 1, connecting], np.inf),
        zones={"a": "a", "b": "b"},
        no_through=closed,
        length=1,
        length_unit="km",
        time_unit="min",
    )
    roads = el.Roads(network, el.Demand(["a"], ["b"], [10]))
    limit = el.Change(el.Links(nodes=["a", 1, 2, "b"]), speed_limit=30, speed_unit="km/h")
    # Only the street is slowed, from 1 minute to 2.
    assert el.compare(roads, limit).benefit == approx(-10)
    assert el.compare(roads, el.Change(2, access_only=True)).stranded == 0


@pytest.mark.parametrize(
    ("turns", "words"),
    [
        (([1], [2]), "a ban on the turn from link 1 to link 2"),
        (([1], [2], 0.5), "a penalty of 0.5 on the turn from link 1 to link 2"),
        (([1, 1], [2, 3]), "the bans or penalties of 2 turns"),
    ],
)
def test_a_change_of_turns_says_which(turns, words):
    assert str(el.Change(turns=el.Turns(*turns))) == words


def test_warnings_use_the_free_time_of_the_last_round():
    slow = el.Change([1, 2], free_time=3000, rounds=[3])
    roads, events = el.schedule_changes(pair(1, time_unit="min"), slow)
    result = el.play(el.RoutingGame(roads, events=events), el.Hedge(), 50, seed=1)
    assert "slow even when empty" in el.data_warnings(result)[0]


def test_one_reason_is_given_for_a_pair_that_a_ban_and_a_barred_link_cut_off():
    network = el.Network([1, 2, 1], [2, 3, 3], el.BPR(1, 10), turns=el.Turns([1], [2]))
    with pytest.raises(el.InputError) as refusal:
        el.Roads(network, el.Traffic(el.Demand([1], [3], [5]), barred=[3]))
    assert str(refusal.value).count("the only routes") == 1
