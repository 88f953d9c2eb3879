/* Reduces values to words, and words to summands. */
#include "parcels/digest.h"

#include "base/hash.h"
#include "change/links.h"

void cvy_digest_words(cvy_codec *codec, const cvy_wire_type *type, const void *value, uint64_t *words)
{
    const char *bytes = value;
    size_t size = type->size;
    const size_t count = cvy_digest_word_count(type);
    CVY_ASSUME(value || !count);
    if (count && !(type->is_verbatim && type->form == CVY_WIRE_FIXED)) {
        codec->packed.count = 0;
        cvy_wire_put_value(codec, type, value, type->all, &codec->packed);
        bytes = codec->packed.items;
        size = codec->packed.count;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t part = count > 1 ? codec->fields.items[type->first_field + i].size : size;
        words[1 + i] = 0;
        if (codec->result) {
            continue;
        }
        if (part <= sizeof(uint64_t) && type->form == CVY_WIRE_FIXED) {
            cvy_bytes_move(&words[1 + i], bytes, part);
        } else {
            words[1 + i] = cvy_hash_bytes(0, bytes, part);
        }
        bytes += part;
    }
}

uint64_t cvy_digest_summand(const cvy_wire_type *type, uint64_t id, const uint64_t *words)
{
    uint64_t hash = cvy_mix(type->key ^ cvy_mix(id));
    for (size_t i = cvy_digest_word_count(type); i; i--) {
        hash = cvy_mix(hash ^ words[i]);
    }
    return hash + !hash;
}

uint64_t cvy_digest_parent(cvy_codec *codec, cvy_entity entity)
{
    const cvy_links *links = codec->has_links ? cvy_links_find(codec->store, entity) : NULL;
    return links ? cvy_wire_reference(codec, links->parent, codec->store->types.links) : 0;
}

uint64_t cvy_digest_of_entity(cvy_codec *codec, cvy_entity entity)
{
    const uint64_t id = cvy_id_of(codec->store, entity);
    uint64_t digest = cvy_hash_word(id, cvy_digest_parent(codec, entity));
    for (const cvy_wire_type *type = codec->types.items;
         type && type < codec->types.items + codec->types.count; type++) {
        const cvy_held held = cvy_wire_held(codec->store, type, entity);
        if (held.is_held) {
            uint64_t words[1 + CVY_MOST_WIRE_FIELDS];
            cvy_digest_words(codec, type, held.value, words);
            digest += cvy_digest_summand(type, id, words);
        }
    }
    return digest;
}
