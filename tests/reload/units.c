/* The versions of "Unit", and the world that uses it. */
#include "reload/units.h"

#define DESCRIBE(T) .descriptor_size = sizeof(cvy_type), .size = sizeof(T), .alignment = _Alignof(T)
#define UNIT_FIELDS(T, health_kind)                                                                          \
    CVY_FIELD(T, health, health_kind), CVY_FIELD(T, team, CVY_I32), CVY_ENTITY_FIELD(T, target)
#define OLD_FIELDS CVY_FIELDS(UNIT_FIELDS(OldUnit, CVY_I32))
#define GROWN_FIELDS CVY_FIELDS(CVY_FIELD(GrownUnit, armour, CVY_F64), UNIT_FIELDS(GrownUnit, CVY_I64))

static const GrownUnit grown_defaults = {.armour = 7};

const cvy_type old_unit = {DESCRIBE(OldUnit), .name = "Unit", .fields = OLD_FIELDS,
                           .details = CVY_DETAILS(CVY_ENUM(team, {"sheep", 0}, {"wolves", OLD_WOLVES}))};
const cvy_type swapped_unit = {DESCRIBE(SwappedUnit), .name = "Unit",
                               .fields = CVY_FIELDS(UNIT_FIELDS(SwappedUnit, CVY_F32))};
const cvy_type grown_unit = {DESCRIBE(GrownUnit), .name = "Unit", .fields = GROWN_FIELDS,
                             .defaults = &grown_defaults};
const cvy_type renamed_unit = {
    DESCRIBE(GrownUnit),
    .name = "Soldier",
    .fields =
        CVY_FIELDS(CVY_FIELD(GrownUnit, armour, CVY_F64), CVY_FIELD(GrownUnit, health, CVY_I64),
                   {"side", CVY_I32, offsetof(GrownUnit, team), 1, 0}, CVY_ENTITY_FIELD(GrownUnit, target)),
    .details = CVY_DETAILS(CVY_FORMERLY(side, "team"), CVY_ENUM(side, {"sheep", 0}, {"wolves", NEW_WOLVES})),
    .defaults = &grown_defaults,
    .former_names = CVY_FORMER_NAMES("Unit")};
const cvy_type relating_unit = {DESCRIBE(OldUnit), .name = "Unit",
                                .fields = CVY_FIELDS(CVY_FIELD(OldUnit, health, CVY_I32),
                                                     CVY_FIELD(OldUnit, team, CVY_I32),
                                                     CVY_RELATION(OldUnit, target, CVY_THEN_DESTROY))};
const cvy_type unit_tag = {.descriptor_size = sizeof(cvy_type), .name = "Unit"};

CVY_BUFFER(OldUnits, OldUnit, 2, .fields = OLD_FIELDS);
CVY_BUFFER(GrownUnits, GrownUnit, 1, .fields = GROWN_FIELDS, .defaults = &grown_defaults);

static cvy_type named_unit(const cvy_type *type)
{
    cvy_type copy = *type;
    copy.name = "Unit";
    copy.key = 0;
    return copy;
}

/* Both versions keep a number on the heap, and begin with the pointer to it. */
typedef struct {
    int32_t *health;
} OwningUnit;

typedef struct {
    int32_t *health;
    int64_t spare;
} LargerOwningUnit;

int owned_values;

static int32_t *own(int32_t health)
{
    int32_t *owned = malloc(sizeof *owned);
    if (!owned) {
        abort();
    }
    *owned = health;
    owned_values++;
    return owned;
}

static void copy_owned(void *to, const void *from, void *context)
{
    (void)context;
    const int32_t *health = *(int32_t *const *)from;
    *(int32_t **)to = health ? own(*health) : NULL;
}

static void destroy_owned(void *value, void *context)
{
    (void)context;
    owned_values -= *(int32_t **)value != NULL;
    free(*(int32_t **)value);
}

static size_t save_owned(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)context;
    const int32_t *health = *(int32_t *const *)value;
    if (capacity >= sizeof *health) {
        memcpy(bytes, health ? health : &(int32_t){0}, sizeof *health);
    }
    return sizeof *health;
}

