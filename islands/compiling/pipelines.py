"""Numba pipelines that decide how LLVM treats our kernels, a function at a time, so the user's code is left alone."""

import contextlib
import functools
import gc
from collections.abc import Iterator
from typing import Any

from llvmlite import binding, ir
from numba.core import codegen, compiler, compiler_machinery, lowering, typed_passes

from islands.compiling.states import StateType


class _Library(codegen.JITCodeLibrary):
    """A kernel with its own copies of its callees, all optimised together and once.

    As weak symbols the callees would yield to whichever copy a process loaded first, and the last bits would differ
    between the process that compiled them and those that read the cache. They are private, and so have no symbol:
    a user's function would otherwise call our copy in place of its own, though LLVM has changed its arguments.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr and function.name.startswith("_ZN"):
                function.linkage = binding.Linkage.private
        super()._optimize_final_module()

    def serialize_using_object_code(self) -> tuple[Any, ...]:
        """Numba stores a kernel's IR too, which is slow to load. Ours is never linked, so its names will do."""
        names = [each.name for each in self.get_defined_functions() if each.linkage == binding.Linkage.external]
        stubs = binding.parse_assembly("".join(f'define void @"{name}"() {{ ret void }}\n' for name in names))
        return self.name, "object", (self._get_compiled_object(), stubs.as_bitcode())


class _CalleeLibrary(_Library):
    """It is only ever linked into its callers, so it needs no optimising and no machine code."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _WideLower(lowering.Lower):
    """LLVM keeps to 256 bits on Intel CPUs that have 512, unless it is asked."""

    def pre_lower(self) -> None:
        super().pre_lower()
        set.add(self.function.attributes, '"prefer-vector-width"="512"')  # llvmlite's `add` knows no such attribute.
        for kind, argument in zip(self.fndesc.argtypes, self.fnargs, strict=True):
            if isinstance(kind, StateType):  # Its fields may then be read ahead of a branch.
                argument.attributes.dereferenceable, argument.attributes.align = 8 * kind.words, 8


class _MaskedLower(_WideLower):
    """Marks each jump back to a loop's head, on x86. Only AVX-512 has masks that cost less than a scalar tail."""

    def lower_block(self, block: Any) -> None:
        here = next(label for label, each in self.blocks.items() if each is block)
        super().lower_block(block)
        loops_back = any(label <= here for label in block.terminator.get_targets())
        if loops_back and "+avx2" in (features := self.context.codegen().magic_tuple()[2]):
            masked = "+avx512f" in features
            hints = [
                self.module.add_metadata(["llvm.loop.vectorize.predicate.enable", ir.IntType(1)(masked)]),
                self.module.add_metadata(["llvm.loop.interleave.count", ir.IntType(32)(2 if masked else 1)]),
            ]
            loop = ir.MDValue(self.module, hints, name=str(len(self.module.metadata)))
            loop.operands = (loop, *hints)  # A loop's node starts with itself.
            self.builder.block.terminator.set_metadata("llvm.loop", loop)


@contextlib.contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """The compiler makes millions of objects, and going over them would take a tenth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@functools.cache
def pipeline(short: bool, is_callee: bool) -> type:
    @compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
    class Lowering(typed_passes.NativeLowering):
        _name, lowering_class = f"islands_lowering_{short}_{is_callee}", _MaskedLower if short else _WideLower

        def run_pass(self, state: Any) -> bool:
            library = _CalleeLibrary if is_callee else _Library
            state.library = library(state.targetctx.codegen(), state.func_id.func_qualname)
            state.library.enable_object_caching()
            if is_callee:
                state.flags.no_compile = state.flags.no_cpython_wrapper = True
            return super().run_pass(state)

    class Compiler(compiler.Compiler):
        def compile_extra(self, function: Any) -> Any:
            with _no_garbage_collection():
                return super().compile_extra(function)

        def define_pipelines(self) -> list[Any]:
            [steps] = super().define_pipelines()
            steps.passes = [(Lowering if step is typed_passes.NativeLowering else step, n) for step, n in steps.passes]
            steps.finalize()
            return [steps]

    return Compiler
