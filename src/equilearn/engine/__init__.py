"""The loop in which every rule and every game runs, and what it records.

In each round, the players' rules choose their actions, the game answers each player with its own
feedback, and the rules learn from that. Each of these parts is a list of *stages*: functions
`kernel(state, t)` that work in place on a named tuple of arrays. A *replicate* is one independent
repetition of the whole run, and a *block* is a set of replicates that are played together, along
the last axis of every array.

Read `play.py` first, and then `block.py`, which puts a round together. `rule.py` and `game.py`
define what a rule and a game must provide, `space.py` what players choose from, `record.py` what a
run keeps, and `result.py` what it returns. `player_rules/` turns one player's update into stages,
and `agents.py` plays any object with `ask` and `tell`. `residents.py` is for players that a game
brings along with their rules.
"""
