"""Matrix products, normalisations and recurrent layers."""

import math

import numpy as np

from nnconform.importers.nnacl.translations.elementwise import Translation
from nnconform.importers.node import Call, Node, NotChecked, Operand


def gemm(node: Node) -> list[Call]:
    a, b, *bias = node.inputs
    for name, counts in (("alpha", True), ("beta", any(each.array.any() for each in bias))):
        node.lacks(
            name,
            counts and not math.isclose(node.attribute(name, 1), 1, rel_tol=1e-6),
            "it computes A * B + C, without factors",
            "Fold the factor into the weight or the bias.",
        )
    fields = {
        "a_transpose_": bool(node.attribute("transA")),
        "b_transpose_": bool(node.attribute("transB")),
        "has_bias_": bool(bias),
    }
    return [Call([a, b, *bias], [node.y], fields)]


def _epsilon(node: Node) -> dict[str, float]:
    return {"epsilon_": node.attribute("epsilon", 1e-5)}


def batch_norm(node: Node) -> list[Call]:
    if node.attribute("training_mode") or sum(map(bool, node.proto.output)) > 1:
        raise NotChecked("it is in training mode")
    x, *statistics = node.inputs
    return [Call([x.channels_last(), *statistics], [node.y.channels_last()], kernel_params=_epsilon(node))]


def instance_norm(node: Node) -> list[Call]:
    x, *affine = node.inputs
    if x.rank == 4:  # As in Lite's later source. The converter of 2.0.0 leaves it NCHW.
        return [Call([x.channels_last(), *affine], [node.y.channels_last()])]
    return [Call([x.tagged("NCHW"), *affine], [node.y])]


def group_norm(node: Node) -> list[Call]:
    x, *affine = node.inputs
    # Before opset 21, the scale and the bias had a value for each group.
    affine = [each.holding(np.repeat(each.array, x.shape[1] // each.array.size)) for each in affine]
    fields = {"num_groups_": node.attribute("num_groups"), "affine_": True, **_epsilon(node)}
    return [Call([x.tagged("NCHW"), *affine], [node.y], fields)]


def layer_norm(node: Node) -> list[Call]:
    axis = node.attribute("axis", -1)
    statistics = [node.output(1), node.output(2)]
    node.lacks("InvStdDev", statistics[1], "its third output is the variance", "Compute it from the input.")
    fields = {"begin_norm_axis_": axis, "begin_params_axis_": axis, "elementwise_affine_": False}
    return [Call(node.inputs, [node.output(0), *statistics * any(statistics)], fields | _epsilon(node))]


def lp_norm(node: Node) -> list[Call]:
    node.lacks("p", node.attribute("p", 2) != 2, "it divides by the L2 norm", "Use ReduceSum, Abs and Div.")
    return [Call([node.x], [node.y])]


def recurrent(gates: int, activations: list[bytes]) -> Translation:
    """NNACL takes x, W, R, the bias and the states, none of them optional."""
    states = 2 if gates == 4 else 1

    def translate(node: Node) -> list[Call]:
        if node.attribute("layout"):
            raise NotChecked("NNACL's operator takes the time axis first")
        x, w, r = node.inputs[:3]
        (steps, batch, _), (directions, _, hidden) = x.shape, r.shape

        def or_zeros(index: int, *shape: int) -> Operand:
            return node.input(index) or Operand(np.zeros(shape, x.array.dtype), constant=True)

        inputs = [x, w, r, or_zeros(3, directions, 2 * gates * hidden)]
        inputs += [or_zeros(5 + state, directions, batch, hidden) for state in range(states)]
        node.misreads(
            "optional-inputs",
            not all(node.input(index) for index in (3, *range(5, 5 + states))),
            "it leaves out an omitted bias or state, which NNACL cannot do without",
            "Give zeros for them.",
        )
        node.lacks("linear_before_reset", node.attribute("linear_before_reset"), "it resets the state first")
        if (lengths := node.input(4)) and gates == 3:
            inputs.append(lengths)
        elif lengths:
            node.lacks("sequence_lens", np.any(lengths.array != steps), "every sequence has all the steps")
        peepholes = node.input(7)
        node.lacks("P", peepholes and peepholes.array.any(), "it has no peepholes")
        node.lacks("clip", node.attribute("clip") is not None, "it does not clip")
        node.lacks("input_forget", node.attribute("input_forget"), "its gates are not coupled")
        node.lacks(
            "activations",
            node.attribute("activations") not in (None, activations * directions),
            "its activations are the default ones",
        )
        node.lacks(
            "direction",
            node.attribute("direction") == "reverse" and steps > 1,
            "it runs forwards, or both ways",
            "Reverse the time axis before and after it.",
        )
        outputs = [node.output(index) for index in range(1 + states)]
        return [Call(inputs, outputs, {"bidirectional_": directions == 2, "hidden_size_": hidden})]

    return translate
