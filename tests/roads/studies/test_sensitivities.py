from dataclasses import replace

import numpy as np
import pytest
from road_families import generated

import equilearn as el
from equilearn.roads.model.connectivity.junctions import turns_at
from equilearn.roads.model.turns import TurnTable

INPUTS = "cost", "capacity", "free_time", "demand"


def moved(roads, name, by):
    """The roads with one input changed. All classes have a toll factor of 1."""
    network, pairs = roads.network, roads.pairs
    if name == "cost":
        return roads.changed(network=network.changed(toll=network.toll + by))
    if name != "demand":
        delay = replace(network.delay, **{name: getattr(network.delay, name) + by})
        return roads.changed(network=network.changed(delay=delay))
    ends = network.zones[pairs.origin], network.zones[pairs.destination], pairs.trips + by
    return roads.changed(
        demand=[
            replace(traffic, demand=el.Demand(*(column[pairs.traffic == c] for column in ends)))
            for c, traffic in enumerate(roads.classes)
        ]
    )


def direction(rng, roads, name):
    delay = roads.network.delay
    size = {"cost": delay.free_time, "demand": roads.pairs.trips}.get(name)
    size = getattr(delay, name) if size is None else size
    return rng.normal(size=len(size)) * size


def check_against_differences(roads, objective="user", step=1e-6):
    rng, solution = np.random.default_rng(1), el.solve(roads, objective=objective)
    sensitivity, weight = el.Sensitivity(roads, solution), rng.normal(size=len(roads.network.links))
    of_time, of_flows = sensitivity.gradient(), sensitivity.gradient(weight)
    # A nearly empty link is next to a kink: the least change of its cost empties a route.
    busy = solution.data["flow"].values > 0.5 * roads.network.capacity
    for name in INPUTS:
        along = direction(rng, roads, name) * (1 if name == "demand" else busy)
        up, down = (
            el.solve(moved(roads, name, by * along), 1e-14, objective=objective, start=solution)
            for by in (step, -step)
        )
        time = (up.total_travel_time - down.total_travel_time) / (2 * step)
        flow = (up.data["flow"].values - down.data["flow"].values) / (2 * step)
        assert getattr(of_time, name) @ along == pytest.approx(time, rel=1e-3), name
        assert getattr(of_flows, name) @ along == pytest.approx(weight @ flow, rel=1e-3), name
        error = sensitivity.response(**{name: along}) - flow
        assert np.linalg.norm(error) < 1e-3 * np.linalg.norm(flow), name


def random_roads(seed, feature):
    rng, plain = np.random.default_rng(seed), generated("grid", "full", 0.9, seed, size=4)
    links = len(plain.network.links)
    delay = el.BPR(rng.uniform(1, 2, links), rng.uniform(700, 1300, links))
    network = plain.network.changed(delay=delay, toll=rng.uniform(0.1, 0.3, links))
    classes = [el.Traffic(plain.classes[0].demand, toll_factor=1)]
    if feature == "classes":
        half, dear = classes[0].demand.scaled(0.4), rng.uniform(0, 1, links)
        trucks = el.Traffic(half, "trucks", 1, car_equivalents=2, barred=[3], extra_toll=dear)
        classes = [replace(classes[0], demand=half), trucks]
    elif feature == "avoiding":
        kinds = {"link_type": rng.choice(["main", "side"], links), "toll": network.toll}
        network = el.Network(*network.ends, delay, **kinds)
        classes = [replace(classes[0], avoid={"side": 0.3})]
    elif feature == "turns":
        before, after = turns_at(network, np.ones(len(network.nodes), bool))
        table = TurnTable.of(before, after, rng.uniform(0, 0.5, len(before)))
        network = network.changed(turns=table)
    elif feature == "preload":
        conical = el.Conical(delay.free_time, delay.capacity)
        network = network.changed(delay=conical, preload=rng.uniform(0, 300, links))
    elif "signals" in feature:
        power = rng.choice([2, 4], links) if "mixed" in feature else 4
        network = network.changed(delay=replace(delay, power=power))
        network = network.changed(signals=el.signals_at(network))
    return el.Roads(network, classes)


@pytest.mark.parametrize("objective", ["user", "system"])
@pytest.mark.parametrize(
    "feature", ["plain", "classes", "avoiding", "turns", "preload", "signals", "mixed signals"]
)
def test_derivatives_match_finite_differences(feature, objective):
    check_against_differences(random_roads(len(feature), feature), objective)


def test_two_linear_links_have_the_derivatives_of_the_closed_form():
    # Times 1 + x and 2 + 2y with 10 trips: x = 7, and a toll on the first moves a third of a trip.
    network = el.Network([0, 0], [1, 1], el.Polynomial([[1, 1], [2, 2]]))
    sensitivity = el.Sensitivity(el.Roads(network, el.Demand([0], [1], [10])))
    assert sensitivity.response(cost=[1, 0]) == pytest.approx([-1 / 3, 1 / 3])
    gradient = sensitivity.gradient()
    assert gradient.cost == pytest.approx([-1 / 3, 1 / 3])  # the marginal times are 15 and 14
    assert gradient.demand == pytest.approx([8 + 10 * 2 / 3])
    assert gradient.free_time == pytest.approx([10 * 8 * 2 / 3, 10 * 4 / 3])


def test_without_a_choice_of_route_only_the_direct_effects_remain():
    roads = el.Roads(el.Network([0], [1], el.BPR(2, 10, 1, 1)), el.Demand([0], [1], [5]))
    worth = el.link_worth(roads).iloc[0]
    assert worth[["toll", "capacity", "free_time"]].tolist() == pytest.approx([0, 0.5, 7.5])


def test_a_solution_of_other_roads_is_refused():
    with pytest.raises(el.InputError, match="other roads"):
        el.Sensitivity(random_roads(0, "plain"), el.solve(random_roads(1, "plain")))


@pytest.mark.large
@pytest.mark.parametrize(
    ("name", "link", "published"), [("SiouxFalls", 55, 35_988.0), ("Anaheim", 207, -10_294.1)]
)
def test_public_networks_match_finite_differences(data, name, link, published):
    read = el.read_roads(data / "tntp" / name, toll_factor=1)
    roads = read.changed(network=read.network.changed(toll=np.zeros(len(read.network.links))))
    assert el.Sensitivity(roads).gradient().cost[link - 1] == pytest.approx(published, rel=1e-3)
    check_against_differences(roads)
