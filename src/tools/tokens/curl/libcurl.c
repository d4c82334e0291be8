#include "tools/tokens/curl/libcurl.h"

#include "base/symbol.h"

struct libcurl curl;

#define FIND(name) find_symbol(library, "curl_" #name, &curl.name)

static bool find_functions(void *library)
{
    if (!(FIND(url) && FIND(url_set) && FIND(url_cleanup)))
        curl.url = NULL;
    return FIND(easy_init) && FIND(easy_setopt) && FIND(easy_getinfo) && FIND(easy_strerror) &&
           FIND(multi_init) && FIND(multi_add_handle) && FIND(multi_remove_handle) &&
           FIND(multi_perform) && FIND(multi_wait) && FIND(multi_info_read);
}

bool libcurl_load(struct error *error)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    return (library && find_functions(library)) ||
           fail(error, "it needs libcurl; install it (Debian: libcurl4, RHEL: libcurl). %s",
                dlerror());
}
