/* Reads a parcel, and trusts none of it. Nothing here changes what a program can see of the world. */
#include "parcels/reader.h"

#include "base/hash.h"

#include <covey/inspect.h>
#include <covey/variants.h>

enum {
    IDS_READ_AHEAD = 16 /* so that the cache misses of finding them overlap */
};

bool cvy_parcel_require(cvy_parcel_reader *self, bool condition, const char *fault)
{
    cvy_codec *codec = self->codec;
    if (CVY_UNLIKELY(!condition) && !codec->result) {
        codec->result = cvy_fail(&codec->store->context, CVY_ERROR_FORMAT,
                                 "cannot apply a parcel: it is corrupt: %s", fault);
    }
    return condition && !codec->result;
}

/* Reports that changes do not fit an entity that is here, or is not. */
static void fail_misfit_changes(cvy_parcel_reader *self, uint64_t id, const cvy_component *lacking)
{
    cvy_codec *codec = self->codec;
    if (!codec->result) {
        codec->result = cvy_fail(&codec->store->context, CVY_ERROR_STALE,
                                 "cannot apply a parcel: it changes " CVY_ID_FORMAT
                                 ", which %s%s; a whole parcel will mend that",
                                 CVY_ID_PARTS(id), lacking ? "has lost its " : "this endpoint does not have",
                                 lacking ? lacking->type.name : "");
    }
}

const char *cvy_parcel_take(cvy_parcel_reader *self, uint64_t count, size_t size)
{
    const uint64_t left = (uint64_t)(self->end - self->at);
    const bool fits = !size || (count == 1 ? size <= left : count <= left / size);
    if (!cvy_parcel_require(self, fits, "something runs past its end")) {
        return NULL;
    }
    self->at += count * size;
    return self->at - count * size;
}

uint64_t cvy_parcel_number(cvy_parcel_reader *self)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64 && self->at < self->end && !self->codec->result; shift += 7) {
        const unsigned char byte = (unsigned char)*self->at++;
        number |= (uint64_t)(byte & 127U) << shift;
        if (byte < 128) {
            return number;
        }
    }
    cvy_parcel_require(self, false, "a number has no end");
    return 0;
}

static uint64_t read_wire_id(cvy_parcel_reader *self)
{
    const uint64_t number = cvy_parcel_number(self);
    return self->last_id += number >> 1 ^ -(number & 1);
}

cvy_mention *cvy_parcel_mention(cvy_parcel_reader *self, uint64_t id, uint32_t roles)
{
    cvy_codec *codec = self->codec;
    const cvy_allocator *allocator = &codec->store->context.allocator;
    cvy_mention *mention = cvy_mention_find(codec, id);
    if (!mention) {
        if (!cvy_parcel_require(self, cvy_id_is_sound(id) && codec->mentions.count < CVY_MAX_ENTITIES,
                                "it has an id that no world gives") ||
            !cvy_codec_allocated(
                codec, cvy_map_reserve(allocator, &codec->mentioned, 1) &&
                           CVY_PUSH(allocator, &codec->mentions,
                                    (cvy_mention){.id = id, .entity = cvy_ids_find(codec->store, id)}))) {
            return NULL;
        }
        cvy_id_map_bucket(&codec->mentioned, cvy_id_map_key(codec->store, id))->value =
            (void *)(uintptr_t)codec->mentions.count;
        mention = &codec->mentions.items[codec->mentions.count - 1];
    }
    const bool repeats = (roles & CVY_MENTION_SUBJECT) && (mention->roles & CVY_MENTION_SUBJECT);
    mention->roles |= roles;
    return cvy_parcel_require(self, !repeats, "it has one entity twice") ? mention : NULL;
}

void cvy_parcel_mention_leaver(cvy_parcel_reader *self, uint64_t id)
{
    const cvy_store *store = self->codec->store;
    bool stays = false;
    for (cvy_id_user *user = *cvy_id_users(store); user && !stays; user = user->next) {
        const cvy_received *other = CVY_CONTAINER(user, cvy_received, user);
        stays = other != self->received && cvy_map_find(&other->ids, cvy_id_map_key(store, id)) == other;
    }
    cvy_parcel_mention(self, id, stays ? CVY_MENTION_RELEASED : CVY_MENTION_LEAVES | CVY_MENTION_DETACHED);
}

