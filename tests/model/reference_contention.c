/* Sums and claims on the reference. */
#include "model/reference.h"

#include <string.h>

void reference_add_sums(reference *model, kind what, const uint32_t sums[MOST_ENTITIES])
{
    for (int at = 1; at < model->count; at++) {
        thing *it = &model->things[at];
        if (it->has[what] && sums[at]) {
            it->value[what] += sums[at];
            it->written[what] = ++model->clock;
        }
    }
}

/* Counts the bids of a thing's key and role, and those of them that go before it. */
static bid count_rivals(const reference *model, const int *bidders, size_t count, size_t place)
{
    const thing *it = &model->things[bidders[place]];
    bid outcome = {.role = it->bid.role, .priority = it->bid.priority};
    for (size_t i = 0; outcome.role != CVY_ABSTAINS && i < count; i++) {
        const thing *other = &model->things[bidders[i]];
        if (other->value[BID] == it->value[BID] && other->bid.role == outcome.role) {
            outcome.rivals++;
            const bool goes_first = other->bid.priority < outcome.priority ||
                                    (other->bid.priority == outcome.priority && i < place);
            outcome.rank = (uint16_t)(outcome.rank + goes_first);
        }
    }
    return outcome;
}

void reference_rank(reference *model, const int *bidders, size_t count)
{
    static bid outcomes[MOST_ENTITIES];
    thing *things = model->things;
    for (int at = 1; at < model->count; at++) {
        outcomes[at] = (bid){.role = things[at].bid.role, .priority = things[at].bid.priority};
    }
    for (size_t i = 0; i < count; i++) {
        bid *outcome = &outcomes[bidders[i]];
        *outcome = count_rivals(model, bidders, count, i);
        for (const int *other = bidders; outcome->rivals && other < bidders + i; other++) {
            bid *earlier = &outcomes[*other];
            if (earlier->rivals && earlier->role != outcome->role && earlier->rank == outcome->rank &&
                things[*other].value[BID] == things[bidders[i]].value[BID]) {
                earlier->partner = (uint16_t)bidders[i];
                outcome->partner = (uint16_t)*other;
            }
        }
    }
    for (int at = 1; at < model->count; at++) {
        if (memcmp(&things[at].bid, &outcomes[at], sizeof(bid)) != 0) {
            things[at].bid = outcomes[at];
            things[at].written[BID] = ++model->clock;
        }
    }
}
