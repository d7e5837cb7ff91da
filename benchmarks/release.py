"""Runs a benchmark's functions on release 0.1.0, which it takes from the git history."""

import io
import multiprocessing
import subprocess
import sys
import zipfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import equilearn

RELEASE, COMMIT = "0.1.0", "24c7237"


def _package_file():
    return Path(equilearn.__file__)


@contextmanager
def released():
    """Yield `call(function, *arguments)`, which runs in a process that imports the release."""
    command = ["git", "archive", "--format=zip", COMMIT, "src"]
    archive = subprocess.check_output(command, cwd=Path(__file__).parents[1])
    spawn = multiprocessing.get_context("spawn")
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, spawn) as pool:
        zipfile.ZipFile(io.BytesIO(archive)).extractall(folder)

        def call(function, *arguments):
            return pool.submit(function, *arguments).result()

        # The first call starts the process, which inherits the search path of that moment.
        sys.path.insert(0, str(Path(folder, "src")))
        imported = call(_package_file)
        sys.path.pop(0)
        if not imported.is_relative_to(folder):
            sys.exit(f"The process for release {RELEASE} imported {imported} in its place.")
        yield call
