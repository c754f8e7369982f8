"""What the three estimators share. It follows scikit-learn's protocol without importing it."""

import inspect
import json
import os
import pickle
import zlib
from collections.abc import Callable
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from . import _data, _native, _settings
from ._automaton import Automaton
from ._data import Cases, TracesLike, Vocabulary
from ._names import Names
from ._notes import progress, scikit_learns, tell
from ._routing import Routed

Self = TypeVar("Self", bound="Estimator")
Method = TypeVar("Method", bound=Callable[..., Any])
# A model, its findings in words, and the figures among them.
Fit = tuple[_native.Model, list[str], dict[str, float]]

# The annotation of a mixture whose one field is the trace.
_OF_TRACES = "python.traces"

_PARAMETERS = """
Attributes
----------
members_ : list of Automaton
    The automata that vote. A mixture has none.
weights_ : ndarray
    The share of each member in the vote.
representative_ : Automaton
    The member that stands for the model in drawings and conversions.
alphabet_ : list
    The symbols that it has learned.
findings_ : list of str
    What learning found out, in words. A loaded model has none.
metrics_ : dict
    Its size, and the accuracy to expect if learning estimated that.

Parameters
----------
random_state : int, RandomState, Generator or None, default=1
    The seed, or where to draw it from. None draws it from NumPy's global generator.
n_jobs : int, optional
    Threads. None is 1, and -1 all cores. The result does not depend on it.
verbose : bool, default=False
    Show a progress bar, what was read and what was learned, on stderr.
ini : str or path, optional
    A file of settings. Keywords win over it.
"""


class _NotFittedError(ValueError, AttributeError):
    """Stands for scikit-learn's where that is not installed."""


