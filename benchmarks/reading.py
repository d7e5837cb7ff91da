"""Reading Philadelphia against solving it, and a GeoPackage against pyogrio and a CSV file."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import equilearn as el
from benchmarks.harness import best_of, data_folder, print_table


def against_solving(folder="Philadelphia", gap=1e-4):
    path = data_folder() / "tntp" / folder
    el.solve(el.read_roads(data_folder() / "tntp" / "SiouxFalls"), gap=gap)  # compiles
    reading, roads = best_of(3, lambda: el.read_roads(path))
    solving, _ = best_of(1, lambda: el.solve(roads, gap=gap))
    print_table(
        f"Reading against a solve to {gap:g} (the target is a ratio below 1/3)",
        ["Network", "Links", "Pairs", "Read, s", "Solve, s", "Ratio"],
        [
            [
                folder,
                len(roads.network.links),
                len(roads.pairs.trips),
                reading,
                solving,
                reading / solving,
            ]
        ],
    )


def street_grid(side=100, points=5):
    """Return a table of the about 40,000 directed links of a grid in UTM, and their bent lines."""
    import shapely

    random, node = np.random.default_rng(0), np.arange(side * side).reshape(side, side)
    xy = np.c_[np.divmod(node.ravel(), side)] * 200.0 + (590_000, 6_640_000)
    first, second = (
        np.r_[node[:-1].ravel(), node[:, :-1].ravel()],
        np.r_[node[1:].ravel(), node[:, 1:].ravel()],
    )
    paths = np.linspace(xy[first], xy[second], points, axis=1)
    paths[:, 1:-1] += random.uniform(-10, 10, paths[:, 1:-1].shape)
    lines = shapely.linestrings(np.r_[paths, paths[:, ::-1]])
    table = {
        "link_id": np.arange(len(lines)),
        "from": np.r_[first, second] + 1,
        "to": np.r_[second, first] + 1,
        "length_m": shapely.length(lines),
        "speed_kph": random.choice([30.0, 50.0, 70.0], len(lines)),
        "capacity": random.uniform(600, 2000, len(lines)).round(),
        "name": [f"Street {i // side}" for i in range(len(lines))],
        "type": random.choice(["primary", "residential"], len(lines)).astype(object),
    }
    return pd.DataFrame(table), lines


def geopackage(repeats=7):
    """Time each way of reading in turn, in processor time, and keep the best of each."""
    import pyogrio
    import shapely

    (links, lines), trips = street_grid(), {(1, 2): 1.0}
    zones = pd.DataFrame({"zone": range(1, 501), "geometry": shapely.centroid(lines[:15_000:30])})
    cases = {
        "With nodes and lengths": ([], {}),
        "Without lengths": (["length_m"], {}),
        "Only lines, and 500 zones": (["length_m", "from", "to"], {"zones": zones}),
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        links.to_csv(csv := Path(folder, "links.csv"), index=False)
        for label, (dropped, options) in cases.items():
            table, path = links.drop(columns=dropped), Path(folder, f"{len(dropped)}.gpkg")
            columns = [cells.to_numpy() for _, cells in table.items()]
            layer = {"geometry_type": "LineString", "crs": "EPSG:32632"}
            pyogrio.raw.write(path, shapely.to_wkb(lines), columns, list(table), **layer)
            readers = (
                lambda path=path: shapely.from_wkb(pyogrio.raw.read(path)[2]),
                lambda: el.read_roads(csv, trips),
                lambda path=path, options=options: el.read_roads(path, trips, **options),
            )
            own, text, ours = np.min([list(map(_seconds, readers)) for _ in range(repeats)], axis=0)
            rows.append([label, len(links), own, text, ours, ours / (own + text)])
    print_table(
        "Reading a GeoPackage (the target is a ratio below 2)",
        ["Layer", "Links", "pyogrio, s", "As CSV, s", "GeoPackage, s", "Ratio to the sum"],
        rows,
    )


def _seconds(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def main():
    against_solving()
    geopackage()


if __name__ == "__main__":
    main()
