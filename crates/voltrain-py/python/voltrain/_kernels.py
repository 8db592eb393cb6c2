"""Looking inside a fitted model."""

from __future__ import annotations

import json
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._errors import FitWarning, warn
from ._fitted import Fitted
from ._results import FrequencyResponse, Linearization
from ._signals import Array, Signals, as_array


class Inspectable(Fitted):
    """The part of ``Volterra`` that reads kernels. Results end in an axis for the outputs, as predictions do."""

    def _levels(self, about: ArrayLike | None) -> list[float] | None:
        return None if about is None else list(self._layout.inputs.row(about, "about")[0])

    def _expansion(self, about: ArrayLike | None, bands: bool) -> _native.Expansion:
        return _native.Expansion(self._model, self._levels(about), bands, self.n_jobs)

    def _input(self, input: int | str) -> int:
        names = self._model.input_names
        if input in names:
            return names.index(str(input))
        if input in range(len(names)):
            return int(input)
        raise ValueError(f"input is {input!r}; it must be one of {names}, or a position in that list")

    @property
    def operating_point_(self) -> Array:
        """The level of each input around which the model was fitted."""
        return np.array(self._model.operating_point)

    def kernel(
        self,
        order: int,
        *,
        about: ArrayLike | None = None,
        lags: int | Sequence[int] | None = None,
        fixed: Sequence[int | tuple[int | str, int]] = (),
        diagonal: bool = False,
        return_std: bool = False,
    ) -> Any:
        """The symmetric Volterra kernel of an order, in the units of the data.

        With one input it is indexed ``[lag1, lag2, …]``, and with several ``[input1, lag1, input2, lag2, …]``.
        Lags count from 0 and include any delay. Negative ones come last, so that ``h[-1]`` is lag -1.

        Parameters
        ----------
        order : 0 is the constant, 1 the impulse response, 2 the quadratic kernel, and so on.
        about : Expand about constant inputs at these levels, such as ``operating_point_``; by default about 0.
        lags : How many lags from 0, or which. By default all that the model reaches.
        fixed : The first indices, which then have no axes. Each is ``(input, lag)``, or a lag if there is one input.
        diagonal : Only the entries whose indices are all the same.
        return_std : Return the standard deviations too, which take most of the time.
        """
        model, layout = self._fitted()
        if return_std:
            self._require_bands()
        if lags is None:
            lags = model.warm_up + 1
        if isinstance(lags, (int, Integral)):
            lags = range(int(lags))
            if model.lead and len(lags) <= _native.MAX_KERNEL_ENTRIES:
                lags = [*lags, *range(-model.lead, 0)]
        if len(lags) > _native.MAX_KERNEL_ENTRIES:
            raise ValueError(f"there are {len(lags)} lags and the limit is {_native.MAX_KERNEL_ENTRIES}")
        inputs = self.n_features_in_
        if diagonal and len(fixed):
            raise ValueError("a diagonal has no fixed indices; leave out one of diagonal and fixed")
        if inputs > 1 and not all(isinstance(tap, tuple) for tap in fixed):
            raise ValueError(f"fixed is {fixed!r}; with several inputs each index must be a tuple (input, lag)")
        taps = [(self._input(tap[0]), tap[1]) if isinstance(tap, tuple) else (0, tap) for tap in fixed]
        tables = self._expansion(about, return_std).kernel(order, lags, None if diagonal else taps)
        axis = (len(lags),) if inputs == 1 else (inputs, len(lags))
        shape = axis * (min(order, 1) if diagonal else order - len(taps))
        results = tuple(layout.shaped(table.reshape(*shape, -1)) for table in tables if table is not None)
        return results if return_std else results[0]

    def frequency_response(
        self, frequencies: ArrayLike, *, input: int | str = 0, about: ArrayLike | None = None
    ) -> FrequencyResponse:
        """The transform of the first kernel of one input, at ``frequencies`` in cycles per sample (0.5 is Nyquist).

        ``about`` is as for ``kernel``.
        """
        points = as_array(frequencies, "frequencies").ravel().tolist()
        (gain, sd), phase = self._expansion(about, True).frequency_response(self._input(input), points)
        shaped = self._layout.shaped
        return FrequencyResponse(shaped(gain), shaped(phase), None if sd is None else shaped(sd))

    def linearize(self, about: ArrayLike | None = None, *, states: int | None = None) -> Linearization:
        """A small linear state-space model for deviations from constant inputs at the levels ``about``.

        By default those are ``operating_point_``. It has at most so many ``states``, and by default the fewest that
        the model's own uncertainty can tell apart.
        """
        fields = json.loads(_native.linearize(self._model, self._levels(about), states, self.n_jobs))
        n, p, outputs = len(fields["A"]), len(fields["input"]), len(fields["output"])
        shapes = {"A": (n, n), "B": (n, p), "C": (outputs, n), "D": (outputs, p), "input": (p,), "output": (outputs,)}
        arrays = {name: np.reshape(fields[name], shape) for name, shape in shapes.items()}
        warn(fields["warnings"], FitWarning)
        return Linearization(**(fields | arrays))

    def steady_state(self, levels: Signals, return_std: bool = False) -> Any:
        """Where the outputs settle while the inputs stay at each row of ``levels``.

        The standard deviation leaves out the measurement noise.
        """
        model, layout = self._fitted()
        if return_std:
            self._require_bands()
        tables = _native.steady_state(model, np.atleast_1d(layout.inputs.array(levels)), self.n_jobs)
        results = tuple(layout.like(levels, table, k > 0) for k, table in enumerate(tables) if table is not None)
        return results if return_std else results[0]

    def order_contributions(self, u: Signals) -> Array:
        """The root mean square of each order's part of the response to ``u``, from order 0 up.

        The expansion is about ``operating_point_``.
        """
        model, layout = self._fitted()
        return layout.shaped(_native.order_contributions(model, layout.checked(model, u), self.n_jobs))
