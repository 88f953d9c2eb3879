/* Many threads read a world that is at rest. ThreadSanitizer is the judge of these tests. */
#include "support/scene.h"

#include <pthread.h>

enum {
    READERS = 10, /* more than a pool has guest slots */
    CROWD = 40000 /* enough for a hash to be spread over the workers */
};

typedef Number Saved, Unmet;
static size_t save_number(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)context;
    memcpy(bytes, value, capacity < sizeof(Saved) ? 0 : sizeof(Saved));
    return sizeof(Saved);
}

static bool load_number(void *value, const void *bytes, size_t size, void *context)
{
    (void)context;
    memcpy(value, bytes, size);
    return true;
}
CVY_COMPONENT(Saved, .save = save_number, .load = load_number);
CVY_COMPONENT(Unmet);

typedef struct stage {
    cvy_world *world;
    cvy_entity parent, child;
    cvy_query all, changed;
    cvy_system system;
    cvy_group group;
    cvy_blob blob;
} stage;

static void collect_numbers(cvy_batch *batch)
{
    cvy_collect_many(batch, Number, cvy_read(batch, Number), batch->count);
}

/* The last changes make new tables, and write single rows after a hash, so that the first reader finds every
 * cache stale and dirty bits to collect. */
static stage set_stage(cvy_world *world)
{
    stage self = {.world = world, .all = QUERY(world, CVY_READ(Number))};
    self.changed = QUERY(world, CVY_READ(Number, CVY_CHANGED), CVY_WITH(Switch));
    self.group = GROUP(world, .fixed_dt = 0.75F);
    self.system = SYSTEM(world, .name = "collect", .each = collect_numbers, .state_size = 8,
                         .terms = CVY_TERMS(CVY_READ(Number), CVY_COLLECT(Number)));
    self.blob = made(cvy_blob_acquire(world, "blob", 4));
    self.parent = SPAWN_NUMBERED(world, CROWD)[0];
    assert_ok(cvy_set_resource(world, Aim, {self.parent}));
    assert_ok(cvy_profile_start(world, NULL));
    assert_steps(world);
    assert_true(cvy_world_hash(world));
    cvy_modify(world, self.parent, Number)->value = -1;
    self.child = SPAWN(world, CVY_VALUE(Number, {7}), CVY_VALUE(Saved, {8}), CVY_ZERO(Switch));
    assert_ok(cvy_set_name(world, self.child, "child"));
    assert_ok(cvy_set_parent(world, self.child, self.parent));
    SYSTEM(world, .each = do_nothing, .terms = CVY_TERMS(CVY_WRITE(Number)));
    return self;
}

typedef struct reading {
    stage stages[2]; /* alike */
    uint64_t hash;
    size_t saved_size;
    rendezvous start;
} reading;

static void read_values(const reading *shared, const stage *self)
{
    (void)shared;
    cvy_world *world = self->world;
    const Number *number = NULL;
    CHECK(cvy_alive(world, self->child) && cvy_has(world, self->child, Saved));
    CHECK(cvy_get(world, self->child, Number)->value == 7 &&
          cvy_get_type(world, self->child, CVY_TYPE(Saved)));
    CHECK(!cvy_get_many(world, &self->child, 1, Number, &number) && number->value == 7);
    CHECK(cvy_enabled(world, self->child, Switch) &&
          cvy_get_links(world, self->child).parent == self->parent);
    CHECK(strcmp(cvy_get_name(world, self->child), "child") == 0);
}

static void read_shared_data(const reading *shared, const stage *self)
{
    (void)shared;
    cvy_world *world = self->world;
    /* As another source file would, this names a known type by fields that the world has not seen. */
    cvy_type aim = *CVY_TYPE(Aim);
    aim.fields = CVY_FIELDS(CVY_ENTITY_FIELD(Aim, target));
    CHECK(((const Aim *)cvy_get_resource_type(world, &aim))->target == self->parent);
    CHECK(!cvy_get_resource(world, Unmet) && !cvy_world_collected(world, Unmet)->count);
    CHECK(cvy_world_collected(world, Number)->count == CROWD && !cvy_world_collected(world, Aim)->count);
    CHECK(cvy_blob_get(world, self->blob, NULL));
}

static void read_figures(const reading *shared, const stage *self)
{
    (void)shared;
    cvy_world *world = self->world;
    CHECK(cvy_world_count(world) == CROWD + 1 && cvy_world_frame(world) == 1 && !cvy_world_skipped(world));
    CHECK(cvy_system_find(world, "collect") == self->system && cvy_system_state(world, self->system));
    CHECK(cvy_group_fraction(world, self->group) > 0);
    CHECK(cvy_profile_frame(world, 0));
}

static void read_queries(const reading *shared, const stage *self)
{
    (void)shared;
    cvy_entity entity = 0;
    CHECK(cvy_query_count(self->world, self->all) == CROWD + 1 && cvy_query_chunks(self->world, self->all));
    CHECK(cvy_query_entities(self->world, self->changed, &entity, 1) == 1 && entity == self->child);
}

static void read_state(const reading *shared, const stage *self)
{
    cvy_world *world = self->world;
    CHECK(cvy_world_hash(world) == shared->hash && !cvy_world_validate(world));
    CHECK(cvy_component_hash(world, Unmet) == cvy_component_hash(world, cvy_prefab));
    CHECK(cvy_component_hash(world, Saved) != cvy_component_hash(world, Unmet));
    CHECK(!cvy_world_diff(world, shared->stages[self == shared->stages].world, NULL));
    CHECK(cvy_world_save_memory(world, NULL, 0) == shared->saved_size);
}

