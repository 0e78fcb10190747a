from .cepstra import mfcc

__all__ = ["mfcc"]
