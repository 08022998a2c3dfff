"""The kinds of call that can be tested, and every operator that has a spec."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache, lru_cache

from nnconform.core.errors import CannotRun, unknown_name
from nnconform.core.operator import STATE_RULE, AnyOperator
from nnconform.domains.interface import AnyDomain
from nnconform.domains.kernel.consequences import consequence as consequence
from nnconform.domains.kernel.domain import KernelDomain
from nnconform.domains.lite.domain import LiteDomain
from nnconform.domains.lite.reach import measure_reach as measure_reach
from nnconform.domains.lite.survey import require_a_runtime as require_a_runtime
from nnconform.domains.nnrt.domain import NnrtDomain
from nnconform.domains.presenter import Presenter
from nnconform.domains.shape.domain import ShapeDomain
from nnconform.oracles.lite.operator import LiteOperator

DOMAINS: tuple[AnyDomain, ...] = (ShapeDomain(), KernelDomain(), NnrtDomain(), LiteDomain())


@lru_cache(maxsize=4096)
def domain_of(op: str) -> AnyDomain:
    """By an operator's name, which may be one that only a stored file knows."""
    fitting = (domain for domain in DOMAINS if op.startswith(domain.prefix))
    return max(fitting, key=lambda domain: len(domain.prefix))


def shared_rules(domain: AnyDomain) -> list[str]:
    """The rules that can give a finding on any of its operators."""
    return [STATE_RULE, *(name for rules in domain.shared_rules.values() for name in rules)]


def borrowed_rules(op: AnyOperator) -> list[str]:
    """The rules of another spec that can give a finding on it, though its generator need not reach them."""
    return LiteDomain.borrowed_rules(op) if isinstance(op, LiteOperator) else []


def presenter_of(op: str) -> Presenter:
    return domain_of(op).presenter


@cache
def operators() -> dict[str, AnyOperator]:
    every = [op for domain in DOMAINS for op in domain.operators().values()]
    return {op.name: op for op in sorted(every, key=lambda op: op.name.lower())}


@cache
def _by_lower_name() -> dict[str, AnyOperator]:
    return {name.lower(): op for name, op in operators().items()}


def find_operator(name: str) -> AnyOperator:
    """The operator of this name, in any letter case."""
    if op := _by_lower_name().get(name.lower()):
        return op
    raise CannotRun(unknown_name("operator", name, operators()))


def _matching(pattern: str) -> list[AnyOperator]:
    if not set(pattern) & set("*?["):
        return [find_operator(pattern)]
    if found := [op for name, op in _by_lower_name().items() if fnmatchcase(name, pattern.lower())]:
        return found
    raise CannotRun(f"no operator matches {pattern[:80]!r}; `nnconform ops` lists them")


def select(patterns: Iterable[str]) -> list[AnyOperator]:
    """The operators that these names or shell-style patterns stand for, or all if there are none."""
    matches = (op for pattern in patterns for op in _matching(pattern))
    return list(dict.fromkeys(matches)) or list(operators().values())


def struct_names() -> set[str]:
    return ShapeDomain().structs() | KernelDomain().structs()
