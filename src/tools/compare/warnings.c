#include "tools/compare/warnings.h"

/* Two cards that are each calibrated to about ±5% can read this far apart. */
#define CALIBRATION_GAP 0.1
/* So that a note stays a few lines long. */
#define MAX_LISTED 6

/* Phrases for a note, with semicolons between. Empty when zeroed. */
struct listing {
    struct text text;
    size_t count;
};

/* Begins a side's phrase with its title. False where the listing is full. */
static bool list_side(struct listing *listing, const struct side *side)
{
    if (listing->count++ >= MAX_LISTED)
        return false;
    text_printf(&listing->text, "%s%s", listing->count > 1 ? "; " : "", text_string(&side->title));
    return true;
}

/* Adds a note with the listing between two texts, unless it is empty. Frees the listing. */
static void note_listing(struct comparison *comparison, enum note_code code, const char *before,
                         struct listing *listing, const char *after)
{
    if (listing->count > MAX_LISTED)
        text_printf(&listing->text, "; and %zu more", listing->count - MAX_LISTED);
    if (listing->count > 0)
        notes_add(&comparison->notes, code, "%s: %s. %s", before, text_string(&listing->text),
                  after);
    text_free(&listing->text);
}

static bool has_only(const struct names *set, const char *string)
{
    return set->strings.count == 1 && names_find(set, string) == 0;
}

static void list_set(struct listing *listing, const struct side *side, const struct names *set)
{
    if (!list_side(listing, side))
        return;
    text_add(&listing->text, set->strings.count > 1 ? " mixes " : " has ");
    for (size_t i = 0; i < set->strings.count; i++)
        text_printf(&listing->text, "%s%s", list_separator(i, set->strings.count),
                    set->strings.items[i]);
}

/* The sides with anything but `usual`, after the baseline. Empty where there are none. */
static struct listing list_unusual(const struct comparison *comparison, enum trait trait,
                                   const char *usual)
{
    const struct side *sides = comparison->sides.items;
    struct listing listing = {0};
    for (size_t i = 0; i < comparison->sides.count; i++) {
        if (has_only(&sides[i].traits[trait], usual))
            continue;
        if (i > 0 && listing.count == 0)
            list_set(&listing, sides, &sides->traits[trait]);
        list_set(&listing, &sides[i], &sides[i].traits[trait]);
    }
    return listing;
}

static void warn_about_hardware(struct comparison *comparison)
{
    const char *usual = comparison->sides.items[0].traits[TRAIT_HARDWARE].strings.items[0];
    struct listing listing = list_unusual(comparison, TRAIT_HARDWARE, usual);
    note_listing(comparison, NOTE_HARDWARE_DIFFERS, "The hardware differs", &listing,
                 "The changes include its effect.");
}

static void warn_about_scope(struct comparison *comparison)
{
    struct scope_choice choice = comparison->scope;
    const char *usual = choice.given
                            ? scope_name(choice.scope)
                            : comparison->sides.items[0].traits[TRAIT_SCOPE].strings.items[0];
    struct listing listing = list_unusual(comparison, TRAIT_SCOPE, usual);
    note_listing(comparison, NOTE_SCOPE_DIFFERS,
                 choice.given ? "Some energies have another scope than --scope"
                              : "The energies differ in scope, so they add up different things",
                 &listing, "--scope sets it for recordings, but a JSON file keeps its own.");
}

static bool share_a_device(const struct side *left, const struct side *right)
{
    for (size_t i = 0; i < left->devices.strings.count; i++)
        if (names_find(&right->devices, left->devices.strings.items[i]) >= 0)
            return true;
    return false;
}

static void warn_about_calibration(struct comparison *comparison)
{
    const struct side *sides = comparison->sides.items;
    struct listing listing = {0};
    for (size_t i = 1; i < comparison->sides.count; i++) {
        struct change change = side_change(sides, &sides[i], compared_energy(comparison));
        if (change_verdict(change) != VERDICT_INCONCLUSIVE &&
            fabs(change.value) < CALIBRATION_GAP && !share_a_device(sides, &sides[i]))
            list_side(&listing, &sides[i]);
    }
    note_listing(comparison, NOTE_DEVICES_DIFFER, "Measured on other devices than the baseline",
                 &listing,
                 "Their calibration, about ±5%, could explain a change this small. To be sure, "
                 "run both on the same ones.");
}

