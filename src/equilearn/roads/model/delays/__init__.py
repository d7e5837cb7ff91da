"""Volume-delay functions, which give a link's travel time from its flow.

Read `base.py` first. `built_in.py` has BPR and the other functions whose formulas are compiled in
`kernels.py`. A user's own function is a subclass of `Delay` or a `CustomDelay` (`custom.py`), and
`shapes.py` calls and checks it. `preload.py` shifts any of them by a fixed flow.
"""
