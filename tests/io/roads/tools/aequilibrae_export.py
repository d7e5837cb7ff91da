"""Has AequilibraE export its example of Coquimbo into a folder, and then ban a turn in it.

This runs as a program of its own, because SpatiaLite and GDAL crash when they share a process.
"""

import sys
from pathlib import Path

from aequilibrae.examples import create_example

folder = Path(sys.argv[1])
with create_example(folder / "project", "coquimbo") as project:
    with project.db_connection as database:
        # The example has no link that runs only from b to a.
        database.execute(
            "UPDATE links SET direction = -1 WHERE direction = 0 AND link_id % 500 = 0"
        )
    links, nodes = project.tables.links.data, project.tables.nodes.data
    for name in "gmns", "tables":
        (folder / name).mkdir()
    project.tables.export_to_gmns(str(folder / "gmns"))
    links.to_csv(folder / "tables" / "links.csv")
    nodes.assign(x=nodes.geometry.x, y=nodes.geometry.y).to_csv(folder / "tables" / "nodes.csv")
    one_way = links[links["direction"] == 1]
    turn = one_way.merge(one_way, left_on="b_node", right_on="a_node").iloc[0]
    ends = turn[["a_node_x", "b_node_x", "b_node_y"]].astype(int).tolist()
    turn_nodes = dict(zip(("from_node", "via_node", "to_node"), ends, strict=True))
    project.tables.turn_restrictions.insert(**turn_nodes, modes="c")
