"""Hypothesis as the driver of the generators, for the suite's cases and for shrinking."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, NoReturn, TypeVar

from hypothesis import HealthCheck, Phase, Verbosity, given, seed, settings
from hypothesis import strategies as st
from hypothesis.errors import Flaky
from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

from nnconform.strategies.draw import Draw, IntegerDraw, Tape

T = TypeVar("T")


# Spelt out in full: under CI=true the default profile would otherwise decide some of these.
_SETTINGS = settings(
    database=None,
    deadline=None,
    derandomize=False,
    print_blob=False,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
    verbosity=Verbosity.quiet,
)
_integers = lru_cache(maxsize=4096)(st.integers)


class HypothesisDraw(IntegerDraw):
    def __init__(self, draw: st.DrawFn) -> None:
        self._draw = draw
        self.tape: Tape = []

    def integer(self, low: int, high: int) -> int:
        value = self._draw(_integers(low, high))
        self.tape.append(value)
        return value


def as_strategy(generate: Callable[[Draw], T]) -> st.SearchStrategy[tuple[T, Tape]]:
    @st.composite
    def strategy(draw: st.DrawFn) -> tuple[T, Tape]:
        driver = HypothesisDraw(draw)
        return generate(driver), driver.tape

    return strategy()


def examples(generate: Callable[[Draw], T], count: int, run_seed: str) -> list[tuple[T, Tape]]:
    drawn: list[tuple[T, Tape]] = []

    @seed(run_seed)
    @settings(_SETTINGS, max_examples=count, phases=[Phase.generate])
    @given(as_strategy(generate))
    def collect(example: tuple[T, Tape]) -> None:
        drawn.append(example)

    collect()
    return drawn


class _TapeProvider(PrimitiveProvider):
    """Replays a tape as Hypothesis's first example. `@example` and the database replay, but never shrink."""

    lifetime = "test_case"
    tape: Sequence[int] = ()
    _position = 0

    def draw_integer(self, *_: Any, **__: Any) -> int:
        self._position += 1
        return self.tape[self._position - 1]

    def _only_integers(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("generators draw integers only")

    draw_boolean = draw_float = draw_string = draw_bytes = _only_integers


AVAILABLE_PROVIDERS["nnconform-tape"] = f"{__name__}._TapeProvider"


class _StillFails(Exception):
    pass


class StopShrinking(BaseException):
    """Raised by a predicate that has run out of time or patience. Hypothesis lets a BaseException through."""


def shrink(generate: Callable[[Draw], T], tape: Tape, fails: Callable[[T, Tape], bool]) -> None:
    """Has Hypothesis try ever simpler variants of a failing tape. `fails` keeps the best for itself."""
    _TapeProvider.tape = tape

    # Two examples, since Hypothesis tries the simplest of all before it asks the provider.
    @seed(0)
    @settings(_SETTINGS, backend="nnconform-tape", max_examples=2, phases=[Phase.generate, Phase.shrink])
    @given(as_strategy(generate))
    def attempt(example: tuple[T, Tape]) -> None:
        if fails(*example):
            raise _StillFails

    with suppress(_StillFails, StopShrinking, Flaky):
        attempt()
