#include "sensors/amd/throttle.h"
#include "sensors/source.h"
#include "unit/check.h"
#include "unit/sysfs_tree.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define JOULE 65536

static enum amd_table parse(const struct amd_table_bytes *table, struct amd_metrics *metrics)
{
    return amd_metrics_parse(table->bytes, sizeof table->bytes, metrics);
}

static void every_fixed_version_is_read(void **state)
{
    (void)state;
    static const struct {
        int first, last;
        size_t hotspot, power, energy, clock, memory_clock, residency;
    } versions[] = {
        {0, 0, 18, 34, 36, 54, 58, 0},   {1, 3, 6, 22, 24, 54, 58, 0},
        {4, 4, 4, 10, 24, 240, 280, 0},  {5, 5, 4, 10, 88, 312, 352, 0},
        {6, 6, 4, 10, 16, 264, 304, 32}, {7, 8, 4, 10, 24, 296, 336, 40},
    };
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        for (int content = versions[i].first; content <= versions[i].last; content++) {
            struct amd_table_bytes table = amd_table_new(1, content);
            double counter_j = content == 0 ? 60000 : 9e9;
            amd_table_set(&table, versions[i].hotspot, 2, 71);
            amd_table_set(&table, versions[i].power, 2, 432);
            amd_table_set(&table, versions[i].energy, content ? 8 : 4, (uint64_t)counter_j * JOULE);
            amd_table_set(&table, versions[i].clock, 2, 1700);
            amd_table_set(&table, versions[i].memory_clock, 2, 1300);
            for (size_t n = 0; versions[i].residency && n < RESIDENCY_COUNT; n++)
                amd_table_set(&table, versions[i].residency + 4 * n, 4, 100 + n);

            struct amd_metrics metrics;
            assert_int_equal(parse(&table, &metrics), TABLE_READ);
            assert_near(metrics.temperature_c, 71, 0);
            assert_near(metrics.power_w, 432, 0);
            assert_near(metrics.counter_j, counter_j, 0);
            assert_near(metrics.clock_mhz, 1700, 0);
            assert_near(metrics.memory_clock_mhz, 1300, 0);
            assert_int_equal(amd_throttle_is_reported(&metrics), content >= 6);
            if (content >= 6)
                assert_near(metrics.residency[RESIDENCY_MEMORY_THERMAL], 105, 0);
        }
    }
}

static void unfilled_fields_are_missing(void **state)
{
    (void)state;
    for (int content = 0; content <= 8; content++) {
        struct amd_table_bytes table = amd_table_new(1, content);
        struct amd_metrics metrics;
        assert_int_equal(parse(&table, &metrics), TABLE_READ);
        assert_true(isnan(metrics.power_w) && isnan(metrics.counter_j) && isnan(metrics.clock_mhz));
        assert_false(amd_throttle_is_reported(&metrics));
    }
}

static size_t add_record(struct amd_table_bytes *table, size_t at, unsigned id, unsigned type,
                         size_t count, uint64_t value)
{
    static const size_t widths[] = {1, 1, 2, 2, 4, 4, 8, 8};
    const uint64_t unit = 3;
    amd_table_set(table, at, 8, unit << 24 | type << 20 | id << 10 | count);
    for (size_t i = 0; i < count; i++)
        amd_table_set(table, at + 8 + i * widths[type], widths[type], value);
    return at + 8 + count * widths[type];
}

static struct amd_table_bytes self_describing_table(size_t *size)
{
    struct amd_table_bytes table = amd_table_new(1, 9);
    size_t at = add_record(&table, 8, 0, 3, 1, 68);
    at = add_record(&table, at, 700, 0, 7, 1); /* unknown, and it leaves the rest unaligned */
    at = add_record(&table, at, 3, 2, 1, 612);
    at = add_record(&table, at, 7, 6, 1, UINT64_C(123456789) * JOULE);
    at = add_record(&table, at, 9, 4, 1, 5000);
    at = add_record(&table, at, 11, 6, 1, 40);
    amd_table_set(&table, 4, 4, 6);
    amd_table_set(&table, 0, 2, at);
    *size = at;
    return table;
}

static void version_1_9_describes_itself(void **state)
{
    (void)state;
    size_t size;
    struct amd_table_bytes table = self_describing_table(&size);
    struct amd_metrics metrics;
    assert_int_equal(amd_metrics_parse(table.bytes, size, &metrics), TABLE_READ);
    assert_near(metrics.temperature_c, 68, 0);
    assert_near(metrics.power_w, 612, 0);
    assert_near(metrics.counter_j, 123456789, 0);
    assert_near(metrics.residency[RESIDENCY_TICKS], 5000, 0);
    assert_near(metrics.residency[RESIDENCY_POWER], 40, 0);
    assert_true(isnan(metrics.clock_mhz));
}

