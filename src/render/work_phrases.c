#include "render/work_phrases.h"

#include "render/counted_devices.h"
#include "render/top_rows.h"

#include <strings.h>

static const char prefixes[] = "kMGTPE";

/* How many floating-point operations one of a unit such as "flop" or "TFLOPs" is; else 0. */
static double flop_per_unit(const char *unit)
{
    double flop = 1;
    for (const char *prefix = prefixes; *prefix && strncasecmp(unit, "flop", 4) != 0; prefix++) {
        flop *= 1000;
        if (strncasecmp(unit, prefix, 1) == 0) {
            unit++;
            break;
        }
    }
    return strcasecmp(unit, "flop") == 0 || strcasecmp(unit, "flops") == 0 ? flop : 0;
}

bool is_flop(const char *unit)
{
    return flop_per_unit(unit) > 0;
}

struct label efficiency_label(const struct total *total, const struct work *work)
{
    double each_j = joules_per_unit(total, work);
    if (!isfinite(each_j))
        return (struct label){""};
    /* The Green500's unit, which is the same as GFLOP per joule. */
    double gflops_per_w = flop_per_unit(work->unit) * units_per_joule(total, work) / 1e9;
    if (gflops_per_w > 0)
        return label_printf("%s GFLOPS/W",
                            uncertain_number_label(
                                gflops_per_w, gflops_per_w * total->uncertainty_j / total->energy_j)
                                .text);
    return label_printf(
        "%s J each", uncertain_number_label(each_j, joules_per_unit_uncertainty(total, work)).text);
}

struct label speed_label(const struct total *total, const struct work *work)
{
    double per_s = units_per_second(total, work);
    double flop_per_s = flop_per_unit(work->unit) * per_s;
    if (!(flop_per_s > 0))
        return label_printf("%s per second", number_label(per_s).text);
    size_t step = 0;
    for (flop_per_s /= 1000; flop_per_s >= 1000 && prefixes[step + 1]; step++)
        flop_per_s /= 1000;
    return label_printf("%s %cFLOP/s", number_label(flop_per_s).text, prefixes[step]);
}

struct label net_efficiency_label(struct portion above_idle, const struct work *work)
{
    return efficiency_label(
        &(struct total){.energy_j = above_idle.energy_j, .uncertainty_j = above_idle.uncertainty_j},
        work);
}

void add_work_rates(struct text *out, const struct summary *summary,
                    const struct window_summary *window, const struct work *work)
{
    struct label efficiency = efficiency_label(&window->total, work);
    struct label net = net_efficiency_label(window->above_idle, work);
    text_printf(out, "%s %s: ", number_label(work->amount).text, work->unit);
    if (*efficiency.text)
        text_printf(out, "%s%s, ", summary->estimated ? "an estimated " : "", efficiency.text);
    if (*net.text)
        text_printf(out, "%s above idle, ", net.text);
    text_add(out, speed_label(&window->total, work).text);
    if (*efficiency.text) {
        text_add_char(out, ',');
        add_window_devices(out, summary, window);
    }
}

struct label concurrency_label(const struct window_summary *window)
{
    return window->concurrency >= 1.005
               ? label_printf("%s open at once, on average", number_label(window->concurrency).text)
               : (struct label){""};
}

struct label above_idle_label(const struct window_summary *window)
{
    const struct portion *net = &window->above_idle;
    return isfinite(net->energy_j)
               ? label_printf("%s above idle",
                              uncertain_energy_label(net->energy_j, net->uncertainty_j).text)
               : (struct label){""};
}

static double working_weight(const void *items, size_t index)
{
    const struct window_summary *window = &((const struct window_summary *)items)[index];
    return energy_weight(window->work.count > 0 ? window->total.energy_j : NAN);
}

size_t leading_work(const struct summary *summary, struct window_work leading[MAX_LEADING_WORK])
{
    size_t kept[MAX_LEADING_WORK];
    size_t name_count = top_rows(summary->windows.items, summary->windows.count, working_weight,
                                 kept, MAX_LEADING_WORK);
    size_t count = 0;
    /* Each name's first unit comes before any one's second. */
    for (size_t unit = 0; unit < MAX_WORK_UNITS; unit++) {
        for (size_t i = 0; i < name_count && count < MAX_LEADING_WORK; i++) {
            const struct window_summary *window = &summary->windows.items[kept[i]];
            if (unit < window->work.count &&
                isfinite(joules_per_unit(&window->total, &window->work.items[unit])))
                leading[count++] = (struct window_work){window, &window->work.items[unit]};
        }
    }
    return count;
}
