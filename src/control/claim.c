/* A claim is an abstract socket name, which needs no shared folder and is never left behind. */
#include "control/claim.h"

#include "base/names.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

int claim_open(const char *uid, uint64_t tree_tag)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    int length = snprintf(address.sun_path + 1, sizeof address.sun_path - 1,
                          "joules-limit-%" PRIx64 "-%" PRIx64, hash_string(uid), tree_tag);
    size_t size = offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length;
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, (socklen_t)size) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}
