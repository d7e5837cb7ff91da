"""A valid call of each public name and method, on small problems."""

import inspect
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from gymnasium import spaces

import equilearn as el
from equilearn._util.machine import Workers
from equilearn.engine.game import BlockSpec, Table
from equilearn.engine.rule import standalone_players
from equilearn.roads.learning.events import Conditions, Event

PENNIES = [[1.0, -1.0], [-1.0, 1.0]]
KEYS = {"rounds": 3, "seed": 1, "game": {"kind": "matrix", "payoffs": PENNIES}}
TRIANGLE = '{"type": "Polygon", "coordinates": [[[0, 0], [2, 0], [1, 1], [0, 0]]]}'


def nothing(state, t):
    pass


def identity(shares):
    return shares


def profit(action, rng):
    return action * (9 - action.sum())


def network(**more):
    places = {1: (0, 0), 2: (1, 1), 3: (2, 0)}
    given = {"tail": [1, 2, 1], "head": [2, 3, 3], "delay": el.BPR([1, 1, 3], 5)}
    return given | {"coordinates": places, "link_type": ["a", "a", "b"]} | more


@cache
def objects():
    """What the calls share."""
    roads = el.Roads(el.Network(**network()), el.Demand([1], [3], [10]))
    events = [el.CapacityCut([3], 0.5, rounds=(2, 3))]
    disturbed = el.RoutingGame(roads, events=events, routes="all")
    matrix = el.MatrixGame(PENNIES, start=[0.3, 0.7, 0.6, 0.4])
    market, every = el.CournotGame([1, 2], (0, 60)), el.Record(every=1)
    executor = ThreadPoolExecutor(1)
    signal = el.Signal("s", [[2], [3]])
    radio = el.WirelessGame.paper(states=2)
    return {
        "roads": roads,
        "signalled": roads.changed(network=roads.network.changed(signals=[signal])),
        "disturbed": disturbed,
        "matrix": matrix,
        "market": market,
        "solution": el.solve(roads, threads=1),
        "commute": el.play_disturbed(disturbed, el.Hedge(), 8, seed=1, threads=1),
        "run": el.play(matrix, el.Hedge(0.1), 12, seed=1, record=every),
        "bare": el.play(matrix, el.Hedge(), 2, record=el.Record(keep=[])),
        "trading": el.play(el.WirelessGame.paper(), el.Seeking(), 500, seed=1, record=every),
        "fading": el.play(radio, el.Seeking(), 20, seed=1),
        "sweep": el.sweep(el.Scenario(KEYS), executor=executor, workers=1),
        "executor": executor,
    }


def written(name, text):
    Path(name).write_text(text)
    return name


def block_spec(game):
    return BlockSpec(1, 3, frozenset([min(game.offers)]), np.random.default_rng(0), Workers(1))


def defaults_suffice(function):
    """Whether a call without arguments is valid. Such a name needs no sample below."""
    try:
        inspect.signature(function).bind()
    except (TypeError, ValueError):
        return False
    return True


