#include "ranges/real_roctx.h"

#include "base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <string.h>

struct library_search {
    int skip_count;
    char path[PATH_MAX];
};

/* libroctx64.so or librocprofiler-sdk-roctx.so, to whose name a wheel may have added a hash. */
static int match_library(struct dl_phdr_info *library, size_t size, void *self)
{
    (void)size;
    struct library_search *search = self;
    if (!strstr(basename(library->dlpi_name), "roctx") || search->skip_count-- > 0)
        return 0;
    COPY_STRING(search->path, library->dlpi_name);
    return 1;
}

/* RTLD_NEXT does not see what a plugin or a Python extension has loaded for itself. */
static void *find_in_private_library(const char *name)
{
    for (int tried = 0;; tried++) {
        struct library_search search = {.skip_count = tried};
        if (!dl_iterate_phdr(match_library, &search))
            return NULL;
        void *library = dlopen(search.path, RTLD_LAZY | RTLD_NOLOAD);
        void *address = library ? dlsym(library, name) : NULL;
        if (address)
            return address;
        if (library)
            dlclose(library);
    }
}

/* The program must not unload the library while its address is kept. */
static void pin_library_of(const void *address)
{
    Dl_info place;
    if (dladdr(address, &place))
        (void)dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

static void *look_up(const char *name)
{
    int program_errno = errno;
    void *address = dlsym(RTLD_NEXT, name);
    if (address)
        pin_library_of(address);
    else
        address = find_in_private_library(name);
    dlerror(); /* or the program would take a failure here for its own */
    errno = program_errno;
    return address;
}

/* It takes no lock, since a constructor that makes a range holds the loader's. */
any_function real_roctx(struct roctx_function *function)
{
    if (!function->is_known) {
        function->address = look_up(function->name);
        function->is_known = true;
    }
    return (any_function)function->address;
}
