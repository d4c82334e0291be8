#include "base/escape.h"
#include "base/units.h"
#include "render/prometheus/prometheus.h"
#include "tools/watch/view.h"
#include "unit/check.h"
#include "unit/made_summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct scene {
    struct snapshot snapshot;
    struct live_view view;
    struct text out;
};

static int set_up(void **state)
{
    struct scene *scene = calloc(1, sizeof *scene);
    if (!scene)
        return -1;
    snapshot_init(&scene->snapshot);
    *state = scene;
    return 0;
}

static int tear_down(void **state)
{
    struct scene *scene = *state;
    snapshot_free(&scene->snapshot);
    text_free(&scene->out);
    free(scene);
    return 0;
}

/* That many H100s at 350 W of 700 W, and then a CPU. */
static void make_node(struct scene *scene, int gpu_count)
{
    struct summary summary;
    make_summary(&summary);
    for (int gpu = 1; gpu < gpu_count; gpu++)
        make_channel(&summary, label_printf("nvidia:%d", gpu).text, KIND_GPU, 3000);
    for (int gpu = 0; gpu < gpu_count; gpu++) {
        summary.channels.items[gpu].channel.quantities = ALL_QUANTITIES;
        const double now[QUANTITY_COUNT] = {
            [POWER_W] = 350,      [POWER_LIMIT_W] = 700,      [CLOCK_MHZ] = 1755,
            [TEMPERATURE_C] = 61, [UTILISATION_PERCENT] = 98, [MEMORY_USED_MIB] = 2};
        memcpy(scene->snapshot.channels[gpu].now, now, sizeof now);
    }
    make_channel(&summary, "rapl:0", KIND_CPU, 900)->in_total = false;
    scene->snapshot.channels[gpu_count].now[POWER_W] = 90;
    snapshot_advance(&scene->snapshot, &summary);
}

static const char *frame(struct scene *scene, size_t width, size_t height)
{
    scene->view.width = width;
    scene->view.height = height;
    text_free(&scene->out);
    render_live_view(&scene->view, &scene->snapshot, (struct page){&scene->out, false});
    return text_string(&scene->out);
}

static const char *metrics(struct scene *scene)
{
    text_free(&scene->out);
    render_prometheus(&scene->snapshot, &scene->out);
    return text_string(&scene->out);
}

static void a_frame_shows_power_against_its_limit_and_why_it_is_held(void **state)
{
    struct scene *scene = *state;
    make_node(scene, 2);
    struct live_channel *gpu = scene->snapshot.channels;
    static const double powers_w[] = {0, 175, NAN, 700};
    for (size_t i = 0; i < COUNT_OF(powers_w); i++) {
        gpu->now[POWER_W] = powers_w[i];
        live_view_remember(&scene->view, &scene->snapshot);
    }
    gpu->now[THROTTLE_BITS] = BIT(THROTTLE_SW_POWER_CAP) | BIT(THROTTLE_SW_THERMAL_SLOWDOWN);
    assert_string_equal(
        frame(scene, 80, 24),
        "Energy 3.000 kJ in 10 s, now 1.05 kW, on node1\n"
        "\n"
        "Channel         Power  History             Energy   MHz  °C  Busy  Throttle\n"
        "+ nvidia:0  700/700 W              ▁▂ █  3.000 kJ  1755  61   98%  power thermal\n"
        "+ nvidia:1  350/700 W              ▄▄▄▄  3.000 kJ  1755  61   98%  no\n"
        "  rapl:0         90 W              ████   900.0 J\n"
        "\n"
        "+ counts towards the top line. Press q to stop.\n");
}

static void sixteen_gpus_with_every_reason_fit_80_by_24(void **state)
{
    struct scene *scene = *state;
    make_node(scene, 16);
    COPY_STRING(scene->snapshot.summary.channels.items[16].channel.id, "rapl:package-0:dram");
    assert_once(frame(scene, 80, 24), "Power History        Energy  MHz °C Busy Throttle\n");
    scene->snapshot.channels[15].now[THROTTLE_BITS] = SLOWING_REASONS;
    const char *text = frame(scene, 80, 24);
    assert_count(text, "350/700 W", 16);
    assert_once(text, "power hw sync thermal hw-thermal brake\n");
    assert_once(text, "rapl:package-0:dram");
    assert_once(frame(scene, 80, 10), "... and 10 more");
}

