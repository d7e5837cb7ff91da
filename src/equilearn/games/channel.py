"""Who hears whom, and how well: the mean power gains of an interference channel."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from equilearn.engine.errors import InputError, check_count, check_number
from equilearn.engine.kernels import Floats, Ints
from equilearn.engine.machine import check_memory
from equilearn.engine.space import offsets

Unit = Literal["dB", "linear"]
Rows = Literal["receivers", "transmitters"]
#: Gains and powers beyond this many decibels are a mistake of units.
MOST_DECIBELS = 300


def from_decibels(values: ArrayLike) -> Floats:
    return np.power(10.0, np.asarray(values, float) / 10)


def linear_gains(values: ArrayLike, unit: Unit) -> Floats:
    """Gains as plain ratios. A pair that is not heard is 0, or −inf in dB."""
    if unit not in ("dB", "linear"):
        raise InputError(f"unit must be 'dB' or 'linear', not {unit!r}.")
    gains = np.asarray(values, float)
    wrong = ~(gains <= (MOST_DECIBELS if unit == "dB" else from_decibels(MOST_DECIBELS)))
    if wrong.any():
        raise InputError(
            f"{gains[wrong][0]} is no gain. For a pair that is not heard, give 0, or -inf in dB."
        )
    if unit == "linear" and (gains < 0).any():
        raise InputError(
            f"A linear gain cannot be {gains.min():g}. If the gains are in dB, say unit='dB'."
        )
    return from_decibels(gains) if unit == "dB" else gains


@dataclass(frozen=True, eq=False)
class Channel:
    """The linear gains of N links, each a transmitter with its receiver, kept only where heard.

    Receiver j hears the pairs `first[j]:first[j + 1]`, of which the first is its own link.
    Several frames are a trace: each lasts `hold` rounds, and after the last the first returns.
    """

    first: Ints
    sender: Ints  # (pairs,)
    gains: Floats  # (frames, pairs)
    hold: int = 1
    names: tuple[str, ...] = ()  # of the links, if they have any

    def __post_init__(self) -> None:
        check_count("hold", self.hold, most=10**12)

    @classmethod
    def from_pairs(
        cls,
        transmitters: ArrayLike,
        receivers: ArrayLike,
        gains: ArrayLike,
        *,
        unit: Unit,
        hold: int = 1,
    ) -> Self:
        """From the links' numbers for each pair, and its gain; or a row of gains per frame."""
        sender, hearer = np.asarray(transmitters), np.asarray(receivers)
        values = np.atleast_2d(linear_gains(gains, unit))
        if not values.size or not sender.shape == hearer.shape == values.shape[1:]:
            raise InputError("Give one transmitter, one receiver and one gain for each pair.")
        ends = np.stack([sender, hearer])
        if ends.ndim != 2 or ends.dtype.kind not in "iu" or ends.min() < 0:
            raise InputError("Transmitters and receivers are the links' numbers: 0, 1, 2, ...")
        order = np.lexsort((sender, sender != hearer, hearer))
        order = order[values.max(axis=0)[order] > 0]
        sender, hearer = sender[order], hearer[order]
        if (twice := (np.diff(sender) == 0) & (np.diff(hearer) == 0)).any():
            k = twice.argmax()
            raise InputError(f"The gain from {sender[k]} to {hearer[k]} is given twice.")
        own = hearer[sender == hearer]
        if len(own) <= ends.max():
            deaf = np.setdiff1d(np.arange(len(own) + 1), own)[0]
            raise InputError(f"Link {deaf} has no gain to its own receiver: give one above 0.")
        kept = np.ascontiguousarray(values[:, order])
        return cls(offsets(np.bincount(hearer)), sender.astype(np.int32), kept, hold)

    @classmethod
    def from_matrix(cls, gains: Any, *, unit: Unit, rows: Rows) -> Self:
        """From an N x N matrix, dense or a SciPy sparse one. `rows` says what its rows are."""
        if rows not in ("receivers", "transmitters"):
            raise InputError(f"rows must be 'receivers' or 'transmitters', not {rows!r}.")
        sparse = hasattr(gains, "tocoo")
        try:
            matrix: Any = gains.tocoo() if sparse else np.asarray(gains, float)
        except (TypeError, ValueError):
            raise InputError("The gains must be numbers, in rows of equal length.") from None
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
            raise InputError(f"The gains must form a square matrix, not the shape {matrix.shape}.")
        row, column = matrix.coords if sparse else np.indices(matrix.shape).reshape(2, -1)
        ends = (column, row) if rows == "receivers" else (row, column)
        channel = cls.from_pairs(*ends, matrix.data if sparse else matrix.ravel(), unit=unit)
        if channel.links < matrix.shape[0]:
            raise InputError(f"Link {channel.links} has no gain to its own receiver: give one.")
        return channel

    @classmethod
    def symmetric(cls, links: int, cross: float, direct: float = 1.0) -> Self:
        """Every link disturbs every other alike. The gains are linear."""
        check_count("links", links)
        check_number("cross", cross)
        check_number("direct", direct)
        check_memory(80.0 * links**2, f"A channel of {links:,} links", "Give a sparse one.")
        matrix = np.where(np.eye(links, dtype=bool), direct, cross)
        return cls.from_matrix(matrix, unit="linear", rows="receivers")

    @property
    def links(self) -> int:
        return len(self.first) - 1

    @property
    def receiver(self) -> Ints:
        """The receiver of each pair."""
        return np.repeat(np.arange(self.links, dtype=np.int32), np.diff(self.first))

    def averaged(self) -> Self:
        """The channel with each gain at its mean over the frames."""
        return replace(self, gains=self.gains.mean(axis=0, keepdims=True))

    def matrix(self) -> Floats:
        """The mean linear gains, with a row for each receiver."""
        matrix = np.zeros((self.links, self.links))
        matrix[self.receiver, self.sender] = self.gains.mean(axis=0)
        return matrix

    def __repr__(self) -> str:
        frames, pairs = self.gains.shape
        return f"<Channel: {self.links} links, {pairs - self.links} cross gains, {frames} frames>"
