"""Anomalous traces."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._data import Cases, TracesLike
from ._estimator import Estimator, if_online, weighted_mean
from ._frames import cell_text
from ._monitor import Monitor
from ._names import Names, name_of
from ._notes import tell

Self = TypeVar("Self", bound="Detector")

# Anomaly scores are in nats, and a few hundred at most.
_BEYOND_ANY_SCORE = 1e6


class Detector(Estimator):
    """Learns what normal traces look like, and flags those that do not.

    `X` is a sequence of traces, a data frame of events, or the `pathlib.Path` of a file. As in
    scikit-learn, -1 is anomalous and a lower score is more so. `false_alarms` is the share of
    normal traces that may be flagged, and can be changed after fitting.

    Where a method takes `open`, true says that the traces may be unfinished. With times, a trace
    that has not reached a usual end is running in any case, and is anomalous once it is overdue at
    the time `now`, which is by default the latest in `X`.

    >>> from mergeforest import Detector
    >>> detector = Detector().fit([["open", "read", "close"], ["open", "close"]] * 100)
    >>> detector.predict([["open", "close"], ["close", "read"]])
    array([ 1, -1])
    """

    _task = "Anomalies"
    _estimator_type = "outlier_detector"
    _online_strategies = ("particle", "mixture")

    false_alarms: float | str | None

    def fit(self: Self, X: TracesLike, y: Any = None, sample_weight: Any = None) -> Self:
        """Learns from the normal traces `X`, and ignores `y`. `sample_weight` says how often
        each trace occurred, or how much it matters."""
        if y is not None and getattr(X, "shape", ())[1:] == (1,) and len(y) != len(X):
            raise ValueError(
                "X seems to be one column of events with the lengths of the traces, as for "
                "hmmlearn; pass numpy.split(X.ravel(), numpy.cumsum(lengths)[:-1])"
            )
        return self._learn(X, sample_weight)

    @if_online
    def partial_fit(self: Self, X: TracesLike, y: Any = None, sample_weight: Any = None) -> Self:
        """Lets `particle` or a mixture learn from one more batch, in its order."""
        return self._learn(X, sample_weight, online=True)

    def fit_predict(
        self, X: TracesLike, y: Any = None, sample_weight: Any = None
    ) -> NDArray[np.int64]:
        """`fit` and then `predict` on the same traces, each by its score when it was held out."""
        self.fit(X, sample_weight=sample_weight)
        return self._flags(self._read(X, quietly=True))

    def predict(self, X: TracesLike, *, open: bool = False, now: Any = None) -> NDArray[np.int64]:
        """-1 for each anomalous trace, and 1 for the others."""
        return np.where(self._judged(X, open, now, "anomalous")["anomalous"], -1, 1)

    def score_samples(
        self, X: TracesLike, *, open: bool = False, now: Any = None
    ) -> NDArray[np.float64]:
        """The opposite of each trace's anomaly score: about 0 if it is typical, whatever its
        length, and lower the more anomalous it is."""
        return -np.array(self._judged(X, open, now, "anomaly_score")["anomaly_score"], np.float64)

    def decision_function(
        self, X: TracesLike, *, open: bool = False, now: Any = None
    ) -> NDArray[np.float64]:
        """`score_samples` less `offset_`, which is negative for the anomalous traces."""
        columns = self._judged(X, open, now, "anomaly_score", "anomalous")
        margins = -np.array(columns["anomaly_score"], dtype=np.float64) - self.offset_
        # Training traces, running traces and those with times have thresholds of their own.
        flagged = np.minimum(margins, -np.finfo(np.float64).tiny)
        return np.where(np.array(columns["anomalous"]) > 0, flagged, np.maximum(margins, 0.0))

    @property
    def offset_(self) -> float:
        """The score below which a trace is anomalous. If there were too few training traces to
        flag any, it is far below every score."""
        threshold = self._current_model().threshold()
        return -min(_BEYOND_ANY_SCORE if threshold is None else threshold, _BEYOND_ANY_SCORE)

    def p_values(
        self, X: TracesLike, *, open: bool = False, now: Any = None
    ) -> NDArray[np.float64]:
        """For each trace, the share of normal traces that are as anomalous. A model of FlexFringe
        or of release 0.1.0 gives NaN."""
        return np.array(self._judged(X, open, now, "p_value")["p_value"], np.float64)

    def log_probabilities(self, X: TracesLike) -> NDArray[np.float64]:
        """The natural logarithm of each trace's probability."""
        return self._scores(self._read(X), "log_probability")

    def score(self, X: TracesLike, y: Any = None, sample_weight: Any = None) -> float:
        """The mean of `log_probabilities`, by which a grid search can choose without labels."""
        given = self._read(X)
        return weighted_mean(self._scores(given, "log_probability"), given, sample_weight)

    def evaluate(self, X: TracesLike, y: Any = None, normal: Any = None) -> dict[str, Any]:
        """The figures of the command `evaluate`: perplexity, and with labels AUC, F1 and more.

        `normal` is the label of the normal traces. It need not be given if that is 0 or False, or
        a word such as "normal", or 1 against -1.
        """
        given = self._read(X, y)
        if normal is None:
            plain = {frozenset({"1", "-1"}): 1, frozenset({"True", "False"}): False}
            plain[frozenset({"0", "1"})] = 0
            normal = plain.get(frozenset(filter(None, given.data.labels())))
        return self._evaluate(given, None if normal is None else name_of(normal))

    def explain(self, X: TracesLike, *, open: bool = False, now: Any = None) -> list[str]:
        """For each trace, in words: what was expected, and what came or never came."""
        return self._judged(X, open, now, "reason")["reason"]

    def predict_next(self, X: TracesLike, k: int = 1) -> list[list[tuple[Any, float]]]:
        """For each trace, the `k` likeliest next events with their probabilities, the likeliest
        first. The event None is the end of the trace."""
        if k < 1:
            raise ValueError(f"k must be at least 1, not {k}")
        ranks, symbols = range(1, min(k, len(self.alphabet_) + 1) + 1), self._names.symbols
        names = [(f"next_{rank}", f"next_probability_{rank}") for rank in ranks]
        columns = self._judged(X, False, None, *(name for pair in names for name in pair), next=k)
        events = (zip(columns[event], columns[chance], strict=True) for event, chance in names)
        return [
            [(name and symbols[name], p) for name, p in row] for row in zip(*events, strict=True)
        ]

    def predict_remaining(self, X: TracesLike, steps: bool = False) -> NDArray[np.float64]:
        """A row for each trace, with the seconds until its final event: the median, and the 10% and
        90% quantiles. With `steps`, a row for each event, trace by trace and in order of time."""
        names = ("remaining", "remaining_low", "remaining_high")
        columns = self._judged(X, False, None, *names, remaining=True, steps=steps)
        return np.array([columns[name] for name in names], np.float64).T

    def monitor(self, steps: bool = False) -> Monitor:
        """Follows a live feed of events. With `steps`, every event gives an alert."""
        return Monitor(self._current_model(), steps)

    def _judged(
        self, X: TracesLike, open: bool, now: Any, *names: str, **wanted: Any
    ) -> dict[str, list[Any]]:
        """Some columns of the command `predict`, for traces that may be running."""
        given = self._read(X, quietly=True)
        time = None if now is None else str(cell_text(now, Names()))
        model = self._current_model().for_running(given.data, open, time)
        tell(given.data.notes(model, wanted.get("next", 0), wanted.get("remaining", False)))
        explain = "reason" in names
        return model.columns(given.data, given.settings, list(names), explain=explain, **wanted)

    def _flags(self, given: Cases) -> NDArray[np.int64]:
        return np.where(self._scores(given, "anomalous") > 0, -1, 1)

    def _scores(self, given: Cases, column: str) -> NDArray[np.float64]:
        return np.array(self._column(given, column), dtype=np.float64)

    def _check_learned(self, model: _native.Model) -> None:
        if model.threshold() is None:
            raise ValueError(
                f"{model.settings().strategy()} learns labels and no probabilities of traces; use "
                "forest, alergia, aic, likelihoodratio or particle"
            )

    def _current_model(self) -> _native.Model:
        model, rate = self._model, self.false_alarms
        if rate is None or float(rate) == model.false_alarms():
            return model
        return model.with_false_alarms(float(rate))

    def _prepared(self, data: _native.Data, online: bool) -> _native.Data:
        data = super()._prepared(data, online)
        return data if len(set(data.labels())) == 1 else data.with_labels([None] * len(data))
