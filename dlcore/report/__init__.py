"""Results to take away: in words, as tables, as a report, as a script, or as a saved analysis."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
