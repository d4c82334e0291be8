"""The windows that Monitor.begin() opened and Monitor.end() has yet to end."""

from __future__ import annotations

import os
from _thread import RLock, get_ident

from joules._errors import UnknownWindowError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from joules._window import Window

_lock = RLock()


def _renew_lock() -> None:
    """The thread that held it at the fork does not exist in the child."""
    global _lock
    _lock = RLock()


os.register_at_fork(after_in_child=_renew_lock)


class BegunWindows:
    def __init__(self) -> None:
        self._by_name: dict[str, list[tuple[int, Window]]] = {}

    def put(self, name: str, window: Window) -> None:
        with _lock:
            self._by_name.setdefault(name, []).append((get_ident(), window))

    def take(self, name: str) -> Window:
        """The newest of that name, this thread's before any other's."""
        with _lock:
            begun = self._by_name.get(name)
            if not begun:
                raise UnknownWindowError(f"no window {name!r} is open; begin it before ending it")
            own = (i for i in reversed(range(len(begun))) if begun[i][0] == get_ident())
            _, window = begun.pop(next(own, -1))
            if not begun:
                del self._by_name[name]
            return window
