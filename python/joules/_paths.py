"""Where pip put the files that a C, C++ or Fortran program needs."""

from __future__ import annotations

import os
import sys

from joules import _errors


def _folder(name: str) -> str:
    for package in sys.modules["joules"].__path__:
        if os.path.isdir(folder := os.path.join(package, name)):
            return os.path.abspath(folder)
    raise _errors.Error(
        f"this copy of joules has no folder '{name}'; install it with pip, "
        "or find a library that CMake installed with: pkg-config --cflags --libs joules"
    )


def get_include() -> str:
    """The folder of joules.h, joules.hpp and joules.f90, for -I."""
    return _folder("include")


def get_library_dir() -> str:
    """The folder of libjoules, for -L and -rpath. It also holds pkgconfig/ and cmake/joules/."""
    return _folder("lib")
