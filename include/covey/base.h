/* What every part of Covey shares: results, the error callback and the allocator.
 *
 * Each function's comment opens with who may call it:
 *   Host        the one thread that drives the world, or an exclusive system;
 *   Reader      the host; or any number of threads at once, while the world is at rest and none changes it;
 *   System      a system's or entity job's callback, with the batch that it was given;
 *   Recorder    whoever may record into the commands, as commands.h says;
 *   Any thread  no restriction.
 *
 * Descriptors take designated initialisers, and zero always means the default. A function whose name ends in
 * _sized takes the size of its descriptor, so that descriptors can grow: call the inline wrapper beside it.
 * Structs that the library hands out by pointer may grow too, so make none yourself. All others are frozen.
 */
#ifndef COVEY_BASE_H
#define COVEY_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CVY_VERSION_MAJOR 1
#define CVY_VERSION_MINOR 1
#define CVY_VERSION_PATCH 0
#define CVY_VERSION (CVY_VERSION_MAJOR * 10000 + CVY_VERSION_MINOR * 100 + CVY_VERSION_PATCH)

/* Define it as empty to keep a copy that you compile into a plugin from being exported. */
#ifndef CVY_API
#if defined(_WIN32) && defined(CVY_BUILDING_SHARED)
#define CVY_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define CVY_API __attribute__((visibility("default")))
#else
#define CVY_API
#endif
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Any thread. The CVY_VERSION of the library that is running, such as 10100 for 1.1.0. It serves a program
 * that was built with the same major version, and with this minor version or an earlier one. */
CVY_API int cvy_version(void);

typedef enum cvy_result {
    CVY_OK = 0,
    CVY_ERROR_ARGUMENT, /* a null, contradictory or malformed argument */
    CVY_ERROR_MEMORY,   /* an allocation or mapping failed */
    CVY_ERROR_LIMIT,    /* past one of the CVY_MAX_ limits */
    CVY_ERROR_DEAD,     /* the entity is null, destroyed, or awaits cleanup */
    CVY_ERROR_STALE,    /* a pending entity, query, system or other handle is no longer valid */
    CVY_ERROR_TYPE,     /* a type contradicts an earlier one of its name, or is of the wrong kind */
    CVY_ERROR_ACCESS,   /* a system asked for what it did not declare */
    CVY_ERROR_BUSY,     /* the call is not allowed at this time or from this place */
    CVY_ERROR_CYCLE,    /* constraints or parents form a cycle */
    CVY_ERROR_THREAD,   /* a thread could not be started */
    CVY_ERROR_FILE,     /* a file could not be read or written */
    CVY_ERROR_FORMAT,   /* saved data is truncated, corrupt, foreign or too new */
    CVY_WARNING,        /* only ever given to the error callback: something was ignored */
    CVY_ERROR_CALLBACK  /* a callback called cvy_world_fail */
} cvy_result;

/* Any thread. A short description of a result, valid for ever. */
CVY_API const char *cvy_result_text(cvy_result result);

/* Receives each failure as a sentence that names the culprit, on the thread where it happened, one call at
 * a time. A failure that one system repeats in a frame comes once, and then with its count when the frame
 * ends. `message` is valid during the call. The callback must not call Covey. */
typedef void (*cvy_error_fn)(cvy_result code, const char *message, void *context);

/* Serves all memory of a pool or world. Workers call it too, so it must be thread-safe. `size` is never zero,
 * `alignment` is a power of two, and `release` gets the figures that `allocate` got. */
typedef struct cvy_allocator {
    void *(*allocate)(size_t size, size_t alignment, void *context); /* null on failure */
    void (*release)(void *memory, size_t size, size_t alignment, void *context);
    void *context;
} cvy_allocator;

#ifdef __cplusplus
}
#endif

#endif
