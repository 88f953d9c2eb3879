"""Finds the shared library, and declares the part of the C API that the package calls."""

import ctypes
import operator
import os
from ctypes import POINTER, Structure, c_bool, c_char_p, c_double, c_float, c_int, c_int64, c_size_t
from ctypes import c_uint32, c_uint64, c_void_p
from pathlib import Path
from typing import Any, Sequence

from ._errors import ArgumentError, BusyError

AnyPath = str | os.PathLike[str]

FRAME = 1 << 63  # CVY_FRAME
MAX_ENTITIES = 1 << 30


class List(Structure):
    """cvy_fields, cvy_terms, cvy_names and their kin."""
    _fields_ = [("items", c_void_p), ("count", c_size_t)]


class Field(Structure):
    _fields_ = [("name", c_char_p), ("kind", c_uint32), ("offset", c_uint32), ("count", c_uint32),
                ("reserved", c_uint32)]


class Type(Structure):
    _fields_ = [("descriptor_size", c_uint32), ("kind", c_uint32), ("key", c_uint64), ("name", c_char_p),
                ("size", c_uint32), ("alignment", c_uint32), ("item_size", c_uint32),
                ("inline_capacity", c_uint32), ("fields", POINTER(List)), ("copy", c_void_p),
                ("destroy", c_void_p), ("save", c_void_p), ("load", c_void_p), ("context", c_void_p)]


class Value(Structure):
    _fields_ = [("type", c_void_p), ("data", c_void_p), ("is_array", c_uint32), ("reserved", c_uint32)]


class Term(Structure):
    _fields_ = [("type", c_void_p), ("access", c_uint32), ("flags", c_uint32), ("reserved", c_uint64)]


class ColumnSpan(Structure):
    _fields_ = [("values", c_void_p), ("entities", c_void_p), ("count", c_size_t)]


class Batch(Structure):
    _fields_ = [("count", c_size_t), ("entities", c_void_p), ("first", c_size_t), ("total", c_size_t),
                ("commands", c_void_p), ("world", c_void_p), ("context", c_void_p), ("state", c_void_p),
                ("queries", c_void_p), ("frame", c_uint64), ("tick", c_uint64), ("dt", c_float),
                ("finder_", c_void_p), ("rows", c_void_p), ("parents_key_", c_uint64),
                ("parents_values_", c_void_p), ("parents_rows_", c_size_t), ("dt_double", c_double)]


class Output(Structure):
    _fields_ = [("path", c_char_p), ("write", c_void_p), ("context", c_void_p)]


class Code(c_int):
    """A cvy_result that is its own key in a dict, so that reports of one code do not replace each other."""
    __hash__ = object.__hash__


BatchFn = ctypes.CFUNCTYPE(None, c_void_p)
ErrorFn = ctypes.CFUNCTYPE(None, Code, c_char_p)  # the context, which comes last, is not read


# These travel with their size, so they may leave off the members at their end.
class WorldDesc(Structure):
    _fields_ = [("name", c_char_p), ("workers", c_int), ("pool", c_void_p), ("allocator", c_void_p),
                ("on_error", ErrorFn)]


class SystemDesc(Structure):
    _fields_ = [("name", c_char_p), ("terms", POINTER(List)), ("each", BatchFn), ("run", BatchFn),
                ("exclusive", BatchFn), ("context", c_void_p), ("grain", c_size_t),
                ("queries", POINTER(List)), ("needs", POINTER(List)), ("group", c_uint64),
                ("before", POINTER(List)), ("after", POINTER(List)), ("first", c_bool), ("last", c_bool),
                ("pinned", c_bool), ("scatter", c_bool), ("state_size", c_size_t), ("create", c_void_p),
                ("destroy", c_void_p), ("start", c_void_p), ("stop", c_void_p), ("local", c_bool),
                ("redeclare", c_bool), ("stops_step", c_bool)]


class GroupDesc(Structure):
    _fields_ = [("name", c_char_p), ("group", c_uint64), ("sync", c_bool), ("fixed_dt", c_float),
                ("max_steps", c_int), ("first", c_bool), ("last", c_bool), ("before", POINTER(List)),
                ("after", POINTER(List)), ("local", c_bool), ("fixed_dt_double", c_double),
                ("every", c_int64)]


class ProfileDesc(Structure):
    _fields_ = [("frames", c_size_t)]


class ExplorerDesc(Structure):
    _fields_ = [("address", c_char_p), ("host_name", c_char_p), ("rewind_bytes", c_size_t),
                ("rewind_frames", c_size_t), ("port", c_int), ("allow_edits", c_bool)]


RESULT, _POINTER, _HANDLE, _SIZE = c_int, c_void_p, c_uint64, c_size_t

