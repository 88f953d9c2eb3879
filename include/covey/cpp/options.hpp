// Filters, which narrow what a system or query matches, and the options of a system. Both may follow the
// callback as arguments. A filter that is only a type may also be one of the callback's parameters.
#ifndef COVEY_CPP_OPTIONS_HPP
#define COVEY_CPP_OPTIONS_HPP

#include <covey/cpp/fields.hpp>
#include <covey/cpp/link.hpp>

namespace cvy
{
namespace detail
{

// Gathers the descriptor of a system, or the terms of a query.
class declaration
{
  public:
    static constexpr size_t capacity = 64; // of each list

    CVY_COLD_ explicit declaration(const link &owner) : owner_(owner)
    {
    }
    declaration(const declaration &) = delete;
    declaration &operator=(const declaration &) = delete;

    template <class T> void add(cvy_access access, uint32_t flags = 0)
    {
        result = result ? result : owner_.admit<T>();
        add({type_of<T>(), static_cast<uint32_t>(access), flags, 0});
    }

    template <class T, class Member> void add_field(cvy_access access, Member T::*member, uint64_t value)
    {
        result = result ? result : owner_.admit<T>();
        if (has_room(terms_.count)) {
            values_[terms_.count] = {field_name(member), value};
            add({type_of<T>(), static_cast<uint32_t>(access), 0, CVY_ADDRESS_(&values_[terms_.count])});
        }
    }

    // A filter on a type that is also read or written becomes flags of that term.
    CVY_COLD_ void add(cvy_term term)
    {
        if ((term.flags & CVY_ROW_LIST) && !result) {
            result = report(owner_.world(), "%s has a term with CVY_ROW_LIST: make it through the C API",
                            desc.name ? desc.name : "a query");
        }
        for (size_t i = 0; i < terms_.count; i++) {
            cvy_term &known = items_[i];
            const bool has_filter = known.access == CVY_ACCESS_WITH || term.access == CVY_ACCESS_WITH;
            if (known.type == term.type && has_filter && can_join(known, term) && can_join(term, known)) {
                known.access = known.access == CVY_ACCESS_WITH ? term.access : known.access;
                known.flags = merge_flags(known.flags, term.flags);
                return;
            }
        }
        if (has_room(terms_.count)) {
            items_[terms_.count++] = term;
        }
    }

    void add_order(bool is_before, const char *name)
    {
        cvy_names &list = orders_[is_before];
        if (has_room(list.count)) {
            names_[is_before][list.count++] = name;
            (is_before ? desc.before : desc.after) = &list;
        }
    }

    uint32_t next_choice()
    {
        choices_++;
        return CVY_ANY_OF(choices_);
    }

    const cvy_terms *terms() const
    {
        return &terms_;
    }

    cvy_system_desc desc{};
    cvy_result result = CVY_OK; // of the first fault, which has been reported

  private:
    // A term among any_of is optional, so it joins only one that is optional too.
    static bool can_join(const cvy_term &one, const cvy_term &other)
    {
        const bool takes_flags =
            one.access == CVY_ACCESS_READ || one.access == CVY_ACCESS_WRITE || one.access == CVY_ACCESS_WITH;
        return takes_flags && (one.flags < CVY_ANY_OF(1) || (other.flags & CVY_OPTIONAL));
    }

    // A term stays optional only if both are. One that is among any_of is optional by that.
    static uint32_t merge_flags(uint32_t first, uint32_t second)
    {
        constexpr uint32_t optional = CVY_OPTIONAL;
        return ((first | second) & ~optional) | (first & second & optional);
    }

    bool has_room(size_t count)
    {
        if (count == capacity && !result) {
            result = report(owner_.world(), "%s has more than 64 terms or orders: make it through the C API",
                            desc.name ? desc.name : "a query");
        }
        return count < capacity;
    }

