/* A kind of state is one thing that a world remembers: its tables, its resources, how far its systems have
 * got. Each kind is one module, which fills in a cvy_state_kind. Hashing, comparing, validating, snapshots,
 * saving and loading are loops over the world's kinds, and know none of them by name.
 *
 * world/kinds.c has the list. Every loop follows its order, so that is also the order of the sections in a
 * saved file and the order in which hooks run. */
#ifndef COVEY_STATE_KIND_H
#define COVEY_STATE_KIND_H

#include "tables/store.h"

struct cvy_comparison;
struct cvy_decoder;
struct cvy_encoder;
struct cvy_flaw;
struct cvy_hasher;
struct cvy_mirror;
struct cvy_retyping;

/* What one store has of one kind of state. */
typedef struct cvy_state {
    const struct cvy_state_kind *kind;
    cvy_store *store;
    void *data; /* the kind's own `size` bytes, which start zeroed and never move */
    /* The object that holds the state, where that is not `data` or the store: the schedule, for example. It
     * is null in the store into which a file is decoded. */
    void *owner;
    size_t copy_offset; /* where a snapshot keeps its copy of this kind */
} cvy_state;

/* Any operation may be null. One that returns a cvy_result reports its failure to the store. */
typedef struct cvy_state_kind {
    const char *name; /* one of its things, as a message calls it: "resource" */
    size_t size;
    const struct cvy_record_operations *records; /* only for state/type_records.h */

    /* Returns the sum of the kind's summands: see state/hash.h. Since the world's hash only adds these up, a
     * kind may cache partial sums in its data, and compute again only what was written after the hasher's
     * `since`. A kind that is not in use must return zero. */
    uint64_t (*hash)(cvy_state *state, struct cvy_hasher *hasher);
    /* The same for only what belongs to one type. */
    uint64_t (*hash_type)(cvy_state *state, struct cvy_hasher *hasher, const cvy_component *component);

    /* Describes the first difference in what `hash` covers, and returns true if there is one. */
    bool (*diff)(cvy_state *const sides[2], struct cvy_comparison *comparison);
    /* The same for order and other bookkeeping. It is asked only if no kind's `diff` has found anything. */
    bool (*diff_order)(cvy_state *const sides[2], struct cvy_comparison *comparison);

    /* Checks the kind's invariants, without allocating. It also judges what a file held. */
    bool (*validate)(const cvy_state *state, struct cvy_flaw *flaw);

    /* Each snapshot has `copy_size` bytes for the kind, which start zeroed and last from one take to the
     * next. The same two steps copy in either direction: see state/snapshot.h. `plan_copy` does all that can
     * fail, and changes nothing that a program can see. `commit_copy` follows if every kind's plan succeeded.
     */
    size_t copy_size;
    cvy_result (*plan_copy)(cvy_state *state, void *copy, const struct cvy_mirror *mirror);
    void (*commit_copy)(cvy_state *state, void *copy, const struct cvy_mirror *mirror);
    void (*trim_copy)(cvy_state *state, void *copy); /* frees memory that is not in use */
    /* A copy that refers to tables holds those that it needs, and then takes their new ids
     * (tables/renumber.h). */
    void (*hold_tables)(void *copy);
    void (*renumber_tables)(cvy_state *state, void *copy);
    void (*release_copy)(cvy_state *state, void *copy);

    /* The four letters that open each of the kind's sections in a saved file. A version of Covey that lacks
     * the kind skips them if the first letter is lower case, and otherwise refuses the file. */
    const char *tag;
    bool is_single_section; /* a file has exactly one, instead of any number */
    /* Sets used[id] for each type whose key `encode` will write, so that the file describes that type. */
    void (*mark_types)(const cvy_state *state, bool *used);
    /* Writes the sections, in an order that does not depend on the world's history. */
    void (*encode)(const cvy_state *state, struct cvy_encoder *encoder);
    /* Reads one section into `loaded`, which belongs to the decoder's own store. */
    void (*decode)(cvy_state *loaded, struct cvy_decoder *decoder);

    /* Once the whole file has proved sound, it replaces the live state in two steps. `prepare_install` does
     * all that can fail. If it does fail for some kind, `cancel_install` undoes it, for that kind and then
     * for those before it. Otherwise `install` follows, and may leave the old state in `loaded` to be
     * released. */
    cvy_result (*prepare_install)(cvy_state *live, cvy_state *loaded);
    void (*cancel_install)(cvy_state *live, cvy_state *loaded);
    void (*install)(cvy_state *live, cvy_state *loaded);

    /* A restore or a load that can no longer fail is about to replace the world. What has not changed after
     * the epoch `since`, which is zero for a load, will stay as it is. */
    void (*before_replacing)(cvy_state *state, uint64_t since);

    /* Converts what the kind holds of the types that a hot reload changes: see state/retyping.h. It is called
     * with a null `copy` for the store, and after all kinds have done that, for each snapshot. */
    cvy_result (*retype)(cvy_state *state, void *copy, struct cvy_retyping *retyping);
    /* Follows for each snapshot and then for the store, whether the types have changed or were put back. */
    void (*after_retyping)(cvy_state *state, void *copy);

    void (*trim)(cvy_state *state);                /* frees memory that is not in use */
    void (*release)(cvy_state *state, void *data); /* destroys the values, and frees what `data` points to */
} cvy_state_kind;

/* Appends a kind to the store's list, before any snapshot is made. Reports failure. */
cvy_result cvy_states_add(cvy_store *store, const cvy_state_kind *kind, void *owner);

/* The size of a snapshot's copies of all kinds. */
size_t cvy_states_copy_size(const cvy_store *store);

/* Calls each kind's `before_replacing`. */
void cvy_states_before_replacing(cvy_store *store, uint64_t since);

/* These two end by doing the same to the store itself. */
void cvy_states_trim(cvy_store *store);
void cvy_states_release(cvy_store *store);

/* The kind must be on the store's list. This searches the list, so code that runs for every batch keeps a
 * pointer to what it needs instead. */
static inline cvy_state *cvy_state_of(const cvy_store *store, const cvy_state_kind *kind)
{
    cvy_state *state = store->states.items;
    while (state->kind != kind) {
        state++;
        CVY_ASSERT(state < store->states.items + store->states.count);
    }
    return state;
}

/* Declares `state`, and runs the statement that follows for each of the store's kinds. */
#define CVY_EACH_STATE(state, store)                                                                         \
    for (cvy_state *state = (store)->states.items;                                                           \
         state && state < (store)->states.items + (store)->states.count; state++)

#define CVY_EXCHANGE(type, a, b)                                                                             \
    do {                                                                                                     \
        type held = (a);                                                                                     \
        (a) = (b);                                                                                           \
        (b) = held;                                                                                          \
    } while (0)

#endif