static bool load_owned(void *value, const void *bytes, size_t size, void *context)
{
    (void)context;
    int32_t health = 0;
    memcpy(&health, bytes, size == sizeof health ? size : 0);
    *(int32_t **)value = size == sizeof health ? own(health) : NULL;
    return size == sizeof health;
}

#define OWNING                                                                                               \
    .name = "Unit", .copy = copy_owned, .destroy = destroy_owned, .save = save_owned, .load = load_owned
static const cvy_type owning_unit = {DESCRIBE(OwningUnit), OWNING};
static const cvy_type larger_owning_unit = {DESCRIBE(LargerOwningUnit), OWNING};

static bool double_health(void *value, const cvy_old_value *old, void *context)
{
    (void)old;
    (void)context;
    ((OldUnit *)value)->health *= 2;
    return true;
}

static const cvy_type second_version = {DESCRIBE(OldUnit), .name = "Unit", .fields = OLD_FIELDS, .version = 2,
                                        .migrate = double_health};

cvy_type with_kind(const cvy_type *type, uint32_t kind)
{
    cvy_type copy = *type;
    copy.kind = kind;
    return copy;
}

const unit_change *unit_changes(void)
{
    const cvy_type old_buffer = named_unit(CVY_TYPE(OldUnits)),
                   grown_buffer = named_unit(CVY_TYPE(GrownUnits));
    const cvy_type old_sparse = with_kind(&old_unit, CVY_SPARSE);
    const cvy_type old_switched = with_kind(&old_unit, CVY_ENABLEABLE);
    const unit_change changes[] = {
        {"a new field", old_unit, grown_unit, NULL},
        {"other fields in the same size", old_unit, swapped_unit, NULL},
        {"new names and constants", old_unit, renamed_unit, NULL},
        {"a version with a hook", old_unit, second_version, NULL},
        {"a rule for a relation", old_unit, relating_unit, NULL},
        {"enableable", old_unit, old_switched, NULL},
        {"renamed with its switches", old_switched, with_kind(&renamed_unit, CVY_ENABLEABLE), NULL},
        {"no longer enableable", old_switched, grown_unit, "no longer enableable"},
        {"a cleanup type", old_unit, with_kind(&grown_unit, CVY_CLEANUP), NULL},
        {"transient", old_unit, with_kind(&grown_unit, CVY_TRANSIENT), NULL},
        {"no longer transient", with_kind(&old_unit, CVY_TRANSIENT), grown_unit, NULL},
        {"sparse", old_unit, with_kind(&grown_unit, CVY_SPARSE), NULL},
        {"no longer sparse", old_sparse, with_kind(&renamed_unit, CVY_ENABLEABLE), NULL},
        {"sparse and renamed", old_sparse, with_kind(&renamed_unit, CVY_SPARSE), NULL},
        {"a tag gets data", unit_tag, grown_unit, NULL},
        {"a tag becomes sparse", unit_tag, with_kind(&unit_tag, CVY_SPARSE), NULL},
        {"a sparse tag gets a column", with_kind(&unit_tag, CVY_SPARSE), grown_unit, NULL},
        {"data becomes a tag", old_unit, unit_tag, "Unit"},
        {"a buffer's items grow", old_buffer, grown_buffer, NULL},
        {"a buffer becomes sparse", old_buffer, with_kind(&old_buffer, CVY_SPARSE), NULL},
        {"a value becomes a buffer", old_unit, grown_buffer, NULL},
        {"a type with hooks grows", owning_unit, larger_owning_unit, NULL},
        {"a sparse type with hooks gets a column", with_kind(&owning_unit, CVY_SPARSE), larger_owning_unit,
         NULL},
        {0},
    };
    static unit_change lasting[COUNT_OF(changes)];
    return memcpy(lasting, changes, sizeof changes);
}

/* Makes the hash show the order of the rows, and whether each is visited. */
static void number_the_rows(cvy_batch *batch)
{
    Number *number = cvy_write(batch, Number);
    for (size_t i = 0; i < batch->count; i++) {
        number[i].value = (number[i].value * 3 + (int)(batch->first + i)) % 100003;
    }
}

