"""The log of a run of `tune`: a CSV file beside the state file, with a row for each round.

A round's row is written before the state is saved. A kill between the two leaves one row too many,
which is removed on resuming, as that round is played again. So no round is lost or doubled.
"""

import csv
import io
import itertools
import mmap
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from equilearn._util.files import real_path, writing
from equilearn.live.seeker import Seeker
from equilearn.live.tuning.readings import Reading

_OF_A_KNOB = "action", "estimate", "low", "high"


def log_path(state: Path) -> Path:
    """Where the log of a state file is."""
    beside = real_path(state) if state.is_symlink() else state
    return beside.parent / f"{beside.name}.csv"


class RoundLog:
    """Appends the rounds of a seeker to a file.

    Attributes:
        set_aside: The new name of a file that was in the log's place and belongs to another run.
    """

    def __init__(self, path: Path, seeker: Seeker) -> None:
        self._path, self._seeker = path, seeker
        self.set_aside: Path | None = None
        # Names and faults follow words of ours, so no cell can start like a spreadsheet's formula.
        ends = [f"_{name}" for name in seeker.knobs.names or ()] or [""]
        of_knobs = [kind + end for kind in _OF_A_KNOB for end in ends]
        self._header = _line(["round", "time", "payoff", "feasible", *of_knobs, "fault"])
        with writing(path):
            if path.is_file() and path.stat().st_size and not self._trim():
                names = (path.with_suffix(f".{number}.csv") for number in itertools.count(1))
                self.set_aside = path.rename(next(n for n in names if not os.path.lexists(n)))
        self._write(b"")

    def _trim(self) -> bool:
        """Cut off a round that was not saved. Return False if the file is not this run's log."""
        unsaved = f"{self._seeker.rounds + 1},".encode()
        with self._path.open("r+b") as file:
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
                if text.readline().rstrip() != self._header.rstrip():
                    return False
                end = len(text)
                start = text.rfind(b"\n", 0, end - 1) + 1
                if unsaved.startswith(text[start : start + len(unsaved)]):
                    end, start = start, text.rfind(b"\n", 0, start - 1) + 1
                last = text[start:end]
            number = last[: len(unsaved)].partition(b",")[0]
            if start and not (number.isdigit() and int(number) <= self._seeker.rounds):
                return False
            file.truncate(end)
            if not last.endswith(b"\n"):
                file.seek(end)
                file.write(b"\n")
        return True

    def append(self, action: Any, reading: Reading) -> None:
        """Add the round that the seeker has just been told."""
        seeker = self._seeker
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        actions, estimates, intervals = (
            values.values() if isinstance(values, dict) else [values]
            for values in (action, seeker.estimate, seeker.interval)
        )
        lows, highs = zip(*intervals, strict=True)
        of_round = seeker.rounds, time, reading.payoff, reading.feasible
        self._write(_line([*of_round, *actions, *estimates, *lows, *highs, reading.fault]))

    def _write(self, row: bytes) -> None:
        # The file is opened each time, so that it may be moved away during a long run.
        with writing(self._path), self._path.open("ab") as file:
            file.write(row if file.tell() else self._header + row)


def _line(cells: Iterable[object]) -> bytes:
    csv.writer(line := io.StringIO(), lineterminator="\n").writerow(cells)
    return line.getvalue().encode(errors="replace")