static void no_frame_is_larger_than_its_terminal(void **state)
{
    struct scene *scene = *state;
    make_node(scene, 5);
    struct channel_summary *entry = scene->snapshot.summary.channels.items;
    COPY_STRING(entry->channel.name,
                "显卡\033[2J\n显卡显卡显卡显卡显卡显卡显卡显卡显卡显卡显卡显卡");
    notes_add(&entry->notes, NOTE_GAP, "%0200d", 1);
    notes_add(&entry->notes, NOTE_COUNTER_STUCK, "a\nb");
    scene->snapshot.channels[1].now[THROTTLE_BITS] = ALL_THROTTLE_REASONS;
    for (size_t width = 0; width < 260; width++) {
        live_view_remember(&scene->view, &scene->snapshot);
        size_t height = width * 7 % 16;
        size_t lines = 0;
        assert_count(frame(scene, width, height), "\033", 0);
        for (char *rest = scene->out.bytes; rest && *rest; lines++)
            assert_in_range(printable_width(strsep(&rest, "\n")), 0, width);
        assert_in_range(lines, 0, height);
    }
}

static void what_is_unknown_is_never_shown_as_zero(void **state)
{
    struct scene *scene = *state;
    make_node(scene, 2);
    for (size_t quantity = 0; quantity < QUANTITY_COUNT; quantity++)
        scene->snapshot.channels[1].now[quantity] = NAN;
    scene->snapshot.summary.complete = false;
    notes_add(&scene->snapshot.summary.channels.items[1].notes, NOTE_GAP, "It is lost.");
    const char *text = frame(scene, 80, 24);
    assert_once(text, "Energy 3.000 kJ (incomplete) in 10 s, on node1\n");
    assert_once(text, "+ nvidia:1          -                    3.000 kJ     -   -     -  -\n");
    assert_once(text, "nvidia:1: It is lost.\n");

    text = metrics(scene);
    assert_count(text, "joules_power_watts{", 2);
    assert_count(text, "joules_power_watts{channel=\"nvidia:1\"", 0);
    assert_once(text, "joules_sensor_up{channel=\"nvidia:1\",kind=\"gpu\",in_total=\"true\","
                      "in_system_total=\"true\",estimated=\"false\"} 0\n");
}

static void metrics_are_in_base_units_with_escaped_labels(void **state)
{
    struct scene *scene = *state;
    make_node(scene, 1);
    struct channel_summary *entry = scene->snapshot.summary.channels.items;
    COPY_STRING(entry->channel.name, "a\"b\\c\n\xff");
    notes_add(&entry->notes, NOTE_GAP, "One.");
    notes_add(&entry->notes, NOTE_GAP, "Another.");
    const char *text = metrics(scene);
    assert_once(text, "} 1755000000\n");
    assert_once(text, "} 0.98\n");
    assert_once(text, "} 2097152\n");
    assert_once(text, "name=\"a\\\"b\\\\c\\\\n\\\\xff\"");
    assert_once(text, "code=\"gap\"");
    assert_once(text, "# TYPE joules_energy_joules_total counter\n");
}

static void advance(struct scene *scene, double energy_j, double capped_share, double known_s)
{
    struct summary summary;
    make_summary(&summary);
    struct figures *figures = &summary.channels.items[0].figures;
    figures->energy_j = energy_j;
    figures->throttle[THROTTLE_SW_POWER_CAP] = capped_share;
    figures->throttle[THROTTLE_SYNC_BOOST] = NAN;
    figures->throttle_known_s = known_s;
    snapshot_advance(&scene->snapshot, &summary);
}

static void a_revision_neither_lowers_a_total_nor_stays_in_it(void **state)
{
    struct scene *scene = *state;
    const struct live_channel *live = scene->snapshot.channels;
    advance(scene, NAN, NAN, 0);
    assert_true(isnan(live->energy_j));
    advance(scene, 1000, 0.5, 8);
    advance(scene, 990, 0.25, 9);
    advance(scene, NAN, NAN, 0);
    assert_near(live->energy_j, 1000, 0);
    assert_near(live->throttle_s[THROTTLE_SW_POWER_CAP], 4, 0);
    advance(scene, 1010, 0.5, 10);
    assert_near(live->energy_j, 1010, 0);
    assert_near(live->throttle_s[THROTTLE_SW_POWER_CAP], 5, 0);
    assert_true(isnan(live->throttle_s[THROTTLE_SYNC_BOOST]));
}

#define SCENE_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCENE_TEST(a_frame_shows_power_against_its_limit_and_why_it_is_held),
        SCENE_TEST(sixteen_gpus_with_every_reason_fit_80_by_24),
        SCENE_TEST(no_frame_is_larger_than_its_terminal),
        SCENE_TEST(what_is_unknown_is_never_shown_as_zero),
        SCENE_TEST(metrics_are_in_base_units_with_escaped_labels),
        SCENE_TEST(a_revision_neither_lowers_a_total_nor_stays_in_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
