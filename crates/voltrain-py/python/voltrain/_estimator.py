"""The estimator: its settings, fitting, learning, and the conventions of scikit-learn, which it does not need."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Sequence
from contextlib import nullcontext
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._complex import is_complex
from ._errors import FitWarning, warn
from ._kernels import Inspectable
from ._progress import progress_line
from ._signals import Side, Signals, as_array, rate_of, split, times_of

if TYPE_CHECKING:
    from typing_extensions import Self


class Volterra(Inspectable):
    """A Bayesian model of a nonlinear dynamic system.

    Rows are samples of a time series, evenly spaced. Never shuffle them: cross-validate with ``TimeSeriesSplit``.

    A search chooses every setting that is left at None. The other methods need ``order``, ``memory`` and, except
    for "mvmals", ``rank``. A setting that the method does not use is refused.

    Parameters
    ----------
    method : "auto" searches state-space models and Volterra trains, averages several and calibrates their bands.
        "statespace" and "volterra" do so with one family, as does "auto" if given a setting of that family. "map" fits
        a fixed train with the prior in every update. "mvals" is least squares without bands, "bamvals" adds one
        Bayesian update to it, and "mvmals" is least squares that finds the ranks.
    order : The highest degree of the polynomial; 1 is a linear model.
    memory : How many samples of each input the output depends on, counting the current one.
    rank : The rank of the tensor train, which sets its flexibility: one for all ``order - 1`` bonds, or one for each.
    delay : The dead time in samples: one for all inputs, or one for each. Negative if the output comes first.
    states : The number of states of a state-space model.
    branches : Its number of nonlinear branches; 0 is a linear model.
    max_rank : The highest rank that "auto" or "mvmals" may choose.
    max_cost : The most multiply-adds per sample that the mean of a searched model may take.
    laguerre : ``(pole, count)`` describes the lags by so many Laguerre functions.
    basis : Describes the lags by functions of your own, as lags × functions.
    prior : With "decay", kernels fade smoothly with the lag. With "tikhonov", all entries are alike.
    precision : λ of the prior N(0, I/λ).
    noise_variance : The variance of the measurement noise, in the output's units squared.
    core : For "map" and "bamvals": the core that gets the posterior, counted from 1. By default the largest.
    effort : How much work the search may do.
    keep_all_rows : For "auto": fit spikes, frozen stretches and idle rows too.
    sweeps : The most sweeps, each to the last core and back.
    tolerance : Stop when a sweep gains less than this share; 0 runs all the sweeps.
    truncation : For "mvmals": drop singular values below this share of the largest.
    warm_start : Continue from a fitted estimator, from a model file or, if True, from this estimator's last fit.
        Not for "auto".
    memory_limit : Refuse a fit that needs more bytes than this; by default the memory of the machine.
    sample_rate : The samples per second, by default from a pandas index of times. Data at another rate is refused.
    seed : The seed of the random starts; by default 0, so a fit always repeats.
    n_jobs : The number of threads. -1 uses every core, and -2 all but one. None is ``OMP_NUM_THREADS``, which joblib
        sets in its workers, or else every core. It does not change the result.
    verbose : Show the progress of a fit on standard error.
    """

    _estimator_type = "regressor"

    def __init__(
        self,
        *,
        method: Literal["auto", "statespace", "volterra", "map", "bamvals", "mvals", "mvmals"] = "auto",
        order: int | None = None,
        memory: int | None = None,
        rank: int | Sequence[int] | None = None,
        delay: int | Sequence[int] | None = None,
        states: int | None = None,
        branches: int | None = None,
        max_rank: int | None = None,
        max_cost: int | None = None,
        laguerre: tuple[float, int] | None = None,
        basis: ArrayLike | None = None,
        prior: Literal["decay", "tikhonov"] | None = None,
        precision: float | None = None,
        noise_variance: float | None = None,
        core: int | None = None,
        effort: Literal["quick", "normal", "thorough"] | None = None,
        keep_all_rows: bool = False,
        sweeps: int | None = None,
        tolerance: float | None = None,
        truncation: float | None = None,
        warm_start: bool | Volterra | str | PathLike[str] = False,
        memory_limit: int | None = None,
        sample_rate: float | None = None,
        seed: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.method = method
        self.order = order
        self.memory = memory
        self.rank = rank
        self.delay = delay
        self.states = states
        self.branches = branches
        self.max_rank = max_rank
        self.max_cost = max_cost
        self.laguerre = laguerre
        self.basis = basis
        self.prior = prior
        self.precision = precision
        self.noise_variance = noise_variance
        self.core = core
        self.effort = effort
        self.keep_all_rows = keep_all_rows
        self.sweeps = sweeps
        self.tolerance = tolerance
        self.truncation = truncation
        self.warm_start = warm_start
        self.memory_limit = memory_limit
        self.sample_rate = sample_rate
        self.seed = seed
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        u: Signals,
        y: Signals,
        *,
        input_names: Sequence[str] | None = None,
        output_names: Sequence[str] | None = None,
    ) -> Self:
        """Fit the model. If that fails or is interrupted, the estimator stays as it was.

        Parameters
        ----------
        u : The inputs, as samples or samples × inputs; or a list of such arrays, one per experiment.
            NaN marks an unknown value, and a pandas index of times shows the sample rate and where rows were lost.
            A complex signal is two channels.
        y : The outputs, likewise. NaN marks a sample that was not measured.
        input_names, output_names : By default those of pandas objects. The command line finds columns by them.
        """
        all_inputs, all_outputs = split(u, y)
        start = self._warm_start_model()
        inputs = Side.of("u", all_inputs[0])
        outputs = Side.of("y", all_outputs[0])
        if start is not None:
            inputs, outputs = inputs.continuing(start.input_names), outputs.continuing(start.output_names)
        experiments = [(inputs.array(u), outputs.array(y), times_of(u)) for u, y in zip(all_inputs, all_outputs)]
        rates = [rate for rate in map(rate_of, all_inputs) if rate]
        if self.sample_rate is None and rates and not _native.same_rate(min(rates), max(rates)):
            raise ValueError(
                f"the experiments are sampled at {min(rates):g} to {max(rates):g} Hz; resample to one rate"
            )
        settings = self.get_params() | {
            "sample_rate": next(iter(rates), None) if self.sample_rate is None else self.sample_rate,
            "basis": None if self.basis is None else as_array(self.basis, "basis"),
            "warm_start": start,
            "input_names": inputs.names if input_names is None else input_names,
            "output_names": outputs.names if output_names is None else output_names,
        }
        with progress_line() if self.verbose else nullcontext() as show:
            model = _native.fit(experiments, settings, show, self.n_jobs)
        first = all_outputs[0]
        all_complex = is_complex(first) and experiments[0][1].size == 2 * np.size(first)
        self._adopt(
            model,
            flat=experiments[0][1].ndim == 1,
            complex=all_complex,
            complex_flat=all_complex and np.ndim(first) == 1,
            timed=all(_native.same_rate(rate, model.sample_rate or rate) for rate in rates),
        )
        warn(model.warnings, FitWarning)
        return self

    def _warm_start_model(self) -> _native.Model | None:
        if isinstance(self.warm_start, Volterra):
            return self.warm_start._model
        if isinstance(self.warm_start, (str, PathLike)):
            return _native.Model.load(self.warm_start)
        if self.warm_start not in (True, False, None):
            raise ValueError(f"warm_start is {self.warm_start!r}; it must be True, a fitted Volterra or a model file")
        return self._model if self.warm_start and self._state else None

    def partial_fit(self, u: Signals, y: Signals, *, forgetting: float = 1.0) -> Self:
        """Update the posterior with further experiments, or ``fit`` if there is no model yet.

        The structure and the noise level stay as they were fitted. Each call is a separate experiment, whose first
        ``warm_up_`` rows only supply lags; for one record that arrives in pieces, use ``learner``.

        Each row weighs ``forgetting`` times the next: 1 forgets nothing, and 0.999 remembers about a thousand rows.

        Spikes are left out with a warning. Inputs far beyond the training range are learnt, or raise a ValueError.
        """
        if self._state is None:
            return self.fit(u, y)
        model, layout = self._state
        updated, warnings = model.updated(layout.experiments(model, u, y), forgetting, self.n_jobs)
        warn(warnings, FitWarning)
        self._state = updated, layout
        return self

    def learner(self, forgetting: float = 1.0) -> Learner:
        """Prepare to learn from a continuous record as it arrives. This estimator does not change."""
        return Learner(copy.copy(self), forgetting)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The settings by name."""
        return {name: getattr(self, name) for name in _DEFAULTS}

    def set_params(self, **params: Any) -> Self:
        """Change settings for the next fit."""
        for name in params.keys() - _DEFAULTS.keys():
            raise ValueError(f"Volterra has no setting {name!r}; its settings are {', '.join(_DEFAULTS)}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        given = {name: repr(value) for name, value in self.get_params().items()}
        changed = (f"{name}={value}" for name, value in given.items() if value != repr(_DEFAULTS[name]))
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None

    def __sklearn_clone__(self) -> Self:
        # The usual clone would strip the model from an estimator given as the warm start.
        return type(self)(**copy.deepcopy(self.get_params()))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=True, multi_output=True),
            regressor_tags=RegressorTags(),
        )


