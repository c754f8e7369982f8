"""Tells whether a series of pandas gives its values by the ids of the traces, or by position."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _frames
from ._names import Names


def id_text(key: Any) -> str:
    """An id as the library shows it, where 7 and "7.0" are one."""
    parts = key if isinstance(key, tuple) else (key,)
    texts = (str(_frames.cell_text(part, Names())).strip() for part in parts)
    return "__".join(
        text[:-2] if text[-2:] == ".0" and text[:-2].isdigit() else text for text in texts
    )


def flattened(values: Any) -> Any:
    """A frame of one column as its series, which keeps the index. Anything else as it is."""
    is_column = hasattr(values, "iloc") and values.shape[1:] == (1,)
    return values.iloc[:, 0] if is_column else values


def follows_rows(values: Any, frame: Any) -> bool:
    """Whether `values` are in the order of the rows of `frame`, if they are as many."""
    if not hasattr(values, "iloc"):
        return True
    if not hasattr(frame, "iloc"):
        return _is_unlabelled(values.index)
    return bool(values.index.equals(frame.index) and values.index.names == frame.index.names)


def keyed(values: Any, name: str, ids: list[str] | None, frame: Any) -> Mapping[Any, Any] | None:
    """`values` by id, if they are a mapping or a series whose index holds the `ids` of the traces.

    Raises ValueError for a series whose index leaves that unclear.
    """
    if isinstance(values, Mapping):
        return values
    if ids is None or not hasattr(values, "iloc"):
        return None
    index, traces = values.index, list(dict.fromkeys(map(id_text, ids)))
    is_named = any(part is not None for part in index.names)
    if hasattr(frame, "iloc") and follows_rows(values, frame) and not is_named:
        return None
    keys = [id_text(key) for key in index]
    found = len(set(keys) & set(traces))
    if _is_unlabelled(index):
        if found == len(traces) == len(keys) and keys != traces:
            raise ValueError(
                f"the index of {name} counts from 0, as the ids do, so its values could be "
                f"by id or by position; pass {name}.to_dict() or {name}.to_numpy()"
            )
        return None
    if index.is_unique and (found == len(traces) or (is_named and 2 * found > len(traces))):
        return dict(values.to_dict())
    # As from `drop_duplicates` on the frame, or for a file's traces after `train_test_split`.
    rows = frame.index if hasattr(frame, "iloc") else None
    if rows is not None and (
        index.equals(rows) or (rows.is_unique and _rises(rows.get_indexer(index)))
    ):
        return None
    raise ValueError(
        f"the index of {name} holds neither the ids of the traces nor the rows of X; index it "
        f"by id, or pass {name}.to_numpy() if its values are in the order of the traces"
    )


def _is_unlabelled(index: Any) -> bool:
    return bool(index.names == [None] and np.array_equal(index, np.arange(len(index))))


def _rises(positions: Any) -> bool:
    return bool(np.all(positions >= 0) and np.all(np.diff(positions) > 0))
