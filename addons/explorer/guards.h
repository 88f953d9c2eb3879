/* Decides whether a request may be heard at all. Any thread may ask, once the guards are open. */
#ifndef COVEY_EXPLORER_GUARDS_H
#define COVEY_EXPLORER_GUARDS_H

#include "request.h"

#include <netinet/in.h>

enum {
    CVX_TOKEN_BYTES = 16
};

typedef struct cvx_guards {
    struct in_addr address;
    char host_name[CVY_MAX_NAME + 1];
    char token[2 * CVX_TOKEN_BYTES + 1];
} cvx_guards;

/* Draws the token. False if it failed `outcome`. */
bool cvx_guards_open(cvx_guards *guards, const cvy_explorer_desc *desc, cvx_request *outcome);

/* Each text is null if the request lacks it. False if it failed the request. */
bool cvx_guards_admit_site(const cvx_guards *guards, cvx_request *request, const char *host,
                           const char *origin);
bool cvx_guards_admit_token(const cvx_guards *guards, cvx_request *request, const char *token);

#endif
