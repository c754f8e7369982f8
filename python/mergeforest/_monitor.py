"""Live events, judged as they come."""

import datetime
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._names import is_missing, name_of

Time = datetime.datetime | np.datetime64 | float


class Alert(NamedTuple):
    """The verdict on a trace at one moment: a row of the command `stream`."""

    id: str
    when: str
    anomalous: bool
    p_value: float | None
    anomaly_score: float
    position: int
    symbol: str
    reason: str


class Monitor:
    """Follows many traces at once in a fitted `Detector`. Make one with `Detector.monitor`."""

    def __init__(self, model: _native.Model, steps: bool) -> None:
        self._inner = _native.Monitor(model, steps)

    def add(
        self,
        id: Any,
        symbol: Any,
        time: Time | None = None,
        values: Mapping[str, Any] | None = None,
    ) -> list[Alert]:
        """Takes an event of the trace `id`. Gives the alarm that it raises, if any, and the alerts
        on the traces that its time shows to be overdue or over."""
        texts = [(key, "" if is_missing(it) else name_of(it)) for key, it in (values or {}).items()]
        alerts = self._inner.add(name_of(id), name_of(symbol), _seconds(time), texts)
        return [Alert(*alert) for alert in alerts]

    def finish(self) -> list[Alert]:
        """After the last event, the alerts on the traces whose ends have not been reported."""
        return [Alert(*alert) for alert in self._inner.finish()]


def _seconds(time: Time | None) -> float | None:
    """A time without a zone is taken to be in UTC, as it is in a file."""
    if time is None or is_missing(time):
        return None
    if isinstance(time, np.datetime64):
        return float((time - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    if isinstance(time, datetime.datetime):
        return time.replace(tzinfo=time.tzinfo or datetime.timezone.utc).timestamp()
    return float(time)
