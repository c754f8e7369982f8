"""Models from files."""

import os
from typing import Any

from . import _native
from ._classifier import Classifier
from ._detector import Detector
from ._estimator import learned_keywords, restored_names
from ._transducer import Transducer


def load(path: str | os.PathLike[str], **params: Any) -> Classifier | Detector | Transducer:
    """Opens a model of `save`, of the command line or of FlexFringe, or a stream's checkpoint.

    A Mealy machine in a dot file gives a `Transducer`.

    The estimator has the settings that the model was learned with, as text, and then `params`.
    Labels, symbols and outputs that were integers, floats or booleans in Python come back as such.
    Any others are text.
    """
    model = _native.Model.load(path)
    keywords: dict[str, Any] = learned_keywords(model)
    if "seed" in keywords:
        keywords["random_state"] = int(keywords.pop("seed"))
    kinds: list[type[Classifier | Detector | Transducer]] = [Classifier, Detector, Transducer]
    kind = next(kind for kind in kinds if kind._task == model.task())
    estimator = kind(**keywords | params)
    estimator._adopt((model, [], {}), restored_names(model))
    return estimator
