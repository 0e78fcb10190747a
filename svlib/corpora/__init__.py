"""Corpus readers: directories of audio files to utterances, sessions and phone labels."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
