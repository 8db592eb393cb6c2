"""The data files that the command line reads."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from types import SimpleNamespace

from . import _native
from ._errors import DataWarning, warn
from ._results import attributes
from ._signals import Array, Signals, as_array, real_channels


class Table:
    """The signals of a data file, by name. ``read`` makes one, and ``dict(table)`` suits ``pandas.DataFrame``.

    ``table["pump"]`` is 1-D, unless it names a matrix. ``table[["pump", "valve"]]`` is samples × channels. Names are
    matched as on the command line, so ``"2"`` is the second column. A missing value is NaN, and a cell that cannot be
    read is a ValueError that gives its line.
    """

    def __init__(self, table: _native.Table) -> None:
        self._table = table
        #: The unit of each signal, or None where the file gives none.
        self.units: dict[str, str | None] = dict(table.signals)
        #: Samples per second, if the format states it, as WAV does, or a time column shows it.
        self.sample_rate: float | None = table.sample_rate

    def __getitem__(self, names: str | Sequence[str]) -> Array:
        channels, values = self._table.take([names] if isinstance(names, str) else names)
        return values if isinstance(names, str) and channels == 1 else values.reshape(channels, -1).T

    def keys(self) -> list[str]:
        """The names of the signals, in the file's order."""
        return list(self.units)

    def __iter__(self) -> Iterator[str]:
        return iter(self.units)

    def __len__(self) -> int:
        return len(self.units)

    def describe(self) -> list[SimpleNamespace]:
        """Every column of the file in figures, signal or not, as ``voltrain inspect --json`` gives them."""
        return list(attributes(self._table.summaries()))

    def __repr__(self) -> str:
        return f"<voltrain.Table of {self.keys()}>"


def read(
    path: str | os.PathLike[str],
    *,
    rows: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header_row: int | None = None,
    no_header: bool = False,
    data_row: int | None = None,
    blank_rows: str | None = None,
    encoding: str | None = None,
    channels_in: str | None = None,
    max_values: int | None = None,
) -> Table:
    """Read delimited text, LabVIEW, MATLAB, NumPy or WAV data. What was skipped is reported as a DataWarning.

    The layout is worked out from the file. Where it is ambiguous, the error names a flag of the command line, such as
    ``--header-row``; pass the keyword of the same name.

    Parameters
    ----------
    rows : "A:B" keeps rows A up to but not including B, counted from 0. Either end may be left out.
    delimiter : "comma", "semicolon", "tab", "space", "pipe", or the character itself.
    decimal : "point" or "comma", or the character itself.
    header_row : The line with the column names, counted from 1.
    no_header : No line has column names.
    data_row : The line of the first sample, counted from 1.
    blank_rows : An empty row among the data is only spacing ("skip") or a lost sample ("missing").
    encoding : The encoding of text that is not Unicode, such as "windows-1252".
    channels_in : Whether the channels of a matrix lie in "columns" or "rows".
    max_values : Refuse a file with more values than this.
    """
    options: dict[str, object] = {
        "rows": rows,
        "delimiter": delimiter,
        "decimal": decimal,
        "header_row": header_row,
        "data_row": data_row,
        "blank_rows": blank_rows,
        "encoding": encoding,
        "channels_in": channels_in,
        "max_values": max_values,
    }
    table = _native.Table(path, no_header, options)
    warn((f"{os.fspath(path)}: {note}" for note in table.notes), DataWarning)
    return Table(table)


def write_wav(path: str | os.PathLike[str], signals: Signals, sample_rate: float) -> None:
    """Write samples, or samples × channels, as a WAV file of 32-bit floats, unscaled and unclipped."""
    if not 1 <= sample_rate < 2**32 or sample_rate != int(sample_rate):
        raise ValueError(f"sample_rate is {sample_rate}; a WAV file needs a whole number of hertz above 0")
    _native.write_wav(path, as_array(real_channels(signals), "signals"), int(sample_rate))
