"""Systems written in Python.

Each is an exclusive system, so it runs on the stepping thread, where Python handles signals, and no worker
ever asks for the interpreter's lock. It borrows whole tables, so NumPy's overhead is paid once for each.
"""

import ctypes
from typing import Callable, Generator

from . import _library as c
from ._changes import Commands
from ._core import Core
from ._query import Batch, Moment, Query


class System:
    def __init__(self, core: Core, commands: Commands, function: Callable[[Batch], object],
                 query: Query | None, desc: c.SystemDesc, place: object) -> None:
        self._core, self._commands, self._function, self._query = core, commands, function, query
        self._desc, self.name = desc, desc.name.decode()
        self.place = place  # equal for two systems that ask for the same group and order
        desc.stops_step = True
        if query is not None:
            desc.queries = c.list_of(ctypes.c_uint64, [query._handle])
        self._has_failed = False

    def create(self) -> None:
        core, desc = self._core, self._desc
        self._make_callback()
        core.made(core.change("cvy_system_create_sized", ctypes.byref(desc), ctypes.sizeof(desc)))

    def replace(self) -> None:
        """Takes the place of the library's system of this name."""
        core, desc = self._core, self._desc
        self._make_callback()
        desc.redeclare = True
        core.change("cvy_system_replace_sized", core.use("cvy_system_find", desc.name), ctypes.byref(desc),
                    ctypes.sizeof(desc))

    def recover(self) -> None:
        """Gives the system a new callback, if a failure has ended the last one."""
        if self._has_failed:
            self.replace()
            self._has_failed = False

    def _make_callback(self) -> None:
        server = self._serve()
        next(server)
        self._desc.exclusive = c.BatchFn(server.send)

    def _serve(self) -> Generator[None, int, None]:
        """Is sent each cvy_batch.

        A function would not do. If Ctrl-C came while compiled systems ran, Python would raise it on entry,
        ahead of the function's `try`, and ctypes would discard it. A generator resumes inside its `try`.
        """
        core = self._core
        fail, world = core.library.cvy_world_fail, core.check_open().address
        try:
            while True:
                self._run(c.Batch.from_address((yield)))
        except GeneratorExit:
            raise
        except BaseException as error:
            # Python looks for another signal only after a call, so nothing can keep the step from stopping.
            core.failure, core.failure_frames, self._has_failed = error, error.__traceback__, True
            fail(world, b"an exception was raised")
            error.add_note(f'in system "{self.name}"')
        yield

    def _run(self, batch: c.Batch) -> None:
        core, moment = self._core, Moment(batch.dt_double, batch.frame, batch.tick)
        core.take_errors()  # those of compiled systems, which the step returns
        try:
            if self._query is None:
                self._function(Batch(core, moment))
            else:
                batches = self._query._batches(moment)
                core.visitor = self.name
                for rows in batches:
                    self._function(rows)
        except GeneratorExit as error:
            raise RuntimeError("a system raised GeneratorExit") from error
        finally:
            core.visitor = None
        core.end_loans("the step cannot go on")
        self._commands._submit()
