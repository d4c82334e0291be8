#include "render/markdown/paragraph.h"

#include "render/counted_devices.h"
#include "render/figure_lines.h"
#include "render/markdown/caveats.h"
#include "render/markdown/document.h"
#include "render/markdown/setup.h"
#include "render/phrases.h"
#include "render/work_phrases.h"

struct label kilowatt_hours_label(double energy_j, double uncertainty_j)
{
    const double kwh_j = 1000 * JOULES_PER_WH;
    return label_printf("%s kWh",
                        uncertain_number_label(energy_j / kwh_j, uncertainty_j / kwh_j).text);
}

static size_t run_count_of(const struct summary *summary)
{
    size_t count = 0;
    for (size_t i = 0; i < summary->parts.count; i++)
        count += summary->parts.items[i].run_count;
    return count;
}

static void add_opening(struct text *words, const struct summary *summary)
{
    size_t run_count = run_count_of(summary);
    struct text hardware = {0};
    add_hardware(&hardware, summary);
    text_printf(words, " %s %s", is_from_log(summary) ? "covers" : "was monitored for",
                duration_label(summary->total.duration_s).text);
    if (run_count > 1)
        text_printf(words, " in all, over %s runs%s", number_label((double)run_count).text,
                    hardware.length > 0 ? "," : "");
    if (hardware.length > 0)
        text_printf(words, " on %s", text_string(&hardware));
    text_add_char(words, '.');
    if (outcome_is_failure(summary->outcome))
        text_printf(words, " %s failed%s.", run_count > 1 ? "At least one run" : "It",
                    ending_label(&summary->outcome).text);
    if (summary->trials.count > 0)
        text_add(words, " The GPUs' settings were tuned as it ran, and the trials are included.");
    words->failed |= hardware.failed;
    text_free(&hardware);
}

static void add_energy(struct text *words, const struct summary *summary)
{
    const struct total *total = &summary->total;
    text_printf(words, " The %senergy", summary->estimated ? "estimated " : "");
    add_counted_devices(words, summary, false);
    text_printf(words, " was %s (%s), at a mean power of %s.",
                uncertain_energy_label(total->energy_j, total->uncertainty_j).text,
                kilowatt_hours_label(total->energy_j, NAN).text,
                power_label(total->mean_power_w).text);
    if (!summary->complete)
        text_add(words, " The data are incomplete, so this and all that follows from it may be "
                        "too low.");
}

static void add_portions(struct text *words, const struct summary *summary)
{
    const struct portion *share = &summary->attributed;
    const struct portion *net = &summary->above_idle;
    if (has_share(summary))
        text_printf(words, " The job's share, going by its use of the devices, was %s.",
                    uncertain_energy_label(share->energy_j, share->uncertainty_j).text);
    if (isfinite(net->energy_j))
        text_printf(words, " The energy above an idle draw of %s was %s.",
                    power_label(summary->idle_power_w).text,
                    uncertain_energy_label(net->energy_j, net->uncertainty_j).text);
}

static void add_efficiency(struct text *words, const struct summary *summary,
                           const struct total *total, const struct work *work)
{
    text_printf(words, "%s %s, at %s%s", number_label(work->amount).text, work->unit,
                summary->estimated ? "an estimated " : "", efficiency_label(total, work).text);
    if (!is_flop(work->unit))
        text_printf(words, " (%s per joule)", number_label(units_per_joule(total, work)).text);
}

/* With each of its units that is among these. */
static void add_window_work(struct text *words, const struct summary *summary,
                            const struct window_work *leading, size_t count)
{
    const struct window_summary *window = leading[0].window;
    text_printf(words, " The phase \"%s\" took %s", window->name,
                uncertain_energy_label(window->total.energy_j, window->total.uncertainty_j).text);
    if (*window_caveat(window).text)
        text_printf(words, " (%s)", window_caveat(window).text);
    for (size_t i = 0; i < count; i++) {
        if (leading[i].window != window)
            continue;
        text_add(words, i == 0 ? " for " : ", or for ");
        add_efficiency(words, summary, &window->total, leading[i].work);
    }
    if (window->method == WINDOW_UNRESOLVED)
        text_add(words, ", but was too brief for the sensors to tell from its neighbours");
    text_add_char(words, '.');
}

