"""The command tune, on lines of JSON and on other programs."""

import csv
import io
import json
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from equilearn.cli import main
from equilearn.live.seeker import Seeker
from equilearn.live.status import PATIENCE

PYTHON = [sys.executable, "-S", "-c"]


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state.json"


@pytest.fixture
def tune(state, capsys, monkeypatch):
    def call(flags, command=(), stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        status = main(["tune", "--state", str(state), *flags.split(), "--", *command])
        out, err = capsys.readouterr()
        return status, [json.loads(line) for line in out.splitlines()], err

    return call


def test_json_lines_drive_the_same_seeker_as_python_does(tune):
    replies = '{"payoff": 1}\n\n2.5\nnull\n{"payoff": null}\nNaN\n'
    status, lines, _ = tune("--bounds -5 5 --seed 1 --index 2 --start -1", stdin=replies)
    seeker = Seeker((-5, 5), index=2, start=-1, seed=1)
    for line, payoff in zip(lines[:5], [1, 2.5, None, None, None], strict=True):
        assert line["action"] == seeker.ask()
        seeker.tell(payoff)
    assert status == 0
    assert lines[-1] == {
        "status": "done",
        "rounds": 5,
        "failed": 3,
        "infeasible": 0,
        "estimate": seeker.estimate,
        "interval": list(seeker.interval),
        "delay": 0,
        "message": seeker.status,
    }


def test_an_unanswered_action_is_asked_again_on_resuming(tune):
    unanswered = tune("--bounds 0 1", stdin="1\n2\n")[1][-2]
    assert unanswered["round"] == 3
    assert tune("")[1][0] == unanswered


@pytest.mark.parametrize(
    "line", ["fine", '{"reward": 1}', "true", "[1]", '{"payoff": 1, "feasible": "no"}']
)
def test_a_bad_line_is_named_and_loses_nothing(tune, state, line):
    status, _, err = tune("--bounds 0 1", stdin=f"1\n{line}\n")
    assert (status, Seeker.load(state).rounds) == (2, 1)
    assert "Line 2" in err


def test_flags_that_contradict_the_state_are_refused(tune, state):
    assert "--bounds" in tune("--rounds 0")[2]
    tune("--bounds 0 1 --rounds 0")
    before = state.read_text()
    status, _, err = tune("--bounds 0 2")
    assert (status, state.read_text()) == (2, before)
    assert "bounds = [0.0, 1.0]" in err


def test_a_file_that_is_not_a_state_is_left_alone(tune, state):
    state.write_text("my notes")
    assert tune("--bounds 0 1")[0] == 2
    assert state.read_text() == "my notes"


def test_a_command_line_in_one_word_is_not_given_to_a_shell(tune, state):
    status, _, err = tune("--bounds 0 1", ["echo 1; echo 2"])
    assert status == 2 and "No shell" in err and not state.exists()


@pytest.mark.large
def test_a_command_is_tuned_and_two_halves_equal_one_run(tune):
    command = [*PYTHON, "import sys; print('measuring'); print(-(float(sys.argv[1]) + 2) ** 2)"]
    tune("--bounds -5 5 --seed 1 --rounds 50", command)
    status, lines, _ = tune("--bounds -5 5 --seed 1 --rounds 50", command)
    seeker = Seeker((-5, 5), seed=1)
    for _ in range(100):
        seeker.tell(-((seeker.ask() + 2) ** 2))
    assert (status, lines[-1]["rounds"], lines[-1]["estimate"]) == (0, 100, seeker.estimate)
    assert seeker.estimate == pytest.approx(-2, abs=0.2)


@pytest.mark.large
def test_the_action_can_be_placed_among_the_arguments(tune):
    command = [*PYTHON, "import sys; unused = {}; print(sys.argv[1][4:])", "--x={}", "last"]
    line = tune("--bounds 0 1 --rounds 1", command)[1][0]
    assert line["payoff"] == line["action"]


@pytest.mark.large
@pytest.mark.parametrize(
    ("script", "flags", "reason"),
    [
        ("print(1); raise SystemExit(3)", "", "status 3"),
        ("print('no signal')", "", "not a number"),
        ("import time; time.sleep(60)", "--timeout 0.1", "more than 0.1 s"),
    ],
)
def test_a_failing_command_is_a_failed_reading(tune, script, flags, reason):
    status, lines, err = tune(f"--bounds 0 1 --rounds 2 {flags}", [*PYTHON, script])
    assert (status, lines[0]["payoff"], lines[-1]["failed"]) == (3, None, 2)
    assert reason in err.splitlines()[-1]


def test_a_command_that_never_answers_is_given_up_and_can_be_mended(tune):
    status, lines, err = tune("--bounds 0 1", ["false"])
    assert (status, lines[-1]["status"], lines[-1]["rounds"]) == (3, "no readings", PATIENCE)
    assert "ended with status 1" in err.splitlines()[-1]
    status, lines, _ = tune("--rounds 3", ["sh", "-c", "echo $0"])
    assert (status, lines[-1]["rounds"]) == (0, PATIENCE + 3)


@pytest.mark.parametrize(("failures", "rounds"), [(5, 35), (200, 30 + PATIENCE)])
@pytest.mark.parametrize(
    ("reply", "cause"), [("null", "was null"), ('{"feasible": false}', "broke a constraint")]
)
def test_a_run_whose_last_readings_failed_is_not_done(tune, failures, rounds, reply, cause):
    replies = "1\n2\n" * 15 + f"{reply}\n" * failures
    status, lines, err = tune("--bounds 0 1 --seed 1", stdin=replies)
    assert (status, lines[-1]["status"], lines[-1]["rounds"]) == (3, "no readings", rounds)
    assert cause in err.splitlines()[-1]


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.3, 0.95])
def test_random_dropouts_do_not_end_a_run(tune, share):
    draws = np.random.default_rng(1).random(400)
    replies = "".join("null\n" if draw < share else f"{draw}\n" for draw in draws)
    status, lines, _ = tune("--bounds 0 1 --seed 1", stdin=replies)
    assert (status, lines[-1]["status"], lines[-1]["rounds"]) == (0, "done", 400)


