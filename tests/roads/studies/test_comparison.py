"""Comparing a scheme with its base: benefit, totals, stranded trips and convergence noise."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from road_families import generated

import equilearn as el
from equilearn.report.comparison import comparison_findings


def corridor(**options):
    """A fast street through node 2, and a slower main road. Times do not depend on flow."""
    labels = {"link_type": ["street", "street", "main"], "length": [500, 500, 3000]}
    network = el.Network([1, 2, 1], [2, 3, 3], el.BPR([1, 2, 6], np.inf), **labels | options)
    return el.Roads(network, el.Demand([1, 1, 2], [3, 2, 3], [60, 30, 10]), toll_factor=0.5)


def test_braess_gains_by_losing_its_middle_link():
    braess = el.EXAMPLES["braess"]()
    tail, head = braess.network.ends
    middle = braess.network.links[np.isin(tail, head) & np.isin(head, tail)]
    found = el.compare(braess, el.Change(middle, remove=True), 1e-12)
    assert (found.base.total_travel_time, found.scheme.total_travel_time) == approx((552, 498))
    assert (found.benefit, found.stranded, found.meta["winners"]) == approx((54, 0, 6))
    assert found.links.query("status != 'same'")["link"].tolist() == middle.tolist()


def test_anaheim_without_link_142(data):
    found = el.compare(el.read_roads(data / "tntp" / "Anaheim"), el.Change(142, remove=True))
    times = found.base.total_travel_time, found.scheme.total_travel_time
    assert times == approx((1_419_914, 1_730_468), abs=1)
    assert found.benefit == approx(times[0] - times[1], abs=found.noise)


def test_totals_are_in_hours_and_kilometres_and_revenue_stands_apart():
    found = el.compare(corridor(length_unit="m", time_unit="min"), el.Change(1, toll=10))
    # 60 trips move to the main road and lose 3 minutes. 30 pay a toll that is worth 5.
    assert found.benefit == approx(-60 * 3 - 30 * 5)
    assert (found.meta["revenue_change"], found.meta["toll_cost_change"]) == approx((300, 150))
    by_type = found.by_type.set_index("type")
    assert by_type["time_change"].to_dict() == approx({"main": 6, "street": -3})
    assert by_type["distance_change"].to_dict() == approx({"main": 180, "street": -60})
    assert found.by_zone.set_index("zone")["losers"].to_dict() == {1: 90, 2: 0}
    assert "Users lose 5.5 vehicle-hours." in comparison_findings(found)


def test_unknown_units_are_never_called_hours():
    said = " ".join(comparison_findings(el.compare(corridor(), el.Change(1, toll=10))))
    assert "time_unit and length_unit are not set" in said
    assert "hours" not in said


def test_a_scheme_that_strands_trips_has_no_benefit():
    found = el.compare(corridor(), el.Change(1, remove=True))
    assert (found.benefit, found.stranded, found.meta["remaining_benefit"]) == (None, 30, -180)
    assert found.by_zone["benefit"].isna().tolist() == [True, False]
    assert found.by_class["benefit"].isna().all()


def test_trips_that_gain_a_route_add_no_benefit():
    cut = el.apply_changes(corridor(), el.Change(1, remove=True), drop_unreachable=True)
    found = el.compare(cut, corridor())
    assert (found.benefit, found.meta["newly_served"]) == (180, 30)


def test_access_only_streets_leave_the_classes_whole():
    found = el.compare(corridor(), el.Change(el.Links(nodes=[2], direction="in"), access_only=True))
    assert found.by_class[["class", "trips", "benefit"]].values.tolist() == [["all", 100, -180]]
    assert found.links["status"].tolist() == ["changed", "same", "same"]


def test_links_are_matched_by_their_ends_after_a_renumbering():
    base = corridor()
    shorter = el.Network([2, 1], [3, 3], el.BPR([2, 6], np.inf), length=[500, 3000])
    found = el.compare(base, el.Roads(shorter, base.classes, drop_unreachable=True))
    assert found.links["status"].tolist() == ["removed", "same", "same"]
    assert found.links["flow_change"].tolist() == [-90, -60, 60]


def test_other_demand_or_other_weights_are_refused():
    base = corridor(toll=1)
    (traffic,) = base.classes
    for demand in traffic.demand.scaled(1.1), traffic.demand.scaled([1, 1, 0]):
        with pytest.raises(el.InputError, match="different demand: from zone"):
            el.compare(base, base.changed(demand=demand))
    with pytest.raises(el.InputError, match="weigh tolls or distance differently"):
        el.compare(base, base.changed(demand=replace(traffic, toll_factor=2)))


def test_another_share_of_sign_followers_is_compared_by_true_costs():
    def split(share):
        signs = el.Group("signs", share, avoid={"street": 5})
        return corridor().split([signs, el.Group("app", 1 - share)])

    assert el.compare(split(0.75), split(0.25)).benefit == approx(0.5 * 60 * 3)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("family", ["parallel", "grid", "city"])
def test_the_noise_covers_the_distance_to_tighter_solves(family, seed):
    roads = generated(family, "full", 0.6 + 0.3 * seed, seed, size=6)
    busiest = el.solve(roads, 1e-2).links().nlargest(2, "flow")["link"]
    change = el.Change(busiest, capacity_factor=0.7)
    exact = el.compare(roads, change, 1e-13)
    for gap in 1e-2, 1e-4, 1e-7:
        rough = el.compare(roads, change, gap)
        assert abs(rough.benefit - exact.benefit) <= rough.noise + exact.noise
    assert rough.noise < 0.01 * exact.base.total_travel_time


@pytest.mark.parametrize("seed", range(4))
def test_the_noise_also_covers_classes_tolls_and_sign_followers(seed):
    city = generated("city", "full", 0.8, seed)
    demand, kinds = city.classes[0].demand, np.unique(city.network.link_type)
    avoid = {"avoid": dict.fromkeys(kinds[-1:], 1.0)} if seed % 2 else {}
    classes = [
        el.Traffic(demand.scaled(0.7), "cars", toll_factor=1, **avoid),
        el.Traffic(demand.scaled(0.15), "trucks", toll_factor=0.3, car_equivalents=2),
    ]
    roads = city.changed(demand=classes, drop_unreachable=True)
    change = el.Change(el.solve(roads, 1e-2).links().nlargest(5, "flow")["link"], add_toll=1)
    exact = el.compare(roads, change, 1e-12)
    for gap in 1e-3, 1e-5, 1e-8:
        rough = el.compare(roads, change, gap)
        assert abs(rough.benefit - exact.benefit) <= rough.noise + exact.noise


def test_a_link_that_replaces_another_is_not_taken_for_it():
    changes = [el.Change(3, remove=True), el.Change(add=el.NewLink("new", 1, 3, 1, 1e9, length=1))]
    links = el.compare(corridor(), changes).links.set_index("link")
    assert links["status"].to_dict() == {1: "same", 2: "same", 3: "removed", "new": "added"}
    assert links["flow_change"].tolist() == [-60, -60, 0, 60]


def test_turn_penalties_count_in_the_benefit_and_in_a_row_of_their_own():
    found = el.compare(corridor(), el.Change(turns=el.Turns([1], [2], 0.5)))
    assert (found.benefit, found.meta["time_change"]) == approx((-30, 30))
    assert found.by_type.set_index("type")["time_change"]["turns"] == approx(30)


@pytest.mark.parametrize("links", [[1, 2, 3], [1, 3]])
def test_a_scheme_that_strands_every_trip_has_no_benefit(links):
    roads = corridor().changed(demand=el.Demand([1], [3], [60]))
    found = el.compare(roads, el.Change(links, remove=True))
    assert (found.benefit, found.stranded, found.meta["time_change"]) == (None, 60, -60 * 3)
    assert found.links.query("status == 'removed'")["link"].tolist() == links
    assert not found.scheme.data["flow"].any()
    assert not any("remaining" in said for said in comparison_findings(found))


@pytest.mark.parametrize("work", [el.solve, el.RoutingGame, el.rank_links])
def test_roads_without_a_trip_are_refused_by_all_but_the_comparison(work):
    empty = el.apply_changes(corridor(), el.Change([1, 2, 3], remove=True), drop_unreachable=True)
    with pytest.raises(el.InputError, match="no trips to assign"):
        work(empty)


def test_a_solution_without_a_trip_is_no_start():
    empty = el.compare(corridor(), el.Change([1, 2, 3], remove=True)).scheme
    with pytest.raises(el.InputError, match="Nobody travels in the start"):
        el.solve(corridor(), start=empty)


@pytest.mark.parametrize("streets", [el.Links(type="street"), el.Links(ids=[1, 2]), None])
@pytest.mark.parametrize("removed", [[1], [1, 2]])
def test_a_scheme_may_remove_the_side_streets_and_the_avoided_types(streets, removed):
    roads = corridor().changed(demand=el.Demand([1], [3], [60]), side_streets=streets)
    roads = roads.split([el.Group("signs", avoid={"Street": 0.5})])
    found = el.compare(roads, el.Change(removed, remove=True))
    assert found.benefit == approx(-60 * 3)
    if streets:
        assert el.through_traffic_table(found.scheme)["distance"].sum() == 0


@pytest.mark.parametrize("size", [1, 2.5])
def test_unequal_car_equivalents_are_said_to_leave_the_distance_open(size):
    trips = el.Demand([1], [3], [60])
    classes = [el.Traffic(trips, "cars"), el.Traffic(trips, "vans", car_equivalents=size)]
    found = el.compare(corridor().changed(demand=classes), el.Change(1, free_time=2))
    assert ("can swap routes" in comparison_findings(found)[-1]) == (size != 1)


def test_a_new_link_needs_a_length_if_the_others_have_one():
    roads = corridor(length_unit="m")
    with pytest.raises(el.InputError, match=r"new link 9 needs a length.* in m\."):
        el.compare(roads, el.Change(add=el.NewLink(9, 1, 3, 1, 1e9)))
    found = el.compare(roads, el.Change(add=el.NewLink(9, 1, 3, 1, 1e9, length=1500, type="MAIN")))
    by_type = found.by_type.set_index("type")["distance_change"].to_dict()
    assert by_type == approx({"main": 90, "street": -60})


def test_connectors_keep_their_row_beside_a_new_link_that_has_the_only_type():
    roads = corridor(link_type=None, connector=[True, False, False])
    found = el.compare(roads, el.Change(add=el.NewLink(9, 2, 3, 1, 1e9, length=1, type="fast")))
    by_type = found.by_type.set_index("type")["time_change"].to_dict()
    assert by_type == approx({"connectors": 0, "fast": 70, "roads": -140})


def test_feet_give_vehicle_miles_as_on_the_page_of_a_run():
    found = el.compare(corridor(length_unit="ft"), el.Change(2, free_time=9, capacity=1e9))
    assert found.meta["units"]["distance"] == "vehicle-miles"
    assert found.meta["distance_change"] == approx(60 * (3000 - 1000) / 5280)


def test_a_warning_names_a_data_frame_within_its_sentence():
    links = pd.DataFrame({"from": [1, 2], "to": [2, 3], "time": 1, "capacity": 10})
    roads = el.read_roads(links, {(1, 2): 5, (1, 3): 5})
    (warning,) = el.compare(roads, el.Change(2, remove=True)).scheme.warnings
    assert "as the data frame has no route" in warning


def test_a_direction_that_is_removed_is_not_taken_for_a_parallel_link():
    network = el.Network([1, 2, 1], [2, 1, 2], el.BPR([1, 1, 2], np.inf), links=[7, 7, 8])
    roads = el.Roads(network, el.Demand([1], [2], [10]))
    links = el.compare(roads, el.Change("7:ab", remove=True)).links
    assert links["status"].tolist() == ["removed", "same", "same"]
    assert links["flow_change"].tolist() == approx([-10, 0, 10])
