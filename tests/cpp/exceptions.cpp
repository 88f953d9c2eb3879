// Exceptions from callbacks and hooks reach the caller, and the first in replay order wins.
#include "support.hpp"

#include <stdexcept>
#include <string>

struct Number {
    int value;
};
struct Other {
    int value;
};

// These have no text, so only their place tells them apart.
struct Oops {
    int value;
};

struct Brittle {
    static inline bool breaks = false;
    int value = 0;
    Brittle() = default;
    Brittle(const Brittle &other) : value(other.value)
    {
        if (breaks) {
            throw Oops{9};
        }
    }
};

struct Unreadable {
    int value;
};
template <> struct cvy::traits<Unreadable> {
    static std::string save(const Unreadable &)
    {
        return "?";
    }
    static bool load(Unreadable &, std::string_view)
    {
        throw Oops{8};
    }
};

struct Unwritable {
    char letter;
};
template <> struct cvy::traits<Unwritable> {
    static std::string save(const Unwritable &value)
    {
        return value.letter ? std::string(1, value.letter) : throw Oops{7};
    }
    static bool load(Unwritable &value, std::string_view saved)
    {
        value.letter = saved.at(0);
        return true;
    }
};

static void spawn_numbers(cvy::world &world)
{
    for (int i = 0; i < 4000; i++) {
        world.spawn(Number{i}, Other{i});
    }
}

CPP_TEST(the_first_exception_in_replay_order_reaches_the_caller)
{
    spawn_numbers(world);
    world.system(
        "early",
        [](Number &number) {
            if (number.value >= 2500 && number.value % 50 == 7) {
                throw Oops{number.value};
            }
        },
        cvy::grain(100));
    // Independent of the first, and with the same sentences.
    world.system(
        "late", [](Other &other) { throw Oops{-other.value}; }, cvy::grain(1));
    for (uint64_t seed = 0; seed < 4; seed++) {
        cvy_world_set_chaos(world.c(), seed);
        assert_int_equal(thrown_by<Oops>(test, [&] { world.step(0); }).value, 2507);
        assert_contains(world.last_error(), "system \"early\": exception at entity ");
    }
}

CPP_TEST_AT(the_first_in_replay_order_wins_though_another_worker_threw_earlier, 2, 8)
{
    world.spawn(Number{0});
    world.spawn(Other{0});
    rendezvous thrown{};
    world.system("first", [&thrown](Number &) {
        rendezvous_await(&thrown, 1);
        throw Oops{1};
    });
    world.system("second", [](Other &) { throw Oops{2}; });
    world.system("afterwards", [&thrown](const Other &) { rendezvous_arrive(&thrown); });
    assert_int_equal(thrown_by<Oops>(test, [&] { world.step(0); }).value, 1);
}

CPP_TEST(the_frame_goes_on_and_the_next_one_starts_clean)
{
    const cvy::entity counter = world.spawn(Number{0});
    const auto throw_once = [](int value) {
        return [value](cvy::batch &batch) {
            if (batch.frame() == 0) {
                throw Oops{value};
            }
        };
    };
    world.system("last", throw_once(2), cvy::in(cvy::presentation));
    world.system("first", throw_once(1), cvy::in(cvy::initialization));
    world.system("count", [](Number &number) { number.value++; });
    assert_int_equal(thrown_by<Oops>(test, [&] { world.step(0); }).value, 1);
    world.step(0);
    assert_int_equal(world.get<Number>(counter)->value, 2);
}

CPP_TEST(the_first_of_several_fixed_steps_wins)
{
    spawn_numbers(world);
    const cvy::group fixed = world.group("fixed", cvy::simulation, 0.25f);
    world.system(
        "ticks", [](cvy::batch &batch, cvy::span<Number>) { throw Oops{int(batch.tick())}; }, cvy::in(fixed));
    assert_int_equal(thrown_by<Oops>(test, [&] { world.step(1); }).value, 0);
    assert_int_equal(thrown_by<Oops>(test, [&] { world.run(fixed, 3); }).value, 4);
}

CPP_TEST(an_earlier_error_of_the_library_comes_before_an_exception)
{
    world.system("undeclared",
                 [](cvy::batch &batch) { cvy_read_resource_type(batch.c(), cvy::type_of<Other>()); });
    world.system("throws", [] { throw Oops{1}; });
    assert_throws(test, world.step(0), CVY_ERROR_ACCESS, "undeclared");
}

