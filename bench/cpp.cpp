// Two frames written with covey.hpp, against the same frames on the C API: both sides, and the rows.
//
// A C++ callback names its types, so the aged world's systems are drawn here at compile time, for both sides.
// There are 25 different ones, each made four times, which keeps this file quick to compile. The archetypes
// and entities still follow the seed.
#include "living/aged_world.h"
#include "workload.h"

#include <covey/covey.hpp>

extern "C" const bench_side covey_iterate;

namespace
{

// The `iterate` case. The other side is that row's own.

struct Place : vector {
};
struct Pace : vector {
};

template <bool by_row> void *create_iterate(const bench_load *load)
{
    cvy_world_desc desc{};
    desc.workers = load->workers;
    desc.on_error = bench_end_on_error;
    auto *world = new cvy::world(desc);
    for (size_t i = 0; i < load->entities; i++) {
        world->spawn(Place{first_position(i)}, Pace{first_velocity(i)});
    }
    if constexpr (by_row) {
        world->system("move", [](cvy::batch &batch, Place &place, const Pace &pace) {
            place.x += pace.x * batch.dt();
            place.y += pace.y * batch.dt();
            place.z += pace.z * batch.dt();
        });
    } else {
        world->system("move", [](cvy::batch &batch, cvy::span<Place> places, cvy::span<const Pace> paces) {
            add_scaled(places.data(), paces.data(), batch.dt(), places.size());
        });
    }
    return world;
}

template <bool by_row> constexpr bench_side iterate_side()
{
    bench_side side{};
    side.name = "Covey";
    side.create = create_iterate<by_row>;
    side.run = [](void *state) { static_cast<cvy::world *>(state)->step(BENCH_DT); };
    side.checksum = [](void *state) {
        uint64_t sum = 0;
        static_cast<cvy::world *>(state)->each([&sum](const Place &place, const Pace &pace) {
            sum += bench_hash(&place, sizeof place) + bench_hash(&pace, sizeof pace);
        });
        return sum;
    };
    side.destroy = [](void *state) { delete static_cast<cvy::world *>(state); };
    return side;
}

// The `aged-frame` case.

#define WORDS(T, words) words,
constexpr size_t word_counts[] = {AGED_EACH(WORDS)};
#define NAME(T, words) #T,
constexpr const char *names[] = {AGED_EACH(NAME)};

template <size_t index> struct Component {
    uint32_t words[word_counts[index]];
};

} // namespace

// Each has the name of its C twin, with which aged_world.c spawns, and as many fields.
#define DESCRIPTOR(T, words) CVY_TYPE(T),
static const cvy_type *described(size_t index)
{
    static const cvy_type *const types[] = {AGED_EACH_DESCRIBED(DESCRIPTOR)};
    return types[index];
}

template <size_t index, bool = (index < AGED_DESCRIBED)> struct Twin {
    static constexpr const char *name = names[index];
};
template <size_t index> struct Twin<index, true> : Twin<index, false> {
    static void describe(cvy_type &type)
    {
        type.fields = described(index)->fields;
    }
};
template <size_t index> struct cvy::traits<Component<index>> : Twin<index> {
};

