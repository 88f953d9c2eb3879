/* Breaks a world's store in one way at a time, and expects the validator to say how. */
#include "state/validate.h"

#include "change/change.h"
#include "change/spawn.h"
#include "features/hierarchy.h"
#include "state/sample.h"
#include "types/values.h"
#include "world/world.h"

typedef struct specimen {
    cvy_store *store;
    cvy_entity root, children[3], free_ids[2], lingering;
} specimen;

static void apply(cvy_store *store, cvy_entity entity, cvy_change_kind kind, const cvy_type *type)
{
    cvy_change change = {.kind = kind};
    assert_ok(cvy_change_prepare(store, &change, type));
    assert_ok(cvy_change_entity(store, entity, &change));
}

static void grow_specimen(specimen *self)
{
    cvy_store *store = self->store;
    const cvy_value values[] = {CVY_ZERO(Health), CVY_ZERO(Path), CVY_ZERO(Body)};
    self->root = cvy_spawn_one(store, values, 2);
    self->lingering = cvy_spawn_one(store, values, 3);
    assert_ok(cvy_spawn_rows(store, &(cvy_spawn_ids){.count = 3, .out = self->children}, values, 2));
    assert_ok(cvy_spawn_rows(store, &(cvy_spawn_ids){.count = 2, .out = self->free_ids}, values, 2));
    for (size_t i = 0; i < 3; i++) {
        assert_ok(cvy_tree_attach(store, self->children[i], self->root));
        apply(store, i < 2 ? self->free_ids[i] : self->lingering, CVY_CHANGE_DESTROY, NULL);
    }
    assert_true(cvy_store_reserve_marks(store));
}

static cvy_links *links_in(specimen *self, cvy_entity entity)
{
    return (cvy_links *)cvy_links_find(self->store, entity);
}

static cvy_record *record_in(specimen *self, cvy_entity entity)
{
    return &self->store->index.records.items[(uint32_t)entity];
}

static void assert_flaw(cvy_store *store, const char *words)
{
    cvy_flaw flaw;
    assert_false(cvy_states_are_sound(store, &flaw));
    if (!strstr(flaw.text, words)) {
        fail_msg("\"%s\" lacks \"%s\"", flaw.text, words);
    }
}

static void assert_sound(cvy_store *store)
{
    cvy_flaw flaw;
    if (!cvy_states_are_sound(store, &flaw)) {
        fail_msg("%s", flaw.text);
    }
}

/* With `place` set to `value`, the store has the flaw; put back, it has none. */
#define ASSERT_BREAKS(place, value, words)                                                                   \
    do {                                                                                                     \
        uint64_t kept = 0;                                                                                   \
        memcpy(&kept, (void *)&(place), sizeof(place));                                                      \
        (place) = (value);                                                                                   \
        assert_flaw(store, words);                                                                           \
        memcpy((void *)&(place), &kept, sizeof(place));                                                      \
        assert_sound(store);                                                                                 \
    } while (0)

#define SPECIMEN_TEST(name)                                                                                  \
    static void name##_on(specimen *self, cvy_store *store);                                                 \
    SINGLE_TEST(name)                                                                                        \
    {                                                                                                        \
        specimen self = {.store = &world->store};                                                            \
        grow_specimen(&self);                                                                                \
        assert_sound(self.store);                                                                            \
        name##_on(&self, self.store);                                                                        \
    }                                                                                                        \
    static void name##_on(specimen *self, cvy_store *store)

SPECIMEN_TEST(a_broken_index_is_found)
{
    cvy_index *index = &store->index;
    ASSERT_BREAKS(record_in(self, self->root)->generation, UINT32_MAX, "impossible");
    ASSERT_BREAKS(record_in(self, self->root)->generation, 0, "impossible");
    ASSERT_BREAKS(record_in(self, self->root)->table, UINT32_MAX, "does not lead to");
    ASSERT_BREAKS(record_in(self, self->root)->row, UINT32_MAX, "does not lead to");
    ASSERT_BREAKS(record_in(self, self->free_ids[0])->row, 1, "impossible");
    ASSERT_BREAKS(record_in(self, self->free_ids[0])->generation, 0, "unused ids");
    ASSERT_BREAKS(index->free.items[1], index->free.items[0], "twice");
    ASSERT_BREAKS(index->free.items[1], (uint32_t)self->root, "listed as free");
    ASSERT_BREAKS(index->free.items[1], UINT32_MAX, "listed as free");
    ASSERT_BREAKS(index->free.count, 1, "unused ids");
    ASSERT_BREAKS(index->alive, 0, "living");
    ASSERT_BREAKS(index->records.count, SIZE_MAX, "more entries than room");
    ASSERT_BREAKS(index->epochs.items[0].free, store->epoch + 1, "future");
    ASSERT_BREAKS(store->workspace.marks.items[3], 1, "claimed");
}