static cvy_entity mention_target(void *self, uint64_t id)
{
    cvy_parcel_mention(self, id, CVY_MENTION_TARGET);
    return id;
}

static cvy_result read_envelope(cvy_parcel_reader *self, const char *bytes, size_t size)
{
    cvy_context *context = &self->codec->store->context;
    cvy_parcel_header *header = &self->header;
    uint64_t checksum = 0;
    if (size && memcmp(bytes, CVY_PARCEL_MAGIC, CVY_MIN(size, sizeof header->magic)) != 0) {
        return cvy_fail(context, CVY_ERROR_FORMAT, "cannot apply a parcel: these bytes are not one");
    }
    if (size < sizeof *header + sizeof checksum) {
        return cvy_fail(context, CVY_ERROR_FORMAT, "cannot apply a parcel: it is truncated, at %zu bytes",
                        size);
    }
    memcpy(header, bytes, sizeof *header);
    if (!header->format || header->format > CVY_PARCEL_FORMAT) {
        return cvy_fail(context, CVY_ERROR_FORMAT,
                        "cannot apply a parcel: it has format %u, and this version of Covey reads up to %u",
                        (unsigned)header->format, (unsigned)CVY_PARCEL_FORMAT);
    }
    if (header->size != size) {
        return cvy_fail(
            context, CVY_ERROR_FORMAT, "cannot apply a parcel: it is %s: it has %zu bytes, not %llu",
            size < header->size ? "truncated" : "too long", size, (unsigned long long)header->size);
    }
    self->at = bytes + sizeof *header;
    self->end = bytes + size - sizeof checksum;
    memcpy(&checksum, self->end, sizeof checksum);
    cvy_parcel_require(self, checksum == cvy_hash_bytes(0, bytes, size - sizeof checksum),
                       "its checksum is wrong");
    cvy_parcel_require(self, header->kind >= CVY_PARCEL_CHANGES && header->kind <= CVY_PARCEL_COPY,
                       "it is of an unknown kind");
    cvy_parcel_require(self,
                       !header->from == (header->kind != CVY_PARCEL_CHANGES) &&
                           !header->to == (header->kind == CVY_PARCEL_COPY),
                       "its baselines do not suit its kind");
    return self->codec->result;
}

/* Any entity may have these built-in types, and no system of the receiver need mention them. A world meets
 * each only when a parcel brings it, since a relation makes every destruction dearer. */
static cvy_component *find_or_meet_type(cvy_codec *codec, uint64_t key)
{
    const cvy_type *built_in[] = {CVY_TYPE(cvy_name), CVY_TYPE(cvy_lineage), CVY_TYPE(cvy_pins)};
    cvy_registry *types = &codec->store->types;
    cvy_component *component = cvy_component_find(types, key);
    for (size_t i = 0; codec->is_open && i < CVY_LENGTH(built_in); i++) {
        if (cvy_key_of(built_in[i]) == key) {
            cvy_codec_outcome(codec, cvy_component_register(types, built_in[i], CVY_USE_READ, &component));
        }
    }
    return component;
}

/* An open codec takes the type into its list. Any other must have it in this place, and this returns
 * false if it has another there. */
static bool read_listed_type(cvy_parcel_reader *self, size_t place)
{
    cvy_codec *codec = self->codec;
    cvy_store *store = codec->store;
    const uint64_t length = cvy_parcel_number(self);
    const char *name = cvy_parcel_take(self, length, 1);
    const char *layout = cvy_parcel_take(self, 1, sizeof(uint64_t));
    if (!cvy_parcel_require(self, layout && length && length <= CVY_MAX_NAME,
                            "a type's name is empty or too long")) {
        return false;
    }
    cvy_component *component = find_or_meet_type(codec, cvy_text_hash(name, (size_t)length));
    if (codec->result) {
        return false;
    }
    const uint64_t ours = component ? cvy_wire_layout(component) : 0;
    const char *fault = codec->is_open && !component ? "this world has not met: list it, or claim it"
                        : !component || cvy_codec_ignores(codec, component) ||
                                (!codec->is_open && !cvy_codec_lists(codec, component))
                            ? "this endpoint does not take"
                        : memcmp(layout, &ours, sizeof ours) != 0
                            ? "has other fields, other enums or another version here"
                            : NULL;
    if (fault) {
        codec->result = cvy_fail(&store->context, CVY_ERROR_TYPE,
                                 "cannot apply a parcel: it has %.*s, which %s", (int)length, name, fault);
    } else if (codec->is_open) {
        cvy_parcel_require(self, !place || codec->components.items[place - 1]->type.key < component->type.key,
                           "its types are out of order");
        cvy_codec_allocated(codec, CVY_PUSH(&store->context.allocator, &codec->components, component));
    }
    return cvy_parcel_require(self, place < codec->components.count, "it has a type twice") &&
           codec->components.items[place] == component;
}

