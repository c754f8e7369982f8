"""`diff` takes sides of every kind, and gives the rows of the command."""

import json
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from conftest import DATA, counter, parity

import mergeforest


def orders(cancelled, hours):
    rows = []
    for case in range(300):
        start = pd.Timestamp("2024-01-01") + pd.Timedelta(minutes=17 * case)
        wait = pd.Timedelta(hours=hours * (1 + case % 7 / 10))
        rows.append((case, "order", start))
        rows.append((case, "cancel" if case < cancelled else "ship", start + wait))
    return pd.DataFrame(rows, columns=["case", "activity", "time"])


COLUMNS = {"id_column": "case", "symbol_column": "activity"}


def test_frames_and_files_give_the_rows_of_the_command(tmp_path):
    before, after = orders(30, 1), orders(90, 2)
    found = mergeforest.diff(before, after, report=tmp_path / "r.html", **COLUMNS)
    assert list(found.kind) == ["wait", "share"]
    share = found.iloc[1]
    assert (share.after, share.event, share.a, share.b) == (["order"], "cancel", 0.1, 0.3)
    assert (share.count_b, share.total_b, share.example_b["id"]) == (90, 300, "0")
    assert "grew: 10% → 30%" in (tmp_path / "r.html").read_text()

    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    before.to_csv(paths[0], index=False)
    after.to_csv(paths[1], index=False)
    flags = ["--json", "--id-column", "case", "--symbol-column", "activity"]
    printed = subprocess.check_output([sys.executable, "-m", "mergeforest", "diff", *paths, *flags])
    p_values = [row["p_value"] for row in json.loads(printed)["differences"]]
    assert list(found.p_value) == p_values
    assert list(mergeforest.diff(str(paths[0]), paths[1], **COLUMNS).p_value) == p_values

    in_polars = mergeforest.diff(pl.read_csv(paths[0]), pl.read_csv(paths[1]), **COLUMNS)
    assert isinstance(in_polars, pl.DataFrame) and in_polars["p_value"].to_list() == p_values


def test_equal_sides_give_an_empty_frame_and_unlike_ones_a_warning():
    same = mergeforest.diff(orders(30, 1), orders(30, 1), **COLUMNS)
    assert same.empty and "p_value" in same.columns
    with pytest.warns(mergeforest.DataWarning, match="share only 0"):
        mergeforest.diff([["a", "b"]] * 30, [["x", "y"]] * 30)


def test_an_estimator_is_compared_with_traces_and_their_outputs():
    X, _ = parity(200)
    fitted = mergeforest.Transducer(effort=0.1).fit(X, [counter(trace) for trace in X])
    changed = [[min(output, 1) for output in counter(trace)] for trace in X]
    first = mergeforest.diff(fitted, (X, changed), effort=0.1).iloc[0]
    assert (first.kind, first.after, first.event) == ("output", ["a"], "a")
    assert (first.a, first.b, first.observed) == ("2", "1", True)
    with pytest.raises(ValueError, match="both need outputs"):
        mergeforest.diff(fitted, X)


def test_a_dot_file_is_a_side_and_a_model():
    machine = mergeforest.load(DATA / "mail.dot")
    assert isinstance(machine, mergeforest.Transducer)
    assert mergeforest.diff(DATA / "mail.dot", machine).empty
