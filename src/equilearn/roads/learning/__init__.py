"""Day-to-day route choice: the routing game, in which drivers learn their routes.

Read `game.py` first, and then `state.py`, which builds one round out of the kernels of
`active_routes.py` and `link_stages.py`. `groups.py` says who drives, `events.py` what happens to
the roads, `choice_set.py` which routes the drivers know, and `judge.py` how a run is measured.
`signals/` has the traffic signals' side of the game.
"""
