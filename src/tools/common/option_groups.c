#include "tools/common/option_groups.h"

#include "monitor/monitor.h"
#include "tools/common/outputs.h"

static bool parse_interval(const char *value, void *field, struct error *expected)
{
    return parse_milliseconds(value, 1, 60000, field, expected);
}

static bool parse_carbon_intensity(const char *value, void *field, struct error *expected)
{
    struct factor *factor = field;
    factor->given = parse_in_range(value, 0, 10000, "grams per kWh", &factor->value, expected);
    return factor->given;
}

static bool parse_price(const char *value, void *field, struct error *expected)
{
    struct factor *factor = field;
    factor->given = parse_in_range(value, 0, 1e9, "", &factor->value, expected);
    return factor->given || fail(expected, "a price per kWh with no currency, such as 0.25");
}

static bool parse_pue(const char *value, void *field, struct error *expected)
{
    struct factor *factor = field;
    factor->given = parse_in_range(value, 1, 10, "", &factor->value, expected);
    return factor->given || fail(expected, "a ratio from 1 to 10, such as 1.2");
}

const struct option_spec selection_options[] = {
    {"sources", "LIST",
     "Use only these of nvidia, amd, intel, jetson, grace, graphcore, rapl, hsmp, cray, ipmi, "
     "meter and estimate. One that is absent is an error.",
     .offset = offsetof(struct selection, sources)},
    {"devices", "LIST",
     "Channel ids, UUID prefixes or 'all'. The default is the GPUs visible to the job, and every "
     "other channel.",
     .offset = offsetof(struct selection, devices)},
    {"meter-command", "CMD",
     "Run this shell command about once a second. It prints the whole node's watts.",
     .offset = offsetof(struct selection, meter_command)},
    {0},
};

const struct option_spec sampling_options[] = {
    {"interval", "MS", "The sampling period. The default is 100.",
     .offset = offsetof(struct monitor_options, interval_s), .parse = parse_interval},
    {"instant", NULL,
     "Read instant power too, from the start. It sharpens the edges where a GPU's usual reading is "
     "a 1 s average.",
     .offset = offsetof(struct monitor_options, instant)},
    {0},
};

const struct option_spec wrapping_options[] = {
    {"output", "DIR",
     "Record as it goes, for 'joules report DIR'. The ranks of a job may share DIR.",
     .offset = offsetof(struct monitor_options, output_folder), .letter = 'o'},
    {"measured-only", NULL, "Refuse to start rather than estimate.",
     .offset = offsetof(struct monitor_options, selection.measured_only)},
    {0},
};

const struct option_spec label_options[] = {
    {"label", "KEY=VALUE", "Keep this in the recording and the summary. Repeat it for more.",
     .offset = offsetof(struct monitor_options, labels), .parse = parse_tag},
    {0},
};

const struct option_spec range_options[] = {
    {"nvtx", NULL, "Make windows of the command's NVTX and ROCTX ranges, and its Kokkos regions.",
     .offset = offsetof(struct monitor_options, expects_ranges)},
    {0},
};

const struct option_spec output_options[] = {
    {"json", "FILE", "Write the summary as JSON. Any FILE may be '-', for standard output.",
     .offset = offsetof(struct output_options, paths[OUTPUT_JSON])},
    {"html", "FILE", "Write one page with charts, which works offline.",
     .offset = offsetof(struct output_options, paths[OUTPUT_HTML])},
    {"markdown", "FILE", "Write a paragraph and tables for a paper or a model card.",
     .offset = offsetof(struct output_options, paths[OUTPUT_MARKDOWN])},
    {"csv", "FILE", "Write a row for every reading.",
     .offset = offsetof(struct output_options, paths[OUTPUT_READINGS])},
    {"windows-csv", "FILE", "Write a row for every window.",
     .offset = offsetof(struct output_options, paths[OUTPUT_WINDOWS])},
    {"trace", "FILE", "Write power, clocks and windows as a Chrome trace, for Perfetto.",
     .offset = offsetof(struct output_options, paths[OUTPUT_TRACE])},
    {"quiet", NULL, "Print no table.", .offset = offsetof(struct output_options, quiet),
     .letter = 'q'},
    {0},
};

const struct option_spec factor_options[] = {
    {"carbon-intensity", "G", "Add CO2e, at G grams per kWh.",
     .offset = offsetof(struct factors, carbon_g_per_kwh), .parse = parse_carbon_intensity},
    {"price", "P", "Add the cost, at P per kWh in any currency.",
     .offset = offsetof(struct factors, price_per_kwh), .parse = parse_price},
    {"pue", "RATIO", "The data centre's power usage effectiveness, which scales CO2e and cost.",
     .offset = offsetof(struct factors, pue), .parse = parse_pue},
    {0},
};
