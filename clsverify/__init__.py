"""Monte Carlo checks of theorems about random graphs.

The public names are listed in ``__init__.pyi`` and imported on first use, so that commands which
only read tables never wait for JAX or matplotlib.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
