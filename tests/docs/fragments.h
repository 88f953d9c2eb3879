/* What the manual's fragments take for granted. */
#include <covey/covey.h>

#include <string.h>

typedef struct {
    float x, y;
} Position;
CVY_COMPONENT(Position);
typedef struct {
    int voice;
} Sound;
typedef struct {
    char *text;
} Name;

extern cvy_world *world;
extern float dt;
extern void *engine;
extern int engine_threads;

void retain_sound(void *to, const void *from, void *context);
void release_sound(void *value, void *context);
void open_zone(const char *name, void *context);
void close_zone(const char *name, void *context);
void *engine_submit(void *owner, void (*task)(void *argument), void *argument);
void engine_wait(void *owner, void *ticket);
void pump_audio(void);
