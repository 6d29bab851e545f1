"""Reading and writing data and graphs. See docs/formats.md."""

import lazy_loader

# Graph files need no Arrow, and data files no graph parsers. The names are in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
