import datetime
import enum
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import EDSM, counter, parity, sessions

import mergeforest
from mergeforest import Classifier, DataWarning, Detector, Transducer

X, EVEN = parity(120)
EVENTS = pd.DataFrame(
    [(f"t{number}", symbol, EVEN[number]) for number, trace in enumerate(X) for symbol in trace],
    columns=["case", "event", "even"],
)
COLUMNS = {"id_column": "case", "symbol_column": "event"}


class Side(enum.Enum):
    ODD = 1
    EVEN = 2


@pytest.mark.parametrize(
    "pair",
    [
        (-1, 1),
        (-1, 0),
        (False, True),
        (0.5, 2.0),
        ("", "?"),
        ("NA", " NA"),
        (1, "1"),
        ((0, "a"), (1, "b")),
        (Side.ODD, Side.EVEN),
        (datetime.date(2030, 1, 1), datetime.date(2031, 1, 1)),
        (np.int8(3), np.int8(-1)),
    ],
    ids=repr,
)
def test_labels_come_back_as_they_went_in(pair):
    y = [pair[even] for even in EVEN]
    model = pickle.loads(pickle.dumps(Classifier(**EDSM).fit(X, y)))
    assert model.predict(X).tolist() == y
    assert model.classes_[model.predict_proba(X).argmax(axis=1)].tolist() == y
    assert model.score(X, y) == 1


@pytest.mark.parametrize("pair", [(-1, 1), (False, True), (0.5, 2.0), ("1", "2")], ids=repr)
def test_plain_labels_keep_their_type_in_a_file(tmp_path, pair):
    y = np.array([pair[even] for even in EVEN])
    Classifier(**EDSM).fit(X, y).save(tmp_path / "model")
    predicted = mergeforest.load(tmp_path / "model").predict(X)
    assert predicted.dtype == y.dtype and np.array_equal(predicted, y)


def test_every_container_gives_the_same_model():
    numbers = [[ord(symbol) for symbol in trace] for trace in X]
    expected = Classifier(**EDSM).fit(numbers, EVEN)
    assert sorted(expected.alphabet_) == [97, 98]
    for traces in [
        tuple(map(tuple, numbers)),
        [np.array(trace) for trace in numbers],
        [[np.int32(symbol) for symbol in trace] for trace in numbers],
        np.array(numbers, dtype=object),
        pd.Series(numbers, index=range(len(X), 0, -1)),
        pl.Series(numbers),
        iter(numbers),
    ]:
        assert Classifier(**EDSM).fit(traces, pd.Series(EVEN)).members_ == expected.members_
    matrix = np.array([[97, 98, 97], [97, 98, 98]])
    assert expected.predict(matrix).tolist() == expected.predict(matrix * 1.0).tolist() == [1, 0]


def test_strings_are_traces_if_they_have_a_separator():
    expected = Classifier(**EDSM).fit(X, EVEN).members_
    spaced = Classifier(**EDSM).fit([" ".join(trace) for trace in X], EVEN)
    assert spaced.members_ == expected and spaced.predict(["a"]).tolist() == [False]
    words = Classifier(**EDSM, separator="none").fit(["".join(trace) for trace in X], EVEN)
    assert words.members_ == expected


def test_a_frame_takes_labels_by_column_row_trace_or_id():
    expected = Classifier(**EDSM).fit(X, EVEN).members_
    by_id = EVENTS.groupby("case")["even"].first()
    assert by_id.tolist() != EVEN
    for frame in [
        EVENTS,
        EVENTS.astype({"event": "category"}),
        pl.DataFrame(EVENTS.to_dict("list")),
    ]:
        for y in [frame["even"], EVEN, by_id, by_id.to_dict()]:
            model = Classifier(**EDSM, **COLUMNS).fit(frame, y)
            assert model.members_ == expected and model.score(frame, y) == 1
        model = Classifier(**EDSM, **COLUMNS, label_column="even").fit(frame)
        assert model.predict(frame[["case", "event"]]).tolist() == EVEN


def test_labels_follow_their_traces_when_times_reorder_them():
    frame = EVENTS.assign(when=EVENTS.groupby("case").cumcount() - EVENTS["case"].factorize()[0])
    model = Classifier(**EDSM, **COLUMNS, time_column="when").fit(frame, EVEN)
    assert model.predict(X).tolist() == EVEN
    newest_first = EVENTS.assign(at=pd.to_datetime(np.arange(len(EVENTS)), unit="s"))[::-1]
    assert Classifier(**EDSM, **COLUMNS).fit(newest_first, EVEN[::-1]).predict(X).tolist() == EVEN


def test_columns_without_a_role_may_hold_anything():
    frame = EVENTS.assign(vector=[[0.5]] * len(EVENTS), extra=[{}] * len(EVENTS))
    assert Classifier(**EDSM, **COLUMNS).fit(frame, EVEN).predict(frame).tolist() == EVEN


def test_a_frame_takes_outputs_by_row():
    outputs = [output for trace in X for output in counter(trace)]
    model = Transducer(heuristic_name="mealy", **COLUMNS).fit(EVENTS, outputs)
    assert model.predict(EVENTS) == [counter(trace) for trace in X]


def test_a_weight_is_a_number_of_copies():
    traces = [*sessions(100), ["crash"]]
    weights = [*np.arange(100) % 3, 0]
    copies = [trace for trace, count in zip(traces, weights, strict=True) for _ in range(count)]
    expected = Detector(heuristic_name="alergia").fit(copies)
    for scale in [1, 0.001]:
        model = Detector(heuristic_name="alergia").fit(traces, None, np.multiply(weights, scale))
        assert model.members_ == expected.members_ and "crash" not in model.alphabet_


