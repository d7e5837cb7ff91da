"""Runs the program that applies an action and takes a reading.

It runs in a process group of its own. When it must be stopped, all that it started is stopped too,
since a process that lived on might apply a stale action.
"""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress

import psutil

from equilearn._util.errors import InputError, check_number
from equilearn.live.tuning.readings import Reading, failure, parse_reading
from equilearn.live.tuning.settings import NAME
from equilearn.live.tuning.signals import StopSignals

#: In seconds. The operating system's timers overflow at a few times this.
_LONGEST_TIMEOUT = 1e6
#: The seconds that a program gets to tidy up after SIGTERM, before SIGKILL.
_GRACE = 0.5
#: A word that can only be meant as a placeholder, such as {}, {rate} or --rate={rate}.
_TEMPLATE = re.compile(rf"(?:\S*=)?\{{((?:{NAME})?)\}}")


class Command:
    """A program that is run without a shell, and prints the payoff on its last line.

    `{name}` stands for a knob anywhere in an argument, unless a `$` comes before it. The only knob
    may be `{}`, as a whole argument or after its `=`. Other braces, as in a script, are left alone.
    Without any placeholder, the knobs are added as the last arguments.
    """

    def __init__(self, words: Sequence[str], names: Sequence[str], timeout: float | None) -> None:
        if shutil.which(words[0]) is None:
            raise InputError(
                f"{words[0]!r} is not a program that can be run. No shell is used: "
                "give the program and each of its arguments as separate words."
            )
        if timeout is not None:
            check_number("--timeout", timeout, above=0, most=_LONGEST_TIMEOUT)
        self._timeout, self._names = timeout, list(names) or [""]
        # Each word becomes pieces, which are in turn text and the name of a knob.
        self._words = [[words[0]], *map(self._pieces, words[1:])]
        placed = {name for pieces in self._words for name in pieces[1::2]}
        if not placed:
            self._words += [["", name, ""] for name in self._names]
        elif missing := [name for name in self._names if name not in placed]:
            raise InputError(
                f"The command has no {{{missing[0]}}}, so that knob would never be applied. "
                "Give each knob a placeholder, or none, which adds them as the last arguments."
            )

    def _pieces(self, word: str) -> list[str]:
        names, template = self._names, _TEMPLATE.fullmatch(word)
        if template and not template[1] and len(names) == 1:
            return [word.removesuffix("{}"), names[0], ""]
        if names == [""]:
            return [word]
        if template and template[1] not in names:
            raise InputError(
                f"The command has {word}, which is no knob's placeholder. "
                f"Those are {', '.join(f'{{{name}}}' for name in names)}."
            )
        return re.split(rf"(?<!\$)\{{({'|'.join(map(re.escape, names))})\}}", word)

    def read(self, action: float | Mapping[str, float], signals: StopSignals) -> Reading:
        """Run the program with this action, and return its reading."""
        values = action if isinstance(action, Mapping) else {"": action}
        words = [
            "".join(repr(values[piece]) if at % 2 else piece for at, piece in enumerate(pieces))
            for pieces in self._words
        ]
        process = None
        try:
            with signals.deferred():  # or a signal could leave a process that nobody knows of
                process = _start(words)
            output, _ = process.communicate(timeout=self._timeout)
        except BaseException as error:
            if process is None:
                raise
            has_ended = process.poll() is not None
            _end_with_descendants(process)
            if not isinstance(error, subprocess.TimeoutExpired):
                raise
            slow = "a child of the command kept its output open for" if has_ended else ""
            return failure(f"{slow or 'the command took'} more than {self._timeout:g} s")
        if process.returncode:
            return failure(f"the command ended with status {process.returncode}")
        line = output.rstrip().rpartition(b"\n")[2].decode("utf-8-sig", errors="replace")
        fault = f"the command's last line, {line!r:.60}, is not a number"
        return parse_reading(line) or failure(fault)


def _start(words: list[str]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            words, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, start_new_session=True
        )
    except OSError as error:
        raise InputError(f"Cannot run {words[0]}: {error.strerror}.") from error


def _end_with_descendants(process: subprocess.Popen[bytes]) -> None:
    """End the process's group, and any group that a descendant has made for itself."""
    groups = {process.pid}
    try:
        with suppress(psutil.Error):
            for descendant in psutil.Process(process.pid).children(recursive=True):
                with suppress(ProcessLookupError):
                    groups.add(os.getpgid(descendant.pid))
        _signal(groups, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_GRACE)
    finally:
        # Leaving this closes the pipe without reading it to its end, which might never come.
        with process:
            _signal(groups, signal.SIGKILL)


def _signal(groups: set[int], number: int) -> None:
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
