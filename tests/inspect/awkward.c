/* Writes every view of a world that is awkward to show, for tools.py and tests/page: hostile names, NaN
 * fields, a million entities, and one of each fault that the report should point out. It runs under the
 * environment's locale. Usage: awkward FOLDER NAME. Prints the locale's decimal point. */
#include "base/os.h"

#include <covey/covey.h>

#include <locale.h>
#include <math.h>
#include <stdio.h>

typedef float Mass;
typedef int32_t Score;
CVY_COMPONENT(Mass);
CVY_COMPONENT(Score);
CVY_TAG(Spark);

static void rest(cvy_batch *batch)
{
    (void)batch;
}

static void toil(cvy_batch *batch)
{
    (void)batch;
    for (uint64_t start = cvy_os_nanoseconds(); cvy_os_nanoseconds() - start < 2000000;) {
    }
}

static void shower(cvy_batch *batch)
{
    for (int i = 0; i < 1000; i++) {
        cvy_defer_destroy(batch->commands, cvy_defer_spawn(batch->commands, CVY_ZERO(Spark)));
    }
}

static void count_error(cvy_result code, const char *message, void *errors)
{
    (void)fprintf(stderr, "%s: %s\n", cvy_result_text(code), message);
    ++*(int *)errors;
}

static void add_hostile(cvy_world *world, const char *name)
{
    const cvy_field field = {.name = name, .kind = CVY_F32, .count = 3};
    const cvy_type type = {.descriptor_size = sizeof type,
                           .name = name,
                           .size = 12,
                           .alignment = 4,
                           .fields = &(cvy_fields){&field, 1}};
    cvy_entity prefab = cvy_spawn(world, CVY_ZERO(cvy_prefab));
    cvy_set_type(world, prefab, &type, (float[]){NAN, -INFINITY, 1.5F});
    cvy_set_name(world, prefab, name);

    char group_name[CVY_MAX_NAME];
    (void)snprintf(group_name, sizeof group_name, "group %s", name);
    cvy_group group = cvy_group_create(world, &(cvy_group_desc){.name = group_name, .fixed_dt = 0.5F});
    const cvy_terms terms = {&(cvy_term){.type = &type, .access = CVY_ACCESS_WRITE_RESOURCE}, 1};
    cvy_system_create(world, &(cvy_system_desc){.name = name, .group = group, .terms = &terms, .run = rest});
    cvy_system_create(world,
                      &(cvy_system_desc){.name = "plain", .group = group, .terms = &terms, .run = rest});
}

static void add_faults(cvy_world *world)
{
    cvy_spawn_many(world, 4, NULL, CVY_ZERO(Mass));
    cvy_spawn_many(world, 1000000, NULL, CVY_ZERO(Score));
    cvy_system_create(
        world,
        &(cvy_system_desc){.name = "coarse", .terms = CVY_TERMS(CVY_WRITE(Mass)), .each = toil, .grain = 4});
    cvy_system_create(world,
                      &(cvy_system_desc){.name = "tally",
                                         .each = toil,
                                         .grain = 4,
                                         .terms = CVY_TERMS(CVY_READ(Mass), CVY_WRITE_RESOURCE(Score))});
    cvy_system_create(
        world,
        &(cvy_system_desc){.name = "shower", .terms = CVY_TERMS(CVY_READ(Mass)), .each = shower, .grain = 1});
    cvy_system_create(world,
                      &(cvy_system_desc){.name = "draw", .exclusive = rest, .group = CVY_PRESENTATION});
}

static void write_view(cvy_world *world, cvy_result (*view)(cvy_world *, const cvy_output *),
                       const char *folder, const char *file)
{
    char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s", folder, file);
    view(world, CVY_FILE(path));
}

int main(int argc, char **argv)
{
    if (argc != 3 || !setlocale(LC_ALL, "")) {
        return 2;
    }
    int errors = 0;
    cvy_world *world = cvy_world_create(
        &(cvy_world_desc){.name = argv[2], .workers = 2, .on_error = count_error, .error_context = &errors});
    add_hostile(world, argv[2]);
    add_faults(world);
    write_view(world, cvy_view_report, argv[1], "untimed.html");
    cvy_profile_start(world, NULL);
    for (int i = 0; i < 5; i++) {
        cvy_world_step(world, 1);
    }
    write_view(world, cvy_view_schedule, argv[1], "schedule.txt");
    write_view(world, cvy_view_dot, argv[1], "schedule.dot");
    write_view(world, cvy_view_trace, argv[1], "trace.json");
    write_view(world, cvy_view_report, argv[1], "report.html");
    cvy_world_destroy(world);
    (void)puts(localeconv()->decimal_point);
    return errors != 0;
}
