"""A stored result keeps its links' names, types, shapes and reference system."""

import numpy as np
import pandas as pd
import pytest

import equilearn as el
from equilearn.roads.model.link_shapes import LinkShapes
from equilearn.roads.results.geometry import crs_of, link_lines

BEND = [[0, 0], [1, 1], [2, 0]]


def town(**more):
    facts = {
        "links": [1, 1, 2],
        "length": [3, 3, 1],
        "link_name": ["Rue d'Été", "Rue d'Été", ""],
        "link_type": ["primary", "primary", "access"],
        "connector": [False, False, True],
        "shapes": LinkShapes.of_counts(np.array(BEND), [3, 0]).take(
            [0, 0, 1], [False, True, False]
        ),
        "coordinates": {1: (0, 0), 2: (2, 0), 3: (3, 0)},
        "crs": "EPSG:3857",
    }
    network = el.Network([1, 2, 2], [2, 1, 3], el.BPR(1, [20, 20, np.inf]), **facts | more)
    return el.Roads(network, el.Demand([1], [3], [10]))


@pytest.mark.parametrize(
    "compute", [el.solve, lambda roads: el.play(el.RoutingGame(roads), el.Hedge(), 3, seed=0)]
)
def test_the_files_of_a_solve_and_of_a_run_keep_the_links(compute, tmp_path):
    el.write_outputs(compute(town()), tmp_path)
    links = pd.read_csv(tmp_path / "links.csv", keep_default_na=False)
    assert list(links)[:6] == ["link", "from", "to", "flow", "time", "cost"]
    assert links.iloc[:, 6:].to_dict("list") == {
        "capacity": [20, 20, np.inf],
        "volume_over_capacity": [0.5, 0, 0],
        "length": [3, 3, 1],
        "type": ["primary", "primary", "access"],
        "name": ["Rue d'Été", "Rue d'Été", ""],
        "direction": ["ab", "ba", "ab"],
        "connector": [0, 0, 1],
    }
    stored = el.Result.load(tmp_path / "result.nc")
    lines = link_lines(stored)
    assert lines.points.tolist() == [*BEND, *BEND[::-1], [2, 0], [3, 0]]
    assert (lines.counts.tolist(), crs_of(stored)) == ([3, 3, 2], "EPSG:3857")


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        ({"shapes": (BEND, [0, 3])}, "shapes has 1 entries"),
        ({"shapes": (BEND, [0, 1, 3, 3])}, "no point, or at least two"),
        ({"shapes": (BEND, [0, 2, 2, 2])}, "from 0 to 3"),
        ({"connector": [1, 2, 3]}, "True or False for each link"),
        ({"link_name": ["a"]}, "link_name has 1 entries"),
    ],
)
def test_facts_that_do_not_fit_the_links_are_refused(wrong, said):
    with pytest.raises(el.InputError, match=said):
        town(**wrong)
