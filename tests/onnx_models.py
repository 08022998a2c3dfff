"""Small ONNX models, and `nnconform model` run on them in this process."""

import contextlib
import io
import json
from typing import NamedTuple

import onnx
import onnx.parser

from nnconform.cli import main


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
