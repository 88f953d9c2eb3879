// The parameters by which a callback reaches beyond its own rows. Each declares its term, and is valid until
// the callback returns. Where a type may be const, as in lookup<const T>, that makes the access a read.
#ifndef COVEY_CPP_ACCESS_HPP
#define COVEY_CPP_ACCESS_HPP

#include <covey/cpp/options.hpp>

namespace cvy
{
namespace detail
{

// The base by which these parameters are recognised. Each is made from the batch.
struct access {
    // False if the callback cannot run, which has been reported.
    static bool is_ready(cvy_batch *)
    {
        return true;
    }
};

template <class T, cvy_access term> struct access_to : access {
    static void declare(declaration &to)
    {
        to.add<T>(term);
    }
};

template <class T> constexpr const cvy_type *item_type()
{
    static_assert(!is_boxed<T> && !is_tag<T>, "covey: an event or collected item is a trivially copyable "
                                              "struct with at least one member");
    return type_of<T>();
}

template <class T> constexpr const cvy_type *data_type()
{
    static_assert(!is_tag<std::remove_const_t<T>>, "covey: an empty struct is a tag, which has no value; use "
                                                   "has<T> or cvy::with<T>");
    return type_of<T>();
}

template <class Pointer> struct member_of;
template <class T, class Member> struct member_of<Member T::*> {
    using owner = T;
};

} // namespace detail

// Any entity's component: `health(target)` is a pointer, which is null if the entity is dead or lacks it.
template <class T>
class lookup : public detail::access_to<T, std::is_const_v<T> ? CVY_ACCESS_LOOKUP : CVY_ACCESS_LOOKUP_WRITE>
{
  public:
    explicit lookup(cvy_batch *raw) : batch_(raw)
    {
    }

    T *operator()(entity target) const
    {
        if constexpr (std::is_const_v<T>) {
            return detail::value_in<T>(cvy_lookup_(batch_, target.c(), detail::data_type<T>()));
        } else {
            return detail::value_in<T>(cvy_lookup_write_type(batch_, target.c(), detail::data_type<T>()));
        }
    }

  private:
    cvy_batch *batch_;
};

namespace detail
{

template <class T> class pointer
{
  public:
    explicit pointer(T *value) : value_(value)
    {
    }

    T *get() const
    {
        return value_;
    }
    T &operator*() const
    {
        return *value_;
    }
    T *operator->() const
    {
        return value_;
    }
    explicit operator bool() const
    {
        return value_ != nullptr;
    }

  private:
    T *value_;
};

} // namespace detail

// The component of the row's parent, or null. Parents then run before their children: see CVY_PARENT.
template <class T> struct parent : detail::pointer<const T> {
    using detail::pointer<const T>::pointer;
};

// A resource, as a pointer. If the world has none, the callback does not run and the step fails.
template <class T>
class resource
    : public detail::pointer<T>,
      public detail::access_to<T, std::is_const_v<T> ? CVY_ACCESS_READ_RESOURCE : CVY_ACCESS_WRITE_RESOURCE>
{
  public:
    explicit resource(cvy_batch *raw) : detail::pointer<T>(find(raw))
    {
    }

    bool is_ready(cvy_batch *raw) const
    {
        if (CVY_RARELY_(!this->get())) {
            detail::report(raw->world, "the world has no resource %s: set it, or take it as cvy::maybe",
                           type_of<T>()->name);
        }
        return this->get() != nullptr;
    }

  private:
    static T *find(cvy_batch *raw)
    {
        if constexpr (std::is_const_v<T>) {
            return detail::value_in<T>(cvy_read_resource_type(raw, detail::data_type<T>()));
        } else {
            return detail::value_in<T>(cvy_write_resource_type(raw, detail::data_type<T>()));
        }
    }
};

// maybe<resource<T>> is null, and maybe<span<T>> is empty, where T is absent.
template <class Parameter> struct maybe : Parameter {
    using Parameter::Parameter;

    static bool is_ready(cvy_batch *)
    {
        return true;
    }
};

// Sends events: `splash({x})`.
template <class T> class send : public detail::access_to<T, CVY_ACCESS_SEND>
{
  public:
    explicit send(cvy_batch *raw) : batch_(raw)
    {
    }

    cvy_result operator()(const T &event) const
    {
        return cvy_send_type(batch_, detail::item_type<T>(), detail::given<T>(event).data(), 1);
    }

  private:
    cvy_batch *batch_;
};

// The events since the system's last turn.
template <class T> class receive : public span<const T>, public detail::access_to<T, CVY_ACCESS_RECEIVE>
{
  public:
    explicit receive(cvy_batch *raw) : span<const T>(find(raw))
    {
    }

  private:
    static span<const T> find(cvy_batch *raw)
    {
        size_t count = 0;
        const void *events = cvy_receive_type(raw, detail::item_type<T>(), &count);
        return detail::span_of<T>(events, count);
    }
};

// Adds to the list of T, which keeps replay order.
template <class T> class collect : public detail::access_to<T, CVY_ACCESS_COLLECT>
{
  public:
    explicit collect(cvy_batch *raw) : batch_(raw)
    {
    }

    cvy_result operator()(const T &item) const
    {
        return cvy_collect_type(batch_, detail::item_type<T>(), nullptr, detail::given<T>(item).data(), 1);
    }

  private:
    cvy_batch *batch_;
};

// The list of T, as it was last published.
template <class T>
class collected : public span<const T>, public detail::access_to<T, CVY_ACCESS_READ_COLLECTED>
{
  public:
    explicit collected(cvy_batch *raw) : collected(cvy_collected_type(raw, detail::item_type<T>()))
    {
    }

