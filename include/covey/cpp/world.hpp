// The world. Each call does what its namesake in the C API does, and may be made by the same callers.
//
// A call that fails throws cvy::error. Where exceptions are off, it returns its code, or a null handle.
#ifndef COVEY_CPP_WORLD_HPP
#define COVEY_CPP_WORLD_HPP

#include <covey/cpp/owners.hpp>

namespace cvy
{

class world
{
  public:
    // Zero workers means one for each CPU.
    explicit world(int workers = 0) : world(desc_with(workers))
    {
    }
    explicit world(const cvy_world_desc &desc) : link_(new detail::world_state(nullptr)), owns_(true)
    {
        world_ = link_.state()->world = cvy_world_create(&desc);
        if (!world_) {
            const bool has_workers = desc.workers >= 0 && desc.workers <= CVY_MAX_WORKERS;
            detail::raise(has_workers ? CVY_ERROR_MEMORY : CVY_ERROR_ARGUMENT,
                          has_workers ? "the world could not be made; its error callback has been told why"
                                      : "a world's number of workers is from 0 to CVY_MAX_WORKERS");
        }
    }

    // Wraps a world that other code owns. Systems outlast the wrapper. Queries, snapshots and command buffers
    // must end before the world does.
    static world borrow(cvy_world *raw)
    {
        return world(detail::link(new detail::world_state(raw)));
    }

    world(world &&other) noexcept
        : link_(std::move(other.link_)), world_(std::exchange(other.world_, nullptr)),
          owns_(std::exchange(other.owns_, false))
    {
    }
    world &operator=(world &&other) noexcept
    {
        world old(std::move(other));
        std::swap(link_, old.link_);
        std::swap(world_, old.world_);
        std::swap(owns_, old.owns_);
        return *this;
    }
    ~world()
    {
        if (owns_ && world_) {
            // A started step may be using a query that a system has captured.
            cvy_world_wait(world_);
            link_.state()->world = nullptr;
            cvy_world_destroy(world_);
        }
    }

    // The world for the C API.
    cvy_world *c() const
    {
        return world_;
    }
    explicit operator bool() const
    {
        return world_ != nullptr;
    }

    // Entities. An argument is copied, or moved if it is an rvalue.

    template <class... Values> entity spawn(Values &&...values)
    {
        const auto call = [this](const cvy_value *list, size_t count) {
            return link_.admit<Values...>() ? 0 : cvy_spawn_values(world_, list, count);
        };
        return made<entity>(detail::give(call, std::forward<Values>(values)...));
    }
    template <class... Values> entity spawn_child(entity parent, Values &&...values)
    {
        const auto call = [this, parent](const cvy_value *list, size_t count) {
            return link_.admit<Values...>() ? 0 : cvy_child_(world_, parent.c(), 0, list, count);
        };
        return made<entity>(detail::give(call, std::forward<Values>(values)...));
    }

    // Each entity gets a copy of every value, and its own item of every cvy::span.
    template <class... Values> cvy_result spawn_many(size_t count, const Values &...values)
    {
        if (!(has_items(values, count) && ...)) {
            return checked(cvy_world_fail(world_, "spawn_many was given a span whose size is not the count"));
        }
        const auto call = [this, count](const cvy_value *list, size_t listed) {
            const cvy_result result = link_.admit<Values...>();
            return result ? result : cvy_spawn_many_values(world_, count, nullptr, list, listed);
        };
        return detail::call_world(world_,
                                  [&] { return detail::give_held(call, detail::given<Values>(values)...); });
    }

    entity instantiate(entity original)
    {
        cvy_entity copy = 0;
        detail::call_world(world_, [&] { return cvy_instantiate(world_, original.c(), 1, &copy); });
        return entity(copy);
    }
    cvy_result destroy(entity target)
    {
        return checked(cvy_destroy(world_, target.c()));
    }
    bool alive(entity target) const
    {
        return cvy_alive(world_, target.c());
    }
    cvy_result set_parent(entity child, entity parent)
    {
        return checked(cvy_set_parent(world_, child.c(), parent.c()));
    }
    entity parent_of(entity child) const
    {
        return entity(cvy_get_links(world_, child.c()).parent);
    }

