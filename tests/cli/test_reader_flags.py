"""The flags and scenario keys that say how to read a network and its classes."""

import h5py
import pandas as pd
import pytest
from command_line import refusal, summary_of
from road_files import write

LINKS = (
    "A,B,time,CAP_AM,allowed_uses,toll_am\n1,2,1,9000,auto,1\n1,2,2,9000,truck,0\n1,2,3,9,all,0\n"
)
FLAGS = "--column", "capacity=CAP_AM", "--ignore", "toll_*"
SCENARIO = """[game]
kind = "roads"
network = "net.csv"
demand = "both.omx"
columns = { capacity = "CAP_AM" }
ignore = ["toll_am"]
through_zones = "allow"
dialect = "plain"

[[game.classes]]
name = "people"
matrix = "car"

[[game.classes]]
name = "goods"
matrix = "m2"
use = "truck"
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, net_csv=LINKS, run_toml=SCENARIO)
    with h5py.File("both.omx", "w") as file:
        for name, trips in ("car", 100), ("hgv", 20), ("m2", 20):
            file[f"data/{name}"] = [[0, trips], [0, 0]]


def flows(*arguments):
    summary_of("solve", *arguments, "--out", "out")
    return pd.read_csv("out/links.csv")["flow"].tolist()


@pytest.mark.parametrize(
    "demand",
    [
        "both.omx --matrix car --matrix hgv",
        "both.omx both.omx --matrix car --matrix hgv",
        "both.omx --matrix car --matrix m2 --use m2=truck",
    ],
)
def test_each_class_names_its_matrix(demand):
    assert flows("net.csv", *demand.split(), *FLAGS) == [100, 20, 0]


def test_a_scenario_has_the_same_keys_and_flags_add_to_them():
    assert flows("run.toml") == [100, 20, 0]
    assert flows("run.toml", "--column", "from=A", "--ignore", "allowed_uses") == [120, 0, 0]


def test_a_class_s_own_bans_add_to_those_of_the_table():
    assert flows("run.toml", "--set", "game.classes.goods.barred=[2]") == [100, 0, 20]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--column capacity", "Write --column as NAME=HEADING"),
        ("--column to=A --column to=B", "gives to twice"),
        ("--through-zones maybe", "through_zones"),
        ("both.omx --matrix car --matrix hgv --matrix m2", "3 matrices for 2 OMX files"),
    ],
)
def test_bad_flags_are_refused(flags, message):
    assert message in refusal("solve", "net.csv", "both.omx", *flags.split())
