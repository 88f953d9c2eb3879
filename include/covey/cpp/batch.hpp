// Recording commands, and the batch that a callback is given. Nothing here throws an error of its own: a call
// that fails returns its code or a null entity, and in a system it also fails the step.
#ifndef COVEY_CPP_BATCH_HPP
#define COVEY_CPP_BATCH_HPP

#include <covey/cpp/types.hpp>

namespace cvy
{

// Recorder. Each call does at the next sync point what its namesake in cvy::world does at once.
class recorder
{
  public:
    explicit recorder(cvy_commands *commands) : commands_(commands)
    {
    }

    // These three return a pending entity: see commands.h.
    template <class... Values> entity spawn(Values &&...values) const
    {
        const auto call = [this](const cvy_value *list, size_t count) {
            return cvy_defer_spawn_values(commands_, list, count);
        };
        return entity(detail::give(call, std::forward<Values>(values)...));
    }
    template <class... Values> entity spawn_child(entity parent, Values &&...values) const
    {
        const auto call = [this, parent](const cvy_value *list, size_t count) {
            return cvy_defer_child_(commands_, parent.c(), 0, list, count);
        };
        return entity(detail::give(call, std::forward<Values>(values)...));
    }
    entity instantiate(entity original) const
    {
        cvy_entity copy = 0;
        cvy_defer_instantiate(commands_, original.c(), 1, &copy);
        return entity(copy);
    }

    cvy_result destroy(entity target) const
    {
        return cvy_defer_destroy(commands_, target.c());
    }
    template <class T> cvy_result set(entity target, T &&value) const
    {
        const auto call = [this, target](const cvy_value *list, size_t) {
            return cvy_defer_set_type(commands_, target.c(), list->type, list->data);
        };
        return detail::give(call, std::forward<T>(value));
    }
    template <class T> cvy_result add(entity target) const
    {
        static_assert(std::is_default_constructible_v<T>, "covey: add needs a default constructor; use set");
        return cvy_defer_add_type(commands_, target.c(), type_of<T>());
    }
    template <class T> cvy_result remove(entity target) const
    {
        return cvy_defer_remove_type(commands_, target.c(), type_of<T>());
    }
    template <class T> cvy_result enable(entity target, bool on) const
    {
        return cvy_defer_enable_type(commands_, target.c(), type_of<T>(), on);
    }
    cvy_result set_parent(entity child, entity parent) const
    {
        return cvy_defer_set_parent(commands_, child.c(), parent.c());
    }
    template <class T> cvy_result set_resource(T &&value) const
    {
        const auto call = [this](const cvy_value *list, size_t) {
            return cvy_defer_set_resource_type(commands_, list->type, list->data);
        };
        return detail::give(call, std::forward<T>(value));
    }
    template <class T> cvy_result remove_resource() const
    {
        return cvy_defer_remove_resource_type(commands_, type_of<T>());
    }

  protected:
    cvy_commands *commands_;
};

// System. Valid until the callback returns. The members of cvy_batch have the meanings.
class batch : public recorder
{
  public:
    explicit batch(cvy_batch *raw) : recorder(raw->commands), batch_(raw), dt_(raw->dt)
    {
    }
    batch(const batch &) = delete;
    batch &operator=(const batch &) = delete;

    // The batch for the C API.
    cvy_batch *c() const
    {
        return batch_;
    }
    float dt() const
    {
        return dt_;
    }
    uint64_t frame() const
    {
        return batch_->frame;
    }
    uint64_t tick() const
    {
        return batch_->tick;
    }

    // An entity's stream for this tick. Give each use a seed of its own.
    cvy_random random(uint64_t seed, entity owner) const
    {
        return cvy_random_stream(seed, batch_->tick, owner.c());
    }
    bool alive(entity target) const
    {
        return cvy_alive(batch_->world, target.c());
    }
    template <class T> bool has(entity target) const
    {
        return cvy_has_(batch_->world, target.c(), type_of<T>());
    }

    // Fails the step without an exception. The callback goes on.
    cvy_result fail(const char *message) const
    {
        return cvy_world_fail(batch_->world, message);
    }

  private:
    cvy_batch *batch_;
    float dt_; // a copy, which the compiler knows that no write to a column changes
};

} // namespace cvy

#endif
