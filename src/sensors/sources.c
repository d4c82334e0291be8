/* The one list of sources. A new one needs its own file and a line in the list. */
#include "sensors/source.h"

extern const struct source nvidia_source, amd_source, grace_source, graphcore_source, rapl_source,
    cray_source, estimate_source;

const struct source *const all_sources[] = {
    &nvidia_source, &amd_source,  &grace_source,    &graphcore_source,
    &rapl_source,   &cray_source, &estimate_source, NULL,
};

enum kind source_kind(const struct source *source)
{
    if (source == &nvidia_source || source == &amd_source)
        return KIND_GPU;
    return source == &graphcore_source ? KIND_IPU : KIND_CPU;
}
