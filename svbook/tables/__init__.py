"""The full-size result tables in ``book/results``: their recipes, and reading them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
