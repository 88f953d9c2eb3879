/* The machinery behind the public macros, once for C and once for C++. Names that end in an underscore are
 * not part of the API. */
#ifndef COVEY_MACROS_H
#define COVEY_MACROS_H

#include <covey/base.h>

/* clang-format off */

/* cvy_type_key is FNV-1a over the name, padded with zeros to this many bytes. */
#define CVY_KEY_SPAN_ 48

/* MSVC's traditional preprocessor, its default, hands __VA_ARGS__ to another macro as one argument. A call whose
 * named parameters come from __VA_ARGS__ stands in this, which makes that preprocessor read the call again. */
#define CVY_EXPAND_(call) call

/* MSVC leaves __cplusplus at 199711 unless it is given a flag. */
#ifdef _MSVC_LANG
#define CVY_CPLUSPLUS_ _MSVC_LANG
#elif defined(__cplusplus)
#define CVY_CPLUSPLUS_ __cplusplus
#endif

#if defined(__GNUC__) || defined(__clang__)
#define CVY_UNUSED_ __attribute__((unused))
#define CVY_MAY_ALIAS_ __attribute__((may_alias))
#define CVY_RARELY_(condition) __builtin_expect(condition, 0)
#define CVY_READ_ONCE_(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#else
#define CVY_UNUSED_
#define CVY_MAY_ALIAS_
#define CVY_RARELY_(condition) (condition)
#define CVY_READ_ONCE_(word) (*CVY_CAST_(const volatile uint64_t *, word))
#endif

#ifndef __cplusplus

/* GNU C can fold the key of a name that is no longer than the span. The steps are written out, since nested
 * macros take ten times as long to compile. Any other name lies behind a word in which the library puts its key. */
#if defined(__GNUC__) || defined(__clang__)
#define CVY_PADDING_ "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
#define CVY_FOLD_KEY_(s, fits) ((fits) * \
    ((((((((((((((((((((((((((((((((((((((((((((((((0xcbf29ce484222325U \
    ^ (uint8_t)s[0]) * 0x100000001b3U ^ (uint8_t)s[1]) * 0x100000001b3U ^ (uint8_t)s[2]) * 0x100000001b3U \
    ^ (uint8_t)s[3]) * 0x100000001b3U ^ (uint8_t)s[4]) * 0x100000001b3U ^ (uint8_t)s[5]) * 0x100000001b3U \
    ^ (uint8_t)s[6]) * 0x100000001b3U ^ (uint8_t)s[7]) * 0x100000001b3U ^ (uint8_t)s[8]) * 0x100000001b3U \
    ^ (uint8_t)s[9]) * 0x100000001b3U ^ (uint8_t)s[10]) * 0x100000001b3U ^ (uint8_t)s[11]) * 0x100000001b3U \
    ^ (uint8_t)s[12]) * 0x100000001b3U ^ (uint8_t)s[13]) * 0x100000001b3U ^ (uint8_t)s[14]) * 0x100000001b3U \
    ^ (uint8_t)s[15]) * 0x100000001b3U ^ (uint8_t)s[16]) * 0x100000001b3U ^ (uint8_t)s[17]) * 0x100000001b3U \
    ^ (uint8_t)s[18]) * 0x100000001b3U ^ (uint8_t)s[19]) * 0x100000001b3U ^ (uint8_t)s[20]) * 0x100000001b3U \
    ^ (uint8_t)s[21]) * 0x100000001b3U ^ (uint8_t)s[22]) * 0x100000001b3U ^ (uint8_t)s[23]) * 0x100000001b3U \
    ^ (uint8_t)s[24]) * 0x100000001b3U ^ (uint8_t)s[25]) * 0x100000001b3U ^ (uint8_t)s[26]) * 0x100000001b3U \
    ^ (uint8_t)s[27]) * 0x100000001b3U ^ (uint8_t)s[28]) * 0x100000001b3U ^ (uint8_t)s[29]) * 0x100000001b3U \
    ^ (uint8_t)s[30]) * 0x100000001b3U ^ (uint8_t)s[31]) * 0x100000001b3U ^ (uint8_t)s[32]) * 0x100000001b3U \
    ^ (uint8_t)s[33]) * 0x100000001b3U ^ (uint8_t)s[34]) * 0x100000001b3U ^ (uint8_t)s[35]) * 0x100000001b3U \
    ^ (uint8_t)s[36]) * 0x100000001b3U ^ (uint8_t)s[37]) * 0x100000001b3U ^ (uint8_t)s[38]) * 0x100000001b3U \
    ^ (uint8_t)s[39]) * 0x100000001b3U ^ (uint8_t)s[40]) * 0x100000001b3U ^ (uint8_t)s[41]) * 0x100000001b3U \
    ^ (uint8_t)s[42]) * 0x100000001b3U ^ (uint8_t)s[43]) * 0x100000001b3U ^ (uint8_t)s[44]) * 0x100000001b3U \
    ^ (uint8_t)s[45]) * 0x100000001b3U ^ (uint8_t)s[46]) * 0x100000001b3U ^ (uint8_t)s[47]) * 0x100000001b3U)
