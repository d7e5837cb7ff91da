"""A small town for the tests of maps, whose flows follow from its numbers."""

import numpy as np

import equilearn as el

#: At 60 degrees north, a degree of longitude is half as long as one of latitude.
PLACES = {"home": (24.99, 60.0), "a": (25.0, 60.0), "b": (25.04, 60.0), "c": (25.02, 60.02)}
TRIPS = 2346


def town(**options):
    """A two-way high street from a to b, a bent detour by c, and a connector from home to a."""
    ends = [("home", "a"), ("a", "b"), ("b", "a"), ("a", "c"), ("c", "b")]
    bend = [PLACES["a"], (25.0, 60.02), PLACES["c"]]
    facts = {
        "links": ["in", "high", "high", "up", "down"],
        "link_name": ["", "High Street", "High Street", "Hämeentie", "Mill <b>Lane</b>"],
        "connector": [True, False, False, False, False],
        "coordinates": PLACES,
        "shapes": (np.array(bend), [0, 0, 0, 0, 3, 3]),
        "length": [0.5, 2.2, 2.2, 3.3, 2.5],
        "crs": "EPSG:4326",
        "time_unit": "min",
        "length_unit": "km",
    }
    # The high street takes 2 + flow / 1000 minutes, and the detour always 10.
    delay = el.BPR([1, 2, 2, 5, 5], 2000, b=[0, 1, 1, 0, 0], power=1)
    network = el.Network(*zip(*ends, strict=True), delay, **facts | options)
    return el.Roads(network, el.Demand(["home"], ["b"], [TRIPS]))


def troubled_town():
    """Play a capacity cut, then a closure, and a false report on the detour during the closure."""
    events = [
        el.CapacityCut(["high:ab"], 0.5, rounds=(10, 19)),
        el.Closure(["high"], rounds=(30, 39)),
        el.FalseReport(["down"], 1.0, rounds=(30, 39)),
    ]
    roads = town()
    game = el.RoutingGame(roads, events=events, start=el.solve(roads))
    return el.play_disturbed(game, el.Hedge(), 100, seed=1)