    // Components. A pointer is null if the component is absent, and lasts until the next structural change or
    // step.

    template <class T> bool has(entity target) const
    {
        return cvy_has_(world_, target.c(), type_of<T>());
    }
    template <class T> const T *get(entity target) const
    {
        return detail::value_in<const T>(cvy_get_(world_, target.c(), detail::data_type<T>()));
    }
    template <class T> T *modify(entity target)
    {
        return checked(link_.admit<T>())
                   ? nullptr
                   : detail::value_in<T>(cvy_modify_type(world_, target.c(), detail::data_type<T>()));
    }
    template <class T> cvy_result set(entity target, T &&value)
    {
        const auto call = [this, target](const cvy_value *list, size_t) {
            const cvy_result result = link_.admit<T>();
            return result ? result : cvy_set_type(world_, target.c(), list->type, list->data);
        };
        return checked(detail::give(call, std::forward<T>(value)));
    }

    // Adds a default value, unless the entity has T.
    template <class T> cvy_result add(entity target)
    {
        static_assert(std::is_default_constructible_v<T>, "covey: add needs a default constructor; use set");
        if constexpr (!std::is_trivially_default_constructible_v<T> && std::is_default_constructible_v<T> &&
                      std::is_move_constructible_v<T>) {
            return has<T>(target) ? CVY_OK : set(target, T());
        } else {
            const cvy_result result = link_.admit<T>();
            return checked(result ? result : cvy_add_type(world_, target.c(), type_of<T>()));
        }
    }
    template <class T> cvy_result remove(entity target)
    {
        return checked(cvy_remove_type(world_, target.c(), type_of<T>()));
    }
    template <class T> cvy_result enable(entity target, bool on)
    {
        return checked(cvy_enable_type(world_, target.c(), type_of<T>(), on));
    }
    template <class T> bool enabled(entity target) const
    {
        return cvy_enabled_type(world_, target.c(), type_of<T>());
    }

    // The entities that have this value in a declared field: `world.holders<&Docked::ship>(ship)`.
    template <auto member, class Value> span<const entity> holders(const Value &value)
    {
        using owner = typename detail::member_of<decltype(member)>::owner;
        const cvy_field_index *index =
            cvy_get_index_type(world_, type_of<owner>(), detail::field_name(member));
        return cvy::holders<member>(detail::check_made(world_, index))(value);
    }

    // Resources, events and lists.

    template <class T> cvy_result set_resource(T &&value)
    {
        const auto call = [this](const cvy_value *list, size_t) {
            const cvy_result result = link_.admit<T>();
            return result ? result : cvy_set_resource_type(world_, list->type, list->data);
        };
        return checked(detail::give(call, std::forward<T>(value)));
    }
    template <class T> cvy_result bind_resource(T &object)
    {
        static_assert(
            !detail::is_boxed<T>,
            "covey: a bound resource must be trivially copyable; bind a struct that points to this");
        const cvy_result result = link_.admit<T>();
        return checked(result ? result : cvy_bind_resource_type(world_, type_of<T>(), &object));
    }
    template <class T> const T *get_resource() const
    {
        return detail::value_in<const T>(cvy_get_resource_type(world_, detail::data_type<T>()));
    }
    template <class T> T *modify_resource()
    {
        return detail::value_in<T>(cvy_modify_resource_type(world_, detail::data_type<T>()));
    }
    template <class T> cvy_result remove_resource()
    {
        return checked(cvy_remove_resource_type(world_, type_of<T>()));
    }
    template <class T> cvy_result send(const T &event)
    {
        const detail::given<T> held(event);
        const cvy_result result = link_.admit<T>();
        return checked(result ? result : cvy_world_send_type(world_, detail::item_type<T>(), held.data(), 1));
    }
    template <class T> span<const T> receive()
    {
        size_t count = 0;
        const void *events = cvy_world_receive_type(world_, detail::item_type<T>(), &count);
        return detail::span_of<T>(events, count);
    }
    template <class T> span<const T> collected() const
    {
        const cvy_list *list =
            detail::check_made(world_, cvy_world_collected_type(world_, detail::item_type<T>()));
        return list ? detail::span_of<T>(list->items, list->count) : span<const T>();
    }

