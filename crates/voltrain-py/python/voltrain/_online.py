"""Simulating and learning as the samples arrive."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._signals import Array, Layout, Side, Signals, as_array, is_pandas

if TYPE_CHECKING:
    from ._estimator import Volterra


def _row(sample: Any, side: Side) -> Array:
    """One sample as 1 × channels. A row of a data frame is read by name."""
    if is_pandas(sample) and sample.ndim == 1:
        return side.array(sample.to_frame().T)
    return as_array(sample, side.symbol).reshape(1, -1)


class Stream:
    """The expected output, a sample or a block at a time. ``Volterra.stream`` makes one.

    However the input is cut, the result equals ``predict`` on the whole of it, up to rounding.
    """

    def __init__(self, model: _native.Model, layout: Layout) -> None:
        self._stream, self._layout = _native.Stream(model), layout

    def step(self, u: ArrayLike) -> float | Array:
        """Take one value per input. Return a float if predictions are 1-D, and otherwise one value per output."""
        y = self._stream.step([u] if isinstance(u, float) else _row(u, self._layout.inputs)[0].tolist())
        return y[0] if self._layout.flat else np.array(y)

    def process(self, u: Signals) -> Signals:
        """Take the next rows of input, and return as many of output."""
        return self._layout.like(u, self._stream.process(self._layout.inputs.array(u)))

    def reset(self) -> None:
        """Forget all past samples."""
        self._stream.reset()


class Learner:
    """Learns from one continuous record as it arrives. ``Volterra.learner`` makes one.

    However the record is cut, the result equals ``partial_fit`` on the whole of it.
    """

    def __init__(self, start: Volterra, forgetting: float) -> None:
        self._start, self._learner = start, _native.Learner(start._model, forgetting)

    def step(self, u: ArrayLike, y: ArrayLike) -> None:
        """Take one value per input and one per output, which is NaN if it was not measured."""
        layout = self._start._layout
        self._learner.process(_row(u, layout.inputs), _row(y, layout.outputs), self._start.n_jobs)

    def process(self, u: Signals, y: Signals) -> None:
        """Take the next rows."""
        layout = self._start._layout
        self._learner.process(layout.inputs.array(u), layout.outputs.array(y), self._start.n_jobs)

    def new_record(self) -> None:
        """End the record: the next sample has no history."""
        self._learner.new_record(self._start.n_jobs)

    def model(self) -> Volterra:
        """A new estimator that knows all samples so far."""
        return self._start._with(self._learner.model(self._start.n_jobs))
