/* Reads a command line by tables of flags, and prints their help. */
#include "common/flags.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HELP_COLUMN = 22,
    STATUS_BAD_USAGE = 2
};

__attribute__((format(printf, 2, 3))) static _Noreturn void refuse(const char *program, const char *format,
                                                                   ...)
{
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: ", program);
    vfprintf(stderr, format, arguments);
    fprintf(stderr, "\nTry \"%s --help\".\n", program);
    va_end(arguments);
    exit(STATUS_BAD_USAGE);
}

/* Appends the digits at `*text` to `*value`, and returns how many there were: zero if they overflow. */
static int read_digits(const char **text, uint64_t *value)
{
    int count = 0;
    for (; isdigit((unsigned char)**text); ++*text, count++) {
        if (__builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, **text - '0', value)) {
            return 0;
        }
    }
    return count;
}

/* Takes 1500000, 1,500,000, 1_500_000, 1.5e6, 1500k and 1.5M. Whole numbers throughout keep a seed exact. */
static bool read_number(const char *text, uint64_t *value)
{
    *value = 0;
    if (!read_digits(&text, value)) {
        return false;
    }
    while (*text == ',' || *text == '_') {
        text++;
        if (read_digits(&text, value) != 3) {
            return false;
        }
    }

    int decimals = 0;
    if (*text == '.') {
        text++;
        decimals = read_digits(&text, value);
        /* Without a multiplier, 1.000 is one to some people and a thousand to others. */
        if (!decimals || !*text) {
            return false;
        }
    }

    uint64_t zeros = 0;
    const int suffix = tolower((unsigned char)*text);
    if (suffix == 'k' || suffix == 'm') {
        zeros = suffix == 'k' ? 3 : 6;
        text++;
    } else if (suffix == 'e') {
        text += text[1] == '+' ? 2 : 1;
        if (!read_digits(&text, &zeros) || zeros > 19) {
            return false;
        }
    }

    int shift = (int)zeros - decimals;
    for (; shift < 0 && *value % 10 == 0; shift++) {
        *value /= 10;
    }
    for (; shift > 0 && *value <= UINT64_MAX / 10; shift--) {
        *value *= 10;
    }
    return shift == 0 && !*text;
}

static void list_choices(const Flag *flag, char *text, size_t capacity)
{
    size_t length = 0;
    for (size_t i = 0; flag->choices[i] && length < capacity; i++) {
        length += (size_t)snprintf(text + length, capacity - length, "%s%s", i ? ", " : "", flag->choices[i]);
    }
}

static void set_number(const char *program, const Flag *flag, const char *value)
{
    const uint64_t most = flag->most ? flag->most : UINT64_MAX;
    if (!read_number(value, flag->number) || *flag->number < flag->least || *flag->number > most) {
        refuse(program, "--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not \"%s\"", flag->name,
               flag->least, most, value);
    }
}

static void set_choice(const char *program, const Flag *flag, const char *value)
{
    for (int i = 0; flag->choices[i]; i++) {
        if (strcmp(flag->choices[i], value) == 0) {
            *flag->choice = i;
            return;
        }
    }
    char choices[512] = "";
    list_choices(flag, choices, sizeof choices);
    refuse(program, "--%s takes one of %s; not \"%s\"", flag->name, choices, value);
}

static void print_flag(const Flag *flag)
{
    const char *value = flag->number ? "N" : flag->choice ? "NAME" : flag->text ? "FILE" : "";
    const int width = printf("  --%s %s", flag->name, flag->value_name ? flag->value_name : value);
    printf("%*s %s", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", flag->help);
    if (flag->number && *flag->number) {
        printf(" (default: %" PRIu64 ")", *flag->number);
    } else if (flag->choice) {
        char choices[512] = "";
        list_choices(flag, choices, sizeof choices);
        printf(": %s (default: %s)", choices, flag->choices[*flag->choice]);
    }
    putchar('\n');
}

static void print_help(const char *program, const char *about, const Flag *const *tables)
{
    printf("Usage: %s [FLAGS]\n%s\n\n", program, about);
    for (; *tables; tables++) {
        for (const Flag *flag = *tables; flag->name; flag++) {
            print_flag(flag);
        }
    }
    print_flag(&(Flag){.name = "help", .help = "print this and exit"});
    puts("\nA number may be written 1500000, 1,500,000, 1.5e6, 1500k or 1.5M.");
}

static const Flag *find_flag(const Flag *const *tables, const char *name, size_t length)
{
    for (; *tables; tables++) {
        for (const Flag *flag = *tables; flag->name; flag++) {
            if (strlen(flag->name) == length && strncmp(flag->name, name, length) == 0) {
                return flag;
            }
        }
    }
    return NULL;
}

static bool is_flag(const char *argument)
{
    return strncmp(argument, "--", 2) == 0;
}

void flags_parse(const char *program, const char *about, const Flag *const *tables, int argc, char **argv)
{
    /* The help comes first, while the tables still hold their defaults. */
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            print_help(program, about, tables);
            exit(EXIT_SUCCESS);
        }
    }

    for (int i = 1; i < argc; i++) {
        const char *argument = argv[i];
        const size_t length = strcspn(argument, "=");
        const Flag *flag = is_flag(argument) ? find_flag(tables, argument + 2, length - 2) : NULL;
        if (!flag) {
            refuse(program, "\"%s\" is not a flag of this program", argument);
        }

        const char *value = argument[length] ? argument + length + 1 : NULL;
        if (flag->on) {
            if (value) {
                refuse(program, "--%s takes no value, but was given \"%s\"", flag->name, value);
            }
            *flag->on = true;
            continue;
        }

        if (!value && i + 1 < argc && !is_flag(argv[i + 1])) {
            value = argv[++i];
        }
        if (!value || !*value) {
            refuse(program, "--%s needs a value", flag->name);
        }
        if (flag->number) {
            set_number(program, flag, value);
        } else if (flag->choice) {
            set_choice(program, flag, value);
        } else {
            *flag->text = value;
        }
    }
}
