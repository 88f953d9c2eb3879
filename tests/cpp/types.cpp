// Structs as components: their names, defaults, constructors and destructors, and types that C declares.
#include "from_c.h"
#include "support.hpp"

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace game
{
struct Speed {
    float value;
    struct Limit {
        int value;
    };
};
template <class T> struct Previous {
    T value;
};
template <int sign, bool flag> struct Marker {
};
template <auto state> struct In {
};
enum class Door {
    shut
};
enum class Stance : uint8_t {
    idle,
    attack
};
} // namespace game

namespace ui
{
struct Speed {
    float value;
};
} // namespace ui

struct Renamed {
    int value;
};
template <> struct cvy::traits<Renamed> {
    static constexpr const char *name = "old.name";
};

struct Marked {
};
struct Fuse {
    int frames;
};
struct Health {
    int points = 100;
    float armour = 0.5f;
};

struct Label {
    std::string text = "unnamed";
};
template <> struct cvy::traits<Label> {
    static std::string save(const Label &label)
    {
        return label.text;
    }
    static bool load(Label &label, std::string_view bytes)
    {
        label.text = bytes;
        return bytes != "malformed";
    }
};

struct Crew {
    std::vector<std::unique_ptr<int>> members;
};
template <> struct cvy::traits<Crew> {
    static constexpr bool copyable = false;
};

// Release 1.0 allowed a declaration in a class, and several for one struct.
struct Scope {
    struct Inner {
        int value;
    };
    CVY_COMPONENT(Inner);
};
typedef struct {
    int value;
} Low, High, Middle;
CVY_COMPONENT(Low);
CVY_COMPONENT(High);
CVY_COMPONENT(Middle);

// In systems.cpp, which has a Private of its own.
cvy::entity spawn_other_private(cvy::world &world);

namespace
{

struct Private {
    int value;
};

// Knows its own address, as a short std::string does, and counts its objects.
struct Tracked {
    static inline std::atomic<int> living{0};
    const Tracked *self = this;
    int value;

    explicit Tracked(int first = 7) : value(first)
    {
        living++;
    }
    Tracked(const Tracked &other) : Tracked(other.value)
    {
    }
    Tracked &operator=(const Tracked &) = delete;
    ~Tracked()
    {
        CHECK(self == this);
        living--;
    }
};

template <class T> const char *name_of()
{
    return cvy::type_of<T>()->name;
}

} // namespace

// These texts are the same for g++ and clang++, both of which build this test.
CPP_SINGLE_TEST(names_are_qualified_and_do_not_depend_on_the_compiler)
{
    struct Local {
        struct Nested {
        };
    };
    assert_string_equal(name_of<Fuse>(), "Fuse");
    assert_string_equal(name_of<const game::Speed>(), "game::Speed");
    assert_string_equal(name_of<game::Speed::Limit>(), "game::Speed::Limit");
    assert_string_equal(name_of<game::Stance>(), "game::Stance");
    assert_string_equal(name_of<Private>(), "Private");
    assert_string_equal(name_of<Local>(), "Local");
    assert_string_equal(name_of<Local::Nested>(), "Local::Nested");
    assert_string_equal(name_of<Renamed>(), "old.name");
    [] {
        struct InLambda {
        };
        assert_string_equal(name_of<game::Previous<InLambda>>(), "game::Previous<InLambda>");
    }();
    assert_string_equal(name_of<game::Previous<unsigned long long>>(), "game::Previous<uint64_t>");
    assert_string_equal(name_of<game::Previous<game::Previous<Renamed>>>(),
                        "game::Previous<game::Previous<old.name>>");
    assert_string_equal(name_of<game::Previous<const Private *>>(), "game::Previous<Private const*>");
    assert_string_equal(name_of<game::Previous<cvy::entity>>(), "game::Previous<cvy::entity>");
    assert_string_equal((name_of<game::Marker<-3, true>>()), "game::Marker<-3,1>");
    assert_string_equal(name_of<game::In<game::Stance::idle>>(), "game::In<game::Stance(0)>");
    assert_string_equal(name_of<game::In<game::Door::shut>>(), "game::In<game::Door(0)>");
    assert_string_equal((name_of<std::array<float, 3>>()), "std::array<float,3>");
    assert_string_equal(name_of<std::string>(),
                        "std::basic_string<char,std::char_traits<char>,std::allocator<char>>");
    assert_true(cvy::type_of<std::string>()->key == cvy_type_key(name_of<std::string>()));
}

