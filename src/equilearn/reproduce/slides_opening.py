"""Experiments on what opens Bayen's slides: selfish routing, apps, and attacks on the roads.

The slides give no numbers for these, so each is measured against a closed form or a root in one
unknown, which needs neither the solver nor a learning rule.
"""

from collections.abc import Sequence

import numpy as np

from equilearn.engine.result import Result
from equilearn.report.claims import Check, Claim
from equilearn.reproduce.experiments import Evidence, at_least, chart, near, run
from equilearn.roads.examples import EXAMPLES
from equilearn.roads.learning.built_in_events import FalseReport, PhantomTraffic
from equilearn.roads.learning.events import Event
from equilearn.roads.learning.game import RoutingGame
from equilearn.roads.learning.signal_events import FalseDetectors, ForcedGreen
from equilearn.roads.model.delays.built_in import BPR
from equilearn.roads.model.demand import Demand, Group
from equilearn.roads.model.generated_city import city
from equilearn.roads.model.network import Network
from equilearn.roads.model.roads import Roads
from equilearn.roads.model.signals import Signal, SignalRule
from equilearn.roads.studies.app_shares import cut_through_curve
from equilearn.roads.studies.marginal_tolls import MarginalTolls
from equilearn.rules.box.seeking.rule import Seeking
from equilearn.rules.simplex.mirror_descent import Hedge

#: The two roads of the corridor, and the trips that choose between them.
_FREE_TIME, _CAPACITY, _TRIPS = np.array([20.0, 30.0]), np.array([4000.0, 3000.0]), 7000.0
#: At the junction, so many more trips can only take the second road.
_LOCAL_TRIPS = 2000.0
#: An attack lasts for the middle third of a run. These are the last rounds of the thirds.
_BEFORE, _DURING, _AFTER = 300, 600, 900
_ATTACK, _ROUNDS = (_BEFORE + 1, _DURING), np.arange(1, _AFTER + 1)
#: Learners must come this near to a total, as a share of it.
_WITHIN = 1e-3
_APP_SHARES = 0, 0.25, 0.5, 0.75, 1


def _equilibrium(
    local: float = 0, green: float = 0.5, add: float = 0, phantom: float = 0
) -> tuple[float, float]:
    """Return the flow on the second road and the total time, by the root of Wardrop's condition.

    The first road has the share `green`, and is reported with `add` minutes and `phantom` cars.
    """
    from scipy.optimize import brentq

    def times(first: float, unreal: float = 0) -> np.ndarray:
        flow = np.array([first + unreal, _TRIPS - first + local])
        return _FREE_TIME * (1 + 0.15 * (flow / (2 * _CAPACITY * [green, 1 - green])) ** 4)

    def excess(first: float) -> float:
        return float(np.subtract(*times(first, phantom)) + add)

    first = _TRIPS if excess(_TRIPS) < 0 else brentq(excess, 0, _TRIPS)
    second = _TRIPS - first + local
    return second, float(times(first) @ [first, second])


def _totals(roads: Roads, events: Sequence[Event]) -> tuple[Result, np.ndarray]:
    """Play Hedge, and return the run with its total time before, during and after an attack."""
    played = run(RoutingGame(roads, events=events), Hedge(), _ROUNDS)
    ends = played.data.total_travel_time.sel(round=[_BEFORE, _DURING, _AFTER])
    return played, ends.values[:, 0]


def _close(what: str, value: float, expected: float) -> Check:
    return near(what, value, expected, float(f"{_WITHIN * expected:.2g}"))


def nash_and_optimum(seed: int) -> Evidence:
    """Compare selfish learners on Braess's network with the optimum."""
    roads = EXAMPLES["braess"]()
    selfish, tolled = (_totals(roads, events)[1][-1] for events in ([], [MarginalTolls()]))
    yield Claim(
        "Opening: Nash against the optimum",
        "Drivers who each shorten their own trip take longer in all than they need to.",
        "Hedge on braess for 900 rounds. Its equilibrium takes 552 in all, and its optimum 498.",
        [
            _close("Total time of selfish learners", selfish, 552),
            _close("The same if each pays for the delay to others", tolled, 498),
        ],
    )


