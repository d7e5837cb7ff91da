"""Which signals follow which rule, what they choose from, and where they start."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from equilearn._util.errors import InputError
from equilearn._util.types import Floats, Ints
from equilearn.engine.agents import AgentRule
from equilearn.engine.result import Result
from equilearn.engine.rule import Rule
from equilearn.engine.space import Space, boxes, simplices
from equilearn.roads.learning.signals.stages import LEAST_SHARE
from equilearn.roads.model.network import Network
from equilearn.roads.results.signals import signal_greens
from equilearn.roads.results.tables import link_index
from equilearn.rules.box.seeking.rule import Seeking
from equilearn.rules.simplex.mirror_descent import Hedge

#: By default, `Seeking` tries no green farther than this from its estimate. Sweeping the whole
#: range would jam the junction, and scatter the very traffic that it is measuring.
_LARGEST_PROBE = 0.1


class SignalTeam(NamedTuple):
    """Signals that follow one rule, and that events hold in the same rounds."""

    ids: Ints  # their positions among the network's signals
    rule: Rule
    space: Space


def starting_greens(network: Network, start: object) -> Floats:
    """Return the first round's greens. A signal goes on from a result that has its phases."""
    table, green = network.signal_table, network.signal_table.start.copy()
    if not (isinstance(start, Result) and (stored := signal_greens(start))):
        return green
    approach, phase = table.members
    phases = _phase_links(phase, network.labels[table.link[approach]], len(green))
    earlier = np.concatenate([signal["green"] for signal in stored])
    served = start.data["served_phase"].values, link_index(start).labels[start.data["served_link"]]
    shares = dict(zip(_phase_links(*served, len(earlier)), earlier, strict=True))
    for s, signal in enumerate(network.signals):
        split = np.array([shares.get(links, np.nan) for links in phases[table.phases(s)]])
        if signal.adapts and (extra := np.maximum(split - signal.least, 0.0)).sum() > 0:
            green[table.phases(s)] = signal.least + extra * (1 - signal.least.sum()) / extra.sum()
    return green


def _phase_links(phase: np.ndarray, label: np.ndarray, phases: int) -> list[frozenset[str]]:
    """Return the links of each phase, given a phase and a link's label for each of its members."""
    links: list[set[str]] = [set() for _ in range(phases)]
    for k, name in zip(phase, label, strict=True):
        links[k].add(str(name))
    return list(map(frozenset, links))


def form_signal_teams(network: Network, green: Floats, held: Sequence[Any]) -> list[SignalTeam]:
    """Group the signals that adapt. `held` marks those that events hold, in each period."""
    periods, kinds, members = np.transpose(held).tolist(), [], []
    for s in np.flatnonzero(network.signal_table.adapts).tolist():
        if (kind := (network.signals[s].rule or Hedge(), periods[s])) not in kinds:
            kinds.append(kind)
            members.append([s])
        else:
            members[kinds.index(kind)].append(s)
    return [_team(network, green, ids, rule) for (rule, _), ids in zip(kinds, members, strict=True)]


def is_random(team: SignalTeam, network: Network) -> bool:
    """Whether the team's readings are noisy, or its rule probes or draws at random."""
    noisy = any(network.signals[s].relative_noise for s in team.ids)
    return noisy or team.space.kind == "box" or any(team.rule.randomness().values())


def _team(network: Network, green: Floats, ids: list[int], rule: Any) -> SignalTeam:
    table, signals = network.signal_table, [network.signals[s] for s in ids]
    if not isinstance(rule, Rule):
        rule = AgentRule(rule, any(signal.green is not None for signal in signals))
    if isinstance(rule, Seeking):
        # A reading depends on this round's green alone. What comes later is the drivers' reaction,
        # and a signal that waited for it would be choosing their routes, and not its best split.
        dead_time = 0 if rule.max_delay == Seeking.max_delay else rule.max_delay
        rule = replace(rule, max_delay=dead_time, max_probe=rule.max_probe or _LARGEST_PROBE)
    if rule.feedback == "gradient":
        raise InputError(
            f"Signal {signals[0].name}: {type(rule).__name__} learns from a gradient. Choose a "
            "rule for a simplex, or one that learns from a payoff, such as Seeking."
        )
    least = [table.least[table.phases(s)] for s in ids]
    # A rule that multiplies its shares could never leave a share of 0.
    extra = [
        np.maximum(green[table.phases(s)] - low, LEAST_SHARE * (1 - low.sum()))
        for s, low in zip(ids, least, strict=True)
    ]
    if rule.feedback == "loss":
        space = simplices(list(map(len, extra)), [part / part.sum() for part in extra])
    else:
        knobs = np.concatenate(list(map(_knobs, least, extra)))
        space = boxes([len(part) - 1 for part in extra], knobs[:, :2], knobs[:, 2])
    return SignalTeam(np.array(ids, np.int32), rule, replace(space, warm=True))


def _knobs(least: Floats, extra: Floats) -> Floats:
    """Return the low, high and start of each knob, as `stages.set_greens` reads them."""
    spare, left = 1 - least.sum(), np.cumsum(extra[::-1])[::-1]
    return np.c_[least, least + spare, least + spare * (extra / left)][:-1]
