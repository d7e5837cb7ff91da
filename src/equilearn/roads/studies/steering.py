"""Steering: a controller routes a share of the traffic, to lower the cost for all learners."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from equilearn._numba.kernels import lean
from equilearn._util.arguments import checked
from equilearn._util.errors import InputError, check_count, check_number
from equilearn._util.progress import progress_bar
from equilearn._util.types import Floats
from equilearn.engine.play import play
from equilearn.engine.record import Record
from equilearn.engine.result import Result
from equilearn.engine.rule import Players, Rule, Stage
from equilearn.roads.assignment.solve import solve_fully
from equilearn.roads.learning.active_routes import incidence, price_routes
from equilearn.roads.learning.fixed_routes import FixedRoutesGame
from equilearn.roads.model.demand import Group
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.solution import Solution
from equilearn.roads.studies import controller_plans as control
from equilearn.roads.studies.adjoint import ControlProblem
from equilearn.rules.simplex.mirror_descent import Hedge
from equilearn.rules.steps import Schedule, as_step

#: A plan holds every route's share for every round, so the rounds need some limit.
MOST_ROUNDS = 100_000
#: The relative gap to which the equilibrium and the optimum are solved.
_EXACT = 1e-10
#: A start at equilibrium spreads this share of the trips evenly over the routes, since Hedge never
#: takes up an unused route.
_EVEN_PART = 0.01
_WORDS = {
    "none": "without control",
    "greedy": "with greedy control",
    "adjoint": "with adjoint control",
}


@dataclass(frozen=True, eq=False)
class Planned(Rule):
    """Plays the shares of `plan` (round, route), and keeps to the last ones after its end."""

    plan: Floats = field(repr=False)

    def ask(self) -> Sequence[Stage]:
        return [Stage(_follow, self.plan.ravel())]

    def tell(self) -> Sequence[Stage]:
        return ()


@lean
def _follow(me: Players, t: int) -> None:
    action, estimate, plan = me.action, me.estimate, me.parameters
    top = min(t * len(action), len(plan)) - len(action)
    for i in range(len(action)):
        for r in range(action.shape[1]):
            action[i, r] = estimate[i, r] = plan[top + i]


@checked
class Controller:
    """Plans the routes of a share of every pair's trips, while the rest learn by Hedge.

    This is optimal routing under selfish learning (Krichene, Suarez Castillo and Bayen, 2018). The
    controller knows the learners' rule and step, and makes its plan when it is created.

    Args:
        roads: The network and its demand.
        share: The share of the trips that the controller routes.
        rounds: How many rounds to plan.
        method: "greedy" makes each round as cheap as it can be. "adjoint" goes on from there to
            lower the sum over all rounds, allowing for how each round changes what the learners
            do later. With "none", the controlled traffic takes the learners' shares.
        step: The learners' step, as a number or a `Schedule`. The default keeps the equilibrium
            stable. It is 1 / the largest marginal-cost toll of any route at the equilibrium.
        start: Whether the learners begin at the "equilibrium", or with "even" shares.
        iterations: The most iterations of each descent.
        progress: Whether to show a progress bar. By default it is shown on a terminal.

    Attributes:
        plan: The controlled traffic's shares, by (round, route).
        costs: The total cost of each round, by method, for this method and the simpler ones.
        least_cost: The total cost at the system optimum.
        game: The routing game, with the groups "learners" and "controlled".
        rules: The rule of each group, with which `play` follows the plan.
    """

    def __init__(
        self,
        roads: Roads,
        share: float,
        rounds: int = 100,
        *,
        method: Literal["adjoint", "greedy", "none"] = "adjoint",
        step: float | Schedule | None = None,
        start: Literal["equilibrium", "even"] = "equilibrium",
        iterations: int = 100,
        progress: bool | None = None,
    ) -> None:
        check_number("share", share, least=0, most=1)
        check_count("rounds", rounds, most=MOST_ROUNDS)
        check_count("iterations", iterations)
        if roads.bias.any():
            raise InputError("Steering needs drivers who see the true costs. Leave out avoid.")
        if roads.network.signal_table.adapts.any():
            raise InputError('Steering cannot plan for signals that learn. Give them rule="fixed".')
        equilibrium = solve_fully(roads, _EXACT, progress=progress)
        optimum = solve_fully(
            roads, _EXACT, objective="system", start=equilibrium, progress=progress
        )
        model = FixedRoutesGame(roads, (equilibrium, optimum))
        schedule = as_step(_stable_step(model, equilibrium) if step is None else step)
        if not isinstance(schedule, Schedule):
            raise InputError("The controller must know the step: give a number or a Schedule.")
        shares = model.space.start
        if start == "equilibrium":
            shares = _EVEN_PART * shares + (1 - _EVEN_PART) * model.shares_in(equilibrium)
        self.share, self.rounds, self.method, self.step = share, rounds, method, schedule
        self.least_cost: float = optimum.meta["total_cost"]
        self.problem = ControlProblem(model, shares, share, schedule, rounds)
        plans = self._plans(iterations, progress)
        self.costs = {name: self.problem.costs(plan) for name, plan in plans.items()}
        self.plan = plans[method]
        groups = Group("learners", 1 - share), Group("controlled", share)
        self.game = FixedRoutesGame(
            roads, (equilibrium, optimum), groups=groups, start=np.tile(shares, 2)
        )
        self.rules = {"learners": Hedge(schedule), "controlled": Planned(self.plan)}

    def play(self, record: Record | None = None) -> Result:
        """Play the plan, for a result like that of any other run on roads.

        Args:
            record: Which rounds and measures to keep, as for `play`.
        """
        result = play(self.game, self.rules, self.rounds, seed=0, record=record)
        result.meta["summary"] = self.summary()
        return result

    def summary(self) -> dict[str, Any]:
        """Return the mean cost of a round by each method, as numbers and in words."""
        means = {name: float(costs.mean()) for name, costs in self.costs.items()}
        listed = ", ".join(f"{cost:,.7g} {_WORDS[name]}" for name, cost in means.items())
        outcome = (
            f"A controller routes {100 * self.share:.4g}% of the trips. The mean total cost of a "
            f"round is {listed}; the system optimum costs {self.least_cost:,.7g}."
        )
        notes = [
            f"The other trips follow Hedge, with theta = {self.step.theta:.4g} and "
            f"alpha = {self.step.alpha:g}, which the controller knows.",
        ]
        if not self.game.has_all_routes:
            notes.append(
                f"All trips keep to the {self.plan.shape[1]:,} routes of the equilibrium and the "
                "optimum."
            )
        facts = {"method": self.method, "share": self.share, "optimum": self.least_cost}
        return {"steering": facts | {"mean_cost": means, "outcome": outcome}, "notes": notes}

    def _plans(self, iterations: int, progress: bool | None) -> dict[str, Floats]:
        problem = self.problem
        plans = {"none": control.uncontrolled_plan(problem)}
        if self.method != "none":
            with progress_bar("Planning each round", 1, progress) as report:
                plans["greedy"] = control.greedy_plan(problem, iterations, report)
        if self.method == "adjoint":
            cheapest = min(plans.values(), key=lambda plan: problem.costs(plan).sum())
            with progress_bar("Planning ahead", 1, progress) as report:
                plans["adjoint"] = control.adjoint_plan(problem, cheapest, iterations, report)
        return plans


def _stable_step(model: FixedRoutesGame, equilibrium: Solution) -> float:
    """Return a step of Hedge at which the equilibrium is stable.

    A route's sum of flow x slope bounds how strongly its loss responds to the log weights.
    """
    tolls = np.tile(equilibrium.data["marginal_toll"].values, (len(model.roads.classes), 1))
    sums = np.empty((model.space.rows, 1))
    price_routes(incidence(model.listed.active.options, sums, tolls[..., None].copy()), 0)
    return 1 / (float(sums.max()) or 1.0)
