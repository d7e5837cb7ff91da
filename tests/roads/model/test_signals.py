"""Naming signals, placing them, and keeping them through changes to the network."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from signal_cases import BEST_GREEN, junction, random_roads

import equilearn as el

#: The ends of the two-way links 1 to 4, which join the centre 0 to its east, north, west and south.
ARMS = [0, 1, 2, 0, 0, 3, 4, 0], [1, 0, 0, 2, 3, 0, 0, 4]
PLACES = {0: (0, 0), 1: (1, 0.1), 2: (0.2, 1), 3: (-1, 0), 4: (0, -1)}


def crossing(*signals, **options):
    return el.Network(
        *ARMS, el.BPR(1, 1), links=np.repeat([1, 2, 3, 4], 2), signals=signals, **options
    )


@pytest.mark.parametrize(
    ("phases", "options", "message"),
    [
        ([[1], []], {}, "Signal s: phase 2 is empty"),
        ([], {}, "phases is empty"),
        ([1, 2], {}, "a list of links for each phase"),
        ([[1], [2], [3]], {"least_green": 0.4}, "least shares of its 3 phases sum to 1.2"),
        ([[1], [2]], {"least_green": 0}, "least_green must be above 0"),
        ([[1], [2]], {"least_green": [0.1]}, "one for each of 2 phases"),
        ([[1], [2]], {"green": [0.5, 0.6]}, "sum to 1"),
        ([[1], [2]], {"green": [1]}, "a share for each of the 2 phases"),
        ([[1], [2]], {"green": [0.05, 0.95]}, "below its least share"),
        ([[1], [2]], {"rule": "hedge"}, "rule must be"),
        ([[1], [9]], {}, "no link with the id 9"),
        ([[1]], {}, "Write 1:ab or 1:ba"),
    ],
)
def test_a_faulty_signal_is_refused(phases, options, message):
    with pytest.raises(el.InputError, match=message):
        crossing(el.Signal("s", phases, **options))


def test_signals_share_neither_a_link_nor_a_name():
    with pytest.raises(el.InputError, match="Link 2:ab is in two signals, a and b"):
        crossing(el.Signal("a", [[1], [2]]), el.Signal("b", [["2:ab"], [3]]))
    with pytest.raises(el.InputError, match="Two signals are named a"):
        crossing(el.Signal("a", [[1], [2]]), el.Signal("a", [[3], [4]]))


def test_a_two_way_id_stands_for_the_direction_into_the_junction():
    network = crossing(el.Signal("s", [[1, 3], [2, "4"]]))
    assert network.signal_table.link.tolist() == [1, 2, 5, 6]


def test_opposite_approaches_share_a_phase_where_there_are_coordinates():
    (signal,) = el.signals_at(crossing(coordinates=PLACES))
    assert (signal.name, signal.phases) == ("0", (("1:ba", "3:ba"), ("2:ab", "4:ab")))
    assert len(el.signals_at(crossing(), 0)[0].phases) == 4


@pytest.mark.parametrize(("node", "message"), [(9, "no node 9"), (1, "fewer than two roads")])
def test_a_signal_needs_a_junction(node, message):
    with pytest.raises(el.InputError, match=message):
        el.signals_at(crossing(), [node])


def test_a_link_that_no_red_can_delay_gets_a_warning():
    roads = junction()
    network = roads.network.changed(delay=el.BPR([20, 30, 0], [4000, np.inf, 1]))
    assert "Link 2 has a signal and no limit" in roads.changed(network=network).warnings[0]


def test_the_fingerprint_tells_signals_that_adapt():
    prints = [junction(**o).fingerprint for o in ({}, {"least_green": 0.2}, {"rule": "fixed"})]
    plain = junction().changed(network=junction().network.changed(signals=[]))
    assert len(set(prints)) == 3
    assert prints[2] == plain.fingerprint


@pytest.mark.parametrize("seed", range(3))
def test_removing_a_signals_link_is_like_closing_it(seed):
    roads = random_roads(seed, plain=True)
    link = roads.network.signals[0].phases[0][0]
    removed = el.solve(el.apply_changes(roads, el.Change([link], remove=True)), 1e-12)
    closed = el.solve(roads, 1e-12, groups=[el.Group(barred=[link])])
    assert removed.total_travel_time == approx(closed.total_travel_time, rel=1e-9)
    assert_allclose(removed.data.green, closed.data.green, atol=1e-6)


def test_a_new_link_keeps_the_signal_and_is_said_to_pass_it():
    new = el.Change(add=el.NewLink("slow", "A", "B", free_time=99, capacity=1))
    found = el.compare(junction(), new, 1e-12)
    assert found.scheme.data.green[0] == approx(BEST_GREEN)
    assert "The new link meets signal junction" in found.meta["changes"][-1]


def test_a_comparison_shows_where_signals_begin_to_adapt():
    found = el.compare(junction(rule="fixed"), junction(), 1e-12)
    assert found.benefit == approx(312_848.65 - 263_881.76, abs=0.02)
    assert found.links["status"].tolist() == ["changed", "changed", "same"]
