"""Signals in summaries, files, charts and maps, where the flows leave no choice of route."""

import json

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import equilearn as el
from equilearn.report.charts.of_signals import signal_charts
from equilearn.report.maps.scene import scene_of
from equilearn.report.signals import attacked, signals_in_words

#: The trips on the two approaches of each junction. With equal links, the best greens are as these.
TRIPS = np.array([[500, 500], [800, 200], [600, 400], [9, 1], [500, 500], [550, 450], [700, 300]])
NAMES = ["even", "=<b>busy", "c", "quiet", "e", "f", "fixed"]


def junctions():
    """Seven separate junctions, of which number k has the links 2k + 1 and 2k + 2."""
    tails, heads = np.arange(14), 100 + np.arange(14) // 2
    signals = [
        el.Signal(name, [[2 * k + 1], [2 * k + 2]], rule="fixed" if name == "fixed" else None)
        for k, name in enumerate(NAMES)
    ]
    network = el.Network(tails, heads, el.BPR(1, 500), signals=signals)
    return el.Roads(network, el.Demand(tails, heads, TRIPS.ravel()))


@pytest.fixture(scope="module")
def attacks():
    events = [
        el.ForcedGreen(["even"], green=[0.25, 0.75], rounds=(100, 109)),
        el.FalseDetectors([9], factor=0.5, rounds=(105, 119)),
    ]
    game = el.RoutingGame(junctions(), events=events)
    return el.play(game, el.Hedge(), 300, seed=1, record=el.Record(every=5))


@pytest.mark.slow
def test_a_solve_and_a_run_give_the_greens_in_the_summary_the_file_and_words(attacks, tmp_path):
    best = np.r_[(TRIPS.T / TRIPS.sum(axis=1)).T[:-1], [[0.5, 0.5]]]
    for result in el.solve(junctions()), attacks:
        el.write_outputs(result, tmp_path)
        summary = json.loads((tmp_path / "summary.json").read_text())
        assert [signal["name"] for signal in summary["signals"]] == NAMES
        assert np.array([s["green"] for s in summary["signals"]]) == approx(best, abs=1e-3)
        assert max(summary["signal_gap"], summary["relative_gap"]) < 1e-4
        row = pd.read_csv(tmp_path / "greens.csv").iloc[3].tolist()
        assert row == ["'=<b>busy", 2, "[4]", 0.1, 0.5, approx(0.2, abs=1e-3)]
        assert signals_in_words(result) == [
            "6 of 7 signals adapt. Weighted by traffic, signal =<b>busy differs most, with a "
            "green of 80 : 20 percent, against a starting split of 50 : 50."
        ]
        page = (tmp_path / "report.html").read_text("utf-8")
        assert "<td>=&lt;b&gt;busy" in page and "<b>busy" not in page


def test_charts_feature_the_attacked_signals_and_then_the_busiest_changes(attacks):
    overview, *single = signal_charts(attacks)
    names = [chart.name.removeprefix("green at ") for chart in single]
    assert (set(names[:2]), names[2:]) == ({"even", "e"}, ["=<b>busy", "c", "f"])
    forced = single[names.index("even")]
    assert [line.mean[forced.x == 105].item() for line in forced.lines] == approx([25, 75])
    assert [line.mean[-1] for line in overview.lines] == approx([85 / 6, 40], abs=0.1)


def test_the_map_marks_a_signal_while_it_is_attacked_and_has_the_capacity_of_its_green(attacks):
    rounds = [95, 100, 105, 110, 300]
    marked = [np.flatnonzero(row).tolist() for row in attacked(attacks, rounds)]
    assert marked == [[], [0], [0, 4], [4], []]
    scene = scene_of(attacks, rounds)
    assert scene.frames.capacity[:3, 0] == approx([500, 250, 250])
    (pins,) = scene.pins
    kinds = [pins.kinds[kind].label.split()[0] for kind in pins.kind[1]]
    assert kinds == ["attacked", *["adaptive"] * 5, "fixed"]
