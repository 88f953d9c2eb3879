/* Sounds come and go, and each holds a block of heap memory while it plays. Three queries manage that:
 *
 *   open   Sound without Voice   acquires the block;
 *   play   Sound and Voice       uses it;
 *   close  Voice without Sound   releases it.
 *
 * Voice is a cleanup component, so it outlasts cvy_destroy, and whoever destroys a sound need not know of it.
 */
#include "common/example.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    SAMPLE_COUNT = 16,
    LONGEST_FRAMES = 40
};

typedef struct {
    uint32_t phase, pitch;
    int32_t frames_left;
} Sound;
typedef struct {
    float *samples;
} Voice;

/* Resources. */
typedef struct {
    uint64_t seed;
} Composer;
typedef struct {
    uint64_t opened, closed;
} Mixer;
typedef double Energy;

CVY_COMPONENT(Sound, .fields = CVY_FIELDS(CVY_FIELD(Sound, phase, CVY_U32), CVY_FIELD(Sound, pitch, CVY_U32),
                                          CVY_FIELD(Sound, frames_left, CVY_I32)));
/* An address means nothing to another process. Transient data stays out of the hash, and loads as zero. */
CVY_COMPONENT(Voice, .kind = CVY_CLEANUP | CVY_TRANSIENT);
CVY_COMPONENT(Composer, .fields = CVY_FIELDS(CVY_FIELD(Composer, seed, CVY_U64)));
CVY_COMPONENT(Mixer,
              .fields = CVY_FIELDS(CVY_FIELD(Mixer, opened, CVY_U64), CVY_FIELD(Mixer, closed, CVY_U64)));
CVY_COMPONENT(Energy, .fields = CVY_FIELDS(CVY_VALUE_FIELD(CVY_F64)));

static float *allocate_samples(void)
{
    return malloc(SAMPLE_COUNT * sizeof(float));
}

/* This and close_voices write the Mixer, so their batches take turns, as a real audio library might demand.
 */
static void open_voices(cvy_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        cvy_defer_set(batch->commands, batch->entities[i], Voice, {allocate_samples()});
    }
    cvy_write_resource(batch, Mixer)->opened += batch->count;
}

static void play(cvy_batch *batch)
{
    Sound *sound = cvy_write(batch, Sound);
    Voice *voice = cvy_write(batch, Voice);

    for (size_t i = 0; i < batch->count; i++) {
        /* A voice has no block after a load, or if memory was short. */
        if (!voice[i].samples) {
            voice[i].samples = allocate_samples();
        }
        for (uint32_t k = 0; k < SAMPLE_COUNT && voice[i].samples; k++) {
            const uint32_t sawtooth = (sound[i].phase + k * sound[i].pitch) & 0xffff;
            voice[i].samples[k] = (float)sawtooth / 0x8000 - 1;
        }
        sound[i].phase += SAMPLE_COUNT * sound[i].pitch;
    }
}

/* Removing the last cleanup component ends the entity, and frees its id. */
static void close_voices(cvy_batch *batch)
{
    const Voice *voice = cvy_read(batch, Voice);

    for (size_t i = 0; i < batch->count; i++) {
        free(voice[i].samples);
        cvy_defer_remove(batch->commands, batch->entities[i], Voice);
    }
    cvy_write_resource(batch, Mixer)->closed += batch->count;
}

static Sound compose(cvy_random random)
{
    Sound sound = {0};
    sound.pitch = 100 + (uint32_t)(cvy_random_next(&random) % 2000);
    sound.frames_left = 1 + (int32_t)(cvy_random_next(&random) % LONGEST_FRAMES);
    return sound;
}

/* Replaces each sound that has run its time, knowing nothing of voices. */
static void expire(cvy_batch *batch)
{
    Sound *sound = cvy_write(batch, Sound);
    const uint64_t seed = cvy_read_resource(batch, Composer)->seed;

    for (size_t i = 0; i < batch->count; i++) {
        if (--sound[i].frames_left == 0) {
            const Sound next = compose(cvy_random_stream(seed, batch->tick, batch->entities[i]));
            cvy_defer_destroy(batch->commands, batch->entities[i]);
            cvy_defer_spawn(batch->commands, CVY_COPY(Sound, &next));
        }
    }
}

