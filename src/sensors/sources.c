/* The one list of sources. A new one needs its own file, and its name in both places here. */
#include "sensors/source.h"

extern const struct source nvidia_source, amd_source, intel_source, jetson_source, grace_source,
    graphcore_source, rapl_source, hsmp_source, cray_source, ipmi_source, estimate_source;

const struct source *const all_sources[] = {
    &nvidia_source,    &amd_source,      &intel_source, &jetson_source, &grace_source,
    &graphcore_source, &rapl_source,     &hsmp_source,  &cray_source,   &ipmi_source,
    &meter_source,     &estimate_source, NULL,
};
