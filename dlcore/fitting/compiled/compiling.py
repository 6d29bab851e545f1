"""How the numerical kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from dlcore.fitting.compiled.caching import KernelCache
from dlcore.fitting.compiled.linking import KernelCompiler, PartCompiler, ignore_constants

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
    "no_rewrites": True,  # they fuse array expressions, of which there are none
}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, once, and keep the result on disk."""
    compiled = numba.njit(**_OPTIONS, pipeline_class=KernelCompiler)(function)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inner(function: Function, **options: Any) -> Function:
    """Compile a function that only kernels call. It is cached as a part of them."""
    options |= _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": PartCompiler}
    part = numba.njit(**options)(function)
    ignore_constants(part)
    return cast(Function, part)


def hot(function: Function) -> Function:
    """Like `inner`, for a function that allocates nothing and so can skip reference counts."""
    return inner(function, _nrt=False)
