"""Settings of the whole process, changed for a while by calls that may overlap on threads."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from threading import Lock
from typing import Any


class SharedSetting:
    """A setting of the whole process, in force while any thread holds it.

    If each thread saved and restored it, the last to finish could restore another's change.
    """

    def __init__(self) -> None:
        self._lock, self._holders = Lock(), 0
        self._applied: dict[object, Any] = {}
        self._undo = ExitStack()

    @contextmanager
    def held(self, change: Callable[[], AbstractContextManager[Any]]) -> Iterator[Any]:
        """Enter `change()` unless it is in force, and leave it when the last holder has left."""
        with self._lock:
            if change not in self._applied:
                self._applied[change] = self._undo.enter_context(change())
            self._holders += 1
        try:
            yield self._applied[change]
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._applied.clear()
                    self._undo.close()


_QUIET = ContextVar("quiet", default=False)


class _WhileQuiet(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _QUIET.get()


class _Expected(Warning, metaclass=_WhileQuiet):
    """As a filter's category, it covers every warning of a thread inside `without_warnings`."""


_FILTERS = SharedSetting()
_ignore_expected = partial(warnings.catch_warnings, action="ignore", category=_Expected)


@contextmanager
def without_warnings() -> Iterator[None]:
    """Silence this thread's warnings, and no other's."""
    token = _QUIET.set(True)
    try:
        with _FILTERS.held(_ignore_expected):
            yield
    finally:
        _QUIET.reset(token)
