"""The cost of a controller's plan among Hedge learners, and its gradient by the adjoint method.

The problem is that of Krichene, Suarez Castillo and Bayen (2018). The controller routes a fraction
a of each pair's trips by the shares u_t, and the rest follow the shares x_t of Hedge. So the roads
carry w_t = (1 − a) x_t + a u_t, at a total cost of C(w_t), and the plan costs J = Σ C(w_t).

A forward pass plays the rounds and records them on a tape. A backward pass over the tape then gives
∂J/∂u for all rounds, at about the cost of one more run.
"""

from typing import NamedTuple

import numpy as np

from equilearn._numba.kernels import lean
from equilearn._numba.pointers import Bound
from equilearn._util.copying import HoldsViews
from equilearn._util.machine import check_memory
from equilearn._util.types import Floats, Ints
from equilearn.engine.loop import Loop
from equilearn.engine.standalone import StandaloneRule
from equilearn.roads.learning import link_stages
from equilearn.roads.learning.active_routes import incidence, load_routes, price_routes
from equilearn.roads.learning.fixed_routes import FixedRoutesGame
from equilearn.roads.learning.turn_stages import add_penalties
from equilearn.rules.simplex.mirror_descent import Hedge
from equilearn.rules.steps import Schedule, scheduled

#: The descent holds about this many arrays of a plan's size.
_PLAN_COPIES = 20


class _Tape(NamedTuple):
    """Arrays by round hold round t in row t − 1."""

    share: float  # a
    schedule: Floats
    first: Ints
    fixed_cost: Floats  # (class, link)
    turn_time: Floats  # (route,) the pair's demand x the route's turn penalties
    plan: Floats  # (round, route) u
    learned: Floats  # (round, route) x
    gradient: Floats  # (round, route) ∂J/∂u divided by the pair's demand
    costs: Floats  # (round,) C
    marginals: Floats  # (round, link) time + flow x slope
    slopes: Floats  # (round, link)
    # Those of the round at hand:
    shares: Floats  # (route,) x
    mixed: Floats  # (route,) w
    price: Floats  # (route,) the loss going forwards, and ∂J/∂w / demand going back
    adjoint: Floats  # (route,) ∂J/∂(log weights of the next round) / demand
    flow: Floats  # (class, link) the load of `mixed` going forwards, and of `adjoint` going back
    total: Floats  # (link,)
    time: Floats
    slope: Floats
    value: Floats  # (class, link) what is summed along routes into `price`


@lean
def _mix(tape: _Tape, t: int) -> None:
    """Record the learners' shares, and mix them with the controller's."""
    shares, learned, plan, mixed = tape.shares, tape.learned[t - 1], tape.plan[t - 1], tape.mixed
    for i in range(len(shares)):
        learned[i] = shares[i]
        mixed[i] = shares[i] + tape.share * (plan[i] - shares[i])


@lean
def _record_round(tape: _Tape, t: int) -> None:
    """Record the round's total cost, marginal times and slopes, and set the links' costs."""
    flow, total, time, slope, value = tape.flow, tape.total, tape.time, tape.slope, tape.value
    marginals, slopes, fixed_cost = tape.marginals[t - 1], tape.slopes[t - 1], tape.fixed_cost
    for link in range(len(time)):
        marginals[link], slopes[link] = time[link] + total[link] * slope[link], slope[link]
    cost = 0.0
    for user_class in range(len(flow)):
        for link in range(len(time)):
            value[user_class, link] = time[link] + fixed_cost[user_class, link]
            cost += flow[user_class, link] * value[user_class, link]
    tape.costs[t - 1] = cost


@lean
def _record_turns(tape: _Tape, t: int) -> None:
    """Add the turn penalties to the round's total cost."""
    for i in range(len(tape.mixed)):
        tape.costs[t - 1] += tape.mixed[i] * tape.turn_time[i]


@lean
def _weigh_links(tape: _Tape, back: int) -> None:
    """Find what one more car on a link adds to J, in this round and through the learners' response.

    Backward kernels count `back` from 1 at the last round.
    """
    row = len(tape.costs) - back
    step, total, value = scheduled(tape.schedule, row + 1), tape.total, tape.value
    marginals, slopes, fixed_cost = tape.marginals[row], tape.slopes[row], tape.fixed_cost
    for user_class in range(len(value)):
        for link in range(len(total)):
            later = step * slopes[link] * total[link]
            value[user_class, link] = marginals[link] + fixed_cost[user_class, link] - later


