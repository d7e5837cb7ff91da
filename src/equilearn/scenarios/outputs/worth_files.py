"""What `solve --worth` adds to a solution's summary and files."""

from functools import partial

from equilearn.io.export.tables import write_csv
from equilearn.report.worth import summarize_worth
from equilearn.roads.model.roads import Roads
from equilearn.roads.results.solution import Solution
from equilearn.roads.studies.sensitivities import link_worth
from equilearn.scenarios.outputs.run_files import Writers

WORTH = "worth.csv"


def add_worth(roads: Roads, solution: Solution) -> Writers:
    """Put the best links into the solution's summary, and return a writer of the whole table."""
    table = link_worth(roads, solution)
    solution.meta.setdefault("summary", {})["worth"] = summarize_worth(table)
    return {WORTH: partial(write_csv, table)}
