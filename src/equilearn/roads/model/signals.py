"""Traffic signals: `Signal` as the user names one, and `SignalTable` by link position.

A signal splits its green time over phases. An *approach* is a link that has green in some of them,
and its capacity is the network's x its green / its green at the starting split.

A result on a network with signals has the dimensions "signal" and "phase", on which
`SignalTable.coords` describes them. A solution adds `green` by phase and `capacity_factor` by link.
A run records `green` and `signal_gap`, and ends with `final_green` and `final_capacity_factor`.
"""

import copy
import difflib
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Annotated, Any, Final, Literal, NamedTuple

import numpy as np
import pandas as pd

from equilearn._util.arguments import checked
from equilearn._util.arrays import is_several, listed
from equilearn._util.errors import InputError, at_key, check_number
from equilearn._util.immutable import read_only
from equilearn._util.types import Floats, Ints
from equilearn.engine.space import offsets
from equilearn.engine.teams import Learner
from equilearn.roads.model.directions import LinkIndex
from equilearn.roads.model.ids import id_array, some_ids

#: The rule of a signal that keeps its starting split.
FIXED: Final = "fixed"
#: About the shortest green that engineers allow: six to nine seconds of a usual cycle.
LEAST_GREEN = 0.1
#: How far from 1 the shares of a split may sum, which allows for thirds written to three digits.
_SUM_TOLERANCE = 2e-3
#: Shares that differ by less than this are equal.
_ROUNDING = 1e-12

SignalRule = Literal["fixed"] | Learner | None


class _Remaining(tuple):
    """The phases of a signal that has lost links to a scheme. Only these may be empty."""


def _phases(name: str, value: Any) -> tuple[tuple[Hashable, ...], ...]:
    if isinstance(value, _Remaining):
        return value
    phases = listed(name, value)
    if not all(map(is_several, phases)):
        raise InputError(f"{name} must hold a list of links for each phase, as in [[1, 3], [2]].")
    return tuple(tuple(some_ids(name, phase)) for phase in phases)


def checked_split(name: str, shares: Sequence[float], phases: int) -> Floats:
    """Return a split of the green time over so many phases, scaled to sum to exactly 1."""
    if len(shares) != phases:
        raise InputError(f"{name} must have a share for each of the {phases} phases.")
    if min(shares) <= 0 or abs(sum(shares) - 1) > _SUM_TOLERANCE:
        raise InputError(f"{name} must hold shares above 0 that sum to 1, not {list(shares)}.")
    return np.array(shares, float) / sum(shares)


@checked
@dataclass(frozen=True)
class Signal:
    """A traffic signal, which splits its green time over phases so as to lessen its own delay.

    A link's capacity is in proportion to its green, and the network gives that at the starting
    split. The signal's delay is the sum over its links of flow x (time − time when empty), where
    the flow is in car equivalents and includes any preload. There are no queues, offsets or cycles.

    Args:
        name: What results and events call the signal.
        phases: For each phase, the ids of the links that have green in it. A link may be in several
            phases, but only in one signal. The id of a two-way link stands for the direction that
            enters the junction. Where that is unclear, write "12:ab" or "12:ba".
        least_green: The least share of the green time, for all phases or for each.
        green: The starting split, with a share for each phase. By default the phases share evenly
            what their least shares leave.
        rule: How the signal learns in a run, by default by `Hedge()`. A rule on simplices learns
            from the phases' marginal delays, and `Seeking` from one reading of the delay. With
            "fixed" it keeps its starting split, in `solve` too.
        relative_noise: The standard deviation of the error in each reading, as a share of it.
    """

    name: str
    phases: Annotated[Sequence[Sequence[Hashable]], _phases]
    _: KW_ONLY
    least_green: float | Sequence[float] = LEAST_GREEN
    green: Sequence[float] | None = None
    rule: SignalRule = None
    relative_noise: float = 0.0

    def __post_init__(self) -> None:
        with at_key(f"Signal {self.name}"):
            if not self.phases:
                raise InputError("phases is empty. List the links of each phase.")
            if not (all(self.phases) or isinstance(self.phases, _Remaining)):
                number = self.phases.index(()) + 1
                raise InputError(f"phase {number} is empty. Give it a link, or leave it out.")
            check_number("relative_noise", self.relative_noise, least=0)
            self._check_shares()

    @property
    def least(self) -> Floats:
        """The least share of each phase."""
        return np.full(len(self.phases), self.least_green, float)

    @property
    def start(self) -> Floats:
        """The starting share of each phase."""
        if self.green is not None:
            return checked_split("green", self.green, len(self.phases))
        return self.least + (1 - self.least.sum()) / len(self.phases)

    @property
    def extreme_splits(self) -> Floats:
        """A row for each phase, with the split that gives it all the spare green."""
        return self.least + (1 - self.least.sum()) * np.eye(len(self.phases))

    @property
    def adapts(self) -> bool:
        """Whether it is not fixed, and has green to move between phases."""
        return self.rule != FIXED and len(self.phases) > 1 and self.least.sum() < 1 - _ROUNDING

    def _check_shares(self) -> None:
        count = len(self.phases)
        if np.shape(self.least_green) not in ((), (count,)):
            raise InputError(f"least_green must be one share, or one for each of {count} phases.")
        if self.least.min() <= 0:
            raise InputError("least_green must be above 0, so that every link keeps a capacity.")
        if (total := self.least.sum()) > 1 + _ROUNDING:
            raise InputError(
                f"the least shares of its {count} phases sum to {total:g}, which is above 1. "
                "Lower least_green."
            )
        if (short := self.start < self.least * (1 - _SUM_TOLERANCE)).any():
            k = int(np.argmax(short))
            raise InputError(
                f"green gives phase {k + 1} a share of {self.start[k]:g}, below its least share "
                f"of {self.least[k]:g}. Raise that share, or lower least_green."
            )


