#include "tools/serve/microhttpd.h"

#include "base/symbol.h"

struct microhttpd mhd;

bool microhttpd_load(struct error *error)
{
    void *library = dlopen("libmicrohttpd.so.12", RTLD_LAZY | RTLD_LOCAL);
#define FIND(name) find_symbol(library, "MHD_" #name, &mhd.name)
    return (library && FIND(start_daemon) && FIND(stop_daemon) && FIND(get_connection_info) &&
            FIND(create_response_from_buffer) && FIND(add_response_header) &&
            FIND(queue_response) && FIND(destroy_response)) ||
           fail(error,
                "listening needs libmicrohttpd (%s); install it (Debian: libmicrohttpd12, RHEL: "
                "libmicrohttpd), or use --textfile alone, which needs no library",
                dlerror());
}
