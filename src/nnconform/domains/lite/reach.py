"""Measures a finding's reach: what a Lite runtime does with its case."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple, cast

from msgspec.structs import asdict, replace

from nnconform.core.case import AnyCase, Case
from nnconform.core.dtypes import sized
from nnconform.core.expectation import ANY, Expectation
from nnconform.core.operator import STATE_RULE, AnyOperator
from nnconform.core.outcome import FATAL, HANG, OK, REJECT
from nnconform.domains.interface import AnyDomain
from nnconform.domains.lite import replays
from nnconform.domains.lite.judge import judge_answer
from nnconform.domains.lite.replays import MOST_ELEMENTS, UNKNOWN_AT_FIRST, Replay
from nnconform.domains.lite.text import observed_text
from nnconform.domains.shape.judge import wrong_shapes
from nnconform.oracles.kernel import trial as trials
from nnconform.oracles.kernel.case import KernelCase
from nnconform.oracles.kernel.encoding import Avx512, avx512_of
from nnconform.oracles.kernel.expectation import KernelExpectation
from nnconform.oracles.kernel.operator import Kernel, size_in_bytes
from nnconform.oracles.lite import runtime
from nnconform.oracles.lite.case import LiteCase
from nnconform.oracles.lite.encoding import graph_inputs, model_file, output_types, request, run_requests
from nnconform.oracles.lite.ms_file import one_node_model
from nnconform.oracles.lite.operator import OPERATORS, PREFIX, LiteExpectation, LiteOperator
from nnconform.oracles.lite.runtime import LiteAnswer
from nnconform.oracles.native.library import Library
from nnconform.oracles.shape.operator import Operator
from nnconform.strategies.draw import RandomDraw

DIES, WRONG, REFUSED, RIGHT = _MOST_HARMFUL_FIRST = ("fatal", "wrong", "refused", "right")
_MOST_GUARDED_BYTES = 4 << 20
_LARGE_MODEL_SECONDS = 20
_DRAWN, _MOST_SIBLINGS = 1000, 12
_UNSEEN_FROM_OUTSIDE = (trials.RELEASE, trials.SHARED_WEIGHTS, trials.FAILED_ALLOCATION, STATE_RULE)
_FOR_TRAINING = (
    "Grad",
    "Backprop",
    "CrossEntropy",
    "SmoothL1Loss",
    "Adam",
    "ApplyMomentum",
    "SGD",
    "Dropout",
    "UnsortedSegmentSum",
)
"""In the names of operators that only a session for training has kernels for."""


class Reach(NamedTuple):
    word: str = ""
    """Empty if the runtime cannot tell."""
    answer: str = ""
    """What it did, in words."""


def measure_reach(
    library: Library, domain: AnyDomain, op: AnyOperator, finding_id: str, cases: Iterable[AnyCase]
) -> Reach:
    """The worst that the runtime does with any of a finding's cases."""
    _, rule, kind, *_ = finding_id.split("/")
    if rule in _UNSEEN_FROM_OUTSIDE or (rule == trials.AVX512 and avx512_of(library) != Avx512.SWITCHED_ON):
        return Reach()
    models = [replay for case in cases for replay in _replays(op, case, rule)]
    if rule == trials.GROWTH:
        grows = any(_grows(library, each.model) for each in filter(_is_small, models))
        return Reach(WRONG, "each Resize and Predict keeps more memory") if grows else Reach()
    measured = filter(lambda reach: reach.word, (_replay(library, rule, each) for each in models))
    reach = min(measured, key=lambda each: _MOST_HARMFUL_FIRST.index(each.word), default=Reach())
    if reach.word not in (RIGHT, REFUSED) or isinstance(op, LiteOperator) or kind == "rejects-valid":
        return reach
    # The fault may need more unknown dims, another order, or other sizes.
    if rule in (*UNKNOWN_AT_FIRST, trials.RACE, trials.AVX512):
        return Reach()
    # Harmless is a claim about every such model, and a pinned case is the smallest one.
    harmful = (DIES,) if kind in FATAL and reach.word == RIGHT else (DIES, WRONG)
    siblings = islice(_siblings(domain, op, rule), _MOST_SIBLINGS)
    return Reach() if any(_replay(library, rule, each).word in harmful for each in siblings) else reach


def _grows(library: Library, model: LiteCase) -> bool:
    """The first session is not compared, since it may fill the library's statics."""
    content, inputs = model_file(model, model.output_types), graph_inputs(model.inputs)
    sessions = [runtime.session(content, [inputs] * predictions) for predictions in (1, 1, 2, 3)]
    requests = [runtime.guarded_request(model.threads, each, measures_growth=True) for each in sessions]
    answers = [cast("LiteAnswer", each.fresh) for each in run_requests(library, requests)]
    held = [each.held_blocks for each in answers if each.status == OK]
    return len(held) == len(requests) and held[1] < held[2] < held[3]


def _siblings(domain: AnyDomain, op: AnyOperator, rule: str) -> Iterator[Replay]:
    """Small models of other cases that fall under this rule, and under no other that could be at fault."""
    draw = RandomDraw(f"reach/{op.name}")
    for _ in range(_DRAWN):
        case = domain.draw_case(draw, op)
        expectation = op.expect(case)
        if expectation.rule == rule and set(expectation.regions) <= {rule}:
            yield from islice(filter(_is_small, _replays(op, case, rule)), 1)