    // Systems. The world keeps the callback, with what it has captured, until the system is destroyed.
    //
    // A callback that takes a component or an entity, or has a filter, runs for each row, and one that takes
    // spans for each batch; both in parallel. Any other runs once, and alone if it takes cvy::world &.
    template <class Callback, class... Options>
    cvy::system system(const char *name, Callback callback, const Options &...options)
    {
        using form = detail::shape<Callback, Options...>;
        form::assert_sound();
        static_assert(!form::has_rows || !form::is_mutable,
                      "covey: batches share the callback, so it cannot be mutable; keep state in a resource");
        if constexpr (form::is_sound && !(form::has_rows && form::is_mutable)) {
            using closure = system_closure<Callback, form>;
            detail::declaration declared(link_);
            declared.desc.name = name;
            form::parameters::declare(declared);
            (detail::declare_option(declared, options), ...);
            auto &desc = declared.desc;
            (form::is_exclusive ? desc.exclusive : form::has_rows ? desc.each : desc.run) = closure::run;
            desc.destroy = closure::destroy;
            auto *kept = new closure{{link_, {}}, std::move(callback)};
            desc.context = kept;
            const cvy_system handle = create_system(declared, *kept);
            if (!handle) {
                delete kept;
            }
            return made<cvy::system>(handle);
        } else {
            return {};
        }
    }

    cvy::group group(const cvy_group_desc &desc)
    {
        return made<cvy::group>(cvy_group_create(world_, &desc));
    }
    // With a `fixed_dt`, the group runs once for each such span of time.
    cvy::group group(const char *name, cvy::group parent = simulation, float fixed_dt = 0)
    {
        cvy_group_desc desc{};
        desc.name = name;
        desc.group = parent.c();
        desc.fixed_dt = fixed_dt;
        return group(desc);
    }
    cvy_result enable(cvy::system target, bool on)
    {
        return checked(cvy_system_enable(world_, target.c(), on));
    }
    cvy_result enable(cvy::group target, bool on)
    {
        return checked(cvy_system_enable(world_, target.c(), on));
    }
    cvy_result destroy(cvy::system target)
    {
        return checked(cvy_system_destroy(world_, target.c()));
    }
    cvy_result destroy(cvy::group target)
    {
        return checked(cvy_system_destroy(world_, target.c()));
    }

    // These run to their end whatever fails. Then they throw the failure that is first in replay order, which
    // may be a callback's own exception.

    cvy_result step(float dt)
    {
        return drive([&] { return cvy_world_step(world_, dt); });
    }
    cvy_result step(cvy::group target, float dt)
    {
        return drive([&] { return cvy_group_step(world_, target.c(), dt); });
    }
    cvy_result run(cvy::group target, int64_t times, double dt = 0)
    {
        return drive([&] { return cvy_group_run(world_, target.c(), times, dt); });
    }
    cvy_result sync()
    {
        return detail::call_world(world_, [&] { return cvy_world_sync(world_); });
    }

    // Loops of the host's, whose callbacks are written as those of systems are.

    // The types are parameters, as in query<Position &, const Velocity &, cvy::without<Frozen>>().
    template <class... Parameters, class... Filters> cvy::query query(const Filters &...filters)
    {
        return make_query<detail::parameter_list<Parameters...>>(filters...);
    }

