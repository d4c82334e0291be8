#include "base/appended_file.h"

#include "base/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define APPEND (O_WRONLY | O_APPEND | O_CLOEXEC)

bool appended_file_open(struct appended_file *file, const char *path, int flags)
{
    *file = (struct appended_file){
        .descriptor = descriptor_adopt(open(path, APPEND | O_CREAT | flags, 0666))};
    struct stat status;
    if (file->descriptor.is_open && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        file->real_path = realpath(path, NULL);
    return file->descriptor.is_open;
}

static int open_again(struct appended_file *file)
{
    if (!file->real_path)
        return -1;
    /* A pipe that has taken its name must not block. */
    struct descriptor again = descriptor_adopt(open(file->real_path, APPEND | O_NONBLOCK));
    if (again.device == file->descriptor.device && again.inode == file->descriptor.inode)
        file->descriptor = again;
    else
        descriptor_close(&again);
    return descriptor_fd(&file->descriptor);
}

int appended_file_fd(struct appended_file *file)
{
    int fd = descriptor_fd(&file->descriptor);
    return fd >= 0 ? fd : open_again(file);
}

bool appended_file_write(struct appended_file *file, struct text *text)
{
    return write_quietly(text, appended_file_fd(file));
}

const char *appended_file_failure(int cause)
{
    return cause == EBADF ? "the program closed its descriptor, and it cannot be opened again"
                          : strerror(cause);
}

void appended_file_close(struct appended_file *file)
{
    descriptor_close(&file->descriptor);
    free(file->real_path);
    file->real_path = NULL;
}
