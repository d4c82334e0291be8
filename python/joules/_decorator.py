"""Wraps a function so that each call is a window.

Calling a coroutine or generator function does none of its work, so there the window runs from
its first step to its last.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import AsyncGenerator, Callable, Generator
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def decorate(
    function: Function, make_window: Callable[[], AbstractContextManager[Any]]
) -> Function:
    if isinstance(function, (staticmethod, classmethod)):
        return type(function)(decorate(function.__func__, make_window))
    if not callable(function):
        raise TypeError(f"a window decorates a function, not {type(function).__name__}")

    def call(*args: Any, **kwargs: Any) -> Any:
        with make_window():
            return function(*args, **kwargs)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        with make_window():
            return await function(*args, **kwargs)

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        with make_window():
            return (yield from function(*args, **kwargs))

    async def async_generator(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        # What `yield from` would do, if an asynchronous generator allowed it.
        with make_window():
            inner = function(*args, **kwargs)
            step = inner.asend(None)
            while True:
                try:
                    item = await step
                except StopAsyncIteration:
                    return
                try:
                    step = inner.asend((yield item))
                except GeneratorExit:
                    await inner.aclose()
                    raise
                except BaseException as error:
                    step = inner.athrow(error)

    wrapper: Callable[..., Any] = call
    if inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isgeneratorfunction(function):
        wrapper = generator
    elif inspect.isasyncgenfunction(function):
        wrapper = async_generator
    return cast(Function, functools.wraps(function)(wrapper))
