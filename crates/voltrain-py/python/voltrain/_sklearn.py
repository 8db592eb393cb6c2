"""What needs scikit-learn itself. It is imported only once the caller has loaded that."""

from sklearn import exceptions

from . import _errors


class NotFittedError(_errors.NotFittedError, exceptions.NotFittedError):  # type: ignore[misc]
    """Caught under either package's name."""
