"""Data frames of pandas, polars and Arrow as the library's tables. None is imported up front."""

import datetime
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from . import _native
from ._names import Names, is_missing, name_of

# A name, the cells, and the nanoseconds in a unit if the cells are times.
Column = tuple[str, list[Any], int | None]

# The rows that tell which columns hold times.
_FIRST_ROWS = 100

_NANOSECONDS = {"D": 86_400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "shape")


def package(X: Any, function: str) -> Any:
    """The package of the frame that `function` returns: polars if `X` is of that, else pandas."""
    own = type(X).__module__.partition(".")[0]
    for name in ("polars", "pandas") if own == "polars" else ("pandas", "polars"):
        if find_spec(name):
            return import_module(name)
    raise ImportError(f"{function} returns a data frame; install pandas or polars")


def header(frame: Any) -> list[str]:
    return [str(name) for name in getattr(frame, "column_names", frame.columns)]


def columns(frame: Any, positions: Iterable[int]) -> list[Column]:
    names = header(frame)
    if hasattr(frame, "column_names"):
        return [
            (names[position], frame.column(position).to_pylist(), None) for position in positions
        ]
    table = frame.iloc if hasattr(frame, "iloc") else frame
    return [(names[position], *_cells(table[:, position])) for position in positions]


def _cells(series: Any) -> tuple[list[Any], int | None]:
    kind = str(series.dtype).lower()
    if kind.startswith(("datetime", "timedelta", "duration")):
        # pandas gives times with a zone as objects, unless it is asked for UTC.
        unit = getattr(series.dtype, "unit", None) if kind.startswith("datetime") else None
        times = series.to_numpy(dtype=f"datetime64[{unit}]") if unit else series.to_numpy()
        if times.dtype.kind == "m":
            return (times / np.timedelta64(1, "s")).tolist(), None
        cells = times.view(np.int64).tolist()
        for row in np.flatnonzero(np.isnat(times)):
            cells[row] = None
        return cells, _NANOSECONDS[np.datetime_data(times.dtype)[0]]
    # pandas' `to_list` looks at every cell again, though an array of objects has them ready.
    if hasattr(series, "iloc") and kind in ("str", "string"):
        return np.asarray(series.array, dtype=object).tolist(), None
    return series.to_list(), None


def cell_text(value: Any, symbols: Names) -> str | list[str]:
    if isinstance(value, list | tuple | np.ndarray):
        return [symbols.symbol(item, "a list in X") for item in value]
    if is_missing(value):
        return ""
    if isinstance(value, datetime.timedelta | np.timedelta64):
        second = (
            np.timedelta64(1, "s")
            if isinstance(value, np.timedelta64)
            else datetime.timedelta(seconds=1)
        )
        return name_of(value / second)
    return value.isoformat() if isinstance(value, datetime.date) else name_of(value)


def table(cells: list[Column], symbols: Names) -> _native.Frame:
    return _native.Frame("X", cells, lambda value: cell_text(value, symbols))


def used_columns(frame: Any, settings: _native.Settings, learning: bool) -> list[int]:
    """The columns that the reader looks at. The others may hold anything."""

    def text(value: Any) -> str | list[str]:
        return "" if isinstance(value, list | tuple | np.ndarray) else cell_text(value, Names())

    head = frame.head(_FIRST_ROWS) if hasattr(frame, "head") else frame.slice(0, _FIRST_ROWS)
    first_rows = _native.Frame("X", columns(head, range(frame.shape[1])), text)
    return first_rows.used_columns(settings, learning)


def remember(names: Names, cells: list[Column], column: str) -> None:
    """Lets the values of the column called `column` come back as they went in."""
    for name, values, unit in cells:
        if name.lower() == column.lower() and unit is None:
            try:
                distinct = set(values)
            except TypeError:  # Its cells are lists, whose items `cell_text` remembers.
                return
            for value in distinct:
                if not isinstance(value, str) and not is_missing(value):
                    names.values.setdefault(name_of(value), value)
