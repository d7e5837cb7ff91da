"""The program: it lists the commands, and turns a failure into one message and an exit status."""

import atexit
import gc
import sys
from collections.abc import Callable, Sequence
from typing import Annotated

import typer

from equilearn._util.errors import FellShortError, InputError
from equilearn.cli.commands.attack import attack
from equilearn.cli.commands.calibrate import calibrate
from equilearn.cli.commands.compare import compare
from equilearn.cli.commands.cut_through import cut_through
from equilearn.cli.commands.examples import examples
from equilearn.cli.commands.fit import fit
from equilearn.cli.commands.learn import learn
from equilearn.cli.commands.rank import rank
from equilearn.cli.commands.reproduce import reproduce
from equilearn.cli.commands.run import run
from equilearn.cli.commands.solve import solve
from equilearn.cli.commands.sweep import sweep
from equilearn.cli.commands.tolls import tolls
from equilearn.cli.commands.tune import tune
from equilearn.cli.exit_status import BAD_INPUT, FELL_SHORT
from equilearn.cli.flag_groups import with_groups_expanded
from equilearn.cli.standard_streams import guarded_streams

COMMANDS: list[Callable[..., None]] = [
    attack,
    calibrate,
    compare,
    cut_through,
    examples,
    fit,
    learn,
    rank,
    reproduce,
    run,
    solve,
    sweep,
    tolls,
    tune,
]
#: Allocations between garbage collections. Imports make many lasting objects, and Python's default
#: would search them for garbage again and again, which slows a short run.
_GC_THRESHOLD = 100_000


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"equilearn {version('equilearn')}")
        raise typer.Exit


def _program(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Independent learners that find a Nash equilibrium from their own feedback alone.

    Try: equilearn run city --out out/city
    """


def _app() -> typer.Typer:
    app = typer.Typer(
        callback=_program,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for command in COMMANDS:
        app.command()(with_groups_expanded(command))
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    if arguments is None:
        gc.set_threshold(_GC_THRESHOLD)
        atexit.register(gc.freeze)  # skips the last collection, as the process ends
    with guarded_streams():
        status = _status_of(lambda: _app()(arguments, prog_name="equilearn"))
        try:
            sys.stdout.flush()
        except InputError as error:
            return _failed(error) if status != BAD_INPUT else status
    return status


def _status_of(command: Callable[[], object]) -> int:
    """Run a command, report an expected failure without a traceback, and return the exit status."""
    try:
        command()
    except SystemExit as end:
        return int(end.code or 0)
    except FellShortError as error:
        return _failed(error, FELL_SHORT)
    except (InputError, OSError) as error:
        return _failed(error)
    except MemoryError:
        return _failed("Out of memory. Play fewer replicates, or record less.")
    return 0


def _failed(reason: object, status: int = BAD_INPUT) -> int:
    print(f"Error: {reason}", file=sys.stderr)
    return status
