/* Schedules of randomly drawn declarations, against the same callbacks run one at a time as blocking jobs.
 * This reaches mixtures of disjoint queries, filters, lookups and fusion that nobody would write out. */
#include "support/scene.h"

enum {
    COLUMNS = 4,
    SYSTEMS = 10,
    ENTITIES = 3000
};

static const cvy_type *const columns[COLUMNS] = {CVY_TYPE(Number), CVY_TYPE(Mass), CVY_TYPE(Heat),
                                                 CVY_TYPE(Switch)};

typedef struct drawn_system {
    cvy_term terms[COLUMNS + 2];
    size_t term_count, grain;
    const cvy_entity *entities;
} drawn_system;

static size_t draw(cvy_random *random, size_t bound)
{
    return (size_t)(cvy_random_next(random) % bound);
}

static drawn_system draw_system(cvy_random *random, const cvy_entity *entities)
{
    const uint32_t accesses[] = {
        CVY_ACCESS_READ, CVY_ACCESS_WRITE, CVY_ACCESS_WRITE, CVY_ACCESS_WITHOUT, 0, 0, 0};
    const size_t grains[] = {0, 0, 50, 1024};
    drawn_system system = {.grain = grains[draw(random, COUNT_OF(grains))], .entities = entities};
    for (size_t c = 0; c < COLUMNS; c++) {
        const uint32_t access = accesses[draw(random, COUNT_OF(accesses))];
        const bool optional = access != CVY_ACCESS_WITHOUT && draw(random, 3) == 0;
        if (access) {
            system.terms[system.term_count++] =
                (cvy_term){columns[c], access, optional ? CVY_OPTIONAL : 0, 0};
        }
    }
    const cvy_term colours[] = {CVY_WITH(Red), CVY_WITHOUT(Red), CVY_WITH(Red, CVY_OPTIONAL)};
    system.terms[system.term_count++] = colours[draw(random, COUNT_OF(colours))];
    if (draw(random, 6) == 0) {
        system.terms[system.term_count++] =
            (cvy_term){columns[draw(random, COLUMNS)], CVY_ACCESS_LOOKUP, 0, 0};
    }
    return system;
}

/* Stirs all that the row may read into all that it may write. */
static void stir_row(cvy_batch *batch, const drawn_system *system, size_t row)
{
    unsigned mixture = (unsigned)(batch->first + row);
    for (const cvy_term *term = system->terms; term < system->terms + system->term_count; term++) {
        const unsigned *value = NULL;
        if (term->access == CVY_ACCESS_LOOKUP) {
            value = cvy_lookup_type(batch, system->entities[mixture % ENTITIES], term->type);
        } else if ((term->access == CVY_ACCESS_READ || term->access == CVY_ACCESS_WRITE) &&
                   (value = cvy_read_type(batch, term->type)) != NULL) {
            value += row;
        }
        mixture = mixture * 31 + (value ? *value : 1);
    }
    for (const cvy_term *term = system->terms; term < system->terms + system->term_count; term++) {
        unsigned *column = term->access == CVY_ACCESS_WRITE ? cvy_write_type(batch, term->type) : NULL;
        if (column) {
            column[row] = mixture;
        }
        if (column && term->type == CVY_TYPE(Switch) && mixture % 16 == 0) {
            cvy_row_enable(batch, row, Switch, !cvy_row_enabled(batch, row, Switch));
        }
    }
}

static void stir(cvy_batch *batch)
{
    for (size_t row = 0; row < batch->count; row += 13) {
        stir_row(batch, batch->context, row);
    }
}

/* Half of the entities share one table, and the rest are spread over all others. */
static void populate(cvy_world *world, cvy_entity *entities)
{
    for (size_t i = 0; i < ENTITIES; i++) {
        const size_t subset = i % 2 ? i / 2 : 15;
        cvy_value values[COLUMNS + 1] = {CVY_ZERO(Red)};
        size_t count = subset >> COLUMNS & 1;
        for (size_t c = 0; c < COLUMNS; c++) {
            values[count] = (cvy_value){.type = columns[c]};
            count += subset >> c & 1;
        }
        entities[i] = made(cvy_spawn_values(world, values, count));
    }
}

WORLD_TEST(a_drawn_schedule_gives_the_result_of_its_systems_in_turn)
{
    static cvy_entity entities[ENTITIES];
    fixture *serial = fixture_open(1);
    populate(world, entities);
    populate(serial->world, entities);
    for (uint64_t seed = 0; seed < 100; seed++) {
        cvy_random random = cvy_random_stream(seed, (uint64_t)test->workers, 0);
        drawn_system systems[SYSTEMS];
        const cvy_group group = GROUP(world, .name = "drawn");
        for (drawn_system *system = systems; system < systems + SYSTEMS; system++) {
            *system = draw_system(&random, entities);
            SYSTEM(world, .terms = &(cvy_terms){system->terms, system->term_count}, .each = stir,
                   .context = system, .grain = system->grain, .group = group);
        }
        for (uint64_t frame = 0; frame < 3; frame++) {
            for (drawn_system *system = systems; system < systems + SYSTEMS; system++) {
                assert_ok(cvy_entity_job_run(
                    serial->world,
                    &(cvy_entity_job_desc){.terms = &(cvy_terms){system->terms, system->term_count},
                                           .each = stir,
                                           .context = system,
                                           .grain = system->grain}));
            }
            assert_ok(cvy_world_set_chaos(world, frame * (seed + 1)));
            assert_steps(world);
            assert_ok(cvy_group_step(serial->world, CVY_SIMULATION, 1));
            assert_int_equal(cvy_world_hash(world), cvy_world_hash(serial->world));
        }
        assert_ok(cvy_system_destroy(world, group));
    }
    fixture_close(serial);
}
