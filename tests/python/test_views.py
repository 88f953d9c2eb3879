"""A view never outlives its memory, and the world sees every write through one."""
import gc

import numpy as np
import pytest

import covey

Heat = covey.Component("Heat", np.float64)
Position = covey.Component("Position", [("x", "f4"), ("y", "f4")])
Tag = covey.Component("Tag")

KEEPERS = {
    "view": lambda view: view,
    "slice": lambda view: view[1::2],
    "field": lambda view: view["x"],
    "row": lambda view: view[0],
    "base": lambda view: view.base,
    "loan": lambda view: view.base.base,
    "memoryview": memoryview,
    "iterator": lambda view: view.flat,
    "buffer": lambda view: np.frombuffer(view, np.uint8),
}


def only_batch(query):
    batch, = query
    return batch


def test_views_share_the_worlds_memory(world):
    entities = world.spawn(3, {Heat: [1, 2, 3]})
    query = world.query(writes=[Heat])
    first, second = only_batch(query)[Heat], only_batch(query)[Heat]
    first[1] = 9
    assert second[1] == world.get(entities[1], Heat) == 9


@pytest.mark.parametrize("keep", KEEPERS.values(), ids=KEEPERS)
def test_whatever_descends_from_a_view_keeps_the_world_still(world, keep):
    world.spawn(4, {Position: None})
    kept = keep(only_batch(world.query(writes=[Position]))[Position])
    with pytest.raises(covey.ViewError, match="Position"):
        world.spawn(100000, {Position: None})
    del kept
    assert len(world.spawn(100000, {Position: None})) == 100000


def test_every_call_that_would_leave_a_view_stale_is_refused_and_loses_nothing(world, compiled, tmp_path):
    entity, = world.spawn(1, {Heat: 1})
    snapshot, query, changed = world.snapshot(), world.query(writes=[Heat]), world.query(changed=[Heat])
    world.save(tmp_path / "saved")
    view = only_batch(query)[Heat]
    world.commands.spawn(1)
    for call in (
        lambda: world.spawn(1), lambda: world.destroy(entity), lambda: world.add(entity, Tag),
        lambda: world.set(entity, Position, None), lambda: world.remove(entity, Heat), lambda: query.add(Tag),
        lambda: query.remove(Heat), query.destroy, lambda: world.step(1), world.sync, world.hash,
        world.snapshot, lambda: world.restore(snapshot), lambda: world.load(tmp_path / "saved"),
        lambda: world.load_systems(compiled), lambda: list(changed),
    ):
        with pytest.raises(covey.ViewError):
            call()
    view[0] = 5
    del view
    world.sync()
    assert (world.count, world.frame, world.get(entity, Heat)) == (2, 0, 5)


def test_copies_and_garbage_hold_nothing_up(world):
    world.spawn(2, {Heat: 1})
    batch = only_batch(world.query(reads=[Heat]))
    kept = [batch[Heat].copy(), batch[Heat] * 2, batch[Heat][0], batch.entities, batch]
    cycle = [batch[Heat]]
    cycle.append(cycle)
    del cycle
    world.destroy(kept[3])
    assert world.count == 0


def test_a_batch_expires(world):
    world.spawn(1, {Heat: 1})
    for end in (world.hash, lambda: world.spawn(1), world.close):
        batch = only_batch(world.query(writes=[Heat]))
        end()
        for use in (lambda: batch[Heat], lambda: batch.entities):
            with pytest.raises(covey.DeadError, match="expired"):
                use()


@pytest.mark.parametrize("closes", [True, False])
def test_a_view_keeps_its_memory_when_the_world_is_gone(closes):
    world = covey.World(workers=2)
    world.spawn(1000000, {Heat: 3})  # so large that it would be unmapped
    part = only_batch(world.query(writes=[Heat]))[Heat][::1000]
    if closes:
        world.close()
    del world
    gc.collect()
    part += 1
    assert part.sum() == 4000