CPP_SINGLE_TEST(names_as_msvc_writes_them_give_the_same_texts)
{
    using namespace cvy::detail;
    assert_true(without_keyword("enum game::Stance") == "game::Stance");
    assert_true(without_keyword("classic") == "classic");
    assert_true(without_arguments(without_keyword("class std::array<float,3> ")) == "std::array");
    type_name name;
    name.append_scoped(without_keyword("struct game::`anonymous-namespace'::Private"));
    assert_string_equal(name.text, "game::Private");
    assert_true(name.is_portable && name.is_anonymous);
}

CPP_SINGLE_TEST(one_name_in_two_namespaces_is_two_types)
{
    const cvy::entity car = world.spawn(game::Speed{1}, ui::Speed{2});
    assert_true(world.get<game::Speed>(car)->value == 1 && world.get<ui::Speed>(car)->value == 2);
    world.remove<ui::Speed>(car);
    assert_true(world.has<game::Speed>(car) && !world.has<ui::Speed>(car));
}

CPP_SINGLE_TEST(one_name_in_two_unnamed_namespaces_is_refused)
{
    world.spawn(Private{1});
    world.spawn(Private{2});
    assert_throws(test, spawn_other_private(world), CVY_ERROR_CALLBACK, "are called Private");
    assert_int_equal(world.count(), 2);
    cvy::world another(1);
    assert_true(another.alive(spawn_other_private(another)));
}

CPP_SINGLE_TEST(two_local_types_of_one_name_that_own_memory_are_not_confused)
{
    const cvy::entity holder = [&world] {
        struct Scratch {
            std::string text;
        };
        return world.spawn(Scratch{"kept"});
    }();
    struct Scratch {
        std::vector<int> numbers;
    };
    assert_throws(test, world.set(holder, Scratch{{1}}), CVY_ERROR_CALLBACK, "are called Scratch");
    assert_throws(test, world.each([](Scratch &) {}), CVY_ERROR_CALLBACK, "are called Scratch");
}

CPP_SINGLE_TEST(a_type_declared_in_c_is_the_same_type)
{
    const cvy::entity made(spawn_in_c(world.c()));
    assert_int_equal(world.get<Shield>(made)->strength, 5);
    assert_int_equal(world.get<Fuse>(made)->frames, 9);
    assert_true(world.has<Marked>(made));
    assert_int_equal(cvy::type_of<Marked>()->size, 0);

    const cvy::entity other = world.spawn();
    world.add<Shield>(other);
    world.enable<Shield>(other, false);
    assert_int_equal(cvy_get(world.c(), other.c(), Shield)->strength, 75);
    assert_false(world.enabled<Shield>(other));
    assert_string_equal(name_of<Scope::Inner>(), "Inner");
    assert_string_equal(CVY_TYPE(Middle)->name, "Middle");
}

CPP_TEST(default_initialisers_are_honoured_by_every_way_of_adding)
{
    const cvy::entity direct = world.spawn(), by_c = world.spawn(), by_command = world.spawn(Fuse{1});
    const cvy::entity by_query = world.spawn(Marked{});
    world.add<Health>(direct);
    cvy_add_type(world.c(), by_c.c(), cvy::type_of<Health>());
    world.query<Marked>().add<Health>();
    world.system("add", [](cvy::batch &batch, cvy::entity self, const Fuse &) {
        batch.add<Health>(self);
        batch.add<Label>(self);
    });
    world.step(0);
    for (const cvy::entity entity : {direct, by_c, by_command, by_query}) {
        assert_true(world.get<Health>(entity)->points == 100 && world.get<Health>(entity)->armour == 0.5f);
    }
    world.modify<Health>(direct)->points = 1;
    world.add<Health>(direct);
    assert_int_equal(world.get<Health>(direct)->points, 1);

    assert_string_equal(world.get<Label>(by_command)->text.c_str(), "unnamed");
    world.modify<Label>(by_command)->text += "!";
    assert_string_equal(world.get<Label>(by_command)->text.c_str(), "unnamed!");
    world.add<Label>(direct);
    assert_string_equal(world.get<Label>(direct)->text.c_str(), "unnamed");
}

