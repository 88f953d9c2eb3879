// Queries, snapshots and command buffers. Each owns what it names, and releases that when it ends. They can
// be moved, and may outlive a cvy::world that owns its world.
#ifndef COVEY_CPP_OWNERS_HPP
#define COVEY_CPP_OWNERS_HPP

#include <covey/cpp/callbacks.hpp>

namespace cvy
{
namespace detail
{

template <class Handle, auto release> class owner
{
  public:
    owner() = default;
    owner(link from, Handle made) : link_(std::move(from)), handle_(made)
    {
    }
    owner(owner &&other) noexcept : link_(std::move(other.link_)), handle_(std::exchange(other.handle_, {}))
    {
    }
    owner &operator=(owner &&other) noexcept
    {
        owner old(std::move(other));
        std::swap(link_, old.link_);
        std::swap(handle_, old.handle_);
        return *this;
    }
    ~owner()
    {
        if (c()) {
            release(link_.world(), handle_);
        }
    }

    // The handle for the C API; null once the world is gone.
    Handle c() const
    {
        return link_.world() ? handle_ : Handle{};
    }
    explicit operator bool() const
    {
        return c() != Handle{};
    }

  protected:
    link link_;

  private:
    Handle handle_{};
};

inline void release_commands(cvy_world *, cvy_commands *buffer)
{
    cvy_commands_destroy(buffer);
}

} // namespace detail

// Host. A query that is kept, which spares each use the matching of tables.
class query : public detail::owner<cvy_query, cvy_query_destroy>
{
  public:
    using owner::owner;

    size_t count() const
    {
        return cvy_query_count(link_.world(), c());
    }

    // Calls back in order, on this thread, with components that the query reads or writes. An exception stops
    // the loop. Commands apply at the next sync point.
    template <class Callback> cvy_result each(Callback &&callback) const
    {
        using loop = detail::host_loop<std::remove_reference_t<Callback>, false>;
        loop::form::assert_sound();
        constexpr bool is_plain = !(loop::form::roles & (detail::reaches | detail::exclusive));
        static_assert(is_plain,
                      "covey: each takes only components, entities and the batch; capture the world "
                      "for the rest");
        static_assert(!(loop::form::roles & detail::matches),
                      "covey: give filters to world.query, tags too, and not to the callback of its each");
        if constexpr (loop::form::is_sound && is_plain) {
            return run<loop>(callback);
        } else {
            return CVY_ERROR_ARGUMENT;
        }
    }

    // These change every match at once, table by table.
    template <class T> cvy_result add() const
    {
        static_assert(std::is_default_constructible_v<T>, "covey: add needs a default constructor; use set");
        const cvy_result result = link_.admit<T>();
        return detail::checked(link_.world(),
                               result ? result : cvy_add_all_type(link_.world(), c(), type_of<T>()));
    }
    template <class T> cvy_result remove() const
    {
        return detail::checked(link_.world(), cvy_remove_all_type(link_.world(), c(), type_of<T>()));
    }
    cvy_result destroy_entities() const
    {
        return detail::checked(link_.world(), cvy_destroy_all(link_.world(), c()));
    }

  private:
    friend class world;

    template <class Loop, class Callback> cvy_result run(Callback &callback) const
    {
        Loop loop{callback, {}};
        return detail::call_world(link_.world(), loop.thrown,
                                  [&] { return cvy_query_each(link_.world(), c(), Loop::each, &loop); });
    }
};

// Host, between steps. A state to which the world can go back: see state.h.
class snapshot : public detail::owner<cvy_snapshot *, cvy_snapshot_destroy>
{
  public:
    using owner::owner;

    cvy_result take()
    {
        return detail::call_world(link_.world(), [this] { return cvy_snapshot_take(link_.world(), c()); });
    }
    cvy_result restore() const
    {
        return detail::call_world(link_.world(), [this] { return cvy_snapshot_restore(link_.world(), c()); });
    }
};

// A buffer of commands that any one thread may fill, during a step too.
class commands : public detail::owner<cvy_commands *, detail::release_commands>
{
  public:
    using owner::owner;

    // Recorder. Gives the calls that record: `buffer.record().spawn(...)`.
    recorder record() const
    {
        return recorder(c());
    }

    // Host. Queues the commands for the next sync point, and leaves the buffer empty.
    cvy_result submit() const
    {
        return detail::checked(link_.world(), cvy_commands_submit(link_.world(), c()));
    }
};

} // namespace cvy

#endif