#define CVY_IF_FOLDED_(s, then, otherwise) (sizeof(s) <= CVY_KEY_SPAN_ + 1 ? (then) : (otherwise))
#else
#define CVY_IF_FOLDED_(s, then, otherwise) otherwise
#define CVY_FOLD_KEY_(s, fits) 0
#endif

#define CVY_DECLARE_(T)
#define CVY_RELOCATABLE_(T)
/* MSVC knows the keywords of C11 only when it is given a flag. */
#ifdef _MSC_VER
#define CVY_ALIGNOF_(T) __alignof(T)
#define CVY_ALIGNAS_(bytes) __declspec(align(bytes))
#else
#define CVY_ALIGNOF_(T) _Alignof(T)
#define CVY_ALIGNAS_(bytes) _Alignas(bytes)
#endif
#define CVY_CAST_(type, pointer) ((type)(pointer))
#define CVY_NUMBER_(type, number) ((type)(number))
#define CVY_INTEGER_(number) ((uint64_t)((number) | 0)) /* refuses a text or a float */
#define CVY_ADDRESS_(pointer) ((uintptr_t)(pointer))
#define CVY_NULL_ NULL
#define CVY_STRUCT_(type, ...) ((type){__VA_ARGS__})
#define CVY_ITEM_(type, ...) {__VA_ARGS__}
#define CVY_LITERAL_(T, ...) (&(const T)__VA_ARGS__)
#define CVY_LASTING_LITERAL_ CVY_LITERAL_
#define CVY_STATIC_LITERAL_ CVY_LITERAL_
/* The address of a value for one member. Standard C cannot name a member's type, so it makes a whole T. */
#if defined(__GNUC__) || defined(__clang__)
#define CVY_MEMBER_(T, member, ...) ((__typeof__(((T *)0)->member)[1]){__VA_ARGS__})
#else
#define CVY_MEMBER_(T, member, ...) (&(const T){.member = __VA_ARGS__}.member)
#endif
#define CVY_POINTER_(T, pointer) ((const T *){pointer})
#define CVY_NULLABLE_ CVY_POINTER_
#define CVY_MUTABLE_(T, pointer) ((T *){pointer})
#define CVY_POINTERS_(T, array) ((const void **)(const T **){array})
#define CVY_ARRAY_(type, ...) (type const[]){__VA_ARGS__}
#define CVY_COUNT_(type, ...) (sizeof(CVY_ARRAY_(type, __VA_ARGS__)) / sizeof(type))
#define CVY_LIST_(list, type, ...) (&(const list){CVY_ARRAY_(type, __VA_ARGS__), CVY_COUNT_(type, __VA_ARGS__)})
#define CVY_LASTING_LIST_ CVY_LIST_
#define CVY_VALUES_(...) CVY_ARRAY_(cvy_value, __VA_ARGS__), CVY_COUNT_(cvy_value, __VA_ARGS__) - 1
#define CVY_SPAWN_(function, target, ...) function(target, CVY_VALUES_(__VA_ARGS__))
#define CVY_SPAWN_CHILD_(function, target, parent, ...) function(target, parent, 0, CVY_VALUES_(__VA_ARGS__))
#define CVY_SPAWN_MANY_(function, target, count, out, ...) function(target, count, out, CVY_VALUES_(__VA_ARGS__))
#define CVY_TYPE_(T) (&cvy_type_of_##T)
#define CVY_DEFINE_(T, bytes, aligned, item, capacity, ...) \
    static struct { CVY_ALIGNAS_(8) uint64_t key; char name[sizeof #T]; } cvy_name_of_##T CVY_UNUSED_ = {0, #T}; \
    static const cvy_type cvy_type_of_##T CVY_UNUSED_ = { \
        .descriptor_size = sizeof(cvy_type), .key = CVY_FOLD_KEY_(#T CVY_PADDING_, sizeof #T <= CVY_KEY_SPAN_ + 1), \
        .name = CVY_IF_FOLDED_(#T, #T, cvy_name_of_##T.name), \
        .key_cache_ = CVY_IF_FOLDED_(#T, NULL, &cvy_name_of_##T.key), .size = (bytes), \
        .alignment = (aligned), .item_size = (item), .inline_capacity = (capacity), __VA_ARGS__}
#define CVY_NO_OPTION_

#else

extern "C++" {
#include <cstring>
#include <new>
#include <type_traits>

constexpr uint64_t cvy_fold_key_(const char *name, size_t done = 0, uint64_t key = 0xcbf29ce484222325U)
{
    return !*name && done >= CVY_KEY_SPAN_ ? key
        : cvy_fold_key_(name + (*name != 0), done + 1, (key ^ static_cast<unsigned char>(*name)) * 0x100000001b3U);
}
#define CVY_KEY_(s) (std::integral_constant<uint64_t, cvy_fold_key_(s)>::value)

template <class T> struct cvy_bytes_ { alignas(T) unsigned char bytes[sizeof(T)]; };

/* An empty struct has one byte, which no initialiser or assignment sets. A world is given zero for it. */
template <class T> static const T *cvy_zeros_()
{
    static const cvy_bytes_<typename std::conditional<std::is_empty<T>::value, T, char>::type> zeros = {};
    return static_cast<const T *>(static_cast<const void *>(&zeros));
}
template <class T> constexpr const T *cvy_pointer_(const T *pointer) { return pointer; }
/* For the calls to which null means zero. */
template <class T> constexpr const T *cvy_nullable_(const T *pointer) { return std::is_empty<T>::value ? nullptr : pointer; }
/* A temporary lasts to the end of the full expression, which is as long as a call needs it. */
template <class T> static constexpr const T *cvy_address_(const T &value) { return std::is_empty<T>::value ? cvy_zeros_<T>() : &value; }

/* Gives a member's value the member's type, whether that is a scalar, a struct or an array. */
template <class Member> struct cvy_member_ { typename std::remove_reference<Member>::type value; };

/* Room for a value that must outlive its statement. Every thread pays for thread-local data, so a large value
 * goes on the heap of the threads that use it. */
template <class T, bool large = (sizeof(T) > 1024)> struct cvy_room_ {
    bool in_use;
    cvy_bytes_<T> value;
    void *get() { return &value; }
};
template <class T> struct cvy_room_<T, true> {
    bool in_use;
    cvy_bytes_<T> *value;
    void *get() { return value ? value : (value = new (std::nothrow) cvy_bytes_<T>); }
    ~cvy_room_() { delete value; *static_cast<volatile bool *>(&in_use) = true; }
};
/* Keeps a room in use to the end of the full expression. If that expression recurses, the inner runs use their
 * temporaries, and leave the outer value alone. */
template <class T> struct cvy_room_use_ {
    const T *address;
    bool *in_use;
    ~cvy_room_use_() { if (in_use) { *in_use = false; } }
};
/* Each place that writes a value (the type of its lambda tells them apart) has a room on each thread. This is
 * static because a shared library that exports such data can never be unloaded. */
template <class Place, class T> static cvy_room_use_<T> cvy_lasting_(Place, const T &value)
{
    static thread_local cvy_room_<T> room;
    void *bytes = std::is_empty<T>::value || room.in_use ? nullptr : room.get();
    if (!bytes) { return {cvy_address_(value), nullptr}; }
    room.in_use = true;
    return {static_cast<const T *>(std::memcpy(bytes, &value, sizeof(T))), &room.in_use};
}

template <class Result, class Target, class Value, size_t N>
Result cvy_spawn_(Result (*function)(Target *, const Value *, size_t), typename std::decay<Target *>::type target,
                  const typename std::decay<Value>::type (&values)[N])
{
    return function(target, values, N - 1);
}
template <class Target, class Value, size_t N>
uint64_t cvy_spawn_child_(uint64_t (*function)(Target *, uint64_t, uint64_t, const Value *, size_t),
                          typename std::decay<Target *>::type target, uint64_t parent,
                          const typename std::decay<Value>::type (&values)[N])
{
    return function(target, parent, 0, values, N - 1);
}
template <class Result, class Target, class Value, size_t N>
Result cvy_spawn_many_(Result (*function)(Target *, size_t, uint64_t *, const Value *, size_t),
                       typename std::decay<Target *>::type target, size_t count, uint64_t *out,
                       const typename std::decay<Value>::type (&values)[N])
{
    return function(target, count, out, values, N - 1);
}

/* C++ has no compound literal that outlives its statement, so each place that writes a list keeps the
 * list's storage too. */
template <class List, class T, size_t N> struct cvy_kept_ {
    T items[N];
    List list;
    const List *keep(const T (&from)[N])
    {
        for (size_t i = 0; i < N; i++) { items[i] = from[i]; }
        list = List{items, N};
        return &list;
    }
};
template <class List, class T, class Place, size_t N> static const List *cvy_list_(Place, const T (&items)[N])
{
    static thread_local cvy_kept_<List, T, N> kept;
    return kept.keep(items);
}
template <class List, class T, class Place, size_t N> const List *cvy_lasting_list_(Place, const T (&items)[N])
{
    static cvy_kept_<List, T, N> kept;
    return kept.keep(items);
}

/* Lets covey.hpp find a declaration from its C++ type. A declaration may stand in a namespace, a class or an
 * extern "C" block, where nothing can be specialised or overloaded, so it defines the friend of a slot instead.
 * A type's first declaration fills slot 0. Another, under a second typedef, fills slot 1. */
#if CVY_CPLUSPLUS_ >= 201703L
namespace cvy_declared_ {
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#endif
template <class T, int number> struct slot { friend auto declaration_in(slot); };
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic pop
#endif
template <class Slot, class Declaration> struct fill { friend auto declaration_in(Slot) { return Declaration{}; } };
template <auto descriptor> struct declaration { static auto type() { return descriptor(); } };
/* `Asker` keeps the compiler from reusing an earlier answer. */
template <class T, class Asker, int number = 0, class = void> struct declarations { static constexpr int count = number; };
template <class T, class Asker, int number>
struct declarations<T, Asker, number, decltype(void(declaration_in(slot<T, number>{})))>
    : declarations<T, Asker, number + 1> {};
template <class T, class Declaration, int count = declarations<T, Declaration>::count>
struct declare : std::conditional<(count < 2), fill<slot<T, count>, Declaration>, Declaration>::type {};
}
#define CVY_DECLARE_(T) \
    ; static_assert(sizeof(cvy_declared_::declare<T, cvy_declared_::declaration<cvy_type_of_##T>>) != 0, "fills a slot")
#else
#define CVY_DECLARE_(T)
#endif
}

#define CVY_RELOCATABLE_(T) \
    static_assert(std::is_trivially_copyable<T>::value, "a component is moved as bytes; own things through hooks");
#define CVY_ALIGNOF_(T) alignof(T)
#define CVY_ALIGNAS_(bytes) alignas(bytes)
#define CVY_CAST_(type, pointer) (static_cast<type>(pointer))
#define CVY_NUMBER_(type, number) (static_cast<type>(number))
#define CVY_INTEGER_(number) (static_cast<uint64_t>(number))
#define CVY_ADDRESS_(pointer) (reinterpret_cast<uintptr_t>(pointer))
#define CVY_NULL_ nullptr
#define CVY_STRUCT_(type, ...) (type{__VA_ARGS__})
#define CVY_ITEM_ CVY_STRUCT_
#define CVY_LITERAL_(T, ...) (cvy_address_(T __VA_ARGS__))
#define CVY_LASTING_LITERAL_(T, ...) (cvy_lasting_([] {}, T __VA_ARGS__).address)
#define CVY_STATIC_LITERAL_(T, ...) ([] { static const T value = T __VA_ARGS__; return &value; }())
#define CVY_MEMBER_(T, member, ...) (cvy_address_(cvy_member_<decltype(static_cast<T *>(nullptr)->member)>{__VA_ARGS__}.value))
#define CVY_POINTER_(T, pointer) (cvy_pointer_<T>(pointer))
#define CVY_NULLABLE_(T, pointer) (cvy_nullable_<T>(pointer))
#define CVY_MUTABLE_(T, pointer) (static_cast<T *>(pointer))
#define CVY_POINTERS_(T, array) (static_cast<const void **>(static_cast<void *>(static_cast<const T **>(array))))
#define CVY_SPAWN_(function, target, ...) cvy_spawn_(function, target, {__VA_ARGS__})
#define CVY_SPAWN_CHILD_(function, target, parent, ...) cvy_spawn_child_(function, target, parent, {__VA_ARGS__})
#define CVY_SPAWN_MANY_(function, target, count, out, ...) cvy_spawn_many_(function, target, count, out, {__VA_ARGS__})
#define CVY_LIST_(list, type, ...) (cvy_list_<list, type>([] {}, {__VA_ARGS__}))
#define CVY_LASTING_LIST_(list, type, ...) (cvy_lasting_list_<list, type>([] {}, {__VA_ARGS__}))
#define CVY_TYPE_(T) (cvy_type_of_##T())
/* Each option, written `.member = value` as in C, becomes an assignment. */
#define CVY_NO_OPTION_ .descriptor_size = sizeof(cvy_type)
#define CVY_OPTIONS_(a, b, c, d, e, f, g, h, i, j, k, l, m, ...) \
    made a; made b; made c; made d; made e; made f; made g; made h; made i; made j; made k; made l; made m;
#define CVY_DEFINE_(T, bytes, aligned, item, capacity, ...) \
    [[maybe_unused]] static inline const cvy_type *cvy_type_of_##T() \
    { \
        static const cvy_type type = [] { \
            cvy_type made{}; \
            made.key = CVY_KEY_(#T); made.name = #T; made.size = (bytes); made.alignment = (aligned); \
            made.item_size = (item); made.inline_capacity = (capacity); \
            CVY_EXPAND_(CVY_OPTIONS_(__VA_ARGS__, CVY_NO_OPTION_, CVY_NO_OPTION_, CVY_NO_OPTION_, CVY_NO_OPTION_, \
                         CVY_NO_OPTION_, CVY_NO_OPTION_, CVY_NO_OPTION_, CVY_NO_OPTION_, CVY_NO_OPTION_, \
                         CVY_NO_OPTION_, CVY_NO_OPTION_, CVY_NO_OPTION_, CVY_NO_OPTION_)) \
            return made; \
        }(); \
        return &type; \
    } \
    static_assert(true, "takes the semicolon")

#endif

/* A list of values ends in a spare one, so that it is never empty. */
#define CVY_NO_VALUE_ CVY_STRUCT_(cvy_value, CVY_NULL_, CVY_NULL_, 0, 0)

#define CVY_COMPONENT_(T, ...) CVY_RELOCATABLE_(T) CVY_DEFINE_(T, sizeof(T), CVY_ALIGNOF_(T), 0, 0, __VA_ARGS__) CVY_DECLARE_(T)
#define CVY_TAG_(T, ...) CVY_DEFINE_(T, 0, 1, 0, 0, __VA_ARGS__)
#define CVY_BUFFER_(T, Item, N, ...) \
    typedef struct T { uint32_t count; uint32_t spilled; union { Item const *given_; CVY_ALIGNAS_(8) Item *heap; Item local[N]; }; } T; \
    typedef Item cvy_item_of_##T CVY_UNUSED_; \
    CVY_RELOCATABLE_(Item) CVY_DEFINE_(T, sizeof(T), CVY_ALIGNOF_(T), sizeof(Item), N, __VA_ARGS__) CVY_DECLARE_(T)
#define CVY_TERM_(access, T, flags, ...) CVY_ITEM_(cvy_term, CVY_TYPE_(T), access, CVY_NUMBER_(uint32_t, flags), 0)
/* Zero would declare a lookup of every entity, so a null query becomes a handle that is refused. */
static inline uint64_t cvy_scope_(uint64_t query) { return query ? query : UINT64_MAX; }
#define CVY_SCOPED_TERM_(access, T, query) CVY_ITEM_(cvy_term, CVY_TYPE_(T), access, 0, cvy_scope_(query))
#define CVY_FIELD_TERM_(access, T, field, value) CVY_ITEM_(cvy_term, CVY_TYPE_(T), access, 0, \
    CVY_ADDRESS_(CVY_LASTING_LITERAL_(cvy_field_value, {field, CVY_INTEGER_(value)})))

/* clang-format on */

#endif
