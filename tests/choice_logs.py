"""Logs of two players on the strongly convex network, whose steps are known."""

import equilearn as el

TRUTH = [(0.8, 0.5), (0.4, 0.3)]
EVERY_ROUND = el.Record(every=1, keep=["action", "loss"])


def played(rule=el.Hedge, rounds=50, drivers=None, replicates=1, truth=TRUTH):
    rules = [rule(el.Schedule(*schedule)) for schedule in truth]
    if drivers:
        rules = [el.Population(rule, drivers) for rule in rules]
    game = el.RoutingGame(el.EXAMPLES["strongly-convex"]())
    return el.play(game, rules, rounds, replicates=replicates, seed=1, record=EVERY_ROUND)
