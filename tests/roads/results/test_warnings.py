"""Overloaded links and trips that take days get a warning that says where to look."""

from dataclasses import replace

import numpy as np
import pytest
from command_line import equilearn, summary_of

import equilearn as el


def star(capacity=1000.0, time=1.0, trips=10.0, **more):
    """Zones 1 to 6 around a hub. Links 1 to 6 lead into the hub, and 7 to 12 out of it."""
    zones = np.arange(1, 7)
    ends = np.r_[zones, 0 * zones], np.r_[0 * zones, zones]
    network = el.Network(*ends, el.BPR(time, capacity), source="link.csv", **more)
    demand = el.Demand(zones.repeat(6), np.tile(zones, 6), np.ones(36) * trips)
    return el.Roads(network, el.Traffic(demand, source="demand.csv"))


def learn(roads, rounds=5):
    return el.play(el.RoutingGame(roads), el.Hedge(), rounds, seed=0)


@pytest.mark.parametrize("compute", [el.solve, learn])
@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (
            {"capacity": np.repeat([10, 1000], 6), "link_type": ["ramp"] * 6 + ["road"] * 6},
            [
                "6 links carry over 3 times",
                "5.0 times its capacity of 10",
                "type ramp",
                "demand.csv",
            ],
        ),
        ({"capacity": np.repeat([10, 1000], 6), "connector": np.arange(12) < 6}, ["connectors"]),
        ({"capacity": np.repeat([10, 1000], 6), "link_type": np.repeat([3, 1], 6)}, ["type 3"]),
        ({"trips": np.where(np.arange(6) == 3, 2000, 10).repeat(6)}, ["Trips from zone 4"]),
        ({"preload": 5000 * (np.arange(12) == 1)}, ["1 link carries", "link 2 carries 5.0"]),
        ({"time": 1440, "time_unit": "min"}, ["300 of 300 trips", "2.0 days", "units"]),
        ({"time": np.where(np.arange(12) == 8, 1e6, 1)}, ["Link 9 accounts", "to zone 3"]),
    ],
)
def test_a_warning_names_the_file_and_what_explains_it(compute, fault, named):
    (warning,) = el.data_warnings(compute(star(**fault)))
    assert [part for part in ("link.csv", *named) if part not in warning] == []


@pytest.mark.parametrize("sound", [{}, {"time": 1440}, {"capacity": np.inf}, {"capacity": 20}])
def test_data_that_may_be_sound_get_no_warning(sound):
    assert el.solve(star(**sound)).warnings == []


@pytest.mark.parametrize("name", el.EXAMPLES)
def test_the_examples_get_no_warning_even_in_the_first_round(name):
    roads = el.EXAMPLES[name]()
    assert el.solve(roads, 1e-3).warnings == el.data_warnings(learn(roads, 1)) == []


def test_a_days_demand_on_an_hours_capacity_is_seen_before_learning_settles():
    roads = el.EXAMPLES["city"]()
    daily = replace(roads.classes[0], demand=roads.classes[0].demand.scaled(12))
    assert "same period" in el.data_warnings(learn(roads.changed(demand=daily), 2))[0]


@pytest.mark.parametrize("command", ["solve", "learn"])
def test_the_commands_give_a_warning_in_text_json_and_report(command, tmp_path):
    (links := tmp_path / "link.csv").write_text("from,to,free_time,capacity\n1,2,1,10\n")
    (trips := tmp_path / "trips.csv").write_text("origin,destination,trips\n1,2,100\n")
    (warning,) = summary_of(command, links, trips)["warnings"]
    assert "10.0 times" in warning
    assert f"Warning: {warning}" in equilearn(command, links, trips, "--out", tmp_path / "out").out
    assert warning in (tmp_path / "out/report.html").read_text()
