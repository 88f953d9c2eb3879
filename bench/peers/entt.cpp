/* EnTT's sides. They keep references to the storages, which spares the registry's search by type, except in
 * `get`, whose subject is that search. */
#include "peers.h"
#include "workload.h"

#include <entt/entity/registry.hpp>

namespace
{

struct Position : vector {
};
struct Velocity : vector {
};
struct Target {
    entt::entity entity;
};
struct Marked {
};

class Scene
{
  public:
    explicit Scene(const bench_load &load)
        : count(load.entities),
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
        auto &marked = registry.storage<Marked>();
        marked.insert(positions.data(), positions.data() + positions.size());
        tally += marked.size();
        marked.clear();
        tally += marked.size();
    }

    void spawn_shuffled()
    {
        spawn_each();
        uint32_t *order = bench_shuffle(count);
        for (size_t i = 0; i < count; i++)
            entities[i] = positions.data()[order[i]];
        bench_release(order);
    }

    void get_each()
    {
        uint64_t seen = 0;
        for (size_t i = 0; i < count; i++)
            seen += glance(registry.try_get<Position>(entities[i]));
        tally += seen;
    }

    void spawn_with_targets()
    {
        spawn_shuffled();
        for (size_t i = 0; i < count; i++)
            registry.emplace<Target>(positions.data()[i], entities[i]);
    }

    void churn_and_spawn_shuffled()
    {
        spawn_shuffled();
        destroy_each();
        spawn_shuffled();
    }

    void churn_and_spawn_with_targets()
    {
        spawn_shuffled();
        destroy_each();
        spawn_with_targets();
    }

    void look_up_targets()
    {
        uint64_t seen = 0;
        for (const Target &target : registry.storage<Target>())
            seen += glance(&positions.get(target.entity));
        tally += seen;
    }

    uint64_t checksum() const
    {
        uint64_t sum = tally;
        for (const Position &position : positions)
            sum += bench_hash(&position, sizeof position);
        for (const Velocity &velocity : velocities)
            sum += bench_hash(&velocity, sizeof velocity);
        return sum;
    }

    uint64_t sum_gets() const
    {
        uint64_t sum = checksum();
        for (size_t i = 0; i < count; i++)
            sum += hash_find(first_position(i), &positions.get(entities[i]));
        return sum;
    }

    uint64_t sum_lookups() const
    {
        uint64_t sum = checksum();
        for (const auto [entity, target] : registry.storage<Target>()->each())
            sum += hash_find(positions.get(entity), &positions.get(target.entity));
        return sum;
    }

  private:
    size_t count;
    entt::entity *entities;
    uint64_t tally = 0;
    entt::registry registry;
    entt::storage_for_t<Position> &positions = registry.storage<Position>();
    entt::storage_for_t<Velocity> &velocities = registry.storage<Velocity>();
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

template <uint64_t (Scene::*sum)() const> uint64_t checksum(void *state)
{
    return (static_cast<Scene *>(state)->*sum)();
}

void destroy(void *state)
{
    delete static_cast<Scene *>(state);
}

template <void (Scene::*fill)(), void (Scene::*run)(), uint64_t (Scene::*sum)() const = &Scene::checksum>
constexpr bench_side side(void (*prepare)(void *) = nullptr)
{
    return {"EnTT", create<fill>, prepare, call<run>, checksum<sum>, destroy, nullptr, nullptr};
}

} // namespace

const bench_side entt_spawn = side<&Scene::clear, &Scene::spawn_each>(call<&Scene::clear>);
const bench_side entt_spawn_bulk = side<&Scene::clear, &Scene::spawn_bulk>(call<&Scene::clear>);
const bench_side entt_destroy = side<&Scene::clear, &Scene::destroy_each>(call<&Scene::refill>);
const bench_side entt_tag_all = side<&Scene::spawn_each, &Scene::tag_all>();
const bench_side entt_get = side<&Scene::spawn_shuffled, &Scene::get_each, &Scene::sum_gets>();
const bench_side entt_get_churned =
    side<&Scene::churn_and_spawn_shuffled, &Scene::get_each, &Scene::sum_gets>();
const bench_side entt_lookup =
    side<&Scene::spawn_with_targets, &Scene::look_up_targets, &Scene::sum_lookups>();
const bench_side entt_lookup_churned =
    side<&Scene::churn_and_spawn_with_targets, &Scene::look_up_targets, &Scene::sum_lookups>();
