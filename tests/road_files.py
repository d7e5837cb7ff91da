"""Small files for the tests of the readers."""

from equilearn.io.roads.read import read_roads

NET = """<NUMBER OF ZONES> 2
<NUMBER OF NODES> 4
<FIRST THRU NODE> 3
<NUMBER OF LINKS> 4
<END OF METADATA>
~ from to capacity length time b power speed toll type ;
\t1\t3\t4000\t10\t12.5\t0.15\t4\t60\t0\t1\t;
\t3\t2\t4000\t10\t7.5\t0.15\t4\t60\t25\t1\t;
\t1\t4\t3000\t15\t15\t0.5\t2\t60\t0\t2\t;
\t4\t2\t3000\t15\t0\t0\t0\t60\t0\t2\t;
"""
TRIPS = """<NUMBER OF ZONES> 2
<TOTAL OD FLOW> 7010.5
<END OF METADATA>

Origin 1
    1 : 10.0;    2 : 7000.5;
Origin 2
"""
LINKS = """link_id,from,to,free_flow_time,capacity,b
a,7,110,1.5,1800,0.15
b,110,900,2.25,1200.5,0.2
c,900,7,0,900,0.15
"""
DEMAND = """origin,destination,trips
7,110,1200.5
7,900,30.25
900,110,15000
"""
SQUARE = """zone,7,110,900
7,0,1200.5,30.25
110,0,0,0
900,0,15000,0
"""


def write(folder, **files):
    """Write each text under its keyword, whose last underscore stands for a dot."""
    paths = [folder / ".".join(name.rsplit("_", 1)) for name in files]
    for path, text in zip(paths, files.values(), strict=True):
        path.write_bytes(text.encode() if isinstance(text, str) else text)
    return paths[0] if len(paths) == 1 else paths


def ends(roads):
    network = roads.network
    return list(zip(*network.nodes[[network.tail, network.head]].tolist(), strict=True))


def pairs(roads):
    zones, (_, origin, destination, trips) = roads.network.zones, roads.pairs
    keys = zip(zones[origin].tolist(), zones[destination].tolist(), strict=True)
    return dict(zip(keys, trips.tolist(), strict=True))


def noted(roads, words):
    return any(words in note for note in roads.notes)


def read_tables(folder, link, demand="1,2,100", **others):
    """Read a folder of CSV files. Keywords with a suffix are files, and the rest are options."""
    files = {name: text for name, text in others.items() if name.endswith(("_csv", "_yml"))}
    if isinstance(demand, str):
        files["demand_csv"], demand = f"o_zone_id,d_zone_id,volume\n{demand}\n", None
    write(folder, link_csv=link, **files)
    options = {name: value for name, value in others.items() if name not in files}
    return read_roads(folder, demand, **options)


def open_links(roads):
    """Return the names of the links that each class may use."""
    return {
        traffic.name: roads.network.labels[~barred].tolist()
        for traffic, barred in zip(roads.classes, roads.barred, strict=True)
    }
