"""Which rounds a map shows, and the links' conditions in them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from town import town, troubled_town

import equilearn as el
from equilearn.report.maps.frames import frames_of, slider_rounds
from equilearn.roads.results.effects import Effect


@pytest.fixture(scope="module")
def troubled():
    return troubled_town()


def test_each_round_has_its_own_capacity_and_marks(troubled):
    frames = frames_of(troubled, [9, 10, 19, 20, 30, 40])
    assert frames.capacity[:, 1].tolist() == [2000, 1000, 1000, 2000, 2000, 2000]
    assert frames.effects[1].tolist() == [0, Effect.CHANGED, 0, 0, 0]
    assert frames.effects[4].tolist() == [0, Effect.CLOSED, Effect.CLOSED, 0, Effect.MISREPORTED]
    assert not frames.effects[[0, 3, 5]].any()


@pytest.mark.parametrize("most", [1, 2, 7, 30, 99, 100, 120])
def test_a_short_slider_keeps_the_peak_and_then_the_events(troubled, most):
    rounds = slider_rounds(troubled, most)
    assert rounds == sorted(set(rounds)) and len(rounds) == np.clip(most, 2, 100)
    assert {el.resilience(troubled)["peak_round"], 100} <= set(rounds)
    assert most < 7 or {1, 10, 20, 30, 40} <= set(rounds)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("record", [el.Record(at=[5]), el.Record(keep=["relative_gap"])])
def test_a_peak_that_was_not_recorded_is_shown_as_it_was_played(seed, record):
    game = el.RoutingGame(town(), events=[el.FalseReport(["high"], 9, rounds=(10, 40))], noise=2.0)
    sparse, full = (
        el.play_disturbed(game, el.Hedge(), 60, seed=seed, replicates=2, record=kept)
        for kept in (record, el.Record(every=1))
    )
    peak = el.resilience(sparse)["peak_round"]
    assert peak in slider_rounds(sparse, 2) and peak not in (5, 60)
    shown, played = frames_of(sparse, [peak]), full.data.sel(round=[peak]).mean("replicate")
    assert_allclose(shown.flow, played["flow"])
    assert_allclose(shown.time, played["time"])
    twin = el.play(game.undisturbed(), el.Hedge(), 60, seed=seed, replicates=2)
    assert_allclose(shown.reference, twin.data["flow"].sel(round=[peak]).mean("replicate"))


def test_with_stranded_trips_the_peak_is_a_round_in_which_they_were():
    game = el.RoutingGame(town(), events=[el.Closure(["in"], rounds=(10, 12))])
    assert slider_rounds(el.play_disturbed(game, el.Hedge(), 30), 2)[0] in (10, 11, 12)


def test_a_road_that_opens_later_is_closed_and_then_new():
    bypass = el.NewLink("bypass", "home", "b", free_time=1, capacity=1e6, length=0)
    changes = [el.Change(add=bypass, rounds=(5, None)), el.Change("up", capacity=7, rounds=(5, 6))]
    roads, events = el.schedule_changes(town(), changes)
    frames = frames_of(el.play(el.RoutingGame(roads, events=events), el.Hedge(), 9), [4, 5, 9])
    assert frames.effects[:, 5].tolist() == [Effect.CLOSED, Effect.NEW, Effect.NEW]
    assert frames.effects[:, 3].tolist() == [0, Effect.CHANGED, 0]
    assert frames.capacity[:, 3].tolist() == [2000, 7, 2000]
