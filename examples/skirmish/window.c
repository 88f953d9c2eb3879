/* Shows the battle live. Dragging the mouse sends a local event, which only this client sees; a right click
 * sends orders, which are part of the match. */
#include "window.h"

#include "client.h"
#include "common/screen.h"
#include "draw.h"

#include <SDL_test_font.h>

struct Window {
    Example *example;
    cvy_world *world;
    Canvas *canvas;
    Screen screen;
    cvy_query selected; /* zero without a client */
    bool dragging;
    SDL_Point pressed, pointer;
    Uint64 shown; /* the performance counter at the last frame */
};

Window *window_open(Example *example, cvy_world *world, Canvas *canvas, bool has_client)
{
    Window *window = SDL_calloc(1, sizeof *window);
    if (!window) {
        example_fail(example, "cannot open a window: out of memory");
    }
    if (!window || !screen_open(&window->screen, example, CANVAS_WIDTH, CANVAS_HEIGHT)) {
        SDL_free(window);
        return NULL;
    }
    SDL_SetWindowTitle(window->screen.frame, example->name);
    window->example = example;
    window->world = world;
    window->canvas = canvas;
    window->selected = has_client ? cvy_query_create(world, CVY_TERMS(CVY_WITH(Selected))) : 0;
    return window;
}

static void show(Window *window)
{
    draw_battle(window->canvas, window->world);
    SDL_UpdateTexture(window->screen.texture, NULL, window->canvas->pixels, sizeof window->canvas->pixels[0]);
    SDL_RenderCopy(window->screen.renderer, window->screen.texture, NULL, NULL);

    SDL_SetRenderDrawColor(window->screen.renderer, 240, 240, 240, SDL_ALPHA_OPAQUE);
    if (window->dragging) {
        SDL_Rect box;
        SDL_EnclosePoints((SDL_Point[]){window->pressed, window->pointer}, 2, NULL, &box);
        SDL_RenderDrawRect(window->screen.renderer, &box);
    }
    SDLTest_DrawString(window->screen.renderer, 10, CANVAS_HEIGHT - 18,
                       window->selected ? "click or drag: select red units   right click: march   q quit"
                                        : "q quit");
    SDL_RenderPresent(window->screen.renderer);
}

static void wait_for_next_frame(Window *window)
{
    const double spent = screen_seconds_since(window->shown);
    SDL_Delay((Uint32)(1e3 * SDL_max(EXAMPLE_DT - spent, 0)));
    window->shown = SDL_GetPerformanceCounter();
}

static Vector on_field(const Window *window, SDL_Point point)
{
    return times((Vector){(float)point.x, (float)point.y}, 1 / window->canvas->scale);
}

/* The order names the squad: other machines know nothing of this one's selection. */
static void order_march(cvy_world *world, cvy_entity unit, void *context)
{
    const Window *window = context;
    const cvy_entity squad = cvy_get_links(world, unit).parent;
    cvy_world_send(world, Order, {CLIENT_FACTION, ORDER_MARCH, on_field(window, window->pointer), squad});
}

static void obey_button(Window *window, const SDL_MouseButtonEvent *event)
{
    const bool down = event->state == SDL_PRESSED;
    window->pointer = (SDL_Point){event->x, event->y};
    if (event->button == SDL_BUTTON_LEFT && down) {
        window->pressed = window->pointer;
        window->dragging = true;
    } else if (event->button == SDL_BUTTON_LEFT && window->dragging) {
        cvy_world_send(window->world, Drag,
                       {on_field(window, window->pressed), on_field(window, window->pointer)});
        window->dragging = false;
    } else if (event->button == SDL_BUTTON_RIGHT && down) {
        cvy_query_visit(window->world, window->selected, order_march, window);
    }
}

static bool asks_to_quit(const SDL_Event *event)
{
    return event->type == SDL_QUIT || (event->type == SDL_KEYDOWN && (event->key.keysym.sym == SDLK_q ||
                                                                      event->key.keysym.sym == SDLK_ESCAPE));
}

void window_update(Window *window)
{
    show(window);
    wait_for_next_frame(window);
    for (SDL_Event event; SDL_PollEvent(&event);) {
        if (asks_to_quit(&event)) {
            window->example->stop = true;
        } else if (event.type == SDL_MOUSEMOTION) {
            window->pointer = (SDL_Point){event.motion.x, event.motion.y};
        } else if (window->selected &&
                   (event.type == SDL_MOUSEBUTTONDOWN || event.type == SDL_MOUSEBUTTONUP)) {
            obey_button(window, &event.button);
        }
    }
}

void window_close(Window *window)
{
    if (window) {
        screen_close(&window->screen);
        SDL_free(window);
    }
}
