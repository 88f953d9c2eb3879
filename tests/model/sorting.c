/* Sorts. The reference has no row order, so the host lists the first world's rows before a sort, works out
 * where each belongs, and lists them again. */
#include "model/program.h"

#include <stdlib.h>

typedef struct row {
    int thing;
    size_t table, place;
    uint64_t key;
} row;

typedef struct row_list {
    program *all;
    size_t count;
    row rows[MOST_ENTITIES];
} row_list;

/* Seven keys that lie far apart. */
static uint64_t scattered_key(const void *value, void *context)
{
    (void)context;
    return *(const uint32_t *)value % 7 * UINT64_C(0x9E3779B97F4A7C15);
}

void side_sort(side *self, cvy_commands *commands, ordering order)
{
    static const char *const fields[SORT_KEYS] = {
        [BY_VALUE] = "value", [BY_TEAM] = "team", [BY_OWNER] = "owner"};
    const cvy_sort_desc desc = {.query = self->with[order.over],
                                .by_depth = order.key == BY_DEPTH,
                                .type = order.key == BY_DEPTH ? NULL : &self->types[order.kind],
                                .field = fields[order.key],
                                .key = order.key == BY_FUNCTION ? scattered_key : NULL};
    if (commands) {
        cvy_defer_query_sort(commands, &desc);
    } else {
        cvy_query_sort(self->world, &desc);
    }
}

static bool share_a_table(const program *self, const thing *one, const thing *another)
{
    cvy_world *world = self->sides[0].world;
    bool same = one->is_linked == another->is_linked &&
                cvy_has(world, one->id, cvy_links) == cvy_has(world, another->id, cvy_links);
    for (kind what = PLAIN; what < KINDS; what++) {
        same &= is_sparse(what) || one->has[what] == another->has[what];
    }
    return same;
}

static void list_batch(cvy_batch *batch)
{
    row_list *to = batch->context;
    const Label *labels = cvy_read(batch, Label);
    to->count = batch->total;
    for (size_t i = 0; i < batch->count; i++) {
        to->rows[batch->first + i].thing = find_label(to->all, labels[i].label);
    }
}

/* Every world iterates, so that their saves stay alike. The first world's list is the one that is left. */
static void list_rows(program *self, row_list *to)
{
    to->all = self;
    to->count = 0;
    for (int i = WORLDS - 1; i >= 0; i--) {
        cvy_query_each(self->sides[i].world, self->sides[i].labelled, list_batch, to);
    }
}

/* Zero in a table that the sort must leave alone. Sparse and value terms are filters, which a sort ignores.
 */
static uint64_t key_in(const program *self, ordering order, int subject)
{
    const side *first = &self->sides[0];
    const thing *it = &self->now.model.things[subject];
    const bool is_matched =
        it->has[DISABLED] == (order.over == DISABLED) && (is_sparse(order.over) || it->has[order.over]);
    if (!is_matched || (order.key != BY_DEPTH && !it->has[order.kind])) {
        return 0;
    }
    switch (order.key) {
    case BY_VALUE:
        return it->value[order.kind];
    case BY_TEAM:
        return cvy_signed_key(it->records[0]->team);
    case BY_OWNER: /* the reference lacks the handles of things that died unpaired */
        return ((const Record *)cvy_get_type(first->world, it->id, &first->types[RELATED]))->owner;
    case BY_FUNCTION:
        return scattered_key(&it->value[order.kind], NULL);
    default:
        return (uint64_t)reference_depth(&self->now.model, subject);
    }
}

static int compare_rows(const void *left, const void *right)
{
    const row *one = left, *another = right;
    if (one->table != another->table) {
        return one->table < another->table ? -1 : 1;
    }
    if (one->key != another->key) {
        return one->key < another->key ? -1 : 1;
    }
    return (one->place > another->place) - (one->place < another->place);
}

static void predict_order(const program *self, ordering order, row_list *of)
{
    const thing *things = self->now.model.things;
    for (size_t i = 0; i < of->count; i++) {
        row *at = &of->rows[i];
        at->table = i && share_a_table(self, &things[at[-1].thing], &things[at->thing]) ? at[-1].table : i;
        at->place = i;
        at->key = key_in(self, order, at->thing);
    }
    qsort(of->rows, of->count, sizeof *of->rows, compare_rows);
}

/* Gives a new key to one of the rows, without moving it to another table. */
static void change_key(program *self, ordering order, const row_list *of, cvy_commands *commands[WORLDS])
{
    action act = {.verb = SET, .kind = order.kind};
    act.value = choose(&self->random, 1000);
    act.subject = of->count ? of->rows[choose(&self->random, (uint32_t)of->count)].thing : NOBODY;
    const thing *it = &self->now.model.things[act.subject];
    if (it->has[order.kind] && order.key != BY_OWNER) {
        reference_apply(&self->now.model, act);
        for (int i = 0; i < WORLDS; i++) {
            side_act(&self->sides[i], commands[i], act, it->id, 0, (Label){0});
        }
    }
}

/* The sort must see the change before it, and not the one after. */
static void sort_between_changes(program *self, ordering order, bool by_command)
{
    static row_list expected, found;
    cvy_commands *commands[WORLDS];
    list_rows(self, &expected);
    for (int i = 0; i < WORLDS; i++) {
        commands[i] = by_command ? cvy_commands_create(self->sides[i].world) : NULL;
    }
    change_key(self, order, &expected, commands);
    predict_order(self, order, &expected);
    for (int i = 0; i < WORLDS; i++) {
        side_sort(&self->sides[i], commands[i], order);
    }
    change_key(self, order, &expected, commands);
    for (int i = 0; i < WORLDS; i++) {
        side_submit(&self->sides[i], commands[i]);
    }
    sync_all(self);
    list_rows(self, &found);
    expect(self, found.count == expected.count, "a sort changed the number of rows");
    for (size_t i = 0; i < found.count; i++) {
        expect(self, found.rows[i].thing == expected.rows[i].thing, "a sort left rows in the wrong order");
    }
}

/* A second sort finds few rows out of place, or none. */
void host_sort(program *self)
{
    const ordering order = choose_ordering(&self->random, self->level->kinds);
    sync_all(self);
    for (uint32_t left = 1 + choose(&self->random, 2); left && !self->fault; left--) {
        sort_between_changes(self, order, choose(&self->random, 2));
    }
}
