// What a cvy::world shares with the systems, queries, snapshots and command buffers that it has made, so that
// these may end in any order.
#ifndef COVEY_CPP_LINK_HPP
#define COVEY_CPP_LINK_HPP

#include <covey/cpp/types.hpp>

namespace cvy::detail
{

// Each module, which is the program or a shared library, has its own descriptor for a type. So two
// descriptors of one name are known to be two types only if they are in one module.
struct module_type {
    const cvy_type *type;
    const module_type *next;
};
// Storing an entry releases its members to the loads, which acquire them.
CVY_HIDDEN_ inline std::atomic<const module_type *> module_types{nullptr};

template <class T> CVY_HIDDEN_ const cvy_type *listed_in_module()
{
    static module_type entry;
    static const cvy_type *const type = [] {
        entry.type = type_of<T>();
        while (!module_types.compare_exchange_weak(entry.next, &entry, std::memory_order_acq_rel)) {
        }
        return entry.type;
    }();
    return type;
}

CVY_HIDDEN_ inline bool is_in_module(const cvy_type *type, uint64_t key)
{
    const module_type *entry = module_types.load(std::memory_order_acquire);
    while (entry && entry->type != type) {
        entry = entry->next;
    }
    return entry && type->key == key;
}

class world_state
{
  public:
    explicit world_state(cvy_world *made) : world(made)
    {
    }
    ~world_state()
    {
        for (admitted_type *first : admitted_) {
            while (first) {
                delete std::exchange(first, first->next);
            }
        }
    }

    // Host. Two types may have one name, if either is in an unnamed namespace or a function. The library
    // cannot tell those apart, so this refuses the second. It reports that, and throws nothing. Other types
    // are spared the search, unless they are boxed, where a mix-up would corrupt memory.
    template <class T> cvy_result admit()
    {
        using type = std::remove_const_t<typename is_span<bare<T>>::item>;
        if constexpr (!has<type_trait, type>::value && c_declarations<type> == 0) {
            if constexpr (naming<type>::name.is_anonymous || is_boxed<type>) {
                return admit_type(listed_in_module<type>(), naming<type>::name.is_anonymous);
            }
        }
        return CVY_OK;
    }

    cvy_world *world; // null once its owner has begun to destroy it
    exception_list exceptions;
    // Each decrement releases a link's use of this state to the last one, which acquires them and deletes it.
    std::atomic<size_t> links{1};

  private:
    struct admitted_type {
        const cvy_type *type; // only compared, since its module may have been unloaded
        uint64_t key;
        bool is_anonymous;
        admitted_type *next;
    };
    static constexpr size_t buckets = 64;

    CVY_HIDDEN_ cvy_result admit_type(const cvy_type *type, bool is_anonymous)
    {
        admitted_type *&first = admitted_[type->key % buckets];
        for (const admitted_type *known = first; known; known = known->next) {
            if (known->key != type->key) {
                continue;
            }
            if (known->type == type) {
                return CVY_OK;
            }
            if (is_anonymous || known->is_anonymous || is_in_module(known->type, known->key)) {
                return report(world, "two types are called %s: rename one, or set its cvy::traits<T>::name",
                              type->name);
            }
        }
        first = new admitted_type{type, type->key, is_anonymous, first};
        return CVY_OK;
    }

    admitted_type *admitted_[buckets] = {};
};

// A counted pointer to the state. std::shared_ptr would double the time that this header takes to compile.
class link
{
  public:
    link() = default;
    explicit link(world_state *state) : state_(state)
    {
    }
    link(const link &other) noexcept : state_(other.state_)
    {
        if (state_) {
            state_->links.fetch_add(1, std::memory_order_relaxed);
        }
    }
    link(link &&other) noexcept : state_(std::exchange(other.state_, nullptr))
    {
    }
    link &operator=(link other) noexcept
    {
        std::swap(state_, other.state_);
        return *this;
    }
    ~link()
    {
        if (state_ && state_->links.fetch_sub(1, std::memory_order_acq_rel) == 1) {
            delete state_;
        }
    }

    world_state *state() const
    {
        return state_;
    }
    cvy_world *world() const
    {
        return state_ ? state_->world : nullptr;
    }

    // Without a state there is no world, which the call that follows reports.
    template <class... Types> cvy_result admit() const
    {
        cvy_result result = CVY_OK;
        ((result = result || !state_ ? result : state_->template admit<Types>()), ...);
        return result;
    }

  private:
    world_state *state_ = nullptr;
};

} // namespace cvy::detail

#endif
