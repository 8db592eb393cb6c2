"""Nonlinear dynamic models with error bars, from measured inputs and outputs.

    model = voltrain.Volterra().fit(u, y)
    mean, sd = model.predict(u_new, return_std=True)

Rows are samples of a time series, evenly spaced. Never shuffle them.
"""

from ._errors import DataWarning, ExtrapolationWarning, FitWarning, NotFittedError, VoltrainWarning
from ._estimator import Learner, Volterra, load
from ._native import VERSION
from ._resample import resample
from ._results import FrequencyResponse, Linearization, Report, Simulation, Validation
from ._stream import Stream
from ._table import Table, read, write_wav

__version__ = VERSION

__all__ = [
    "DataWarning",
    "ExtrapolationWarning",
    "FitWarning",
    "FrequencyResponse",
    "Learner",
    "Linearization",
    "NotFittedError",
    "Report",
    "Simulation",
    "Stream",
    "Table",
    "Validation",
    "Volterra",
    "VoltrainWarning",
    "load",
    "read",
    "resample",
    "write_wav",
]