def _replays(op: AnyOperator, case: AnyCase, rule: str) -> Iterator[Replay]:
    if isinstance(case, Case | KernelCase) and not rule.startswith("reuse"):
        case = replace(case, before=())
    if isinstance(op, LiteOperator) and isinstance(case, LiteCase):
        yield Replay(replace(case, output_types=output_types(op, case)), op.expect(case))
    elif isinstance(op, Kernel) and isinstance(case, KernelCase):
        yield from replays.of_kernel_case(op, case, rule)
    elif isinstance(op, Operator) and isinstance(case, Case):
        yield from filter(_is_for_inference, replays.of_shape_case(op, case, rule))


def _is_for_inference(replay: Replay) -> bool:
    name = replay.model.op.removeprefix(PREFIX)
    return name != "Assign" and not any(part in name for part in _FOR_TRAINING)


def _is_small(replay: Replay) -> bool:
    tensors = [*replay.model.input_tensors(), *replay.expectation.outputs]
    return not _is_only_built(replay) and size_in_bytes(tensors) <= _MOST_GUARDED_BYTES


def _is_only_built(replay: Replay) -> bool:
    tensors = [*replay.model.input_tensors(), *replay.expectation.outputs]
    is_huge = any(max(each.size, *each.shape, 0) > MOST_ELEMENTS for each in tensors)
    return is_huge or replay.expectation.rule == "dim-above-int32"


def _replay(library: Library, rule: str, replay: Replay) -> Reach:
    is_only_built = _is_only_built(replay)
    answer = _build(library, replay) if is_only_built else _run(library, rule, replay)
    if answer and answer.errors and "Malloc tensor data failed" in answer.errors[0]:
        # Whether an absurd output can be allocated depends on the machine. That it was inferred does not.
        is_only_built, answer = True, _build(library, replay)
    if answer is None:
        return Reach()
    word = _word_for(replay, answer, is_only_built)
    if word == RIGHT and answer.trials and answer.trials[0].status != HANG:
        answer = cast("LiteAnswer", answer.trials[0])
        word = _word_for(replay, answer, is_only_built)
    return Reach(word, observed_text(answer.to_json()))


def _word_for(replay: Replay, answer: LiteAnswer, is_only_built: bool) -> str:
    if answer.status in FATAL:
        return DIES
    return REFUSED if answer.status == REJECT else _word_for_success(replay, answer, is_only_built)


def _build(library: Library, replay: Replay) -> LiteAnswer:
    content = model_file(replay.model, replay.model.output_types)
    (outcome,) = run_requests(library, [runtime.guarded_request(1, runtime.session(content, []))])
    return cast("LiteAnswer", outcome.fresh)


def _run(library: Library, rule: str, replay: Replay) -> LiteAnswer | None:
    """None if a case on reuse did not get as far as its last prediction."""
    model, types = replay.model, replay.model.output_types
    inputs, with_avx512 = graph_inputs(model.inputs), rule == trials.AVX512
    if not _is_small(replay):
        content = model_file(model, types)
        return runtime.run_model(
            library,
            content,
            inputs,
            seconds=_LARGE_MODEL_SECONDS,
            threads=model.threads,
            with_avx512=with_avx512,
        )
    if rule in UNKNOWN_AT_FIRST:
        steps = runtime.guarded_request(
            model.threads, runtime.session(_with_an_unknown_batch(model), [inputs])
        )
    else:
        steps = request(model, types)
    (outcome,) = run_requests(library, [runtime.allowing_avx512(steps) if with_avx512 else steps])
    return cast("LiteAnswer | None", outcome.reused if model.before else outcome.fresh)


def _with_an_unknown_batch(model: LiteCase) -> bytes:
    shapes = [
        each.shape if each.constant or not each.shape else (-1, *each.shape[1:]) for each in model.inputs
    ]
    return one_node_model(
        model.op.removeprefix(PREFIX), model.params, model.inputs, model.output_types, shapes
    )


def _word_for_success(replay: Replay, answer: LiteAnswer, is_only_built: bool) -> str:
    expectation = replay.expectation
    if is_only_built and any(each.shape == (-1,) for each in answer.outputs):
        return ""  # Inference waits for the data.
    if expectation.status == REJECT:
        return WRONG
    if expectation.status != OK:
        return ""
    if is_only_built and isinstance(expectation, KernelExpectation):
        return ""
    if isinstance(expectation, LiteExpectation):
        return _word_for_values(expectation, answer)
    if isinstance(expectation, KernelExpectation):
        return _word_for_values(LiteExpectation(**asdict(expectation)), answer)
    if _has_wrong_tensors(expectation, answer):
        return WRONG
    op = OPERATORS.get(replay.model.op)
    return _word_for_values(op.expect(replay.model), answer) if op and not is_only_built else ""


def _word_for_values(expectation: LiteExpectation, answer: LiteAnswer) -> str:
    if judge_answer(expectation, answer):
        return WRONG
    return RIGHT if answer.was_judged else ""


def _has_wrong_tensors(expectation: Expectation, answer: LiteAnswer) -> bool:
    answer = replace(answer, outputs=answer.outputs[: len(expectation.outputs)])
    pairs = zip(expectation.outputs, answer.outputs, strict=True)
    has_wrong_type = any(
        want.dtype is not ANY and sized(want.dtype) != sized(got.dtype) for want, got in pairs
    )
    return has_wrong_type or bool(wrong_shapes(expectation, answer))
