"""Scores to error rates, costs and confidence intervals (chapters 1, 5 and 13).

A higher score is stronger evidence of the same speaker, and a score equal to the threshold is
accepted. A non-target trial is also called an impostor trial.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
