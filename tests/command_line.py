"""Running the command line inside the test's own process."""

import contextlib
import io
import json
from typing import NamedTuple

from equilearn.cli import main


class Ran(NamedTuple):
    status: int
    out: str
    err: str


def equilearn(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main([str(argument) for argument in arguments])
    return Ran(status, out.getvalue(), err.getvalue())


def summary_of(*arguments, status=0):
    ran = equilearn(*arguments, "--json")
    assert ran.status == status, ran.err
    return json.loads(ran.out)


def refusal(*arguments):
    """The one message of a command that must end as bad input."""
    status, out, err = equilearn(*arguments)
    assert (status, out, len(err.splitlines())) == (2, "", 1), err
    return err


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
