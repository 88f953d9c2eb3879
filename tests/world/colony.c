/* The colony's systems, and the course that it takes on one worker. */
#include "world/colony.h"

typedef struct {
    float value;
} Energy, Stock;
CVY_COMPONENT(Energy);
CVY_COMPONENT(Stock);

typedef struct {
    cvy_entity victim;
    uint64_t amount;
} Bite;
CVY_COMPONENT(Bite, .fields = CVY_FIELDS(CVY_ENTITY_FIELD(Bite, victim), CVY_FIELD(Bite, amount, CVY_U64)));

static uint64_t course[COLONY_FRAMES + 1];

static uint64_t roll(const cvy_batch *batch, size_t row, uint64_t seed, uint64_t sides)
{
    cvy_random stream = cvy_random_stream(seed, batch->tick, batch->entities[row]);
    return cvy_random_next(&stream) % sides;
}

static void add_stock(void *total, const void *part, void *context)
{
    (void)context;
    ((Stock *)total)->value += ((const Stock *)part)->value;
}

static void forage(cvy_batch *batch)
{
    Energy *energy = cvy_write(batch, Energy);
    Stock gathered = {0};
    for (size_t i = 0; i < batch->count; i++) {
        energy[i].value += batch->dt / (float)(1 + roll(batch, i, 1, 1000));
        gathered.value += energy[i].value;
        cvy_collect_by_key(batch, Aim, roll(batch, i, 2, 64), {batch->entities[i]});
    }
    cvy_reduce(batch, Stock, add_stock, {gathered.value});
}

static void hunt(cvy_batch *batch)
{
    const cvy_list *cells = cvy_collected(batch, Aim);
    Aim *aim = cvy_write(batch, Aim);
    for (size_t i = 0; i < batch->count; i++) {
        const uint64_t key = roll(batch, i, 3, 64);
        const cvy_range cell = cvy_list_find(cells, key, key);
        if (cell.begin < cell.end) {
            aim[i] = ((const Aim *)cells->items)[cell.begin + roll(batch, i, 4, cell.end - cell.begin)];
            cvy_send(batch, Bite, {aim[i].target, batch->first + i});
        }
    }
}

static void suffer(cvy_batch *batch)
{
    size_t count = 0;
    const Bite *bites = cvy_receive(batch, Bite, &count);
    const float stock = cvy_read_resource(batch, Stock)->value;
    for (size_t i = 0; i < count; i++) {
        Energy *energy = cvy_lookup_write(batch, bites[i].victim, Energy);
        if (energy) {
            energy->value = energy->value / 2 + (float)bites[i].amount / (1 + stock);
        }
    }
}

static void breed(cvy_batch *batch)
{
    cvy_commands *commands = batch->commands;
    const Aim *aim = cvy_read(batch, Aim);
    Path *path = cvy_write(batch, Path);
    for (size_t i = 0; i < batch->count; i++) {
        const cvy_entity e = batch->entities[i];
        const int fate = (int)roll(batch, i, 5, 40);
        cvy_buffer_append(batch, Path, &path[i], &fate, 1);
        cvy_row_enable(batch, i, Lit, fate % 4 != 0);
        cvy_entity child = 0;
        if (fate < 2) {
            cvy_defer_destroy(commands, aim[i].target);
        } else if (fate < 5) {
            child = cvy_defer_spawn(commands, CVY_ZERO(Number), CVY_VALUE(Energy, {(float)batch->first}),
                                    CVY_VALUE(Aim, {e}), CVY_ZERO(Path), CVY_ZERO(Lit));
            cvy_defer_set(commands, e, Aim, {child});
        } else if (fate < 8) {
            cvy_defer_set(commands, aim[i].target, Mass, {(int)(batch->first + i)});
        } else if (fate == 8) {
            cvy_defer_instantiate(commands, e, 1, &child);
            cvy_defer_set_parent(commands, child, e);
        } else if (fate == 9) {
            cvy_defer_set(commands, e, Handle, {fate});
        } else if (fate < 12) {
            cvy_defer_remove(commands, e, Mass);
        }
    }
}

static void inherit(cvy_batch *batch)
{
    Energy *energy = cvy_write(batch, Energy);
    for (size_t i = 0; i < batch->count; i++) {
        const Energy *parent = cvy_read_parent(batch, i, Energy);
        energy[i].value += parent ? parent->value / 3 : 0;
    }
}

static void bury(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_remove(batch->commands, batch->entities[i], Handle);
    }
}

static void populate(cvy_world *world)
{
    SPAWN_NUMBERED(world, 3000, CVY_TYPE(Energy), CVY_TYPE(Aim), CVY_TYPE(Path), CVY_TYPE(Lit));
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Energy), CVY_REDUCE(Stock), CVY_COLLECT_BY_KEY(Aim)),
           .each = forage);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Aim), CVY_WITH(Lit), CVY_READ_COLLECTED(Aim), CVY_SEND(Bite)),
           .each = hunt, .grain = 100);
    SYSTEM(world, .terms = CVY_TERMS(CVY_RECEIVE(Bite), CVY_LOOKUP_WRITE(Energy), CVY_READ_RESOURCE(Stock)),
           .run = suffer);
    SYSTEM(world, .terms = CVY_TERMS(CVY_READ(Aim), CVY_WRITE(Path), CVY_WRITE(Lit, CVY_ON_OR_OFF)),
           .each = breed, .grain = 64, .group = GROUP(world, .fixed_dt = 1));
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Energy), CVY_PARENT(Energy)), .each = inherit);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WRITE(Number), CVY_READ(Mass, CVY_CHANGED)),
           .each = increment_numbers);
    SYSTEM(world, .terms = CVY_TERMS(CVY_WITH(cvy_destroyed)), .each = bury, .pinned = true,
           .group = CVY_PRESENTATION);
}

static void chart_course(void)
{
    fixture *reference = fixture_open(1);
    populate(reference->world);
    for (int frame = 1; frame <= COLONY_FRAMES; frame++) {
        assert_ok(cvy_world_step(reference->world, COLONY_DT));
        course[frame] = cvy_world_hash(reference->world);
        assert_int_not_equal(course[frame], course[frame - 1]);
    }
    assert_true(cvy_world_skipped(reference->world) > 0);
    fixture_close(reference);
}

void colony_found(cvy_world *world)
{
    if (!course[COLONY_FRAMES]) {
        chart_course();
    }
    populate(world);
}

bool colony_is_on_course(cvy_world *world, int frames)
{
    return cvy_world_hash(world) == course[frames];
}

bool colony_runs_true(cvy_world *world)
{
    for (int frame = 1; frame <= COLONY_FRAMES; frame++) {
        if (cvy_world_step(world, COLONY_DT) != CVY_OK || !colony_is_on_course(world, frame)) {
            return false;
        }
    }
    return true;
}
