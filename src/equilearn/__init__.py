"""Independent learners that find a Nash equilibrium from their own feedback alone."""

import lazy_loader

# The public names stand in __init__.pyi and load on first use, which keeps start-up short.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
