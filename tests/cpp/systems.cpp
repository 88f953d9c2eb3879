// What each kind of parameter and option gives a callback, and how long captures and owners last.
#include "from_c.h"
#include "support.hpp"

struct Position {
    float x, y;
};
struct Velocity {
    float x, y;
};
struct Fuse {
    int frames;
};
struct Marked {
};
struct Total {
    int value;
    void operator+=(const Total &part)
    {
        value += part.value;
    }
};
struct Ping {
    int value;
};

struct Docked {
    int32_t bay;
    cvy::entity ship;
};
template <> struct cvy::traits<Docked> {
    static auto fields()
    {
        return cvy::fields(cvy::field("bay", &Docked::bay),
                           cvy::relation("ship", &Docked::ship, CVY_THEN_REMOVE));
    }
};

struct Selected {
};
template <> struct cvy::traits<Selected> {
    static constexpr uint32_t kind = CVY_SPARSE;
};

namespace
{

struct Private {
    float value;
};

// A capture that can only be moved, and counts its end.
struct Capture {
    int *ended;
    explicit Capture(int *count) : ended(count)
    {
    }
    Capture(Capture &&other) noexcept : ended(std::exchange(other.ended, nullptr))
    {
    }
    ~Capture()
    {
        if (ended) {
            ++*ended;
        }
    }
};

void move_spans(cvy::batch &batch, cvy::span<Position> positions, cvy::span<const Velocity> velocities)
{
    for (size_t i = 0; i < positions.size(); i++) {
        positions[i].x += velocities[i].x * batch.dt();
        positions[i].y += velocities[i].y * batch.dt();
    }
}

template <class... Filters> int sum_of_fuses(cvy::world &world, const Filters &...filters)
{
    int sum = 0;
    world.each([&](const Fuse &fuse) { sum += fuse.frames; }, filters...);
    return sum;
}

} // namespace

cvy::entity spawn_other_private(cvy::world &world)
{
    return world.spawn(Private{1});
}

CPP_TEST(rows_and_spans_give_the_hash_of_the_same_program_in_c)
{
    for (int i = 0; i < 3000; i++) {
        world.spawn(Position{0, 0}, Velocity{float(i % 100), float(i % 7)}, Fuse{1 + i % 6});
    }
    world.system("move", move_spans);
    const Fuse fresh{3};
    world.system("burn", [fresh](cvy::batch &batch, cvy::entity spark, Fuse &fuse, const Position &position) {
        if (--fuse.frames <= 0) {
            batch.destroy(spark);
            batch.spawn(position, Velocity{-position.y, position.x}, fresh);
        }
    });
    for (int frame = 0; frame < 8; frame++) {
        world.step(0.25f);
    }
    assert_true(world.hash() == run_sparks_in_c(1, 3000, 8));
}

CPP_SINGLE_TEST(filters_narrow_the_matches)
{
    world.spawn(Fuse{1});
    world.spawn(Fuse{2}, Marked{});
    world.spawn(Fuse{4}, Shield{});
    world.enable<Shield>(world.spawn(Fuse{8}, Shield{}), false);
    world.spawn(Fuse{16}, Docked{3, {}});
    world.spawn(Fuse{32}, cvy::disabled{});
    assert_int_equal(sum_of_fuses(world), 31);
    assert_int_equal(sum_of_fuses(world, cvy::with<Marked>{}), 2);
    assert_int_equal(sum_of_fuses(world, cvy::without<Marked, Shield>{}), 17);
    assert_int_equal(sum_of_fuses(world, cvy::any_of<Marked, Docked>{}), 18);
    assert_int_equal(sum_of_fuses(world, cvy::off<Shield>{}), 8);
    assert_int_equal(sum_of_fuses(world, cvy::on_or_off<Shield>{}), 12);
    assert_int_equal(sum_of_fuses(world, cvy::with<cvy::disabled>{}), 32);
    assert_int_equal(sum_of_fuses(world, cvy::where(&Docked::bay, 3)), 16);
    assert_int_equal(sum_of_fuses(world, cvy::where(&Docked::bay, 4)), 0);
    assert_int_equal(sum_of_fuses(world, CVY_WITH(Shield)), 4);
    assert_throws(test, sum_of_fuses(world, cvy::where(&Fuse::frames, 1)), CVY_ERROR_TYPE, "fields");

    int rows = 0;
    world.each([&](const Marked *, const Shield *, cvy::any_of<Marked, Shield>) { rows++; });
    assert_int_equal(rows, 2);
}

