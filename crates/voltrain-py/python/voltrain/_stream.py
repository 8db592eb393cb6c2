"""Running a model as the samples arrive: simulation, monitoring and forecasts for a controller."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._signals import Array, Layout, Signals, is_pandas


class Stream:
    """The expected output, a sample or a block at a time. ``Volterra.stream`` makes one.

    Without measurements the result equals ``predict``, up to rounding, however the input is cut. If each ``step`` is
    followed by ``measure``, it equals ``predict_ahead`` at horizon 1. A copy or a pickle goes on by itself.
    """

    def __init__(self, model: _native.Model, layout: Layout) -> None:
        self._stream = _native.Stream(model, None)
        self._model = model
        self._layout = layout

    def step(self, u: ArrayLike) -> Any:
        """Take one value per input. Return a float if predictions are 1-D, and otherwise one value per output."""
        y = self._stream.step([u] if isinstance(u, float) else self._layout.inputs.row(u)[0].tolist())
        if self._layout.flat:
            return y[0]
        return self._layout.like(np.asarray(u) if is_pandas(u) else u, np.array([y]))[0]

    def process(self, u: Signals) -> Signals:
        """Take the next rows of input, and return as many of output."""
        return self._layout.like(u, self._stream.process(self._layout.checked(self._model, u)))

    def measure(self, y: ArrayLike) -> float | Array:
        """Take what was measured of the outputs that the last step returned, with NaN for any that was not.

        Later steps and forecasts allow for it. It returns each measurement less its prediction, in standard
        deviations: while the plant is as it has lately been, 95% of them are within ±2.
        """
        scores = self._stream.measure([y] if isinstance(y, float) else self._layout.outputs.row(y)[0].tolist())
        return scores[0] if self._layout.flat else np.array(scores)

    def forecast(self, u: Signals, return_std: bool = False, *, return_jacobian: bool = False) -> Any:
        """What the next steps would return for the rows of ``u``. The stream does not change.

        ``return_std`` adds the standard deviation of a measurement, and ``return_jacobian`` then adds the derivative
        of the forecast by ``u``. That is indexed ``[row, output, row of u, input]``, without the axis for the outputs
        if predictions are 1-D, and without that for the inputs if ``u`` is. A complex signal is two channels in it.
        """
        inputs = self._layout.checked(self._model, u)
        (mean, sd), jacobian = self._stream.forecast(inputs, return_jacobian)
        results = [self._layout.like(u, mean)]
        if return_std:
            if sd is None:
                raise ValueError("this model has no posterior, so no standard deviations; fit it with method auto")
            results.append(self._layout.like(u, sd, deviations=True))
        if jacobian is not None:
            results.append(jacobian.reshape(self._layout.shaped(mean).shape + inputs.shape))
        return tuple(results) if len(results) > 1 else results[0]

    @property
    def latency(self) -> int:
        """How many samples late the outputs come. It is above 0 if the model has a negative delay."""
        return self._stream.latency

    def reset(self) -> None:
        """Forget all past samples and measurements."""
        self._stream.reset()

    def save(self) -> bytes:
        """All that it remembers, without the model. A pickle holds both."""
        return self._stream.save()

    def restore(self, saved: bytes) -> None:
        """Go on exactly as the stream of the same model that gave ``saved``."""
        self._stream.restore(saved)

    def copy(self) -> Stream:
        """A stream that goes on from here by itself."""
        other = object.__new__(type(self))
        vars(other).update(vars(self), _stream=self._stream.copy())
        return other

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Stream:
        return self.copy()
