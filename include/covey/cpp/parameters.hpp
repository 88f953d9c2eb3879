// Says what each type of parameter means. A binding declares the parameter's terms, is made once for each
// batch, and gives the argument for a row with `at`.
#ifndef COVEY_CPP_PARAMETERS_HPP
#define COVEY_CPP_PARAMETERS_HPP

#include <covey/cpp/access.hpp>
#include <covey/cpp/batch.hpp>

namespace cvy
{

class world;

namespace detail
{

// Bits that say what a parameter asks of its callback.
enum role : unsigned {
    by_row = 1,
    by_span = 2,
    matches = 4,   // it narrows the entities, and suits either of those
    reaches = 8,   // it has a term that only a system may have
    exclusive = 16 // it is the world
};

template <unsigned bits> struct binding_base {
    static constexpr unsigned roles = bits;

    static void declare(declaration &)
    {
    }
    static bool is_ready(cvy_batch *)
    {
        return true;
    }
};

// One column of the batch, to read if T is const.
template <class T, bool is_optional, unsigned bits> class column : public binding_base<bits>
{
    using type = std::remove_const_t<T>;
    using stored = std::conditional_t<is_boxed<type>, type *, type>;
    using cell = std::conditional_t<std::is_const_v<T>, const stored, stored>;

  public:
    explicit column(batch &from)
    {
        if constexpr (std::is_const_v<T>) {
            cells = static_cast<cell *>(cvy_read_type(from.c(), type_of<T>()));
        } else {
            cells = static_cast<cell *>(cvy_write_type(from.c(), type_of<T>()));
        }
    }

    static void declare(declaration &to)
    {
        to.add<T>(std::is_const_v<T> ? CVY_ACCESS_READ : CVY_ACCESS_WRITE,
                  is_optional ? uint32_t{CVY_OPTIONAL} : 0);
    }

    bool is_ready([[maybe_unused]] cvy_batch *raw) const
    {
        if constexpr (is_boxed<type> && !std::is_default_constructible_v<type> && !is_optional) {
            for (size_t row = 0; cells && row < raw->count; row++) {
                if (!cells[row]) {
                    report(raw->world, "an entity got %s with no value, and it has no default constructor",
                           type_of<T>()->name);
                    return false;
                }
            }
        }
        return is_optional || cells;
    }

  protected:
    cell *cells;
};

template <class T> struct value_binding : column<T, false, by_row> {
    using column<T, false, by_row>::column;

    T &at(size_t row) const
    {
        return *value_in<T>(this->cells + row);
    }
};

template <class T> struct optional_binding : column<T, true, by_row> {
    using column<T, true, by_row>::column;

    T *at(size_t row) const
    {
        return this->cells ? value_in<T>(this->cells + row) : nullptr;
    }
};

// A tag has no column. Taken by value or reference it is a filter, and by pointer a question.
template <class T, bool is_optional>
class tag_binding : public binding_base<by_row | (is_optional ? 0U : unsigned{matches})>
{
  public:
    explicit tag_binding(batch &from) : batch_(from)
    {
    }

    static void declare(declaration &to)
    {
        to.add<T>(CVY_ACCESS_WITH, is_optional ? uint32_t{CVY_OPTIONAL} : 0);
    }

    decltype(auto) at([[maybe_unused]] size_t row)
    {
        if constexpr (is_optional) {
            return batch_.has<T>(entity(batch_.c()->entities[row])) ? &tag_ : nullptr;
        } else {
            return (tag_);
        }
    }

