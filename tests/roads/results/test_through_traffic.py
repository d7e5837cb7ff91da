"""Through traffic and access on side streets, by hand and against a walk along each route."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import equilearn as el
from equilearn.roads.results.through_traffic import through_flows

SIGNS = el.Group("signs", 0.6, avoid={"street": 2})
GROUPS = SIGNS, el.Group("app", 0.4)


def chain(types, crossed=(), trips=None, streets=None, **options):
    """Links from node 0 onwards, link i of length 2^i. A main road leaves the `crossed` nodes."""
    count = len(types)
    network = el.Network(
        [*range(count), *crossed],
        [*range(1, count + 1), *[99] * len(crossed)],
        el.BPR(1, 1e9),
        length=2.0 ** np.arange(count + len(crossed)),
        link_type=[*types, *"M" * len(crossed)],
        **options,
    )
    demand = el.Demand(*zip(*(trips or [(0, count, 1)]), strict=True))
    roads = el.Roads(network, demand, side_streets=streets or el.Links(type="s"))
    return el.through_traffic_table(el.solve(roads)).iloc[0]


@pytest.mark.parametrize(
    ("types", "crossed", "through", "access"),
    [
        ("sss", (), 0, 7),
        ("sMs", (), 0, 5),
        ("sMssMs", (), 4 + 8, 1 + 32),
        ("MsMsM", (), 2 + 8, 0),
        ("sss", (1,), 0, 7),  # it crosses one main road
        ("sss", (1, 2), 2, 5),  # it passes from one main road to the next
        ("ss", (0, 2), 3, 0),  # it starts and ends on main roads
    ],
)
def test_only_the_first_and_last_stretch_are_access(types, crossed, through, access):
    row = chain(types, crossed)
    assert (row["through_distance"], row["access_distance"]) == (through, access)
    assert row["through_trips"] == bool(through)
    assert row["through_share"] == pytest.approx(through / (through + access))


@pytest.mark.parametrize(
    "marked", [{"connector": [True, False, False, False, True]}, {"no_through": [0, 5]}]
)
def test_a_connector_is_no_main_road(marked):
    assert chain("csMsc", **marked)["through_distance"] == 0
    assert chain("csMsc")["through_distance"] == 2 + 8


def test_in_an_area_the_trips_that_start_or_end_there_are_access():
    trips = [(0, 5, 1), (2, 5, 10), (0, 3, 100), (2, 3, 1000)]
    row = chain("MsMsM", trips=trips, streets=el.Links(nodes=[1, 2, 3, 4]))
    assert (row["through_trips"], row["through_distance"]) == (1, 2 + 4 + 8)
    assert row["access_distance"] == 10 * (4 + 8) + 100 * (2 + 4) + 1000 * 4


def walked(network, result, streets):
    """Through flows by (class, link), from the first and last place where a route meets a road."""
    kinds = network.link_type
    main = ~np.isin(kinds, [*kinds[streets], "connector"])
    junctions = {*network.tail[main], *network.head[main]}
    classes = result.data["class"].values.tolist()
    flow, trips = np.zeros((len(classes), len(kinds))), np.zeros(len(classes))
    routes = el.route_table(result)
    for name, vehicles, ids in zip(routes["class"], routes["flow"], routes["links"], strict=True):
        links = np.array(ids) - 1
        nodes = [network.tail[links[0]], *network.head[links]]
        stops = [i for i, node in enumerate(nodes) if node in junctions]
        for i, link in enumerate(links):
            if not streets[link] and kinds[link] != "connector":
                stops += [i, i + 1]
        middle = links[min(stops, default=0) : max(stops, default=0)]
        flow[classes.index(name), middle[streets[middle]]] += vehicles
        trips[classes.index(name)] += vehicles * streets[middle].any()
    return flow, trips


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "streets", [None, el.Links(area=(1, 1, 5, 4)), el.Links(type="street", area=(1, 1, 5, 4))]
)
def test_a_seeded_city_agrees_with_a_walk_along_each_route(seed, streets):
    city = el.EXAMPLES["city"](13, seed)
    roads = city.changed(demand=city.classes[0].demand.scaled(3), side_streets=streets)
    network, game = roads.network, el.RoutingGame(roads, groups=GROUPS)
    mask = (streets or el.Links(type="street")).mask(network)
    for result in el.solve(roads, 1e-5, groups=GROUPS), el.play(game, el.Hedge(), 30, seed=1):
        flow, trips = walked(network, result, mask)
        table = el.through_traffic_table(result)
        assert flow.any() and list(table["group"]) == ["signs", "app"]
        assert_allclose(through_flows(result), flow, atol=1e-8)
        assert_allclose(table["through_trips"], trips, atol=1e-8)
        assert_allclose(table["through_distance"], flow @ network.length, atol=1e-8)
        driven = (el.link_table(result)["flow"] * network.length)[mask].sum()
        summary = el.summarize(result)["through_traffic"]
        assert summary["through_distance"] + summary["access_distance"] == pytest.approx(driven)


def test_other_streets_can_be_chosen_afterwards_and_a_stored_result_keeps_its_own(tmp_path):
    roads = el.EXAMPLES["city"](13)
    in_area = roads.changed(side_streets=el.Links(area=(1, 1, 5, 4)))
    plain, own = el.solve(roads), el.solve(in_area)
    own.save(tmp_path / "result.nc")
    stored = el.through_traffic_table(el.Solution.load(tmp_path / "result.nc"))
    assert el.through_traffic_table(plain, in_area).equals(stored)
    assert "through_traffic" not in el.summarize(plain)
    with pytest.raises(el.InputError, match="needs side streets"):
        el.through_traffic_table(plain)


def _with_a_slow_road(**options):
    """One trip takes two streets to a main road. A road that nobody uses is added between them."""
    network = el.Network(
        [0, 1, 2], [1, 2, 3], el.BPR(1, 1e9), length=[1, 2, 4], link_type=list("ssM")
    )
    roads = el.Roads(network, el.Demand([0], [3], [1]), side_streets=el.Links(type="s"))
    return roads, el.NewLink("slow", 1, 3, free_time=99, capacity=1, length=1, **options)


@pytest.mark.parametrize(("options", "through"), [({}, 0), ({"type": "M"}, 2)])
def test_an_added_link_is_a_main_road_only_if_its_type_says_so(options, through):
    roads, slow = _with_a_slow_road(**options)
    table = el.through_traffic_table(el.solve(el.apply_changes(roads, el.Change(add=slow))))
    assert (table["through_distance"][0], table["distance"][0]) == (through, 3)


@pytest.mark.parametrize(("rounds", "through"), [([2, 3], 0), ([9], 0), ([2], 2)])
def test_a_main_road_that_is_not_built_in_the_last_round_makes_no_junction(rounds, through):
    roads, slow = _with_a_slow_road(type="M")
    roads, events = el.schedule_changes(roads, el.Change(add=slow, rounds=rounds))
    result = el.play(el.RoutingGame(roads, events=events), el.Hedge(), 5, seed=1)
    assert el.through_traffic_table(result)["through_distance"][0] == pytest.approx(through)
