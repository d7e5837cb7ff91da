import json

import pytest
import xarray as xr

import equilearn as el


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
