/* The network's side. CivetWeb's threads read and check each request, queue it for the host, and then write
 * the answer. The host only ever takes a lock that nobody holds across a read or a write. */
#ifndef COVEY_EXPLORER_SERVER_H
#define COVEY_EXPLORER_SERVER_H

#include "request.h"

enum {
    CVX_SERVER_THREADS = 12 /* a browser opens up to six connections, some of them in advance */
};

typedef struct cvx_server cvx_server;

/* `routes` ends with a null path, and lasts for ever. Null if it failed `outcome`. */
cvx_server *cvx_server_start(const cvy_explorer_desc *desc, const cvx_route *routes, cvx_request *outcome);

const char *cvx_server_url(const cvx_server *server);

/* One load, with no lock. */
bool cvx_server_has_requests(const cvx_server *server);

/* Takes the oldest request, or the oldest urgent one. It waits for one until `deadline`, which is on the
 * clock of cvx_seconds_now, and then returns null. Each must be given back. */
cvx_request *cvx_server_take(cvx_server *server, bool only_urgent, double deadline);
void cvx_server_give_back(cvx_server *server, cvx_request *request);

/* As cvy_explorer_destroy describes. */
bool cvx_server_stop(cvx_server *server);

#endif
