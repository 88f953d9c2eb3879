/* Runs CivetWeb, and hands requests between its threads and the host's. */
#include "server.h"

#include "guards.h"

#include <arpa/inet.h>
#include <civetweb.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#define MOST_HEADER_BYTES "16384"
#define CLIENT_TIMEOUT_MS "5000"
#define HOST_TIMEOUT_SECONDS 5.0
#define STOP_SECONDS 0.1
#define KNOCK_SECONDS 0.005

enum {
    MOST_BODY_BYTES = 65536
};

struct cvx_server {
    struct mg_context *civetweb;
    const cvx_route *routes;
    cvx_guards guards;
    struct sockaddr_in socket_address; /* where this machine reaches it */
    char url[CVY_MAX_NAME + 128];

    /* The lock guards the rest, and `changed` announces every change to it. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    _Atomic(cvx_request *) oldest; /* relaxed: without the lock, it is only compared with null */
    double last_look;              /* when the host last looked for a request */
    bool is_stopping, has_stopped;
    bool is_abandoned; /* the host has left, so the thread that stops CivetWeb frees this */
};

static struct timespec to_timespec(double seconds)
{
    const time_t whole = (time_t)seconds;
    return (struct timespec){.tv_sec = whole, .tv_nsec = (long)((seconds - (double)whole) * 999999999.0)};
}

/* False if the deadline has passed. The caller holds the lock. */
static bool wait_for_change(cvx_server *server, double deadline)
{
    const double now = cvx_seconds_now();
    if (now >= deadline) {
        return false;
    }
#ifdef __APPLE__ /* A condition cannot be given the monotonic clock there. */
    const struct timespec left = to_timespec(deadline - now);
    pthread_cond_timedwait_relative_np(&server->changed, &server->lock, &left);
#else
    const struct timespec until = to_timespec(deadline);
    pthread_cond_timedwait(&server->changed, &server->lock, &until);
#endif
    return true;
}

static cvx_request *oldest_request(const cvx_server *server)
{
    return atomic_load_explicit(&server->oldest, memory_order_relaxed);
}

/* Puts `replacement` where the queue has `request`, which is null for its end. The caller holds the lock. */
static void relink(cvx_server *server, const cvx_request *request, cvx_request *replacement)
{
    cvx_request *before = oldest_request(server);
    if (before == request) {
        atomic_store_explicit(&server->oldest, replacement, memory_order_relaxed);
        return;
    }
    while (before && before->next != request) {
        before = before->next;
    }
    if (before) {
        before->next = replacement;
    }
}

/* A request that the host has put off goes on waiting, for as long as the host polls. */
static void await_host(cvx_server *server, cvx_request *request)
{
    const double arrival = cvx_seconds_now();
    pthread_mutex_lock(&server->lock);
    relink(server, NULL, request);
    pthread_cond_broadcast(&server->changed);
    while (!request->is_answered) {
        const double deadline =
            (server->last_look > arrival ? server->last_look : arrival) + HOST_TIMEOUT_SECONDS;
        if (request->is_taken) {
            pthread_cond_wait(&server->changed, &server->lock);
        } else if (server->is_stopping || !wait_for_change(server, deadline)) {
            relink(server, request, request->next);
            cvx_refuse(request, CVX_UNAVAILABLE,
                       server->is_stopping ? "the program is closing the explorer"
                                           : "the program has not polled the explorer for five seconds");
            break;
        }
    }
    pthread_mutex_unlock(&server->lock);
}

bool cvx_server_has_requests(const cvx_server *server)
{
    return oldest_request(server) != NULL;
}

cvx_request *cvx_server_take(cvx_server *server, bool only_urgent, double deadline)
{
    cvx_request *request = NULL;
    pthread_mutex_lock(&server->lock);
    do {
        server->last_look = cvx_seconds_now();
        request = oldest_request(server);
        while (request && only_urgent && !request->is_urgent) {
            request = request->next;
        }
    } while (!request && wait_for_change(server, deadline));
    if (request) {
        relink(server, request, request->next);
        request->is_taken = true;
    }
    pthread_mutex_unlock(&server->lock);
    return request;
}