static bool discard_text(const char *text, size_t size, void *context)
{
    (void)text, (void)size, (void)context;
    return true;
}

static void read_inside_listing(const cvy_system_info *system, void *context)
{
    const stage *self = context;
    CHECK(cvy_system_find(self->world, system->name) == system->system);
    CHECK(cvy_query_count(self->world, self->all) == CROWD + 1);
    CHECK(!cvy_view_entity(self->world, self->child, &(cvy_output){.write = discard_text}));
}

static void count_table_rows(const cvy_table_info *table, void *context)
{
    *(size_t *)context += table->rows;
}

static void count_components(const cvy_component_info *component, void *context)
{
    *(size_t *)context += component->type->size != 0;
}

static void count_conflicts(const cvy_conflict_info *conflict, void *context)
{
    *(size_t *)context += conflict != NULL;
}

static void read_listings(const reading *shared, const stage *self)
{
    (void)shared;
    size_t rows = 0, components = 0, conflicts = 0;
    CHECK(!cvy_inspect_tables(self->world, count_table_rows, &rows) && rows == CROWD + 1);
    CHECK(!cvy_inspect_components(self->world, self->child, count_components, &components) &&
          components >= 3);
    CHECK(!cvy_inspect_conflicts(self->world, count_conflicts, &conflicts) && conflicts == 1);
}

static void read_views(const reading *shared, const stage *self)
{
    (void)shared;
    const cvy_output nowhere = {.write = discard_text};
    CHECK(!cvy_inspect_systems(self->world, read_inside_listing, (void *)self));
    CHECK(!cvy_view_schedule(self->world, &nowhere) && !cvy_view_dot(self->world, &nowhere));
    CHECK(!cvy_view_trace(self->world, &nowhere) && !cvy_view_report(self->world, &nowhere));
}

static void read_wrongly(const reading *shared, const stage *self)
{
    (void)shared;
    CHECK(!cvy_query_count(self->world, 0) && cvy_world_error(self->world, NULL) == CVY_ERROR_STALE);
}

/* Each reader starts at another place, so that every kind of call meets every other. */
static void read_everything(const reading *shared, size_t first)
{
    static void (*const ways[])(const reading *,
                                const stage *) = {read_values, read_shared_data, read_figures, read_queries,
                                                  read_state,  read_listings,    read_views,   read_wrongly};
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        ways[(first + i) % COUNT_OF(ways)](shared, &shared->stages[first % 2]);
    }
}

static void *read_on_thread(void *context)
{
    reading *shared = context;
    const size_t number = rendezvous_arrive(&shared->start);
    rendezvous_await(&shared->start, READERS);
    read_everything(shared, number);
    return NULL;
}

static void read_in_job(size_t begin, size_t end, void *context)
{
    for (size_t number = begin; number < end; number++) {
        read_everything(context, number);
    }
}

WORLD_TEST(threads_and_jobs_make_every_reading_call_at_once)
{
    fixture *twin = fixture_open_on(cvy_world_pool(world));
    fixture *model = fixture_open(1);
    reading shared = {.stages = {set_stage(world), set_stage(twin->world)}};
    set_stage(model->world);
    shared.hash = cvy_world_hash(model->world);
    shared.saved_size = cvy_world_save_memory(model->world, NULL, 0);
    fixture_close(model);

    const cvy_job job = cvy_job_start(
        cvy_world_pool(world),
        &(cvy_job_desc){.range = read_in_job, .context = &shared, .count = READERS, .grain = 1});
    pthread_t threads[READERS];
    for (size_t i = 0; i < READERS; i++) {
        assert_ok(pthread_create(&threads[i], NULL, read_on_thread, &shared));
    }
    read_everything(&shared, 4);
    assert_ok(cvy_job_wait(cvy_world_pool(world), job));
    for (size_t i = 0; i < READERS; i++) {
        assert_ok(pthread_join(threads[i], NULL));
    }
    assert_errors(test, CVY_ERROR_STALE, "query");
    assert_errors(twin, CVY_ERROR_STALE, "query");
    fixture_close(twin);
}

typedef struct interruption {
    stage stage;
    pthread_t thread;
} interruption;

static void *read_without_the_lock(void *context)
{
    read_values(NULL, context);
    read_shared_data(NULL, context);
    return NULL;
}

static size_t save_while_another_reads(const void *value, void *bytes, size_t capacity, void *context)
{
    interruption *self = context;
    CHECK(!pthread_create(&self->thread, NULL, read_without_the_lock, &self->stage));
    CHECK(!pthread_join(self->thread, NULL));
    CHECK(!cvy_world_count(self->stage.world));
    return save_number(value, bytes, capacity, NULL);
}

WORLD_TEST(a_save_hook_shuts_out_only_its_own_thread)
{
    interruption self = {.stage = set_stage(world)};
    cvy_type interrupting = *CVY_TYPE(Saved);
    interrupting.save = save_while_another_reads;
    interrupting.context = &self;
    assert_ok(cvy_claim_hooks_type(world, &interrupting));
    assert_true(cvy_world_hash(world));
    assert_errors(test, CVY_ERROR_BUSY, "cvy_world_count", "hook");
    assert_ok(cvy_claim_hooks(world, Saved));
}
