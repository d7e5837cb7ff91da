"""Turns are read from a turns file, from GMNS movements and from lists of nodes, or refused."""

import numpy as np
import pandas as pd
import pytest
from road_files import noted, read_tables, write

import equilearn as el
from equilearn._util.errors import InputError

# Link 1 is two-way, and link 5 a footway. From node 1 to 3, links 1 and 2 take 2, and the detour 5.
FORK = """link_id,from_node_id,to_node_id,directed,free_flow_time,capacity,allowed_uses
1,1,2,0,1,1e9,auto;truck
2,2,3,1,1,1e9,auto;truck
3,2,4,1,2,1e9,auto;truck
4,4,3,1,2,1e9,auto
5,5,2,0,1,1e9,walk
"""
PLAIN = "from,to,time,capacity\n1,2,1,900\n2,3,1,900\n"
TURNS, MOVES = "from_link,to_link,penalty\n", "node_id,ib_link_id,ob_link_id,penalty,allowed_uses\n"
BAN = np.inf


def read(folder, link=FORK, demand="1,3,100", **files):
    return read_tables(folder, link, demand, **{"through_zones": "allow"} | files)


def rules(roads):
    labels, turns = roads.network.labels.astype(str), roads.network.turns
    return {(labels[a], labels[b]): time for a, b, time in zip(*turns, strict=True) if time}


@pytest.mark.parametrize(
    "text",
    [
        TURNS + "1,2,banned\n3,4,0.5\n",
        TURNS + "1:AB,2,inf\n3,4,0.5\n3,4,0.5\n5,2,banned\n",
        "Turns\n\nFrom Link;To Link;Penalty;Comment\n1;2; Banned;no left\n\n3;4;0,5;\n",
        "from_link,to_link,penalty (s)\n1,2,banned\n3,4,30\n",
        "from_link,to_link,delay_sec\n1,2,prohibited\n3,4,30\n",
        "from_node,via_node,to_node,penalty\n1,2,3,banned\n2,4,3,0.5\n",
    ],
)
def test_a_turns_file_is_read_as_it_is_saved(tmp_path, text):
    roads = read(tmp_path, turns_csv=text)
    assert rules(roads) == {("1:ab", "2"): BAN, ("3", "4"): 0.5}
    assert el.solve(roads).total_travel_time == pytest.approx(550)
    assert noted(roads, "1 banned turn and 1 with a penalty from turns.csv")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TURNS + "1,2,1\n9,2,1\n", "turns.csv.*no link with the id 9"),
        (TURNS + "1,2,1\n2,3,1\n", "line 3: the turn from link 2 to link 3 .* do not meet"),
        (TURNS + "1,1,banned\n", "line 2.*1:ab to 1:ba"),
        (TURNS + "1,2,1\n1:ab,2,2\n", "another penalty"),
        (TURNS + "1,2,\n", "line 2.*Give a time, or banned"),
        (TURNS + "1,2,-1\n", "at least 0.*write banned"),
        (TURNS + "1,2,closed?\n", "write banned"),
        ("from_link,to_link\n1,2\n", "needs a column named penalty"),
        ("from_link,to_link,penalty,class\n1,2,banned,truck\n", "class seems to bear"),
        ("from_link,to_link,penalty,banned\n1,2,0,yes\n", "banned seems to bear"),
        ("from_link,to_link,penalty,period\n1,2,banned,am\n", "period seems to bear"),
        ("from_link,to_link,penalty,unit\n1,2,90,s\n", "unit seems to bear"),
        ("from,via,to,penalty\n1,4,3,1\n", "from node 1 over node 4 to node 3"),
        ("a,b\n1,2\n", r"from_link.*--ignore turns\.csv"),
    ],
)
def test_a_faulty_turns_file_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, turns_csv=text)
    assert not read(tmp_path, ignore="turns.csv").network.has_turns


