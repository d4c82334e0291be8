#include "unit/check.h"

#include "base/array.h"
#include "sensors/visible.h"

#include <string.h>

static const char *const uuids[] = {"GPU-aa11", "GPU-aa22", "GPU-bb33", ""};

/* `expected` has one digit for each device. */
static void assert_selects(const char *list, const char *expected)
{
    size_t chosen[COUNT_OF(uuids)];
    char digits[COUNT_OF(uuids) + 1] = "";
    size_t count = visible_select(list, false, uuids, COUNT_OF(uuids), chosen);
    for (size_t i = 0; i < count; i++)
        digits[i] = (char)('0' + chosen[i]);
    assert_string_equal(digits, expected);
}

static void unset_is_all_and_empty_is_none(void **state)
{
    (void)state;
    assert_selects(NULL, "0123");
    assert_selects("", "");
    assert_selects("  ", "");
}

static void indices_keep_their_order(void **state)
{
    (void)state;
    assert_selects("3,1", "31");
    assert_selects(" 2 , 0 ,", "20");
    assert_selects("1gpu,+2", "12");
    assert_selects("1,1,0,1,0,1", "10");
}

static void a_uuid_prefix_must_be_unique(void **state)
{
    (void)state;
    assert_selects("GPU-b ,GPU-AA2,0", "210");
    assert_selects("GPU-aa", "");
    assert_selects("GPU-aa111", "");
}

static void an_invalid_entry_ends_the_list(void **state)
{
    (void)state;
    assert_selects("0,2,-1,1", "02");
    assert_selects("0,4,1", "0");
    assert_selects("0,,1", "0");
    assert_selects("0,4294967297", "0");
    assert_selects("NoDevFiles", "");

    char long_entry[1000] = "1,";
    memset(long_entry + 2, 'x', sizeof long_entry - 3);
    assert_selects(long_entry, "1");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unset_is_all_and_empty_is_none),
        cmocka_unit_test(indices_keep_their_order),
        cmocka_unit_test(a_uuid_prefix_must_be_unique),
        cmocka_unit_test(an_invalid_entry_ends_the_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
