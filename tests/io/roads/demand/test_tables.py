"""Demand as long tables, square tables and OMX files."""

import h5py
import numpy as np
import pandas as pd
import pytest
from road_files import LINKS, NET, noted, pairs, write

from equilearn._util.errors import InputError
from equilearn.io.roads.read import read_roads

VALUES = np.array([[0, 5.0, 0], [0, 0, 7], [2, 0, 0]])


@pytest.fixture
def links(tmp_path):
    return write(tmp_path, links_csv=LINKS)


def omx(folder, matrices, lookups):
    with h5py.File(path := folder / "demand.omx", "w") as file:
        for group, arrays in ("data", matrices), ("lookup", lookups):
            for name, values in arrays.items():
                file[f"{group}/{name}"] = values
    return path


@pytest.mark.parametrize("ids", [[900, 7, 110], [900.0, 7.0, 110.0], [b"900", b"7", b"110"]])
def test_omx_zones_come_from_the_lookup_in_any_order(tmp_path, links, ids):
    roads = read_roads(links, omx(tmp_path, {"am": VALUES}, {"taz": ids}))
    assert pairs(roads) == {(900, 7): 5, (7, 110): 7, (110, 900): 2}


def test_several_matrices_or_lookups_need_a_choice(tmp_path, links):
    lookups = {"taz": [7, 110, 900], "district": [1, 1, 2]}
    path = omx(tmp_path, {"am": VALUES, "pm": 2 * VALUES}, lookups)
    with pytest.raises(InputError, match=r"--matrix.*am, pm"):
        read_roads(links, path)
    with pytest.raises(InputError, match=r"--lookup.*district, taz"):
        read_roads(links, path, matrix="pm")
    with pytest.raises(InputError, match=r"entry 2.*stands twice"):
        read_roads(links, path, matrix="pm", lookup="district")
    assert pairs(read_roads(links, path, matrix="pm", lookup="taz"))[7, 110] == 10


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (VALUES[:2], "must be a square"),
        (-VALUES, "from 7 to 110 are -5"),
        (np.ones((4, 4)), "one id for each"),
        (h5py.ExternalLink("other.omx", "/data/am"), "no matrix"),
    ],
)
def test_a_bad_omx_matrix_is_refused(tmp_path, links, values, message):
    with pytest.raises(InputError, match=f"demand.omx.*{message}"):
        read_roads(links, omx(tmp_path, {"am": values}, {"taz": [7, 110, 900]}))


def test_an_omx_header_with_a_billion_zones_is_refused(tmp_path, links):
    with h5py.File(tmp_path / "demand.omx", "w") as file:
        file.create_dataset("data/am", (10**9, 10**9), "f4", chunks=(10, 10))
    with pytest.raises(InputError, match="limit is 20,000"):
        read_roads(links)


def test_a_matrix_without_ids_needs_zones_that_are_simply_numbered(tmp_path, links):
    net, square = write(tmp_path, net_tntp=NET, square_csv="0,5\n0,0\n")
    for demand in square, omx(tmp_path, {"am": [[0, 5], [0, 0]]}, {}), np.array([[0, 5], [0, 0]]):
        assert pairs(read_roads(net, demand)) == {(1, 2): 5}
        with pytest.raises(InputError, match="Label its rows and columns"):
            read_roads(links, demand)


def test_a_list_without_a_header_is_not_taken_for_a_matrix(tmp_path):
    links = "from,to,time,capacity\n1,2,1,1\n2,3,1,1\n3,1,1,1\n"
    with pytest.raises(InputError, match="three columns and no header"):
        read_roads(*write(tmp_path, links_csv=links, od_csv="1,2,50\n2,3,60\n3,1,70\n"))


def test_labels_around_a_zero_are_not_taken_for_trips(tmp_path):
    links = write(
        tmp_path, links_csv="from,to,time,cap,directed\n1,2,1,1,0\n2,3,1,1,0\n3,4,1,1,0\n"
    )
    with pytest.raises(InputError, match="may have zone ids or trips"):
        read_roads(links, write(tmp_path, od_csv="0,2,4\n2,0,1\n4,3,0\n"))
    roads = read_roads(links, write(tmp_path, od_csv="0,20,40\n20,0,1\n40,3,0\n"))
    assert pairs(roads)[1, 3] == 40


