"""Compares one operator's spec with MindSpore on generated cases."""

import math
import re
import tomllib
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from authority.replies import BROKEN, CRASHED, INCOMPARABLE, REFUSED
from nnconform.domains.shape.text import call_text
from nnconform.oracles.shape.rules import CONVENTION, SHARED
from nnconform.strategies.draw import RandomDraw
from nnconform.strategies.edges import GENERATORS

_MOST_ELEMENTS = 50_000
_ENOUGH_REFUSALS = 3
ENOUGH_SHAPES = 20


class Disagreement(NamedTuple):
    id: str
    """The operator, the rule, and what MindSpore does: accepts, refuses or differs."""
    case: str
    answer: str


class Settlement(NamedTuple):
    ids: list[str]
    reason: str
    answer: str = ""
    """A pattern for MindSpore's message or shapes, so that the reason excuses nothing else."""

    def covers(self, disagreement):
        is_named = any(fnmatchcase(disagreement.id, each) for each in self.ids)
        return is_named and re.search(self.answer, disagreement.answer)

    def limits(self, op, message):
        """Whether MindSpore says this of valid input too, so that it confirms no rule."""
        applies = any(each.startswith(f"{op.name}/") and each.endswith("/refuses") for each in self.ids)
        return applies and re.search(self.answer, message)


def read_settlements():
    text = Path(__file__).with_name("settled.toml").read_text()
    return [Settlement(**entry) for entry in tomllib.loads(text)["settled"]]


@dataclass
class Comparison:
    shapes: int = 0
    """The valid cases on whose shapes the two agree."""
    crashes: int = 0
    refused: Counter = field(default_factory=Counter)
    accepted: set = field(default_factory=set)
    settled: list = field(default_factory=list)
    unexplained: list = field(default_factory=list)

    @property
    def confirmed(self):
        return {rule for rule, count in self.refused.items() if count >= _ENOUGH_REFUSALS} - self.accepted


def is_about_c(op, name):
    """Whether a rule is about NNACL's C interface or integer widths, of which no framework can speak."""
    rule = op.rule(name)
    return (name in SHARED and name != "empty-input") or rule.overflow or rule.authority == CONVENTION


def draw_cases(op, count, seed):
    draw = RandomDraw(f"{op.name} {seed}")
    for _ in range(count):
        case = GENERATORS[op.name](draw)
        case.op = op.name
        yield case, op.expect(case)


def _is_comparable(op, case, expected):
    tensors = [*case.inputs, *expected.outputs]
    if any(math.prod(dim or 1 for dim in tensor.shape) > _MOST_ELEMENTS for tensor in tensors):
        return False
    return expected.status == "ok" or (expected.status == "reject" and not is_about_c(op, expected.rule))


def _allows(expected, shapes):
    return any(
        [output.rank for output in outputs] == list(map(len, shapes))
        and all(
            dim == seen or seen in getattr(dim, "alternatives", ())
            for output, shape in zip(outputs, shapes, strict=True)
            for dim, seen in zip(output.shape, shape, strict=True)
        )
        for outputs in (expected.outputs, *expected.alternatives)
    )


def compare(op, cases, ask, settlements):
    result = Comparison()
    for case, expected in cases:
        kind, answer = ask(case) if _is_comparable(op, case, expected) else (INCOMPARABLE, "")
        is_valid, verdict = expected.status == "ok", ""
        if kind in (INCOMPARABLE, CRASHED):
            result.crashes += kind == CRASHED
        elif kind == BROKEN:
            verdict = BROKEN
        elif kind == REFUSED and is_valid:
            verdict = "" if expected.may_refuse else "refuses"
        elif kind == REFUSED:
            result.refused[expected.rule] += not any(each.limits(op, answer) for each in settlements)
        elif not is_valid:
            result.accepted.add(expected.rule)
            verdict = "accepts"
        elif _allows(expected, answer):
            result.shapes += 1
        else:
            verdict = "differs"
        if verdict:
            found = Disagreement(
                f"{op.name}/{expected.rule}/{verdict}", call_text(case.to_json()), str(answer)
            )
            is_settled = any(each.covers(found) for each in settlements)
            (result.settled if is_settled else result.unexplained).append(found)
    return result
