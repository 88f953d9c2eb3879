/* Buffers a view's text, escapes it and hands it to a file or writer. */
#include "inspect/printer.h"

#include "base/os_file.h"

#include <errno.h>
#include <float.h>
#include <stdarg.h>
#include <string.h>

cvy_result cvy_printer_open(cvy_printer *printer, cvy_store *store, const cvy_output *output,
                            cvy_dialect dialect)
{
    *printer = (cvy_printer){.store = store, .dialect = dialect};
    if (!output) {
        printer->file = stdout;
        return CVY_OK;
    }
    if (!output->path == !output->write) {
        return cvy_fail(&store->context, CVY_ERROR_ARGUMENT,
                        "an output needs exactly one of `path` and `write`");
    }
    printer->output = *output;
    if (output->path && !(printer->file = cvy_os_open_to_write(output->path))) {
        return cvy_fail(&store->context, CVY_ERROR_FILE, "cannot write \"%s\": %s", output->path,
                        strerror(errno));
    }
    return CVY_OK;
}

static void note_printing(cvy_printer *printer, bool succeeded)
{
    if (!succeeded && !printer->failed) {
        printer->failed = true;
        printer->cause = errno;
    }
}

static void flush_printer(cvy_printer *printer)
{
    size_t size = printer->used;
    printer->used = 0;
    if (printer->failed || !size) {
        return;
    }
    note_printing(printer, printer->file
                               ? fwrite(printer->buffer, 1, size, printer->file) == size
                               : printer->output.write(printer->buffer, size, printer->output.context));
}

cvy_result cvy_printer_close(cvy_printer *printer)
{
    flush_printer(printer);
    const char *path = printer->output.path;
    if (printer->file) {
        note_printing(printer, (path ? fclose(printer->file) : fflush(printer->file)) == 0);
    }
    if (!printer->failed) {
        return CVY_OK;
    }
    if (!printer->file) {
        return cvy_fail(&printer->store->context, CVY_ERROR_FILE,
                        "the output's `write` refused part of a view");
    }
    return cvy_fail(&printer->store->context, CVY_ERROR_FILE, "cannot write \"%s\": %s",
                    path ? path : "stdout", strerror(printer->cause));
}

void cvy_print_verbatim(cvy_printer *printer, const char *text, size_t size)
{
    printer->total += size;
    while (size) {
        if (printer->used == sizeof printer->buffer) {
            flush_printer(printer);
        }
        size_t part = CVY_MIN(size, sizeof printer->buffer - printer->used);
        memcpy(printer->buffer + printer->used, text, part);
        printer->used += part;
        text += part;
        size -= part;
    }
}

#define NOT_A_CHARACTER UINT32_C(0xffff)

/* Returns the bytes taken. Malformed UTF-8 gives NOT_A_CHARACTER for each of its bytes. */
static size_t decode_character(const char *text, size_t size, uint32_t *character)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t lead = (unsigned char)text[0];
    *character = lead < 0x80 ? lead : NOT_A_CHARACTER;
    size_t length = lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : 2;
    if (lead < 0xc0 || lead > 0xf4 || length > size) {
        return 1;
    }
    uint32_t value = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80) {
            return 1;
        }
        value = value << 6 | (uint32_t)(text[i] & 0x3f);
    }
    if (value < least[length] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff)) {
        return 1;
    }
    *character = value;
    return length;
}

/* Returns a character's escape, which may be written in `room`, or null if it stands for itself. */
static const char *escape_character(cvy_dialect dialect, uint32_t character, char room[8])
{
    static const char replacement[] = "\xef\xbf\xbd";
    bool control = character < 0x20 || (character >= 0x7f && character < 0xa0);
    if (character == '\n') {
        return "\\n";
    }
    if (character == NOT_A_CHARACTER || character == 0xfffe) {
        return replacement;
    }
    if (dialect == CVY_DIALECT_DOT) {
        /* Graphviz reads entities in labels, and has no way to write a control character. */
        if (control || character == '&') {
            return control ? replacement : "&amp;";
        }
    } else if (control || (dialect == CVY_DIALECT_JSON && character == '<')) {
        (void)snprintf(room, 8, "\\u%04x", (unsigned)(character & 0xff));
        return room;
    }
    if (dialect == CVY_DIALECT_TEXT) {
        return NULL;
    }
    return character == '"' ? "\\\"" : character == '\\' ? "\\\\" : NULL;
}

