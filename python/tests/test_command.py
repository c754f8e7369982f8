"""Python and the command line give the same results."""

import csv
import gzip
import io
import json
import random

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import DATA, EDSM, ROOT, command, counter, parity, python

import mergeforest
from mergeforest import Classifier, Detector, Transducer

TRAIN, TEST = DATA / "protocol.train.dat", DATA / "protocol.test.dat"


def learned(path, folder, **settings):
    flags = [f"--{key}={value}" for key, value in settings.items()]
    command("learn", path, "--outputfile", folder / "model", *flags)
    return folder / "model.final.json"


def members(path):
    return json.loads(path.read_text())["mergeforest"]["members"]


def assert_same_members(model, path):
    model.save(path.with_name("python.json"))
    assert members(path.with_name("python.json")) == members(path)


def column(text, name):
    return [row[name] for row in csv.DictReader(io.StringIO(text))]


@pytest.mark.parametrize(
    "settings",
    [
        {"heuristic_name": "evidence_driven", "largestblue": 1},
        {"heuristic_name": "bmte", "nrestimators": 5},
        {"effort": 0.02},
    ],
)
def test_lists_give_the_commands_classifier(tmp_path, settings):
    path = learned(TRAIN, tmp_path, seed=7, **settings)
    X, y = mergeforest.read(TRAIN)
    model = Classifier(random_state=7, **settings).fit(list(X), [int(label) for label in y])
    assert_same_members(model, path)

    test, _ = mergeforest.read(TEST)
    printed = command("predict", tmp_path / "python.json", TEST)
    assert column(printed, "predicted") == mergeforest.load(path).predict(test).tolist()
    chosen = model.predict_proba(test)[range(len(test)), model.predict(test)]
    assert np.allclose(chosen, np.array(column(printed, "probability"), float), atol=1e-6)
    assert model.evaluate(TEST) == json.loads(command("evaluate", path, TEST, "--json"))


def test_a_saved_file_is_the_commands_file(tmp_path):
    path = learned(TRAIN, tmp_path, ini=ROOT / "ini" / "edsm.ini")
    Classifier(ini=ROOT / "ini" / "edsm.ini").fit(*mergeforest.read(TRAIN)).save(tmp_path / "own")
    assert (tmp_path / "own").read_bytes() == path.read_bytes()


@pytest.fixture
def log(tmp_path):
    """A shuffled log with times, labels and outputs."""
    rows = [
        (number, f"2030-01-01 00:{number % 60:02}:{step:02}", symbol, output, int(label))
        for number, (trace, label) in enumerate(zip(*parity(150), strict=True))
        for step, (symbol, output) in enumerate(zip(trace, counter(trace), strict=True))
    ]
    random.Random(1).shuffle(rows)
    path = tmp_path / "log.csv"
    pd.DataFrame(rows, columns=["case", "when", "event", "reply", "even"]).to_csv(path, index=False)
    return path


@pytest.mark.parametrize(
    ("kind", "own"),
    [
        (Classifier, {"heuristic_name": "bmte", "nrestimators": 4, "label_column": "even"}),
        (Detector, {"effort": 0.05}),
        (Detector, {"heuristic_name": "alergia", "slidingwindow": 1, "swsize": 3, "swstride": 2}),
        (Transducer, {"effort": 0.05, "output_column": "reply"}),
    ],
)
def test_frames_and_files_give_the_commands_model(tmp_path, log, kind, own):
    reading = {"id_column": "case", "symbol_column": "event", "time_column": "when"}
    path = learned(log, tmp_path, **reading, **own)
    zoned = pd.read_csv(log, parse_dates=["when"])
    zoned["when"] = zoned["when"].dt.tz_localize("Asia/Tokyo")
    for X in [log, zoned, pl.read_csv(log, try_parse_dates=True)]:
        assert_same_members(kind(**reading, **own).fit(X), path)
    assert type(mergeforest.load(path)) is kind
    if kind is Detector:
        printed, loaded = command("predict", path, log, "--explain"), mergeforest.load(path)
        assert loaded.ids(zoned) == column(printed, "id")
        assert loaded.explain(zoned) == column(printed, "reason")
        assert np.allclose(
            loaded.p_values(zoned), np.array(column(printed, "p_value"), float), atol=1e-6
        )


def test_partial_fit_in_any_batches_is_the_commands_stream(tmp_path):
    X, _ = parity(120)
    feed = "".join(" ".join(trace) + "\n" for trace in X)
    path = tmp_path / "checkpoint.json"
    assert python("-m", "mergeforest", "stream", "--checkpoint", path, input=feed).returncode == 0
    Detector().partial_fit(X[:50]).save(tmp_path / "half.json")
    assert_same_members(mergeforest.load(tmp_path / "half.json").partial_fit(X[50:]), path)


