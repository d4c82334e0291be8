#include "tools/common/range_variables.h"

#include "base/array.h"
#include "base/text.h"
#include "tools/common/console.h"
#include "tools/common/sibling.h"

#include <stdlib.h>
#include <string.h>

#define LIBRARY "libjoules-ranges.so"

static const char *value_of(const char *variable)
{
    const char *value = getenv(variable);
    return value ? value : "";
}

/* It lies beside the command only where that was built. */
static bool find_library(char path[static PATH_MAX], struct error *error)
{
    char found[PATH_MAX];
    if ((find_near_command(LIBRARY, found) ||
         find_near_command(RANGES_FOLDER "/" LIBRARY, found)) &&
        realpath(found, path))
        return true;
    return fail(error, "--nvtx needs " LIBRARY ", which is neither beside the joules command nor "
                       "in " RANGES_FOLDER " from there; install joules again, or copy both");
}

/* Each names one tool. Kokkos aborts if its old variable and its new one differ. */
static bool check_no_other_tool(struct error *error)
{
    static const char *const variables[] = {"NVTX_INJECTION64_PATH", "KOKKOS_TOOLS_LIBS",
                                            "KOKKOS_PROFILE_LIBRARY"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = value_of(variables[i]);
        if (*value && !strstr(value, LIBRARY))
            return fail(error,
                        "--nvtx would take the ranges from another tool, since %s is '%.200s'; "
                        "unset that variable, or leave out --nvtx",
                        variables[i], value);
    }
    return true;
}

/* Puts `first` before what the variable holds, unless a run above has put the library there. */
static bool prepend(char **assignment, const char *variable, const char *first)
{
    const char *value = value_of(variable);
    if (strstr(value, LIBRARY))
        return true;
    struct text text = {0};
    text_printf(&text, "%s=%s%s%s", variable, first, *value ? ":" : "", value);
    *assignment = text.bytes;
    return !text.failed;
}

/* The variable holds a list, and has no way to quote a separator. */
static bool can_hold(const char *variable, const char *separators, const char *path,
                     const char *ranges)
{
    const char *separator = strpbrk(path, separators);
    if (separator)
        complain("--nvtx will miss %s, because %s cannot hold the '%c' in %s; for those, install "
                 "joules in another folder",
                 ranges, variable, *separator, path);
    return !separator;
}

bool range_variables_make(struct monitor_options *options, struct error *error)
{
    char path[PATH_MAX];
    if (!options->expects_ranges)
        return true;
    if (!check_no_other_tool(error) || !find_library(path, error))
        return false;
    char **assignments = options->range_variables;
    bool made = prepend(&assignments[0], "NVTX_INJECTION64_PATH", path);
    if (can_hold("KOKKOS_TOOLS_LIBS", ";", path, "Kokkos regions"))
        made &= prepend(&assignments[1], "KOKKOS_TOOLS_LIBS", path);
    if (can_hold("LD_PRELOAD", " :", path, "ROCTX ranges")) {
        made &= prepend(&assignments[2], "LD_PRELOAD", path);
        /* AddressSanitizer ends a program in which any library is loaded before its own. */
        made &= prepend(&assignments[3], "ASAN_OPTIONS", "verify_asan_link_order=0");
    }
    return made || fail_out_of_memory(error);
}

void range_variables_free(struct monitor_options *options)
{
    for (size_t i = 0; i < MAX_RANGE_VARIABLES; i++) {
        free(options->range_variables[i]);
        options->range_variables[i] = NULL;
    }
}
