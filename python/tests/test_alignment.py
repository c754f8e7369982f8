"""Data as other packages hand them over: each is read right, or refused."""

import signal
import threading
import time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from conftest import DATA, EDSM, parity, sessions
from sklearn.base import clone
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline

import mergeforest
from mergeforest import Classifier, Detector

pytestmark = pytest.mark.filterwarnings("ignore::mergeforest.DataWarning")

ID, EVENT = "case:concept:name", "concept:name"


def log(ids=("c", "a", "d", "b")):
    """The first trace alone is `late`, and sorting the ids moves it."""
    ends = ["remind", "pay", "pay", "pay"]
    rows = [
        (id_, event, end == "remind")
        for id_, end in zip(ids, ends, strict=True)
        for event in ("bill", end)
    ]
    return pd.DataFrame(rows, columns=[ID, EVENT, "late"])


@pytest.mark.parametrize("ids", ["cadb", (7, 5, 8, 6)])
def test_a_series_by_id_is_aligned_whatever_its_index_is_called(ids):
    events = log(ids)
    by_id = events.groupby(ID)["late"].last()
    by_row = events["late"]
    for y in [by_id, by_id.rename_axis(None), by_id.rename_axis("order"), by_id.to_frame(), by_row]:
        assert Classifier(**EDSM).fit(events, y).predict(events).tolist() == [
            True,
            False,
            False,
            False,
        ]
    weights = by_id.rename_axis(None).astype(float)
    assert Detector(heuristic_name="alergia").fit(events, sample_weight=weights).alphabet_ == [
        "bill",
        "remind",
    ]


def test_a_series_that_could_be_by_id_or_by_position_is_refused():
    events = log((2, 0, 3, 1))
    by_id = events.groupby(ID)["late"].last()
    assert Classifier(**EDSM).fit(events, by_id).predict(events)[0]
    for y in [by_id.rename_axis(None), by_id.set_axis(list("wxyz"))]:
        with pytest.raises(ValueError, match="to_numpy"):
            Classifier(**EDSM).fit(events, y)
    first_rows = log().drop_duplicates(ID)["late"]
    assert Classifier(**EDSM).fit(log(), first_rows).predict(log())[0]


def test_events_with_attributes_and_a_column_with_lengths_are_refused():
    class Event(dict):
        def __hash__(self):
            return id(self)

    with pytest.raises(TypeError, match="convert_to_dataframe"):
        Detector().fit([[Event({EVENT: "pay", "time": 1})]])
    with pytest.raises(ValueError, match="hmmlearn"):
        Detector().fit(np.array([[0], [1], [0], [1], [1]]), [2, 3])


def test_a_duration_is_seconds_in_any_unit():
    waits = pd.to_timedelta([1.5, 2, 2.5, 900, 1000, 1100] * 20, unit="s")
    frame = pd.DataFrame({"wait": waits.as_unit("ns"), "slow": waits > "60s"})
    model = Classifier(fields={"slow": "class", "wait": "gaussian"}).fit(frame)
    in_us = frame.assign(wait=waits.as_unit("us"))
    for other in [
        in_us,
        pl.from_pandas(in_us),
        pa.Table.from_pandas(in_us),
        frame.assign(wait=waits.total_seconds()),
    ]:
        assert np.array_equal(model.predict_proba(other), model.predict_proba(frame))


def test_frames_as_they_come_are_read():
    events = log().assign(until=np.datetime64("9999-12-31", "s"))
    events["at"] = pd.Timestamp("2030-01-01", tz="CET") + pd.to_timedelta(np.arange(8), unit="h")
    y = pd.Series(["late", "ok", None, "ok"], dtype="string").astype("str").replace("<NA>", np.nan)
    model = Classifier(**EDSM).fit(events, y)
    assert model.classes_.tolist() == ["late", "ok"]
    newest_first = events[::-1]
    assert model.predict(pa.Table.from_pandas(events)).tolist() == ["late", "ok", "ok", "ok"]
    assert model.predict(newest_first).tolist() == ["ok", "ok", "ok", "late"]


def test_metadata_routing_passes_weights_on():
    X, y = parity(60)
    with sklearn.config_context(enable_metadata_routing=True):
        assert make_pipeline(Classifier(**EDSM)).fit(X, y).score(X, y) == 1
        asking = (
            Classifier(**EDSM)
            .set_fit_request(sample_weight=True)
            .set_score_request(sample_weight=False)
        )
        weights = {"sample_weight": np.array([1.0] + [0.0] * 59)}
        with pytest.raises(ValueError, match=r"one class|zero"):
            cross_validate(make_pipeline(clone(asking)), X, y, params=weights, error_score="raise")


def test_the_decision_function_of_a_few_traces_is_finite():
    margins = Detector(effort=0.1).fit(sessions(10)).decision_function([["open"], ["other"]])
    assert np.all(np.isfinite(margins)) and margins[0] > margins[1] > 0


def test_ctrl_c_ends_explain():
    X, y = parity(200)
    model, started = Classifier(heuristic_name="bmte").fit(X, y), time.monotonic()
    many = [["a", "b"] * 40] * 20_000
    # A job in the background starts with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        while time.monotonic() - started < 600:
            model.explain(many)


def test_a_raw_log_and_several_files_are_read_with_the_templates_of_the_model(tmp_path):
    columns = {"pattern": "syslog", "id_column": "pid", "template_column": "message"}
    lines = (DATA / "backup.log").read_text().splitlines(keepends=True)
    paths = [tmp_path / "first", tmp_path / "second"]
    for path, part in zip(paths, [lines[:3], lines[3:]], strict=True):
        path.write_text("".join(part))
    assert (
        mergeforest.read(paths, **columns)[0] == mergeforest.read(DATA / "backup.log", **columns)[0]
    )
    model = Detector(effort=0.1, **columns).fit(paths)
    paths[0].write_text("".join(line for line in lines if "[4100]" in line))
    assert model.predict(mergeforest.read(paths[0], **columns)[0]).tolist() == [1]
