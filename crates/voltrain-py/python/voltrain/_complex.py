"""Complex signals as two real channels each, named as the command line names them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_ENDS = ("_re", "_im")


def is_complex(data: Any) -> bool:
    """Whether an array, a list or a pandas object has a complex column."""
    if hasattr(data, "columns"):
        return any(getattr(dtype, "kind", None) == "c" for dtype in data.dtypes)
    if hasattr(data, "dtype"):
        return getattr(data.dtype, "kind", None) == "c"
    return bool(np.iscomplexobj(data))


def channel_names(names: Sequence[Any]) -> list[str]:
    return [f"{name}{end}" for name in names for end in _ENDS]


def signal_names(channels: Sequence[str]) -> list[str] | None:
    """The names of the complex signals, if these channels are all their parts."""
    names = [channel[: -len(_ENDS[0])] for channel in channels[::2]]
    return names if channel_names(names) == list(channels) else None


def split_array(data: Any) -> Any:
    """Samples × channels. A sample with a part that is NaN is missing whole."""
    values = np.ma.filled(np.asanyarray(data).astype(np.complex128), np.nan)
    values = np.where(np.isnan(values), complex(np.nan, np.nan), values)
    return np.ascontiguousarray(values.reshape(-1, 1) if values.ndim < 2 else values).view(np.float64)


def split_frame(data: Any) -> Any:
    """A data frame in which real columns stay as they are. Labels that are not strings become positions."""
    frame = data.to_frame() if data.ndim == 1 else data
    columns: dict[Any, Any] = {}
    for label, column in frame.items():
        names = channel_names([label]) if is_complex(column) else [label]
        for name, values in zip(names, split_array(column.to_numpy()).T if is_complex(column) else [column]):
            columns[name if isinstance(label, str) else len(columns)] = values
    return type(frame)(columns, index=frame.index)


def joined(channels: NDArray[np.float64]) -> NDArray[Any]:
    """Complex values from a last axis of real and imaginary parts in turn."""
    return np.ascontiguousarray(channels).view(np.complex128)