static void a_short_table_gives_nothing(void **state)
{
    (void)state;
    size_t size;
    struct amd_table_bytes table = self_describing_table(&size);
    struct amd_metrics metrics;
    for (size_t length = 0; length < size; length++) {
        amd_table_set(&table, 0, 2, size);
        assert_int_equal(amd_metrics_parse(table.bytes, length, &metrics), TABLE_DAMAGED);
        amd_table_set(&table, 0, 2, length);
        assert_int_equal(amd_metrics_parse(table.bytes, length, &metrics), TABLE_DAMAGED);
        assert_true(isnan(metrics.power_w) && isnan(metrics.counter_j));
    }
    table = amd_table_new(1, 5);
    amd_table_set(&table, 0, 2, 120);
    assert_int_equal(parse(&table, &metrics), TABLE_DAMAGED);
}

static void other_versions_are_unknown(void **state)
{
    (void)state;
    static const int versions[][2] = {{1, 10}, {2, 1}, {3, 0}, {0, 3}};
    for (size_t i = 0; i < COUNT_OF(versions); i++) {
        struct amd_table_bytes table = amd_table_new(versions[i][0], versions[i][1]);
        memset(table.bytes + 4, 1, 200);
        struct amd_metrics metrics;
        assert_int_equal(parse(&table, &metrics), TABLE_UNKNOWN);
        assert_true(isnan(metrics.counter_j));
    }
}

static void portable_throttle_bits_are_mapped(void **state)
{
    (void)state;
    static const int cases[][2] = {
        {0, THROTTLE_SW_POWER_CAP},         {17, THROTTLE_SW_POWER_CAP},
        {32, THROTTLE_SW_THERMAL_SLOWDOWN}, {45, THROTTLE_SW_THERMAL_SLOWDOWN},
        {46, THROTTLE_HW_THERMAL_SLOWDOWN},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct amd_table_bytes table = amd_table_new(1, 3);
        amd_table_set(&table, 112, 8, UINT64_C(1) << cases[i][0]);
        struct amd_metrics metrics;
        struct amd_throttle throttle = {0};
        parse(&table, &metrics);
        assert_near(amd_throttle_bits(&throttle, &metrics), BIT(cases[i][1]), 0);
    }
}

/* The power limit holds for `early` of the time in the first half, and `late` in the second. */
static double shown_share(double early, double late)
{
    struct amd_throttle throttle = {0};
    struct amd_metrics metrics = {0};
    double shown_ticks = 0;
    double ticks = 0;
    for (int step = 0; step < 200; step++) {
        double bits = amd_throttle_bits(&throttle, &metrics);
        double length = step % 3 == 0 ? 1500 : 750;
        if (step > 0) {
            assert_int_equal((unsigned)bits & ~BIT(THROTTLE_SW_POWER_CAP), 0);
            shown_ticks += bits > 0 ? length : 0;
            ticks += length;
        }
        metrics.residency[RESIDENCY_TICKS] += length;
        metrics.residency[RESIDENCY_POWER] += length * (step < 100 ? early : late);
    }
    return shown_ticks / ticks;
}

static void residency_becomes_bits_with_the_right_mean(void **state)
{
    (void)state;
    assert_near(shown_share(0, 0), 0, 0);
    assert_near(shown_share(1, 1), 1, 0);
    assert_near(shown_share(0.05, 0.05), 0.05, 0.01);
    assert_near(shown_share(0.3, 0.3), 0.3, 0.01);
    assert_near(shown_share(0.9, 0.1), 0.5, 0.015);
    assert_near(shown_share(0, 1), 0.5, 0.015);
}

static void residency_that_goes_back_is_unknown_for_one_step(void **state)
{
    (void)state;
    struct amd_throttle throttle = {0};
    struct amd_metrics metrics = {.residency = {9000, 0, 9000}};
    assert_true(isnan(amd_throttle_bits(&throttle, &metrics)));
    metrics = (struct amd_metrics){.residency = {10, 0, 0}};
    assert_true(isnan(amd_throttle_bits(&throttle, &metrics)));
    metrics = (struct amd_metrics){.residency = {1010, 0, 0, 0, 0, 1000}};
    assert_near(amd_throttle_bits(&throttle, &metrics), BIT(THROTTLE_SW_THERMAL_SLOWDOWN), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fixed_version_is_read),
        cmocka_unit_test(unfilled_fields_are_missing),
        cmocka_unit_test(version_1_9_describes_itself),
        cmocka_unit_test(a_short_table_gives_nothing),
        cmocka_unit_test(other_versions_are_unknown),
        cmocka_unit_test(portable_throttle_bits_are_mapped),
        cmocka_unit_test(residency_becomes_bits_with_the_right_mean),
        cmocka_unit_test(residency_that_goes_back_is_unknown_for_one_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
