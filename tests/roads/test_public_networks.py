import numpy as np
import pytest
from numpy.testing import assert_allclose

import equilearn as el

pytestmark = pytest.mark.large

# The folder, the Beckmann objective and the total travel time.
PUBLISHED = {
    "sioux-falls": ("SiouxFalls", 4231335.2871074, 7480225.3449),
    "anaheim": ("Anaheim", 1286032.1710960, 1419913.8511),
    "barcelona": ("Barcelona", 1265654.9220318, 1365715.6838),
    "winnipeg": ("Winnipeg", 827911.4946300, 925828.0737),
    "chicago-sketch": ("Chicago-Sketch", 17313018.7387478, 18371027.7197),
}


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_solver_finds_the_published_solution(name, data):
    folder, objective, total = PUBLISHED[name]
    roads = el.read_roads(name)
    solution = el.solve(roads, 1e-12)
    assert solution.status == "converged"
    assert solution.warnings == []
    assert solution.objective == pytest.approx(objective, rel=1e-10)
    assert solution.total_travel_time == pytest.approx(total, rel=1e-8)
    published = np.loadtxt(
        next((data / "tntp" / folder).glob("*_flow.tntp")), skiprows=1, usecols=2
    )
    delay = roads.network.delay
    rising = delay.free_time * delay.b * delay.power > 0
    assert_allclose(solution.data.flow[rising], published[rising], atol=0.01)


@pytest.mark.parametrize("name", PUBLISHED)
@pytest.mark.parametrize(("noise", "gap"), [(0, 1e-8), (0.1, 5e-3)])
def test_learners_come_close_with_defaults(name, noise, gap, data):
    game = el.RoutingGame(el.read_roads(name), relative_noise=noise)
    last = el.play(game, el.Hedge(), seed=1, record=el.Record(at=[])).data.isel(round=-1)
    assert last.relative_gap < gap
    assert last.objective == pytest.approx(PUBLISHED[name][1], rel=gap)


def test_sioux_falls_settles_on_old_news(data):
    game = el.RoutingGame(el.read_roads("sioux-falls"), groups=[el.Group(lag=5)])
    record = el.Record(at=range(4900, 5000), keep=["relative_gap"])
    assert el.play(game, el.Hedge(), 5000, record=record).data.relative_gap.max() < 1e-3


def test_the_optimum_of_sioux_falls(data):
    roads = el.read_roads("sioux-falls")
    optimum = el.solve(roads, 1e-11, objective="system")
    assert optimum.total_travel_time == pytest.approx(7194256.05, abs=0.01)
    assert el.price_of_anarchy(roads) == pytest.approx(1.03975, abs=5e-6)


def test_berlin(data):
    objective = el.solve(el.read_roads("berlin-center"), 1e-10).objective
    assert objective == pytest.approx(20817213.1986, rel=1e-10)
