"""Which ways around are tried on a node. A fault counts as the cause if its way around works."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from onnx import NodeProto

from nnconform.importers import defaults
from nnconform.importers.lite.rewrites import axes, elementwise, layers, whole
from nnconform.importers.lite.rewrites.site import WAYS, Rewrite, Rewritten, Site
from nnconform.importers.lite.subject import Cause, Cut, Seen
from nnconform.importers.onnx_file import STANDARD_DOMAINS, subgraphs

REGISTERED = (axes, elementwise, layers)
_FOLDED = Cause(
    "computed-constant",
    "Lite fails on a constant that a node computes, or that a Constant node holds.",
    "Fold it into an initializer, as onnx-simplifier does.",
    fixable=True,
)
_INLINED = Cause(
    "function", "The converter does not look into a model's functions.", "Inline them.", fixable=True
)
_FLOAT16 = "Use float32 in the ONNX file. converter_lite's --fp16=on keeps the weights small."
_FLOAT16_CAST = Cause(
    "float16",
    "Without float16 kernels, Lite mishandles a Cast to float16 that gives an output or has dynamic sizes.",
    _FLOAT16,
    fixable=True,
)
_FLOAT16_EPSILON = Cause(
    "float16-epsilon",
    "The converter fuses these nodes into one normalisation, and reads its float16 epsilon as float32. "
    "Half of that is stray memory, so each conversion gives another model, and some are right by luck.",
    _FLOAT16,
    fixable=True,
)
_FLOAT16_OTHER = Cause("float16", "Lite handles this in float32, and not in float16.", _FLOAT16, fixable=True)
_DYNAMIC_QUANTISATION = Cause(
    "unsupported",
    "",
    "Convert the float model, and let converter_lite quantise it: quant_type=WEIGHT_QUANT or DYNAMIC_QUANT.",
)
_WITHOUT_REWRITE = {
    **dict.fromkeys(("DynamicQuantizeLinear", "MatMulInteger", "ConvInteger"), _DYNAMIC_QUANTISATION),
    **dict.fromkeys(("GRU", "RNN"), Cause("unsupported", "", "Export the cell unrolled, or use an LSTM.")),
}
_QUANTISERS = Cause(
    "quantisers",
    "The converter reads an int8 zero point as int32, with stray memory in it, and loses the scale of "
    "a weight that is stored quantised.",
    "Use uint8 zero points, and store each weight as floats before a QuantizeLinear.",
    fixable=True,
)


def rewrites_of(seen: Seen, opset: int, cut: Cut, is_function: bool) -> Iterator[Rewritten]:
    proto: NodeProto = seen.definition
    if is_function:
        yield Rewritten(_INLINED, [proto], whole=whole.inline_functions)
    if proto.domain not in STANDARD_DOMAINS:
        return
    if _has_float16(cut):
        yield Rewritten(_float16_cause(seen, cut), [proto], whole=whole.to_float32)
    if any(each.op_type == "DequantizeLinear" for each in cut.nodes):
        yield Rewritten(_QUANTISERS, [proto], whole=whole.requantise)
    if any(subgraphs(proto)):
        return
    spelt_out = _spelt_out(Site(seen, opset))
    if spelt_out:
        yield spelt_out
    for each in WAYS:
        if proto.op_type in each.op_types:
            site = Site(seen, opset, spelt_out.nodes[0] if spelt_out else None)
            yield from _applied(site, each.rewrite, each.cause)
    if seen.is_constant:
        yield from _applied(Site(seen, opset), _fold, _FOLDED)
    elif any(each.is_constant for each in cut.nodes):
        yield from _applied(
            Site(seen, opset, spelt_out.nodes[0] if spelt_out else None), _fold_inputs, _FOLDED
        )


def cause_without_rewrite(seen: Seen, cut: Cut) -> Cause | None:
    if any(each.op_type == "DequantizeLinear" and each.is_constant for each in cut.nodes):
        return _QUANTISERS._replace(
            workaround="Convert the float model, and let converter_lite quantise it.", fixable=False
        )
    return _WITHOUT_REWRITE.get(seen.op_type)


def _applied(site: Site, rewrite: Rewrite, cause: Cause) -> Iterator[Rewritten]:
    try:
        result = rewrite(site)
    except (
        ValueError,
        TypeError,
        IndexError,
        KeyError,
        ZeroDivisionError,
    ):  # A form that it was not written for.
        return
    if result is not None:
        site.finish(result)
        yield Rewritten(cause, site.nodes, site.weights)


def _spelt_out(site: Site) -> Rewritten | None:
    misread = defaults.absent(site.type, site.opset, site.attributes)
    given: dict[str, Any] = {name: default.onnx for name, default in misread.items()}
    reasons = [
        f"an absent {name} to be {each.lite}, where ONNX has {each.onnx}" for name, each in misread.items()
    ]
    reason = f"The converter takes {', and '.join(reasons)}."
    if site.type in ("Conv", "ConvTranspose") and site.has(1):
        kernel = site.data(1).shape[2:]
        window = {
            "kernel_shape": kernel,
            "strides": [1] * len(kernel),
            "dilations": [1] * len(kernel),
            "group": 1,
        }
        given = {name: value for name, value in window.items() if name not in site.attributes}
        reason = f"The converter has no default for {', '.join(given)}."
    cause = Cause("absent-attribute", reason, f"Give {', '.join(given)} explicitly.", fixable=True)
    return next(_applied(site, lambda each: each.same(**given), cause), None) if given else None


def _fold(site: Site) -> list[str]:
    values = site.seen.outputs
    return [site.name_of(np.asarray(values[name].data)) if name else "" for name in site.proto.output]


def _fold_inputs(site: Site) -> str:
    constants = map(site.constant, range(len(site.inputs)))
    return site.same(
        *(name if data is None else data for name, data in zip(site.inputs, constants, strict=True))
    )


def _has_float16(cut: Cut) -> bool:
    values = (value for seen in cut.nodes for value in (*seen.inputs.values(), *seen.outputs.values()))
    return any(isinstance(value.data, np.ndarray) and value.data.dtype == np.float16 for value in values)


def _float16_cause(seen: Seen, cut: Cut) -> Cause:
    if seen.op_type == "Cast":
        return _FLOAT16_CAST
    is_a_normalisation = {"ReduceMean", "Sqrt"} <= {each.op_type for each in cut.nodes}
    return _FLOAT16_EPSILON if is_a_normalisation else _FLOAT16_OTHER
