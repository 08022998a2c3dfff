"""Every operator that has a spec."""

import importlib
import pkgutil
from collections.abc import Iterable
from functools import cache

from nnconform import strategies
from nnconform.errors import CannotRun, unknown_name
from nnconform.oracles import specs
from nnconform.oracles.model_operator import MODEL_OPERATORS, ModelOperator
from nnconform.oracles.nnacl_operator import OPERATORS, Operator

AnyOperator = Operator | ModelOperator
_DRIVERS = ("hypothesis_draw", "builder_states")
"""These register nothing, and Hypothesis is slow to import."""


@cache
def operators() -> dict[str, AnyOperator]:
    for package in (specs, strategies):
        for module in pkgutil.iter_modules(package.__path__):
            if module.name not in _DRIVERS:
                importlib.import_module(f"{package.__name__}.{module.name}")
    every: dict[str, AnyOperator] = {**OPERATORS, **MODEL_OPERATORS}
    return dict(sorted(every.items(), key=lambda item: item[0].lower()))


@cache
def _by_lower_name() -> dict[str, AnyOperator]:
    return {name.lower(): op for name, op in operators().items()}


def find_operator(name: str) -> AnyOperator:
    """The operator of this name, in any letter case."""
    if op := _by_lower_name().get(name.lower()):
        return op
    raise CannotRun(unknown_name("operator", name, operators()))


def select(names: Iterable[str]) -> list[AnyOperator]:
    """The named operators, or all if none is named."""
    return list(dict.fromkeys(map(find_operator, names))) or list(operators().values())


def struct_names() -> set[str]:
    return {op.struct for op in operators().values() if isinstance(op, Operator)}
