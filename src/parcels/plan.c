/* Checks a parcel that has been read against the world, decides where each entity goes, and makes room. */
#include "parcels/reader.h"

#include "change/links.h"
#include "change/sparse.h"

static bool id_precedes(const void *a, const void *b)
{
    return *(const uint64_t *)a < *(const uint64_t *)b;
}

/* What earlier parcels brought, and a whole one does not carry, has left. */
static void plan_absentees(cvy_parcel_reader *self)
{
    cvy_codec *codec = self->codec;
    const cvy_map *ids = &self->received->ids;
    cvy_entity_list *absent = &codec->visited;
    absent->count = 0;
    for (size_t i = 0; i < ids->capacity; i++) {
        const uint64_t id = cvy_id_map_key(codec->store, ids->buckets[i].key);
        const cvy_mention *mention = cvy_mention_find(codec, id);
        const void *state = ids->buckets[i].value;
        if ((state == self->received || (state && cvy_gone_id_is_back(codec, id))) &&
            !(mention && (mention->roles & CVY_MENTION_CARRIED))) {
            cvy_codec_allocated(codec, CVY_PUSH(&codec->store->context.allocator, absent, id));
        }
    }
    cvy_sort(absent->items, absent->count, sizeof(uint64_t), id_precedes);
    for (size_t i = 0; i < absent->count; i++) {
        cvy_parcel_mention_leaver(self, absent->items[i]);
    }
}

/* Null if the parcel does not mention the entity. A program that wrote an id may have given it to two. */
static cvy_mention *mention_of_entity(const cvy_codec *codec, cvy_entity entity)
{
    cvy_mention *mention = cvy_mention_find(codec, cvy_id_of(codec->store, entity));
    return mention && mention->entity == entity ? mention : NULL;
}

/* Lists in `family` the destroyed entities and their descendants, parents first. A descendant that the parcel
 * mentions has a fate of its own. */
static void plan_destruction(cvy_parcel_reader *self, const cvy_mention *root)
{
    cvy_codec *codec = self->codec;
    cvy_store *store = codec->store;
    cvy_parcel_require(self, !(root->roles & (CVY_MENTION_TARGET | CVY_MENTION_PARENT)),
                       "it refers to an entity that it destroys");
    for (cvy_entity at = root->entity; at && !codec->result;) {
        cvy_mention *spared = at != root->entity ? mention_of_entity(codec, at) : NULL;
        if (spared) {
            spared->roles |= CVY_MENTION_DETACHED;
        } else {
            cvy_table *to =
                cvy_destination(store, cvy_table_of_entity(store, at), CVY_CHANGE_DESTROY, 0, false, true);
            cvy_codec_outcome(codec, !to      ? CVY_ERROR_MEMORY
                                     : to->id ? cvy_table_expect(store, to, 1)
                                              : CVY_OK);
            cvy_codec_allocated(codec, CVY_PUSH(&store->context.allocator, &codec->family, at));
        }
        at = cvy_tree_next(store, root->entity, at, spared != NULL);
    }
}

/* An entity is a node, and so is a mention that has none yet. */
static uint64_t node_of_mention(const cvy_codec *codec, const cvy_mention *mention)
{
    return mention->entity ? mention->entity : CVY_PENDING_BIT | (uint64_t)(mention - codec->mentions.items);
}

/* The node's parent once the parcel has been applied, or zero. */
static uint64_t future_parent(const cvy_codec *codec, uint64_t node)
{
    const cvy_mention *mention =
        cvy_entity_is_pending(node) ? &codec->mentions.items[(uint32_t)node] : mention_of_entity(codec, node);
    if (mention && (mention->roles & CVY_MENTION_DETACHED)) {
        return mention->parent ? node_of_mention(codec, &codec->mentions.items[mention->parent - 1]) : 0;
    }
    const cvy_links *links = cvy_links_find(codec->store, node);
    return links ? links->parent : 0;
}

/* A ghost that the parcel does not renew may have an old parent, so it yields. False if the cycle has none.
 */
static bool break_cycle_at_ghost(cvy_parcel_reader *self, uint64_t start)
{
    const cvy_store *store = self->codec->store;
    uint64_t node = start;
    do {
        const cvy_table *table = cvy_table_of_entity(store, node);
        cvy_mention *ghost = table && (table->traits & CVY_TABLE_GHOST)
                                 ? cvy_parcel_mention(self, cvy_id_of(store, node), 0)
                                 : NULL;
        if (ghost && ghost->entity == node && !(ghost->roles & CVY_MENTION_DETACHED)) {
            ghost->roles |= CVY_MENTION_DETACHED;
            return true;
        }
        node = future_parent(self->codec, node);
    } while (node != start);
    return false;
}