def held_at(signal: Signal, split: Floats) -> Signal:
    """Return the signal fixed at a split, which may give a phase less than its least share."""
    held = copy.copy(signal)
    vars(held).update(rule=FIXED, green=split.tolist())
    return held


class SignalTable(NamedTuple):
    """The signals of one network as arrays, by signal, by phase or by approach."""

    adapts: np.ndarray  # (signals,)
    first_phase: Ints  # signal s has the phases first_phase[s]:first_phase[s + 1]
    first_approach: Ints  # and likewise its approaches
    least: Floats  # (phases,) the least share of the green time
    start: Floats  # (phases,) the starting share
    link: Ints  # (approaches,) the position among the network's links
    serves: np.ndarray  # (approaches, most phases) whether it has green in its signal's k-th phase
    start_green: Floats  # (approaches,) its green at the starting split

    def phases(self, signal: int) -> slice:
        """Return where the signal at this position lies in arrays by phase."""
        return slice(self.first_phase[signal], self.first_phase[signal + 1])

    def approaches(self, signal: int) -> slice:
        """Return where the signal at this position lies in arrays by approach."""
        return slice(self.first_approach[signal], self.first_approach[signal + 1])

    @property
    def phase_signal(self) -> np.ndarray:
        """The position of each phase's signal."""
        return np.repeat(np.arange(len(self.adapts)), np.diff(self.first_phase))

    @property
    def approach_signal(self) -> np.ndarray:
        """The position of each approach's signal."""
        return np.repeat(np.arange(len(self.adapts)), np.diff(self.first_approach))

    @property
    def members(self) -> tuple[np.ndarray, np.ndarray]:
        """Each pair of an approach and a phase in which it has green, as two arrays."""
        approach, k = np.nonzero(self.serves)
        return approach, self.first_phase[self.approach_signal[approach]] + k

    def capacity_factor(self, green: Floats, links: int) -> Floats:
        """Turn greens with the phases on the first axis into a factor for each of the `links`."""
        approach, phase = self.members
        return capacity_factor(self.link[approach], green[phase], self.start[phase], links)

    def coords(self, names: Sequence[str], links: int) -> dict[str, Any]:
        """Describe the signals, as the coordinates of a result on so many links."""
        (approach, phase), link_signal = self.members, np.full(links, -1, np.int32)
        link_signal[self.link] = self.approach_signal
        return {
            "signal": list(names),
            "signal_adapts": ("signal", self.adapts.astype(np.int8)),
            "phase_signal": ("phase", self.phase_signal.astype(np.int32)),
            "least_green": ("phase", self.least),
            "start_green": ("phase", self.start),
            "link_signal": ("link", link_signal),
            "served_link": ("served", self.link[approach]),
            "served_phase": ("served", phase.astype(np.int32)),
        }


def capacity_factor(link: Ints, green: Floats, start: Floats, links: int) -> Floats:
    """Sum each link's greens and its starting greens, and return their ratio, or 1 without any."""
    total, usual = np.zeros((links, *green.shape[1:])), np.bincount(link, start, links)
    np.add.at(total, link, green)
    return np.divide(total.T, usual, np.ones_like(total.T), where=usual > 0).T


