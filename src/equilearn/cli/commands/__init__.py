"""Each module here is one command, and is found by listing this package.

The module `x.py` holds a Typer function `x`, and optionally `SETTINGS`, a dict of keywords for
`Typer.command`. Every module is imported for `--help`, so it imports anything heavier than Typer
inside the function. An `InputError` becomes one message and exit status 2. Flags that several
commands share are in `cli/options.py`, and ways to print in `cli/output.py`.
"""