class _IfOnline:
    """A method that an estimator has only if it can learn batch by batch, since scikit-learn asks
    `hasattr`."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self._method = method

    def __get__(self, estimator: "Estimator | None", owner: type | None = None) -> Any:
        if estimator is not None:
            estimator._check_online()
        return self._method.__get__(estimator, owner)


def if_online(method: Method) -> Method:
    return cast(Method, _IfOnline(method))


class Estimator(Routed):
    """The base of `Classifier`, `Detector` and `Transducer`."""

    # The library's task of this class, and scikit-learn's word for it.
    _task: ClassVar[str]
    _estimator_type: ClassVar[str | None] = None
    # The strategies of `partial_fit`, the default first.
    _online_strategies: ClassVar[tuple[str, ...]] = ()

    findings_: list[str]
    metrics_: dict[str, float]
    _native_model: _native.Model
    _names: Vocabulary

    def __init__(
        self,
        *,
        random_state: int | np.random.RandomState | np.random.Generator | None = _settings.SEED,
        n_jobs: int | None = None,
        verbose: bool = False,
        ini: str | os.PathLike[str] | None = None,
        **settings: Any,
    ) -> None:
        _settings.check_keywords(type(self).__name__, settings)
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.ini = ini
        for key in _settings.HELP:
            setattr(self, key, settings.get(key))

    __init__.__signature__ = _settings.with_keywords(  # type: ignore[attr-defined]
        inspect.signature(__init__)
    )

    def __init_subclass__(cls) -> None:
        if "_task" in vars(cls):
            parts = [inspect.cleandoc(cls.__doc__ or ""), _PARAMETERS + _settings.documentation()]
            cls.__doc__ = "\n".join(parts)

    # scikit-learn's protocol

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        parameters = inspect.signature(cls.__init__).parameters.values()
        return {p.name: p.default for p in list(parameters)[1:] if p.kind is not p.VAR_KEYWORD}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The value of every keyword."""
        return {key: getattr(self, key) for key in self._defaults()}

    def set_params(self: Self, **params: Any) -> Self:
        """Changes keywords. `false_alarms`, `n_jobs` and the settings for reading hold at once,
        and the others from the next `fit`."""
        unknown = sorted(params.keys() - self._defaults().keys())
        if unknown:
            raise ValueError(f"Invalid parameter {unknown[0]!r} for {type(self).__name__}")
        for key, value in params.items():
            setattr(self, key, value)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_native_model")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        return Tags(
            estimator_type=self._estimator_type,
            target_tags=TargetTags(required=self._estimator_type != "outlier_detector"),
            classifier_tags=ClassifierTags() if self._estimator_type == "classifier" else None,
            input_tags=InputTags(categorical=True, string=True),
        )

    def __repr__(self) -> str:
        shown = {key: repr(value) for key, value in self.get_params().items()}
        changed = (
            f"{k}={shown[k]}" for k, usual in self._defaults().items() if shown[k] != repr(usual)
        )
        return f"{type(self).__name__}({', '.join(changed)})"

    def _repr_svg_(self) -> str | None:
        return self.to_svg() if self.__sklearn_is_fitted__() and self.members_ else None

    def __getstate__(self) -> dict[str, Any]:
        state = vars(self).copy()
        if self.__sklearn_is_fitted__():
            # zlib has a checksum, so that damage cannot pass for another model.
            state["_native_model"] = zlib.compress(self._model.to_json(), 1)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A later release may have more settings. Before `class_weight`, it was always balanced.
        state = dict.fromkeys(_settings.HELP) | {"class_weight": "balanced"} | state
        if "_native_model" in state:
            try:
                text = zlib.decompress(state["_native_model"]).decode()
                state["_native_model"] = _native.Model.from_json("the pickle", text)
            except (zlib.error, TypeError, ValueError) as cause:
                raise pickle.UnpicklingError(f"the pickled model is damaged: {cause}") from None
        vars(self).update(state)

    # The fitted model

    @property
    def _model(self) -> _native.Model:
        if not self.__sklearn_is_fitted__():
            kind = scikit_learns("NotFittedError", _NotFittedError)
            raise kind(f"this {type(self).__name__} is not fitted yet; call fit first")
        return self._native_model

    @property
    def members_(self) -> list[Automaton]:
        """The automata that vote. A mixture has none."""
        return [Automaton(self._model, member, self._names) for member in self._model.members()]

    @property
    def weights_(self) -> NDArray[np.float64]:
        """The share of each member in the vote."""
        weights = [member.weight for member in self._model.members()]
        return np.array(weights, dtype=np.float64) / sum(weights)

    @property
    def representative_(self) -> Automaton:
        """The member that stands for the model in drawings and conversions."""
        for member in self._model.members():
            if member.is_representative:
                return Automaton(self._model, member, self._names)
        raise AttributeError("this needs automata, and a mixture has none")

    @property
    def alphabet_(self) -> list[Any]:
        """The symbols that it has learned."""
        return [self._names.symbols[name] for name in self._model.names()[0]]

    @property
    def guards_(self) -> list[str]:
        """The strongest tests of values and times that it has learned, in words."""
        return self._model.guards()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the model's file, which `load` and the command line read."""
        self._current_model().save(path)

    def to_svg(self, detail: float | None = None) -> str:
        """The representative's `Automaton.to_svg`."""
        return self.representative_.to_svg(detail)

    def to_dot(self) -> str:
        """The representative's `Automaton.to_dot`."""
        return self.representative_.to_dot()

    def to_networkx(self) -> Any:
        """The representative's `Automaton.to_networkx`."""
        return self.representative_.to_networkx()

    def to_aalpy(self) -> Any:
        """The representative's `Automaton.to_aalpy`."""
        return self.representative_.to_aalpy()

    def ids(self, X: TracesLike) -> list[Any]:
        """For each row of a result for `X`, the id of its trace as text, or without ids the
        trace's position. A trace that is cut into windows has several rows."""
        given = self._read(X, quietly=True)
        return given.data.ids() or given.positions()

    def estimates(self, X: TracesLike) -> dict[str, NDArray[np.float64]]:
        """For each field of numbers of a mixture, a row for each record: the estimate of its
        missing number and the ends of a 95% interval, or NaN where it has the number."""
        if self.members_:
            raise ValueError("only a mixture estimates numbers")
        columns, parts = self._columns(self._read(X), None), ("estimate_", "low_", "high_")
        fields = (name.removeprefix(parts[0]) for name in columns if name.startswith(parts[0]))
        return {f: np.array([columns[part + f] for part in parts], np.float64).T for f in fields}

    # Learning

    def _keywords(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in _settings.HELP}

    def _learn(
        self: Self,
        X: TracesLike,
        sample_weight: Any,
        *,
        y: Any = None,
        outputs: Any = None,
        online: bool = False,
    ) -> Self:
        """Changes nothing unless it succeeds."""
        earlier = self._current_model() if online and self.__sklearn_is_fitted__() else None
        if earlier is None:
            settings, names = self._settings_to_learn(online), Vocabulary()
        else:
            settings, names = self._settings_to_read(), self._copied_names()
        records = _has_records(settings)
        # With `y`, a frame of records need not have the column of the labels.
        reading = _without_class(settings) if records and y is not None else settings
        given = _data.cases(X, reading, names, learning=True, y=y, outputs=outputs, records=records)
        if not len(given.data):
            raise ValueError("X has no traces to learn from")
        data = given.data
        if sample_weight is not None:
            data = data.weighted(_weights(given, sample_weight).tolist())
        data = self._prepared(data, online)
        notes = data.notes(None)
        # `read` has warned already.
        tell(notes[:1] if given.is_final else notes, self.verbose)

        alphabet, output_names = data.names()
        words = type_words(names, alphabet, output_names, data.labels())
        settings = (settings if records else given.settings).annotated(words)
        with progress("learning", self.verbose) as show:
            if online:
                model, findings, figures = _native.Model.observe(earlier, data, settings, show)
            else:
                model, findings, figures = _native.Model.learn(data, settings, show)
        self._check_learned(model)
        tell(findings, self.verbose)
        self._adopt((model, findings, figures), names)
        return self

    def _check_online(self) -> None:
        if self.__sklearn_is_fitted__():
            if not self._model.is_online():
                raise AttributeError(
                    "this model was learned all at once and cannot go on; for partial_fit, start "
                    "with a new estimator"
                )
            return
        named = self._keywords()["heuristic_name"]
        strategy = _settings.changed(_native.Settings(), self.ini, heuristic_name=named).strategy()
        if strategy not in (None, *self._online_strategies):
            raise AttributeError(
                f"{strategy} learns all at once; for partial_fit, leave heuristic_name unset or "
                f"use {' or '.join(self._online_strategies)}"
            )

    def _settings_to_learn(self, online: bool) -> _native.Settings:
        settings = _settings.resolve(self._keywords(), self.ini, self.random_state, self.n_jobs)
        labelled, strategy = self._estimator_type == "classifier", settings.strategy()
        if online:
            strategy = strategy or self._online_strategies[0]
            settings = _settings.changed(settings, heuristic_name=strategy)
        if strategy != "mixture":
            return settings
        if strategy not in self._online_strategies:
            raise ValueError("a mixture cannot learn outputs; use forest or mealy")
        if not settings.values()["fields"]:
            settings = _settings.changed(settings.annotated({_OF_TRACES: "1"}), fields="trace:pdfa")
        fields, unlabelled = settings.values()["fields"], _without_class(settings)
        if labelled and fields == unlabelled.values()["fields"]:
            return _settings.changed(settings, fields=f"label:class,{fields}")
        return settings if labelled else unlabelled

    def _prepared(self, data: _native.Data, online: bool) -> _native.Data:
        """`data` as this class learns from it, unless that is impossible."""
        if data.has_outputs():
            raise ValueError("the traces have outputs; use Transducer, or set slash='symbol'")
        return data

    def _check_learned(self, model: _native.Model) -> None:
        """Refuses a `model` that cannot do the work of this class."""

    def _adopt(self, fit: Fit, names: Vocabulary) -> None:
        self._native_model, self.findings_, figures = fit
        self._names, members = names, self._model.members()
        self.metrics_ = {"members": len(members), **figures}
        if members:
            self.metrics_["states"] = len(self.representative_.states)

    # Predicting

    def _current_model(self) -> _native.Model:
        """The model under the keywords that hold without learning again."""
        return self._model

    def _copied_names(self) -> Vocabulary:
        return Vocabulary(*(Names(names.values) for names in vars(self._names).values()))

    def _settings_to_read(self) -> _native.Settings:
        settings, keywords = self._model.settings(), self._keywords()
        given = {key: keywords[key] for key in (*_settings.READING, "format", "threads")}
        if given["threads"] is None:
            given["threads"] = _settings.threads(self.n_jobs)
        return _settings.changed(settings, **given)

    def _read(
        self, X: TracesLike, y: Any = None, outputs: Any = None, quietly: bool = False
    ) -> Cases:
        settings, names = self._settings_to_read(), self._copied_names()
        given = _data.cases(
            X, settings, names, learning=False, y=y, outputs=outputs, records=_has_records(settings)
        )
        tell([] if quietly else given.data.notes(self._model))
        return given

    def _evaluate(self, given: Cases, normal: str | None = None) -> dict[str, Any]:
        return dict(json.loads(self._current_model().evaluate(given.data, given.settings, normal)))

    def _columns(
        self, given: Cases, names: list[str] | None, **wanted: Any
    ) -> dict[str, list[Any]]:
        """Some columns of the command `predict`, or all for None. A blank cell is None."""
        return self._current_model().columns(given.data, given.settings, names, **wanted)

    def _column(self, given: Cases, name: str, **wanted: Any) -> list[Any]:
        return self._columns(given, [name], **wanted)[name]


