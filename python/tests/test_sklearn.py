import multiprocessing
import warnings

import numpy as np
import pytest
from conftest import EDSM, counter, parity, sessions
from sklearn.base import clone, is_classifier, is_outlier_detector
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import estimator_checks_generator

from mergeforest import Classifier, Detector, Transducer

# The checks that need numeric matrices. All others run on matrices of integers, which are traces.
NEED_NUMERIC_MATRICES = {
    # They fit on fractions or complex numbers, which are no symbols.
    "check_class_weight_classifiers",
    "check_classifiers_one_label_sample_weights",
    "check_complex_data",
    "check_outliers_fit_predict",
    "check_outliers_train",
    "check_sample_weight_equivalence_on_dense_data",
    # They pass a matrix as a data frame, which here holds events.
    "check_classifier_data_not_an_array",
    "check_sample_weights_pandas_series",
    # They require a fixed number of features above 0, and traces have any length.
    "check_classifiers_train",
    "check_estimators_empty_data_messages",
    "check_estimators_partial_fit_n_features",
    "check_n_features_in",
    "check_n_features_in_after_fitting",
}


class LastOutput(Transducer):
    """The checks give and expect one number for each row, which here is the output of each step."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(X, self.steps(X, y), sample_weight)

    def predict(self, X):
        return np.array([outputs[-1] for outputs in super().predict(X)])

    def score(self, X, y):
        return super().score(X, self.steps(X, y))

    @staticmethod
    def steps(X, y):
        if y is None or np.asarray(X).ndim != 2:
            return None
        return np.repeat(np.asarray(y)[:, None], np.asarray(X).shape[1], axis=1)


def checks():
    # These strategies are quick, and take the contradictions that the checks' data have.
    estimators = [
        Classifier(heuristic_name="mixture", nrestimators=1),
        Classifier(heuristic_name="weighted"),
        Detector(heuristic_name="alergia"),
        LastOutput(heuristic_name="mealy"),
    ]
    for estimator in estimators:
        for instance, check in estimator_checks_generator(estimator):
            name = getattr(check, "func", check).__name__
            # A detector holds its training traces out when it meets them all, but not one by one.
            is_held_out = (
                is_outlier_detector(estimator) and name == "check_methods_subset_invariance"
            )
            if name not in NEED_NUMERIC_MATRICES and not is_held_out:
                yield pytest.param(instance, check, id=f"{estimator.heuristic_name}-{name}")


with warnings.catch_warnings():
    warnings.filterwarnings("ignore", ".*does not inherit from")
    CHECKS = list(checks())


@pytest.mark.filterwarnings("ignore::mergeforest.DataWarning")
@pytest.mark.parametrize(("estimator", "check"), CHECKS)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_clone_keeps_the_settings_and_drops_the_model(classifier):
    copy = clone(classifier)
    assert copy.get_params() == classifier.get_params()
    assert repr(copy) == "Classifier(heuristic_name='evidence_driven')"
    assert is_classifier(copy) and is_outlier_detector(Detector())
    with pytest.raises(NotFittedError):
        copy.predict([["a"]])


def test_pipelines_and_searches_work_in_other_processes():
    X, y = parity(240)
    words = ["".join(trace) for trace in X]
    split = FunctionTransformer(lambda words: [list(word) for word in words])
    pipeline = make_pipeline(split, Classifier(**EDSM, n_jobs=2))
    scores = cross_val_score(pipeline, words, y, cv=3, n_jobs=2, error_score="raise")
    assert scores.tolist() == [1, 1, 1]

    grid = {"classifier__dfabound": [1, -1]}
    search = GridSearchCV(pipeline, grid, cv=3, n_jobs=2, scoring="roc_auc", error_score="raise")
    search.fit(words, y)
    assert search.best_params_ == {"classifier__dfabound": -1}
    assert search.predict(["aab", "ab"]).tolist() == [True, False]

    transducer = Transducer(heuristic_name="mealy")
    outputs = [counter(trace) for trace in X]
    assert cross_val_score(transducer, X, outputs, cv=2, n_jobs=2).min() == 1

    grid = {"dfabound": [1, -1]}
    search = GridSearchCV(Detector(heuristic_name="alergia"), grid, cv=2, n_jobs=2)
    assert search.fit(sessions(300)).best_params_ == {"dfabound": -1}


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_predicts_and_learns():
    X, y = parity(300)
    model = Classifier(heuristic_name="bmte", nrestimators=8, n_jobs=2).fit(X, y)
    expected = model.predict_proba(X)

    def work():
        assert np.array_equal(model.predict_proba(X), expected)
        assert clone(model).fit(X, y).members_ == model.members_

    child = multiprocessing.get_context("fork").Process(target=work, daemon=True)
    child.start()
    child.join(120)
    assert child.exitcode == 0


def test_random_state_decides_the_members_and_n_jobs_does_not():
    def members(**params):
        model = Classifier(heuristic_name="random_walk", nrestimators=3, **params)
        return model.fit(*parity(40)).members_

    assert members(random_state=5) == members(seed=5, n_jobs=-1) != members()
    shared = np.random.RandomState(0)
    first = members(random_state=shared)
    assert first != members(random_state=shared)
    np.random.seed(0)
    assert members(random_state=None) == first
