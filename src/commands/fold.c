/* Gathers each entity's plain commands, and finds the table in which they leave it. No entity changes yet. */
#include "commands/lookahead.h"

/* Each op pushes itself on its entity's list, whose head is in the store's marks. The order in which parts
 * get there is a race, which sorting the list undoes. */
static void mark_part(void *context, size_t part)
{
    const cvy_merge *merge = context;
    const cvy_index index = merge->store->index;
    _Atomic uint32_t *marks = merge->store->workspace.marks.items;
    cvy_op_range range = cvy_merge_part(merge, part);
    cvy_command *const *commands = merge->commands.items + merge->begin + (range.begin - merge->ops.items);
    const bool *alike = merge->alike.items + merge->begin + (range.begin - merge->ops.items);
    const bool is_only_part = merge->parts == 1;
    for (cvy_op *op = range.begin; op < range.end; op++, commands++) {
        if (range.end - op > CVY_RECORD_LOOKAHEAD) {
            const uint32_t id = (uint32_t)commands[CVY_RECORD_LOOKAHEAD]->target;
            CVY_PREFETCH(&marks[id < index.records.count ? id : 0]);
            cvy_prefetch_record(&index, id);
        }
        const cvy_command *command = op->command = *commands;
        cvy_entity target = command->target;
        op->is_alike = *alike++;
        op->leads = false;
        op->role = CVY_OP_SKIPPED;
        op->next = CVY_NO_OP;
        /* Only a pending handle could name a spawn again. */
        if (command->kind == CVY_COMMAND_SPAWN && !merge->targets_pending) {
            op->gathers = target != 0;
        } else if (target && cvy_index_match(&index, target)) {
            uint32_t mark = (uint32_t)(op - merge->ops.items) + 1;
            if (is_only_part) {
                op->next = cvy_mark_get(merge->store, target) - 1;
                cvy_mark_set(merge->store, target, mark);
            } else {
                op->next = atomic_exchange_explicit(&marks[(uint32_t)target], mark, memory_order_relaxed) - 1;
            }
            op->gathers = op->next == CVY_NO_OP;
        } else {
            op->gathers = false;
        }
    }
}

static uint32_t merge_ops(cvy_op *ops, uint32_t a, uint32_t b)
{
    uint32_t first = CVY_NO_OP;
    uint32_t *link = &first;
    while (a != CVY_NO_OP && b != CVY_NO_OP) {
        uint32_t *lesser = a < b ? &a : &b;
        *link = *lesser;
        link = &ops[*lesser].next;
        *lesser = *link;
    }
    *link = a != CVY_NO_OP ? a : b;
    return first;
}

/* Each part pushes its ops in order, so the list is mostly long descents. This reverses each, and merges them
 * as a binary counter adds. */
static CVY_NOINLINE uint32_t sort_ops(cvy_op *ops, uint32_t head)
{
    uint32_t sorted[33];
    size_t ranks = 0;
    while (head != CVY_NO_OP) {
        uint32_t carry = CVY_NO_OP;
        while (head < carry) {
            uint32_t next = ops[head].next;
            ops[head].next = carry;
            carry = head;
            head = next;
        }
        size_t rank = 0;
        for (; rank < ranks && sorted[rank] != CVY_NO_OP; rank++) {
            carry = merge_ops(ops, sorted[rank], carry);
            sorted[rank] = CVY_NO_OP;
        }
        sorted[rank] = carry;
        ranks += rank == ranks;
    }
    for (size_t rank = 0; rank < ranks; rank++) {
        head = merge_ops(ops, sorted[rank], head);
    }
    return head;
}

typedef struct folder {
    cvy_store *store;
    cvy_op *ops;
    bool alone; /* it runs on the driving thread, so it may make tables */
} folder;

static cvy_component *component_of(const folder *self, const cvy_type *type)
{
    return cvy_component_find(&self->store->types, cvy_key_of(type));
}

static CVY_NOINLINE cvy_table *make_spawn_table(const folder *self, const cvy_command *command)
{
    cvy_store *store = self->store;
    store->workspace.components.count = 0;
    for (const cvy_packed *value = cvy_command_packed(command);
         (const void *)value < (void *)cvy_command_next(command); value = cvy_packed_next(value)) {
        if (!CVY_PUSH(&store->context.allocator, &store->workspace.components,
                      component_of(self, value->type))) {
            cvy_fail_memory(&store->context, "making a table");
            return NULL;
        }
    }
    return cvy_table_of_list(store);
}

CVY_INLINE cvy_table *spawn_table(folder *self, const cvy_command *command)
{
    uint64_t signature = 0;
    for (const cvy_packed *value = cvy_command_packed(command);
         (const void *)value < (void *)cvy_command_next(command); value = cvy_packed_next(value)) {
        signature += cvy_key_signature(cvy_key_of(value->type));
    }
    cvy_table *table = cvy_map_find(&self->store->tables.by_signature, signature);
    return table || !self->alone ? table : make_spawn_table(self, command);
}

