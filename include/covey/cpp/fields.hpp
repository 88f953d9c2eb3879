// Describes a struct's members for cvy::traits<T>::fields, and finds a declared field from its member.
#ifndef COVEY_CPP_FIELDS_HPP
#define COVEY_CPP_FIELDS_HPP

#include <covey/cpp/types.hpp>

namespace cvy
{
namespace detail
{

// Zero for a type that is no field.
template <class T> constexpr uint32_t field_kind()
{
    if constexpr (std::is_enum_v<T>) {
        return field_kind<std::underlying_type_t<T>>();
    } else if constexpr (std::is_same_v<T, entity>) {
        return CVY_ENTITY;
    } else if constexpr (std::is_same_v<T, bool>) {
        return CVY_BOOL;
    } else if constexpr (std::is_same_v<T, char>) {
        return CVY_CHAR;
    } else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>) {
        return sizeof(T) == 4 ? CVY_F32 : CVY_F64;
    } else if constexpr (std::is_integral_v<T> && sizeof(T) <= 8) {
        return uint32_t{std::is_signed_v<T> ? CVY_I8 : CVY_U8} - 1 + uint32_t{sizeof(T)};
    } else {
        return 0;
    }
}

template <class T, class Member> CVY_HIDDEN_ uint32_t offset_of(Member T::*member)
{
    alignas(T) static unsigned char room[sizeof(T)];
    const auto *address = &(reinterpret_cast<const T *>(room)->*member);
    return static_cast<uint32_t>(reinterpret_cast<const unsigned char *>(address) - room);
}

template <size_t count> struct field_list {
    cvy_field items[count];
};

// The name of a member's field. The library refuses the stand-in, in a sentence that says what is missing.
template <class T, class Member> const char *field_name(Member T::*member)
{
    const cvy_fields *fields = type_of<T>()->fields;
    for (size_t i = 0; fields && i < fields->count; i++) {
        if (fields->items[i].offset == offset_of(member)) {
            return fields->items[i].name;
        }
    }
    return "(a member)";
}

// A value in the form in which indexes compare it.
template <class Value> uint64_t field_value(const Value &value)
{
    if constexpr (std::is_same_v<Value, entity>) {
        return value.c();
    } else if constexpr (std::is_convertible_v<const Value &, const char *>) {
        return cvy_text_value(value);
    } else {
        static_assert(std::is_integral_v<Value> || std::is_enum_v<Value>,
                      "covey: a field is found by an entity, an integer, an enum or a C string");
        return static_cast<uint64_t>(value);
    }
}

} // namespace detail

// A member that is a number, bool, enum, char or entity, or an array of them. For a struct of one such type,
// name that type: cvy::field<float>("position", &Body::position).
template <class Element = void, class T, class Member> cvy_field field(const char *name, Member T::*member)
{
    using element = std::conditional_t<std::is_void_v<Element>, std::remove_all_extents_t<Member>, Element>;
    constexpr uint32_t kind = detail::field_kind<std::remove_cv_t<element>>();
    static_assert(
        kind != 0 && sizeof(Member) % sizeof(element) == 0,
        "covey: a field holds numbers or entities; for a struct of floats, write cvy::field<float>");
    return {name, kind, detail::offset_of(member), uint32_t{sizeof(Member)} / uint32_t{sizeof(element)}, 0};
}

// An entity member, or an array of them, with a rule for when its target is destroyed: see index.h.
template <class T, class Member> cvy_field relation(const char *name, Member T::*member, cvy_rule rule)
{
    static_assert(std::is_same_v<std::remove_all_extents_t<Member>, entity>,
                  "covey: a relation's member is a cvy::entity");
    cvy_field made = field(name, member);
    made.reserved = rule;
    return made;
}

// Lists all of a type's fields. Those of the C macros, such as CVY_BIT_FIELD, may be among them.
template <class... More> detail::field_list<1 + sizeof...(More)> fields(cvy_field first, More... more)
{
    return {{first, more...}};
}

} // namespace cvy

#endif
