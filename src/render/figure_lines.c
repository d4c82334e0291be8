#include "render/figure_lines.h"

#include "render/counted_devices.h"
#include "render/work_phrases.h"

#include <stdlib.h>

struct maker {
    const struct summary *summary;
    struct figure_lines *lines;
    struct text devices; /* " for 4 GPUs" */
    bool failed;
};

/* It takes the detail over. */
static void add_line(struct maker *maker, const char *title, struct label value, struct text detail)
{
    const struct summary *summary = maker->summary;
    if (summary->estimated)
        text_add(&detail, summary->complete ? ", estimated" : ", estimated and incomplete");
    else if (!summary->complete)
        text_add(&detail, ", incomplete");
    maker->failed |= detail.failed;
    if (!LIST_APPEND(maker->lines, (struct figure_line){title, value, detail})) {
        maker->failed = true;
        text_free(&detail);
    }
}

static struct text scoped(const struct maker *maker, struct label basis)
{
    struct text detail = {0};
    text_printf(&detail, "%s,%s", basis.text, text_string(&maker->devices));
    return detail;
}

bool has_share(const struct summary *summary)
{
    for (size_t i = 0; i < summary->channels.count; i++)
        if (summary->channels.items[i].in_total && summary->channels.items[i].channel.shared)
            return isfinite(summary->attributed.energy_j);
    return false;
}

static void add_share(struct maker *maker)
{
    const struct summary *summary = maker->summary;
    const struct portion *share = &summary->attributed;
    if (!has_share(summary))
        return;
    struct label percent = percent_label(share->energy_j / summary->total.energy_j);
    add_line(maker, "Share", uncertain_energy_label(share->energy_j, share->uncertainty_j),
             scoped(maker, label_printf("(%s) is the job's by its use", percent.text)));
}

static void add_net(struct maker *maker)
{
    const struct portion *net = &maker->summary->above_idle;
    struct label idle = power_label(maker->summary->idle_power_w);
    if (isfinite(net->energy_j))
        add_line(maker, "Net", uncertain_energy_label(net->energy_j, net->uncertainty_j),
                 scoped(maker, label_printf("above an idle draw of %s", idle.text)));
}

static void add_work(struct maker *maker, const struct work *work)
{
    const struct total *total = &maker->summary->total;
    struct label efficiency = efficiency_label(total, work);
    struct label net = net_efficiency_label(maker->summary->above_idle, work);
    struct text detail = {0};
    if (*efficiency.text && !is_flop(work->unit))
        text_printf(&detail, "or %s per joule, ", number_label(units_per_joule(total, work)).text);
    text_printf(&detail, "over %s %s at %s,%s", number_label(work->amount).text, work->unit,
                speed_label(total, work).text, text_string(&maker->devices));
    if (*net.text)
        text_printf(&detail, "; %s above idle", net.text);
    add_line(maker, WORK_TITLE, *efficiency.text ? efficiency : number_label(NAN), detail);
}

static void add_footprint(struct maker *maker)
{
    const struct factors *factors = &maker->summary->factors;
    struct footprint figure = footprint_of(factors, maker->summary->total.energy_j);
    struct footprint spread = footprint_of(factors, maker->summary->total.uncertainty_j);
    struct label with_pue = {""};
    if (factors->pue.given) {
        with_pue = label_printf(" and a PUE of %g", factors->pue.value);
        add_line(maker, "Facility",
                 uncertain_energy_label(figure.facility_energy_j, spread.facility_energy_j),
                 scoped(maker, label_printf("at a PUE of %g", factors->pue.value)));
    }
    if (factors->carbon_g_per_kwh.given)
        add_line(maker, "CO2e", mass_label(figure.co2e_g, spread.co2e_g),
                 scoped(maker, label_printf("at %g g/kWh%s", factors->carbon_g_per_kwh.value,
                                            with_pue.text)));
    if (factors->price_per_kwh.given)
        add_line(maker, "Cost", money_label(figure.cost, spread.cost),
                 scoped(maker, label_printf("at %g per kWh%s", factors->price_per_kwh.value,
                                            with_pue.text)));
}

bool figure_lines_make(const struct summary *summary, struct figure_lines *lines)
{
    struct maker maker = {summary, .lines = lines};
    add_counted_devices(&maker.devices, summary, false);
    if (maker.devices.length == 0)
        text_printf(&maker.devices, " for the scope %s", scope_name(summary->scope));
    add_share(&maker);
    add_net(&maker);
    for (size_t i = 0; i < summary->work.count; i++)
        add_work(&maker, &summary->work.items[i]);
    add_footprint(&maker);
    text_free(&maker.devices);
    return !maker.failed;
}

void figure_lines_free(struct figure_lines *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        text_free(&lines->items[i].detail);
    free(lines->items);
}