/* Climbs from each child until it meets an earlier climb, so each ancestor is visited once. */
static void refuse_cycles(cvy_parcel_reader *self)
{
    cvy_codec *codec = self->codec;
    const cvy_allocator *allocator = &codec->store->context.allocator;
    cvy_map climbed = {0};
    for (size_t i = 0; i < codec->children.count && !codec->result; i++) {
        uint32_t *child = &codec->children.items[i];
        uint64_t node = node_of_mention(codec, &codec->mentions.items[*child]);
        for (; node && !cvy_map_find(&climbed, node); node = future_parent(codec, node)) {
            if (!cvy_codec_allocated(codec, cvy_map_reserve(allocator, &climbed, 1))) {
                break;
            }
            cvy_map_insert(&climbed, node, child);
        }
        if (node && cvy_map_find(&climbed, node) == child && !break_cycle_at_ghost(self, node) &&
            !codec->result) {
            codec->result =
                cvy_fail(&codec->store->context, CVY_ERROR_CYCLE,
                         "cannot apply a parcel: the ancestors of " CVY_ID_FORMAT " would form a cycle",
                         CVY_ID_PARTS(codec->mentions.items[*child].id));
        }
    }
    cvy_map_release(allocator, &climbed);
}

/* True if the run says whether its entities have the type. An open list also has the types of other runs. */
static bool run_decides(const cvy_codec *codec, const cvy_wire_run *run, const cvy_component *component)
{
    for (size_t k = 0; codec->is_open && k < codec->types.count; k++) {
        if (codec->types.items[k].component == component) {
            return cvy_run_has(run, k);
        }
    }
    return cvy_codec_lists(codec, component);
}

/* The table for an entity of `from`, which may be nowhere, that gets the types of a run. */
static cvy_table *table_of_run(const cvy_parcel_reader *self, const cvy_wire_run *run, const cvy_table *from)
{
    cvy_codec *codec = self->codec;
    cvy_store *store = codec->store;
    const cvy_arrival *arrival = &self->arrival;
    if (!cvy_codec_allocated(codec, CVY_RESERVE(&store->context.allocator, &store->workspace.components,
                                                from->column_count + codec->types.count + 2))) {
        return NULL;
    }
    cvy_component **list = store->workspace.components.items;
    size_t count = 0;
    const bool stands_in = cvy_arrival_replaces(codec, arrival, from);
    for (const cvy_column *column = from->columns + 1; column < from->columns + from->column_count;
         column++) {
        cvy_component *component = column->component;
        const bool is_own =
            component != codec->id && component != arrival->with && component != arrival->without &&
            (!stands_in || (component->type.kind & CVY_CLEANUP)) && !run_decides(codec, run, component);
        if (cvy_column_is_component(column) && (is_own || component == store->types.links)) {
            list[count++] = component;
        }
    }
    for (size_t k = 0; k < codec->types.count; k++) {
        const cvy_wire_type *type = &codec->types.items[k];
        if (cvy_run_has(run, k) && !type->is_switch && !type->is_sparse && type->component != arrival->with) {
            list[count++] = type->component;
        }
    }
    list[count++] = codec->id;
    if (arrival->with) {
        list[count++] = arrival->with;
    }
    store->workspace.components.count = count;
    return cvy_table_of_list(store);
}

static cvy_table *table_of_mention(const cvy_store *store, const cvy_mention *mention)
{
    return mention->entity ? cvy_table_of_record(store, cvy_record_of(&store->index, mention->entity))
                           : cvy_nowhere(store);
}

/* `to` is null after a failure, and may lack the links that the entity needs. */
static void plan_row(cvy_codec *codec, cvy_mention *mention, const cvy_table *from, cvy_table *to)
{
    cvy_store *store = codec->store;
    if (to && (mention->parent || (mention->roles & CVY_MENTION_PARENT)) && !(to->traits & CVY_TABLE_LINKS)) {
        to = cvy_table_toggle(store, to, store->types.links);
    }
    mention->to = to;
    cvy_codec_outcome(codec, !to ? CVY_ERROR_MEMORY : to != from ? cvy_table_expect(store, to, 1) : CVY_OK);
}