void cvx_server_give_back(cvx_server *server, cvx_request *request)
{
    pthread_mutex_lock(&server->lock);
    request->is_answered = true;
    pthread_mutex_unlock(&server->lock);
    pthread_cond_broadcast(&server->changed);
}

/* Decodes the query into an object of strings. */
static bool read_parameters(cvx_request *request, const char *query)
{
    char *copy = strdup(query ? query : ""), *rest = NULL;
    request->arguments = json_object();
    if (!copy || !request->arguments) {
        free(copy);
        return cvx_refuse_memory(request);
    }
    for (char *name = strtok_r(copy, "&", &rest); name; name = strtok_r(NULL, "&", &rest)) {
        char *value = name + strcspn(name, "=");
        if (*value) {
            *value++ = 0;
        }
        const int size = (int)strlen(value);
        const int length = mg_url_decode(value, size, value, size + 1, 1);
        if (length != (int)strlen(value) ||
            json_object_set_new(request->arguments, name, json_string(value)) != 0) {
            cvx_refuse(request, CVX_BAD_REQUEST, "the parameter \"%s\" is not text in UTF-8", name);
        }
    }
    free(copy);
    return request->status == CVX_OK;
}

static bool read_body(cvx_request *request, struct mg_connection *connection)
{
    const long long size = mg_get_request_info(connection)->content_length;
    if (size < 0 || mg_get_header(connection, "Transfer-Encoding")) {
        return cvx_refuse(request, CVX_LENGTH_REQUIRED, "a POST needs a Content-Length");
    }
    if (size > MOST_BODY_BYTES) {
        return cvx_refuse(request, CVX_TOO_LARGE, "the body has %lld bytes, and may have %d", size,
                          MOST_BODY_BYTES);
    }
    char *body = malloc((size_t)size + 1);
    if (!body) {
        return cvx_refuse_memory(request);
    }
    const int length = size ? mg_read(connection, body, (size_t)size) : 0;
    json_error_t error = {.text = "it is cut short"};
    json_decref(request->arguments);
    request->arguments =
        length == size ? json_loadb(body, (size_t)size, JSON_REJECT_DUPLICATES, &error) : NULL;
    free(body);
    return json_is_object(request->arguments) ||
           cvx_refuse(request, CVX_BAD_REQUEST, "the body is no JSON object: %s",
                      request->arguments ? "it is an array" : error.text);
}

static bool find_route(const cvx_server *server, cvx_request *request, const char *method, const char *path)
{
    const cvx_route *route = server->routes;
    while (route->path && strcmp(route->path, path) != 0) {
        route++;
    }
    request->route = route;
    if (!route->path) {
        return cvx_refuse(request, CVX_NOT_FOUND, "the explorer has no path \"%s\"", path);
    }
    request->is_urgent = route->is_urgent || cvx_has_argument(request, "urgent");
    return strcmp(route->method, method) == 0 ||
           cvx_refuse(request, CVX_BAD_METHOD, "%s takes %s, not %s", path, route->method, method);
}

static const char *token_of(const cvx_request *request, const struct mg_connection *connection)
{
    static const char scheme[] = "Bearer ";
    const char *header = mg_get_header(connection, "Authorization");
    return header && strncasecmp(header, scheme, strlen(scheme)) == 0
               ? header + strlen(scheme)
               : json_string_value(json_object_get(request->arguments, "token"));
}

/* The guards come first, so that a stranger learns nothing, and no body is read for one. */
static bool read_request(const cvx_server *server, cvx_request *request, struct mg_connection *connection)
{
    const struct mg_request_info *info = mg_get_request_info(connection);
    return cvx_guards_admit_site(&server->guards, request, mg_get_header(connection, "Host"),
                                 mg_get_header(connection, "Origin")) &&
           read_parameters(request, info->query_string) &&
           cvx_guards_admit_token(&server->guards, request, token_of(request, connection)) &&
           find_route(server, request, info->request_method, info->local_uri ? info->local_uri : "") &&
           (strcmp(info->request_method, "POST") != 0 || read_body(request, connection));
}

