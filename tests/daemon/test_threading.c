#include "support/test.h"

#include <stdlib.h>

#include "daemon/settings/threading_section.h"
#include "daemon/settings/yaml_loader.h"

static unsigned mask_of(const cpu_set_t *cpus)
{
    unsigned mask = 0;
    for (int cpu = 0; cpu < 16; cpu++)
        mask |= CPU_ISSET(cpu, cpus) ? 1U << cpu : 0;
    return mask;
}

/* On a machine of eight cores. */
static bool read_yaml(struct nidsd_placement *placement, const char *yaml, struct nidsd_error *err)
{
    *placement = (struct nidsd_placement){ 0 };
    for (int cpu = 0; cpu < 8; cpu++)
        CPU_SET(cpu, &placement->allowed);
    struct nidsd_settings *settings = nidsd_settings_new();
    assert_true(nidsd_yaml_load_text(settings, "test", nidsd_slice_text(yaml), err));
    bool ok = nidsd_threading_section_read(placement, settings, err);
    nidsd_settings_free(settings);
    return ok;
}

static void sets_come_as_a_mapping_or_as_a_list(void **state)
{
    static const char *const forms[] = {
        "threading: {cpu-affinity: {management-cpu-set: {cpu: [0]}, receive-cpu-set: {cpu: [1]},"
        " worker-cpu-set: {cpu: [2, 5-12], prio: {low: [2], default: high}}}}",
        "threading: {cpu-affinity: [management-cpu-set: {cpu: [0]}, receive-cpu-set: {cpu: [1]},"
        " worker-cpu-set: {cpu: [2, 5-12], prio: {low: [2], default: high}}]}",
    };
    for (size_t i = 0; i < NIDSD_COUNT_OF(forms); i++) {
        struct nidsd_placement placement;
        struct nidsd_error err;
        assert_true(read_yaml(&placement, forms[i], &err));
        assert_int_equal(mask_of(&placement.management), 0x01);
        assert_int_equal(mask_of(&placement.reader), 0x02);
        assert_int_equal(mask_of(&placement.workers), 0xe4);
        assert_int_equal(mask_of(&placement.ranked[NIDSD_RANK_LOW]), 0x04);
        assert_int_equal(placement.default_rank, NIDSD_RANK_HIGH);
    }
}

static void only_a_watched_interface_has_cores_of_its_own(void **state)
{
    const char *threading = "threading: {cpu-affinity: {worker-cpu-set: {cpu: [all],"
                            " interface-specific-cpu-set: [{interface: eth3, cpu: [1, 3]}]}}}";
    for (int watched = 0; watched <= 1; watched++) {
        char *yaml;
        struct nidsd_placement placement;
        struct nidsd_error err;
        assert_true(asprintf(&yaml, "capture: {interfaces: {'1': %s}}\n%s",
                             watched ? "eth3" : "eth0", threading) > 0);
        assert_true(read_yaml(&placement, yaml, &err));
        assert_int_equal(mask_of(&placement.workers), watched ? 0x0a : 0xff);
        free(yaml);
    }
}

static void a_wrong_core_is_named(void **state)
{
    struct nidsd_placement placement;
    struct nidsd_error err;
    assert_false(
        read_yaml(&placement, "threading: {cpu-affinity: {worker-cpu-set: {cpu: [most]}}}", &err));
    assert_non_null(strstr(err.text, "worker-cpu-set.cpu.0: 'most'"));
}

static void priorities(void **state)
{
    struct nidsd_priority priority;
    struct nidsd_error err;
    assert_true(nidsd_priority_parse("-5", &priority, &err));
    assert_true(priority.given && priority.policy == SCHED_OTHER && priority.level == -5);
    assert_true(nidsd_priority_parse("rr:98", &priority, &err));
    assert_true(priority.policy == SCHED_RR && priority.level == 98);
    static const char *const wrong[] = { "20", "-21", "fifo:0", "fifo:99", "fifo:", "high" };
    for (size_t i = 0; i < NIDSD_COUNT_OF(wrong); i++)
        assert_false(nidsd_priority_parse(wrong[i], &priority, &err));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sets_come_as_a_mapping_or_as_a_list),
        cmocka_unit_test(only_a_watched_interface_has_cores_of_its_own),
        cmocka_unit_test(a_wrong_core_is_named),
        cmocka_unit_test(priorities),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
