"""Numba pipelines that tell LLVM how to vectorise, a function at a time, so the user's own code is left alone."""

from typing import Any

from llvmlite import binding, ir
from numba.core import compiler, compiler_machinery, lowering, typed_passes


def _own_callees(library: Any, verbatim: bool) -> None:
    """Make a kernel call its own copies of its callees. Unless `verbatim`, LLVM optimises them afresh.

    That may change how they round. As weak symbols they would yield to whichever copy a process loaded first,
    and the last bits would differ between the process that compiled them and those that read the cache.
    """
    optimise, link_and_optimise = library._optimize_final_module, library.finalize

    def after_linking() -> None:
        for function in library._final_module.functions:
            if function.linkage == binding.Linkage.linkonce_odr and function.name.startswith("_ZN"):
                function.linkage = binding.Linkage.internal
        if not verbatim:
            optimise()

    def finalize() -> None:
        if verbatim:
            optimise()
        link_and_optimise()

    library._optimize_final_module, library.finalize = after_linking, finalize


class _WideLower(lowering.Lower):
    """LLVM keeps to 256 bits on Intel CPUs that have 512, unless it is asked."""

    verbatim = False

    def pre_lower(self) -> None:
        super().pre_lower()
        _own_callees(self.library, self.verbatim)
        set.add(self.function.attributes, '"prefer-vector-width"="512"')  # llvmlite's `add` knows no such attribute.


class _VerbatimLower(_WideLower):
    verbatim = True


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


def _pipeline(lower: type) -> type:
    @compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
    class Lowering(typed_passes.NativeLowering):
        _name, lowering_class = f"islands{lower.__name__}", lower

    class Compiler(compiler.Compiler):
        def define_pipelines(self) -> list[Any]:
            [steps] = super().define_pipelines()
            steps.passes = [(Lowering if step is typed_passes.NativeLowering else step, n) for step, n in steps.passes]
            steps.finalize()
            return [steps]

    Compiler.__name__ = lower.__name__
    return Compiler


Wide, Masked, Verbatim = map(_pipeline, (_WideLower, _MaskedLower, _VerbatimLower))
