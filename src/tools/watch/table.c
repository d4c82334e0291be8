#include "tools/watch/table.h"

#include "base/escape.h"
#include "base/extremes.h"
#include "base/units.h"

#include <math.h>

#define SHORTEST_HISTORY 8
#define WIDE_HISTORY 24 /* there is room for names only beyond this */
#define UNKNOWN "-"

enum {
    CHANNEL,
    NAME,
    POWER,
    HISTORY,
    ENERGY,
    CLOCK,
    TEMPERATURE,
    BUSY,
    THROTTLE,
    COLUMN_COUNT
};

static const struct {
    const char *title;
    bool is_number;
    size_t usual_width; /* keeps the columns still while the figures change */
} columns[COLUMN_COUNT] = {
    [CHANNEL] = {"Channel", false, 0},    [NAME] = {"Name", false, 0},
    [POWER] = {"Power", true, 9},         [HISTORY] = {"History", false, SHORTEST_HISTORY},
    [ENERGY] = {"Energy", true, 8},       [CLOCK] = {"MHz", true, 4},
    [TEMPERATURE] = {"°C", true, 0},      [BUSY] = {"Busy", true, 0},
    [THROTTLE] = {"Throttle", false, 13},
};

static const int first_to_go[] = {BUSY, TEMPERATURE, HISTORY, ENERGY, CLOCK, THROTTLE};

static const char *const short_reasons[THROTTLE_REASON_COUNT] = {
    [THROTTLE_GPU_IDLE] = "idle",
    [THROTTLE_APPLICATIONS_CLOCKS_SETTING] = "set-clock",
    [THROTTLE_SW_POWER_CAP] = "power",
    [THROTTLE_HW_SLOWDOWN] = "hw",
    [THROTTLE_SYNC_BOOST] = "sync",
    [THROTTLE_SW_THERMAL_SLOWDOWN] = "thermal",
    [THROTTLE_HW_THERMAL_SLOWDOWN] = "hw-thermal",
    [THROTTLE_HW_POWER_BRAKE_SLOWDOWN] = "brake",
};

struct table {
    const struct live_view *view;
    const struct snapshot *snapshot;
    bool has_uncounted;
    size_t gap;
    size_t widths[COLUMN_COUNT]; /* 0 for a column that is left out */
};

static struct label printable_label(const char *lead, const char *string)
{
    struct text text = {0};
    add_printable(&text, string);
    int length = (int)printable_prefix(text_string(&text), 28);
    struct label label = label_printf("%s%.*s", lead, length, text_string(&text));
    text_free(&text);
    return label;
}

static struct label power_cell(const struct live_channel *live)
{
    double power_w = live->now[POWER_W];
    double limit_w = live->now[POWER_LIMIT_W];
    if (!isfinite(power_w))
        return (struct label){UNKNOWN};
    struct label power = label_printf("%.*f", power_w < 9.95 ? 1 : 0, power_w);
    return limit_w > 0 ? label_printf("%s/%.0f W", power.text, limit_w)
                       : label_printf("%s W", power.text);
}

/* Blank for a channel that never gives it. */
static struct label reading_cell(const struct channel *channel, const struct live_channel *live,
                                 enum quantity quantity, const char *unit)
{
    if (isfinite(live->now[quantity]))
        return label_printf("%.0f%s", live->now[quantity], unit);
    return label_printf("%s", channel->quantities & BIT(quantity) ? UNKNOWN : "");
}

static struct label throttle_cell(const struct channel *channel, const struct live_channel *live)
{
    unsigned reasons;
    if (!live_reasons(live, &reasons))
        return reading_cell(channel, live, THROTTLE_BITS, "");
    struct label cell = label_printf("%s", reasons ? "" : "no");
    for (; reasons; reasons &= reasons - 1)
        cell = label_printf("%s%s%s", cell.text, *cell.text ? " " : "",
                            short_reasons[__builtin_ctz(reasons)]);
    return cell;
}

static void fill_cells(const struct table *table, size_t index, struct label *cells)
{
    const struct channel_summary *entry = &table->snapshot->summary.channels.items[index];
    const struct channel *channel = &entry->channel;
    const struct live_channel *live = &table->snapshot->channels[index];
    const char *counted = entry->in_total ? "+ " : "  ";
    cells[CHANNEL] = printable_label(table->has_uncounted ? counted : "", channel->id);
    cells[NAME] = printable_label("", channel->name);
    cells[POWER] = power_cell(live);
    cells[HISTORY] = (struct label){UNKNOWN};
    cells[ENERGY] = isnan(live->energy_j) ? (struct label){UNKNOWN} : energy_label(live->energy_j);
    cells[CLOCK] = reading_cell(channel, live, CLOCK_MHZ, "");
    cells[TEMPERATURE] = reading_cell(channel, live, TEMPERATURE_C, "");
    cells[BUSY] = reading_cell(channel, live, UTILISATION_PERCENT, "%");
    cells[THROTTLE] = throttle_cell(channel, live);
}

