"""The tutorial on a real city runs from its own scenario and commands, and finds what it says."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from command_line import equilearn

PAGE = Path(__file__).parents[1] / "docs" / "tutorials" / "neighbourhood.md"
NUMBER = re.compile(r"[-+]?\d+(?:[,.]\d+)*")


def figures(line):
    return [float(number.replace(",", "")) for number in NUMBER.findall(line)]


def run(line):
    """Run a line of the page, and return what equilearn printed. The packages are installed."""
    program, *arguments = shlex.split(line)
    if program == "python":
        subprocess.run([sys.executable, *arguments], check=True)
    if program != "equilearn":
        return ""
    ran = equilearn(*arguments)
    assert ran.status == 0, ran.err
    return ran.out


@pytest.mark.tools
def test_the_tutorial_prints_what_it_quotes(tmp_path, monkeypatch):
    pytest.importorskip("aequilibrae", reason="needs the test-tools extra")
    monkeypatch.chdir(tmp_path)
    scenario, printed = "", {}
    for kind, block in re.findall(r"^```(\w+)\n(.*?)^```", PAGE.read_text("utf-8"), re.S | re.M):
        if kind == "toml":
            Path("coquimbo.toml").write_text(scenario := scenario + block)
        elif kind == "sh":
            lines = "".join(map(run, block.splitlines())).splitlines()
            printed = {NUMBER.sub("#", line): figures(line) for line in lines}
        else:
            # The last digits depend on the machine, as the solves stop at a gap.
            assert printed[NUMBER.sub("#", block.strip())] == pytest.approx(figures(block), 0.01)
    for name in "city", "neighbourhood", "scheme":
        assert Path("out", name, "report.html").is_file()
    assert pd.read_csv("out/city/curve.csv")["through_distance"].is_monotonic_increasing
