/* Gives every call on a batch a null batch, a null or undeclared type, and a figure that is out of range. */
#include "support/scene.h"

typedef struct batch_arguments {
    cvy_batch *batch;
    const cvy_type *column, *buffer, *other;
    size_t row, count;
    cvy_entity entity;
    Path *path;
} batch_arguments;

enum {
    TYPED = 1,
    ROWED = 2,
    COUNTED = 4,
    SIZED = 8, /* counted, with no limit but memory */
    /* The limit of these is UINT32_MAX, which a 32-bit size_t cannot pass. */
    EMITS = SIZE_MAX > UINT32_MAX ? COUNTED : SIZED,
    LOOPS = SIZE_MAX > UINT32_MAX ? COUNTED : 0
};

static const int one = 1;

static void keep_first(void *total, const void *part, void *context)
{
    (void)total, (void)part, (void)context;
}

/* Each line has the access to `other` that its call needs. */
/* clang-format off */
#define CALLS(X) \
    X(read, TYPED, LOOKUP, cvy_read_type(given->batch, given->column)) \
    X(write, TYPED, LOOKUP, cvy_write_type(given->batch, given->column)) \
    X(row_enable, TYPED | ROWED, LOOKUP, !cvy_row_enable_type(given->batch, given->row, given->column, true)) \
    X(row_enabled, TYPED | ROWED, LOOKUP, cvy_row_enabled_type(given->batch, given->row, given->column)) \
    X(lookup, TYPED, LOOKUP, cvy_lookup_type(given->batch, given->entity, given->other)) \
    X(lookup_write, TYPED, LOOKUP_WRITE, cvy_lookup_write_type(given->batch, given->entity, given->other)) \
    X(lookup_enable, TYPED, LOOKUP_WRITE, !cvy_lookup_enable_type(given->batch, given->entity, given->other, true)) \
    X(lookup_enabled, TYPED, LOOKUP, cvy_lookup_enabled_type(given->batch, given->entity, given->other)) \
    X(read_parent, TYPED | ROWED, PARENT, cvy_read_parent_type(given->batch, given->row, given->other)) \
    X(buffer_append, TYPED | COUNTED, LOOKUP, !cvy_buffer_append_type(given->batch, given->buffer, given->path, &one, given->count)) \
    X(buffer_resize, TYPED | COUNTED, LOOKUP, !cvy_buffer_resize_type(given->batch, given->buffer, given->path, given->count)) \
    X(read_resource, TYPED, READ_RESOURCE, cvy_read_resource_type(given->batch, given->other)) \
    X(write_resource, TYPED, WRITE_RESOURCE, cvy_write_resource_type(given->batch, given->other)) \
    X(send, TYPED | EMITS, SEND, !cvy_send_type(given->batch, given->other, &one, given->count)) \
    X(receive, TYPED, RECEIVE, cvy_receive_type(given->batch, given->other, &(size_t){0})) \
    X(collect, TYPED | EMITS, COLLECT, !cvy_collect_type(given->batch, given->other, NULL, &one, given->count)) \
    X(collected, TYPED, READ_COLLECTED, cvy_collected_type(given->batch, given->other)) \
    X(reduce, TYPED, REDUCE, !cvy_reduce_type(given->batch, given->other, keep_first, &one)) \
    X(scratch, SIZED, LOOKUP, cvy_scratch(given->batch, int, given->count)) \
    X(parallel_for, LOOPS, LOOKUP, !cvy_parallel_for(given->batch, &(cvy_parallel_for_desc){.each = do_nothing, .count = given->count, .grain = 1}))

#define DEFINE_CALL(name, traits, access, ...) static bool try_##name(const batch_arguments *given) { return __VA_ARGS__; }
#define LIST_CALL(name, traits, access, ...) {#name, traits, CVY_ACCESS_##access, try_##name},
CALLS(DEFINE_CALL)
static const struct batch_call {
    const char *name;
    unsigned traits, access;
    bool (*succeeds)(const batch_arguments *given);
} calls[] = {CALLS(LIST_CALL)};
/* clang-format on */

