"""Writes a seeker's estimate and interval as text, for the terminal and the report."""

import math
from typing import Any, NamedTuple

from equilearn._util.words import counted
from equilearn.live.seeker import Seeker

#: A setting is written with at least the first number of digits. A float has no more than the last.
_FEWEST_DIGITS, _MOST_DIGITS = 4, 15


class Finding(NamedTuple):
    """What is known of one knob's optimum."""

    label: str
    estimate: Any
    low: Any
    high: Any

    def written(self) -> "Finding":
        """The same as text, with enough digits to tell the ends of the interval apart."""
        values = self.estimate, self.low, self.high
        width, size = self.high - self.low, max(map(abs, values))
        needed = math.ceil(math.log10(size / width)) + 2 if width > 0 else 0
        digits = min(max(needed, _FEWEST_DIGITS), _MOST_DIGITS)
        texts = (_rounded(value, digits) for value in values)
        return Finding(self.label, *texts)


def _rounded(value: float, digits: int) -> str:
    if isinstance(value, int):
        return str(value)
    # Formatting twice writes 12350 where once would write 1.235e+04.
    return f"{float(f'{value:.{digits}g}'):.{_MOST_DIGITS}g}"


def findings(seeker: Seeker) -> list[Finding]:
    """The estimate and the interval of each knob, in the state of the last `ask`."""
    knobs, estimate, interval = seeker.knobs, seeker.estimate, seeker.interval
    if knobs.names is not None:
        return [Finding(name, estimate[name], *interval[name]) for name in knobs.names]
    if knobs.is_scalar:
        return [Finding(knobs.labels[0], estimate, *interval)]
    return list(map(Finding, knobs.labels, *map(knobs.plain, (estimate, *interval))))


def rounds_in_words(seeker: Seeker) -> str:
    """Say in a sentence how many rounds were played, and how many gave no good reading."""
    counts = {"failed": seeker.failed, "broke a constraint": seeker.infeasible}
    bad = " and ".join(f"{count:,} {words}" for words, count in counts.items() if count)
    return f"{counted(seeker.rounds, 'round')} played{f', of which {bad}' if bad else ''}."


def findings_in_words(seeker: Seeker) -> list[str]:
    """A sentence for each knob."""
    return [
        f"{label}: the estimate is {estimate}, and the 95% interval is {low} to {high}."
        for label, estimate, low, high in map(Finding.written, findings(seeker))
    ]
