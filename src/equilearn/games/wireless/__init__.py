"""Power control on a wireless interference channel. Read `game.py` first.

`channel.py` holds the mean gains, which `path_loss.py` can make from positions, and `fading.py`
draws their random factors. `interference.py` has the kernels of one round. `rates.py` and
`targets.py` have the expected payoffs, which only the judge uses. `power_control.py` has the
centralised methods against which learners are measured.

A link is a transmitter with its receiver. A pair is a transmitter and any receiver that hears it.
"The paper" is Hanif, Tembine, Assaad and Zeghlache, "On the convergence of a Nash seeking algorithm
with stochastic state dependent payoffs".
"""
