#include "base/scratch.h"

#include "base/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int open_scratch_file(void)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/joules-XXXXXX", folder && *folder ? folder : "/tmp");
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    return fd;
}

bool copy_rest(int from, int to)
{
    char block[16384];
    struct text text = {0};
    ssize_t length;
    while ((length = TEMP_FAILURE_RETRY(read(from, block, sizeof block))) > 0) {
        text_add_bytes(&text, block, (size_t)length);
        if (!write_quietly(&text, to) && (errno != EAGAIN || !write_all(&text, to)))
            break;
    }
    int cause = errno;
    text_free(&text);
    errno = cause;
    return length == 0;
}
