"""Entities, queries, commands, snapshots, saves and the report."""
import copy
import gc
import weakref

import numpy as np
import pytest

import covey

Heat = covey.Component("Heat", np.float64)
Link = covey.Component("Link", [("to", covey.ENTITY)])
Tag = covey.Component("Tag")


def test_entities_are_changed_one_at_a_time_or_together(world):
    entities = world.spawn(4, {Heat: np.arange(4)})
    world.add(entities[:2], Tag)
    world.remove(int(entities[0]), Tag)
    world.set(entities[2:], Heat, [7, 8])
    world.destroy(entities[3])
    assert [world.has(entity, Tag) for entity in entities] == [False, True, False, False]
    assert [world.alive(entity) for entity in entities] == [True, True, True, False]
    assert world.get(entities[:3], Heat).tolist() == [0, 1, 7]


def test_a_dead_entity_fails_the_whole_call(world):
    entities = world.spawn(2, {Heat: 1})
    world.destroy(entities[1])
    before = world.hash()
    for call in (lambda: world.set(entities, Heat, 2), lambda: world.add(entities, Tag),
                 lambda: world.destroy(entities), lambda: world.get(entities, Heat)):
        with pytest.raises(covey.DeadError):
            call()
    with pytest.raises(LookupError, match="has no Link"):
        world.get(entities[0], Link)
    for entity in (-1, 1.0, np.array([True, False])):
        with pytest.raises(covey.ArgumentError, match="entity"):
            world.destroy(entity)
    assert world.hash() == before


def test_queries_copy_and_change_all_their_matches(world):
    world.spawn(2, {Heat: [1, 2]})
    tagged = world.spawn(3, {Heat: [3, 4, 5], Tag: None})
    query = world.query(reads=[Heat])
    assert query is world.query(reads=[Heat]) and len(query) == 5
    query.set(Heat, query.get(Heat) * 10)
    assert np.array_equal(world.get(query.entities, Heat), query.get(Heat))
    assert world.get(tagged, Heat).tolist() == [30, 40, 50]
    world.query(has=[Tag]).add(Link)
    world.query(without=[Tag]).destroy()
    query.remove(Tag)
    assert world.query(has=[Link], without=[Tag]).entities.tolist() == tagged.tolist() and world.count == 3
    assert [len(batch) for batch in world.query()] == [3]


def test_commands_wait_and_pending_entities_are_rewritten(world):
    old, doomed = world.spawn(2, {Heat: 1})
    pending = world.commands.spawn(2, {Heat: [5, 6]})
    world.commands.set(old, Link, {"to": pending[1]})
    world.commands.add(pending.tolist(), Tag)
    world.commands.remove(old, Heat)
    world.commands.destroy(doomed)
    world.commands.set(doomed, Heat, 2)
    assert world.count == 2
    with pytest.raises(covey.BusyError, match="sync"):
        world.snapshot()
    world.sync()
    target = world.get(old, Link)["to"]
    assert world.get(target, Heat) == 6 and world.has(target, Tag)
    assert world.count == 3 and not world.has(old, Heat)


def test_resources(world):
    with pytest.raises(LookupError, match="Heat"):
        world.resource(Heat)
    world.set_resource(Heat, 4)
    assert world.resource(Heat) == 4


def test_a_ring_of_snapshots_restores_each_frame(world):
    ring = []
    for frame in range(6):
        world.spawn(700, {Heat: frame})
        ring = ring[-2:] + [(world.snapshot(), world.hash())]
    world.commands.spawn(1)
    for snapshot, expected in ring:
        world.restore(snapshot)
        world.sync()
        assert world.hash() == expected
    with covey.World(workers=1) as other, pytest.raises(covey.ArgumentError, match="itself"):
        other.restore(ring[0][0])


def test_a_save_loads_with_or_without_its_components(world, tmp_path):
    entities = world.spawn(3, {Heat: [1, 2, 3], Tag: None})
    world.step(1)
    world.save(tmp_path / "wörld")
    with covey.World(workers=1) as other:
        other.load(tmp_path / "wörld")
        assert (other.hash(), other.frame) == (world.hash(), 1)
        assert other.get(entities, other.component("Heat")).tolist() == [1, 2, 3]


def test_a_load_migrates_values_and_warns_of_each_loss(world, tmp_path):
    old = covey.Component("Body", [("mass", "f4"), ("age", "i4"), ("size", "i4")])
    entity, = world.spawn(1, {old: (1, 2, 3)})
    world.save(tmp_path / "old")
    new = covey.Component("Body", [("mass", "f8")])
    with covey.World(workers=1) as other:
        with pytest.warns(covey.CoveyWarning) as warnings:
            other.load(tmp_path / "old", [new])
        assert len(warnings) == 2 and other.get(entity, new)["mass"] == 1


def test_a_bad_file_is_named_and_changes_nothing(world, tmp_path):
    world.spawn(1)
    (tmp_path / "text").write_text("not a world")
    for call, name in ((world.load, "absent"), (world.load, "text"), (world.save, "text/x"),
                       (world.report, "text/x")):
        with pytest.raises(covey.FileError, match=name):
            call(tmp_path / name)
    assert world.count == 1


def test_the_report_has_python_systems(world, tmp_path):
    world.spawn(1, {Heat: 1})
    world.system(name="simmer", writes=[Heat])(len)
    world.profile()
    world.step(1)
    world.report(tmp_path / "report.html")
    assert all(word in (tmp_path / "report.html").read_text() for word in ("simmer", "Heat", "</html>"))


def test_a_closed_world_refuses_everything(world):
    query, commands = world.query(), world.commands
    commands.spawn(1)
    world.close()
    for call in (lambda: world.spawn(1), lambda: len(query), lambda: list(query), lambda: commands.spawn(1),
                 lambda: world.step(1), world.hash):
        with pytest.raises(covey.DeadError, match="closed"):
            call()


def test_a_world_that_is_dropped_is_freed():
    def make():
        world = covey.World(workers=2)
        world.system()(lambda batch: world.count)
        world.step(1)
        return weakref.ref(world._core.check_open())

    memory = make()
    gc.collect()
    assert memory() is None


def test_bad_arguments_of_a_world(capfd):
    for workers in (-1, 1025, 2**32 + 1):
        with pytest.raises(covey.ArgumentError, match="workers"):
            covey.World(workers=workers)
    with covey.World(workers=1) as world:
        with pytest.raises(covey.ArgumentError, match="count"):
            world.spawn(-1)
        with pytest.raises(TypeError, match="save it"):
            copy.copy(world)
    assert capfd.readouterr().err == ""


def test_a_change_filter_made_after_a_restore_is_its_own(world):
    entity, = world.spawn(1, {Heat: 1})
    start = world.snapshot()
    early = world.query(changed=[Heat])
    world.restore(start)
    late = world.query(changed=[Heat])
    for value in (2, 3):
        world.set(entity, Heat, value)
        assert (len(list(early)), len(list(late))) == (1, 1)
