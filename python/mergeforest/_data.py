"""Traces as users hold them, handed to the library's readers."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias, overload

import numpy as np

from . import _by_id, _frames, _native, _settings
from ._names import Names
from ._notes import DataWarning, scikit_learns, tell, warn

# Lists of symbols, an array, a data frame, or the `pathlib.Path` of a file or a list of those.
TracesLike: TypeAlias = Any

# The annotation of a model that has learned from strings, each a whole trace.
STRINGS = "python.strings"

# The settings that change the traces themselves, and not only where they are found.
_SHAPING = ("slidingwindow", "swsize", "swstride", "swtype", "reversetraces")


class Traces(Sequence[list[str]]):
    """The traces of a file, as `read` gives them: a read-only sequence of lists of symbols."""

    def __init__(self, data: _native.Data, reading: Mapping[str, Any], paths: list[Any]) -> None:
        self._data = data
        self._paths = paths
        self._reading = {key: value for key, value in reading.items() if key not in _SHAPING}

    @property
    def ids(self) -> list[str] | None:
        """The id of each trace, if the file has ids."""
        return self._data.ids()

    @property
    def lines(self) -> list[int]:
        """The line on which each trace starts."""
        return [row + 1 for row in self._data.rows()]

    def __len__(self) -> int:
        return len(self._data)

    @overload
    def __getitem__(self, index: int) -> list[str]: ...
    @overload
    def __getitem__(self, index: slice) -> list[list[str]]: ...
    def __getitem__(self, index: int | slice) -> list[str] | list[list[str]]:
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return self._data.symbols(chosen)
        return [self._data.symbols(position) for position in chosen]

    def __iter__(self) -> Iterator[list[str]]:
        return map(self._data.symbols, range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Traces | list) and list(self) == list(other)

    def __add__(self, other: Iterable[list[str]]) -> list[list[str]]:
        return [*self, *other]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)

    def __repr__(self) -> str:
        return f"<{len(self)} traces>"


def read(
    path: str | os.PathLike[str] | Sequence[str | os.PathLike[str]],
    *,
    ini: Any = None,
    **settings: Any,
) -> tuple[Traces, list[Any] | None]:
    """Reads a file of traces, in any format that the command line reads.

    Parameters
    ----------
    path : str or path, or a list of them
        The file, which may be gzipped or a workbook, or several that hold one log.
    ini : str or path, optional
        A file of settings.
    **settings
        Such as `format`, `id_column`, `symbol_column` and `separator`.

    Returns
    -------
    X : Traces
        The symbols of each trace.
    y : list or None
        If the file has outputs, those of each trace. Otherwise the label of each trace as text,
        with None for a trace without one. None if the file has neither.
    """
    _settings.check_keywords("read", settings)
    resolved = _settings.changed(_native.Settings(), ini, **settings)
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    data = _native.Data.of_files(paths, resolved, True, False)
    tell(data.notes(None))
    values = resolved.values()
    changes = {k: values[k] for k in _settings.READING if values[k] != _settings.DEFAULTS[k]}
    traces, labels = Traces(data, changes, paths), data.labels()
    if data.has_outputs():
        return traces, [data.outputs(index) for index in range(len(data))]
    return traces, labels if any(labels) else None


@dataclass
class Vocabulary:
    """The values behind the names of a model."""

    symbols: Names = field(default_factory=Names)
    outputs: Names = field(default_factory=Names)
    labels: Names = field(default_factory=Names)


@dataclass
class Cases:
    """The traces, windows or records that `X` holds."""

    data: _native.Data
    # The settings that a model of these cases should record.
    settings: _native.Settings
    # The number of rows, if `X` is a frame.
    rows: int | None = None
    # Whether `X` is the sequence of these very cases.
    is_final: bool = False
    # `X`, if it is a frame.
    frame: Any = None

    def positions(self) -> list[int]:
        return list(range(len(self.data))) if self.is_final else self.data.positions()

    def spread(self, values: Any, name: str) -> list[Any]:
        """One of `values` for each case. They are by trace, by row of a frame, or by id."""
        values = _by_id.flattened(values)
        is_keyed = isinstance(values, Mapping) or hasattr(values, "iloc")
        keyed = _by_id.keyed(values, name, self.data.ids(), self.frame) if is_keyed else None
        if keyed is not None:
            return self._of_ids(keyed, name)
        values, positions = as_list(values, name), self.positions()
        traces = max(positions, default=-1) + 1
        if len(values) == self.rows:
            positions = self.data.rows()
        elif len(values) != traces:
            rows = f" in {self.rows} rows" if self.rows not in (None, traces) else ""
            raise ValueError(
                f"X has {traces} traces{rows} and {name} has {len(values)} values; give one each"
            )
        return [values[position] for position in positions]

    def labelled(self, y: Any, names: Names) -> "Cases":
        """The cases with the labels `y`, or with their own if that is None."""
        if y is None:
            return self
        return replace(self, data=self.data.with_labels(names.labels(self.spread(y, "y"))))

    def _of_ids(self, values: Mapping[Any, Any], name: str) -> list[Any]:
        ids = self.data.ids()
        if ids is None:
            raise ValueError(f"{name} is a mapping, and the traces have no ids; give a list")
        named = {_by_id.id_text(key): value for key, value in values.items()}
        ids = list(map(_by_id.id_text, ids))
        absent = next((key for key in ids if key not in named), None)
        if absent is not None:
            raise ValueError(f"{name} has nothing for the id {absent!r}")
        return [named[key] for key in ids]


def as_list(values: Any, name: str) -> list[Any]:
    if hasattr(values, "toarray"):
        raise TypeError(f"{name} is a sparse matrix, and sparse input is not supported")
    if hasattr(values, "to_list"):
        values = values.to_list()
    elif hasattr(values, "__array__"):
        array = np.asarray(values)
        # `tolist` would turn times into integers.
        values = list(array) if array.dtype.kind in "mM" and array.ndim else array.tolist()
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | Set | Mapping):
        raise TypeError(f"{name} must be a sequence, not {type(values).__name__}")
    return values if type(values) is list else list(values)


def _lists(traces: list[Any], name: str) -> list[Any]:
    """Each trace as a list, a tuple or a flat array."""
    kinds = set(map(type, traces))
    if kinds <= {list, tuple}:
        return traces
    if kinds == {np.ndarray} and all(one.ndim == 1 for one in traces):
        return traces
    lists = []
    for position, trace in enumerate(traces):
        if isinstance(trace, str | bytes) or not isinstance(trace, Iterable):
            raise ValueError(
                f"{name}[{position}] is {trace!r:.40}, and each trace must be a sequence of "
                f"symbols. Reshape your data: for a single trace, write [{name}]"
            )
        lists.append(as_list(trace, f"{name}[{position}]"))
    return lists


def _of_lists(
    traces: list[Any], outputs: Any, settings: _native.Settings, names: Vocabulary, learning: bool
) -> Cases:
    traces, replies = _lists(traces, "X"), None
    if outputs is not None:
        outputs = _lists(as_list(outputs, "outputs"), "outputs")
        if len(outputs) != len(traces):
            raise ValueError(
                f"there are {len(traces)} traces of inputs and {len(outputs)} of outputs"
            )
        for position, (asked, answered) in enumerate(zip(traces, outputs, strict=True)):
            if len(asked) != len(answered):
                raise ValueError(
                    f"trace {position} has {len(asked)} inputs and {len(answered)} outputs; give "
                    "one output for each input"
                )
        replies = (outputs, lambda value, at: names.outputs.symbol(value, f"outputs[{at}]"))
    symbols = (traces, lambda value, at: names.symbols.symbol(value, f"X[{at}]"))
    return Cases(_native.Data.of_lists("X", symbols, replies, settings, learning), settings)


def _of_strings(
    traces: list[str], outputs: Any, settings: _native.Settings, names: Vocabulary, learning: bool
) -> Cases:
    # Single words are more likely the symbols of one trace than traces of one symbol.
    is_meant = settings.values()["separator"] or STRINGS in settings.annotations()
    if not is_meant and not any(" " in trace for trace in traces):
        raise ValueError(
            "X holds strings, and each trace must be a sequence of symbols. For a single trace, "
            "write [X]. If each string is a trace, set separator to what stands between its "
            "symbols, or to 'none' for characters"
        )
    cells: list[_frames.Column] = [("trace", [str(trace) for trace in traces], None)]
    columns = {"trace_column": "trace"}
    if outputs is not None:
        cells.append(("outputs", as_list(outputs, "outputs"), None))
        columns["output_column"] = "outputs"
    frame, reading = (
        _frames.table(cells, names.outputs),
        _settings.without_layout(settings, **columns),
    )
    data = _native.Data.of_frame(frame, reading, learning, False)
    return Cases(data, settings.annotated({STRINGS: "1"}))


def _of_frame(
    X: Any,
    y: Any,
    outputs: Any,
    settings: _native.Settings,
    names: Vocabulary,
    learning: bool,
    records: bool,
) -> Cases:
    used = range(X.shape[1]) if records else _frames.used_columns(X, settings, learning)
    cells, values, reading = _frames.columns(X, used), settings.values(), settings
    if outputs is not None:
        values["output_column"] = "mergeforest outputs"
        cells.append((values["output_column"], as_list(outputs, "outputs"), None))
        if len(cells[-1][1]) != X.shape[0]:
            raise ValueError(
                f"X has {X.shape[0]} rows and there are {len(cells[-1][1])} outputs; give one for "
                "each row, or set output_column"
            )
        reading = _settings.changed(settings, output_column=values["output_column"])
    # Labels by row are a column like any other, for which the reader has its rules.
    shape = (len(y),) if isinstance(y, list | tuple) else getattr(y, "shape", None)
    by_row = not records and shape == (X.shape[0],) and _by_id.follows_rows(y, X)
    if by_row:
        cells.append(("mergeforest labels", names.labels.labels(as_list(y, "y")), None))
        reading = _settings.changed(reading, label_column="mergeforest labels")
    data = _native.Data.of_frame(_frames.table(cells, names.symbols), reading, learning, records)
    fields = (entry.rpartition(":") for entry in values["fields"].split(","))
    label = next((name for name, _, kind in fields if kind == "class"), values["label_column"])
    if y is None:
        _frames.remember(names.labels, cells, label or "type")
    if learning:
        _frames.remember(names.symbols, cells, values["symbol_column"] or "symb")
        _frames.remember(names.outputs, cells, values["output_column"])
    found = Cases(data, settings, rows=X.shape[0], frame=X)
    return found if by_row else found.labelled(y, names.labels)


def _of_read(X: Traces, outputs: Any, settings: _native.Settings) -> Cases | None:
    """What `read` made, unless it has to be read again. It then gives the command's model."""
    values, data = settings.values(), X._data
    if any(values[key] != _settings.DEFAULTS[key] for key in ("slash", *_SHAPING)):
        return None
    if outputs is not None and not (
        isinstance(outputs, list)
        and len(outputs) == len(data)
        and all(type(own) is list and own == data.outputs(at) for at, own in enumerate(outputs))
    ):
        return None
    unset = all(values[key] == _settings.DEFAULTS[key] for key in _settings.READING)
    return Cases(data, _settings.changed(settings, **X._reading) if unset else settings, None, True)


