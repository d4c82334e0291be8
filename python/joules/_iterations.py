"""What Monitor.iterate() returns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, SupportsFloat, TypeVar

from joules._errors import StateError
from joules._window import Window

Item = TypeVar("Item")
Work = Mapping[str, SupportsFloat]

_END = object()


class Iterations(Iterable[Item]):
    """An iterable whose every item is handled in a window. It repeats if its source does."""

    def __init__(
        self,
        items: Iterable[Item],
        make_window: Callable[[], Window],
        work: Work | Callable[[Item], Work] | None,
    ) -> None:
        self._items = items
        self._make_window = make_window
        self._work = work
        self._window: Window | None = None

    @property
    def window(self) -> Window:
        """The window of the present iteration, or of the last one."""
        if self._window is None:
            raise StateError("there is no window before the first iteration")
        return self._window

    def __len__(self) -> int:
        return len(self._items)  # type: ignore[arg-type]

    def __bool__(self) -> bool:
        return bool(self._items)

    def __iter__(self) -> Iterator[Item]:
        items, work = iter(self._items), self._work
        item: Any = next(items, _END)
        while item is not _END:
            with self._make_window() as window:
                self._window = window
                if work is not None:
                    window.add(**(work(item) if callable(work) else work))
                yield item
                item = next(items, _END)
