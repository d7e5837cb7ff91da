import numpy as np
import pytest
from numba import njit
from scipy import optimize, special, stats

from equilearn import BoxGame, InputError, Record, play
from equilearn.analysis.boxes.judge import BoxJudge, NoEquilibriumError, estimate_by_state
from equilearn.games.cournot import CournotGame
from equilearn.games.quadratic import QuadraticGame
from equilearn.games.wireless.channel import Channel
from equilearn.games.wireless.fading import Rician
from equilearn.games.wireless.game import WirelessGame
from equilearn.games.wireless.path_loss import ShortRange, channel_from_positions, scattered_links
from equilearn.rules.box.algorithm1 import Algorithm1
from equilearn.rules.box.seeking.rule import Seeking

PAPER = WirelessGame.paper()


def within_error(point, truth):
    return (np.abs(point.action - truth) <= 4 * point.error).all()


@pytest.mark.parametrize(
    ("links", "cross", "true", "frozen"),
    [
        (1, 0.0, 3.102159, 4),
        (2, 0.01, 3.064132, 3.960396),
        (5, 0.01, 2.957755, 3.846154),
        (20, 0.01, 2.547462, 3.361345),
        (20, 0.03, 1.949448, 2.547771),
    ],
)
def test_the_table_of_equilibria(links, cross, true, frozen):
    judge = BoxJudge(WirelessGame.paper(links, cross))
    nash, papers = judge.equilibrium(), judge.mean_gain_equilibrium()
    assert nash.action == pytest.approx([true] * links, abs=1e-6)
    assert papers.action == pytest.approx([frozen] * links, abs=1e-6)
    assert (nash.method, papers.method) == ("integral", "gains frozen at their means")
    assert nash.epsilon < 1e-12 and not nash.error.any()


def test_the_papers_point_is_only_an_epsilon_equilibrium():
    judge = BoxJudge(PAPER)
    assert judge.equilibrium().payoffs == pytest.approx([5.387766] * 2, abs=1e-6)
    assert judge.payoffs(4 / 1.01) == pytest.approx([5.171452] * 2, abs=1e-6)
    assert judge.best_response(4 / 1.01) == pytest.approx([3.053256] * 2, abs=1e-6)
    assert judge.epsilon(4 / 1.01) == pytest.approx(0.165451, abs=1e-6)


def test_the_equilibrium_in_dbm_is_the_same_power():
    game = WirelessGame.paper(bounds=(-30, 13), noise=0, power_unit="dBm")
    assert 10 ** (BoxJudge(game).equilibrium().action / 10) == pytest.approx([3.064132] * 2)


def test_a_thousand_unfaded_links_each_fill_water_to_their_price():
    channel = channel_from_positions(*scattered_links(1000, 4500), ShortRange(), reach=300)
    game = WirelessGame(channel, (0, 1e4), noise=10**-10.2, price=0.01)
    powers, gains = BoxJudge(game).mean_gain_equilibrium().action, channel.matrix()
    own = gains.diagonal()
    floor = (10**-10.2 + (gains - np.diag(own)) @ powers) / own
    assert powers == pytest.approx(np.maximum(100 - floor, 0), abs=1e-5)
    assert 0 < (powers == 0).sum() < 900


def test_cournot_equilibria_inside_and_on_a_bound():
    for costs, top, holds in ([10, 12, 14, 16, 18], 170 / 6, True), ([10, 12, 14, 16, 40], 30.4, 0):
        judge = BoxJudge(CournotGame(costs, (0, 50), noise=10))
        assert judge.equilibrium().action == pytest.approx(np.maximum(top - np.array(costs), 0))
        assert judge.assumptions().a3 == holds


def test_bounds_far_wider_than_the_play_cost_no_precision():
    nash = BoxJudge(CournotGame([10, 12], (0, 1e9))).equilibrium()
    assert nash.action == pytest.approx([92 / 3, 86 / 3], abs=1e-6)


def test_a4_holds_for_a_duopoly_and_not_for_three_firms():
    for firms, margin in (2, 1), (3, 0), (5, -2):
        found = BoxJudge(CournotGame([1] * firms, (0, 100))).assumptions()
        assert found.dominance == pytest.approx([margin] * firms)
        assert found.a4 == (margin > 0)
    judge = BoxJudge(PAPER)
    assert judge.assumptions().a3 and judge.assumptions().a4 and not judge.assumptions(3.96).a3


