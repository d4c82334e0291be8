#include "base/descriptor.h"

#include "base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

/*
 * The inode is not enough: the program may open the same file, such as /dev/null, or a new one that
 * gets a removed one's inode. The signal for O_ASYNC is kept per open file, and is never sent
 * without that flag, so it serves as a tag.
 */
#define TAG SIGURG

static struct descriptor identify(int fd)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return (struct descriptor){0};
    return (struct descriptor){true, fcntl(fd, F_SETSIG, TAG) == 0, fd, status.st_dev,
                               status.st_ino};
}

struct descriptor descriptor_adopt(int fd)
{
    struct descriptor opened = identify(fd);
    if (!opened.is_open || fd > STDERR_FILENO)
        return opened;
    struct descriptor moved = identify(fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    descriptor_close(&opened);
    return moved;
}

int descriptor_fd(const struct descriptor *descriptor)
{
    struct stat status;
    bool is_ours = descriptor->is_open && fstat(descriptor->fd, &status) == 0 &&
                   status.st_dev == descriptor->device && status.st_ino == descriptor->inode &&
                   (!descriptor->is_tagged || fcntl(descriptor->fd, F_GETSIG) == TAG);
    return is_ours ? descriptor->fd : -1;
}

void descriptor_close(struct descriptor *descriptor)
{
    int cause = errno;
    int fd = descriptor_fd(descriptor);
    if (fd >= 0)
        close(fd);
    *descriptor = (struct descriptor){0};
    errno = cause;
}

bool has_spare_descriptors(int count)
{
    /* From the top, where the free numbers are. */
    for (int fd = getdtablesize() - 1; fd > STDERR_FILENO && count > 0; fd--)
        count -= fcntl(fd, F_GETFD) < 0;
    return count <= 0;
}

struct standard_numbers reserve_standard_numbers(void)
{
    struct standard_numbers reserved = {0};
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0) /* reads and writes still fail, as on a closed one */
            reserved.items[fd] = identify(open("/", O_PATH | O_CLOEXEC));
    return reserved;
}

void release_standard_numbers(struct standard_numbers *reserved)
{
    for (size_t i = 0; i < COUNT_OF(reserved->items); i++)
        descriptor_close(&reserved->items[i]);
}
