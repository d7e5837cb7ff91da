"""The events that attack signals: on their control, and on their detectors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, at_key, check_count
from equilearn.roads.learning.events import Conditions, Event
from equilearn.roads.model.ids import Ids
from equilearn.roads.model.signals import checked_split
from equilearn.roads.schemes.selection import LinkChoice

#: An event's label names at most this many signals.
_MOST_NAMED = 5


def _describe(facts: dict[str, Any], signals: Ids | None) -> dict[str, Any]:
    """Add the names of an event's signals to its description. None stands for all."""
    names = None if signals is None else list(map(str, signals))
    where = "all signals"
    if names is not None:
        where = ", ".join(names) if len(names) <= _MOST_NAMED else f"{len(names):,} signals"
    return facts | {"label": f"{facts['label']} at {where}", "signals": names}


@checked
@dataclass(frozen=True)
class ForcedGreen(Event):
    """These signals show a split that they did not choose, as when they are hijacked.

    They learn nothing meanwhile, and afterwards go on from what they had learned before.

    Args:
        signals: The names of the signals. By default, all.
        green: The share of each phase. A share must be above 0, and may be below the least one.
        phase: In place of `green`, the phase that gets all the spare green, counted from 1.
        rounds: The first and the last round, inclusive. By default, all.
    """

    signals: Ids | None = None
    green: Sequence[float] | None = None
    phase: int | None = None
    kind = "forced-green"

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.green is None) == (self.phase is None):
            raise InputError("Give either green, the share of each phase, or one phase to favour.")
        if self.green is None:
            check_count("phase", self.phase)
        else:
            checked_split("green", self.green, len(self.green))

    def apply(self, now: Conditions) -> None:
        for s in now.find_signals(self.signals):
            signal = now.network.signals[s]
            with at_key(f"The {self.kind} at signal {signal.name}"):
                if self.green is not None:
                    green = checked_split("green", self.green, len(signal.phases))
                else:
                    check_count("phase", self.phase, most=len(signal.phases))
                    green = signal.extreme_splits[(self.phase or 1) - 1]
            now.forced_green[now.network.signal_table.phases(s)] = green

    def describe(self) -> dict[str, Any]:
        return _describe(super().describe(), self.signals)


@checked
@dataclass(frozen=True)
class FrozenSignal(Event):
    """These signals keep the split that they have learned so far, and learn nothing meanwhile.

    Args:
        signals: The names of the signals. By default, all.
        rounds: The first and the last round, inclusive. By default, all.
    """

    signals: Ids | None = None
    kind = "frozen-signal"

    def apply(self, now: Conditions) -> None:
        now.frozen[now.find_signals(self.signals)] = True

    def describe(self) -> dict[str, Any]:
        return _describe(super().describe(), self.signals)


@checked
@dataclass(frozen=True)
class FalseDetectors(Event):
    """Signals count the wrong traffic on these links, and learn from the delay that it would have.

    True times do not change, and neither do the drivers' reports.

    Args:
        links: The links, as their ids or as a `Links`. Some of them must have a signal.
        factor: What the count is multiplied by. With 0, the detectors are blind.
        add: The flow that is then added to the count, in car equivalents. The sum is cut off at 0.
        rounds: The first and the last round, inclusive. By default, all.
    """

    links: LinkChoice
    factor: float = 1.0
    add: float = 0.0
    kind = "false-detectors"
    limits: ClassVar = {"factor": {"least": 0}}

    def apply(self, now: Conditions) -> None:
        chosen = now.select(self.links)
        if self.links and not chosen[now.network.signal_table.link].any():
            raise InputError(
                f"No link of the {self.describe()['label']} has a signal. Choose links that are "
                "in a signal's phases."
            )
        now.detector_factor[chosen] *= self.factor
        now.detector_flow[chosen] += self.add