SPECIMEN_TEST(a_broken_table_is_found)
{
    cvy_cell path = cvy_cell_find(store, self->root, CVY_TYPE(Path)->key);
    cvy_cell health = cvy_cell_find(store, self->root, cvy_switch_key(CVY_TYPE(Health)->key));
    cvy_table *table = path.table;
    ASSERT_BREAKS(table->count, table->count - 1, "tables hold");
    ASSERT_BREAKS(table->count, UINT32_MAX, "more rows than room");
    ASSERT_BREAKS(table->signature, 1, "signature");
    ASSERT_BREAKS(store->tables.items[record_in(self, self->lingering)->table]->signature, 1, "signature");
    ASSERT_BREAKS(path.column->capacity, 1, "too short");
    ASSERT_BREAKS(path.column->size, 1, "does not fit");
    ASSERT_BREAKS(cvy_table_entities(table)[1], self->root, "does not lead to");
    ASSERT_BREAKS(table->stamps[1].version, store->context.version + 1, "future");
    ASSERT_BREAKS(*(char *)cvy_cell_value(health), 2, "neither on nor off");
    ASSERT_BREAKS(((Path *)cvy_cell_value(path))->count, 5, "Path of entity 0");
    ASSERT_BREAKS(((Path *)cvy_cell_value(path))->spilled, 3, "more items than room");
    ASSERT_BREAKS(table->traits, table->traits | CVY_TABLE_DESTROYED, "no cleanup component");
}

SPECIMEN_TEST(a_broken_log_or_list_is_found)
{
    const cvy_component *health = cvy_cell_find(store, self->root, CVY_TYPE(Health)->key).column->component;
    cvy_events *events = NULL;
    cvy_list_record *record = NULL;
    assert_ok(cvy_events_keep(store, health, &events));
    assert_ok(cvy_list_keep(store, health, &record));
    ASSERT_BREAKS(events->count, 1, "Health has more events");
    ASSERT_BREAKS(record->list.count, 1, "Health has a collected list");
}

SPECIMEN_TEST(every_wrong_link_is_found)
{
    const cvy_entity family[] = {self->root, self->children[0], self->children[1], self->children[2]};
    const cvy_entity targets[] = {family[0], family[1],         family[2],       family[3],
                                  0,         self->free_ids[0], self->lingering, UINT64_MAX};
    for (size_t i = 0; i < COUNT_OF(family); i++) {
        cvy_links *links = links_in(self, family[i]);
        cvy_entity *places[] = {&links->parent, &links->first_child, &links->last_child,
                                &links->previous_sibling, &links->next_sibling};
        for (size_t place = 0; place < COUNT_OF(places); place++) {
            for (size_t target = 0; target < COUNT_OF(targets); target++) {
                if (*places[place] != targets[target]) {
                    ASSERT_BREAKS(*places[place], targets[target], "disagrees");
                }
            }
        }
    }
}

SPECIMEN_TEST(a_cycle_of_parents_that_all_agree_is_found)
{
    cvy_links *leaf = links_in(self, self->children[1]);
    links_in(self, self->root)->parent = self->children[1];
    leaf->first_child = leaf->last_child = self->root;
    assert_flaw(store, "cycle");
    links_in(self, self->root)->parent = leaf->first_child = leaf->last_child = 0;
}

SPECIMEN_TEST(a_cycle_of_siblings_that_all_agree_is_found)
{
    cvy_links *middle = links_in(self, self->children[1]);
    links_in(self, self->children[0])->next_sibling = self->children[2];
    links_in(self, self->children[2])->previous_sibling = self->children[0];
    middle->previous_sibling = middle->next_sibling = self->children[1];
    assert_flaw(store, "cycle");
    links_in(self, self->children[0])->next_sibling = self->children[1];
    links_in(self, self->children[2])->previous_sibling = self->children[1];
    middle->previous_sibling = self->children[0];
    middle->next_sibling = self->children[2];
}
