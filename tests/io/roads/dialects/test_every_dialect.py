"""A random network gives the same flows, whichever dialect it is written in."""

import numpy as np
import pandas as pd
import pytest
from road_files import noted

import equilearn as el

SIDE, ZONES = 4, 4
TOLL_FACTOR = 2.0
#: Who may use a road, as words and as AequilibraE's letters. Nobody may drive on the last.
USES = {"car;truck": "ck", "car": "c", "truck": "k", "walk": "w"}


def random_roads(seed):
    """Return a row for each road of a grid. Each of the first nodes is a zone with two connectors.

    A ring and the connectors are open to all in both directions, so every trip has a route.
    """
    rng = np.random.default_rng(seed)
    node = np.arange(SIDE * SIDE).reshape(SIDE, SIDE) + ZONES + 1
    ring = np.r_[node[0], node[1:, -1], node[-1, -2::-1], node[-2:0:-1, 0]]
    pairs = [*zip(node[:, :-1].flat, node[:, 1:].flat, strict=True)]
    pairs += zip(node[:-1].flat, node[1:].flat, strict=True)
    pairs += [(z + 1, n) for z in range(ZONES) for n in rng.choice(ring, 2, replace=False)]
    ends = rng.permuted(np.array(pairs), axis=1)
    always, count = np.isin(ends, [*ring, *range(1, ZONES + 1)]).all(axis=1), len(ends)
    return (
        pd.DataFrame(
            {
                "id": rng.permutation(count) + 1,
                "a": ends[:, 0],
                "b": ends[:, 1],
                "both": always | (rng.random(count) < 0.4),
                "uses": np.where(always, "car;truck", rng.choice(list(USES), count)),
                "metres": rng.integers(500, 3000, count),
                "kph": rng.choice([30, 50, 80], count),
                "lanes": rng.integers(1, 4, count),
                "lane_capacity": rng.choice([150, 250], count),
                "toll": rng.choice([0, 0, 0.5], count),
            }
        )
        .eval("minutes = metres / kph * 0.06")
        .eval("capacity = lanes * lane_capacity")
    )


def one_way(roads):
    """Give each direction a row, and an id, of its own."""
    back = roads[roads["both"]].rename(columns={"a": "b", "b": "a"})
    return pd.concat([roads, back.assign(id=back["id"] + len(roads))], ignore_index=True)


def table(roads, **columns):
    """Return a frame of columns, each of which is the name of one of the roads' or a value."""
    return pd.DataFrame(
        {h: roads[v] if isinstance(v, str) and v in roads else v for h, v in columns.items()}
    )


def plain(r):
    columns = {"from": "a", "to": "b", "oneway": ~r["both"], "time": "minutes"}
    return table(r, **columns, capacity="capacity", toll="toll", allowed_uses="uses")


def transcad(r):
    """Its one-way roads are drawn backward."""
    by_way = {
        f"{way}_{name}": r[name].where(r["both"] | (way == "BA"))
        for way in ("AB", "BA")
        for name in ("capacity", "toll")
    }
    return table(
        r, From_ID="b", To_ID="a", Dir=r["both"] - 1, Time="minutes", modes="uses", **by_way
    )


def gmns(r):
    ends = {"link_id": "id", "from_node_id": "a", "to_node_id": "b", "directed": ~r["both"]}
    sizes = {"length": "metres", "free_speed": "kph", "lanes": "lanes", "capacity": "lane_capacity"}
    uses = r["uses"].replace("car;truck", "motors")
    return table(r, **ends, **sizes, toll="toll", allowed_uses=uses)


def dtalite(roads):
    r = one_way(roads)
    ends = {"link_id": "id", "from_node_id": "a", "to_node_id": "b", "allowed_use": "uses"}
    delay = {"lanes": "lanes", "capacity": 2 * r["lane_capacity"], "vdf_plf": 0.5}
    return table(r, **ends, **delay, vdf_fftt="minutes", toll_auto="toll", toll_truck="toll")


def matsim(roads):
    r = one_way(roads)
    sizes = {"length": "metres", "freespeed": r["kph"] / 3.6, "capacity": "capacity"}
    return table(
        r, from_node="a", to_node="b", **sizes, permlanes="lanes", modes="uses", toll="toll"
    )


def visum(r):
    systems = r["uses"].str.upper().str.replace("TRUCK", "HGV")
    sizes = {
        "LENGTH": (r["metres"] / 1000).astype(str) + "km",
        "V0PRT": r["kph"].astype(str) + "km/h",
    }
    ends = {"NO": "id", "FROMNODENO": "a", "TONODENO": "b", "TOLL": "toll", "CAPPRT": "capacity"}
    return table(r, **ends, **sizes, TSYSSET=systems, R_TSYSSET=systems.where(r["both"]))


def aequilibrae(r):
    ends = {"link_id": "id", "a_node": "a", "b_node": "b", "direction": 1 - r["both"]}
    by_way = {
        f"{heading}_{way}": r[name].where(r["both"] | (way == "ab"))
        for way in ("ab", "ba")
        for heading, name in (("capacity", "capacity"), ("speed", "kph"), ("toll", "toll"))
    }
    return table(r, **ends, distance="metres", modes=r["uses"].map(USES), **by_way)


