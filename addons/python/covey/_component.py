"""Components, which pair a NumPy dtype with a cvy_type, and the conversion of users' values to them."""

import ctypes
import math
from typing import Any, Iterator, Mapping, NamedTuple, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _library as c
from ._errors import ArgumentError

Array = NDArray[Any]

# The stubs of NumPy 1.24 lack `metadata`.
ENTITY: np.dtype[np.uint64] = cast(Any, np.dtype)(np.uint64, metadata={"covey": "entity"})
"""The dtype of a field that holds an entity. Covey rewrites a pending entity in such a field."""

# The cvy_field_kinds, without the size in their low byte, by NumPy's kinds.
_KINDS = {"i": 0x100, "u": 0x200, "f": 0x300, "b": 0x400, "S": 0x500}
_TEXT, _ENTITY = 0x501, 0x608
_SPARSE = 32 | 64  # CVY_SPARSE and CVY_LOCAL


class Component:
    """A component whose values have this dtype, or a tag if there is none.

    Its identity is its name, so it serves in every world, and is the C type of that name. A structured dtype
    is laid out as a C compiler would.
    """

    __module__ = "covey"

    def __init__(self, name: str, dtype: DTypeLike = None) -> None:
        self._name = name
        self._dtype = None if dtype is None else _c_layout(np.dtype(dtype))
        self._is_sparse = False
        descriptor = c.Type(name=c.c_text(name), alignment=1)
        if self._dtype is not None:
            if not 0 < self._dtype.itemsize <= 1 << 24:
                raise ArgumentError(f"{name} must have from 1 to {1 << 24} bytes; a tag takes no dtype")
            descriptor.size = self._dtype.itemsize
            descriptor.alignment = self._dtype.alignment
            descriptor.fields = c.list_of(c.Field, list(_fields_of(name, self._dtype, "", 0)))
        self._layout = layout_of(descriptor)
        # None if the component was found in a world, whose own descriptor then serves.
        self._descriptor: c.Type | None = descriptor

    @property
    def name(self) -> str:
        return self._name

    @property
    def dtype(self) -> np.dtype[Any] | None:
        """None for a tag, and for a C type whose values own memory, which only serves as a filter."""
        return self._dtype

    def __repr__(self) -> str:
        return f"Component({self._name!r}, {self._dtype})"

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets a component be sent to another process, which a descriptor's pointers would prevent."""
        if self._descriptor is None:
            return Component, (self._name,), self.__dict__
        return Component, (self._name, self._dtype)


def _c_layout(dtype: np.dtype[Any]) -> np.dtype[Any]:
    if dtype.subdtype:
        return np.dtype((_c_layout(dtype.base), dtype.shape))
    if dtype.names is not None:
        return np.dtype([(name, _c_layout(dtype[name])) for name in dtype.names], align=True)
    return dtype if dtype.isnative else dtype.newbyteorder("=")


def _fields_of(owner: str, dtype: np.dtype[Any], name: str, offset: int) -> Iterator[c.Field]:
    """Flattens a dtype, and names nested fields as the library does: "slots[2].count"."""
    base, count = dtype.base, math.prod(dtype.shape)
    if dtype.shape and (base.fields is not None or base.kind == "S"):
        for index in range(count):
            yield from _fields_of(owner, base, f"{name or 'value'}[{index}]", offset + index * base.itemsize)
        return
    if base.fields is not None:
        for member, (inner, start, *_) in base.fields.items():
            yield from _fields_of(owner, inner, (name and name + ".") + member, offset + start)
        return
    if base.kind == "S":
        kind, count = _TEXT, dtype.itemsize
    elif base.kind == "c" and base.itemsize <= 16:
        kind, count = _KINDS["f"] | base.itemsize // 2, 2 * count
    elif base.kind in "iub" or (base.kind == "f" and base.itemsize in (4, 8)):
        kind = _ENTITY if base.metadata == ENTITY.metadata else _KINDS[base.kind] | base.itemsize
    else:
        raise ArgumentError(f"{owner}{name and '.' + name} has the dtype {base}, but Covey holds only bools, "
                            "integers, floats and complex numbers of single or double precision, and bytes")
    yield c.Field(c.c_text(name or "value"), kind, offset, count)


def found_component(descriptor: c.Type) -> Component:
    """The component for one of a world's own descriptors."""
    component = Component(descriptor.name.decode())
    component._descriptor, component._layout = None, layout_of(descriptor)
    component._is_sparse = bool(descriptor.kind & _SPARSE)
    component._dtype = _dtype_of(descriptor)
    return component


class Layout(NamedTuple):
    """What must stay as it is for copies and views to be right."""

    size: int
    owns_memory: bool
    fields: list[tuple[bytes, int, int, int]]


def layout_of(descriptor: c.Type) -> Layout:
    fields = [(field.name, field.kind, field.offset, field.count) for field in _listed_fields(descriptor)]
    owns_memory = bool(descriptor.item_size or descriptor.copy or descriptor.destroy)
    return Layout(descriptor.size, owns_memory, fields)


def _listed_fields(descriptor: c.Type) -> list[c.Field]:
    listed = descriptor.fields[0] if descriptor.fields else c.List()
    return list((c.Field * listed.count).from_address(listed.items or 0))


def _dtype_of(descriptor: c.Type) -> np.dtype[Any] | None:
    """Values that no dtype can describe, for lack of fields or for bitfields or unions, are raw bytes."""
    if layout_of(descriptor).owns_memory or not descriptor.size:
        return None
    fields = _listed_fields(descriptor)
    if not fields or any(field.kind > _ENTITY for field in fields):
        return np.dtype((np.void, descriptor.size))
    formats = [_format_of(field) for field in fields]
    if fields[0].name == b"value" and formats[0].itemsize == descriptor.size:
        return formats[0]
    return np.dtype({"names": [field.name.decode() for field in fields], "formats": formats,
                     "offsets": [field.offset for field in fields], "itemsize": descriptor.size})


