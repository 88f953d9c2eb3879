/* Who is heard, how much they may send, and what a bad client can cost the host. */
#include "types.h"

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

static int get_status_as(session *client, const char *headers)
{
    return session_send(client, "GET /api/status?token=%s HTTP/1.1\r\n%s\r\n", client->token, headers);
}

/* The address of this process's own socket that listens on the port. */
static in_addr_t listening_address(int port)
{
    for (int descriptor = 0; descriptor < 1024; descriptor++) {
        int listens = 0;
        struct sockaddr_in address = {0};
        if (getsockopt(descriptor, SOL_SOCKET, SO_ACCEPTCONN, &listens, &(socklen_t){sizeof listens}) == 0 &&
            listens &&
            getsockname(descriptor, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0 &&
            ntohs(address.sin_port) == port) {
            return ntohl(address.sin_addr.s_addr);
        }
    }
    return INADDR_NONE;
}

SINGLE_TEST(it_listens_on_loopback_with_a_token_of_its_own)
{
    session first = session_open(world, (cvy_explorer_desc){0});
    session second = session_open(world, (cvy_explorer_desc){0});
    assert_int_equal(listening_address(first.port), INADDR_LOOPBACK);
    assert_memory_equal(cvy_explorer_url(first.explorer), "http://127.0.0.1:", 17);
    assert_int_equal(strlen(first.token), 32);
    assert_string_not_equal(first.token, second.token);
    session_close(&first);
    session_close(&second);
}

SINGLE_TEST(every_path_needs_the_whole_token)
{
    static const char request[] =
        "%s %s?token=%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10\r\n\r\n{\"step\":1}";
    session client = session_open(world, (cvy_explorer_desc){0});
    char wrong[4][80] = {""};
    (void)snprintf(wrong[1], sizeof *wrong, "%.31s", client.token);
    (void)snprintf(wrong[2], sizeof *wrong, "%.31sx", client.token);
    (void)snprintf(wrong[3], sizeof *wrong, "%s0", client.token);
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_refusal(&client, session_send(&client, request, "GET", "/", wrong[i]), 401, "token");
        assert_int_equal(session_send(&client, request, "GET", "/absent", wrong[i]), 401);
        assert_int_equal(session_send(&client, request, "POST", "/api/time", wrong[i]), 401);
    }
    assert_int_equal(session_send(&client, "GET /api/status HTTP/1.1\r\nHost: localhost\r\n\r\n"), 401);
    assert_int_equal(cvy_world_frame(world), 0);
    assert_answered(
        session_send(&client, "GET /?token=%s HTTP/1.1\r\nHost: localhost\r\n\r\n", client.token));
    assert_non_null(strstr(client.text, "Content-Type: text/html"));
    assert_non_null(strstr(client.text, "frame-ancestors 'none'"));
    assert_non_null(strstr(client.body, "</html>"));
    session_close(&client);
}

SINGLE_TEST(a_foreign_host_or_origin_is_refused_even_with_the_token)
{
    session client = session_open(world, (cvy_explorer_desc){.host_name = "devkit.test"});
    assert_answered(get_status_as(&client, "Host: 127.0.0.1:9\r\nOrigin: http://127.0.0.1:9\r\n"));
    assert_answered(get_status_as(&client, "Host: LOCALHOST\r\n"));
    assert_answered(get_status_as(&client, "Host: devkit.test:80\r\n"));
    const char *const hosts[] = {"other.test", "localhost.other.test",   "127.0.0.1.other.test",
                                 "192.0.2.1",  "localhost:1@other.test", ":80"};
    const char *const origins[] = {"http://other.test", "null", "http://localhost:10", "https://localhost:1",
                                   "http://localhost:1.other.test"};
    char headers[256];
    for (size_t i = 0; i < COUNT_OF(hosts); i++) {
        (void)snprintf(headers, sizeof headers, "Host: %s\r\n", hosts[i]);
        assert_refusal(&client, get_status_as(&client, headers), 403, "Host");
    }
    for (size_t i = 0; i < COUNT_OF(origins); i++) {
        (void)snprintf(headers, sizeof headers, "Host: localhost:1\r\nOrigin: %s\r\n", origins[i]);
        assert_refusal(&client, get_status_as(&client, headers), 403, "Origin");
    }
    assert_refusal(&client, get_status_as(&client, ""), 403, "Host");
    assert_int_equal(
        session_send(&client, "OPTIONS /api/edit HTTP/1.1\r\nHost: localhost\r\nOrigin: http://other.test\r\n"
                              "Access-Control-Request-Method: POST\r\n\r\n"),
        403);
    assert_null(strstr(client.text, "Access-Control"));
    session_close(&client);
}

SINGLE_TEST(nothing_is_edited_unless_the_host_allows_it)
{
    const char *const ops[] = {"set", "enable", "add", "remove", "name", "destroy", "system"};
    const cvy_entity entity = cvy_spawn(world, CVY_ZERO(Weapon));
    const uint64_t hash = cvy_world_hash(world);
    create_burning(world);
    session client = session_open(world, (cvy_explorer_desc){0});
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        assert_refusal(
            &client,
            post(&client, "edit",
                 "{'op':'%s','entity':'%s','component':'Weapon','path':'kills','value':1,'on':false,"
                 "'name':'x','system':'burn'}",
                 ops[i], id_of(entity)),
            403, "does not allow edits");
    }
    assert_int_equal(cvy_world_hash(world), hash);
    assert_answered(get(&client, "status"));
    assert_shown(&client, "editable", "false");
    session_close(&client);
}

