"""Signals on the command line: those of GMNS tables, and the example of a hijack."""

import pytest
from command_line import equilearn, refusal, summary_of
from pytest import approx
from road_files import write

import equilearn as el


@pytest.mark.slow
def test_signals_of_tables_learn_only_when_the_flag_asks(tmp_path):
    write(
        tmp_path,
        link_csv="link_id,from,to,time,link_capacity\n1,1,3,9,900\n2,2,3,9,900\n3,3,4,1,1e9\n",
        demand_csv="origin,destination,trips\n1,4,900\n2,4,300\n",
        movement_csv="mvmt_id,node_id,ib_link_id,ob_link_id\n1,3,1,3\n2,3,2,3\n",
        signal_timing_plan_csv="timing_plan_id,controller_id\n1,7\n2,7\n",
        signal_timing_phase_csv="timing_phase_id,timing_plan_id,min_green\n1,1,30\n2,1,30\n",
        signal_phase_mvmt_csv="timing_phase_id,mvmt_id\n1,1\n2,2\n",
    )
    assert "signals" not in summary_of("solve", tmp_path)
    assert "--timing-plan" in refusal("solve", tmp_path, "--signals", "learn")
    chosen = "solve", tmp_path, "--timing-plan", 1
    assert summary_of(*chosen)["signals"] == [{"name": "7", "green": [0.5, 0.5]}]
    out = equilearn(*chosen, "--signals", "learn").out
    assert "Signal 7 ends with a green of 75 : 25" in out and "signals' gap" in out


@pytest.mark.large
def test_in_the_example_signals_save_time_a_hijack_costs_it_and_the_city_recovers():
    scenario = el.Scenario.load("hijacked-signals").changed({"rounds": 200})
    setup = scenario.build()
    daily = scenario.run(setup).data["daily_travel_time"].values.ravel()
    fixed, joint = (
        el.solve(r).total_travel_time for r in (el.EXAMPLES["city"](), setup.game.roads)
    )
    assert joint < 0.9 * fixed
    assert daily[[98, -1]] == approx(joint, rel=1e-3)
    assert daily[99:149].min() > 1.01 * joint
