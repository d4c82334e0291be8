#include "monitor/ipc/shared_segment.h"

#include "base/names.h"
#include "model/channel.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "/dev/shm"
/* Part of the name, so that releases with different layouts never share. */
#define LAYOUT 1
#define MAX_OPEN_TRIES 20

/* The file is sparse: only the rings in use take memory. */
struct layout {
    _Atomic uint64_t uid_hashes[MAX_CHANNELS];
    struct ring rings[MAX_CHANNELS];
};

struct board {
    struct layout *shared;
    int fd; /* every member holds a shared lock on it */
    char path[80];
    LIST(struct ring *) private_rings;
};

static void name_prefix(char *prefix, size_t size)
{
    snprintf(prefix, size, "joules%d-%u-", LAYOUT, (unsigned)geteuid());
}

static bool is_linked(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_nlink > 0;
}

/* Only SIGKILL leaves a board behind, and then nobody holds a lock on it. */
static void remove_abandoned(const char *prefix)
{
    DIR *folder = opendir(FOLDER);
    if (!folder)
        return;
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (strncmp(entry->d_name, prefix, strlen(prefix)) != 0)
            continue;
        int fd =
            openat(dirfd(folder), entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (flock(fd, LOCK_EX | LOCK_NB) == 0 && is_linked(fd))
            unlinkat(dirfd(folder), entry->d_name, 0);
        close(fd);
    }
    closedir(folder);
}

static bool is_private_to_user(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
           (status.st_mode & 077) == 0;
}

/* It tries again if the file was being removed just then. */
static int join(const char *path)
{
    for (int attempt = 0; attempt < MAX_OPEN_TRIES; attempt++) {
        int fd = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
        if (fd < 0)
            break;
        bool usable = is_private_to_user(fd);
        if (usable && flock(fd, LOCK_SH | LOCK_NB) == 0 && is_linked(fd))
            return fd;
        close(fd);
        if (!usable)
            break;
        usleep(1000);
    }
    return -1;
}

/* Memory is reserved before it is touched, since touching a full /dev/shm raises SIGBUS. */
static bool reserve(const struct board *board, size_t offset, size_t size)
{
    return fallocate(board->fd, 0, (off_t)offset, (off_t)size) == 0;
}

static void share(struct board *board, uint64_t key)
{
    char prefix[32];
    name_prefix(prefix, sizeof prefix);
    remove_abandoned(prefix);
    snprintf(board->path, sizeof board->path, FOLDER "/%s%016" PRIx64, prefix, key);
    board->fd = join(board->path);
    if (board->fd < 0 || !reserve(board, 0, offsetof(struct layout, rings)))
        return;
    void *memory =
        mmap(NULL, sizeof(struct layout), PROT_READ | PROT_WRITE, MAP_SHARED, board->fd, 0);
    board->shared = memory == MAP_FAILED ? NULL : memory;
}

static struct ring *shared_ring(struct board *board, const char *uid)
{
    uint64_t hash = hash_string(uid) | 1;
    for (size_t i = 0; i < MAX_CHANNELS; i++) {
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&board->shared->uid_hashes[i], &found, hash) ||
            found == hash) {
            size_t offset = offsetof(struct layout, rings) + i * sizeof(struct ring);
            return reserve(board, offset, sizeof(struct ring)) ? &board->shared->rings[i] : NULL;
        }
    }
    return NULL;
}

/* Growing a file past the process's limit raises SIGXFSZ. */
static bool file_limit_allows_sharing(void)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur >= sizeof(struct layout);
}

struct board *board_open(uint64_t key)
{
    struct board *board = calloc(1, sizeof *board);
    if (!board)
        return NULL;
    board->fd = -1;
    if (key != 0 && file_limit_allows_sharing())
        share(board, key);
    return board;
}

void board_close(struct board *board)
{
    if (!board)
        return;
    if (board->shared)
        munmap(board->shared, sizeof(struct layout));
    if (board->fd >= 0) {
        if (flock(board->fd, LOCK_EX | LOCK_NB) == 0 && is_linked(board->fd))
            unlink(board->path);
        flock(board->fd, LOCK_UN); /* a forked child would keep it */
        close(board->fd);
    }
    for (size_t i = 0; i < board->private_rings.count; i++)
        free(board->private_rings.items[i]);
    free(board->private_rings.items);
    free(board);
}

bool board_is_shared(const struct board *board)
{
    return board->shared != NULL;
}

struct ring *board_ring(struct board *board, const char *uid)
{
    struct ring *ring = board->shared ? shared_ring(board, uid) : NULL;
    if (ring)
        return ring;
    struct ring **slot = LIST_ADD(&board->private_rings);
    if (slot)
        *slot = calloc(1, sizeof **slot);
    return slot ? *slot : NULL;
}