# The result, and then the arguments. The first argument, a world or a command buffer, is left out.
_CHANGES: dict[str, list[Any]] = {
    "spawn_many_values": [RESULT, _SIZE, _POINTER, _POINTER, _SIZE],
    "destroy_many": [RESULT, _POINTER, _SIZE],
    "set_type": [RESULT, _HANDLE, _POINTER, _POINTER],
    "add_type": [RESULT, _HANDLE, _POINTER],
    "remove_type": [RESULT, _HANDLE, _POINTER],
}
_SIGNATURES: dict[str, list[Any]] = {
    **_CHANGES,
    **{"defer_" + name: signature for name, signature in _CHANGES.items()},
    "add_all_type": [RESULT, _HANDLE, _POINTER],
    "alive": [c_bool, _HANDLE],
    "borrow_type": [_SIZE, _HANDLE, _POINTER, c_bool, _POINTER, _SIZE],
    "commands_create": [_POINTER],
    "commands_destroy": [None],
    "commands_submit": [RESULT, _POINTER],
    "copy_in_type": [RESULT, _HANDLE, _POINTER, _POINTER, _SIZE],
    "copy_out_type": [RESULT, _HANDLE, _POINTER, _POINTER, _SIZE],
    "destroy_all": [RESULT, _HANDLE],
    "get_many_type": [RESULT, _POINTER, _SIZE, _POINTER, _POINTER],
    "get_resource_type": [_POINTER, _POINTER],
    "group_create_sized": [_HANDLE, _POINTER, _SIZE],
    "group_run": [RESULT, _HANDLE, c_int64, c_double],
    "has_type": [c_bool, _HANDLE, _POINTER],
    "profile_start_sized": [RESULT, _POINTER, _SIZE],
    "query_count": [_SIZE, _HANDLE],
    "query_create": [_HANDLE, _POINTER],
    "query_each": [RESULT, _HANDLE, BatchFn, _POINTER],
    "query_entities": [_SIZE, _HANDLE, _POINTER, _SIZE],
    "remove_all_type": [RESULT, _HANDLE, _POINTER],
    "set_resource_type": [RESULT, _POINTER, _POINTER],
    "snapshot_create": [_POINTER],
    "snapshot_destroy": [RESULT, _POINTER],
    "snapshot_restore": [RESULT, _POINTER],
    "snapshot_take": [RESULT, _POINTER],
    "system_create_sized": [_HANDLE, _POINTER, _SIZE],
    "system_destroy": [RESULT, _HANDLE],
    "system_enable": [RESULT, _HANDLE, c_bool],
    "system_find": [_HANDLE, c_char_p],
    "system_replace_sized": [RESULT, _HANDLE, _POINTER, _SIZE],
    "type_find": [_POINTER, c_char_p],
    "view_report": [RESULT, _POINTER],
    "world_count": [_SIZE],
    "world_create_sized": [_POINTER, _SIZE],
    "world_destroy": [None],
    "world_error": [RESULT, _POINTER],
    "world_fail": [RESULT, c_char_p],
    "world_frame": [c_uint64],
    "world_hash": [c_uint64],
    "world_load": [RESULT, c_char_p, _POINTER],
    "world_save": [RESULT, c_char_p],
    "world_sync": [RESULT],
}

_loaded: ctypes.CDLL | None = None


def declare(library: ctypes.CDLL, signatures: dict[str, list[Any]]) -> None:
    for name, (result, *arguments) in signatures.items():
        function = getattr(library, "cvy_" + name)
        function.restype, function.argtypes = result, [_POINTER, *arguments]


def load_library(path: AnyPath | None = None) -> ctypes.CDLL:
    """Loads the shared library, once for the process. The first world does this by itself.

    The default is the file that COVEY_LIBRARY names, else the package's own copy, else the system's.
    """
    global _loaded
    if _loaded is not None:
        if path is not None and os.path.realpath(path) != os.path.realpath(_loaded._name):
            raise BusyError(f"{os.fspath(path)} cannot be loaded, since {_loaded._name} already is")
        return _loaded
    own = Path(__file__).with_name("libcovey.so")
    name = os.fspath(path or os.environ.get("COVEY_LIBRARY") or (own if own.exists() else own.name))
    # Its symbols are global, so that a library of compiled systems need not be linked with it.
    library = ctypes.CDLL(os.path.abspath(name) if os.sep in name else name, ctypes.RTLD_GLOBAL)
    try:
        declare(library, _SIGNATURES)
    except AttributeError as error:
        raise OSError(f"{name} is not Covey, or is older than this package: {error}") from None
    _loaded = library
    return library


def get_include() -> str:
    """The folder to give a compiler's -I, for systems that are written in C or C++."""
    package = Path(__file__).resolve().parent
    return str(package / "include" if (package / "include").exists() else package.parents[2] / "include")


def list_of(item: Any, items: Sequence[Any]) -> Any:
    """A pointer to a List, which keeps the items alive."""
    array = (item * len(items))(*items)
    listed = List(ctypes.addressof(array), len(items))
    setattr(listed, "keeps", (array, items))
    return ctypes.pointer(listed)


# ctypes silently cuts a string at a zero byte and wraps a number, so arguments pass through these.
def c_text(text: str) -> bytes:
    if not isinstance(text, str):
        raise TypeError(f"a name must be a str, not {text!r}")
    if "\0" in text:
        raise ArgumentError(f"the name {text!r} has a zero byte")
    return text.encode()


def c_path(path: AnyPath) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ArgumentError(f"the path {path!r} has a zero byte")
    return encoded


def c_number(what: str, number: int, most: int = 2**31 - 1) -> int:
    if not 0 <= operator.index(number) <= most:
        raise ArgumentError(f"{what} must be from 0 to {most}, not {number}")
    return operator.index(number)


def c_names(what: str, names: Sequence[str]) -> Any:
    if isinstance(names, str):
        raise TypeError(f"{what} takes a list of names: write {what}=[{names!r}]")
    return list_of(c_char_p, [c_text(name) for name in names])
