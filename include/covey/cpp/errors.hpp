// Turns failures into exceptions, and carries the exceptions of callbacks across the C library.
//
// A callback's exception is caught where it is thrown, kept in a list under a sentence that names its system
// and entity, and reported to the world in those words. The world decides which failure is first in replay
// order, as it does for any error. The caller then rethrows the exception whose sentence the world returns.
#ifndef COVEY_CPP_ERRORS_HPP
#define COVEY_CPP_ERRORS_HPP

#include <covey/cpp/handles.hpp>

#include <atomic>
#include <cstdio>
#include <cstring>
#include <exception>
#include <new>

namespace cvy
{

// What a failed call throws, unless a callback's own exception is the cause.
class error : public std::exception
{
  public:
    error(cvy_result code, const char *message) noexcept : code_(code)
    {
        std::snprintf(message_, sizeof message_, "%s", message);
    }

    cvy_result code() const noexcept
    {
        return code_;
    }
    const char *what() const noexcept override
    {
        return message_;
    }

  private:
    cvy_result code_;
    char message_[1024];
};

namespace detail
{

// Throws the error, or returns its code where exceptions are off.
inline cvy_result raise(cvy_result code, [[maybe_unused]] const char *message)
{
#ifdef __cpp_exceptions
    throw error(code, message);
#else
    return code;
#endif
}

// The same for the world's last error. `code` is that error's, or CVY_OK if the call did not return it.
CVY_COLD_ inline cvy_result raise_last(cvy_world *world, cvy_result code = CVY_OK)
{
    const char *message = "the world is null: it was moved from, destroyed or never made";
    const cvy_result last = world ? cvy_world_error(world, &message) : CVY_ERROR_ARGUMENT;
    return raise(code ? code : last, !code || code == last || !world ? message : cvy_result_text(code));
}

inline cvy_result checked(cvy_world *world, cvy_result result)
{
    return CVY_RARELY_(result != CVY_OK) ? raise_last(world, result) : CVY_OK;
}

// For the calls that return null or zero on failure.
template <class Made> Made check_made(cvy_world *world, Made made)
{
    if (CVY_RARELY_(!made)) {
        raise_last(world);
    }
    return made;
}

// Reports a fault that this header has found, as the library does its own. `format` has one %s.
CVY_COLD_ inline cvy_result report(cvy_world *world, const char *format, const char *name)
{
    char message[768];
    std::snprintf(message, sizeof message, format, name);
    return cvy_world_fail(world, message);
}

// Where an exception was caught.
struct thrower {
    cvy_world *world;
    const char *system; // null in a type's hook, or in a loop of the host's
    uint64_t frame;
    const char *place; // words that end in "entity" if there is one
    cvy_entity entity;
};

// The exceptions that await a caller. Any thread may add one.
class exception_list
{
  public:
    exception_list() = default;
    exception_list(const exception_list &) = delete;
    exception_list &operator=(const exception_list &) = delete;
    ~exception_list()
    {
        release(newest_);
    }

    bool has_caller() const
    {
        return has_caller_;
    }

    // Drops what earlier steps by C code have left. One that C code has started may still be adding to it.
    void begin()
    {
        lock();
        has_caller_ = true;
        entry *stale = std::exchange(newest_, nullptr);
        unlock();
        release(stale);
    }

    // These two are for the caller, while no callback is running.
    bool empty() const
    {
        return !newest_;
    }

    // Empties the list. Throws if `result` is a failure, or if a hook has thrown in a call that cannot fail.
    cvy_result finish(cvy_world *world, cvy_result result)
    {
        has_caller_ = false;
#ifdef __cpp_exceptions
        if (CVY_RARELY_(!empty())) {
            rethrow(world, result);
        }
#endif
        return checked(world, result);
    }

#ifdef __cpp_exceptions
    // In a handler. Keeps the current exception, and fails the world's step unless another list has.
    CVY_COLD_ void keep(const thrower &from, bool is_reported = false) noexcept
    {
        entry caught{nullptr, std::current_exception(), {}, {}};
        std::snprintf(caught.system, sizeof caught.system, "%s", from.system ? from.system : "");
        describe(caught.text, from);
        // Without memory for it, the caller gets a cvy::error that has the text.
        if (entry *kept = new (std::nothrow) entry(caught)) {
            lock();
            // Nothing empties the list of a world that C code steps, so drop those of earlier frames.
            entry *stale = !has_caller_ && frame_ != from.frame ? newest_ : nullptr;
            frame_ = from.frame;
            kept->older = stale ? nullptr : newest_;
            newest_ = kept;
            unlock();
            release(stale);
        }
        if (!is_reported) {
            cvy_world_fail(from.world, caught.text);
        }
    }
#endif

