import random
import subprocess
import sys
from pathlib import Path

import pytest

import mergeforest

ROOT = Path(__file__).parents[2]
DATA = ROOT / "examples" / "data"
EDSM = {"heuristic_name": "evidence_driven"}


def parity(count, seed=1):
    """Traces, and whether each has an even number of `a`."""
    rng = random.Random(seed)
    traces = [rng.choices("ab", k=rng.randint(1, 9)) for _ in range(count)]
    return traces, [trace.count("a") % 2 == 0 for trace in traces]


def counter(trace):
    """The outputs of a machine that counts `a` modulo 3."""
    return [trace[: end + 1].count("a") % 3 for end in range(len(trace))]


def sessions(count, seed=1):
    rng = random.Random(seed)
    return [["open", *["read"] * rng.randint(1, 4), "close"] for _ in range(count)]


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def command(*arguments):
    """The stdout of the installed command, which must succeed."""
    done = python(Path(sys.executable).with_name("mergeforest"), *arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def classifier():
    return mergeforest.Classifier(**EDSM).fit(*parity(200))


@pytest.fixture(scope="session")
def detector():
    return mergeforest.Detector(effort=0.1).fit(sessions(300))


@pytest.fixture(scope="session")
def transducer():
    inputs, _ = parity(100)
    return mergeforest.Transducer(effort=0.1).fit(inputs, [counter(one) for one in inputs])
