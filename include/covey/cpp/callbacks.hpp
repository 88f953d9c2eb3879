// Reads a callback's parameters from its type, and runs it over a batch.
#ifndef COVEY_CPP_CALLBACKS_HPP
#define COVEY_CPP_CALLBACKS_HPP

#include <covey/cpp/parameters.hpp>

namespace cvy::detail
{

template <class Option>
constexpr unsigned roles_of_option = std::is_base_of_v<filter, Option> ? unsigned{matches} : 0U;

template <class... Parameters> struct parameter_list {
    static constexpr unsigned roles = (binding<Parameters>::roles | ... | 0U);
    static constexpr bool mixes_rows_and_spans = (roles & by_row) && (roles & by_span);
    static constexpr bool has_rvalue = (std::is_rvalue_reference_v<Parameters> || ...);
    static constexpr bool copies_batch = (std::is_same_v<std::remove_const_t<Parameters>, batch> || ...);
    static constexpr bool is_only_world =
        (std::is_same_v<Parameters, world &> || ...) &&
        ((std::is_same_v<Parameters, world &> || std::is_same_v<bare<Parameters>, batch> ||
          binding<Parameters>::roles == reaches) &&
         ...);

    static void declare([[maybe_unused]] declaration &to)
    {
        (binding<Parameters>::declare(to), ...);
    }

    // `Bind<Parameter>` is made from `source`. Braces make the bindings in the order of the parameters.
    template <bool each_row, template <class> class Bind, class Callback, class Source>
    static void run(Callback &callback, Source &source, size_t &row)
    {
        (void)loop<each_row, Bind<Parameters>...>{callback, source.c(), row, Bind<Parameters>(source)...};
    }

  private:
    template <bool each_row, class... Bindings> struct loop {
        template <class Callback>
        loop(Callback &callback, cvy_batch *raw, [[maybe_unused]] size_t &row, Bindings... bindings)
        {
            if (!(bindings.is_ready(raw) && ...)) {
                return;
            }
            if constexpr (each_row) {
                for (const size_t count = raw->count; row < count; row++) {
                    callback(bindings.at(row)...);
                }
            } else {
                callback(bindings.at(0)...);
            }
        }
    };
};

template <class Function> struct signature {
    static constexpr bool is_known = false, is_mutable = false;
    using parameters = parameter_list<>;
};
template <class Result, class... Parameters, bool never_throws>
struct signature<Result (*)(Parameters...) noexcept(never_throws)> {
    static constexpr bool is_known = true, is_mutable = false;
    using parameters = parameter_list<Parameters...>;
};
template <class Result, class Owner, class... Parameters, bool never_throws>
struct signature<Result (Owner::*)(Parameters...) const noexcept(never_throws)>
    : signature<Result (*)(Parameters...)> {
};
template <class Result, class Owner, class... Parameters, bool never_throws>
struct signature<Result (Owner::*)(Parameters...) noexcept(never_throws)>
    : signature<Result (*)(Parameters...)> {
    static constexpr bool is_mutable = true;
};

template <class Callback, class = void> struct signature_of : signature<Callback> {
};
template <class Callback>
struct signature_of<Callback, std::void_t<decltype(&Callback::operator())>>
    : signature<decltype(&Callback::operator())> {
};

// What follows from a callback and the options behind it.
template <class Callback, class... Options> struct shape : signature_of<Callback> {
    using parameters = typename signature_of<Callback>::parameters;
    static constexpr unsigned roles = (parameters::roles | ... | roles_of_option<Options>);
    static constexpr bool has_rows = (roles & (by_row | by_span | matches)) != 0;
    static constexpr bool is_exclusive = (roles & exclusive) != 0;
    static constexpr bool runs_each_row = !(roles & by_span);

    static constexpr bool uses_world_well = !is_exclusive || (parameters::is_only_world && !has_rows);

    // In a function, since clang++ follows a class's failed assertion with an error for each of its uses.
    static void assert_sound()
    {
        static_assert(signature_of<Callback>::is_known,
                      "covey: terms come from the callback's parameters, so give each a type, and no auto");
        static_assert(!parameters::mixes_rows_and_spans,
                      "covey: a callback takes either one row or spans, and not both");
        static_assert(!parameters::has_rvalue,
                      "covey: take a component as T & or const T &, and not as T &&");
        static_assert(!parameters::copies_batch, "covey: take the batch as cvy::batch &");
        static_assert(uses_world_well,
                      "covey: a system that takes cvy::world & has no rows; call world.each in it");
    }
    static constexpr bool is_sound = signature_of<Callback>::is_known && !parameters::mixes_rows_and_spans &&
                                     !parameters::has_rvalue && !parameters::copies_batch && uses_world_well;
};

#ifdef __cpp_exceptions
// In a handler. `row` is the one that the callback was given, if it runs for each row.
CVY_COLD_ inline void keep_exception(exception_list &exceptions, const char *system, const cvy_batch *raw,
                                     bool each_row, size_t row) noexcept
{
    const cvy_entity culprit = row < raw->count && raw->entities ? raw->entities[row] : 0;
    const char *place = !culprit ? "in the callback" : each_row ? "at entity" : "in the batch from entity";
    exceptions.keep({raw->world, system, raw->frame, place, culprit});
}
#endif

// Runs a callback over a batch. An exception ends this batch, and goes to the list of the batch's context.
// Only then is that read, since a batch of a few rows has no time for the cache miss.
template <class Context, class Parameters, bool each_row, template <class> class Bind, class Callback,
          class Source>
void run_batch(Callback &callback, Source &source) noexcept
{
    size_t row = 0;
#ifdef __cpp_exceptions
    try {
        Parameters::template run<each_row, Bind>(callback, source, row);
    } catch (...) {
        auto &context = *static_cast<Context *>(source.c()->context);
        keep_exception(context.exceptions(), context.system_name(), source.c(), each_row, row);
    }
#else
    Parameters::template run<each_row, Bind>(callback, source, row);
#endif
}

// The context of a loop that the host waits for. It lives on the host's stack.
template <class Callback, bool is_parallel> struct host_loop {
    using form = shape<std::decay_t<Callback>>;

    static void each(cvy_batch *raw) noexcept
    {
        auto &self = *static_cast<host_loop *>(raw->context);
        if (is_parallel || self.thrown.empty()) {
            batch source(raw);
            run_batch<host_loop, typename form::parameters, form::runs_each_row, binding>(self.callback,
                                                                                          source);
        }
    }

    exception_list &exceptions()
    {
        return thrown;
    }
    static const char *system_name()
    {
        return nullptr;
    }

    Callback &callback;
    exception_list thrown;
};

} // namespace cvy::detail

#endif