    // Runs in order on this thread, as query::each does.
    template <class Callback, class... Filters>
    cvy_result each(Callback &&callback, const Filters &...filters)
    {
        using loop = detail::host_loop<std::remove_reference_t<Callback>, false>;
        loop::form::assert_sound();
        using parameters = typename loop::form::parameters;
        const cvy::query matches = make_query<parameters>(filters...);
        if constexpr (loop::form::is_sound && suits_query<parameters>) {
            return matches ? matches.run<loop>(callback) : detail::raise_last(world_);
        } else {
            return CVY_ERROR_ARGUMENT;
        }
    }

    // Runs on the workers, and returns when all batches are done: see cvy_entity_job_run.
    template <class Callback, class... Filters>
    cvy_result parallel_each(const Callback &callback, const Filters &...filters)
    {
        using loop = detail::host_loop<const Callback, true>;
        loop::form::assert_sound();
        constexpr bool can_share = !loop::form::is_mutable && !loop::form::is_exclusive;
        static_assert(can_share,
                      "covey: batches share the callback, so it cannot be mutable or take the world");
        if constexpr (loop::form::is_sound && can_share) {
            detail::declaration declared(link_);
            loop::form::parameters::declare(declared);
            declare_filters(declared, filters...);
            loop running{callback, {}};
            cvy_entity_job_desc desc{};
            desc.name = "parallel_each";
            desc.terms = declared.terms();
            desc.each = loop::each;
            desc.context = &running;
            return detail::call_world(world_, running.thrown, [&] {
                return declared.result ? declared.result : cvy_entity_job_run(world_, &desc);
            });
        } else {
            return CVY_ERROR_ARGUMENT;
        }
    }

    cvy::commands commands()
    {
        return {link_, detail::check_made(world_, cvy_commands_create(world_))};
    }

    // The world as a whole.

    size_t count() const
    {
        return cvy_world_count(world_);
    }
    uint64_t frame() const
    {
        return cvy_world_frame(world_);
    }
    uint64_t hash() const
    {
        uint64_t value = 0;
        detail::call_world(world_, [&] { return (value = cvy_world_hash(world_)) ? CVY_OK : last_code(); });
        return value;
    }

    // Makes a snapshot, and takes it.
    cvy::snapshot snapshot()
    {
        cvy::snapshot taken(link_, detail::check_made(world_, cvy_snapshot_create(world_)));
        return taken && taken.take() == CVY_OK ? std::move(taken) : cvy::snapshot();
    }
    cvy_result save(const char *path) const
    {
        return detail::call_world(world_, [&] { return cvy_world_save(world_, path); });
    }
    // List the types that the world may not have met, if they have hooks or have changed since the save.
    template <class... Types> cvy_result load(const char *path)
    {
        const cvy_type *const items[] = {type_of<Types>()..., nullptr};
        const cvy_types types{items, sizeof...(Types)};
        detail::exception_list thrown;
        return detail::call_world(world_, thrown, [&] {
            // The library takes a hook that threw for one that refused its bytes. Throw the cause instead.
            const cvy_result result = cvy_world_load(world_, path, &types);
            return thrown.empty() ? result : CVY_OK;
        });
    }

    // The sentence of the last error, valid until the next one.
    const char *last_error() const
    {
        const char *message = "";
        cvy_world_error(world_, &message);
        return message;
    }

  private:
    struct closure_base {
        detail::link owner;
        char name[CVY_MAX_NAME + 1];

        detail::exception_list &exceptions() const
        {
            return owner.state()->exceptions;
        }
        const char *system_name() const
        {
            return name;
        }
    };

    // What an exclusive system's arguments are made from.
    struct batch_with_world;
    struct world_binding;
    template <class Parameter>
    using exclusive_binding =
        std::conditional_t<std::is_same_v<Parameter, world &>, world_binding, detail::binding<Parameter>>;

    template <class Callback, class Form> struct system_closure;

    explicit world(detail::link shared) : link_(std::move(shared)), world_(link_.world())
    {
    }

