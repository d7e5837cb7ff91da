import copy
import json
import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from equilearn import InputError
from equilearn.live.seeker import Seeker


def hill(top=0.3, noise=0.01, seed=0):
    rng = np.random.default_rng(seed)
    return lambda x: -np.sum((x - top) ** 2) + noise * rng.standard_normal()


def run(seeker, payoff, rounds, readings=None):
    """The actions played. `readings` replaces the payoff of some rounds."""
    actions = []
    for _ in range(rounds):
        actions.append(seeker.ask())
        seeker.tell((readings or {}).get(seeker.rounds, payoff(actions[-1])))
    return np.array(actions)


def test_an_optimum_beyond_the_bounds_ends_on_the_bound():
    seeker = Seeker((0, 1), start=1, seed=1)
    assert seeker.estimate == 1
    actions = run(seeker, hill(2, noise=0), 500)
    assert actions.min() >= 0 and actions.max() <= 1
    assert seeker.estimate > 0.99


def test_equal_bounds_pin_a_value():
    seeker = Seeker([(0.1, 0.1), (0, 1)], seed=1)
    assert (run(seeker, hill(), 1000)[:, 0] == 0.1).all()
    assert seeker.estimate == pytest.approx([0.1, 0.3], abs=0.01)


@pytest.mark.parametrize("scale", [1e-200, 1e-12, 1e6, 1e200])
def test_the_path_does_not_depend_on_the_unit_of_payoff(scale):
    payoff = hill()
    scaled = run(Seeker((0, 1), seed=1), lambda x: scale * payoff(x), 1000)
    assert scaled == pytest.approx(run(Seeker((0, 1), seed=1), hill(), 1000), abs=1e-9)


@given(st.lists(st.floats(), min_size=1, max_size=30), st.sampled_from([False, 30]))
def test_no_readings_can_send_it_out_of_bounds_or_spoil_its_state(readings, track):
    seeker = Seeker((-0.1, 0.3), seed=1, track=track)
    actions = run(seeker, lambda _: readings[seeker.rounds % len(readings)], 300)
    assert actions.min() >= -0.1 and actions.max() <= 0.3
    assert -0.1 <= seeker.estimate <= 0.3
    json.dumps(seeker.__getstate__(), allow_nan=False)


@pytest.mark.parametrize("wild", [1e3, -1e9, 1e308])
@pytest.mark.parametrize("rounds", [[0], [1], [0, 1, 2], [2, 5], [9], [12], [500], [990]])
def test_wild_readings_do_not_wreck_the_estimate(rounds, wild):
    seeker = Seeker((0, 1), start=0.8, seed=1)
    run(seeker, hill(), 1000, dict.fromkeys(rounds, wild))
    assert seeker.estimate == pytest.approx(0.3, abs=0.01)


@pytest.mark.parametrize("rounds", [range(25), range(300, 320), range(0, 1000, 50)])
def test_it_survives_bursts_of_garbage_and_recurring_glitches(rounds):
    garbage = dict(zip(rounds, np.random.default_rng(2).uniform(1e8, 1e9, 25), strict=False))
    seeker = Seeker((0, 1), start=0.8, seed=1)
    run(seeker, hill(), 1000, garbage)
    assert seeker.estimate == pytest.approx(0.3, abs=0.01)


def test_a_lasting_change_of_scale_is_not_taken_for_glitches():
    seeker, later = Seeker((0, 1), seed=1, track=True), hill(0.7)
    run(seeker, hill(), 500)
    run(seeker, lambda x: 1e12 * later(x), 1000)
    assert seeker.estimate == pytest.approx(0.7, abs=0.02)


@pytest.mark.parametrize("failure", [math.nan, math.inf, None])
def test_scattered_failures_are_counted_and_skipped(failure):
    seeker = Seeker((0, 1), start=0.8, seed=1)
    run(seeker, hill(), 1500, dict.fromkeys(range(0, 1500, 3), failure))
    assert (seeker.rounds, seeker.failed) == (1500, 500)
    assert seeker.estimate == pytest.approx(0.3, abs=0.01)


def test_each_ask_takes_one_tell():
    seeker = Seeker((0, 1))
    assert seeker.ask() == seeker.ask()
    with pytest.raises(InputError, match="one number"):
        seeker.tell("1.0")
    seeker.tell(np.float32(1))
    with pytest.raises(InputError, match="Call ask"):
        seeker.tell(1.0)
    assert seeker.rounds == 1


@pytest.mark.parametrize("start", [0.0, 0.9, 1.0])
@pytest.mark.parametrize("caps", [{"max_probe": 0.03}, {"max_change": 0.02}])
def test_caps_hold_from_the_start_on(caps, start):
    seeker, payoff, last = Seeker((0, 1), start=start, seed=1, **caps), hill(noise=0.001), start
    for _ in range(3000):
        action = seeker.ask()
        assert abs(action - seeker.estimate) <= caps.get("max_probe", 1) + 1e-15
        assert abs(action - last) <= caps.get("max_change", 1)
        seeker.tell(payoff(last := action))
    assert seeker.estimate == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("noise", [0, 0.01])
