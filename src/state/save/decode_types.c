/* Matches each type that a file describes with the program's type of that name or former name, and plans how
 * values get from the one to the other. */
#include "state/save/describe.h"
#include "state/twins.h"

void cvy_decode_list_types(cvy_decoder *decoder, const cvy_types *types)
{
    if (types && types->count && !types->items) {
        decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_ARGUMENT, "the list of types is null");
        return;
    }
    for (size_t i = 0; types && i < types->count; i++) {
        const cvy_type *type = types->items[i];
        cvy_result code = CVY_OK;
        if (!type || cvy_type_fault(type, &code)) {
            decoder->result = cvy_fail_type(&decoder->store.context, NULL, type);
            return;
        }
        const cvy_type *earlier = cvy_map_find(&decoder->listed, cvy_key_of(type));
        const cvy_component first = {.type = cvy_type_read(earlier ? earlier : type)};
        cvy_component *known = cvy_component_find(&decoder->target->types, cvy_key_of(type));
        if (cvy_type_conflict(known ? &known->type : &first.type, type)) {
            decoder->result = cvy_fail_type(&decoder->store.context, known ? known : &first, type);
            return;
        }
        if (!cvy_decode_allocated(decoder,
                                  cvy_map_reserve(&decoder->store.context.allocator, &decoder->listed, 1))) {
            return;
        }
        if (known && !cvy_decode_allocated(decoder, cvy_component_learn(known, type, CVY_USE_WRITE))) {
            return;
        }
        if (!earlier) {
            cvy_map_insert(&decoder->listed, cvy_key_of(type), (void *)(known ? &known->type : type));
        }
    }
}

static bool is_built_in_type(const cvy_type *type)
{
    return strncmp(type->name, "cvy_", 4) == 0;
}

/* The type of this key that the program has listed or used, or null. */
static const cvy_type *type_of_program(const cvy_decoder *decoder, uint64_t key)
{
    const cvy_component *known = cvy_component_find(&decoder->target->types, key);
    return known && !known->is_from_file ? &known->type : cvy_map_find(&decoder->listed, key);
}

static void list_former_names(cvy_decoder *decoder, const cvy_type *type)
{
    const cvy_component *known = cvy_component_find(&decoder->target->types, cvy_key_of(type));
    const cvy_type *original = known && known->original ? &known->original->type : type;
    const cvy_names *names = CVY_LATER_MEMBER(original, former_names);
    if (!names || cvy_map_find(&decoder->described, cvy_key_of(type))) {
        return;
    }
    for (size_t i = 0; i < names->count && !decoder->result; i++) {
        const uint64_t key =
            original == type ? cvy_type_key(names->items[i]) : cvy_twin_former_key(known, names->items[i]);
        if (!cvy_map_find(&decoder->described, key) || type_of_program(decoder, key)) {
            continue;
        }
        const cvy_type *rival = cvy_map_find(&decoder->renamed, key);
        if (rival && cvy_key_of(rival) != cvy_key_of(type)) {
            const bool is_first = strcmp(type->name, rival->name) < 0;
            decoder->result = cvy_fail(
                &decoder->store.context, CVY_ERROR_TYPE, "types %s and %s both have the former name %s",
                (is_first ? type : rival)->name, (is_first ? rival : type)->name, names->items[i]);
        } else if (!rival && cvy_decode_allocated(decoder, cvy_map_reserve(&decoder->store.context.allocator,
                                                                           &decoder->renamed, 1))) {
            cvy_map_insert(&decoder->renamed, key, (void *)type);
        }
        return;
    }
}

void cvy_decode_note_type(cvy_decoder *decoder)
{
    char name[CVY_MAX_NAME + 1];
    cvy_decode_name(decoder, name);
    const uint64_t key = cvy_type_key(name);
    if (!cvy_map_find(&decoder->described, key) &&
        cvy_decode_allocated(decoder,
                             cvy_map_reserve(&decoder->store.context.allocator, &decoder->described, 1))) {
        cvy_map_insert(&decoder->described, key, decoder);
    }
}

void cvy_decode_find_renamed_types(cvy_decoder *decoder)
{
    for (size_t i = 0; i < decoder->listed.capacity; i++) {
        if (decoder->listed.buckets[i].value) {
            list_former_names(decoder, decoder->listed.buckets[i].value);
        }
    }
    for (size_t id = 0; id < decoder->target->types.count; id++) {
        list_former_names(decoder, &decoder->target->types.items[id]->type);
    }
}