namespace
{

#ifdef __clang_analyzer__ // which takes a second for each, and has seen every form after five
constexpr size_t different_systems = 5;
#else
constexpr size_t different_systems = 25;
#endif

// Three different components for each system.
template <size_t number> struct Drawn {
    static constexpr size_t first = (37 * number + 11) % AGED_COMPONENTS, step = 1 + 13 * number % 31;
    using Written = Component<first>;
    using Read = Component<(first + step) % AGED_COMPONENTS>;
    using Excluded = Component<(first + 2 * step) % AGED_COMPONENTS>;
    static constexpr bool excludes = number % 5 == 4;
};

template <size_t number> void add_in_cpp(cvy::world &world, const char *name)
{
    using system = Drawn<number>;
    const auto apply = [](typename system::Written &written, const typename system::Read &read) {
        written.words[0] += 3 * read.words[0] + 1;
    };
    if constexpr (system::excludes) {
        world.system(name, apply, cvy::without<typename system::Excluded>{});
    } else {
        world.system(name, apply);
    }
}

// A C program's descriptors are constants, so these are looked up only once.
const cvy_type *c_types[different_systems][2];

template <size_t number> void add_in_c(cvy::world &world, const char *name)
{
    using system = Drawn<number>;
    const cvy_term items[] = {{cvy::type_of<typename system::Written>(), CVY_ACCESS_WRITE, 0, 0},
                              {cvy::type_of<typename system::Read>(), CVY_ACCESS_READ, 0, 0},
                              {cvy::type_of<typename system::Excluded>(), CVY_ACCESS_WITHOUT, 0, 0}};
    c_types[number][0] = items[0].type;
    c_types[number][1] = items[1].type;
    const cvy_terms terms{items, system::excludes ? 3 : 2};
    cvy_system_desc desc{};
    desc.name = name;
    desc.terms = &terms;
    desc.each = [](cvy_batch *batch) {
        auto *written = static_cast<typename system::Written *>(cvy_write_type(batch, c_types[number][0]));
        const auto *read =
            static_cast<const typename system::Read *>(cvy_read_type(batch, c_types[number][1]));
        for (size_t i = 0, count = batch->count; i < count; i++) {
            written[i].words[0] += 3 * read[i].words[0] + 1;
        }
    };
    cvy_system_create(world.c(), &desc);
}

struct aged_side {
    aged_world base;
    cvy::world *world;
};

template <bool in_cpp, size_t... numbers> void add_systems(cvy::world &world, std::index_sequence<numbers...>)
{
    void (*const adders[])(cvy::world &,
                           const char *) = {(in_cpp ? add_in_cpp<numbers> : add_in_c<numbers>)...};
    for (size_t i = 0; i < AGED_SYSTEMS; i++) {
        char name[32];
        std::snprintf(name, sizeof name, "system %zu", i);
        adders[i % different_systems](world, name);
    }
}

template <bool in_cpp> constexpr bench_side aged_frame_side()
{
    bench_side side{};
    side.name = in_cpp ? "Covey" : "the C API";
    side.create = [](const bench_load *load) -> void * {
        aged_world_desc desc{};
        desc.size = sizeof(aged_side);
        desc.no_systems = true;
        auto *self = static_cast<aged_side *>(aged_world_create(load, desc));
        self->world = new cvy::world(cvy::world::borrow(self->base.world));
        add_systems<in_cpp>(*self->world, std::make_index_sequence<different_systems>());
        return self;
    };
    side.run = [](void *state) {
        auto *self = static_cast<aged_side *>(state);
        aged_churn(&self->base.base);
        in_cpp ? self->world->step(BENCH_DT) : cvy_world_step(self->base.world, BENCH_DT);
    };
    side.checksum = aged_world_checksum;
    side.destroy = [](void *state) {
        delete static_cast<aged_side *>(state)->world;
        aged_world_destroy(state);
    };
    return side;
}

constexpr double target = 1.03;

} // namespace

void bench_list_cpp(bench_suite *suite)
{
    static constexpr bench_side rows = iterate_side<true>(), spans = iterate_side<false>();
    static constexpr bench_side aged_cpp = aged_frame_side<true>(), aged_c = aged_frame_side<false>();
    static bench_side iterate_c = covey_iterate;
    iterate_c.name = "the C API";

    bench_row row{};
    for (const bench_side *ours : {&rows, &spans}) {
        row.name = ours == &rows ? "cpp-iterate" : "cpp-iterate-spans";
        row.ours = ours;
        for (row.load.entities = 10000; row.load.entities <= 1000000; row.load.entities *= 10) {
            bench_add_at(suite, row, 1, &iterate_c, target);
        }
    }

    row.name = "cpp-aged-frame";
    row.ours = &aged_cpp;
    row.unit = BENCH_US;
    row.note =
        "both sides have the same 100 systems: 25 that are fixed at compile time, each made four times.";
    for (const size_t entities : {1000U, 10000U, 200000U}) {
        row.load.entities = entities;
        bench_add_at(suite, row, 1, &aged_c, target);
    }
}
