"""Worlds."""

import ctypes
import inspect
import os
import sys
import weakref
from typing import Any, Callable, Sequence, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from . import _library as c
from ._changes import Changes, Commands
from ._component import Component, found_component, read_values, to_array, to_entities, value_dtype
from ._core import Core, locked
from ._errors import ArgumentError, BusyError, DeadError, Error, FileError
from ._explorer import Explorer
from ._query import Batch, Query, Terms
from ._system import System

Function = TypeVar("Function", bound=Callable[[Batch], object])
Components = Sequence[Component]


class Snapshot:
    """The state of a world at one time, for that world's `restore`."""

    __module__ = "covey"


class World(Changes):
    """Entities, and the systems that step them. `workers` defaults to one for each CPU.

    One thread at a time may use a world. Closing it frees it at once, instead of when it is collected.
    """

    __module__ = "covey"

    def __init__(self, name: str = "", *, workers: int = 0) -> None:
        self._core = Core(name, workers)
        self._commands = Commands(self._core)
        self._systems: list[System] = []
        self._queries: dict[Terms, Query] = {}
        self._snapshots: dict[weakref.ref[Snapshot], int] = {}
        self._dropped_snapshots: list[weakref.ref[Snapshot]] = []
        self._is_stepping = False

    @locked
    def close(self) -> None:
        """Ends the world. A view that is still held keeps its values, as an array of its own."""
        self._check_between_steps("closed")
        self._core.close()
        self._systems.clear()

    def __enter__(self) -> "World":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a world cannot be copied or pickled: save it, and load that into another")

    # Entities and resources

    def _apply(self, call: str, *arguments: Any) -> None:
        self._core.change("cvy_" + call, *arguments)

    def _targets(self, entities: ArrayLike) -> list[int]:
        """Checks all of them first, so that a refused call changes none."""
        targets = super()._targets(entities)
        for entity in targets:
            if not self._core.use("cvy_alive", entity):
                raise DeadError(f"entity {entity} is not alive")
        return targets

    @property
    def commands(self) -> Commands:
        """Records changes for the next sync point: the end of the system that is running, or else `sync`."""
        return self._commands

    @property
    @locked
    def count(self) -> int:
        """How many entities are alive."""
        return int(self._core.use("cvy_world_count"))

    @locked
    def alive(self, entities: ArrayLike) -> Any:
        """Whether an entity is alive, or an array that says so for each of many."""
        return self._ask("cvy_alive", entities)

    @locked
    def has(self, entities: ArrayLike, component: Component) -> Any:
        """Whether an entity has the component, or an array that says so for each of many."""
        return self._ask("cvy_has_type", entities, self._core.type_of(component))

    def _ask(self, call: str, entities: ArrayLike, *arguments: Any) -> Any:
        answers = [self._core.use(call, entity, *arguments) for entity in to_entities(entities).tolist()]
        return np.array(answers, bool).reshape(np.shape(entities)) if np.ndim(entities) else answers[0]

    @locked
    def get(self, entities: ArrayLike, component: Component) -> Any:
        """A copy of one entity's value, or an array of the values of many."""
        descriptor, dtype = self._core.type_of(component), value_dtype(component)
        # This checks the whole descriptor, where the call below compares only its size.
        self._core.use("cvy_get_resource_type", descriptor)
        targets = to_entities(entities)
        addresses = np.zeros(len(targets), np.uintp)
        self._core.use("cvy_get_many_type", targets.ctypes.data, len(targets), descriptor,
                       addresses.ctypes.data)
        if not addresses.all():
            entity, = self._targets(targets[addresses.argmin()])
            raise LookupError(f"entity {entity} has no {component.name}")
        return read_values(dtype, addresses.tolist()).reshape(np.shape(entities) + dtype.shape)[()]

    @locked
    def resource(self, component: Component) -> Any:
        """A copy of the world's one value of this type."""
        address = self._core.use("cvy_get_resource_type", self._core.type_of(component))
        if not address:
            raise LookupError(f"the world has no resource {component.name}")
        return read_values(value_dtype(component), [address])[0]

    @locked
    def set_resource(self, component: Component, value: Any) -> None:
        descriptor, array = self._core.type_of(component), to_array(component, value, 1)
        self._core.use("cvy_set_resource_type", descriptor, array.ctypes.data)

    @locked
    def component(self, name: str) -> Component:
        """A component that the world has met in compiled code or in a save, with the dtype of its fields."""
        address = self._core.use("cvy_type_find", c.c_text(name))
        if not address:
            raise LookupError(f'the world has met no component "{name}"')
        return found_component(c.Type.from_address(address))

    @locked
    def query(self, *, reads: Components = (), writes: Components = (), has: Components = (),
              without: Components = (), changed: Components = ()) -> Query:
        """The entities that have all of `reads`, `writes`, `has` and `changed`, and none of `without`.

        With `changed`, only the chunks in which one of those was written since the last loop over the query.
        Each call then makes a new query, to which everything is changed, so keep it.
        """
        terms = Terms.of(reads, writes, has, without, changed)
        # A query lasts as long as its world, so one that has no state of its own is made only once.
        if terms.changed:
            return Query(self._core, terms)
        if terms not in self._queries:
            self._queries[terms] = Query(self._core, terms)
        return self._queries[terms]

    # Systems

    def system(self, *, reads: Components = (), writes: Components = (), has: Components = (),
               without: Components = (), changed: Components = (), name: str | None = None,
               group: str = "simulation", before: Sequence[str] = (), after: Sequence[str] = (),
               replace: bool = False) -> Callable[[Function], Function]:
        """A decorator that makes a system, which is called with a Batch for each table that the terms match.

        With no terms, it is called once with an empty batch, and may change the world directly.
        With `replace`, it takes the place of the Python system of its name, if there is one.
        """
        terms = Terms.of(reads, writes, has, without, changed)

        def decorate(function: Function) -> Function:
            label = name or str(getattr(function, "__name__", type(function).__name__))
            self._add_system(function, terms, label, group, before, after, replace)
            return function
        return decorate

    @locked
    def _add_system(self, function: Function, terms: Terms, name: str, group: str, before: Sequence[str],
                    after: Sequence[str], replace: bool) -> None:
        if not callable(function) or inspect.isgeneratorfunction(function) or \
                inspect.iscoroutinefunction(function):
            raise TypeError(f'system "{name}" must be a plain function')
        desc = c.SystemDesc(c.c_text(name), group=self._find(group), before=c.c_names("before", before),
                            after=c.c_names("after", after))
        query = self.query(**terms._asdict()) if any(terms) else None
        system = System(self._core, self._commands, function, query, desc, (group, set(before), set(after)))
        old = next((known for known in self._systems if known.name == name), None)
        if old is not None and not replace:
            raise ArgumentError(f'the world already has a system "{name}": pass replace=True to take its '
                                "place, or give this one another `name`")
        if old is not None and old.place != system.place:
            raise ArgumentError(f'system "{name}" cannot be replaced by one with another group or order: '
                                f'call world.remove_system("{name}") first')
        # The list holds the callback from before the library does, whenever Ctrl-C comes.
        self._systems.append(system)
        try:
            if old is None:
                system.create()
            else:
                system.replace()
                self._systems.remove(old)
        except Error:
            self._systems.pop()
            raise

    @locked
    def remove_system(self, name: str) -> None:
        """Removes a system, or a group and all in it."""
        self._core.change("cvy_system_destroy", self._find(name))
        self._systems = [system for system in self._systems
                         if self._core.use("cvy_system_find", c.c_text(system.name))]

    @locked
    def load_systems(self, path: c.AnyPath, function: str = "setup") -> None:
        """Calls `void setup(cvy_world *)` in a shared library, which then stays loaded."""
        try:
            setup = getattr(ctypes.CDLL(os.path.abspath(path)), function)
        except (OSError, AttributeError) as error:
            raise FileError(str(error)) from None
        setup.restype, setup.argtypes = None, [ctypes.c_void_p]
        self._core.begin_change()
        self._core.call(setup, self._core.check_open().address)

    @locked
    def group(self, name: str, *, fixed_dt: float = 0, max_steps: int = 0, every: int = 0,
              group: str = "simulation", before: Sequence[str] = (), after: Sequence[str] = ()) -> None:
        """Makes a group of systems, which may run once for each `fixed_dt` of time, or `every` few ticks."""
        desc = c.GroupDesc(c.c_text(name), self._find(group), fixed_dt_double=fixed_dt,
                           max_steps=c.c_number("max_steps", max_steps), every=c.c_number("every", every),
                           before=c.c_names("before", before), after=c.c_names("after", after))
        self._core.made(self._core.change("cvy_group_create_sized", ctypes.byref(desc), ctypes.sizeof(desc)))

    @locked
    def enable(self, name: str, on: bool = True) -> None:
        """Lets a system, or all in a group, run or not."""
        self._core.change("cvy_system_enable", self._find(name), on)

    def _find(self, name: str) -> int:
        handle: int = self._core.use("cvy_system_find", c.c_text(name))
        if not handle:
            raise ArgumentError(f'the world has no system or group "{name}"')
        return handle

    # Stepping

    @locked
    def step(self, dt: float) -> None:
        """Runs one frame. If a Python system raises an exception, the frame ends there and this raises it."""
        core, dt = self._core, float(dt)
        self._check_between_steps("stepped")
        core.begin_change()
        for system in self._systems:
            system.recover()
        self._commands._submit()
        core.failure = core.failure_frames = None
        try:
            self._is_stepping = True
            core.use("cvy_group_run", c.FRAME, 1, dt)
        except Exception:
            if core.failure is None:
                raise
        finally:
            self._is_stepping = False
            if core.failure is not None:
                self._commands._discard()
        if core.failure is not None:
            raise core.failure

    def _check_between_steps(self, verb: str) -> None:
        if self._is_stepping:
            raise BusyError(f"a world cannot be {verb} by one of its own systems")

    @locked
    def sync(self) -> None:
        """Applies the commands that have been recorded, as a step does first."""
        self._with_commands("cvy_world_sync")

    def _with_commands(self, call: str, *arguments: Any) -> None:
        """Makes a call that applies, discards or refuses the commands that wait."""
        self._commands._submit()
        self._core.change(call, *arguments)

    @property
    @locked
    def frame(self) -> int:
        """How many steps have been taken."""
        return int(self._core.use("cvy_world_frame"))

    # State

    @locked
    def hash(self) -> int:
        """A hash of the whole state, the same at any worker count and as in C."""
        return int(self._core.change("cvy_world_hash"))

    @locked
    def snapshot(self) -> Snapshot:
        """Copies the world's state. It reuses a snapshot that was dropped, and copies only what differs."""
        core, snapshot = self._core, Snapshot()
        self._check_between_steps("copied")
        core.begin_change()
        spare = []
        while self._dropped_snapshots:
            spare.append(self._snapshots.pop(self._dropped_snapshots.pop()))
        for address in spare[:-1]:
            core.change("cvy_snapshot_destroy", address)
        address = spare[-1] if spare else core.made(core.change("cvy_snapshot_create"))
        self._snapshots[weakref.ref(snapshot, self._dropped_snapshots.append)] = address
        self._with_commands("cvy_snapshot_take", address)
        return snapshot

    @locked
    def restore(self, snapshot: Snapshot) -> None:
        """Puts the world back as it was, and discards the commands that wait."""
        if not isinstance(snapshot, Snapshot) or weakref.ref(snapshot) not in self._snapshots:
            raise ArgumentError("a world can only restore a snapshot that it took itself")
        self._with_commands("cvy_snapshot_restore", self._snapshots[weakref.ref(snapshot)])

    @locked
    def save(self, path: c.AnyPath) -> None:
        """Writes the world to a file, which any process can load, in Python or in C."""
        self._with_commands("cvy_world_save", c.c_path(path))

    @locked
    def load(self, path: c.AnyPath, components: Components = ()) -> None:
        """Replaces the world's contents with a file's; make the systems first.

        Values migrate to the dtypes of the components that the world has met, and of those in `components`.
        """
        types = c.list_of(ctypes.c_void_p, [self._core.type_of(component) for component in components])
        self._with_commands("cvy_world_load", c.c_path(path), types)

    # Looking inside

    @locked
    def profile(self, frames: int = 120) -> None:
        """Times each step from now on, and keeps the latest `frames` for the report."""
        desc = c.ProfileDesc(c.c_number("frames", frames))
        self._core.use("cvy_profile_start_sized", ctypes.byref(desc), ctypes.sizeof(desc))

    @locked
    def report(self, path: c.AnyPath) -> None:
        """Writes one HTML page of the schedule, the profiled frames, the tables and some entities."""
        self._core.use("cvy_view_report", ctypes.byref(c.Output(c.c_path(path))))

    @locked
    def explore(self, *, port: int = 0, allow_edits: bool = False, rewind_bytes: int = 0) -> Explorer:
        """Serves a live view of the world to a browser on this machine. Poll the explorer between steps."""
        return Explorer(self._core, c.ExplorerDesc(
            port=c.c_number("port", port, 65535), allow_edits=allow_edits,
            rewind_bytes=c.c_number("rewind_bytes", rewind_bytes, sys.maxsize)))
