/* The schedule as a Graphviz graph. Instruction `i` is the node i<i>, and the program's node `n` is n<n>.
 * Root groups, fixed-step loops and fused chains are clusters. */
#include "inspect/outline.h"

static void print_dot_system(cvy_printer *printer, cvy_outline *outline, const cvy_item *item)
{
    if (cvy_is_group(item)) {
        cvy_print(printer, " [shape=point];\n");
        return;
    }
    cvy_system_info info = cvy_outline_describe(outline, item);
    cvy_print(printer, " [label=\"%s%s", info.name, info.local ? " (local)" : "");
    if (item->parent->parent->parent) {
        cvy_print(printer, "\\nin %s", item->parent->name);
    }
    if (info.serial) {
        cvy_print(printer, "\\non one worker: %s", info.serial);
    }
    cvy_print(printer, info.enabled ? "\"" : "\\nswitched off\", fontcolor=gray50");
    cvy_print(printer, info.serial ? ", fillcolor=\"#fdebc8\"];\n" : "];\n");
}

static void print_dot_chain(cvy_printer *printer, cvy_outline *outline, const cvy_node *head)
{
    const cvy_node *nodes = outline->program->nodes.items;
    bool fused = head->chain_length > 1;
    if (fused) {
        cvy_print(printer,
                  "  subgraph cluster_n%u { label=\"fused\"; style=\"rounded,filled\"; color=\"#dce8fc\";\n",
                  (unsigned)head->head);
    }
    for (const cvy_node *member = head; member; member = cvy_next_fused(member)) {
        cvy_print(printer, "  n%zu", (size_t)(member - nodes));
        print_dot_system(printer, outline, member->item);
    }
    cvy_print(printer, fused ? "  }\n" : "");
}

static void print_dot_instruction(cvy_printer *printer, cvy_outline *outline, size_t at)
{
    const cvy_program *program = outline->program;
    const cvy_instruction *instruction = &program->instructions.items[at];
    switch (instruction->kind) {
    case CVY_DO_SYNC:
        cvy_print(printer, "  i%zu [label=\"sync point\", shape=ellipse, fillcolor=gray92];\n", at);
        break;
    case CVY_DO_EXCLUSIVE:
        cvy_print(printer, "  i%zu", at);
        print_dot_system(printer, outline, instruction->item);
        break;
    case CVY_DO_FIXED_BEGIN:
        cvy_print(printer, "  subgraph cluster_i%zu { label=\"%s\\n", at, instruction->item->name);
        cvy_print_pace(printer, cvy_as_group(instruction->item));
        cvy_print(printer, "\"; style=dashed;\n  i%zu [shape=point];\n", at);
        break;
    case CVY_DO_FIXED_END:
        cvy_print(printer, "  i%zu [shape=point];\n  }\n", at);
        break;
    case CVY_DO_SEGMENT: {
        const cvy_segment *segment = &program->segments.items[instruction->index];
        for (uint32_t i = segment->first_node; i < segment->first_node + segment->node_count; i++) {
            if (program->nodes.items[i].head == i) {
                print_dot_chain(printer, outline, &program->nodes.items[i]);
            }
        }
    }
    }
}

/* A segment always lies between two instructions that are not segments. */
static void print_dot_segment_edges(cvy_printer *printer, const cvy_program *program, size_t at)
{
    const cvy_segment *segment = &program->segments.items[program->instructions.items[at].index];
    for (size_t i = segment->first_node; i < segment->first_node + (size_t)segment->node_count; i++) {
        const cvy_node *node = &program->nodes.items[i];
        if (!node->edge_count) {
            cvy_print(printer, "  i%zu -> n%zu;\n", at - 1, i);
        }
        for (size_t k = 0; k < node->edge_count; k++) {
            const cvy_edge *edge = &program->edges.items[node->first_edge + k];
            cvy_print(printer, "  n%u -> n%zu [color=black, label=\"", (unsigned)edge->from, i);
            cvy_print_cause(printer, edge);
            cvy_print(printer, "\"];\n");
        }
        if (!node->successor_count) {
            cvy_print(printer, "  n%zu -> i%zu;\n", i, at + 1);
        }
    }
}

void cvy_print_dot(cvy_printer *printer, cvy_outline *outline)
{
    const cvy_program *program = outline->program;
    const cvy_instruction *instructions = program->instructions.items;
    cvy_print(printer, "digraph schedule {\n"
                       "  graph [fontname=Helvetica, labeljust=l, color=gray70];\n"
                       "  node [fontname=Helvetica, shape=box, style=\"rounded,filled\", fillcolor=white];\n"
                       "  edge [fontname=Helvetica, fontsize=11, color=gray60];\n");
    const cvy_item *root = NULL;
    for (size_t at = 0; at < program->instructions.count; at++) {
        const cvy_item *opened = cvy_root_opened(program, &instructions[at], root);
        if (opened) {
            cvy_print(printer, "%s  subgraph cluster_g%zu { label=\"%s\";\n", root ? "  } " : "", at,
                      opened->name);
            root = opened;
        }
        print_dot_instruction(printer, outline, at);
    }
    cvy_print(printer, root ? "  }\n" : "");
    /* Outside the clusters, as an edge would draw its nodes into the one that it is written in. */
    for (size_t at = 1; at < program->instructions.count; at++) {
        if (instructions[at].kind == CVY_DO_SEGMENT) {
            print_dot_segment_edges(printer, program, at);
        } else if (instructions[at - 1].kind != CVY_DO_SEGMENT) {
            cvy_print(printer, "  i%zu -> i%zu;\n", at - 1, at);
        }
    }
    cvy_print(printer, "}\n");
}
