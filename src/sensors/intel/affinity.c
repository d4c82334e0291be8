#include "sensors/intel/affinity.h"

#include "base/number.h"
#include "sensors/visible.h"

#include <stdlib.h>
#include <string.h>

#define MASK "ZE_AFFINITY_MASK"

static unsigned all_tiles(const struct intel_card *card)
{
    return card->withheld ? 0 : BIT(card->tile_count) - 1;
}

/* An index past the cards may be the CPU's own graphics, which Level Zero puts last. */
static void choose_tile(struct intel_card *cards, size_t count, int64_t index)
{
    for (size_t i = 0; i < count && index >= 0; i++) {
        if (cards[i].withheld)
            continue;
        if (index < cards[i].tile_count)
            cards[i].job_tiles |= BIT(index);
        index -= cards[i].tile_count;
    }
}

/* A `tile` of -1 is the whole card. */
static void choose_in_card(struct intel_card *cards, size_t count, int64_t index, int64_t tile)
{
    for (size_t i = 0; i < count; i++)
        if (!cards[i].withheld && index-- == 0 && tile < INTEL_MAX_TILES)
            cards[i].job_tiles |= all_tiles(&cards[i]) & (tile < 0 ? ~0U : BIT(tile));
}

/* False if the entry has no meaning in this hierarchy. */
static bool choose(struct intel_card *cards, size_t count, const char *entry, bool counts_tiles)
{
    int64_t index;
    int64_t tile = -1;
    if (!scan_integer(&entry, &index) || index < 0)
        return false;
    if (*entry && (counts_tiles || *entry != '.' || !parse_integer(entry + 1, &tile) || tile < 0))
        return false;
    if (counts_tiles)
        choose_tile(cards, count, index);
    else
        choose_in_card(cards, count, index, tile);
    return true;
}

static void note_selector(struct discovery *found)
{
    const char *selector = getenv("ONEAPI_DEVICE_SELECTOR");
    if (selector && strpbrk(selector, "0123456789"))
        notes_add(&found->notes, NOTE_VISIBLE_DEVICES,
                  "ONEAPI_DEVICE_SELECTOR is not applied, so Intel GPUs that the job cannot see "
                  "may be counted. Use " MASK " or --devices.");
}

bool intel_apply_affinity(struct intel_card *cards, size_t count, struct discovery *found)
{
    const char *hierarchy = getenv("ZE_FLAT_DEVICE_HIERARCHY");
    bool counts_tiles = !hierarchy || strcmp(hierarchy, "COMPOSITE") != 0;
    const char *mask = getenv(MASK);
    note_selector(found);
    if (!mask || !*mask || strcmp(mask, "default") == 0) {
        for (size_t i = 0; i < count; i++)
            cards[i].job_tiles = all_tiles(&cards[i]);
        return counts_tiles;
    }
    found->hidden_by = MASK;
    for (struct visible_entry entry; visible_next(&mask, &entry);)
        if (!choose(cards, count, entry.text, counts_tiles))
            notes_add(&found->notes, NOTE_VISIBLE_DEVICES,
                      "'%s' in " MASK " names no Intel GPU, so it is left out. CARD.TILE needs "
                      "ZE_FLAT_DEVICE_HIERARCHY=COMPOSITE.",
                      entry.text);
    return counts_tiles;
}
