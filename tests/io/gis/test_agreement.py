"""Layers whose columns disagree with their lines, and lines that are drawn twice."""

import numpy as np
import pandas as pd
import pytest
from gis_files import DEGREES, MERCATOR, UTM, in_system, line, shapely, write_layer, write_zones
from pytest import approx

import equilearn as el

#: A street that runs east through five nodes, 500 m apart.
STREET = [line((x, 0), (x + 500, 0)) for x in range(0, 2000, 500)]
ROADS = {"speed_kph": 60.0, "capacity": 1000.0, "oneway": "no"}


@pytest.fixture
def read(tmp_path):
    """Return a function that reads a layer, with 1,000 trips from one end of the street on."""

    def reading(lines, cells=None, crs=UTM, **options):
        path = write_layer(tmp_path / "r.gpkg", lines, crs, **ROADS | (cells or {}))
        zones = write_zones(tmp_path / "z.gpkg", (0, 0), (2000, 0))
        return el.read_roads(path, {(1, 2): 1000.0}, zones=zones, **options)

    return reading


def minutes(roads):
    return el.summarize(el.solve(roads))["total_travel_time"] / 1000


#: Two kilometres at 60 km/h, on roads that are loaded to their capacity.
FULL = approx(2 * 1.15, rel=1e-4)


@pytest.mark.parametrize("crs", [UTM, DEGREES])
@pytest.mark.parametrize(
    "ends",
    [
        {"a": [1, 2, 3, 4], "b": [2, 3, 4, 2]},
        {"a": [1, 0, 3, 0], "b": [0, 3, 0, 5]},
        {"a": "Elm Street", "b": "Oak Street"},
    ],
)
def test_a_node_whose_lines_end_far_apart_is_refused(read, crs, ends):
    with pytest.raises(el.InputError, match=r"lines end [\d,]+ m apart.* --ignore a --ignore b"):
        read(STREET, ends, crs)
    assert minutes(read(STREET, ends, crs, ignore=["a", "b"])) == FULL


@pytest.mark.parametrize("seed", range(5))
def test_nodes_are_placed_though_lines_miss_each_other_and_are_drawn_either_way(seed):
    random = np.random.default_rng(seed)
    xy = 500.0 * np.c_[np.divmod(np.arange(30), 6)]
    pairs = np.array([(random.integers(node), node) for node in range(1, len(xy))])
    tips = xy[random.permuted(pairs, axis=1)] + random.uniform(-1, 1, (len(pairs), 2, 2))
    links = pd.DataFrame(pairs, columns=["a", "b"]).assign(**ROADS, geom=shapely.linestrings(tips))
    network = el.read_roads(links, {(1, 2): 1.0}, crs="m").network
    assert network.xy == approx(xy[network.nodes], abs=1)


def test_nodes_may_be_wide_junctions_or_be_confirmed(read):
    ends = {"a": [1, 2], "b": [2, 3]}
    wide = read([line((900, 0), (0, 0)), line((1000, 0), (2000, 0))], ends)
    assert minutes(wide) == approx(1.9 * 1.15, rel=1e-4)
    confirmed = read([STREET[0], STREET[3]], ends, columns={"from": "a", "to": "b"})
    assert minutes(confirmed) == approx(1.15, rel=1e-4)


@pytest.mark.parametrize("crs", [UTM, DEGREES, MERCATOR])
@pytest.mark.parametrize(
    "lengths", [[500, 0, 500, 500], [500, 0.5, 500, 500], [0.5, 500, 0.5, 0.5]]
)
def test_a_length_out_of_proportion_to_its_line_is_refused(read, crs, lengths):
    with pytest.raises(el.InputError, match=r"link 2 has the length .* is 500 m long.*--ignore"):
        read(STREET, {"length": lengths}, crs)
    assert minutes(read(STREET, {"length": lengths}, crs, ignore="length")) == FULL


def test_odd_lengths_stand_if_they_are_confirmed_or_decide_no_time(read):
    odd = {"length": [500, 0, 500, 500]}
    assert minutes(read(STREET, odd, length_unit="m")) == approx(1.5 * 1.15)
    assert minutes(read(STREET, odd | {"time": 0.5})) == FULL
    assert minutes(read(STREET, {"length": [500, 2000, 500, 500]})) == approx(3.5 * 1.15)


@pytest.mark.parametrize(("earlier", "now"), [(MERCATOR, DEGREES), (MERCATOR, UTM), (DEGREES, UTM)])
def test_lengths_from_a_map_are_refused_after_the_layer_is_converted(read, earlier, now):
    with pytest.raises(el.InputError, match=f"measured on the map, and in {earlier}"):
        read(STREET, {"length": shapely.length(in_system(STREET, earlier))}, now)


@pytest.mark.parametrize(
    "copies",
    [
        STREET * 2,
        [line((1000, 0), (500, 0))],
        [line((500, 0.1), (700, 0.2), (1000, 0.1))],
        [line((0, 0), (2000, 0))],
    ],
)
def test_lines_that_are_drawn_twice_count_once(read, copies):
    roads = read([*STREET, *copies])
    assert minutes(roads) == FULL
    assert (~roads.network.connector).sum() == 2 * len(STREET)


def test_lines_on_each_other_are_lanes_if_their_kind_differs_and_else_must_agree(read):
    twice, halved = [line((0, 0), (2000, 0))] * 2, approx(2 * (1 + 0.15 / 16), rel=1e-4)
    assert any("link 2, which lies on link 1" in note for note in read(twice).notes)
    assert minutes(read(twice, {"type": ["general", "express"]})) == halved
    with pytest.raises(el.InputError, match="links 1 and 2 lie on each other"):
        read(twice, {"capacity": [1000, 500]})


def test_two_roads_between_the_same_nodes_are_no_duplicates(read):
    mirrored = [line((0, 0), (1000, side), (2000, 0)) for side in (750, -750)]
    assert minutes(read(mirrored)) == approx(2.5 * (1 + 0.15 / 16), rel=1e-4)
