/* Carries out a parcel that has been read and planned. Rows move first, and then get their values. */
#include "parcels/reader.h"

#include "change/sparse.h"
#include "change/tree.h"

static bool needs_spawning(const cvy_mention *mention)
{
    return !mention->entity && mention->to;
}

/* Spawns the mentions from `first` on that go to one table, and returns where they end. */
static size_t spawn_mentions(const cvy_codec *codec, size_t first)
{
    cvy_store *store = codec->store;
    cvy_table *table = codec->mentions.items[first].to;
    const cvy_column *ids = cvy_id_column(store, table);
    CVY_ASSUME(ids);
    size_t row = table->count;
    size_t end = first;
    for (; end < codec->mentions.count; end++) {
        cvy_mention *mention = &codec->mentions.items[end];
        if (needs_spawning(mention) && mention->to != table) {
            break;
        }
        if (needs_spawning(mention)) {
            mention->entity = cvy_table_entities(table)[row] = cvy_index_take(&store->index);
            memcpy(cvy_column_at(ids, row++), &mention->id, sizeof mention->id);
        }
    }
    const size_t count = row - table->count;
    for (const cvy_column *column = table->columns + 1; column < table->columns + table->stored; column++) {
        if (column != ids) {
            cvy_bytes_copy(cvy_column_at(column, table->count), NULL, count * column->size);
        }
    }
    cvy_ids_commit_spawns(store, table, count);
    return end;
}

static void drop_unlisted_sparse(const cvy_codec *codec, cvy_entity entity, const cvy_table *from)
{
    cvy_store *store = codec->store;
    for (size_t i = 0; i < store->sparse_sets.count; i++) {
        cvy_sparse_set *set = store->sparse_sets.items[i];
        const size_t place = cvy_sparse_place_of_living(set, entity);
        if (place != CVY_NO_PLACE && (codec->is_open || !cvy_codec_lists(codec, set->component))) {
            cvy_sparse_remove(store, set, place, from, true);
        }
    }
}

static void move_mentions(const cvy_codec *codec, const cvy_arrival *arrival)
{
    cvy_store *store = codec->store;
    for (size_t i = 0; i < codec->mentions.count; i++) {
        const cvy_mention *mention = &codec->mentions.items[i];
        const cvy_table *from = cvy_table_of_entity(store, mention->entity);
        if (!from) {
            continue;
        }
        if (from->traits & CVY_TABLE_LINKS) {
            store->uniform_trees.count = 0; /* inherited tags travel with each entity, and reach no other */
            if (mention->roles & CVY_MENTION_DETACHED) {
                cvy_tree_detach(store, mention->entity);
            }
        }
        if ((mention->roles & CVY_MENTION_CARRIED) && cvy_arrival_replaces(codec, arrival, from)) {
            drop_unlisted_sparse(codec, mention->entity, from);
        }
        if (mention->roles & CVY_MENTION_LEAVES) {
            cvy_stand_in_become(store, mention->entity, mention->to);
        } else if (mention->to && mention->to != from) {
            cvy_change_move(store, mention->entity, mention->to);
        }
    }
    for (size_t i = 0; i < codec->mentions.count;) {
        i = needs_spawning(&codec->mentions.items[i]) ? spawn_mentions(codec, i) : i + 1;
    }
}

static cvy_entity entity_of_mention(void *codec, uint64_t id)
{
    const cvy_mention *mention = cvy_mention_find(codec, id);
    CVY_ASSUME(mention);
    return mention->entity;
}

static void give_or_take_sparse(const cvy_codec *codec, const cvy_wire_run *run, size_t number)
{
    cvy_store *store = codec->store;
    cvy_sparse_set *set = codec->types.items[number].component->set;
    for (size_t i = 0; set && i < run->count; i++) {
        const cvy_mention *mention = cvy_run_mention(codec, run, i);
        const size_t place = cvy_sparse_place_of_living(set, mention->entity);
        if (place == CVY_NO_PLACE && cvy_run_has(run, number)) {
            cvy_sparse_stage(store, set, NULL, 1, false);
            cvy_sparse_commit(store, set, mention->entity, mention->to);
        } else if (place != CVY_NO_PLACE && !cvy_run_has(run, number) && !codec->is_open) {
            cvy_sparse_remove(store, set, place, mention->to, true);
        }
    }
}

static void take_staged_value(cvy_parcel_reader *self, const cvy_type *type, void *value)
{
    cvy_codec *codec = self->codec;
    cvy_values_drop(&codec->store->context, type, value, 1);
    memcpy(value, codec->staged.items + self->staged_used + sizeof(size_t), type->size);
    self->staged_used += sizeof(size_t) + type->size;
    cvy_values_map_entities(type, value, 1, entity_of_mention, codec);
}

/* Returns an entity's value, and counts it as written. `cell` is that of the last call. */
CVY_INLINE char *edit_mention(cvy_store *store, const cvy_wire_type *type, const cvy_mention *mention,
                              cvy_cell *cell)
{
    if (type->is_sparse) {
        return cvy_value_edit(store, mention->entity, type->component);
    }
    if (cell->table != mention->to) {
        *cell = (cvy_cell){mention->to, cvy_table_column(mention->to, type->key), 0};
    }
    CVY_ASSUME(cell->table && cell->column);
    cell->row = cvy_record_of(&store->index, mention->entity)->row;
    cvy_cell_stamp(store, *cell);
    return cvy_cell_value(*cell);
}

