"""A folder of results, which holds the files of one run and is replaced as a whole."""

import json
import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from equilearn.engine.errors import InputError
from equilearn.engine.files import PathLike
from equilearn.engine.machine import deferred_interrupt

#: This file lists the run's files, under "files".
SUMMARY = "summary.json"


def earlier_files(folder: PathLike) -> list[str]:
    """The files of the run that the folder holds, if it holds one, with the summary first."""
    try:
        summary = json.loads(Path(folder, SUMMARY).read_bytes())
        listed = summary["files"] if {"format", "status", "game"} <= summary.keys() else []
        held = [path.name for path in Path(folder).iterdir() if path.is_file()]
        return sorted((name for name in held if name in listed), key=SUMMARY.__ne__)
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return []


def is_input(path: PathLike) -> bool:
    """Whether there is something at the path, other than a folder of results alone."""
    if not os.path.isdir(path):  # noqa: PTH112 (unlike Path's, this raises for no name)
        return os.path.exists(path)  # noqa: PTH110
    held = {file.name for file in Path(path).glob("[!.]*") if file.is_file()}
    return bool(held - set(earlier_files(path)))


def check_folder(folder: PathLike, names: Collection[str]) -> None:
    """Refuse, before any work, a folder that cannot be written or whose own files would be lost."""
    path = Path(folder).absolute()
    nearest = next(filter(os.path.lexists, [path, *path.parents]))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"Cannot write to {folder}: {nearest} is not a writable folder.")
    ours = earlier_files(folder)
    for name in names:
        if os.path.lexists(path / name) and name not in ours:
            raise InputError(
                f"{Path(folder, name)} would be overwritten, and no {SUMMARY} beside it lists it "
                "as an earlier result. Move it, or choose another folder for the results."
            )


@contextmanager
def replacing_run(folder: PathLike) -> Iterator[Path]:
    """Yield an empty folder, whose files take the place of the earlier run's if all goes well."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            old.mkdir()
            yield new
            names = sorted((path.name for path in new.iterdir()), key=SUMMARY.__eq__)
            check_folder(folder, names)
            # All old files leave before a new one comes, so even a kill leaves no mix of runs.
            leaving = [(Path(folder, name), old / name) for name in earlier_files(folder)]
            _move_all(leaving + [(new / name, Path(folder, name)) for name in names])
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror or error}.") from error


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Make all the moves, or take back those that were made."""
    made = []
    with deferred_interrupt():
        try:
            for source, target in moves:
                source.replace(target)
                made.append((source, target))
        except BaseException:
            for source, target in reversed(made):
                target.replace(source)
            raise
