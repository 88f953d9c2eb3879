/* covey-dump: prints a save file as a scene, or says where two saves first differ. It has none of the
 * program's types, so each type is as the file describes it, and one with hooks keeps its saved form. */
#include "../files.h"

#include <covey/covey.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The exit statuses of diff. */
enum {
    ALL_WELL,
    DIFFERENT,
    TROUBLE
};

typedef struct saved_form {
    char *bytes;
    size_t size;
} saved_form;

static void free_form(void *value, void *context)
{
    (void)context;
    free(((saved_form *)value)->bytes);
}

static size_t save_form(const void *value, void *bytes, size_t capacity, void *context)
{
    (void)context;
    const saved_form *form = value;
    if (form->size && form->size <= capacity) {
        memcpy(bytes, form->bytes, form->size);
    }
    return form->size;
}

static bool load_form(void *value, const void *bytes, size_t size, void *context)
{
    (void)context;
    char *copy = malloc(size + 1);
    if (copy) {
        *(saved_form *)value = (saved_form){memcpy(copy, bytes, size), size};
    }
    return copy;
}

static const cvy_type types_with_hooks = {.descriptor_size = sizeof(cvy_type),
                                          .name = CVY_OTHER_TYPES,
                                          .size = sizeof(saved_form),
                                          .alignment = _Alignof(saved_form),
                                          .destroy = free_form,
                                          .save = save_form,
                                          .load = load_form};

typedef struct save_file {
    const char *path;
    char *bytes;
    size_t size;
    cvy_world *world;
} save_file;

/* Names and texts come from the file, so a message goes through the addon, which makes it fit for a terminal.
 */
static void print_line(FILE *stream, const char *opening, const char *path, const char *message)
{
    cvy_json_error line;
    cvy_json_report(DOCUMENT(path, &line), CVY_WARNING, "%s", message);
    (void)fprintf(stream, "%s%s\n", opening, line.message);
}

static void complain(cvy_result code, const char *message, void *context)
{
    print_line(stderr, code == CVY_WARNING ? "covey-dump: warning: " : "covey-dump: ",
               ((const save_file *)context)->path, message);
}

/* The file is read once, so that it can be a pipe. */
static bool open_save(save_file *save)
{
    cvy_json_error error;
    if (cvy_json_read_file(DOCUMENT(save->path, &error), save->path, SIZE_MAX - 1, &save->bytes,
                           &save->size)) {
        print_line(stderr, "covey-dump: ", NULL, error.message);
        return false;
    }
    save->world =
        cvy_world_create(&(cvy_world_desc){.workers = 1, .on_error = complain, .error_context = save});
    return save->world &&
           !cvy_world_load_memory(save->world, save->bytes, save->size, CVY_TYPES(&types_with_hooks));
}

static int print_save(const save_file *save)
{
    cvy_json_error error;
    json_t *scene =
        cvy_json_scene(save->world, &(cvy_json_desc){.name = save->path, .handles = true}, &error);
    if (!scene || cvy_json_write_file(DOCUMENT("standard output", &error), NULL, scene)) {
        print_line(stderr, "covey-dump: ", NULL, error.message);
        return TROUBLE;
    }
    return ALL_WELL;
}

/* The layout of a file is in docs/saving.md. */
enum {
    HEADER_SIZE = 24,
    TAG_SIZE = 4,
    OPENING_SIZE = TAG_SIZE + sizeof(uint64_t),
    CHECKSUM_SIZE = 8
};

/* The size of the section at an offset, with its opening; zero after the last. The load has checked it. */
static size_t section_size(const save_file *save, size_t offset)
{
    uint64_t length = 0;
    if (offset == save->size - CHECKSUM_SIZE) {
        return 0;
    }
    memcpy(&length, save->bytes + offset + TAG_SIZE, sizeof length);
    return OPENING_SIZE + (size_t)length;
}

/* What can differ in each section while the worlds hash alike, in the order of a file. */
static const struct {
    const char *tag, *content;
} sections[] = {
    {"WRLD", "the change version or the count of skipped commands"},
    {"SLOT", "the ids"},
    {"TYPE", "the types"},
    {"QURY", "the queries"},
    {"SERL", "the queries"},
    {"TABL", "change versions, or bytes that no field declares"},
    {"SPRS", "change versions, or bytes that no field declares"},
    {"RSRC", "bytes of a resource that no field declares"},
    {"EVNT", "the events"},
    {"LIST", "the collected lists"},
    {"BLOB", "the blobs"},
    {"SYST", "the progress of systems"},
    {"RCTN", "the unread reactions"},
};
enum {
    SECTIONS = sizeof sections / sizeof *sections
};

static size_t section_kind(const save_file *save, size_t offset)
{
    size_t kind = section_size(save, offset) ? 0 : SECTIONS;
    while (kind < SECTIONS && memcmp(save->bytes + offset, sections[kind].tag, TAG_SIZE) != 0) {
        kind++;
    }
    return kind;
}

/* A file holds more than the hash covers. Where the two have sections of different kinds, the earlier kind is
 * one that the other file has run out of. */
static int compare_sections(const save_file saves[2])
{
    for (size_t offset = HEADER_SIZE;;) {
        const size_t size = section_size(&saves[0], offset);
        if (size != section_size(&saves[1], offset) ||
            memcmp(saves[0].bytes + offset, saves[1].bytes + offset, size) != 0) {
            const size_t first = section_kind(&saves[0], offset);
            const size_t second = section_kind(&saves[1], offset);
            const size_t kind = first < second ? first : second;
            printf("the entities and resources are the same, but the sections at byte %zu differ in %s\n",
                   offset, kind < SECTIONS ? sections[kind].content : "other state");
            return DIFFERENT;
        }
        if (!size) {
            return ALL_WELL;
        }
        offset += size;
    }
}

static int compare_saves(const save_file saves[2])
{
    const uint64_t frames[2] = {cvy_world_frame(saves[0].world), cvy_world_frame(saves[1].world)};
    if (frames[0] != frames[1]) {
        printf("the frame is %" PRIu64 " in the first world and %" PRIu64 " in the second\n", frames[0],
               frames[1]);
    }
    cvy_difference difference;
    if (cvy_world_diff(saves[0].world, saves[1].world, &difference)) {
        print_line(stdout, "", NULL, difference.message);
        return DIFFERENT;
    }
    return frames[0] != frames[1] ? DIFFERENT : compare_sections(saves);
}

static const char usage[] =
    "usage: covey-dump SAVE            prints a save file as a JSON scene\n"
    "       covey-dump FIRST SECOND    says where two saves first differ\n"
    "The exit status is 0 if all is well, 1 if the saves differ, and 2 for an error.\n";

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            return fputs(usage, stdout) < 0 ? TROUBLE : ALL_WELL;
        }
        if (argv[i][0] == '-') {
            print_line(stderr, "covey-dump: ", argv[i], "there is no such option; try --help");
            return TROUBLE;
        }
    }
    if (argc != 2 && argc != 3) {
        (void)fputs(usage, stderr);
        return TROUBLE;
    }
    save_file saves[2] = {{.path = argv[1]}, {.path = argv[2]}};
    int status = TROUBLE;
    if (open_save(&saves[0]) && (argc == 2 || open_save(&saves[1]))) {
        status = argc == 2 ? print_save(&saves[0]) : compare_saves(saves);
    }
    for (size_t i = 0; i < 2; i++) {
        cvy_world_destroy(saves[i].world);
        free(saves[i].bytes);
    }
    return fflush(stdout) == 0 ? status : TROUBLE;
}
