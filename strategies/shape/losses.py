"""Generators for the losses."""

from nnconform.core.case import Case, Tensor
from nnconform.core.dtypes import INT32_MAX
from nnconform.oracles.shape.specs.losses import MEAN, NO_REDUCTION, SUM
from nnconform.strategies import edges
from nnconform.strategies.draw import Draw
from nnconform.strategies.edges import case, flaw, generator
from nnconform.strategies.shape.training import lengthened, operand, resized, sometimes_reshaped, squashed

_NLL_FLAWS = ("reduction", "rank", "labels", "weight")


def _reduction(draw: Draw, broken: str) -> int:
    if broken == "reduction":
        return draw.choice((3, -1, 100, INT32_MAX))
    return draw.choice((NO_REDUCTION, MEAN, NO_REDUCTION, SUM))


@generator("BinaryCrossEntropy")
def binary_cross_entropy(draw: Draw) -> Case:
    broken = flaw(draw, "reduction", "labels", "weight", percent=25)
    logits = operand(draw, broken)
    inputs = [logits, resized(draw, logits) if broken == "labels" else logits]
    if broken == "weight":
        inputs.append(lengthened(draw, logits))
    elif draw.boolean():
        inputs.append(logits.like(squashed(draw, logits.shape)) if draw.boolean(20) else logits)
    return case(*inputs, reduction=_reduction(draw, broken))


def _logits(draw: Draw, broken: str, *valid_ranks: int) -> Tensor:
    rank = edges.other_rank(draw, *valid_ranks) if broken == "rank" else 2
    return operand(draw, broken, rank, rank)


def _labels(draw: Draw, logits: Tensor, broken: str) -> Tensor:
    labels = Tensor(logits.shape[:1], "int32" if broken else edges.index_dtype(draw))
    return resized(draw, labels) if broken == "labels" else labels


def _nll_operands(draw: Draw, broken: str) -> tuple[Tensor, Tensor, Tensor]:
    logits = _logits(draw, broken, 1, 2)
    labels, weight = _labels(draw, logits, broken), logits.like(logits.shape[1:2])
    if broken == "weight":
        weight = resized(draw, weight)
    elif not broken and draw.boolean(6):
        logits, labels = weight, labels.like((1,) if draw.boolean() else ())
    elif not broken and draw.boolean(6):
        logits, weight = logits.like(dtype="float16"), weight.like(dtype="float32")
    return logits, labels, weight


@generator("NLLLoss")
def nll_loss(draw: Draw) -> Case:
    broken = flaw(draw, *_NLL_FLAWS, percent=25)
    return case(*_nll_operands(draw, broken), outputs=2, reduction_type_=_reduction(draw, broken))


@generator("NLLLossGrad")
def nll_loss_grad(draw: Draw) -> Case:
    broken = flaw(draw, *_NLL_FLAWS, "gradient", "total-weight", percent=25)
    logits, labels, weight = _nll_operands(draw, broken)
    reduction = _reduction(draw, broken)
    gradient = logits.like(logits.shape[:-1][:1] if reduction == NO_REDUCTION else ())
    total_weight = weight.like(())
    return case(
        logits,
        resized(draw, gradient) if broken == "gradient" else sometimes_reshaped(draw, gradient),
        labels,
        weight,
        resized(draw, total_weight) if broken == "total-weight" else total_weight,
        reduction_type_=reduction,
    )


@generator("SoftmaxCrossEntropy")
def softmax_cross_entropy(draw: Draw) -> Case:
    broken = flaw(draw, "rank", "labels", percent=20)
    logits = _logits(draw, broken, 2)
    labels = resized(draw, logits) if broken == "labels" else logits
    return case(logits, labels, outputs=1 if draw.boolean(20) else 2)


@generator("SparseSoftmaxCrossEntropyWithLogits")
def sparse_softmax_cross_entropy(draw: Draw) -> Case:
    broken = flaw(draw, "rank", "labels", percent=20)
    logits = _logits(draw, broken, 2)
    return case(logits, sometimes_reshaped(draw, _labels(draw, logits, broken)), is_grad_=draw.boolean())
