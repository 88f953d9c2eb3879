/* What structural changes need in order to keep inherited tags right, and to spawn a child.
 *
 * Adding or removing an inherited tag reaches all descendants, and any of them may differ from its parent. So
 * such a change must walk the whole tree, unless the tree is known to be uniform in that tag: every
 * descendant has the tag if and only if the root has it. Without that knowledge, changing each entity of a
 * deep tree would take quadratic time. A long walk notes the trees that it leaves uniform, and whatever may
 * make a tree uneven forgets that for its root and the root's ancestors. If a tree is noted, so is every tree
 * inside it. Hence forgetting stops at the first ancestor that has no note, and costs no more than the noting
 * did. A new child that agrees with its parent is noted too, so a growing tree keeps its notes.
 *
 * The notes are only a cache. They spare walks that would move nothing, so no result depends on them. */
#ifndef COVEY_CHANGE_TREE_H
#define COVEY_CHANGE_TREE_H

#include "change/commit.h"
#include "change/links.h"

#include <covey/parcels.h>

/* True if a living entity is a stand-in or a ghost, whose components are not those of the real entity. */
static inline bool cvy_is_elsewhere(const cvy_store *store, cvy_entity entity)
{
    const cvy_table *table = cvy_table_of_entity(store, entity);
    return (table->traits & CVY_TABLE_GHOST) ||
           ((table->traits & CVY_TABLE_IDS) && cvy_table_column(table, cvy_key_of(CVY_TYPE(cvy_stand_in))));
}

/* True if a new child takes this tag of its parent's table. A stand-in's cvy_disabled hides only itself. */
static inline bool cvy_tree_passes_on(const cvy_store *store, const cvy_table *parent,
                                      const cvy_component *tag)
{
    return (tag->type.kind & CVY_INHERITED) &&
           (tag != store->types.disabled || !cvy_table_column(parent, cvy_key_of(CVY_TYPE(cvy_stand_in))));
}

/* Returns the bit that stands for an inherited tag in the notes, or zero if the bits have run out. */
uint32_t cvy_tree_tag_bit(cvy_store *store, const cvy_component *tag);

/* Returns the bits of the tags in which a living entity's tree is known to be uniform. */
static inline uint32_t cvy_tree_uniform_tags(const cvy_store *store, cvy_entity root)
{
    const cvy_uniform_trees *trees = &store->uniform_trees;
    const uint32_t id = (uint32_t)root;
    return id < trees->count && trees->items[id].generation == root >> 32 ? trees->items[id].tags : 0;
}

/* True if a walk over this many entities is worth noting, and there is room for that. The caller then notes
 * every entity that it met. */
bool cvy_tree_prepare_notes(cvy_store *store, size_t walked);
void cvy_tree_note_uniform(cvy_store *store, cvy_entity root, uint32_t tags);

/* Forgets these tags for an entity, which may be null, and for its ancestors. */
void cvy_tree_forget_uniform(cvy_store *store, cvy_entity entity, uint32_t tags);

/* Returns the table that has links too, and the inherited tags of `parent`. Null after a reported failure. */
cvy_table *cvy_tree_joined_table(cvy_store *store, cvy_table *table, const cvy_table *parent);

/* Reports unless the entity can have a parent or a child. `action` completes "cannot ...". */
cvy_result cvy_tree_check_member(cvy_store *store, cvy_entity entity, const char *action);

/* Returns the table to which an entity moves when it gets its first links, or its own if it has them. Null
 * after a reported failure. */
cvy_table *cvy_tree_linked_table(cvy_store *store, cvy_entity entity);

/* Makes a root that has links, and the parent's inherited tags, the parent's last child. If the parent lacks
 * links, its linked table has room for it. */
void cvy_tree_adopt(cvy_store *store, cvy_entity parent, cvy_entity child);

#endif
