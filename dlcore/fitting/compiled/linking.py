"""Compiling a kernel and its parts once, as a whole.

numba optimises every function and makes machine code of it, then does both again in each of its
callers. A function that only kernels call needs neither, and leaving them out halves the wait.
"""

import gc
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class KernelCompiler(Compiler):
    def compile_extra(self, func: Any) -> Any:
        collecting = gc.isenabled()
        gc.disable()  # the collector would spend a sixth of the time on the compiler's live graphs
        try:
            return super().compile_extra(func)
        finally:
            if collecting:
                gc.enable()


class PartCompiler(Compiler):
    def define_pipelines(self) -> Any:
        self.state.library = _Part(self.state.targetctx.codegen(), self.state.func_id.func_qualname)
        return super().define_pipelines()


class _Part(JITCodeLibrary):
    """LLVM code that waits to be linked into a kernel."""

    codegen: Any = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


def ignore_constants(part: Any) -> None:
    """Or numba would compile the part once more for each constant that a caller passes."""
    template = part.get_call_template
    part.get_call_template = lambda args, kws: template(tuple(map(types.unliteral, args)), kws)
