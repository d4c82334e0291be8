#include "tools/serve/textfile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* node_exporter runs as another user, and reads only names that end in ".prom". */
static bool write_and_rename(const char *path, struct text *text)
{
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft) {
        errno = ENAMETOOLONG;
        return false;
    }
    int fd = mkostemp(draft, O_CLOEXEC);
    if (fd < 0)
        return false;
    bool written = fchmod(fd, 0644) == 0 && text_write(text, fd);
    int cause = written ? 0 : errno;
    if (close(fd) != 0 || (written && rename(draft, path) != 0))
        cause = errno;
    if (cause)
        unlink(draft);
    errno = cause;
    return !cause;
}

bool textfile_replace(const char *path, struct text *text, struct error *error)
{
    struct stat status;
    /* Renaming would replace /dev/stdout itself, or any other link or device. */
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(error, "%s is not a plain file; give --textfile one, such as DIR/joules.prom",
                    path);
    return write_and_rename(path, text) ||
           fail(error, "cannot write %s: %s; its folder must exist, be writable and have room",
                path, strerror(errno));
}
