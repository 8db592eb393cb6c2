"""The progress of a fit, on one line of standard error."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress_line() -> Iterator[Callable[[str, float], None]]:
    """Yields a function of the stage and the fraction done."""
    shown = ""

    def show(stage: str, fraction: float) -> None:
        nonlocal shown
        line = f"voltrain: {fraction:4.0%} {stage}".ljust(len(shown))
        if line != shown:
            print("\r" + line, end="", file=sys.stderr, flush=True)
            shown = line

    try:
        show("starting", 0.0)
        yield show
        show("done", 1.0)
    finally:
        print(file=sys.stderr)
