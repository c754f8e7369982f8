"""Labels of traces."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native, _settings
from ._data import TracesLike, Vocabulary, as_list
from ._estimator import Estimator, Fit, if_online, weighted_mean
from ._names import as_array
from ._notes import tell

Self = TypeVar("Self", bound="Classifier")


class Classifier(Estimator):
    """Predicts the label of a trace, by an ensemble of automata.

    `X` is a sequence of traces, a data frame of events, or the `pathlib.Path` of a file. Once
    fitted, `classes_` holds the labels in the order of the columns of `predict_proba`.

    With `class_weight=None`, `predict` gives the likeliest label. With `"balanced"` it gives the
    one that is likeliest relative to its share of the training traces, as the command line does.

    >>> from mergeforest import Classifier
    >>> X, y = [["open", "close"], ["open"], ["close"], []], [True, False, False, True]
    >>> Classifier(heuristic_name="evidence_driven").fit(X, y).predict([["open", "close"]])
    array([ True])
    """

    _task = "Labels"
    _estimator_type = "classifier"
    _online_strategies = ("mixture",)

    classes_: NDArray[Any]
    class_weight: str | None

    def fit(self: Self, X: TracesLike, y: Any = None, sample_weight: Any = None) -> Self:
        """Learns from the traces `X` and their labels `y`.

        `y` and `sample_weight` have a value for each trace. For a frame they may also have one for
        each row, or map ids to values. Without `y`, the labels come from the frame or the file.
        The label None is no label. A whole weight is a number of copies of the trace; other
        weights are scaled and rounded to such numbers.
        """
        return self._learn(X, sample_weight, y=y)

    @if_online
    def partial_fit(
        self: Self,
        X: TracesLike,
        y: Any = None,
        classes: Iterable[Any] | None = None,
        sample_weight: Any = None,
    ) -> Self:
        """Lets a mixture learn from one more batch, in its order. New labels may come at any time,
        so `classes` only gives them columns in `predict_proba` before they do."""
        declared = [] if classes is None else as_list(classes, "classes")
        earlier = list(getattr(self, "classes_", []))
        self._learn(X, sample_weight, y=y, online=True)
        self._set_classes([*self.classes_, *earlier, *declared])
        return self

    def predict(self, X: TracesLike) -> NDArray[Any]:
        """The label of each trace, as `class_weight` chose at the last `fit`."""
        places = self._places()
        predicted = [places[name] for name in self._column(self._read(X), "predicted")]
        labels: NDArray[Any] = self.classes_[np.array(predicted, dtype=np.intp)]
        return labels

    def predict_proba(self, X: TracesLike) -> NDArray[np.float64]:
        """A row for each trace, with the probability of each of `classes_`."""
        given = self._read(X)
        tell(self._model.probability_notes())
        places = {f"probability_{name}": place for name, place in self._places().items()}
        probabilities = np.zeros((len(given.data), len(self.classes_)))
        for name, cells in self._columns(given, list(places)).items():
            probabilities[:, places[name]] = cells
        return probabilities

    def score(self, X: TracesLike, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy on the traces that have a label."""
        given = self._read(X, y)
        predicted, labels = self._column(given, "predicted"), given.data.labels()
        right = [guess == label for guess, label in zip(predicted, labels, strict=True)]
        return weighted_mean(right, given, sample_weight, [label is not None for label in labels])

    def evaluate(self, X: TracesLike, y: Any = None) -> dict[str, Any]:
        """The figures of the command `evaluate`: accuracy, AUC, recall by label and more."""
        return self._evaluate(self._read(X, y))

    def explain(self, X: TracesLike) -> list[str]:
        """For each trace, what decided its label, in words."""
        return self._column(self._read(X), "reason", explain=True)

    @property
    def signs_(self) -> dict[Any, list[str]]:
        """For each label, the events and runs of events that speak most for it, the strongest
        first. It is empty where the automata alone decide, which `to_svg` draws."""
        return {self._names.labels[label]: signs for label, signs in self._model.signs()}

    def _settings_to_learn(self, online: bool) -> _native.Settings:
        if self.class_weight not in (None, "balanced", "none"):
            raise ValueError(f"class_weight must be None or 'balanced', not {self.class_weight!r}")
        settings = super()._settings_to_learn(online)
        is_chosen = self.class_weight is not None or _settings.names_class_weight(self.ini)
        if is_chosen or not _settings.weighs_classes(settings):
            return settings
        return _settings.changed(settings, class_weight="none")

    def _prepared(self, data: _native.Data, online: bool) -> _native.Data:
        count = len(set(super()._prepared(data, online).labels()) - {None})
        if count == 0 and not (online and self.__sklearn_is_fitted__()):
            raise ValueError(
                "Classifier requires y to be passed, but the target y is None and X has no labels; "
                "for traces without labels, use Detector"
            )
        if count == 1 and not online:
            raise ValueError(
                "y has only one class; give two or more, set blank_label if the blank cells of "
                "label_column are another, or use Detector"
            )
        return data

    def _adopt(self, fit: Fit, names: Vocabulary) -> None:
        super()._adopt(fit, names)
        self._set_classes([names.labels[name] for name in self._model.labels()])

    def _set_classes(self, labels: list[Any]) -> None:
        plain = (
            one.item() if isinstance(one, np.number | np.bool_ | np.str_) else one for one in labels
        )
        distinct = list(dict.fromkeys(plain))
        try:
            self.classes_ = as_array(sorted(distinct))
        except TypeError:
            self.classes_ = as_array(sorted(distinct, key=str))

    def _places(self) -> dict[str, int]:
        """The position in `classes_` of each of the model's labels, by its name."""
        if not self._model.labels():
            raise ValueError("the mixture has not yet seen a label")
        places = {label: place for place, label in enumerate(self.classes_)}
        return {name: places[self._names.labels[name]] for name in self._model.labels()}