@lean
def _step_back(tape: _Tape, back: int) -> None:
    """Write one round's gradient, and carry the adjoint to the round before.

    It is the adjoint of the log weights, which spares dividing by shares that may be 0.
    """
    row, first, price, adjoint = len(tape.costs) - back, tape.first, tape.price, tape.adjoint
    learned, gradient, share = tape.learned[row], tape.gradient[row], tape.share
    for p in range(len(first) - 1):
        mean = 0.0
        for i in range(first[p], first[p + 1]):
            mean += learned[i] * price[i]
        for i in range(first[p], first[p + 1]):
            gradient[i] = share * price[i]
            adjoint[i] += (1 - share) * learned[i] * (price[i] - mean)


class ControlProblem(HoldsViews):
    """Evaluates plans on a game of one group. Plans and gradients are by (round, route)."""

    def __init__(
        self, game: FixedRoutesGame, start: Floats, share: float, step: Schedule, rounds: int
    ) -> None:
        options, fixed_cost = game.listed.active.options, game.user_classes.fixed_cost
        self.first, self.demand, self.start = game.listed.active.first, options.demand, start
        routes, links = len(start), fixed_cost.shape[1]
        needed = 8.0 * rounds * (_PLAN_COPIES * routes + 2 * links)
        check_memory(needed, "The plan", "Steer fewer rounds.")
        self._learners = learners = StandaloneRule(Hedge(step), self.first)
        mixed, adjoint = np.zeros((2, routes, 1))
        flow, value = np.zeros((2, *fixed_cost.shape, 1))
        update_times = game.roads.network.preloaded_delay.bind(np.zeros((links, 1)))
        on_links = update_times.state.flow.ravel(), update_times.state.time.ravel()
        plan, learned, gradient = np.zeros((3, rounds, routes))
        marginals, slopes = np.zeros((2, rounds, links))
        self.tape = tape = _Tape(
            share=float(share),
            schedule=np.array(step.parameters, float),
            first=self.first,
            fixed_cost=fixed_cost,
            turn_time=options.demand * game.listed.active.penalty,
            plan=plan,
            learned=learned,
            gradient=gradient,
            costs=np.zeros(rounds),
            marginals=marginals,
            slopes=slopes,
            shares=learners.shares.ravel(),
            mixed=mixed.ravel(),
            price=learners.loss.ravel(),
            adjoint=adjoint.ravel(),
            flow=flow.reshape(fixed_cost.shape),
            total=on_links[0],
            time=on_links[1],
            slope=update_times.state.slope.ravel(),
            value=value.reshape(fixed_cost.shape),
        )
        add_up = Bound(link_stages.add_up, link_stages.Sum(tape.flow[0], tape.flow[1:], tape.total))
        price = [Bound(price_routes, incidence(options, learners.loss, value))]
        load, load_back = (
            Bound(load_routes, incidence(options, x, flow)) for x in (mixed, adjoint)
        )
        drive = [Bound(_mix, tape), load, add_up, update_times, Bound(_record_round, tape)]
        if tape.turn_time.any():
            drive.append(Bound(_record_turns, tape))
            price.append(add_penalties(game.listed.active, learners.loss))
        back = [load_back, add_up, Bound(_weigh_links, tape), *price, Bound(_step_back, tape)]
        self._stages = drive, [*drive, *price, *learners.stages], back
        self._drive, self._play, self._back = map(Loop, self._stages)

    def restart(self) -> None:
        """Put the learners back at their first shares."""
        self._learners.restart(self.start)

    def costs(self, plan: Floats) -> Floats:
        """Play a plan, and return the total cost C of each round."""
        self.tape.plan[:] = plan
        self.restart()
        self._play(1, len(plan))
        return self.tape.costs.copy()

    def total_gradient(self, plan: Floats) -> tuple[float, Floats]:
        """Return a plan's cost J, and its gradient divided by each OD pair's demand."""
        cost = float(self.costs(plan).sum())
        self.tape.adjoint[:] = 0.0
        self._back(1, len(plan))
        return cost, self.tape.gradient.copy()

    def round_gradient(self, t: int, shares: Floats) -> tuple[float, Floats]:
        """Return the cost and gradient of round `t` alone, which the learners must have reached."""
        tape, back = self.tape, len(self.tape.costs) + 1 - t
        tape.plan[t - 1], tape.adjoint[:] = shares, 0.0
        self._drive(t, t)
        self._back(back, back)
        return float(tape.costs[t - 1]), tape.gradient[t - 1 : t].copy()

    def advance(self, t: int, shares: Floats) -> None:
        """Play round `t` with these shares of the controller."""
        self.tape.plan[t - 1] = shares
        self._play(t, t)