def samples():
    """For each public name, what makes the arguments of a valid call. Files go to the cwd."""
    o = objects()
    roads, run, matrix, market = o["roads"], o["run"], o["matrix"], o["market"]
    seeking = {"step": 0.1, "growth": 0.5, "amplitude": 0.5}
    trace = pd.DataFrame({"src": [1, 3], "dst": [2, 4], "gain": [-50.0, -60.0], "time": 0})
    bounds = ["lipschitz", "at_zero", "radius", "noise", "overshoot", "decay", "gap", "ripple"]
    with_streets = roads.changed(side_streets=el.Links(type="a"))
    counts = el.Counts([5], link=[1])
    stored = {"data": run.data, "meta": run.meta}
    return {
        **{name: {} for name in el.__all__ if defaults_suffice(getattr(el, name))},
        **{name: {"result": o["commute"]} for name in OF_A_RUN_ON_ROADS.split()},
        "Algorithm1": seeking,
        "Attack": vars(el.worst_attack(roads, 1, 1, threads=1)),
        "Calibration": vars(el.calibrate(roads, counts, threads=1)),
        "CountFit": {"flow": [4], "count": [5]},
        "Counts": {"count": [5], "link": [1]},
        "FalseDetectors": {"links": [3]},
        "ForcedGreen": {"signals": ["s"], "phase": 1},
        "FrozenSignal": {"signals": ["s"]},
        "Sensitivity": {"roads": roads, "solution": el.solve(roads, 1e-13), "threads": 1},
        "Signal": {"name": "s", "phases": [[2], [3]]},
        "TollPlan": vars(el.best_tolls(roads, 1, solves=1, threads=1)),
        "best_tolls": {"roads": roads, "links": 1, "solves": 1, "threads": 1},
        "calibrate": {"roads": roads, "counts": counts, "threads": 1},
        "count_fit": {"result": o["solution"], "counts": counts},
        "link_worth": {"roads": roads},
        "read_counts": {"source": written("counts.csv", "link,count\n1,5\n")},
        "read_zone_totals": {"source": written("ends.csv", "zone,origins,destinations\n1,5,5\n")},
        "signals_at": {"network": roads.network, "nodes": [3]},
        "worst_attack": {"roads": roads, "links": 1, "add": 1, "verify": 0, "threads": 1},
        "worst_hijack": {"roads": o["signalled"], "signals": 1, "verify": 0, "threads": 1},
        "BPR": {"free_time": [1, 1, 3], "capacity": 5},
        "Bound": {"function": nothing, "state": ()},
        "BoxGame": {"payoff": profit, "players": 2, "bounds": (0, 9)},
        "BoxJudge": {"game": el.WirelessGame.paper()},
        "CapacityCut": {"links": [1], "factor": 0.5},
        "Change": {"links": [1], "capacity_factor": 2},
        "Channel": {"first": [0, 2, 3], "sender": [0, 1, 1], "gains": [[1, 0.1, 1]]},
        "Closure": {"links": [1]},
        "Comparison": vars(el.compare(roads, roads, threads=1)),
        "Conical": {"free_time": [1, 1, 3], "capacity": 5},
        "ContinuumGame": {"loss": lambda points, masses: masses, "boxes": [(0, 1)], "side": 3},
        "Controller": {"roads": roads, "share": 0.5, "rounds": 3, "iterations": 1},
        "CournotGame": {"costs": [1, 2], "bounds": (0, 60)},
        "CustomDelay": {"shape": lambda load, link: 1 + load, "free_time": 1, "capacity": 5},
        "CutThroughCurve": {"table": pd.DataFrame(), "meta": {}},
        "Demand": {"origin": [1], "destination": [3], "trips": [10]},
        "FalseReport": {"links": [1], "add": 1},
        "GameEnv": {"game": market},
        "Gravity": {"trips": 10, "decay_time": 5},
        "Links": {"type": "a"},
        "MatrixGame": {"payoffs": PENNIES},
        "MirrorMap": {"potential": np.exp, "inverse": np.log},
        "Network": network(),
        "PhantomTraffic": {"links": [1], "flow": 1},
        "Polynomial": {"coefficients": [[1], [1, 1], [3, 0, 1]]},
        "PotentialGame": {"potential": lambda x: x @ x / 2, "gradient": identity, "sizes": [2]},
        "QuadraticGame": {"centre": [1, 2], "bounds": (0, 5)},
        "Ranking": {"table": pd.DataFrame(), "meta": {}},
        "RegressionGame": {"features": np.eye(3, 2), "targets": [1, 0, 1], "blocks": [1, 1]},
        "Result": stored,
        "Rician": {"k_factor": 2},
        "Roads": {"network": roads.network, "demand": roads.classes[0].demand},
        "RoutingGame": {"roads": roads},
        "RuleAgent": {"action_space": spaces.Box(0.0, 1.0, (2,), np.float64)},
        "Scenario": {"keys": KEYS},
        "Seeker": {"bounds": (0, 1)},
        "SeekingBounds": {"step": el.Schedule(1, 1), "bias": 1} | dict.fromkeys(bounds, 1),
        "SeekingODEs": {"game": market, "rule": el.Algorithm1(**seeking)},
        "SimplexGame": {"loss": identity, "sizes": [2]},
        "Solution": {"data": o["solution"].data, "meta": o["solution"].meta},
        "Stage": {"kernel": nothing},
        "Surge": {"factor": 2},
        "Sweep": {"data": o["sweep"].data, "meta": o["sweep"].meta},
        "Toll": {"links": [1], "add": 1},
        "Traffic": {"demand": roads.classes[0].demand},
        "Turns": {"from_link": [1], "to_link": [2], "penalty": [1]},
        "WirelessGame": {"channel": el.Channel.symmetric(2, 0.1), "bounds": (0, 9), "noise": 1},
        "Table": {"space": matrix.space, "spec": block_spec(matrix)},
        "boxes": {"sizes": [1, 1], "bounds": (0, 1)},
        "simplices": {"sizes": [2, 2]},
        "bregman_distance": {"result": run, "target": [0.5] * 4},
        "channel_from_positions": {
            "transmitters": [[0, 0], [9, 9]],
            "receivers": [[0, 2], [9, 7]],
            "loss": el.LogDistance(),
        },
        "choice_log": {"result": run},
        "cut_through_curve": {"roads": roads, "groups": [el.Group(avoid={"a": 1})], "shares": [0]},
        "distributed_regression": {"agents": 2, "block": 2, "samples": 9},
        "estimate_by_state": {"result": o["fading"], "states": 2},
        "fit": {"log": el.choice_log(run).query("player == 0").head(12)},
        "fit_rate": {"error": el.nash_gap(run)},
        "nash_gap": {"result": run},
        "play": {"game": matrix, "rules": el.Hedge(), "rounds": 3},
        "play_disturbed": {"game": o["disturbed"], "rules": el.Hedge(), "rounds": 4},
        "plot": {"result": run},
        "NewLink": {"id": 9, "tail": 1, "head": 3, "free_time": 1, "capacity": 5},
        "apply_changes": {"roads": roads, "changes": el.Change(1, remove=True)},
        "schedule_changes": {"roads": roads, "changes": el.Change(1, remove=True, rounds=[2])},
        "compare": {"base": roads, "scheme": el.Change(1, remove=True), "threads": 1},
        "price_of_anarchy": {"roads": roads},
        "rank_links": {"roads": roads},
        "read_area": {"path": written("area.geojson", TRIANGLE), "network": roads.network},
        "read_flows": {"path": written("flows.tntp", "From To Volume Cost\n1 2 5 1\n")},
        "read_gains": {"source": written("g.csv", "1,0\n0,1\n"), "unit": "dB", "rows": "receivers"},
        "read_positions": {"source": written("at.csv", "tx_x,tx_y,rx_x,rx_y\n0,0,1,1\n")},
        "read_roads": {
            "network": written("links.csv", "from,to,free_time,capacity\n1,2,1,5\n"),
            "demand": {(1, 2): 3},
        },
        "read_trace": {"source": trace, "links": 2, "unit": "dB"},
        "regret": {"result": run},
        "replicator_distance": {"result": run, "game": matrix, "step": 0.1},
        "replicator_path": {"game": matrix, "times": [0, 1]},
        "scattered_links": {"links": 2},
        "select_link_table": {"result": o["solution"], "links": [1]},
        "skim_matrices": {"roads": roads, "result": o["solution"]},
        "skim_matrix": {"roads": roads, "result": o["solution"]},
        "solve": {"roads": roads},
        "status": {"result": run},
        "summarize": {"result": run},
        # Beside an executor any scheduler is refused, so that no bad address is ever dialled.
        "sweep": {"scenario": el.Scenario(KEYS), "executor": o["executor"], "workers": 1},
        "through_traffic_table": {"result": o["commute"], "roads": with_streets},
        "foschini_miljanic": {"game": el.WirelessGame.paper(), "target_db": 3},
        "wmmse": {"game": el.WirelessGame.paper(), "iterations": 5},
        "write_outputs": {"result": run, "folder": "outputs"},
        "write_report": {"result": run, "path": "report.html"},
    }


