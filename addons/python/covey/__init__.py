"""Covey, a multithreaded, deterministic ECS runtime, for NumPy. docs/python.md is the manual."""

from ._changes import Commands
from ._component import ENTITY, Component
from ._errors import ArgumentError, BusyError, CoveyWarning, DeadError, Error, FileError, ViewError
from ._explorer import Explorer
from ._library import get_include, load_library
from ._query import Batch, Query
from ._world import Snapshot, World

__all__ = [
    "ENTITY", "ArgumentError", "Batch", "BusyError", "Commands", "Component", "CoveyWarning", "DeadError",
    "Error", "Explorer", "FileError", "Query", "Snapshot", "ViewError", "World", "get_include",
    "load_library",
]
