/* A whole load: check the envelope, decode each section, validate the result, and only then install it. */
#include "state/save/archive.h"
#include "state/save/decoder.h"
#include "state/save/file.h"
#include "state/validate.h"

#include <string.h>

/* The memory that types known only from the file may take. */
enum {
    ALLOWANCE_PER_BYTE = 256,
    LEAST_ALLOWANCE = CVY_MAX_COMPONENT_SIZE
};

/* True if one of the kinds from `begin` up to `end` must have a section in every file. */
static bool needs_a_section(const cvy_store *store, size_t begin, size_t end)
{
    while (begin < end && !store->states.items[begin].kind->is_single_section) {
        begin++;
    }
    return begin < end;
}

/* Decodes the section that lies between the decoder's `at` and `end`. Sections come in the order of their
 * kinds, and `next` is the earliest kind that may still have one. */
static void decode_section(cvy_decoder *decoder, const char *tag, size_t *next)
{
    const cvy_store *store = &decoder->store;
    for (size_t i = 0; i < store->states.count; i++) {
        const cvy_state_kind *kind = store->states.items[i].kind;
        if (kind->tag && memcmp(tag, kind->tag, CVY_TAG_SIZE) == 0) {
            decoder->tag = kind->tag;
            if (cvy_decode_require(decoder, i >= *next && !needs_a_section(store, *next, i),
                                   "is out of order")) {
                *next = i + kind->is_single_section;
                kind->decode(&store->states.items[i], decoder);
            }
            return;
        }
    }
    if (tag[0] < 'a' || tag[0] > 'z') {
        decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_FORMAT,
                                   "it has a section that only a newer version of Covey can read");
    }
}

/* Makes the section that begins at `*at` the decoder's, and moves `*at` past it. Returns its tag, or null if
 * no whole section is left. */
static const char *open_section(cvy_decoder *decoder, const char **at, const char *end)
{
    uint64_t length = 0;
    const char *tag = *at;
    const size_t opening = CVY_TAG_SIZE + sizeof length;
    if ((size_t)(end - tag) < opening || decoder->result) {
        return NULL;
    }
    memcpy(&length, tag + CVY_TAG_SIZE, sizeof length);
    if (length > (size_t)(end - tag) - opening) {
        return NULL;
    }
    decoder->at = tag + opening;
    *at = decoder->end = decoder->at + length;
    return tag;
}

/* Whether a type goes by a former name depends on which other names the file has. */
static void survey_types(cvy_decoder *decoder, const char *at, const char *end)
{
    decoder->tag = CVY_TYPE_TAG;
    for (const char *tag = NULL; (tag = open_section(decoder, &at, end));) {
        if (memcmp(tag, CVY_TYPE_TAG, CVY_TAG_SIZE) == 0) {
            cvy_decode_note_type(decoder);
        }
    }
    cvy_decode_find_renamed_types(decoder);
}

static void decode_sections(cvy_decoder *decoder, const char *at, const char *end)
{
    size_t next = 0;
    survey_types(decoder, at, end);
    for (const char *tag = NULL; (tag = open_section(decoder, &at, end));) {
        decode_section(decoder, tag, &next);
    }
    if (!decoder->result &&
        (at != end || needs_a_section(&decoder->store, next, decoder->store.states.count))) {
        decoder->result = cvy_fail(&decoder->store.context, CVY_ERROR_FORMAT,
                                   "it is corrupt: a section is missing, or runs past its end");
    }
}

/* Reports to the decoder's store. */
static cvy_result decode_world(cvy_decoder *decoder, const char *path, const char *bytes, size_t size,
                               const cvy_types *types)
{
    cvy_store *store = &decoder->store;
    cvy_result result = cvy_store_init(store);
    CVY_EACH_STATE (live, decoder->target) {
        result = result ? result : cvy_states_add(store, live->kind, NULL);
    }
    if (!result && path) {
        result = cvy_file_read_saved(store, path);
        bytes = store->workspace.bytes.items;
        size = store->workspace.bytes.count;
    }
    result = result ? result : cvy_envelope_check(store, bytes, size);
    if (result) {
        return result;
    }
    store->epoch = decoder->target->epoch;
    decoder->allowance = LEAST_ALLOWANCE + ALLOWANCE_PER_BYTE * (uint64_t)size;
    cvy_checksum_start(&decoder->checksum, &store->context.executor, bytes, size);
    if (!decoder->checksum.slot) {
        cvy_decode_await_checksum(decoder);
    }
    if (!decoder->result) {
        cvy_decode_list_types(decoder, types);
    }
    decode_sections(decoder, bytes + sizeof(cvy_save_header), bytes + size - sizeof(uint64_t));
    cvy_flaw flaw;
    if (!decoder->result && !cvy_states_are_sound(store, &flaw)) {
        decoder->result = cvy_fail(&store->context, CVY_ERROR_FORMAT, "it is corrupt: %s", flaw.text);
    }
    /* The copies come last, since they would push out of the cache all that validating reads. */
    if (!decoder->result) {
        cvy_transfers_run(store, &decoder->transfers);
    }
    CVY_FREE(&store->context.allocator, &decoder->transfers.list);
    cvy_decode_await_checksum(decoder);
    return decoder->result;
}

/* Reports failure to the live store, which is then as it was. */
static cvy_result install_world(cvy_store *live_store, const cvy_store *loaded_store)
{
    cvy_state *live = live_store->states.items;
    cvy_state *loaded = loaded_store->states.items;
    cvy_result result = CVY_OK;
    size_t count = 0;
    for (; count < live_store->states.count && !result; count++) {
        if (live[count].kind->prepare_install) {
            result = live[count].kind->prepare_install(&live[count], &loaded[count]);
        }
    }
    while (result && count-- > 0) {
        if (live[count].kind->cancel_install) {
            live[count].kind->cancel_install(&live[count], &loaded[count]);
        }
    }
    if (!result) {
        cvy_states_before_replacing(live_store, 0);
    }
    for (size_t i = 0; !result && i < count; i++) {
        if (live[i].kind->install) {
            live[i].kind->install(&live[i], &loaded[i]);
        }
    }
    return result;
}

static void ignore_decoding_error(cvy_result code, const char *message, void *context)
{
    (void)code;
    (void)message;
    (void)context;
}

cvy_result cvy_archive_load(cvy_store *store, const char *path, const void *bytes, size_t size,
                            const cvy_types *types)
{
    cvy_decoder *decoder = &(cvy_decoder){.target = store, .known_types = store->types.count};
    cvy_reporter *reporter = &decoder->store.context.failures.reporter;
    decoder->store.context.allocator = store->context.allocator;
    decoder->store.context.executor.pool = store->context.executor.pool;
    cvy_reporter_init(reporter, ignore_decoding_error, NULL);

    unsigned gate = cvy_gate_shut_for_hooks(&store->context);
    cvy_result result = decode_world(decoder, path, bytes, size, types);
    if (result && path) {
        cvy_fail(&store->context, result, "cannot load \"%.400s\": %s", path, reporter->message);
    } else if (result) {
        cvy_fail(&store->context, result, "cannot load the saved world: %s", reporter->message);
    } else {
        result = install_world(store, &decoder->store);
    }
    if (!result) {
        cvy_decode_warn_of_losses(decoder);
    }
    cvy_decode_release_types(decoder);
    cvy_states_release(&decoder->store);
    cvy_reporter_release(reporter);
    cvy_gate_swap(&store->context, gate);
    return result;
}