/* Null if the program has no type for the file's, or else one that `stand_in` may hold. */
static const cvy_type *heir_of_type(const cvy_decoder *decoder, const cvy_saved_type *saved,
                                    cvy_type *stand_in)
{
    const cvy_type *was = &saved->was->type;
    const cvy_type *ours = cvy_map_find(&decoder->renamed, was->key);
    const cvy_component *known = cvy_component_find(&decoder->target->types, was->key);
    ours = ours ? ours : known ? &known->type : cvy_map_find(&decoder->listed, was->key);
    const cvy_type *others = cvy_map_find(&decoder->listed, cvy_type_key(CVY_OTHER_TYPES));
    if (ours || !others || !saved->had_hooks) {
        return ours;
    }
    *stand_in = cvy_type_read(others);
    stand_in->name = was->name;
    stand_in->key = was->key;
    stand_in->kind = was->kind;
    stand_in->version = was->version;
    return stand_in;
}

/* Null, or why the file's type cannot become the program's, to follow "type NAME". */
static const char *description_mismatch(const cvy_decoder *decoder, const cvy_saved_type *saved,
                                        const cvy_type *ours)
{
    const cvy_type *was = &saved->was->type;
    if (!ours) {
        /* A transient type could do without its hooks here, but the program could never use it afterwards. */
        return saved->had_hooks ? "has hooks, which a file cannot hold: list it in the load" : NULL;
    }
    if (strcmp(ours->name, was->name) != 0 && !cvy_map_find(&decoder->renamed, was->key)) {
        return "has the hash of another name";
    }
    const bool is_built_in = is_built_in_type(ours) || ((ours->kind | was->kind) & CVY_MANAGED_);
    return is_built_in && ours->kind != was->kind ? "is built in, and was saved as another kind" : NULL;
}

static void match_description(cvy_decoder *decoder, cvy_saved_type *saved)
{
    cvy_store *store = &decoder->store;
    const cvy_type *was = &saved->was->type;
    cvy_type stand_in;
    const cvy_type *ours = heir_of_type(decoder, saved, &stand_in);
    const char *mismatch = description_mismatch(decoder, saved, ours);
    if (mismatch) {
        decoder->result = cvy_fail(&store->context, CVY_ERROR_TYPE, "type %s %s", was->name, mismatch);
        return;
    }
    cvy_decode_outcome(
        decoder, cvy_component_register(&store->types, ours ? ours : was, CVY_USE_WRITE, &saved->component));
    if (decoder->result) {
        return;
    }
    const cvy_type *type = &saved->component->type;
    const cvy_component *known = cvy_component_find(&decoder->target->types, was->key);
    saved->component->is_from_file = !ours || (known && known->is_from_file && ours == &known->type);
    saved->is_transient = was->size && (was->kind & CVY_TRANSIENT);
    const cvy_old_form form = !was->size || saved->is_transient ? CVY_OLD_NOTHING
                              : saved->had_hooks                ? CVY_OLD_SAVED
                                                                : CVY_OLD_ITEMS;
    saved->least_bytes = form == CVY_OLD_NOTHING ? saved->is_transient
                         : form == CVY_OLD_SAVED ? sizeof(uint64_t)
                         : was->item_size        ? sizeof(uint32_t)
                                                 : was->size;
    if (!cvy_type_is_local(type)) {
        decoder->result = cvy_migration_create_for(&store->context, was, form, type, &saved->migration);
    }
    saved->is_verbatim = saved->migration && form == CVY_OLD_ITEMS && !type->item_size &&
                         cvy_migration_is_verbatim(saved->migration);
    decoder->reshapes |= ((was->kind ^ type->kind) & (CVY_SPARSE | CVY_LOCAL | CVY_CLEANUP)) != 0;
    saved->is_changed = was->key != type->key || was->kind != type->kind ||
                        cvy_fields_digest(was) != cvy_fields_digest(type) ||
                        cvy_enums_digest(was) != cvy_enums_digest(type) || !was->size != !type->size;
}

void cvy_decode_type(cvy_state *loaded, cvy_decoder *decoder)
{
    const cvy_allocator *allocator = &loaded->store->context.allocator;
    cvy_saved_type *saved = CVY_RESERVE(allocator, &decoder->in_order, decoder->in_order.count + 1) &&
                                    cvy_map_reserve(allocator, &decoder->types, 1)
                                ? CVY_NEW(allocator, cvy_saved_type)
                                : NULL;
    cvy_decode_allocated(decoder, saved);
    if (!saved) {
        return;
    }
    decoder->in_order.items[decoder->in_order.count++] = saved;
    saved->was = cvy_decode_description(decoder, &saved->had_hooks);
    if (!saved->was) {
        return;
    }
    /* A name can be forged whose column would be taken for the switches of another type. */
    const cvy_type *was = &saved->was->type;
    const uint64_t twin = cvy_switch_key(was->key);
    const bool clashes = !was->key || !twin || cvy_map_find(&decoder->described, twin) ||
                         cvy_component_find(&decoder->target->types, twin) ||
                         cvy_map_find(&decoder->listed, twin) || cvy_map_find(&decoder->types, was->key);
    if (cvy_decode_require(decoder, !cvy_type_is_local(was), "has a local type") &&
        cvy_decode_require(decoder, !clashes, "has a type whose key is taken")) {
        cvy_map_insert(&decoder->types, was->key, saved);
        match_description(decoder, saved);
    }
}