static void print_escaped(cvy_printer *printer, const char *text, size_t size)
{
    for (size_t at = 0; at < size;) {
        uint32_t character;
        char room[8];
        size_t length = decode_character(text + at, size - at, &character);
        const char *escape = escape_character(printer->dialect, character, room);
        cvy_print_verbatim(printer, escape ? escape : text + at, escape ? strlen(escape) : length);
        at += length;
    }
}

static void print_unsigned(cvy_printer *printer, unsigned long long value)
{
    char digits[20];
    size_t at = sizeof digits;
    do {
        digits[--at] = (char)('0' + value % 10);
        value /= 10;
    } while (value);
    cvy_print_verbatim(printer, digits + at, sizeof digits - at);
}

static void print_real(cvy_printer *printer, int precision, double value)
{
    if (!(value >= -DBL_MAX && value <= DBL_MAX)) {
        const char *word = value < 0 ? "-inf" : value > 0 ? "inf" : "nan";
        cvy_print_verbatim(printer, word, strlen(word));
        return;
    }
    static const char numeral[] = "0123456789+-e";
    char text[64];
    (void)snprintf(text, sizeof text, "%.*g", precision, value);
    /* Whatever lies between the two runs of digits is the locale's decimal point, of any length. */
    size_t whole = strspn(text, numeral);
    cvy_print_verbatim(printer, text, whole);
    if (text[whole]) {
        const char *rest = text + whole + strcspn(text + whole, numeral);
        cvy_print_verbatim(printer, ".", 1);
        cvy_print_verbatim(printer, rest, strlen(rest));
    }
}

/* Prints one conversion. `format` points behind its percent sign, and the result behind its end. */
static const char *print_conversion(cvy_printer *printer, const char *format, va_list *arguments)
{
    int precision = -1;
    if (*format == '.') {
        precision = va_arg(*arguments, int);
        format += 2;
    }
    size_t modifiers = strspn(format, "lz");
    char conversion = format[modifiers];
    /* NOLINTBEGIN(bugprone-branch-clone): the types that va_arg reads differ. */
    if (conversion == 's') {
        const char *text = va_arg(*arguments, const char *);
        print_escaped(printer, text, precision < 0 ? strlen(text) : strnlen(text, (size_t)precision));
    } else if (conversion == 'g') {
        print_real(printer, precision, va_arg(*arguments, double));
    } else if (conversion == 'u') {
        print_unsigned(printer, *format == 'z'   ? va_arg(*arguments, size_t)
                                : modifiers == 2 ? va_arg(*arguments, unsigned long long)
                                : modifiers == 1 ? va_arg(*arguments, unsigned long)
                                                 : va_arg(*arguments, unsigned));
    } else {
        long long value = modifiers == 2   ? va_arg(*arguments, long long)
                          : modifiers == 1 ? va_arg(*arguments, long)
                                           : va_arg(*arguments, int);
        cvy_print_verbatim(printer, "-", value < 0);
        print_unsigned(printer, value < 0 ? 0 - (unsigned long long)value : (unsigned long long)value);
    }
    /* NOLINTEND(bugprone-branch-clone) */
    return format + modifiers + 1;
}

void cvy_print(cvy_printer *printer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    while (*format) {
        size_t literal = strcspn(format, "%");
        cvy_print_verbatim(printer, format, literal);
        format += literal;
        if (*format) {
            format = print_conversion(printer, format + 1, &arguments);
        }
    }
    va_end(arguments);
}