static void warn_about_missing_work(struct comparison *comparison, size_t unit)
{
    struct listing listing = {0};
    for (size_t i = 0; i < comparison->sides.count; i++) {
        const struct side *side = &comparison->sides.items[i];
        if (side->work[unit].runs < side->runs && list_side(&listing, side))
            text_printf(&listing.text, " counted no %s in %zu of %zu",
                        comparison->subject.units.strings.items[unit],
                        side->runs - side->work[unit].runs, side->runs);
    }
    note_listing(comparison, NOTE_WORK_MISSING, "Work is missing from some runs", &listing,
                 "They may not have done the same.");
}

static bool work_varies(const struct comparison *comparison, size_t unit)
{
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < comparison->sides.count; i++) {
        const struct work_range *range = &comparison->sides.items[i].work[unit];
        least = range->runs > 0 ? fmin(least, range->least) : least;
        most = fmax(most, range->most);
    }
    return most > least * (1 + SAME_WORK);
}

static void warn_about_varying_work(struct comparison *comparison, size_t unit)
{
    const char *name = comparison->subject.units.strings.items[unit];
    const char *window = "";
    struct listing listing = {0};
    for (size_t i = 0; i < comparison->sides.count; i++) {
        const struct side *side = &comparison->sides.items[i];
        const struct work_range *range = &side->work[unit];
        window = *range->window ? range->window : window;
        if (range->runs == 0 || !list_side(&listing, side))
            continue;
        text_printf(&listing.text, " did %.10g", range->least);
        if (range->most > range->least)
            text_printf(&listing.text, " to %.10g", range->most);
        text_printf(&listing.text, " %s", name);
    }
    struct text remedy = {0};
    text_printf(&remedy, "To compare like with like, use --per %s", name);
    if (*window)
        text_printf(&remedy, " --window '%s'", window);
    text_add_char(&remedy, '.');
    note_listing(comparison, NOTE_WORK_VARIES, "The amount of work differs", &listing,
                 text_string(&remedy));
    text_free(&remedy);
}

static void warn_about_single_runs(struct comparison *comparison)
{
    const struct side *sides = comparison->sides.items;
    bool assumes = false;
    bool borrows = false;
    for (size_t i = 1; i < comparison->sides.count; i++) {
        assumes |= sides[0].runs == 1 && sides[i].runs == 1;
        borrows |= (sides[0].runs == 1) != (sides[i].runs == 1);
    }
    const char *remedy = "For repeats, use 'joules bench -o DIR', or 'joules run -o DIR' again.";
    if (assumes)
        notes_add(&comparison->notes, NOTE_SINGLE_RUN,
                  "One run against one shows no scatter, so the interval assumes that runs have a "
                  "standard deviation of %g%%. %s",
                  100 * ASSUMED_SCATTER, remedy);
    if (borrows)
        notes_add(&comparison->notes, NOTE_SINGLE_RUN,
                  "A side with one run is taken to scatter as the other side does. %s", remedy);
}

static void warn_about_runs(const struct side *side, struct notes *notes)
{
    const char *title = text_string(&side->title);
    for (enum run_status status = 0; status < RUN_STATUS_COUNT; status++)
        if (side->left_out[status] > 0)
            notes_add(notes, NOTE_RUNS_LEFT_OUT, "Runs of %s that are left out: %zu. In each, %s.",
                      title, side->left_out[status], run_status_reason(status));
    if (side->copies > 0)
        notes_add(notes, NOTE_FILE_LEFT_OUT, "Copies of a run count once. Left out of %s: %zu.",
                  title, side->copies);
    for (size_t i = 0; i < side->notes.list.count; i++) {
        struct text text = {0};
        text_printf(&text, "In a run of %s: %s", title, side->notes.list.items[i].text);
        notes_add_named(notes, side->notes.list.items[i].code, text_string(&text));
        text_free(&text);
    }
}

void add_comparison_warnings(struct comparison *comparison)
{
    const struct subject *subject = &comparison->subject;
    if (is_estimated(comparison))
        notes_add(&comparison->notes, NOTE_ESTIMATE,
                  "These are estimates from a model, not measurements, and so are the changes in "
                  "energy and power.");
    else
        warn_about_calibration(comparison);
    warn_about_scope(comparison);
    warn_about_hardware(comparison);
    for (size_t unit = 0; !subject->per && unit < subject->units.strings.count; unit++) {
        warn_about_missing_work(comparison, unit);
        if (work_varies(comparison, unit))
            warn_about_varying_work(comparison, unit);
    }
    warn_about_single_runs(comparison);
    if (comparison->runs_without_key > 0)
        notes_add(&comparison->notes, NOTE_RUNS_LEFT_OUT,
                  "Runs that are left out because they have no '%s': %zu.", comparison->by,
                  comparison->runs_without_key);
    for (size_t i = 0; i < comparison->sides.count; i++)
        warn_about_runs(&comparison->sides.items[i], &comparison->notes);
}