def test_a_duopolys_optimum_anarchy_and_prices():
    judge = BoxJudge(CournotGame([0, 0], (0, 12), intercept=12))
    assert judge.optimum().welfare == pytest.approx(36)
    assert judge.price_of_anarchy() == pytest.approx(36 / 32)
    assert judge.optimal_prices([3, 3]) == pytest.approx([3, 3])


@pytest.mark.parametrize("unit", ["linear", "dBm"])
def test_the_optimal_prices_move_the_equilibrium_to_the_optimum(unit):
    gains = [[1, 0.3, 0.02], [0.1, 2, 0.2], [0.05, 0.1, 1.5]]
    channel = Channel.from_matrix(gains, unit="linear", rows="receivers")
    keys = {"bounds": (0, 10), "noise": 1, "bandwidth": 10, "power_unit": unit}
    judge = BoxJudge(WirelessGame(channel, price=2, **keys))
    best = judge.optimum()
    other = optimize.differential_evolution(lambda a: -judge.payoffs(a).sum(), [(0, 10)] * 3, rng=1)
    assert best.welfare == pytest.approx(-other.fun) and best.epsilon > 0.01
    steered = BoxJudge(WirelessGame(channel, price=judge.optimal_prices(), **keys))
    assert steered.equilibrium().action == pytest.approx(best.action, abs=1e-5)


def test_no_price_holds_a_player_where_its_payoff_is_convex():
    game = BoxGame(lambda a, rng: [a[0] ** 2, -3 * (a[0] - 0.3) ** 2 - a[1] ** 2], 2, (0, 1))
    judge = BoxJudge(game)
    assert judge.optimum().action == pytest.approx([0.45, 0], abs=1e-4)
    assert judge.optimal_prices() is None
    assert judge.price_of_anarchy() is None  # the equilibrium's welfare is negative


def test_without_a_price_full_power_is_the_equilibrium_and_far_from_the_optimum():
    rng, rates = np.random.default_rng(1), []
    for _ in range(40):
        channel = Channel.from_matrix(
            rng.exponential(size=(10, 10)), unit="linear", rows="receivers"
        )
        judge = BoxJudge(
            WirelessGame(channel, (0, 1), noise=1, bandwidth=1 / np.log(2), fading=None)
        )
        nash = judge.equilibrium()
        assert (nash.action == 1).all()
        rates.append([nash.welfare, judge.optimum(8).welfare])
    mean, error = np.mean(rates, axis=0), stats.sem(rates)
    assert abs(mean[0] - 1.43) < 3 * error[0]
    assert mean[1] > 2.828 - 3 * error[1]  # what WMMSE reaches


@pytest.mark.slow
def test_sampled_error_bars_have_the_size_of_the_errors():
    points = [BoxJudge(PAPER, samples=1024, seed=seed).equilibrium() for seed in range(30)]
    scores = np.ravel([(point.action - 3.064132) / point.error for point in points])
    assert abs(scores.mean()) < 0.4 and 0.75 < scores.std() < 1.3
    assert points[0].method == "common random numbers"


def test_rician_fading_matches_a_quadrature():
    rice = stats.rice(np.sqrt(6), scale=np.sqrt(1 / 8))
    truth = optimize.brentq(lambda p: rice.expect(lambda h: 10 * h**2 / (1 + p * h**2)) - 2, 1, 5)
    nash = BoxJudge(WirelessGame.paper(1, fading=Rician(3))).equilibrium()
    assert within_error(nash, truth) and nash.error < 0.01


def test_simulated_packets_match_a_quadrature():
    def loss(power):
        chance = stats.expon.expect(lambda g: (1 - special.erfc(np.sqrt(power * g)) / 2) ** 20)
        return 0.5 * power - 10 * chance

    truth = optimize.minimize_scalar(loss, bounds=(2, 20)).x
    nash = BoxJudge(WirelessGame.paper(1, payoff="goodput", price=0.5, bits=20)).equilibrium()
    assert within_error(nash, truth) and nash.error < 0.1


