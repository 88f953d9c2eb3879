/* Writes parcels. Entities go in runs that have the same types, and a run's values go column by column. */
#include "parcels/wire.h"

#include "base/hash.h"
#include "change/change.h"
#include "change/links.h"

enum {
    LONGEST_RUN = 512, /* its rows stay in the cache from one column to the next */
    MARK_VISITED = 1,
    MARK_TRAVELS = 2
};

typedef struct parcel_writer {
    cvy_codec *codec;
    cvy_parcel_bytes *out;
    uint64_t last_id;
    bool may_repeat; /* the ids of the runs do not ascend */
    /* The current run. */
    const cvy_table *table;
    const cvy_entity *entities;
    const uint64_t *masks; /* null for arrivals */
    size_t count;
    uint32_t rows[LONGEST_RUN];
} parcel_writer;

/* An id is its distance from the one before, with the sign in the lowest bit. */
static void put_wire_id(parcel_writer *self, uint64_t id)
{
    const uint64_t step = id - self->last_id;
    cvy_wire_put_number(self->codec, self->out, step << 1 ^ -(step >> 63));
    self->last_id = id;
}

static void put_wire_bytes(const parcel_writer *self, const void *bytes, size_t size)
{
    char *to = cvy_wire_extend(self->codec, self->out, size);
    if (to) {
        memcpy(to, bytes, size);
    }
}

static void put_type_table(const parcel_writer *self)
{
    cvy_codec *codec = self->codec;
    cvy_wire_put_number(codec, self->out, codec->components.count);
    for (size_t i = 0; i < codec->components.count; i++) {
        const char *name = codec->components.items[i]->type.name;
        const uint64_t layout = cvy_wire_layout(codec->components.items[i]);
        cvy_wire_put_number(codec, self->out, strlen(name));
        put_wire_bytes(self, name, strlen(name));
        put_wire_bytes(self, &layout, sizeof layout);
    }
}

/* Finds how many of the entities belong with the first, and their rows. */
static void measure_run(parcel_writer *self, size_t most)
{
    const cvy_codec *codec = self->codec;
    const cvy_index *index = &codec->store->index;
    const cvy_record *first = cvy_record_of(index, self->entities[0]);
    self->table = cvy_table_of_record(codec->store, first);
    most = CVY_MIN(most, LONGEST_RUN);
    for (self->count = 0; self->count < most; self->count++) {
        const cvy_record *record = cvy_record_of(index, self->entities[self->count]);
        if (record->table != first->table) {
            break;
        }
        self->rows[self->count] = record->row;
    }
    for (size_t k = 0; k < codec->types.count; k++) {
        const cvy_sparse_set *set = codec->types.items[k].component->set;
        const bool lacks = cvy_sparse_place_of_living(set, self->entities[0]) == CVY_NO_PLACE;
        for (size_t i = 1; set && i < self->count; i++) {
            if (lacks != (cvy_sparse_place_of_living(set, self->entities[i]) == CVY_NO_PLACE)) {
                self->count = i;
            }
        }
    }
}

static void put_run_values(const parcel_writer *self, size_t number)
{
    cvy_codec *codec = self->codec;
    const cvy_wire_type *type = &codec->types.items[number];
    const uint64_t *masks = self->masks ? self->masks + number : NULL;
    const size_t stride = codec->types.count;
    const uint64_t first_mask = masks ? masks[0] : type->all;
    bool is_uniform = true;
    for (size_t i = 1; masks && i < self->count; i++) {
        is_uniform &= masks[i * stride] == first_mask;
    }
    if (masks) {
        cvy_wire_put_number(codec, self->out, is_uniform ? first_mask + 1 : 0);
    }
    const cvy_column *column = cvy_table_column(self->table, type->key);
    if (column && is_uniform && first_mask == type->all && type->is_verbatim &&
        type->form == CVY_WIRE_FIXED) {
        const size_t size = type->size;
        char *to = cvy_wire_extend(codec, self->out, (uint64_t)self->count * size);
        for (size_t i = 0; to && i < self->count; i++) {
            cvy_bytes_move(to + i * size, column->data + self->rows[i] * size, size);
        }
        return;
    }
    for (size_t i = 0; i < self->count && !codec->result; i++) {
        const uint64_t mask = is_uniform ? first_mask : masks[i * stride];
        if (!is_uniform) {
            cvy_wire_put_number(codec, self->out, mask);
        }
        if (mask) {
            const void *value = column ? cvy_column_at(column, self->rows[i])
                                       : cvy_wire_held(codec->store, type, self->entities[i]).value;
            cvy_wire_put_value(codec, type, value, mask, self->out);
        }
    }
}

