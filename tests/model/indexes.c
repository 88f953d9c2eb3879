/* Asks a real world's indexes, from systems and from the host, and works out the reference's answers. */
#include "model/program.h"

#include <string.h>

enum {
    TEAMS = 4
};

/* The value that a row asks an index of teams for. */
static int team_asked_by(uint64_t label)
{
    return team_of((uint32_t)label);
}

static bool is_in_index_order(cvy_entities holders)
{
    for (size_t i = 1; i < holders.count; i++) {
        if (cvy_entity_index(holders.items[i - 1]) >= cvy_entity_index(holders.items[i])) {
            return false;
        }
    }
    return true;
}

/* A row learns how many hold a team; or the sum of the labels of those that hold it, and how far a walk from
 * it gets. */
uint32_t side_ask_index(cvy_batch *batch, const role *part, cvy_entity entity, uint64_t label)
{
    const script *how = part->script;
    if (how->indexes == KINDS) {
        return 0;
    }
    const cvy_field_index *index =
        cvy_read_index_type(batch, &part->side->types[how->indexes], field_name(how->indexed_field));
    if (how->indexed_field == TEAM) {
        return (uint32_t)cvy_holders(index, (uint64_t)team_asked_by(label)).count;
    }
    const cvy_entities holders = cvy_holders(index, entity);
    uint32_t answer = !is_in_index_order(holders);
    for (size_t i = 0; i < holders.count; i++) {
        const Label *found = cvy_lookup(batch, holders.items[i], Label);
        answer += found ? (uint32_t)found->label : 1;
    }
    return answer +
           (walks_from(how, label) ? (uint32_t)cvy_walk(index, entity, direction_from(label), NULL, 0) : 0);
}

/* Adds the holder's label to the sum of each thing that it names, once. */
static void add_to_targets(const thing *holder, const script *how, uint32_t sums[MOST_ENTITIES])
{
    int targets[MOST_RECORDS];
    const size_t count = reference_targets(holder, how->indexes, how->indexed_field, targets);
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (targets[first] != targets[i]) {
            first++;
        }
        sums[targets[i]] += first == i ? (uint32_t)holder->label : 0;
    }
}