def cases(
    X: TracesLike,
    settings: _native.Settings,
    names: Vocabulary,
    *,
    learning: bool,
    y: Any = None,
    outputs: Any = None,
    records: bool = False,
) -> Cases:
    """Reads `X`, and adds its values to `names`. With `records`, a row is a case of a mixture."""
    if isinstance(X, str | bytes):
        raise TypeError(
            f"X must be a sequence of traces, not the string {X!r:.40}; for a file, pass a "
            "pathlib.Path or use mergeforest.read"
        )
    if getattr(y, "shape", ())[1:] == (1,):
        note = "A column-vector y was passed when a 1d array was expected; use y.ravel()"
        warn(note, scikit_learns("DataConversionWarning", DataWarning))
        y = _by_id.flattened(y) if hasattr(y, "iloc") else np.asarray(y)[:, 0]
    if _frames.is_frame(X):
        return _of_frame(X, y, outputs, settings, names, learning, records)
    if isinstance(X, Traces) and not learning and "template_column" in X._reading:
        # Its messages have to be matched with the model's templates, and not with their own.
        data = _native.Data.of_files(
            X._paths, _settings.changed(settings, **X._reading), False, False
        )
        return Cases(data, settings, None, True).labelled(y, names.labels)
    found = _of_read(X, outputs, settings) if isinstance(X, Traces) else None
    paths = X if isinstance(X, list | tuple) else [X]
    if paths and all(isinstance(path, os.PathLike) for path in paths):
        if outputs is not None:
            raise ValueError("the outputs of a file come from output_column or slash='output'")
        found = Cases(_native.Data.of_files(paths, settings, learning, records), settings)
    elif found is None:
        traces = as_list(X, "X")
        are_strings = traces and all(isinstance(trace, str) for trace in traces)
        found = (_of_strings if are_strings else _of_lists)(
            traces, outputs, settings, names, learning
        )
    return found.labelled(y, names.labels)
