"""Outputs for inputs."""

import os
from collections.abc import Callable, Iterable
from typing import Any, Protocol, TypeVar, cast

from . import _data, _native
from ._data import TracesLike, Vocabulary
from ._estimator import Estimator, Method, type_words, weighted_mean
from ._names import name_of
from ._notes import status_line, tell

Self = TypeVar("Self", bound="Transducer")


class System(Protocol):
    """A system to test, with the three methods of AALpy's `SUL`."""

    def pre(self) -> Any:
        """Puts it into its start state, before each test."""

    def step(self, letter: Any, /) -> Any:
        """Sends an input, and gives the output."""

    def post(self) -> Any:
        """Cleans up after each test."""


class _AlsoOfClass:
    """A method that, called on the class, runs on a new estimator with the default settings."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, estimator: Estimator | None, owner: type) -> Any:
        return self._method.__get__(owner() if estimator is None else estimator, owner)


def _also_of_class(method: Method) -> Method:
    return cast(Method, _AlsoOfClass(method))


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

    tests_: list[tuple[list[Any], list[Any]]]

    def fit(self: Self, X: TracesLike, y: Any = None, sample_weight: Any = None) -> Self:
        """Learns from the inputs `X` and the outputs `y`, which for a frame has one for each row.
        A whole weight is a number of copies of the trace; other weights are scaled and rounded to
        such numbers."""
        return self._learn(X, sample_weight, outputs=y)

    @_also_of_class
    def probe(
        self: Self,
        system: System,
        inputs: Iterable[Any],
        *,
        budget: int | None = None,
        extra_states: int = 1,
        reset_cost: float = 1.0,
        log: str | os.PathLike[str] | None = None,
        start_from: TracesLike | None = None,
        start_outputs: Any = None,
    ) -> Self:
        """Learns by sending `inputs` to `system`, until the tests are complete for a system with
        `extra_states` more states than the model, or the inputs and resets reach `budget`.
        `findings_` then says what is known, and `tests_` has the inputs and outputs of each test.

        A reset costs as much as `reset_cost` inputs. The file `log` gets each test as it runs, and
        a later call goes on from it. `start_from` and `start_outputs` are recorded traces, as `X`
        and `y` of `fit`. If the system raises, or on Ctrl-C, the estimator keeps the model and the
        tests so far, and the exception is passed on.
        """
        if isinstance(inputs, str):
            raise TypeError(f"inputs must be a list of inputs, not the string {inputs!r:.40}")
        settings, names, recorded = self._settings_to_learn(False), Vocabulary(), None
        alphabet = [names.symbols.symbol(value, "inputs") for value in inputs]
        if start_from is not None:
            given = _data.cases(start_from, settings, names, learning=True, outputs=start_outputs)
            recorded = given.data

        settings = settings.annotated(type_words(names, alphabet, [], []))

        def step(name: str) -> str:
            output = system.step(names.symbols[name])
            answer = _native.output_name("" if output is None else name_of(output))
            names.outputs.values.setdefault(answer, output)
            return answer

        methods, options = (system.pre, step, system.post), (budget, extra_states, reset_cost, log)
        with status_line(self.verbose) as show:
            fit, tests, raised = _native.probe(methods, alphabet, options, recorded, settings, show)
        self._adopt(fit, names)
        self.tests_ = [self._values(tests.symbols(i), tests.outputs(i)) for i in range(len(tests))]
        tell(self.findings_, self.verbose)
        if raised is not None:
            raise raised
        return self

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

    def guessed(self, X: TracesLike) -> list[list[bool]]:
        """Whether each output of `predict` rests on a transition that training never took."""
        return [list(map(bool, steps)) for steps in self._steps(X, "guessed")]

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
        with the share that dissents, and then those that a complete suite still needs."""
        tests, symbols = self._model.suggestions(count), self._names.symbols
        return [([symbols[name] for name in inputs], share) for inputs, share in tests]

    def suite(self, extra_states: int = 1) -> list[tuple[list[Any], list[Any]]]:
        """The inputs and expected outputs of a complete test suite. A system that passes it equals
        the representative, unless it has more than `extra_states` further states."""
        return [self._values(*test) for test in self._model.suite(extra_states)]

    def _values(self, inputs: list[str], outputs: list[str]) -> tuple[list[Any], list[Any]]:
        names = self._names
        return [names.symbols[it] for it in inputs], [names.outputs[it] for it in outputs]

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
