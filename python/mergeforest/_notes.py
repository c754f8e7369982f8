"""What the library has to say: warnings, and progress if it is asked for."""

import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from types import FrameType
from typing import Any

_BAR_WIDTH = 30
_REDRAW_SECONDS = 0.1


class DataWarning(UserWarning):
    """A note on the data or the model that you may have to act on."""


def tell(lines: Iterable[str], verbose: bool = False) -> None:
    """Warns of the lines that are notes. The others describe the work, for `verbose`."""
    for line in lines:
        kind, _, note = line.partition(": ")
        if kind in ("note", "warning"):
            warn(note)
        elif verbose:
            print(line, file=sys.stderr)


def warn(note: str, kind: type[Warning] = DataWarning) -> None:
    warnings.warn(note, kind, stacklevel=_callers_level())


def scikit_learns(name: str, otherwise: type[Exception]) -> Any:
    """The exception or warning of that `name`, if scikit-learn is installed."""
    try:
        return getattr(import_module("sklearn.exceptions"), name)
    except ImportError:
        return otherwise


def _callers_level() -> int:
    """The stack level of the nearest caller outside this package."""
    level = 1
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level


@contextmanager
def progress(activity: str, verbose: bool) -> Iterator[Callable[[float], None] | None]:
    """A function that draws a bar on stderr, which terminals and notebooks redraw in place."""
    if not verbose:
        yield None
        return
    shown = ""

    def show(done: float) -> None:
        nonlocal shown
        bar = f"{activity} [{'#' * int(done * _BAR_WIDTH):{_BAR_WIDTH}}] {done:4.0%}"
        if bar != shown:
            shown = bar
            print(f"\r{bar}", end="", file=sys.stderr, flush=True)

    try:
        show(0.0)
        yield show
        show(1.0)
    finally:
        print(file=sys.stderr)


@contextmanager
def status_line(verbose: bool) -> Iterator[Callable[[str], None] | None]:
    """A function that redraws a line on stderr, for work of unknown length."""
    if not verbose:
        yield None
        return
    drawn, width = 0.0, 0

    def show(status: str) -> None:
        nonlocal drawn, width
        if time.monotonic() - drawn >= _REDRAW_SECONDS:
            drawn, width = time.monotonic(), max(width, len(status))
            print(f"\r{status:{width}}", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        print(file=sys.stderr)
