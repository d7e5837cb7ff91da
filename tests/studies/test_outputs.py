import json
import signal
from pathlib import Path

import pytest
from command_line import contents, equilearn, refusal, summary_of

from equilearn.engine.block import Block
from equilearn.engine.errors import InputError
from equilearn.studies.outputs import write_outputs
from equilearn.studies.scenario import Scenario


@pytest.fixture
def earlier(tmp_path):
    summary_of("run", "braess", "--tntp", "--out", tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    return contents(tmp_path)


@pytest.fixture(scope="module")
def result():
    return Scenario.load("rock-paper-scissors").run()


def test_a_new_run_leaves_none_of_the_earlier_runs_files(earlier, result, tmp_path):
    write_outputs(result, tmp_path)
    held = {path.name for path in tmp_path.iterdir()}
    assert held == {"summary.json", "result.nc", "report.html", "notes.txt"}


@pytest.mark.parametrize("fault", [OSError(28, "No space left"), KeyboardInterrupt()])
def test_a_failure_while_writing_leaves_the_earlier_run(fault, earlier, result, tmp_path):
    def fail(path):
        raise fault

    with pytest.raises((InputError, KeyboardInterrupt)):
        write_outputs(result, tmp_path, more={"last.csv": fail})
    assert contents(tmp_path) == earlier
    assert len(list(tmp_path.iterdir())) == len(earlier)


@pytest.mark.parametrize("failing", range(8))
def test_no_step_of_the_swap_mixes_runs_and_a_failed_one_is_undone(
    failing, earlier, result, tmp_path, monkeypatch
):
    move, moves = Path.replace, []

    def watched(source, target):
        if tmp_path in (source.parent, target.parent):
            moves.append(source)
            held = contents(tmp_path)
            assert len({earlier.get(n) == held[n] for n in held if n != "notes.txt"}) <= 1
            if len(moves) == failing + 1:
                raise PermissionError(13, "In use")
        return move(source, target)

    monkeypatch.setattr(Path, "replace", watched)
    with pytest.raises(InputError, match="In use"):
        write_outputs(result, tmp_path)
    assert contents(tmp_path) == earlier


def test_an_interrupted_run_is_kept_beside_the_earlier_one(earlier, tmp_path, monkeypatch):
    advance = Block.advance

    def interrupted(block, first, *rest):
        if first == 1:
            signal.raise_signal(signal.SIGINT)
        advance(block, first, *rest)

    monkeypatch.setattr(Block, "advance", interrupted)
    assert equilearn("run", "braess", "--rounds", 10**9, "--out", tmp_path).status == 130
    assert contents(tmp_path) == earlier
    kept = json.loads((tmp_path / "interrupted/summary.json").read_text())
    assert kept["status"] == "interrupted" and 0 < kept["rounds"] < 10**9


def test_a_users_own_file_is_never_overwritten(tmp_path):
    (tmp_path / "links.csv").write_text("my network")
    assert "links.csv would be overwritten" in refusal("run", "braess", "--out", tmp_path)
    assert "not a writable folder" in refusal("run", "braess", "--out", tmp_path / "links.csv/x")
    assert contents(tmp_path) == {"links.csv": b"my network"}