  private:
    explicit collected(const cvy_list *list)
        : span<const T>(list ? detail::span_of<T>(list->items, list->count) : span<const T>())
    {
    }
};

// Gives one part of the resource T. The parts are summed in replay order by T's +=, which must not throw.
template <class T> class reduce : public detail::access_to<T, CVY_ACCESS_REDUCE>
{
  public:
    explicit reduce(cvy_batch *raw) : batch_(raw)
    {
    }

    cvy_result operator()(const T &part) const
    {
        return cvy_reduce_type(batch_, detail::item_type<T>(), combine, detail::given<T>(part).data());
    }

  private:
    static void combine(void *total, const void *part, void *) noexcept
    {
        *static_cast<T *>(total) += *static_cast<const T *>(part);
    }

    cvy_batch *batch_;
};

// The entities that have gained T since the system's last turn: see reactions.h.
template <class T> class added : public span<const entity>, public detail::access_to<T, CVY_ACCESS_REACT>
{
  public:
    explicit added(cvy_batch *raw) : span(find(raw))
    {
    }

  private:
    static span find(cvy_batch *raw)
    {
        const cvy_reactions *told = cvy_read_reactions_type(raw, type_of<T>());
        return told ? detail::span_of<entity>(told->added, told->added_count) : span();
    }
};

// The entities that have lost T. Handle these before the added ones.
template <class T> class removed : public span<const entity>, public detail::access_to<T, CVY_ACCESS_REACT>
{
  public:
    explicit removed(cvy_batch *raw)
    {
        if (const cvy_reactions *told = cvy_read_reactions_type(raw, type_of<T>())) {
            span::operator=(detail::span_of<entity>(told->removed, told->removed_count));
            last_values_ = told->last_values;
        }
    }

    // The values that they had then, in the same order.
    span<const T> last_values() const
    {
        static_assert(!detail::is_boxed<T> && !detail::is_tag<T>,
                      "covey: only a trivially copyable component leaves its last values");
        return detail::span_of<T>(last_values_, size());
    }

  private:
    const void *last_values_ = nullptr;
};

// The index of a declared field, such as holders<&Docked::ship>: see index.h. `docked(ship)` gives the
// entities that have that value.
template <auto member> class holders : public detail::access
{
    using owner = typename detail::member_of<decltype(member)>::owner;

  public:
    explicit holders(cvy_batch *raw)
        : index_(cvy_read_index_type(raw, type_of<owner>(), detail::field_name(member)))
    {
    }
    explicit holders(const cvy_field_index *index) : index_(index)
    {
    }

    static void declare(detail::declaration &to)
    {
        to.add_field(CVY_ACCESS_INDEX, member, 0);
    }

    // The index for the C API, as for cvy_walk.
    const cvy_field_index *c() const
    {
        return index_;
    }
    template <class Value> span<const entity> operator()(const Value &value) const
    {
        const cvy_entities found = cvy_holders(index_, detail::field_value(value));
        return detail::span_of<entity>(found.items, found.count);
    }

  private:
    const cvy_field_index *index_;
};

} // namespace cvy

#endif
