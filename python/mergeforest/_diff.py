"""What changed between two logs or models."""

import json
import os
from typing import Any

from . import _data, _frames, _native, _settings
from ._estimator import Estimator
from ._notes import progress, tell

_COLUMNS = ("kind", "after", "event", "a", "b", "p_value", "observed", "what", "place", "size")


def diff(
    a: Any,
    b: Any,
    *,
    open: bool = False,
    report: str | os.PathLike[str] | None = None,
    random_state: Any = _settings.SEED,
    n_jobs: int | None = None,
    verbose: bool = False,
    ini: Any = None,
    **settings: Any,
) -> Any:
    """Finds what changed from `a` to `b`, as the command `diff` does.

    Parameters
    ----------
    a, b : traces, data frame, tuple, fitted estimator, str or path
        The two sides. A tuple holds traces and their labels or outputs, as `read` gives them. A
        file holds traces, a model or a Mealy machine in dot.
    open : bool, default=False
        The traces may be unfinished, so where they end is not compared.
    report : str or path, optional
        Where to write a report with a drawing: one HTML file that works offline.
    random_state, n_jobs, verbose, ini, **settings
        As for the estimators. If both sides are traces from one source, the chance of any row is
        at most `false_alarms`.

    Returns
    -------
    DataFrame
        A row for each difference, the largest first. The columns are `kind`, `after`, `event`,
        `a`, `b`, `p_value` and `observed`; the change in words, as `what` and `place`; its
        `size`; and a `count`, a `total` and an `example` for each side. It is of pandas, or of
        polars if `a` is or if pandas is not installed.
    """
    _settings.check_keywords("diff", settings)
    frames = _frames.package(a, "diff")
    resolved = reading = _settings.resolve(settings, ini, random_state, n_jobs)
    fitted = next((side for side in (a, b) if isinstance(side, Estimator)), None)
    if fitted is not None:
        reading = _settings.changed(fitted._model.settings(), ini, **settings)
    sides = _side(a, reading, fitted is None), _side(b, reading, fitted is None)
    with progress("comparing", verbose) as show:
        text, lines = _native.diff(sides, resolved, open, report, show)
    tell(lines, verbose)

    rows = json.loads(text)["differences"]
    columns = {key: [row[key] for row in rows] for key in _COLUMNS}
    for key in ("count", "total", "example"):
        for position, side in enumerate("ab"):
            columns[f"{key}_{side}"] = [row[f"{key}s"][position] for row in rows]
    # Labelled logs have both numbers and labels in `a` and `b`, which polars makes text.
    return frames.DataFrame(columns, **{"strict": False} if frames.__name__ == "polars" else {})


def _side(side: Any, settings: _native.Settings, learning: bool) -> Any:
    if isinstance(side, str | os.PathLike):
        return side
    if isinstance(side, Estimator):
        return side._current_model()
    X, y = side if isinstance(side, tuple) and len(side) == 2 else (side, None)
    first = None if y is None else next(iter(y), None)
    are_outputs = hasattr(first, "__len__") and not isinstance(first, str)
    y, outputs = (None, y) if are_outputs else (y, None)
    return _data.cases(
        X, settings, _data.Vocabulary(), learning=learning, y=y, outputs=outputs
    ).data