static void add_work(struct text *words, const struct summary *summary)
{
    for (size_t i = 0; i < summary->work.count && i < MAX_LEADING_WORK; i++) {
        if (!(summary->work.items[i].amount > 0))
            continue;
        text_add(words, " The work in all was ");
        add_efficiency(words, summary, &summary->total, &summary->work.items[i]);
        text_add_char(words, '.');
    }
    struct window_work leading[MAX_LEADING_WORK];
    size_t count = leading_work(summary, leading);
    for (size_t i = 0; i < count; i++) {
        size_t first = 0;
        while (leading[first].window != leading[i].window)
            first++;
        if (first == i)
            add_window_work(words, summary, &leading[i], count - i);
    }
}

static void add_footprint(struct text *words, const struct summary *summary)
{
    const struct factors *factors = &summary->factors;
    struct footprint figure = footprint_of(factors, summary->total.energy_j);
    struct footprint spread = footprint_of(factors, summary->total.uncertainty_j);
    const char *whole = summary->estimated ? "the estimate" : "the total";
    const char *basis = factors->pue.given ? "that" : whole;
    if (factors->pue.given)
        text_printf(words, " Assuming a PUE of %g, %s becomes %s at the facility.",
                    factors->pue.value, whole,
                    kilowatt_hours_label(figure.facility_energy_j, spread.facility_energy_j).text);
    if (factors->carbon_g_per_kwh.given)
        text_printf(words, " Assuming %g g CO2e per kWh, %s corresponds to %s CO2e.",
                    factors->carbon_g_per_kwh.value, basis,
                    mass_label(figure.co2e_g, spread.co2e_g).text);
    if (factors->price_per_kwh.given)
        text_printf(words, " At a price of %g per kWh, %s costs %s.", factors->price_per_kwh.value,
                    factors->carbon_g_per_kwh.given ? "it" : basis,
                    money_label(figure.cost, spread.cost).text);
}

static void add_uncertainty_meaning(struct text *words, const struct summary *summary)
{
    if (summary->estimated)
        text_add(words, " The ± is a rough allowance for the model's error.");
    else
        text_printf(words,
                    " The ± is a 95%% interval for sampling and timing, and does not include the "
                    "sensors' calibration, about ±5%%.%s",
                    node_meter_caveat(summary));
}

static void add_caveats(struct text *words, const struct summary *summary)
{
    struct notes codes = {0};
    for (size_t i = 0; i < summary->notes.list.count; i++)
        notes_add_named(&codes, summary->notes.list.items[i].code, "");
    for (size_t i = 0; i < summary->channels.count; i++) {
        const struct channel_summary *entry = &summary->channels.items[i];
        for (size_t j = 0; entry->in_total && j < entry->notes.list.count; j++)
            notes_add_named(&codes, entry->notes.list.items[j].code, "");
    }
    add_caveat_sentence(words, &codes);
    notes_free(&codes);
}

void add_run_paragraph(struct text *out, const struct summary *summary)
{
    if (summary->command.count > 0) {
        text_add(out, "The command ");
        add_command_code(out, summary);
    } else {
        text_add(out, is_from_log(summary) ? "The log" : "The work");
    }
    struct text words = {0};
    add_opening(&words, summary);
    if (isfinite(summary->total.energy_j)) {
        add_energy(&words, summary);
        add_work(&words, summary);
        add_portions(&words, summary);
        add_footprint(&words, summary);
        add_setup_sentences(&words, summary);
        add_uncertainty_meaning(&words, summary);
    } else {
        text_add(&words, " The energy is unknown, since there were no usable readings for it.");
    }
    add_caveats(&words, summary);
    markdown_line(out, "", text_string(&words));
    out->failed |= words.failed;
    text_free(&words);
}
