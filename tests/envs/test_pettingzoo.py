import numpy as np
import pytest

import equilearn as el

pettingzoo = pytest.importorskip("pettingzoo")

from gymnasium import spaces  # noqa: E402
from pettingzoo.test import parallel_api_test, parallel_seed_test  # noqa: E402

from equilearn.envs.agent import RuleAgent  # noqa: E402
from equilearn.envs.environment import GameEnv  # noqa: E402


def game_of(example, **changes):
    changes = {f"game.{key}": value for key, value in changes.items()}
    return el.Scenario.load(example).changed(changes).build().game


def episode(env, agents, seed=1):
    states, _ = env.reset(seed=seed)
    while env.agents:
        actions = {name: agents[name].act(states[name]) for name in env.agents}
        assert all(env.action_space(name).contains(actions[name]) for name in actions)
        states, rewards, _, _, infos = env.step(actions)
        for name in actions:
            agents[name].learn(rewards[name], infos[name])
    return np.concatenate([agent.estimate for agent in agents.values()])


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("example", "changes", "options"),
    [
        ("wireless", {"states": 3}, {}),
        ("wireless", {}, {"gradient": True}),
        ("rock-paper-scissors", {"noise": 0.1}, {}),
        ("rock-paper-scissors", {}, {"discrete": True}),
        ("strongly-convex", {}, {}),
        ("false-report", {"routes": "all"}, {"discrete": True}),
    ],
)
def test_games_pass_pettingzoos_own_tests(example, changes, options):
    game = game_of(example, **changes)
    parallel_api_test(GameEnv(game, 120, **options), num_cycles=200)
    parallel_seed_test(lambda: GameEnv(game, 20, **options))


def test_rewards_are_the_entries_of_the_matrix():
    env = GameEnv(el.MatrixGame([[1, 2], [3, 5]]), discrete=True)
    env.reset()
    assert env.step({"player_0": 1, "player_1": 0})[1] == {"player_0": 3, "player_1": -3}
    env = GameEnv(env.game)
    env.reset()
    assert env.step({"player_0": [0.2, 0.2], "player_1": [0, 1]})[1]["player_0"] == 3.5


@pytest.mark.parametrize(
    ("example", "changes", "rule"),
    [
        ("strongly-convex", {}, el.Hedge()),
        ("false-report", {"routes": "all"}, el.Hedge()),
        ("wireless", {}, el.GradientPlay(0.01)),
    ],
)
def test_agents_in_an_environment_repeat_the_compiled_loop(example, changes, rule):
    game = game_of(example, **changes)
    env = GameEnv(game, 150, gradient=rule.feedback == "gradient")
    starts = np.split(game.space.start, game.space.first[1:-1])
    agents = {
        name: RuleAgent(env.action_space(name), rule, index=p, start=starts[p])
        for p, name in enumerate(env.possible_agents)
    }
    expected = el.play(game, rule, 150, seed=1).data["final_estimate"][0]
    np.testing.assert_allclose(episode(env, agents), expected, rtol=1e-9, atol=1e-12)


class Market(pettingzoo.ParallelEnv):
    """Two firms sell at 12 less their output, with a Nash output of 4, and a third picks an arm."""

    possible_agents = "first", "second", "gambler"

    def action_space(self, agent):
        return spaces.Discrete(3, start=5) if agent == "gambler" else spaces.Box(0, 10, (1, 1))

    def reset(self, seed=None, options=None):
        self.agents, self.left, self.rng = self.possible_agents, 3000, np.random.default_rng(seed)
        return dict.fromkeys(self.agents, 0), {}

    def step(self, actions):
        sold = {name: actions[name].item() for name in ("first", "second")}
        rewards = {name: own * (12 - sum(sold.values())) for name, own in sold.items()}
        rewards["gambler"] = self.rng.normal(100 + (actions["gambler"] == 6), 0.5)
        self.left -= 1
        self.agents = self.agents if self.left else ()
        return dict.fromkeys(rewards, 0), rewards, {}, {}, {name: {} for name in rewards}


def test_default_agents_learn_in_a_foreign_environment():
    env = Market()
    agents = {
        name: RuleAgent(env.action_space(name), index=index, seed=1)
        for index, name in enumerate(env.possible_agents)
    }
    np.testing.assert_allclose(episode(env, agents), [4, 4, 0, 1, 0], atol=0.1)


def test_a_reward_that_is_not_finite_is_passed_over():
    agent = RuleAgent(spaces.Discrete(2), seed=1)
    agent.act()
    agent.learn(np.nan)
    assert (agent.rounds, agent.estimate.tolist()) == (0, [0.5, 0.5])


@pytest.mark.parametrize(
    ("action", "said"), [([1, 0], "3 finite"), ([np.nan, 0, 1], "3 finite"), ("rock", "3 finite")]
)
def test_a_bad_action_is_refused(action, said):
    env = GameEnv(game_of("rock-paper-scissors"))
    env.reset()
    with pytest.raises(el.InputError, match=said):
        env.step({"player_0": action, "player_1": [1, 0, 0]})


def test_what_cannot_work_is_refused():
    with pytest.raises(el.InputError, match='routes="all"'):
        GameEnv(game_of("braess"))
    with pytest.raises(el.InputError, match="Call reset"):
        GameEnv(game_of("wireless")).step({})
    with pytest.raises(el.InputError, match="Discrete space or a Box"):
        RuleAgent(spaces.MultiBinary(2))
    agent = RuleAgent(spaces.Box(0, 1, (2,)), el.Hedge())
    agent.act()
    with pytest.raises(el.InputError, match=r"info\['loss'\]"):
        agent.learn(1.0)