CPP_SINGLE_TEST(any_of_keeps_its_meaning_beside_other_terms_of_its_types)
{
    world.spawn(Fuse{1}, Marked{});
    world.spawn(Fuse{2}, Ping{});
    world.spawn(Fuse{4}, Total{});
    world.spawn(Fuse{8}, Ping{}, Total{});
    world.spawn(Ping{});
    assert_int_equal(sum_of_fuses(world, cvy::any_of<Marked, Ping>{}, cvy::any_of<Marked, Total>{}), 9);
    assert_int_equal(sum_of_fuses(world, cvy::with<Marked>{}, cvy::any_of<Marked, Ping>{}), 1);
    assert_int_equal(sum_of_fuses(world, cvy::any_of<Marked, Ping>{}, cvy::with<Marked>{}), 1);
    assert_int_equal((world.query<Fuse &, cvy::any_of<Fuse, Ping>>().count()), 4);
}

// The loops take rows 0 to count, which are not those of a list.
CPP_SINGLE_TEST(a_row_list_is_refused)
{
    assert_throws(test, sum_of_fuses(world, CVY_WITH(Shield, CVY_ROW_LIST)), CVY_ERROR_CALLBACK,
                  "CVY_ROW_LIST");
}

CPP_TEST(a_change_filter_joins_the_term_that_reads)
{
    const cvy::entity touched = world.spawn(Fuse{1});
    world.spawn(Fuse{10}, Marked{});
    std::atomic<int> seen{0};
    world.system("watch", [&](cvy::changed<Fuse>, const Fuse &fuse) { seen += fuse.frames; });
    world.step(0);
    world.step(0);
    assert_int_equal(seen, 11);
    world.modify<Fuse>(touched)->frames = 100;
    world.step(0);
    assert_int_equal(seen, 111);
}

CPP_TEST(optional_parameters_are_null_or_empty_where_absent)
{
    const cvy::entity bare = world.spawn(Fuse{0}), selected = world.spawn(Fuse{0}, Selected{});
    const cvy::entity full = world.spawn(Fuse{0}, Ping{5}, Marked{});
    world.system("rows", [](Fuse &fuse, Ping *ping, const Marked *mark, const Selected *selection,
                            cvy::maybe<cvy::resource<const Total>> total) {
        CHECK(!total);
        fuse.frames = (ping ? ping->value++ : 0) + (mark ? 10 : 0) + (selection ? 20 : 0);
    });
    world.system("spans", [](cvy::span<const cvy::entity> entities, cvy::span<Fuse> fuses,
                             cvy::maybe<cvy::span<const Ping>> pings) {
        CHECK(entities.size() == fuses.size());
        for (size_t i = 0; i < pings.size(); i++) {
            fuses[i].frames += 100 * pings[i].value;
        }
    });
    world.step(0);
    assert_int_equal(world.get<Fuse>(bare)->frames, 0);
    assert_int_equal(world.get<Fuse>(selected)->frames, 20);
    assert_int_equal(world.get<Fuse>(full)->frames, 615);
}

CPP_TEST(lookups_and_parents_reach_other_entities)
{
    const cvy::entity ship = world.spawn(Fuse{7}, Total{0}, Position{1, 0});
    const cvy::entity boat = world.spawn_child(ship, Docked{2, ship}, Position{2, 0});
    const cvy::entity oar = world.spawn_child(boat, Position{4, 0});
    world.system("pay", [](cvy::entity self, const Docked &docked, cvy::lookup<const Fuse> fuses,
                           cvy::lookup<Total> totals) {
        CHECK(!fuses(self));
        totals(docked.ship)->value += docked.bay * fuses(docked.ship)->frames;
    });
    world.system("place", [](Position &position, cvy::parent<Position> above) {
        position.y = position.x + (above ? above->y : 0);
    });
    world.step(0);
    assert_int_equal(world.get<Total>(ship)->value, 14);
    assert_true(world.get<Position>(oar)->y == 7 && world.parent_of(oar) == boat);
}

CPP_TEST(events_lists_and_sums_keep_replay_order)
{
    for (int i = 0; i < 3000; i++) {
        world.spawn(Fuse{i});
    }
    world.system(
        "give",
        [](const Fuse &fuse, cvy::send<Ping> ping, cvy::collect<Fuse> keep, cvy::reduce<Total> sum) {
            ping({fuse.frames});
            keep(fuse);
            sum({1});
        },
        cvy::grain(100));
    int next = -1;
    world.system("take",
                 [&next](cvy::receive<Ping> pings, cvy::collected<Fuse> kept, cvy::resource<Total> total) {
                     for (const Ping &ping : pings) {
                         CHECK(ping.value == next++);
                     }
                     total->value += kept[2999].frames;
                 });
    world.send(Ping{-1});
    world.step(0);
    assert_int_equal(next, 3000);
    assert_int_equal(world.get_resource<Total>()->value, 5999);
    assert_int_equal(world.collected<Fuse>().size(), 3000);
    assert_int_equal(world.receive<Ping>().end()[-1].value, 2999);
}

