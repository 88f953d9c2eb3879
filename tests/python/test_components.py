"""Components from dtypes, and the values that they take."""
import pickle

import numpy as np
import pytest

import covey

Slot = np.dtype([("count", "u1"), ("weight", "f8")])
Body = covey.Component("Body", [("on", "?"), ("mass", "f8"), ("at", "f4", 3), ("label", "S4"),
                                ("slots", Slot, 2)])
Pair = covey.Component("Pair", [("x", "f4"), ("y", "f4")])
Small = covey.Component("Small", np.int8)
Vector = covey.Component("Vector", (np.float32, 2))
Label = covey.Component("Label", "S4")
Tag = covey.Component("Tag")


@pytest.fixture
def world():
    with covey.World(workers=1) as world:
        yield world


@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", ">f8",
                                   "c8", "c16", "S3", ("f4", 3), ("i2", (2, 3))])
def test_every_dtype_keeps_its_values_and_is_hashed_whole(world, dtype):
    component = covey.Component("Any", dtype)
    values = np.zeros(3, dtype)
    values.reshape(-1)[-1] = 1j if values.dtype.kind == "c" else 1
    entities = world.spawn(3, {component: None})
    before = world.hash()
    world.set(entities, component, values)
    assert world.hash() != before
    assert np.array_equal(world.get(entities, component), values)
    assert np.array_equal(world.get(entities[2], component), values[2])
    assert np.array_equal(next(iter(world.query(reads=[component])))[component], values)


def test_a_struct_is_laid_out_as_in_c_and_its_fields_are_named_as_in_c(world):
    assert [Body.dtype.fields[name][1] for name in Body.dtype.names] == [0, 8, 16, 28, 32]
    entity, = world.spawn(1, {Body: (True, 2, [1, 2, 3], "é", {"count": [4, 5], "weight": 6})})
    found = world.get(entity, world.component("Body"))
    assert (found["slots[1].count"], found["slots[0].weight"], found["label"].decode()) == (5, 6, "é")
    assert found["at"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("values", [
    {"y": [2, 4], "x": [1, 3]},
    ([1, 3], [2, 4]),
    [(1, 2), (3, 4)],
    np.array([(2, 1), (4, 3)], [("y", "f8"), ("x", "i2")]),
    np.array([(3, 4), (9, 9), (1, 2)], Pair.dtype)[::-2],
])
def test_fields_are_paired_by_name_however_they_are_given(world, values):
    assert world.get(world.spawn(2, {Pair: values}), Pair).tolist() == [(1, 2), (3, 4)]


def test_one_value_serves_all_and_none_is_zero(world):
    entities = world.spawn(2, {Vector: [1, 2], Small: None, Pair: (3, 4), Tag: None})
    assert world.get(entities, Vector).tolist() == [[1, 2], [1, 2]]
    assert world.get(entities, Small).tolist() == [0, 0]
    assert world.get(entities, Pair).tolist() == [(3, 4), (3, 4)]
    assert world.spawn(0, {Small: [], Pair: []}).size == world.get([], Pair).size == 0


@pytest.mark.parametrize("component, values, words", [
    (Small, [1, 128], "Small .* cannot hold 128"),
    (Small, 1.5, "Small is of the dtype int8, but was given float64"),
    (Small, "1", "Small is of the dtype"),
    (Small, [1, 2, 3], r"Small needs the shape \(2,\)"),
    (Label, "ééé", "Label has room for 4 bytes"),
    (Pair, {"x": 1}, r"Pair has the fields \['x', 'y'\], but was given \['x'\]"),
    (Pair, {"x": 1, "y": None}, "Pair.y"),
    (Pair, np.zeros((2, 2)), "Pair has the fields"),
    (Tag, 1, "Tag is a tag"),
    (Vector, 1e300, "Vector .* too large"),
    (Small, np.ma.array([1, 2], np.int8, mask=[0, 1]), "Small was given masked values"),
])
def test_a_value_that_does_not_fit_is_refused_by_name(world, component, values, words):
    with pytest.raises(covey.ArgumentError, match=words):
        world.spawn(2, {component: values})
    assert world.count == 0


@pytest.mark.parametrize("dtype", [object, "U4", "f2", "M8[s]", [("a", "f4"), ("b", object)], [], "S"])
def test_a_dtype_that_covey_cannot_hold_is_refused(dtype):
    with pytest.raises(covey.ArgumentError, match="Odd"):
        covey.Component("Odd", dtype)


def test_a_name_is_one_type(world):
    entity, = world.spawn(1, {Small: 7})
    assert world.get(entity, pickle.loads(pickle.dumps(Small))) == 7
    assert world.get(entity, pickle.loads(pickle.dumps(world.component("Small")))) == 7
    wider = covey.Component("Small", ("f8", 100))
    query = world.query(has=[Small])
    for use in (lambda: world.get(entity, wider), lambda: world.set(entity, wider, 1),
                lambda: query.get(wider), lambda: world.query(writes=[wider])):
        with pytest.raises(covey.ArgumentError, match="Small"):
            use()
    with pytest.raises(covey.ArgumentError, match="zero byte"):
        covey.Component("Small\0er")


def test_a_component_that_was_found_in_another_world_is_checked(world):
    with covey.World(workers=1) as other:
        other.spawn(1, {covey.Component("Small", "f8"): None})
        found = other.component("Small")
    entity, = world.spawn(1, {Small: 7})
    with pytest.raises(covey.ArgumentError, match="Small"):
        world.get(entity, found)
    with pytest.raises(LookupError, match="Absent"):
        world.component("Absent")


def test_a_list_may_mix_entities_from_arrays_with_plain_ints(world):
    link = covey.Component("Link", [("to", covey.ENTITY)])
    first, second = world.spawn(2, {Small: [5, 6]})
    assert world.get([first, int(second)], Small).tolist() == [5, 6]
    pending, = world.commands.spawn(1, {Tag: None})
    world.commands.spawn(3, {link: [(first,), (0,), (pending,)]})
    world.sync()
    assert world.query(has=[link]).get(link)["to"].tolist() == [first, 0, *world.query(has=[Tag]).entities]


def test_alive_and_has_give_a_mask_for_many_entities(world):
    entities = world.spawn(3, {Small: None})
    world.destroy(entities[0])
    world.add(entities[2], Tag)
    assert world.alive(entities).tolist() == [False, True, True]
    assert world.has(entities, Tag).tolist() == [False, False, True]
    assert world.alive(entities[1]) is True and world.has(entities[1], Tag) is False
    assert world.alive(entities[:1]).shape == (1,)


def test_another_dtype_of_the_same_size_is_refused(world):
    entity, = world.spawn(1, {covey.Component("Count", "i8"): 7})
    with covey.World(workers=1) as other:
        other.spawn(1, {covey.Component("Count", "f8"): None})
        found = other.component("Count")
    for component in (covey.Component("Count", "f8"), found):
        with pytest.raises(covey.ArgumentError, match="Count"):
            world.get(entity, component)


def test_every_text_of_an_array_is_hashed(world):
    names = covey.Component("Names", ("S8", 3))
    entity, = world.spawn(1, {names: ["a", "b", "c"]})
    before = world.hash()
    world.set(entity, names, ["a", "b", "d"])
    assert world.hash() != before
