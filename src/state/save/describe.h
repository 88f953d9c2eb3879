/* A type's description in a file: the body of a TYPE section. */
#ifndef COVEY_STATE_SAVE_DESCRIBE_H
#define COVEY_STATE_SAVE_DESCRIBE_H

#include "state/save/decoder.h"
#include "state/save/encoder.h"

void cvy_encode_description(cvy_encoder *encoder, const cvy_component *component);

/* Returns the type as it was, with no hooks, or null on failure. The caller destroys it. */
cvy_component *cvy_decode_description(cvy_decoder *decoder, bool *had_hooks);

#endif
