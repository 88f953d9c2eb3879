/* The digest of a baseline, by which a receiver can tell that it agrees with the sender. It is part of the
 * format.
 *
 * Each wire field of a value is reduced to one word: its bytes if they fit, and otherwise their hash. The
 * digest is the sum of one summand for each value, and of one for each entity and its parent. So the sender
 * keeps it up to date as values change, and a receiver can compute it anew in any order. */
#ifndef COVEY_PARCELS_DIGEST_H
#define COVEY_PARCELS_DIGEST_H

#include "parcels/wire.h"

static inline size_t cvy_digest_word_count(const cvy_wire_type *type)
{
    return type->form == CVY_WIRE_NOTHING ? 0 : cvy_count_bits(type->all);
}

/* Fills `words` from index one on. Index zero is where a baseline keeps the summand. */
void cvy_digest_words(cvy_codec *codec, const cvy_wire_type *type, const void *value, uint64_t *words);

/* The summand of such words. It is never zero, which stands for a type that the entity lacks. */
uint64_t cvy_digest_summand(const cvy_wire_type *type, uint64_t id, const uint64_t *words);

/* The id of the entity's parent; zero if it has none, or if the codec does not list cvy_links. */
uint64_t cvy_digest_parent(cvy_codec *codec, cvy_entity entity);

/* The digest that a baseline of only this entity would have. */
uint64_t cvy_digest_of_entity(cvy_codec *codec, cvy_entity entity);

#endif
