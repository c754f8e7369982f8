"""The library knows symbols, outputs and labels by name. This maps values to names and back."""

import numbers
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

# Labels that are fractions count as classes if there are at most this many different ones.
_FEW_LABELS = 20

# The types that a model's file can give back, by the word that it keeps.
_TYPES: dict[str, Callable[[str], Any]] = {
    "bool": lambda name: name == "True",
    "int": int,
    "float": float,
}


def is_missing(value: Any) -> bool:
    """Whether `value` is None, NaN, NaT or pandas' NA."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # NA refuses to be true or false.
        return True


def name_of(value: Any) -> str:
    """Equal numbers have one name, since pandas turns integers into floats at the first gap."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def as_array(values: Collection[Any]) -> NDArray[Any]:
    """The array of `values`, which holds objects unless all are of one plain type."""
    kinds = set(map(type, values))
    if len(kinds) == 1 and (
        kinds <= {str, int, float, bool} or issubclass(kinds.pop(), np.generic)
    ):
        array = np.array(values)
        if array.tolist() == list(values):
            return array
    return np.fromiter(values, dtype=object, count=len(values))


class Names:
    """The value behind each name. A name without one stands for itself."""

    def __init__(self, values: Mapping[str, Any] | None = None) -> None:
        self.values = dict(values or {})

    @classmethod
    def of_type(cls, word: str | None, names: Iterable[str]) -> "Names":
        """The reverse of `type_word`."""
        convert, values = _TYPES.get(word or "", str), {}
        for name in names:
            try:
                values[name] = convert(name)
            except ValueError:  # A stream went on from the file, and met other names.
                values[name] = name
        return cls(values)

    def __getitem__(self, name: str) -> Any:
        return self.values.get(name, name)

    def type_word(self, names: Iterable[str]) -> str | None:
        """The word for the one type of the values of all `names`, if a file can keep it."""
        values = [self[name] for name in names]
        kinds = {"bool": (bool, np.bool_), "int": numbers.Integral, "float": (float, np.floating)}
        if not values:
            return None
        for word, kind in kinds.items():
            if any(isinstance(value, kind) for value in values):  # type: ignore[arg-type]
                alike = all(isinstance(value, kind) for value in values)  # type: ignore[arg-type]
                return word if alike else None
        return None

    def symbol(self, value: Any, where: str) -> str:
        """Names a symbol or an output, and remembers it."""
        if not isinstance(value, np.ndarray) and is_missing(value):
            raise ValueError(f"{where} holds {value}; remove each NaN or None, or name it")
        if isinstance(value, numbers.Number) and not _is_whole(value):
            raise ValueError(
                f"{where} holds {value}, and symbols are strings or integers; put measurements "
                "into bins, or model them with `fields`"
            )
        if isinstance(value, Mapping):
            raise TypeError(
                f"{where} holds a {type(value).__name__} of attributes, and symbols are strings or "
                "integers; give a data frame with a row for each event, as "
                "pm4py.convert_to_dataframe makes"
            )
        # The default text of an object is its address, which means nothing to a later run.
        if value.__hash__ is None or " object at 0x" in str(value):
            raise TypeError(
                f"{where} holds a {type(value).__name__}, and symbols are strings or integers"
            )
        name = name_of(value)
        self.values.setdefault(name, value)
        return name

    def labels(self, values: list[Any]) -> list[str | None]:
        """Names labels, and remembers them. None is no label."""
        try:
            distinct = dict.fromkeys(values)
        except TypeError:
            raise ValueError("y must hold one label for each trace, and not lists") from None
        if len(distinct) > max(_FEW_LABELS, len(values) / 2) and any(
            isinstance(value, float) and value % 1 > 0 for value in distinct
        ):
            raise ValueError("y seems to be continuous; a classifier needs classes, so bin it")
        known = {value: name for name, value in self.values.items()}
        for value in distinct:
            if value is None or (not is_missing(value) and value in known):
                continue
            if is_missing(value):
                # Among numbers, NaN may be a fault. Elsewhere it is how pandas writes None.
                if not all(other is None or isinstance(other, numbers.Real) for other in distinct):
                    continue
                raise ValueError(f"y holds {value}; use None, not NaN, for a trace without a label")
            name = name_of(value)
            if name in self.values and self.values[name] not in distinct:
                # The same label in another type, as when a model from a file has "1" for 1.
                known[value] = name
                continue
            while name in self.values or not _native.is_label(name):
                name = repr(name)
            self.values[name], known[value] = value, name
        return [known.get(value) for value in values]


def _is_whole(number: Any) -> bool:
    return isinstance(number, numbers.Real) and float(number).is_integer()
