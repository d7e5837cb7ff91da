"""A sample of a seeker's rounds for plots, whose size does not grow with the run.

The run is divided into blocks of equal length, and one round of each is kept. When the store is
full, the blocks are joined in pairs.
"""

import base64
import math
from array import array
from typing import Any, NamedTuple

import numpy as np

from equilearn._util.errors import InputError
from equilearn._util.types import Floats

#: The most rounds that are kept. They fill a chart, and take 25 kB of a file for one knob.
_MOST_ROUNDS = 256
#: With many knobs fewer rounds are kept, to stay near this many numbers, but no fewer than those.
_MOST_NUMBERS, _FEWEST_ROUNDS = 6000, 48
#: A row has this many numbers for the round, and then that many for each knob.
_FOR_THE_ROUND, _FOR_A_KNOB = 5, 4
#: Multiples of the golden ratio spread evenly over [0, 1), and have no period. They pick the round
#: of each block, so that the sample does not fall in step with a periodic state or failure.
_GOLDEN = (math.sqrt(5) - 1) / 2
#: Files are the same on every machine.
_STORED = np.dtype("<f8")


class History(NamedTuple):
    """Some of a seeker's rounds. Each field has a row for each of them.

    The last four have a column for each knob. They hold the action, and the estimate and the
    interval when it was asked for.
    """

    round: Floats
    state: Floats
    payoff: Floats  # NaN if the reading failed or broke a constraint
    failed: Floats  # in all rounds up to this one, kept or not
    infeasible: Floats  # likewise
    action: Floats
    estimate: Floats
    low: Floats
    high: Floats


class Sampler:
    """Keeps one row of `History` for each block of rounds after the round `origin`.

    Attributes:
        due: The round whose row is to be added next.
    """

    def __init__(self, knobs: int, origin: int = 0) -> None:
        self._width = _FOR_THE_ROUND + _FOR_A_KNOB * knobs
        self._most = min(max(_MOST_NUMBERS // self._width, _FEWEST_ROUNDS), _MOST_ROUNDS) // 2 * 2
        self._origin, self._block, self._numbers = origin, 1, array("d")
        self._schedule()

    def add(self, row: list[float]) -> None:
        """Keep the row of the round that was due."""
        self._numbers.fromlist(row)
        self._schedule()

    def _schedule(self) -> None:
        count = len(self._numbers) // self._width
        if count == self._most:
            count, self._block = count // 2, self._block * 2
            pairs = np.arange(count)
            kept = self._rows()[2 * pairs + (pairs * _GOLDEN % 1 > 0.5)]
            self._numbers = array("d", kept.tobytes())
        self.due = self._origin + count * self._block + int(count * _GOLDEN % 1 * self._block) + 1

    def _rows(self) -> np.ndarray:
        return np.array(self._numbers).reshape(-1, self._width)

    def history(self) -> History:
        """A copy of the rows that are kept."""
        of_round, of_knobs = np.hsplit(self._rows(), [_FOR_THE_ROUND])
        return History(*of_round.T, *np.hsplit(of_knobs, _FOR_A_KNOB))

    def dump(self) -> dict[str, Any]:
        """The sample as JSON values. Its rows are in Base64, which is far quicker than digits."""
        rows = base64.b64encode(self._rows().astype(_STORED).tobytes()).decode()
        return {"origin": self._origin, "block": self._block, "rows": rows}

    def restore(self, saved: dict[str, Any]) -> None:
        """Go on from what `dump` returned."""
        try:
            numbers = np.frombuffer(base64.b64decode(saved["rows"], validate=True), _STORED)
            rows = numbers.reshape(-1, self._width).astype(float)
        except ValueError:
            raise InputError("its history cannot be read") from None
        counts = np.delete(rows, History._fields.index("payoff"), axis=1)[:, : _FOR_THE_ROUND - 1]
        if len(rows) >= self._most or not (np.isfinite(counts) & (counts >= 0)).all():
            raise InputError("its history is impossible")
        self._origin, self._block = saved["origin"], saved["block"]
        self._numbers = array("d", rows.tobytes())
        self._schedule()
