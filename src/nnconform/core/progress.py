"""Progress of long work: one bar on a terminal, and now and then a plain line in a log."""

import sys
import time
from typing import TYPE_CHECKING, Self

from nnconform.core.errors import printable

if TYPE_CHECKING:
    import rich.progress

_FIRST_LINE_SECONDS, _LONGEST_PAUSE_SECONDS = 5.0, 60.0


class Progress:
    """A context in which `show` is called as often as is handy. It writes to standard error."""

    def __init__(self, title: str) -> None:
        self._title = printable(title)
        self._bar = _new_bar(self._title) if sys.stderr.isatty() else None
        self._started = time.monotonic()
        self._next_line_at = _FIRST_LINE_SECONDS

    def __enter__(self) -> Self:
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def show(self, status: str, share: float | None = None) -> None:
        """`share` is how much is done, from 0 to 1, if that is known."""
        status, seconds = printable(status), time.monotonic() - self._started
        if self._bar:
            total = None if share is None else 1
            self._bar.update(self._bar.task_ids[0], total=total, completed=share, status=status)
        elif seconds >= self._next_line_at:
            self.say(f"{self._title}, after {seconds:.0f} s: {status}")
            self._next_line_at = seconds + min(seconds, _LONGEST_PAUSE_SECONDS)

    def say(self, line: str) -> None:
        """Prints a line that stays, above the bar."""
        if self._bar:
            self._bar.console.out(printable(line), highlight=False)
        else:
            print(printable(line), file=sys.stderr, flush=True)


def _new_bar(title: str) -> "rich.progress.Progress":
    # Workers and logs have no use for rich, which is slow to import.
    from rich import progress
    from rich.console import Console
    from rich.table import Column

    rest_of_line = Column(ratio=1, no_wrap=True, overflow="ellipsis")
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=16),
        progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[status]}", markup=False, table_column=rest_of_line),
        console=Console(stderr=True),
        expand=True,
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
    )
    bar.add_task(title, total=None, status="")
    return bar
