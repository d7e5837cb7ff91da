"""The files that are written for other programs."""

import csv

import h5py
import numpy as np
import pandas as pd
import pytest
import xarray as xr

from equilearn.io.export.omx import write_omx
from equilearn.io.export.tables import write_csv, write_tntp_flows


def test_text_that_a_spreadsheet_would_compute_stays_text(tmp_path):
    formulas = ["=1+1", "+A1", "-A1", "@SUM(1)", "\t=1", " =1", "-1+1"]
    harmless = ["007", "-5", "a,b", 'say "=x"', "Zürich", "a\rb"]
    write_csv(pd.DataFrame({"=id": formulas + harmless, "flow": -1.5}), tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=id", "flow"]
    assert rows == [[text, "-1.5"] for text in ["'" + f for f in formulas] + harmless]


def test_numbers_and_large_ids_come_back_exactly(tmp_path):
    flow = np.random.default_rng(1).lognormal(0, 20, 50)
    links = pd.DataFrame({"from": 2**62 + 1, "to": 7, "flow": flow, "cost": 1 / 3})
    write_csv(links, tmp_path / "t.csv")
    assert pd.read_csv(tmp_path / "t.csv", converters={"flow": float}).equals(links)
    write_tntp_flows(links, tmp_path / "flow.tntp")
    header, first, *_ = (tmp_path / "flow.tntp").read_text().splitlines()
    assert header.split() == ["From", "To", "Volume", "Cost"]
    assert first.split() == [str(2**62 + 1), "7", str(flow[0]), str(1 / 3)]


def skims(zones, classes):
    costs = np.arange(4.0 * len(classes)).reshape(-1, 2, 2)
    coords = {"class": classes, "origin": zones, "destination": zones}
    return xr.DataArray(costs, coords).to_dataset(name="cost")


def test_omx_holds_a_matrix_for_each_class_and_text_zones(tmp_path):
    write_omx(skims(["Ost", "Süd"], ["car", "bus/van"]), tmp_path / "skims.omx")
    with h5py.File(tmp_path / "skims.omx") as file:
        assert file["data/cost_bus%2Fvan"][:].tolist() == [[4, 5], [6, 7]]
        assert [zone.decode() for zone in file["lookup/zone"]] == ["Ost", "Süd"]
        assert file.attrs["SHAPE"].tolist() == [2, 2]


def test_the_reference_library_reads_the_omx_file(tmp_path):
    openmatrix = pytest.importorskip("openmatrix")
    write_omx(skims([30, 10], ["all"]), tmp_path / "skims.omx")
    with openmatrix.open_file(str(tmp_path / "skims.omx")) as file:
        assert (file.list_matrices(), file.mapping("zone")) == (["cost"], {30: 0, 10: 1})
        assert np.array(file["cost"]).tolist() == [[0, 1], [2, 3]]


@pytest.mark.parametrize("name", ["a\rb", "a\nb", "a\r\n", "a\tb", 'a"b', "a,b"])
def test_no_character_of_a_name_breaks_a_row(name, tmp_path):
    links = pd.DataFrame({"from": [name], "to": 7, "flow": 1.5, "cost": 2.5, f"flow_{name}": 0.5})
    write_csv(links, tmp_path / "links.csv")
    assert pd.read_csv(tmp_path / "links.csv").equals(links)
    write_tntp_flows(links, tmp_path / "flow.tntp")
    assert pd.read_csv(tmp_path / "flow.tntp", sep="\t").values.tolist() == [[name, 7, 1.5, 2.5]]
