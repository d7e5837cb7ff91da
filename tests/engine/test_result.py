import json
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import equilearn as el
from equilearn._util import hdf5_trial

SECTOR = 512
FIRST_FORMAT = Path(__file__).parents[1] / "stored" / "1" / "solution.nc"


@pytest.fixture(scope="module")
def result():
    network = el.Network(["a", "a"], ["ü", "ü"], el.BPR([1, 2], 1), link_type=["x", "y"])
    game = el.RoutingGame(el.Roads(network, el.Demand(["a"], ["ü"], [3])), noise=0.1)
    return el.play(game, el.Hedge(), 20, replicates=2, seed=2**100)


def test_a_result_comes_back_whole(result, tmp_path):
    result.save(tmp_path / "new" / "result.nc")
    loaded = el.Result.load(tmp_path / "new" / "result.nc")
    xr.testing.assert_identical(loaded.data, result.data)
    assert loaded.meta == result.meta


def test_a_failed_save_leaves_the_earlier_file(result, tmp_path):
    result.save(tmp_path / "result.nc")
    unsavable = el.Result(result.data.assign(bad=("link", [object(), {}])), result.meta)
    with pytest.raises(ValueError, match="bad"):
        unsavable.save(tmp_path / "result.nc")
    assert [path.name for path in tmp_path.iterdir()] == ["result.nc"]
    assert el.Result.load(tmp_path / "result.nc").meta == result.meta


def test_missing_cut_off_and_later_files_are_refused(result, tmp_path):
    path = tmp_path / "result.nc"
    with pytest.raises(el.InputError, match="no such file"):
        el.Result.load(path)
    result.save(path)
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(el.InputError, match="not a whole result"):
        el.Result.load(path)
    later = json.dumps({"format": 99, "meta": {}})
    xr.Dataset(attrs={"equilearn": later}).to_netcdf(path, engine="h5netcdf")
    with pytest.raises(el.InputError, match="version 99"):
        el.Result.load(path)


def test_the_file_is_netcdf_that_xarray_opens(result, tmp_path):
    result.save(tmp_path / "result.nc")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "result.nc"), result.data)


@pytest.mark.parametrize("damage", ["zeros", "noise"])
def test_damage_to_any_sector_is_refused(damage, result, tmp_path):
    result.save(path := tmp_path / "result.nc")
    whole, random = path.read_bytes(), np.random.default_rng(1)
    for start in range(0, len(whole), SECTOR):
        size = len(whole[start : start + SECTOR])
        filling = bytes(size) if damage == "zeros" else random.bytes(size)
        if filling != whole[start : start + SECTOR]:
            path.write_bytes(whole[:start] + filling + whole[start + size :])
            with pytest.raises(el.InputError, match="not a whole result"):
                el.Result.load(path)


@pytest.mark.parametrize("kept", [0, -SECTOR, -26, -1])
def test_a_file_that_lost_its_checksum_does_not_pass_for_one_without(kept, result, tmp_path):
    result.save(path := tmp_path / "result.nc")
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(el.InputError, match="not a whole result"):
        el.Result.load(path)


def test_damage_that_would_hang_hdf5_is_refused_without_a_checksum(tmp_path, monkeypatch):
    monkeypatch.setattr(hdf5_trial, "_START_SECONDS", 1.0)
    content = bytearray(FIRST_FORMAT.read_bytes())
    # HDF5 never gets past an entry of size 0 in its heap of strings.
    entries = content.index(b"GCOL") + 16
    content[entries : entries + SECTOR] = bytes(SECTOR)
    (tmp_path / "result.nc").write_bytes(content)
    with pytest.raises(el.InputError, match="cannot be read as netCDF"):
        el.Result.load(tmp_path / "result.nc")


@pytest.mark.parametrize("name", ["a\0b", "a\udcffb"])
def test_text_that_netcdf_cannot_hold_is_bad_input(name, tmp_path):
    result = el.Result(xr.Dataset({"name": ("link", np.array([name]))}), {})
    with pytest.raises(el.InputError, match="netCDF cannot hold it"):
        result.save(tmp_path / "result.nc")


def test_a_result_tells_what_it_holds_whatever_was_recorded():
    roads = el.EXAMPLES["braess"]()
    run = el.play(el.RoutingGame(roads), el.Hedge(), 2, record=el.Record(keep=[]))
    solution = el.Solution.load(FIRST_FORMAT)
    small = el.play(el.MatrixGame([np.eye(2), np.eye(2)]), el.Hedge(), 2)
    held = [(each.has_links, each.has_rounds) for each in (run, solution, small)]
    assert held == [(True, True), (True, False), (False, True)]


def test_a_notebook_gets_the_report(result):
    assert result._repr_html_().startswith('<iframe srcdoc="&lt;!')
