"""The package's own exception and warnings. Other failures are a plain ValueError, KeyError or OSError."""

import sys
import warnings
from collections.abc import Iterable


class NotFittedError(ValueError, AttributeError):
    """The call needs a fitted model."""


class VoltrainWarning(UserWarning):
    """The base of every warning of this package."""


class FitWarning(VoltrainWarning):
    """A reason to be careful with a model, or a fault in its data that was mended, found while fitting it."""


class ExtrapolationWarning(VoltrainWarning):
    """An input leaves the range seen in training."""


class DataWarning(VoltrainWarning):
    """Something in a data file was skipped or looks wrong."""


def warn(messages: Iterable[str], category: type[VoltrainWarning]) -> None:
    """Blames the first caller outside this package."""
    for message in messages:
        level = 1
        while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
            level += 1
        warnings.warn(message, category, stacklevel=level)