def test_penalties_whose_unit_is_in_doubt_are_refused(tmp_path):
    with pytest.raises(InputError, match="unit of the links' times is not known"):
        read(tmp_path, PLAIN, turns_csv="from_link,to_link,penalty (s)\n1,2,30\n")
    with pytest.raises(InputError, match="converted to minutes"):
        read(tmp_path, PLAIN.replace("time", "time (s)"), turns_csv=TURNS + "1,2,30\n")
    assert rules(read(tmp_path, PLAIN, turns_csv=TURNS + "1,2,30\n")) == {("1", "2"): 30}


def test_only_listed_movements_are_legal_and_their_penalties_are_seconds(tmp_path):
    roads = read(tmp_path, movement_csv=MOVES + "2,1,3,,\n4,3,4,30,\n2,5,2,,walk\n2,1,2,,bike\n")
    assert rules(roads) == {("1:ab", "1:ba"): BAN, ("1:ab", "2"): BAN, ("3", "4"): 0.5}
    assert el.solve(roads).total_travel_time == pytest.approx(550)
    assert not rules(read(tmp_path, movement_csv=MOVES + "2,5,5,,walk\n"))


def test_movements_by_class_are_used_if_the_classes_that_can_take_them_agree(tmp_path):
    demand = {"car": {(1, 3): 10}, "truck": {(1, 4): 10}}
    roads = read(tmp_path, demand=demand, movement_csv=MOVES + "4,3,4,30,auto\n")
    assert rules(roads) == {("3", "4"): 0.5}
    moves = MOVES + "2,1,3,,auto;truck\n2,1,2,,truck\n"
    with pytest.raises(InputError, match="1:ab to link 2 is banned for the class car, but not"):
        read(tmp_path, demand=demand, movement_csv=moves)
    assert ("1:ab", "2") in rules(read(tmp_path, demand={"car": {(1, 3): 10}}))
    assert ("1:ab", "2") not in rules(read(tmp_path, demand={"truck": {(1, 3): 10}}))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("movement_csv", MOVES + "4,1,2,,\n", "line 2.*do not meet at node 4"),
        ("movement_csv", MOVES + "2,1,9,,\n", "no link with the id 9"),
        ("movement_csv", MOVES + "2,1,2,5,\n2,1,2,6,\n", "another penalty"),
        ("movement_csv", "node_id,ib_link_id,ob_link_id,capacity\n2,1,2,900\n", "not modelled"),
        ("movement_csv", "node_id,ib_link_id,ob_link_id,banned\n2,1,2,1\n", "seems to bear"),
        ("movement_tod_csv", "mvmt_id,penalty\n1,5\n", "part of the day"),
    ],
)
def test_movements_that_cannot_be_used_are_refused(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, **{name: text})


def test_named_turns_replace_the_file_beside_the_network_and_lie_over_movements(tmp_path):
    files = {"movement_csv": MOVES + "2,1,3,60,\n", "turns_csv": TURNS + "3,4,7\n"}
    frame = pd.DataFrame({"from_link": [1], "to_link": [2], "penalty": [2.0]})
    for turns in frame, el.Turns([1], [2], 2), write(tmp_path, scheme_csv=TURNS + "1,2,2\n"):
        roads = read(tmp_path, turns=turns, **files)
        assert rules(roads) == {("1:ab", "1:ba"): BAN, ("1:ab", "2"): 2, ("1:ab", "3"): 1}


def test_a_named_file_with_a_header_alone_lists_no_turn(tmp_path):
    assert not read(tmp_path, turns=write(tmp_path, none_csv=TURNS)).network.has_turns
    with pytest.raises(InputError, match="from_link"):
        read(tmp_path, turns=write(tmp_path, none_csv="1,2,banned\n"))


def test_a_zone_at_which_routes_could_turn_back_asks_whether_they_may(tmp_path):
    links = "from,to,time,capacity\n1,2,1,9\n2,3,1,9\n2,4,1,9\n4,2,1,9\n1,3,9,9\n"
    files = {"node_csv": "node_id,zone_id\n1,1\n2,\n3,3\n4,4\n", "turns_csv": TURNS + "1,2,ban\n"}
    with pytest.raises(InputError, match="--through-zones"):
        read(tmp_path, links, through_zones=None, **files)
    assert el.solve(read(tmp_path, links, "1,3,1", u_turns="forbid")).routes()["links"][0] == [5]
