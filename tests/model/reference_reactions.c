/* Reactions on the reference, and what a restore or a load leaves of local state.
 *
 * A reader knows the things that it was told of. When one of those stops showing the kind, the reader forgets
 * it and notes a loss. So its removed list is its losses, and its added list is whatever shows the kind and
 * is not known. */
#include "model/reference.h"

#include <string.h>

static void tell_of_loss(reference *model, int reader_number, thing *it)
{
    reader *listener = &model->readers[reader_number];
    if (it->known_to >> reader_number & 1) {
        listener->losses[listener->loss_count++] = (loss){it->id, it->value[listener->watches]};
        it->known_to &= (uint16_t) ~(1U << reader_number);
    }
}

void reference_lose(reference *model, int subject, kind what)
{
    thing *it = &model->things[subject];
    for (int i = 0; i < READERS; i++) {
        if (what == KINDS || what == model->readers[i].watches) {
            tell_of_loss(model, i, it);
            it->always_shown[i] = is_local(what) ? it->always_shown[i] : 0;
        }
    }
}

bool reference_is_news(const reference *model, int reader_number, const thing *it)
{
    return shows(it, model->readers[reader_number].watches) && !(it->known_to >> reader_number & 1);
}

void reference_catch_up(reference *model, int reader_number)
{
    model->readers[reader_number].has_begun = true;
    model->readers[reader_number].loss_count = 0;
    for (thing *it = model->things; it < model->things + model->count; it++) {
        if (reference_is_news(model, reader_number, it)) {
            it->known_to |= (uint16_t)(1U << reader_number);
        }
    }
}

static void copy_reader(reader *to, const reader *from)
{
    memcpy(to, from, offsetof(reader, losses) + from->loss_count * sizeof(loss));
}

static void note_equal(reference *model, unsigned snapshot_bit)
{
    for (thing *it = model->things; it < model->things + model->count; it++) {
        it->always_lived |= (uint8_t)(it->alive ? snapshot_bit : 0);
        for (int i = 0; it->alive && !it->has[DISABLED] && i < READERS; i++) {
            const reader *listener = &model->readers[i];
            if (listener->has_begun && (is_local(listener->watches) || it->has[listener->watches])) {
                it->always_shown[i] |= (uint8_t)snapshot_bit;
            }
        }
    }
}

void reference_keep(reference *model, reference *kept, unsigned snapshot_bit)
{
    note_equal(model, snapshot_bit);
    memcpy(kept, model, offsetof(reference, things) + (size_t)model->count * sizeof(thing));
    for (int i = 0; i < READERS; i++) {
        copy_reader(&kept->readers[i], &model->readers[i]);
    }
}

/* Makes the thing `earlier`, apart from what is not rewound. */
static void rewind_thing(reference *model, int subject, thing earlier, unsigned snapshot_bit,
                         unsigned local_readers)
{
    thing *it = &model->things[subject];
    const bool is_same = it->always_lived & snapshot_bit;
    earlier.always_lived = is_same ? it->always_lived : 0;
    earlier.records[LOCAL - RELATED][0] = it->records[LOCAL - RELATED][0];
    for (kind what = LOCAL; what < KINDS; what++) {
        earlier.has[what] = is_same && it->has[what];
        earlier.value[what] = is_same ? it->value[what] : 0;
    }
    for (int i = 0; i < READERS; i++) {
        const bool is_steady =
            (it->always_shown[i] & snapshot_bit) && (is_same || !is_local(model->readers[i].watches));
        if (!is_steady) {
            tell_of_loss(model, i, it);
        }
        earlier.always_shown[i] = is_steady ? it->always_shown[i] : 0;
    }
    earlier.known_to = (uint16_t)((earlier.known_to & ~local_readers) | (it->known_to & local_readers));
    *it = earlier;
}

void reference_rewind(reference *model, const reference *kept, unsigned snapshot_bit)
{
    unsigned local_readers = 0;
    for (int i = 0; i < READERS; i++) {
        local_readers |= (unsigned)model->readers[i].is_local << i;
    }
    while (model->count < kept->count) {
        reference_conceive(model, 0, 0);
    }
    for (int at = 1; at < model->count; at++) {
        rewind_thing(model, at, at < kept->count ? kept->things[at] : (thing){0}, snapshot_bit,
                     local_readers);
    }
    for (int i = 0; i < READERS; i++) {
        if (!model->readers[i].is_local) {
            copy_reader(&model->readers[i], &kept->readers[i]);
        }
    }
    /* A save does not hold what the host set. */
    system_switch switches[MOST_WATCHERS];
    memcpy(switches, model->switches, sizeof switches);
    memcpy(model, kept, offsetof(reference, things));
    for (int i = 0; !snapshot_bit && i < MOST_WATCHERS; i++) {
        model->switches[i].host_disabled = switches[i].host_disabled;
    }
    note_equal(model, snapshot_bit);
}
