/* The `sort` rows: sorting a table by a field, against std::sort of the keys and a gather of the columns. */
#include "harness.h"

#include <covey/covey.h>

#include <algorithm>
#include <utility>

namespace
{

struct Cell {
    uint32_t key;
};
struct Place {
    float x, y, z;
};
struct Speed {
    float x, y, z;
};
CVY_COMPONENT(Cell, .fields = CVY_FIELDS(CVY_FIELD(Cell, key, CVY_U32)));
CVY_COMPONENT(Place);
CVY_COMPONENT(Speed);

/* Before each round, one row in as many as the load's variant says gets a new key. */
struct Rows {
    bench_load load;
    cvy_random stream;

    void scatter_keys(Cell *cells, size_t count)
    {
        for (size_t i = 0; i < count; i++) {
            if (!cvy_random_below(&stream, static_cast<uint64_t>(load.variant)))
                cells[i].key = static_cast<uint32_t>(cvy_random_next(&stream));
        }
    }
};

uint64_t weigh(size_t row, const Cell &cell, const Place &place, const Speed &speed)
{
    return (2 * row + 1) * (cell.key + static_cast<uint64_t>(place.x) + static_cast<uint64_t>(speed.z));
}

struct World : Rows {
    cvy_world *world;
    cvy_query query;
    uint64_t sum = 0;

    explicit World(const bench_load &given) : Rows{given, {given.seed}}
    {
        cvy_world_desc desc{};
        desc.workers = load.workers;
        desc.on_error = bench_end_on_error;
        world = cvy_world_create(&desc);
        query = cvy_query_create(world, CVY_TERMS(CVY_WRITE(Cell), CVY_READ(Place), CVY_READ(Speed)));
        for (size_t i = 0; i < load.entities; i++) {
            const auto number = static_cast<float>(i);
            cvy_spawn(world, CVY_VALUE(Cell, {static_cast<uint32_t>(cvy_random_next(&stream))}),
                      CVY_VALUE(Place, {number, 0, 0}), CVY_VALUE(Speed, {0, 0, number}));
        }
        run();
    }

    void prepare()
    {
        const auto scatter = [](cvy_batch *batch) {
            static_cast<World *>(batch->context)->scatter_keys(cvy_write(batch, Cell), batch->count);
        };
        cvy_query_each(world, query, scatter, this);
    }

    void run() const
    {
        cvy_sort_desc desc{};
        desc.query = query;
        desc.type = CVY_TYPE(Cell);
        desc.field = "key";
        cvy_query_sort(world, &desc);
    }

    uint64_t checksum()
    {
        const auto add = [](cvy_batch *batch) {
            for (size_t i = 0; i < batch->count; i++)
                static_cast<World *>(batch->context)->sum +=
                    weigh(batch->first + i, cvy_read(batch, Cell)[i], cvy_read(batch, Place)[i],
                          cvy_read(batch, Speed)[i]);
        };
        sum = 0;
        cvy_query_each(world, query, add, this);
        return sum;
    }

    void close() const
    {
        cvy_world_destroy(world);
    }
};

/* Each key is packed with its row into one word, which makes the sort stable and as quick as it gets. */
struct Arrays : Rows {
    uint64_t *order;
    Cell *cells[2];
    Place *places[2];
    Speed *speeds[2];

    template <class T> T *make() const
    {
        return static_cast<T *>(bench_array(load.entities, sizeof(T)));
    }

    explicit Arrays(const bench_load &given)
        : Rows{given, {given.seed}}, order(make<uint64_t>()), cells{make<Cell>(), make<Cell>()},
          places{make<Place>(), make<Place>()}, speeds{make<Speed>(), make<Speed>()}
    {
        for (size_t i = 0; i < load.entities; i++) {
            cells[0][i].key = static_cast<uint32_t>(cvy_random_next(&stream));
            places[0][i].x = speeds[0][i].z = static_cast<float>(i);
        }
        run();
    }

    void prepare()
    {
        scatter_keys(cells[0], load.entities);
    }

    template <class T> void gather(T *(&column)[2]) const
    {
        for (size_t i = 0; i < load.entities; i++)
            column[1][i] = column[0][static_cast<uint32_t>(order[i])];
        std::swap(column[0], column[1]);
    }

    void run()
    {
        for (size_t i = 0; i < load.entities; i++)
            order[i] = uint64_t{cells[0][i].key} << 32 | i;
        std::sort(order, order + load.entities);
        gather(cells);
        gather(places);
        gather(speeds);
    }

    uint64_t checksum() const
    {
        uint64_t sum = 0;
        for (size_t i = 0; i < load.entities; i++)
            sum += weigh(i, cells[0][i], places[0][i], speeds[0][i]);
        return sum;
    }

    void close() const
    {
        bench_release(order);
        for (size_t i = 0; i < 2; i++) {
            bench_release(cells[i]);
            bench_release(places[i]);
            bench_release(speeds[i]);
        }
    }
};

template <class Side> void *create(const bench_load *load)
{
    return new Side(*load);
}

template <class Side> constexpr bench_side side(const char *name) noexcept
{
    return {name,
            create<Side>,
            [](void *state) { static_cast<Side *>(state)->prepare(); },
            [](void *state) { static_cast<Side *>(state)->run(); },
            [](void *state) { return static_cast<Side *>(state)->checksum(); },
            [](void *state) {
                static_cast<Side *>(state)->close();
                delete static_cast<Side *>(state);
            },
            nullptr,
            nullptr};
}

constexpr bench_side ours = side<World>("Covey");
constexpr bench_side theirs = side<Arrays>("std::sort");

} // namespace

void bench_list_sorting(bench_suite *suite)
{
    bench_row row{};
    row.load.entities = 1000000;
    row.ours = &ours;
    for (const int variant : {1, 100}) {
        row.name = variant == 1 ? "sort" : "sort-nearly";
        row.note = variant == 1
                       ? "every row has a new 32-bit key. std::sort runs on one thread, and keeps no handles."
                       : "1% of the rows have a new key, so nearly all rows shift.";
        row.load.variant = variant;
        bench_add_at(suite, row, 1, &theirs, variant == 1 ? 0.5 : 0.25);
        bench_add_at(suite, row, BENCH_MANY, &theirs, variant == 1 ? 0.5 : 0.25);
    }
}
