/*
 * Descriptors inside another program, which may close any of them and give the number to a file of
 * its own. So each is checked before every use. The check and the use are two system calls, so a
 * close and an open that both fall between them go unseen.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Closed when zeroed. */
struct descriptor {
    bool is_open, is_tagged;
    int fd;
    dev_t device;
    ino_t inode;
};

/*
 * Takes over what open() or the like has just returned, and moves it off 0, 1 and 2. If that was
 * -1, or on failure, the result is closed and errno says why.
 */
struct descriptor descriptor_adopt(int fd);
/* Its number while it is ours. Otherwise -1, which every system call refuses with EBADF. */
int descriptor_fd(const struct descriptor *descriptor);
/* Repeatable. It keeps errno. */
void descriptor_close(struct descriptor *descriptor);

/* Whether the process may open that many more. It opens none to find out. */
bool has_spare_descriptors(int count);

/* Those of 0, 1 and 2 that the program has closed. */
struct standard_numbers {
    struct descriptor items[3];
};

/* Between these two, nothing that libc or a vendor's library opens gets one of those numbers. */
struct standard_numbers reserve_standard_numbers(void);
void release_standard_numbers(struct standard_numbers *reserved);