  private:
    // With the system's name, this fits in an error's message.
    static constexpr size_t text_size = 720;

    struct entry {
        entry *older;
        std::exception_ptr exception;
        char system[CVY_MAX_NAME + 1];
        char text[text_size];
    };

    void lock()
    {
        while (locked_.test_and_set(std::memory_order_acquire)) {
        }
    }
    void unlock()
    {
        locked_.clear(std::memory_order_release);
    }

    static void release(entry *newest)
    {
        while (newest) {
            delete std::exchange(newest, newest->older);
        }
    }

#ifdef __cpp_exceptions
    static void describe(char *text, const thrower &from)
    {
        const char *what = "it is no std::exception";
        try {
            throw;
        } catch (const std::exception &exception) {
            what = exception.what();
        } catch (...) {
        }
        // Leave room for the other words, and cut between UTF-8 characters.
        int length = 0;
        while (what[length] && length < int{text_size} - 100) {
            length++;
        }
        while (length > 0 && (what[length] & 0xc0) == 0x80) {
            length--;
        }
        char number[48] = "";
        if (from.entity) {
            std::snprintf(number, sizeof number, " %u (generation %u)",
                          unsigned{cvy_entity_index(from.entity)}, static_cast<unsigned>(from.entity >> 32));
        }
        std::snprintf(text, text_size, "exception %s%s: %.*s", from.place, number, length, what);
    }

    static bool is_reported_as(const entry &caught, const char *message)
    {
        if (*caught.system) {
            char whole[1024];
            std::snprintf(whole, sizeof whole, "system \"%s\": %s", caught.system, caught.text);
            return std::strcmp(message, whole) == 0 || std::strcmp(message, caught.text) == 0;
        }
        const size_t size = std::strlen(message), own = std::strlen(caught.text);
        return size >= own && std::strcmp(message + size - own, caught.text) == 0;
    }

    // Exceptions with one sentence come from successive updates of a system, so the oldest is the first.
    CVY_COLD_ void rethrow(cvy_world *world, cvy_result result)
    {
        const char *message = "";
        if (result == CVY_ERROR_CALLBACK) {
            cvy_world_error(world, &message);
        }
        std::exception_ptr first;
        for (const entry *caught = newest_; caught; caught = caught->older) {
            if (result == CVY_OK ? !*caught->system : is_reported_as(*caught, message)) {
                first = caught->exception;
            }
        }
        release(std::exchange(newest_, nullptr));
        if (first) {
            std::rethrow_exception(first);
        }
    }
#endif

    // Clearing it releases the members below, and the entries, to the next thread that sets it.
    std::atomic_flag locked_ = ATOMIC_FLAG_INIT;
    entry *newest_ = nullptr;
    [[maybe_unused]] uint64_t frame_ = 0; // of the newest entry
    bool has_caller_ = false;             // only the caller writes it
};

// A type's hook is given no world, so a call that may run hooks names its own here.
struct hook_caller {
    cvy_world *world;
    exception_list *exceptions;
    const hook_caller *outer;
};
CVY_HIDDEN_ inline thread_local const hook_caller *current_caller = nullptr;

// Makes a call that may run callbacks or hooks, and rethrows what they put in the list.
template <class Call> cvy_result call_world(cvy_world *world, exception_list &exceptions, Call call)
{
    struct scope : hook_caller {
        ~scope()
        {
            current_caller = outer;
        }
    } const caller{{world, &exceptions, current_caller}};
    current_caller = &caller;
    exceptions.begin();
    return exceptions.finish(world, call());
}

template <class Call> cvy_result call_world(cvy_world *world, Call call)
{
    exception_list exceptions;
    return call_world(world, exceptions, call);
}

// Runs the body of a type's hook. If C code made the call, nothing can take an exception, which ends the
// process.
template <class Body> void run_hook(Body body) noexcept
{
#ifdef __cpp_exceptions
    try {
        body();
    } catch (...) {
        if (!current_caller) {
            std::terminate();
        }
        // If a system made the call, its step fails with this sentence too, and must find the exception.
        for (const hook_caller *caller = current_caller; caller; caller = caller->outer) {
            if (caller->world == current_caller->world) {
                caller->exceptions->keep({caller->world, nullptr, 0, "in a type's hook", 0},
                                         caller != current_caller);
            }
        }
    }
#else
    body();
#endif
}

} // namespace detail
} // namespace cvy

#endif
