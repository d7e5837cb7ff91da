"""Reading gains, positions and traces of radio links."""

import gzip

import numpy as np
import pandas as pd
import pytest

from equilearn import InputError
from equilearn.io.radio import read_gains, read_positions, read_trace

READINGS = """time,tx,rx,channel,RSSI (dBm)
0,a,b,11,-60
5,a,b,12,-50
10,c,d,11,-70
10,c,b,11,-80
12,a,x,11,-30
25,a,b,11,-40
26,c,d,11,
"""
LINKS = [("a", "b"), ("c", "d")]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "radio.csv").write_text(text)
        return tmp_path / "radio.csv"

    return save


def test_a_labelled_matrix_in_decibels_with_an_unheard_pair(saved):
    path = saved(";north;south\nnorth;-60;-80,0\nsouth;;-70\n")
    channel = read_gains(path, unit="dB", rows="transmitters")
    np.testing.assert_allclose(channel.matrix(), [[1e-6, 0], [1e-8, 1e-7]])
    assert channel.names == ("north", "south")


def test_decibels_read_as_linear_are_refused_with_a_hint(saved):
    with pytest.raises(InputError, match=r"radio\.csv.*in dB"):
        read_gains(saved("-60,-80\n-85,-70\n"), unit="linear", rows="receivers")


def test_positions_are_read_by_name(saved):
    sources, sinks = read_positions(saved("id,rx_x,rx_y,Tx X (m),Tx Y (m)\nA,3,4,0,1\nB,7,8,5,6\n"))
    assert (sources.tolist(), sinks.tolist()) == ([[0, 1], [5, 6]], [[3, 4], [7, 8]])
    with pytest.raises(InputError, match="metres"):
        read_positions(saved("rx_x (km),rx_y,tx_x,tx_y\n3,4,0,1\n"))


def test_readings_are_averaged_as_linear_gains(saved):
    channel = read_trace(saved(READINGS), LINKS, unit="dB", transmit_power=10)
    np.testing.assert_allclose(channel.matrix(), [[(1e-7 + 1e-6 + 1e-5) / 3, 1e-9], [0, 1e-8]])
    assert channel.names == ("a→b", "c→d")


def test_frames_without_a_reading_keep_the_last_gain(saved):
    keys = {"unit": "dB", "transmit_power": 0, "period": 10, "hold": 3, "channel": 11}
    channel = read_trace(saved(READINGS), LINKS, **keys)
    expected = [[-60, -80, -70], [-60, -80, -70], [-40, -80, -70]]
    np.testing.assert_allclose(10 * np.log10(channel.gains), expected)
    assert channel.hold == 3


@pytest.mark.parametrize(
    ("heading", "second"), [("time (ms)", 1e3), ("timestamp_us", 1e6), ("Time [min]", 1 / 60)]
)
def test_times_are_in_the_unit_of_their_heading(heading, second):
    frame = pd.DataFrame({heading: np.array([0, 60, 180]) * second, "src": 1, "dst": 2, "gain": 1})
    assert len(read_trace(frame, 1, unit="linear", period=60).gains) == 4
    with pytest.raises(InputError, match="must give its unit"):
        read_trace(frame.rename(columns={heading: "time (slots)"}), 1, unit="linear", period=60)


def test_links_may_share_a_receiver():
    frame = pd.DataFrame({"src": [1, 2], "dst": [9, 9], "gain": [0.5, 0.25]})
    channel = read_trace(frame, [(1, 9), (2, 9)], unit="linear")
    assert channel.matrix().tolist() == [[0.5, 0.25], [0.5, 0.25]]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"transmit_power": None}, "Give transmit_power"),
        ({"unit": "linear"}, "line 2.*unit='dB'"),
        ({"links": [("a", "d")]}, "no reading from a to d"),
        ({"links": 3}, "2 links on separate nodes"),
        ({"links": ["ab"]}, "must be a list"),
        ({"channel": 26}, "no reading on the channel 26"),
        ({"period": 1e-12}, "longer period"),
    ],
)
def test_bad_requests_are_refused_with_the_cause(saved, changes, words):
    with pytest.raises(InputError, match=words):
        read_trace(saved(READINGS), **{"links": LINKS, "unit": "dB", "transmit_power": 0} | changes)


def test_a_bad_date_names_its_line(saved):
    path = saved("time,src,dst,gain\n2020-01-01 10:00,1,2,1\nnoon,1,2,1\n")
    with pytest.raises(InputError, match="line 3"):
        read_trace(path, 1, unit="linear", period=60)


def test_the_grenoble_trace(data):
    path = data / "wireless" / "grenoble.k7.gz"
    channel = read_trace(path, 12, unit="dB", transmit_power=0, period=3600)
    assert (channel.links, len(channel.gains)) == (12, 48)
    ends = [name.split("→") for name in channel.names]
    assert len(np.unique(ends)) == 24
    with gzip.open(path, "rt") as file:
        rows = [line.split(",") for line in file][2:]
    first_hour = [row for row in rows if row[0] < "2018-01-11T17:32:22"]
    own = [10 ** (float(row[4]) / 10) for row in first_hour if row[1:3] == ends[0]]
    assert channel.gains[0, 0] == pytest.approx(np.mean(own), rel=1e-12)
    heard = {tuple(row[1:3]) for row in rows}
    assert (channel.matrix() > 0).tolist() == [[(a, b) in heard for a, _ in ends] for _, b in ends]
