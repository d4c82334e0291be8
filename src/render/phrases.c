#include "render/phrases.h"

#include "base/escape.h"

#include <math.h>
#include <string.h>

void add_command_word(struct text *out, const char *word)
{
    static const struct escapes escapes = {{['\''] = "'\\''"}};
    bool quoted = !*word || strpbrk(word, " \t\n\"'`\\$&|;<>()[]{}*?#~!");
    text_add(out, quoted ? " '" : " ");
    add_escaped(out, word, &escapes);
    text_add(out, quoted ? "'" : "");
}

/* Adds one more value to a mean that is NaN until it has one. */
static void update_mean(double *mean, double *count, double value)
{
    if (isnan(value))
        return;
    *count += 1;
    *mean = *count == 1 ? value : *mean + (value - *mean) / *count;
}

#define CALIBRATION "± covers sampling and timing. Sensor calibration, about ±5%, comes on top."
#define NODE_METER_CAVEAT                                                                          \
    " A node's own meter may be further out: one BMC read 10 to 12% below a meter at the wall."

static bool counts_node_meter(const struct summary *summary, bool in_system_too)
{
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_summary *entry = &summary->channels.items[i];
        if (entry->channel.coarse && (entry->in_total || (in_system_too && entry->in_system_total)))
            return true;
    }
    return false;
}

const char *uncertainty_meaning(const struct summary *summary)
{
    return counts_node_meter(summary, true) ? CALIBRATION NODE_METER_CAVEAT : CALIBRATION;
}

const char *node_meter_caveat(const struct summary *summary)
{
    return counts_node_meter(summary, false) ? NODE_METER_CAVEAT : "";
}

const char *energy_title(const struct summary *summary)
{
    return summary->estimated ? "Estimate" : "Energy";
}

void add_command_words(struct text *out, const struct summary *summary)
{
    for (size_t i = 0; i < summary->command.count; i++)
        add_command_word(out, summary->command.items[i]);
}

void add_short_command(struct text *out, const struct summary *summary, size_t columns)
{
    struct text command = {0};
    add_command_words(&command, summary);
    text_consume(&command, command.length > 0);
    size_t length = printable_prefix(text_string(&command), columns);
    text_add_bytes(out, text_string(&command), length);
    text_add(out, length < command.length ? "..." : "");
    out->failed |= command.failed;
    text_free(&command);
}

bool utc_date(double unix_s, struct tm *date)
{
    return fabs(unix_s) < 1e12 && gmtime_r(&(time_t){(time_t)unix_s}, date);
}

struct label ending_label(const struct outcome *outcome)
{
    if (outcome->signal > 0)
        return label_printf(" (killed by signal %d)", outcome->signal);
    if (outcome->exit_code > 0)
        return label_printf(" (exit status %d)", outcome->exit_code);
    return (struct label){""};
}

bool has_wider_system(const struct summary *summary)
{
    for (size_t i = 0; i < summary->channels.count; i++)
        if (summary->channels.items[i].in_total != summary->channels.items[i].in_system_total)
            return isfinite(summary->system_energy_j);
    return false;
}

const char *host_caveat(const struct summary *summary, const struct host_summary *host)
{
    if (host->scope == summary->scope) {
        if (!host->complete)
            return "incomplete";
        return host->system_complete ? "" : "System incomplete";
    }
    if (host->scope == SCOPE_ESTIMATE)
        return "estimate, not in total";
    return host->complete && host->system_complete ? "not in total" : "incomplete, not in total";
}

void add_part_subject(struct text *out, const struct part_summary *part)
{
    if (part->run_count > 1)
        text_printf(out, " %s runs", number_label((double)part->run_count).text);
    for (size_t i = 0; part->run_count == 1 && i < part->command.count; i++)
        add_command_word(out, part->command.items[i]);
    text_consume(out, out->length > 0);
}

struct label part_caveat(const struct summary *summary, const struct part_summary *part)
{
    if (part->scope != summary->scope)
        return label_printf("%s, not in total", scope_name(part->scope));
    if (!part->complete)
        return label_printf("incomplete");
    bool failed = outcome_is_failure(part->outcome);
    return label_printf("%s", failed && part->run_count == 1 ? "failed" : "");
}

bool parts_have_shares(const struct summary *summary)
{
    for (size_t i = 0; i < summary->parts.count; i++)
        if (summary->parts.items[i].attributed.energy_j <
            summary->parts.items[i].total.energy_j - summary->parts.items[i].total.uncertainty_j)
            return true;
    return false;
}

struct label coverage_label(double coverage)
{
    return label_printf("measured for %s of the time", percent_label(coverage).text);
}

struct label window_caveat(const struct window_summary *window)
{
    double coverage = window_coverage(window);
    if (coverage == 1 || isnan(window->total.energy_j))
        return (struct label){""};
    return label_printf("incomplete: a device was %s", coverage_label(coverage).text);
}

bool is_doubtful(const struct window_summary *window)
{
    return *window_caveat(window).text || window->method == WINDOW_UNRESOLVED;
}

const char *window_method_meaning(enum window_method method)
{
    static const char *const meanings[] = {
        [WINDOW_CURVE] = "",
        [WINDOW_FIT] = "fit: worked out from all the readings, not window by window.",
        [WINDOW_UNRESOLVED] =
            "unresolved: it has the mean power around it, which may not be its own.",
    };
    return meanings[method];
}

struct label share_label(double share)
{
    return isfinite(share) ? percent_label(share) : (struct label){""};
}

void add_slowdowns(struct text *out, const double *shares)
{
    const char *separator = "";
    for (enum throttle_reason reason = 0; reason < THROTTLE_REASON_COUNT; reason++) {
        if (SLOWING_REASONS & BIT(reason) && shares[reason] > 0) {
            text_printf(out, "%s%s %s", separator, throttle_reason_name(reason),
                        percent_label(shares[reason]).text);
            separator = ", ";
        }
    }
}

bool can_tell_slowdowns(const struct channel_summary *entry)
{
    for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
        if (entry->channel.throttle_reasons & SLOWING_REASONS & BIT(reason) &&
            !isnan(entry->figures.throttle[reason]))
            return true;
    return false;
}

struct figures mean_status(const struct window_summary *window)
{
    struct figures mean = {.means[CLOCK_MHZ] = NAN};
    struct figures counts = {0};
    for (size_t i = 0; i < window->channels.count; i++) {
        const struct figures *figures = &window->channels.items[i].figures;
        update_mean(&mean.means[CLOCK_MHZ], &counts.means[CLOCK_MHZ], figures->means[CLOCK_MHZ]);
        for (int reason = 0; reason < THROTTLE_REASON_COUNT; reason++)
            update_mean(&mean.throttle[reason], &counts.throttle[reason],
                        figures->throttle[reason]);
    }
    return mean;
}
