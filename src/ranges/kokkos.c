/* The tool that KOKKOS_TOOLS_LIBS names. It takes regions, and leaves kernels alone. */
#include "ranges/entry.h"
#include "ranges/nested.h"

#include <stddef.h>
#include <stdint.h>

/* The beginning of Kokkos_Tools_ToolSettings. */
struct kokkos_settings {
    bool requires_global_fencing;
};

EXPORTED void kokkosp_request_tool_settings(uint32_t count, struct kokkos_settings *settings);
EXPORTED void kokkosp_push_profile_region(const char *name);
EXPORTED void kokkosp_pop_profile_region(void);

static char domain;

/* Unless a tool declines, Kokkos waits for every device at both edges of a region. */
void kokkosp_request_tool_settings(uint32_t count, struct kokkos_settings *settings)
{
    if (count > 0 && settings)
        settings->requires_global_fencing = false;
}

void kokkosp_push_profile_region(const char *name)
{
    nested_push(&domain, NULL, name);
}

void kokkosp_pop_profile_region(void)
{
    nested_pop(&domain);
}
