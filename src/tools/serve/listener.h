/* The socket that --listen asks for. */
#pragma once

#include "tools/common/options.h"

#define DEFAULT_PORT "9956"

struct address {
    char host[256]; /* empty for every IPv4 address */
    char port[8];   /* empty if no address was given */
};

/* For --listen: HOST:PORT, [IPV6]:PORT, :PORT for every IPv4 address, or PORT for loopback. */
option_parser parse_address;

/* A listening socket, or -1. */
int listener_open(const struct address *address, struct error *error);
/* Adds where it listens: "127.0.0.1:9956". */
void listener_describe(int fd, struct text *out);