def test_a_mixture_of_a_frame_is_the_commands(tmp_path):
    file, ini = DATA / "sessions.csv", ROOT / "ini" / "mixture.ini"
    printed = command("predict", learned(file, tmp_path, ini=ini, nrestimators=2), file)
    frame = pd.read_csv(file)
    model = Classifier(ini=ini, nrestimators=2).fit(frame)
    assert model.predict(frame).tolist() == column(printed, "predicted")
    highest = model.predict_proba(frame).max(axis=1)
    assert np.allclose(highest, np.array(column(printed, "probability"), float), atol=1e-6)
    mean, low, high = model.estimates(frame.head(5).assign(pause=np.nan))["pause"].T
    assert np.all((low < mean) & (mean < high))


XES = """<log><trace><string key="concept:name" value="1"/>
<event><string key="concept:name" value="a"/></event>
<event><string key="concept:name" value="b"/></event></trace>
<trace><string key="concept:name" value="2"/>
<event><string key="concept:name" value="b"/></event></trace></log>"""


@pytest.mark.parametrize(
    ("name", "text", "settings", "answers"),
    [
        ("t.dat", "2 2\n1 2 a b\n0 1 b\n", {}, ["1", "0"]),
        ("t.dat", "2 2\n2 a b\n1 b\n", {"format": "pautomac"}, None),
        ("t.txt", "a b\nb\n", {}, None),
        ("t.txt", "+ a b\n- b\n", {}, ["+", "-"]),
        ("t.txt", "a/x b/y\nb/z\n", {"slash": "output"}, [["x", "y"], ["z"]]),
        ("t.csv", "id,symb,type\n1,a,ok\n2,b,\n1,b,ok\n", {}, ["ok", None]),
        ("t.jsonl", '{"t": ["a", "b"]}\n{"t": ["b"]}\n', {"trace_column": "t"}, None),
        ("t.xes", XES, {}, None),
    ],
)
def test_read_opens_every_format(tmp_path, name, text, settings, answers):
    (tmp_path / name).write_text(text)
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(text.encode()))
    for path in [name, f"{name}.gz"]:
        assert mergeforest.read(tmp_path / path, **settings) == ([["a", "b"], ["b"]], answers)


def test_the_models_of_the_first_release_open():
    stored = ROOT / "tests" / "stored" / "v1"
    predicted = mergeforest.load(stored / "bmte.final.json").predict(stored / "p.test.dat")
    assert predicted.tolist() == column((stored / "bmte.predicted.csv").read_text(), "predicted")


def test_compare_gives_the_commands_table_and_a_report(tmp_path):
    flags = ["--strategies=edsm,bmte", "--nrestimators=3", "--csv"]
    (tmp_path / "alone.dat").write_bytes(TRAIN.read_bytes())
    X, y = mergeforest.read(TRAIN)
    for file, test in [(TRAIN, mergeforest.read(TEST)), (tmp_path / "alone.dat", None)]:
        expected = pd.read_csv(io.StringIO(command("compare", file, *flags)))
        report = tmp_path / "report.html"
        table = mergeforest.compare(
            X, y, test=test, strategies=["edsm", "bmte"], nrestimators=3, report=report
        )
        figures = ["strategy", "balanced_accuracy", "states"]
        assert table[figures].equals(expected[figures])
        assert "bmte" in report.read_text()


def test_compare_takes_grids_outputs_and_records():
    X, y = parity(80)
    frame = pl.DataFrame({"trace": X, "even": y})
    reading = {"trace_column": "trace", "label_column": "even"}
    table = mergeforest.compare(
        frame,
        folds=2,
        vary={"dfabound": [1, -1]},
        **reading,
        **EDSM,
        strategies=["evidence_driven"],
    )
    assert isinstance(table, pl.DataFrame)
    assert table["balanced_accuracy"][0] < 0.8 < table["balanced_accuracy"][1]
    table = mergeforest.compare(X, outputs=[counter(one) for one in X], strategies=["mealy"])
    assert table["trace_accuracy"].tolist() == [1]
    records = pd.read_csv(DATA / "sessions.csv")
    table = mergeforest.compare(records, fields="label:class,pause:exponential", folds=2)
    assert table["auc"][0] > 0.6


def test_the_command_has_its_exit_codes():
    assert command("--version").split() == ["mergeforest", mergeforest.__version__]
    assert python("-m", "mergeforest", "learn", "absent.dat").returncode == 1
    assert python("-m", "mergeforest", "learn", TRAIN, "--effort=0").returncode == 2
