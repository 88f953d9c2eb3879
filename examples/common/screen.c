/* Opens and closes the window of an example. */
#include "common/screen.h"

#include <SDL_test_font.h>

/* With no display, SDL falls back on drivers that show nothing. */
static int refuse_unseen_window(void)
{
    const char *driver = SDL_GetCurrentVideoDriver();
    const bool unseen = !SDL_strcmp(driver, "offscreen") || !SDL_strcmp(driver, "dummy");
    return unseen && !SDL_getenv("SDL_VIDEODRIVER") ? SDL_SetError("there is no display") : 0;
}

bool screen_open(Screen *screen, Example *example, int width, int height)
{
    if (SDL_Init(SDL_INIT_VIDEO) || refuse_unseen_window() ||
        SDL_CreateWindowAndRenderer(width, height, 0, &screen->frame, &screen->renderer) ||
        !(screen->texture = SDL_CreateTexture(screen->renderer, SDL_PIXELFORMAT_RGB24,
                                              SDL_TEXTUREACCESS_STREAMING, width, height))) {
        example_fail(example, "cannot open a window: %s", SDL_GetError());
        screen_close(screen);
        return false;
    }
    return true;
}

void screen_close(Screen *screen)
{
    if (screen->renderer) {
        SDLTest_CleanupTextDrawing();
        SDL_DestroyRenderer(screen->renderer);
    }
    SDL_Quit();
}

double screen_seconds_since(Uint64 counter)
{
    return (double)(SDL_GetPerformanceCounter() - counter) / (double)SDL_GetPerformanceFrequency();
}
