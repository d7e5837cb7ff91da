"""What a run keeps, and at which rounds."""

import difflib
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from equilearn.engine.errors import InputError, check_count
from equilearn.engine.machine import check_memory

#: Unless it is asked for by name, a history of more numbers than this is left out.
LARGEST_DEFAULT = 5_000_000
_CURE = "Record fewer rounds or fewer variables, or play fewer replicates."


@dataclass(frozen=True)
class Record:
    """What to keep of a run. The last round is always among the recorded ones.

    By default about `points` rounds are recorded, half of them evenly spaced and half on a log
    scale, so that memory does not grow with the length of the run.

    every: record each round that is a multiple of this instead.
    at: record just these rounds instead.
    keep: the variables to record. By default, all but the very large ones.
    """

    points: int = 100
    every: int | None = None
    at: Sequence[int] | None = None
    keep: Collection[str] | None = None

    def __post_init__(self) -> None:
        check_count("points", self.points, most=10**8)
        if self.every is not None:
            check_count("every", self.every)
            if self.at is not None:
                raise InputError("Record takes either every or at, not both.")
        for mark in () if self.at is None else self.at:
            check_count("A round to record", mark, most=2**62)

    def marks(self, rounds: int) -> np.ndarray:
        """The rounds to record, in rising order."""
        if self.at is not None:
            chosen = np.asarray(self.at, np.int64)
        elif self.every is not None:
            check_memory(40.0 * rounds / self.every, "The record", _CURE)
            chosen = np.arange(self.every, rounds, self.every)
        elif rounds <= self.points:
            chosen = np.arange(1, rounds)
        else:
            along = np.linspace(0, 1, self.points // 2 + 1)
            chosen = np.rint(np.concatenate([rounds**along, rounds * along[1:]])).astype(np.int64)
        return np.union1d(chosen[(chosen >= 1) & (chosen < rounds)], [rounds])

    def choose(self, shapes: Mapping[str, tuple[int, ...]], copies: int) -> list[str]:
        """The names to keep among `shapes`, when each is stored `copies` times."""
        sizes = {name: copies * math.prod(shape) for name, shape in shapes.items()}
        if self.keep is None:
            names = [n for n in shapes if sizes[n] <= max(LARGEST_DEFAULT, 16 * copies)]
        else:
            names = [self.keep] if isinstance(self.keep, str) else list(dict.fromkeys(self.keep))
        for name in names:
            if name not in shapes:
                close = difflib.get_close_matches(name, shapes, 1)
                hint = f" Did you mean {close[0]!r}?" if close else ""
                raise InputError(f"This game records {', '.join(shapes)}, not {name!r}.{hint}")
        # The blocks' pieces and the joined history exist side by side for a moment.
        check_memory(16.0 * sum(sizes[name] for name in names), "The record", _CURE)
        return names
