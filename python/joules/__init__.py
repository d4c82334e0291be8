"""The energy of GPU and HPC jobs, and how far to trust the figure.

with joules.Monitor() as monitor:
    with monitor.window("step") as step:
        step.add(tokens=train(batch))
    print(step.result())
"""

# Importing this package must stay cheap. Its modules leave json, typing and the like until they
# are needed, which is why each sets TYPE_CHECKING itself.
from joules._errors import (
    ArgumentError,
    Error,
    ForkedError,
    JoulesWarning,
    OpenError,
    StateError,
    UnknownWindowError,
)
from joules._logger import Logger
from joules._monitor import Monitor
from joules._paths import get_include, get_library_dir
from joules._result import Channel, Note, Result, Total
from joules._run import Run, load
from joules._window import Window

__version__ = "0.1.0"

__all__ = [
    "ArgumentError",
    "Channel",
    "Error",
    "ForkedError",
    "JoulesWarning",
    "Logger",
    "Monitor",
    "Note",
    "OpenError",
    "Result",
    "Run",
    "StateError",
    "Total",
    "UnknownWindowError",
    "Window",
    "get_include",
    "get_library_dir",
    "load",
]
