/* The thread that saves the sets of a live sensor. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "daemon/rules/state_files.h"
#include "tests/support/engine_rig.h"
#include "tests/support/test.h"

static void expect_file(const char *path, size_t size)
{
    char text[64];
    FILE *file = fopen(path, "re");
    assert_non_null(file);
    size_t length = fread(text, 1, sizeof(text), file);
    fclose(file);
    assert_int_equal(length, size);
}

static void test_a_set_is_saved_while_a_worker_runs_and_at_the_end(void **state)
{
    char folder[] = "/tmp/nidsd-saver-XXXXXX";
    char path[sizeof(folder) + sizeof("/hosts")];
    assert_non_null(mkdtemp(folder));
    snprintf(path, sizeof(path), "%s/hosts", folder);
    struct nidsd_error err;
    struct nidsd_settings *settings = nidsd_settings_new();
    assert_true(nidsd_settings_set(settings, "default-data-dir", folder, &err));
    assert_true(nidsd_settings_set(settings, "datasets.save-interval", "1", &err));
    struct engine_rig rig;
    engine_rig_open(
        &rig, "alert udp any any -> any any (ip.src; dataset:set,a,type ip,save hosts; sid:1;)",
        NULL, NULL);
    engine_rig_udp(&rig, NIDSD_TO_SERVER, nidsd_slice_text("x"));

    struct nidsd_state_files *files = nidsd_state_files_open(rig.ruleset, settings, true, &err);
    assert_non_null(files);
    for (size_t tries = 0; tries < 2000 && access(path, F_OK) != 0; tries++)
        usleep(10000);
    expect_file(path, strlen("10.0.0.1\n"));
    engine_rig_udp(&rig, NIDSD_TO_CLIENT, nidsd_slice_text("x"));
    assert_true(nidsd_state_files_conclude(files));
    expect_file(path, strlen("10.0.0.1\n198.51.100.1\n"));

    nidsd_state_files_free(files);
    engine_rig_close(&rig);
    nidsd_settings_free(settings);
    assert_int_equal(unlink(path) | rmdir(folder), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_set_is_saved_while_a_worker_runs_and_at_the_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
