#include "formats/logs/cells/component.h"

#include "base/array.h"
#include "base/ascii.h"
#include "base/text.h"
#include "formats/logs/cells/numbers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The first that matches wins: "GPU memory" is of the GPU, and "CPU memory" is memory. */
static const struct {
    const char *words;
    enum kind kind;
} kinds[] = {
    {"module", KIND_MODULE},
    {"ipu gc graphcore", KIND_IPU},
    {"gpu gpus graphics gfx card accel accelerator cuda nvidia nvml pynvml rocm amdgpu dcgm xpu",
     KIND_GPU},
    {"dram ram memory mem", KIND_MEMORY},
    {"psys platform", KIND_NODE},
    {"cpu cpus package pkg processor rapl socket grace sysio core cores uncore", KIND_CPU},
    {"node system sys total tot all sum vin wall server host machine ipmi bmc", KIND_NODE},
};

static const char *const vendor_words[] = {
    [VENDOR_UNKNOWN] = "",
    [VENDOR_NVIDIA] = "nvidia nvml pynvml cuda dcgm",
    [VENDOR_AMD] = "amd rocm amdgpu",
    [VENDOR_GRACE] = "gh grace sysio",
    [VENDOR_GRAPHCORE] = "graphcore gc",
};

/*
 * A Jetson module's input, and the rails in it that feed neither the GPU nor the CPU alone.
 * The first that matches wins.
 */
static const struct {
    const char *phrase, *part;
} jetson_rails[] = {
    {"vdd in", ""},
    {"pom 5 v in", ""},
    {"vdd cpu gpu", "cpu_gpu_cv"},
    {"vdd cpu soc mss", "cpu_soc_mss"},
    {"vdd cpu cv", "cpu_cv"},
    {"vdd gpu soc", "gpu_soc"},
    {"vdd soc", "soc"},
    {"vdd sys soc", "soc"},
    {"vdd sys ddr", "ddr"},
    {"vdd 4 v 0 wifi", "wifi"},
    {"vin sys 5 v 0", "sys_5v0"},
    {"vddq vdd 2 1 v 8", "sys_5v0:vddq"}, /* AGX Orin's memory, which that rail feeds */
};

/* Words that say how something is measured, not what is. */
static const char measure_words[] =
    "/ in power pwr energy draw usage use used consumption consumed current average avg mean "
    "instant instantaneous counter cumulative cum accumulated accumulator reading value active "
    "real measured delta interval board device h hour hours seconds";

static const char *parts_of(const struct component *component, const struct name_words *words)
{
    if (component->kind == KIND_GPU)
        return "mem memory vram hbm core chip soc tile pin slot";
    if (component->kind != KIND_CPU)
        return "";
    return words_have(words, "gh grace") ? "cpu sysio" : "core cores uncore sysio soc pp";
}

/* The 1 of "avg_1s", the 12 of "12v" and the 8 of "8-pin" number no device. */
static bool is_device_number(const struct name_words *words, size_t index)
{
    const char *next = index + 1 < words->count ? words->items[index + 1] : "";
    return is_digit(words->items[index][0]) && strlen(words->items[index]) <= 3 &&
           !word_in(next, "v s ms sec min pin");
}

static bool is_label(const char *word)
{
    return !is_digit(*word) && !word_in(word, measure_words) &&
           find_unit(word).dimension != DIMENSION_POWER &&
           find_unit(word).dimension != DIMENSION_ENERGY;
}

static enum kind find_kind(const struct name_words *words)
{
    size_t i = 0;
    while (i < COUNT_OF(kinds) && !words_have(words, kinds[i].words))
        i++;
    /* "SYS5V" and "VDD_3V3_SYS" are single rails, not the system. */
    bool is_one_rail = words_have(words, "sys") && words_have(words, "v vdd");
    if (i == COUNT_OF(kinds) || (kinds[i].kind == KIND_NODE && is_one_rail))
        return KIND_UNKNOWN;
    return kinds[i].kind;
}

struct component find_component(struct name_words words)
{
    for (size_t i = 0; i < COUNT_OF(jetson_rails); i++) {
        if (words_have_phrase(&words, jetson_rails[i].phrase)) {
            struct component rail = {.kind = KIND_MODULE, .vendor = VENDOR_JETSON};
            COPY_STRING(rail.part, jetson_rails[i].part);
            return rail;
        }
    }
    struct component component = {.kind = find_kind(&words), .number = NO_NUMBER};
    for (size_t i = 0; i < COUNT_OF(vendor_words); i++)
        if (words_have(&words, vendor_words[i]))
            component.vendor = (enum vendor)i;
    for (size_t i = words.count; i-- > 0;) {
        const char *word = words.items[i];
        if (is_device_number(&words, i))
            component.number = (int)strtol(word, NULL, 10);
        else if (word_in(word, parts_of(&component, &words)))
            COPY_STRING(component.part, word);
        else if (component.kind == KIND_UNKNOWN && is_label(word))
            COPY_STRING(component.label, word);
    }
    return component;
}

bool same_component(const struct component *a, const struct component *b)
{
    bool vendors_differ = a->vendor && b->vendor && a->vendor != b->vendor;
    return a->kind == b->kind && !vendors_differ && a->number == b->number &&
           strcmp(a->part, b->part) == 0 && strcmp(a->label, b->label) == 0;
}

static bool is_within_part(const struct component *outer, const struct component *inner)
{
    size_t length = strlen(outer->part);
    return strncmp(inner->part, outer->part, length) == 0 && inner->part[length] == ':';
}

int component_containment(const struct component *outer, const struct component *inner)
{
    if (outer->part[0])
        return is_within_part(outer, inner) ? 5 : 0;
    if (inner->kind == KIND_NODE)
        return 0;
    if (outer->kind == KIND_NODE)
        return 1;
    bool same_number = outer->number == inner->number;
    if (outer->kind != inner->kind)
        return outer->kind == KIND_MODULE && (same_number || outer->vendor == VENDOR_JETSON) ? 2
                                                                                             : 0;
    if (!inner->part[0])
        return 0;
    /* A part may be numbered on its own, as cores are, and is inside some whole all the same. */
    return same_number ? 4 : 3;
}

void component_write_id(const struct component *component, char *id, size_t size)
{
    static const char *const sources[] = {"", "nvidia", "amd", "grace", "graphcore", "jetson"};
    bool is_main = kind_is_accelerator(component->kind) ||
                   (component->kind == KIND_CPU && component->vendor == VENDOR_GRACE);
    bool by_vendor = component->vendor && (is_main || component->kind == KIND_MODULE);
    const char *source = by_vendor ? sources[component->vendor] : kind_name(component->kind);
    const char *part = by_vendor && !is_main && !component->part[0] ? "module" : component->part;
    snprintf(id, size, "%s:%d%s%s", component->label[0] ? component->label : source,
             component->number == NO_NUMBER ? 0 : component->number, *part ? ":" : "", part);
}

bool names_a_gpu(const char *cell)
{
    struct name_words words = split_words(cell);
    return words.count > 1 && strchr(cell, ' ') &&
           words_have(&words, NVIDIA_BRANDS " radeon instinct");
}
