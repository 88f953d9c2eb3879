// Works out a type's qualified name at compile time. Names go into hashes and saves, so they must be the same
// under every compiler. Compilers agree on identifiers and on little else, so only identifiers are taken from
// them, and a template's arguments are spelled here.
#ifndef COVEY_CPP_NAMES_HPP
#define COVEY_CPP_NAMES_HPP

#include <covey/cpp/handles.hpp>

#include <string_view>

// This is in no namespace, since g++ leaves the function's own namespace out of the names.
template <class T> constexpr const char *cvy_signature_()
{
#if defined(__GNUC__) || defined(__clang__)
    return __PRETTY_FUNCTION__;
#else
    return __FUNCSIG__;
#endif
}

namespace cvy
{

// Specialise this, ahead of a type's first use, to say more about it. Every member is optional:
//   static constexpr const char *name       in place of the qualified name
//   static constexpr uint32_t kind          cvy_kind bits
//   static constexpr bool copyable          false if the copy constructor exists but does not compile
//   static auto fields()                    returns cvy::fields(...)
//   static std::string save(const T &)      or anything else with data() and size(); together with
//   static bool load(T &, std::string_view) which fills a default value, and is false for malformed bytes
//   static void describe(cvy_type &)        sets any other member of the descriptor
//   static const cvy_type *type()           instead of all of these: a descriptor that was declared in C
template <class T> struct traits {
};

namespace detail
{

template <class T> using name_trait = decltype(traits<T>::name);

struct type_name {
    char text[CVY_MAX_NAME + 1] = {};
    size_t size = 0;
    bool fits = true;
    bool is_portable = true;
    bool is_anonymous = false; // some part of it is in an unnamed namespace

    constexpr void append(std::string_view more)
    {
        fits = fits && size + more.size() <= CVY_MAX_NAME;
        for (size_t i = 0; fits && i < more.size(); i++) {
            text[size++] = more[i];
        }
    }

    constexpr void append_number(uint64_t number)
    {
        if (number >= 10) {
            append_number(number / 10);
        }
        append({&"0123456789"[number % 10], 1});
    }

    // Appends a name as a compiler wrote it, without the scopes that compilers write differently.
    constexpr void append_scoped(std::string_view rest)
    {
        const size_t start = size;
        while (!rest.empty()) {
            if (consume(rest, "{anonymous}::") || consume(rest, "(anonymous namespace)::") ||
                consume(rest, "`anonymous-namespace'::") || consume(rest, "`anonymous namespace'::")) {
                is_anonymous = true;
            } else if (!consume(rest, "__cxx11::") && !consume(rest, "__1::")) {
                const size_t end = find(rest, "::");
                const std::string_view scope = rest.substr(0, end + 2);
                for (const char letter : scope) {
                    is_portable = is_portable && is_in_name(letter);
                }
                append(scope);
                rest.remove_prefix(scope.size());
            }
        }
        is_portable = is_portable && size > start;
    }

    // Returns the size of `text` if `part` is not in it. g++ cannot run string_view::find at compile time
    // when it checks for undefined behaviour.
    static constexpr size_t find(std::string_view text, std::string_view part)
    {
        for (size_t at = 0; at < text.size(); at++) {
            if (text[at] == part[0] && text.substr(at, part.size()) == part) {
                return at;
            }
        }
        return text.size();
    }

    static constexpr bool consume(std::string_view &rest, std::string_view prefix)
    {
        const bool found = rest.substr(0, prefix.size()) == prefix;
        rest.remove_prefix(found ? prefix.size() : 0);
        return found;
    }