static void add_energy(void *total, const void *part, void *context)
{
    (void)context;
    *(Energy *)total += *(const Energy *)part;
}

/* Runs between a sound's destruction and its tear-down, and still hears its last samples. */
static void listen(cvy_batch *batch)
{
    const Voice *voice = cvy_read(batch, Voice);
    float squares[SAMPLE_COUNT] = {0};

    for (size_t i = 0; i < batch->count; i++) {
        for (size_t k = 0; k < SAMPLE_COUNT && voice[i].samples; k++) {
            squares[k] += voice[i].samples[k] * voice[i].samples[k];
        }
    }
    Energy energy = 0;
    for (size_t k = 0; k < SAMPLE_COUNT; k++) {
        energy += squares[k];
    }
    cvy_reduce(batch, Energy, add_energy, {energy});
}

static void create_systems(cvy_world *world, Example *example)
{
    (void)example;
    const cvy_system_desc systems[] = {
        {.name = "close",
         .each = close_voices,
         .group = CVY_INITIALIZATION,
         .terms = CVY_TERMS(CVY_READ(Voice), CVY_WITHOUT(Sound), CVY_WRITE_RESOURCE(Mixer))},
        {.name = "open",
         .each = open_voices,
         .group = CVY_INITIALIZATION,
         .terms = CVY_TERMS(CVY_WITH(Sound), CVY_WITHOUT(Voice), CVY_WRITE_RESOURCE(Mixer))},
        {.name = "play", .each = play, .terms = CVY_TERMS(CVY_WRITE(Sound), CVY_WRITE(Voice))},
        {.name = "expire", .each = expire, .terms = CVY_TERMS(CVY_WRITE(Sound), CVY_READ_RESOURCE(Composer))},
        {.name = "listen",
         .each = listen,
         .group = CVY_PRESENTATION,
         .terms = CVY_TERMS(CVY_READ(Voice), CVY_REDUCE(Energy))},
    };
    for (size_t i = 0; i < sizeof systems / sizeof *systems; i++) {
        cvy_system_create(world, &systems[i]);
    }
}

static void spawn(cvy_world *world, Example *example)
{
    cvy_set_resource(world, Composer, {example->seed});
    cvy_set_resource(world, Mixer, {0});
    for (uint64_t i = 0; i < example->entities; i++) {
        const Sound sound = compose(cvy_random_stream(example->seed, UINT64_MAX, i));
        if (!cvy_spawn(world, CVY_COPY(Sound, &sound))) {
            return;
        }
    }
}

/* Shutting down takes no code of its own: destroy every sound, and `close` runs once more. */
static void silence(cvy_world *world, Example *example)
{
    cvy_destroy_all(world, cvy_query_create(world, CVY_TERMS(CVY_WITH(Sound))));
    cvy_group_step(world, CVY_INITIALIZATION, 0);

    const Mixer *mixer = cvy_get_resource(world, Mixer);
    printf("voices: %" PRIu64 " opened, %" PRIu64 " closed\n", mixer->opened, mixer->closed);
    if (mixer->opened != mixer->closed || cvy_world_count(world) != 0) {
        example_fail(example, "%zu entities were not torn down", cvy_world_count(world));
    }
}

int main(int argc, char **argv)
{
    Example example = {
        .name = "lifecycle",
        .about = "Sounds acquire, use and release heap memory through a cleanup component.",
        .landmark = CVY_TYPE(Mixer),
        .create_systems = create_systems,
        .spawn = spawn,
        .close = silence,
        .entities = 10000,
        .frames = 100,
        .cannot_rewind = true, /* a restored Voice would point to a block that has been freed */
        .seed = 1,
    };
    example_parse(&example, argc, argv);
    return example_run(&example);
}