OF_A_RUN_ON_ROADS = """cut_through_table data_warnings group_table link_table plot_map resilience
route_table skim_table turn_table"""


def method_sample(owner, method):
    """The arguments of a valid call of a method, which go by their names. `owner` is made ready."""
    o, rng = objects(), np.random.default_rng(0)
    game = owner if hasattr(owner, "space") else o["matrix"]
    spec = block_spec(game)
    table, shares, point = Table(game.space, spec), game.space.start, np.array([3.0, 3.0])
    known = {
        **dict.fromkeys(["action", "near", "estimate"], point),
        **dict.fromkeys(["x", "y"], np.array([0.5, 0.5])),
        **dict.fromkeys(["states", "copies", "rounds", "since", "factor", "window", "time"], 1),
        **dict.fromkeys(["cross", "precision", "hold", "reward", "payoff"], 0.5),
        "spec": spec,
        "t": 1,
        "table": table,
        "shares": shares[None] if method == "objective" else shares,
        "loss": np.zeros_like(table.action),
        "flow": np.ones((3, 1) if method == "bind" else 3),
        "ids": np.arange(3),
        "fade": np.ones(2),
        "rng": rng,
        "players": np.arange(2),
        "links": 2 if method == "symmetric" else [1],
        "gains": [1, 1] if method == "from_pairs" else np.eye(2),
        "transmitters": [0, 1],
        "receivers": [0, 1],
        "unit": "linear",
        "rows": "receivers",
        "result": o["trading"] if isinstance(owner, el.BoxJudge) else o["commute"],
        "most": 10,
        "demand": o["roads"].classes[0].demand,
        "turns": el.Turns([1], [2], 1),
        "groups": [el.Group()],
        "traffic": o["roads"].classes[0],
        "network": o["roads"].network,
        "times": [0, 0.5],
        "game": el.QuadraticGame([1], (0, 2)),
        "rule": el.Algorithm1(0.1, 0.5, 0.1),
        "shapes": {"gap": ()},
        "changes": {"rounds": 2},
        "source": "braess",
        "path": f"{type(owner).__name__}.file",
        "folder": "sweep",
        "agent": "player_0",
        "actions": {"player_0": 1.0, "player_1": 2.0},
        "now": Conditions(o["signalled"].network, o["disturbed"].user_classes, (), 1),
    }
    if isinstance(owner, el.Rule) or method == "adopt":
        rule = owner if isinstance(owner, el.Rule) else el.Hedge()
        space = (o["matrix"] if rule.feedback == "loss" else o["market"]).space
        known["me"] = standalone_players(space, rule.feedback, rule.slots(1), rng)
    if method == "objective" and owner.potential is None:
        owner.potential = np.sum
    if isinstance(owner, Table):
        known |= {"first": owner.first, "ids": owner.ids, "bounds": owner.bounds}
        known |= {"estimate": owner.action, "seen": {}, "wanted": []}
        known["rounds"] = np.ones(1, int) if method == "judge" else 1
    if method == "project":
        known |= {"shares": [0.5, 0.5], "loss": [0, 1]}
    if method == "moves":
        known["state"] = o["disturbed"].table(spec).links
    if method == "load" and hasattr(owner, "save"):
        owner.save(known["path"])
    for after, before in ("step", "reset"), ("tell", "ask"), ("learn", "act"):
        if method == after:
            getattr(owner, before)()
    parameters = inspect.signature(getattr(owner, method)).parameters.values()
    needed = [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]
    return {name: known[name] for name in needed}