    static cvy_world_desc desc_with(int workers)
    {
        cvy_world_desc desc{};
        desc.workers = workers;
        return desc;
    }

    cvy_result checked(cvy_result result) const
    {
        return detail::checked(world_, result);
    }
    template <class Handle> Handle made(uint64_t handle) const
    {
        return Handle(detail::check_made(world_, handle));
    }
    cvy_result last_code() const
    {
        return cvy_world_error(world_, nullptr);
    }

    template <class Value>
    static bool has_items([[maybe_unused]] const Value &value, [[maybe_unused]] size_t count)
    {
        if constexpr (detail::is_span<Value>::value) {
            return value.size() == count;
        } else {
            return true;
        }
    }

    // A system that steps its own world is refused, and must leave the exceptions of the outer step alone.
    template <class Call> cvy_result drive(Call call)
    {
        detail::world_state *state = link_.state();
        return state && !state->exceptions.has_caller() ? detail::call_world(world_, state->exceptions, call)
                                                        : checked(call());
    }

    CVY_COLD_ cvy_system create_system(detail::declaration &declared, closure_base &closure)
    {
        const char *name = declared.desc.name;
        if (declared.result || (!name && cvy_world_fail(world_, "a system needs a name"))) {
            return 0;
        }
        std::snprintf(closure.name, sizeof closure.name, "%s", name);
        declared.desc.terms = declared.terms();
        return cvy_system_create(world_, &declared.desc);
    }

    template <class... Filters>
    static void declare_filters([[maybe_unused]] detail::declaration &to, const Filters &...filters)
    {
        static_assert(
            ((std::is_base_of_v<detail::filter, Filters> || std::is_same_v<Filters, cvy_term>)&&...),
            "covey: a query or loop takes only filters and C terms; options are for systems");
        (detail::declare_option(to, filters), ...);
    }

    template <class Parameters>
    static constexpr bool suits_query = !(Parameters::roles & (detail::reaches | detail::exclusive));

    template <class Parameters, class... Filters> cvy::query make_query(const Filters &...filters)
    {
        static_assert(suits_query<Parameters>,
                      "covey: a query or each takes only components, entities, filters "
                      "and the batch; capture the world for the rest");
        detail::declaration declared(link_);
        Parameters::declare(declared);
        declare_filters(declared, filters...);
        return {link_,
                detail::check_made(world_, declared.result ? 0 : cvy_query_create(world_, declared.terms()))};
    }

    detail::link link_;
    cvy_world *world_ = nullptr;
    bool owns_ = false;
};

struct world::batch_with_world : batch {
    batch_with_world(cvy_batch *raw, const detail::link &owner) : batch(raw), lent(owner)
    {
    }
    world lent;
};

struct world::world_binding : detail::binding_base<detail::exclusive> {
    explicit world_binding(batch_with_world &from) : lent(from.lent)
    {
    }
    world &at(size_t) const
    {
        return lent;
    }
    world &lent;
};

// A system's context.
template <class Callback, class Form> struct world::system_closure : closure_base {
    static void run(cvy_batch *raw) noexcept
    {
        using parameters = typename Form::parameters;
        auto &self = *static_cast<system_closure *>(raw->context);
        if constexpr (Form::is_exclusive) {
            batch_with_world source(raw, self.owner);
            detail::run_batch<system_closure, parameters, false, exclusive_binding>(self.callback, source);
        } else {
            // The compiler can keep a copy's captures in registers, since no write to a column reaches them.
            constexpr bool copies = Form::has_rows && !detail::is_boxed<Callback> && sizeof(Callback) <= 64;
            std::conditional_t<copies, Callback, Callback &> own = self.callback;
            batch source(raw);
            detail::run_batch<system_closure, parameters, Form::has_rows && Form::runs_each_row,
                              detail::binding>(own, source);
        }
    }

    static void destroy(cvy_world *, void *, void *context) noexcept
    {
        delete static_cast<system_closure *>(context);
    }

    Callback callback;
};

} // namespace cvy

#endif
