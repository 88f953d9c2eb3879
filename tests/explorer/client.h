/* A test's explorer, and a client of it. One thread plays both parts: it sends a request, and then polls and
 * steps as a host does until the answer has come. It connects only to the port that its own explorer gave. */
#ifndef COVEY_TESTS_EXPLORER_CLIENT_H
#define COVEY_TESTS_EXPLORER_CLIENT_H

#include "support/suite.h"

#include <covey/explorer.h>

#include <jansson.h>

typedef struct session {
    cvy_world *world;
    cvy_explorer *explorer;
    int port;
    char token[64];

    /* The last answer. */
    int status;
    char *text;       /* all of it */
    const char *body; /* within `text` */
    json_t *json;     /* null unless the body is JSON */
} session;

/* The world starts paused. */
session session_open(cvy_world *world, cvy_explorer_desc desc);
void session_close(session *self);
/* Destroys the explorer early, and returns what cvy_explorer_destroy does. */
bool session_stop_explorer(session *self);

int session_connect(const session *self);
void send_text(int connection, const char *text);

/* Reads the answer and closes the connection. Meanwhile it plays the host, if there is still an explorer.
 * Returns the status, or zero if the server hung up without one. */
int session_receive(session *self, int connection);

/* Sends a whole request as it is given, and returns the status. */
__attribute__((format(printf, 2, 3))) int session_send(session *self, const char *format, ...);

/* `target` follows /api/, and is URL-encoded here, apart from its ? and &. In a body, ' stands for ". */
__attribute__((format(printf, 2, 3))) int get(session *self, const char *target, ...);
__attribute__((format(printf, 3, 4))) int post(session *self, const char *path, const char *body, ...);

/* Runs frames by the API, and returns once they have run. */
void step_frames(session *self, int count);

/* A part of the last answer, by a path such as "entities/0/id". A step that is no index or key picks the
 * item of a list whose "name" or "path" it is. Null if there is none. */
const json_t *at(const session *self, const char *path);

/* That part as compact JSON with ' for ", valid until the next call. */
const char *shown(const session *self, const char *path);

/* The `key` of each item of that part, joined by spaces, valid until the next call. */
const char *each(const session *self, const char *path, const char *key);

/* Such as "#3.1", valid for the next few calls. */
const char *id_of(cvy_entity entity);

#define assert_shown(self, path, expected) assert_string_equal(shown(self, path), expected)
#define assert_answered(call) assert_int_equal(call, 200)
#define assert_refusal(self, call, code, words)                                                              \
    do {                                                                                                     \
        assert_int_equal(call, code);                                                                        \
        if (!strstr(shown(self, "error"), words)) {                                                          \
            fail_msg("%s lacks \"%s\"", shown(self, "error"), words);                                        \
        }                                                                                                    \
    } while (0)

#endif
