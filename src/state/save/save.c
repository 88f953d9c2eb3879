/* Writes a whole saved world: the envelope, and inside it the sections of each kind of state. */
#include "state/save/archive.h"
#include "state/save/encoder.h"
#include "state/save/file.h"

static void encode_world(cvy_encoder *encoder)
{
    cvy_store *store = encoder->store;
    unsigned gate = cvy_gate_shut_for_hooks(&store->context);
    cvy_encode_bytes(encoder, NULL, sizeof(cvy_save_header));
    CVY_EACH_STATE (state, store) {
        if (state->kind->encode && !encoder->result) {
            encoder->tag = state->kind->tag;
            state->kind->encode(state, encoder);
        }
    }
    cvy_encode_u64(encoder, 0); /* room for the checksum */
    cvy_encoder_finish(encoder);
    cvy_gate_swap(&store->context, gate);
}

cvy_result cvy_archive_save(cvy_store *store, const char *path)
{
    cvy_encoder encoder = {.store = store, .grows = true};
    encode_world(&encoder);
    cvy_result result =
        encoder.result ? encoder.result : cvy_file_replace(store, path, encoder.bytes, encoder.size);
    cvy_encoder_release(&encoder);
    return result;
}

size_t cvy_archive_save_memory(cvy_store *store, void *bytes, size_t capacity)
{
    cvy_encoder encoder = {.store = store, .bytes = bytes, .capacity = capacity};
    encode_world(&encoder);
    cvy_encoder_release(&encoder);
    return encoder.result ? 0 : encoder.size;
}
