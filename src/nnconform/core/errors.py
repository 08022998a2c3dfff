"""Exit statuses, and the errors that end a command with one line."""

import difflib
from collections.abc import Iterable, Sequence

NOTHING_NEW, NEW_FINDINGS, COULD_NOT_RUN = range(3)


class CannotRun(Exception):
    """Something the user can mend. The message names the cause and the mend."""

    @property
    def line(self) -> str:
        return printable(str(self))


def printable(text: str) -> str:
    """The text with its control characters spelt out, so that none reaches the terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def some(names: Sequence[str], most: int = 10) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def nearest(name: str, valid: Iterable[str]) -> str:
    """A sentence that names the valid name most like a mistyped one."""
    by_lower = {each.lower(): each for each in valid}
    matches = difflib.get_close_matches(name.lower(), by_lower, n=1, cutoff=0)
    return f"The nearest valid name is {by_lower[matches[0]]!r}." if matches else "There is no valid name."


def unknown_name(what: str, name: str, valid: Iterable[str]) -> str:
    return f"unknown {what} {name[:80]!r}. {nearest(name[:80], valid)}"


class Invalid(ValueError):
    """A fault in one value of a file. The message starts with the field."""


class BadParameter(ValueError):
    """A case's parameter that does not fit the library's struct."""
