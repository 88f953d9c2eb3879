"""Queries, and the batches through which they lend their columns."""

import ctypes
import weakref
from typing import Any, Iterator, NamedTuple, Sequence

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from ._component import Array, Component, to_array, value_dtype
from ._core import Core, locked
from ._errors import ArgumentError, DeadError

_READ, _WRITE, _WITH, _WITHOUT = 1, 2, 3, 4  # cvy_access
_CHANGED = 2  # cvy_term_flag

# No entity has this, so borrowing it gives the spans alone. A borrow registers no type.
_NOTHING = Component("covey.nothing", np.uint8)
_IGNORE_BATCH = c.BatchFn(id)


class Terms(NamedTuple):
    reads: tuple[Component, ...]
    writes: tuple[Component, ...]
    has: tuple[Component, ...]
    without: tuple[Component, ...]
    changed: tuple[Component, ...]

    @staticmethod
    def of(*lists: Sequence[Component]) -> "Terms":
        for name, components in zip(Terms._fields, lists):
            if isinstance(components, (Component, str)):
                raise TypeError(f"{name} takes a list of components, not {components!r}")
        return Terms(*(tuple(components) for components in lists))


class Moment(NamedTuple):
    dt: float = 0.0
    frame: int = 0
    tick: int = 0


class Batch:
    """Matches that lie side by side: a whole table, unless a filter leaves gaps.

    It is valid until the world is next changed, stepped or hashed. In a system it also has the `dt`, `frame`
    and `tick` of this run; elsewhere those are zero.
    """

    __module__ = "covey"

    def __init__(self, core: Core, moment: Moment, count: int = 0, entities: int = 0,
                 columns: dict[str, tuple[Component, int, bool]] = {}) -> None:
        self.dt, self.frame, self.tick = moment
        self._core, self._changes = core, core.changes
        self._count, self._entities, self._columns = count, entities, columns
        self._latest: tuple[Component, weakref.ref[Array]] | None = None  # the latest writable view

    def __len__(self) -> int:
        return self._count

    @property
    @locked
    def entities(self) -> NDArray[np.uint64]:
        """The entity of each row. This is a copy, which may be kept."""
        self._check_valid()
        entities = np.empty(self._count, np.uint64)
        ctypes.memmove(entities.ctypes.data, self._entities, entities.nbytes)
        return entities

    @locked
    def __getitem__(self, component: Component) -> Array:
        """A view of the column, with no copy. Only a component in `writes` can be written."""
        self._check_valid()
        if not isinstance(component, Component):
            raise TypeError(f"a batch is indexed by a covey.Component, not by {component!r}")
        if component.name not in self._columns:
            raise ArgumentError(f"{component.name} is not among the query's reads or writes")
        declared, address, writable = self._columns[component.name]
        view = self._core.lend(declared.name, value_dtype(declared), address, self._count, writable)
        if writable:
            self._latest = component, weakref.ref(view)
        return view

    def __setitem__(self, component: Component, values: Any) -> None:
        """Overwrites the column. After `batch[T] += x`, there is nothing to copy."""
        latest = self._latest[1]() if self._latest and self._latest[0] is component else None
        if latest is not None and latest is values:
            return
        view = self[component]
        try:
            if not view.flags.writeable:
                raise ArgumentError(f"{component.name} is not among the query's writes")
            view[...] = to_array(self._columns[component.name][0], values, self._count)
        finally:
            del view  # or a traceback would hold it

    def _check_valid(self) -> None:
        if self._changes != self._core.changes:
            raise DeadError("the batch has expired, since the world was changed, stepped, hashed or closed. "
                            "In a loop over a query, record changes in world.commands")


