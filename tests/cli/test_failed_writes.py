"""A full disk and a lost standard output, in processes of their own."""

import os
import subprocess
import sys

import pytest
from command_line import contents, summary_of

from equilearn.engine.result import Result

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.large

SOLVE = [sys.executable, "-m", "equilearn", "solve", "braess", "--out"]
WRITE_OMX = """
import sys, numpy as np, xarray as xr
from equilearn._util.errors import InputError
from equilearn.io.export.omx import write_omx

zones = {"class": ["all"], "origin": range(99), "destination": range(99)}
try:
    write_omx(xr.Dataset({"cost": xr.DataArray(np.ones((1, 99, 99)), zones)}), sys.argv[1])
except InputError:
    sys.exit(2)
"""


def with_small_files(*command):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    return subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)


def test_a_write_that_fails_ends_with_status_2_and_leaves_the_earlier_run(tmp_path):
    summary_of("solve", "braess", "--out", tmp_path)
    earlier, ran = contents(tmp_path), with_small_files(*SOLVE, tmp_path)
    said = f"Error: Cannot write {tmp_path / 'result.nc'}: File too large.\n"
    assert (ran.returncode, ran.stderr) == (2, said)
    assert contents(tmp_path) == earlier and len(list(tmp_path.iterdir())) == len(earlier)


def test_a_failed_omx_file_is_bad_input(tmp_path):
    ran = with_small_files(sys.executable, "-c", WRITE_OMX, tmp_path / "skims.omx")
    assert (ran.returncode, ran.stderr, list(tmp_path.iterdir())) == (2, "", [])


@pytest.mark.parametrize("fault", ["closed", "unread"])
def test_lost_standard_output_ends_with_status_2_and_costs_no_file(fault, tmp_path):
    def spoil():
        reading, writing = os.pipe()
        os.close(reading)
        os.close(1) if fault == "closed" else os.dup2(writing, 1)

    env = os.environ | {"PYTHONUNBUFFERED": "1"}
    ran = subprocess.run([*SOLVE, tmp_path], preexec_fn=spoil, env=env, stderr=subprocess.PIPE)
    (said,) = ran.stderr.splitlines()
    assert ran.returncode == 2 and said.startswith(b"Error: Cannot write to standard output")
    assert Result.load(tmp_path / "result.nc").status == "converged"
