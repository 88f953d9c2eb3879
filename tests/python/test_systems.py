"""Systems in Python, beside compiled ones, and what becomes of their exceptions."""
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import covey

Heat = covey.Component("Heat", np.float64)
Position = covey.Component("Position", [("x", "f4"), ("y", "f4")])
Tag = covey.Component("Tag")

pytestmark = pytest.mark.filterwarnings("error")


def test_a_system_gets_whole_tables_on_the_stepping_thread(world):
    plain, tagged = world.spawn(5000, {Heat: 1}), world.spawn(3000, {Heat: 2, Tag: None})
    world.spawn(7, {Heat: 3, Position: None})
    calls = []

    @world.system(writes=[Heat], without=[Position])
    def warm(batch):
        batch[Heat] += batch.dt
        calls.append((len(batch), batch.entities[0], batch.dt, batch.frame, threading.get_ident()))

    world.step(0.1)
    world.step(0.2)
    assert sorted(calls) == [(count, first, dt, frame, threading.get_ident())
                             for count, first in ((3000, tagged[0]), (5000, plain[0]))
                             for frame, dt in enumerate((0.1, 0.2))]
    assert set(world.query().get(Heat)) == {1 + 0.1 + 0.2, 2 + 0.1 + 0.2, 3}


def test_python_and_compiled_systems_give_one_result_at_any_worker_count(compiled):
    def run(workers):
        with covey.World(workers=workers) as world:
            world.load_systems(compiled)
            world.set_resource(world.component("Gravity"), {"pull": 2})
            world.spawn(20000, {Position: (0, np.arange(20000) % 10)})

            @world.system(reads=[Position], after=["fall"])
            def land(batch):
                landed = batch.entities[batch[Position]["y"] < 0]
                world.commands.destroy(landed)
                world.commands.spawn(len(landed) // 2, {Position: (batch.frame, 100)})

            for _ in range(3):
                world.step(1)
            return world.count, world.hash()

    (count, _), = {run(workers) for workers in (1, 2, 8)}
    assert count == 20000 - 12000 + 6000


def test_order_groups_and_fixed_steps(world):
    calls = []
    world.group("physics", fixed_dt=0.25)
    world.group("seldom", every=2, after=["physics"])
    world.system(name="draw", group="presentation")(lambda batch: calls.append("draw"))
    world.system(name="rare", group="seldom")(lambda batch: calls.append("rare"))
    world.system(name="late", group="physics")(lambda batch: calls.append((batch.tick, batch.dt)))
    world.system(name="early", group="physics", before=["late"])(lambda batch: calls.append("early"))
    world.step(0.5)
    world.enable("physics", False)
    world.step(0.5)
    assert calls == ["early", (0, 0.25), "early", (1, 0.25), "rare", "draw", "draw"]


def test_a_change_filter_sees_the_writes_of_others_but_not_its_own(world):
    entities, counts = world.spawn(5000, {Heat: 0}), []

    @world.system(writes=[Heat], changed=[Heat])
    def settle(batch):
        batch[Heat] += 1
        counts.append((batch.frame, len(batch)))

    world.step(1)
    world.step(1)
    snapshot = world.snapshot()
    for _ in range(2):
        world.restore(snapshot)
        world.set(entities[2000], Heat, 9)
        world.step(1)
        world.step(1)
    assert counts == [(0, 5000), (2, 1024), (2, 1024)]


def test_only_a_system_with_no_terms_changes_the_world_directly(world):
    world.system(name="direct")(lambda batch: world.spawn(1, {Heat: 1}))
    world.system(name="visiting", reads=[Heat])(lambda batch: world.spawn(1))
    with pytest.raises(covey.BusyError, match='"visiting".*world.commands'):
        world.step(1)
    assert world.count == 1


@pytest.mark.parametrize("kind", [ZeroDivisionError, SystemExit, StopIteration, KeyboardInterrupt])
def test_an_exception_stops_the_step_and_the_world_can_be_rolled_back(world, compiled, kind):
    world.spawn(2, {Position: None})
    world.spawn(2, {Position: None, Tag: None})
    errors, calls = [kind("first"), kind("second")], []

    @world.system(writes=[Position])
    def fragile(batch):
        position = batch[Position]
        position["x"] += 1
        world.commands.spawn(1)
        calls.append(batch.frame)
        if len(calls) in (1, 2):
            raise errors[len(calls) - 1]

    world.load_systems(compiled)
    snapshot = world.snapshot()
    for error in errors:
        with pytest.raises(kind) as caught:
            world.step(1)
        assert caught.value is error and 'in system "fragile"' in error.__notes__
        # A debugger can still see the system's views, until the world needs them gone.
        assert caught.traceback[-1].locals["position"]["x"].tolist() == [1, 1]
        world.sync()
        assert world.count == 4 and not world.query().get(Position)["y"].any()
        world.restore(snapshot)
    world.step(1)
    assert calls == [0] * 4 and world.count == 6
    assert world.query(has=[Position]).get(Position).tolist() == [(1, -1)] * 4


def test_the_frames_of_chained_exceptions_let_go_of_their_views(world):
    world.spawn(1, {Heat: 1})

    def inner(heat):
        raise KeyError(len(heat))

    @world.system(reads=[Heat])
    def outer(batch):
        try:
            inner(batch[Heat])
        except KeyError as error:
            raise GeneratorExit from error

    with pytest.raises(RuntimeError, match="GeneratorExit") as kept:
        world.step(1)
    world.spawn(1)
    assert isinstance(kept.value.__cause__.__cause__, KeyError) and world.count == 2


@pytest.mark.parametrize("place", ["python", "compiled"])
def test_ctrl_c_stops_the_step(world, compiled, place):
    calls = []
    if place == "python":
        world.system(name="interrupt")(lambda batch: batch.frame or os.kill(os.getpid(), signal.SIGINT))
    else:
        world.load_systems(compiled, "setup_signal")
    world.system(name="next")(lambda batch: calls.append(batch.frame))
    world.load_systems(compiled, "setup_growth")
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            world.step(1)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (calls, world.count) == ([], 0)
    world.step(1)
    assert (calls, world.count) == ([1], 100000)


def test_a_compiled_system_fails_the_step_with_its_first_error(world, compiled):
    world.spawn(20000, {Position: None})
    world.load_systems(compiled, "setup_failure")
    world.system(name="reader")(lambda batch: world.count)
    with pytest.raises(covey.Error, match='^system "faulty": the first batch$'):
        world.step(1)
    world.enable("faulty", False)
    world.step(1)


@pytest.mark.parametrize("call", [lambda world: world.step(1), covey.World.close, covey.World.snapshot,
                                  lambda world: world.group("more")])
def test_what_belongs_between_steps_is_refused_in_a_system(world, call):
    world.system(name="meddle")(lambda batch: call(world))
    with pytest.raises(covey.BusyError):
        world.step(1)


def test_another_thread_is_refused_during_a_step_and_served_after_it(world):
    with ThreadPoolExecutor(1) as other:
        world.system(name="share")(lambda batch: other.submit(world.spawn, 1).result())
        with pytest.raises(covey.BusyError, match="another thread"):
            world.step(1)
        other.submit(world.spawn, 1).result()
    assert world.count == 1


def test_a_bad_system_is_refused_by_name(world, compiled, tmp_path):
    def generator(batch):
        yield

    world.system(name="twice")(len)
    for kind, words, call in [
        (covey.ArgumentError, "twice", lambda: world.system(name="twice")(len)),
        (covey.ArgumentError, "nowhere", lambda: world.system(group="nowhere")(len)),
        (covey.ArgumentError, "Tag is a tag", lambda: world.system(writes=[Tag])(len)),
        (TypeError, "writes takes a list", lambda: world.system(writes=Heat)),
        (TypeError, "after takes a list", lambda: world.system(after="twice")(len)),
        (TypeError, "generator", lambda: world.system()(generator)),
        (covey.FileError, "absent.so", lambda: world.load_systems(tmp_path / "absent.so")),
        (covey.FileError, "no_such_function", lambda: world.load_systems(compiled, "no_such_function")),
        (covey.ArgumentError, "fall", lambda: [world.load_systems(compiled) for _ in range(2)]),
        (covey.ArgumentError, "dt", lambda: world.step(-1)),
    ]:
        with pytest.raises(kind, match=words):
            call()
    world.step(1)


def test_every_kind_of_compiled_type_is_usable_or_refused(world, compiled):
    world.load_systems(compiled, "setup_kinds")
    raw, lit, rare, path = map(world.component, ("Raw", "Lit", "Rare", "Path"))
    assert [batch[lit].tolist() for batch in world.query(reads=[lit], has=[path])] == [[0, 1], [3, 4]]
    assert world.query().get(raw).view("i4")[-2:].tolist() == [4, -4]
    assert world.query(has=[rare]).get(rare).tolist() == [0, 10, 20, 30, 40]
    with pytest.raises(covey.ArgumentError, match="Rare is sparse"):
        world.query(reads=[rare])
    with pytest.raises(covey.ArgumentError, match="Path owns memory"):
        world.query(reads=[path])


def test_a_cell_that_is_run_again_replaces_its_system_in_place(world):
    world.spawn(2, {Heat: 1})
    world.spawn(3, {Heat: 1, Tag: None})
    calls = []
    world.system(reads=[Heat], name="edited", replace=True)(lambda batch: 1 / 0)
    world.system(name="later")(lambda batch: calls.append("later"))
    with pytest.raises(ZeroDivisionError):
        world.step(1)
    for terms in ({"has": [Tag]}, {}):
        world.system(**terms, name="edited", replace=True)(lambda batch: calls.append(len(batch)))
        world.step(1)
    with pytest.raises(covey.ArgumentError, match="replace=True"):
        world.system(name="edited")(print)
    with pytest.raises(covey.ArgumentError, match="remove_system"):
        world.system(name="edited", after=["later"], replace=True)(print)
    world.step(1)
    assert calls == [3, "later", 0, "later", 0, "later"]


def test_a_system_or_group_is_removed_between_steps(world):
    calls = []
    world.group("trial")
    world.system(name="inner", group="trial")(lambda batch: world.remove_system("inner"))
    world.system(name="kept", after=["trial"])(lambda batch: calls.append("first"))
    with pytest.raises(covey.BusyError):
        world.step(1)
    world.remove_system("kept")
    world.remove_system("trial")
    world.system(name="inner")(lambda batch: calls.append("second"))
    world.step(1)
    assert calls == ["second"]
