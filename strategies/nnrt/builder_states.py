"""A Hypothesis state machine over one DepthToSpace builder, as the probe exposes it."""

from collections.abc import Callable

import hypothesis
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)
from msgspec.structs import replace

from nnconform.oracles.nnrt.case import NnrtCase, NnrtTensor, Step
from nnconform.strategies.nnrt.model_changes import BUILD, GET_PRIMITIVE, block_size, mode

MAX_STEPS = 6
_BLOCK = 2
"""The index of the model's valid block size."""
_BAD_PARAMETERS: tuple[list[NnrtTensor], ...] = (
    *([block_size(-2)], [block_size(0)], [], [mode(1)], [block_size(2), block_size(3)]),
    *([block_size(2), mode(1, 7)], [block_size(2), mode(2)], [block_size(2), mode(-1)]),
    [mode(1), NnrtTensor((1,), "int32", type=block_size(2).type, data=(2,))],
    [block_size(2), replace(mode(0), data=None)],
    [block_size(2), replace(mode(0), type=0)],
    [block_size(2), mode(0), mode(1)],
)


class BuilderStates(RuleBasedStateMachine):
    """Each rule adds steps. The runner keeps no state, so the invariant has the whole history replayed."""

    examine: Callable[[NnrtCase], object]

    @initialize(block=st.sampled_from((2, 3, 4, 1)), depth=st.integers(1, 3))
    def add_tensors(self, block: int, depth: int) -> None:
        x = NnrtTensor((1, depth * block**2, 2, 2), format="NCHW")
        y = NnrtTensor((1, depth, 2 * block, 2 * block), format="NCHW")
        self.case = NnrtCase("nnrt.DepthToSpace", [x, y, block_size(block)], (0,), (1,), (_BLOCK,))

    def _add(self, tensor: NnrtTensor) -> int:
        self.case = replace(self.case, tensors=[*self.case.tensors, tensor])
        return len(self.case.tensors) - 1

    def _take(self, step: Step) -> None:
        self.case = replace(self.case, steps=(*self.case.steps, step))

    @rule(value=st.sampled_from((None, 1, 0)), mode_first=st.booleans(), anew=st.booleans())
    def build(self, value: int | None, mode_first: bool, anew: bool) -> None:
        """A builder's first Build decides the most, so this one may start with a new builder."""
        if anew:
            self.case = replace(self.case, tensors=self.case.tensors[: _BLOCK + 1], steps=())
        params = None if value is None else (_BLOCK, self._add(mode(value)))[:: -1 if mode_first else 1]
        self._take(Step("Build", params=params))

    @rule(params=st.sampled_from(_BAD_PARAMETERS), then_retry=st.booleans())
    def build_with_bad_parameters(self, params: list[NnrtTensor], then_retry: bool) -> None:
        self._take(Step("Build", params=tuple(map(self._add, params))))
        if then_retry:
            self._take(BUILD)

    @rule(of_outputs=st.booleans(), indices=st.sampled_from(((), (0, 1), (1000,))))
    def build_with_bad_operands(self, of_outputs: bool, indices: tuple[int, ...]) -> None:
        self._take(Step("Build", outputs=indices) if of_outputs else Step("Build", inputs=indices))

    @rule()
    def get_primitive(self) -> None:
        self._take(GET_PRIMITIVE)

    @invariant()
    def conforms(self) -> None:
        """Also asks for the primitive, so that each state shows what the builder holds."""
        steps = self.case.steps
        asked = steps and steps[-1] == GET_PRIMITIVE
        self.examine(self.case if asked else replace(self.case, steps=(*steps, GET_PRIMITIVE)))


def run_state_machine(examine: Callable[[NnrtCase], object], examples: int, seed: int) -> None:
    """Hands `examine` the case after each step of `examples` histories. What it raises is shrunk."""
    settings = hypothesis.settings(
        max_examples=examples,
        stateful_step_count=MAX_STEPS,
        database=None,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    machine = type("BuilderStates", (BuilderStates,), {"examine": staticmethod(examine)})
    run_state_machine_as_test(hypothesis.seed(seed)(machine), settings=settings)
