#include "tools/run/attach/process_environment.h"

#include "base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

bool process_read_file(int pid, const char *file, struct text *contents)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
    struct descriptor opened = descriptor_adopt(open(path, O_RDONLY | O_CLOEXEC));
    ssize_t length = -1;
    for (char bytes[4096]; opened.is_open && (length = read(opened.fd, bytes, sizeof bytes)) > 0;)
        text_add_bytes(contents, bytes, (size_t)length);
    descriptor_close(&opened);
    if (contents->failed)
        errno = ENOMEM;
    return length == 0 && !contents->failed;
}

const char *environment_value(const struct text *environment, const char *name)
{
    size_t length = strlen(name);
    for (size_t at = 0; at < environment->length; at += strlen(environment->bytes + at) + 1) {
        const char *entry = environment->bytes + at;
        if (strncmp(entry, name, length) == 0 && entry[length] == '=')
            return entry + length + 1;
    }
    return NULL;
}

bool environment_is_erased(const struct text *environment)
{
    for (size_t at = 0; at < environment->length; at += strlen(environment->bytes + at) + 1)
        if (!strchr(environment->bytes + at, '='))
            return true;
    return false;
}