def apps(seed: int) -> Evidence:
    """Measure the traffic on a side road against the share of app users."""
    corridor = EXAMPLES["corridor"]()

    def on_side_road(share: float) -> float:
        groups = [Group("signs", 1 - share, avoid={"arterial": 2}), Group("app", share)]
        return float(run(RoutingGame(corridor, groups=groups), Hedge(), [300]).data.flow[0, 0, 1])

    curve = cut_through_curve(city(16), [Group(avoid={"street": 2})], shares=_APP_SHARES)
    through = curve.table["through_distance"].to_numpy()
    yield Claim(
        "Opening: apps and cut-through",
        "The more drivers use an app, the more cut through side streets, until that gains nothing.",
        "Other drivers see side roads as three times as long. Hedge for 300 rounds on corridor, "
        "whose arterial is the side road, and a 16 × 16 city at app shares of 0, ¼, ..., 1.",
        [
            _close("Flow on the side road if 10% have an app", on_side_road(0.1), 0.1 * _TRIPS),
            _close("The same if 90% have", on_side_road(0.9), _equilibrium()[0]),
            at_least("The city's least rise, in vehicle-km", np.diff(through).min(), 100),
        ],
    )
    lines = {"through traffic": through}
    title = "Apps: cut-through (vehicle-km)"
    yield chart(title, 100 * curve.table["app_share"], lines, along="% of drivers with an app")


def sensing(seed: int) -> Evidence:
    """Mislead the drivers of the corridor by a false report, and by phantom cars."""
    roads, usual = EXAMPLES["corridor"](), _equilibrium()[1]
    attacks = {
        "a false report": (FalseReport([1], 20, rounds=_ATTACK), _equilibrium(add=20)),
        "phantom cars": (PhantomTraffic([1], 3000, rounds=_ATTACK), _equilibrium(phantom=3000)),
    }
    checks, lines = [], {}
    for name, (event, (_, misled)) in attacks.items():
        played, (_, during, after) = _totals(roads, [event])
        checks += [_close(f"Total time under {name}", during, misled)]
        checks += [_close("300 rounds after it", after, usual)]
        lines[name] = played.data.total_travel_time[_BEFORE // 2 :]
    yield Claim(
        "Opening: attacks on sensing",
        "False data alone can slow real traffic, and learners recover when it ends.",
        "Hedge on corridor. In rounds 301 to 600 the freeway is reported 20 minutes slower, or "
        "with 3,000 more cars.",
        checks,
    )
    yield chart("Attacks on sensing: total travel time", _ROUNDS[_BEFORE // 2 :], lines)


def _junction(rule: SignalRule = None, noise: float = 0.0) -> Roads:
    """The corridor with a signal at its end, and local trips on its second road."""
    signal = Signal("junction", [[1], [2]], rule=rule, relative_noise=noise)
    delay = BPR([*_FREE_TIME, 0], [*_CAPACITY, np.inf])
    network = Network(["A", "M", "A"], ["B", "B", "M"], delay, signals=[signal])
    return Roads(network, Demand(["A", "M"], ["B", "B"], [_TRIPS, _LOCAL_TRIPS]))


def control(seed: int) -> Evidence:
    """Let a signal learn beside the drivers, and hijack it or falsify its detector."""
    # With all who can on the first road, the best greens are as the fifth roots of t x⁵ / c⁴.
    weights = np.array([_TRIPS, _LOCAL_TRIPS]) * (_FREE_TIME / _CAPACITY**4) ** (1 / 5)
    best = weights[0] / weights.sum()
    fixed, learned, forced = (_equilibrium(_LOCAL_TRIPS, green)[1] for green in (0.5, best, 0.1))
    attacks = ForcedGreen(green=[0.1, 0.9], rounds=_ATTACK), FalseDetectors([1], 0, rounds=_ATTACK)
    (hijacked, (before, during, after)), (_, blind) = (_totals(_junction(), [a]) for a in attacks)
    seeking = run(RoutingGame(_junction(Seeking(), 0.02)), Hedge(), [6000], seed=seed)
    setting = "The corridor with a signal at its end, and 2,000 more trips on its arterial. "
    yield Claim(
        "Both publications: signals that learn",
        "A signal learns its best split while drivers learn, even from its noisy delay alone.",
        f"{setting}It uses Hedge for 300 rounds, or Seeking with 2% noise for 6,000.",
        [
            _close("Total time with a fixed signal", _totals(_junction("fixed"), [])[1][0], fixed),
            _close("With a signal that uses Hedge", before, learned),
            near("The freeway's green by Seeking", seeking.data.final_green[0, 0], best, 0.03),
        ],
    )
    yield Claim(
        "Opening: attacks on control",
        "One hijacked or blinded signal jams the roads, and they recover when the attack ends.",
        f"{setting}In rounds 301 to 600 the freeway gets a tenth of the green, or is not detected.",
        [
            _close("Total time with the signal hijacked", during, forced),
            _close("300 rounds after it", after, learned),
            _close("With the signal blinded", blind[1], forced),
            _close("300 rounds after that", blind[2], learned),
        ],
    )
    time = {"a hijacked signal": hijacked.data.total_travel_time}
    yield chart("Attack on control: total travel time", _ROUNDS, time, log="y", levels=[learned])


EXPERIMENTS = nash_and_optimum, apps, sensing, control
