/* The readers of one cell: numbers, dates, timestamps and column names. */
#include "base/array.h"
#include "base/clock.h"
#include "formats/logs/cells/timestamps.h"
#include "formats/logs/layout/column_names.h"
#include "unit/check.h"

#include <stdlib.h>

#define BERLIN "CET-1CEST,M3.5.0,M10.5.0/3"
#define JULY_14_S 1689372607 /* 2023-07-14 22:10:07 UTC */

static void numbers_are_read_however_they_are_spelt(void **state)
{
    (void)state;
    static const struct {
        const char *cell;
        char mark;
        double value;
    } cases[] = {
        {"46.19 W", '.', 46.19},  {"46,19 W", '.', 46.19},     {"46.19", ',', 46.19},
        {"1,234.5", ',', 1234.5}, {"1.234,5", '.', 1234.5},    {"1 234,5", '.', 1234.5},
        {"1'234.5", '.', 1234.5}, {"1,234,567", ',', 1234567}, {"1,234", '.', 1234},
        {"1,234", ',', 1.234},    {"1.234", ',', 1234},        {"0,234", '.', 0.234},
        {"2,5E+02", '.', 250},    {"(1700Mhz)", '.', 1700},    {"-5", '.', -5},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct cell_number number;
        assert_true(read_cell_number(cases[i].cell, cases[i].mark, &number));
        assert_near(number.value, cases[i].value, 1e-9);
    }
}

static void damaged_numbers_are_not_numbers(void **state)
{
    (void)state;
    static const char *const cells[] = {"",      "-",      "[N/A]", "1O0",   "12..3",
                                        "1.2.3", "25\x7f", "1 2",   "1e999", "0x10",
                                        "12:30", "P0",     "inf"};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        assert_false(read_cell_number(cells[i], '.', &(struct cell_number){0}));
}

static int64_t read_time(struct time_reader *times, const char *text)
{
    if (!times->format.form)
        times->format.form = time_form_of(text, '.', &times->format.scale_s);
    int64_t time_ns = 0;
    if (!read_timestamp(times, text, &time_ns))
        fail_msg("cannot read %s", text);
    return time_ns;
}

static void one_moment_has_many_spellings(void **state)
{
    (void)state;
    static const char *const spellings[] = {
        "2023/07/14 22:10:07.000",
        "2023-07-14T22:10:07Z",
        "2023-07-15 00:10:07+02:00",
        "2023-07-14 15:10:07 -0700",
        "2023-07-14 22:10:07,000",
        "2023-07-14_22-10-07",
        "20230714 22:10:07",
        "20230714T221007",
        "20230714221007",
        "14.07.2023 22:10:07",
        "14/7/23 10:10:07 PM",
        "14-Jul-2023 22:10:07",
        "July 14th, 2023 10:10:07 pm",
        "Fri Jul 14 22:10:07 UTC 2023",
        "Sat Jul 15 12:10:07 AM CEST 2023",
        "Fri Jul 14 19:10:07 -03 2023",
        "14/Jul/2023:22:10:07 +0000",
        "1689372607",
        "1689372607000",
        "1689372607000000",
        "1689372607000000000",
        "1.689372607e9",
    };
    setenv("TZ", "UTC", 1);
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (read_time(&(struct time_reader){0}, spellings[i]) != JULY_14_S * NS_PER_S)
            fail_msg("misread %s", spellings[i]);
}

