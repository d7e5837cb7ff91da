"""The program: finds the commands, and turns bad input into one message and status 2."""

import atexit
import gc
import importlib
import io
import pkgutil
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from equilearn.cli import commands
from equilearn.engine.errors import InputError

BAD_INPUT, FELL_SHORT, INTERRUPTED = 2, 3, 130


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
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        app.command(found.name, **getattr(module, "SETTINGS", {}))(getattr(module, found.name))
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line, by default the process's own, and return its exit status."""
    if arguments is None:
        # Imports make many lasting objects, and collecting among them slows a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for names that a console cannot show
    try:
        _app()(arguments, prog_name="equilearn")
    except SystemExit as end:
        return int(end.code or 0)
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return BAD_INPUT
    except MemoryError:
        print("Error: Out of memory. Play fewer replicates, or record less.", file=sys.stderr)
        return BAD_INPUT
    return 0