static void count_reactions(cvy_batch *batch)
{
    const army *self = batch->context;
    const cvy_reactions *told = cvy_read_reactions_type(batch, self->type);
    cvy_write_resource(batch, Mass)->value += (int)(told->added_count + 10000 * told->removed_count);
}

void army_open(army *self, int workers, const cvy_type *type)
{
    fixture *test = fixture_open(workers);
    *self = (army){test, test->world, type};
    assert_ok(cvy_set_resource(self->world, Mass, {0}));
    SYSTEM(self->world, .name = "number", .each = number_the_rows,
           .terms = CVY_TERMS(CVY_WRITE(Number), UNIT_TERM(type, WITH), UNIT_TERM(type, LOOKUP)));
    SYSTEM(self->world, .name = "react", .run = count_reactions, .context = self,
           .terms = CVY_TERMS(UNIT_TERM(type, REACT), CVY_WRITE_RESOURCE(Mass)));
}

static void give_unit(const army *self, cvy_entity entity, int32_t number)
{
    const OldUnit units[] = {{number, number % 2, entity}, {1, 0, 0}, {2, 1, 0}};
    const cvy_type *type = self->type;
    if (type->item_size == sizeof(OldUnit)) {
        assert_ok(cvy_append_type(self->world, entity, type, units, 1 + (size_t)number % 3));
    } else if (type->destroy) {
        assert_ok(cvy_set_type(self->world, entity, type, &(LargerOwningUnit){own(number), 0}));
    } else if (type->size == sizeof(OldUnit) && !type->item_size) {
        assert_ok(cvy_set_type(self->world, entity, type, units));
    } else {
        assert_ok(cvy_add_type(self->world, entity, type));
    }
    if ((type->kind & CVY_ENABLEABLE) && number % 7 == 0) {
        assert_ok(cvy_enable_type(self->world, entity, type, false));
    }
}

void army_recruit(const army *self, size_t count)
{
    cvy_world *world = self->world;
    cvy_entity earlier[64];
    const cvy_query numbered = QUERY(world, CVY_WITH(Number));
    const size_t found = cvy_query_entities(world, numbered, earlier, COUNT_OF(earlier));
    assert_ok(cvy_query_destroy(world, numbered));
    for (size_t i = 0; i < found && i < COUNT_OF(earlier); i += 3) {
        if (cvy_alive(world, earlier[i])) {
            assert_ok(i % 2 ? cvy_remove_type(world, earlier[i], self->type)
                            : cvy_destroy(world, earlier[i]));
        }
    }
    cvy_entity previous = 0;
    for (int32_t i = 0; i < (int32_t)count; i++) {
        const cvy_entity entity = SPAWN(world, CVY_VALUE(Number, {i}));
        if (i % 5 != 1) {
            give_unit(self, entity, i);
        }
        if (i % 4 == 3) {
            assert_ok(cvy_add(world, entity, Switch));
            assert_ok(cvy_enable(world, entity, Switch, i % 3 != 0));
            assert_ok(cvy_append_type(world, entity, CVY_TYPE(Path), (const int[]){1, 2, 3, 4, i}, 5));
        }
        if (i % 50 == 9) {
            assert_ok(cvy_set_parent(world, entity, previous));
        }
        previous = entity;
    }
}

void army_open_loaded(army *self, const army *from, const cvy_type *type)
{
    const size_t size = cvy_world_save_memory(from->world, NULL, 0);
    void *bytes = malloc(size);
    assert_int_equal(cvy_world_save_memory(from->world, bytes, size), size);
    army_open(self, 1, type);
    assert_ok(cvy_world_load_memory(self->world, bytes, size, NULL));
    free(bytes);
}

void assert_warned(fixture *test, const unit_change *change)
{
    if (change->warning) {
        assert_errors(test, CVY_WARNING, change->warning);
    }
    assert_no_error(test);
}

cvy_entity spawn_unit(cvy_world *world, const cvy_type *type, OldUnit value)
{
    return made(cvy_spawn_values(world, &(cvy_value){type, &value, 0, 0}, 1));
}
