import inspect
import pickle
import signal
import threading
import time
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from conftest import EDSM, counter, parity, python, sessions

import mergeforest
from mergeforest import Classifier, Detector

ODD = [["open", "read", "close"], ["open", "close", "read"], ["open", "read"]]


def test_a_detector_flags_ranks_and_explains(detector):
    assert detector.predict(ODD).tolist() == [1, -1, -1]
    assert (detector.decision_function(ODD) < 0).tolist() == [False, True, True]
    assert (detector.p_values(ODD) <= 0.01).tolist() == [False, True, True]
    assert detector.score_samples(ODD).argmax() == 0
    assert np.exp(detector.log_probabilities(ODD)[0]) == pytest.approx(0.25, abs=0.08)
    assert "expected `read`" in detector.explain(ODD)[1]
    after_open, after_close = detector.predict_next([["open"], ODD[0]], k=2)
    assert (after_open[0][0], after_close[0][0], len(after_open)) == ("read", None, 2)
    assert (
        detector.evaluate(ODD, [0, 1, 1])["auc"] == detector.evaluate(ODD, [1, -1, -1])["auc"] == 1
    )
    assert detector.predict([]).shape == (0,)


def test_false_alarms_changes_without_learning_again(detector):
    normal, loose = sessions(200, seed=2), pickle.loads(pickle.dumps(detector))
    loose.set_params(false_alarms=0.6)
    flagged = loose.predict(normal) == -1
    assert flagged.any() and np.all(detector.predict(normal) == 1)
    assert np.array_equal(flagged, loose.p_values(normal) <= 0.6)
    assert np.array_equal(flagged, loose.decision_function(normal) < 0)


def test_a_transducer_gives_outputs_as_they_went_in(transducer, tmp_path):
    inputs, _ = parity(30, seed=2)
    outputs = [counter(trace) for trace in inputs]
    transducer.save(tmp_path / "model")
    assert mergeforest.load(tmp_path / "model").predict(inputs) == outputs
    assert min(map(min, transducer.confidences(inputs))) > 0.9
    outputs[0][-1] = 7
    assert transducer.deviations(inputs, outputs)[:2] == [len(inputs[0]) - 1, None]
    assert transducer.score(inputs, outputs) == 29 / 30
    assert transducer.evaluate(inputs, outputs)["trace_accuracy"] == 29 / 30


def test_suggestions_are_tests_of_what_is_unknown():
    model = mergeforest.Transducer(effort=0.05).fit([[1, 1, 2], [2]], [["x", "y", "x"], ["z"]])
    (inputs, disagreement), *_ = model.suggest(3)
    assert set(inputs) <= {1, 2} and disagreement > 0


def test_a_fitted_model_describes_itself():
    model = Classifier(effort=0.02).fit(*parity(200))
    assert len(model.members_) == len(model.weights_) == model.metrics_["members"]
    assert model.weights_.sum() == pytest.approx(1)
    assert model.representative_ in model.members_
    assert model.metrics_["expected_balanced_accuracy"] > 0.9
    assert model.findings_[0].startswith("forest: ")
    assert ElementTree.fromstring(model._repr_svg_()).tag.endswith("svg")
    assert model.to_dot().lstrip("/ \n").count("digraph") == 1
    assert Classifier()._repr_svg_() is None and not hasattr(Classifier(), "members_")


def test_conversions_answer_as_the_model_does(classifier, detector, transducer):
    traces, even = parity(50, seed=3)
    modulo = Classifier(**EDSM).fit(
        traces * 4 + parity(300)[0], [counter(t)[-1] for t in traces * 4 + parity(300)[0]]
    )
    for model, answers in [(classifier, even), (modulo, [counter(t)[-1] for t in traces])]:
        machine = model.to_aalpy()
        assert [machine.execute_sequence(machine.initial_state, t)[-1] for t in traces] == answers
    machine = transducer.to_aalpy()
    assert all(machine.execute_sequence(machine.initial_state, t) == counter(t) for t in traces)
    machine = detector.to_aalpy()
    assert [machine.execute_sequence(machine.initial_state, t)[-1] for t in ODD] == [1, 0, 0]

    graph = classifier.to_networkx()
    for trace, label in zip(traces, even, strict=True):
        state = graph.graph["start"]
        for symbol in trace:
            [state] = [to for _, to, key in graph.out_edges(state, keys=True) if key == symbol]
        assert graph.nodes[state]["label"] == label


def test_a_mixture_learns_labels_of_traces_batch_by_batch():
    X = [trace[::order] for trace in sessions(100) for order in (1, -1)]
    y = [1, -1] * 100
    model = Classifier(nrestimators=2).partial_fit(X[:1], y[:1], classes=[-1, 1, 5])
    assert model.predict_proba(X[:1]).tolist() == [[0, 1, 0]]
    model = pickle.loads(pickle.dumps(model)).partial_fit(X[1:], y[1:])
    assert model.score(X, y) == 1 and model.classes_.tolist() == [-1, 1, 5]
    assert Classifier(heuristic_name="mixture", nrestimators=2).fit(X, y).score(X, y) == 1


def test_a_mixture_of_records_takes_y_and_flags_outliers():
    frame = pd.DataFrame({"size": np.random.default_rng(1).normal(size=400)})
    model = Classifier(fields={"size": "gaussian"}, nrestimators=2).fit(frame, frame["size"] > 0)
    assert model.predict(pd.DataFrame({"size": [-2, 2]})).tolist() == [False, True]
    model = Detector(fields="size:gaussian", nrestimators=2).partial_fit(frame)
    new = pd.DataFrame({"size": [0, 50]})
    assert model.predict(new).tolist() == np.sign(model.decision_function(new)).tolist() == [1, -1]


def test_every_setting_is_a_documented_keyword():
    keywords = inspect.signature(Detector).parameters
    assert {"heuristic_name", "id_column", "confidence_bound", "halflife"} <= keywords.keys()
    assert all(f"\n{key} : " in Detector.__doc__ for key in keywords)


def test_progress_shows_only_when_asked(capsys):
    Classifier(**EDSM).fit(*parity(50))
    assert capsys.readouterr() == ("", "")
    Classifier(**EDSM, verbose=True).fit(*parity(50))
    shown = capsys.readouterr().err
    assert "50 traces" in shown and "100%\n" in shown and "one automaton" in shown


def test_other_threads_run_during_learning_and_ctrl_c_stops_it():
    X, _ = parity(3000)
    noise = np.random.default_rng(1).integers(2, size=len(X))
    model, learning = Classifier(effort=1e4, timelimit=60, verbose=True), threading.Event()

    class Terminal:
        def write(self, text):
            if "learning [" in text:
                learning.set()

        def flush(self):
            pass

    def interrupt():
        learning.wait()
        time.sleep(0.3)
        signal.raise_signal(signal.SIGINT)

    # A background job starts with Ctrl-C ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("sys.stderr", Terminal())
        model.fit([trace * 3 + X[-at] for at, trace in enumerate(X)], noise)
    signal.signal(signal.SIGINT, before)
    assert not hasattr(model, "classes_")


def test_numpy_is_all_that_it_needs():
    script = """
import sys
sys.modules.update(dict.fromkeys("sklearn scipy joblib pandas polars networkx aalpy".split()))
from mergeforest import *
assert Classifier(effort=0.01).fit([["a"], ["b"]], [1, 2]).predict([["b"]]) == 2
try:
    Detector().predict([["a"]])
except ValueError as error:
    print(error)
"""
    done = python("-c", script)
    assert "not fitted" in done.stdout, done.stderr
