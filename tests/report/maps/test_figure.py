"""Where the links lie on a map, and what `plot_map` draws of them."""

import numpy as np
import pytest
from matplotlib.colors import to_hex
from pytest import approx
from town import PLACES, town, troubled_town

import equilearn as el
from equilearn.report.maps.layout import layout_of
from equilearn.report.maps.scene import scene_of


@pytest.fixture(scope="module")
def troubled():
    return troubled_town()


def layout(roads):
    return layout_of(scene_of(el.solve(roads), []))


def keys(figure):
    return [text.get_text() for legend in figure.legends for text in legend.get_texts()]


@pytest.mark.parametrize("crs", ["EPSG:4326", None, "EPSG:3857", "EPSG:3067"])
def test_a_square_of_ground_is_square_and_to_scale_in_every_system(crs):
    places = PLACES
    if crs not in ("EPSG:4326", None):
        convert = pytest.importorskip("pyproj").Transformer.from_crs(4326, crs, always_xy=True)
        places = {node: convert.transform(*point) for node, point in PLACES.items()}
    placed = layout(town(crs=crs, coordinates=places, shapes=None))
    assert placed.size == approx([1, 1], rel=2e-3)
    assert placed.in_metres and placed.scale == approx(0.02 * 111_200, rel=2e-3)


@pytest.mark.parametrize(("lengths", "metres"), [([1, 4, 4, 3, 5], 4000), ([1, 9, 9, 1, 1], None)])
def test_without_a_system_the_scale_comes_from_lengths_that_agree(lengths, metres):
    places = {"home": (-10, 0), "a": (0, 0), "b": (40, 0), "c": (0, 30)}
    placed = layout(town(crs=None, coordinates=places, shapes=None, length=lengths))
    assert (placed.in_metres, placed.scale) == (bool(metres), approx(metres or 40))


def test_the_map_has_shapes_both_directions_names_and_a_scale_but_no_connector():
    (axes,) = el.plot_map(el.solve(town())).axes
    lines = axes.collections[0].get_segments()
    assert sorted(map(len, lines)) == [2, 2, 2, 3]
    level = [line for line in lines if line[0, 1] == approx(line[-1, 1])]
    east, west = sorted(level, key=lambda line: line[0, 0])
    assert east[0, 1] < 0 < west[0, 1]
    texts = {text.get_text() for text in axes.texts}
    assert texts == {"High Street", "Hämeentie", "Mill <b>Lane</b>", "500 m"}


def test_the_change_at_the_peak_shows_where_traffic_went_and_why(troubled):
    figure = el.plot_map(troubled, "change", round="peak")
    colours = [to_hex(colour) for colour in figure.axes[0].collections[0].get_colors()]
    same, less, more = (to_hex(line.get_color()) for line in figure.legends[0].get_lines())
    assert colours == [same, less, more, more]
    assert {"× closed", "! misreported", "2,000"} <= set(keys(figure))


def test_volume_over_capacity_uses_the_capacity_of_the_round(troubled):
    for t, label in (9, "1–1.2"), (10, "over 1.2"):
        figure = el.plot_map(troubled, "volume_over_capacity", round=t)
        worst = figure.legends[0].get_lines()[keys(figure).index(label)]
        assert to_hex(figure.axes[0].collections[0].get_colors()[-1]) == to_hex(worst.get_color())


def test_a_view_or_a_round_that_the_result_lacks_is_refused(troubled):
    with pytest.raises(el.InputError, match="play_disturbed"):
        el.plot_map(el.solve(town()), "change")
    with pytest.raises(el.InputError, match="has no rounds"):
        el.plot_map(el.solve(town()), round=3)
    with pytest.raises(el.InputError, match=r"round 101 were not recorded.*round 100"):
        el.plot_map(troubled, round=101)


def test_links_at_nodes_that_no_route_may_pass_count_as_connectors():
    ring = np.arange(120)
    tail, head = np.r_[ring, 200, 60], np.r_[np.roll(ring, -1), 0, 201]
    network = el.Network(tail, head, el.BPR(1, 10), no_through=[200, 201])
    scene = scene_of(el.solve(el.Roads(network, el.Demand([200], [201], [5]))), [])
    assert np.flatnonzero(~scene.is_road).tolist() == [120, 121]
