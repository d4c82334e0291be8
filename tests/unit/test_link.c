#include "base/text.h"
#include "sensors/source.h"
#include "unit/check.h"

#include <string.h>

#define ANY UNKNOWN_SOCKET

struct row {
    const char *id;
    enum kind kind;
    enum reach reach;
    int socket;
    const char *expected_parent;
};

/* Returns how many sensors were given a note. */
static int check_links(const struct row *rows, size_t count)
{
    struct sensor sensors[16] = {0};
    struct sensor *pointers[16];
    for (size_t i = 0; i < count; i++) {
        pointers[i] = &sensors[i];
        sensors[i].reach = rows[i].reach;
        sensors[i].socket = rows[i].socket;
        sensors[i].channel.kind = rows[i].kind;
        sensors[i].channel.quantities = BIT(POWER_W);
        sensors[i].channel.remote = strstr(rows[i].id, "remote") != NULL;
        COPY_STRING(sensors[i].channel.id, rows[i].id);
        COPY_STRING(sensors[i].channel.uid, rows[i].id);
    }
    link_sensors(pointers, count);
    int noted = 0;
    for (size_t i = 0; i < count; i++) {
        assert_string_equal(sensors[i].channel.parent_uid, rows[i].expected_parent);
        noted += sensors[i].notes.list.count > 0;
        notes_free(&sensors[i].notes);
    }
    return noted;
}

static void gpus_go_in_the_module_of_their_socket(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {"nvidia:0:module", KIND_MODULE, REACH_OWN, 1, ""},
        {"nvidia:1", KIND_GPU, REACH_OWN, 0, "grace:0:module"},
        {"amd:0", KIND_GPU, REACH_OWN, ANY, ""},
        {"grace:0:module", KIND_MODULE, REACH_MODULE, 0, ""},
        {"grace:1:module", KIND_MODULE, REACH_MODULE, 1, "nvidia:0:module"},
    };
    assert_int_equal(check_links(rows, COUNT_OF(rows)), 0);
}

static void without_a_module_rail_nvml_holds_the_cpu(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {"nvidia:0:module", KIND_MODULE, REACH_OWN, 0, ""},
        {"nvidia:1", KIND_GPU, REACH_OWN, 1, ""},
        {"grace:0", KIND_CPU, REACH_SOCKET, 0, "nvidia:0:module"},
        {"grace:1", KIND_CPU, REACH_SOCKET, 1, ""},
        {"rapl:package-0", KIND_CPU, REACH_OWN, 0, "grace:0"},
    };
    check_links(rows, COUNT_OF(rows));
}

static void unknown_sockets_follow_pci_order_or_get_a_note(void **state)
{
    (void)state;
    static const struct row all_in_sight[] = {
        {"nvidia:0", KIND_GPU, REACH_OWN, ANY, "grace:0:module"},
        {"nvidia:1", KIND_GPU, REACH_OWN, ANY, "grace:1:module"},
        {"grace:1:module", KIND_MODULE, REACH_MODULE, 1, ""},
        {"grace:0:module", KIND_MODULE, REACH_MODULE, 0, ""},
    };
    static const struct row one_of_two[] = {
        {"nvidia:0", KIND_GPU, REACH_OWN, ANY, ""},
        {"grace:0:module", KIND_MODULE, REACH_MODULE, 0, ""},
        {"grace:1:module", KIND_MODULE, REACH_MODULE, 1, ""},
    };
    assert_int_equal(check_links(all_in_sight, COUNT_OF(all_in_sight)), 0);
    assert_int_equal(check_links(one_of_two, COUNT_OF(one_of_two)), 1);
}

static void psys_holds_no_discrete_gpu(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {"nvidia:0", KIND_GPU, REACH_OWN, 0, ""},
        {"amd:0", KIND_GPU, REACH_SOCKET, 1, "rapl:psys"},
        {"rapl:package-0", KIND_CPU, REACH_OWN, 0, "rapl:psys"},
        {"rapl:package-0:dram", KIND_MEMORY, REACH_OWN, 0, "rapl:psys"},
        {"rapl:package-1", KIND_CPU, REACH_OWN, 1, "amd:0"},
        {"rapl:psys", KIND_NODE, REACH_PLATFORM, ANY, ""},
    };
    check_links(rows, COUNT_OF(rows));
}

static void each_psys_holds_the_sockets_from_its_own_on(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {"rapl:psys", KIND_NODE, REACH_PLATFORM, 0, ""},
        {"rapl:psys-2", KIND_NODE, REACH_PLATFORM, 2, ""},
        {"rapl:package-0", KIND_CPU, REACH_OWN, 0, "rapl:psys"},
        {"rapl:package-1", KIND_CPU, REACH_OWN, 1, "rapl:psys"},
        {"rapl:package-2", KIND_CPU, REACH_OWN, 2, "rapl:psys-2"},
        {"rapl:package-3", KIND_CPU, REACH_OWN, 3, "rapl:psys-2"},
    };
    check_links(rows, COUNT_OF(rows));
}

static void a_module_of_unknown_socket_beside_grace_rails_gets_a_note(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {"nvidia:0:module", KIND_MODULE, REACH_OWN, ANY, ""},
        {"grace:0", KIND_CPU, REACH_SOCKET, 0, ""},
        {"grace:1", KIND_CPU, REACH_SOCKET, 1, ""},
    };
    assert_int_equal(check_links(rows, COUNT_OF(rows)), 1);
}

static void one_node_meter_holds_everything_local(void **state)
{
    (void)state;
    static const struct row rows[] = {
        {"nvidia:0", KIND_GPU, REACH_OWN, 0, "cray:node"},
        {"graphcore:remote", KIND_IPU, REACH_OWN, ANY, ""},
        {"acpi:0", KIND_NODE, REACH_SUPPLY, ANY, "cray:node"},
        {"acpi:1", KIND_NODE, REACH_SUPPLY, ANY, "cray:node"},
        {"rapl:psys", KIND_NODE, REACH_PLATFORM, ANY, "cray:node"},
        {"cray:node", KIND_NODE, REACH_NODE, ANY, ""},
    };
    static const struct row without_cray[] = {
        {"nvidia:0", KIND_GPU, REACH_OWN, 0, "acpi:0"},
        {"acpi:0", KIND_NODE, REACH_SUPPLY, ANY, ""},
        {"acpi:1", KIND_NODE, REACH_SUPPLY, ANY, "acpi:0"},
    };
    check_links(rows, COUNT_OF(rows));
    check_links(without_cray, COUNT_OF(without_cray));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_go_in_the_module_of_their_socket),
        cmocka_unit_test(without_a_module_rail_nvml_holds_the_cpu),
        cmocka_unit_test(unknown_sockets_follow_pci_order_or_get_a_note),
        cmocka_unit_test(psys_holds_no_discrete_gpu),
        cmocka_unit_test(each_psys_holds_the_sockets_from_its_own_on),
        cmocka_unit_test(a_module_of_unknown_socket_beside_grace_rails_gets_a_note),
        cmocka_unit_test(one_node_meter_holds_everything_local),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
