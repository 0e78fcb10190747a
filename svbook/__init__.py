"""What only the book needs: display, sliders, plots, result tables, the build and the export."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
