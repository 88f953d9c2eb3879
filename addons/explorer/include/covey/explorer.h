/* A live view of a world in a browser: its entities, systems and frames, with edits, watches and rewinding.
 * docs/explorer.md describes the page, and docs/explorer-api.md the HTTP API under it.
 *
 *   cvy_explorer *explorer = cvy_explorer_create(world, NULL);
 *   puts(cvy_explorer_url(explorer));
 *   while (playing) {
 *       if (cvy_explorer_poll(explorer, 0)) {
 *           cvy_world_step(world, dt);
 *       }
 *   }
 *   cvy_explorer_destroy(explorer);
 *
 * Threads of its own talk to the network. Only these calls touch the world, so it never races with a frame.
 */
#ifndef COVEY_EXPLORER_H
#define COVEY_EXPLORER_H

#include <covey/world.h>

#ifdef __cplusplus
extern "C" {
#endif

#define CVY_MAX_REWIND_FRAMES 65536

typedef struct cvy_explorer cvy_explorer;

typedef struct cvy_explorer_desc {
    /* The IPv4 address to listen on, or "0.0.0.0" for all. Default: "127.0.0.1", which only this machine can
     * reach. Nothing is encrypted. */
    const char *address;
    const char *host_name; /* copied; a name for this machine that browsers may use, besides "localhost" */
    /* The memory for snapshots of the latest frames, to scrub back through. Default: none are kept. Give none
     * if a component points to memory that it does not own through hooks. */
    size_t rewind_bytes;
    size_t rewind_frames; /* the most that are kept. Default: 600 */
    int port;             /* default: one that is free */
    bool allow_edits;     /* of entities, resources and the switches of systems */
    bool paused;          /* at the start */
    bool reserved[2];
} cvy_explorer_desc;

/* Host, between steps. Starts to listen. Valid until destroyed, which must come before the world is. `desc`
 * may be null. Null on failure, which the world reports as after cvy_world_fail. */
CVY_API cvy_explorer *cvy_explorer_create_sized(cvy_world *world, const cvy_explorer_desc *desc,
                                                size_t desc_size);
static inline cvy_explorer *cvy_explorer_create(cvy_world *world, const cvy_explorer_desc *desc)
{
    return cvy_explorer_create_sized(world, desc, sizeof *desc);
}

/* Any thread. The address to open, with its secret token, valid as long as the explorer. Empty for null. */
CVY_API const char *cvy_explorer_url(const cvy_explorer *explorer);

/* Host, between steps. Notes the frame that has just run, and answers the requests that wait. Returns true if
 * the host should now step once, and false while the world is paused. Pointers into the world end here.
 *
 * It goes on answering for `seconds`, which a host that has time to spare passes in place of sleeping, but
 * returns as soon as a pause ends. A null explorer gives true at once. */
CVY_API bool cvy_explorer_poll(cvy_explorer *explorer, double seconds);

/* Host, between steps. Stops listening, and frees the snapshots and watches. Null is allowed.
 *
 * It waits a tenth of a second at most for the server's threads. False means that one is still held up by a
 * client, and will end by itself within a few seconds. That matters only if you unload the library. */
CVY_API bool cvy_explorer_destroy(cvy_explorer *explorer);

#ifdef __cplusplus
}
#endif

#endif
