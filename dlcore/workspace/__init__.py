"""A user's analysis, its saved form, and the cache and jobs that compute it."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
