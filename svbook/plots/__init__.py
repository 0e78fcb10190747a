"""Figures for the book. They draw, and compute nothing that a result depends on.

A function whose first parameter is ``axes`` draws on it. The others return a new figure.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
