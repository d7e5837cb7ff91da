"""The signals' state for one block of replicates, and their part of a round.

1. Each signal's rule chooses, and the choice becomes the greens.
2. Once the routes are loaded, the greens give the signals' links their times.
3. Each signal's detectors measure its own links, and its rule learns from that.

A signal that an event holds does neither 1 nor 3, and afterwards goes on from where it was.
"""

from collections.abc import Sequence

import numpy as np

from equilearn._numba.pointers import Bound
from equilearn._util.copying import HoldsViews
from equilearn._util.types import Floats
from equilearn.engine import loop
from equilearn.engine.game import BlockSpec, Variables
from equilearn.engine.residents import Residents
from equilearn.roads.learning import link_stages
from equilearn.roads.learning.events import Conditions
from equilearn.roads.learning.signals import stages
from equilearn.roads.learning.signals.teams import SignalTeam
from equilearn.roads.model.network import Network


class SignalState(HoldsViews):
    """The signals of a routing game, which set out from the greens `start`.

    Attributes:
        green: By (phase, replicate), the shares in this round.
        green_sum: Their sum over the rounds in the routing state's `sums`.
        move: Whether any signal adapts, or has been forced by now.
    """

    def __init__(
        self, network: Network, teams: Sequence[SignalTeam], start: Floats, spec: BlockSpec
    ) -> None:
        self._table, self._start = network.signal_table, start[:, None].repeat(spec.width, axis=1)
        self.green = self._start.copy()
        self.green_sum, self._draws = np.zeros((2, *self.green.shape))
        self._noise = np.array([signal.relative_noise for signal in network.signals], float)
        self.move = bool(teams)
        self._rng = spec.rng.spawn(1)[0] if teams else spec.rng
        self._teams = [
            (team, Residents("Among the signals", team.space, team.ids, team.rule, spec))
            for team in teams
        ]

    def set_conditions(self, now: Conditions, t: int) -> None:
        """Hold and release signals as the events of round `t` say."""
        self._now = now
        self.move |= bool(now.forced.any())
        for team, players in self._teams:
            players.rest(t, bool(now.held[team.ids[0]]))
        self.green[:] = self._settled()

    def choosing(self) -> list[Bound]:
        """Bind the stages that set this round's greens."""
        moves = []
        for _, players in self._playing():
            choice = self._choice(players, players.me.action, self.green)
            moves += [*players.asks(), Bound(stages.set_greens, choice)]
        if len(self.green):
            moves.append(Bound(loop.add, loop.Transfer(self.green.ravel(), self.green_sum.ravel())))
        return moves

    def timing(self, times: Bound) -> list[Bound]:
        """Return a bound delay, followed by the stages that apply the greens to its times."""
        if not self.move:
            return [times]
        load, probe = self._probe(times, np.ones(len(times.state.flow)), 0.0)
        return [times, load, probe, Bound(stages.apply_probe, load.state)]

    def learning(self, timing: Sequence[Bound]) -> list[Bound]:
        """Bind the stages in which signals learn. They follow the `timing` of the true flows."""
        if not (playing := self._playing()):
            return []
        now, moves, (times, load, *_) = self._now, [], timing
        if (now.detector_factor != 1).any() or now.detector_flow.any():
            load, _ = moves = self._probe(times, now.detector_factor, now.detector_flow)
        if self._noise.any():
            draws = self._draws.ravel()
            normal = link_stages.Noise(np.zeros_like(draws), draws, 1.0, 0.0, self._rng)
            moves.append(Bound(link_stages.add_noise, normal))
        empty_time = now.changed_network.delay.evaluate(np.zeros(len(times.state.flow)))[0]
        for team, players in playing:
            readings = stages.Readings(
                learned=self._choice(players, players.me.estimate, self.green),
                detectors=load.state,
                empty_time=empty_time,
                noise=self._noise,
                draws=self._draws,
                sign=1.0 if getattr(team.rule, "minimize", False) else -1.0,
                feedback=players.me.feedback,
            )
            moves += [Bound(stages.give_feedback, readings), *players.tells()]
        return moves

    @property
    def capacity_factor(self) -> Floats:
        """By (link, replicate), what this round's greens multiply the capacity by."""
        return self._table.capacity_factor(self.green, len(self._now.capacity_factor))

    def outcome(self) -> Variables:
        """Give what a result stores of the signals after the last round."""
        if not len(self.green):
            return {}
        return {
            "final_green": (("phase", "replicate"), self._settled()),
            "final_capacity_factor": (("link", "replicate"), self.capacity_factor),
        }

    def _settled(self) -> Floats:
        """Return the greens without any probing: those that are forced, or else learned."""
        green, forced = self._start.copy(), self._now.forced_green[:, None]
        for _, players in self._teams:
            Bound(stages.set_greens, self._choice(players, players.me.estimate, green))(0)
        return np.where(forced > 0, forced, green)

    def _playing(self) -> list[tuple[SignalTeam, Residents]]:
        return [(team, players) for team, players in self._teams if not players.resting]

    def _choice(self, players: Residents, chosen: Floats, green: Floats) -> stages.Choice:
        return stages.Choice(self._table, players.me.ids, players.me.first, chosen, green)

    def _probe(self, times: Bound, counted: Floats, added: Floats | float) -> list[Bound]:
        """Bind the stages that load and evaluate a probe. It counts `counted` x flow + `added`."""
        network, links = self._now.changed_network, self._table.link
        probe = network.delay.bind(np.zeros_like(times.state.flow))
        probe.state.links[: len(links)], probe.state.how_many[0] = links, len(links)
        count = counted[links], (counted * network.preload + added)[links]
        factor = np.ones((len(links), self.green.shape[1]))
        state = stages.Approaches(self._table, self.green, times.state, *count, factor, probe.state)
        return [Bound(stages.load_probe, state), probe]