def test_a_plant_that_does_not_respond_is_named_last(tune):
    replies = "4.7\n" * 3 + "4.8\n" * 60  # the first probes straddle a step
    status, lines, err = tune("--bounds 1 64 --max-probe 0.4 --seed 1", stdin=replies)
    assert (status, lines[-1]["status"]) == (3, "unresponsive")
    assert "do not respond to the probe" in err.splitlines()[-1]


def test_a_probe_that_only_ever_straddles_one_step_is_unresponsive_too(tune):
    command = ["awk", "BEGIN { print -int(ARGV[1] + 0.5) }"]
    status, lines, _ = tune("--bounds 1 64 --max-probe 0.4 --seed 1 --rounds 100", command)
    assert (status, lines[-1]["status"]) == (3, "unresponsive")


def test_it_stops_within_the_tolerance_and_watches_if_resumed_without_it(tune):
    command = ["awk", "BEGIN { print (ARGV[1] - 3) ^ 2 }"]
    flags = "--bounds 0 10 --seed 1 --minimize --rounds 500 --tolerance 0.5"
    status, lines, err = tune(flags, command)
    low, high = lines[-1]["interval"]
    assert (status, lines[-1]["status"]) == (0, "resting") and "Resting" in err
    assert high - low <= 0.5 and lines[-1]["estimate"] == pytest.approx(3, abs=0.25)
    assert len(tune(flags, command)[1]) == 1
    assert tune("--rounds 1", command)[1][0]["action"] == lines[-1]["estimate"]


