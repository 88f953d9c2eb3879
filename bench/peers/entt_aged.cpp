/* The aged world in EnTT. Each type has a storage to itself, so the components that no case touches could not
 * affect a figure, and they are left out. */
#include "living/flips.h"
#include "peers.h"

#include <entt/entity/registry.hpp>

#include <cstring>
#include <memory>
#include <vector>

namespace
{

#define DECLARE(T, count)                                                                                    \
    struct T : words##count {                                                                                \
    };
AGED_EACH_DESCRIBED(DECLARE)

struct Target {
    entt::entity entity;
};
struct Marked {
};
struct Inbox {
    std::vector<uint32_t> items;
};
struct FreeLabel {
    void operator()(uint32_t *words) const
    {
        free(words);
    }
};
struct Label {
    std::unique_ptr<uint32_t, FreeLabel> words;
};

entt::entity entity_of(uint64_t handle)
{
    return static_cast<entt::entity>(handle);
}

class Scene : aged
{
  public:
    Scene(const bench_load &wanted, size_t common) : aged(), changes(wanted.entities)
    {
        static const aged_store calls = {spawn, destroy, read, nullptr};
        aged_draw(this, &wanted, &calls, common);
        aged_populate(this);
        for (size_t slot = 0; slot < load.entities; slot++)
            entities.push_back(entity_of(handles[slot]));
    }
    Scene(const Scene &) = delete;
    Scene &operator=(const Scene &) = delete;
    ~Scene()
    {
        aged_release(this);
    }

    void draw_round_of_flips()
    {
        has.resize(load.entities);
        draw_flips(this, changes.data(), has.data());
    }

    void flip_each()
    {
        for (const change &flip : changes) {
            if (flip.value)
                marked.emplace(entity_of(flip.handle));
            else
                marked.erase(entity_of(flip.handle));
        }
    }

    uint64_t sum_marked() const
    {
        uint64_t sum = 0;
        for (size_t slot = 0; slot < entities.size(); slot++)
            sum += aged_weigh(slot, marked.contains(entities[slot]));
        return sum;
    }

    void get_each()
    {
        uint64_t seen = 0;
        for (size_t slot = 0; slot < entities.size(); slot++)
            seen += aged_weigh(slot, aged_scalar(of_Position.get(entities[slot]).x));
        tally += seen;
    }

    void add_targets()
    {
        for (const entt::entity entity : entities)
            targets.emplace(entity, entities[draw_below(&stream, entities.size())]);
    }

    void look_up_targets()
    {
        uint64_t seen = 0;
        for (const Target &target : targets)
            seen += aged_scalar(of_Position.get(target.entity).x);
        tally += seen;
    }

    /* These three use the storages that were found beforehand if `cached`, and otherwise the registry. */

    template <bool cached> void get_many()
    {
        uint64_t seen = 0;
        for (size_t slot = 0; slot < entities.size(); slot++) {
            const entt::entity entity = entities[slot];
            uint64_t sum = 0;
#define GET(T, count) sum += aged_scalar((cached ? of_##T.get(entity) : registry.get<T>(entity)).x);
            AGED_EACH_DESCRIBED(GET)
            seen += aged_weigh(slot, sum);
        }
        tally += seen;
    }

    template <bool cached> void has_many()
    {
        uint64_t seen = 0;
        for (size_t slot = 0; slot < entities.size(); slot++) {
            const entt::entity entity = entities[slot];
            uint64_t bits = 0;
#define HAS(T, count) bits = 2 * bits + (cached ? of_##T.contains(entity) : registry.all_of<T>(entity));
            AGED_EACH_DESCRIBED(HAS)
            seen += aged_weigh(slot, bits);
        }
        tally += seen;
    }

    template <bool cached> void set_many()
    {
        uint32_t first = draw_word(&stream);
        for (const entt::entity entity : entities) {
            uint32_t next = first++;
#define SET(T, count) assign(cached ? of_##T.get(entity) : registry.get<T>(entity), next++);
            AGED_EACH_DESCRIBED(SET)
        }
    }

    /* In the order in which the entities were spawned. */
    void add_owners()
    {
        for (size_t i = 0; i < of_Position.size(); i++) {
            inboxes.emplace(of_Position.data()[i]);
            labels.emplace(of_Position.data()[i]);
        }
    }

    void draw_changes()
    {
        collect();
        for (change &next : changes)
            next = draw_change(this);
    }

    void append_each()
    {
        for (const change &next : changes)
            inboxes.get(entity_of(next.handle)).items.push_back(static_cast<uint32_t>(next.value));
    }

    void label_each()
    {
        for (const change &next : changes)
            labels.get(entity_of(next.handle)).words.reset(make_label(static_cast<uint32_t>(next.value)));
    }

    uint64_t checksum()
    {
        if (!inboxes.empty())
            collect();
        return aged_checksum(this, AGED_DESCRIBED);
    }

  private:
    template <class T> static void assign(T &value, uint32_t x)
    {
        value = T{};
        value.x = x;
    }

