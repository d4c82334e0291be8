#include "unit/nvidia_machine.h"

#include "unit/check.h"

#include <stdlib.h>
#include <string.h>

#define FOUR_ALIKE                                                                                 \
    "gpu H100 uuid GPU-aa11 gpu H100 uuid GPU-aa22 gpu H100 uuid GPU-bb33 gpu H100 uuid GPU-cc44"
#define SPLIT "gpu A100 uuid GPU-11111111-0000-aa gpu A100 uuid GPU-22222222-0000-bb slices 3"
#define FORBIDDEN " gpu H100 rule nvmlDeviceGetHandleByIndex_v2 -inf inf 0 4 "
#define LOST " gpu H100 rule * -inf inf 0 15 "

/* `expected` has a digit for each visible GPU, and `note` is the code of the only note, or "". */
static void assert_visible(const char *config, const char *list, const char *expected,
                           const char *note)
{
    if (list)
        setenv("CUDA_VISIBLE_DEVICES", list, 1);
    else
        unsetenv("CUDA_VISIBLE_DEVICES");
    struct discovery *found = open_nvidia_machine(config);
    char digits[16] = "";
    for (size_t i = 0; i < found->visible.count; i++)
        digits[i] = (char)('0' + found->visible.items[i]);
    assert_string_equal(digits, expected);
    assert_int_equal(found->notes.list.count, note[0] != '\0');
    assert_true(!note[0] || notes_have_named(&found->notes, note));
}

static void indices_and_uuids_choose_in_their_order(void **state)
{
    (void)state;
    assert_visible(FOUR_ALIKE, NULL, "0123", "");
    assert_visible(FOUR_ALIKE, "3,1", "31", "");
    assert_visible(FOUR_ALIKE, "1,1", "1", "");
    assert_visible(FOUR_ALIKE, "GPU-c, GPU-aa11", "30", "");
}

static void no_gpu_can_be_asked_for(void **state)
{
    (void)state;
    assert_visible(FOUR_ALIKE, "", "", "");
    assert_visible(FOUR_ALIKE, "-1", "", "");
    assert_visible(FOUR_ALIKE, "NoDevFiles", "", "");
}

static void an_invalid_entry_ends_the_list_with_a_note(void **state)
{
    (void)state;
    assert_visible(FOUR_ALIKE, "2,4,1", "2", "visible_devices");
    assert_visible(FOUR_ALIKE, "GPU-b,GPU-aa,0", "2", "visible_devices");
    assert_visible(FOUR_ALIKE, "all", "", "visible_devices");
    assert_visible(FOUR_ALIKE, "MIG-", "", "visible_devices");
}

static void indices_follow_the_pci_bus(void **state)
{
    (void)state;
    assert_visible("gpu H100 bus 200 gpu H100 bus 10 gpu H100 bus 30", NULL, "120", "");
    assert_visible("gpu H100 bus 200 gpu H100 bus 10 gpu H100 bus 30", "2", "0", "");
}

static void the_order_of_mixed_models_is_in_doubt(void **state)
{
    (void)state;
    const char *mixed = "gpu T4 uuid GPU-aa gpu H100 uuid GPU-bb";
    assert_visible(mixed, "0", "0", "device_order");
    assert_visible(mixed, NULL, "01", "device_order");
    assert_visible(mixed, "GPU-bb", "1", "");
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
    assert_visible(mixed, "0", "0", "");
    unsetenv("CUDA_DEVICE_ORDER");
}

static void a_slice_stands_for_its_whole_gpu(void **state)
{
    (void)state;
    assert_visible(SPLIT, "MIG-22222222-0001-bb,MIG-22222222-0003", "11", "");
    assert_true(tree_sensor("nvidia:1")->channel.shared);
    assert_true(notes_have_named(&tree_sensor("nvidia:1")->notes, "whole_gpu"));
    assert_false(tree_sensor("nvidia:0")->channel.shared);
    assert_visible(SPLIT, "MIG-GPU-22222222-0000-bb/1/0", "1", "");
    assert_visible(SPLIT, "MIG-22222222-0004-bb", "", "visible_devices");
    assert_visible(SPLIT, "0", "0", "device_order");
}

static void cuda_does_not_count_forbidden_gpus(void **state)
{
    (void)state;
    assert_visible(FORBIDDEN FORBIDDEN "gpu H100", "0", "2", "");
    assert_visible(FORBIDDEN "gpu H100", NULL, "1", "forbidden_gpu");
}

static void a_forbidden_gpu_that_would_be_the_jobs_is_visible(void **state)
{
    (void)state;
    assert_visible(FORBIDDEN FORBIDDEN, NULL, "01", "");
    assert_visible("gpu H100" FORBIDDEN, "0,1", "01", "");
    assert_visible("gpu H100" FORBIDDEN, "GPU-1234", "1", "");
    assert_int_equal(tree_sensor("nvidia:1")->channel.quantities, 0);
    assert_non_null(strstr(tree_sensor("nvidia:1")->notes.list.items[0].text, "permission"));
}

static void a_failed_gpu_stays_visible(void **state)
{
    (void)state;
    assert_visible(LOST "gpu H100", NULL, "01", "device_order");
    assert_visible("rule nvmlInit_v2 -inf inf 0 18", "3,5", "0", "");
    assert_visible("rule nvmlInit_v2 -inf inf 0 18", "MIG-1234", "0", "");
    assert_visible("rule nvmlInit_v2 -inf inf 0 18", "", "", "");
}

int main(void)
{
    unsetenv("CUDA_DEVICE_ORDER");
    const struct CMUnitTest tests[] = {
        TREE_TEST(indices_and_uuids_choose_in_their_order),
        TREE_TEST(no_gpu_can_be_asked_for),
        TREE_TEST(an_invalid_entry_ends_the_list_with_a_note),
        TREE_TEST(indices_follow_the_pci_bus),
        TREE_TEST(the_order_of_mixed_models_is_in_doubt),
        TREE_TEST(a_slice_stands_for_its_whole_gpu),
        TREE_TEST(cuda_does_not_count_forbidden_gpus),
        TREE_TEST(a_forbidden_gpu_that_would_be_the_jobs_is_visible),
        TREE_TEST(a_failed_gpu_stays_visible),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