class Query:
    """The entities that match some terms. A loop over it gives a Batch for each table."""

    __module__ = "covey"

    def __init__(self, core: Core, terms: Terms) -> None:
        self._core, self._terms = core, terms
        # A component that is named twice gets one term, with the most access.
        accesses: dict[str, tuple[int, int]] = {}
        for access, components in ((_WITH, terms.changed + terms.has), (_READ, terms.reads),
                                   (_WRITE, terms.writes)):
            for component in components:
                descriptor = core.type_of(component)
                accesses[component.name] = descriptor, access
        changed = {component.name for component in terms.changed}
        listed = [c.Term(descriptor, access, _CHANGED * (name in changed))
                  for name, (descriptor, access) in accesses.items()]
        listed += [c.Term(core.type_of(component), _WITHOUT) for component in terms.without]
        for component in terms.reads + terms.writes:
            value_dtype(component)
            if component._is_sparse:
                raise ArgumentError(f"{component.name} is sparse, so it has no column to view: "
                                    "put it in `has`, and use the query's get and set")
        # After a restore or a load the library issues handles again, but each change filter needs its own.
        while True:
            self._handle = core.made(core.use("cvy_query_create", c.list_of(c.Term, listed)))
            if not changed or self._handle not in core.query_handles:
                break
        core.query_handles.add(self._handle)

    @locked
    def __len__(self) -> int:
        count: int = self._core.use("cvy_query_count", self._handle)
        return count

    def __iter__(self) -> Iterator[Batch]:
        """Counts the columns in `writes` as changed, and moves the `changed` filter on."""
        return iter(self._batches(Moment()))

    @property
    @locked
    def entities(self) -> NDArray[np.uint64]:
        """A copy of the matches, in order."""
        entities = np.empty(len(self), np.uint64)
        self._core.use("cvy_query_entities", self._handle, entities.ctypes.data, len(entities))
        return entities

    @locked
    def get(self, component: Component) -> Array:
        """A copy of any component of every match, in order. A match that lacks it gives zero."""
        descriptor = self._core.type_of(component)
        array = np.empty(len(self), value_dtype(component))
        self._core.use("cvy_copy_out_type", self._handle, descriptor, array.ctypes.data, len(array))
        return array

    @locked
    def set(self, component: Component, values: Any) -> None:
        """Overwrites any component of every match that has it, with a value for each match or one for all."""
        descriptor = self._core.type_of(component)
        array = to_array(component, values, len(self))
        # The library copies table by table, which would overwrite a view of a column before it is read.
        array = array if array.flags.owndata else array.copy()
        self._core.use("cvy_copy_in_type", self._handle, descriptor, array.ctypes.data, len(array))

    @locked
    def add(self, component: Component) -> None:
        """Adds a tag or a component to every match, table by table."""
        self._core.change("cvy_add_all_type", self._handle, self._core.type_of(component))

    @locked
    def remove(self, component: Component) -> None:
        """Removes a component or a tag from every match, table by table."""
        self._core.change("cvy_remove_all_type", self._handle, self._core.type_of(component))

    @locked
    def destroy(self) -> None:
        """Destroys every match."""
        self._core.change("cvy_destroy_all", self._handle)

    @locked
    def _batches(self, moment: Moment) -> list[Batch]:
        core, terms = self._core, self._terms
        if terms.changed:
            # A filter that moved on now would miss a later write through a view that is out.
            core.begin_change()
        count = core.use("cvy_borrow_type", self._handle, core.type_of(_NOTHING), False, None, 0)
        rows = self._borrow(_NOTHING, False, count)
        columns = [(component, self._borrow(component, writable, count), writable)
                   for writable, components in ((False, terms.reads), (True, terms.writes))
                   for component in components]
        if terms.changed:
            # Only an iteration moves the filter on. It follows the stamps above, and so hides our own writes.
            core.use("cvy_query_each", self._handle, _IGNORE_BATCH, None)
        return [Batch(core, moment, span.count, span.entities,
                      {component.name: (component, spans[index].values, writable)
                       for component, spans, writable in columns})
                for index, span in enumerate(rows)]

    def _borrow(self, component: Component, writable: bool, count: int) -> ctypes.Array[c.ColumnSpan]:
        spans = (c.ColumnSpan * count)()
        descriptor = self._core.type_of(component)
        if self._core.use("cvy_borrow_type", self._handle, descriptor, writable, spans, count) != count:
            raise ArgumentError(f"{component.name} does not lie in columns, so it has no views")
        return spans