def put_to_use(made):
    """Go on with an object as a user would, so that a fault that it only stores comes out."""
    o = objects()
    roads = o["roads"]
    if isinstance(made, el.Rule) and type(made) not in (el.Rule, el.PlayerRule):
        game = o["matrix"] if made.feedback == "loss" else o["market"]
        el.play(game, made, 2, threads=1)
    elif isinstance(made, el.Game) and type(made) is not el.Game:
        el.play(made, el.Hedge() if "loss" in made.offers else el.Seeking(), 2, threads=1)
    elif isinstance(made, el.Record):
        el.play(o["matrix"], el.Hedge(), 2, record=made, threads=1)
    elif isinstance(made, el.Roads):
        el.solve(made, threads=1)
    elif isinstance(made, el.Network):
        put_to_use(roads.changed(network=made))
    elif isinstance(made, el.Demand | el.Traffic):
        put_to_use(roads.changed(demand=made))
    elif isinstance(made, el.Delay) and type(made) is not el.Delay:
        put_to_use(roads.network.changed(delay=made))
    elif isinstance(made, el.Group):
        put_to_use(el.RoutingGame(roads, groups=[made]))
    elif isinstance(made, Event) and type(made) is not Event:
        of_signals = isinstance(made, el.ForcedGreen | el.FrozenSignal | el.FalseDetectors)
        put_to_use(el.RoutingGame(o["signalled"] if of_signals else roads, events=[made]))
    elif isinstance(made, el.Signal):
        put_to_use(roads.network.changed(signals=[made]))
    elif isinstance(made, el.Channel):
        put_to_use(el.WirelessGame(made, (0, 1), noise=1))
    elif isinstance(made, el.Geometry) and type(made) is not el.Geometry:
        put_to_use(el.MirrorDescent(geometry=made))
    elif isinstance(made, el.Scenario):
        made.build()