CPP_TEST(a_missing_resource_fails_the_step_by_name)
{
    world.system("needy", [](cvy::resource<Total> total) { total->value++; });
    assert_throws(test, world.step(0), CVY_ERROR_CALLBACK,
                  "system \"needy\": the world has no resource Total");
    Total own{1};
    world.bind_resource(own);
    world.step(0);
    assert_int_equal(own.value, 2);
    world.remove_resource<Total>();
}

CPP_TEST(reactions_and_relations_follow_a_destroyed_target)
{
    const cvy::entity ship = world.spawn(Marked{});
    cvy::entity boat, lost;
    size_t gained = 0, moored = 0;
    int last_bay = 0;
    world.system("count", [&](cvy::entity self, Marked, cvy::holders<&Docked::ship> docked) {
        moored = docked(self).size();
    });
    world.system("mirror", [&](cvy::removed<Docked> gone, cvy::added<Docked> fresh) {
        gained += fresh.size();
        if (!gone.empty()) {
            lost = gone[0];
            last_bay = gone.last_values()[0].bay;
        }
    });
    boat = world.spawn(Docked{4, ship});
    world.step(0);
    assert_true(gained == 1 && moored == 1 && !lost);
    assert_true(world.holders<&Docked::bay>(4)[0] == boat);
    world.destroy(ship);
    world.step(0);
    assert_true(gained == 1 && lost == boat && last_bay == 4 && !world.has<Docked>(boat));
}

CPP_TEST(options_place_systems_and_one_that_takes_the_world_may_change_it)
{
    world.set_resource(Total{0});
    const auto digit = [](int value) {
        return [value](cvy::resource<Total> total) { total->value = total->value * 10 + value; };
    };
    const cvy::group twice = world.group("twice", cvy::presentation, 0.5f);
    world.system("fixed", digit(4), cvy::in(twice));
    world.system("b", digit(2), cvy::after("a"), cvy::before("c"));
    const cvy::system third = world.system("c", digit(3));
    world.system("a", digit(1), cvy::pinned);
    world.system("spawner", [made = 0](cvy::world &own, cvy::batch &batch) mutable {
        own.spawn(Fuse{++made + int(batch.frame())});
    });
    world.step(1);
    assert_int_equal(world.get_resource<Total>()->value, 12344);
    world.modify_resource<Total>()->value = 0;
    world.enable(third, false);
    world.destroy(twice);
    world.step(1);
    assert_int_equal(world.get_resource<Total>()->value, 12);
    assert_int_equal(sum_of_fuses(world), 4);
}

CPP_TEST(the_host_loops_over_kept_queries_and_in_parallel)
{
    world.spawn_many(3000, Fuse{1});
    const cvy::query fuses = world.query<Fuse &, cvy::without<Marked>>();
    world.parallel_each([](cvy::batch &batch, cvy::entity self, Fuse &fuse) {
        fuse.frames++;
        if (cvy_entity_index(self.c()) % 3 == 0) {
            batch.add<Marked>(self);
        }
    });
    const cvy::commands later = world.commands();
    later.record().spawn(Fuse{5});
    later.submit();
    world.sync();
    assert_int_equal(fuses.count(), 2001);
    fuses.each([](Fuse &fuse) { fuse.frames = 0; });
    assert_int_equal(sum_of_fuses(world), 2000);
    assert_throws(test, fuses.each([](const Ping &) { CHECK(false); }), CVY_ERROR_ACCESS, "Ping");
}

CPP_SINGLE_TEST(captures_and_owners_end_once_in_any_order)
{
    int ended = 0;
    const auto callback = [&ended] { return [capture = Capture(&ended)](const Fuse &) {}; };
    const cvy::system first = world.system("first", callback());
    assert_throws(test, world.system("first", callback()), CVY_ERROR_ARGUMENT, "first");
    assert_int_equal(ended, 1);
    world.destroy(first);
    assert_int_equal(ended, 2);

    const cvy_query released = world.query<Fuse>().c();
    assert_throws(test, cvy::detail::checked(world.c(), cvy_query_destroy(world.c(), released)),
                  CVY_ERROR_STALE, "query");

    cvy::query query;
    cvy::snapshot snapshot;
    cvy::commands commands;
    {
        cvy::world made(2);
        made.system("kept", callback());
        made.system("counts", [own = made.query<Fuse>()] { CHECK(own.count() == 0); });
        query = made.query<Ping>();
        snapshot = made.snapshot();
        commands = made.commands();
        cvy::world moved = std::move(made);
        moved.step(0);
        assert_true(query && snapshot && commands);
    }
    assert_int_equal(ended, 3);
    assert_false(query || snapshot || commands);
}
