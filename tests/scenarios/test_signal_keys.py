"""The `[[signals]]` tables, and the events on signals, in scenarios and on the command line."""

import pytest
from command_line import equilearn, refusal, summary_of
from pytest import approx
from signal_cases import BEST_GREEN

import equilearn as el

ROADS = """rounds = 600
[game]
kind = "roads"
links = [
  { from = "A", to = "B", free_time = 20, capacity = 4000 },
  { from = "M", to = "B", free_time = 30, capacity = 3000 },
  { from = "A", to = "M", free_time = 0, capacity = 1 },
]
trips = [{ from = "A", to = "B", trips = 7000 }, { from = "M", to = "B", trips = 2000 }]
"""
SIGNAL = '[[signals]]\nname = "junction"\nphases = [["1"], ["2"]]\nleast_green = 0.1\n'
EVENT = SIGNAL + "[[events]]\n"
FORCED = EVENT + 'kind = "forced-green"\nsignals = ["junction"]\n'


@pytest.fixture
def scenario(tmp_path):
    def write(text):
        (tmp_path / "s.toml").write_text(ROADS + text)
        return tmp_path / "s.toml"

    return write


@pytest.mark.parametrize("command", ["solve", "run"])
@pytest.mark.parametrize(
    ("text", "green", "total"),
    [
        (SIGNAL + 'rule = "fixed"', 0.5, 312_848.65),
        (SIGNAL + 'rule = "hedge"\nstep = 0.2', BEST_GREEN, 263_881.76),
        ('[[signals]]\nnodes = ["B"]', BEST_GREEN, 263_881.76),
        (SIGNAL + '[[signals]]\nrule = "fixed"', 0.5, 312_848.65),
        (SIGNAL + 'rule = "fixed"\n[[signals]]\nleast_green = 0.2', 0.5, 312_848.65),
        (FORCED + "green = [0.1, 0.9]", 0.1, 429_354.89),
        (FORCED + "phase = 1\nrounds = [50]", 0.9, 1_329_873.21),
        (FORCED + "phase = 1\nrounds = [50, 60]", BEST_GREEN, 263_881.76),
        (EVENT + 'kind = "frozen-signal"', 0.5, 312_848.65),
    ],
)
def test_solving_and_learning_end_at_the_same_split(scenario, command, text, green, total):
    summary = summary_of(command, scenario(text))
    assert summary["total_travel_time"] == approx(total, abs=0.01)
    assert summary["signals"][0]["green"] == approx([green, 1 - green])


def test_a_table_gives_its_rule_the_parameters(scenario):
    file = scenario(SIGNAL + 'rule = "seeking"\nmax_probe = 0.02\nrelative_noise = 0.1')
    (signal,) = el.Scenario.load(file).build().game.roads.network.signals
    assert (signal.rule, signal.relative_noise) == (el.Seeking(0.02), 0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SIGNAL + SIGNAL.replace("junction", "other"), "Link 1 is in two signals"),
        ('[[signals]]\nphases = [["1"], []]', "signals.0: Signal 1: phase 2 is empty"),
        (SIGNAL.replace("0.1", "0.6"), "sum to 1.2, which is above 1"),
        (SIGNAL + 'nodes = "all"', "either phases or nodes"),
        ('[[signals]]\nrule = "hedge"', "give phases"),
        (SIGNAL + 'rule = "fixed"\nstep = 1', "the rule fixed takes no step"),
        (SIGNAL + 'rule = "seeking"\nbandit = true', "takes no bandit"),
        (FORCED, "Give either green"),
        ('[[events]]\nkind = "frozen-signal"', "The network has no signals"),
        (EVENT + 'kind = "frozen-signal"\nrounds = [9]', "cannot apply the lasting frozen signal"),
        (
            EVENT + 'kind = "false-detectors"\nlinks = [1]',
            "cannot apply the lasting false detectors",
        ),
    ],
)
def test_a_fault_gets_one_clear_message(scenario, text, message):
    assert message in refusal("solve", scenario(text))


def test_rank_takes_signals(scenario):
    arguments = "rank", scenario(SIGNAL), "--harm", "signal", "--signal", "junction"
    (row,) = summary_of(*arguments)["ranking"]
    assert (row["signal"], row["total_travel_time"]) == ("junction", approx(1_329_873.21))
    assert "junction      1" in equilearn(*arguments).out


def test_a_green_forced_below_the_least_share_does_not_lower_it(scenario):
    found = summary_of("attack", scenario(FORCED + "green = [0.96, 0.04]"), "--hijack", 1)
    assert found["signals"] == []  # no split within the least shares is worse


def test_another_starting_split_is_not_taken_for_a_retiming(scenario, tmp_path):
    other = scenario(SIGNAL + "green = [0.7, 0.3]").rename(tmp_path / "other.toml")
    assert "add a forced-green event" in equilearn("compare", scenario(SIGNAL), other).out
