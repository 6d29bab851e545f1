"""Machine code on disk, in one folder for each version of the kernels."""

import hashlib
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, Self

import numba
import platformdirs
from numba.core import caching

_FIRST_KERNELS = ("em_steps", "newton_steps", "propose_starts", "reorder")
_TARGETED_KERNELS = ("sketch_steps", "fit_structure", "examine")


@cache
def cache_folder() -> Path:
    """numba notices a change in a kernel's own file only, not in the kernels that it calls."""
    digest = hashlib.sha256(f"{numba.__version__} {sys.implementation.cache_tag}".encode())
    for path in sorted(Path(__file__).parents[2].glob("**/compiled/*.py")):
        digest.update(path.read_bytes())
    config: Any = numba.config  # its settings are made at import, so type checkers miss them
    root = config.CACHE_DIR or platformdirs.user_cache_dir("dlcore")
    return Path(root) / f"kernels-{digest.hexdigest()[:16]}"


def is_compiled(targeted: bool = False) -> bool:
    """Whether the kernels of a first fit are on disk, so that it takes no compiling."""
    names = _TARGETED_KERNELS if targeted else _FIRST_KERNELS
    return all(any(cache_folder().glob(f"*.{name}-*.nbc")) for name in names)


class _Locator(caching._CacheLocator):
    """Unlike numba's own, it accepts a read-only folder, and an install that has moved."""

    @classmethod
    def from_function(cls, py_func: Any, py_file: str) -> Self:
        return cls()

    def get_cache_path(self) -> str:
        return str(cache_folder())

    def get_source_stamp(self) -> str:
        return cache_folder().name

    def get_disambiguator(self) -> str:
        return "kernel"


class _Files(caching.CompileResultCacheImpl):
    _locator_classes: Any = (_Locator,)


class KernelCache(caching.FunctionCache):
    """A damaged file costs one compile, and a folder that cannot be used one at each start."""

    _impl_class = _Files

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except (OSError, EOFError, UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().save_overload(sig, data)