    static constexpr bool is_in_name(char letter)
    {
        return letter == ':' || letter == '_' || (letter >= '0' && letter <= '9') ||
               ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || (letter & 0x80) != 0;
    }
};

// MSVC writes a keyword ahead of a name, and a space after a template's arguments.
constexpr std::string_view without_keyword(std::string_view name)
{
    (void)(type_name::consume(name, "struct ") || type_name::consume(name, "class ") ||
           type_name::consume(name, "union ") || type_name::consume(name, "enum "));
    return name.substr(0, name.size() - (name.back() == ' ' ? 1U : 0U));
}

template <class T> constexpr std::string_view compilers_name()
{
    constexpr std::string_view probe = cvy_signature_<double>(), whole = cvy_signature_<T>();
    constexpr std::string_view known = "double";
    return without_keyword(
        whole.substr(type_name::find(probe, known), whole.size() + known.size() - probe.size()));
}

constexpr std::string_view without_arguments(std::string_view name)
{
    int depth = 0;
    do {
        depth += (name.back() == '>') - (name.back() == '<');
        name.remove_suffix(1);
    } while (depth > 0 && !name.empty());
    return name;
}

// g++ puts the enclosing function ahead of a local type's name, and clang++ does not.
constexpr std::string_view without_function(std::string_view name)
{
    constexpr std::string_view anonymous = "(anonymous namespace";
    for (size_t at = name.size(); at-- > 0;) {
        if (name[at] == ')' &&
            (at < anonymous.size() || name.substr(at - anonymous.size(), anonymous.size()) != anonymous)) {
            name.remove_prefix(at);
            name.remove_prefix(type_name::find(name, "::"));
            type_name::consume(name, "::");
            break;
        }
    }
    return name;
}

template <class T> constexpr void spell(type_name &name);

template <class Value> constexpr void spell_value(type_name &name, Value value)
{
    if constexpr (std::is_enum_v<Value>) {
        // A template may take values of several enums, whose numbers are the same.
        spell<Value>(name);
        name.append("(");
        spell_value(name, static_cast<std::underlying_type_t<Value>>(value));
        name.append(")");
    } else if constexpr (std::is_integral_v<Value>) {
        const bool is_negative = value < Value{1} && value != Value{0};
        name.append(is_negative ? "-" : "");
        name.append_number(is_negative ? 0 - static_cast<uint64_t>(value) : static_cast<uint64_t>(value));
    } else {
        name.is_portable = false;
    }
}

// Each specialisation spells the arguments of one form of template, with a comma after each.
template <class T> struct template_arguments : std::false_type {
};
template <template <class...> class Template, class... Types>
struct template_arguments<Template<Types...>> : std::true_type {
    static constexpr void append_to([[maybe_unused]] type_name &name)
    {
        ((spell<Types>(name), name.append(",")), ...);
    }
};
template <template <auto...> class Template, auto first, auto... values>
struct template_arguments<Template<first, values...>> : std::true_type {
    static constexpr void append_to(type_name &name)
    {
        spell_value(name, first);
        name.append(",");
        ((spell_value(name, values), name.append(",")), ...);
    }
};
template <template <class, auto...> class Template, class Type, auto first, auto... values>
struct template_arguments<Template<Type, first, values...>> : std::true_type {
    static constexpr void append_to(type_name &name)
    {
        spell<Type>(name);
        name.append(",");
        spell_value(name, first);
        name.append(",");
        ((spell_value(name, values), name.append(",")), ...);
    }
};

template <class T>
constexpr bool is_character = std::is_same_v<T, char> || std::is_same_v<T, wchar_t> ||
                              std::is_same_v<T, char16_t> || std::is_same_v<T, char32_t>;

template <class T> constexpr void spell(type_name &name)
{
    if constexpr (has<name_trait, T>::value) {
        name.append(traits<T>::name);
    } else if constexpr (std::is_const_v<T>) {
        spell<std::remove_const_t<T>>(name);
        name.append(" const");
    } else if constexpr (std::is_pointer_v<T>) {
        spell<std::remove_pointer_t<T>>(name);
        name.append("*");
    } else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool> && !is_character<T>) {
        // Platforms differ in whether int64_t is long or long long.
        name.append(std::is_signed_v<T> ? "int" : "uint");
        name.append_number(8 * sizeof(T));
        name.append("_t");
    } else if constexpr (template_arguments<T>::value) {
        name.append_scoped(without_function(without_arguments(compilers_name<T>())));
        name.append("<");
        template_arguments<T>::append_to(name);
        name.size -= name.text[name.size - 1] == ',' ? 1U : 0U;
        name.append(">");
    } else {
        name.append_scoped(without_function(compilers_name<T>()));
    }
}

template <class T> constexpr type_name make_name()
{
    type_name name;
    spell<T>(name);
    return name;
}

template <class T> struct CVY_HIDDEN_ naming {
    static constexpr type_name name = make_name<T>();
};

} // namespace detail
} // namespace cvy

#endif
