"""Scenarios of games over boxes."""

import numpy as np
import pytest

from equilearn import InputError
from equilearn.report.summary import summarize
from equilearn.scenarios.scenario import Scenario

COURNOT = {"kind": "cournot", "costs": [0, 0], "intercept": 12, "bounds": [0, 12]}
RADIO = {"kind": "wireless", "bounds": [0, 20], "noise": 1, "bandwidth": 10, "price": 2}
PAIR = {"symmetric": {"links": 2, "cross": 0.01}}


def summary(game, folder=None, **keys):
    place = {"folder": folder} if folder else {}
    return summarize(Scenario({"game": game, "seed": 1, "rounds": 200} | keys, **place).run())


def test_the_wireless_example_learns_the_true_equilibrium():
    found = summarize(Scenario.load("wireless").run())
    assert found["equilibrium"] == pytest.approx([3.064132] * 2, abs=1e-6)
    assert found["mean_gain_equilibrium"] == pytest.approx([3.960396] * 2, abs=1e-6)
    assert found["estimate"] == pytest.approx([3.064132] * 2, abs=0.2)
    assert 0 < found["epsilon"] < 0.01


def test_the_full_judge_of_a_duopoly_with_a_rule_each():
    printed = {"rule": "Algorithm1", "step": {"theta": 0.5}, "growth": 0.002, "amplitude": 0.5}
    found = summary(COURNOT, players=[{"rule": "gradient"}, printed], judge="full", rounds=100_000)
    assert found["estimate"] == pytest.approx([4, 4], abs=0.05)
    assert found["equilibrium"] == pytest.approx([4, 4])
    assert (found["a3"], found["a4"], found["notes"]) == (True, True, [])
    assert found["price_of_anarchy"] == pytest.approx(9 / 8)
    assert sum(found["optimal_prices"]) == pytest.approx(6)
    assert len(found["probing_loss"]) == 2


def test_a_table_without_a_count_takes_the_rest():
    game = {"kind": "quadratic", "centre": [0.2, 0.4, 0.6], "bounds": [0, 1], "coupling": 0.3}
    players = [{"rule": "gradient", "step": 0}, {"count": 1, "rule": "gradient"}]
    found = summary(game, players=players)
    assert found["estimate"] == pytest.approx([0.5, 0.5, 0.6 + 0.15 * 0.4])
    assert found["equilibrium"] == pytest.approx([0.2, 0.4, 0.6])


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ({"gains": {"matrix": "f.csv", "unit": "DB", "rows": "receivers"}}, "0,-20\n-20,0\n"),
        ({"gains": {"matrix": [[1, 0.01], [0.01, 1]], "unit": "linear", "rows": "receivers"}}, ""),
        (
            {
                "layout": {
                    "positions": "f.csv",
                    "loss": "log-distance",
                    "exponent": 2,
                    "at_one_metre": 0,
                }
            },
            "tx_x,tx_y,rx_x,rx_y\n0,0,1,0\n11,0,10,0\n",
        ),
        (
            {"trace": {"readings": "f.csv", "unit": "dB", "links": [[1, 2], [3, 4]]}},
            "src,dst,gain\n1,2,0\n3,4,0\n1,4,-20\n3,2,-20\n",
        ),
    ],
)
def test_every_source_of_gains_can_give_the_papers_game(source, text, tmp_path):
    (tmp_path / "f.csv").write_text(text)
    assert summary(RADIO | source, tmp_path)["equilibrium"] == pytest.approx([3.064132] * 2)


def test_a_sampled_equilibrium_comes_with_its_error():
    found = summary(RADIO | PAIR | {"fading": "rician", "k_factor": 1e-9})
    error = np.array(found["equilibrium_error"])
    assert (np.abs(np.array(found["equilibrium"]) - 3.064132) < 4 * error).all()


def test_states_give_an_estimate_and_an_equilibrium_for_each():
    found = summary(RADIO | {"symmetric": {"links": 1, "cross": 0}, "states": 2}, rounds=100_000)
    assert "equilibrium" not in found
    np.testing.assert_allclose(found["estimate_by_state"], found["equilibrium_by_state"], atol=0.4)


def test_a_judge_that_would_be_slow_is_skipped_with_a_note():
    layout = {"links": 300, "loss": "short-range", "reach": 100}
    found = summary(RADIO | {"layout": layout, "payoff": "goodput"}, rounds=5)
    assert len(found["estimate"]) == 300 and "equilibrium" not in found
    assert 'judge = "full"' in found["notes"][0]


@pytest.mark.parametrize(
    ("game", "players", "words"),
    [
        (RADIO, [], "exactly one of"),
        (RADIO | {"gains": {"matrix": [[1]], "rows": "receivers"}}, [], "'unit' is missing"),
        (RADIO | PAIR | {"k_factor": 3}, [], "go together"),
        (RADIO | {"layout": {"links": 2, "loss": "short-range", "exponent": 3}}, [], "no effect"),
        (COURNOT, [{"rule": "algorithm1"}], "needs step and growth and amplitude"),
        (COURNOT, [{"step": 0.1}], "seeking takes no step"),
        (COURNOT, [{"rule": "seekin"}], "Did you mean 'seeking'"),
        (COURNOT, [{}, {}, {}], "has 2 players"),
        (COURNOT, [{"count": 1}], "has 2 players"),
    ],
)
def test_bad_keys_are_refused_with_the_cause(game, players, words):
    with pytest.raises(InputError, match=words):
        summary(game, players=players)


AIMING = {
    "kind": "wireless",
    "symmetric": {"links": 2, "cross": 0.1},
    "payoff": "sinr-target",
    "power_unit": "dBm",
    "bounds": [-40, 20],
    "noise": 0,
    "fading": "none",
}
ITERATING = {"players": [{"rule": "gradient", "step": 0.5}]}


def test_links_with_sinr_targets_converge_to_the_least_powers():
    found = summary(AIMING | {"target_db": [10, 0]}, judge="full", rounds=1000, **ITERATING)
    # p₀ = 10 (1 + 0.1 p₁) and p₁ = 1 + 0.1 p₀
    least = 10 * np.log10([110 / 9, 20 / 9])
    for key in "estimate", "equilibrium", "least_powers", "social_optimum":
        assert found[key] == pytest.approx(least)
    assert found["sinr_db"] == pytest.approx([10, 0], abs=1e-9)
    assert (found["verdict"], found["notes"]) == ("converged", [])


def test_the_summary_says_when_targets_are_out_of_reach():
    found = summary(AIMING | {"target_db": 12}, **ITERATING)
    assert found["equilibrium"] == [20, 20] and found["least_powers"] is None
    assert "2 of the 2 links" in found["notes"][0] and "infeasible" in found["notes"][1]


def test_the_summary_says_when_fading_puts_feasible_targets_out_of_reach():
    # Rayleigh fading takes 2.5 dB off the mean SINR in dB of a lone link.
    lone = {"symmetric": {"links": 1, "cross": 0}, "fading": "rayleigh", "target_db": 19}
    found = summary(AIMING | lone, **ITERATING)
    assert found["least_powers"] == pytest.approx([19]) and found["equilibrium"] == [20]
    assert "full power is too little" in found["notes"][0]