typedef struct {
    int value;
} Lamp;
CVY_COMPONENT(Lamp, .kind = CVY_ENABLEABLE);

typedef struct batch_trial {
    const struct batch_call *call;
    void (*spoil)(batch_arguments *given);
    cvy_entity parent;
    bool worked, worked_when_spoilt;
} batch_trial;

static void try_both_ways(cvy_batch *batch)
{
    batch_trial *trial = batch->context;
    batch_arguments given = {batch, CVY_TYPE(Switch), CVY_TYPE(Path),        CVY_TYPE(Lamp), 0,
                             1,     trial->parent,    cvy_write(batch, Path)};
    trial->worked = trial->call->succeeds(&given);
    trial->spoil(&given);
    trial->worked_when_spoilt = trial->call->succeeds(&given);
}

static void expect_failed_steps(unsigned traits, void (*spoil)(batch_arguments *), cvy_result code)
{
    for (const struct batch_call *call = calls; call < calls + COUNT_OF(calls); call++) {
        if ((call->traits & traits) != traits) {
            continue;
        }
        fixture *test = fixture_open(1);
        cvy_world *world = test->world;
        batch_trial trial = {.call = call, .spoil = spoil, .parent = SPAWN(world, CVY_ZERO(Lamp))};
        assert_ok(cvy_set_parent(world, SPAWN(world, CVY_ZERO(Switch), CVY_ZERO(Path)), trial.parent));
        assert_ok(cvy_set_resource(world, Lamp, {1}));
        SYSTEM(world, .name = "culprit", .each = try_both_ways, .context = &trial,
               .terms = CVY_TERMS(CVY_WRITE(Switch), CVY_WRITE(Path), {CVY_TYPE(Lamp), call->access, 0, 0}));
        assert_ok(cvy_world_send(world, Lamp, {1}));

        const cvy_result result = cvy_world_step(world, 1);
        if (!trial.worked || trial.worked_when_spoilt || result != code) {
            fail_msg("%s: worked %d, when spoilt %d; the step gave \"%s\"", call->name, trial.worked,
                     trial.worked_when_spoilt, test->errors.entries[0].message);
        }
        if (code) {
            assert_error(test, code, "culprit");
        }
        fixture_close(test);
    }
}

static void null_batch(batch_arguments *given)
{
    given->batch = NULL;
}

SINGLE_TEST(a_null_batch_is_refused_and_belongs_to_no_step)
{
    expect_failed_steps(0, null_batch, CVY_OK);
}

static void null_types(batch_arguments *given)
{
    given->column = given->buffer = given->other = NULL;
}

SINGLE_TEST(a_null_type_fails_the_step)
{
    expect_failed_steps(TYPED, null_types, CVY_ERROR_ARGUMENT);
}

static void undeclared_types(batch_arguments *given)
{
    given->column = given->other = CVY_TYPE(Heat);
    given->buffer = CVY_TYPE(Friends);
}

SINGLE_TEST(an_undeclared_type_fails_the_step)
{
    expect_failed_steps(TYPED, undeclared_types, CVY_ERROR_ACCESS);
}

static void row_past_the_end(batch_arguments *given)
{
    given->row = given->batch->count;
}

SINGLE_TEST(a_row_past_the_batch_fails_the_step)
{
    expect_failed_steps(ROWED, row_past_the_end, CVY_ERROR_ARGUMENT);
}

static void overflowing_count(batch_arguments *given)
{
    given->count = SIZE_MAX / sizeof(int) + 2;
}

SINGLE_TEST(a_count_that_would_overflow_fails_the_step)
{
    expect_failed_steps(COUNTED, overflowing_count, CVY_ERROR_LIMIT);
    expect_failed_steps(SIZED, overflowing_count, CVY_ERROR_MEMORY);
}