void reference_ask_index(const reference *model, const script *how, const int *visits, size_t count,
                         uint32_t *answers)
{
    static uint32_t sums[MOST_ENTITIES];
    static int steps[MOST_ENTITIES];
    uint32_t members[TEAMS] = {0}; /* from team -1 */
    memset(answers, 0, count * sizeof *answers);
    if (how->indexes == KINDS) {
        return;
    }
    memset(sums, 0, (size_t)model->count * sizeof *sums);
    for (const thing *it = model->things; it < model->things + model->count; it++) {
        for (int team = 0; team < TEAMS; team++) {
            members[team] += reference_holds(it, how->indexes, TEAM, team - 1);
        }
        if (how->indexed_field != TEAM) {
            add_to_targets(it, how, sums);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t label = model->things[visits[i]].label;
        answers[i] = how->indexed_field == TEAM ? members[team_asked_by(label) + 1] : sums[visits[i]];
        if (walks_from(how, label)) {
            answers[i] += (uint32_t)reference_walk(model, how->indexes, how->indexed_field, visits[i],
                                                   direction_from(label), steps);
        }
    }
}

/* What the host asks. `value` is a team or a thing, and `real_value` is the same as a world takes it. */
typedef struct question {
    kind kind;
    field field;
    int value;
    uint64_t real_value;
} question;

/* Between frames every living thing has been paired, so an entity's index finds its thing. */
static int by_entity_index[MOST_ENTITIES];

static void index_entities(const reference *model)
{
    for (int at = 1; at < model->count; at++) {
        if (model->things[at].alive) {
            by_entity_index[cvy_entity_index(model->things[at].id) % MOST_ENTITIES] = at;
        }
    }
}

static int find_entity(const reference *model, cvy_entity entity)
{
    const int at = by_entity_index[cvy_entity_index(entity) % MOST_ENTITIES];
    return at < model->count && model->things[at].alive && model->things[at].id == entity ? at : NOBODY;
}

/* The entities must be the things with a rank other than zero, each once, and lowest rank first. */
static void expect_ranked(program *self, side *other, cvy_entities found, const int ranks[MOST_ENTITIES],
                          const char *fault)
{
    static bool listed[MOST_ENTITIES];
    const reference *model = &self->now.model;
    int rank = 1;
    memset(listed, 0, (size_t)model->count);
    for (size_t i = 0; i < found.count; i++) {
        const int subject = find_entity(model, found.items[i]);
        expect(self, ranks[subject] >= rank && !listed[subject], fault);
        rank = ranks[subject];
        listed[subject] = true;
        fold(&other->seen_locally, found.items[i]);
    }
    for (int at = 1; at < model->count; at++) {
        expect(self, listed[at] || !ranks[at], fault);
    }
}

static void check_holders_and_filter(program *self, side *other, question asked)
{
    static int holds[MOST_ENTITIES];
    static cvy_entity matches[MOST_ENTITIES];
    const reference *model = &self->now.model;
    const cvy_type *type = &other->types[asked.kind];
    const cvy_field_value filter = {field_name(asked.field), asked.real_value};
    /* An index leaves out the null entity, but a filter matches it. */
    const bool is_indexed = asked.field == TEAM || asked.value != NOBODY;
    for (int at = 0; at < model->count; at++) {
        holds[at] = is_indexed && reference_holds(&model->things[at], asked.kind, asked.field, asked.value);
    }
    const cvy_entities holders =
        cvy_holders(cvy_get_index_type(other->world, type, filter.field), filter.value);
    expect(self, is_in_index_order(holders), "holders are out of order");
    expect_ranked(self, other, holders, holds, "holders differ");

    for (int at = 0; at < model->count; at++) {
        const thing *it = &model->things[at];
        holds[at] = shows(it, asked.kind) && reference_holds(it, asked.kind, asked.field, asked.value);
    }
    const cvy_query query =
        cvy_query_create(other->world, CVY_TERMS({type, CVY_ACCESS_WHERE, 0, (uintptr_t)&filter}));
    const size_t count = cvy_query_entities(other->world, query, matches, MOST_ENTITIES);
    expect(self, cvy_query_count(other->world, query) == count, "a filter's count differs from its entities");
    expect_ranked(self, other, (cvy_entities){matches, count}, holds, "a filter by value matches wrongly");
    cvy_query_destroy(other->world, query);
}

static void check_walk(program *self, side *other, question asked, enum cvy_direction direction)
{
    static int steps[MOST_ENTITIES];
    static cvy_entity met[MOST_ENTITIES];
    const cvy_field_index *index =
        cvy_get_index_type(other->world, &other->types[asked.kind], field_name(asked.field));
    const size_t count = cvy_walk(index, asked.real_value, direction, met, MOST_ENTITIES);
    reference_walk(&self->now.model, asked.kind, asked.field, asked.value, direction, steps);
    expect_ranked(self, other, (cvy_entities){met, count}, steps, "a walk differs");
}

/* Most often, a thing that something names. It may be dead, or NOBODY. */
static int choose_target(program *self, question asked)
{
    const reference *model = &self->now.model;
    int targets[MOST_RECORDS];
    int chosen = choose_thing(self);
    for (int tries = 0; tries < 4; tries++) {
        if (reference_targets(&model->things[chosen], asked.kind, asked.field, targets)) {
            return model->things[targets[0]].id ? targets[0] : chosen;
        }
        chosen = choose_thing(self);
    }
    return chosen;
}

void host_ask_index(program *self)
{
    question asked = {.kind = (kind)(RELATED + choose(&self->random, RECORD_KINDS))};
    asked.field = (field)choose(&self->random, last_field(asked.kind) + 1);
    asked.value = asked.field == TEAM ? team_of(choose(&self->random, 1000)) : choose_target(self, asked);
    asked.real_value = asked.field == TEAM ? (uint64_t)asked.value : self->now.model.things[asked.value].id;
    index_entities(&self->now.model);
    for (side *other = self->sides; other < self->sides + WORLDS; other++) {
        if (other->is_server) {
            continue;
        }
        check_holders_and_filter(self, other, asked);
        if (asked.field != TEAM) {
            check_walk(self, other, asked, CVY_TO_TARGETS);
            check_walk(self, other, asked, CVY_TO_HOLDERS);
        }
    }
}
