"""The user's options, as far as they decide what is tested and against what."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct


class Options(Struct, kw_only=True):
    oracles: Sequence[str] = ()
    include: Path | None = None
    baseline: str | None = None
    launcher: str | None = None
    baseline_oracle: str | None = None
    fail_on: str = ""

    @classmethod
    def from_arguments(cls, parsed: Namespace, baseline: str | None = None) -> "Options":
        return cls(
            oracles=parsed.oracle,
            include=parsed.include,
            baseline=baseline or parsed.baseline,
            launcher=parsed.launcher,
            baseline_oracle=getattr(parsed, "baseline_oracle", None),
            fail_on=getattr(parsed, "fail_on", None) or "",
        )
