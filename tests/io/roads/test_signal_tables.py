"""The signal tables of GMNS, at a crossing of four two-way roads."""

import pytest
from pytest import approx
from road_files import noted, read_tables

import equilearn as el

# Link 3 is drawn away from the crossing, which is node 5.
LINKS = """link_id,from_node_id,to_node_id,directed,free_flow_time,link_capacity
1,1,5,0,10,1000
2,2,5,0,10,1000
3,5,3,0,10,1000
4,4,5,0,10,1000
"""
MOVEMENTS = """mvmt_id,node_id,ib_link_id,ob_link_id,type
E,5,1,2,thru
W,5,2,1,thru
N,5,3,4,thru
S,5,4,3,thru
EL,5,1,4,left
NR,5,3,2,right
"""
PLANS = "timing_plan_id,controller_id,time_day\nam,X,0700\n"
PHASES = "timing_phase_id,timing_plan_id,barrier,ring,position,min_green,max_green,clearance\n"
TWO_PHASES = PHASES + "1,am,1,1,1,30,,4\n2,am,2,1,1,30,,4\n"
SERVED = "timing_phase_id,mvmt_id,protection\n1,E,\n1,W,\n2,N,\n2,S,\n"


def read(folder, plans=PLANS, phases=TWO_PHASES, served=SERVED, **options):
    tables = {"timing_plan": plans, "timing_phase": phases, "phase_mvmt": served}
    files = {f"signal_{name}_csv": text for name, text in tables.items()}
    return read_tables(
        folder, LINKS, "1,2,1600\n3,4,400", movement_csv=MOVEMENTS, **files, **options
    )


def test_signals_change_no_number_until_they_are_asked_to_learn(tmp_path):
    fixed, bare = el.solve(read(tmp_path)), el.solve(read(tmp_path, ignore="signal_*"))
    assert fixed.data["signal"].values.tolist() == ["X"] and "signal" not in bare.data
    assert fixed.total_travel_time == bare.total_travel_time
    # With a power of 4, the best greens are in the ratio of the flows.
    learned = el.solve(read(tmp_path, signals="learn"))
    assert learned.data["green"].values == approx([0.8, 0.2])


def test_rings_run_side_by_side_and_each_link_keeps_the_green_time_of_the_plan(tmp_path):
    # Ring 1: the left turn for 10 s, 5 s of clearance, and then west. Ring 2: east, which waits.
    rows = (
        "2,am,1,1,2,20,,5\n1,am,1,1,1,10,,5\n3,am,1,2,1,25,,5\n4,am,2,1,1,5,15,5\n5,am,3,1,1,9,,\n"
    )
    served = SERVED.partition("\n")[0] + "\n1,EL,\n1,NR,\n2,W,\n2,S,rtor\n3,E,\n4,N,\n4,S,\n5,,\n"
    (signal,) = read(tmp_path, phases=PHASES + rows, served=served).network.signals
    assert signal.phases == (("1:ab",), ("1:ab", "2:ab"), ("3:ba", "4:ab"))
    assert signal.start == approx([15 / 50, 20 / 50, 15 / 50])
    assert signal.least == approx([0.1, 0.1, 5 / 50])


@pytest.mark.parametrize(("plan", "green"), [("am", 0.5), ("pm", 0.25), (1600, 0.25)])
def test_one_of_several_plans_is_chosen_by_its_id_or_its_time(tmp_path, plan, green):
    phases, served = TWO_PHASES + "3,pm,1,1,1,10,,\n4,pm,2,1,1,30,,\n", SERVED + "3,E,\n4,N,\n"
    roads = read(tmp_path, PLANS + "pm,X,1600\n", phases, served, timing_plan=plan)
    assert roads.network.signals[0].start[0] == approx(green)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ({"plans": PLANS + "pm,X,1600\n"}, "several timing plans (am 0700, pm 1600)"),
        ({"served": SERVED + "2,Q,\n"}, "line 6: the mvmt_id 'Q' is not in"),
        ({"served": SERVED + "9,E,\n"}, "line 6: the timing_phase_id '9' is not in"),
        ({"served": "timing_phase_id,mvmt_id\n"}, "need signal_phase_mvmt.csv"),
        ({"phases": TWO_PHASES.replace("2,am,2", "2,am,1")}, "line 3: the position '1' stands"),
        ({"phases": TWO_PHASES.replace("30", "", 1)}, "line 2: the min_green gives no green"),
        ({"phases": TWO_PHASES.replace("30,", "30,20")}, "line 2: the max_green '20' is below"),
    ],
)
def test_a_fault_is_noted_unless_the_signals_are_asked_for(tmp_path, tables, message):
    roads = read(tmp_path, **tables)
    assert not roads.network.signals and noted(roads, message)
    with pytest.raises(el.InputError) as refusal:
        read(tmp_path, **tables, signals="learn")
    assert message in str(refusal.value)


def test_options_that_find_nothing_are_refused(tmp_path):
    with pytest.raises(el.InputError, match="no plan with the id or the time 'noon'"):
        read(tmp_path, timing_plan="noon")
    with pytest.raises(el.InputError, match="need GMNS signal tables"):
        read(tmp_path, signals="learn", ignore="signal_*")


def test_a_controller_whose_junctions_share_places_gives_a_signal_for_each(tmp_path):
    files = {
        "movement_csv": MOVEMENTS + "back,2,2,2,uturn\n",
        "signal_timing_plan_csv": PLANS,
        "signal_timing_phase_csv": TWO_PHASES + "3,am,1,1,1,70,,\n",
        "signal_phase_mvmt_csv": SERVED + "3,back,\n",
    }
    signals = read_tables(tmp_path, LINKS, **files).network.signals
    assert {s.name: s.start.tolist() for s in signals} == {"X at 5": [0.5, 0.5], "X at 2": [1]}