def _has_records(settings: _native.Settings) -> bool:
    return settings.strategy() == "mixture" and _OF_TRACES not in settings.annotations()


def _without_class(settings: _native.Settings) -> _native.Settings:
    fields = settings.values()["fields"].split(",")
    rest = [entry for entry in fields if entry.rpartition(":")[2].strip().lower() != "class"]
    return _settings.changed(settings, fields=rest)


def _weights(given: Cases, sample_weight: Any) -> NDArray[np.float64]:
    weights = np.array(given.spread(sample_weight, "sample_weight"), dtype=np.float64)
    if weights.ndim != 1:
        raise ValueError("sample_weight must hold one number for each trace")
    return weights


def weighted_mean(values: Any, given: Cases, sample_weight: Any, counts: Any = 1.0) -> float:
    """The sum of `values` over that of `counts`, with each case weighted."""
    weights = np.ones(len(given.data)) if sample_weight is None else _weights(given, sample_weight)
    weights *= given.data.weights()
    total = np.sum(weights * counts)
    if not total > 0:
        raise ValueError("there is nothing to score: no trace has a label, a step or a weight")
    return float(np.sum(weights * values) / total)


def type_words(
    names: Vocabulary, alphabet: list[str], outputs: list[str], labels: list[str | None]
) -> dict[str, str]:
    """The annotations from which `restored_names` makes the values again."""
    words = {
        "python.symbols": names.symbols.type_word(alphabet),
        "python.outputs": names.outputs.type_word(outputs),
        "python.labels": names.labels.type_word(map(str, set(labels) - {None})),
    }
    return {key: word for key, word in words.items() if word}


def restored_names(model: _native.Model) -> Vocabulary:
    words, (alphabet, outputs) = model.settings().annotations(), model.names()
    return Vocabulary(
        Names.of_type(words.get("python.symbols"), alphabet),
        Names.of_type(words.get("python.outputs"), outputs),
        Names.of_type(words.get("python.labels"), model.labels()),
    )


def learned_keywords(model: _native.Model) -> dict[str, str]:
    """The settings of `model` that are not the defaults."""
    settings = model.settings()
    values = settings.values()
    if _OF_TRACES in settings.annotations():
        values["fields"] = ""
    usual = _settings.DEFAULTS
    if model.task() == "Labels" and _settings.weighs_classes(settings):
        usual = usual | {"class_weight": "none"}
    return {key: values[key] for key in _settings.HELP if values[key] != usual[key]}
