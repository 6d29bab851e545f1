"""DirectLikelihood: causal graphs from perturbation data, even under hidden confounding."""

import lazy_loader

# Names load on first use, so that `dlcore --help` waits for neither pandas nor numba.
# They are listed in __init__.pyi.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
