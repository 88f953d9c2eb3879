/* Folding hides some of what an entity's commands do. This tells the subscribers of single types the rest, so
 * that they hear what they would if the commands applied one by one. */
#include "commands/merge.h"

/* Follows what one entity's commands do to the values that it has already. Its old row gets each value that
 * is set, so that it holds the last one when the type is removed. What comes after that concerns a new value.
 */
static void tell_of_entity(cvy_merge *merge, const cvy_op *first, bool has_more, const cvy_table *from,
                           const cvy_table *to)
{
    const cvy_entity entity = first->command->target;
    const uint64_t fold = ++merge->folds_told;
    for (const cvy_op *op = first;; op = &merge->ops.items[op->next]) {
        const cvy_command *command = op->command;
        const bool sets = command->change == CVY_CHANGE_SET;
        const bool concerns =
            (sets || command->change == CVY_CHANGE_REMOVE) && (op == first || op->role == CVY_OP_APPLIES);
        const cvy_column *column =
            concerns ? cvy_table_column(from, cvy_key_of(cvy_command_packed(command)->type)) : NULL;
        cvy_component *component = column ? column->component : NULL;
        if (component && component->subscribers && component->folded_away != fold) {
            void *value = column->size ? cvy_column_at(column, first->row) : NULL;
            if (sets && value) {
                cvy_bytes_move(value, cvy_command_packed(command)->data, column->size);
                cvy_journal_tell(component, CVY_NEWS_WRITTEN, entity, from, NULL);
            } else if (!sets && cvy_table_has(to, component)) {
                cvy_journal_tell(component, CVY_NEWS_LOST, entity, from, value);
                cvy_journal_tell(component, CVY_NEWS_GAINED, entity, from, NULL);
            }
            component->folded_away = sets ? component->folded_away : fold;
        }
        if (!has_more || op->next == CVY_NO_OP) {
            return;
        }
    }
}

void cvy_merge_tell_news(cvy_merge *merge)
{
    cvy_table *const *tables = merge->store->tables.items;
    const cvy_op *end = merge->ops.items + merge->count;
    for (const cvy_op *op = merge->ops.items; op < end; op += op->leads ? op->series : 1) {
        const bool hides_news = op->leads && (op->next != CVY_NO_OP || op->command->change == CVY_CHANGE_SET);
        for (size_t i = 0; hides_news && (tables[op->from]->traits & CVY_TABLE_FOLLOWED) && i < op->series;
             i++) {
            tell_of_entity(merge, op + i, op->next != CVY_NO_OP, tables[op->from], tables[op->to]);
        }
    }
}
