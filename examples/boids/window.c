/* Shows the flock live. SDL wants all of its calls on the main thread, so the system that draws is pinned. */
#include "window.h"

#include "common/screen.h"

#include <SDL_test_font.h>

enum {
    FEWEST_BOIDS = 125,
    MOST_BOIDS = 4096000,
    MOST_WORKERS = 256
};

struct Window {
    Example *example;
    Boids boids;
    Screen screen;
    Outcome flock;  /* as the manager last reported it */
    double seconds; /* that a frame's simulation takes, smoothed */
    bool paused;
};

/* A bound resource. Batches that write a resource take turns, as those that draw must. */
CVY_COMPONENT(Canvas);

static void show(cvy_batch *batch)
{
    const Window *window = batch->context;
    Canvas *canvas = cvy_write_resource(batch, Canvas);
    canvas_clear(canvas, cvy_read_resource(batch, Rules));
    cvy_parallel_for(batch, &(cvy_parallel_for_desc){
                                .query = batch->queries[0], .each = canvas_draw_boids, .context = canvas});
    SDL_UpdateTexture(window->screen.texture, NULL, canvas->pixels, sizeof canvas->pixels[0]);
    SDL_RenderCopy(window->screen.renderer, window->screen.texture, NULL, NULL);

    char status[128];
    SDL_snprintf(status, sizeof status, "%s   %u boids   %d workers   %.2f ms a frame%s",
                 plan_names[window->flock.plan], window->flock.count,
                 cvy_pool_workers(cvy_world_pool(batch->world)), window->seconds * 1e3,
                 window->paused ? "   paused" : "");
    SDL_SetWindowTitle(window->screen.frame, status);
    SDL_SetRenderDrawColor(window->screen.renderer, 230, 230, 230, SDL_ALPHA_OPAQUE);
    SDLTest_DrawString(window->screen.renderer, 10, 10, status);
    SDLTest_DrawString(window->screen.renderer, 10, CANVAS_HEIGHT - 18,
                       "1-8 plan   up/down count   left/right workers   space pause   q quit");
    SDL_RenderPresent(window->screen.renderer);
}

Window *window_open(Example *example, const Boids *boids, Canvas *canvas)
{
    Window *window = SDL_calloc(1, sizeof *window);
    if (!window) {
        example_fail(example, "cannot open a window: out of memory");
    }
    if (!window || !screen_open(&window->screen, example, CANVAS_WIDTH, CANVAS_HEIGHT)) {
        SDL_free(window);
        return NULL;
    }
    const Flock *flock = cvy_get_resource(boids->world, Flock);
    window->example = example;
    window->boids = *boids;
    window->flock = (Outcome){flock->count, flock->plan};
    cvy_bind_resource(boids->world, Canvas, canvas);
    cvy_system_create(boids->world,
                      &(cvy_system_desc){
                          .name = "show",
                          .group = CVY_PRESENTATION,
                          .terms = CVY_TERMS(CVY_WRITE_RESOURCE(Canvas), CVY_READ_RESOURCE(Rules)),
                          .queries = CVY_QUERIES(boids->all),
                          .run = show,
                          .context = window,
                          .pinned = true,
                      });
    return window;
}

static void obey(Window *window, SDL_Keycode key)
{
    cvy_pool *pool = cvy_world_pool(window->boids.world);
    int workers = cvy_pool_workers(pool);
    uint32_t count = window->flock.count;
    if (key >= SDLK_1 && key < SDLK_1 + PLAN_COUNT) {
        boids_request_plan(&window->boids, (Plan)(key - SDLK_1));
    } else if (key == SDLK_UP && 2 * count <= MOST_BOIDS) {
        boids_request_count(&window->boids, SDL_max(2 * count, FEWEST_BOIDS));
    } else if (key == SDLK_DOWN && count / 2 >= FEWEST_BOIDS) {
        boids_request_count(&window->boids, count / 2);
    } else if (key == SDLK_RIGHT && workers < MOST_WORKERS) {
        cvy_pool_set_workers(pool, workers + 1);
    } else if (key == SDLK_LEFT && workers > 1) {
        cvy_pool_set_workers(pool, workers - 1);
    } else if (key == SDLK_SPACE) {
        window->paused = !window->paused;
    } else if (key == SDLK_q || key == SDLK_ESCAPE) {
        window->example->stop = true;
    }
}

void window_step(Window *window)
{
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (event.type == SDL_KEYDOWN) {
            obey(window, event.key.keysym.sym);
        }
        window->example->stop |= event.type == SDL_QUIT;
    }
    cvy_world *world = window->boids.world;
    Uint64 start = SDL_GetPerformanceCounter();
    if (window->paused) {
        cvy_group_step(world, cvy_system_find(world, "manage"), 0);
    } else {
        cvy_group_step(world, CVY_SIMULATION, EXAMPLE_DT);
        window->seconds += (screen_seconds_since(start) - window->seconds) * (window->seconds > 0 ? 0.1 : 1);
    }
    boids_take_outcome(&window->boids, &window->flock);
    cvy_group_step(world, CVY_PRESENTATION, EXAMPLE_DT);
    SDL_Delay((Uint32)(1e3f * at_least(EXAMPLE_DT - (float)screen_seconds_since(start), 0)));
}

void window_close(Window *window)
{
    if (window) {
        screen_close(&window->screen);
        SDL_free(window);
    }
}