/* True if the file lacks a type of the program that is much like one of its own: it has the same size and
 * number of fields, or most of the same fields' names. */
static bool looks_renamed(const cvy_decoder *decoder, const cvy_type *was, const cvy_type *type)
{
    if (is_built_in_type(type) || cvy_type_is_local(type) || cvy_type_has_hooks(type) ||
        cvy_component_find(&decoder->store.types, cvy_key_of(type))) {
        return false;
    }
    size_t shared = 0;
    for (size_t i = 0; i < cvy_field_count(type); i++) {
        shared += cvy_field_named(was, type->fields->items[i].name) != NULL;
    }
    return 2 * shared > cvy_field_count(was) ||
           (type->size == was->size && type->item_size == was->item_size && type->kind == was->kind &&
            cvy_field_count(type) == cvy_field_count(was));
}

static const cvy_type *first_by_name(const cvy_type *first, const cvy_type *other)
{
    return first && strcmp(first->name, other->name) < 0 ? first : other;
}

/* All tags look alike, so only a listed one is a reason to warn. */
static const cvy_type *likely_new_name(const cvy_decoder *decoder, const cvy_type *was)
{
    const cvy_type *likely = NULL;
    for (size_t id = 0; was->size && id < decoder->known_types; id++) {
        const cvy_component *known = decoder->target->types.items[id];
        if (!known->is_from_file && looks_renamed(decoder, was, &known->type)) {
            likely = first_by_name(likely, &known->type);
        }
    }
    for (size_t i = 0; i < decoder->listed.capacity; i++) {
        const cvy_type *type = decoder->listed.buckets[i].value;
        likely = type && looks_renamed(decoder, was, type) ? first_by_name(likely, type) : likely;
    }
    return likely;
}

/* A type that the program has not named may only be one that it has not used yet. */
static void warn_of_strange_type(const cvy_decoder *decoder, const cvy_type *type)
{
    const cvy_type *others = cvy_map_find(&decoder->listed, cvy_type_key(CVY_OTHER_TYPES));
    const cvy_type *likely = likely_new_name(decoder, type);
    if (likely || (others && !others->size)) {
        cvy_report(&decoder->target->context.failures.reporter, CVY_WARNING,
                   "type %s is in the file, but the program has neither listed nor used it, so it was loaded "
                   "as it is. If it is now %s, put it among that type's `former_names`",
                   type->name, likely ? likely->name : "another type");
    }
}

void cvy_decode_warn_of_losses(const cvy_decoder *decoder)
{
    cvy_context *context = &decoder->target->context;
    for (size_t i = 0; i < decoder->in_order.count; i++) {
        const cvy_saved_type *saved = decoder->in_order.items[i];
        const cvy_type *type = &saved->component->type;
        if (saved->component->is_from_file && !is_built_in_type(type)) {
            warn_of_strange_type(decoder, type);
        }
        if (saved->migration) {
            cvy_migration_warn(saved->migration, context);
        }
        for (size_t k = 0; k < CVY_LENGTH(saved->losses); k++) {
            if (saved->losses[k]) {
                cvy_report(&context->failures.reporter, CVY_WARNING, "type %s %s", type->name,
                           saved->losses[k]);
            }
        }
    }
}

void cvy_decode_lose(cvy_saved_type *saved, const char *loss)
{
    for (size_t i = 0; i < CVY_LENGTH(saved->losses) && saved->losses[i] != loss; i++) {
        if (!saved->losses[i]) {
            saved->losses[i] = loss;
            return;
        }
    }
}

bool cvy_decode_leaves_out(cvy_saved_type *saved)
{
    const bool is_local = cvy_type_is_local(&saved->component->type);
    if (is_local) {
        cvy_decode_lose(saved, "is local now, so all that the file has of it was left out");
    }
    return is_local;
}

void cvy_decode_release_types(cvy_decoder *decoder)
{
    const cvy_allocator *allocator = &decoder->store.context.allocator;
    for (size_t i = 0; i < decoder->in_order.count; i++) {
        cvy_saved_type *saved = decoder->in_order.items[i];
        cvy_migration_destroy(&decoder->store.context, saved->migration);
        if (saved->was) {
            cvy_component_destroy(allocator, saved->was);
        }
        CVY_DELETE(allocator, cvy_saved_type, saved);
    }
    CVY_FREE(allocator, &decoder->in_order);
    cvy_map_release(allocator, &decoder->types);
    cvy_map_release(allocator, &decoder->listed);
    cvy_map_release(allocator, &decoder->described);
    cvy_map_release(allocator, &decoder->renamed);
}