_NONE = np.zeros(0)
NO_SIGNALS = SignalTable(
    _NONE > 0, offsets([]), offsets([]), _NONE, _NONE, offsets([])[:0], np.eye(0) > 0, _NONE
)


def find_signals(signals: Sequence[Signal], index: LinkIndex, head: Ints) -> SignalTable:
    """Look up the signals' links. `head` has the node that each link of the `index` enters."""
    if (twice := pd.Index([signal.name for signal in signals]).duplicated()).any():
        name = signals[int(np.argmax(twice))].name
        raise InputError(f"Two signals are named {name}. Give each a name of its own.")
    owner, phase, link = _members(signals, index, head)
    keys, approach = np.unique(owner * len(head) + link, return_inverse=True)
    of_signal, links = np.divmod(keys, len(head))
    if (twice := pd.Index(links).duplicated()).any():
        first, second = (signals[s].name for s in of_signal[links == links[twice][0]][:2])
        raise InputError(
            f"Link {index.labels[links[twice][0]]} is in two signals, {first} and {second}. "
            "Keep it in the one at its end."
        )
    sizes = [len(signal.phases) for signal in signals]
    serves = np.zeros((len(keys), max(sizes)), bool)
    serves[approach, phase] = True
    start = np.concatenate([signal.start for signal in signals])
    table = SignalTable(
        adapts=np.array([signal.adapts for signal in signals], bool),
        first_phase=offsets(sizes),
        first_approach=offsets(np.bincount(of_signal, minlength=len(signals))),
        least=np.minimum(np.concatenate([signal.least for signal in signals]), start),
        start=start,
        link=links.astype(np.int32),
        serves=serves,
        start_green=np.zeros(len(keys)),
    )
    np.add.at(table.start_green, table.members[0], start[table.members[1]])
    return SignalTable(*map(read_only, table))


def _members(signals: Sequence[Signal], index: LinkIndex, head: Ints) -> np.ndarray:
    """Return three rows, with the signal, its phase and the link for each link of each phase."""
    named = [
        (s, k, name)
        for s, signal in enumerate(signals)
        for k, phase in enumerate(signal.phases)
        for name in phase
    ]
    if not named:
        return np.zeros((3, 0), int)
    owners, phases, names = zip(*named, strict=True)
    with at_key("signals"):
        entry, link = index.members(id_array(names))
    rows = pd.DataFrame({"signal": np.array(owners)[entry], "entry": entry, "node": head[link]})
    # A two-way link's direction is the one to the node that most of the signal's links enter.
    rows["votes"] = rows.groupby(["signal", "node"])["entry"].transform("size")
    rows["backward"] = index.backward[link]
    by_entry = rows.groupby("entry")
    one_way = by_entry["backward"].transform("nunique") == 1
    meant = (one_way | (rows["votes"] == by_entry["votes"].transform("max"))).to_numpy()
    if (unclear := rows[meant].groupby("entry")["backward"].nunique() > 1).any():
        s, _, name = named[int(unclear.idxmax())]
        raise InputError(
            f"Signal {signals[s].name}: link {name} is two-way, and either direction could be "
            f"meant. Write {name}:ab or {name}:ba."
        )
    return np.array([np.array(owners)[entry], np.array(phases)[entry], link])[:, meant]


def signal_positions(signals: Sequence[Signal], names: Iterable[Hashable] | None) -> np.ndarray:
    """Return the positions of the signals with these names or, with None, of all."""
    known = {signal.name: s for s, signal in enumerate(signals)}
    if not known:
        raise InputError("The network has no signals. Add some, as in [[signals]] of a scenario.")
    if not (wanted := list(known if names is None else dict.fromkeys(map(str, names)))):
        raise InputError("Name at least one signal.")
    for name in wanted:
        if name not in known:
            close = difflib.get_close_matches(name, known, 1) or [signals[0].name]
            raise InputError(f"There is no signal {name}. Give a name such as {close[0]}.")
    return np.array([known[name] for name in wanted])


def remaining_signals(
    signals: Sequence[Signal], table: SignalTable, labels: np.ndarray, kept: np.ndarray
) -> list[Signal]:
    """Return the signals for a network of the `kept` links. A phase stays even if it has none."""
    remaining = [copy.copy(signal) for signal in signals]
    for s, signal in enumerate(remaining):
        links, serves = table.link[table.approaches(s)], table.serves[table.approaches(s)]
        phases = (labels[links[serves[:, k] & kept[links]]] for k in range(len(signal.phases)))
        object.__setattr__(signal, "phases", _Remaining(tuple(dict.fromkeys(p)) for p in phases))
    return remaining
