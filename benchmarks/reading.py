"""Reading Philadelphia's network and demand, against solving it to a gap of 1e-4."""

import equilearn as el
from benchmarks.harness import best_of, data_folder, print_table


def main(folder="Philadelphia", gap=1e-4):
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


if __name__ == "__main__":
    main()
