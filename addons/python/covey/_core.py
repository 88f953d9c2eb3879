"""Every call on a cvy_world goes through a Core, which raises its errors and keeps its views safe.

NumPy cannot take a view back, since slices and memoryviews of it hold the address too. So the world stands
still instead. Every view descends from a _Loan, which lives for as long as any of them does, and while a
loan lives, `change` refuses the calls that move rows or that look at change stamps. A write through a view
therefore lands in live memory, and under the stamp that the column got when it was borrowed.

Python raises KeyboardInterrupt wherever it next runs bytecode, and ctypes discards what a callback raises.
So the callbacks here are built-in methods, which run none.
"""

import ctypes
import functools
import gc
import sys
import threading
import traceback
import warnings
import weakref
from types import TracebackType
from typing import Any, Callable, TypeVar, cast

import numpy as np

from . import _library as c
from ._component import Array, Component, layout_of
from ._errors import WARNING, ArgumentError, BusyError, CoveyWarning, DeadError, ViewError, error_of

Method = TypeVar("Method", bound=Callable[..., Any])


def locked(method: Method) -> Method:
    """Keeps other threads out of the world while a method runs. Its object has a `_core`."""
    @functools.wraps(method)
    def call(self: Any, *arguments: Any, **keywords: Any) -> Any:
        # Waiting could never end if this thread were one that a system waits for.
        lock = self._core.lock
        if not lock.acquire(False):
            raise BusyError("another thread is using the world")
        try:
            return method(self, *arguments, **keywords)
        finally:
            lock.release()
    return cast(Method, call)


class _Memory:
    """The cvy_world is destroyed when the core and all loans have let go of this."""

    def __init__(self, library: ctypes.CDLL, address: int, on_error: object) -> None:
        self.address = address
        self.closers: list[Callable[[], object]] = []  # of what must end before the world does
        # At exit, other handlers may still use the world.
        weakref.finalize(self, _destroy, library, address, self.closers, on_error).atexit = False


def _destroy(library: ctypes.CDLL, address: int, closers: list[Callable[[], object]],
             on_error: object) -> None:
    """Takes `on_error` only to keep it alive until the end."""
    for close in closers:
        close()
    library.cvy_world_destroy(address)


def _clear_frames(error: BaseException | None, frames: TracebackType | None) -> None:
    """Drops the variables of an exception's finished frames, and of those of its causes."""
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        traceback.clear_frames(frames)
        for frame, _ in traceback.walk_tb(frames):
            frame.f_locals  # reading this empties the copy that a debugger may have made
        error = error.__cause__ or error.__context__
        frames = None if error is None else error.__traceback__


class _Loan:
    def __init__(self, memory: _Memory, address: int, size: int, writable: bool) -> None:
        self._memory = memory
        self.__array_interface__ = {"version": 3, "typestr": "|u1", "shape": (size,),
                                    "data": (address, not writable)}


class Core:
    def __init__(self, name: str, workers: int) -> None:
        self.library = c.load_library()
        self.lock = threading.RLock()
        self.changes = 0  # a batch is valid while this stays as it was
        self.visitor: str | None = None  # the system that is going through its batches
        self.failure: BaseException | None = None  # what a system raised in the last step
        self.failure_frames: TracebackType | None = None  # the part of its traceback inside the system
        self.query_handles: set[int] = set()  # of every Query that has been made
        self._loans: dict[weakref.ref[_Loan], str] = {}
        self._components: set[Component] = set()  # commands point to their descriptors
        self._reports: dict[c.Code, bytes] = {}
        on_error = c.ErrorFn(self._reports.__setitem__)
        desc = c.WorldDesc(c.c_text(name) or None, c.c_number("workers", workers), on_error=on_error)
        address = self.call(self.library.cvy_world_create_sized, ctypes.byref(desc), ctypes.sizeof(desc))
        self._memory: _Memory | None = _Memory(self.library, address, on_error)

    def check_open(self) -> _Memory:
        if self._memory is None:
            raise DeadError("the world is closed")
        return self._memory

    def close(self) -> None:
        for close in self._memory.closers if self._memory else []:
            close()
        self.changes += 1
        self._memory = self.failure = self.failure_frames = None

    def call(self, function: Any, *arguments: Any) -> Any:
        """Calls into C, and raises what that returns or reports."""
        try:
            result = function(*arguments)
        finally:
            errors = self.take_errors() if self._reports else None
        if function.restype is c.RESULT and result:
            # A step reports its errors as they happen, but remembers the first in replay order.
            raise self.last_error()
        if errors:
            raise errors[0]
        return result

    def take_errors(self) -> list[Exception]:
        """Empties the reports, and passes the warnings among them on."""
        reports = [(code.value, message) for code, message in self._reports.items()]
        self._reports.clear()
        for code, message in reports:
            if code == WARNING:
                warnings.warn(message.decode(errors="replace"), CoveyWarning)
        return [error_of(code, message) for code, message in reports if code != WARNING]

    def last_error(self) -> Exception:
        message = ctypes.c_char_p()
        code = self.library.cvy_world_error(self.check_open().address, ctypes.byref(message))
        return error_of(code, message.value or b"")

    def use(self, name: str, *arguments: Any) -> Any:
        """Makes a call on the world that leaves views valid."""
        return self.call(getattr(self.library, name), self.check_open().address, *arguments)

    def change(self, name: str, *arguments: Any) -> Any:
        """Makes any other call on the world."""
        self.begin_change()
        return self.use(name, *arguments)

    def made(self, handle: int | None) -> int:
        """Checks a new handle, since an error that recurs within a step is not reported again."""
        if not handle:
            raise self.last_error()
        return handle

    def begin_change(self) -> None:
        if self.visitor is not None:
            raise BusyError(f'system "{self.visitor}" is going through its batches, so it can only read the '
                            "world: record changes in world.commands")
        self.end_loans("the world cannot be changed, stepped, hashed or saved")

    def end_loans(self, problem: str) -> None:
        if self._loans:
            self._drop_forgotten_views()
        names = ", ".join(sorted(set(self._loans.values())))
        if names:
            raise ViewError(f"{problem} while a view of {names} is held. Delete every variable that has the "
                            "view or a slice of it, or keep a .copy() instead. A notebook also holds what a "
                            "cell has shown, until %reset -f out")
        self.changes += 1

    def _drop_forgotten_views(self) -> None:
        """Frees the views that only garbage, or the frames of a failed system or notebook cell, hold."""
        _clear_frames(self.failure, self.failure_frames)
        if self._loans:
            _clear_frames(getattr(sys, "last_value", None), getattr(sys, "last_traceback", None))
        if self._loans:
            gc.collect()

    def lend(self, name: str, dtype: np.dtype[Any], address: int, count: int, writable: bool) -> Array:
        loan = _Loan(self.check_open(), address, count * dtype.itemsize, writable)
        self._loans[weakref.ref(loan, self._loans.pop)] = name
        return np.ndarray(count, dtype, np.asarray(loan))

    def type_of(self, component: Component) -> int:
        """The address of the component's descriptor."""
        if not isinstance(component, Component):
            raise TypeError(f"expected a covey.Component, not {component!r}")
        if component._descriptor is not None:
            self._components.add(component)
            return ctypes.addressof(component._descriptor)
        address: int | None = self.use("cvy_type_find", c.c_text(component.name))
        if not address or layout_of(c.Type.from_address(address)) != component._layout:
            raise ArgumentError(f"this world does not have {component.name} as it was found: "
                                "ask world.component for it again")
        return address
