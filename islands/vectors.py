"""Numba pipelines that tell LLVM how to vectorise, a function at a time, so the user's own code is left alone."""

from typing import Any

from llvmlite import ir
from numba.core import compiler, compiler_machinery, lowering, typed_passes


class _WideLower(lowering.Lower):
    """LLVM keeps to 256 bits on Intel CPUs that have 512, unless it is asked."""

    def pre_lower(self) -> None:
        super().pre_lower()
        set.add(self.function.attributes, '"prefer-vector-width"="512"')  # llvmlite's `add` knows no such attribute.


class _MaskedLower(_WideLower):
    """Marks each jump back to a loop's head, on CPUs that have masked loads."""

    def lower_block(self, block: Any) -> None:
        here = next(label for label, each in self.blocks.items() if each is block)
        super().lower_block(block)
        loops_back = any(label <= here for label in block.terminator.get_targets())
        if loops_back and "+avx2" in self.context.codegen().magic_tuple()[2]:
            hints = [
                self.module.add_metadata(["llvm.loop.vectorize.predicate.enable", ir.IntType(1)(1)]),
                self.module.add_metadata(["llvm.loop.interleave.count", ir.IntType(32)(2)]),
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

    return Compiler


Wide, Masked = _pipeline(_WideLower), _pipeline(_MaskedLower)
