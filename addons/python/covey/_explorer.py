"""The explorer addon: a live view of a world in a browser."""

import ctypes
import os
from ctypes import c_bool, c_char_p, c_double, c_size_t, c_void_p
from typing import Any, Callable

from . import _library as c
from ._core import Core, locked
from ._errors import DeadError, Error

_SIGNATURES: dict[str, list[Any]] = {
    "explorer_create_sized": [c_void_p, c_void_p, c_size_t],
    "explorer_url": [c_char_p],
    "explorer_poll": [c_bool, c_double],
    "explorer_destroy": [c_bool],
}


def _load_addon(library: ctypes.CDLL) -> ctypes.CDLL:
    """It is part of the package's library, beside an installed one, or under addons/ in a build directory."""
    if not hasattr(library, "cvy_explorer_poll"):
        folder, name = os.path.dirname(library._name), "libcovey-explorer.so"
        built = os.path.join(folder, "addons", name)
        try:
            library = ctypes.CDLL(built if folder and os.path.exists(built) else os.path.join(folder, name))
        except OSError as error:
            raise Error(f"the explorer is built only where CivetWeb and Jansson are found: {error}") from None
    c.declare(library, _SIGNATURES)
    return library


class Explorer:
    """Serves the world at `url`, until it or the world is closed."""

    __module__ = "covey"

    def __init__(self, core: Core, desc: c.ExplorerDesc) -> None:
        self._core, self._addon = core, _load_addon(core.library)
        core.begin_change()
        memory, destroy = core.check_open(), self._addon.cvy_explorer_destroy
        handle = core.made(core.call(self._addon.cvy_explorer_create_sized, memory.address,
                                     ctypes.byref(desc), ctypes.sizeof(desc)))
        self.url: str = self._addon.cvy_explorer_url(handle).decode()
        # The closer must not hold the explorer, which would keep the world alive.
        self._handles = handles = [handle]
        self._close: Callable[[], object] = lambda: destroy(handles.pop() if handles else None)
        memory.closers.append(self._close)

    @locked
    def poll(self, seconds: float = 0) -> bool:
        """Answers the browser for `seconds`. Returns True if the world should now step, False if paused."""
        if not self._handles:
            raise DeadError("the explorer is closed")
        self._core.begin_change()
        return bool(self._core.call(self._addon.cvy_explorer_poll, self._handles[0], seconds))

    @locked
    def close(self) -> None:
        self._close()

    def __enter__(self) -> "Explorer":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
