// Makes the descriptor of a C++ type, and moves its values in and out of a world.
//
// A world moves values as bytes, and takes all-zero for a valid value. A type with a copy constructor or a
// destructor of its own may allow neither, so it is boxed: its column holds pointers to objects that stay
// where they were made. A null box stands for a default value, which is made when it is first written.
#ifndef COVEY_CPP_TYPES_HPP
#define COVEY_CPP_TYPES_HPP

#include <covey/cpp/errors.hpp>
#include <covey/cpp/names.hpp>

namespace cvy
{
namespace detail
{

template <class T>
constexpr bool is_boxed = !std::is_trivially_copy_constructible_v<T> || !std::is_trivially_destructible_v<T>;
template <class T> constexpr bool is_tag = std::is_empty_v<T> && !is_boxed<T>;
template <class T>
constexpr bool can_be_component = (std::is_class_v<T> || std::is_union_v<T> ||
                                   std::is_enum_v<T>)&&!std::is_same_v<T, entity>;

template <class T> using kind_trait = decltype(traits<T>::kind);
template <class T> using copyable_trait = decltype(traits<T>::copyable);
template <class T> using fields_trait = decltype(traits<T>::fields());
template <class T> using save_trait = decltype(&traits<T>::save);
template <class T> using load_trait = decltype(&traits<T>::load);
template <class T> using describe_trait = decltype(&traits<T>::describe);
template <class T> using type_trait = decltype(traits<T>::type());

// How often CVY_COMPONENT or CVY_BUFFER has declared the type: 0, 1, or 2 for more.
template <class T> constexpr int c_declarations = cvy_declared_::declarations<T, void>::count;

template <class T> CVY_HIDDEN_ const T &default_value()
{
    // Static storage, so padding is zero. It is never destroyed, since a static world may outlive it.
    alignas(T) static unsigned char room[sizeof(T)];
    static const T *const value = new (room) T();
    return *value;
}

// The value in a column's cell, or null if `cell` is. T is const for reading. An empty box of a type with no
// default constructor gives null too.
template <class T> T *value_in(std::conditional_t<std::is_const_v<T>, const void, void> *cell)
{
    using type = std::remove_const_t<T>;
    if constexpr (!is_boxed<type>) {
        return static_cast<T *>(cell);
    } else {
        auto *box = static_cast<std::conditional_t<std::is_const_v<T>, type *const, type *> *>(cell);
        if constexpr (std::is_default_constructible_v<type>) {
            if (CVY_RARELY_(box && !*box)) {
                if constexpr (std::is_const_v<T>) {
                    return &default_value<type>();
                } else {
                    *box = new type();
                }
            }
        }
        return box ? *box : nullptr;
    }
}

template <class T> struct hooks {
    static T *clone(const T &original)
    {
        return new T(original);
    }

    static void copy(void *to, const void *from, void *) noexcept
    {
        const T *original = *static_cast<T *const *>(from);
        *static_cast<T **>(to) = nullptr;
        if (original) {
            run_hook([&] { *static_cast<T **>(to) = clone(*original); });
        }
    }

    static void destroy(void *box, void *) noexcept
    {
        delete *static_cast<T **>(box);
    }

    static size_t save(const void *cell, void *bytes, size_t capacity, void *) noexcept
    {
        size_t size = 0;
        run_hook([&] {
            const auto &saved = traits<T>::save(*value_in<const T>(cell));
            size = saved.size() * sizeof *saved.data();
            if (size && size <= capacity) {
                std::memcpy(bytes, saved.data(), size);
            }
        });
        return size;
    }

    static bool load(void *cell, const void *bytes, size_t size, void *) noexcept
    {
        bool loaded = false;
        run_hook([&] {
            static_assert(std::is_default_constructible_v<T>, "covey: loading needs a default constructor");
            if constexpr (!is_boxed<T>) {
                new (cell) T();
            }
            T *value = value_in<T>(cell);
            loaded = traits<T>::load(*value, std::string_view(static_cast<const char *>(bytes), size));
        });
        if constexpr (is_boxed<T>) {
            if (!loaded) {
                delete std::exchange(*static_cast<T **>(cell), nullptr);
            }
        }
        return loaded;
    }
};

// A struct that holds a std::vector<std::unique_ptr<X>> claims a copy constructor, which does not compile.
template <class T> constexpr bool can_copy()
{
    if constexpr (has<copyable_trait, T>::value) {
        return traits<T>::copyable;
    } else {
        return std::is_copy_constructible_v<T>;
    }
}

// Null if the default value is all zero, as it is for a C struct.
template <class T> const void *default_bytes()
{
    const auto *bytes = reinterpret_cast<const unsigned char *>(&default_value<T>());
    for (size_t i = 0; i < sizeof(T); i++) {
        if (bytes[i]) {
            return bytes;
        }
    }
    return nullptr;
}

template <class T> CVY_HIDDEN_ const cvy_fields *fields_of()
{
    static const auto listed = traits<T>::fields();
    static const cvy_fields list{listed.items, sizeof listed.items / sizeof *listed.items};
    return &list;
}

// For most types this is a constant expression, so calls find the key without a load.
template <class T> constexpr cvy_type make_type()
{
    static_assert(naming<T>::name.is_portable,
                  "covey: compilers disagree on this type's name; set cvy::traits<T>::name");
    static_assert(naming<T>::name.fits, "covey: this type's name is too long; set cvy::traits<T>::name");
    static_assert(has<save_trait, T>::value == has<load_trait, T>::value,
                  "covey: cvy::traits<T> needs both save and load, or neither");
    using cell = std::conditional_t<is_boxed<T>, T *, T>;
    constexpr uint64_t key = cvy_fold_key_(naming<T>::name.text);
    cvy_type type{};
    type.descriptor_size = sizeof type;
    type.key = key;
    type.name = naming<T>::name.text;
    type.size = is_tag<T> ? 0 : sizeof(cell);
    type.alignment = is_tag<T> ? 1 : alignof(cell);
    if constexpr (has<kind_trait, T>::value) {
        type.kind = traits<T>::kind;
    }
    if constexpr (has<fields_trait, T>::value) {
        static_assert(!is_boxed<T>, "covey: a type that is not trivially copyable can have no fields; move "
                                    "them to a component of their own");
        type.fields = fields_of<T>();
    }
    if constexpr (is_boxed<T>) {
        type.destroy = hooks<T>::destroy;
        if constexpr (can_copy<T>()) {
            type.copy = hooks<T>::copy;
        }
    } else if constexpr (!is_tag<T> && std::is_default_constructible_v<T> &&
                         !std::is_trivially_default_constructible_v<T>) {
        type.defaults = default_bytes<T>();
    }
    if constexpr (has<save_trait, T>::value && has<load_trait, T>::value) {
        type.save = hooks<T>::save;
        type.load = hooks<T>::load;
    }
    if constexpr (has<describe_trait, T>::value) {
        traits<T>::describe(type);
    }
    return type;
}

template <class T> CVY_HIDDEN_ inline const cvy_type *own_type()
{
    static const cvy_type type = make_type<T>();
    return &type;
}

} // namespace detail

// Any thread. The descriptor of T, which serves wherever the C API takes CVY_TYPE(T).
template <class T> inline const cvy_type *type_of()
{
    using type = std::remove_cv_t<T>;
    static_assert(detail::can_be_component<type>,
                  "covey: a component is a struct or an enum; wrap this value in a struct");
    if constexpr (!detail::can_be_component<type>) {
        return nullptr;
    } else if constexpr (detail::has<detail::type_trait, type>::value) {
        static_assert(!detail::is_boxed<type>, "covey: a type that C declares must be trivially copyable");
        return traits<type>::type();
    } else if constexpr (detail::c_declarations<type> > 0) {
        static_assert(detail::c_declarations<type> == 1,
                      "covey: C declares this struct under several names; derive a struct for each, and set "
                      "its cvy::traits<T>::type");
        return decltype(declaration_in(cvy_declared_::slot<type, 0>{}))::type();
    } else {
        return detail::own_type<type>();
    }
}

// The built-in tags: see type.h.
struct prefab {
};
struct disabled {
};
struct destroyed {
};
template <> struct traits<prefab> {
    static const cvy_type *type()
    {
        return CVY_TYPE(cvy_prefab);
    }
};
template <> struct traits<disabled> {
    static const cvy_type *type()
    {
        return CVY_TYPE(cvy_disabled);
    }
};
template <> struct traits<destroyed> {
    static const cvy_type *type()
    {
        return CVY_TYPE(cvy_destroyed);
    }
};

namespace detail
{

// Holds a value for the length of the call that gives it to a world. Unless the call takes it, it ends here.
template <class T, bool = is_boxed<T>> class given
{
    static constexpr bool is_copied = sizeof(T) <= 4096; // a larger one might not fit on the stack

  public:
    explicit given(const T &value) : value_(value)
    {
        // Padding counts in the hash of a type that lists no fields.
#ifdef __has_builtin
#if __has_builtin(__builtin_clear_padding)
        if constexpr (is_copied && std::is_trivially_copyable_v<T>) {
            __builtin_clear_padding(&value_);
        }
#endif
#endif
    }

    const void *data() const
    {
        return is_tag<T> ? nullptr : &value_;
    }
    void taken()
    {
    }

  private:
    std::conditional_t<is_copied, T, const T &> value_;
};

template <class T> class given<T, true>
{
  public:
    template <class Value, class = std::enable_if_t<std::is_same_v<bare<Value>, T>>>
    explicit given(Value &&value)
    {
        static_assert(std::is_constructible_v<T, Value>, "covey: this value cannot be copied; std::move it");
        if constexpr (std::is_constructible_v<T, Value>) {
            box_ = new T(std::forward<Value>(value));
        }
    }
    given(const given &) = delete;
    given &operator=(const given &) = delete;
    ~given()
    {
        delete box_;
    }

    const void *data() const
    {
        return &box_;
    }
    void taken()
    {
        box_ = nullptr;
    }

  private:
    T *box_ = nullptr;
};

// A span gives each entity of a bulk spawn a value of its own.
template <class T> class given<span<T>, false>
{
  public:
    static_assert(!is_boxed<std::remove_const_t<T>>,
                  "covey: a span's values must be trivially copyable; spawn these one at a time");
    explicit given(span<T> values) : values_(values.data())
    {
    }

    const void *data() const
    {
        return is_tag<std::remove_const_t<T>> ? nullptr : values_;
    }
    void taken()
    {
    }

  private:
    const T *values_;
};

template <class T> struct is_span : std::false_type {
    using item = T;
};
template <class T> struct is_span<span<T>> : std::true_type {
    using item = T;
};

inline bool succeeded(cvy_result result)
{
    return result == CVY_OK;
}
inline bool succeeded(cvy_entity made)
{
    return made != 0;
}

template <class Call, class... T> auto give_held(Call call, given<T> &&...values)
{
    const cvy_value list[] = {
        {type_of<typename is_span<T>::item>(), values.data(), is_span<T>::value ? 1U : 0U, 0}..., {}};
    const auto result = call(list, sizeof...(T));
    if (succeeded(result)) {
        (values.taken(), ...);
    }
    return result;
}

// Makes `call(list, count)`, a call of the C API that takes the values if it succeeds.
template <class Call, class... Values> auto give(Call call, Values &&...values)
{
    static_assert((!is_span<bare<Values>>::value && ...), "covey: only spawn_many takes a span");
    return give_held(call, given<bare<Values>>(std::forward<Values>(values))...);
}

} // namespace detail
} // namespace cvy

#endif
