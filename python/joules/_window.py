"""Windows. Entering and leaving one is the hot path, so each step there counts."""

from __future__ import annotations

from ctypes import byref, c_double, c_size_t, c_void_p

from joules._errors import StateError
from joules._library import c_string
from joules._result import Result
from joules._sync import wait_for_gpus

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from ctypes import Array, c_int
    from typing import Any, SupportsFloat, TypeVar

    from joules._handle import Handle

    Function = TypeVar("Function", bound=Callable[..., Any])


class Window:
    """A named interval of time: a context manager, or a decorator that makes one for each call.

    Monitor.window() and Monitor.begin() make them.
    """

    __slots__ = ("_gpus", "_handle", "_name", "_open", "_pointer", "_sync_gpus", "_tags")
    _tags: dict[str, object]  # unset until there is one

    def __init__(
        self, handle: Handle, name: bytes, gpus: Array[c_int] | None, sync_gpus: tuple[int, ...]
    ) -> None:
        self._handle = handle
        self._name = name
        self._gpus = gpus
        self._sync_gpus = sync_gpus
        self._pointer = c_void_p()
        self._open = False

    def __enter__(self) -> Window:
        handle, pointer, gpus = self._handle, self._pointer, self._gpus
        if pointer:
            raise StateError(f"the window {self.name!r} has been used; ask the monitor for another")
        if self._sync_gpus:
            wait_for_gpus(self._sync_gpus)
        if gpus is None:
            status = handle.begin_window(handle.pointer, self._name, byref(pointer))
        else:
            count = c_size_t(len(gpus))
            status = handle.begin_window_on(handle.pointer, self._name, gpus, count, byref(pointer))
        if status:
            handle.check_alive()
            handle.library.check(status)
        self._open = True
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, traceback: object) -> None:
        if not self._open:
            return
        self._open = False
        try:
            # After a failure the GPU may never finish, and the exception must not wait for it.
            if self._sync_gpus and (kind is None or kind is GeneratorExit):
                wait_for_gpus(self._sync_gpus)
        finally:
            self._handle.end_window(self._pointer)

    def __del__(self) -> None:
        pointer = self._pointer
        self._handle.free_window(pointer)
        pointer.value = None

    def __call__(self, function: Function) -> Function:
        from joules._decorator import decorate

        return decorate(function, self._another)

    def __repr__(self) -> str:
        state = "open" if self._open else "ended" if self._pointer else "not begun"
        return f"<Window {self.name!r}: {state}>"

    def __reduce__(self) -> str:
        raise TypeError("a Window cannot be copied or pickled, but its result() can")

    @property
    def name(self) -> str:
        return self._name.decode(errors="surrogateescape")

    def add(self, /, **work: SupportsFloat) -> None:
        """Counts work done in this open window: add(tokens=512, samples=8)."""
        handle, pointer = self._handle, self._begun_pointer()
        for unit, amount in work.items():
            if status := handle.add_work(
                pointer, c_string(unit, "a unit"), c_double(float(amount))
            ):
                handle.library.check(status)

    def tag(self, /, **tags: object) -> None:
        """Sets tags of this open window: tag(status="ok"). One that is None is left out."""
        library, pointer = self._handle.library, self._begun_pointer()
        for key, value in tags.items():
            if value is not None:
                texts = c_string(key, "a tag's key"), c_string(str(value), "a tag's value")
                library.check(library.brief_calls.joules_window_set_tag(pointer, *texts))
                self._tags = {**getattr(self, "_tags", {}), key: value}

    def result(self, *, wait: bool = True) -> Result:
        """Waits until the figures are final, about 2 s at most.

        With wait=False it gives the best figures so far at once, with a wider uncertainty.
        An open window is measured up to now.
        """
        handle = self._handle
        call = handle.library.calls.joules_window_result
        summary, final = handle.summary(call, self._begun_pointer(), wait)
        result = Result(summary, final, handle.gpu_channels, summary["windows"][0])
        result.tags.update(getattr(self, "_tags", ()))
        return result

    def _begun_pointer(self) -> c_void_p:
        if not self._pointer:
            raise StateError(f"the window {self.name!r} has not begun; enter it with `with`")
        return self._pointer

    def _another(self) -> Window:
        return Window(self._handle, self._name, self._gpus, self._sync_gpus)


class TaggedWindow(Window):
    """One that begins with tags. It is a class apart so that other windows pay nothing for them."""

    __slots__ = ("_first_tags",)

    def __init__(
        self,
        handle: Handle,
        name: bytes,
        gpus: Array[c_int] | None,
        sync_gpus: tuple[int, ...],
        tags: Mapping[str, object],
    ) -> None:
        super().__init__(handle, name, gpus, sync_gpus)
        if not hasattr(tags, "keys") or not all(isinstance(key, str) for key in tags):
            raise TypeError(f"tags must be a dict with strings for keys, not {tags!r}")
        self._first_tags = dict(tags)

    def __enter__(self) -> Window:
        super().__enter__()
        try:
            self.tag(**self._first_tags)
        except BaseException as error:
            self.__exit__(type(error), error, None)
            raise
        return self

    def _another(self) -> Window:
        return TaggedWindow(self._handle, self._name, self._gpus, self._sync_gpus, self._first_tags)
