"""Learns ensembles of automata from traces, in the manner of scikit-learn.

`Classifier` labels traces, `Detector` finds the anomalous ones, and `Transducer` learns the output
that each input gets. `read` opens a file of traces and `load` a model. `compare` scores several
strategies side by side, and `diff` finds what changed between two logs or models.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from ._native import VERSION as __version__

if TYPE_CHECKING:
    from ._automaton import Automaton, State, Transition
    from ._classifier import Classifier
    from ._compare import compare
    from ._data import Traces, read
    from ._detector import Detector
    from ._diff import diff
    from ._load import load
    from ._monitor import Alert, Monitor
    from ._notes import DataWarning
    from ._transducer import Transducer

__all__ = [
    "Alert",
    "Automaton",
    "Classifier",
    "DataWarning",
    "Detector",
    "Monitor",
    "State",
    "Traces",
    "Transducer",
    "Transition",
    "__version__",
    "compare",
    "diff",
    "load",
    "read",
]

# Names are imported on first use, so that the command starts without loading NumPy.
_MODULES = {
    "Alert": "_monitor",
    "Automaton": "_automaton",
    "Classifier": "_classifier",
    "DataWarning": "_notes",
    "Detector": "_detector",
    "Monitor": "_monitor",
    "State": "_automaton",
    "Traces": "_data",
    "Transducer": "_transducer",
    "Transition": "_automaton",
    "compare": "_compare",
    "diff": "_diff",
    "load": "_load",
    "read": "_data",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_MODULES[name]}", __name__), name)

    def __dir__():
        return __all__
