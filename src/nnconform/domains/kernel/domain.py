"""NNACL's kernels behind the Domain interface."""

from collections.abc import Mapping

from nnconform.domains.discovery import import_all
from nnconform.domains.interface import Domain, Effort
from nnconform.domains.kernel import conditions, judge, parser, survey
from nnconform.domains.kernel.presenter import KernelPresenter
from nnconform.oracles.kernel import specs
from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.kernel.encoding import INTERFACE, KernelFunction
from nnconform.oracles.kernel.operator import KERNELS, PREFIX, Kernel
from nnconform.oracles.kernel.rules import ALWAYS, CONDITIONS, WHERE_THEY_APPLY
from nnconform.oracles.kernel.template import MutableKernel
from nnconform.oracles.native.library import Library
from nnconform.oracles.shape import specs as shape_specs
from nnconform.strategies import kernel as generators
from nnconform.strategies import shape as shape_generators
from nnconform.strategies.kernel import variations

_SHARED_RULES = {
    "Rules of every kernel": ALWAYS,
    "Rules of kernels, wherever they apply": WHERE_THEY_APPLY,
    "Rules of kernels under other conditions": CONDITIONS,
}


class KernelDomain(Domain[Kernel, KernelCase]):
    name, prefix = "kernel", PREFIX
    shared_rules = _SHARED_RULES
    presenter = KernelPresenter(lambda: KernelDomain().operators())

    def operators(self) -> Mapping[str, Kernel]:
        import_all(shape_specs, shape_generators, specs, generators)
        return KERNELS

    def structs(self) -> set[str]:
        """The C structs whose layout it needs from a library's headers."""
        ops = self.operators().values()
        return {*INTERFACE, *(op.struct for op in ops), *(op.wrapper.struct for op in ops if op.wrapper)}

    def effort(self, op: Kernel) -> Effort:
        return Effort(30, 1500) if op.heavy else Effort(60, 1000)

    def bind(self, library: Library, op: Kernel) -> KernelFunction:
        return KernelFunction(library, op)

    def mutable(self, op: Kernel, function: KernelFunction) -> MutableKernel | None:
        """Without a shape function, only the spec knows the shapes of a mutant's outputs."""
        return MutableKernel(op, function) if op.is_inferred else None

    parse_case = staticmethod(parser.parse_case)
    draw_case = staticmethod(variations.draw_case)
    draw_batch = staticmethod(variations.draw_batch)
    entry_point = staticmethod(survey.entry_point)
    is_ordinary = staticmethod(judge.is_ordinary)
    reuse_rule = staticmethod(judge.reuse_rule)
    disagree = staticmethod(judge.disagree)
    has_new_wrong_part = staticmethod(conditions.has_new_wrong_part)
    survey = staticmethod(survey.survey)
    judge = staticmethod(judge.judge)
