"""The rounds that a seeker keeps for plots."""

import numpy as np

from equilearn import Seeker


def test_the_rounds_kept_are_true_and_spread_over_the_run_and_its_states():
    seeker, truth = Seeker((1, 100), log=True, seed=1, states=2), []
    for number in range(1, 3001):
        action = seeker.ask(number % 2)
        payoff = np.nan if number % 7 == 0 else -abs(action - 10)
        truth.append([number % 2, payoff, number // 7, action, seeker.estimate, *seeker.interval])
        seeker.tell(payoff)
    kept = seeker.history
    columns = kept.state, kept.payoff, kept.failed, kept.action, kept.estimate, kept.low, kept.high
    expected = np.array(truth)[kept.round.astype(int) - 1]
    np.testing.assert_array_equal(np.column_stack(columns), expected)
    assert np.diff(np.r_[0, kept.round, 3001]).max() < 3000 / 64
    assert 0.35 < kept.state.mean() < 0.65


def test_the_file_stays_small_however_long_the_run(tmp_path):
    seeker = Seeker((0, 1), seed=1)
    for rounds in 255, 1000, 100_000:
        while seeker.rounds < rounds:
            seeker.tell(seeker.ask())
        seeker.save(tmp_path / "state.json")
        assert 128 <= len(seeker.history.round) <= 256
        assert (tmp_path / "state.json").stat().st_size < 32_000
