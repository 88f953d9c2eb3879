// The small values that every other part passes around: typed handles, and a view of an array.
#ifndef COVEY_CPP_HANDLES_HPP
#define COVEY_CPP_HANDLES_HPP

#include <covey/covey.h>

#include <string_view> // the smallest header that declares std::hash
#include <type_traits>
#include <utility>

// For static data in inline code. A shared library that exports such data can never be unloaded.
#if defined(__GNUC__) && !defined(_WIN32)
#define CVY_HIDDEN_ __attribute__((visibility("hidden")))
#else
#define CVY_HIDDEN_
#endif

// For code that runs on failure or at set-up, so that it is compiled once and not into each caller.
#ifdef __GNUC__
#define CVY_COLD_ __attribute__((cold, noinline))
#else
#define CVY_COLD_
#endif

namespace cvy
{
namespace detail
{

// A handle of the C API that converts to no other. The default one is null.
template <class Self> class handle
{
  public:
    constexpr handle() = default;
    constexpr explicit handle(uint64_t id) : id_(id)
    {
    }

    // The handle for the C API.
    constexpr uint64_t c() const
    {
        return id_;
    }
    constexpr explicit operator bool() const
    {
        return id_ != 0;
    }
    friend constexpr bool operator==(Self a, Self b)
    {
        return a.c() == b.c();
    }
    friend constexpr bool operator!=(Self a, Self b)
    {
        return a.c() != b.c();
    }
    friend constexpr bool operator<(Self a, Self b)
    {
        return a.c() < b.c();
    }

  private:
    uint64_t id_ = 0;
};

template <class T> using bare = std::remove_cv_t<std::remove_reference_t<T>>;

// Whether Expression<T> compiles.
template <template <class> class Expression, class T, class = void> struct has : std::false_type {
};
template <template <class> class Expression, class T>
struct has<Expression, T, std::void_t<Expression<T>>> : std::true_type {
};

} // namespace detail

// These name what a world holds, and own nothing.
struct entity : detail::handle<entity> {
    using handle::handle;
};
struct system : detail::handle<system> {
    using handle::handle;
};
struct group : detail::handle<group> {
    using handle::handle;
};

// The root groups, in the order in which they run.
constexpr group initialization{CVY_INITIALIZATION}, simulation{CVY_SIMULATION},
    presentation{CVY_PRESENTATION};

// A view of an array. As a callback's parameter, it is one column of a batch.
template <class T> class span
{
  public:
    constexpr span() = default;
    constexpr span(T *items, size_t count) : items_(items), count_(count)
    {
    }
    // From a container such as std::vector.
    template <class Items,
              class = std::enable_if_t<std::is_convertible_v<
                  std::remove_pointer_t<decltype(std::declval<Items &>().data())> (*)[], T (*)[]>>>
    constexpr span(Items &items) : items_(items.data()), count_(items.size())
    {
    }

    constexpr T *data() const
    {
        return items_;
    }
    constexpr size_t size() const
    {
        return count_;
    }
    constexpr bool empty() const
    {
        return count_ == 0;
    }
    constexpr T &operator[](size_t index) const
    {
        return items_[index];
    }
    constexpr T *begin() const
    {
        return items_;
    }
    constexpr T *end() const
    {
        return items_ + count_;
    }

  private:
    T *items_ = nullptr;
    size_t count_ = 0;
};
template <class Items> span(Items &) -> span<std::remove_pointer_t<decltype(std::declval<Items &>().data())>>;

namespace detail
{

template <class T> span<const T> span_of(const void *items, size_t count)
{
    static_assert(sizeof(entity) == sizeof(cvy_entity), "the C API's arrays of entities are viewed in place");
    return {static_cast<const T *>(items), items ? count : 0};
}

} // namespace detail
} // namespace cvy

template <> struct std::hash<cvy::entity> {
    size_t operator()(cvy::entity entity) const noexcept
    {
        return std::hash<uint64_t>()(entity.c());
    }
};

#endif