def aequilibrae_gmns(roads):
    r, count = one_way(roads), len(roads)
    back = r["id"] > count
    ends = {"link_id": r["id"] - count * back, "from_node_id": "a", "to_node_id": "b"}
    ways = {"directed": 1 - (r["both"] & ~back), "dir_flag": 1 - 2 * back}
    sizes = {"length": r["metres"] / 1000, "free_speed": "kph", "capacity": "capacity"}
    return table(
        r, **ends, **ways, **sizes, lanes="lanes", toll="toll", allowed_uses=r["uses"].map(USES)
    )


def osm2gmns(roads):
    r = one_way(roads)
    ends = {"link_id": "id", "osm_way_id": "id", "from_node_id": "a", "to_node_id": "b"}
    sizes = {"length": "metres", "free_speed": "kph", "lanes": "lanes", "capacity": "capacity"}
    return table(
        r, **ends, directed=1, facility_type="primary", **sizes, toll="toll", allowed_uses="uses"
    )


def osmnx(roads):
    r = one_way(roads)
    tags = {
        "highway": np.where(r["uses"] == "walk", "footway", "primary"),
        "hgv": np.where(r["uses"] == "car", "no", np.where(r["uses"] == "truck", "yes", "")),
        "motor_vehicle": np.where(r["uses"] == "truck", "no", ""),
        "oneway": ~r["both"],
        "reversed": r["id"] > len(roads),
        "maxspeed": "kph",
    }
    return table(
        r,
        u="a",
        v="b",
        key=0,
        osmid=(r["id"] - 1) % len(roads),
        **tags,
        length="metres",
        capacity="capacity",
        toll="toll",
    )


#: For each writer: the words that name its dialect in the notes, its side files, and options.
WRITERS = {
    plain: ("a plain table", {}, {}),
    transcad: ("a plain table", {}, {}),
    gmns: (
        "as GMNS.",
        {
            "config": "long_length,speed\nmeter,kph\n",
            "use_group": 'use_group,uses\nmotors,"car,truck"\n',
        },
        {},
    ),
    dtalite: ("GMNS Plus", {}, {}),
    matsim: ("MATSim", {}, {}),
    visum: ("Visum", {}, {}),
    aequilibrae: ("AequilibraE's link table", {}, {"uses": {"truck": "k"}}),
    aequilibrae_gmns: (
        "AequilibraE's GMNS",
        {"use_definition": "use,mode_id\ncar,c\ntruck,k\nwalk,w\n"},
        {},
    ),
    osm2gmns: ("osm2gmns", {}, {}),
    osmnx: ("OSMnx", {}, {}),
}


def random_demand(seed):
    rng = np.random.default_rng(seed)
    zones = range(1, ZONES + 1)
    return {
        name: {(o, d): rng.uniform(0, most) for o in zones for d in zones if o != d}
        for name, most in (("car", 400), ("truck", 100))
    }


def flows(roads):
    return el.solve(roads, gap=1e-12).links().groupby(["from", "to"])["flow"].sum()


def built_by_hand(roads, demand):
    r = one_way(roads[roads["uses"] != "walk"].assign(id=lambda r: np.arange(len(r))))
    zones = range(1, ZONES + 1)
    delay = el.BPR(r["minutes"], r["capacity"])
    network = el.Network(r["a"], r["b"], delay, links=r["id"], toll=r["toll"], no_through=zones)
    classes = [
        el.Traffic(
            el.Demand(*zip(*trips, strict=True), list(trips.values())),
            name,
            barred=r["id"][~r["uses"].str.contains(name)],
        )
        for name, trips in demand.items()
    ]
    return el.Roads(network, classes, toll_factor=TOLL_FACTOR)


def write_dialect(folder, writer, roads):
    """Write the network's files. GMNS Plus knows its centroids by their ids, and others by type."""
    folder.mkdir()
    writer(roads).to_csv(folder / "link.csv", index=False)
    nodes = pd.DataFrame({"node_id": range(1, ZONES + SIDE * SIDE + 1)})
    nodes["zone_id"] = nodes["node_id"].where(nodes["node_id"] <= ZONES)
    if writer is not dtalite:
        nodes["node_type"] = np.where(nodes["zone_id"].notna(), "centroid", "")
    nodes.to_csv(folder / "node.csv", index=False)
    for name, text in WRITERS[writer][1].items():
        (folder / f"{name}.csv").write_text(text)


@pytest.mark.parametrize("seed", range(4))
def test_every_dialect_gives_the_same_flows(tmp_path, seed):
    roads, demand = random_roads(seed), random_demand(seed)
    expected = flows(built_by_hand(roads, demand))
    for writer, (title, _, options) in WRITERS.items():
        write_dialect(folder := tmp_path / writer.__name__, writer, roads)
        read = el.read_roads(folder, demand, toll_factor=TOLL_FACTOR, **options)
        assert noted(read, title)
        pd.testing.assert_series_equal(flows(read), expected, atol=1e-3, obj=writer.__name__)
