"""The changes to entities that a world makes at once, and a command buffer at the next sync point."""

from abc import ABC, abstractmethod
from typing import Any, Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _library as c
from ._component import Component, to_array, to_entities
from ._core import Core, locked


class Changes(ABC):
    """Wherever these take `entities`, that is one entity, or an array or list of them."""

    _core: Core

    @abstractmethod
    def _apply(self, call: str, *arguments: Any) -> None:
        """Makes or records a call, which is named without its prefix."""

    def _targets(self, entities: ArrayLike) -> list[int]:
        targets: list[int] = to_entities(entities).tolist()
        return targets

    @locked
    def spawn(self, count: int, values: Mapping[Component, Any] = {}) -> NDArray[np.uint64]:
        """Makes `count` entities and returns them.

        Each component maps to a value for each entity, to one value for all, or to None for zero or a tag.
        """
        if not isinstance(values, Mapping):
            raise TypeError("spawn takes a dict from each component to its values, or to None")
        entities = np.empty(c.c_number("count", count, c.MAX_ENTITIES), np.uint64)
        listed, arrays = (c.Value * len(values))(), []
        for item, (component, value) in zip(listed, values.items()):
            item.type = self._core.type_of(component)
            if value is not None:
                arrays.append(to_array(component, value, count))
                item.data, item.is_array = arrays[-1].ctypes.data, 1
        self._apply("spawn_many_values", len(entities), entities.ctypes.data, listed, len(listed))
        return entities

    @locked
    def destroy(self, entities: ArrayLike) -> None:
        """Destroys entities, with their descendants."""
        targets = to_entities(entities)
        self._apply("destroy_many", targets.ctypes.data, len(targets))

    @locked
    def set(self, entities: ArrayLike, component: Component, values: Any) -> None:
        """Adds or overwrites a component, with a value for each entity or one for all."""
        descriptor, targets = self._core.type_of(component), self._targets(entities)
        array = to_array(component, values, len(targets))
        start, size = array.ctypes.data, array.nbytes // max(len(array), 1)
        for index, entity in enumerate(targets):
            self._apply("set_type", entity, descriptor, start + index * size)

    @locked
    def add(self, entities: ArrayLike, component: Component) -> None:
        """Adds a tag, or a component with its default value, where it is absent."""
        descriptor = self._core.type_of(component)
        for entity in self._targets(entities):
            self._apply("add_type", entity, descriptor)

    @locked
    def remove(self, entities: ArrayLike, component: Component) -> None:
        """Removes a component or a tag, where it is present."""
        descriptor = self._core.type_of(component)
        for entity in self._targets(entities):
            self._apply("remove_type", entity, descriptor)


class Commands(Changes):
    """Changes that wait for the next sync point. Those on entities that are dead by then are skipped.

    `spawn` returns pending entities, which serve in other commands and in their ENTITY fields until then.
    """

    __module__ = "covey"

    def __init__(self, core: Core) -> None:
        self._core = core
        self._buffer: int | None = None
        self._has_recorded = False

    def _apply(self, call: str, *arguments: Any) -> None:
        core = self._core
        core.check_open()
        self._buffer = self._buffer or core.made(core.use("cvy_commands_create"))
        self._has_recorded = True
        core.call(getattr(core.library, "cvy_defer_" + call), self._buffer, *arguments)

    def _submit(self) -> None:
        if self._has_recorded:
            self._core.change("cvy_commands_submit", self._buffer)
            self._has_recorded = False

    def _discard(self) -> None:
        buffer, self._buffer, self._has_recorded = self._buffer, None, False
        self._core.library.cvy_commands_destroy(buffer)
