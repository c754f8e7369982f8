"""Outputs for inputs."""

from typing import Any, TypeVar

from . import _native
from ._data import Cases, TracesLike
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

    _task = "Transducer"

    def fit(self: Self, X: TracesLike, y: Any = None, sample_weight: Any = None) -> Self:
        """Learns from the inputs `X` and the outputs `y`, which for a frame has one for each row.
        A whole weight is a number of copies of the trace; other weights are scaled and rounded to
        such numbers."""
        return self._learn(X, sample_weight, outputs=y)

    @property
    def outputs_(self) -> list[Any]:
        """The outputs that it has learned."""
        return [self._names.outputs[name] for name in self._model.outputs()]

    def predict(self, X: TracesLike) -> list[list[Any]]:
        """For each trace, the likeliest output of each input."""
        outputs = self.outputs_
        return [[outputs[output] for output, _ in steps] for steps in self._replies(self._read(X))]

    def confidences(self, X: TracesLike) -> list[list[float]]:
        """The probability of each output that `predict` gives."""
        return [[probability for _, probability in steps] for steps in self._replies(self._read(X))]

    def score(self, X: TracesLike, y: Any = None, sample_weight: Any = None) -> float:
        """The share of traces in which every output is the predicted one."""
        given = self._read(X, outputs=y)
        conforms = [step is None for step in self._model.deviations(given.data, given.settings)]
        return weighted_mean(conforms, given, sample_weight)

    def evaluate(self, X: TracesLike, y: Any = None) -> dict[str, Any]:
        """The figures of the command `evaluate`, such as `trace_accuracy` and `step_accuracy`."""
        return self._evaluate(self._read(X, outputs=y))

    def deviations(self, X: TracesLike, y: Any = None) -> list[int | None]:
        """For each trace, the position of the first output that is not the predicted one, or None
        if it conforms."""
        given = self._read(X, outputs=y)
        return self._model.deviations(given.data, given.settings)

    def suggest(self, count: int = 20) -> list[tuple[list[Any], float]]:
        """Up to `count` tests worth running: inputs on whose last output the members disagree, each
        with the share that dissents."""
        tests, symbols = self._model.suggestions(count), self._names.symbols
        return [([symbols[name] for name in inputs], share) for inputs, share in tests]

    def _replies(self, given: Cases) -> list[list[tuple[int, float]]]:
        return self._model.replies(given.data, given.settings)

    def _prepared(self, data: _native.Data, online: bool) -> _native.Data:
        if not data.has_outputs():
            raise ValueError(
                "Transducer requires y to be passed, but the target y is None and X has no "
                "outputs; give them, or set output_column or slash='output'"
            )
        return data
