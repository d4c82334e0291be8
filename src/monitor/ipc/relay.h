/*
 * Carries windows from a process to the `joules run` above it, over a socket with no file name.
 * A monitor sends a recording that holds only its channels and marks. `joules mark` sends one
 * line, "mark begin|end NAME TIME WORK...", and gets one byte back. Both may be of another
 * release, so the run skips what it does not know.
 */
#pragma once

#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

#define RELAY_ACCEPTED 'y'
#define RELAY_UNKNOWN_WINDOW 'n'
#define RELAY_UNKNOWN_REQUEST '?'

/* Returns the address's length. */
socklen_t relay_address(uint64_t run_id, struct sockaddr_un *address);
