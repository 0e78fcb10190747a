"""Signals to degraded signals: the telephone line, rooms and augmentation (chapter 8)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
