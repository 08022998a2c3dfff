"""A program that runs a TFLite model on LiteRT: a pickled request in, and the tensors or an error out."""

import pickle
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from ai_edge_litert.interpreter import Interpreter, OpResolverType


def _run(content: bytes, inputs: Sequence[Any], with_nodes: bool, reference_kernels: bool) -> dict[int, Any]:
    kernels = (
        OpResolverType.BUILTIN_REF if reference_kernels else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    )
    interpreter = Interpreter(
        model_content=content,
        num_threads=1,
        experimental_op_resolver_type=kernels,
        experimental_preserve_all_tensors=with_nodes,
    )
    indices = [each["index"] for each in interpreter.get_input_details()]
    for index, data in zip(indices, inputs, strict=True):
        interpreter.resize_tensor_input(index, data.shape)
    interpreter.allocate_tensors()
    for index, data in zip(indices, inputs, strict=True):
        interpreter.set_tensor(index, data)
    interpreter.invoke()
    tensors = {
        each["index"]: interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()
    }
    for each in interpreter.get_tensor_details() if with_nodes else ():
        with suppress(ValueError):  # Scratch tensors have no data.
            tensors[each["index"]] = interpreter.get_tensor(each["index"])
    return tensors


if __name__ == "__main__":
    answer: dict[int, Any] | str
    try:
        answer = _run(*pickle.load(sys.stdin.buffer))
    except (ValueError, RuntimeError) as error:
        answer = " ".join(str(error).split())[:300]
    pickle.dump(answer, sys.stdout.buffer)
