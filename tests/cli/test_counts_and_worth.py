"""--counts and --worth, on Braess's network, whose links carry 4, 2, 2, 2 and 4 trips."""

import json

import pandas as pd
import pytest
from command_line import contents, equilearn, refusal, summary_of
from pytest import approx
from road_files import write

COUNTS = "link,count,screenline\n1,4,=<b>river\n2,6,=<b>river\n4,,\n5,46,\n"


@pytest.mark.parametrize("command", ["solve", "learn", "run"])
def test_counts_reach_the_summary_the_tables_and_the_page_beside_their_own_file(tmp_path, command):
    counts = write(tmp_path, counts_csv=COUNTS)
    summary = summary_of(command, "braess", "--counts", counts, "--out", tmp_path)
    fit = summary["counts"]
    assert (fit["counts"], fit["total_count"], fit["worst"]["link"]) == (3, 56, "5")
    table = pd.read_csv(tmp_path / "count_fit.csv")
    assert table["geh"].tolist() == approx([0, 2, 8.4], abs=1e-4)
    (line,) = pd.read_csv(tmp_path / "screenline_fit.csv").itertuples()
    assert (line.screenline, line.flow, line.count) == ("'=<b>river", approx(6, abs=1e-4), 10)
    assert json.loads((tmp_path / "summary.json").read_text())["counts"] == fit
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Flow against count" in page and "<td>=&lt;b&gt;river" in page and "<b>river" not in page
    assert counts.read_text() == COUNTS


def test_the_terminal_says_how_the_counts_fit(tmp_path):
    counts = write(tmp_path, counts_csv="link,n,hour\n1,4,7\n5,46,8\n")
    flags = "--counts", counts, "--count-column", "count=n", "--count-ignore", "hour"
    out = equilearn("solve", "braess", *flags).out
    assert "GEH is under 5 on 1 of 2 counts (50.0%), which falls short of the usual 85%." in out
    assert "on link 5: a flow of 4 for a count of 46 (GEH 8.4)." in out


def test_bad_counts_are_refused_before_the_solve_and_no_input_is_replaced(tmp_path, monkeypatch):
    monkeypatch.setattr("equilearn.scenarios.solving.solve", None)
    unknown, named_as_output = write(tmp_path, a_csv="link,count\n1,4\n9,2\n", count_fit_csv=COUNTS)
    before = contents(tmp_path)
    assert "a.csv, line 3: braess has no link" in refusal("solve", "braess", "--counts", unknown)
    assert "an input" in refusal("solve", "braess", "--counts", named_as_output, "--out", tmp_path)
    assert "on roads" in refusal("run", "rock-paper-scissors", "--counts", unknown)
    assert "need --counts" in refusal("solve", "braess", "--count-ignore", "hour")
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_a_toll_is_worth_most_on_the_link_of_the_paradox(tmp_path):
    # A toll t there leaves it 2 - 2t/13 trips, and the total time rises by 40 for each of them.
    best = summary_of("solve", "braess", "--worth", "--out", tmp_path)["worth"]["toll"][0]
    assert best == {"link": 4, "saving": approx(80 / 13)}
    assert pd.read_csv(tmp_path / "worth.csv")["toll"][3] == approx(80 / 13)
    assert "6.154 on link 4" in equilearn("solve", "braess", "--worth").out