def test_a_read_term_cannot_be_written(world):
    world.spawn(2, {Heat: 1, Position: None})
    batch = only_batch(world.query(reads=[Heat]))
    with pytest.raises(covey.ArgumentError, match="Heat is not among the query's writes") as kept:
        batch[Heat] = 2
    with pytest.raises(covey.ArgumentError, match="Position is not among"):
        batch[Position]
    with pytest.raises(ValueError, match="read-only"):
        batch[Heat] += 1
    with pytest.raises(ValueError, match="WRITEABLE"):
        batch[Heat].flags.writeable = True
    world.step(1)
    assert kept.value and world.query().get(Heat).tolist() == [1, 1]


def test_assignments_from_overlapping_views_read_before_they_write(world):
    world.spawn(1, {Position: (1, 2)})
    batch = only_batch(world.query(writes=[Position]))
    batch[Position] = batch[Position]["y"], batch[Position]["x"]
    assert batch[Position].tolist() == [(2, 1)]


def test_hashes_snapshots_and_change_filters_see_writes(world):
    entities = world.spawn(5000, {Heat: 1})
    query, changed = world.query(writes=[Heat]), world.query(changed=[Heat])
    first, before = world.snapshot(), world.hash()
    assert (len(only_batch(changed)), list(changed)) == (5000, [])
    world.snapshot()  # the next one reuses this, and copies only what it knows to differ

    only_batch(query)[Heat][4321] = 2
    assert len(changed) == 5000
    second, after = world.snapshot(), world.hash()
    assert after != before
    world.restore(first)
    assert (world.hash(), world.get(entities[4321], Heat)) == (before, 1)
    world.restore(second)
    assert (world.hash(), world.get(entities[4321], Heat)) == (after, 2)


def test_a_compiled_change_filter_sees_writes(world, compiled):
    world.load_systems(compiled, "setup_counter")
    score = world.component("Score")
    entity, = world.spawn(1, {Position: None, score: 0})

    @world.system(writes=[Position])
    def push(batch):
        batch[Position]["x"] += 1

    def runs_in_two_steps():
        before = world.get(entity, score)
        world.step(1)
        world.step(1)
        return world.get(entity, score) - before

    assert runs_in_two_steps() == 2
    world.enable("push", False)
    assert (runs_in_two_steps(), runs_in_two_steps()) == (1, 0)
    only_batch(world.query(reads=[Position]))[Position].copy()
    assert runs_in_two_steps() == 0
    only_batch(world.query(writes=[Position]))[Position]["x"] = 7
    assert runs_in_two_steps() == 1


def test_a_system_that_keeps_a_view_stops_the_step_before_rows_move(world, compiled):
    entities, kept = world.spawn(2, {Position: (1, 2)}), []

    @world.system(writes=[Position])
    def hoard(batch):
        kept.append(batch[Position]["x"])
        world.commands.destroy(batch.entities)

    world.load_systems(compiled, "setup_growth")
    with pytest.raises(covey.ViewError, match="Position") as caught:
        world.step(1)
    assert caught.value.__notes__ == ['in system "hoard"']
    kept[0][:] = 5
    assert world.count == 2 and world.get(entities, Position).tolist() == [(5, 2), (5, 2)]
    with pytest.raises(covey.ViewError):
        world.step(1)
    kept.clear()
    world.enable("hoard", False)
    world.step(1)
    assert world.count == 100002


def test_a_cell_that_failed_does_not_hold_the_world_still(world, monkeypatch):
    def analyse():
        for batch in world.query(reads=[Heat]):
            heat = batch[Heat]
            heat[len(heat)]

    world.spawn(3, {Heat: 1})
    with pytest.raises(IndexError) as caught:
        analyse()
    # This is what Python's prompt and IPython do with an exception that nothing caught.
    monkeypatch.setattr("sys.last_value", caught.value, raising=False)
    monkeypatch.setattr("sys.last_traceback", caught.tb, raising=False)
    world.step(1)
    assert world.frame == 1


def test_only_a_columns_own_view_is_assigned_without_a_copy(world):
    Cold = covey.Component("Cold", np.float32)
    Warm = covey.Component("Warm", np.float32)
    world.spawn(3, {Cold: [1, 2, 3], Warm: 0})
    query = world.query(writes=[Cold, Warm])
    batch = only_batch(query)
    batch[Cold] += 1
    batch[Warm] = batch[Cold]
    batch[Cold] = batch[Cold][::-1]
    assert query.get(Warm).tolist() == [2, 3, 4]
    assert query.get(Cold).tolist() == [4, 3, 2]