  private:
    batch &batch_;
    T tag_{};
};

template <class Span, class T, bool is_optional> class span_binding : public column<T, is_optional, by_span>
{
    static constexpr bool has_array = !is_boxed<std::remove_const_t<T>> && !is_tag<std::remove_const_t<T>>;

  public:
    explicit span_binding(batch &from) : column<T, is_optional, by_span>(from), count_(from.c()->count)
    {
        static_assert(has_array,
                      "covey: a span needs a trivially copyable type with data; take this one by row, "
                      "or a tag as cvy::with<T>");
    }

    Span at(size_t) const
    {
        if constexpr (has_array) {
            return Span(this->cells, is_optional && !this->cells ? 0 : count_);
        } else {
            return Span();
        }
    }

  private:
    size_t count_;
};

template <class Access> class access_binding : public binding_base<reaches>
{
  public:
    explicit access_binding(batch &from) : access_(from.c())
    {
    }

    static void declare(declaration &to)
    {
        Access::declare(to);
    }
    bool is_ready(cvy_batch *raw) const
    {
        return access_.is_ready(raw);
    }
    Access &at(size_t)
    {
        return access_;
    }

  private:
    Access access_;
};

template <class Filter> struct filter_binding : binding_base<matches> {
    explicit filter_binding(batch &)
    {
    }

    static void declare(declaration &to)
    {
        Filter::declare(to);
    }
    static Filter at(size_t)
    {
        return {};
    }
};

// The bindings of the library's own types, by the parameter's type without const or reference.
template <class T> struct own_binding {
    using is_absent = void;
};
template <class T> using lacks_own_binding = typename own_binding<T>::is_absent;

template <> struct own_binding<batch> : binding_base<0> {
    explicit own_binding(batch &from) : batch_(from)
    {
    }
    batch &at(size_t) const
    {
        return batch_;
    }
    batch &batch_;
};

// world.hpp makes the argument, since it is no part of a batch.
template <> struct own_binding<world> : binding_base<exclusive> {
};

template <> struct own_binding<entity> : binding_base<by_row> {
    explicit own_binding(batch &from) : entities(from.c()->entities)
    {
    }
    entity at(size_t row) const
    {
        return entity(entities[row]);
    }
    const cvy_entity *entities;
};

template <> struct own_binding<span<const entity>> : binding_base<by_span> {
    explicit own_binding(batch &from) : entities(span_of<entity>(from.c()->entities, from.c()->count))
    {
    }
    span<const entity> at(size_t) const
    {
        return entities;
    }
    span<const entity> entities;
};

template <class T> struct own_binding<span<T>> : span_binding<span<T>, T, false> {
    using span_binding<span<T>, T, false>::span_binding;
};
template <class T> struct own_binding<maybe<span<T>>> : span_binding<maybe<span<T>>, T, true> {
    using span_binding<maybe<span<T>>, T, true>::span_binding;
};

template <class T> struct own_binding<parent<T>> : binding_base<by_row | reaches> {
    explicit own_binding(batch &from) : raw(from.c())
    {
    }
    static void declare(declaration &to)
    {
        to.add<T>(CVY_ACCESS_PARENT);
    }
    parent<T> at(size_t row) const
    {
        return parent<T>(value_in<const T>(cvy_read_parent_(raw, row, data_type<T>())));
    }
    cvy_batch *raw;
};

template <class T> struct identity {
    using type = T;
};

template <class Parameter> constexpr auto choose_binding()
{
    using type = bare<Parameter>;
    if constexpr (!has<lacks_own_binding, type>::value) {
        return identity<own_binding<type>>{};
    } else if constexpr (std::is_pointer_v<type>) {
        using target = std::remove_pointer_t<type>;
        using component = std::remove_const_t<target>;
        return identity<
            std::conditional_t<is_tag<component>, tag_binding<component, true>, optional_binding<target>>>{};
    } else if constexpr (std::is_base_of_v<filter, type>) {
        return identity<filter_binding<type>>{};
    } else if constexpr (std::is_base_of_v<access, type>) {
        return identity<access_binding<type>>{};
    } else if constexpr (is_tag<type>) {
        return identity<tag_binding<type, false>>{};
    } else if constexpr (std::is_same_v<Parameter, type &>) {
        return identity<value_binding<type>>{};
    } else {
        return identity<value_binding<const type>>{};
    }
}

template <class Parameter> using binding = typename decltype(choose_binding<Parameter>())::type;

} // namespace detail
} // namespace cvy

#endif
