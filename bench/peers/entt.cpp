/* EnTT's sides in a fresh world. They keep references to the storages, which spares the registry's search by
 * type. */
#include "living/switches.h"
#include "peers.h"
#include "workload.h"

#include <entt/entity/registry.hpp>

namespace
{

struct Position : vector {
};
struct Velocity : vector {
};
struct Marked {
};

class Scene
{
  public:
    explicit Scene(const bench_load &wanted)
        : load(wanted), count(load.entities),
          entities(static_cast<entt::entity *>(bench_array(count, sizeof(entt::entity))))
    {
    }
    Scene(const Scene &) = delete;
    Scene &operator=(const Scene &) = delete;
    ~Scene()
    {
        bench_release(entities);
    }

    void clear()
    {
        registry.clear();
    }

    void spawn_each()
    {
        for (size_t i = 0; i < count; i++) {
            const entt::entity entity = entities[i] = registry.create();
            positions.emplace(entity, Position{first_position(i)});
            velocities.emplace(entity, Velocity{first_velocity(i)});
        }
    }

    void spawn_bulk()
    {
        registry.create(entities, entities + count);
        positions.insert(entities, entities + count, Position{first_position(1)});
        velocities.insert(entities, entities + count, Velocity{first_velocity(1)});
    }

    void refill()
    {
        spawn_each();
        tally += positions.size();
    }

    void destroy_each()
    {
        for (size_t i = 0; i < count; i++)
            registry.destroy(entities[i]);
    }

    void tag_all()
    {
        marked.insert(positions.data(), positions.data() + positions.size());
        tally += marked.size();
        marked.clear();
        tally += marked.size();
    }

    void add_each()
    {
        for (size_t i = 0; i < count; i++)
            healths.emplace(entities[i]);
    }

    void remove_each()
    {
        tally += healths.size();
        for (size_t i = 0; i < count; i++)
            healths.remove(entities[i]);
        tally += healths.size();
    }

    void add_remove_each()
    {
        add_each();
        remove_each();
    }

    void spawn_half_marked()
    {
        spawn_each();
        uint64_t stream = load.seed;
        for (size_t i = 0; i < count; i++)
            if (!switched_off(&load, i, &stream))
                marked.emplace(entities[i]);
    }

    /* An owning group would move the rows that are on together, as a plain tag does in Covey. A switch moves
     * nothing. */
    void move_marked()
    {
        entt::basic_view{marked, positions, velocities}.each(
            [](Position &position, const Velocity &velocity) {
                add_scaled(&position, &velocity, BENCH_DT, 1);
            });
    }

    uint64_t checksum() const
    {
        uint64_t sum = tally + healths.size();
        for (const Position &position : positions)
            sum += bench_hash(&position, sizeof position);
        for (const Velocity &velocity : velocities)
            sum += bench_hash(&velocity, sizeof velocity);
        return sum;
    }

  private:
    bench_load load;
    size_t count;
    entt::entity *entities;
    uint64_t tally = 0;
    entt::registry registry;
    entt::storage_for_t<Position> &positions = registry.storage<Position>();
    entt::storage_for_t<Velocity> &velocities = registry.storage<Velocity>();
    /* These stand apart from the registry, which would visit them for each entity that it destroys. */
    entt::storage<Health> healths;
    entt::storage<Marked> marked;
};

template <void (Scene::*method)()> void call(void *state)
{
    (static_cast<Scene *>(state)->*method)();
}

template <void (Scene::*fill)()> void *create(const bench_load *load)
{
    auto *scene = new Scene(*load);
    (scene->*fill)();
    return scene;
}

uint64_t checksum(void *state)
{
    return static_cast<Scene *>(state)->checksum();
}

void destroy(void *state)
{
    delete static_cast<Scene *>(state);
}

template <void (Scene::*fill)(), void (Scene::*run)()>
constexpr bench_side side(void (*prepare)(void *) = nullptr)
{
    return {"EnTT", create<fill>, prepare, call<run>, checksum, destroy, nullptr, nullptr};
}

} // namespace

const bench_side entt_spawn = side<&Scene::clear, &Scene::spawn_each>(call<&Scene::clear>);
const bench_side entt_spawn_bulk = side<&Scene::clear, &Scene::spawn_bulk>(call<&Scene::clear>);
const bench_side entt_destroy = side<&Scene::clear, &Scene::destroy_each>(call<&Scene::refill>);
const bench_side entt_tag_all = side<&Scene::spawn_each, &Scene::tag_all>();
const bench_side entt_add_remove = side<&Scene::spawn_each, &Scene::add_remove_each>();
const bench_side entt_add = side<&Scene::spawn_each, &Scene::add_each>(call<&Scene::remove_each>);
const bench_side entt_switches = side<&Scene::spawn_half_marked, &Scene::move_marked>();
