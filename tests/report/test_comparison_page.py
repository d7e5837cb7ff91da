"""The page and the difference map of a comparison."""

from pytest import approx
from town import TRIPS, town

import equilearn as el
from equilearn.report.comparison_page import comparison_html
from equilearn.report.maps.scene import scene_of_comparison
from equilearn.roads.results.effects import Effect


def test_the_map_holds_the_removed_the_changed_and_the_new_links():
    bypass = el.NewLink("bypass", "home", "b", free_time=1, capacity=1e6, length=0)
    changes = [el.Change("high", remove=True), el.Change("up", capacity=7), el.Change(add=bypass)]
    comparison = el.compare(town(), changes)
    scene = scene_of_comparison(comparison)
    assert scene.links["label"].tolist() == ["in", "high:ab", "high:ba", "up", "down", "bypass"]
    closed, changed, new = Effect.CLOSED, Effect.CHANGED, Effect.NEW
    assert scene.frames.effects[0].tolist() == [0, closed, closed, changed, 0, new]
    assert scene.change[0] == approx([-TRIPS, -TRIPS, 0, 0, 0, TRIPS])
    assert (scene.frames.capacity[0, 3], scene.lines.counts.tolist()) == (7, [2, 2, 2, 3, 2, 2])
    figure = el.plot_map(comparison)
    assert figure.get_suptitle() == "Change from the base"


def test_the_page_leads_with_hours_and_ends_with_the_gap():
    page = comparison_html(el.compare(town(), el.Change("high", remove=True)))
    hours = TRIPS * (10 - 2 - TRIPS / 1000) / 60
    parts = f"lose {hours:.1f} vehicle-hours", f"<b>+{hours:.1f}</b>", "<canvas", "relative gap"
    assert sorted(parts, key=page.index) == list(parts)
    assert "<b>Lane" not in page and 'role="alert"' not in page


def test_stranded_trips_are_the_only_figure():
    roads = town().changed(demand=el.Demand(["home", "a"], ["b", "b"], [70, 30]))
    page = comparison_html(el.compare(roads, el.Change("in", remove=True)))
    assert '<div class="tiles"><div><b>70</b> trips lose their route</div></div>' in page


def test_the_direction_that_remains_of_a_street_keeps_its_name():
    comparison = el.compare(town(), el.Change("high:ab", remove=True))
    assert "high:ba" in scene_of_comparison(comparison).links["label"].tolist()
