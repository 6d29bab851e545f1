"""How the numerical kernels are compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

_FIRST_KERNELS = ("em_steps", "newton_steps", "propose_starts", "reorder")
_CONFIG: Any = numba.config  # its settings are made at import, so type checkers miss them
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered, so that they vectorise; NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "arcp", "nsz"},
    "no_cfunc_wrapper": True,
}


@cache
def cache_folder() -> Path:
    """A folder for this version of the kernels.

    numba notices a change in a kernel's own file only, not in the kernels that it calls.
    """
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[2].glob("**/compiled/*.py")):
        digest.update(path.read_bytes())
    root = _CONFIG.CACHE_DIR or platformdirs.user_cache_dir("dlcore")
    return Path(root) / f"kernels-{digest.hexdigest()[:16]}"


def is_compiled() -> bool:
    """Whether the kernels of a first fit are on disk, so that it takes no compiling."""
    return all(any(cache_folder().glob(f"*/*.{name}-*.nbc")) for name in _FIRST_KERNELS)


def _compiled(function: Function, **options: Any) -> Function:
    return cast(Function, numba.njit(**_OPTIONS, **options)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, once, and keep the result on disk."""
    chosen, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(cache_folder())
    try:
        return _compiled(function, cache=True)
    except RuntimeError:  # nowhere to write: compile at each start instead
        return _compiled(function)
    finally:
        _CONFIG.CACHE_DIR = chosen


def inner(function: Function) -> Function:
    """Compile a function that only kernels call. It is cached as a part of them."""
    return _compiled(function, no_cpython_wrapper=True)


def hot(function: Function) -> Function:
    """Like `inner`, for a function that allocates nothing and so can skip reference counts."""
    return _compiled(function, no_cpython_wrapper=True, _nrt=False)
