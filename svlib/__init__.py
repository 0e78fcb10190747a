"""The library under *Speaker Recognition*, an executable textbook.

Public names are listed in each package's ``__init__.pyi`` and imported on first use.
"""

import lazy_loader

from svlib.sources import track_package

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
track_package(__name__)