def test_named_knobs_drive_the_same_seeker_as_python_does(tune):
    flags = "--knob n=1:64:integer --knob rate=1e-5:1:log --start n=8 --max-probe n=4 --seed 1"
    replies = '1\n{"payoff": 9, "feasible": false}\n'
    lines = tune(flags, stdin=replies)[1][:2] + tune(flags, stdin="3\n")[1]
    options = {"log": ["rate"], "integer": ["n"], "start": {"n": 8}, "max_probe": {"n": 4}}
    seeker = Seeker({"n": (1, 64), "rate": (1e-5, 1)}, seed=1, **options)
    for line, told in zip(lines[:3], [(1,), (9, False), (3,)], strict=True):
        assert line["action"] == seeker.ask() and type(line["action"]["n"]) is int
        seeker.tell(*told)
    assert (lines[-1]["infeasible"], lines[-1]["interval"]["n"]) == (1, [*seeker.interval["n"]])


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ([], "7 0.5"),
        (["--x={x}", "j{n}/{n}"], "--x=0.5 j7/7"),
        (["{n}", "${x} {x} {other} {}"], "7 ${x} 0.5 {other} {}"),
    ],
)
def test_knobs_take_their_places_in_the_command(tune, tmp_path, words, expected):
    command = ["sh", "-c", 'echo "$@" > "$0"; echo 1', str(tmp_path / "words"), *words]
    tune("--knob n=7:7:integer --knob x=0.5:0.5 --rounds 1", command)
    assert (tmp_path / "words").read_text().strip() == expected


@pytest.mark.parametrize(
    ("flags", "words", "message"),
    [
        ("--knob a=0:1 --knob b=0:1", ["{a}"], "no {b}"),
        ("--knob a=0:1 --knob b=0:1", ["{a}", "--b={B}"], "no knob's placeholder"),
        ("--knob a=0:1 --knob b=0:1", ["{}"], "no knob's placeholder"),
        ("--knob a=0:1 --knob a=0:2", [], "twice"),
        ("--knob a=0:1:logg", [], "NAME=LOW:HIGH"),
        ("--knob a=0:x", [], "needs a number"),
        ("--knob a=0:1:log", [], "above 0"),
        ("--knob a=0:1 --bounds 0 1", [], "not both"),
        ("--knob a=0:1 --start b=1", [], "the knobs are a"),
        ("--bounds 0 9 --integer --start 2.5", [], "not a whole number"),
    ],
)
def test_faulty_knobs_are_refused_before_any_file_is_made(tune, tmp_path, flags, words, message):
    status, _, err = tune(f"{flags} --rounds 1", ["echo", *words])
    assert status == 2 and message in err and not list(tmp_path.glob("state*"))


def test_a_state_of_the_first_release_resumes_with_its_command_line(tune, state):
    shutil.copy(Path(__file__).parents[1] / "stored" / "1" / "seeker.json", state)
    saved = json.loads(state.read_text())
    flags = "--bounds {} {} --seed {seed}".format(*saved["settings"]["bounds"], **saved["settings"])
    status, lines, _ = tune(flags, stdin="1\n")
    assert (status, lines[0]["estimate"]) == (0, saved["estimate"][0])
    assert [row["round"] for row in logged(state)] == [str(saved["rounds"] + 1)]


def logged(state):
    return list(csv.DictReader(Path(f"{state}.csv").read_text().splitlines()))


@pytest.mark.parametrize("kept", [0, 1, 2, 3, 20, None])
def test_a_kill_between_the_log_and_the_state_loses_and_doubles_no_round(tune, state, kept):
    log = Path(f"{state}.csv")
    tune("--bounds 0 1", stdin="".join(f"{n}\n" for n in range(1, 13)))
    saved, before = state.read_text(), log.read_text()
    tune("", stdin="99\n")
    state.write_text(saved)
    log.write_text(before + log.read_text().removeprefix(before)[:kept])
    tune("", stdin="13\n14\n")
    rows = [(int(row["round"]), float(row["payoff"])) for row in logged(state)]
    assert rows == [(n, n) for n in range(1, 15)]


def test_the_log_of_another_run_is_kept(tune, state):
    tune("--bounds 0 1", stdin="1\n2\n3\n")
    before = Path(f"{state}.csv").read_text()
    state.unlink()
    assert "state.json.1.csv" in tune("--bounds 0 1", stdin="4\n")[2]
    assert Path(f"{state}.1.csv").read_text() == before and len(logged(state)) == 1


def test_a_command_s_text_stays_text_in_the_log_and_the_report(tune, state, tmp_path):
    tune(f"--bounds 0 1 --rounds 1 --out {tmp_path / 'out'}", ["sh", "-c", "echo '=1,\"<script>'"])
    (row,) = logged(state)
    assert row["fault"].startswith("the command") and '=1,"<script>' in row["fault"]
    assert "&lt;script&gt;" in (tmp_path / "out" / "report.html").read_text()


