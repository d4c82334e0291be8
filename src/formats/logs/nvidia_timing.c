#include "formats/logs/nvidia_timing.h"

#include "base/array.h"
#include "formats/logs/cells/name_words.h"

enum {
    HOPPER,
    ADA,
    A100,
    TURING,
    VOLTA
};

/* From Yang, Adamek and Armour, arXiv:2312.02741. Later GPUs are taken to be like Hopper. */
static const struct nvidia_timing timings[] = {
    [HOPPER] = {90, {0.1, 1}, {0.1, 0.025}, NULL},
    [ADA] = {81, {0.1, 1}, {0.1, 0.1}, "530."}, /* and Ampere, but for the A100 and A30 */
    [A100] = {80, {0.1, 0.025}, {0.1, 0.025}, NULL},
    [TURING] = {75, {0.1, 0.1}, {0.1, 0.1}, NULL},
    [VOLTA] = {0, {0.02, 0.01}, {0.02, 0.01}, NULL}, /* and Pascal */
};

/* The first with a part of the name wins, so that an RTX A1000 is no A100, and an A100 no A10. */
static const struct {
    size_t row;
    const char *parts[8];
} products[] = {
    {TURING, {"quadrortx"}},
    {ADA, {"rtxa", "ada", "rtx30", "rtx40", "rtx50", "rtxpro"}},
    {HOPPER, {"h100", "h200", "h800", "h20", "b100", "b200", "b300"}},
    {A100, {"a100", "a800", "a30"}},
    {ADA, {"a10", "a16", "a2", "a40", "l4", "l2"}},
    {TURING, {"t4", "rtx20", "gtx16", "titanrtx"}},
    {VOLTA, {"v100", "titanv", "p100", "p4", "gtx10", "titanxp"}},
};

const struct nvidia_timing *nvidia_timing_by_capability(int capability)
{
    size_t row = HOPPER;
    while (capability > 0 && capability < timings[row].least_capability)
        row++;
    return &timings[row];
}

const struct nvidia_timing *nvidia_timing_by_name(const char *name)
{
    struct name_words words = split_words(name);
    /* The vendor's name ends in an "a", which must not begin "a10". */
    const char *product = words.joined + (strncmp(words.joined, "nvidia", 6) == 0 ? 6 : 0);
    for (size_t i = 0; i < COUNT_OF(products); i++)
        for (const char *const *part = products[i].parts; *part; part++)
            if (strstr(product, *part))
                return &timings[products[i].row];
    return NULL;
}
