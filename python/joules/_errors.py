"""What joules raises and warns of."""

from __future__ import annotations

import os
import sys


class Error(Exception):
    """The base of every error that joules raises."""


class ArgumentError(Error, ValueError):
    """An argument is empty or out of range."""


class OpenError(Error):
    """The library, the sensors or the output asked for cannot be used."""


class UnknownWindowError(Error, ValueError):
    """No window of that name is open."""


class StateError(Error, RuntimeError):
    """The window has not begun or has ended, or the monitor is closed."""


class ForkedError(Error, RuntimeError):
    """The monitor belongs to the parent of this process, which alone has its figures."""


class JoulesWarning(UserWarning):
    """A figure is not a whole measurement."""


def warn(message: str) -> None:
    """Attributes the warning to the nearest caller outside this package."""
    import warnings

    package = os.path.dirname(__file__) + os.sep
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, JoulesWarning, stacklevel=level)
