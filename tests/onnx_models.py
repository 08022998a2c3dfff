"""Small ONNX models, and `nnconform model` run on them in this process."""

import contextlib
import io
import json
from typing import NamedTuple

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper
from support import unavailable

from nnconform.cli import main
from nnconform.core.errors import CannotRun
from nnconform.importers.bounds import Bounds
from nnconform.importers.inputs import Inputs
from nnconform.importers.lite.checking import LiteCheck, Setup
from nnconform.importers.lite.converter import Converter
from nnconform.importers.lite.onnx_subject import OnnxSubject
from nnconform.importers.lite.trial import Lite
from nnconform.importers.onnx_file import ModelFile
from nnconform.oracles.native.library import Library
from nnconform.oracles.native.oracle import LITE_RELEASE, resolve


def parse(graph, opset=17):
    """From ONNX's text syntax, without the graph's name."""
    header = f'<ir_version: 8, opset_import: ["" : {opset}, "acme" : 1]>'
    return onnx.parser.parse_model(f"{header} graph {graph}")


def save(folder, model, opset=17, **options):
    folder.mkdir(parents=True, exist_ok=True)
    onnx.save(parse(model, opset) if isinstance(model, str) else model, folder / "model.onnx", **options)
    return folder / "model.onnx"


class Done(NamedTuple):
    returncode: int
    stdout: str
    stderr: str

    @property
    def nodes(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def states(self):
        return [
            "affected" if node["affected"] else "passed" if node["checked"] else "not checked"
            for node in self.nodes
        ]

    @property
    def findings(self):
        return [finding for node in self.nodes for finding in node["findings"]]


def command(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = main(list(map(str, arguments)))
    return Done(status, out.getvalue(), err.getvalue())


def check(path, *arguments):
    return command("model", path, "--json", *arguments)


def on_nnacl(path, *arguments, json=True):
    oracle = (
        [] if any(str(each).startswith("--oracle") for each in arguments) else ["--oracle=mindspore==2.10.0"]
    )
    return command("model", path, *(["--json"] if json else []), *oracle, *arguments)


def with_weights(graph, opset=17, **weights):
    """A shape stands for random floats."""
    model, random = parse(graph, opset), np.random.default_rng(0)
    for name, given in weights.items():
        data = (
            random.standard_normal(given).astype(np.float32)
            if isinstance(given, tuple)
            else np.asarray(given)
        )
        model.graph.initializer.append(numpy_helper.from_array(data, name))
    return model


def one_node(inputs, node, opset=17, weights=None):
    """Nodes that feed it may stand before it, with a semicolon between."""
    before, _, node = node.rpartition("; ")
    outputs = "y, i" if node.startswith(("TopK", "Split")) else "y"
    model = with_weights(
        f"({inputs}) => (float[] y) {{ {before.replace(';', ' ')} {outputs} = {node} }}",
        opset,
        **weights or {},
    )
    model.graph.output[0].ClearField("type")
    return onnx.shape_inference.infer_shapes(model)


def need_lite():
    try:
        return resolve(LITE_RELEASE, None, ())
    except CannotRun as error:
        return unavailable(str(error))


def running_lite():
    """Loading Lite takes far longer than checking a small model, so most tests share one."""
    oracle = need_lite()
    with Library(oracle) as library, Converter(oracle) as converter:
        yield Lite(library, converter)


def on_lite(lite, path, *inputs, **bounds):
    """The check and its results."""
    subject = OnnxSubject(ModelFile(path))
    lite_check = LiteCheck(subject, Inputs(subject.inputs, inputs), Setup(lite, Bounds(**bounds)))
    return lite_check, lite_check.run()