@pytest.mark.slow
def test_with_states_the_judge_and_the_seeker_find_a_power_for_each():
    def best(low, high):
        def slope(p):
            return stats.expon.expect(lambda g: 10 * g / (1 + p * g) - 2, lb=low, ub=high)

        return optimize.brentq(slope, 0, 5)

    game, truth = WirelessGame.paper(1, states=2), [best(0, np.log(2)), best(np.log(2), np.inf)]
    nash = BoxJudge(game).equilibrium()
    assert within_error(nash, [truth]) and nash.error.max() < 0.03
    learned = estimate_by_state(play(game, Seeking(), 50_000, replicates=8, seed=1), 2)
    assert learned[0] == pytest.approx(truth, abs=0.25)


def test_sampling_a_trace_visits_every_frame():
    gains = [[1, 0.1, 2, 0.2], [3, 0.5, 0.5, 0.0]]
    trace = Channel.from_pairs([0, 1, 1, 0], [0, 0, 1, 1], gains, unit="linear", hold=7)
    game = WirelessGame(trace, (0, 20), noise=1, bandwidth=10, price=2)
    assert within_error(
        BoxJudge(game, samples=8192).equilibrium(), BoxJudge(game).equilibrium().action
    )


def test_a_users_noisy_function_is_judged():
    game = BoxGame(lambda q, rng: q * (12 + rng.normal() - q.sum()), 2, (0, 10))
    nash = BoxJudge(game, samples=256).equilibrium()
    assert within_error(nash, 4) and nash.error == pytest.approx([1 / 3 / 16] * 2, rel=0.35)


def test_a_lottery_is_judged():
    game = BoxGame(lambda a, rng: [float(rng.random() < 0.9 - 1.5 * (a[0] - 0.3) ** 2)], 1, (0, 1))
    nash = BoxJudge(game).equilibrium()
    assert within_error(nash, 0.3) and 0 < nash.error < 0.03


@pytest.mark.slow
def test_a_lottery_with_a_price_is_judged_within_its_error():
    @njit
    def payoff(a, rng):
        return (rng.random(3) < a / (a + 0.2 + 0.1 * (a.sum() - a))) - 0.5 * a

    truth = optimize.brentq(lambda a: (0.2 + 0.2 * a) / (1.2 * a + 0.2) ** 2 - 0.5, 0, 1)
    for seed in range(4):
        nash = BoxJudge(
            BoxGame(payoff, 3, (0, 1), start=0.9), samples=8192, seed=seed
        ).equilibrium()
        assert within_error(nash, truth) and nash.error.max() < 0.1


def test_vector_actions_without_bounds_are_judged():
    def payoff(a, rng):
        return [-((a[0] - a[2]) ** 2) - (a[1] - a[0] - 1) ** 2, -((a[2] - 7 - a[1] / 4) ** 2)]

    nash = BoxJudge(BoxGame(payoff, 2, (-np.inf, np.inf), start=0, sizes=[2, 1])).equilibrium()
    assert nash.action == pytest.approx([29 / 3, 32 / 3, 29 / 3], abs=1e-6)


def test_a_local_peak_is_not_taken_for_an_equilibrium():
    def peaks(a, rng):
        return np.exp(-200 * (a - 0.2) ** 2) + 2 * np.exp(-200 * (a - 0.8) ** 2)

    judge = BoxJudge(BoxGame(peaks, 1, (0, 1), start=0.2))
    assert judge.epsilon(0.2) == pytest.approx(1)
    assert judge.equilibrium().action == pytest.approx([0.8])


def test_a_game_without_an_equilibrium_says_so():
    chase = BoxGame(lambda a, rng: np.array([1, -1]) * (a[0] - a[1]) ** 2, 2, (0, 1))
    with pytest.raises(NoEquilibriumError):
        BoxJudge(chase).equilibrium()


def test_probing_costs_half_the_curvature_times_the_squared_amplitude():
    game = QuadraticGame([0.5, 0.5], (0, 1), curvature=[1, 3], spillover=5)
    result = play(game, Algorithm1(0.1, 1e-6, (0.2, 0.1), (1, 1.7)), 500, record=Record(every=1))
    assert BoxJudge(game).probing_loss(result) == pytest.approx([0.02, 0.015], rel=0.01)
    with pytest.raises(InputError, match="last 500 rounds"):
        BoxJudge(game).probing_loss(play(game, Seeking(), 5000))


@pytest.mark.parametrize(
    ("action", "words"), [([1, 2, 3], "2 finite"), (np.nan, "finite"), (21, "outside")]
)
def test_a_bad_action_is_refused(action, words):
    with pytest.raises(InputError, match=words):
        BoxJudge(PAPER).epsilon(action)