static void put_run(parcel_writer *self)
{
    cvy_codec *codec = self->codec;
    const cvy_wire_type *types = codec->types.items;
    cvy_wire_put_number(codec, self->out, (uint64_t)self->count << 1 | !self->masks);
    for (size_t first = 0; first < codec->types.count; first += 8) {
        unsigned char bits = 0;
        for (size_t k = first; k < CVY_MIN(first + 8, codec->types.count); k++) {
            bits |=
                (unsigned char)(cvy_wire_held(codec->store, &types[k], self->entities[0]).is_held << k % 8);
        }
        put_wire_bytes(self, &bits, 1);
    }
    const cvy_column *ids = cvy_id_column(codec->store, self->table);
    for (size_t i = 0; i < self->count && !codec->result; i++) {
        const uint64_t id = ids ? ((const cvy_id *)cvy_column_at(ids, self->rows[i]))->value : 0;
        if (!cvy_id_is_sound(id)) {
            codec->result = cvy_fail(&codec->store->context, CVY_ERROR_ARGUMENT, CVY_NO_ID_FORMAT,
                                     CVY_ENTITY_PARTS(self->entities[i]));
        }
        self->may_repeat |= id <= self->last_id;
        put_wire_id(self, id);
    }
    for (size_t k = 0; k < codec->types.count && !codec->result; k++) {
        if (types[k].form != CVY_WIRE_NOTHING &&
            cvy_wire_held(codec->store, &types[k], self->entities[0]).is_held) {
            put_run_values(self, k);
        }
    }
}

static void put_runs(parcel_writer *self, cvy_entities entities, const uint64_t *masks)
{
    for (size_t at = 0; at < entities.count && !self->codec->result; at += self->count) {
        self->entities = entities.items + at;
        self->masks = masks ? masks + at * self->codec->types.count : NULL;
        measure_run(self, entities.count - at);
        put_run(self);
    }
}

static void reverse_entities(cvy_entity *entities, size_t begin, size_t end)
{
    for (; begin + 1 < end; begin++, end--) {
        const cvy_entity first = entities[begin];
        entities[begin] = entities[end - 1];
        entities[end - 1] = first;
    }
}

/* Each walk ends where an earlier one began, so the later walks come first. */
bool cvy_codec_order_family(cvy_codec *codec, cvy_entities seeds, bool (*is_member)(void *, cvy_entity),
                            void *argument)
{
    cvy_store *store = codec->store;
    const cvy_allocator *allocator = &store->context.allocator;
    cvy_entity_list *family = &codec->family;
    bool ok = !seeds.count || cvy_store_reserve_marks(store);
    family->count = codec->visited.count = 0;
    for (size_t i = 0; ok && i < seeds.count; i++) {
        const size_t begin = family->count;
        for (cvy_entity at = seeds.items[i]; ok && at && !(cvy_mark_get(store, at) & MARK_VISITED);) {
            ok = (!is_member(argument, at) || CVY_PUSH(allocator, family, at)) &&
                 CVY_PUSH(allocator, &codec->visited, at);
            cvy_mark_set(store, at, cvy_mark_get(store, at) | (ok ? MARK_VISITED : 0U));
            const cvy_links *links = cvy_links_find(store, at);
            at = links ? links->next_sibling : 0;
        }
        reverse_entities(family->items, begin, family->count);
    }
    reverse_entities(family->items, 0, family->count);
    for (size_t i = 0; i < codec->visited.count; i++) {
        cvy_mark_set(store, codec->visited.items[i], 0);
    }
    return cvy_codec_allocated(codec, ok);
}

