/* The schedule as indented text, in the order in which one worker would run it. */
#include "inspect/outline.h"

typedef struct text_view {
    cvy_printer *printer;
    cvy_outline *outline;
    const cvy_item *group; /* the innermost whose heading stands over the next line */
    size_t conflicts;
} text_view;

static void indent_under(const text_view *view, const cvy_item *item)
{
    for (; item->parent; item = item->parent) {
        cvy_print(view->printer, "  ");
    }
}

static bool lies_within(const cvy_item *item, const cvy_item *group)
{
    while (item && item != group) {
        item = item->parent;
    }
    return item != NULL;
}

/* Prints the headings that are not yet open, down to the group's own. */
static void enter_group(text_view *view, const cvy_item *group)
{
    if (group->parent && !lies_within(view->group, group)) {
        enter_group(view, group->parent);
        indent_under(view, group->parent);
        cvy_print(view->printer, "%s%s:", group->name, cvy_item_is_local(group) ? " (local)" : "");
        if (cvy_group_loops(cvy_as_group(group))) {
            cvy_print(view->printer, " ");
            cvy_print_pace(view->printer, cvy_as_group(group));
        }
        cvy_print(view->printer, "\n");
    }
    view->group = group;
}

static void print_text_system(text_view *view, const cvy_item *item)
{
    cvy_system_info info = cvy_outline_describe(view->outline, item);
    enter_group(view, item->parent);
    indent_under(view, item->parent);
    cvy_print(view->printer, "%s%s%s", info.name, info.local ? " (local)" : "",
              info.enabled ? "" : " (switched off)");
    if (item->kind == CVY_SYSTEM_EACH || info.queries.count) {
        cvy_print(view->printer, " (%zu %s)", info.entities, info.entities == 1 ? "entity" : "entities");
    }
    for (size_t i = 0; i < info.terms.count; i++) {
        cvy_print(view->printer, i ? ", " : ": ");
        cvy_print_term(view->printer, &info.terms.items[i]);
    }
    cvy_print(view->printer, "\n");
    if (info.serial) {
        indent_under(view, item);
        cvy_print(view->printer, "  on one worker: %s\n", info.serial);
    }
}

static void print_text_node(text_view *view, const cvy_node *node)
{
    const cvy_program *program = view->outline->program;
    const cvy_node *nodes = program->nodes.items;
    if (node->system) {
        print_text_system(view, node->item);
    } else {
        enter_group(view, node->item->parent ? node->item : view->group);
        indent_under(view, view->group);
        cvy_print(view->printer, "join %zu%s%s\n", (size_t)(node - nodes),
                  node->publishes ? ": publishes events " : "",
                  node->publishes ? node->publishes->type.name : "");
    }
    for (size_t i = 0; i < node->edge_count; i++) {
        const cvy_edge *edge = &program->edges.items[node->first_edge + i];
        const cvy_node *from = &nodes[edge->from];
        indent_under(view, view->group);
        if (!from->system) {
            cvy_print(view->printer, "    waits for join %u: ", (unsigned)edge->from);
        } else {
            cvy_print(view->printer, "    %s %s: ", from->head == node->head ? "fused behind" : "waits for",
                      from->item->name);
        }
        cvy_print_cause(view->printer, edge);
        cvy_print(view->printer, "\n");
    }
}

static bool print_text_conflict(const cvy_conflict_info *conflict, void *context)
{
    text_view *view = context;
    if (!view->conflicts) {
        cvy_print(view->printer, "\nConflicting, and ordered only by their creation:\n");
    }
    if (view->conflicts++ == CVY_MOST_CONFLICTS_SHOWN) {
        cvy_print(view->printer, "  and more, which cvy_inspect_conflicts gives\n");
        return false;
    }
    cvy_print(view->printer, "  %s before %s: %s\n", conflict->first_name, conflict->second_name,
              conflict->type->name);
    return true;
}

void cvy_print_schedule(cvy_printer *printer, cvy_outline *outline)
{
    const cvy_program *program = outline->program;
    text_view view = {printer, outline, .group = outline->items.items[0].record->parent};
    for (size_t at = 0; at < program->instructions.count; at++) {
        const cvy_instruction *instruction = &program->instructions.items[at];
        if (instruction->kind == CVY_DO_SEGMENT) {
            const cvy_segment *segment = &program->segments.items[instruction->index];
            for (size_t i = 0; i < segment->node_count; i++) {
                print_text_node(&view, cvy_segment_nodes(segment) + i);
            }
        } else if (instruction->kind == CVY_DO_EXCLUSIVE) {
            print_text_system(&view, instruction->item);
        } else if (instruction->kind == CVY_DO_SYNC) {
            indent_under(&view, view.group);
            cvy_print(printer, "-- sync point --\n");
        } else {
            bool begins = instruction->kind == CVY_DO_FIXED_BEGIN;
            enter_group(&view, begins ? instruction->item : instruction->item->parent);
        }
    }
    cvy_outline_conflicts(outline, print_text_conflict, &view);
}
