#!/usr/bin/env python3
"""Covey through ctypes: defines a component at run time, and runs a system that cools it."""
import argparse
import ctypes
import random
import signal
import sys
import threading
from ctypes import POINTER, Structure, byref, pointer, sizeof
from ctypes import c_char_p, c_double, c_float, c_int, c_size_t, c_uint32, c_uint64, c_void_p
from typing import Any, Callable

F64 = 0x308  # CVY_F64
ACCESS_WRITE = 2  # CVY_ACCESS_WRITE


class Field(Structure):
    _fields_ = [("name", c_char_p), ("kind", c_uint32), ("offset", c_uint32), ("count", c_uint32),
                ("reserved", c_uint32)]


class Fields(Structure):
    _fields_ = [("items", POINTER(Field)), ("count", c_size_t)]


class Type(Structure):
    _fields_ = [("descriptor_size", c_uint32), ("kind", c_uint32), ("key", c_uint64), ("name", c_char_p),
                ("size", c_uint32), ("alignment", c_uint32), ("item_size", c_uint32),
                ("inline_capacity", c_uint32), ("fields", POINTER(Fields)), ("copy", c_void_p),
                ("destroy", c_void_p), ("save", c_void_p), ("load", c_void_p), ("context", c_void_p)]


class Value(Structure):
    _fields_ = [("type", POINTER(Type)), ("data", c_void_p), ("is_array", c_uint32), ("reserved", c_uint32)]


class Term(Structure):
    _fields_ = [("type", POINTER(Type)), ("access", c_uint32), ("flags", c_uint32), ("reserved", c_uint64)]


class Terms(Structure):
    _fields_ = [("items", POINTER(Term)), ("count", c_size_t)]


class Batch(Structure):
    _fields_ = [("count", c_size_t)]


BatchFn = ctypes.CFUNCTYPE(None, c_void_p)


# These two travel with their size, so a binding may leave off the members at their end.
class WorldDesc(Structure):
    _fields_ = [("name", c_char_p), ("workers", c_int)]


class SystemDesc(Structure):
    _fields_ = [("name", c_char_p), ("terms", POINTER(Terms)), ("each", BatchFn)]


def load(path: str) -> ctypes.CDLL:
    covey = ctypes.CDLL(path)
    signatures: dict[str, list[Any]] = {  # the result, then the arguments
        "cvy_world_create_sized": [c_void_p, c_void_p, c_size_t],
        "cvy_spawn_many_values": [c_int, c_void_p, c_size_t, c_void_p, c_void_p, c_size_t],
        "cvy_system_create_sized": [c_uint64, c_void_p, c_void_p, c_size_t],
        "cvy_write_type": [POINTER(c_double), c_void_p, c_void_p],
        "cvy_world_step": [c_int, c_void_p, c_float],
        "cvy_world_fail": [c_int, c_void_p, c_char_p],
        "cvy_world_error": [c_int, c_void_p, c_void_p],
        "cvy_world_hash": [c_uint64, c_void_p],
        "cvy_world_destroy": [None, c_void_p],
    }
    for name, (result, *arguments) in signatures.items():
        function = getattr(covey, name)
        function.restype, function.argtypes = result, arguments
    return covey


# Set by Ctrl-C. Python's own handler raises KeyboardInterrupt, which ctypes swallows if that happens on the
# way into a callback.
interrupted = threading.Event()


def guard(covey: ctypes.CDLL, world: int, callback: Callable[[int], None]) -> Any:
    """Makes a C callback that fails its step where `callback` raises, since no exception can cross Covey."""
    def guarded(batch: int) -> None:
        try:
            if interrupted.is_set():
                raise KeyboardInterrupt
            callback(batch)
        except BaseException as error:
            covey.cvy_world_fail(world, repr(error).encode(errors="replace"))
    return BatchFn(guarded)


def cooled(degrees: float) -> float:
    return degrees + (20 - degrees) / 16


def simulate(covey: ctypes.CDLL, world: int, entities: int, frames: int, seed: int) -> None:
    fields = Fields(pointer(Field(b"degrees", F64, 0, 1)), 1)
    heat = Type(descriptor_size=sizeof(Type), name=b"Heat", size=sizeof(c_double),
                alignment=ctypes.alignment(c_double), fields=pointer(fields))

    generator = random.Random(seed)
    start = (c_double * entities)(*(100 * generator.random() for _ in range(entities)))
    value = Value(pointer(heat), ctypes.addressof(start), is_array=1)
    covey.cvy_spawn_many_values(world, entities, None, byref(value), 1)

    def cool(batch: int) -> None:
        degrees = covey.cvy_write_type(batch, byref(heat))
        for row in range(Batch.from_address(batch).count):
            degrees[row] = cooled(degrees[row])

    # `system` keeps the callback alive. Workers call it, taking turns at Python's lock.
    terms = Terms(pointer(Term(pointer(heat), ACCESS_WRITE)), 1)
    system = SystemDesc(b"cool", pointer(terms), guard(covey, world, cool))
    covey.cvy_system_create_sized(world, byref(system), sizeof(system))
    for _ in range(frames):
        if covey.cvy_world_step(world, 1 / 60) or interrupted.is_set():
            break


def whole_number(text: str) -> int:
    if not 0 <= int(text) < 1 << 31:
        raise ValueError(text)
    return int(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--library", default="libcovey.so",
                        help="path of the shared library (default: the installed one)")
    for name, default in [("entities", 10000), ("frames", 20), ("workers", 0), ("seed", 1)]:
        parser.add_argument(f"--{name}", type=whole_number, default=default, metavar="N")
    flags = parser.parse_args()
    try:
        covey = load(flags.library)
    except OSError as error:
        parser.error(f"--library: {error}")

    # Covey prints its own errors, and the world keeps the last.
    world = covey.cvy_world_create_sized(byref(WorldDesc(b"cooling", flags.workers)), sizeof(WorldDesc))
    if not world:
        return 1
    signal.signal(signal.SIGINT, lambda number, frame: interrupted.set())
    simulate(covey, world, flags.entities, flags.frames, flags.seed)
    failed = covey.cvy_world_error(world, None) != 0 or interrupted.is_set()
    if not failed:
        print(f"hash {covey.cvy_world_hash(world):016x}")
    covey.cvy_world_destroy(world)
    return 128 + signal.SIGINT if interrupted.is_set() else int(failed)


if __name__ == "__main__":
    sys.exit(main())