static void write_run_values(cvy_parcel_reader *self, const cvy_wire_run *run, const cvy_wire_type *type)
{
    cvy_codec *codec = self->codec;
    const uint64_t shared = run->arrives ? type->all + 1 : cvy_parcel_number(self);
    cvy_cell cell = {0};
    if (shared == type->all + 1 && type->form == CVY_WIRE_FIXED && type->is_verbatim) {
        const size_t size = type->size;
        const char *from = cvy_parcel_take(self, run->count, size);
        for (size_t i = 0; i < run->count; i++) {
            cvy_bytes_move(edit_mention(codec->store, type, cvy_run_mention(codec, run, i), &cell),
                           from + i * size, size);
        }
        return;
    }
    for (size_t i = 0; i < run->count; i++) {
        const uint64_t mask = shared ? shared - 1 : cvy_parcel_number(self);
        if (!mask) {
            continue;
        }
        char *value = edit_mention(codec->store, type, cvy_run_mention(codec, run, i), &cell);
        if (type->form == CVY_WIRE_FIXED) {
            const char *from = cvy_parcel_take(self, 1, cvy_wire_size(codec, type, mask));
            cvy_wire_unpack(codec, type, mask, from, value, entity_of_mention, codec);
        } else {
            cvy_parcel_take(self, cvy_parcel_number(self), type->form == CVY_WIRE_BUFFER ? type->size : 1);
            take_staged_value(self, &type->component->type, value);
        }
    }
}

/* Sets a plain type, which may be null, that the entity has. */
static void set_arrival_value(cvy_store *store, cvy_entity entity, const cvy_component *with,
                              const void *value)
{
    if (with && with->type.size) {
        const cvy_cell cell = cvy_cell_find(store, entity, with->type.key);
        cvy_bytes_copy(cvy_cell_value(cell), value, with->type.size);
        cvy_cell_stamp(store, cell);
    }
}

static void write_run(cvy_parcel_reader *self, const cvy_wire_run *run)
{
    cvy_codec *codec = self->codec;
    self->at = run->values;
    for (size_t k = 0; k < codec->types.count; k++) {
        const cvy_wire_type *type = &codec->types.items[k];
        if (type->is_sparse) {
            give_or_take_sparse(codec, run, k);
        }
        if (cvy_run_has(run, k) && type->form != CVY_WIRE_NOTHING) {
            write_run_values(self, run, type);
        }
    }
    const cvy_arrival *arrival = &self->arrival;
    for (size_t i = 0; (arrival->with || arrival->out) && i < run->count; i++) {
        const cvy_entity entity = cvy_run_mention(codec, run, i)->entity;
        set_arrival_value(codec->store, entity, arrival->with, arrival->value);
        if (arrival->out) {
            arrival->out->items[arrival->out->count++] = entity;
        }
    }
}

static void note_received(const cvy_parcel_reader *self)
{
    const cvy_codec *codec = self->codec;
    cvy_received *received = self->received;
    for (size_t i = 0; i < codec->mentions.count; i++) {
        const cvy_mention *mention = &codec->mentions.items[i];
        const uint64_t key = cvy_id_map_key(codec->store, mention->id);
        if ((mention->roles & (CVY_MENTION_LEAVES | CVY_MENTION_DESTROYED)) && codec->store->snapshot_count) {
            cvy_id_map_bucket(&received->ids, key)->value = cvy_received_gone_mark(received);
            received->gone++;
        } else if (mention->roles & CVY_MENTION_GOES) {
            cvy_map_remove(&received->ids, key);
        } else if (mention->roles & CVY_MENTION_CARRIED) {
            cvy_id_map_bucket(&received->ids, key)->value = received;
        }
    }
    received->baseline = self->header.to;
    received->digest = self->header.digest;
}

/* An entity that this parcel carries is here by right, so no whole parcel may take it for one that is back.
 */
static void forget_carried_gone_ids(const cvy_codec *codec, cvy_received *received)
{
    for (size_t i = 0; received->gone && i < codec->carried.count; i++) {
        const uint64_t key = cvy_id_map_key(codec->store, codec->mentions.items[codec->carried.items[i]].id);
        if (cvy_map_find(&received->ids, key) == cvy_received_gone_mark(received)) {
            cvy_map_remove(&received->ids, key);
        }
    }
}

void cvy_parcel_commit(cvy_parcel_reader *self)
{
    cvy_codec *codec = self->codec;
    cvy_store *store = codec->store;
    move_mentions(codec, &self->arrival);
    for (size_t i = 0; i < codec->runs.count; i++) {
        write_run(self, &codec->runs.items[i]);
    }
    for (size_t i = 0; i < codec->children.count; i++) {
        const cvy_mention *child = &codec->mentions.items[codec->children.items[i]];
        if (child->parent) {
            cvy_tree_link(store, child->entity, codec->mentions.items[child->parent - 1].entity);
        }
    }
    for (size_t i = 0; i < codec->family.count; i++) {
        const cvy_entity entity = codec->family.items[i];
        cvy_table *from = cvy_table_of_entity(store, entity);
        cvy_change_move(store, entity, cvy_destination(store, from, CVY_CHANGE_DESTROY, 0, false, true));
    }
    for (cvy_id_user *user = *cvy_id_users(store); user; user = user->next) {
        forget_carried_gone_ids(codec, CVY_CONTAINER(user, cvy_received, user));
    }
    if (self->received) {
        note_received(self);
    }
}
