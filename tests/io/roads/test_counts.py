"""Reading tables of counts and of zone totals."""

import pandas as pd
import pytest
from road_files import write

import equilearn as el
from equilearn.io.roads.zone_totals import read_zone_totals


def read(folder, text, **options):
    return el.read_counts(write(folder, counts_csv=text), **options)


@pytest.mark.parametrize(
    "text",
    [
        "link,count,screenline\n7,1200.5,1\n8,,1\n9:ab,0,\n",
        "Counts;;\n\nLINK;Vol (veh/h);Cordon\n7;1.200,5;1\n;;\n8;n/a;1\n9:ab;0;\nTotal;1.200,5;\n",
        "id,link,dir,flow,observed,screenline\n1,7,both,5,1200.5,1.0\n2,9,AB,5,0,NA\n",
        "link,count,screenline,date,period,class\n7,1200.5,1,3 May,AM,all\n9:ab,0,,4 May,AM,all\n",
    ],
)
def test_a_blank_is_no_count_and_a_zero_is_one_however_the_file_is_saved(tmp_path, text):
    counts = read(tmp_path, text)
    assert (counts.link.tolist(), counts.count.tolist()) == (["7", "9:ab"], [1200.5, 0])
    assert counts.screenline.tolist() == ["1", ""]


def test_beside_nodes_an_id_is_that_of_the_count_and_a_compass_direction_adds_nothing():
    frame = pd.DataFrame({"id": [5, 6], "A": [1, 2], "B": [2, 1], "dir": "NB", "count": [9, None]})
    counts = el.read_counts(frame)
    assert (counts.link, counts.from_node.tolist(), counts.to_node.tolist()) == (None, [1], [2])
    assert "Left out 1 row without a count" in counts.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("link,count\n1,5\n2,-3\n", "line 3: the count '-3' must be at least 0"),
        ("link,count\n1,inf\n", "line 2: the count 'inf' must be finite"),
        ("link,count\n1,\n", "holds no counts"),
        ("link,count\n,5\n", "line 2: the link is empty"),
        ("from,count\n1,5\n", "link,count or from,to,count"),
        ("link,AADT\n1,5\n", "needs a column named count.*--count-column"),
        ("link,count (pcu)\n1,5\n", "may not hold all vehicles"),
        ("link,count,direction\n1,5,NB\n", "'NB' is not ab, ba or both"),
        ("from,to,count,direction\n1,2,5,both\n", "may not be the one direction"),
        ("link,count,hour\n1,5,7\n1,6,8\n", "column hour.*--count-ignore hour"),
        ("link,count,date\n1,5,3 May 7:00\n1,6,3 May 8:00\n", "column date"),
        ("link,count,class_id\n1,5,2\n", "column class_id"),
        ("link,count,minutes\n1,5,15\n", "column minutes"),
        ("link,count,lane\n1,5,1\n", "column lane"),
        ("link,count,AADT\n1,5,60\n", "column AADT"),
        ("link,count,weight\n1,5,0.5\n", "column weight"),
    ],
)
def test_what_would_change_the_answer_is_refused(tmp_path, text, message):
    with pytest.raises(el.InputError, match=message):
        read(tmp_path, text)


def test_a_heading_can_be_named_or_ignored_but_not_in_vain(tmp_path):
    text = "Nr,AADT,AADT trucks,hour\n1,50,4,7\n1,60,4,8\n"
    columns = {"link": "Nr", "count": "AADT"}
    assert read(tmp_path, text, columns=columns, ignore="hour").count.tolist() == [50, 60]
    with pytest.raises(el.InputError, match=r"'day', which is no heading .* of the counts"):
        read(tmp_path, text, columns=columns, ignore=["hour", "day"])


def test_zone_totals_are_read_under_their_usual_headings(tmp_path):
    text = "Trip ends\nTAZ;Origins;Destinations\n7;10,5;0\n3;0;12\nTotal;10,5;12\n"
    totals = read_zone_totals(write(tmp_path, zones_csv=text)).to_dict("list")
    assert totals == {"zone": [7, 3], "productions": [10.5, 0], "attractions": [0, 12]}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,5,5\n1,2,2", "line 3: the zone '1' stands twice"),
        ("1,-5,5", "line 2: the productions '-5' must be at least 0"),
        ("1,5,", "line 2: the attractions is missing"),
        ("1,5,0", "no zone has any attractions"),
    ],
)
def test_bad_zone_totals_are_refused(tmp_path, rows, message):
    with pytest.raises(el.InputError, match=message):
        read_zone_totals(write(tmp_path, zones_csv=f"zone,productions,attractions\n{rows}\n"))