static void read_type_table(cvy_parcel_reader *self)
{
    cvy_codec *codec = self->codec;
    const uint64_t count = cvy_parcel_number(self);
    size_t matched = 0;
    while (matched < count && read_listed_type(self, matched)) {
        matched++;
    }
    if (!codec->result && matched < codec->components.count) {
        codec->result = cvy_fail(&codec->store->context, CVY_ERROR_TYPE,
                                 "cannot apply a parcel: its sender does not list %s, and this endpoint does",
                                 codec->components.items[matched]->type.name);
    }
    if (codec->is_open) {
        cvy_codec_lay_out(codec);
    }
}

static cvy_result check_parcel_fits(const cvy_parcel_reader *self)
{
    const cvy_codec *codec = self->codec;
    cvy_context *context = &codec->store->context;
    if (self->header.types != codec->layouts) {
        return cvy_fail(context, CVY_ERROR_TYPE,
                        "cannot apply a parcel: its types are not those that this endpoint lists");
    }
    if (self->header.kind == CVY_PARCEL_CHANGES && self->header.from != self->received->baseline) {
        return cvy_fail(context, CVY_ERROR_STALE,
                        "cannot apply a parcel: it has changes for another baseline: %s",
                        self->received->baseline
                            ? "one was lost, repeated or sent to another; a whole parcel will mend that"
                            : "this endpoint needs a whole parcel first");
    }
    return CVY_OK;
}

/* Fills the codec's value, and returns true unless that has nothing to drop. */
static bool build_owning_value(cvy_parcel_reader *self, const cvy_wire_type *wire)
{
    cvy_codec *codec = self->codec;
    cvy_context *context = &codec->store->context;
    const cvy_type *type = &wire->component->type;
    const uint64_t count = cvy_parcel_number(self);
    const char *bytes = cvy_parcel_take(self, count, wire->form == CVY_WIRE_BUFFER ? wire->size : 1);
    memset(codec->value, 0, type->size);
    if (!bytes) {
        return false;
    }
    if (wire->form == CVY_WIRE_BUFFER) {
        if (!cvy_parcel_require(self, count <= CVY_MAX_BUFFER_ITEMS, "a buffer is too long") ||
            !cvy_codec_outcome(codec, cvy_buffer_add(context, type, codec->value, NULL, (size_t)count))) {
            return false;
        }
        char *items = cvy_buffer_items(type, codec->value);
        for (size_t i = 0; i < count; i++) {
            cvy_wire_unpack(codec, wire, wire->all, bytes + i * wire->size, items + i * type->item_size,
                            mention_target, self);
        }
        return true;
    }
    const unsigned gate = cvy_gate_shut_for_hooks(context);
    const bool is_loaded = type->load(codec->value, bytes, (size_t)count, type->context);
    cvy_gate_swap(context, gate);
    if (!is_loaded) {
        codec->result = cvy_fail(context, CVY_ERROR_FORMAT,
                                 "cannot apply a parcel: the load hook of %s refused a value", type->name);
    }
    cvy_values_map_entities(type, codec->value, is_loaded, mention_target, self);
    return is_loaded;
}

static void stage_owning_value(cvy_parcel_reader *self, size_t number)
{
    cvy_codec *codec = self->codec;
    const cvy_type *type = &codec->types.items[number].component->type;
    if (!build_owning_value(self, &codec->types.items[number])) {
        return;
    }
    char *to = cvy_wire_extend(codec, &codec->staged, sizeof number + type->size);
    if (to) {
        memcpy(to, &number, sizeof number);
        memcpy(to + sizeof number, codec->value, type->size);
    } else {
        cvy_values_drop(&codec->store->context, type, codec->value, 1);
    }
}

static void drop_staged_values(cvy_codec *codec)
{
    for (size_t at = 0; at < codec->staged.count;) {
        size_t number = 0;
        memcpy(&number, codec->staged.items + at, sizeof number);
        const cvy_type *type = &codec->types.items[number].component->type;
        memcpy(codec->value, codec->staged.items + at + sizeof number, type->size);
        cvy_values_drop(&codec->store->context, type, codec->value, 1);
        at += sizeof number + type->size;
    }
}

