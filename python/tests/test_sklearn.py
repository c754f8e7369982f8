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

# These checks fit on matrices of measurements, which are not traces.
NEED_NUMERIC_MATRICES = set()


def checks():
    estimators = [Classifier(effort=0.01), Detector(effort=0.01), Transducer(effort=0.01)]
    for estimator in estimators:
        for instance, check in estimator_checks_generator(estimator):
            name = getattr(check, "func", check).__name__
            yield pytest.param(instance, check, name, id=f"{type(estimator).__name__}-{name}")


@pytest.mark.parametrize(("estimator", "check", "name"), list(checks()))
def test_scikit_learns_own_checks(estimator, check, name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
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
