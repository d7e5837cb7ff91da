"""What the benchmarks share: the public data, a timer and a table."""

import argparse
import os
import sys
import time
from pathlib import Path


def data_folder():
    folder = os.environ.get("EQUILEARN_DATA")
    if not folder:
        sys.exit("Set EQUILEARN_DATA to the folder of public data.")
    return Path(folder)


def best_of(repeats, function):
    """The least time of several calls, and the last answer. Warm compiled code up first."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = function()
        times.append(time.perf_counter() - start)
    return min(times), answer


def print_table(title, header, rows):
    """Print a Markdown table, a row at a time as `rows` yields them."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        cells = (f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)


def run_parts(parts, description, seeds):
    """Call the parts that the command line names, or else all, each with the number of seeds."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--seeds", type=int, default=seeds)
    given = parser.parse_args()
    for name in given.parts or parts:
        parts[name](given.seeds)
