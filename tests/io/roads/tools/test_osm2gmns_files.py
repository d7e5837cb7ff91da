"""The tables that osm2gmns makes of an extract of OpenStreetMap."""

import numpy as np
import pandas as pd
import pytest

import equilearn as el

pytestmark = pytest.mark.tools

LANE_CAPACITY = {"primary": 1700, "secondary": 1500, "tertiary": 1100, "residential": 500}


def converted(extract, folder, modes, filled):
    """Have osm2gmns write its tables, and return its links and the network that is read."""
    osm2gmns = pytest.importorskip("osm2gmns", reason="needs the test-tools extra")
    made = osm2gmns.getNetFromFile(extract, mode_types=modes)
    if filled:
        osm2gmns.fillLinkAttributesWithDefaultValues(made, True, {}, True, {}, True, LANE_CAPACITY)
    osm2gmns.outputNetToCSV(made, str(folder))
    links = pd.read_csv(folder / "link.csv", index_col="link_id")
    ends = links[links["facility_type"] == "primary"].iloc[0][["from_node_id", "to_node_id"]]
    return links, el.read_roads(folder, {tuple(ends): 1}).network


def test_the_capacity_counts_the_lanes_once(extract, tmp_path):
    links, network = converted(extract, tmp_path, "auto", filled=True)
    links = links.loc[network.links]
    stated = links["facility_type"].isin(LANE_CAPACITY).to_numpy()
    expected = links["facility_type"].map(LANE_CAPACITY) * links["lanes"]
    assert links["lanes"][stated].max() > 2
    assert network.delay.capacity[stated].tolist() == expected[stated].tolist()
    minutes = 0.06 * links["length"] / links["free_speed"]
    assert network.delay.free_time == pytest.approx(minutes.to_numpy())
    assert network.link_name.tolist() == links["name"].fillna("").tolist()
    assert network.shapes.counts.tolist() == (links["geometry"].str.count(",") + 1).tolist()


def test_only_the_links_of_cars_are_kept_from_a_network_of_all_modes(extract, tmp_path):
    links, network = converted(extract, tmp_path, ["auto", "bike", "walk", "railway"], filled=False)
    assert {"rail", "tram", "cycleway"} <= set(links["facility_type"])
    assert (
        network.links.tolist() == links.index[links["allowed_uses"].str.contains("auto")].tolist()
    )
    assert np.isfinite(network.delay.capacity).all()
