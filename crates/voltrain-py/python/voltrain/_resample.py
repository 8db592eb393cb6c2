"""Changing the sample rate."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _complex, _native
from ._signals import Array, Signals, as_array, is_pandas, real_channels, seconds_of


def _seconds(times: ArrayLike) -> Array:
    stamps = np.asanyarray(times)
    if stamps.dtype.kind in "mM" and stamps.size:
        stamps = (stamps - np.nanmin(stamps)) / np.timedelta64(1, "s")
    return np.ascontiguousarray(as_array(stamps, "times")).ravel()


def resample(signals: Signals, rate: float, *, sample_rate: float | None = None, times: ArrayLike | None = None) -> Any:
    """``signals`` at ``rate`` hertz, from the time of the first row to that of the last.

    What the new rate cannot hold is filtered out first. Short gaps and NaN are bridged, and long ones are NaN in the
    result. A pandas object comes back on an even index of the same kind.

    Parameters
    ----------
    signals : Samples, or samples × channels.
    sample_rate : The samples per second that they have now.
    times : Or the time of each row in seconds or as NumPy dates, however uneven. By default, that of a pandas index.
    """
    if sample_rate is not None and times is not None:
        raise ValueError("sample_rate and times both say when the rows were sampled; leave one out")
    seconds = seconds_of(signals) if times is None else _seconds(times)
    clock = seconds if sample_rate is None else float(sample_rate)
    if clock is None:
        raise ValueError("the signals have no index of times; give their sample_rate, or the times of their rows")
    plain = signals.to_numpy() if is_pandas(signals) and _complex.is_complex(signals) else signals
    values: Any = _native.resample(as_array(real_channels(plain), "signals"), clock, rate)
    if _complex.is_complex(plain):
        values = _complex.joined(values)
    if np.ndim(signals) == 1:
        values = values[:, 0]
    if not is_pandas(signals):
        return values
    pandas = sys.modules["pandas"]
    steps = np.arange(len(values)) / rate
    if signals.index.dtype.kind in "mM":
        index = (signals.index.min() + pandas.to_timedelta(steps, unit="s")).rename(signals.index.name)
    else:
        index = pandas.Index(steps + (0 if isinstance(clock, float) else np.nanmin(clock)), name="time")
    if signals.ndim == 1:
        return pandas.Series(values, index=index, name=signals.name)
    return pandas.DataFrame(values, index=index, columns=signals.columns)
