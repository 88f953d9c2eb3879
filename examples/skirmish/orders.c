/* Carries out the players' orders. */
#include "grid.h"
#include "simulation.h"

#define BARRAGE_RADIUS 3.0f

enum {
    BARRAGE_DAMAGE = 120
};

/* An order may arrive after its squad has gone. */
static void march(cvy_batch *batch, const Order *order)
{
    const Squad *squad = cvy_lookup(batch, order->squad, Squad);
    if (squad && squad->faction == order->faction) {
        cvy_defer_set_field(batch->commands, order->squad, Squad, goal, order->place);
    }
}

/* Copies the faction's squad, whose units stand around the origin, and moves each copy into place. The copies
 * follow each other as the originals do. */
static void recruit(cvy_batch *batch, const Order *order)
{
    const cvy_entity prefab = cvy_read_resource(batch, Battle)->squad_prefabs[order->faction];
    cvy_entity units[MOST_SQUAD_UNITS], copies[MOST_SQUAD_UNITS];
    size_t count = 0;
    for (cvy_entity unit = cvy_get_links(batch->world, prefab).first_child; unit && count < MOST_SQUAD_UNITS;
         unit = cvy_get_links(batch->world, unit).next_sibling) {
        units[count++] = unit;
    }

    const cvy_entity squad = cvy_defer_spawn_with(
        batch->commands,
        &(cvy_spawn_desc){.prefab = prefab, .parts = units, .part_count = count, .copies = copies});
    if (!squad) {
        return;
    }
    cvy_defer_set_field(batch->commands, squad, Squad, goal, order->place);
    for (size_t i = 0; i < count; i++) {
        const Position *offset = cvy_lookup(batch, units[i], Position);
        const Position place = offset ? plus(order->place, *offset) : order->place;
        cvy_defer_set_from(batch->commands, copies[i], Position, &place);
    }
}

static void barrage(cvy_batch *batch, const Order *order)
{
    const Grid grid = grid_read(batch);
    Search search = grid_search(&grid, enemy_of(order->faction), order->place, BARRAGE_RADIUS);
    for (const Sighting *victim; (victim = grid_next(&search));) {
        cvy_collect_by_key(batch, Wound, victim->unit, {.damage = BARRAGE_DAMAGE});
    }
    cvy_defer_spawn(batch->commands, CVY_COPY(Position, &order->place),
                    CVY_VALUE(Crater, {.radius = BARRAGE_RADIUS}), CVY_ZERO(cvy_id));
    make_sound(batch, SOUND_BARRAGE, order->place, 0);
}

static void obey(cvy_batch *batch)
{
    size_t count = 0;
    const Order *orders = cvy_receive(batch, Order, &count);
    for (size_t i = 0; i < count; i++) {
        switch ((OrderKind)orders[i].kind) {
        case ORDER_MARCH:
            march(batch, &orders[i]);
            break;
        case ORDER_RECRUIT:
            recruit(batch, &orders[i]);
            break;
        case ORDER_BARRAGE:
            barrage(batch, &orders[i]);
            break;
        }
    }
}

void orders_create_systems(cvy_world *world)
{
    cvy_system_create(
        world, &(cvy_system_desc){
                   .name = "obey",
                   .run = obey,
                   .terms = CVY_TERMS(CVY_RECEIVE(Order), CVY_LOOKUP(Squad), CVY_LOOKUP(Position), GRID_TERMS,
                                      CVY_COLLECT_BY_KEY(Wound, CVY_APPEND), CVY_SEND(Sound)),
               });
}
