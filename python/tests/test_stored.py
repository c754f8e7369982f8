"""Pickles that released versions wrote must keep opening and predicting."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest

STORED = Path(__file__).parents[2] / "tests" / "stored"


@pytest.mark.parametrize("version", ["v2", "v3"])
@pytest.mark.parametrize("name", ["classifier", "detector", "online", "transducer"])
def test_a_pickle_answers_as_it_did(name, version):
    estimator = pickle.loads((STORED / version / "estimators.pickle").read_bytes())[name]
    expected = json.loads((STORED / version / "estimators.predicted.json").read_text())[name]
    X = expected.pop("X")
    if "batch" in expected:
        stored = json.loads((STORED / version / "online.predicted.json").read_text())
        assert estimator.log_probabilities(X).tolist() == stored["log_probabilities"]
        estimator.partial_fit(expected.pop("batch"))
        # Learning on revises the automata by this release's random moves, and fits the score anew.
        expected["p_values"] = pytest.approx(expected["p_values"], abs=1e-3)
        expected["log_probabilities"] = pytest.approx(expected["log_probabilities"], abs=1e-5)
    for method, answers in expected.items():
        found = getattr(estimator, method)(X)
        assert (found.tolist() if isinstance(found, np.ndarray) else found) == answers, method
