"""Outputs for inputs."""

from typing import Any, TypeVar

from . import _native
from ._data import TracesLike
from ._estimator import Estimator, weighted_mean

Self = TypeVar("Self", bound="Transducer")


class Transducer(Estimator):
    """Learns Mealy machines, which answer each input with an output, as a protocol does.

    `X` is a sequence of traces of inputs, and `y` has their outputs in the same shape. `X` may also
    be a data frame of steps or the `pathlib.Path` of a file, with `output_column`.

    >>> from mergeforest import Transducer
    >>> inputs, outputs = [["press"] * 6] * 3, [["on", "off"] * 3] * 3
    >>> Transducer().fit(inputs, outputs).predict([["press"] * 3])
    [['on', 'off', 'on']]
    """

    _task = "Outputs"

    def fit(self: Self, X: TracesLike, y: Any = None, sample_weight: Any = None) -> Self:
        """Learns from the inputs `X` and the outputs `y`, which for a frame has one for each row.
        A whole weight is a number of copies of the trace; other weights are scaled and rounded to
        such numbers."""
        return self._learn(X, sample_weight, outputs=y)

    @property
    def outputs_(self) -> list[Any]:
        """The outputs that it has learned."""
        return [self._names.outputs[name] for name in self._model.names()[1]]

    def predict(self, X: TracesLike) -> list[list[Any]]:
        """For each trace, the likeliest output of each input."""
        traces, outputs = self._steps(X, "predicted_output"), self._names.outputs
        return [[outputs[name] for name in steps] for steps in traces]

    def confidences(self, X: TracesLike) -> list[list[float]]:
        """The probability of each output that `predict` gives."""
        return self._steps(X, "probability")

    def score(self, X: TracesLike, y: Any = None, sample_weight: Any = None) -> float:
        """The share of traces in which every output is the predicted one."""
        given = self._read(X, outputs=y)
        return weighted_mean(self._column(given, "conforms"), given, sample_weight)

    def evaluate(self, X: TracesLike, y: Any = None) -> dict[str, Any]:
        """The figures of the command `evaluate`, such as `trace_accuracy` and `step_accuracy`."""
        return self._evaluate(self._read(X, outputs=y))

    def deviations(self, X: TracesLike, y: Any = None) -> list[int | None]:
        """For each trace, the position of the first output that is not the predicted one, or None
        if it conforms."""
        positions = self._column(self._read(X, outputs=y), "position")
        return [position and position - 1 for position in positions]

    def suggest(self, count: int = 20) -> list[tuple[list[Any], float]]:
        """Up to `count` tests worth running: inputs on whose last output the members disagree, each
        with the share that dissents."""
        tests, symbols = self._model.suggestions(count), self._names.symbols
        return [([symbols[name] for name in inputs], share) for inputs, share in tests]

    def _steps(self, X: TracesLike, name: str) -> list[list[Any]]:
        """A column of `predict --steps`, with a list for each trace."""
        given = self._read(X)
        columns = self._columns(given, ["row", name], steps=True)
        traces: list[list[Any]] = [[] for _ in range(len(given.data))]
        for row, cell in zip(columns["row"], columns[name], strict=True):
            traces[row - 1].append(cell)
        return traces

    def _prepared(self, data: _native.Data, online: bool) -> _native.Data:
        if not data.has_outputs():
            raise ValueError(
                "Transducer requires y to be passed, but the target y is None and X has no "
                "outputs; give them, or set output_column or slash='output'"
            )
        return data
