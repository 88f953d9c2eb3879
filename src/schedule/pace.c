/* Decides how often a group that loops runs in one tick of its parent, and what time its systems are told. */
#include "schedule/pace.h"

static CVY_NOINLINE void drop_steps(cvy_schedule *schedule, cvy_group_record *group, double steps)
{
    if (group->dropped == 0) {
        cvy_report(&schedule->context->failures.reporter, CVY_WARNING,
                   "group \"%s\" dropped %g seconds, as more than its max_steps of %d were due. This is said "
                   "once; cvy_inspect_systems gives the total",
                   group->item.name, steps * group->fixed_dt, group->max_steps);
    }
    group->dropped += steps * group->fixed_dt;
}

/* True if the time is what a program gets from 1.0f / n. */
static bool is_one_over_whole(float seconds)
{
    return seconds > 0x1p-24F && seconds <= 1 && seconds == 1 / (float)(int32_t)(1 / seconds + 0.5F);
}

/* False if the time has more digits than a float, so that it cannot have been rounded to one. */
static bool is_float(double seconds)
{
    return seconds == (float)seconds;
}

static void count_fixed_steps(cvy_schedule *schedule, cvy_group_record *group)
{
    const double dt = schedule->moment.dt;
    const double steps = CVY_MIN((group->leftover + dt) / group->fixed_dt, DBL_MAX);
    /* Thirty frames of 1.0f / 30 should make sixty steps of 1.0f / 60, and one second a thousand of 0.001f,
     * however each was rounded. The two roundings can move the quotient by FLT_EPSILON of itself. Between two
     * whole rates that error adds up, for at most the second after which frames and steps meet again. Other
     * times get no such allowance, since it would move steps in the replays of released programs. */
    const bool has_rates = is_one_over_whole((float)dt) && is_one_over_whole((float)group->fixed_dt);
    const double rounded_steps = has_rates ? 1.0 / group->fixed_dt : steps;
    const double epsilon = is_float(dt) || is_float(group->fixed_dt) ? FLT_EPSILON : DBL_EPSILON;
    const double tolerance = CVY_MIN(CVY_MAX(1e-5, rounded_steps * epsilon), 0.25);
    double whole = steps < 0x1p52 ? (double)(int64_t)(steps + tolerance) : steps;
    group->leftover = CVY_MAX(steps - whole, 0) * group->fixed_dt;
    group->steps_left = (int)CVY_MIN(whole, (double)group->max_steps);
    if (whole > group->max_steps) {
        drop_steps(schedule, group, whole - group->max_steps);
    }
}

void cvy_loop_begin(cvy_schedule *schedule, cvy_group_record *group)
{
    group->outer_moment = schedule->moment;
    group->steps_left = 1;
    for (const cvy_emitter *emitter = group->emptied; emitter; emitter = emitter->next_emptied) {
        cvy_emitter_empty(schedule->store, emitter);
    }
    if (!group->item.active || group == schedule->step.forced) {
        return;
    }
    if (group->every) {
        group->steps_left = schedule->moment.tick % group->every == 0;
    } else {
        count_fixed_steps(schedule, group);
    }
}

size_t cvy_loop_next(cvy_schedule *schedule, cvy_group_record *group, size_t begin, size_t end)
{
    schedule->moment = group->outer_moment;
    /* A command that enables the group within a skipped step takes effect only here, so that the group never
     * runs the rest of a step that it did not count. */
    if (group->item.sits_out) {
        group->item.sits_out = false;
        if (group->item.enabled && group->item.parent->active) {
            cvy_schedule_enable(&group->item, true);
        }
    }
    if (!group->steps_left--) {
        return end + 1;
    }
    group->item.sits_out = !group->item.active;
    cvy_moment *moment = &schedule->moment;
    const bool is_forced = group == schedule->step.forced;
    if (!group->every) {
        moment->dt = is_forced ? moment->dt : group->fixed_dt;
        moment->tick = group->tick;
        group->tick += group->item.active;
    } else if (!is_forced) {
        moment->dt = CVY_MIN(moment->dt * (double)group->every, FLT_MAX);
        moment->tick /= group->every;
    }
    return begin + 1;
}