@pytest.mark.filterwarnings("ignore::mergeforest.DataWarning")
def test_weights_settle_a_contradiction_and_count_in_scores():
    for weights, winner in [([5, 1], "x"), ([1, 5], "y")]:
        model = Classifier(effort=0.02)
        model.fit([["a"], ["a"], *[["b"], ["c"]] * 5], ["x", "y"] * 6, [*weights, *[1] * 10])
        assert model.predict([["a"]]).tolist() == [winner]
    assert model.score([["a"], ["a"]], ["x", "y"], [1, 3]) == 0.75


def test_notes_are_warnings_at_the_callers_line(classifier):
    with pytest.warns(DataWarning, match="knows none of the symbols") as caught:
        classifier.predict([["z"]])
    assert caught[0].filename == __file__
    with pytest.warns(DataWarning, match="label"):
        Classifier(**EDSM).fit(X, [None, *EVEN[1:]])


WRONG = {
    "a bare string": (lambda: Classifier().fit("abab", [0, 1, 0, 1]), TypeError, "not the string"),
    "one trace": (lambda: Detector().fit(["open", "close"]), ValueError, r"write \[X\]"),
    "numbers": (lambda: Detector().fit([1, 2]), ValueError, r"X\[0\] is 1"),
    "None": (lambda: Detector().fit(None), TypeError, "must be a sequence"),
    "a set": (lambda: Detector().fit([{"a", "b"}]), TypeError, "not set"),
    "no traces": (lambda: Detector().fit([]), ValueError, "no traces"),
    "NaN symbol": (lambda: Detector().fit([["a"], [np.nan]]), ValueError, r"X\[1\] holds nan"),
    "NA symbol": (lambda: Detector().fit([[pd.NA]]), ValueError, "holds <NA>"),
    "blank symbol": (lambda: Detector().fit([["a", ""]]), ValueError, "blank"),
    "measurement": (lambda: Detector().fit(np.eye(2) / 2), ValueError, "holds 0.5"),
    "nested": (lambda: Detector().fit(np.ones((2, 2, 2))), TypeError, "holds a list"),
    "surrogate": (lambda: Detector().fit([["\ud800"]]), UnicodeError, "surrogate"),
    "NaN label": (lambda: Classifier().fit(X[:2], [1, np.nan]), ValueError, "NaN"),
    "NaN id": (
        lambda: Detector().fit(pd.DataFrame({"id": [1, np.nan], "symb": ["a", "b"]})),
        ValueError,
        "X:2: the id is blank",
    ),
    "NaN event": (
        lambda: Detector().fit(pd.DataFrame({"id": [1, 1], "symb": ["a", np.nan]})),
        ValueError,
        "X:2: the symbol is blank",
    ),
    "no column": (lambda: Detector().fit(EVENTS), ValueError, "with symbol_column"),
    "few labels": (lambda: Classifier().fit(X, EVEN[1:]), ValueError, "120 traces and y has 119"),
    "continuous": (lambda: Classifier().fit(X, np.arange(120) / 7), ValueError, "continuous"),
    "no labels": (lambda: Classifier().fit(X), ValueError, "use Detector"),
    "one label": (lambda: Classifier().fit(X, [1] * 120), ValueError, "one class"),
    "few traces": (lambda: Transducer().fit(X, X[1:]), ValueError, "120 traces of inputs and 119"),
    "few outputs": (lambda: Transducer().fit([["a"]], [[]]), ValueError, "1 inputs and 0 outputs"),
    "NaN weight": (lambda: Detector().fit(X[:1], None, [np.nan]), ValueError, "weight is NaN"),
    "huge weight": (lambda: Detector().fit(X[:1], None, [1e300]), ValueError, "scale them"),
    "unfitted": (lambda: Detector().explain(X), ValueError, "not fitted"),
    "keyword": (lambda: Classifier(nrestimator=3), TypeError, "did you mean 'nrestimators'"),
    "value": (lambda: Detector(false_alarms=2).fit(X), ValueError, "false_alarms must be"),
    "two seeds": (lambda: Detector(seed=2, random_state=3).fit(X), ValueError, "keep one"),
    "strategy": (lambda: Detector(**EDSM).fit(X), ValueError, "no probabilities"),
    "not online": (lambda: Detector(**EDSM).partial_fit(X), AttributeError, "all at once"),
    "no file": (lambda: mergeforest.read("absent.csv"), FileNotFoundError, "absent.csv"),
    "no model": (lambda: mergeforest.load(__file__), ValueError, "not a usable model"),
}


@pytest.mark.parametrize("case", WRONG)
def test_wrong_input_raises_a_clear_exception(case):
    call, kind, message = WRONG[case]
    with pytest.raises(kind, match=message):
        call()


def test_a_damaged_pickle_is_refused(detector):
    whole, model = pickle.dumps(detector), detector.__getstate__()["_native_model"]
    start = whole.index(model)
    for place in range(start, start + len(model) - 8, len(model) // 50):
        damaged = whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :]
        with pytest.raises(pickle.UnpicklingError, match="damaged"):
            pickle.loads(damaged)
        with pytest.raises(pickle.UnpicklingError):
            pickle.loads(whole[:place])