static size_t larger(size_t left, size_t right)
{
    return left > right ? left : right;
}

static size_t table_width(const struct table *table)
{
    size_t width = 0;
    for (int column = 0; column < COLUMN_COUNT; column++)
        width += table->widths[column] ? table->gap + table->widths[column] : 0;
    return width ? width - table->gap : 0;
}

static void fit_columns(struct table *table, size_t count)
{
    size_t *widths = table->widths;
    for (size_t i = 0; i < count; i++) {
        struct label cells[COLUMN_COUNT];
        fill_cells(table, i, cells);
        for (int column = 0; column < COLUMN_COUNT; column++)
            widths[column] = larger(widths[column], printable_width(cells[column].text));
    }
    for (int column = 0; column < COLUMN_COUNT; column++)
        if (widths[column] > 0)
            widths[column] = larger(larger(widths[column], columns[column].usual_width),
                                    printable_width(columns[column].title));
    size_t room = table->view->width;
    if (table_width(table) + WIDE_HISTORY - SHORTEST_HISTORY > room)
        widths[NAME] = 0;
    if (table_width(table) > room)
        table->gap = 1;
    for (size_t i = 0; i < COUNT_OF(first_to_go) && table_width(table) > room; i++)
        widths[first_to_go[i]] = 0;
    if (widths[HISTORY] > 0)
        widths[HISTORY] += room - table_width(table);
    if (widths[HISTORY] > HISTORY_FRAMES)
        widths[HISTORY] = HISTORY_FRAMES;
}

/* A full block is the power limit, or where there is none, the most that the history holds. */
static void add_history(const struct table *table, size_t index, struct text *out)
{
    static const char *const blocks[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    const float *power_w = table->view->power_w[index];
    double full_w = table->view->limit_w[index];
    /* Not fmax(): GCC 12 for aarch64 crashes on vectorising it over floats. */
    for (size_t i = 0; table->view->limit_w[index] == 0 && i < HISTORY_FRAMES; i++)
        full_w = greater(full_w, power_w[i]);
    size_t frames = table->view->frames;
    for (size_t age = table->widths[HISTORY]; age > 0; age--) {
        double shown_w = age <= frames ? power_w[(frames - age) % HISTORY_FRAMES] : NAN;
        size_t level = (size_t)confined(round(8 * shown_w / full_w) - 1, 0, 7);
        text_add(out, isnan(shown_w) ? " " : blocks[level]);
    }
}

/* Spaces wait for a cell to follow them, so that no line ends in any. */
static void add_line(const struct table *table, const char *const *cells, const enum style *styles,
                     struct page page)
{
    size_t owed = 0;
    for (int column = 0; column < COLUMN_COUNT; column++) {
        if (table->widths[column] == 0)
            continue;
        size_t spare = table->widths[column] - printable_width(cells[column]);
        owed += columns[column].is_number ? spare : 0;
        if (*cells[column]) {
            page_add_spaces(page, owed);
            page_add(page, styles[column], cells[column]);
            owed = 0;
        }
        owed += table->gap + (columns[column].is_number ? 0 : spare);
    }
    text_add_char(page.out, '\n');
}

static void add_row(const struct table *table, size_t index, struct page page)
{
    const struct live_channel *live = &table->snapshot->channels[index];
    bool counted = table->snapshot->summary.channels.items[index].in_total;
    struct label labels[COLUMN_COUNT];
    const char *cells[COLUMN_COUNT];
    enum style styles[COLUMN_COUNT];
    fill_cells(table, index, labels);
    for (int column = 0; column < COLUMN_COUNT; column++) {
        cells[column] = labels[column].text;
        styles[column] = counted ? STYLE_PLAIN : STYLE_FAINT;
    }
    unsigned reasons;
    live_reasons(live, &reasons);
    styles[THROTTLE] = reasons & SLOWING_REASONS ? STYLE_WARNING : STYLE_FAINT;
    if (isnan(live->now[POWER_W]))
        styles[CHANNEL] = styles[POWER] = STYLE_WARNING;
    struct text history = {0};
    add_history(table, index, &history);
    cells[HISTORY] = text_string(&history);
    add_line(table, cells, styles, page);
    text_free(&history);
}

void add_live_table(const struct live_view *view, const struct snapshot *snapshot, size_t count,
                    struct page page)
{
    struct table table = {.view = view, .snapshot = snapshot, .gap = 2};
    for (size_t i = 0; i < snapshot->summary.channels.count; i++)
        table.has_uncounted |= !snapshot->summary.channels.items[i].in_total;
    fit_columns(&table, count);
    if (table_width(&table) > view->width)
        return;
    const char *titles[COLUMN_COUNT];
    enum style styles[COLUMN_COUNT];
    for (int column = 0; column < COLUMN_COUNT; column++) {
        titles[column] = columns[column].title;
        styles[column] = STYLE_FAINT;
    }
    add_line(&table, titles, styles, page);
    for (size_t i = 0; i < count; i++)
        add_row(&table, i, page);
}
