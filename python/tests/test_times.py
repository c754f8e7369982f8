"""Times, values and running traces."""

import pickle

import numpy as np
import pandas as pd
import pytest

from mergeforest import Classifier, DataWarning, Detector

COLUMNS = {"id_column": "case", "symbol_column": "event", "value_column": "amount"}
START = pd.Timestamp("2026-03-02")


def bills(count, seed):
    rng, rows = np.random.default_rng(seed), []
    for case in range(count):
        amount, time = rng.uniform(0, 1000), START + pd.Timedelta(hours=case)
        for event in ["bill", *["review"] * int(amount > 500), "send", "close"]:
            rows.append((case, event, time, amount if event == "bill" else None, amount > 500))
            time += pd.Timedelta(seconds=round(600 * rng.lognormal(0, 0.4)))
    return pd.DataFrame(rows, columns=["case", "event", "time", "amount", "high"])


@pytest.fixture(scope="module")
def detector():
    return pickle.loads(pickle.dumps(Detector(**COLUMNS).fit(bills(800, 1))))


def test_guards_decide_the_next_event_and_the_remaining_time(detector):
    assert any("`amount` > 500: `review`" in guard for guard in detector.guards_)
    begun = pd.DataFrame({"case": [1, 2], "event": "bill", "time": START, "amount": [90, 900]})
    assert [events[0][0] for events in detector.predict_next(begun)] == ["send", "review"]
    median, low, high = detector.predict_remaining(begun).T
    assert np.allclose(median, [1270, 1900], rtol=0.15)
    assert (low < median).all() and (median < high).all()
    later = bills(5, 2)
    assert detector.predict_remaining(later, steps=True).shape == (len(later), 3)


def test_a_running_case_is_flagged_once_it_is_overdue(detector):
    begun, week = bills(1, 2).head(1), START + pd.Timedelta(days=7)
    assert detector.predict(begun).tolist() == [1]
    assert detector.predict(begun, now=week).tolist() == [-1]
    assert (
        detector.decision_function(begun, now=week)[0] < 0 <= detector.decision_function(begun)[0]
    )
    assert detector.explain(begun, now="2026-03-09")[0].startswith("overdue: nothing for 7 days")


def test_unfinished_lists_need_open():
    detector, running = Detector().fit([["a", "b", "c"]] * 200), [["a"], ["a", "b"], ["b"]]
    assert detector.predict(running, open=True).tolist() == [1, 1, -1]
    with pytest.warns(DataWarning, match="open=True"):
        assert detector.predict(running).tolist() == [-1, -1, -1]


def test_a_monitor_raises_the_alarm_on_the_event(detector):
    monitor, minutes = detector.monitor(), pd.Timedelta(minutes=10)
    assert monitor.add(1, "bill", START, {"amount": 900}) == []
    assert monitor.add(2, "bill", START, {"amount": 90.0}) == []
    (alert,) = monitor.add(1, "send", START + minutes)
    assert (alert.id, alert.when, alert.anomalous) == ("1", "event", True)
    assert "expected `review`" in alert.reason
    alerts = monitor.add(3, "bill", (START + 1000 * minutes).to_datetime64(), {"amount": 5})
    assert ("2", "overdue") in [(alert.id, alert.when) for alert in alerts]
    assert [(alert.id, alert.when) for alert in monitor.finish()] == [("1", "open"), ("3", "open")]
    with pytest.raises(ValueError, match="needs a number"):
        monitor.add(4, "bill", START, {"amount": "lots"})


def test_early_predicts_the_final_label():
    classifier = Classifier(**COLUMNS, label_column="high", early=True).fit(bills(400, 1))
    assert classifier.score(bills(200, 2).groupby("case").head(1)) > 0.98
