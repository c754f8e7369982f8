"""Strategies side by side."""

import io
import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import _data, _frames, _native, _settings
from ._data import TracesLike, Vocabulary
from ._names import Names
from ._notes import progress, tell


def compare(
    X: TracesLike,
    y: Any = None,
    *,
    outputs: Any = None,
    test: Any = None,
    strategies: Iterable[str] = (),
    repeats: int = 1,
    folds: int | None = None,
    vary: Mapping[str, Iterable[Any]] | None = None,
    report: str | os.PathLike[str] | None = None,
    random_state: Any = _settings.SEED,
    n_jobs: int | None = None,
    verbose: bool = False,
    ini: Any = None,
    **settings: Any,
) -> Any:
    """Learns with several strategies and scores them, as the command `compare` does.

    Parameters
    ----------
    X : traces, data frame, str or path
        The traces, or their file.
    y, outputs : optional
        Their labels, or the outputs of their inputs.
    test : optional
        What to test on: a file if `X` is one, and else traces or a tuple of traces and their labels
        or outputs. Without it or `folds`, a fifth of `X` is held out.
    strategies : list of str, optional
        `edsm`, `edsm_allblue` or any `heuristic_name`. By default, those that suit the data.
    repeats : int, default=1
        The number of seeds for each strategy that draws at random.
    folds : int, optional
        Cross-validate on this number of folds.
    vary : dict, optional
        Settings, each with the values to try.
    report : str or path, optional
        Where to write a report with figures: one HTML file that works offline.
    random_state, n_jobs, verbose, ini, **settings
        As for the estimators.

    Returns
    -------
    DataFrame
        A row for each strategy and combination of `vary`, with the mean and deviation of each
        figure. It is of pandas, or of polars if `X` is or if pandas is not installed.
    """
    vary = vary or {}
    _settings.check_keywords("compare", {**settings, **vary})
    frames = _frames.package(X, "compare")
    resolved = _settings.resolve(settings, ini, random_state, n_jobs)
    if isinstance(X, str | os.PathLike):
        if y is not None or outputs is not None or not isinstance(test, str | os.PathLike | None):
            raise ValueError("with a file as X, leave out y and outputs, and give a file as test")
        train: Any = X
    else:
        train, resolved, test = _in_memory(X, y, outputs, test, resolved)
    options = {
        "strategies": strategies.split(",") if isinstance(strategies, str) else list(strategies),
        "repeats": repeats,
        "folds": folds,
        "vary": {
            key: [_settings.text(value) for value in _data.as_list(values, f"vary[{key!r}]")]
            for key, values in vary.items()
        },
        "report": report,
    }
    with progress("comparing", verbose) as show:
        means, notes = _native.compare(train, test, resolved, options, show)
    tell(notes)
    return frames.read_csv(io.BytesIO(means))


def _in_memory(
    X: Any, y: Any, outputs: Any, test: Any, settings: _native.Settings
) -> tuple[tuple[str, str], _native.Settings, tuple[str, str] | None]:
    """A study takes text, since its strategies may read it differently. This gives JSON Lines for
    `X`, the settings to read that with, and the same for `test`."""
    test, answers = test if isinstance(test, tuple) else (test, None)
    if settings.strategy() == "mixture":
        if not _frames.is_frame(X) or y is not None or answers is not None:
            raise ValueError("for a mixture, give a frame with the labels in a field of kind class")
        return ("X", _records(X)), settings, None if test is None else ("test", _records(test))

    # The study cuts the windows, so that those of one trace stay on one side of each split.
    whole = _settings.changed(settings, slidingwindow=False, reversetraces=False)
    names = Vocabulary()
    train = _data.cases(X, whole, names, learning=True, y=y, outputs=outputs).data
    tell(train.notes(None))
    if test is not None:
        key = "outputs" if train.has_outputs() else "y"
        test = (
            "test",
            _traces(_data.cases(test, whole, names, learning=False, **{key: answers}).data),
        )
    settings = _settings.without_layout(
        settings,
        format="jsonl",
        slash="symbol",
        trace_column="trace",
        label_column="label" if any(train.labels()) else "",
        output_column="outputs" if train.has_outputs() else "",
        group_column="group",
        count_column="count" if settings.values()["count_column"] else "",
    )
    return ("X", _traces(train)), settings, test


def _traces(data: _native.Data) -> str:
    return _json_lines(
        {
            "label": label,
            "trace": data.symbols(at),
            "outputs": data.outputs(at),
            "group": group,
            "count": count,
        }
        for at, (label, group, count) in enumerate(
            zip(data.labels(), data.groups(), data.weights(), strict=True)
        )
    )


def _records(frame: Any) -> str:
    columns, names = _frames.columns(frame, range(frame.shape[1])), Names()
    return _json_lines(
        {name: _frames.cell_text(cells[row], names) for name, cells, _ in columns}
        for row in range(frame.shape[0])
    )


def _json_lines(rows: Iterable[Mapping[str, Any]]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)
