"""What callers pass, as float64 arrays; and results in the form that was passed. pandas is never imported here."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence, Sized
from typing import Any, NamedTuple, Optional

import numpy as np
from numpy.typing import NDArray

from . import _complex, _native

Array = NDArray[np.float64]
#: Samples or samples × channels, as an array, a list or a pandas object; or a list of these, one per experiment.
Signals = Any

_FLOAT = np.dtype(np.float64)


def is_pandas(data: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, (pandas.Series, pandas.DataFrame))


def is_several(data: object) -> bool:
    """Whether this is a list of experiments. Plain lists of equal length are the rows of one."""
    if not isinstance(data, (list, tuple)) or not data:
        return False
    first = data[0]
    if not isinstance(first, (list, tuple)):
        return getattr(first, "ndim", 0) > 0
    return np.ndim(first[:1]) > 1 or any(isinstance(item, Sized) and len(item) != len(first) for item in data)


def as_array(data: Any, what: str) -> Array:
    """Copies only what is not already float64. Masked and missing values become NaN."""
    if type(data) is np.ndarray and data.dtype is _FLOAT and data.flags.aligned:
        return data
    if data is None:
        raise ValueError(f"{what} is None; it must hold real numbers")
    if hasattr(type(data), "toarray"):
        raise ValueError(f"{what} is a sparse matrix; pass {what}.toarray()")
    pandas = is_pandas(data)
    if not pandas:
        data = np.asanyarray(data)
    dtypes = list(data.dtypes) if pandas and data.ndim == 2 else [data.dtype]
    for dtype in dtypes:
        if dtype.kind not in "biufO":
            raise ValueError(f"{what} holds {dtype}; it must hold real numbers")
    try:
        if pandas and any(not isinstance(dtype, np.dtype) or dtype.kind == "O" for dtype in dtypes):
            data = data.to_numpy(dtype=object, na_value=np.nan)
        elif isinstance(data, np.ma.MaskedArray):
            data = np.ma.filled(data.astype(_FLOAT), np.nan)
        return np.require(data, _FLOAT, ["ALIGNED", "ENSUREARRAY"])
    except (TypeError, ValueError) as error:
        raise ValueError(f"{what} must hold real numbers: {error}") from None


def real_channels(data: Any) -> Any:
    """The same, with two real channels for each complex one."""
    if not _complex.is_complex(data):
        return data
    return _complex.split_frame(data) if is_pandas(data) else _complex.split_array(data)


def names_of(data: Any) -> list[str] | None:
    """The labels of a pandas object, if all are strings."""
    if not is_pandas(data):
        return None
    labels = [data.name] if data.ndim == 1 else list(data.columns)
    return labels if all(isinstance(label, str) for label in labels) else None


def times_of(data: Any) -> Array | None:
    """The time of each row, if a pandas index of dates or numbers gives it. It shows where rows were lost."""
    if not is_pandas(data) or len(data) < 2 or isinstance(data.index, sys.modules["pandas"].RangeIndex):
        return None
    index = data.index.to_timestamp() if hasattr(data.index, "to_timestamp") else data.index
    if index.dtype.kind in "mM":
        index = (index - index.min()).total_seconds()
    if index.dtype.kind not in "iuf":
        return None
    times: Array = np.ascontiguousarray(index.to_numpy(dtype=_FLOAT, na_value=np.nan))
    if np.mean(np.diff(times) < 0) > 0.25:
        raise ValueError("the rows are not in the order of their index; they must be a time series, so call sort_index")
    return times


def seconds_of(data: Any) -> Array | None:
    """The time of each row in seconds, if a pandas index holds dates, is named as a time, or has unnamed floats."""
    if not is_pandas(data) or len(data) < 2:
        return None
    index = data.index
    if index.dtype.kind not in "iuf":
        return times_of(data)
    unnamed = 1.0 if index.dtype.kind == "f" else None
    unit = _native.seconds_in_column(index.name) if isinstance(index.name, str) else unnamed
    return None if unit is None else unit * index.to_numpy(dtype=_FLOAT, na_value=np.nan)


def rate_of(data: Any) -> float | None:
    """The sample rate in hertz that a pandas index shows."""
    seconds = seconds_of(data)
    return None if seconds is None else _native.sample_rate(seconds)


class Side(NamedTuple):
    """The inputs or the outputs of a model."""

    #: ``u`` or ``y``.
    symbol: str
    #: Absent if the signals had none, so that only their positions count.
    names: list[str] | None

    @classmethod
    def of(cls, symbol: str, data: Any) -> Side:
        """With the names that ``data`` has, or those of its real and imaginary parts."""
        channels = real_channels(data)
        names = names_of(channels)
        if names is None and channels is not data and not is_pandas(data):
            names = _complex.channel_names([f"{symbol}{k + 1}" for k in range(channels.shape[1] // 2)])
        return cls(symbol, names)

    def continuing(self, names: list[str]) -> Side:
        """The side of a fit that starts from a model with these names."""
        side = Side(self.symbol, names)
        return self if side.goes_by_position(self.names or []) else side

    def goes_by_position(self, labels: list[str]) -> bool:
        """Whether the names are those that unnamed signals get, such as u1, and no label is of that kind."""
        names = _complex.signal_names(self.names or []) or self.names
        numbered = names == [f"{self.symbol}{k + 1}" for k in range(len(names or []))]
        return numbered and not any(re.fullmatch(rf"{self.symbol}\d+", label) for label in labels)

    def array(self, data: Any) -> Array:
        """Named columns are found by name."""
        if type(data) is not np.ndarray or data.dtype is not _FLOAT:
            data = real_channels(data)
        if type(data) is not np.ndarray and self.names and (found := names_of(data)) and found != self.names:
            if set(self.names) <= set(found) and data.ndim == 2:
                data = data[self.names]
            elif not self.goes_by_position(found):
                raise ValueError(
                    f"{self.symbol} has the columns {found} but the model needs {self.names}; "
                    "rename them, or pass an array to go by position"
                )
        return as_array(data, self.symbol)

    def row(self, sample: Any, what: str | None = None) -> Array:
        """One sample as 1 × channels. A row of a data frame is read by name."""
        if is_pandas(sample):
            return self.array(sample.to_frame().T if sample.ndim == 1 else sample).reshape(1, -1)
        return as_array(real_channels(sample), what or self.symbol).reshape(1, -1)


Experiment = tuple[Array, Array, Optional[Array]]


def split(u: Signals, y: Signals) -> tuple[Sequence[Any], Sequence[Any]]:
    """The inputs and the outputs of each experiment."""
    if not is_several(u) and not is_several(y):
        return [u], [y]
    counts = [len(data) if is_several(data) else 1 for data in (u, y)]
    if counts[0] != counts[1]:
        raise ValueError(
            f"u holds {counts[0]} experiments and y {counts[1]}; a list of arrays is a list of experiments, "
            "so join the channels of one experiment with numpy.column_stack"
        )
    return u if is_several(u) else [u], y if is_several(y) else [y]


class Layout(NamedTuple):
    """How the signals of a fitted model look in Python."""

    inputs: Side
    outputs: Side
    output_names: list[str]
    #: Whether results have no axis for the outputs, because there is one and it came without.
    flat: bool
    #: Whether the outputs came as complex signals, and if so whether as one without an axis.
    complex: bool = False
    complex_flat: bool = False
    #: Whether a pandas index is believed about the sample rate. It is not if the fit was told otherwise.
    timed: bool = True

    def checked(self, model: _native.Model, u: Any) -> Array:
        """The inputs of one experiment, unless their index shows another sample rate than the model's."""
        if type(u) is not np.ndarray and self.timed and model.sample_rate and (rate := rate_of(u)):
            model.check_sample_rate(rate)
        return self.inputs.array(u)

    def experiments(self, model: _native.Model, u: Signals, y: Signals) -> list[Experiment]:
        return [(self.checked(model, u), self.outputs.array(y), times_of(u)) for u, y in zip(*split(u, y))]

    def shaped(self, values: Array) -> Array:
        """``values`` ends in an axis for the outputs."""
        return values[..., 0] if self.flat else values

    def like(self, u: Any, values: Array, deviations: bool = False) -> Any:
        """Samples × outputs as an array, or on the index of ``u`` if that is a pandas object.

        The deviation of a complex output is its root-mean-square distance from its mean.
        """
        names, flat = self.output_names, self.flat
        # A model from a file knows only its names, and answers a complex input with complex outputs.
        if self.complex or (not flat and _complex.signal_names(names) and _complex.is_complex(u)):
            values = np.hypot(values[:, ::2], values[:, 1::2]) if deviations else _complex.joined(values)
            names = _complex.signal_names(names) or names[::2]
            flat = self.complex_flat if self.complex else len(names) == 1
        if type(u) is np.ndarray or not is_pandas(u):
            return values[:, 0] if flat else values
        pandas = sys.modules["pandas"]
        if flat:
            return pandas.Series(values[:, 0], index=u.index, name=names[0], copy=False)
        return pandas.DataFrame(values, index=u.index, columns=names, copy=False)