def test_tracking_recovers_as_fast_late_as_early(noise):
    def recovery(jump):
        seeker, payoff = Seeker((0, 1), seed=1, track=True), hill(0.7, noise)
        run(seeker, hill(0.3, noise), jump)
        while abs(seeker.estimate - 0.7) > 0.04 and seeker.rounds < jump + 1000:
            run(seeker, payoff, 1)
        return seeker.rounds - jump

    assert recovery(5000) <= 1.2 * recovery(500) < 400


def test_each_state_has_its_own_estimate():
    seeker, tops = Seeker((0, 1), seed=1, states=3), np.array([0.2, 0.5, 0.8])
    for state in np.random.default_rng(1).integers(3, size=3000):
        seeker.tell(100 * state - (seeker.ask(state) - tops[state]) ** 2)
    assert seeker.estimates == pytest.approx(tops, abs=0.002)
    with pytest.raises(InputError, match="at most 2"):
        seeker.ask(3)


def test_devices_need_not_start_together_or_count_rounds_alike():
    costs, periods, first_ticks = np.array([10, 12, 14]), [1, 2, 3], [0, 1000, 37]
    seekers = [Seeker((0, 50), index=index, seed=1) for index in range(3)]
    quantity, rng = np.full(3, 25.0), np.random.default_rng(1)
    for tick in range(30_000):
        due = [j for j in range(3) if tick >= first_ticks[j] and tick % periods[j] == 0]
        quantity[due] = [seekers[j].ask() for j in due]
        price = 100 + rng.standard_normal() - quantity.sum()
        for j in due:
            seekers[j].tell(quantity[j] * (price - costs[j]))
    assert [seeker.estimate for seeker in seekers] == pytest.approx(34 - costs, abs=0.5)


@pytest.mark.parametrize("pending", [False, True])
@pytest.mark.parametrize("stop", [0, 5, 50])
@pytest.mark.parametrize(
    "options",
    [
        {"bounds": (0, 1)},
        {"bounds": [(0, 1), (-1, 2)], "max_change": [0.1, 0.2], "track": True},
        {"bounds": (0, 1), "max_probe": 0.1, "track": 50, "frequencies": 1.1, "states": 2},
    ],
)
def test_it_resumes_exactly(tmp_path, options, stop, pending):
    seeker = Seeker(index=3, **options)
    run(seeker, hill(), stop, {2: math.nan})
    if pending:
        seeker.ask()
    seeker.save(tmp_path / "state.json")
    others = Seeker.load(tmp_path / "state.json"), copy.deepcopy(seeker)
    expected = run(seeker, hill(), 50)
    for other in others:
        assert (run(other, hill(), 50) == expected).all()
        assert other.__getstate__() == seeker.__getstate__()


@pytest.mark.large
def test_a_new_process_can_answer_a_pending_ask(tmp_path):
    seeker, path = Seeker((0, 1), seed=1), tmp_path / "state.json"
    run(seeker, math.cos, 50)
    action = seeker.ask()
    seeker.save(path)
    script = f"""
import math, sys
from equilearn.live.seeker import Seeker
seeker = Seeker.load(sys.argv[1])
seeker.tell(math.cos({action!r}))
for _ in range(49):
    seeker.tell(math.cos(seeker.ask()))
seeker.save(sys.argv[1])
"""
    subprocess.run([sys.executable, "-c", script, path], check=True)
    run(seeker, math.cos, 50)
    assert Seeker.load(path).__getstate__() == seeker.__getstate__()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "Upgrade"),
        ({"rounds": "many"}, "at rounds"),
        ({"memory": []}, "memory does not fit"),
        ({"action": [7.0]}, "action does not fit"),
        ({"estimate": [math.nan]}, "finite"),
        ({"state": 4}, "at most 0"),
        ({"colour": 1}, "at colour"),
    ],
)
def test_a_damaged_file_is_refused_by_name(tmp_path, change, message):
    path = tmp_path / "state.json"
    Seeker((0, 1)).save(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=f"state.json.*{message}"):
        Seeker.load(path)


def test_a_missing_or_cut_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="Cannot read"):
        Seeker.load(tmp_path / "state.json")
    (tmp_path / "state.json").write_text('{"format": 1, "sett')
    with pytest.raises(InputError, match="not whole JSON"):
        Seeker.load(tmp_path / "state.json")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bounds": (1, 0)}, "low before the high"),
        ({"bounds": (0, math.inf)}, "finite"),
        ({"bounds": 5}, "low, high"),
        ({"bounds": ("a", "b")}, "numbers"),
        ({"start": 2}, "outside"),
        ({"index": -1}, "index"),
        ({"frequencies": math.pi}, "stand still"),
        ({"states": 2, "max_change": 0.1}, "each state"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Seeker(**{"bounds": (0, 1)} | options)