static bool is_marked_to_travel(void *store, cvy_entity entity)
{
    return cvy_mark_get(store, entity) & MARK_TRAVELS;
}

static void order_arriving_family(cvy_codec *codec, cvy_entities arrivals)
{
    cvy_store *store = codec->store;
    cvy_entity_list *children = &store->workspace.entities;
    children->count = 0;
    for (size_t i = 0; codec->has_links && i < arrivals.count; i++) {
        const cvy_links *links = cvy_links_find(store, arrivals.items[i]);
        if (links && links->parent &&
            cvy_codec_allocated(codec,
                                cvy_store_reserve_marks(store) &&
                                    CVY_PUSH(&store->context.allocator, children, arrivals.items[i]))) {
            cvy_mark_set(store, arrivals.items[i], MARK_TRAVELS);
        }
    }
    cvy_codec_order_family(codec, (cvy_entities){children->items, children->count}, is_marked_to_travel,
                           store);
    for (size_t i = 0; i < children->count; i++) {
        cvy_mark_set(store, children->items[i], 0);
    }
}

static void put_family(parcel_writer *self)
{
    cvy_codec *codec = self->codec;
    cvy_wire_put_number(codec, self->out, codec->family.count);
    for (size_t i = 0; i < codec->family.count; i++) {
        const cvy_links *links = cvy_links_find(codec->store, codec->family.items[i]);
        put_wire_id(self, cvy_id_of(codec->store, codec->family.items[i]));
        put_wire_id(self, links ? cvy_wire_reference(codec, links->parent, codec->store->types.links) : 0);
    }
}

static void put_id_list(parcel_writer *self, cvy_entities ids)
{
    cvy_wire_put_number(self->codec, self->out, ids.count);
    for (size_t i = 0; i < ids.count; i++) {
        put_wire_id(self, ids.items[i]);
    }
}

static void claim_id(cvy_codec *codec, cvy_entity entity)
{
    cvy_store *store = codec->store;
    const uint64_t id = cvy_id_of(store, entity);
    if (!id ||
        !cvy_codec_allocated(codec, cvy_map_reserve(&store->context.allocator, &codec->mentioned, 1))) {
        return;
    }
    cvy_map_bucket *bucket = cvy_id_map_bucket(&codec->mentioned, cvy_id_map_key(store, id));
    const uint32_t index = bucket->value ? (uint32_t)((uintptr_t)bucket->value - 1) : (uint32_t)entity;
    bucket->value = (void *)((uintptr_t)index + 1);
    if (index != (uint32_t)entity) {
        const cvy_entity other = cvy_entity_make(index, store->index.records.items[index].generation);
        codec->result = cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                                 "cannot make a parcel: " CVY_ENTITY_FORMAT " and " CVY_ENTITY_FORMAT
                                 " both have " CVY_ID_FORMAT "; never write cvy_id",
                                 CVY_ENTITY_PARTS(other), CVY_ENTITY_PARTS(entity), CVY_ID_PARTS(id));
    }
}

/* No reader takes a parcel that has one id twice, or a child that is its own ancestor by id. */
static void require_distinct_ids(cvy_codec *codec, cvy_entities arrivals)
{
    cvy_codec_forget_parcel(codec);
    for (size_t i = 0; i < arrivals.count && !codec->result; i++) {
        const cvy_links *links = codec->has_links ? cvy_links_find(codec->store, arrivals.items[i]) : NULL;
        claim_id(codec, arrivals.items[i]);
        claim_id(codec, links ? links->parent : 0);
    }
}

