"""Simulating as the samples arrive."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._signals import Array, Layout, Signals


class Stream:
    """The expected output, a sample or a block at a time. ``Volterra.stream`` makes one.

    However the input is cut, the result equals ``predict`` on the whole of it, up to rounding.
    """

    def __init__(self, model: _native.Model, layout: Layout) -> None:
        self._stream = _native.Stream(model)
        self._layout = layout

    def step(self, u: ArrayLike) -> float | Array:
        """Take one value per input. Return a float if predictions are 1-D, and otherwise one value per output."""
        y = self._stream.step([u] if isinstance(u, float) else self._layout.inputs.row(u)[0].tolist())
        return y[0] if self._layout.flat else np.array(y)

    def process(self, u: Signals) -> Signals:
        """Take the next rows of input, and return as many of output."""
        return self._layout.like(u, self._stream.process(self._layout.inputs.array(u)))

    @property
    def latency(self) -> int:
        """How many samples late the outputs come. It is above 0 if the model has a negative delay."""
        return self._stream.latency

    def reset(self) -> None:
        """Forget all past samples."""
        self._stream.reset()