    const link &owner_;
    cvy_term items_[capacity] = {};
    cvy_field_value values_[capacity] = {};
    const char *names_[2][capacity] = {};
    cvy_terms terms_{items_, 0};
    cvy_names orders_[2] = {{names_[0], 0}, {names_[1], 0}};
    uint32_t choices_ = 0;
};

// The bases by which filters and options are recognised. Each has a member `declare`.
struct option {
};
struct filter : option {
};

template <cvy_access access, uint32_t flags, class... Types> struct type_filter : filter {
    static void declare(declaration &to)
    {
        (to.add<Types>(access, flags), ...);
    }
};

template <class T, class Member> struct value_filter : filter {
    cvy_access access;
    Member T::*member;
    uint64_t value;

    void declare(declaration &to) const
    {
        to.add_field(access, member, value);
    }
};

template <class Value, Value cvy_system_desc::*member> struct setting : option {
    Value value;

    void declare(declaration &to) const
    {
        to.desc.*member = value;
    }
};

struct order : option {
    bool is_before;
    const char *name;

    void declare(declaration &to) const
    {
        to.add_order(is_before, name);
    }
};

template <class Option> void declare_option(declaration &to, const Option &option_or_term)
{
    if constexpr (std::is_same_v<Option, cvy_term>) {
        to.add(option_or_term);
    } else if constexpr (std::is_base_of_v<option, Option>) {
        option_or_term.declare(to);
    } else {
        static_assert(std::is_base_of_v<option, Option>,
                      "covey: only filters, options and C terms may follow the callback");
    }
}

} // namespace detail

// The entity has all of these types; or none of them.
template <class... Types> struct with : detail::type_filter<CVY_ACCESS_WITH, 0, Types...> {
};
template <class... Types> struct without : detail::type_filter<CVY_ACCESS_WITHOUT, 0, Types...> {
};

// It has them all, and one has changed in its chunk: see CVY_CHANGED.
template <class... Types> struct changed : detail::type_filter<CVY_ACCESS_WITH, CVY_CHANGED, Types...> {
};

// It has these enableable types switched off; or switched either way.
template <class... Types> struct off : detail::type_filter<CVY_ACCESS_WITH, CVY_OFF, Types...> {
};
template <class... Types> struct on_or_off : detail::type_filter<CVY_ACCESS_WITH, CVY_ON_OR_OFF, Types...> {
};

// It has at least one of these types.
template <class... Types> struct any_of : detail::filter {
    static void declare(detail::declaration &to)
    {
        const uint32_t flags = to.next_choice();
        (to.add<Types>(CVY_ACCESS_WITH, flags), ...);
    }
};

// It has this value in a declared field: cvy::where(&Team::number, 2). See CVY_WHERE.
template <class T, class Member, class Value>
detail::value_filter<T, Member> where(Member T::*member, const Value &value)
{
    return {{}, CVY_ACCESS_WHERE, member, detail::field_value(value)};
}

// Each batch has one value of a declared field: see CVY_GROUP_BY.
template <class T, class Member> detail::value_filter<T, Member> group_by(Member T::*member)
{
    return {{}, CVY_ACCESS_GROUP_BY, member, 0};
}

// These set the members of cvy_system_desc. A system may have several of `before` and `after`.
inline detail::setting<cvy_group, &cvy_system_desc::group> in(group parent)
{
    return {{}, parent.c()};
}
inline detail::order before(const char *name)
{
    return {{}, true, name};
}
inline detail::order after(const char *name)
{
    return {{}, false, name};
}
inline detail::setting<size_t, &cvy_system_desc::grain> grain(size_t rows)
{
    return {{}, rows};
}
constexpr detail::setting<bool, &cvy_system_desc::first> first{{}, true};
constexpr detail::setting<bool, &cvy_system_desc::last> last{{}, true};
constexpr detail::setting<bool, &cvy_system_desc::pinned> pinned{{}, true};
constexpr detail::setting<bool, &cvy_system_desc::scatter> scatter{{}, true};
constexpr detail::setting<bool, &cvy_system_desc::local> local{{}, true};

} // namespace cvy

#endif