/* Returns a living entity's table after one more command, or null if that table does not exist. */
CVY_INLINE cvy_table *table_after(folder *self, cvy_op *op, cvy_table *table)
{
    cvy_change_kind change = op->command->change;
    op->role = CVY_OP_APPLIES;
    if (change == CVY_CHANGE_DESTROY) {
        CVY_ASSERT(!(table->traits & CVY_TABLE_NEEDS_TEARDOWN));
        return cvy_destination(self->store, table, CVY_CHANGE_DESTROY, 0, false, false);
    }
    const cvy_type *type = cvy_command_packed(op->command)->type;
    uint64_t key = cvy_key_of(type);
    bool has = cvy_table_column(table, key) != NULL;
    if (cvy_change_gives(change) && !cvy_table_accepts(table, type)) {
        op->role = CVY_OP_SKIPPED;
        return table;
    }
    op->role = has || cvy_change_gives(change) ? CVY_OP_APPLIES : CVY_OP_IDLE;
    return cvy_destination(self->store, table, change, key, has, self->alone);
}

/* Follows an entity's commands from its first. False if they lead to a table that does not exist. */
CVY_INLINE bool fold_entity(folder *self, cvy_op *leader)
{
    const cvy_record *record = &self->store->index.records.items[(uint32_t)leader->command->target];
    cvy_table *table = cvy_table_of_record(self->store, record);
    CVY_ASSERT(record->generation == leader->command->target >> 32);
    leader->leads = true;
    leader->series = 1;
    leader->spawned = false;
    leader->stalled = true;
    leader->from = record->table;
    leader->row = record->row;
    for (cvy_op *op = leader;; op = &self->ops[op->next]) {
        CVY_ASSERT(!op->command->is_complex && op->command->target == leader->command->target);
        CVY_ASSERT(op->next == CVY_NO_OP || self->ops + op->next > op);
        if (op->command->kind == CVY_COMMAND_SPAWN) {
            op->role = CVY_OP_APPLIES;
            leader->spawned = true;
            table = spawn_table(self, op->command);
        } else if (table->id) {
            table = table_after(self, op, table);
        }
        if (CVY_UNLIKELY(!table)) {
            return false;
        }
        if (op->next == CVY_NO_OP) {
            break;
        }
    }
    leader->stalled = false;
    leader->to = table->id;
    return true;
}

/* Adds the op to the leader's series, if its entity makes the same move. */
CVY_INLINE bool extends_series(const folder *self, cvy_op *leader, cvy_op *op)
{
    cvy_entity target = op->command->target;
    const cvy_record *record = &self->store->index.records.items[(uint32_t)target];
    if (!op->is_alike || leader + leader->series != op || leader->series == CVY_LONGEST_SERIES ||
        record->table != leader->from || target >> 32 == CVY_LAST_GENERATION) {
        return false;
    }
    op->row = record->row;
    leader->series++;
    return true;
}

static void fold_part(void *context, size_t part)
{
    cvy_merge *merge = context;
    folder self = {.store = merge->store, .ops = merge->ops.items};
    const bool spawns_mark = merge->targets_pending;
    bool finished = true;
    cvy_op *series = NULL;
    cvy_op_range range = cvy_merge_part(merge, part);
    for (cvy_op *op = range.begin; op < range.end; op++) {
        if (!op->gathers) {
            continue;
        }
        cvy_op *head = op;
        if (op->command->kind != CVY_COMMAND_SPAWN || spawns_mark) {
            head = self.ops + cvy_mark_get(self.store, op->command->target) - 1;
            cvy_mark_set(self.store, op->command->target, 0);
        }
        if (head == op && series && extends_series(&self, series, op)) {
            continue;
        }
        bool folded =
            fold_entity(&self, head == op ? op : self.ops + sort_ops(self.ops, (uint32_t)(head - self.ops)));
        finished &= folded;
        series = folded && head == op && op->role == CVY_OP_APPLIES &&
                         op->command->target >> 32 != CVY_LAST_GENERATION
                     ? op
                     : NULL;
    }
    if (!finished) {
        atomic_store_explicit(&merge->unfinished, true, memory_order_relaxed);
    }
}

bool cvy_merge_fold(cvy_merge *merge)
{
    if (!CVY_RESERVE(&merge->store->context.allocator, &merge->ops, merge->count) ||
        !cvy_store_reserve_marks(merge->store)) {
        cvy_fail_memory(&merge->store->context, "merging commands");
        return false;
    }
    atomic_store_explicit(&merge->unfinished, false, memory_order_relaxed);
    cvy_merge_spread(merge, mark_part);
    cvy_merge_spread(merge, fold_part);
    if (!atomic_load_explicit(&merge->unfinished, memory_order_relaxed)) {
        return true;
    }
    folder alone = {.store = merge->store, .ops = merge->ops.items, .alone = true};
    for (cvy_op *op = alone.ops; op < alone.ops + merge->count; op++) {
        if (op->leads && op->stalled && !fold_entity(&alone, op)) {
            return false;
        }
    }
    return true;
}
