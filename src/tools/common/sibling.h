/* The programs joules-NAME, which lie beside this one and use libraries that it does not. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/types.h>

/* These return false if it is not there. A path is relative to the folder of this program. */
bool find_near_command(const char *relative_path, char path[static PATH_MAX]);
bool find_sibling(const char *name, char path[static PATH_MAX]);
/* Tries it, since a wheel may come from another machine. The loader names the library. */
bool sibling_lacks_library(const char *path);
/* Starts it with these as its standard streams. 0, with errno set, on failure. */
pid_t start_sibling(const char *path, const char *argument, const int streams[static 3]);
/* Replaces this process with it. If that fails, it complains and returns. */
void become_sibling(const char *path, char *const *arguments);