    template <class Storage> static void emplace(Storage &storage, entt::entity entity, const uint32_t *words)
    {
        auto &value = storage.emplace(entity);
        std::memcpy(static_cast<void *>(&value), words, sizeof value);
    }

#define NUMBER(T, count) number_of_##T,
    enum {
        AGED_EACH_DESCRIBED(NUMBER)
    };

    static uint64_t spawn(aged *base, size_t archetype, const uint32_t *values)
    {
        Scene &self = *static_cast<Scene *>(base);
        const aged_archetype &layout = self.archetypes[archetype];
        const entt::entity entity = self.registry.create();
        for (size_t i = 0; i < layout.width; i++) {
            const size_t component = layout.components[i];
#define EMPLACE(T, count)                                                                                    \
    if (component == number_of_##T)                                                                          \
        emplace(self.of_##T, entity, &values[component]);
            AGED_EACH_DESCRIBED(EMPLACE)
        }
        return entt::to_integral(entity);
    }

    static void destroy(aged *base, uint64_t handle)
    {
        static_cast<Scene *>(base)->registry.destroy(entity_of(handle));
    }

    static const void *read(aged *base, uint64_t handle, size_t component)
    {
        const Scene &self = *static_cast<Scene *>(base);
#define READ(T, count)                                                                                       \
    if (component == number_of_##T)                                                                          \
        return &self.of_##T.get(entity_of(handle));
        AGED_EACH_DESCRIBED(READ)
        return nullptr;
    }

    /* Tallies what the last round left in the vectors and labels, and empties the vectors. */
    void collect()
    {
        for (size_t slot = 0; slot < entities.size(); slot++) {
            std::vector<uint32_t> &items = inboxes.get(entities[slot]).items;
            tally += sum_owned(slot, items.data(), items.size(), labels.get(entities[slot]).words.get());
            items.clear();
        }
    }

    std::vector<entt::entity> entities; /* by slot */
    std::vector<change> changes;
    std::vector<uint8_t> has; /* by slot: the tag, once a round's flips are made */
    entt::registry registry;
#define STORAGE(T, count) entt::storage_for_t<T> &of_##T = registry.storage<T>();
    AGED_EACH_DESCRIBED(STORAGE)
    entt::storage_for_t<Target> &targets = registry.storage<Target>();
    entt::storage_for_t<Marked> &marked = registry.storage<Marked>();
    entt::storage_for_t<Inbox> &inboxes = registry.storage<Inbox>();
    entt::storage_for_t<Label> &labels = registry.storage<Label>();
};

template <void (Scene::*method)()> void call(void *state)
{
    (static_cast<Scene *>(state)->*method)();
}

/* The variant is the number of components that every entity has. */
void *create_many(const bench_load *load)
{
    return new Scene(*load, static_cast<size_t>(load->variant));
}

void *create_placed(const bench_load *load)
{
    return new Scene(*load, 1);
}

template <void (Scene::*add)()> void *create_placed_with(const bench_load *load)
{
    void *scene = create_placed(load);
    call<add>(scene);
    return scene;
}

uint64_t checksum(void *state)
{
    return static_cast<Scene *>(state)->checksum();
}

uint64_t sum_marked(void *state)
{
    return static_cast<Scene *>(state)->sum_marked();
}

void destroy(void *state)
{
    delete static_cast<Scene *>(state);
}

template <void (Scene::*run)()>
constexpr bench_side side(const char *name, void *(*create)(const bench_load *),
                          void (*prepare)(void *) = nullptr)
{
    return {name, create, prepare, call<run>, checksum, destroy, nullptr, nullptr};
}

} // namespace

const bench_side entt_get = side<&Scene::get_each>("EnTT", create_placed);
const bench_side entt_lookup = side<&Scene::look_up_targets>("EnTT", create_placed_with<&Scene::add_targets>);
const bench_side entt_get_many = side<&Scene::get_many<true>>("EnTT", create_many);
const bench_side entt_has = side<&Scene::has_many<true>>("EnTT", create_many);
const bench_side entt_set = side<&Scene::set_many<true>>("EnTT", create_many);
const bench_side entt_registry_get_many = side<&Scene::get_many<false>>("EnTT registry", create_many);
const bench_side entt_registry_has = side<&Scene::has_many<false>>("EnTT registry", create_many);
const bench_side entt_registry_set = side<&Scene::set_many<false>>("EnTT registry", create_many);
const bench_side entt_append =
    side<&Scene::append_each>("EnTT", create_placed_with<&Scene::add_owners>, call<&Scene::draw_changes>);
const bench_side entt_hook =
    side<&Scene::label_each>("EnTT", create_placed_with<&Scene::add_owners>, call<&Scene::draw_changes>);
const bench_side entt_flip = {
    "EnTT",  create_placed, call<&Scene::draw_round_of_flips>, call<&Scene::flip_each>, sum_marked, destroy,
    nullptr, nullptr};
