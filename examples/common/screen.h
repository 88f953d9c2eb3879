/* An SDL window that shows a picture. */
#ifndef EXAMPLES_SCREEN_H
#define EXAMPLES_SCREEN_H

#include "common/example.h"

#include <SDL.h>

typedef struct Screen {
    SDL_Window *frame;
    SDL_Renderer *renderer;
    SDL_Texture *texture; /* three bytes a pixel: red, green, blue */
} Screen;

/* Fills a zeroed screen. An error fails the example, and leaves nothing to close. */
bool screen_open(Screen *screen, Example *example, int width, int height);

void screen_close(Screen *screen);

/* The seconds since a reading of SDL_GetPerformanceCounter. */
double screen_seconds_since(Uint64 counter);

#endif
