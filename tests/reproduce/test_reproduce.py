"""equilearn reproduce: the real run, and that its checks notice a library gone wrong."""

import json
import math
import re
from dataclasses import replace
from pathlib import Path

import pytest
from command_line import contents, equilearn, refusal, summary_of

import equilearn as el
from equilearn.report.claims import Claim
from equilearn.reproduce import (
    paper_example,
    paper_theorems,
    reproduction,
    slides_exact,
    slides_noisy,
    slides_opening,
)
from equilearn.reproduce.experiments import at_least, at_most, near

PAGE = (Path(__file__).parents[2] / "docs/explanation/publications.md").read_text(encoding="utf-8")
RESULTS = [f"Theorem {k}" for k in range(1, 5)] + ["Proposition 1", "Corollary 1", "Corollary 2"]


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reproduced")
    return summary_of("reproduce", "--out", folder), folder


@pytest.fixture
def only(monkeypatch):
    """Make the command report just these claims, beside a short run."""

    def choose(*claims):
        run = el.play(el.WirelessGame.paper(), el.Algorithm1(0.01, 0.1, 0.9), 5, seed=1)
        experiments = [lambda seed: [run, *claims]]
        monkeypatch.setattr(reproduction, "PUBLICATIONS", {("Title", "Source"): experiments})

    return choose


def claim(value, **more):
    return Claim("<b>Sums</b>", "It is 4.", "Twice 2.", [near("2 + 2", value, 4, 0.5)], **more)


@pytest.mark.large
def test_every_theorem_and_every_line_of_the_summary_is_measured_and_holds(whole):
    summary, _ = whole
    claims = summary["claims"]
    assert summary["status"] == "done" and summary["seconds"] > 0
    assert len({claim["name"] for claim in claims}) == len(claims) >= 16
    assert all(claim["holds"] is True and claim["expected"] for claim in claims)
    covered = {claim["name"].partition(":")[0] for claim in claims}
    assert covered >= {*RESULTS, *(f"Summary {k}" for k in range(1, 6))}
    assert "3.9604" in claims[0]["printed"] and "3.0641" in claims[0]["measured"]


@pytest.mark.large
def test_the_folder_holds_the_summary_the_page_and_the_papers_run(whole):
    summary, folder = whole
    saved = json.loads((folder / "summary.json").read_text())
    assert sorted(saved.pop("files")) == sorted(saved.pop("checksums")) == sorted(contents(folder))
    assert saved == summary
    assert el.Result.load(folder / "result.nc").data.estimate[0, 0, 0] == 13.9604
    page = (folder / "report.html").read_text(encoding="utf-8")
    for title in "Figure 4.2", "Figure 4.3", "oscillate", "true descent", "convex: noisy losses":
        assert re.search(f"<h2>[^<]*{title}", page)
    assert page.count("<tr>") == len(summary["claims"]) + 3
    assert not re.search(r'points=""|\bnan\b|https?:|<script', page)


@pytest.mark.large
@pytest.mark.parametrize(
    ("experiment", "name", "fault", "broken"),
    [
        (paper_example.figures, "Algorithm1", {"amplitude": 0.1}, "Algorithm 1 finds"),
        (paper_theorems.constant_steps, "WirelessGame", {"fading": None}, "Proposition 1"),
        (slides_exact.averages, "Hedge", {"step": 2}, "Summary 1"),
        (slides_exact.descent, "Hedge", {"step": 2}, "A true descent"),
        (slides_exact.mirror_descent, "MirrorDescent", {"step": 0}, "Summary 3"),
        (slides_exact.replicator, "Replicator", {"step": 0.5}, "Summary 2"),
        (slides_noisy.weakly_convex, "Hedge", {"step": 0.1}, "Summary 4"),
        (slides_noisy.kinked, "Hedge", {"step": 0.1}, "Summary 4"),
        (slides_opening.nash_and_optimum, "MarginalTolls", {"rounds": (1, 2)}, "Opening"),
        (slides_opening.apps, "Hedge", {"step": 0}, "Opening"),
        (slides_opening.sensing, "FalseReport", {"add": 10}, "Opening"),
        (slides_opening.sensing, "PhantomTraffic", {"rounds": (301, 900)}, "Opening"),
        (slides_opening.control, "Signal", {"least_green": 0.4}, ("Opening", "Both")),
    ],
)
def test_a_faulty_rule_or_game_fails_its_claims(monkeypatch, experiment, name, fault, broken):
    sound = getattr(el, name)

    def faulty(*arguments, **options):
        if name == "Hedge":
            return sound(**fault)
        return replace(sound(*arguments, **options), **fault)

    faulty.paper = lambda **options: sound.paper(**options | fault)
    monkeypatch.setattr(f"{experiment.__module__}.{name}", faulty)
    found = [c for c in experiment(1) if isinstance(c, Claim) and c.name.startswith(broken)]
    assert found and not any(c.holds for c in found)


def test_a_check_holds_only_within_its_range_and_never_for_nan():
    values = [0.9, 2, 3.1, math.nan]
    assert [near("", v, 2, 1).holds for v in values] == [False, True, False, False]
    assert [at_most("", v, 2).holds for v in values] == [True, True, False, False]
    assert [at_least("", v, 2).holds for v in values] == [False, True, True, False]
    assert not Claim("Unchecked", "", "", []).holds


@pytest.mark.parametrize("value", [5, math.nan])
def test_a_claim_that_fails_exits_with_3_and_is_still_reported(only, tmp_path, value):
    only(claim(4), claim(value))
    summary = summary_of("reproduce", "--out", tmp_path, status=3)
    assert summary["status"] == "failed"
    assert [each["holds"] for each in summary["claims"]] == [True, False]
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "1 of 2 claims hold" in page and page.count(">Fails<") == 1 and "<b>Sums" not in page
    status, out, _ = equilearn("reproduce")
    assert status == 3 and "FAILS" in out and f"2 + 2: {value}, expected 4 ± 0.5" in out


def test_an_erratum_shows_both_values_and_a_second_run_replaces_the_first(only, tmp_path):
    only(claim(4))
    summary_of("reproduce", "--out", tmp_path)
    only(claim(4, printed="It is 5."))
    assert equilearn("reproduce", "--out", tmp_path).out.startswith("corrected")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "Printed:</span> It is 5." in page and "Corrected:</span> It is 4." in page


def test_a_bad_seed_and_a_folder_with_the_users_files_are_refused(tmp_path):
    assert "seed" in refusal("reproduce", "--seed", -1)
    (tmp_path / "report.html").write_text("mine")
    assert "overwritten" in refusal("reproduce", "--out", tmp_path)
    assert contents(tmp_path) == {"report.html": b"mine"}


def test_every_name_on_the_page_of_the_publications_exists():
    tables = PAGE.partition("## The paper, item by item")[2]
    names = set(re.findall("`([^`]+)`", tables)) - {"import equilearn"}
    assert len(names) > 50
    for name in names:
        owner, _, member = name.partition(".")
        found = getattr(el, owner)
        assert not member or member in {*dir(found), *getattr(found, "__annotations__", ())}, name
    assert all(result in tables for result in RESULTS)
