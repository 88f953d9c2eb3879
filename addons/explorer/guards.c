/* Three guards, against three threats. The token keeps out the machine's other users and programs. The check
 * of Origin keeps out other sites' pages in the same browser. The check of Host keeps out a site that has
 * made its own name resolve to this machine. */
#include "guards.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/random.h>

bool cvx_guards_open(cvx_guards *guards, const cvy_explorer_desc *desc, cvx_request *outcome)
{
    const char *address = desc->address ? desc->address : "127.0.0.1";
    if (inet_pton(AF_INET, address, &guards->address) != 1) {
        return cvx_refuse(outcome, CVX_BAD_REQUEST, "\"%s\" is no IPv4 address, such as 127.0.0.1", address);
    }
    if (snprintf(guards->host_name, sizeof guards->host_name, "%s", desc->host_name ? desc->host_name : "") >
        CVY_MAX_NAME) {
        return cvx_refuse(outcome, CVX_BAD_REQUEST, "its host_name is longer than CVY_MAX_NAME bytes");
    }
    unsigned char secret[CVX_TOKEN_BYTES];
    if (getentropy(secret, sizeof secret) != 0) {
        return cvx_refuse(outcome, CVX_UNAVAILABLE, "the system gave no random bytes for its token");
    }
    for (size_t i = 0; i < sizeof secret; i++) {
        (void)snprintf(guards->token + 2 * i, 3, "%02x", secret[i]);
    }
    return true;
}

/* Any port will do, since a tunnel may give the server another. */
static bool is_own_host(const cvx_guards *guards, const char *host)
{
    char name[CVY_MAX_NAME + 1];
    const size_t length = strcspn(host, ":");
    const char *port = host + length + (host[length] == ':');
    if (!length || length >= sizeof name || port[strspn(port, "0123456789")]) {
        return false;
    }
    memcpy(name, host, length);
    name[length] = 0;
    struct in_addr address;
    if (inet_pton(AF_INET, name, &address) == 1) {
        return address.s_addr == guards->address.s_addr || guards->address.s_addr == htonl(INADDR_ANY);
    }
    return strcasecmp(name, "localhost") == 0 || strcasecmp(name, guards->host_name) == 0;
}

bool cvx_guards_admit_site(const cvx_guards *guards, cvx_request *request, const char *host,
                           const char *origin)
{
    static const char scheme[] = "http://";
    if (!host || !is_own_host(guards, host)) {
        return cvx_refuse(request, CVX_FORBIDDEN, "the Host \"%s\" is not this explorer's", host ? host : "");
    }
    if (origin &&
        (strncmp(origin, scheme, strlen(scheme)) != 0 || strcasecmp(origin + strlen(scheme), host) != 0)) {
        return cvx_refuse(request, CVX_FORBIDDEN, "the Origin \"%s\" is not this explorer's", origin);
    }
    return true;
}

bool cvx_guards_admit_token(const cvx_guards *guards, cvx_request *request, const char *token)
{
    const size_t length = sizeof guards->token - 1;
    const bool is_whole = token && strlen(token) == length;
    /* It looks at every byte, so that its time does not tell how many were right. */
    volatile int difference = !is_whole;
    for (size_t i = 0; is_whole && i < length; i++) {
        difference |= token[i] ^ guards->token[i];
    }
    return !difference ||
           cvx_refuse(request, CVX_UNAUTHORIZED,
                      "the token is missing or wrong: open the whole address that the program printed");
}