def test_repeated_pairs_add_up_and_other_columns_are_named(tmp_path, links):
    demand = write(tmp_path, od_csv="orig_taz,dest_taz,purpose,total\n7,110,a,1\n7,110,b,2\n")
    roads = read_roads(links, demand)
    assert pairs(roads) == {(7, 110): 3}
    assert noted(roads, "1 extra row")
    assert noted(roads, "not used: purpose")


@pytest.mark.parametrize("rows", [1, 2, 3, 4])
def test_unknown_headings_are_named_as_the_cause(tmp_path, links, rows):
    demand = write(tmp_path, od_csv="Q,Z,Fahrten\n" + "7,110,5\n" * rows)
    with pytest.raises(InputError, match=r"Its header has: Q, Z, Fahrten.*--column"):
        read_roads(links, demand)


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("time_period", "1", "2"),
        ("TOD", "a", "b"),
        ("hour", "7", "8"),
        ("departure_time", "420", "480"),
        ("time", "07:00", "08:00"),
        ("when", "AM", "PM peak"),
    ],
)
def test_trips_of_different_periods_are_not_added_up_unasked(
    tmp_path, links, heading, first, second
):
    text = f"o,d,{heading},trips\n7,110,{first},1\n7,110,{{}},2\n"
    assert pairs(read_roads(links, write(tmp_path, od_csv=text.format(first)))) == {(7, 110): 3}
    demand = write(tmp_path, od_csv=text.format(second))
    with pytest.raises(InputError, match=f"period of each row.*--ignore {heading}"):
        read_roads(links, demand)
    assert pairs(read_roads(links, demand, ignore=heading)) == {(7, 110): 3}


@pytest.mark.parametrize("cell", ["NaN", "#N/A"])
def test_a_failed_calculation_is_no_blank_between_two_zones(tmp_path, links, cell):
    text = f"o,d,trips\n7,110,1\n7,900,\n7,7,{cell}\n"
    assert pairs(read_roads(links, write(tmp_path, od_csv=text))) == {(7, 110): 1}
    with pytest.raises(InputError, match=r"line 5.*is no number"):
        read_roads(links, write(tmp_path, od_csv=f"{text}110,7,{cell}\n"))


@pytest.mark.parametrize(
    "text",
    [
        "o,d,trips\n7,110,5\n110,7,2\nTotal,,7\n",
        ",7,110,Total\n7,0,5,5\n110,2,0,2\nTotal,2,5,7\n",
        "zone,7,110,Sum\n7,0,5,5\n110,2,0,2\n",
        "origin,7,110,All\n7,0,5,5\n110,2,0,2\nAll,2,5,7\n",
    ],
)
def test_totals_are_no_trips(tmp_path, links, text):
    path = write(tmp_path, od_csv=text)
    for demand in path, pd.read_csv(path), pd.read_csv(path, index_col=0):
        assert pairs(read_roads(links, demand)) == {(7, 110): 5, (110, 7): 2}


@pytest.mark.parametrize("corner", ["destination", "to\\from"])
def test_a_matrix_whose_rows_may_be_destinations_is_refused(tmp_path, links, corner):
    with pytest.raises(InputError, match="rows may be destinations"):
        read_roads(links, write(tmp_path, od_csv=f"{corner},7,110\n7,0,5\n110,2,0\n"))


def test_a_matrix_that_is_named_twice_does_not_count_twice(tmp_path, links):
    path = omx(tmp_path, {"am": VALUES}, {"taz": [7, 110, 900]})
    with pytest.raises(InputError, match="named twice"):
        read_roads(links, path, matrix=["am", "am"])


def test_subtotals_are_not_added_to_their_parts(tmp_path, links):
    demand = write(
        tmp_path, od_csv="o,d,purpose,trips\n7,110,work,1\n7,110,shop,2\n7,110,Total,3\n"
    )
    with pytest.raises(InputError, match=r"purpose.*would count twice"):
        read_roads(links, demand)


def test_thousands_of_trips_are_not_taken_for_trips(tmp_path, links):
    with pytest.raises(InputError, match="is in thousands"):
        read_roads(links, write(tmp_path, od_csv="o,d,trips ('000s)\n7,110,1.5\n"))