def _format_of(field: c.Field) -> np.dtype[Any]:
    if field.kind == _TEXT:
        return np.dtype(f"S{field.count}")
    letters = {kind: letter for letter, kind in _KINDS.items()}
    base = ENTITY if field.kind == _ENTITY else np.dtype(f"{letters[field.kind & 0xf00]}{field.kind & 0xff}")
    return base if field.count == 1 else np.dtype((base, field.count))


def value_dtype(component: Component) -> np.dtype[Any]:
    if component.dtype is None:
        raise ArgumentError(f"{component.name} owns memory, so Python cannot hold its values"
                            if component._layout.owns_memory
                            else f"{component.name} is a tag, and has no values")
    return component.dtype


def to_array(component: Component, values: Any, count: int) -> Array:
    """Makes `count` contiguous values of the component, from as many or from one. None stands for zero."""
    dtype = value_dtype(component)
    if type(values) is np.ndarray and values.dtype == dtype.base:
        if values.shape == (count, *dtype.shape):
            return np.require(values, requirements=("C", "A"))
    array = np.zeros(count, dtype)
    if values is not None:
        _fill(array, values, component.name)
    return array


def to_entities(entities: Any) -> NDArray[np.uint64]:
    """Makes a flat array of one entity or of many."""
    given = _as_given(entities, ENTITY, "an entity")
    if given.dtype.kind == "b":
        raise ArgumentError("a bool is no entity: index the entities with the mask")
    array = np.empty(given.shape, np.uint64)
    _fill(array, given, "an entity")
    return array.reshape(-1)


def read_values(dtype: np.dtype[Any], addresses: list[int]) -> Array:
    """Copies the value at each address."""
    size = dtype.itemsize
    return np.ndarray(len(addresses), dtype, bytearray().join(ctypes.string_at(at, size) for at in addresses))


def _fill(array: Array, values: Any, what: str) -> None:
    """Assigns as NumPy does, but pairs fields by name, and refuses to truncate a number or a text."""
    names = array.dtype.names
    if names is not None:
        parts = _by_field(names, values, what)
        if set(parts) != set(names):
            raise ArgumentError(f"{what} has the fields {list(names)}, but was given {list(parts)}")
        for name in names:
            _fill(array[name], parts[name], f"{what}.{name}")
        return
    given = _as_given(values, array.dtype, what)
    if given.dtype.kind == "U" and array.dtype.kind == "S":
        given = np.char.encode(given, "utf-8")
    if given.size:
        _check_fit(given, array.dtype, what)
    try:
        with np.errstate(over="raise"):
            array[...] = given
    except FloatingPointError:
        raise ArgumentError(f"{what} is of the dtype {array.dtype}, but was given a number that is too "
                            "large for it") from None
    except ValueError:
        raise ArgumentError(f"{what} needs the shape {array.shape}, or {array.shape[1:]} for one value, "
                            f"but was given {given.shape}") from None


def _as_given(values: Any, dtype: np.dtype[Any], what: str) -> Array:
    """Makes an array that loses nothing of values that are meant for `dtype`."""
    if isinstance(values, np.ma.MaskedArray) and values.mask.any():
        raise ArgumentError(f"{what} was given masked values: fill them first")
    given = np.asarray(values)
    if given.dtype.kind == "f" and dtype.kind in "iu" and isinstance(values, (list, tuple)):
        # NumPy makes floats of a list that has both a uint64 and an int, such as [entity, 0].
        items = np.array(values, object)
        if all(isinstance(item, (int, np.integer)) and item >= 0 for item in items.flat):
            return np.array([int(item) for item in items.flat], np.uint64).reshape(items.shape)
    return given


def _by_field(names: tuple[str, ...], values: Any, what: str) -> Mapping[str, Any]:
    if isinstance(values, Mapping):
        return values
    if isinstance(values, (np.ndarray, np.void)) and values.dtype.names:
        return {name: values[name] for name in values.dtype.names}
    if isinstance(values, tuple) and len(values) == len(names):
        return dict(zip(names, values))
    if isinstance(values, list) and all(isinstance(row, tuple) and len(row) == len(names) for row in values):
        return {name: [row[index] for row in values] for index, name in enumerate(names)}
    raise ArgumentError(f"{what} has the fields {list(names)}, so it takes a dict of those, a structured "
                        "array, a tuple with an item for each, or a list of such tuples")


def _check_fit(given: Array, dtype: np.dtype[Any], what: str) -> None:
    accepted = {"i": "biu", "u": "biu", "f": "biuf", "c": "biufc"}.get(dtype.kind, dtype.kind)
    if given.dtype.kind not in accepted or (dtype.kind == "V" and given.dtype != dtype):
        raise ArgumentError(f"{what} is of the dtype {dtype}, but was given {given.dtype}")
    if dtype.kind == "S" and np.char.str_len(given).max() > dtype.itemsize:
        raise ArgumentError(f"{what} has room for {dtype.itemsize} bytes, but was given a longer text")
    if dtype.kind in "iu" and not np.can_cast(given.dtype, dtype):
        for extreme in (int(given.min()), int(given.max())):
            if not np.iinfo(dtype).min <= extreme <= np.iinfo(dtype).max:
                raise ArgumentError(f"{what} is of the dtype {dtype}, which cannot hold {extreme}")