static void read_run_values(cvy_parcel_reader *self, const cvy_wire_run *run, size_t number)
{
    cvy_codec *codec = self->codec;
    const cvy_wire_type *type = &codec->types.items[number];
    const uint64_t shared = run->arrives ? type->all + 1 : cvy_parcel_number(self);
    const bool refers = type->component->has_entities && !type->is_switch;
    if (shared == type->all + 1 && type->form == CVY_WIRE_FIXED && !refers) {
        cvy_parcel_take(self, run->count, type->size);
        return;
    }
    for (size_t i = 0; i < run->count && !codec->result; i++) {
        const uint64_t mask = shared ? shared - 1 : cvy_parcel_number(self);
        const cvy_mention *mention = cvy_run_mention(codec, run, i);
        if (mask != type->all && !cvy_wire_held(codec->store, type, mention->entity).is_held) {
            fail_misfit_changes(self, mention->id, type->component);
        }
        if (!cvy_parcel_require(self, mask <= type->all, "it changes a field that its type lacks") || !mask) {
            continue;
        }
        if (type->form != CVY_WIRE_FIXED) {
            stage_owning_value(self, number);
            continue;
        }
        const char *bytes = cvy_parcel_take(self, 1, cvy_wire_size(codec, type, mask));
        if (bytes && refers) {
            cvy_wire_unpack(codec, type, mask, bytes, codec->value, mention_target, self);
        }
    }
}

static bool was_received(const cvy_parcel_reader *self, uint64_t id)
{
    return self->header.kind == CVY_PARCEL_CHANGES &&
           cvy_map_find(&self->received->ids, cvy_id_map_key(self->codec->store, id)) == self->received;
}

static void read_run(cvy_parcel_reader *self, uint64_t head)
{
    cvy_codec *codec = self->codec;
    const cvy_allocator *allocator = &codec->store->context.allocator;
    cvy_wire_run run = {.first = codec->carried.count, .count = (size_t)(head >> 1), .arrives = head & 1};
    run.shape = (const unsigned char *)cvy_parcel_take(self, cvy_divide_up(codec->types.count, 8), 1);
    if (!cvy_parcel_require(self, run.shape && head > 1 && head >> 1 <= (uint64_t)(self->end - self->at),
                            "a run is empty or too long") ||
        !cvy_parcel_require(self, run.arrives || self->header.kind == CVY_PARCEL_CHANGES,
                            "it has changes, but no baseline")) {
        return;
    }
    const uint32_t roles = CVY_MENTION_CARRIED |
                           (run.arrives && (codec->has_links || codec->is_open) ? CVY_MENTION_DETACHED : 0U);
    uint64_t ids[IDS_READ_AHEAD];
    for (size_t i = 0; i < run.count; i++) {
        for (size_t k = 0; i % IDS_READ_AHEAD == 0 && k < CVY_MIN(run.count - i, IDS_READ_AHEAD); k++) {
            ids[k] = read_wire_id(self);
            cvy_ids_prefetch(codec->store, ids[k]);
        }
        const cvy_mention *mention = cvy_parcel_mention(self, ids[i % IDS_READ_AHEAD], roles);
        if (!mention || !cvy_codec_allocated(codec, CVY_PUSH(allocator, &codec->carried,
                                                             (uint32_t)(mention - codec->mentions.items)))) {
            return;
        }
        if (!run.arrives && (!mention->entity || !was_received(self, mention->id) ||
                             cvy_held_find(codec->store, mention->entity, codec->stand_in).is_held)) {
            fail_misfit_changes(self, mention->id, NULL);
        }
    }
    run.values = self->at;
    for (size_t k = 0; k < codec->types.count && !codec->result; k++) {
        const cvy_wire_type *type = &codec->types.items[k];
        if (cvy_parcel_require(self, !type->is_switch || cvy_run_has(&run, k) == cvy_run_has(&run, k - 1),
                               "a type and its switch are apart") &&
            cvy_run_has(&run, k) && type->form != CVY_WIRE_NOTHING) {
            read_run_values(self, &run, k);
        }
    }
    cvy_codec_allocated(codec, CVY_PUSH(allocator, &codec->runs, run));
}

