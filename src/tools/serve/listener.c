#include "tools/serve/listener.h"

#include "base/number.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool parse_address(const char *value, void *field, struct error *expected)
{
    struct address *address = field;
    const char *colon = strrchr(value, ':');
    const char *host = colon ? value : "127.0.0.1";
    size_t length = colon ? (size_t)(colon - value) : strlen(host);
    bool bracketed = length > 2 && host[0] == '[' && host[length - 1] == ']';
    int64_t port;
    if (!parse_integer(colon ? colon + 1 : value, &port) || port < 0 || port > UINT16_MAX ||
        length >= sizeof address->host || (!bracketed && memchr(host, ':', length)))
        return fail(expected,
                    "HOST:PORT, such as 127.0.0.1:" DEFAULT_PORT " or [::1]:" DEFAULT_PORT);
    snprintf(address->host, sizeof address->host, "%.*s", (int)length - 2 * bracketed,
             host + bracketed);
    snprintf(address->port, sizeof address->port, "%hu", (unsigned short)port);
    return true;
}

static int listen_at(const struct addrinfo *place)
{
    int fd = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    /* A restart need not wait for the last connections to time out. */
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static const char *remedy_for(int cause)
{
    if (cause == EADDRINUSE)
        return "stop what is using that port, or choose another with --listen";
    return cause == EACCES ? "choose a port above 1023 with --listen"
                           : "give --listen one of this machine's own addresses";
}

int listener_open(const struct address *address, struct error *error)
{
    const struct addrinfo hints = {.ai_flags = AI_PASSIVE | AI_NUMERICSERV,
                                   .ai_socktype = SOCK_STREAM};
    struct addrinfo *places;
    int status = getaddrinfo(*address->host ? address->host : NULL, address->port, &hints, &places);
    if (status != 0) {
        fail(error, "cannot listen on '%s': %s; %s", address->host, gai_strerror(status),
             remedy_for(EADDRNOTAVAIL));
        return -1;
    }
    int fd = -1;
    int cause = 0;
    /* Moving on from a port that is taken would leave two servers under one name. */
    for (const struct addrinfo *place = places; place && fd < 0 && cause != EADDRINUSE;
         place = place->ai_next) {
        fd = listen_at(place);
        cause = errno;
    }
    freeaddrinfo(places);
    if (fd < 0)
        fail(error, "cannot listen on %s:%s: %s; %s", address->host, address->port, strerror(cause),
             remedy_for(cause));
    return fd;
}

void listener_describe(int fd, struct text *out)
{
    struct sockaddr_storage place;
    socklen_t length = sizeof place;
    char host[NI_MAXHOST] = "";
    char port[NI_MAXSERV] = "";
    if (getsockname(fd, (struct sockaddr *)&place, &length) == 0)
        getnameinfo((struct sockaddr *)&place, length, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    text_printf(out, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host, port);
}