def test_a_report_can_be_written_again_without_playing(tune, state, tmp_path):
    flags = f"--out {tmp_path / 'out'}"
    last = tune(f"--knob gain=0:1 --no-csv {flags}", stdin="1\n2\n")[1][-1]
    before = state.read_text()
    assert tune(f"--rounds 0 {flags}")[:2] == (0, [last])
    assert last.items() <= json.loads((tmp_path / "out" / "summary.json").read_text()).items()
    assert "<h2>gain</h2>" in (tmp_path / "out" / "report.html").read_text()
    assert state.read_text() == before and not Path(f"{state}.csv").exists()


def launched(state, *words):
    flags = "-m", "equilearn", "tune", "--bounds", "0", "1", "--state", state
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen([sys.executable, *flags, *words], text=True, **pipes)


def assert_ends(process_id):
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(process_id)
        for _ in range(100):
            if process.status() == psutil.STATUS_ZOMBIE:
                return
            psutil.wait_procs([process], timeout=0.05)
        process.kill()
        pytest.fail("A process outlived the command.")


@pytest.mark.slow
def test_a_second_process_is_refused_until_the_first_is_killed(tune, state):
    with launched(state) as first:
        print(1, file=first.stdin, flush=True)
        assert [json.loads(first.stdout.readline())["round"] for _ in range(2)] == [1, 2]
        status, _, err = tune("", stdin="2\n")
        assert status == 2 and "in use" in err
        assert tune("--rounds 0")[0] == 0
        first.kill()
    assert tune("", stdin="2\n")[1][-1]["rounds"] == 2


@pytest.mark.parametrize("end", ["wait", "echo 1"])
def test_a_time_out_ends_a_grandchild_that_holds_the_pipe(tune, tmp_path, end):
    script = f'(trap "" TERM; exec sleep 60) & echo $! > "$0"; {end}'
    command = ["sh", "-c", script, str(tmp_path / "id")]
    assert "more than 0.5 s" in tune("--bounds 0 1 --rounds 1 --timeout 0.5", command)[2]
    assert_ends(int((tmp_path / "id").read_text()))


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_grandchildren_too(state, number):
    with launched(state, "--", "sh", "-c", "sleep 60 & echo $! >&2; wait") as process:
        grandchild = int(process.stderr.readline())
        process.send_signal(number)
        last = json.loads(process.communicate(timeout=30)[0])
    assert (process.returncode, last["status"], last["rounds"]) == (128 + number, "interrupted", 0)
    assert_ends(grandchild)


@pytest.mark.large
def test_five_processes_share_a_channel_while_one_is_killed_and_resumed(tmp_path):
    def launch(index):
        flags = f"tune --bounds 0 20 --start 14 --seed 1 --index {index} --state".split()
        words = [sys.executable, "-m", "equilearn", *flags, tmp_path / f"{index}.json"]
        return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    rng, mean_gains = np.random.default_rng(1), np.where(np.eye(5), 1, 0.01)
    nodes = [launch(index) for index in range(5)]
    try:
        for number in range(1, 3001):
            asked = [json.loads(node.stdout.readline()) for node in nodes]
            if number == 400:
                nodes[2].kill()
                nodes[2].communicate()
                nodes[2] = launch(2)
                assert json.loads(nodes[2].stdout.readline()) == asked[2]
            power = np.array([line["action"] for line in asked])
            heard = rng.exponential(mean_gains) * power
            sinr = heard.diagonal() / (1 + heard.sum(axis=1) - heard.diagonal())
            for node, payoff in zip(nodes, 10 * np.log1p(sinr) - 2 * power, strict=True):
                print(json.dumps({"payoff": payoff}), file=node.stdin, flush=True)
        ends = [json.loads(node.communicate()[0].splitlines()[-1]) for node in nodes]
    finally:
        for node in nodes:
            node.kill()
    assert [(end["status"], end["rounds"]) for end in ends] == [("done", 3000)] * 5
    # The equilibrium of the expected game is 2.957755, and play started 11 above it.
    errors = np.array([end["estimate"] for end in ends]) - 2.957755
    assert np.sqrt(np.mean(errors**2)) < 0.7
