"""Runs ONNX's node tests through the check of `nnconform model`, and prints a table by operator.

    python benchmarks/node_tests.py [--oracle=O] [--op=Resize] [--causes]

A test gives all that its node takes as inputs of the graph, where an exported model holds weights, axes and
sizes as constants. So each test also runs with its inputs after the first made constant.
"""

import argparse
import tempfile
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.loader import load_model_tests

from nnconform.core.errors import CannotRun
from nnconform.core.model_results import NOT_CONVERTED, UNKNOWN, WORKS, WRONG, ModelResults
from nnconform.engine.runner import Runner
from nnconform.importers.inputs import Inputs
from nnconform.importers.lite.checking import LiteCheck, Setup
from nnconform.importers.lite.converter import Converter
from nnconform.importers.lite.onnx_subject import OnnxSubject
from nnconform.importers.lite.trial import Lite
from nnconform.importers.onnx_file import ModelFile
from nnconform.oracles.native.oracle import LITE_RELEASE, resolve

COLUMNS = ("Tests", "Convert", "Run", "Right", "Right with constants")


def single_node_tests() -> Iterator[tuple[str, onnx.ModelProto, list[Any]]]:
    """Those of one standard node, whose inputs an .npy file can hold."""
    with warnings.catch_warnings(action="ignore"):
        tests = load_model_tests(kind="node")
    for test in tests:
        nodes, (inputs, _) = test.model.graph.node, test.data_sets[0]
        arrays = [numpy_helper.to_array(x) if isinstance(x, onnx.TensorProto) else x for x in inputs]
        is_plain = all(
            isinstance(x, np.ndarray | np.generic) and x.dtype.isbuiltin == 1 and x.dtype.kind in "biuf"
            for x in arrays
        )
        is_plain &= all(each.type.HasField("tensor_type") for each in test.model.graph.input)
        if len(nodes) == 1 and not nodes[0].domain and is_plain and "_expanded" not in test.name:
            yield test.name, test.model, list(map(np.asarray, arrays))


def check(
    lite: Lite, folder: Path, model: onnx.ModelProto, arrays: list[Any], variable: int
) -> ModelResults | None:
    """The first `variable` inputs stay inputs. None if the command would end with a message."""
    copy, options = onnx.ModelProto(), []
    copy.CopyFrom(model)
    for index, (info, array) in enumerate(zip(model.graph.input, arrays, strict=True)):
        if index < variable:
            np.save(folder / f"{index}.npy", array)
            options.append(f"{info.name}={folder}/{index}.npy")
        else:
            copy.graph.initializer.append(numpy_helper.from_array(array, info.name))
    del copy.graph.input[variable:]
    onnx.save(copy, folder / "test.onnx")
    try:
        subject = OnnxSubject(ModelFile(folder / "test.onnx"))
        return LiteCheck(subject, Inputs(subject.inputs, options), Setup(lite)).run()
    except CannotRun:
        return None


def cause_line(name: str, results: ModelResults) -> str:
    causes = [
        f"{f.rule}{', fixable' if f.fixable else ''}: {f.call} {f.library}"
        for n in results.nodes
        for f in n.findings
    ]
    return f"{name}: {results.answer}; {'; '.join(causes) or results.said or results.notes}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--oracle", default=LITE_RELEASE)
    parser.add_argument("--op", action="append", help="only this ONNX operator; may be repeated")
    parser.add_argument("--causes", action="store_true", help="print why each test fails with constants")
    arguments = parser.parse_args()
    oracle = resolve(arguments.oracle, None, ())
    rows: dict[str, Counter[str]] = defaultdict(Counter)
    explained: Counter[str] = Counter()
    with Runner(oracle) as runner, Converter(oracle) as converter, tempfile.TemporaryDirectory() as folder:
        lite = Lite(runner, converter)
        for name, model, arrays in single_node_tests():
            op_type = model.graph.node[0].op_type
            if arguments.op and op_type not in arguments.op:
                continue
            shipped = check(lite, Path(folder), model, arrays, len(arrays))
            exported = check(lite, Path(folder), model, arrays, 1) if len(arrays) > 1 else shipped
            answers = [results.answer if results else UNKNOWN for results in (shipped, exported)]
            has_run = answers[0] in (WORKS, WRONG) or bool(shipped and "converts and runs" in shipped.said)
            passed = (True, answers[0] != NOT_CONVERTED, has_run, answers[0] == WORKS, answers[1] == WORKS)
            rows[op_type].update(column for column, yes in zip(COLUMNS, passed, strict=True) if yes)
            if exported and exported.exit_status == 1:
                explained["fail with constants"] += 1
                explained["of which --fix mends"] += any(
                    f.fixable for n in exported.nodes for f in n.findings
                )
            if arguments.causes and exported and exported.answer != WORKS:
                print(cause_line(name, exported), flush=True)
    print(f"| Operator | {' | '.join(COLUMNS)} |\n{'|---' * (len(COLUMNS) + 1)}|")
    converting = {op_type: row for op_type, row in sorted(rows.items()) if row["Convert"] or row[COLUMNS[-1]]}
    for op_type, row in (converting | {"**All**": sum(rows.values(), Counter[str]())}).items():
        print(f"| {op_type} | {' | '.join(f'{row[column]:,}' for column in COLUMNS)} |")
    others = (
        f"{op_type} ({row['Tests']})" for op_type, row in sorted(rows.items()) if op_type not in converting
    )
    print(f"\nNo test converts: {', '.join(others)}.\n\n{dict(explained)}")


if __name__ == "__main__":
    main()
