"""The Python calls that the benchmark times: `calls.py CALL FILE [MODEL]`."""

import sys
from pathlib import Path

import mergeforest


def main(call: str, file: str, model: str | None = None) -> None:
    """Makes `call` on the traces of `file`, as lists or a frame. Without a `model`, it learns."""
    if Path(file).suffix == ".csv":
        import pandas as pd

        traces, labels = pd.read_csv(file), None
    else:
        traces, labels = mergeforest.read(file)
    if model is not None:
        getattr(mergeforest.load(model), call)(traces)
    elif call == "classify":
        mergeforest.Classifier().fit(traces, labels)
    else:
        mergeforest.Detector().fit(traces)


if __name__ == "__main__":
    main(*sys.argv[1:])
