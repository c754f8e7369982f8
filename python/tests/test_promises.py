"""The rate of false alarms with weights, the training traces, and rare labels."""

import random

import numpy as np
import pytest

from mergeforest import Classifier, DataWarning, Detector


def walks(count, seed):
    """Noisy walks through one random machine."""
    rng = random.Random(0)
    machine = [[(s, rng.randrange(12)) for s in rng.sample(range(10), 3)] for _ in range(12)]
    rng.seed(seed)

    def walk():
        state = 0
        for _ in range(rng.randint(10, 20)):
            symbol, state = rng.choice(machine[state])
            yield rng.randrange(10) if rng.random() < 0.03 else symbol

    return [list(walk()) for _ in range(count)]


@pytest.mark.filterwarnings("ignore::mergeforest.DataWarning")
@pytest.mark.parametrize("weights", [np.full(500, 2), np.linspace(0.05, 1, 500)])
def test_weights_do_not_raise_the_rate_of_false_alarms(weights):
    detector = Detector(effort=0.1).fit(walks(500, 1), sample_weight=weights)
    assert np.mean(detector.predict(walks(2000, 2)) == -1) < 0.02


def test_fit_predict_flags_the_faults_of_its_own_traces_as_predict_does():
    traces = walks(400, 1)
    traces[7] = [*traces[7][:5], "crash", *traces[7][5:]]
    detector = Detector(effort=0.1)
    with pytest.warns(DataWarning, match="anomalous"):
        flags = detector.fit_predict(traces)
    assert flags[7] == -1 and np.sum(flags == -1) <= 4
    with pytest.warns(DataWarning, match="are the training traces"):
        assert np.array_equal(detector.predict(traces), flags)
        assert np.array_equal(detector.decision_function(traces) < 0, flags == -1)


def rare(count, seed):
    """One trace in twenty is positive, and has `x` somewhat more often."""
    rng = random.Random(seed)
    labels = [place % 20 == 0 for place in range(count)]
    return [rng.choices("xabcd", [2.5 if it else 1, 1, 1, 1, 1], k=15) for it in labels], labels


@pytest.mark.filterwarnings("ignore::mergeforest.DataWarning")
def test_predict_gives_the_likeliest_label_unless_the_classes_are_balanced():
    train, (X, y) = rare(1000, 1), rare(1000, 2)
    plain = Classifier(effort=0.1).fit(*train)
    assert np.array_equal(plain.predict(X), plain.classes_[plain.predict_proba(X).argmax(axis=1)])
    assert plain.score(X, y) >= 0.94
    balanced = Classifier(effort=0.1, class_weight="balanced").fit(*train)
    assert balanced.predict(X)[y].mean() > max(0.5, plain.predict(X)[y].mean())
    assert "`x`" in Classifier(heuristic_name="weighted").fit(*train).signs_[True][0]
    assert not any("guess" in reason for reason in balanced.explain(X))
    with pytest.raises(ValueError, match="class_weight"):
        Classifier(class_weight={True: 5}).fit(*train)