static int append_dumped(const char *text, size_t size, void *request)
{
    return cvx_write_bytes(text, size, request) ? 0 : -1;
}

static void write_answer(cvx_request *request, struct mg_connection *connection)
{
    if (request->status != CVX_OK) {
        json_decref(request->json);
        request->json = json_pack("{so}", "error", cvx_text(request->error));
        request->size = 0;
    }
    if (request->json && json_dump_callback(request->json, append_dumped, request, JSON_COMPACT) != 0) {
        request->status = CVX_NO_MEMORY;
        request->size = 0;
    }
    const unsigned microseconds = (unsigned)(request->seconds * 1e6); /* a float would follow the locale */
    /* The page may run only its own script, talk only to this server, and appear in no other site's frame. */
    mg_printf(connection,
              "HTTP/1.1 %d %s\r\n"
              "Content-Type: %s; charset=utf-8\r\n"
              "Content-Length: %zu\r\n"
              "Server-Timing: host;dur=%u.%03u\r\n"
              "Connection: close\r\n"
              "Cache-Control: no-store\r\n"
              "Referrer-Policy: same-origin\r\n"
              "X-Content-Type-Options: nosniff\r\n"
              "Content-Security-Policy: default-src 'none'; script-src 'unsafe-inline'; "
              "style-src 'unsafe-inline'; img-src data:; connect-src 'self'; frame-ancestors 'none'\r\n\r\n",
              request->status, mg_get_response_code_text(connection, request->status),
              request->is_html && request->status == CVX_OK ? "text/html" : "application/json", request->size,
              microseconds / 1000, microseconds % 1000);
    if (request->size) {
        mg_write(connection, request->bytes, request->size);
    }
}

/* It handles every request, so CivetWeb's own files, scripts and cross-origin answers are never reached. */
static int handle_request(struct mg_connection *connection)
{
    cvx_server *server = mg_get_request_info(connection)->user_data;
    cvx_request request = {.status = CVX_OK};
    mg_disable_connection_keep_alive(connection);
    if (read_request(server, &request, connection)) {
        await_host(server, &request);
    }
    write_answer(&request, connection);
    json_decref(request.arguments);
    json_decref(request.json);
    free(request.bytes);
    return request.status;
}

static void free_server(cvx_server *server)
{
    pthread_cond_destroy(&server->changed);
    pthread_mutex_destroy(&server->lock);
    free(server);
}

/* CivetWeb counts its users, but with no lock before the first. */
static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

static void count_library_user(bool arrives)
{
    pthread_mutex_lock(&library_lock);
    (void)(arrives ? mg_init_library(0) : mg_exit_library());
    pthread_mutex_unlock(&library_lock);
}

/* Threads inherit their maker's mask, and signals are for the host. Returns the mask to restore. */
static sigset_t block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

static bool start_listening(cvx_server *server, int port, cvx_request *outcome)
{
    char address[INET_ADDRSTRLEN], listening[INET_ADDRSTRLEN + 16], threads[16];
    inet_ntop(AF_INET, &server->guards.address, address, sizeof address);
    (void)snprintf(listening, sizeof listening, "%s:%d", address, port);
    (void)snprintf(threads, sizeof threads, "%d", CVX_SERVER_THREADS);
    /* clang-format off */
    const char *options[] = {
        "listening_ports", listening,
        "num_threads", threads,
        "max_request_size", MOST_HEADER_BYTES,
        "request_timeout_ms", CLIENT_TIMEOUT_MS,
        "tcp_nodelay", "1",
        NULL,
    };
    /* clang-format on */
    const struct mg_callbacks callbacks = {.begin_request = handle_request};
    count_library_user(true);
    const sigset_t signals = block_signals();
    server->civetweb = mg_start(&callbacks, server, options);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    if (!server->civetweb) {
        count_library_user(false);
        return cvx_refuse(outcome, CVX_UNAVAILABLE,
                          "it cannot listen on %s: the port is taken or reserved, or the address is not this "
                          "machine's",
                          listening);
    }

    struct mg_server_port bound = {0};
    mg_get_server_ports(server->civetweb, 1, &bound);
    server->socket_address = (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons((uint16_t)bound.port), .sin_addr = server->guards.address};
    if (server->guards.address.s_addr == htonl(INADDR_ANY)) {
        server->socket_address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    }
    inet_ntop(AF_INET, &server->socket_address.sin_addr, address, sizeof address);
    (void)snprintf(server->url, sizeof server->url, "http://%s:%d/?token=%s",
                   *server->guards.host_name ? server->guards.host_name : address, bound.port,
                   server->guards.token);
    return true;
}