static void read_family(cvy_parcel_reader *self)
{
    cvy_codec *codec = self->codec;
    for (uint64_t left = cvy_parcel_number(self); left && !codec->result; left--) {
        const uint64_t id = read_wire_id(self);
        const uint64_t parent_id = read_wire_id(self);
        const cvy_mention *parent =
            parent_id ? cvy_parcel_mention(self, parent_id, CVY_MENTION_PARENT) : NULL;
        cvy_mention *child = cvy_mention_find(codec, id);
        const bool is_carried =
            child && (child->roles & (CVY_MENTION_CARRIED | CVY_MENTION_CHILD)) == CVY_MENTION_CARRIED;
        if (cvy_parcel_require(self, is_carried && codec->has_links, "a child is not among its entities")) {
            child->roles |= CVY_MENTION_CHILD | CVY_MENTION_DETACHED;
            child->parent = parent ? (uint32_t)(parent - codec->mentions.items) + 1 : 0;
            cvy_codec_allocated(codec, CVY_PUSH(&codec->store->context.allocator, &codec->children,
                                                (uint32_t)(child - codec->mentions.items)));
        }
    }
}

static void read_departures(cvy_parcel_reader *self, bool are_destroyed)
{
    for (uint64_t left = cvy_parcel_number(self); left && !self->codec->result; left--) {
        const uint64_t id = read_wire_id(self);
        if (!cvy_parcel_require(self, was_received(self, id),
                                "it takes away an entity that no parcel brought")) {
            return;
        }
        if (are_destroyed) {
            cvy_parcel_mention(self, id, CVY_MENTION_DESTROYED | CVY_MENTION_DETACHED);
        } else {
            cvy_parcel_mention_leaver(self, id);
        }
    }
}

static void read_parcel_body(cvy_parcel_reader *self)
{
    cvy_codec *codec = self->codec;
    if (self->header.kind != CVY_PARCEL_CHANGES) {
        read_type_table(self);
    }
    if (codec->result || !cvy_codec_outcome(codec, check_parcel_fits(self)) ||
        !cvy_codec_outcome(codec, cvy_ids_expect(codec->store, 0))) {
        return;
    }
    for (uint64_t head = cvy_parcel_number(self); head; head = cvy_parcel_number(self)) {
        read_run(self, head);
    }
    read_family(self);
    read_departures(self, false);
    read_departures(self, true);
    cvy_parcel_require(self, self->at == self->end, "bytes follow its last list");
}

/* Clearing the map takes time in step with its size, so one that a large parcel left is freed. */
void cvy_codec_forget_parcel(cvy_codec *codec)
{
    enum {
        SLACK = 16,
        LEAST_KEPT = 64
    };
    cvy_map *map = &codec->mentioned;
    if (map->capacity > SLACK * (map->count + LEAST_KEPT)) {
        cvy_map_release(&codec->store->context.allocator, map);
    } else if (map->count) {
        memset(map->buckets, 0, map->capacity * sizeof *map->buckets);
        map->count = 0;
    }
    codec->mentions.count = codec->runs.count = codec->carried.count = codec->children.count = 0;
    codec->staged.count = codec->family.count = 0;
}

cvy_result cvy_codec_receive(cvy_codec *codec, const void *bytes, size_t size, const cvy_arrival *arrival,
                             cvy_received *received)
{
    cvy_parcel_reader self = {.codec = codec, .arrival = arrival ? *arrival : (cvy_arrival){0}};
    cvy_codec_forget_parcel(codec);
    if (!cvy_codec_begin(codec, NULL, 0) || !cvy_codec_outcome(codec, read_envelope(&self, bytes, size))) {
        return codec->result;
    }
    if (self.header.kind != CVY_PARCEL_COPY) {
        if (!received || codec->is_open) {
            return cvy_fail(
                &codec->store->context, CVY_ERROR_TYPE,
                "cannot apply a parcel: it belongs to a baseline, for which an endpoint must list "
                "its types");
        }
        self.received = received;
    }
    read_parcel_body(&self);
    if (codec->result || !cvy_parcel_plan(&self)) {
        drop_staged_values(codec);
        return codec->result;
    }
    cvy_parcel_commit(&self);
    return CVY_OK;
}

cvy_result cvy_codec_read(cvy_codec *codec, const void *bytes, size_t size, const cvy_arrival *arrival)
{
    return cvy_codec_receive(codec, bytes, size, arrival, NULL);
}