SINGLE_TEST(requests_that_are_too_long_or_malformed_are_refused)
{
    static const char head[] = "POST /api/time?token=%s HTTP/1.1\r\nHost: localhost\r\n%s\r\n";
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_answered(post(&client, "time", "{'step':0}%*s", 65536 - 10, ""));
    assert_refusal(&client, session_send(&client, head, client.token, "Content-Length: 65537\r\n"), 413,
                   "65536");
    assert_int_equal(session_send(&client, head, client.token, "Content-Length: 99999999999\r\n"), 413);
    assert_int_equal(session_send(&client, head, client.token, "Transfer-Encoding: chunked\r\n"), 411);
    assert_int_not_equal(session_send(&client,
                                      "GET /?token=%s HTTP/1.1\r\nHost: localhost\r\nLong: %017000d\r\n\r\n",
                                      client.token, 0),
                         200);
    assert_refusal(&client, post(&client, "time", "{'step':"), 400, "JSON");
    assert_refusal(&client, post(&client, "time", "[]"), 400, "array");
    assert_refusal(&client, post(&client, "time", "%s", ""), 400, "JSON");
    assert_refusal(&client, get(&client, "entities?q=\xff"), 400, "UTF-8");
    assert_refusal(&client, get(&client, "time"), 405, "POST");
    assert_refusal(&client, get(&client, "../meson.build"), 404, "no path");
    assert_int_not_equal(session_send(&client, "nonsense\r\n\r\n"), 200);
    assert_answered(get(&client, "status"));
    session_close(&client);
}

SINGLE_TEST(names_stay_text)
{
    static const char markup[] = "</script><b title=\"\\\">\n";
    named(world, markup, cvy_spawn(world));
    named(world, "caf\xe9 \xc3\xa9\xed\xa0\x80", cvy_spawn(world));
    cvy_system_create(
        world, &(cvy_system_desc){.name = markup, .each = burn, .terms = CVY_TERMS(CVY_WRITE(Health))});
    session client = session_open(world, (cvy_explorer_desc){0});
    assert_answered(get(&client, "entities"));
    assert_string_equal(json_string_value(at(&client, "entities/0/name")), markup);
    assert_string_equal(json_string_value(at(&client, "entities/1/name")),
                        "caf\xef\xbf\xbd \xc3\xa9\xef\xbf\xbd\xef\xbf\xbd\xef\xbf\xbd");
    assert_answered(get(&client, "schedule"));
    assert_non_null(strstr(each(&client, "systems", "name"), markup));
    assert_refusal(&client, get(&client, "entity?id=<b>"), 400, "<b>");
    assert_non_null(strstr(client.text, "Content-Type: application/json"));
    assert_non_null(strstr(client.text, "nosniff"));
    assert_answered(
        session_send(&client, "GET /?token=%s HTTP/1.1\r\nHost: localhost\r\n\r\n", client.token));
    assert_null(strstr(client.body, "<b title"));
    session_close(&client);
}

static bool is_readable(int connection)
{
    return poll(&(struct pollfd){.fd = connection, .events = POLLIN}, 1, 0) > 0;
}

static int send_get(const session *client, const char *path)
{
    char request[256];
    (void)snprintf(request, sizeof request, "GET %s&token=%s HTTP/1.1\r\nHost: localhost\r\n\r\n", path,
                   client->token);
    const int connection = session_connect(client);
    send_text(connection, request);
    return connection;
}

/* No clock is read. Had the host waited for any of these clients, the server would have hung up on them, or
 * all the threads would have ended, before the host came back. */
SINGLE_TEST(stuck_and_vanished_clients_hold_up_neither_a_frame_nor_the_end)
{
    static char long_name[16000], half_post[256];
    memset(long_name, 'x', sizeof long_name - 1);
    for (int i = 0; i < 1000; i++) {
        named(world, long_name, cvy_spawn(world));
    }
    session client = session_open(world, (cvy_explorer_desc){0});
    /* This one never reads its answer, which is more than the sockets hold. */
    const int deaf = send_get(&client, "/api/entities?limit=1000");
    while (!is_readable(deaf)) {
        cvy_explorer_poll(client.explorer, 0.001);
    }
    close(send_get(&client, "/api/entities?limit=10"));

    const int silent = session_connect(&client), slow = session_connect(&client);
    (void)snprintf(half_post, sizeof half_post,
                   "POST /api/time?token=%s HTTP/1.1\r\nHost: localhost\r\nContent-Length: 50\r\n\r\n{",
                   client.token);
    send_text(slow, half_post);
    step_frames(&client, 10);
    assert_int_equal(cvy_world_frame(world), 10);
    assert_false(is_readable(silent) || is_readable(slow));

    const int unanswered = send_get(&client, "/api/status?");
    assert_false(session_stop_explorer(&client));
    /* The server hangs up by itself. */
    session_receive(&client, silent);
    session_receive(&client, slow);
    session_receive(&client, deaf);
    assert_null(client.json);
    /* CivetWeb never closes a connection that it accepted just as it stopped, so this waits for no end. */
    shutdown(unanswered, SHUT_RD);
    assert_int_not_equal(session_receive(&client, unanswered), 200);
    session_close(&client);
}

SINGLE_TEST(a_host_that_does_not_poll_gives_a_timely_refusal_and_loses_the_request)
{
    session client = session_open(world, (cvy_explorer_desc){0});
    cvy_explorer *explorer = client.explorer;
    client.explorer = NULL;
    assert_refusal(&client, post(&client, "time", "{'paused':false}"), 503, "has not polled");
    client.explorer = explorer;
    assert_false(cvy_explorer_poll(explorer, 0));
    session_close(&client);
}
