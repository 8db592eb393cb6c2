"""What simulating, judging and inspecting a model return."""

from __future__ import annotations

import html
import json
from os import PathLike
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._signals import Array, Signals


def attributes(text: str) -> Any:
    """JSON whose objects are read by attribute."""
    return json.loads(text, object_hook=lambda fields: SimpleNamespace(**fields))


class Simulation(NamedTuple):
    """The response to an input, simulated or predicted. Both standard deviations are None for a model without bands."""

    #: The expected output.
    mean: Signals
    #: The standard deviation of a new measurement.
    sd: Signals
    #: The standard deviation of the noise-free output.
    model_sd: Signals


class FrequencyResponse(NamedTuple):
    """The Fourier transform H of the first kernel."""

    #: The magnitude of H, in units of the output per unit of the input.
    gain: Array
    #: The argument of H in radians.
    phase: Array
    #: The root-mean-square distance of H from its mean, or None for a model without bands.
    sd: Array | None


class Linearization(NamedTuple):
    """``x[n+1] = A x[n] + B (u[n] - input)`` and ``y[n] = output + C x[n] + D (u[n] - input)``.

    The first five fields are the arguments of python-control's ``ss``.
    """

    A: Array
    B: Array
    C: Array
    D: Array
    #: The seconds between samples, or 1 if the model has no sample rate.
    dt: float
    #: The level of each input.
    input: Array
    #: The level of each output.
    output: Array
    #: How many samples late its outputs come, as those of a stream do.
    latency: int
    #: Whether the model stands still at these levels. If not, it also drifts, which the matrices leave out.
    at_rest: bool
    #: Reasons not to design a controller on it. Each is also raised as a ``FitWarning``.
    warnings: list[str]


class Validation:
    """How a model does on measured data. It prints as a table with the findings.

    Each score is a float if predictions are 1-D, and otherwise an array with one value per output. It is NaN where
    it does not exist, as ``nll`` for a model without bands.
    """

    def __init__(self, document: str, text: str, flat: bool) -> None:
        self._document = document
        self._text = text
        self._flat = flat
        #: Per output: every score, the ``linear`` model's, ``findings``, ``calibration`` and the residual tests.
        self.outputs: list[SimpleNamespace] = attributes(document).outputs

    def _score(self, name: str) -> float | Array:
        scores = np.array([getattr(output, name) for output in self.outputs], dtype=np.float64)
        return float(scores[0]) if self._flat else scores

    @property
    def rmse(self) -> float | Array:
        """The root-mean-square error."""
        return self._score("rmse")

    @property
    def fit_percent(self) -> float | Array:
        """100 for a perfect model, and 0 for one that is no better than the mean."""
        return self._score("fit_percent")

    @property
    def nll(self) -> float | Array:
        """The mean Gaussian negative log-likelihood of a sample."""
        return self._score("nll")

    @property
    def coverage95(self) -> float | Array:
        """The share of the samples inside the 95% band."""
        return self._score("coverage95")

    def to_dict(self) -> dict[str, Any]:
        """Everything, as ``voltrain validate --json`` prints it."""
        return dict(json.loads(self._document))

    def __repr__(self) -> str:
        return self._text


class Report:
    """A self-contained HTML page about a model. A notebook shows it inline."""

    def __init__(self, page: str, validation: Validation) -> None:
        #: The whole document.
        self.html = page
        #: The numbers in it.
        self.validation = validation

    def save(self, path: str | PathLike[str]) -> None:
        """Write the page to a file."""
        _native.write_text(path, self.html)

    def _repr_html_(self) -> str:
        # A frame keeps the page's style sheet and the notebook's apart.
        style = "width: 100%; height: 800px; border: 0"
        return f'<iframe title="Model report" sandbox style="{style}" srcdoc="{html.escape(self.html)}"></iframe>'

    def __repr__(self) -> str:
        return repr(self.validation)
