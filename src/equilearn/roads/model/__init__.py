"""The network, the demand and the delay functions, as the user gives them.

Read `roads.py` first: `Roads` joins a `Network` (network.py) to its `Demand` (demand.py), and
checks that they fit. `delays/` has the volume-delay functions, `turns.py` the bans and penalties,
`signals.py` the traffic signals, and `connectivity/` finds out which trips have a route.
"""