CPP_TEST(objects_stay_in_place_and_are_destroyed_once)
{
    world.spawn_many(3000, Tracked(1), Fuse{0});
    assert_int_equal(Tracked::living, 3000);
    world.system("churn", [](cvy::batch &batch, cvy::entity self, Tracked &tracked, cvy::with<Fuse>) {
        CHECK(tracked.self == &tracked);
        tracked.value++;
        switch (cvy_entity_index(self.c()) % 3) {
        case 0:
            batch.add<Marked>(self);
            break;
        case 1:
            batch.set(self, Tracked(2));
            break;
        default:
            batch.destroy(self);
            batch.set(self, tracked); // skipped
            batch.spawn(tracked);
        }
    });
    world.step(0);
    assert_int_equal(Tracked::living, 3000);
    {
        const cvy::snapshot before = world.snapshot();
        assert_int_equal(Tracked::living, 6000);
        world.step(0);
        before.restore();
    }
    world.each([](const Tracked &tracked) { CHECK(tracked.self == &tracked && tracked.value == 2); });

    const cvy::entity dead = world.spawn();
    world.destroy(dead);
    assert_throws(test, world.set(dead, Tracked(3)), CVY_ERROR_DEAD, "entity");
    world.commands().record().spawn(Tracked(4)); // discarded
    world.set_resource(Tracked(5));
    assert_int_equal(world.get_resource<Tracked>()->value, 5);
    world.remove_resource<Tracked>();
    assert_int_equal(Tracked::living, 3000);
    world.query<Tracked>().destroy_entities();
    assert_int_equal(Tracked::living, 0);
}

CPP_TEST(strings_are_moved_copied_hashed_and_saved)
{
    const std::string long_text(100, 'x');
    const cvy::entity brief = world.spawn(Label{"short"}), lengthy = world.spawn(Label{long_text});
    world.add<Marked>(brief);
    const cvy::entity copy = world.instantiate(brief);
    const uint64_t before = world.hash();
    world.modify<Label>(copy)->text = "other";
    assert_true(world.hash() != before);
    assert_string_equal(world.get<Label>(brief)->text.c_str(), "short");

    const std::string path = "cpp-strings-" + std::to_string(test->workers) + ".cvy";
    world.save(path.c_str());
    cvy::world loaded(1);
    loaded.load<Label>(path.c_str());
    assert_true(loaded.hash() == world.hash());
    assert_true(loaded.get<Label>(lengthy)->text == long_text);

    world.set(copy, Label{"malformed"});
    world.save(path.c_str());
    assert_throws(test, world.load(path.c_str()), CVY_ERROR_FORMAT, "Label");
    std::remove(path.c_str());
}

CPP_SINGLE_TEST(a_type_that_cannot_be_copied_is_held_and_its_copies_are_refused)
{
    struct Owner {
        std::unique_ptr<int> value;
    };
    const cvy::entity holder = world.spawn(Owner{std::make_unique<int>(3)});
    world.add<Marked>(holder);
    assert_int_equal(*world.get<Owner>(holder)->value, 3);
    assert_throws(test, world.instantiate(holder), CVY_ERROR_TYPE, "Owner");
    assert_throws(test, world.instantiate(world.spawn(Crew{})), CVY_ERROR_TYPE, "Crew");
}

CPP_SINGLE_TEST(a_type_with_no_default_constructor_is_not_read_from_an_empty_box)
{
    struct Named {
        explicit Named(const char *given) : text(given)
        {
        }
        std::string text;
    };
    const cvy::entity empty = world.spawn();
    cvy_add_type(world.c(), empty.c(), cvy::type_of<Named>());
    assert_null(world.get<Named>(empty));
    assert_throws(test, world.each([](const Named &) { CHECK(false); }), CVY_ERROR_CALLBACK,
                  "Named with no value");
}

CPP_SINGLE_TEST(a_bulk_spawn_takes_spans_of_the_right_size)
{
    const std::vector<Fuse> fuses{{1}, {2}, {3}};
    world.spawn_many(3, cvy::span(fuses), Health{});
    int digits = 0;
    world.each(
        [&](Fuse fuse, const Health &health) { digits = digits * 10 + fuse.frames * health.points / 100; });
    assert_int_equal(digits, 123);
    assert_throws(test, world.spawn_many(4, cvy::span(fuses)), CVY_ERROR_CALLBACK, "span");
    assert_int_equal(world.count(), 3);
}

static_assert(!std::is_convertible_v<cvy::entity, cvy::system> &&
              !std::is_convertible_v<cvy::system, cvy::group>);
static_assert(!std::is_convertible_v<uint64_t, cvy::entity> && !std::is_convertible_v<cvy::entity, uint64_t>);
static_assert(!std::is_copy_constructible_v<cvy::world> && !std::is_copy_constructible_v<cvy::query>);