static void plan_run(const cvy_parcel_reader *self, const cvy_wire_run *run)
{
    cvy_codec *codec = self->codec;
    cvy_store *store = codec->store;
    /* Entities mostly come from nowhere or from one table, and in any order. */
    const cvy_table *froms[2] = {NULL, NULL};
    cvy_table *tos[2] = {NULL, NULL};
    for (size_t i = 0; i < run->count && !codec->result; i++) {
        cvy_mention *mention = cvy_run_mention(codec, run, i);
        const cvy_table *from = table_of_mention(store, mention);
        const size_t is_here = from->id != 0;
        if (from != froms[is_here]) {
            froms[is_here] = from;
            tos[is_here] = table_of_run(self, run, from);
        }
        plan_row(codec, mention, from, tos[is_here]);
    }
    for (size_t k = 0; k < codec->types.count && !codec->result; k++) {
        cvy_wire_type *type = &codec->types.items[k];
        if (!type->is_sparse || !cvy_run_has(run, k)) {
            continue;
        }
        cvy_sparse_set *set = cvy_sparse_keep(store, type->component);
        type->gained += run->count;
        cvy_codec_outcome(codec, set ? CVY_OK : CVY_ERROR_MEMORY);
        for (size_t i = 0; i < run->count && !codec->result; i++) {
            const cvy_entity *entity = &cvy_run_mention(codec, run, i)->entity;
            codec->result = cvy_sparse_expect(store, set, entity, *entity != 0);
        }
    }
}

/* Plans for the mentions that are in no run, and returns how many of all need a new entity. */
static size_t plan_others(cvy_parcel_reader *self)
{
    cvy_codec *codec = self->codec;
    size_t spawns = 0;
    const cvy_table *last_from = NULL;
    cvy_table *stand_ins = NULL;
    for (size_t i = 0; i < codec->mentions.count && !codec->result; i++) {
        cvy_mention *mention = &codec->mentions.items[i];
        if (mention->roles & CVY_MENTION_DESTROYED) {
            plan_destruction(self, mention);
        } else if (!(mention->roles & CVY_MENTION_CARRIED) &&
                   (mention->entity || (mention->roles & (CVY_MENTION_TARGET | CVY_MENTION_PARENT)))) {
            cvy_table *from = table_of_mention(codec->store, mention);
            const bool stands_in = !mention->entity || (mention->roles & CVY_MENTION_LEAVES);
            if (stands_in && from != last_from) {
                last_from = from;
                stand_ins = cvy_stand_in_table(codec, from);
            }
            plan_row(codec, mention, from, stands_in ? stand_ins : from);
        }
        spawns += !mention->entity && mention->to;
    }
    return spawns;
}

bool cvy_parcel_plan(cvy_parcel_reader *self)
{
    cvy_codec *codec = self->codec;
    cvy_store *store = codec->store;
    const cvy_allocator *allocator = &store->context.allocator;
    if (self->header.kind == CVY_PARCEL_WHOLE) {
        plan_absentees(self);
    }
    store->tables.reservation++;
    size_t arrivals = 0;
    for (size_t i = 0; i < codec->runs.count; i++) {
        plan_run(self, &codec->runs.items[i]);
        arrivals += codec->runs.items[i].arrives ? codec->runs.items[i].count : 0;
    }
    const size_t spawns = plan_others(self);
    refuse_cycles(self);
    if (codec->result || !cvy_codec_outcome(codec, cvy_index_reserve(store, spawns)) ||
        !cvy_codec_outcome(codec, cvy_ids_expect(store, spawns))) {
        return false;
    }
    for (size_t k = 0; k < codec->types.count; k++) {
        const size_t gained = codec->types.items[k].gained;
        cvy_sparse_set *set = codec->types.items[k].component->set;
        if (gained && cvy_codec_allocated(codec, cvy_sparse_reserve(allocator, set, set->count + gained))) {
            codec->result = cvy_sparse_expect(store, set, NULL, spawns);
        }
    }
    cvy_entity_list *out = self->arrival.out;
    return cvy_codec_allocated(
        codec, (!out || CVY_RESERVE(allocator, out, out->count + codec->carried.count)) &&
                   (!self->received || cvy_map_reserve(allocator, &self->received->ids, arrivals)));
}
