"""What any fitted model can do: simulate, be judged, and be written out."""

from __future__ import annotations

import copy
import sys
from collections.abc import Iterable, Sequence
from os import PathLike
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import ExtrapolationWarning, NotFittedError, warn
from ._results import Report, Simulation, Validation, attributes
from ._signals import Array, Layout, Side, Signals, is_several, split
from ._stream import Stream

if TYPE_CHECKING:
    from typing_extensions import Self


def _not_fitted() -> NotFittedError:
    message = "this Volterra is not fitted yet; call fit, or open a model file with voltrain.load"
    if "sklearn.exceptions" not in sys.modules:
        return NotFittedError(message)
    from . import _sklearn

    return _sklearn.NotFittedError(message)


def _listed(runs: Iterable[Simulation]) -> Simulation:
    """One result with a list in each field, from one for each experiment."""
    return Simulation(*(None if part[0] is None else list(part) for part in zip(*runs)))


class Fitted:
    """The part of ``Volterra`` that holds a model. The model is immutable, so copies of an estimator share it."""

    n_jobs: int | None
    _state: tuple[_native.Model, Layout] | None = None

    def _adopt(self, model: _native.Model, flat: bool, **form: bool) -> None:
        inputs = Side("u", model.input_names)
        outputs = Side("y", model.output_names)
        self._state = model, Layout(inputs, outputs, model.output_names, flat, **form)

    def _with(self, model: _native.Model) -> Self:
        """A copy of this estimator with another model of the same signals."""
        other = copy.copy(self)
        other._state = model, self._layout
        return other

    def _fitted(self) -> tuple[_native.Model, Layout]:
        if self._state is None:
            raise _not_fitted()
        return self._state

    @property
    def _model(self) -> _native.Model:
        return self._fitted()[0]

    @property
    def _layout(self) -> Layout:
        return self._fitted()[1]

    def _require_bands(self) -> None:
        if not self._model.has_bands:
            raise ValueError(
                "this model has no posterior, so it has no standard deviations; fit it with method auto, map or bamvals"
            )

    @property
    def input_names_(self) -> list[str]:
        """The names of the inputs; ``u1``, ``u2``, … if they had none."""
        return self._model.input_names

    @property
    def output_names_(self) -> list[str]:
        """The names of the outputs; ``y1``, ``y2``, … if they had none."""
        return self._model.output_names

    @property
    def n_features_in_(self) -> int:
        """The number of inputs."""
        return len(self._model.input_names)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        """The names of the inputs. As in scikit-learn, it exists only if they had names."""
        if self._layout.inputs.names is None:
            raise AttributeError("the inputs had no names, so there is no feature_names_in_")
        return np.array(self._layout.inputs.names, dtype=object)

    @property
    def has_bands_(self) -> bool:
        """Whether the model has a posterior, and so standard deviations."""
        return self._model.has_bands

    @property
    def warm_up_(self) -> int:
        """The number of rows at the start of a record in which the unknown time before it still shows."""
        return self._model.warm_up

    @property
    def sample_rate_(self) -> float | None:
        """The samples per second of the training data, if that is known."""
        return self._model.sample_rate

    @property
    def summary_(self) -> SimpleNamespace:
        """What the fit chose and found: ``members``, ``inputs``, ``outputs``, ``warnings`` and more."""
        summary: SimpleNamespace = attributes(self._model.summary())
        return summary

    def describe(self) -> str:
        """What the fit chose and found, in the words of the command line."""
        return str(self._model)

    def predict(self, u: Signals, return_std: bool = False, *, initial_outputs: Signals | None = None) -> Any:
        """Simulate the response to ``u``, as if its first row had always been held.

        Returns the expected output, or with ``return_std`` that and the standard deviation of a new measurement.
        Each is 1-D if ``y`` was in the fit, a pandas object if ``u`` is, and a list for a list of experiments.

        ``initial_outputs``, such as ``y[:50]``, are the outputs measured in the first rows. They set the state of
        state-space members.
        """
        if return_std:
            self._require_bands()
            return self._simulate(u, initial_outputs, True)[:2]
        if initial_outputs is not None:
            return self._simulate(u, initial_outputs, False).mean
        model, layout = self._state or self._fitted()
        if type(u) is not np.ndarray and is_several(u):
            return [self.predict(one) for one in u]
        mean, warnings = model.predict(layout.checked(model, u), self.n_jobs)
        if warnings:
            warn(warnings, ExtrapolationWarning)
        return layout.like(u, mean)

    def simulate(self, u: Signals, *, initial_outputs: Signals | None = None) -> Simulation:
        """Like ``predict``, with the standard deviations of both a new measurement and the noise-free output."""
        return self._simulate(u, initial_outputs, True)

    def _simulate(self, u: Signals, first: Signals | None, with_bands: bool) -> Simulation:
        model, layout = self._fitted()
        if is_several(u):
            pairs = zip(u, [None] * len(u) if first is None else split(u, first)[1])
            return _listed(self._simulate(one, its_first, with_bands) for one, its_first in pairs)
        outputs = None if first is None else layout.outputs.array(first)
        return self._shaped(u, *model.simulate(layout.checked(model, u), outputs, with_bands, self.n_jobs))

    def _shaped(self, u: Signals, results: list[Array], warnings: list[str]) -> Simulation:
        warn(warnings, ExtrapolationWarning)
        bands = [self._layout.like(u, result, deviations=True) for result in results[1:]]
        return Simulation(self._layout.like(u, results[0]), *(bands or [None, None]))

    def predict_ahead(self, u: Signals, y: Signals, horizon: int) -> Simulation:
        """Predict each row n from ``u``, and from the measured ``y`` through row n - ``horizon``.

        NaN in ``y`` is passed over, and after a gap in a pandas index it starts anew. The result has the ``mean``,
        ``sd`` and ``model_sd`` of ``simulate``.
        """
        model, layout = self._fitted()
        if is_several(u):
            return _listed(self.predict_ahead(one, its_y, horizon) for one, its_y in zip(*split(u, y)))
        return self._shaped(u, *model.predict_ahead(layout.experiments(model, u, y)[0], horizon, self.n_jobs))

    def draw(self, seed: int = 0) -> Self:
        """One system that could have made the data, as a new estimator without bands."""
        return self._with(self._model.draw(seed, self.n_jobs))

    def sample_y(self, u: Signals, n_samples: int = 1, seed: int = 0) -> Array:
        """The noise-free responses of ``draw(seed)``, ``draw(seed + 1)``, … to one record, along a last axis."""
        model, layout = self._fitted()
        if n_samples < 1 or is_several(u):
            raise ValueError("sample_y takes one experiment, and n_samples of at least 1")
        inputs = layout.checked(model, u)
        draws = [model.draw(seed + k, self.n_jobs).predict(inputs, self.n_jobs) for k in range(n_samples)]
        warn(draws[0][1], ExtrapolationWarning)
        return np.stack([layout.like(u, response) for response, _ in draws], axis=-1)

    def linear(self) -> Self | None:
        """The linear model that the fit compared itself with, as a new estimator without bands, if there is one."""
        linear = self._model.linear()
        return None if linear is None else self._with(linear)

    def stream(self) -> Stream:
        """A simulator that keeps its history between calls, takes measurements and forecasts."""
        return Stream(*self._fitted())

    def validate(
        self, u: Signals, y: Signals, *, skip: int | None = None, initial_rows: int = 0, horizon: int | None = None
    ) -> Validation:
        """Simulate from ``u`` alone and compare with ``y``: errors, band coverage and residual tests.

        The first ``skip`` rows of each experiment are not scored, by default ``warm_up_``. Nor are NaN outputs.
        The outputs in the first ``initial_rows`` set the state of state-space members, which then need no warm-up.
        With a ``horizon``, the scores are those of ``predict_ahead``, which reads ``y``.
        """
        model, layout = self._fitted()
        experiments = layout.experiments(model, u, y)
        return Validation(*model.validate(experiments, skip, initial_rows, horizon, self.n_jobs), layout.flat)

    def score(self, u: Signals, y: Signals, *, skip: int = 0, initial_rows: int = 0) -> float:
        """R², averaged over the outputs that were measured.

        As in scikit-learn every row counts, so that models of different memory are compared on the same rows.
        ``skip`` leaves out the first rows of each experiment, where no model knows the past.
        """
        scores = [
            float(output.rmse == 0) if output.fit_percent is None else 1 - (1 - output.fit_percent / 100) ** 2
            for output in self.validate(u, y, skip=skip, initial_rows=initial_rows).outputs
            if output.rows
        ]
        return float(np.mean(scores))

    def report(
        self,
        u: Signals,
        y: Signals,
        *,
        skip: int | None = None,
        initial_rows: int = 0,
        horizon: int | None = None,
        sources: Sequence[str] = (),
    ) -> Report:
        """``validate`` as an HTML page, with plots, kernels and settings. ``sources`` names the data in its heading."""
        model, layout = self._fitted()
        sources = [sources] if isinstance(sources, str) else sources
        page, validation = model.report(
            layout.experiments(model, u, y), skip, initial_rows, horizon, sources, self.n_jobs
        )
        return Report(page, Validation(*validation, layout.flat))

    def save(self, path: str | PathLike[str]) -> None:
        """Write a model file, which ``voltrain.load`` and the command line open."""
        self._model.save(path)

    def to_c(self, prefix: str = _native.DEFAULT_C_PREFIX, *, float: int = 64) -> str:
        """The mean of the model as C99 source that needs no library.

        Its names start with ``prefix``, and its numbers have ``float`` bits: 32 or 64.
        """
        return self._model.to_c(prefix, float, self.n_jobs)

    def to_fmu(
        self,
        path: str | PathLike[str],
        prefix: str = _native.DEFAULT_C_PREFIX,
        *,
        float: int = 64,
        sources_only: bool = False,
    ) -> None:
        """Write the mean of the model as an FMI 2.0 co-simulation unit named ``prefix``.

        It needs a C compiler, unless it is to hold ``sources_only``.
        """
        self._model.to_fmu(path, prefix, float, sources_only, self.n_jobs)

    def to_json(self) -> str:
        """The mean of the model as JSON that a few lines in any language evaluate."""
        return self._model.to_json(self.n_jobs)