static void impossible_dates_are_refused(void **state)
{
    (void)state;
    static const char *const texts[] = {
        "2023-02-29 00:00:00", "2023-13-01 00:00:00", "2023-01-01 24:00:00", "2023-01-01 00:60:00",
        "2023-01-01 13:00 PM", "2023-01-01 00:00:61", "2023-01-01 1:2",      "2023-01-01 0:00 XYZ"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_false(parse_date(texts[i], DATE_ORDER_UNKNOWN, &(struct date){0}));
}

static void every_day_agrees_with_the_c_library(void **state)
{
    (void)state;
    for (time_t moment = 0; moment < LATEST_TIME_NS / NS_PER_S; moment += 86399) {
        char text[32];
        strftime(text, sizeof text, "%Y-%m-%d %H:%M:%S", gmtime(&moment));
        struct date date;
        assert_true(parse_date(text, DATE_ORDER_UNKNOWN, &date));
        assert_int_equal(date.wall_ns, moment * NS_PER_S);
    }
}

static void assert_a_second_apart(const char *first, const char *second)
{
    struct time_reader times = {0};
    int64_t first_ns = read_time(&times, first);
    assert_int_equal(read_time(&times, second) - first_ns, NS_PER_S);
}

static void time_runs_on_where_the_clock_does_not(void **state)
{
    (void)state;
    setenv("TZ", BERLIN, 1);
    assert_a_second_apart("2024/03/31 01:59:59.5", "2024/03/31 03:00:00.5");
    assert_a_second_apart("2024/10/27 01:59:59.5", "2024/10/27 02:00:00.5");
    assert_a_second_apart("2024/10/27 02:59:59.5", "2024/10/27 02:00:00.5");
    assert_a_second_apart("2024/10/27 02:59:59.5", "2024/10/27 03:00:00.5");
    assert_a_second_apart("23:59:59", "00:00:00");
    assert_a_second_apart("59:59.5", "00:00.5");
}

static enum date_order decide_order(const char *first, const char *second)
{
    struct date_evidence evidence = {0};
    enum date_order order = DATE_ORDER_UNKNOWN;
    date_evidence_add(&evidence, first);
    date_evidence_add(&evidence, second);
    return date_evidence_decide(&evidence, true, &order) ? order : DATE_ORDER_UNKNOWN;
}

static void the_date_order_is_found_only_where_it_shows(void **state)
{
    (void)state;
    assert_int_equal(decide_order("13/01/2024 1:00", "13/01/2024 2:00"), DATE_ORDER_DMY);
    assert_int_equal(decide_order("01/13/2024 1:00", "01/13/2024 2:00"), DATE_ORDER_MDY);
    assert_int_equal(decide_order("01/02/2024 23:59", "01/03/2024 0:00"), DATE_ORDER_MDY);
    assert_int_equal(decide_order("01/02/2024 23:59", "02/02/2024 0:00"), DATE_ORDER_DMY);
    assert_int_equal(decide_order("01.02.2024 1:00", "01.02.2024 2:00"), DATE_ORDER_DMY);
    assert_int_equal(decide_order("01/02/2024 1:00", "01/02/2024 2:00"), DATE_ORDER_UNKNOWN);
    assert_int_equal(decide_order("23-07-14 1:00", "23-07-14 2:00"), DATE_ORDER_UNKNOWN);
}

static void names_of_readings_give_their_unit_and_component(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        double scale;
        unsigned slot;
        enum kind kind;
    } cases[] = {
        {"power.draw [W]", 1, POWER_W, KIND_GPU},
        {"POWER.DRAW.INSTANT", 1, INSTANT_POWER_W, KIND_GPU},
        {"module.power.draw.average", 1, AVERAGE_POWER_W, KIND_MODULE},
        {"Current Socket Graphics Package Power (W)", 1, POWER_W, KIND_GPU},
        {"gh:Grace Power Socket 0", 1, POWER_W, KIND_CPU},
        {"gc:3", 1, POWER_W, KIND_IPU},
        {"gpu0_power_mW", 1e-3, POWER_W, KIND_GPU},
        {"PowerW", 1, POWER_W, KIND_UNKNOWN},
        {"Power/kW", 1e3, POWER_W, KIND_UNKNOWN},
        {"DRAM energy (\xc2\xb5J)", 1e-6, COUNTER_J, KIND_MEMORY},
        {"total_energy_kwh", 3.6e6, COUNTER_J, KIND_UNKNOWN},
        {"Total Power (W)", 1, POWER_W, KIND_NODE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct log_column column = describe_column(cases[i].name);
        assert_true(is_measure(&column));
        assert_int_equal(column.slot, cases[i].slot);
        assert_near(column.unit.scale, cases[i].scale, 0);
        assert_int_equal(column.component.kind, cases[i].kind);
    }
}

static void names_about_power_are_not_readings_of_it(void **state)
{
    (void)state;
    static const char *const names[] = {
        "power.limit [W]",
        "power.max_limit [W]",
        "enforced.power.limit [W]",
        "module.power.limit [W]",
        "Max Graphics Package Power (W)",
        "power_cap",
        "power_management",
        "clocks_throttle_reasons.sw_power_cap",
        "clocks_event_reasons_counters.sw_power_capping [us]",
        "tokens_per_watt",
        "FPS/W",
        "J/token",
        "Power (% of TDP)",
        "peak_power_w",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct log_column column = describe_column(names[i]);
        if (is_measure(&column))
            fail_msg("took %s for a reading", names[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_read_however_they_are_spelt),
        cmocka_unit_test(damaged_numbers_are_not_numbers),
        cmocka_unit_test(one_moment_has_many_spellings),
        cmocka_unit_test(impossible_dates_are_refused),
        cmocka_unit_test(every_day_agrees_with_the_c_library),
        cmocka_unit_test(time_runs_on_where_the_clock_does_not),
        cmocka_unit_test(the_date_order_is_found_only_where_it_shows),
        cmocka_unit_test(names_of_readings_give_their_unit_and_component),
        cmocka_unit_test(names_about_power_are_not_readings_of_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
