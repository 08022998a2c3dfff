"""Copies of the NNRt reference with faults in them, and what the suite makes of those."""

from itertools import groupby

from nnconform.domains import domain_of, find_operator
from nnconform.engine.runner import Runner
from nnconform.files.cases import parse_case
from nnconform.oracles.native.oracle import resolve
from nnconform.oracles.native.toolchain import REFERENCE, run_compiler
from nnconform.strategies.draw import RandomDraw

INCLUDE = REFERENCE / "include"
NNRT = domain_of("nnrt.Add")
SOURCE = "\n".join(file.read_text() for file in sorted(REFERENCE.glob("nnrt_*.c")))
PROBE = [f"NNConformProbe_{name}" for name in ("Create", "Build", "GetPrimitive", "Destroy", "GetField")]


def build(path, *flags, source=SOURCE):
    arguments = ["-xc", "-", "-xnone", "-std=c99", "-shared", "-fPIC", f"-I{REFERENCE}", f"-I{INCLUDE}"]
    run_compiler([*arguments, *flags, "-o", path, "-lm"], "to build a test library", source=source)
    return path


def load(path):
    return Runner(resolve(str(path), INCLUDE, ()))


def changed(old, new, source=SOURCE):
    assert source.count(old) == 1, old
    return source.replace(old, new)


def renamed(*symbols):
    return [f"-D{symbol}=Other{symbol}" for symbol in symbols]


def drawn(op, count=0):
    """By default, as many cases as the suite runs."""
    draw = RandomDraw(op.name)
    return [NNRT.draw_case(draw, op) for _ in range(count or NNRT.effort(op).fast_cases)]


def findings(library, cases):
    """Each as RULE/KIND."""
    by_op = groupby(cases, lambda case: find_operator(case.op))
    judged = (each for op, its_cases in by_op for each in library.judge(op, list(its_cases)))
    return {f"{found.rule}/{found.kind}" for each in judged for found in each.divergences}


def observe(library, given):
    case = parse_case(given)
    return library.run(find_operator(case.op), [case])[0].fresh.to_json()