cvy_result cvy_codec_put_parcel(cvy_codec *codec, const cvy_parcel_contents *contents, cvy_parcel_bytes *out)
{
    static const uint64_t no_masks[1];
    parcel_writer self = {.codec = codec, .out = out};
    const size_t begin = out->count;
    cvy_parcel_header header = contents->header;
    put_wire_bytes(&self, &header, sizeof header);
    if (header.kind != CVY_PARCEL_CHANGES) {
        put_type_table(&self);
        order_arriving_family(codec, contents->arrivals);
    }
    put_runs(&self, contents->arrivals, NULL);
    put_runs(&self, contents->changed, contents->masks ? contents->masks : no_masks);
    cvy_wire_put_number(codec, out, 0);
    put_family(&self);
    put_id_list(&self, contents->left);
    put_id_list(&self, contents->destroyed);
    if (header.kind != CVY_PARCEL_CHANGES && (self.may_repeat || codec->family.count)) {
        require_distinct_ids(codec, contents->arrivals);
    }
    char *end = cvy_wire_extend(codec, out, sizeof(uint64_t));
    if (!end || codec->result) {
        out->count = begin;
        return codec->result;
    }
    memcpy(header.magic, CVY_PARCEL_MAGIC, sizeof header.magic);
    header.format = CVY_PARCEL_FORMAT;
    header.size = out->count - begin;
    header.types = codec->layouts;
    memcpy(out->items + begin, &header, sizeof header);
    const uint64_t checksum = cvy_hash_bytes(0, out->items + begin, out->count - begin - sizeof checksum);
    memcpy(end, &checksum, sizeof checksum);
    return CVY_OK;
}

cvy_result cvy_codec_write(cvy_codec *codec, const cvy_entity *entities, size_t count, cvy_parcel_bytes *out)
{
    const cvy_parcel_contents contents = {.header.kind = CVY_PARCEL_COPY, .arrivals = {entities, count}};
    return cvy_codec_begin(codec, entities, count) ? cvy_codec_put_parcel(codec, &contents, out)
                                                   : codec->result;
}

static cvy_entity note_if_without_id(void *argument, cvy_entity entity)
{
    cvy_codec *codec = argument;
    const cvy_table *table = cvy_table_of_entity(codec->store, entity);
    if (table && !(table->traits & (CVY_TABLE_IDS | CVY_TABLE_DESTROYED))) {
        cvy_codec_allocated(codec, CVY_PUSH(&codec->store->context.allocator, &codec->visited, entity));
    }
    return entity;
}

cvy_result cvy_codec_give_ids(cvy_codec *codec, const cvy_entity *entities, size_t count)
{
    cvy_store *store = codec->store;
    if (!cvy_codec_begin(codec, entities, count)) {
        return codec->result;
    }
    codec->visited.count = 0;
    for (size_t i = 0; i < count; i++) {
        const cvy_links *links = codec->has_links ? cvy_links_find(store, entities[i]) : NULL;
        note_if_without_id(codec, entities[i]);
        note_if_without_id(codec, links ? links->parent : 0);
    }
    for (size_t k = 0; k < codec->types.count; k++) {
        const cvy_wire_type *type = &codec->types.items[k];
        const bool refers =
            type->component->has_entities && !type->is_switch && type->form != CVY_WIRE_NOTHING;
        for (size_t i = 0; refers && i < count; i++) {
            void *value = cvy_wire_held(store, type, entities[i]).value;
            cvy_values_map_entities(&type->component->type, value, value != NULL, note_if_without_id, codec);
        }
    }
    const cvy_selection selection = {.entities = codec->visited.items, .count = codec->visited.count};
    return codec->result || !selection.count
               ? codec->result
               : cvy_change_many(store, &selection, 1,
                                 &(cvy_change){.kind = CVY_CHANGE_ADD, .component = codec->id}, NULL);
}
