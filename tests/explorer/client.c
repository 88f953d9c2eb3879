/* HTTP over a plain socket, so that a test can send what no library would. */
#include "client.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_REQUEST = 1 << 17,
    READ_SIZE = 1 << 16
};

session session_open(cvy_world *world, cvy_explorer_desc desc)
{
    desc.paused = true;
    session self = {.world = world, .explorer = cvy_explorer_create(world, &desc)};
    assert_non_null(self.explorer);
    const char *url = cvy_explorer_url(self.explorer);
    self.port = (int)strtol(strrchr(url, ':') + 1, NULL, 10);
    (void)snprintf(self.token, sizeof self.token, "%s", strchr(url, '=') + 1);
    return self;
}

static void forget_answer(session *self)
{
    free(self->text);
    json_decref(self->json);
    self->text = NULL;
    self->json = NULL;
}

/* A thread that has ended, but that CivetWeb has not joined when the program exits, counts as a leak. */
static void await_server_threads(void)
{
    sleep(3);
}

bool session_stop_explorer(session *self)
{
    static bool will_await;
    const bool has_stopped = cvy_explorer_destroy(self->explorer);
    self->explorer = NULL;
    if (!has_stopped && !will_await) {
        will_await = atexit(await_server_threads) == 0;
    }
    return has_stopped;
}

void session_close(session *self)
{
    forget_answer(self);
    session_stop_explorer(self);
    assert_ok(cvy_world_error(self->world, NULL));
}

int session_connect(const session *self)
{
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)self->port),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int connection = socket(AF_INET, SOCK_STREAM, 0);
    assert_ok(connect(connection, (const struct sockaddr *)&address, sizeof address));
    return connection;
}

void send_text(int connection, const char *text)
{
    /* The server may hang up on a request that is too long, before it is all sent. */
    (void)send(connection, text, strlen(text), MSG_NOSIGNAL);
}

int session_receive(session *self, int connection)
{
    forget_answer(self);
    size_t size = 0;
    for (ssize_t count = -1; count != 0;) {
        self->text = realloc(self->text, size + READ_SIZE + 1);
        assert_non_null(self->text);
        count = recv(connection, self->text + size, READ_SIZE, self->explorer ? MSG_DONTWAIT : 0);
        if (count > 0) {
            size += (size_t)count;
        } else if (count < 0 && errno != EAGAIN) {
            break;
        } else if (count < 0 && cvy_explorer_poll(self->explorer, 0.0005)) {
            assert_ok(cvy_world_step(self->world, 1));
        }
    }
    close(connection);
    self->text[size] = 0;
    const char *gap = strstr(self->text, "\r\n\r\n");
    self->body = gap ? gap + 4 : "";
    self->json = json_loads(self->body, 0, NULL);
    self->status = gap ? (int)strtol(self->text + strlen("HTTP/1.1 "), NULL, 10) : 0;
    return self->status;
}

#define FORMAT_INTO(text, format)                                                                            \
    do {                                                                                                     \
        va_list arguments;                                                                                   \
        va_start(arguments, format);                                                                         \
        assert_in_range(vsnprintf(text, sizeof(text), format, arguments), 0, sizeof(text) - 1);              \
        va_end(arguments);                                                                                   \
    } while (0)

int session_send(session *self, const char *format, ...)
{
    static char request[MOST_REQUEST];
    FORMAT_INTO(request, format);
    const int connection = session_connect(self);
    send_text(connection, request);
    return session_receive(self, connection);
}

int get(session *self, const char *target, ...)
{
    char plain[2048], encoded[3 * sizeof plain] = "";
    FORMAT_INTO(plain, target);
    size_t length = 0;
    for (const unsigned char *letter = (unsigned char *)plain; *letter; letter++) {
        const bool is_plain = isalnum(*letter) || strchr("?&=", *letter);
        length += (size_t)snprintf(encoded + length, 4, is_plain ? "%c" : "%%%02X", *letter);
    }
    return session_send(self,
                        "GET /api/%s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nAuthorization: Bearer %s\r\n\r\n",
                        encoded, self->port, self->token);
}

static void exchange_quotes(char *text, char from, char to)
{
    for (; (text = strchr(text, from)); text++) {
        *text = to;
    }
}

int post(session *self, const char *path, const char *body, ...)
{
    static char text[MOST_REQUEST];
    FORMAT_INTO(text, body);
    exchange_quotes(text, '\'', '"');
    return session_send(self,
                        "POST /api/%s HTTP/1.1\r\nHost: 127.0.0.1:%d\r\nAuthorization: Bearer %s\r\n"
                        "Content-Length: %zu\r\n\r\n%s",
                        path, self->port, self->token, strlen(text), text);
}

void step_frames(session *self, int count)
{
    assert_answered(post(self, "time", "{'step':%d}", count));
    while (cvy_explorer_poll(self->explorer, 0)) {
        assert_ok(cvy_world_step(self->world, 1));
    }
}

static const json_t *child_of(const json_t *json, const char *step)
{
    if (!json_is_array(json)) {
        return json_object_get(json, step);
    }
    if (isdigit((unsigned char)*step)) {
        return json_array_get(json, strtoul(step, NULL, 10));
    }
    for (size_t i = 0; i < json_array_size(json); i++) {
        const json_t *item = json_array_get(json, i), *path = json_object_get(item, "path");
        const char *name = json_string_value(path ? path : json_object_get(item, "name"));
        if (name && strcmp(name, step) == 0) {
            return item;
        }
    }
    return NULL;
}

const json_t *at(const session *self, const char *path)
{
    char steps[256], *rest = NULL;
    (void)snprintf(steps, sizeof steps, "%s", path);
    const json_t *json = self->json;
    for (char *step = strtok_r(steps, "/", &rest); step; step = strtok_r(NULL, "/", &rest)) {
        json = child_of(json, step);
    }
    return json;
}

static size_t show(const json_t *json, char *text, size_t capacity)
{
    const size_t length =
        json_dumpb(json, text, capacity - 1, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    assert_true(length < capacity);
    text[length] = 0;
    exchange_quotes(text, '"', '\'');
    return length;
}

const char *shown(const session *self, const char *path)
{
    static char text[8192];
    return at(self, path) && show(at(self, path), text, sizeof text) ? text : "missing";
}

const char *each(const session *self, const char *path, const char *key)
{
    static char text[16384];
    const json_t *list = at(self, path);
    assert_true(json_is_array(list));
    size_t length = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *value = json_object_get(json_array_get(list, i), key);
        length += json_is_string(value)
                      ? (size_t)snprintf(text + length, sizeof text - length, "%s", json_string_value(value))
                      : show(value, text + length, sizeof text - length);
        assert_true(length + 1 < sizeof text);
        text[length++] = ' ';
    }
    text[length - (length > 0)] = 0;
    return text;
}

const char *id_of(cvy_entity entity)
{
    static char texts[8][32];
    static size_t next;
    char *text = texts[next++ % COUNT_OF(texts)];
    (void)snprintf(text, sizeof *texts, "#%u.%u", cvy_entity_index(entity), (unsigned)(entity >> 32));
    return text;
}
