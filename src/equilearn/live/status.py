"""Says in words what a seeker is doing."""

import math
from typing import Any

from equilearn._util.words import counted
from equilearn.rules.box.seeking.memory import Activity, Kind

#: A seeker is stuck after this many failures in a row. If even four readings in five dropped out
#: at random, that would happen once in some 350,000 rounds.
PATIENCE = 50

_DOING = {
    Activity.STARTING: "Taking first readings around the estimate.",
    Activity.CLIMBING: "Moving toward a better payoff.",
    Activity.REFINING: "Refining the estimate.",
    Activity.AT_A_WALL: (
        "Keeping to the edge of the good settings. Beyond it the payoff would improve, but "
        "readings fail, crash or break a constraint."
    ),
    Activity.RESTING: "Resting at the estimate, because the interval is within the tolerance.",
    Activity.UNRESPONSIVE: (
        "The readings do not respond to the probe. Check that the action is applied. If the "
        "system rounds it, declare it an integer or allow a larger max_probe."
    ),
    Activity.NO_READINGS: "Widening the probe, because the last readings all failed.",
}


def is_stuck(failed_in_a_row: int, rounds: int) -> bool:
    """Whether good readings have stopped, or never came."""
    return failed_in_a_row >= PATIENCE or 0 < rounds == failed_in_a_row


def describe(own: Any, failed_in_a_row: int, rounds: int) -> str:
    """The status of the learner `own`."""
    if is_stuck(failed_in_a_row, rounds):
        last = counted(failed_in_a_row, "reading")
        return f"Cannot get readings: the last {last} failed or broke a constraint."
    if own["kind"] == Kind.SLOW and own["activity"] != Activity.UNRESPONSIVE:
        return "Probing slowly for a while, because quick probes have had no clear effect."
    if own["kind"] == Kind.SWEEP and own["activity"] == Activity.STARTING:
        sentences = ["Sweeping the whole range to see where the payoff is best."]
    else:
        sentences = [_DOING[Activity(own["activity"])]]
    if own["activity"] == Activity.RESTING and own["wall"] < math.inf and own["confined"]:
        sentences.append("It rests against a constraint, and will not notice if that is lifted.")
    if own["delay"]:
        sentences.append(f"Readings come {counted(own['delay'], 'round')} late.")
    if own["hold"] > 1:
        sentences.append(f"Each probe is held for {own['hold']} rounds to let the reading settle.")
    return " ".join(sentences)