cvx_server *cvx_server_start(const cvy_explorer_desc *desc, const cvx_route *routes, cvx_request *outcome)
{
    cvx_server *server = calloc(1, sizeof *server);
    if (!server) {
        cvx_refuse_memory(outcome);
        return NULL;
    }
    server->routes = routes;
    pthread_mutex_init(&server->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
#ifndef __APPLE__
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
#endif
    pthread_cond_init(&server->changed, &monotonic);
    pthread_condattr_destroy(&monotonic);
    if (!cvx_guards_open(&server->guards, desc, outcome) || !start_listening(server, desc->port, outcome)) {
        free_server(server);
        return NULL;
    }
    return server;
}

const char *cvx_server_url(const cvx_server *server)
{
    return server->url;
}

static void stop_civetweb(cvx_server *server)
{
    mg_stop(server->civetweb);
    count_library_user(false);
}

static void *run_stopper(void *context)
{
    cvx_server *server = context;
    stop_civetweb(server);
    pthread_mutex_lock(&server->lock);
    server->has_stopped = true;
    const bool is_abandoned = server->is_abandoned;
    pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);
    if (is_abandoned) {
        free_server(server);
    }
    return NULL;
}

/* Connects to the server's own port and hangs up, which wakes the thread that listens. False if the port has
 * been closed. */
static bool knock(const cvx_server *server)
{
    const int knocker = socket(AF_INET, SOCK_STREAM, 0);
    if (knocker < 0) {
        return true;
    }
    fcntl(knocker, F_SETFL, O_NONBLOCK);
    const struct sockaddr *address = (const struct sockaddr *)&server->socket_address;
    int error = connect(knocker, address, sizeof server->socket_address) == 0 ? 0 : errno;
    if (error == EINPROGRESS) {
        getsockopt(knocker, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){sizeof error});
    }
    close(knocker);
    return error != ECONNREFUSED;
}

/* Each of CivetWeb's threads sleeps on its socket for up to two seconds before it sees that it must stop, and
 * mg_stop waits for them all. So another thread calls that, and the host waits only briefly. */
bool cvx_server_stop(cvx_server *server)
{
    pthread_mutex_lock(&server->lock);
    server->is_stopping = true;
    pthread_cond_broadcast(&server->changed);
    pthread_mutex_unlock(&server->lock);

    pthread_t stopper;
    const sigset_t signals = block_signals();
    const bool has_stopper = pthread_create(&stopper, NULL, run_stopper, server) == 0;
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
    if (!has_stopper) {
        stop_civetweb(server);
        free_server(server);
        return true;
    }

    const double deadline = cvx_seconds_now() + STOP_SECONDS;
    pthread_mutex_lock(&server->lock);
    for (bool is_listening = true; !server->has_stopped && cvx_seconds_now() < deadline;) {
        is_listening = is_listening && knock(server);
        wait_for_change(server, cvx_seconds_now() + KNOCK_SECONDS);
    }
    const bool has_stopped = server->has_stopped;
    server->is_abandoned = !has_stopped;
    pthread_mutex_unlock(&server->lock);
    if (has_stopped) {
        pthread_join(stopper, NULL);
        free_server(server);
    } else {
        pthread_detach(stopper);
    }
    return has_stopped;
}
