"""Keywords, made from the library's table of settings."""

import inspect
import numbers
import os
import sys
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._names import name_of
from ._notes import tell

_SECTIONS = ("Learner", "Reading traces", "Merging", "Statistical tests", "Online learners")
# The rest of the section "Run" is about the command line's files, and these about its feeds.
_OF_RUN = ("format", "threads", "timelimit")
_OF_FEEDS = ("end_symbol", "idle_events")
_LAYOUT = ("pattern", "header", "divider", "session_gap", "time_window")

HELP = {
    key: text
    for section, key, text in _native.setting_keys()
    if (section in _SECTIONS or key in _OF_RUN) and key not in _OF_FEEDS
}
READING = [key for section, key, _ in _native.setting_keys() if section == "Reading traces"]
DEFAULTS = _native.Settings().values()
SEED = int(DEFAULTS["seed"])


def text(value: Any) -> str:
    """A keyword's value as it would stand in an ini file."""
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    if isinstance(value, Mapping):
        return ",".join(f"{column}:{kind}" for column, kind in value.items())
    if isinstance(value, list | tuple):
        return ",".join(map(text, value))
    return name_of(value)


def check_keywords(caller: str, keywords: Mapping[str, Any]) -> None:
    for key in keywords:
        if key not in HELP:
            from difflib import get_close_matches

            hint = "".join(f"; did you mean {near!r}?" for near in get_close_matches(key, HELP, 1))
            raise TypeError(f"{caller}() got an unexpected keyword argument {key!r}{hint}")


def changed(settings: _native.Settings, ini: Any = None, **keywords: Any) -> _native.Settings:
    """`settings` under an ini file, and then under the keywords that are not None."""
    given = {key: text(value) for key, value in keywords.items() if value is not None}
    if keywords.get("rejecting_label") is not None:
        given["rejecting_label"] = name_of(keywords["rejecting_label"])
    settings, remarks = settings.changed(given, ini)
    tell(remarks)
    return settings


def without_layout(settings: _native.Settings, **keywords: Any) -> _native.Settings:
    """`settings` without those that say where a file has its traces, and then under `keywords`."""
    layout = [key for key in READING if key.endswith("_column") or key in _LAYOUT]
    return changed(settings, **({key: DEFAULTS[key] for key in layout} | keywords))


def weighs_classes(settings: _native.Settings) -> bool:
    """Whether `class_weight` has any effect on the strategy of `settings`."""
    return settings.strategy() in (None, "forest", "tables", "weighted")


def names_class_weight(ini: Any) -> bool:
    """Whether the file `ini` sets the command line's `class_weight`, which is not Python's."""
    unweighted = changed(_native.Settings(), class_weight="none")
    return changed(unweighted, ini).values()["class_weight"] != "none"


def resolve(
    keywords: Mapping[str, Any], ini: Any, random_state: Any, n_jobs: Any
) -> _native.Settings:
    """The settings to learn with."""
    given = {key: value for key, value in keywords.items() if value is not None}
    if not (isinstance(random_state, numbers.Integral) and random_state == SEED):
        if "seed" in given:
            raise ValueError("seed and random_state are both set; keep one")
        given["seed"] = _seed(random_state)
    if n_jobs is not None:
        if "threads" in given:
            raise ValueError("threads and n_jobs are both set; keep one")
        given["threads"] = threads(n_jobs)
    return changed(changed(_native.Settings(), threads=threads(None)), ini, **given)


def _seed(random_state: Any) -> int:
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if random_state is None:
        return int(np.random.randint(2**31 - 1))
    raise ValueError(
        f"random_state must be an integer, a RandomState, a Generator or None, not {random_state!r}"
    )


def threads(n_jobs: Any) -> int:
    """None is 1, unless a `joblib.parallel_config` says otherwise. -1 is all cores."""
    if n_jobs is None:
        joblib = sys.modules.get("joblib")
        return 1 if joblib is None else int(joblib.effective_n_jobs(None))
    if not isinstance(n_jobs, numbers.Integral) or n_jobs == 0:
        raise ValueError(f"n_jobs must be None or an integer other than 0, not {n_jobs!r}")
    count = int(n_jobs)
    if count == -1:
        return 0
    return count if count > 0 else max(1, (os.cpu_count() or 1) + 1 + count)


def with_keywords(signature: inspect.Signature) -> inspect.Signature:
    """`signature` with every setting in place of its `**settings`."""
    own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    keywords = [
        inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=None) for key in HELP
    ]
    return signature.replace(parameters=own + keywords)


def documentation() -> str:
    """The settings as entries of a docstring."""
    entries = []
    for key, meaning in HELP.items():
        default = f" None stands for {DEFAULTS[key]}." if DEFAULTS[key] else ""
        if key == "class_weight":
            default = " None stands for none."
        if key in ("seed", "threads"):
            default = f" An alternative to {'random_state' if key == 'seed' else 'n_jobs'}."
        entries.append(
            f"{key} : optional\n"
            + textwrap.indent(textwrap.fill(f"{meaning}.{default}", 88), "    ")
        )
    return "\n".join(entries)