CPP_TEST(an_exception_keeps_its_type_and_its_whole_text)
{
    std::string text = "%s ";
    while (text.size() < 3000) {
        text += "\xc3\xa9";
    }
    const std::string name(CVY_MAX_NAME, 'n');
    world.system(name.c_str(), [&text](cvy::world &own) {
        own.spawn(Number{1});
        own.each([&text](const Number &) { throw std::out_of_range(text); });
    });
    const auto caught = thrown_by<std::out_of_range>(test, [&] { world.step(0); });
    assert_true(text == caught.what());
    assert_contains(world.last_error(), ": %s \xc3\xa9");
}

CPP_TEST(an_exception_stops_the_hosts_loop_and_leaves_a_parallel_one_in_order)
{
    spawn_numbers(world);
    std::atomic<int> visited{0};
    const auto visit = [&visited](const Number &number) {
        visited++;
        if (number.value >= 1500) {
            throw Oops{number.value};
        }
    };
    assert_int_equal(thrown_by<Oops>(test, [&] { world.each(visit); }).value, 1500);
    assert_int_equal(visited, 1501);
    assert_int_equal(thrown_by<Oops>(test, [&] { world.parallel_each(visit); }).value, 1500);
    world.step(0);
}

CPP_TEST(c_code_that_steps_the_world_gets_an_error)
{
    world.system("throws", [](cvy::batch &batch) { throw Oops{int(batch.frame())}; });
    assert_int_equal(cvy_world_step(world.c(), 0), CVY_ERROR_CALLBACK);
    assert_contains(world.last_error(), "system \"throws\"");
    assert_int_equal(thrown_by<Oops>(test, [&] { world.step(0); }).value, 1);
}

CPP_TEST(an_exception_from_a_copy_constructor_reaches_the_caller)
{
    Brittle::breaks = false;
    const cvy::entity original = world.spawn(Brittle{});
    world.system("copy", [original](cvy::batch &batch) { batch.instantiate(original); });
    Brittle::breaks = true;
    assert_int_equal(thrown_by<Oops>(test, [&] { world.snapshot(); }).value, 9);
    assert_int_equal(thrown_by<Oops>(test, [&] { world.step(0); }).value, 9);
}

CPP_TEST(an_exception_from_a_copy_in_an_exclusive_system_reaches_the_caller)
{
    Brittle::breaks = false;
    const cvy::entity original = world.spawn(Brittle{});
    world.system("copy", [original](cvy::world &own) { own.instantiate(original); });
    Brittle::breaks = true;
    assert_int_equal(thrown_by<Oops>(test, [&] { world.step(0); }).value, 9);
}

CPP_SINGLE_TEST(an_exception_from_load_reaches_the_caller)
{
    const std::string path = "cpp-strings-" + std::to_string(test->workers) + ".cvy";
    world.spawn(Unreadable{});
    world.save(path.c_str());
    assert_int_equal(thrown_by<Oops>(test, [&] { world.load(path.c_str()); }).value, 8);
    std::remove(path.c_str());
}

CPP_SINGLE_TEST(a_save_that_throws_leaves_the_old_file)
{
    const char *path = "cpp-unwritable.cvy";
    const cvy::entity entity = world.spawn(Unwritable{'a'});
    world.save(path);
    world.set(entity, Unwritable{0});
    assert_int_equal(thrown_by<Oops>(test, [&] { world.save(path); }).value, 7);
    world.load(path);
    assert_int_equal(world.get<Unwritable>(entity)->letter, 'a');
    std::remove(path);
}

CPP_TEST(a_take_or_a_restore_that_threw_is_whole_when_repeated)
{
    Brittle::breaks = false;
    const cvy::entity entity = world.spawn(Brittle{});
    cvy::snapshot snapshot = world.snapshot();
    world.modify<Brittle>(entity)->value = 5;
    Brittle::breaks = true;
    assert_int_equal(thrown_by<Oops>(test, [&] { snapshot.take(); }).value, 9);
    Brittle::breaks = false;
    assert_throws(test, snapshot.restore(), CVY_ERROR_ARGUMENT, "last take failed");
    snapshot.take();

    world.modify<Brittle>(entity)->value = 6;
    Brittle::breaks = true;
    assert_int_equal(thrown_by<Oops>(test, [&] { snapshot.restore(); }).value, 9);
    Brittle::breaks = false;
    snapshot.restore();
    assert_int_equal(world.get<Brittle>(entity)->value, 5);
}

CPP_SINGLE_TEST(a_world_that_cannot_be_made_throws)
{
    cvy_world_desc desc{};
    desc.workers = -1;
    desc.on_error = error_log_record;
    desc.error_context = &test->errors;
    assert_throws(test, cvy::world{desc}, CVY_ERROR_ARGUMENT, "workers");
}
