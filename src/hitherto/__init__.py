"""Fast, leak-proof features for time-stamped tables.

The public names are listed in `__init__.pyi`. Each loads on first use, so that importing
the package costs nothing.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