class Learner:
    """Learns from one continuous record as it arrives. ``Volterra.learner`` makes one.

    However the record is cut, the result equals ``partial_fit`` on the whole of it.
    """

    def __init__(self, start: Volterra, forgetting: float) -> None:
        self._start = start
        self._learner = _native.Learner(start._model, forgetting)

    def step(self, u: ArrayLike, y: ArrayLike) -> None:
        """Take one value per input and one per output, which is NaN if it was not measured."""
        layout = self._start._layout
        self._learner.process(layout.inputs.row(u), layout.outputs.row(y), self._start.n_jobs)
        self._warn()

    def process(self, u: Signals, y: Signals) -> None:
        """Take the next rows."""
        layout = self._start._layout
        self._learner.process(layout.checked(self._start._model, u), layout.outputs.array(y), self._start.n_jobs)
        self._warn()

    def new_record(self) -> None:
        """End the record: the next sample has no history."""
        self._learner.new_record(self._start.n_jobs)
        self._warn()

    def model(self) -> Volterra:
        """A new estimator that knows all samples so far, except that one that may be a spike waits for the next 16."""
        model = self._learner.model(self._start.n_jobs)
        self._warn()
        return self._start._with(model)

    def _warn(self) -> None:
        if warnings := self._learner.take_warnings():
            warn(warnings, FitWarning)


_DEFAULTS = {name: parameter.default for name, parameter in inspect.signature(Volterra).parameters.items()}


def load(path: str | PathLike[str]) -> Volterra:
    """Open a model file from ``Volterra.save`` or the command line.

    With one output, predictions are 1-D. The file holds the model, so the estimator's settings are the defaults.
    """
    model = _native.Model.load(path)
    estimator = Volterra()
    estimator._adopt(model, flat=len(model.output_names) == 1)
    return estimator
